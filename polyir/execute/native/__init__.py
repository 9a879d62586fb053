"""Runs a function as a compiled program, which checks what the interpreter checks."""
