"""Which tests control has passed on its way to an op, beyond those of the ops around it."""

from __future__ import annotations

from polyir.ir.core import REVISION, Block, MapResult, Op, Region
from polyir.ir.dominance import DominatorTree, successors_of
from polyir.ir.nesting import ops_with
from polyir.ir.traits import ALLOCATION, MAY_TRAP, OPAQUE_OP, SYMBOL_TABLE, TERMINATOR, TESTS


class Arrival:
    """How control gets to a block: always by way of `dominator`.

    If `branch` is an op, the block is first entered only as its successor number `side`. The block
    `is_reentered` if a cycle leads back to it.
    """

    __slots__ = ("block", "branch", "dominator", "is_reentered", "side")

    def __init__(self, block: Block, dominator: Block) -> None:
        self.block, self.dominator = block, dominator
        self.branch: Op | None = None
        self.side = 0
        self.is_reentered = False


def runs_in_order(region: Region) -> bool:
    """Return whether the order and the branches of a region mean what they do in a function."""
    return not region.parent.has(OPAQUE_OP | SYMBOL_TABLE)


def arrivals_in(region: Region) -> dict[Block, Arrival]:
    """Return the arrival at each reachable block but the first, dominators first."""
    tree, edges = DominatorTree(region), dict[Block, list[tuple[Block, int]]]()
    for block in tree.order:
        for side, successor in enumerate(successors_of(block)):
            edges.setdefault(successor, []).append((block, side))
    found: dict[Block, Arrival] = {}
    for block in tree.order[1:]:
        arrival = found[block] = Arrival(block, tree.dominator_of(block))
        entries = [edge for edge in edges[block] if not tree.dominates(block, edge[0])]
        last = entries[0][0].last
        if len(entries) == 1 and last is not None and last.has(TESTS):
            arrival.branch, arrival.side = last, entries[0][1]
            arrival.is_reentered = len(edges[block]) > 1
    return found


def is_assertion(op: Op) -> bool:
    """Return whether the next op runs only if the first operand of `op` is true."""
    return op.has(TESTS) and not op.has(TERMINATOR)


def is_measurement(op: Op) -> bool:
    """Return whether `op` gives the size of an axis, which is never negative."""
    meaning = op.integer() if op.has(MAY_TRAP) else None
    return meaning is not None and meaning[0] is MapResult.AXIS


class FlowIndex:
    """Finds what precedes an op without a walk for each question. It follows changes by itself."""

    def __init__(self) -> None:
        self._matters: dict[Op, bool] = {}
        self._revision = -1
        self._latest: dict[Op, Op | None] = {}
        self._arrivals: dict[Region, dict[Block, Arrival]] = {}

    def matters_in(self, function: Op) -> bool:
        """Return whether a function has anything to find. No rewrite gives it its first such op."""
        found = self._matters.get(function)
        if found is None:
            found = self._matters[function] = any(
                op.has(TESTS) or (op.has(ALLOCATION) and len(op.operands) > 0)
                for op in ops_with(TESTS | ALLOCATION, function)
            )
        return found

    def _refresh(self) -> None:
        if self._revision != REVISION[0]:
            self._revision = REVISION[0]
            self._latest.clear()
            self._arrivals.clear()

    def steps_before(self, op: Op) -> list[Op]:
        """Return the assertions and measurements that precede `op` in its block, in order."""
        self._refresh()
        if op not in self._latest:
            assert op.parent is not None
            latest: Op | None = None
            for each in op.parent.ops():
                self._latest[each] = latest
                latest = each if is_assertion(each) or is_measurement(each) else latest
        found, step = list[Op](), self._latest[op]
        while step is not None:
            found.append(step)
            step = self._latest[step]
        return found[::-1]

    def path_to(self, block: Block) -> list[Arrival]:
        """Return the arrivals at the dominators of `block`, from the first on, and at itself."""
        self._refresh()
        if block.parent not in self._arrivals:
            self._arrivals[block.parent] = arrivals_in(block.parent)
        arrivals, path = self._arrivals[block.parent], list[Arrival]()
        while block in arrivals:
            path.append(arrivals[block])
            block = path[-1].dominator
        return path[::-1]
