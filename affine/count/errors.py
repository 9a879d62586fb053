"""The signal that one way of counting should yield to another."""


class OverBudgetError(Exception):
    """A way of counting has used up its steps. It never leaves this package."""
