"""Ways to tell whether two programs are the same."""
