"""The names of a set's dimensions and symbols, and how those of two sets correspond."""

from __future__ import annotations

from typing import Final

from polyir.affine.expr import Expr, variable
from polyir.support.errors import SetError

# The notations are strings, not an Enum, because the public API takes them and pickles hold them.
ISL: Final = "isl"
MLIR: Final = "mlir"
BARE: Final = "bare"


class Space:
    """The names of a set's dimensions and symbols, and the notation that it came in. Immutable.

    A bare space is open: its dimensions are whichever names were used. `inputs` counts the
    dimensions before a relation's arrow, and is -1 if there is no arrow.
    """

    __slots__ = ("dims", "inputs", "label", "notation", "symbols")

    def __init__(
        self,
        dims: tuple[str, ...],
        symbols: tuple[str, ...],
        notation: str,
        label: str = "",
        inputs: int = -1,
    ) -> None:
        self.dims: Final = dims
        self.symbols: Final = symbols
        self.notation: Final = notation
        self.label: Final = label
        self.inputs: Final = inputs

    def __reduce__(self) -> tuple[object, ...]:
        return Space, (self.dims, self.symbols, self.notation, self.label, self.inputs)

    def names(self) -> list[str]:
        """Return the dimensions and then the symbols."""
        return list(self.dims + self.symbols)

    def without(self, names: list[str]) -> Space:
        """Return the space without some names. Losing a dimension drops the label and the arrow."""
        dims = tuple([name for name in self.dims if name not in names])
        symbols = tuple([name for name in self.symbols if name not in names])
        if dims == self.dims:
            return Space(dims, symbols, self.notation, self.label, self.inputs)
        return Space(dims, symbols, self.notation)


def joined(first: tuple[str, ...], second: tuple[str, ...]) -> tuple[str, ...]:
    """Return `first`, followed by the names of `second` that it lacks."""
    return first if first == second else tuple(dict.fromkeys(first + second))


def renaming(old: tuple[str, ...], new: tuple[str, ...]) -> dict[str, Expr]:
    """Return the substitution that turns each name of `old` into that of `new`."""
    return {name: variable(new[index]) for index, name in enumerate(old) if name != new[index]}


def align(first: Space, second: Space) -> tuple[Space, dict[str, Expr]]:
    """Return a space for both, and the substitution that moves the second's variables into it.

    Names decide. Positions decide only between tuples of one length whose names do not
    contradict them, such as `[i, j]` and `[d0, d1]`.
    """
    if first.notation == BARE or second.notation == BARE:
        return _with_open(first, second), {}
    if first.label and second.label and first.label != second.label:
        raise SetError(f"one set is in the space {first.label}, and the other in {second.label}")
    dims, symbols, values = first.dims, second.symbols, dict[str, Expr]()
    if _pair_by_position(first.dims, second.dims):
        values = renaming(second.dims, first.dims)
    elif set(first.dims) < set(second.dims):
        dims = second.dims
    elif not set(second.dims) <= set(first.dims):
        one, other = ", ".join(first.dims), ", ".join(second.dims)
        raise SetError(f"the dimensions [{one}] and [{other}] do not correspond; name them alike")
    if MLIR in (first.notation, second.notation) and _pair_by_position(first.symbols, symbols):
        values.update(renaming(symbols, first.symbols))
        symbols = first.symbols
    symbols = joined(first.symbols, symbols)
    for name in symbols:
        if name in dims:
            raise SetError(f"'{name}' is a dimension of one set and a symbol of the other")
    inputs = first.inputs if dims == first.dims else second.inputs
    return Space(dims, symbols, first.notation, first.label, inputs), values


def _pair_by_position(first: tuple[str, ...], second: tuple[str, ...]) -> bool:
    if len(first) != len(second):
        return False
    return all(name == first[index] or name not in first for index, name in enumerate(second))


def _with_open(first: Space, second: Space) -> Space:
    if first.notation == second.notation:
        symbols = joined(first.symbols, second.symbols)
        dims = tuple([name for name in joined(first.dims, second.dims) if name not in symbols])
        return Space(dims, symbols, BARE)
    closed, open_ = (second, first) if first.notation == BARE else (first, second)
    extra = tuple([name for name in open_.names() if name not in closed.dims])
    symbols = joined(closed.symbols, extra)
    return Space(closed.dims, symbols, closed.notation, closed.label, closed.inputs)
