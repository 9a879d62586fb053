"""The rules that build vectors and tensors, and take them apart."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product as combinations

from polyir.affine.expr import ZERO, Expr, constant
from polyir.codegen.arrays import ONE, CArray, shape_of
from polyir.codegen.rules.memory import read_at, write_at
from polyir.codegen.rules.views import mixed
from polyir.codegen.writer import CWriter, Rule, by_name
from polyir.ir.core import Op, Value
from polyir.ir.types import VECTOR
from polyir.ir.verify import integers_of


def _position(w: CWriter, op: Op, indices: Sequence[Value]) -> list[Expr]:
    """Return where an op extracts or inserts. Only a vector's position has static entries."""
    if "static_position" in op.attributes:
        return mixed(w, op, "static_position", indices)
    return [w.index(index) for index in indices]


def _extract(w: CWriter, op: Op) -> None:
    read_at(w, op.results[0], w.array(op.operands[0]), _position(w, op, op.operands[1:]))


def _insert(w: CWriter, op: Op) -> None:
    source, position = w.array(op.operands[1]), _position(w, op, op.operands[2:])
    target = w.new_array(op.results[0], source.sizes)
    w.copy(source, target, op.results[0].type.kind == VECTOR)
    write_at(w, op.operands[0], target, position)


def _broadcast(w: CWriter, op: Op) -> None:
    source, target = w.get(op.operands[0]), w.new_array(op.results[0])
    with w.each(target.sizes, True) as at:
        if isinstance(source, CArray):
            own = zip(at[len(at) - len(source.sizes) :], source.sizes, strict=True)
            subscripts = [ZERO if size == ONE else index for index, size in own]
            w.store(target, at, w.element(source, subscripts))
        else:
            w.store(target, at, w.scalar(op.operands[0]))


def _from_elements(w: CWriter, op: Op) -> None:
    target = w.new_array(op.results[0])
    positions = combinations(*map(range, shape_of(op.results[0].type)))
    for position, operand in zip(positions, op.operands, strict=True):
        w.store(target, [constant(k) for k in position], w.scalar(operand))


def _shuffle(w: CWriter, op: Op) -> None:
    target, sources = w.new_array(op.results[0]), [w.array(operand) for operand in op.operands]
    lanes = [w.element(a, [constant(k)]) for a in sources for k in range(a.sizes[0].constant)]
    for position, lane in enumerate(integers_of(op, "mask")):
        w.store(target, [constant(position)], lanes[lane])


RULES: dict[str, Rule] = by_name(
    ("vector.extract tensor.extract", _extract),
    ("vector.insert tensor.insert", _insert),
    ("vector.broadcast vector.splat", _broadcast),
    ("vector.from_elements tensor.from_elements", _from_elements),
    ("vector.shuffle", _shuffle),
)
