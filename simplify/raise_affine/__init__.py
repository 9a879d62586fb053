"""The `raise-affine` pass."""
