"""Which blocks of a region run before which, and so which values an op may use."""

from __future__ import annotations

from typing import Final

from polyir.ir.core import Block, Op, Region, Value

_NEARBY: Final = 8


def successors_of(block: Block) -> tuple[Block, ...]:
    """Return the blocks that a block's terminator may branch to."""
    return () if block.last is None else block.last.successors


def reverse_post_order(region: Region) -> list[Block]:
    """Return the reachable blocks, each before its successors, loops aside."""
    order: list[Block] = []
    seen = set(region.blocks[:1])
    stack = [(block, 0) for block in region.blocks[:1]]
    while stack:
        block, visited = stack.pop()
        successors = successors_of(block)
        if visited == len(successors):
            order.append(block)
            continue
        stack.append((block, visited + 1))
        if successors[visited] not in seen:
            seen.add(successors[visited])
            stack.append((successors[visited], 0))
    order.reverse()
    return order


class DominatorTree:
    """The dominators of a region's blocks, by the method of Cooper, Harvey and Kennedy."""

    def __init__(self, region: Region) -> None:
        order = self.order = reverse_post_order(region)
        self._number = {block: index for index, block in enumerate(order)}
        predecessors: list[list[int]] = [[] for _ in order]
        for index, block in enumerate(order):
            for successor in successors_of(block):
                predecessors[self._number[successor]].append(index)
        self._parent = [0] + [-1] * (len(order) - 1)
        settled = False
        while not settled:
            settled = True
            for index in range(1, len(order)):
                parent = self._common_ancestor(predecessors[index])
                settled = settled and parent == self._parent[index]
                self._parent[index] = parent

    def _common_ancestor(self, blocks: list[int]) -> int:
        placed = [block for block in blocks if self._parent[block] >= 0]
        ancestor = placed[0]
        for other in placed:
            while other != ancestor:
                if other > ancestor:
                    other = self._parent[other]
                else:
                    ancestor = self._parent[ancestor]
        return ancestor

    def dominator_of(self, block: Block) -> Block:
        """Return the last block that every path to a reachable block passes before it."""
        return self.order[self._parent[self._number[block]]]

    def dominates(self, first: Block, second: Block) -> bool:
        """Return whether every path to `second` passes `first`; true if there is no such path."""
        if second not in self._number:
            return True
        wanted, current = self._number.get(first, -1), self._number[second]
        while current > wanted >= 0:
            current = self._parent[current]
        return current == wanted


class Dominance:
    """Answers dominance questions about IR that does not change meanwhile."""

    def __init__(self) -> None:
        self._trees: dict[Region, DominatorTree] = {}
        self._positions: dict[Op, int] = {}

    def reaches(self, value: Value, user: Op) -> bool:
        """Return whether `value` is defined whenever `user` runs."""
        if value.op is not None:
            return self.runs_before(value.op, user)
        assert value.block is not None
        ancestor = ancestor_in(value.block.parent, user)
        return ancestor is not None and self._block_dominates(value.block, ancestor)

    def runs_before(self, first: Op, second: Op) -> bool:
        """Return whether `first` has finished whenever `second` starts."""
        home = first.parent
        ancestor = None if home is None else ancestor_in(home.parent, second)
        if home is None or ancestor is None:
            return False
        if ancestor.parent is not home:
            return self._block_dominates(home, ancestor)
        nearby = ancestor.previous
        for _ in range(_NEARBY):  # Most values are used at once, and need no numbering.
            if nearby is None or nearby is first:
                return nearby is not None
            nearby = nearby.previous
        if first not in self._positions:
            self._positions.update({op: index for index, op in enumerate(home.ops())})
        return self._positions[first] < self._positions[ancestor]

    def _block_dominates(self, block: Block, op: Op) -> bool:
        assert op.parent is not None
        if block is op.parent:
            return True
        if block.parent not in self._trees:
            self._trees[block.parent] = DominatorTree(block.parent)
        return self._trees[block.parent].dominates(block, op.parent)


def ancestor_in(region: Region, op: Op) -> Op | None:
    """Return `op`, or the op around it, that stands directly in `region`."""
    current: Op | None = op
    while current is not None and current.parent is not None:
        if current.parent.parent is region:
            return current
        current = current.parent_op()
    return None
