"""`fold`: removes loops of one trip, what is constant or computed twice, and needless accesses.

It moves no op that stays, and reorders no arithmetic, so each float keeps its bits.
"""

from __future__ import annotations

from polyir.ir.core import Block, Op, Region
from polyir.ir.nesting import is_scope
from polyir.ir.types import FLOAT
from polyir.simplify.context import PassContext
from polyir.simplify.fold.dead_stores import remove_dead_stores
from polyir.simplify.fold.forwarding import Forwarder
from polyir.simplify.fold.regions import is_transparent
from polyir.simplify.fold.single_trips import dissolve_single_trips
from polyir.simplify.fold.values import ValueFolder
from polyir.transform.symbol_roles import demote_symbols


def fold(scope: Op, context: PassContext) -> None:
    """Fold a function. Each step takes time in proportion to its size and its depth."""
    before, changes = context.rewriter.count, _Changes()
    context.rewriter.observers.append(changes.note)
    dissolve_single_trips(scope, context)
    walk = _Walk(context)
    changes.are_replacements = True
    walk.visit_apart(scope)
    changes.are_replacements = False
    context.sweep()  # A load that has lost its uses must not keep a store alive.
    remove_dead_stores(scope, context)
    if context.rewriter.count > before:
        with context.rewriter.cleaning_up():
            demote_symbols(scope, context.rewriter)
    context.is_settled = not (changes.may_lead_on or walk.has_branches)


class _Changes:
    """Tells whether a run may have left work for another.

    If it only replaces floats, the walk meets all that follows from that, further down.
    """

    def __init__(self) -> None:
        self.are_replacements = self.may_lead_on = False

    def note(self, op: Op) -> None:
        """Take account of an op that was inserted, modified or erased."""
        if not self.are_replacements or op.regions:
            self.may_lead_on = True
        for result in op.results:
            self.may_lead_on = self.may_lead_on or result.type.kind != FLOAT


class _Walk:
    """Visits each op after those that dominate it, so that one walk follows a whole chain."""

    def __init__(self, context: PassContext) -> None:
        self._values, self._memory = ValueFolder(context), Forwarder(context)
        self.has_branches = False  # Then the order of the text may not be that of dominance.

    def visit_apart(self, op: Op) -> None:
        """Visit regions that may use nothing new from outside."""
        with self._values.isolated():
            for region in op.regions:
                self._memory.forget_all(op)
                self._visit_region(region)
        self._memory.forget_all(op)

    def _visit_region(self, region: Region) -> None:
        if not region.blocks:
            return
        outside = self._values.mark()
        self._visit_block(region.blocks[0])
        after_entry = self._values.mark()  # The entry block dominates the others.
        for block in region.blocks[1:]:
            self.has_branches = True
            self._memory.forget_all(region.parent)
            self._visit_block(block)
            self._values.forget_since(after_entry)
        self._values.forget_since(outside)

    def _visit_block(self, block: Block) -> None:
        self._memory.open(block)
        for op in block.ops():
            if not op.regions:
                self._values.visit(op)
                if not op.erased:
                    self._memory.visit(op)
            elif is_transparent(op):
                self._memory.enter(op)
                for region in op.regions:
                    self._visit_region(region)
            elif is_scope(op):  # It gets a run of its own.
                self._memory.forget_all(op)
            else:
                self.visit_apart(op)
        self._memory.close(block)
