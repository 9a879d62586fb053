"""The graph of bundles that grows from some stores, up their operands."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum

from polyir.analysis.memory.conflicts import Hazard
from polyir.ir.core import Op, Value, describe_op
from polyir.simplify.remark_text import describe_conflict
from polyir.simplify.slp.adapter import (
    are_like_constants,
    extracted_lane,
    is_commutative,
    may_regroup,
)
from polyir.simplify.slp.block import BlockAccesses, RowOffset, Sinking
from polyir.simplify.slp.lookahead import LookAhead


class BundleKind(Enum):
    """How a vector comes about. One that is REUSED exists already."""

    OPERATION = "operation"
    LOAD = "load"
    SHUFFLE = "shuffle"
    CONSTANTS = "constants"
    BROADCAST = "broadcast"
    GATHER = "gather"
    REUSED = "reused"


class GraphBundle:
    """One vector. `ops` are the scalar ops that it stands for, the inner ops of chains included.

    A shuffle takes lane `picks[k][1]` of operand `picks[k][0]`. `reason` is why it is gathered.
    """

    def __init__(self, lanes: tuple[Value, ...]) -> None:
        self.lanes = lanes
        self.kind = BundleKind.GATHER
        self.reason = ""
        self.operands: list[GraphBundle] = []
        self.ops: list[Op] = []
        self.picks: list[tuple[int, int]] = []

    @property
    def bits(self) -> int:
        """The size of the vector."""
        element = self.lanes[0].type
        return element.scalar().width * (element.shape[0] if element.shape else len(self.lanes))


class Graph:
    """The bundles that some stores need. There are none if there is an `obstacle`."""

    def __init__(self, accesses: BlockAccesses, look_ahead: LookAhead, stores: list[Op]) -> None:
        self.accesses, self.stores, self._look_ahead = accesses, stores, look_ahead
        self.sinking = Sinking(accesses, stores)
        self.hindrance: tuple[int, Hazard] | None = None  # That lane cannot join the others.
        self._bundles: dict[tuple[Value, ...], GraphBundle] = {}
        self._sources: dict[object, GraphBundle] = {}
        self._pending: list[GraphBundle] = []
        self.root = self._bundle(tuple([store.operands[0] for store in stores]))
        for lane, store in enumerate(stores):
            conflict = self.sinking.obstacle(store)
            if conflict is not None:
                self.hindrance = lane, conflict
                return
        accesses.place_loads()
        while self._pending:
            self._grow(self._pending.pop())

    @property
    def obstacle(self) -> str:
        """Why the stores cannot be joined, or nothing."""
        if self.hindrance is None:
            return ""
        cause = describe_conflict(self.hindrance[1], self.accesses.facts.model)
        return f"lane {self.hindrance[0]} cannot join the others: {cause}"

    def _bundle(self, lanes: tuple[Value, ...]) -> GraphBundle:
        if lanes not in self._bundles:
            self._bundles[lanes] = GraphBundle(lanes)
            self._pending.append(self._bundles[lanes])
        return self._bundles[lanes]

    def in_order(self) -> list[GraphBundle]:
        """Return each bundle once, after its operands."""
        done: dict[GraphBundle, None] = {}
        stack: list[tuple[GraphBundle, Iterator[GraphBundle]]] = [
            (self.root, iter(self.root.operands))
        ]
        while stack:
            operand = next((each for each in stack[-1][1] if each not in done), None)
            if operand is None:
                done[stack.pop()[0]] = None
            else:
                stack.append((operand, iter(operand.operands)))
        return list(done)

    def _grow(self, bundle: GraphBundle) -> None:
        lanes, kinds = bundle.lanes, [self._look_ahead.kind(value) for value in bundle.lanes]
        if are_like_constants(lanes):
            bundle.kind = BundleKind.CONSTANTS
        elif len(set(lanes)) == 1:
            bundle.kind = BundleKind.BROADCAST
        elif kinds[0] and len(set(kinds)) == 1:
            self._grow_operation(bundle)
        elif all(
            self.accesses.place_of(value) or extracted_lane(value, len(lanes)) for value in lanes
        ):
            self._grow_from_vectors(bundle)
        else:
            odd = next((k for k, kind in enumerate(kinds) if kind != kinds[0]), 0)
            if not kinds[0] and not odd:
                odd = next(k for k, v in enumerate(lanes) if not self.accesses.place_of(v))
            unlike = f"unlike {_described(lanes[0])} in lane 0"
            why = unlike if odd else "which no vector op can give here"
            bundle.reason = f"lane {odd} is {_described(lanes[odd])}, {why}"

    def _grow_operation(self, bundle: GraphBundle) -> None:
        bundle.kind, bundle.ops = (
            BundleKind.OPERATION,
            [value.op for value in bundle.lanes if value.op],
        )
        operands = [list(op.operands) for op in bundle.ops]
        if is_commutative(bundle.ops[0]):
            chains = [self._chain(op) for op in bundle.ops]
            if len({len(leaves) for _, leaves in chains}) == 1:
                bundle.ops += [op for inner, _ in chains for op in inner]
                operands = [leaves for _, leaves in chains]
            operands = self._look_ahead.line_up(operands)
        bundle.operands = [self._bundle(column) for column in zip(*operands, strict=True)]

    def _chain(self, top: Op) -> tuple[list[Op], list[Value]]:
        """Return the ops of its kind below `top` that nothing else uses, and all their operands."""
        inner: list[Op] = []
        leaves: list[Value] = []
        kind, pending = self._look_ahead.kind(top.results[0]), list(top.operands[::-1])
        while pending:
            value = pending.pop()
            op = value.op
            if (
                op
                and value.use_count == 1
                and self._look_ahead.kind(value) == kind
                and may_regroup(op)
                and may_regroup(top)
            ):
                inner.append(op)
                pending += op.operands[::-1]
            else:
                leaves.append(value)
        return inner, leaves

    def _grow_from_vectors(self, bundle: GraphBundle) -> None:
        """Every lane is a load, or was taken out of a vector."""
        accesses, width = self.accesses, len(bundle.lanes)
        picks: list[tuple[GraphBundle, int]] = []
        for lane, value in enumerate(bundle.lanes):
            place, extracted = accesses.place_of(value), extracted_lane(value, width)
            assert value.op is not None
            if extracted is not None:
                picks.append(
                    (self._source(extracted[0], BundleKind.REUSED, (extracted[0],)), extracted[1])
                )
                continue
            assert place is not None
            conflict = self.sinking.obstacle(value.op)
            start = self._window(place, lane, width, [source for source, _ in picks])
            if conflict is not None or start is None:
                cause = describe_conflict(conflict, accesses.facts.model) if conflict else ""
                bundle.reason = f"lane {lane}: " + (
                    cause or f"{describe_op(value.op)} has no consecutive neighbours"
                )
                return
            loads = [accesses.first_load((place[0], start + k)) for k in range(width)]
            source = self._source(
                (place[0], start), BundleKind.LOAD, tuple([op.results[0] for op in loads if op])
            )
            picks.append((source, place[1] - start))
        bundle.kind, bundle.ops = (
            BundleKind.SHUFFLE,
            [value.op for value in bundle.lanes if value.op],
        )
        bundle.operands = list(dict.fromkeys([source for source, _ in picks]))
        bundle.picks = [(bundle.operands.index(source), lane) for source, lane in picks]

    def _source(self, key: object, kind: BundleKind, lanes: tuple[Value, ...]) -> GraphBundle:
        source = self._sources.setdefault(key, GraphBundle(lanes))
        source.kind = kind
        return source

    def _window(
        self, place: RowOffset, lane: int, width: int, used: list[GraphBundle]
    ) -> int | None:
        """Return where a vector load may start, to cover an element and only loaded ones."""
        accesses, (row, offset) = self.accesses, place
        end = accesses.positions[self.sinking.last]
        starts = [offset - k for k in (lane, *range(width))]
        starts.sort(key=lambda start: self._sources.get((row, start)) not in used)
        for start in starts:
            loads = [accesses.first_load((row, start + k)) for k in range(width)]
            if all(op is not None and accesses.positions[op] < end for op in loads):
                return start
        return None


def _described(value: Value) -> str:
    return value.name if value.op is None else describe_op(value.op)


def draw(graph: Graph) -> str:
    """Return the graph as a tree, in which a bundle that is seen again is only named."""
    lines, seen, stack = list[str](), set[GraphBundle](), [(graph.root, 1)]
    while stack and len(lines) < 60:
        bundle, depth = stack.pop()
        bundle = bundle.operands[0] if is_identity(bundle) else bundle
        label = bundle.ops[0].name if bundle.kind == BundleKind.OPERATION else bundle.kind.value
        note = " (again)" if bundle in seen else f": {bundle.reason}" if bundle.reason else ""
        lines.append(f"{'  ' * depth}{label} [{', '.join([v.name for v in bundle.lanes])}]{note}")
        stack += [] if bundle in seen else [(each, depth + 1) for each in reversed(bundle.operands)]
        seen.add(bundle)
    return "\n".join([*lines, "  ..."] if stack else lines)


def is_identity(bundle: GraphBundle) -> bool:
    """Return whether a bundle is a shuffle that changes nothing."""
    return bundle.kind == BundleKind.SHUFFLE and bundle.picks == [
        (0, k) for k in range(len(bundle.lanes))
    ]
