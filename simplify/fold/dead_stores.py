"""Removes the writes to a local array that nothing can read."""

from __future__ import annotations

from math import inf

from polyir.analysis.memory.aliasing import Aliasing, Root
from polyir.dialects.directives.storage import is_plain_memory
from polyir.dialects.hcl.marks import has_only_marks
from polyir.ir.core import Block, EffectKind, MapResult, Op, Value, describe_op
from polyir.ir.nesting import holds_any, own_ops
from polyir.ir.traits import ALLOCATION, CONDITIONAL, LOAD, OPAQUE_OP, RUNS_ONCE
from polyir.ir.types import MEMREF
from polyir.simplify.context import PassContext
from polyir.simplify.fold.cells import Cell, CellTable, History
from polyir.simplify.fold.regions import is_transparent, pending_step


class _PrivateArray:
    """An allocation that only `reads`, `writes` and `frees` touch, through any view."""

    def __init__(self, allocation: Op) -> None:
        self.allocation = allocation
        self.reads: list[Op] = []
        self.writes: list[Op] = []
        self.frees: list[Op] = []


def remove_dead_stores(scope: Op, context: PassContext) -> None:
    """Erase each write that is overwritten before any read, or that no read follows."""
    if not holds_any(ALLOCATION, scope):
        return
    ops, arrays = own_ops(scope), dict[Root, _PrivateArray]()
    aliasing = context.footprints.aliasing
    for op in ops:
        if op.has(ALLOCATION) and (array := _private_array(op, aliasing)) is not None:
            arrays[aliasing.root_of(op.results[0])] = array
    if arrays and pending_step(ops) is None:
        _remove_overwritten(ops, arrays, context)
        _remove_unread(ops, list(arrays.values()), context)


def _private_array(allocation: Op, aliasing: Aliasing) -> _PrivateArray | None:
    if not has_only_marks(allocation):
        return None
    array, names = _PrivateArray(allocation), [allocation.results[0]]
    for name in names:  # The list grows as we go.
        if not is_plain_memory(name) or aliasing.root_of(name) is not aliasing.root_of(names[0]):
            return None
        for user in name.users():
            view = None if user.definition.view is None else user.definition.view(user)
            meaning = user.integer()
            if user.has(OPAQUE_OP) or _path(user, allocation) is None:
                return None
            if view is not None and view.source is name and len(user.results) == 1:
                names += user.results
            elif meaning is None or meaning[0] is not MapResult.AXIS:
                if not _add_use(array, user, name):
                    return None
    return array


def _add_use(array: _PrivateArray, op: Op, name: Value) -> bool:
    """Record what `op` does to `name`, and return True, unless the array may escape there."""
    effects = [each for each in op.effects() or () if each.memref is name]
    if len(effects) < op.operands.count(name):
        return False
    if not op.has(LOAD) and any(result.type.kind == MEMREF for result in op.results):
        return False
    lists = {EffectKind.WRITE: array.writes, EffectKind.FREE: array.frees}
    for effect in effects:
        lists.get(effect.kind, array.reads).append(op)
    return True


def _path(op: Op, allocation: Op) -> list[Op] | None:
    """Return `op` and the ops around it, out to the allocation's region; None at a boundary."""
    path, home = [op], allocation.parent
    while home is not None and (block := path[-1].parent) and block.parent is not home.parent:
        path.append(block.parent.parent)
        if not is_transparent(path[-1]):
            return None
    return path


def _remove_overwritten(
    ops: list[Op], arrays: dict[Root, _PrivateArray], context: PassContext
) -> None:
    cells, reads = CellTable(), History()
    latest: dict[tuple[Block | None, Cell], tuple[Op, int]] = {}
    for op in ops:
        touched = context.footprints.touched_by(op)
        if touched is None:
            reads.note_all(op)
        for root, writes, effect in touched or ():
            if root not in arrays:
                continue
            cell = cells.of(op, root, effect)
            if not writes:  # A read in a nested loop has a row of its own, or names one cell.
                reads.note(op, root, cell)
            elif cell is not None:
                earlier, time = latest.get((op.parent, cell), (None, 0))
                if earlier and reads.since(time, cell, context.footprints.aliasing) is None:
                    context.rewriter.erase(earlier)
                    context.rewrote(earlier, f"removed: {describe_op(op)} overwrites it unread")
                latest[op.parent, cell] = op, reads.now


def _remove_unread(ops: list[Op], arrays: list[_PrivateArray], context: PassContext) -> None:
    """Going backwards, one walk removes a whole chain of arrays that only feed one another."""
    starts, ends = {op: index for index, op in enumerate(ops)}, dict[Op, int]()
    for op in reversed(ops):
        for outer in (op, op.parent_op() or op):
            ends.setdefault(outer, ends.get(op, starts[op]))
    reaches = {
        array: sorted([(_reach(op, array, ends), starts[op]) for op in array.reads])
        for array in arrays
    }
    targets = {op: array for array in arrays for op in array.writes}
    context.sweep()
    for op in reversed(ops):
        array = targets.get(op)
        if array is None or op.erased or not _only_writes(op):
            continue
        pending = reaches[array]
        while pending and ops[pending[-1][1]].erased:
            pending.pop()
        if not pending or pending[-1][0] < starts[op]:
            name = array.allocation.results[0].name
            context.rewriter.erase(op)
            context.rewrote(op, f"removed: nothing reads {name}{' after it' if pending else ''}")
            context.sweep()
            _remove_if_unused(array, context)


def _reach(read: Op, array: _PrivateArray, ends: dict[Op, int]) -> float:
    """Return the last position in the text from which a write may reach `read`."""
    path = _path(read, array.allocation)
    assert path is not None
    if path[-1].parent is not array.allocation.parent:
        return inf  # Branches may lead there from anywhere.
    repeats = [
        op
        for op in path[1:]
        if not op.has(CONDITIONAL | RUNS_ONCE)
        or any(len(region.blocks) > 1 for region in op.regions)
    ]
    return ends[repeats[-1] if repeats else read]


def _only_writes(op: Op) -> bool:
    """Return whether `op` does nothing but write one array, perhaps from another."""
    effects = op.effects() or []
    if op.results or op.regions or not has_only_marks(op):
        return False
    changes = [each for each in effects if each.kind is not EffectKind.READ]
    return len(changes) == 1 and all(is_plain_memory(each.memref) for each in effects)


def _remove_if_unused(array: _PrivateArray, context: PassContext) -> None:
    value, frees = array.allocation.results[0], array.frees
    if array.allocation.erased or value.use_count > len(frees):
        return
    if all(user in frees and not user.extra_attributes() for user in value.users()):
        with context.rewriter.cleaning_up():
            for op in [*value.users(), array.allocation]:
                context.rewriter.erase(op)
        context.sweep()
