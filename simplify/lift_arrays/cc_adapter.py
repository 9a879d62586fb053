"""lift-arrays for CUDA-Q: a table becomes a `cc.const_array`."""

from __future__ import annotations

from polyir.affine.expr import ZERO, constant
from polyir.dialects.cc import ops as cc
from polyir.dialects.cc.control import CC_CONTINUE, CONTROL
from polyir.ir.attributes import RUNTIME, array_attribute, integer_array
from polyir.ir.core import Effect, EffectKind, Op, Value, line_of
from polyir.ir.editing.applications import MapOperands
from polyir.ir.editing.builder import OpBuilder
from polyir.ir.editing.rewriter import Rewriter
from polyir.ir.types import OPAQUE, UNKNOWN, Type
from polyir.simplify.constant_adapter import Constant, constant_attribute
from polyir.simplify.context import PassContext
from polyir.simplify.lift_arrays.local_array import DeclinedError, LocalArray, Use

_Offset = tuple[int | Value, ...]  # A pointer lies the sum of these after the array's start.


def cc_array(op: Op, context: PassContext) -> LocalArray | None:
    """Return the array that `op` allocates, if it is a `cc.alloca` of several numbers."""
    element, length = cc.contents_of(op.results[0].type)
    if op.definition is not cc.CC_ALLOCA or length <= 0:
        return None
    return _CcArray(op, (length,), cc.number_type(element), context)


def close_emptied_blocks(scope: Op, rewriter: Rewriter) -> None:
    """Mend the regions that hold nothing: CUDA-Q aborts on one without its terminator."""
    for op in reversed(scope.walk()):
        if op.changed and op.regions and op.definition in CONTROL:
            emptied = [block for block in op.blocks() if block.first is None]
            if len(emptied) == len(op.blocks()) and not op.results:
                rewriter.erase(op)
                continue
            for block in emptied:
                OpBuilder(rewriter, block, None, op).create(CC_CONTINUE)


class _CcArray(LocalArray):
    def __init__(self, op: Op, shape: tuple[int, ...], element: Type, context: PassContext) -> None:
        super().__init__(op, shape, element, context)
        self._offsets: dict[Op, _Offset] = {}
        pointers: list[tuple[Value, _Offset | None]] = [(self.value, ())]
        for pointer, offset in pointers:
            for user in pointer.users():
                derives = user.definition in (cc.CC_CAST, cc.CC_COMPUTE_PTR)
                if derives and cc.is_pointer(user.results[0].type):
                    pointers.append((user.results[0], self._derived(user, offset)))
                elif (
                    offset is None or user in self.uses or not self._is_plain(user, pointer, offset)
                ):
                    self.uses[user] = Use.ESCAPE
                else:
                    self._offsets[user] = offset
                    self.add_access(user, self._effect(user, pointer, offset))

    def _derived(self, op: Op, offset: _Offset | None) -> _Offset | None:
        """Return None for a pointer that sees the memory as another type."""
        element, length = cc.contents_of(op.results[0].type)
        if offset is None or element != self.element.key:
            return None
        if op.definition is cc.CC_CAST:
            return offset
        index = cc.only_index(op)
        if index is None or length != cc.SCALAR:
            return None
        return offset if index == 0 else (*offset, index)

    def _is_plain(self, op: Op, pointer: Value, offset: _Offset) -> bool:
        """Return whether `op` loads or stores one element, or the whole array."""
        length = cc.contents_of(pointer.type)[1]
        if length != cc.SCALAR and (length != self.size or offset):
            return False
        if op.definition is not cc.CC_STORE or op.operands[0] is pointer:
            return op.definition is cc.CC_LOAD
        stored = op.operands[0].type
        return stored is UNKNOWN or cc.contents_of(stored) == (self.element.key, length)

    def _effect(self, op: Op, pointer: Value, offset: _Offset) -> Effect:
        operands, index = MapOperands(), ZERO
        for term in offset:
            index = index.plus(
                operands.add(term, False) if isinstance(term, Value) else constant(term)
            )
        subscript = operands.map([index]) if cc.contents_of(pointer.type)[1] == cc.SCALAR else None
        if op.results:
            return Effect(EffectKind.READ, self.value, subscript)
        return Effect(EffectKind.WRITE, self.value, subscript, op.operands[0])

    def require_support(self, reads: list[Op], escapes: bool) -> None:
        for read in () if escapes else reads:
            terms = self._offsets[read]
            if len(terms) > 1 or any(isinstance(t, Value) and t.type is UNKNOWN for t in terms):
                raise DeclinedError(
                    f"the load on line {line_of(read)} has no one index of known type"
                )

    def _constant(self, builder: OpBuilder, table: list[Constant]) -> Value:
        type_ = Type(OPAQUE, f"!cc.array<{self.element} x {self.size}>")
        entries = array_attribute([constant_attribute(each, self.element) for each in table])
        return builder.value(cc.CC_CONST_ARRAY, (), type_, {"constantValues": entries}, "%table")

    def become_constant(self, table: list[Constant], reads: list[Op], last_write: Op) -> Value:
        whole = self._constant(OpBuilder.before(self.rewriter, self.allocation), table)
        for read in reads:
            value = whole
            if self.is_single(read):
                (index,) = self._offsets[read] or (0,)
                operands = (whole, index) if isinstance(index, Value) else (whole,)
                raw = RUNTIME if isinstance(index, Value) else index
                indices = {"rawConstantIndices": integer_array([raw])}
                builder, name = OpBuilder.before(self.rewriter, read), read.results[0].name
                value = builder.value(cc.CC_EXTRACT_VALUE, operands, self.element, indices, name)
            self.rewriter.replace_all_uses(read.results[0], value)
        return whole

    def initialise(self, table: list[Constant], last_write: Op) -> None:
        builder = OpBuilder.after(self.rewriter, last_write)
        builder.create(cc.CC_STORE, (self._constant(builder, table), self.value))
