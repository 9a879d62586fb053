"""What `polyir.analyze` returns. Each answer is worked out when it is first asked for."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property
from time import monotonic
from typing import Any

from polyir.affine.arguments import new_solver
from polyir.affine.integer_set import IntegerSet
from polyir.affine.relation import Relation
from polyir.analysis.callers import Callers
from polyir.analysis.loops import domains, parallelism
from polyir.analysis.loops.bank_reports import Banks, Partitions, bank_reports, has_directives
from polyir.analysis.loops.bounds import Bounds, BoundsChecker, may_stray
from polyir.analysis.loops.calls import LinkedNests
from polyir.analysis.loops.carried import Carried, all_dependences
from polyir.analysis.loops.dependences import Dependence, carried_value
from polyir.analysis.loops.nest import Nest
from polyir.analysis.loops.parallelism import Legality, runs_twice, unknown_effects
from polyir.analysis.loops.trip_formulas import VaryingTrips, trip_formula, trips_of
from polyir.analysis.memory.accesses import Access
from polyir.analysis.memory.aliasing import Aliasing
from polyir.analysis.values.assumptions import Assumptions
from polyir.analysis.values.loop_view import Loop, user_name
from polyir.api.analysis_display import analysis_display
from polyir.dialects.directives.partitions import read_partition
from polyir.ir.core import Op, line_of
from polyir.ir.symbols import Symbols, defined_functions, defines_function, symbol_name
from polyir.support.display import Display, displayed
from polyir.support.errors import LimitError, SetError, UndecidedError, UnknownNameError


class _Timed:
    """Something whose answers share one time limit, whenever they are asked for."""

    _nest: Nest
    _seconds_spent = 0.0

    def _start_clock(self) -> None:
        solver, self._started = self._nest.solver, monotonic()
        solver.deadline = self._started + solver.timeout - self._seconds_spent

    def _stop_clock(self) -> None:
        self._seconds_spent += monotonic() - self._started


@displayed
class LoopAnalysis(_Timed):
    """One induction variable of a loop. None is an unknown answer, and `reason` says why."""

    def __init__(self, nest: Nest, loop: Loop) -> None:
        self._nest, self._loop = nest, loop
        self.name = loop.name
        self.line = line_of(loop.op)
        self.depth = len(loop.around) - 1

    def __repr__(self) -> str:
        return f"<loop {self.name} on line {self.line}>"

    def _display(self) -> Display:
        return analysis_display(f"Loop {self.name}", [self], [])

    @cached_property
    def _carried(self) -> Carried:
        self._start_clock()
        carried = Carried(self._nest, self._loop, self._nest.solver.deadline)
        self._stop_clock()
        return carried

    @cached_property
    def trip_count(self) -> Any:
        """Its trip count: an int, or a sympy formula in outer induction variables and arguments."""
        return self._trips(trip_formula)

    def _trips(self, spell: Callable[[Nest, Loop, VaryingTrips], Any]) -> Any:
        self._start_clock()
        try:
            try:
                trips = trips_of(self._nest, self._loop)
            finally:
                self._stop_clock()  # Importing sympy is not this loop's work.
            if isinstance(trips, VaryingTrips):
                return spell(self._nest, self._loop, trips)
            return trips
        except (UndecidedError, LimitError):
            return None

    @property
    def domain(self) -> IntegerSet:
        """Its iterations, with those of the loops around it."""
        own = [each for each in self._nest.loops if each.op is self._loop.op]
        dims = [each.name for each in self._loop.around]
        points = domains.domain_of(self._nest, self._loop.inside.conditions, own[-1].around)
        return points.project(points.dims[: len(dims)])

    @property
    def parallel(self) -> bool | None:
        """Whether it carries no dependence."""
        carried = self._carried
        return False if carried.nearest else None if carried.doubt or carried.alias_doubt else True

    @property
    def reduction(self) -> bool | None:
        """Whether it carries dependences, and all are accumulations by one associative op."""
        carried = self._carried
        if carried.nearest and not carried.only_reductions:
            return False
        return None if carried.doubt or carried.alias_doubt else carried.nearest is not None

    @property
    def min_distance(self) -> int | None:
        """The fewest iterations between the ends of a dependence; also None if it is parallel."""
        carried = self._carried
        is_sure = carried.distance == 1 or not (carried.doubt or carried.alias_doubt)
        return carried.distance if is_sure else None

    @property
    def dependence(self) -> Dependence | None:
        """The nearest dependence that it is proved to carry."""
        return self._carried.nearest

    @property
    def reason(self) -> str:
        """That dependence, and any doubt, in words."""
        carried = self._carried
        parts = [str(carried.nearest or ""), carried.doubt]
        if carried.alias_doubt and not carried.doubt:
            is_reduction = carried.nearest is not None and carried.only_reductions
            serial = "a reduction" if is_reduction else f"of distance {carried.distance}"
            gain = serial if carried.nearest else "parallel"
            if is_reduction or carried.distance != 1:
                parts.append(f"{carried.alias_doubt}; with --noalias it is {gain}")
        return "; ".join([part for part in parts if part])


@displayed
class AccessAnalysis(_Timed):
    """One load or store."""

    def __init__(self, nest: Nest, access: Access, checker: BoundsChecker) -> None:
        assert access.effect is not None
        self._nest, self._access, self._checker = nest, access, checker
        self.line = line_of(access.op)
        self.array = access.effect.memref.name
        self.writes = access.writes
        self._verdict: Bounds | None = None

    def __repr__(self) -> str:
        return f"<{'store to' if self.writes else 'load from'} {self.array} on line {self.line}>"

    def _display(self) -> Display:
        return analysis_display(f"Access to {self.array}", [], [self])

    @property
    def _bounds(self) -> Bounds:
        if self._verdict is None:
            self._start_clock()
            self._verdict = self._checker.check(self._access)
            self._stop_clock()
        return self._verdict

    @property
    def in_bounds(self) -> bool | None:
        """Whether it stays in its array. False holds whatever the arguments are; None is maybe."""
        return self._bounds.in_bounds

    @property
    def witness(self) -> dict[str, int] | None:
        """An iteration, and arguments, with which it leaves its array."""
        return self._bounds.witness

    @property
    def precondition(self) -> IntegerSet | None:
        """The arguments with which it stays in bounds, where it depends on them."""
        return self._bounds.precondition

    @property
    def reason(self) -> str:
        """Why it is not, or may not be, in bounds."""
        return self._bounds.reason

    @property
    def domain(self) -> IntegerSet:
        """The iterations in which it runs. Conditions on data are taken to hold."""
        return domains.domain_of(self._nest, self._access.facts.conditions, self._access.loops)

    @property
    def relation(self) -> Relation | None:
        """The relation from its iterations to the elements that it touches, or may touch."""
        return domains.relation_of(self._nest, self._access)

    @cached_property
    def execution_count(self) -> Any:
        """How often it runs in one call: an int, a sympy formula in the arguments, or None."""
        access = self._access
        if access.irregular or not self._nest.is_affine(access.facts.conditions):
            return None
        seconds = self._nest.solver.timeout - self._seconds_spent
        self._start_clock()
        try:
            return self.domain.count(timeout=seconds) if seconds > 0 else None
        except (UndecidedError, SetError, LimitError):
            return None
        finally:
            self._stop_clock()


@displayed
class FunctionAnalysis:
    """The loops, accesses and dependences of one function.

    A loop is given by its object, its line, its `loop_name` or its induction variable's name.
    """

    def __init__(self, nest: Nest, checker: BoundsChecker, partitions: Partitions) -> None:
        self._nest, self._partitions = nest, partitions
        self.name = symbol_name(nest.function)
        self.loops = [LoopAnalysis(nest, loop) for loop in nest.loops]
        single = {
            (each.op, each.effect.memref, each.effect.may_overrun): each
            for each in nest.accesses
            if each.effect and may_stray(each)
        }
        self.accesses = [AccessAnalysis(nest, access, checker) for access in single.values()]

    def __repr__(self) -> str:
        return f"<analysis of @{self.name}>"

    def _display(self) -> Display:
        return analysis_display(f"@{self.name}", self.loops, self.accesses)

    @cached_property
    def _dependences(self) -> list[Dependence | str]:
        nest, found = self._nest, list[Dependence | str]()
        nest.solver.restart_clock()
        try:
            found += [d for loop in nest.loops if (d := carried_value(loop)) and runs_twice(loop)]
            found += [unknown_effects(op) for op in nest.blockers]
            found.extend(all_dependences(nest))
        except (UndecidedError, LimitError) as error:
            found.append(str(error))
        return found

    @property
    def dependences(self) -> list[Dependence]:
        """The dependences that are proved. The list is complete if there are no `doubts`."""
        return [each for each in self._dependences if isinstance(each, Dependence)]

    @property
    def doubts(self) -> list[str]:
        """Why there may be more dependences."""
        return list(dict.fromkeys([each for each in self._dependences if isinstance(each, str)]))

    def loop(self, which: LoopAnalysis | str | int) -> LoopAnalysis:
        """Return the loop that answers to `which`. Raises SetError unless exactly one does."""
        if which in self.loops and isinstance(which, LoopAnalysis):
            return which
        return self.loops[self._nest.loops.index(self._nest.find_loop(which))]

    def _band(self, loops: tuple[LoopAnalysis | str | int, ...]) -> tuple[Loop, ...]:
        return parallelism.band_of([self.loop(each)._loop for each in loops])

    def can_interchange(
        self, first: LoopAnalysis | str | int, second: LoopAnalysis | str | int
    ) -> Legality:
        """Return whether two loops of a perfect nest may change places."""
        return parallelism.can_interchange(self._nest, self._band((first, second)))

    def can_tile(self, *loops: LoopAnalysis | str | int) -> Legality:
        """Return whether these loops of a perfect nest, and those between, tile at any size."""
        return parallelism.can_tile(self._nest, self._band(loops))

    def can_unroll_and_jam(self, loop: LoopAnalysis | str | int, factor: int) -> Legality:
        """Return whether `factor` iterations may go through the loops in its body together."""
        if factor < 1:
            raise SetError(f"the factor must be positive, not {factor}")
        return parallelism.can_unroll_and_jam(self._nest, self.loop(loop)._loop, int(factor))

    def _has_bank_directives(self) -> bool:
        return has_directives(self._nest, self._partitions)

    def banks(
        self,
        *,
        unroll: int | Mapping[str, int] | None = None,
        ports: int = 2,
        partition: str | Mapping[str, str] | None = None,
    ) -> list[Banks]:
        """Return a report for each array in each loop body.

        The arguments override the file's directives. One `unroll` factor is for every innermost
        loop, and 0 unrolls fully. One `partition`, such as "cyclic:4", is for the last axis of
        every array. A mapping goes by name.
        """
        factors = {} if unroll is None else unroll if isinstance(unroll, Mapping) else {"": unroll}
        texts = {"": partition} if isinstance(partition, str) else partition or {}
        if ports < 1 or min(factors.values(), default=0) < 0:
            raise SetError("the number of ports must be positive, and no unroll factor negative")
        partitions = {_key(name): read_partition(text) for name, text in texts.items()}
        by_name = {_key(name): int(factor) for name, factor in factors.items()}
        return bank_reports(self._nest, self._partitions, by_name, int(ports), partitions)


def analyze_functions(
    root: Op,
    noalias: bool,
    assume: tuple[str, ...],
    timeout: float,
    top: str | None = None,
    chosen: list[Op] | None = None,
) -> list[FunctionAnalysis]:
    """Return the analysis of each function with a body, or of some whole `call_groups`."""
    if top is not None and not defines_function(root, top):
        raise UnknownNameError(f"no function with a body is called '{top}'")
    symbols, solver = Symbols(root, top), new_solver(timeout)
    callers = Callers(symbols, solver, Assumptions(assume, root).in_terms_of)
    linked = LinkedNests(Aliasing(symbols, noalias), solver, callers.in_terms_of)
    nests = [linked.of(op) for op in (defined_functions(root) if chosen is None else chosen)]
    checkers, partitions = dict[Op, BoundsChecker](), Partitions(root, symbols)
    return [FunctionAnalysis(nest, BoundsChecker(nest, checkers), partitions) for nest in nests]


def _key(name: object) -> str:
    text = str(name)
    return text if not text or text.isdigit() else user_name(text.lstrip("@"))
