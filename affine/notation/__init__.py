"""Readers and writers of the notations for sets: isl's, MLIR's, bare conditions and SMT-LIB."""
