"""The graph of bundles that grows from some stores, up their operands."""

from __future__ import annotations

from collections.abc import Iterator

from polyir.ir.attributes import flags_of
from polyir.ir.core import COMMUTATIVE, CONSTANT, Op, Value
from polyir.ir.literals import number_of
from polyir.ir.types import FLOAT
from polyir.simplify.remark_text import describe_conflict, describe_op
from polyir.simplify.slp.block import BlockAccesses, Cell, Sinking
from polyir.simplify.slp.lookahead import LookAhead, is_commutative

# Kinds of bundle. One that is REUSED is a vector that exists already.
OPERATION, LOAD, SHUFFLE, CONSTANTS = "operation", "load", "shuffle", "constants"
BROADCAST, GATHER, REUSED = "broadcast", "gather", "reused"


class Bundle:
    """One vector. `ops` are the scalar ops that it stands for, the inner ops of chains included.

    A SHUFFLE takes lane `picks[k][1]` of operand `picks[k][0]`. `reason` is why it is a GATHER.
    """

    def __init__(self, lanes: tuple[Value, ...]) -> None:
        self.lanes = lanes
        self.kind = GATHER
        self.reason = ""
        self.operands: list[Bundle] = []
        self.ops: list[Op] = []
        self.picks: list[tuple[int, int]] = []

    @property
    def bits(self) -> int:
        element = self.lanes[0].type
        return element.scalar().width * (element.shape[0] if element.shape else len(self.lanes))


class Graph:
    """`obstacle` says why the stores cannot become one; then there are no bundles."""

    def __init__(self, accesses: BlockAccesses, look_ahead: LookAhead, stores: list[Op]) -> None:
        self.accesses, self.stores, self._look_ahead = accesses, stores, look_ahead
        self.sinking = Sinking(accesses, stores)
        self.obstacle = ""
        self._bundles: dict[tuple[Value, ...], Bundle] = {}
        self._sources: dict[object, Bundle] = {}
        self._pending: list[Bundle] = []
        self.root = self._bundle(tuple([store.operands[0] for store in stores]))
        for lane, store in enumerate(stores):
            conflict = self.sinking.obstacle(store)
            if conflict is not None:
                cause = describe_conflict(conflict, accesses.facts.model)
                self.obstacle = f"lane {lane} cannot join the others: {cause}"
                return
        while self._pending:
            self._grow(self._pending.pop())

    def _bundle(self, lanes: tuple[Value, ...]) -> Bundle:
        if lanes not in self._bundles:
            self._bundles[lanes] = Bundle(lanes)
            self._pending.append(self._bundles[lanes])
        return self._bundles[lanes]

    def in_order(self) -> list[Bundle]:
        """Each once, after its operands."""
        done: dict[Bundle, None] = {}
        stack: list[tuple[Bundle, Iterator[Bundle]]] = [(self.root, iter(self.root.operands))]
        while stack:
            operand = next((each for each in stack[-1][1] if each not in done), None)
            if operand is None:
                done[stack.pop()[0]] = None
            else:
                stack.append((operand, iter(operand.operands)))
        return list(done)

    def _grow(self, bundle: Bundle) -> None:
        lanes, kinds = bundle.lanes, [self._look_ahead.kind(value) for value in bundle.lanes]
        if all(_is_number(value) for value in lanes):
            bundle.kind = CONSTANTS
        elif len(set(lanes)) == 1:
            bundle.kind = BROADCAST
        elif kinds[0] and len(set(kinds)) == 1:
            self._grow_operation(bundle)
        elif all(self.accesses.cell_of(value) or _extracted(value, len(lanes)) for value in lanes):
            self._grow_from_vectors(bundle)
        else:
            odd = next((k for k, kind in enumerate(kinds) if kind != kinds[0]), 0)
            if not kinds[0] and not odd:
                odd = next(k for k, v in enumerate(lanes) if not self.accesses.cell_of(v))
            bundle.reason = f"lane {odd} is {_described(lanes[odd])}, " + (
                f"unlike {_described(lanes[0])} in lane 0"
                if odd
                else "which no vector op can give here"
            )

    def _grow_operation(self, bundle: Bundle) -> None:
        bundle.kind, bundle.ops = OPERATION, [value.op for value in bundle.lanes if value.op]
        operands = [list(op.operands) for op in bundle.ops]
        if is_commutative(bundle.ops[0]):
            chains = [self._chain(op) for op in bundle.ops]
            if len({len(leaves) for _, leaves in chains}) == 1:
                bundle.ops += [op for inner, _ in chains for op in inner]
                operands = [leaves for _, leaves in chains]
            operands = self._look_ahead.line_up(operands)
        bundle.operands = [self._bundle(column) for column in zip(*operands, strict=True)]

    def _chain(self, top: Op) -> tuple[list[Op], list[Value]]:
        """The ops below it of its own kind that nothing else uses, and the operands of them all."""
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
                and _may_regroup(op)
                and _may_regroup(top)
            ):
                inner.append(op)
                pending += op.operands[::-1]
            else:
                leaves.append(value)
        return inner, leaves

    def _grow_from_vectors(self, bundle: Bundle) -> None:
        """Every lane is a load, or was taken out of a vector."""
        accesses, width = self.accesses, len(bundle.lanes)
        picks: list[tuple[Bundle, int]] = []
        for lane, value in enumerate(bundle.lanes):
            cell, extracted = accesses.cell_of(value), _extracted(value, width)
            assert value.op is not None
            if extracted is not None:
                picks.append((self._source(extracted[0], REUSED, (extracted[0],)), extracted[1]))
                continue
            assert cell is not None
            conflict = self.sinking.obstacle(value.op)
            start = self._window(cell, lane, width, [source for source, _ in picks])
            if conflict is not None or start is None:
                cause = describe_conflict(conflict, accesses.facts.model) if conflict else ""
                bundle.reason = f"lane {lane}: " + (
                    cause or f"{describe_op(value.op)} has no consecutive neighbours"
                )
                return
            loads = [accesses.loads[Cell(cell.row, start + k)] for k in range(width)]
            source = self._source(
                Cell(cell.row, start), LOAD, tuple([op.results[0] for op in loads])
            )
            picks.append((source, cell.offset - start))
        bundle.kind, bundle.ops = SHUFFLE, [value.op for value in bundle.lanes if value.op]
        bundle.operands = list(dict.fromkeys([source for source, _ in picks]))
        bundle.picks = [(bundle.operands.index(source), lane) for source, lane in picks]

    def _source(self, key: object, kind: str, lanes: tuple[Value, ...]) -> Bundle:
        source = self._sources.setdefault(key, Bundle(lanes))
        source.kind = kind
        return source

    def _window(self, cell: Cell, lane: int, width: int, used: list[Bundle]) -> int | None:
        """Where a vector load that covers the cell may start, and read no cell but loaded ones."""
        accesses = self.accesses
        end = accesses.positions[self.sinking.last]
        starts = [cell.offset - k for k in (lane, *range(width))]
        starts.sort(key=lambda start: self._sources.get(Cell(cell.row, start)) not in used)
        for start in starts:
            loads = [accesses.loads.get(Cell(cell.row, start + k)) for k in range(width)]
            if all(op is not None and accesses.positions[op] < end for op in loads):
                return start
        return None


