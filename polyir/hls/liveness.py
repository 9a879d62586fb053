"""The ops of an inlined entry that surely outlive Vitis's removal of dead code."""

from __future__ import annotations

from polyir.affine.conditions import TRUE
from polyir.analysis.loops.nest import Nest
from polyir.analysis.memory.accesses import Access
from polyir.analysis.memory.aliasing import Root, RootKind
from polyir.ir.core import Op
from polyir.ir.nesting import is_within
from polyir.support.errors import LimitError, UndecidedError


def live_ops(nest: Nest) -> set[Op]:
    """Return the ops that a result, a port or an op with unknown effects depends on."""
    by_op, writes = dict[Op, list[Access]](), dict[Root, list[Access]]()
    for access in nest.accesses:
        by_op.setdefault(access.op, []).append(access)
    for access in nest.accesses:
        if access.writes and _may_run(nest, access) and not _stores_back(access, by_op):
            writes.setdefault(access.root, []).append(access)
    ports = [root for root in writes if root.kind == RootKind.PARAMETER]
    pending = [nest.function, *nest.blockers, *[each.op for root in ports for each in writes[root]]]
    live = set[Op]()
    while pending:
        op = pending.pop()
        if op in live:
            continue
        live.add(op)
        for value in op.operands:
            if value.op is not None:
                pending += [value.op, *_terminators(value.op)]
        if op is nest.function:
            pending += _terminators(op)
        elif op.parent is not None:
            pending.append(op.parent.parent.parent)
        for read in [each for each in by_op.get(op, []) if not each.writes]:
            sources = [each for each in writes.get(read.root, []) if each.op not in live]
            if sources and _may_run(nest, read):
                pending += [each.op for each in sources if _may_reach(each, read)]
    return live


def _terminators(op: Op) -> list[Op]:
    """Return the terminators that give an op's results, unless one of those may be dead."""
    if not all(result.users for result in op.results):
        return []
    return [block.last for block in op.blocks() if block.last is not None and block.yielded()]


def _may_run(nest: Nest, access: Access) -> bool:
    nest.solver.restart_clock()
    try:
        return not access.facts.excludes(TRUE)
    except (UndecidedError, LimitError):
        return False


def _stores_back(write: Access, by_op: dict[Op, list[Access]]) -> bool:
    """Return whether a write stores the value that was loaded from the same element."""
    value = write.effect.value if write.effect else None
    reads = by_op.get(value.op, []) if value is not None and value.op is not None else []
    return any(each.root is write.root and each.subscripts == write.subscripts for each in reads)


def _may_reach(write: Access, read: Access) -> bool:
    """Return whether a write may come before a read: above it, or in an earlier iteration."""
    if write.position < read.position or read.root.kind == RootKind.GLOBAL:
        return True
    made = read.root.value
    shared = [loop for loop in write.loops if loop in read.loops]
    return any(made is None or not is_within(made, loop.op) for loop in shared)
