"""Runs programs with the reference interpreter."""
