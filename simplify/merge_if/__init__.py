"""The `merge-if` pass."""
