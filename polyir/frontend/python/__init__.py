"""The front end for typed Python functions."""
