"""Proofs that two programs give the same bits, for all data and all sizes."""
