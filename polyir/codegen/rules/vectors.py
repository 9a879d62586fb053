"""The rules that build vectors and tensors, and take them apart."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext
from itertools import product as combinations

from polyir.affine.expr import ZERO, Expr, constant
from polyir.codegen.arrays import ONE, CArray, product, shape_of
from polyir.codegen.numbers import cast, literal
from polyir.codegen.rules.arithmetic import combined
from polyir.codegen.rules.memory import read_at, write_at
from polyir.codegen.rules.views import mixed
from polyir.codegen.writer import CWriter, Rule, by_name
from polyir.dialects.vector.reduction import lane_reduction
from polyir.dialects.vector.transfers import Transfer
from polyir.ir.core import Op, Value
from polyir.ir.types import VECTOR
from polyir.ir.verify import integers_of


def position_of(w: CWriter, op: Op, indices: Sequence[Value]) -> list[Expr]:
    """Return where an op extracts or inserts. Only a vector's position has static entries."""
    if "static_position" in op.attributes:
        return mixed(w, op, "static_position", indices)
    return [w.index(index) for index in indices]


def _extract(w: CWriter, op: Op) -> None:
    read_at(w, op.results[0], w.array(op.operands[0]), position_of(w, op, op.operands[1:]))


def _insert(w: CWriter, op: Op) -> None:
    source, position = w.array(op.operands[1]), position_of(w, op, op.operands[2:])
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


def _transfer(w: CWriter, op: Op) -> None:
    transfer = Transfer(op)
    array = w.array(transfer.memref)
    vector = w.new_array(transfer.vector) if transfer.is_read else w.array(transfer.vector)
    with w.each(vector.sizes, True) as lane:
        at = [w.index(index) for index in transfer.corner]
        for axis, step in zip(transfer.axes, lane, strict=True):
            if axis is not None:
                at[axis] = at[axis].plus(step)
        rooms = [array.sizes[axis].minus(at[axis]).shifted(-1) for axis in transfer.checked]
        tests = [w.indices.test(r, False) for r in rooms if not w.indices.is_non_negative(r)]
        if transfer.mask is not None:
            place = [lane[axis] for axis in transfer.mask_axes()]
            tests.append(w.element(w.array(transfer.mask), place).code)
        with w.code.block(f"if ({' && '.join(tests)})") if tests else nullcontext():
            if transfer.is_read:
                w.store(vector, lane, w.element(array, at))
            else:
                w.store(array, at, w.element(vector, lane))
        if tests and transfer.padding is not None:
            with w.code.block("else"):
                w.store(vector, lane, w.scalar(transfer.padding))


def _reduction(w: CWriter, op: Op) -> None:
    (kind, start), result, vector = lane_reduction(op), op.results[0], w.array(op.operands[0])
    number, sizes, skipped = w.number(result), vector.sizes, 0
    if len(op.operands) > 1:
        first = w.scalar(op.operands[1])
    elif start is not None:
        first = literal(start, number)
    else:
        first, skipped = w.element(vector, [ZERO] * len(sizes)), 1
    w.define(result, cast(first, number).code, is_pure=False)
    if product(sizes).constant > skipped:
        with w.each([size.shifted(-skipped) for size in sizes], True) as at:
            total, lane = w.scalar(result), w.element(vector, [k.shifted(skipped) for k in at])
            w.code.assign(total.code, combined(w, kind, total, lane))


RULES: dict[str, Rule] = by_name(
    ("vector.transfer_read vector.transfer_write", _transfer),
    ("vector.reduction", _reduction),
    ("vector.extract tensor.extract", _extract),
    ("vector.insert tensor.insert", _insert),
    ("vector.broadcast vector.splat", _broadcast),
    ("vector.from_elements tensor.from_elements", _from_elements),
    ("vector.shuffle", _shuffle),
)
