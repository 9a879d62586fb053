"""What a graph costs as vector code, and what it saves, in instructions."""

from __future__ import annotations

from polyir.ir.core import CONSTANT, MAY_TRAP, Op, Value
from polyir.simplify.slp.graph import (
    BROADCAST,
    GATHER,
    OPERATION,
    REUSED,
    SHUFFLE,
    Bundle,
    Graph,
    is_identity,
)

_ONE_INSTRUCTION = (
    "absf",
    "absi",
    "ceil",
    "copysign",
    "floor",
    "fma",
    "roundeven",
    "sqrt",
    "trunc",
)


class Costs:
    """`extracts` are the lanes that are taken out for later users, each with its bundle."""

    def __init__(self, graph: Graph, vector_bits: int) -> None:
        self._graph = graph
        bundles = graph.in_order()
        self.extracts: dict[Value, Bundle] = {}
        dead = self._dead_scalars(bundles)
        self.scalar = len(dead)
        self.vector = (
            1
            + len(self.extracts)
            + sum([_cost(each) * -(-each.bits // vector_bits) for each in bundles])
        )

    def _dead_scalars(self, bundles: list[Bundle]) -> set[Op]:
        """From the last op up: one goes if each of its users goes, or can be given a lane."""
        graph, accesses = self._graph, self._graph.accesses
        end, dead = accesses.positions[graph.sinking.last], set(graph.stores)
        needed = {
            value for each in bundles if each.kind in (GATHER, BROADCAST) for value in each.lanes
        }
        homes = {value: each for each in bundles if each.kind == OPERATION for value in each.lanes}
        ops = {op for each in bundles for op in each.ops if op.parent is accesses.block}
        for op in sorted(ops, key=accesses.positions.__getitem__, reverse=True):
            value = op.results[0]
            others = [user for user in value.users() if user not in dead]
            if value not in needed and (
                not others
                or (value in homes and all(accesses.position_of(u) > end for u in others))
            ):
                dead.add(op)
                self.extracts.update({value: homes[value]} if others else {})
        return dead


def _cost(bundle: Bundle) -> int:
    lanes = len(bundle.lanes)
    if bundle.kind == OPERATION:
        op = bundle.ops[0]
        dialect, _, name = op.definition.name.partition(".")
        is_split = (
            op.has(MAY_TRAP)
            or name == "remf"
            or (dialect == "math" and name not in _ONE_INSTRUCTION)
        )
        return 3 * lanes if is_split else len(bundle.ops) // lanes
    if bundle.kind == SHUFFLE:
        return 0 if is_identity(bundle) else max(len(bundle.operands) - 1, 1)
    if bundle.kind == GATHER:
        return 1 + sum(
            [value.op is None or not value.op.has(CONSTANT) for value in bundle.lanes[1:]]
        )
    return 0 if bundle.kind == REUSED else 1
