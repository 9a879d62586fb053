"""Which memory an op touches, and whether two ops conflict."""
