"""What the steps of a Schedule share: their arguments, their draft, and its checks."""
