"""The `lift-arrays` pass."""
