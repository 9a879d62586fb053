"""Plain C99, from the same rules as C++."""
