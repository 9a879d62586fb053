"""Constants and common subexpressions, among the ops that touch no memory."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from contextlib import contextmanager

from polyir.dialects.arith.ops import identity_operand
from polyir.ir.core import Op, Value
from polyir.ir.editing.builder import OpBuilder
from polyir.ir.literals import is_number_type, write_number
from polyir.ir.syntax import types_of
from polyir.ir.traits import COMMUTATIVE, CONSTANT, LOAD, OPAQUE_OP, PINNED, TERMINATOR
from polyir.ir.types import FLOAT
from polyir.simplify.constant_adapter import KnownValues, build_constant, constant_global
from polyir.simplify.context import PassContext
from polyir.simplify.fold.regions import objection_to
from polyir.transform.editor import is_pure


class ValueFolder:
    """Folds ops in the order of dominance. Code that was dead beforehand stays."""

    def __init__(self, context: PassContext) -> None:
        self._context, self._rewriter = context, context.rewriter
        self._known = KnownValues(context.symbols)
        self._available: dict[Hashable, Op] = {}

    def mark(self) -> int:
        """Return the present moment, for `forget_since`."""
        return len(self._available)

    def forget_since(self, mark: int) -> None:
        """Stop offering the ops that were visited after `mark`."""
        while len(self._available) > mark:
            self._available.popitem()

    @contextmanager
    def isolated(self) -> Iterator[None]:
        """Hide the earlier ops meanwhile."""
        outer, self._available = self._available, {}
        yield
        self._available = outer

    def visit(self, op: Op) -> None:
        """Replace an op without regions by a constant, an operand or an earlier twin."""
        if op.has(OPAQUE_OP | PINNED | TERMINATOR) or not any(v.use_count for v in op.results):
            return
        if len(op.results) == 1 and not op.has(CONSTANT) and not op.has_extra_attributes():
            if self._fold_constant(op) or self._fold_identity(op):
                return
        if not op.has(LOAD) and is_pure(op) and all(value.type.key for value in op.results):
            twin = self._available.setdefault(_signature(op), op)
            if twin is not op:
                self._replace(op, twin.results, f"it repeats {twin.results[0].name}")

    def _fold_constant(self, op: Op) -> bool:
        result, is_load = op.results[0], op.has(LOAD)
        for index in range(1 if is_load else 0, len(op.operands)):
            if not _is_plain_constant(op.operands[index]):
                return False
        if not (self._is_plain_table(op.operands[0]) if is_load else is_pure(op)):
            return False
        if not is_number_type(result.type) or result.type.key[0] in "su":
            return False  # MLIR's constants are signless.
        number = self._known.of(result)
        if number is None:
            return False
        made = build_constant(OpBuilder.after(self._rewriter, op), number, result.type, _name(op))
        assert made.op is not None
        twin = self._available.setdefault(_signature(made.op), made.op)
        if twin is not made.op:
            self._rewriter.erase(made.op)
        self._replace(op, twin.results, f"it is {write_number(number, result.type)}")
        return True

    def _is_plain_table(self, memref: Value) -> bool:
        table = None if memref.op is None else constant_global(memref, self._context.symbols)
        if table is None or memref.op is None or memref.op.extra_attributes():
            return False
        return table.extra_attributes().keys() <= {"alignment"}

    def _fold_identity(self, op: Op) -> bool:
        result = op.results[0]
        same = None if result.type.kind == FLOAT else identity_operand(op)
        if same is None or same is result or objection_to(same, result):
            return False
        if not all(v is same or _is_plain_constant(v) for v in op.operands):
            return False
        self._replace(op, (same,), f"it is {same.name}")
        return True

    def _replace(self, op: Op, values: tuple[Value, ...], reason: str) -> None:
        self._rewriter.replace_op(op, values)
        self._context.rewrote(op, f"removed: {reason}")


def _is_plain_constant(value: Value) -> bool:
    """An attribute such as Allo's `unsigned` may change what a number means."""
    return value.op is not None and value.op.has(CONSTANT) and not value.op.has_extra_attributes()


def _name(op: Op) -> str:
    return op.results[0].name.partition("#")[0]


def _signature(op: Op) -> Hashable:
    """The order of a float op's operands decides which of two NaNs it gives, so it counts."""
    commutes = op.has(COMMUTATIVE) and op.results[0].type.scalar().kind != FLOAT
    operands = frozenset(op.operands) if commutes and len(op.operands) == 2 else op.operands
    types = op.results[0].type.key if len(op.results) == 1 else types_of(op.results)
    attributes = frozenset(op.attributes.items()) if op.attributes else None
    return op.definition, operands, types, attributes
