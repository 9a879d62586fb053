"""Every way to make, copy or change ops."""
