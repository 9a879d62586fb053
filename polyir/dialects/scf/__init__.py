"""The scf dialect, which was called `loop` until 2020."""
