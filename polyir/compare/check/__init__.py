"""Differential testing: whether two programs give the same results on chosen inputs."""
