"""Which values can be made dimensions or symbols, and how."""

from __future__ import annotations

from typing import Final

from polyir.analysis.values.affine_rules import is_valid_symbol
from polyir.analysis.values.loop_view import boundary_at, is_affine_loop, is_boundary
from polyir.dialects.arith import build as arith
from polyir.dialects.arith.ops import constant_value
from polyir.dialects.hcl.marks import is_unsigned
from polyir.ir.core import Block, MapResult, Op, Value
from polyir.ir.editing.builder import OpBuilder
from polyir.ir.editing.rewriter import Rewriter
from polyir.ir.traits import AFFINE_OPERANDS, AFFINE_SCOPE
from polyir.ir.types import INDEX, INTEGER
from polyir.transform.editor import hoist
from polyir.transform.hoisting import is_total

_MAX_CHAIN: Final = 64


class AffineOperands:
    """Judges values on the IR as it was, and then supplies them as the ops are raised.

    `counters` are the induction variables of the loops that are to be raised. A `fragile` value
    must not become a dimension or a symbol.
    """

    def __init__(self, rewriter: Rewriter, fragile: set[Value]) -> None:
        self._rewriter, self.fragile = rewriter, fragile
        self.counters: set[Value] = set()
        self._successors: dict[Value, Value] = {}
        self._invariants: set[Value] = set()
        self._last_casts: dict[Block, Op] = {}

    def accepts(self, value: Value, user: Op) -> bool:
        """Return whether an affine op in the place of `user` can have `value`, as an index."""
        if not has_index_form(value) or is_unsigned(value):
            return False
        home = _home(user)
        if _is_invariant(value, home, self.fragile):
            self._invariants.add(value)
            return True
        return self._is_dimension(value, home)

    def _is_dimension(self, value: Value, home: Op) -> bool:
        values = [value]
        for each in values:  # The list grows as we go.
            op, owner = each.op, each.parent_op()
            if owner is None or len(values) > _MAX_CHAIN:
                return False
            if each.type == INDEX and constant_value(each) is not None:
                continue
            if boundary_at(owner) is not home:
                return False  # It may not even be visible without a capture.
            if op is not None and _is_apply(op):
                values += op.operands
            elif not (each in self.counters or _is_affine_counter(each) or is_valid_symbol(each)):
                return False
        return True

    def rename(self, old: Value, new: Value) -> None:
        """Note that `new` has taken the place of `old`."""
        self._successors[old] = new

    def supply(self, value: Value) -> Value:
        """Return the index for a value that was accepted, and hoist or cast it if need be."""
        current = self._successors.get(value, value)
        if value in self._invariants:
            self._hoist(current)
        if current.type != INDEX:
            current = self._successors[value] = self._cast(current)
        return current

    def _hoist(self, value: Value) -> None:
        anchor = value.op
        while anchor is not None and (owner := anchor.parent_op()) and not is_boundary(owner):
            anchor = owner
        if anchor is not None:
            hoist(self._rewriter, value, anchor)

    def _cast(self, value: Value) -> Value:
        block, name = value.block, value.name.partition("#")[0]
        earlier = value.op if block is None else self._last_casts.get(block)
        if earlier is not None:
            builder = OpBuilder.after(self._rewriter, earlier)
        else:
            assert block is not None
            builder = OpBuilder(self._rewriter, block, block.first, block.parent.parent)
        made = arith.index_cast(builder, value, INDEX, index_name(name))
        if block is not None and made.op is not None:
            self._last_casts[block] = made.op
        return made


def index_name(name: str) -> str:
    """Return the name for a value's twin of type index. One such as `%3` takes no suffix."""
    return name if name[1:2].isdigit() else name + "_index"


def has_index_form(value: Value) -> bool:
    """Return whether `value` is an index, or a signless integer that an index can hold."""
    type_ = value.type
    return type_ == INDEX or (
        type_.kind == INTEGER and type_.key[0] == "i" and 1 < type_.width <= 64
    )


def _home(op: Op) -> Op:
    """Return the nearest op around `op` whose boundary no value may newly cross."""
    return boundary_at(op.parent_op()) or op


def _is_invariant(value: Value, home: Op, fragile: set[Value]) -> bool:
    """Return whether `value` stands at the top of an affine scope, or can be computed there."""
    values = [value]
    for each in values:  # The list grows as we go.
        op = each.op
        if each.parent_op() is home:
            continue
        if op is None or each in fragile or len(values) > _MAX_CHAIN or _home(op) is not home:
            return False
        if not is_total(op):
            return False
        values += [operand for operand in op.operands if operand not in values]
    return home.has(AFFINE_SCOPE)


def _is_apply(op: Op) -> bool:
    meaning = op.integer() if op.has(AFFINE_OPERANDS) else None
    return meaning is not None and meaning[0] is MapResult.ONLY


def _is_affine_counter(value: Value) -> bool:
    owner = value.parent_op() if value.op is None else None
    roles = owner.loop() if owner is not None and is_affine_loop(owner) else None
    return roles is not None and value in roles.variables
