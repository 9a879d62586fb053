"""Runs the code that fills an array, on constants, and notes what each read finds.

The run starts at the top of a block with every element unknown, and follows the ops that run
in turn from there. Code whose course is unknown is blurred: what it may write becomes unknown.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence

from polyir.analysis.values.integer_model import is_composable
from polyir.analysis.values.loop_view import inits_of
from polyir.ir.core import Block, Op, Value
from polyir.ir.dominance import successors_of
from polyir.ir.nesting import is_within
from polyir.ir.symbols import Symbols
from polyir.ir.traits import CONDITIONAL, CONSTANT, NO_EFFECTS, OPAQUE_OP, RUNS_ONCE, WHILE_LOOP
from polyir.simplify.constant_adapter import Constant, KnownValues, map_values
from polyir.simplify.lift_arrays.local_array import LocalArray, Use
from polyir.support.runtime import seconds_until

_STEPS_AN_ELEMENT = 64
_STEPS = 4096
_STEPS_FOR_DATA = 512  # Writing an unknown value costs so much, as it suggests no table.


def exact(constant: Constant) -> object:
    """Return a key that tells -0.0 from 0.0, and one NaN from another."""
    if isinstance(constant, tuple):
        return tuple([exact(part) for part in constant])
    return getattr(constant, "bits", constant.hex()) if isinstance(constant, float) else constant


class _TooLongError(Exception):
    pass


class Filling:
    """One run of the code that fills an array.

    `last` is the last op that writes and leaves every element known; `ops` lead up to it.
    `reads` holds, for each time that a read ran, its position, its value and the number of
    writes so far.
    """

    def __init__(self, array: LocalArray, block: Block, symbols: Symbols, deadline: float) -> None:
        self.last: Op | None = None
        self.ops: set[Op] = set()
        self.reads: dict[Op, list[tuple[int | None, Constant, int]]] = {}
        self.write_count = 0  # This counts the writes up to `last`.
        self.finished: dict[Op, bool] = {}  # Did an op with regions always run to its end?
        self.is_too_long = False
        self._array, self._deadline = array, deadline
        self._values = KnownValues(symbols)
        self._cells: dict[int, Constant] = {}
        self._log: list[tuple[int | None, Constant]] = []
        self._steps = _STEPS + _STEPS_AN_ELEMENT * array.size
        self._touching = _with_ancestors(array.ops(Use.READ, Use.WRITE, Use.ESCAPE))
        self._writing = _with_ancestors(array.ops(Use.WRITE))
        self._escaping = _with_ancestors(array.ops(Use.ESCAPE))
        self._follow(block)

    def table(self) -> list[Constant]:
        """Return the elements as they are after `last`."""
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
            inside = [inner for inner in op.walk() if inner in self._array.uses]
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
        others = [inner for inner in op.walk() if inner not in self._array.uses]
        return not all(inner.has(NO_EFFECTS) for inner in others)

    def _run(self, op: Op) -> None:
        self._steps -= 1
        if op in self._array.uses:
            self._access(op, True)
        elif not op.regions:
            self._values.compute(op)
        elif (op in self._writing or op not in self._touching) and self._run_regions(op):
            self.finished.setdefault(op, True)
        else:
            self._blur(op)

    def _access(self, op: Op, surely_runs: bool) -> None:
        use, source = self._array.uses[op], self._array.stored_by(op)
        position = self._array.position(op, self._values.of)
        if use is Use.READ:
            found = None if position is None else self._cells.get(position)
            self.reads.setdefault(op, []).append((position, found, len(self._log)))
            self._values.bind(op.results, [found])
        elif use is Use.WRITE:
            stored = self._values.of(source) if source and surely_runs else None
            if not self._array.is_single(op) and isinstance(stored, list):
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
        for use in (Use.WRITE, Use.READ):  # In a loop, any write may precede any read.
            for inner in inside:
                if self._array.uses.get(inner) is use:
                    self._access(inner, False)

    def _block(self, block: Block | None, arguments: Sequence[Constant]) -> list[Constant]:
        if block is None:
            return list(arguments)
        self._steps -= 1
        if self._steps < 0 or seconds_until(self._deadline) < 0:
            raise _TooLongError
        self._values.bind(block.arguments, arguments)
        for op in block.ops():
            self._run(op)
        return [self._values.of(value) for value in block.yielded()]

    def _run_regions(self, op: Op) -> bool:
        """Run an op with regions; return False if its course is unknown, or an op may jump out."""
        if any(inner.has(OPAQUE_OP) or inner.successors for inner in op.walk()):
            return False
        results = None
        if self._fill_alike(op):
            results = list[Constant]()
        elif op.has(CONDITIONAL):
            holds = self._holds(op)
            results = None if holds is None else self._block(op.body(0 if holds else 1), [])
        elif op.has(RUNS_ONCE):
            results = self._block(op.body(), [])
        elif op.has(WHILE_LOOP):
            results = self._while(op, [self._values.of(value) for value in op.operands])
        elif (ranges := self._ranges(op)) is not None:
            results = [self._values.of(value) for value in inits_of(op)]
            for point in itertools.product(*ranges):
                results = self._block(op.body(), [*point, *results])
        self._values.bind(op.results, results or [])
        return results is not None

    def _fill_alike(self, loop: Op) -> bool:
        """A fast path: run a rectangular nest that only stores one constant, and return True."""
        nest, store = list[Op](), loop
        while store.definition.loop is not None and not store.results:
            nest.append(store)
            body = [op for op in store.entry().statements() if not is_composable(op)]
            if len(body) != 1 or any(is_within(value, loop) for value in store.operands):
                return False
            store = body[0]
        source = self._array.stored_by(store) if self._array.uses.get(store) is Use.WRITE else None
        if source is None or not self._array.is_single(store):
            return False
        if is_within(source, loop) and not (source.op is not None and source.op.has(CONSTANT)):
            return False
        ranges: dict[Value, range] = {}
        for op in nest:
            found = self._ranges(op)
            if found is None or not all(found):
                return False
            ranges.update(zip(op.entry().arguments, found, strict=True))
        trips, stored = math.prod([len(each) for each in ranges.values()]), self._values.of(source)
        if stored is None or trips > self._steps:
            return False
        positions = self._array.positions(
            store, ranges, lambda value: None if is_within(value, loop) else self._values.of(value)
        )
        if positions is None:
            return False
        self._steps -= trips
        self._log += [(position, stored) for position in positions]
        self._cells.update(dict.fromkeys(positions, stored))
        self.finished.update({op: self.finished.get(op, True) for op in nest})
        return True

    def _holds(self, guard: Op) -> bool | None:
        condition = guard.condition()
        if condition is None:
            flag = self._values.of(guard.operands[0])
            return None if flag is None else bool(flag)
        sides = map_values(condition, self._values.of)
        pairs = zip(sides or (), condition.attribute.constraints, strict=False)
        holds = all(side == 0 if each.is_equality else side >= 0 for side, each in pairs)
        return None if sides is None else holds

    def _while(self, loop: Op, carried: list[Constant]) -> list[Constant] | None:
        while True:
            flag, *carried = self._block(loop.body(), carried)
            if not flag:
                return None if flag is None else carried
            carried = self._block(loop.body(2), self._block(loop.body(1), carried))

    def _ranges(self, op: Op) -> list[range] | None:
        loop, found = op.loop(), list[range]()
        if loop is None or loop.is_unsigned or len(op.results) != len(loop.inits):
            return None
        for lower, upper, given in zip(loop.lower, loop.upper, loop.steps, strict=True):
            starts, ends = map_values(lower, self._values.of), map_values(upper, self._values.of)
            step = given if isinstance(given, int) else self._values.of(given)
            if not starts or not ends or step is None or step <= 0:
                return None
            found.append(range(max(starts), min(ends), step))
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
    """Yield the ops from `op` on, as far as branches join acyclically, and whether each must run.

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
