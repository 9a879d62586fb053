"""What lift-arrays knows of a local array, whatever its dialect."""

from __future__ import annotations

import math
from enum import Enum

from polyir.affine.expr import Expr
from polyir.analysis.memory.accesses import Access
from polyir.analysis.values.facts import Facts
from polyir.analysis.values.integer_model import AffineModel, IntegerModel
from polyir.ir.core import Effect, EffectKind, Op, Value, line_of
from polyir.ir.types import Type
from polyir.simplify.constant_adapter import Constant, Lookup, checked_values
from polyir.simplify.context import PassContext


class DeclinedError(Exception):
    """The array stays. The message says why."""


class Use(Enum):
    """What an op does with a local array."""

    READ = "read"
    WRITE = "write"
    ESCAPE = "escape"  # From here on, anything may read or write it.
    FREE = "free"


class LocalArray:
    """A local array, and what each op does with it through any view or pointer.

    An adapter fills in `uses`, and `accesses` for the reads and writes among them. An access has
    `elements` if it touches a single one. The value of a write's effect is that one or all.
    """

    def __init__(
        self, allocation: Op, shape: tuple[int, ...], element: Type, context: PassContext
    ) -> None:
        self.allocation, self.value = allocation, allocation.results[0]
        self.rewriter = context.rewriter
        self.shape, self.size, self.element = shape, math.prod(shape), element
        self.uses: dict[Op, Use] = {}
        self.accesses: dict[Op, Access] = {}
        self._facts = Facts(AffineModel(), context.solver, [], True)
        self._root = context.footprints.aliasing.root_of(self.value)

    def add_access(self, op: Op, effect: Effect) -> Access:
        """Record a read or a write, and return it."""
        writes = effect.kind is EffectKind.WRITE
        self.uses[op] = Use.WRITE if writes else Use.READ
        self.accesses[op] = Access(op, writes, self._root, effect, self._facts)
        return self.accesses[op]

    def ops(self, *uses: Use) -> list[Op]:
        """Return the ops that use the array in one of these ways."""
        return [op for op, use in self.uses.items() if use in uses]

    def stored_by(self, write: Op) -> Value | None:
        """Return the element or the whole array that an op stores, if that is known."""
        effect = self.accesses[write].effect if write in self.accesses else None
        return None if effect is None else effect.value

    def is_single(self, op: Op) -> bool:
        """Return whether `op` touches one element, whose indices we can work out."""
        elements = self.accesses[op].elements if op in self.accesses else None
        return elements is not None and elements.base is self.value

    def position(self, op: Op, lookup: Lookup) -> int | None:
        """Return which element `op` touches, in row-major order, if `lookup` knows enough."""
        elements = self.accesses[op].elements if self.is_single(op) else None
        indices = (
            None if elements is None else values_of(elements.indices, self._facts.model, lookup)
        )
        position = 0
        for index, size in zip(indices or (), self.shape, strict=False):
            if not 0 <= index < size:
                raise DeclinedError(f"the index {index} on line {line_of(op)} is out of range")
            position = position * size + index
        return None if indices is None else position

    def positions(self, op: Op, ranges: dict[Value, range], lookup: Lookup) -> list[int] | None:
        """Return each `position` as some values run through their ranges, if the indices are sums.

        The answer is None too if an index leaves the array.
        """
        elements, model = self.accesses[op].elements, self._facts.model
        if elements is None or any(index.depth() for index in elements.indices):
            return None
        keys = {value: model.variable(value).atoms[0].key for value in ranges}
        first = {value: each[0] for value, each in ranges.items()}
        starts = values_of(elements.indices, model, lambda v: first[v] if v in first else lookup(v))
        if starts is None:
            return None
        origin, strides = 0, dict.fromkeys(ranges, 0)
        for index, start, size in zip(elements.indices, starts, self.shape, strict=True):
            factors = {value: index.coefficient(key) for value, key in keys.items()}
            moves = [factors[value] * (each[-1] - each[0]) for value, each in ranges.items()]
            lowest = start + sum([move for move in moves if move < 0])
            if lowest < 0 or lowest + sum(map(abs, moves)) >= size:
                return None
            origin = origin * size + start
            strides = {value: stride * size + factors[value] for value, stride in strides.items()}
        found = [origin]
        for value, each in ranges.items():
            offsets = [strides[value] * (point - each[0]) for point in each]
            found = [position + offset for position in found for offset in offsets]
        return found

    def require_support(self, reads: list[Op], escapes: bool) -> None:
        """Raise DeclinedError unless the rewrite can be spelled in this file."""
        raise NotImplementedError

    def become_constant(self, table: list[Constant], reads: list[Op], last_write: Op) -> Value:
        """Make `reads` read the table, and return the value that holds it."""
        raise NotImplementedError

    def initialise(self, table: list[Constant], last_write: Op) -> None:
        """Fill the whole array with one op, after `last_write`."""
        raise NotImplementedError


def values_of(exprs: list[Expr], model: IntegerModel, lookup: Lookup) -> list[int] | None:
    """Return the values of expressions, or None if one is unknown or overflows."""
    point = {model.variable(value).atoms[0].key: lookup(value) for value in model.values_in(exprs)}
    return checked_values(exprs, point)
