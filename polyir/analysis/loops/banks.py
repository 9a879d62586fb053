"""Whether the accesses that an unrolled loop makes at once fit the ports of an array's banks.

Reads of one element share a port, and so do writes.
"""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from polyir.affine.conditions import Condition, Constraint, all_of, equal
from polyir.affine.expr import MOD, ZERO, Expr, combine, constant, variable
from polyir.affine.solve.solver import Point, holds_when_completed
from polyir.analysis.loops.nest import Nest
from polyir.analysis.memory.accesses import Access
from polyir.analysis.values.loop_view import Loop
from polyir.dialects.directives.partitions import Partition, Split
from polyir.ir.core import line_of
from polyir.support.errors import LimitError
from polyir.support.runtime import check_deadline

_MAX_ACCESSES = 1024
_MAX_BANKS = 1024


class Conflict(NamedTuple):
    """In the run of iterations that starts at `iteration`, all these accesses need one bank."""

    iteration: dict[str, int]
    lines: list[int]
    elements: list[tuple[int, ...]]


class _Copy(NamedTuple):
    access: Access
    indices: tuple[Expr, ...]
    happens: Condition


class BankProblem:
    """The accesses of one loop's body to one array, with the loops around unrolled by `factors`."""

    def __init__(self, nest: Nest, accesses: list[Access], factors: dict[Loop, int], ports: int):
        self._nest, self._ports = nest, ports
        assert accesses[0].elements is not None
        self.shape = accesses[0].elements.base.type.shape or ()
        self._start = [c for loop, factor in factors.items() for c in _starts_a_run(loop, factor)]
        copies = [copy for access in accesses for copy in self._unrolled(access, factors)]
        self._copies = list({(c.access.writes, c.indices, c.happens): c for c in copies}.values())
        self._spellings = {_spelling(copy) for copy in self._copies}
        # These are the accesses that ran at each point found so far.
        self._samples: list[list[tuple[bool, tuple[int, ...]]]] = []

    def _unrolled(self, access: Access, factors: dict[Loop, int]) -> Iterator[_Copy]:
        elements, nest = access.elements, self._nest
        assert elements is not None
        loops = [loop for loop in access.loops if loop in factors]
        if elements.lanes * math.prod([factors[loop] for loop in loops]) > _MAX_ACCESSES:
            raise LimitError(f"over {_MAX_ACCESSES:,} accesses would run at once")
        places: list[Condition] = [Constraint(index, False) for index in elements.indices]
        facts = access.facts.conditions
        happens = all_of(facts + nest.model.with_axioms(facts + places)[len(facts) + len(places) :])
        derived = [key for key in happens.variables() if not nest.is_given(key)]
        for offsets in itertools.product(*[range(factors[loop]) for loop in loops]):
            values = {key: variable(f"{key}'{'_'.join(map(str, offsets))}") for key in derived}
            for loop, offset in zip(loops, offsets, strict=True):
                # An inner loop's run starts where its bounds put it in this copy of the outer.
                moved = loop.lower[0].substitute(values).minus(loop.lower[0])
                values[loop.key] = loop.variable.plus(moved).shifted(offset * loop.step)
            indices = [index.substitute(values) for index in elements.indices]
            for lane in range(elements.lanes):
                last = [index.shifted(lane) for index in indices[-1:]]
                yield _Copy(access, (*indices[:-1], *last), happens.substitute(values))

    def conflict(self, partition: Partition) -> Conflict | None:
        """Return accesses that need more ports of one bank than it has, if there are any."""
        if all(split.kind == "complete" for split in partition):
            return None  # Registers have no ports.
        if self.plainly_fits(partition):
            return None
        return self.search(partition)

    def plainly_fits(self, partition: Partition) -> bool:
        """Return whether the constants in the subscripts show that no bank has too many accesses.

        Subscripts that differ only in constants share cyclic banks in the same way at every point.
        Such families may all have their fullest bank in one place.
        """
        loads: dict[tuple[str, ...], Counter[tuple[int, ...]]] = {}
        for _, terms, offsets in self._spellings:
            bank = _bank_at(partition, offsets, self.shape, terms)
            loads.setdefault(terms, Counter())[bank] += 1
        return sum([max(each.values()) for each in loads.values()]) <= self._ports

    def search(self, partition: Partition) -> Conflict | None:
        """Return a conflict that the solver finds, if there is one."""
        banks = [self._banks(partition, copy.indices) for copy in self._copies]
        return self._extend([], list(range(len(banks))), self._start, banks)

    def _banks(self, partition: Partition, indices: tuple[Expr, ...]) -> list[Expr]:
        return [s.bank(i, n) for s, i, n in zip(partition, indices, self.shape, strict=True)]

    def _extend(
        self,
        chosen: list[int],
        rest: list[int],
        conditions: list[Condition],
        banks: list[list[Expr]],
    ) -> Conflict | None:
        """Add accesses, each of which can meet all the chosen ones, until the ports run out."""
        for position, candidate in enumerate(rest):
            if len(chosen) + len(rest) - position <= self._ports:
                break
            self.check_deadline()
            copy = self._copies[candidate]
            joined = [*conditions, copy.happens]
            if chosen:
                joined += map(equal, banks[chosen[0]], banks[candidate])
            for other in [self._copies[each] for each in chosen]:
                if other.access.writes == copy.access.writes:
                    joined.append(all_of([*map(equal, copy.indices, other.indices)]).negated())
            point = self._nest.solver.find_point(joined)
            if point is not None and len(chosen) == self._ports:
                return self._described([*chosen, candidate], point)
            if point is not None:
                later = rest[position + 1 :]
                near = [k for k in later if not _plainly_apart(banks[candidate], banks[k])]
                found = self._extend([*chosen, candidate], near, joined, banks)
                if found is not None:
                    return found
        return None

    def _described(self, chosen: list[int], point: Point) -> Conflict:
        def element(copy: _Copy) -> tuple[int, ...]:
            holds_when_completed(
                all_of([Constraint(index, False) for index in copy.indices]), point
            )
            return tuple([index.value_at(point) for index in copy.indices])

        running = [copy for copy in self._copies if holds_when_completed(copy.happens, point)]
        self._samples.append(list({(copy.access.writes, element(copy)) for copy in running}))
        copies = [self._copies[each] for each in chosen]
        iteration = self._nest.iteration(copies[0].access, point)
        return Conflict(
            iteration, [line_of(c.access.op) for c in copies], [element(c) for c in copies]
        )

    def _fails_a_sample(self, partition: Partition) -> bool:
        for sample in self._samples:
            load: dict[tuple[int, ...], int] = {}
            for _, element in sample:
                bank = _bank_at(partition, element, self.shape, ("",) * len(element))
                load[bank] = load.get(bank, 0) + 1
                if load[bank] > self._ports:
                    return True
        return False

    def check_deadline(self) -> None:
        """Raise UndecidedError if the time is up."""
        check_deadline(self._nest.solver.deadline)

    def is_free_of_conflicts(self, partition: Partition) -> bool:
        """Return whether a partition has no conflict. Earlier witnesses are tried first."""
        is_registers = all(split.kind == "complete" for split in partition)
        return is_registers or (
            not self._fails_a_sample(partition) and self.conflict(partition) is None
        )


