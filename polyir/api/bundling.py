"""The analysis behind `slp`, for given stores."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from polyir.api.handles import Operation, ValueHandle
from polyir.ir.nesting import root_of
from polyir.ir.traits import STORE
from polyir.simplify.context import PassContext
from polyir.simplify.options import Options
from polyir.simplify.slp.block import BlockAccesses
from polyir.simplify.slp.graph import BundleKind, Graph, GraphBundle, draw, is_identity
from polyir.simplify.slp.lookahead import LookAhead
from polyir.support.display import Display, displayed
from polyir.support.errors import ArgumentValueError


class Bundle(NamedTuple):
    """One vector. `kind` is an op's name, or "load", "shuffle", "constants", "broadcast",
    "reused", or "gather", whose `reason` says which lane does not fit."""

    kind: str
    lanes: tuple[ValueHandle, ...]
    operands: tuple[Bundle, ...]
    reason: str


@displayed
class BundleGraph(NamedTuple):
    """The bundles that some stores need, which `text` draws.

    `root` is what is stored. It is None if the stores cannot become one, and then `text` says why.
    The graph is `complete` if no bundle is gathered from scalars.
    """

    root: Bundle | None
    complete: bool
    widest_bits: int
    text: str

    def __str__(self) -> str:
        return self.text

    def _display(self) -> Display:
        return Display("Bundles").code(self.text)


def bundle_graph(
    stores: Iterable[Operation], *, noalias: bool = False, lookahead: int = 5
) -> BundleGraph:
    """Grow bundles from stores of one block, given in any order. Changes nothing."""
    ops = [store._target for store in stores]
    if len(ops) < 2 or any(op.parent is None or op.parent is not ops[0].parent for op in ops):
        raise ArgumentValueError("bundle_graph() takes two or more stores of one block")
    context = PassContext(root_of(ops[0]), Options(noalias=bool(noalias)))
    assert ops[0].parent is not None
    accesses = BlockAccesses(ops[0].parent, context.facts.at(ops[0]), context.footprints)
    stored = {accesses.places[op]: op for op in ops if op in accesses.places and op.has(STORE)}
    offsets = [offset for _, offset in stored]
    if (
        len(stored) < len(ops)
        or len({row for row, _ in stored}) > 1
        or max(offsets) - min(offsets) >= len(ops)
    ):
        return BundleGraph(
            None, False, 0, "they are not stores to consecutive elements of 8, 16, 32 or 64 bits"
        )
    ordered = [stored[place] for place in sorted(stored, key=lambda place: place[1])]
    graph = Graph(accesses, LookAhead(accesses, int(lookahead)), ordered)
    if graph.obstacle:
        return BundleGraph(None, False, 0, graph.obstacle)
    made: dict[GraphBundle, Bundle] = {}
    for each in graph.in_order():
        operands = tuple([made[operand] for operand in each.operands])
        kind = each.ops[0].definition.name if each.kind == BundleKind.OPERATION else each.kind.value
        bundle = Bundle(kind, tuple(map(ValueHandle, each.lanes)), operands, each.reason)
        made[each] = operands[0] if is_identity(each) else bundle
    complete = all(each.kind != BundleKind.GATHER for each in made)
    return BundleGraph(made[graph.root], complete, max([each.bits for each in made]), draw(graph))
