"""The `inline-elementals` pass."""
