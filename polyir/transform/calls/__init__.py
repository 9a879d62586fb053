"""Rewrites that move code between functions: outlining, inlining and tasks."""
