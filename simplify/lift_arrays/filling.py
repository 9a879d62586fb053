"""Runs the code that fills an array, on constants, and notes what each read finds.

The run starts at the top of a block with every element unknown, and follows the ops that run
in turn from there. Code whose course is unknown is blurred: what it may write becomes unknown.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence

from polyir.ir.core import NO_EFFECTS, OPAQUE_OP, Block, Op
from polyir.ir.dominance import successors_of
from polyir.ir.symbols import Symbols
from polyir.simplify.lift_arrays.constants import Values, apply
from polyir.simplify.lift_arrays.local_array import Constant, LocalArray, Use

_STEPS_AN_ELEMENT = 64
_STEPS = 4096
_STEPS_FOR_DATA = 512  # a write of an unknown value: so many mean that it is no table


def exact(constant: Constant) -> object:
    """Tells -0.0 from 0.0, and one NaN from another."""
    if isinstance(constant, tuple):
        return tuple([exact(part) for part in constant])
    return getattr(constant, "bits", constant.hex()) if isinstance(constant, float) else constant


class _TooLongError(Exception):
    pass


class Filling:
    """`last` is the last op that writes and leaves every element known; `ops` lead up to it.

    `reads` holds, for each time that a read ran, its position, its value and the number of
    writes so far.
    """

    def __init__(self, array: LocalArray, block: Block, symbols: Symbols) -> None:
        self.last: Op | None = None
        self.ops: set[Op] = set()
        self.reads: dict[Op, list[tuple[int | None, Constant, int]]] = {}
        self.write_count = 0  # up to `last`
        self.finished: dict[Op, bool] = {}  # whether an op with regions always ran to its end
        self.is_too_long = False
        self._array = array
        self._values = Values(symbols)
        self._cells: dict[int, Constant] = {}
        self._log: list[tuple[int | None, Constant]] = []
        self._steps = _STEPS + _STEPS_AN_ELEMENT * array.size
        self._touching = _with_ancestors(array.ops(Use.READ, Use.WRITE, Use.ESCAPE))
        self._writing = _with_ancestors(array.ops(Use.WRITE))
        self._escaping = _with_ancestors(array.ops(Use.ESCAPE))
        self._follow(block)

    def table(self) -> list[Constant]:
        cells = dict(self._log[: self.write_count])
        return [cells[position] for position in range(self._array.size)]

    def _follow(self, block: Block) -> None:
        # Unless the array is new here, an earlier iteration may have let it escape.
        allocation = self._array.allocation
        is_exposed = bool(self._escaping) and block is not allocation.parent
        first = allocation.next if block is allocation.parent else block.first
        pending: list[Op] = []
        left = len(self._array.ops(Use.READ, Use.WRITE))
        for op, surely_runs in _course(block, first):
            if not left or op in self._escaping:
                return
            if is_exposed and self._log and self._has_other_effects(op):
                return
            if op not in self._touching:
                continue
            if is_exposed and self._has_other_effects(op):
                return
            inside = [inner for inner in op.walk() if inner in self._array.accesses]
            try:
                self._run(op) if surely_runs else self._blur(op)
            except _TooLongError:
                self.is_too_long = True
                for inner in inside:
                    self.reads.pop(inner, None)
                return
            pending += inside
            left -= len([each for each in inside if each in self._touching])
            if surely_runs and op in self._writing and len(self._cells) == self._array.size:
                self.last, self.write_count = op, len(self._log)
                self.ops.update(pending)
                pending.clear()

    def _has_other_effects(self, op: Op) -> bool:
        others = [inner for inner in op.walk() if inner not in self._array.accesses]
        return not all(inner.has(NO_EFFECTS) for inner in others)

    def _run(self, op: Op) -> None:
        self._steps -= 1
        if op in self._array.accesses:
            self._access(op, True)
        elif not op.regions:
            self._values.compute(op)
        elif (op in self._writing or op not in self._touching) and self._run_regions(op):
            self.finished.setdefault(op, True)
        else:
            self._blur(op)

    def _access(self, op: Op, surely_runs: bool) -> None:
        access = self._array.accesses[op]
        position = self._array.position(op, self._values.of)
        if access.use is Use.READ:
            found = None if position is None else self._cells.get(position)
            self.reads.setdefault(op, []).append((position, found, len(self._log)))
            self._values.bind(op.results, [found])
        elif access.use is Use.WRITE:
            stored = self._values.of(access.source) if access.source and surely_runs else None
            if access.locate is None and isinstance(stored, list):
                self._steps -= len(stored) // 8
                for each in enumerate(stored):
                    self._write(*each)
            else:
                self._write(position, stored)

    def _write(self, position: int | None, stored: Constant) -> None:
        self._log.append((position, stored))
        self._steps -= _STEPS_FOR_DATA if stored is None else 0
        if position is None:
            self._cells.clear()
        elif stored is None:
            self._cells.pop(position, None)
        else:
            self._cells[position] = stored

    def _blur(self, op: Op) -> None:
        inside = op.walk()
        self._steps -= len(inside)
        for inner in inside:
            for value in (*inner.results, *(a for b in inner.blocks() for a in b.arguments)):
                self._values.known.pop(value, None)
            if inner.regions:
                self.finished[inner] = False
        for use in (Use.WRITE, Use.READ):  # in a loop, any write may precede any read
            for inner in inside:
                if inner in self._array.accesses and self._array.accesses[inner].use is use:
                    self._access(inner, False)

    def _block(self, block: Block | None, arguments: Sequence[Constant]) -> list[Constant]:
        if block is None:
            return list(arguments)
        self._steps -= 1
        if self._steps < 0:
            raise _TooLongError
        self._values.bind(block.arguments, arguments)
        for op in block.ops():
            self._run(op)
        return [self._values.of(value) for value in block.yielded()]

    def _run_regions(self, op: Op) -> bool:
        """False if its course is unknown. An unknown op in it might jump out."""
        if any(inner.has(OPAQUE_OP) or inner.successors for inner in op.walk()):
            return False
        name, results = op.definition.name, None
        operands = [self._values.of(operand) for operand in op.operands]
        if name in ("affine.if", "scf.if", "cc.if"):
            holds = self._holds(op)
            results = None if holds is None else self._block(op.body(0 if holds else 1), [])
        elif name in ("cc.scope", "scf.execute_region"):
            results = self._block(op.body(), [])
        elif name in ("cc.loop", "scf.while"):
            results = self._while(op, operands)
        elif (ranges := self._ranges(op, operands)) is not None:
            results = operands[len(operands) - len(op.results) :]
            for counters in itertools.product(*ranges):
                results = self._block(op.body(), [*counters, *results])
        self._values.bind(op.results, results or [])
        return results is not None

    def _holds(self, guard: Op) -> bool | None:
        if guard.definition.condition is None:
            flag = self._values.of(guard.operands[0])
            return None if flag is None else bool(flag)
        condition = guard.definition.condition(guard)
        sides = apply(condition, self._values.of)
        pairs = zip(sides or (), condition.attribute.constraints, strict=False)
        holds = all(side == 0 if each.is_equality else side >= 0 for side, each in pairs)
        return None if sides is None else holds

    def _while(self, loop: Op, carried: list[Constant]) -> list[Constant] | None:
        while True:
            flag, *carried = self._block(loop.body(), carried)
            if not flag:
                return None if flag is None else carried
            carried = self._block(loop.body(2), self._block(loop.body(1), carried))

    def _ranges(self, loop: Op, operands: list[Constant]) -> list[range] | None:
        found: list[range] = []
        name = loop.definition.name
        if name == "scf.for" and "unsignedCmp" not in loop.attributes:
            if None in operands[:3] or operands[2] <= 0:
                return None
            found.append(range(*operands[:3]))
        elif loop.definition.ranges is None or (loop.results and name != "affine.for"):
            return None
        else:
            for each in loop.definition.ranges(loop):
                lower, upper = (
                    apply(each.lower, self._values.of),
                    apply(each.upper, self._values.of),
                )
                if not lower or not upper:
                    return None
                found.append(range(max(lower), min(upper), each.step))
        return None if any(each[max(self._steps, 0) :] for each in found) else found


def _with_ancestors(ops: list[Op]) -> set[Op]:
    found: set[Op] = set()
    for op in ops:
        current: Op | None = op
        while current is not None and current not in found:
            found.add(current)
            current = current.parent_op()
    return found


def _course(block: Block, op: Op | None) -> Iterator[tuple[Op, bool]]:
    """The ops from `op` on, as far as branches join without a cycle, and whether each must run.

    A block is entered only after all of its predecessors, so no path enters the course midway.
    """
    predecessors: dict[Block, set[Block]] = {}
    for each in block.parent.blocks:
        for successor in successors_of(each):
            predecessors.setdefault(successor, set()).add(each)
    seen, surely_runs = {block}, True
    frontier: list[Block] = []
    while True:
        while op is not None:
            yield op, surely_runs
            op = op.next
        frontier = list(dict.fromkeys([*frontier, *successors_of(block)]))
        ready = [each for each in frontier if predecessors[each] <= seen]
        if not ready or not seen.isdisjoint(frontier):
            return
        block, surely_runs = ready[0], len(frontier) == 1
        op = block.first
        frontier.remove(block)
        seen.add(block)
