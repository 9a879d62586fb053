"""Memrefs in the model: arrays, views of them, and loads and stores through those."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, Final, NamedTuple

from polyir.affine.conditions import Condition, all_of, any_of, at_least, equal, less_than
from polyir.affine.expr import FLOORDIV, MOD, PRODUCT, ZERO, Expr, combine, constant, floor_divide
from polyir.affine.expr import variable as variable_named
from polyir.affine.solve.solver import Solver
from polyir.analysis.memory.sizes import row_major_address
from polyir.analysis.values.to_affine_map import is_linear
from polyir.ir.attributes import RUNTIME, identity_map
from polyir.ir.core import Addressing, Application, Op, View
from polyir.ir.types import INDEX, UNKNOWN, Type
from polyir.polyhedral.errors import NotModelledError
from polyir.polyhedral.integers import known
from polyir.polyhedral.program import Array, ArrayKind, Severity
from polyir.polyhedral.recorder import Recorder
from polyir.polyhedral.terms import Literal, Operator, Term

Locate = Callable[[list[Expr]], list[Expr]]
Numbers = Callable[[Application, list[Expr]], list[Expr]]
Groups = dict[str | Op, str]  # It names the history of each array that has one, by its origin.

OUTSIDE: Final = "may be out of bounds"
_VIEW_OUTSIDE: Final = "may reach outside its source"


class ArrayView(NamedTuple):
    """A memref: its sizes, and the array's cell for each element. Without `locate`, it is whole."""

    array: Array
    sizes: list[Expr]
    locate: Locate | None = None
    is_contiguous: bool = True

    def cell(self, indices: list[Expr]) -> list[Expr]:
        """Return the subscripts in the array."""
        return indices if self.locate is None else self.locate(indices)

    def has_adjacent_lanes(self) -> bool:
        """Return whether a step along the last axis surely leads to the next place in memory."""
        if self.is_contiguous or self.array.has_layout or not self.sizes:
            return self.is_contiguous
        here = [variable_named(f"?{axis}") for axis in range(len(self.sizes))]
        first, second = self.cell(here), self.cell([*here[:-1], here[-1].shifted(1)])
        return bool(first) and second == [*first[:-1], first[-1].shifted(1)]


def outside(indices: Sequence[Expr], sizes: Sequence[Expr]) -> Condition:
    """Return the condition that some index is not below its size, or is negative."""
    pairs = zip(indices, sizes, strict=True)
    return any_of([c for k, n in pairs for c in (less_than(k, ZERO), at_least(k, n))])


