"""Shares a test's many cases between `make test` and `make test-long`."""

import pytest


def mostly_long(cases, every):
    """Return parameters for all the cases, of which only one in `every` is a quick test."""
    marks = [(), *[pytest.mark.long] * (every - 1)]
    return [pytest.param(case, marks=marks[k % every]) for k, case in enumerate(cases)]
