"""Checks and converts what users pass: compiled code takes only exact types."""

from __future__ import annotations

import operator
import re
from collections.abc import Container, Iterable
from typing import Any

from polyir.affine.solve.solver import Solver
from polyir.support.errors import ArgumentTypeError, ArgumentValueError, SetError

Names = str | Iterable[object]

_NAME = re.compile(r"(?:[^\W\d]|%\w)[\w']*")
_LOGICAL_WORDS = ("and", "or", "not", "implies", "exists", "true", "false")


def as_integer(value: Any) -> int:
    """Return a Python or NumPy integer as an int, and refuse anything else, bool included."""
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise ArgumentTypeError(f"expected an integer, not {type(value).__name__}")
    return int(operator.index(value))


def as_names(names: str | Iterable[object]) -> tuple[str, ...]:
    """Return distinct, valid names from `"i j"`, `"i, j"`, or a list of names or variables."""
    if isinstance(names, str) or not isinstance(names, Iterable):
        names = str(names).replace(",", " ").split()
    found = tuple([str(name) for name in names])
    for name in found:
        if not _NAME.fullmatch(name) or name.lower() in _LOGICAL_WORDS:
            raise SetError(f"{name!r} cannot be the name of a variable")
    if len(set(found)) < len(found):
        raise SetError(f"a name is repeated in {', '.join(found)}")
    return found


def as_point(names: list[str], values: tuple[Any, ...], named: dict[str, Any]) -> dict[str, int]:
    """Return the integer that a call gives each name, by position or by name."""
    point = {**dict(zip(names, values, strict=False)), **named}
    if len(values) + len(named) != len(names) or set(point) != set(names):
        raise SetError(f"the map needs one value for each of: {', '.join(names)}")
    return {name: as_integer(value) for name, value in point.items()}


def as_values(values: Any, named: dict[str, Any]) -> dict[str, int]:
    """Return the integer that a mapping, if there is one, or a keyword gives each name."""
    if values and not hasattr(values, "keys"):
        raise ArgumentTypeError(f"expected values by name, as in n=8, not {type(values).__name__}")
    return {str(name): as_integer(n) for name, n in {**(values or {}), **named}.items()}


def require_declared(used: Iterable[str], declared: Container[str]) -> None:
    """Raise SetError for the first name in `used` that is not in `declared`."""
    for name in used:
        if name not in declared:
            raise SetError(f"'{name}' is neither one of the dimensions nor a symbol")


def as_text(text: object) -> str:
    """Return a string as an exact str, and refuse anything else."""
    if not isinstance(text, str):
        raise ArgumentTypeError(f"expected text, not {type(text).__name__}")
    return str(text)


def new_solver(timeout: float, solver: str = "auto") -> Solver:
    """Check the `timeout` and `solver` arguments of a question, and return its Solver."""
    if not timeout > 0:
        raise ArgumentValueError(f"the timeout must be a positive number of seconds, not {timeout}")
    if solver != "auto" and solver != "isl":
        raise ArgumentValueError(f"the solver is 'auto' or 'isl', not {solver!r}")
    return Solver(float(timeout), solver == "isl")


class Immutable:
    """A base class whose `==` and hash follow from `_identity`."""

    __slots__ = ()

    def _identity(self) -> tuple[object, ...]:
        raise NotImplementedError

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Immutable) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())
