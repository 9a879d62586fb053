"""`slp`: turns stores to consecutive elements, and what they are computed from, into vector code.

It works within one block at a time, and unrolls nothing.
"""

from __future__ import annotations

import re

from polyir.ir.core import FUNCTION_LIKE, Op
from polyir.simplify.context import PassContext, is_scope
from polyir.simplify.dead_code import Sweeper
from polyir.simplify.slp.block import BlockAccesses
from polyir.simplify.slp.cost import Costs
from polyir.simplify.slp.emitter import Emitter
from polyir.simplify.slp.graph import Graph, draw
from polyir.simplify.slp.lookahead import LookAhead

_STORES = ("affine.store", "memref.store")
_OLD_SPELLING = re.compile(r"operand_segment_sizes|arith\.(?:max|min)f\b")


def slp(scope: Op, context: PassContext) -> None:
    pending = [(block, context.facts) for block in scope.blocks()]
    while pending:
        block, facts = pending.pop()
        ops = block.ops()
        if sum([op.definition.name in _STORES for op in ops]) > 1:
            _vectorize(BlockAccesses(block, facts, context.footprints), scope, context)
        for op in ops:
            for index, region in enumerate(() if is_scope(op) or op.erased else op.regions):
                pending += [(inner, facts.inside(op, index)) for inner in region.blocks]


def _vectorize(accesses: BlockAccesses, scope: Op, context: PassContext) -> None:
    """The widest group at the start of each run is tried first, and then narrower ones."""
    look_ahead = LookAhead(accesses, context.options.lookahead)
    for run in accesses.seeds():
        if _is_too_old(scope, context):
            if context.explain:
                context.note_miss(run[0], "not vectorised: this file's MLIR lacks the vector ops")
            continue
        start, most = 0, context.options.vector_bits // run[0].operands[0].type.width
        while start + 1 < len(run):
            width = 1 << max(min(most, len(run) - start), 1).bit_length() - 1
            is_widest = True
            while width > 1 and not _try(
                Graph(accesses, look_ahead, run[start : start + width]), is_widest, context
            ):
                width, is_widest = width // 2, False
            start += width


def _is_too_old(scope: Op, context: PassContext) -> bool:
    if context.has_old_spellings is None:
        context.has_old_spellings = _OLD_SPELLING.search(scope.source.text) is not None
    return context.has_old_spellings or (scope.has(FUNCTION_LIKE) and scope.name != "func.func")


def _try(graph: Graph, is_widest: bool, context: PassContext) -> bool:
    first, stores = graph.stores[0], f"{len(graph.stores)} stores"
    costs = None if graph.obstacle else Costs(graph, context.options.vector_bits)
    if costs is None or costs.vector >= costs.scalar:
        if context.explain and is_widest:
            context.note_miss(first, f"{stores} stay scalar: {_account(graph, costs)}")
        return False
    context.count_rewrite()
    if context.explain:
        context.note_rewrite(first, f"vectorised {stores}: {_account(graph, costs)}")
    Emitter(graph).emit(costs, Sweeper(context))
    return True


def _account(graph: Graph, costs: Costs | None) -> str:
    if costs is None:
        return graph.obstacle
    return f"{costs.vector} vector instructions against {costs.scalar}\n{draw(graph)}"
