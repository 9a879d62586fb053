"""What a graph costs as vector code, and what it saves, in instructions."""

from __future__ import annotations

from polyir.ir.core import Op, Value
from polyir.ir.traits import CONSTANT
from polyir.simplify.slp.adapter import is_done_by_lane
from polyir.simplify.slp.graph import BundleKind, Graph, GraphBundle, is_identity


class Costs:
    """The `scalar` and `vector` costs. `extracts` are the lanes that later users need taken out."""

    def __init__(self, graph: Graph, vector_bits: int) -> None:
        self._graph = graph
        bundles = graph.in_order()
        self.extracts: dict[Value, GraphBundle] = {}
        dead = self._dead_scalars(bundles)
        self.scalar = len(dead)
        instructions = sum([_cost(each) * -(-each.bits // vector_bits) for each in bundles])
        self.vector = 1 + len(self.extracts) + instructions

    def _dead_scalars(self, bundles: list[GraphBundle]) -> set[Op]:
        """From the last op up: one goes if each of its users goes, or can be given a lane."""
        graph, accesses = self._graph, self._graph.accesses
        end, dead = accesses.positions[graph.sinking.last], set(graph.stores)
        from_scalars = (BundleKind.GATHER, BundleKind.BROADCAST)
        needed = {value for each in bundles if each.kind in from_scalars for value in each.lanes}
        operations = [each for each in bundles if each.kind is BundleKind.OPERATION]
        homes = {value: each for each in operations for value in each.lanes}
        ops = {op for each in bundles for op in each.ops if op.parent is accesses.block}
        for op in sorted(ops, key=accesses.positions.__getitem__, reverse=True):
            value = op.results[0]
            others = [user for user in value.users() if user not in dead]
            if value not in needed and (
                not others
                or (value in homes and all(accesses.position_of(u) > end for u in others))
            ):
                dead.add(op)
                if others:
                    self.extracts[value] = homes[value]
        return dead


def _cost(bundle: GraphBundle) -> int:
    lanes = len(bundle.lanes)
    if bundle.kind == BundleKind.OPERATION:
        return 3 * lanes if is_done_by_lane(bundle.ops[0]) else len(bundle.ops) // lanes
    if bundle.kind == BundleKind.SHUFFLE:
        return 0 if is_identity(bundle) else max(len(bundle.operands) - 1, 1)
    if bundle.kind == BundleKind.GATHER:
        return 1 + sum(
            [value.op is None or not value.op.has(CONSTANT) for value in bundle.lanes[1:]]
        )
    return 0 if bundle.kind == BundleKind.REUSED else 1
