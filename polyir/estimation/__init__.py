"""Estimates of what Vitis HLS makes of a program: initiation intervals, cycles and resources."""
