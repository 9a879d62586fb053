"""lift-arrays for CUDA-Q: a table becomes a `cc.const_array`."""

from __future__ import annotations

from typing import NamedTuple

from polyir.dialects.cc import ops as cc
from polyir.dialects.cc.control import CC_CONTINUE, CONTROL
from polyir.ir import edit
from polyir.ir.attributes import RUNTIME, integer_array
from polyir.ir.building import create
from polyir.ir.core import Op, Value, line_of
from polyir.ir.types import OPAQUE, UNKNOWN, Type
from polyir.simplify.lift_arrays.local_array import (
    Access,
    Constant,
    DeclinedError,
    LocalArray,
    Lookup,
    Use,
    array_attribute,
    place,
    place_after,
)


class _Offset(NamedTuple):
    """How many elements a pointer lies after the array's start: the sum of its terms."""

    terms: tuple[int | Value, ...]

    def locate(self, lookup: Lookup) -> list[int] | None:
        numbers = [lookup(term) if isinstance(term, Value) else term for term in self.terms]
        return None if None in numbers else [sum(numbers)]


def cc_array(op: Op) -> LocalArray | None:
    element, length = cc.contents_of(op.results[0].type)
    return _CcArray(op, (length,), cc.number_type(element)) if length > 0 else None


def close_emptied_blocks(scope: Op) -> None:
    """CUDA-Q aborts on a region that holds nothing, even where the terminator is implicit."""
    for op in reversed(scope.walk()):
        if op.changed and op.regions and op.definition in CONTROL:
            emptied = [block for block in op.blocks() if block.first is None]
            if len(emptied) == len(op.blocks()) and not op.results:
                edit.erase(op)
                continue
            for block in emptied:
                edit.move(create(CC_CONTINUE, op, (), (), {}), block, None)


class _CcArray(LocalArray):
    def __init__(self, op: Op, shape: tuple[int, ...], element: Type) -> None:
        super().__init__(op, shape, element)
        self._offsets: dict[Op, _Offset] = {}
        pointers: list[tuple[Value, _Offset | None]] = [(self.value, _Offset(()))]
        for pointer, offset in pointers:
            for user in pointer.users():
                derives = user.definition in (cc.CC_CAST, cc.CC_COMPUTE_PTR)
                if derives and cc.is_pointer(user.results[0].type):
                    pointers.append((user.results[0], self._derived(user, offset)))
                elif offset is None or user in self.accesses:
                    self.accesses[user] = Access(Use.ESCAPE)
                else:
                    self.accesses[user] = self._access(user, pointer, offset)

    def _derived(self, op: Op, offset: _Offset | None) -> _Offset | None:
        """None for a pointer that sees the memory as another type."""
        element, length = cc.contents_of(op.results[0].type)
        if offset is None or element != self.element.key:
            return None
        if op.definition is cc.CC_CAST:
            return offset
        index = cc.only_index(op)
        if index is None or length != cc.SCALAR:
            return None
        return offset if index == 0 else _Offset((*offset.terms, index))

    def _access(self, op: Op, pointer: Value, offset: _Offset) -> Access:
        length = cc.contents_of(pointer.type)[1]
        is_whole = length == self.size and not offset.terms
        is_store = op.definition is cc.CC_STORE and op.operands[0] is not pointer
        if not (is_store or op.definition is cc.CC_LOAD) or not (is_whole or length == cc.SCALAR):
            return Access(Use.ESCAPE)
        source = op.operands[0] if is_store else None
        if source is not None and source.type is not UNKNOWN:
            if cc.contents_of(source.type) != (self.element.key, length):
                return Access(Use.ESCAPE)
        self._offsets[op] = offset
        return Access(
            Use.WRITE if is_store else Use.READ, None if is_whole else offset.locate, source
        )

    def require_support(self, reads: list[Op], escapes: bool) -> None:
        for read in () if escapes else reads:
            terms = self._offsets[read].terms
            if len(terms) > 1 or any(isinstance(t, Value) and t.type is UNKNOWN for t in terms):
                raise DeclinedError(
                    f"the load on line {line_of(read)} has no one index of known type"
                )

    def _constant(self, table: list[Constant]) -> Op:
        type_ = Type(OPAQUE, f"!cc.array<{self.element} x {self.size}>")
        attributes = {"constantValues": array_attribute(table, self.element)}
        return place(cc.CC_CONST_ARRAY, self.allocation, (), type_, attributes)

    def become_constant(self, table: list[Constant], reads: list[Op], last_write: Op) -> Op:
        made = self._constant(table)
        for read in reads:
            value = made.results[0]
            if self.accesses[read].locate is not None:
                (index,) = self._offsets[read].terms or (0,)
                operands = (value, index) if isinstance(index, Value) else (value,)
                indices = integer_array([RUNTIME if isinstance(index, Value) else index])
                attributes, name = {"rawConstantIndices": indices}, read.results[0].name
                taken = place(cc.CC_EXTRACT_VALUE, read, operands, self.element, attributes, name)
                value = taken.results[0]
            edit.replace_all_uses(read.results[0], value)
        return made

    def initialise(self, table: list[Constant], after: Op, last_write: Op) -> None:
        made = self._constant(table)
        place_after(after, made, create(cc.CC_STORE, after, (made.results[0], self.value), (), {}))
