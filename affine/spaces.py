"""The names of a set's dimensions and symbols, and how those of two sets correspond."""

from __future__ import annotations

import re
from typing import Final

from polyir.affine.expr import Expr, variable
from polyir.support.errors import SetError

# The notations are strings, not an Enum, because the public API takes them and pickles hold them.
ISL: Final = "isl"
MLIR: Final = "mlir"
BARE: Final = "bare"


_NOT_IN_NAMES: Final = re.compile(r"[^\w'%]|^(?=\d)")


class TupleSpace:
    """One of isl's tuples: its name, its size, and any two tuples nested in it. Immutable."""

    def __init__(self, name: str, size: int, parts: tuple[TupleSpace, ...] = ()) -> None:
        self.name: Final = name
        self.size: Final = size
        self.parts: Final = parts

    def __reduce__(self) -> tuple[object, ...]:
        return TupleSpace, (self.name, self.size, self.parts)

    def is_plain(self) -> bool:
        """Return whether the tuple has neither a name nor nesting."""
        return not self.name and not self.parts

    def is_same(self, other: TupleSpace) -> bool:
        """Return whether both have the same names, sizes and nesting."""
        if self.name != other.name or self.size != other.size:
            return False
        return are_same(self.parts, other.parts)

    def text(self, dims: tuple[str, ...]) -> str:
        """Write the tuple over these dimensions. A name from islpy is made readable."""
        inside = tuples_text(self.parts, dims) if self.parts else ", ".join(dims)
        return f"{_NOT_IN_NAMES.sub('_', self.name) if self.name else ''}[{inside}]"


def are_same(first: tuple[TupleSpace, ...], second: tuple[TupleSpace, ...]) -> bool:
    """Return whether two lists of tuples have the same names, sizes and nesting."""
    if len(first) != len(second):
        return False
    return all(each.is_same(second[index]) for index, each in enumerate(first))


def tuples_text(tuples: tuple[TupleSpace, ...], dims: tuple[str, ...]) -> str:
    """Write one tuple, or two with an arrow, over these dimensions."""
    first = tuples[0].text(dims[: tuples[0].size])
    return first if len(tuples) == 1 else f"{first} -> {tuples[1].text(dims[tuples[0].size :])}"


class Space:
    """The names of a set's dimensions and symbols, and the notation that it came in. Immutable.

    A bare space is open: its dimensions are whichever names were used. `inputs` counts the
    dimensions before a relation's arrow, and is -1 if there is no arrow. `tuples` may be empty
    if those and the label say all. Two tuples without an arrow are a relation's pairs as points.
    """

    __slots__ = ("dims", "inputs", "label", "notation", "symbols", "tuples")

    def __init__(
        self,
        dims: tuple[str, ...],
        symbols: tuple[str, ...],
        notation: str,
        label: str = "",
        inputs: int = -1,
        tuples: tuple[TupleSpace, ...] = (),
    ) -> None:
        self.dims: Final = dims
        self.symbols: Final = symbols
        self.notation: Final = notation
        self.label: Final = label
        self.inputs: Final = inputs
        self.tuples: Final = tuples

    def __reduce__(self) -> tuple[object, ...]:
        return Space, (self.dims, self.symbols, self.notation, self.label, self.inputs, self.tuples)

    def over(self, dims: tuple[str, ...], symbols: tuple[str, ...]) -> Space:
        """Return the same tuples, with other names for the dimensions, and other symbols."""
        return Space(dims, symbols, self.notation, self.label, self.inputs, self.tuples)

    def is_plain(self) -> bool:
        """Return whether this is one flat tuple without a name."""
        return not self.label and self.inputs < 0 and not self.tuples

    def sides(self) -> tuple[TupleSpace, ...]:
        """Return a set's tuple, or a relation's input and output."""
        if self.tuples:
            return self.tuples
        if self.inputs < 0:
            return (TupleSpace(self.label, len(self.dims)),)
        return TupleSpace(self.label, self.inputs), TupleSpace("", len(self.dims) - self.inputs)

    def written_sides(self) -> tuple[TupleSpace, ...]:
        """Return the tuples as they are printed, where a relation's pairs as points are flat."""
        if self.inputs < 0 and len(self.tuples) == 2:
            return (TupleSpace("", len(self.dims)),)
        return self.sides()

    def header(self) -> str:
        """Return the tuples in isl's notation, such as `S[i] -> A[j]`."""
        return tuples_text(self.written_sides(), self.dims)

    def names(self) -> list[str]:
        """Return the dimensions and then the symbols."""
        return list(self.dims + self.symbols)

    def without(self, names: list[str]) -> Space:
        """Return the space without some names. Losing a dimension drops the label and the arrow."""
        dims = tuple([name for name in self.dims if name not in names])
        symbols = tuple([name for name in self.symbols if name not in names])
        if dims == self.dims:
            return self.over(dims, symbols)
        return Space(dims, symbols, self.notation)


