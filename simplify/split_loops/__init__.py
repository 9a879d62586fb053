"""The `split-loops` pass."""
