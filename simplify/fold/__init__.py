"""The `fold` pass."""