def space_of(
    dims: tuple[str, ...], symbols: tuple[str, ...], sides: tuple[TupleSpace, ...]
) -> Space:
    """Return the space of a set with one tuple, or of a relation with two."""
    if len(sides) == 2:
        return Space(dims, symbols, ISL, sides[0].name, sides[0].size, sides)
    return Space(dims, symbols, ISL, sides[0].name, -1, sides if sides[0].parts else ())


def joined(first: tuple[str, ...], second: tuple[str, ...]) -> tuple[str, ...]:
    """Return `first`, followed by the names of `second` that it lacks."""
    return first if first == second else tuple(dict.fromkeys(first + second))


def renaming(old: tuple[str, ...], new: tuple[str, ...]) -> dict[str, Expr]:
    """Return the substitution that turns each name of `old` into that of `new`."""
    return {name: variable(new[index]) for index, name in enumerate(old) if name != new[index]}


def align(first: Space, second: Space, by_position: bool = False) -> tuple[Space, dict[str, Expr]]:
    """Return a space for both, and the substitution that moves the second's variables into it.

    Names decide. Positions decide only between tuples of one length whose names do not
    contradict them, such as `[i, j]` and `[d0, d1]`; or, as in isl, if neither space is plain.
    """
    if first.notation == BARE or second.notation == BARE:
        return _with_open(first, second), {}
    if not first.is_plain() and not second.is_plain():
        require_same_tuples(first, second)
        by_position = True
    dims, symbols, values = first.dims, second.symbols, dict[str, Expr]()
    is_in_order = _pair_by_position(dims, second.dims) or (
        by_position and len(dims) == len(second.dims)
    )
    if is_in_order:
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
    # The result keeps the tuples of whichever has some, so that a later mismatch shows.
    is_gained = first.is_plain() and second.inputs < 0 and is_in_order
    kept = second if dims != first.dims or is_gained else first
    return Space(dims, symbols, first.notation, kept.label, kept.inputs, kept.tuples), values


def require_same_tuples(first: Space, second: Space) -> None:
    """Raise SetError if isl keeps these spaces apart. A plain tuple may stand for any other."""
    ours, theirs = first.sides(), second.sides()
    if first.inputs >= 0 and second.inputs >= 0:
        agree = are_same(ours, theirs)
    elif len(ours) == len(theirs):
        agree = all(_may_match(each, theirs[index]) for index, each in enumerate(ours))
    else:
        one, pair = (ours[0], theirs) if len(ours) == 1 else (theirs[0], ours)
        agree = one.is_plain() or (not one.name and are_same(one.parts, pair))
    if not agree:
        one_text, other = tuples_text(ours, first.dims), tuples_text(theirs, second.dims)
        raise SetError(f"one set is in the space {one_text}, and the other in {other}")


def _may_match(first: TupleSpace, second: TupleSpace) -> bool:
    return first.is_plain() or second.is_plain() or first.is_same(second)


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
    return closed.over(closed.dims, symbols)
