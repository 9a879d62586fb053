"""The reference interpreter, which translates each function to Python once."""