class Memory:
    """The arrays of one model. Those whose origins `groups` names get a history."""

    def __init__(self, recorder: Recorder, groups: Groups) -> None:
        self._recorder, self._groups = recorder, groups

    def shared(
        self, key: str, name: str, element: Type, sizes: list[Expr], op: Op, contents: Any = None
    ) -> Array:
        """Return an array that any program has under this key. With `contents`, it is a table."""
        known_arrays = self._recorder.program.shared
        if key not in known_arrays:
            storage = ArrayKind.SHARED if contents is None else ArrayKind.TABLE
            array = known_arrays[key] = Array(name, storage, element, sizes, op)
            array.key, array.contents = key, contents or []
            if key in self._groups:
                array.history = self.shared(self._groups[key], name, UNKNOWN, [], op)
        return known_arrays[key]

    def local(
        self, name: str, storage: ArrayKind, element: Type, sizes: list[Expr], op: Op
    ) -> Array:
        """Return an array that is new in each instance of the present scope."""
        array = Array(name, storage, element, sizes, op)
        array.prefix = [variable_named(dim) for dim in self._recorder.scope.dims]
        if storage is ArrayKind.LOCAL and op in self._groups:
            history = array.history = self.local(name, ArrayKind.CARRIED, UNKNOWN, [], op)
            extents = [known(size, INDEX, op) for size in sizes]
            fresh = self._recorder.computed(
                Operator("fresh", may_poison=True), extents, UNKNOWN, op
            )
            self._recorder.write(op, history, [], fresh, is_guarded=False).target = array
        return array

    def whole(self, array: Array, type_: Type) -> ArrayView:
        """Return the memref of this type that is all of an array."""
        array.has_layout = type_.layout is not None
        self._require_one_to_one(type_, array.name)
        return ArrayView(array, array.sizes, None, not array.has_layout)

    def _require_one_to_one(self, type_: Type, name: str) -> None:
        """Refuse a layout that may put two elements in one place, or assume that it does not."""
        layout, shape = type_.layout, type_.shape or ()
        if layout is None:
            return
        if layout.results is None:
            self._recorder.program.assumptions[f"the elements of {name} do not overlap"] = None
            return
        points = [[variable_named(f"{side}{k}") for k in range(len(shape))] for side in "ab"]
        one, other = [identity_map(len(shape)).bind(point) for point in points]
        parts: list[Condition] = [
            equal(r.substitute(one), r.substitute(other)) for r in layout.results
        ]
        parts.append(all_of([equal(*pair) for pair in zip(*points, strict=True)]).negated())
        for point in points:
            parts += [at_least(index, ZERO) for index in point]
            parts += [
                less_than(k, constant(n)) for k, n in zip(point, shape, strict=True) if n >= 0
            ]
        if Solver().find_point(parts) is not None:
            raise NotModelledError(f"the layout of {name} may put two elements in one place")

    def _cell(self, op: Op, placed: ArrayView, indices: list[Term]) -> list[Expr] | None:
        """Note the access's hazard, and return its cell, or None if that depends on data."""
        recorder, array = self._recorder, placed.array
        if array.is_freed:
            raise NotModelledError(f"{array.name} may have been freed")
        if all(index.is_affine() for index in indices):
            numbers = [recorder.integers.number(index) for index in indices]
            poison = [index.poison for index in indices]
            wrong = any_of([*poison, outside(numbers, placed.sizes)])
            recorder.hazard(op, OUTSIDE, Severity.UNDEFINED, wrong)
            return placed.cell(numbers)
        if placed.locate is not None:
            raise NotModelledError("its subscripts depend on data, and it goes through a view")
        recorder.program.irregular.setdefault(array.key or array.op, op)
        return None

    def _peek(self, op: Op, array: Array, indices: Sequence[Term]) -> Term | None:
        if array.history is None:
            return None
        operands = [self._recorder.read(op, array.history, []), *indices]
        return self._recorder.computed(Operator(f"get {array.key}"), operands, array.element, op)

    def _irregular(self, op: Op, placed: ArrayView, indices: list[Term], owner: Term) -> None:
        operands = [*indices, *[known(size, INDEX, op) for size in placed.sizes]]
        self._recorder.hazard(op, OUTSIDE, Severity.DOUBTFUL, operands=operands, owner=owner)

    def load(self, op: Op, placed: ArrayView, indices: list[Term]) -> Term:
        """Return an element, which is poison if it is local and was never written."""
        recorder, array, cell = self._recorder, placed.array, self._cell(op, placed, indices)
        if cell is None:
            # Without a history, the model is made again with one.
            found = self._peek(op, array, indices) or recorder.computed(
                Operator("get"), indices, array.element, op
            )
            self._irregular(op, placed, indices, found)
            return found
        if array.contents and not any(index.atoms for index in cell):
            if (entry := array.entry([index.constant for index in cell])) is not None:
                return Literal(entry, array.element, op)
        fallback = None
        if recorder.recent(array, cell) is None:
            fallback = self._peek(op, array, [known(index, INDEX, op) for index in cell])
        return recorder.read(op, array, cell, fallback)

    def store(self, op: Op, placed: ArrayView, indices: list[Term], value: Term) -> None:
        """Write an element."""
        recorder, array, cell = self._recorder, placed.array, self._cell(op, placed, indices)
        if array.storage is ArrayKind.TABLE or array.is_frozen:
            raise NotModelledError(f"it writes to the constant {array.name}")
        at = indices if cell is None else [known(index, INDEX, op) for index in cell]
        fallback = self._peek(op, array, at) if recorder.guards and cell is not None else None
        if cell is not None:
            recorder.write(op, array, cell, value, fallback)
        if array.history is not None:
            operands = [recorder.read(op, array.history, []), value, *at]
            after = recorder.computed(Operator(f"put {array.key}"), operands, UNKNOWN, op)
            target = None if cell is None else array
            recorder.write(op, array.history, [], after).target = target
            recorder.forget(array.history, target)
            if cell is None:
                self._irregular(op, placed, indices, after)

    def viewed(self, op: Op, view: View, source: ArrayView, numbers: Numbers) -> ArrayView:
        """Return the view that `op` gives. `numbers` applies a map to some dimensions."""
        shape = op.results[0].type.shape
        geometry = None if view.geometry is None else view.geometry(op)
        if source.array.is_freed:
            raise NotModelledError(f"{source.array.name} may have been freed")
        if view.is_cast:
            return self._cast(op, source)
        if (
            geometry is None
            or shape is None
            or (geometry.sizes is None and min(shape, default=0) < 0)
        ):
            raise NotModelledError("its sizes are unknown")
        sizes = numbers(geometry.sizes, source.sizes) if geometry.sizes else [*map(constant, shape)]
        stated = [equal(s, constant(n)) for s, n in zip(sizes, shape, strict=True) if n >= 0]
        fitting = all_of([*stated, *[at_least(size, ZERO) for size in sizes]])
        self._recorder.hazard(op, _VIEW_OUTSIDE, Severity.UNMODELLED, fitting.negated())
        subscript, address = view.subscript, geometry.address
        if geometry.addressing is Addressing.SUBSCRIPT and subscript is not None:
            self._require_inside(op, sizes, lambda at: numbers(subscript, at), source.sizes)
            return ArrayView(
                source.array, sizes, lambda at: source.cell(numbers(subscript, at)), False
            )
        if geometry.addressing is Addressing.ORDER:
            return self._regrouped(op, source, sizes, geometry.groups)
        array = source.array
        if geometry.addressing is not Addressing.BASE or address is None:
            raise NotModelledError("its elements are not those of its source")
        if array.has_layout:
            raise NotModelledError("it counts from the base of an array that has a layout")
        probe = numbers(address, [variable_named(f"?{k}") for k in range(len(sizes))])[0]
        if any(probe.coefficient(f"?{k}") < 0 for k in range(len(sizes))):
            raise NotModelledError("it has a negative stride")
        self._require_inside(op, sizes, lambda at: numbers(address, at), [_volume(array.sizes)])
        return ArrayView(
            array, sizes, lambda at: _indices(numbers(address, at)[0], array.sizes), False
        )

    def _require_inside(
        self, op: Op, sizes: list[Expr], locate: Locate, limits: list[Expr]
    ) -> None:
        """Each subscript grows or falls with the indices, so the two far corners tell."""
        corners = [ZERO] * len(sizes), [size.shifted(-1) for size in sizes]
        beyond = any_of([outside(locate(corner), limits) for corner in corners])
        has_elements = [less_than(ZERO, size) for size in sizes]
        self._recorder.hazard(
            op, _VIEW_OUTSIDE, Severity.UNMODELLED, all_of([*has_elements, beyond])
        )

    def _cast(self, op: Op, source: ArrayView) -> ArrayView:
        before, after = op.operands[0].type, op.results[0].type
        is_open = before.layout is not None and before.layout.results is None
        if min((before.shape or ())[1:], default=0) < 0:  # Then a stride may depend on a size.
            listed = after.layout and after.layout.listed
            is_open = is_open or not listed or any(each != RUNTIME for each in listed[:-2])
        if before.shape is None or (is_open and not _same_layout(before, after)):
            raise NotModelledError("it asserts a layout")
        shape = after.shape or [-1] * len(source.sizes)
        fits = [equal(s, constant(n)) for s, n in zip(source.sizes, shape, strict=True) if n >= 0]
        self._recorder.hazard(
            op, "may get other sizes", Severity.UNDEFINED, all_of([*fits]).negated()
        )
        return source

    def _regrouped(
        self,
        op: Op,
        source: ArrayView,
        sizes: list[Expr],
        groups: list[tuple[list[int], list[int]]],
    ) -> ArrayView:
        is_permutation = all(len(own) == len(theirs) == 1 for own, theirs in groups)
        if not source.is_contiguous and not is_permutation:
            raise NotModelledError("it regroups a memref that may have gaps")
        for own, theirs in groups:
            volumes = _volume([sizes[k] for k in own]), _volume([source.sizes[k] for k in theirs])
            self._recorder.hazard(op, _VIEW_OUTSIDE, Severity.UNMODELLED, equal(*volumes).negated())

        def locate(indices: list[Expr]) -> list[Expr]:
            found = [ZERO] * len(source.sizes)
            for own, theirs in groups:
                inner = _inner_sizes([sizes[k] for k in own])
                address = row_major_address([indices[k] for k in own], inner)
                parts = _indices(address, [source.sizes[k] for k in theirs])
                for axis, index in zip(theirs, parts, strict=True):
                    found[axis] = index
            return source.cell(found)

        is_in_order = [k for _, theirs in groups for k in theirs] == list(range(len(source.sizes)))
        return ArrayView(source.array, sizes, locate, source.is_contiguous and is_in_order)


def _same_layout(first: Type, second: Type) -> bool:
    return (first.layout and first.layout.text) == (second.layout and second.layout.text)


def _volume(sizes: Sequence[Expr]) -> Expr:
    total = constant(1)
    for size in sizes:
        total = combine(PRODUCT, total, size)
    if not is_linear(total):
        raise NotModelledError("it multiplies sizes that are not constant")
    return total


def _inner_sizes(sizes: Sequence[Expr]) -> list[int]:
    if any(size.atoms or size.constant < 1 for size in sizes[1:]):
        raise NotModelledError("it regroups axes whose sizes are not constant")
    return [size.constant for size in sizes[1:]]


def _indices(address: Expr, sizes: Sequence[Expr]) -> list[Expr]:
    inner = _inner_sizes(sizes)
    quotients = [floor_divide(FLOORDIV, address, math.prod(inner[k:])) for k in range(len(sizes))]
    return quotients[:1] + [
        floor_divide(MOD, q, n) for q, n in zip(quotients[1:], inner, strict=True)
    ]
