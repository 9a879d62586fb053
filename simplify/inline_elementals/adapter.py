"""How `tensor` and `hlfir` spell an array that is defined element by element, and its uses."""

from __future__ import annotations

import re
from typing import Final, NamedTuple

from polyir.dialects import fir, hlfir
from polyir.dialects.arith import build as arith
from polyir.dialects.arith.ops import constant_value
from polyir.dialects.tensor import TENSOR_DIM, TENSOR_EXTRACT, TENSOR_GENERATE
from polyir.ir.attributes import integer_attribute
from polyir.ir.core import Op, Value, describe_op
from polyir.ir.dominance import Dominance
from polyir.ir.editing.builder import OpBuilder
from polyir.ir.nesting import is_nested_in
from polyir.ir.traits import CALL, CONDITIONAL, CONSTANT, TERMINATOR
from polyir.ir.types import DYNAMIC, INDEX, OPAQUE, Type

_SLOW_OP: Final = 10
_CALL_OR_LOOP: Final = 40
_SLOW: Final = re.compile(r"math\.(?!abs)|\.(?:ceil|floor)?(?:div|rem)")
_CALLS: Final = ("fir.call", "fir.dispatch")
_SHIFTS: Final = ("arith.addi", "arith.subi", "arith.index_cast", "fir.convert", "affine.apply")


class Read(NamedTuple):
    """An op that reads one element, with an index for each argument of the array's body."""

    op: Op
    indices: tuple[Value, ...]


class Uses:
    """The users of an array, by kind.

    Each of the `queries` asks for its shape, and comes with whether it sees it transposed. The
    `attendants` go with it, and come before their own users. The `others` need the whole array.
    """

    def __init__(self) -> None:
        self.reads: list[Read] = []
        self.queries: list[tuple[Op, bool]] = []
        self.attendants: list[Op] = []
        self.others: list[Op] = []


class TensorAdapter:
    """Understands `tensor.generate`."""

    def extents(self, array: Op) -> list[int | None]:
        """Return the size of each axis, or None where that is not a constant."""
        sizes = iter(array.operands)
        shape = array.results[0].type.shape or ()
        return [constant_value(next(sizes)) if size == DYNAMIC else size for size in shape]

    def uses(self, array: Op) -> Uses:
        """Return the users of the array, through casts and transposes."""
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

    def answer(self, array: Op, builder: OpBuilder, transposed: bool) -> Value | None:
        """Return the answer to the query that `builder` stands before, if the operands hold it."""
        axis, shape = constant_value(builder.origin.operands[1]), array.results[0].type.shape or ()
        if axis is None or not 0 <= axis < len(shape):
            return None
        if shape[axis] == DYNAMIC:
            return array.operands[shape[:axis].count(DYNAMIC)]
        return arith.constant(builder, integer_attribute(shape[axis], INDEX), "%size")

    def objection(self, array: Op, uses: Uses) -> str:
        """Return why the dialect's rules keep the array, or nothing."""
        return ""


class HlfirAdapter:
    """Understands `hlfir.elemental`."""

    def extents(self, array: Op) -> list[int | None]:
        """Return the size of each axis, or None where that is not a constant."""
        rank = len(array.entry().arguments)
        shape = array.operands[0].op
        if shape is None or shape.definition is not fir.FIR_SHAPE or len(shape.operands) != rank:
            return [None] * rank
        return [constant_value(extent) for extent in shape.operands]

    def uses(self, array: Op) -> Uses:
        """Return the users of the array, through casts and transposes."""
        rank = len(array.entry().arguments)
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

    def answer(self, array: Op, builder: OpBuilder, transposed: bool) -> Value | None:
        """Return the answer to the query that `builder` stands before, if the operands hold it."""
        shape = array.operands[0]
        if not transposed:
            return shape
        if shape.op is None or shape.op.definition is not fir.FIR_SHAPE:
            return None
        extents, type_ = shape.op.operands[::-1], Type(OPAQUE, "!fir.shape<2>")
        return builder.value(fir.FIR_SHAPE, extents, type_, name="%shape")

    def objection(self, array: Op, uses: Uses) -> str:
        """Return why the dialect's rules keep the array, or nothing."""
        if not re.search(r"\bunordered\b", fir.own_text(array)):
            return "its elements must be computed in order"
        if any(user.name == "hlfir.destroy" for user in uses.others):
            return "it needs finalisation"
        end = array.entry().last
        assert end is not None
        element = end.operands[0]
        given = element.type.text.replace(" ", "") if end.generic else fir.last_type(end)
        for read in uses.reads:
            if fir.last_type(read.op) != given:
                return f"it yields {given}, but {describe_op(read.op)} reads another type"
        maker = element.op
        if maker is not None and maker.name == "hlfir.as_expr" and len(maker.operands) > 1:
            if constant_value(maker.operands[1]) != 0:
                return "each element owns memory that a reader would not free"
        if given.startswith("!hlfir.expr<") and len(uses.reads) > 1:
            return "each element is itself a temporary, and it has several readers"
        return ""


Adapter = TensorAdapter | HlfirAdapter


def adapter_for(op: Op) -> Adapter | None:
    """Return an adapter if `op` defines an array by one block that yields an element."""
    if op.definition is not TENSOR_GENERATE and op.definition is not hlfir.HLFIR_ELEMENTAL:
        return None
    blocks = op.blocks()
    if len(blocks) != 1 or op.body() is None or len(blocks[0].yielded()) != 1:
        return None
    return TensorAdapter() if op.definition is TENSOR_GENERATE else HlfirAdapter()


def weight(op: Op) -> int:
    """Return about how many simple instructions an op costs."""
    if op.has(CONSTANT | TERMINATOR) or op.definition.view is not None:
        return 0
    if op.has(CALL) or op.name in _CALLS or (op.regions and not op.has(CONDITIONAL)):
        return _CALL_OR_LOOP
    return _SLOW_OP if _SLOW.search(op.name) else 1


def is_shift(op: Op) -> bool:
    """Return whether the result of `op` sweeps an axis whenever one of its operands does."""
    return op.name in _SHIFTS


def is_scratch(slot: Value, ops: set[Op]) -> bool:
    """Return whether only one elemental among `ops` uses `slot`, and first overwrites it each time.

    flang allocates the place for a function's result at the top of the procedure.
    """
    if slot.op is None or slot.op.definition is not fir.FIR_ALLOCA:
        return False
    users, dominance = slot.users(), Dominance()
    for store in users:
        owner = store.parent_op()
        if (
            store.definition in (fir.FIR_STORE, fir.FIR_SAVE_RESULT)
            and store.operands[0] is not slot
        ):
            if owner is not None and owner in ops and owner.definition is hlfir.HLFIR_ELEMENTAL:
                others = [user for user in users if user is not store]
                return all(
                    is_nested_in(u, owner) and dominance.runs_before(store, u) for u in others
                )
    return False
