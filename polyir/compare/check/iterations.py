"""Computes affine maps and sets in all iterations of a loop nest at once.

A table is a NumPy array with an axis for each loop around, the outermost last. An axis counts the
loop's iterations from 0, and has one entry if the value does not depend on that loop. A mask is a
table of truth values, which says in which iterations an op runs. Where a mask is false, the other
tables hold numbers that mean nothing.

    affine.for %i = 0 to 3 {                      %i: [0, 1, 2]
      affine.for %j = #id(%i) to 3 {              %j: [[0, 1, 2], [1, 2, 3], [2, 3, 4]]
                                                mask: [[1, 1, 1], [1, 1, 0], [1, 0, 0]]

No solver takes part, so an error of the passes' solver cannot recur here.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import reduce
from itertools import zip_longest
from typing import Any, Final

import numpy as np

from polyir.affine.expr import CEILDIV, MOD, Expr, is_semi_affine
from polyir.ir.attributes import AffineAttribute
from polyir.support.errors import LimitError

Mask = Any
_MOST_POINTS: Final = 1 << 20  # This bounds one table,
_MOST_BYTES: Final = 1 << 26  # and this all that are computed for one function, beside
_BYTES_AN_OP: Final = 1 << 11  # so many for each of its ops.
_LEAST_BYTES: Final = 1 << 7  # A call of NumPy's takes as long as so many do.
_DEEPEST: Final = 30  # NumPy limits the number of axes.
_LARGEST: Final = 1 << 60  # Below this, not even a loop's last step overflows.


class Table:
    """The values of an index. `largest` bounds their magnitudes."""

    __slots__ = ("greatest", "largest", "least", "values")

    def __init__(self, values: Any) -> None:
        self.values = np.asarray(values, np.int64)
        self.least, self.greatest = int(self.values.min()), int(self.values.max())
        self.largest = max(-self.least, self.greatest, 1)


class Iterations:
    """Makes the tables for functions of so many ops. Raises LimitError where that is too much work.

    The same question gives the same object, so most tables compare by identity.
    """

    def __init__(self, ops: int) -> None:
        self.always: Mask = np.True_
        self._bytes_left = _MOST_BYTES + _BYTES_AN_OP * ops
        self._tables: dict[object, Table] = {}
        self._masks: dict[object, tuple[Mask, Mask | None]] = {}

    def results(self, attribute: AffineAttribute, operands: Sequence[Table]) -> list[Table]:
        """Return the results of a map, or the left sides of a set's constraints."""
        found: list[Table] = []
        for expr in attribute.expressions():
            key = expr.key(), attribute.dim_count, *operands
            if key not in self._tables:
                self._tables[key] = self._computed(
                    expr, dict(zip(attribute.names, operands, strict=True))
                )
            found.append(self._tables[key])
        return found

    def extreme(self, tables: list[Table], is_least: bool) -> Table:
        """Return the least or the greatest of some values."""
        key = is_least, *tables
        if len(tables) > 1 and key not in self._tables:
            values = [each.values for each in tables]
            self._spend(values, 8)
            self._tables[key] = Table(reduce(np.minimum if is_least else np.maximum, values))
        return self._tables.get(key, tables[0])

    def counter(
        self, lower: Table, upper: Table, step: int, mask: Mask, depth: int
    ) -> Table | None:
        """Return the induction variable of a loop inside `depth` others; None if it never runs."""
        self._spend([lower.values, upper.values, mask], 8)
        trips = -(-int(((upper.values - lower.values) * mask).max()) // step)
        if trips <= 0:
            return None
        key = lower, step, trips, depth
        if key not in self._tables:
            if depth > _DEEPEST or trips * lower.values.size > _MOST_POINTS or step > _LARGEST:
                raise LimitError("the loops have too many iterations")
            offsets = np.arange(trips, dtype=np.int64).reshape(trips, *[1] * depth) * step
            self._spend([lower.values, offsets], 8)
            self._tables[key] = Table(lower.values + offsets)
        return self._tables[key]

    def below(self, mask: Mask, variable: Table, upper: Table) -> Mask | None:
        """Return the iterations of a mask in which a variable is below its bound."""
        key = id(mask), variable, upper
        if key not in self._masks:
            self._spend([variable.values, upper.values], 1)
            self._masks[key] = mask, self._narrowed(mask, variable.values < upper.values)
        return self._masks[key][1]

    def branch(
        self, mask: Mask, set_: AffineAttribute, operands: Sequence[Table], is_else: bool
    ) -> Mask | None:
        """Return the iterations of a mask in which a guard takes a branch, or None if none."""
        sides = self.results(set_, operands)
        kinds = [each.is_equality for each in set_.constraints]
        key = id(mask), is_else, *kinds, *sides
        if key not in self._masks:
            self._spend([each.values for each in sides], 1)
            holds = self.always
            for is_equality, side in zip(kinds, sides, strict=True):
                holds = holds & (side.values == 0 if is_equality else side.values >= 0)
            self._masks[key] = mask, self._narrowed(mask, ~holds if is_else else holds)
        return self._masks[key][1]

    def meet(self, first: Mask, second: Mask) -> bool:
        """Return whether two masks have an iteration in common."""
        self._spend([] if first is second else [first, second], 1)  # A long search must end too.
        return first is second or bool((first & second).any())

    def agree(self, first: Any, second: Any, mask: Mask) -> bool:
        """Return whether two arrays are equal in the iterations of a mask."""
        if first is second:
            return True
        self._spend([first, second, mask], 1)
        return not ((first != second) & mask).any()

    def coincide(self, first: Sequence[Table], second: Sequence[Table], masks: list[Mask]) -> bool:
        """Return whether two subscripts are equal in some iteration that all the masks have."""
        self._spend([*[each.values for each in (*first, *second)], *masks], 1)
        tests = [one.values == other.values for one, other in zip(first, second, strict=True)]
        return bool(reduce(np.logical_and, [*tests, *masks]).any())

    def is_within(self, index: Table, size: int, mask: Mask) -> bool:
        """Return whether an index is from 0 to below `size` in the iterations of a mask."""
        if index.least >= 0 and index.greatest < size:
            return True
        self._spend([index.values, mask], 1)
        return not (((index.values < 0) | (index.values >= size)) & mask).any()

    def _narrowed(self, mask: Mask, holds: Mask) -> Mask | None:
        """A mask that loses nothing stays the same object, with no more axes than it had."""
        if holds.all():
            return mask
        self._spend([mask, holds], 1)
        both = mask & holds
        return None if not both.any() else mask if (both == mask).all() else both

    def _computed(self, expr: Expr, operands: dict[str, Table]) -> Table:
        if len(expr.atoms) == 1 and expr.atoms[0].key in operands:
            if expr.coefficients[0] == 1 and not expr.constant:
                return operands[expr.atoms[0].key]
        atoms = expr.all_atoms()
        # Each division is another pass over the table.
        self._spend(
            [operands[key].values for key in atoms if key in operands], 8 * max(expr.depth(), 1)
        )
        return Table(_values_of(expr, operands)[0])

    def _spend(self, arrays: list[Any], bytes_an_entry: int) -> None:
        """Pay in advance for an array that has the axes of all these."""
        axes = zip_longest(*[each.shape[::-1] for each in arrays], fillvalue=1)
        points = math.prod(map(max, axes))
        self._bytes_left -= max(points * bytes_an_entry, _LEAST_BYTES)
        if points > _MOST_POINTS or self._bytes_left < 0:
            raise LimitError("the loops have too many iterations")


def _values_of(expr: Expr, operands: dict[str, Table]) -> tuple[Any, int]:
    """Return an expression's values, and a bound on their magnitudes."""
    total: Any = 0
    largest = _in_range(abs(expr.constant))
    for atom, coefficient in zip(expr.atoms, expr.coefficients, strict=True):
        if not atom.operands:
            values, bound = operands[atom.key].values, operands[atom.key].largest
        elif is_semi_affine(atom) or not 0 < atom.divisor <= _LARGEST:
            raise LimitError("an index may be undefined")
        else:
            values, bound = _values_of(atom.operands[0], operands)
            if atom.kind == MOD:
                values, bound = values % atom.divisor, atom.divisor
            else:
                values = (
                    -(-values // atom.divisor) if atom.kind == CEILDIV else values // atom.divisor
                )
                bound = bound // atom.divisor + 1
        largest = _in_range(largest + abs(coefficient) * bound)
        total = total + (values if coefficient == 1 else coefficient * values)
    return total + expr.constant, largest


def _in_range(magnitude: int) -> int:
    if magnitude > _LARGEST:
        raise LimitError("an index may overflow")
    return magnitude
