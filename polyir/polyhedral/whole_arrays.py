"""Models the ops on whole arrays, each as a nest of loops: copies, buffers and `linalg` ops."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from polyir.affine.conditions import all_of, equal
from polyir.affine.expr import ZERO, Expr
from polyir.ir.attributes import Attribute
from polyir.ir.core import Application, Op, Region
from polyir.ir.literals import number_of, numbers_of
from polyir.ir.types import INDEX
from polyir.polyhedral import adapter
from polyir.polyhedral.errors import NotModelledError
from polyir.polyhedral.integers import known
from polyir.polyhedral.memory import ArrayView
from polyir.polyhedral.program import Severity
from polyir.polyhedral.terms import Literal, Operator, Term
from polyir.polyhedral.walker import MAX_TABLE, Held, Walker, one_term


def copy_array(walker: Walker, op: Op) -> None:
    """Record a copy of one memref into another."""
    source, target = [walker.placed(value) for value in op.operands]
    one, other = source.array, target.array
    if one is other or (one.history is not None and one.history is other.history):
        raise NotModelledError("its source and its target may overlap")
    fits = all_of([equal(*pair) for pair in zip(source.sizes, target.sizes, strict=True)])
    walker.recorder.hazard(op, "may copy between other sizes", Severity.UNDEFINED, fits.negated())
    _fill(walker, op, target, lambda at: walker.memory.load(op, source, at))


def filled_buffer(
    walker: Walker, op: Op, initial: Attribute | None, is_constant: bool
) -> ArrayView:
    """Return a new array that holds an initial value.

    Without one, it holds bits that are not poison and equal no others.
    """
    made, type_ = walker.local_array(op), op.results[0].type
    element, count = made.array.element, math.prod(type_.shape or ())
    if initial is None:
        operation = Operator(f"arbitrary {id(walker)}")
        _fill(walker, op, made, lambda at: walker.recorder.computed(operation, at, element, op))
    elif (number := number_of(initial, element)) is not None:
        _fill(walker, op, made, lambda _: Literal(number, element, op))
    elif count <= MAX_TABLE and (contents := numbers_of(initial, element, count)) is not None:
        table = walker.table(made.array.name, type_, contents, op)
        _fill(walker, op, made, lambda at: walker.memory.load(op, table, at))
    else:
        raise NotModelledError("polyir cannot read its initial value")
    made.array.is_frozen = is_constant
    return made


def walk_linalg(walker: Walker, op: Op, region_results: Callable[[Region], list[Held]]) -> None:
    """Record the nest of a `linalg` op. `region_results` walks its body."""
    nest = adapter.linalg_nest(op)
    assert nest is not None
    lengths = [walker.placed(value).sizes[axis] for value, axis in nest.extents()]
    spans = adapter.spanned_axes(nest)
    fits = all_of([equal(walker.placed(v).sizes[axis], lengths[loop]) for v, axis, loop in spans])
    walker.recorder.hazard(op, "may get unequal sizes", Severity.DOUBTFUL, fits.negated())
    with walker.recorder.restoring():
        point = _open_nest(walker, lengths)
        if point is None:
            return
        places = [walker.applied(op, Application(each.map, ()), point) for each in nest.operands]
        for operand, at in zip(nest.operands, places, strict=True):
            if operand.argument is not None and operand.is_read:
                held = walker.held.get(operand.value)
                is_array = isinstance(held, ArrayView)
                walker.held[operand.argument] = (
                    walker.memory.load(op, walker.placed(operand.value), at) if is_array else held
                )
        walker.held.update({v: known(point[loop], INDEX, op) for v, loop in nest.counters()})
        results = region_results(op.regions[0]) if nest.body else [walker.term(op.operands[0])]
        for output, at, result in zip(
            nest.outputs, places[len(nest.inputs) :], results, strict=True
        ):
            walker.memory.store(op, walker.placed(output.value), at, one_term(result))


def _fill(walker: Walker, op: Op, target: ArrayView, element: Callable[[list[Term]], Term]) -> None:
    with walker.recorder.restoring():
        if (point := _open_nest(walker, target.sizes)) is not None:
            at = [known(index, INDEX, op) for index in point]
            walker.memory.store(op, target, at, element(at))


def _open_nest(walker: Walker, sizes: Sequence[Expr]) -> list[Expr] | None:
    """Enter a loop for each size, and return their counters, or None if one never runs."""
    point: list[Expr] = []
    for axis, size in enumerate(sizes):
        counter = walker.recorder.open_loop(f"d{axis}", [ZERO], [size], 1)
        if counter is None:
            return None
        point.append(counter)
    return point
