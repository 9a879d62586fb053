"""Replaces a load by the value that an earlier store, or an earlier load, shows to be there."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from polyir.analysis.memory.aliasing import Aliasing
from polyir.analysis.values.facts import Facts
from polyir.analysis.values.integer_model import IntegerModel
from polyir.ir.core import Block, Op, Value, describe_op
from polyir.ir.traits import CONDITIONAL, RUNS_ONCE
from polyir.simplify.context import PassContext
from polyir.simplify.fold.cells import Cell, History, cell_of
from polyir.simplify.fold.regions import objection_to


class _Contents(NamedTuple):
    """The access that last showed what a cell holds, and when."""

    op: Op
    time: int


class Forwarder:
    """Follows what memory holds, as a walk visits the ops in the order of the text."""

    def __init__(self, context: PassContext) -> None:
        self._context, self._footprints = context, context.footprints
        # Each replacement is by an equal value, so this model stays true without being told.
        self._facts = Facts(IntegerModel(), context.solver, [], True)
        self._trusting = Aliasing(context.symbols, True)
        self._writes = History()
        self._contents: dict[Cell, _Contents] = {}
        self._open: set[Block] = set()

    @contextmanager
    def scope(self, block: Block) -> Iterator[None]:
        """Trust what the accesses of `block` show only until its end."""
        self._open.add(block)
        yield
        self._open.remove(block)

    def forget_all(self, cause: Op) -> None:
        """Trust nothing that was seen so far."""
        self._writes.note_all(cause)

    def enter(self, op: Op) -> None:
        """Prepare for the regions of `op`. In a loop, a later write may also come earlier."""
        if op.has(CONDITIONAL | RUNS_ONCE):
            return
        for inner in op.walk():
            touched = self._footprints.touched_by(inner)
            if touched is None:
                self.forget_all(inner)
                return
            for root, writes, _ in touched:
                if writes:
                    self._writes.note(inner, root, None)

    def visit(self, op: Op) -> None:
        """Take note of an op without regions, and replace it if it is a needless load."""
        touched = self._footprints.touched_by(op)
        if touched is None:
            self.forget_all(op)
            return
        for root, writes, effect in touched:
            cell = cell_of(op, root, effect, self._facts)
            if writes:
                self._writes.note(op, root, cell)
            if cell is not None and (writes or not self._forward(op, cell)):
                self._contents[cell] = _Contents(op, self._writes.now)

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
        value = _value_of(known.op)
        objection = objection_to(value, load.results[0])
        if objection:
            context.missed(load, f"kept, although it gives {value.name}: {objection}")
            return False
        context.rewriter.replace_op(load, [value])
        source = describe_op(known.op) if context.explain else ""
        context.rewrote(load, f"removed: it gives {value.name}, as {source} shows")
        return True

    def _explain(self, load: Op, cell: Cell, known: _Contents, writer: Op) -> None:
        text = f"kept: since {describe_op(known.op)}, {describe_op(writer)} may have changed it"
        if self._writes.since(known.time, cell, self._trusting) is None:
            text += "; if the arguments never overlap, pass --noalias"
        self._context.missed(load, text)


def _value_of(access: Op) -> Value:
    effects = access.effects()
    assert effects
    assert effects[0].value is not None
    return effects[0].value
