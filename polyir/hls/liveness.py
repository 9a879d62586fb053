"""The ops of an inlined entry that surely outlive Vitis's removal of dead code."""

from __future__ import annotations

from polyir.affine.conditions import TRUE
from polyir.analysis.loops.nest import Nest
from polyir.analysis.memory.accesses import Access
from polyir.analysis.memory.aliasing import Root, RootKind
from polyir.analysis.values.loop_view import control_operands, inits_of, iter_args_of
from polyir.ir.core import Op, Value
from polyir.ir.nesting import is_within
from polyir.ir.traits import WHILE_LOOP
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
    pending: list[Op | Value] = [nest.function, *nest.blockers]
    pending += [each.op for root in ports for each in writes[root]]
    pending += [value for block in nest.function.blocks() for value in block.yielded()]
    live, used = set[Op](), set[Value]()
    while pending:
        op = pending.pop()
        if isinstance(op, Value):
            pending += [] if op in used else _sources(op)
            used.add(op)
            continue
        if op in live:
            continue
        live.add(op)
        pending += control_operands(op)
        if op is not nest.function and op.parent is not None:
            pending.append(op.parent.parent.parent)
        for read in [each for each in by_op.get(op, []) if not each.writes]:
            sources = [each for each in writes.get(read.root, []) if each.op not in live]
            if sources and _may_run(nest, read):
                pending += [each.op for each in sources if _may_reach(each, read)]
    return live


def _sources(value: Value) -> list[Op | Value]:
    """Return what gives a value. An op's other results and `iter_args` may still be dead."""
    op, owner = value.op, value.parent_op()
    if op is not None:
        position = op.results.index(value) - len(op.results)
        ends = [block.yielded() for block in op.blocks()[: 1 if op.has(WHILE_LOOP) else None]]
        return [op, *[each[position] for each in ends if len(each) >= len(op.results)]]
    if owner is None or value not in iter_args_of(owner):
        return []
    position = iter_args_of(owner).index(value)
    return [inits_of(owner)[position], *owner.entry().yielded()[position : position + 1]]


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