def _spelling(copy: _Copy) -> tuple[bool, tuple[str, ...], tuple[int, ...]]:
    """Return whether a copy writes, the terms of its subscripts, and their constants."""
    terms = tuple([index.slope() for index in copy.indices])
    return copy.access.writes, terms, tuple([index.constant for index in copy.indices])


def _bank_at(
    partition: Partition, offsets: tuple[int, ...], shape: tuple[int, ...], terms: tuple[str, ...]
) -> tuple[int, ...]:
    """Return the bank of some constants. Added to other terms, they say nothing of a block."""
    bank: list[int] = []
    for axis, (kind, factor) in enumerate(partition):
        if kind == "cyclic":
            bank.append(offsets[axis] % factor)
        elif kind == "complete":
            bank.append(offsets[axis])
        elif kind == "block" and not terms[axis]:
            bank.append(offsets[axis] // max(-(-shape[axis] // factor), 1))
    return tuple(bank)


def _starts_a_run(loop: Loop, factor: int) -> list[Condition]:
    offset = loop.variable.minus(loop.lower[0])
    return [
        Constraint(offset, False),
        equal(combine(MOD, offset, constant(factor * loop.step)), ZERO),
    ]


def _plainly_apart(first: list[Expr], second: list[Expr]) -> bool:
    for one, other in zip(first, second, strict=True):
        if (
            one.atoms
            and other.atoms
            and one.atoms[0].kind == other.atoms[0].kind == MOD
            and len(one.atoms) == 1
        ):
            dividend, divisor = one.atoms[0].operands
            gap = combine(MOD, dividend.minus(other.atoms[0].operands[0]), divisor)
        else:
            gap = one.minus(other)
        if not gap.atoms and gap.constant:
            return True
    return False


def _partitions(shape: tuple[int, ...], banks: int) -> Iterator[Partition]:
    if not shape:
        yield from [()] if banks == 1 else []
        return
    for factor in [
        f for f in range(1, banks + 1) if banks % f == 0 and (shape[0] < 0 or f <= max(shape[0], 1))
    ]:
        kinds = ["none"] if factor == 1 else ["cyclic", "block"] if shape[0] > 0 else ["cyclic"]
        splits = (
            [Split("complete")] if factor == shape[0] else [Split(kind, factor) for kind in kinds]
        )
        for rest in _partitions(shape[1:], banks // factor):
            yield from [(split, *rest) for split in splits]


def smallest_partition(problem: BankProblem) -> Partition:
    """Return the partition with the fewest banks that has no conflict."""
    whole = math.prod(problem.shape) if min(problem.shape, default=0) >= 0 else _MAX_BANKS + 1
    for banks in range(1, min(whole, _MAX_BANKS) + 1):
        problem.check_deadline()
        for partition in _partitions(problem.shape, banks):
            if problem.is_free_of_conflicts(partition):
                axes = zip(partition, problem.shape, strict=True)
                return tuple([Split() if n == 1 and banks < whole else s for s, n in axes])
    raise LimitError(f"no partition into up to {_MAX_BANKS:,} banks is free of conflicts")
