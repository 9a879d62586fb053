"""The `slp` pass."""