def _is_number(value: Value) -> bool:
    op = value.op
    return (
        op is not None
        and op.has(CONSTANT)
        and number_of(op.attributes["value"], value.type) is not None
    )


def _may_regroup(op: Op) -> bool:
    if op.results[0].type.kind == FLOAT:
        return bool(flags_of(op.attributes.get("fastmath")) & {"reassoc", "fast"})
    return op.has(COMMUTATIVE)


def _extracted(value: Value, width: int) -> tuple[Value, int] | None:
    op = value.op
    if (
        op is None
        or op.definition.name != "vector.extract"
        or op.operands[0].type.shape != (width,)
    ):
        return None
    position = op.attributes["static_position"].integers() or [-1]
    return (op.operands[0], position[0]) if 0 <= position[0] < width else None


def _described(value: Value) -> str:
    return value.name if value.op is None else describe_op(value.op)


def draw(graph: Graph) -> str:
    """As a tree, in which a bundle that is seen again is only named."""
    lines, seen, stack = list[str](), set[Bundle](), [(graph.root, 1)]
    while stack and len(lines) < 60:
        bundle, depth = stack.pop()
        bundle = bundle.operands[0] if is_identity(bundle) else bundle
        label = bundle.ops[0].name if bundle.kind == OPERATION else bundle.kind
        note = " (again)" if bundle in seen else f": {bundle.reason}" if bundle.reason else ""
        lines.append(f"{'  ' * depth}{label} [{', '.join([v.name for v in bundle.lanes])}]{note}")
        stack += [] if bundle in seen else [(each, depth + 1) for each in reversed(bundle.operands)]
        seen.add(bundle)
    return "\n".join(lines + ["  ..."] * bool(stack))


def is_identity(bundle: Bundle) -> bool:
    return bundle.kind == SHUFFLE and bundle.picks == [(0, k) for k in range(len(bundle.lanes))]
