"""Reads C and C++: clang parses and types it, and these modules lower what the top reaches."""
