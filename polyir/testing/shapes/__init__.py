"""The fragments that random programs are made of, a file for each topic."""
