"""The `simplify-if` pass."""
