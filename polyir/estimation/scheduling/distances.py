"""Which write of a pipeline feeds which of its reads, and how many iterations later."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

from polyir.affine.conditions import Condition, Constraint, all_of, at_least, equal
from polyir.affine.expr import ZERO, Expr, constant, variable
from polyir.affine.solve.extent import least_value
from polyir.affine.solve.solver import DEFAULT_TIMEOUT, Solver
from polyir.estimation.design.datapaths import Signal, StoreCell
from polyir.estimation.design.numbers import Numbers
from polyir.estimation.design.steps import Pipeline
from polyir.support.errors import LimitError, UndecidedError


class Feed(NamedTuple):
    """What `source` gives is needed by `sink`, at least `distance` iterations later."""

    source: Signal
    sink: Signal
    distance: int
    is_assumed: bool = False


class Distances:
    """Solves for the dependences of one pipeline. Its flattened loops count as one."""

    def __init__(self, pipeline: Pipeline, numbers: Numbers) -> None:
        self._pipeline, self._numbers = pipeline, numbers
        self._answers: dict[object, int | None] = {}
        self._outer = len(pipeline.place.conditions)
        self._counters = {each.key for each in pipeline.levels}
        self._number = ZERO
        for level in pipeline.levels:
            self._number = self._number.scaled(level.trips.constant).plus(level.counter)
        if not pipeline.levels:  # The iterations of a function are its calls, with new arguments.
            self._number = variable("%call")
            self._counters = {"%call", *numbers.integers.names, *numbers.data}

    def feeds(self, accesses: list[Signal]) -> Iterator[Feed]:
        """Yield the dependences from writes to reads, among the accesses to one array."""
        cells = {each: each.cell for each in accesses if each.cell is not None}
        order = {each: position for position, each in enumerate(accesses)}
        residue = _residues(list(cells.values()))
        writes: dict[object, list[Signal]] = {}
        for write in [each for each in accesses if each.is_write]:
            writes.setdefault(residue[id(cells[write])], []).append(write)
        home = cells[accesses[0]].store.home
        is_private = home is not None and home is self._pipeline.inside
        for read in [each for each in accesses if not each.is_write]:
            for write in writes.get(residue[id(cells[read])], ()):
                is_earlier = order[write] < order[read]
                first = 0 if is_earlier and cells[write].pattern != cells[read].pattern else 1
                distance = self._least(write, read, first)
                if distance is not None and not (distance and is_private):
                    yield Feed(write, read, distance, write.is_irregular or read.is_irregular)

    def _least(self, write: Signal, read: Signal, first: int) -> int | None:
        one, other = write.cell, read.cell
        assert one is not None
        assert other is not None
        guards = write.place.conditions[self._outer :], read.place.conditions[self._outer :]
        gaps = tuple([a - b for a, b in zip(one.offsets, other.offsets, strict=False)])
        is_irregular = write.is_irregular or read.is_irregular
        key = one.pattern, other.pattern, gaps, guards, first, is_irregular
        self._numbers.keep_time()
        if key not in self._answers:
            try:
                self._answers[key] = self._solve(one, other, guards, first, is_irregular)
            except (LimitError, UndecidedError):
                self._answers[key] = first
        return self._answers[key]

    def _solve(
        self,
        written: StoreCell,
        read: StoreCell,
        guards: tuple[tuple[Condition, ...], tuple[Condition, ...]],
        first: int,
        is_irregular: bool,
    ) -> int | None:
        table, inside = self._numbers.integers.variables, self._pipeline.inside
        bounds = [part for level in inside.levels for part in level.bounds()]
        is_compared = written.pattern[0] is read.pattern[0]
        pairs = list(zip(written.indices, read.indices, strict=True)) if is_compared else []

        def facts(indices: list[Expr], guard: tuple[Condition, ...]) -> Condition:
            named: list[Condition] = [Constraint(index, False) for index in indices]
            return all_of(table.with_axioms([*named, *bounds, *guard])[len(named) :])

        source, sink = facts(written.indices, guards[0]), facts(read.indices, guards[1])
        keys = {*sink.variables(), *all_of([equal(*pair) for pair in pairs]).variables()}
        keys |= {key for index in read.indices for key in Constraint(index, False).variables()}
        keys |= self._counters
        moving = self._counters | table.definitions.keys()
        moving |= self._numbers.data if is_irregular else set()
        later = {key: variable(key + "'") for key in keys & moving}
        gap = self._number.substitute(later).minus(self._number)
        conditions = [source, sink.substitute(later), at_least(gap, constant(first))]
        conditions += [equal(one, other.substitute(later)) for one, other in pairs]
        solver = Solver(self._numbers.seconds(DEFAULT_TIMEOUT))
        point = solver.find_point(conditions)
        return None if point is None else least_value(conditions, gap, point, solver)


def _residues(cells: list[StoreCell]) -> dict[int, object]:
    """Return a key for each cell, by its id. Two cells with different keys are never the same."""
    if any(each.pattern[0] is not None for each in cells):
        return {id(each): None for each in cells}
    axes = zip(*[each.indices for each in cells], strict=True)
    strides = [math.gcd(*{n for index in axis for n in index.coefficients}) for axis in axes]
    return {
        id(each): tuple([k % n if n else k for k, n in zip(each.offsets, strides, strict=True)])
        for each in cells
    }
