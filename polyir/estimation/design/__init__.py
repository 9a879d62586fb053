"""The hardware that a function stands for: its loops as Vitis treats them, and their datapaths."""
