"""The tuples of a set or a relation, and the names of its dimensions and symbols."""

from __future__ import annotations

import re
from typing import Final

from polyir.affine.expr import Expr, variable
from polyir.support.names import NameTable

# The notations are strings, not an Enum, because the public API takes them and pickles hold them.
ISL: Final = "isl"
MLIR: Final = "mlir"
BARE: Final = "bare"
BUILT: Final = "built"  # It is written as isl's, but a flat tuple in it stands for any other.
NO_TUPLE: Final = ":"  # This is the label of a set of symbols alone, as in `[n] -> { : n > 0 }`.

_MADE_UP: Final = re.compile(r"d[0-9]+(?:_[0-9]*)*")
_NOT_IN_NAMES: Final = re.compile(r"[^\w'%]|^(?=\d)")


class TupleSpace:
    """One of isl's tuples: its name, its size, and any two tuples nested in it. Immutable."""

    def __init__(self, name: str, size: int, parts: tuple[TupleSpace, ...] = ()) -> None:
        self.name: Final = name
        self.size: Final = size
        self.parts: Final = parts
        self._key = ""

    def __reduce__(self) -> tuple[object, ...]:
        return TupleSpace, (self.name, self.size, self.parts)

    def is_plain(self) -> bool:
        """Return whether the tuple has neither a name nor nesting."""
        return not self.name and not self.parts

    def is_same(self, other: TupleSpace) -> bool:
        """Return whether both have the same names, sizes and nesting."""
        if self.size != other.size or self.name != other.name:
            return False
        return are_same(self.parts, other.parts)

    def key(self) -> str:
        """Return a string that only the same tuples share."""
        if not self._key:
            inside = "".join([part.key() for part in self.parts]) if self.parts else str(self.size)
            self._key = f"{len(self.name)} {self.name}[{inside}]"
        return self._key

    def text(self, dims: tuple[str, ...]) -> str:
        """Write the tuple over these dimensions. A name from islpy is made readable."""
        if self.name == NO_TUPLE:
            return ""
        inside = tuples_text(self.parts, dims) if self.parts else ", ".join(dims)
        return f"{_NOT_IN_NAMES.sub('_', self.name) if self.name else ''}[{inside}]"


def are_same(first: tuple[TupleSpace, ...], second: tuple[TupleSpace, ...]) -> bool:
    """Return whether two lists of tuples have the same names, sizes and nesting."""
    if len(first) != len(second):
        return False
    for index, each in enumerate(first):  # noqa: SIM110 - a generator is slow when compiled
        if not each.is_same(second[index]):
            return False
    return True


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

    def fits_any(self) -> bool:
        """Return whether this has no tuple, so that its condition applies in any space."""
        return self.notation == BARE or self.label == NO_TUPLE

    def key(self) -> str:
        """Return a string that only spaces with the same tuples share."""
        sides = self.written_sides()
        return sides[0].key() + sides[1].key() if len(sides) == 2 else sides[0].key()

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
        return self.flat(dims, symbols)

    def flat(self, dims: tuple[str, ...], symbols: tuple[str, ...]) -> Space:
        """Return a space of other dimensions, whose tuple nobody has typed."""
        return Space(dims, symbols, BUILT if self.notation == ISL else self.notation)


def space_of(
    dims: tuple[str, ...],
    symbols: tuple[str, ...],
    sides: tuple[TupleSpace, ...],
    notation: str = ISL,
) -> Space:
    """Return the space of a set with one tuple, or of a relation with two."""
    if len(sides) == 2:
        return Space(dims, symbols, notation, sides[0].name, sides[0].size, sides)
    return Space(dims, symbols, notation, sides[0].name, -1, sides if sides[0].parts else ())


def joined(first: tuple[str, ...], second: tuple[str, ...]) -> tuple[str, ...]:
    """Return `first`, followed by the names of `second` that it lacks."""
    return first if not second or first == second else tuple(dict.fromkeys(first + second))


def distinct(wishes: tuple[str, ...], symbols: tuple[str, ...]) -> tuple[str, ...]:
    """Return names for dimensions, changed where they clash with one another or with a symbol."""
    if len({*wishes, *symbols}) == len(wishes) + len(symbols):
        return wishes
    taken, names = set(symbols), list[str]()
    table: NameTable | None = None
    for wish in wishes:
        name = wish
        if name in taken:
            table = table or NameTable(wishes + symbols)
            name = table.fresh(wish)
        taken.add(name)
        names.append(name)
    return tuple(names)


def is_made_up(name: str) -> bool:
    """Return whether a name is like those of the dimensions that have none, such as `d1`."""
    return _MADE_UP.fullmatch(name) is not None


def renaming(old: tuple[str, ...], new: tuple[str, ...]) -> dict[str, Expr]:
    """Return the substitution that turns each name of `old` into that of `new`."""
    return {name: variable(new[index]) for index, name in enumerate(old) if name != new[index]}
