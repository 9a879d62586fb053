"""Structural equivalence: whether two ops differ in nothing but names and spellings."""
