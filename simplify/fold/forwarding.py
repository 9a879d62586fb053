"""Replaces a load by the value that an earlier store, or an earlier load, shows to be there."""

from __future__ import annotations

from polyir.analysis.memory.aliasing import Aliasing
from polyir.ir.core import Block, Op, Value, describe_op
from polyir.ir.traits import CONDITIONAL, LOAD, NO_EFFECTS, RUNS_ONCE
from polyir.simplify.context import PassContext
from polyir.simplify.fold.cells import Cell, CellTable, History
from polyir.simplify.fold.regions import objection_to


class _Contents:
    """The access that last showed what a cell holds, that value, and when."""

    __slots__ = ("op", "time", "value")

    def __init__(self, op: Op, value: Value, time: int) -> None:
        self.op, self.value, self.time = op, value, time


class Forwarder:
    """Follows what memory holds, as a walk visits the ops in the order of the text."""

    def __init__(self, context: PassContext) -> None:
        self._context, self._footprints = context, context.footprints
        self._cells = CellTable()
        self._trusting = Aliasing(context.symbols, True)
        self._writes = History()
        self._contents: dict[Cell, _Contents] = {}
        self._open: set[Block] = set()

    def open(self, block: Block) -> None:
        """Trust what the accesses of `block` show, until it is closed."""
        self._open.add(block)

    def close(self, block: Block) -> None:
        """Stop trusting what the accesses of `block` have shown."""
        self._open.remove(block)

    def forget_all(self, cause: Op) -> None:
        """Trust nothing that was seen so far."""
        self._writes.note_all(cause)

    def enter(self, op: Op) -> None:
        """Prepare for the regions of `op`. In a loop, a later write may also come earlier."""
        if op.has(CONDITIONAL | RUNS_ONCE):
            return
        for inner in op.walk():
            if inner.has(LOAD) or _touches_nothing(inner):
                continue
            touched = self._footprints.touched_by(inner)
            if touched is None:
                self.forget_all(inner)
                return
            for root, writes, _ in touched:
                if writes:
                    self._writes.note(inner, root, None)

    def visit(self, op: Op) -> None:
        """Take note of an op without regions, and replace it if it is a needless load."""
        if _touches_nothing(op):
            return
        touched = self._footprints.touched_by(op)
        if touched is None:
            self.forget_all(op)
            return
        for root, writes, effect in touched:
            cell = self._cells.of(op, root, effect)
            if writes:
                self._writes.note(op, root, cell)
            if cell is not None and (writes or not self._forward(op, cell)):
                assert effect is not None
                assert effect.value is not None
                self._contents[cell] = _Contents(op, effect.value, self._writes.now)

    def _forward(self, load: Op, cell: Cell) -> bool:
        """Replace `load` if an earlier access tells its value. Return whether it has no use now."""
        context, known = self._context, self._contents.get(cell)
        if not load.results[0].use_count:
            return True
        if known is None or known.op.parent not in self._open:
            return False
        writer = self._writes.since(known.time, cell, self._footprints.aliasing)
        if writer is not None:
            if context.explain:
                self._explain(load, cell, known, writer)
            return False
        value = known.value
        objection = objection_to(value, load.results[0])
        if objection:
            context.missed(load, f"kept, although it gives {value.name}: {objection}")
            return False
        context.rewriter.replace_op(load, [value])
        why = f"it gives {value.name}, as {describe_op(known.op)} shows" if context.explain else ""
        context.rewrote(load, f"removed: {why}")
        return True

    def _explain(self, load: Op, cell: Cell, known: _Contents, writer: Op) -> None:
        text = f"kept: since {describe_op(known.op)}, {describe_op(writer)} may have changed it"
        if self._writes.since(known.time, cell, self._trusting) is None:
            text += "; if the arguments never overlap, pass --noalias"
        self._context.missed(load, text)


def _touches_nothing(op: Op) -> bool:
    return op.has(NO_EFFECTS) and op.definition.effects is None
