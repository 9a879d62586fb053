"""`slp`: turns stores to consecutive elements, and what they are computed from, into vector code.

It works within one block at a time, and unrolls nothing.
"""

from __future__ import annotations

from polyir.ir.core import Op
from polyir.ir.traits import STORE
from polyir.simplify.context import PassContext, inner_blocks, top_blocks
from polyir.simplify.slp.block import BlockAccesses
from polyir.simplify.slp.cost import Costs
from polyir.simplify.slp.emitter import Emitter
from polyir.simplify.slp.graph import Graph, draw
from polyir.simplify.slp.lookahead import LookAhead


def slp(scope: Op, context: PassContext) -> None:
    """Vectorise each block of a function that has several stores."""
    pending = top_blocks(scope, context.facts)
    while pending:
        block, facts = pending.pop()
        ops = block.ops()
        if len([op for op in ops if op.has(STORE)]) > 1:
            _vectorize(BlockAccesses(block, facts, context.footprints), context)
        for op in ops:
            if op.regions and not op.erased:
                pending += inner_blocks(op, facts, only_with_guards=False)
            facts = facts.after(op)


def _vectorize(accesses: BlockAccesses, context: PassContext) -> None:
    """The widest group at the start of each run is tried first, and then narrower ones."""
    runs = accesses.seeds()
    if not runs:
        return
    look_ahead = LookAhead(accesses, context.options.lookahead)
    for run in runs:
        if not run[0].source.version.has_vector_ops():
            context.missed(run[0], "not vectorised: this file's MLIR lacks the vector ops")
            continue
        start, most = 0, context.options.vector_bits // run[0].operands[0].type.width
        while start + 1 < len(run):
            width = 1 << max(min(most, len(run) - start), 1).bit_length() - 1
            is_widest = True
            context.work_on(run[start])
            while width > 1 and not _try(
                Graph(accesses, look_ahead, run[start : start + width]), is_widest, context
            ):
                width, is_widest = width // 2, False
            start += width


def _try(graph: Graph, is_widest: bool, context: PassContext) -> bool:
    first, stores = graph.stores[0], f"{len(graph.stores)} stores"
    costs = None if graph.hindrance else Costs(graph, context.options.vector_bits)
    if costs is None or costs.vector >= costs.scalar:
        if context.explain and is_widest:
            context.missed(first, f"{stores} stay scalar: {_account(graph, costs)}")
        return False
    message = f"vectorised {stores}: {_account(graph, costs)}" if context.explain else ""
    Emitter(graph, context).emit(costs, message)
    return True


def _account(graph: Graph, costs: Costs | None) -> str:
    if costs is None:
        return graph.obstacle
    return f"{costs.vector} vector instructions against {costs.scalar}\n{draw(graph)}"
