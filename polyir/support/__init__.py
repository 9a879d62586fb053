"""Plumbing that every layer shares: errors, limits, scanning, and spreading work over cores."""
