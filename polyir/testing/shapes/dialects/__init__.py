"""Shapes whose ops are of other dialects than affine, arith, memref and scf."""
