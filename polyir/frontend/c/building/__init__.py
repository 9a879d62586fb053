"""Builds the IR for what C has: its numbers, its objects, its branches and its loops."""
