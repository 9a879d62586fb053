"""The rules that write linalg's ops as loop nests."""

from __future__ import annotations

from polyir.affine.expr import Expr
from polyir.codegen.numbers import Scalar
from polyir.codegen.rules.memory import nothing, read_at
from polyir.codegen.writer import CWriter, Rule, by_name
from polyir.dialects.linalg import LinalgNest, LinalgOperand
from polyir.ir.core import Op
from polyir.ir.types import MEMREF


def _subscripts(operand: LinalgOperand, point: list[Expr]) -> list[Expr]:
    return [result.substitute(operand.map.bind(point)) for result in operand.map.results]


def _results(w: CWriter, nest: LinalgNest, point: list[Expr]) -> list[Scalar]:
    """Write the body for one point, and return what goes to each output."""
    if nest.body is None:
        source = nest.inputs[0].value
        is_array = source.type.kind == MEMREF
        return [w.element(w.array(source), point) if is_array else w.scalar(source)]
    for operand in nest.operands:
        if operand.argument is not None and operand.is_read:
            if operand.value.type.kind == MEMREF:
                read_at(w, operand.argument, w.array(operand.value), _subscripts(operand, point))
            else:
                w.held[operand.argument] = w.scalar(operand.value)
    for counter, loop in nest.counters():
        w.let_index(counter, w.indices.code(point[loop]), w.indices.span(point[loop]))
    return [w.scalar(value) for value in w.block(nest.body)]


def _nest(w: CWriter, op: Op) -> None:
    nest = LinalgNest(op)
    with w.each([w.array(value).sizes[axis] for value, axis in nest.extents()]) as point:
        results = _results(w, nest, point)
        w.indices.place = op
        for output, result in zip(nest.outputs, results, strict=True):
            w.store(w.array(output.value), _subscripts(output, point), result)


RULES: dict[str, Rule] = by_name(
    ("linalg.generic linalg.fill linalg.copy", _nest),
    ("linalg.index", nothing),  # Its nest declares the result.
)
