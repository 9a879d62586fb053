"""The rewriter, which makes every change to the IR.

Because nothing else does, the printer knows which text is stale, analyses hear of what they must
forget, each rewrite is counted, and the ops that a rewrite leaves unused can be found.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from polyir.ir.attributes import Attribute
from polyir.ir.core import Block, EffectKind, Op, Value
from polyir.ir.editing.comments import (
    leave_comments,
    take_all_comments,
    take_head_comments,
    take_tail_comments,
)
from polyir.ir.traits import BRANCHING, MAY_DIVERGE, NO_EFFECTS, STORE, TERMINATOR
from polyir.ir.types import may_match


class Rewriter:
    """Changes ops, and keeps track of the consequences.

    Each of `observers` is called with every op that is inserted, modified or erased. `count` is
    the number of rewrites: the changes between two calls of `commit` are one.
    """

    def __init__(self) -> None:
        self.observers: list[Callable[[Op], None]] = []
        self.count = 0
        self._has_changes = False
        self._suspects: list[Op] = []  # These ops may have lost their last use.
        self._thinned: dict[Op, None] = {}  # These ops have lost some of their contents.

    def commit(self) -> bool:
        """Count the changes since the last call as one rewrite; return whether there are any."""
        had_changes, self._has_changes = self._has_changes, False
        self.count += had_changes
        return had_changes

    @contextmanager
    def cleaning_up(self) -> Iterator[None]:
        """Count the changes made meanwhile as part of earlier rewrites."""
        had_changes = self._has_changes
        yield
        self._has_changes = had_changes

    def _notify(self, op: Op) -> None:
        self._has_changes = True
        for observer in self.observers:
            observer(op)

    def _modified(self, op: Op, is_text_stale: bool) -> None:
        op.rewritten = op.rewritten or is_text_stale
        op.mark_changed()
        self._notify(op)

    def _use(self, op: Op, operands: tuple[Value, ...]) -> None:
        op.operand_spellings = op.spelled_operands()
        for value in op.operands:
            value.use_count -= 1
        op.operands = operands
        op.record_uses()

    def set_operands(self, op: Op, operands: tuple[Value, ...]) -> None:
        """Give `op` other operands. The ops that defined the old ones may be swept."""
        self.suspect_definitions(op.operands)
        self._use(op, operands)
        self._modified(op, True)

    def set_attribute(self, op: Op, name: str, attribute: Attribute) -> None:
        """Add an attribute, or replace the one of that name."""
        op.set_attribute(name, attribute)
        self._modified(op, True)

    def remove_attributes(self, op: Op, names: list[str]) -> None:
        """Remove the attributes of these names."""
        if names:
            op.attributes = {k: v for k, v in op.attributes.items() if k not in names}
            op.properties = tuple([name for name in op.properties if name not in names])
            self._modified(op, True)

    def replace_use(self, op: Op, old: Value, new: Value) -> None:
        """Make `op` use `new` wherever it uses `old`."""
        self._use(op, tuple(new if value is old else value for value in op.operands))
        can_print = op.generic or op.definition.print is not None
        self._modified(op, can_print and not may_match(old.type, new.type))

    def replace_all_uses(self, old: Value, new: Value) -> None:
        """Make every user of `old` use `new`."""
        for user in old.users():
            self.replace_use(user, old, new)

    def replace_values(self, old: Sequence[Value], new: Sequence[Value]) -> None:
        """Replace all uses of each old value by the new one in its position."""
        assert len(old) == len(new)
        for index, value in enumerate(old):
            self.replace_all_uses(value, new[index])

    def replace_op(self, op: Op, values: Sequence[Value]) -> None:
        """Replace the results of `op` by `values`, and erase it."""
        self.replace_values(op.results, values)
        self.erase(op)

    def take_results(self, op: Op, donor: Op) -> None:
        """Append `donor`'s results to those of `op`, with their names and their uses."""
        if donor.results:
            for value in donor.results:
                value.op = op
            op.results, donor.results = op.results + donor.results, ()
            op.moved = op.displaced = True  # The names are now defined elsewhere.
            self._modified(op, True)

    def ensure_body(self, op: Op, index: int) -> Block:
        """Return the block of an optional region, such as an `else`, and add it if need be."""
        block = op.body(index)
        if block is None:
            block = op.regions[index].add_block()
            self._modified(op, True)
        return block

    def drop_body(self, op: Op, index: int) -> None:
        """Remove the block of an optional region."""
        region = op.regions[index]
        for inner in region.blocks[0].ops():
            self.erase(inner)
        assert op.parent is not None
        leave_comments(op.parent, op.next, take_head_comments(region) + take_tail_comments(region))
        region.blocks.clear()
        self._modified(op, True)

    def move(self, op: Op, block: Block, before: Op | None) -> None:
        """Put an op, which may be new, into `block`: at the end, if `before` is None."""
        old_block = op.parent
        if old_block is not None:
            old_block.parent.parent.mark_changed()
            old_block.unlink(op)
        block.link(op, before)
        block.parent.parent.mark_changed()
        op.moved = op.displaced = self._has_changes = True
        if old_block is None:
            for inner in op.walk():
                self._notify(inner)

    def move_before(self, op: Op, anchor: Op) -> None:
        """Put `op` just before `anchor`."""
        assert anchor.parent is not None
        self.move(op, anchor.parent, anchor)

    def move_contents(self, source: Block, block: Block, before: Op | None) -> None:
        """Move the ops and comments of a region's only block."""
        leave_comments(source, source.first, take_head_comments(source.parent))
        for op in source.ops():
            self.move(op, block, before)
        leave_comments(block, before, take_tail_comments(source.parent))

    def inline_block(self, source: Block, block: Block, before: Op | None) -> None:
        """Move a block's contents as `move_contents` does, but erase its terminator."""
        terminator = source.terminator()
        if terminator is not None:
            self.erase(terminator)
        self.move_contents(source, block, before)

    def erase(self, op: Op) -> None:
        """Remove an op whose results are unused. The ops that fed it may be swept."""
        block = op.parent
        assert block is not None
        if op.source.has_comments or op.notes is not None:
            leave_comments(block, op.next, take_all_comments(op))
        for inner in op.walk():
            self.suspect_definitions(inner.operands)
            for value in inner.operands:
                value.use_count -= 1
            inner.erased = True
            self._notify(inner)
        self._thinned[block.parent.parent] = None
        block.parent.parent.mark_changed()
        block.unlink(op)

    def suspect(self, op: Op) -> None:
        """Have the next sweep erase `op` if it is dead by then."""
        self._suspects.append(op)

    def suspect_definitions(self, values: tuple[Value, ...]) -> None:
        """Have the next sweep erase the ops that define `values`, if they are dead by then."""
        for value in values:
            if value.op is not None:
                self._suspects.append(value.op)

    def spare_dead_ops(self) -> None:
        """Leave in place whatever the changes so far have made dead."""
        self._suspects.clear()
        self._thinned.clear()

    def sweep(self) -> list[Op]:
        """Erase the ops that changes have left unused, and return the guards among them.

        Code that was dead beforehand stays. Only a guard counts as a rewrite of its own. Sweeping
        is a step apart, so that nothing vanishes while a pass is walking.
        """
        guards: list[Op] = []
        had_changes = self._has_changes
        while self._suspects or self._thinned:
            op = self._suspects.pop() if self._suspects else self._next_thinned()
            if not op.erased and _is_unused(op) and _is_removable(op):
                if op.has(BRANCHING):
                    guards.append(op)
                self.erase(op)
        self._has_changes = had_changes
        self.count += len(guards)
        return guards

    def _next_thinned(self) -> Op:
        op = self._thinned.popitem()[0]
        otherwise = op.body(1) if op.has(BRANCHING) else None
        if otherwise is not None and otherwise.is_empty() and not op.results and not op.erased:
            self.drop_body(op, 1)
        return op


def _is_unused(op: Op) -> bool:
    for result in op.results:
        if result.use_count:
            return False
    return not op.has(TERMINATOR)


def _is_removable(op: Op) -> bool:
    """An attribute that we do not know may give a loop or an access a purpose."""
    if op.has(STORE):
        return False
    effects = op.effects()
    if effects is not None:
        harmless = all(each.only_reads() or each.kind is EffectKind.ALLOCATE for each in effects)
        return harmless and not op.has_extra_attributes()
    if not op.has(NO_EFFECTS) or op.has(MAY_DIVERGE):
        return False
    for region in op.regions:
        for block in region.blocks:
            inner = block.last  # Stores tend to come last.
            while inner is not None:
                if not _is_removable(inner):
                    return False
                inner = inner.previous
    return not op.regions or op.has(BRANCHING) or not op.has_extra_attributes()
