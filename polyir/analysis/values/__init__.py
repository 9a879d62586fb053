"""What integer values are, and which facts hold at an op."""
