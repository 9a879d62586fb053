"""Rewrites of where data lies: buffers, layouts, banks, expanded scalars and streams."""
