"""`PiecewiseMap`, the public type for a function that has a formula on each part of its domain."""

from __future__ import annotations

from typing import SupportsIndex

from polyir.affine.affine_map import AffineMap, _make_map
from polyir.affine.algebra import relations
from polyir.affine.algebra.optima import Piece
from polyir.affine.arguments import Immutable, as_point
from polyir.affine.integer_set import IntegerSet, make_set
from polyir.affine.notation.writing import SetWriter, braced, piece_text
from polyir.affine.spaces import NO_TUPLE, Space, TupleSpace, space_of
from polyir.support.display import Display, displayed


@displayed
class PiecewiseMap(Immutable):
    """A function from dimensions and symbols to a tuple, which is affine in pieces. Immutable.

    >>> first = polyir.affine.parse("[n] -> { [i] -> [j] : j >= i and j >= n }").lexmin_map()
    >>> first(3, n=5), first(7, n=5), len(first.pieces)
    ((5,), (7,), 2)
    """

    __slots__ = ("_pieces", "_space")
    _pieces: list[Piece]
    _space: Space  # It is that of the set or the relation which has the function's values.

    def _domain(self) -> Space:
        if self._space.inputs >= 0:
            return relations.side_of(self._space, relations.INPUT)
        return space_of((), self._space.symbols, (TupleSpace(NO_TUPLE, 0),))

    @property
    def dims(self) -> tuple[str, ...]:
        """Return the names of the dimensions that it takes, in order."""
        return self._domain().dims

    @property
    def symbols(self) -> tuple[str, ...]:
        """Return the names of the symbols, in order."""
        return self._space.symbols

    @property
    def pieces(self) -> tuple[tuple[IntegerSet, AffineMap], ...]:
        """Return disjoint sets, each with the map that gives the values on it."""
        space = self._domain()
        return tuple(
            (make_set(space, condition), _make_map(space.dims, space.symbols, tuple(values)))
            for condition, values in self._pieces
        )

    def __call__(self, /, *values: SupportsIndex, **named: SupportsIndex) -> tuple[int, ...] | None:
        """Return the value for arguments as an AffineMap takes them, or None outside the domain."""
        point = as_point(self._domain().names(), values, named)
        return next((results(**point) for part, results in self.pieces if point in part), None)

    def _identity(self) -> tuple[object, ...]:
        return PiecewiseMap, self._space.key(), self.pieces

    def __reduce__(self) -> tuple[object, ...]:
        return make_piecewise, (self._space, self._pieces)

    def __str__(self) -> str:
        """Write the function's graph in isl's notation."""
        space, writer = self._space, SetWriter(self._space, True)
        texts = [
            piece_text(space, (*self.dims, *map(writer.expr, values)), condition)
            for condition, values in self._pieces
        ]
        return braced(space.symbols, texts)

    def __repr__(self) -> str:
        return f"<PiecewiseMap {self}>"

    def _display(self) -> Display:
        return Display("PiecewiseMap").code(str(self).replace("; ", ";\n  "))


def make_piecewise(space: Space, pieces: list[Piece]) -> PiecewiseMap:
    """Wrap pieces as a PiecewiseMap, without checks. Pickles name this function."""
    made = object.__new__(PiecewiseMap)
    made._space, made._pieces = space, pieces
    return made
