"""The solver: finds an integer point of a condition, or proves that there is none."""
