"""The `simplify-affine` pass."""
