"""Exact counts of a set's points, as numbers or as formulas in its symbols."""
