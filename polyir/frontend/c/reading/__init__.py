"""Has clang parse a file, with headers of our own, and indexes the tree that it gives."""
