"""How `tensor` and `hlfir` spell an array that is defined element by element, and its uses."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from polyir.dialects import fir, hlfir
from polyir.dialects.arith import ARITH_CONSTANT
from polyir.dialects.tensor import TENSOR_DIM, TENSOR_EXTRACT, TENSOR_GENERATE
from polyir.ir import edit
from polyir.ir.attributes import Attribute
from polyir.ir.building import create
from polyir.ir.core import Op, Value
from polyir.ir.types import DYNAMIC, INDEX, OPAQUE, Type
from polyir.simplify.remark_text import describe_op


class Read(NamedTuple):
    op: Op
    indices: tuple[Value, ...]  # one for each argument of the body


@dataclass
class Uses:
    reads: list[Read] = field(default_factory=list)
    queries: list[tuple[Op, bool]] = field(default_factory=list)  # and if the array is transposed
    attendants: list[Op] = field(default_factory=list)  # they go with it; users come later
    others: list[Op] = field(default_factory=list)  # they need the whole array


def constant_of(value: Value) -> int | None:
    if value.op is None or value.op.definition is not ARITH_CONSTANT:
        return None
    number = value.op.attributes["value"].value
    return number if isinstance(number, int) else None


def _put_before(op: Op, user: Op) -> Value:
    assert user.parent is not None
    edit.move(op, user.parent, user)
    return op.results[0]


class TensorAdapter:
    def extents(self, array: Op) -> list[int | None]:
        sizes = iter(array.operands)
        shape = array.results[0].type.shape or ()
        return [constant_of(next(sizes)) if size == DYNAMIC else size for size in shape]

    def uses(self, array: Op) -> Uses:
        uses, names = Uses(), [array.results[0]]
        while names:
            name = names.pop()
            for user in name.users():
                if user.definition is TENSOR_EXTRACT:
                    uses.reads.append(Read(user, user.operands[1:]))
                elif user.definition is TENSOR_DIM:
                    uses.queries.append((user, False))
                elif user.name == "tensor.cast" and user.results[0].use_count:
                    uses.attendants.append(user)
                    names.append(user.results[0])
                else:
                    uses.others.append(user)
        return uses

    def answer(self, array: Op, query: Op, transposed: bool) -> Value | None:
        axis, shape = constant_of(query.operands[1]), array.results[0].type.shape or ()
        if axis is None or not 0 <= axis < len(shape):
            return None
        if shape[axis] == DYNAMIC:
            return array.operands[shape[:axis].count(DYNAMIC)]
        size = {"value": Attribute(f"{shape[axis]} : index", shape[axis])}
        return _put_before(create(ARITH_CONSTANT, query, (), (INDEX,), size, "%size"), query)

    def objection(self, array: Op, uses: Uses) -> str:
        return ""


class HlfirAdapter:
    def extents(self, array: Op) -> list[int | None]:
        rank = len(array.regions[0].blocks[0].arguments)
        shape = array.operands[0].op
        if shape is None or shape.definition is not fir.FIR_SHAPE or len(shape.operands) != rank:
            return [None] * rank
        return [constant_of(extent) for extent in shape.operands]

    def uses(self, array: Op) -> Uses:
        rank = len(array.regions[0].blocks[0].arguments)
        uses, names = Uses(), [(array.results[0], False)]
        while names:
            name, transposed = names.pop()
            for user in name.users():
                if user.definition is hlfir.HLFIR_APPLY and name not in user.operands[1:]:
                    indices = user.operands[1 : rank + 1]
                    uses.reads.append(Read(user, indices[::-1] if transposed else indices))
                elif user.definition is hlfir.HLFIR_SHAPE_OF:
                    uses.queries.append((user, transposed))
                elif user.definition is hlfir.HLFIR_DESTROY:
                    uses.attendants.append(user)
                elif user.definition is hlfir.HLFIR_TRANSPOSE:
                    uses.attendants.append(user)
                    names.append((user.results[0], not transposed))
                else:
                    uses.others.append(user)
        return uses

    def answer(self, array: Op, query: Op, transposed: bool) -> Value | None:
        shape = array.operands[0]
        if not transposed:
            return shape
        if shape.op is None or shape.op.definition is not fir.FIR_SHAPE:
            return None
        extents, type_ = shape.op.operands[::-1], Type(OPAQUE, "!fir.shape<2>")
        return _put_before(create(fir.FIR_SHAPE, query, extents, (type_,), {}, "%shape"), query)

    def objection(self, array: Op, uses: Uses) -> str:
        if not re.search(r"\bunordered\b", fir.own_text(array)):
            return "its elements must be computed in order"
        if any(user.name == "hlfir.destroy" for user in uses.others):
            return "it needs finalisation"
        end = array.regions[0].blocks[0].last
        assert end is not None
        element = end.operands[0]
        given = element.type.text.replace(" ", "") if end.generic else fir.last_type(end)
        for read in uses.reads:
            if fir.last_type(read.op) != given:
                return f"it yields {given}, but {describe_op(read.op)} reads another type"
        maker = element.op
        if maker is not None and maker.name == "hlfir.as_expr" and len(maker.operands) > 1:
            if constant_of(maker.operands[1]) != 0:
                return "each element owns memory that a reader would not free"
        if given.startswith("!hlfir.expr<") and len(uses.reads) > 1:
            return "each element is itself a temporary, and it has several readers"
        return ""


Adapter = TensorAdapter | HlfirAdapter


def adapter_for(op: Op) -> Adapter | None:
    """None unless `op` defines an array by one block that yields an element."""
    if op.definition is not TENSOR_GENERATE and op.definition is not hlfir.HLFIR_ELEMENTAL:
        return None
    blocks = op.blocks()
    if len(blocks) != 1 or op.body() is None or len(blocks[0].yielded()) != 1:
        return None
    return TensorAdapter() if op.definition is TENSOR_GENERATE else HlfirAdapter()
