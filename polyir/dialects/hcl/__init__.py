"""The dialects of HeteroCL and of Allo, which share most of their ops."""
