"""Which accesses run at once, under which partition, and what follows for each array."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from time import monotonic
from typing import NamedTuple

from polyir.affine.conditions import Condition, Constraint
from polyir.affine.solve.solver import Solver
from polyir.analysis.loops.banks import BankProblem, Conflict, smallest_partition
from polyir.analysis.loops.dependences import describe_iteration
from polyir.analysis.loops.nest import Nest
from polyir.analysis.loops.parallelism import unknown_effects
from polyir.analysis.loops.trip_formulas import trips_of
from polyir.analysis.memory.accesses import Access
from polyir.analysis.memory.placement import Placement
from polyir.analysis.values.loop_view import Loop, user_name
from polyir.dialects.directives.loops import FULLY, Directives, FunctionDirectives
from polyir.dialects.directives.partitions import (
    PARTITION,
    Partition,
    Split,
    partition_in_type,
    partition_text,
)
from polyir.dialects.func.ops import argument_attributes
from polyir.dialects.hcl.handles import directive_kind
from polyir.ir.core import Op, Value, line_of
from polyir.ir.symbols import Symbols
from polyir.ir.traits import SYMBOL_TABLE
from polyir.ir.types import MEMREF
from polyir.support.errors import LimitError, SetError, UndecidedError
from polyir.support.runtime import seconds_until


class Banks(NamedTuple):
    """One array in one loop. `conflict` and `smallest` are None if that is unknown.

    A partition is text such as "none,cyclic:4", with an entry for each axis.
    """

    array: str
    line: int
    unroll: dict[str, int]
    ports: int
    partition: str
    conflict: bool | None
    witness: Conflict | None
    smallest: str | None
    reason: str


class Partitions:
    """The partitions of a file's arrays. Most files have none, and no array need be followed."""

    def __init__(self, root: Op, symbols: Symbols) -> None:
        self._placement = Placement(root, symbols)
        self._mentions: dict[Op, bool] = {}
        self._found: dict[Value, Partition | None] = {}

    def are_mentioned(self, function: Op) -> bool:
        """Return whether a partition may reach a function: calls stay in their symbol table."""
        table = function
        while not table.has(SYMBOL_TABLE) and (owner := table.parent_op()) is not None:
            table = owner
        if table not in self._mentions:
            self._mentions[table] = _mentions_a_partition(table)
        return self._mentions[table]

    def of(self, memref: Value, function: Op) -> Partition | None:
        """Return the partition of a memref, or None if no single one describes it."""
        if not self.are_mentioned(function):
            return (Split(),) * len(memref.type.shape or ())
        if memref not in self._found:
            is_settled = self._placement.is_settled(memref)
            self._found[memref] = self._placement.partition(memref) if is_settled else None
        return self._found[memref]


def _mentions_a_partition(table: Op) -> bool:
    """Return whether it has a schedule op, or an attribute or a type that spells a partition."""
    ops = table.walk()
    if any(map(directive_kind, {op.name: op for op in ops}.values())):
        return True
    if any(PARTITION in op.attributes for op in ops if op.attributes):
        return True
    arrays = [each for op in ops for each in op.results if each.type.shape is not None]
    for op in [op for op in ops if op.regions]:
        for block in op.blocks():
            arrays += [each for each in block.arguments if each.type.shape is not None]
            places = range(len(block.arguments))
            if any(PARTITION in argument_attributes(op, place) for place in places):
                return True
    return any(partition_in_type(each.type) is not None for each in arrays)


def bank_reports(
    nest: Nest,
    declared: Partitions,
    unroll: Mapping[str, int],
    ports: int,
    partitions: Mapping[str, Partition],
) -> list[Banks]:
    """Return a report for each array in each loop body.

    As a key, the empty name stands for every innermost loop, or for every array. The reports of
    one loop share the solver's time limit.
    """
    factors = _unroll_factors(nest, _loop_directives(nest), unroll)
    groups: dict[tuple[Loop, object], list[Access]] = {}
    for access in [each for each in nest.accesses if each.loops]:
        # Loops that are unrolled fully have become part of the body of the loop around them.
        rolled = [loop for loop in access.loops if factors.get(loop) != FULLY]
        groups.setdefault(((rolled or access.loops[:1])[-1], access.root), []).append(access)
    reports, seconds = list[Banks](), dict[Loop, float]()
    problems: dict[int, tuple[Loop, BankProblem]] = {}
    for (loop, _), group in groups.items():
        if not all(map(_is_on_stream, group)):
            partition = _partition(nest, group[0], partitions, declared)
            with _spending(nest.solver, seconds, loop):
                report, problem = _report(nest, loop, group, factors, ports, partition)
            if problem is not None:
                problems[len(reports)] = loop, problem
            reports.append(report)
    # The searches come last, so that a long one leaves no other array's conflict unknown.
    for place, (loop, problem) in problems.items():
        with _spending(nest.solver, seconds, loop):
            reports[place] = _with_smallest(reports[place], problem)
    return reports


@contextmanager
def _spending(solver: Solver, seconds: dict[Loop, float], loop: Loop) -> Iterator[None]:
    """Give the solver the `seconds` that a loop has left, and keep what remains of them."""
    solver.deadline = monotonic() + seconds.get(loop, solver.timeout)
    yield
    seconds[loop] = seconds_until(solver.deadline)


def _with_smallest(report: Banks, problem: BankProblem) -> Banks:
    try:
        return report._replace(smallest=partition_text(smallest_partition(problem)))
    except (UndecidedError, LimitError) as error:
        return report._replace(reason=report.reason or str(error))


def _is_on_stream(access: Access) -> bool:
    """Each stream of an array is a queue of its own, so there are no banks to share."""
    effect = access.effect
    return access.op.stream_access() is not None and (
        effect is None or effect.memref.type.kind != MEMREF
    )


def has_directives(nest: Nest, declared: Partitions) -> bool:
    """Return whether the file asks for a pipeline, an unrolling or a partition."""
    directives = _loop_directives(nest)
    if _unroll_factors(nest, directives, {}):
        return True
    if any(each.interval is not None for each in directives.values()):
        return True
    if not declared.are_mentioned(nest.function):
        return False
    found = [_partition(nest, each, {}, declared) for each in nest.accesses]
    return any(each is None or {*each} - {Split()} for each in found)


def _loop_directives(nest: Nest) -> dict[Loop, Directives]:
    """A loop without attributes has no directive, nor a name by which a schedule gives it one."""
    marked = [loop for loop in nest.loops if loop.op.extra_attributes()]
    if not marked:
        return {}
    directives = FunctionDirectives(nest.function)
    return {loop: directives.of(loop.op) for loop in marked}


def _unroll_factors(
    nest: Nest, directives: dict[Loop, Directives], given: Mapping[str, int]
) -> dict[Loop, int]:
    factors: dict[Loop, int] = {}
    if not directives and not given:
        return factors
    pipelined = {loop for loop, each in directives.items() if each.interval is not None}
    outer = {each for loop in nest.loops for each in loop.around[:-1]}
    for loop in nest.loops:
        is_in_pipeline = not pipelined.isdisjoint(loop.around[:-1])
        keys = [loop.name, user_name(loop.value.name), str(line_of(loop.op))]
        choices = [given.get(key) for key in (keys if loop in outer else [*keys, ""])]
        choices += [directives.get(loop, Directives()).unroll, FULLY if is_in_pipeline else None]
        factor = next((each for each in choices if each is not None), 1)
        if factor != 1:
            factors[loop] = factor
    return factors


def _partition(
    nest: Nest, access: Access, given: Mapping[str, Partition], declared: Partitions
) -> Partition | None:
    """Return the partition of an access's array, or None if no single one describes it."""
    base = access.elements.base if access.elements else None
    rank, name = (
        len(base.type.shape or ()) if base else 0,
        user_name(access.root.name.lstrip("@")),
    )
    found = given.get(name, given.get(""))
    if found is not None and len(found) != rank:
        if name in given and len(found) > 1:
            raise SetError(
                f"the partition of {name} has {len(found)} axes, but the array has {rank}"
            )
        found = (
            ((Split(),) * rank + found)[-rank:] if found != (Split("complete"),) else found * rank
        )
    if found is None and base is not None:
        found = declared.of(base, nest.function)
        if found is None:
            return None
    return (found or (Split(),) * rank)[:rank]


def _report(
    nest: Nest,
    loop: Loop,
    group: list[Access],
    wanted: dict[Loop, int],
    ports: int,
    partition: Partition | None,
) -> tuple[Banks, BankProblem | None]:
    """Return a report that lacks the smallest partition, and the problem if that can be sought."""
    array, text = group[0].root.name, "unknown" if partition is None else partition_text(partition)
    report = Banks(array, line_of(loop.op), {}, ports, text, None, None, None, "")
    try:
        unrolled = [each for access in group for each in access.loops if each in wanted]
        factors = {each: _factor(nest, each, wanted[each]) for each in dict.fromkeys(unrolled)}
        report = report._replace(unroll={each.name: factor for each, factor in factors.items()})
        if partition is None:
            raise UndecidedError(
                f"{array} is a view of a partitioned array, or its callers' partitions differ"
            )
        _require_affine(nest, loop, group, partition)
        problem = BankProblem(nest, group, factors, ports)
        witness = problem.conflict(partition)
        report = report._replace(conflict=witness is not None, witness=witness)
        if witness is not None:
            elements = ", ".join([str(list(element)) for element in witness.elements])
            report = report._replace(
                reason=f"at {describe_iteration(witness.iteration)}, {elements} share a bank"
            )
        return report, problem
    except (UndecidedError, LimitError) as error:
        return report._replace(reason=str(error)), None


def _factor(nest: Nest, loop: Loop, wanted: int) -> int:
    if not loop.step or len(loop.lower) > 1:
        raise UndecidedError(f"the loop on line {line_of(loop.op)} has no fixed start or step")
    trips = trips_of(nest, loop) if wanted == FULLY else wanted
    if not isinstance(trips, int):
        raise UndecidedError(f"the loop on line {line_of(loop.op)} cannot be unrolled fully")
    return max(trips, 1)


def _require_affine(nest: Nest, loop: Loop, group: list[Access], partition: Partition) -> None:
    blockers = nest.blockers_in(loop)
    passed = [op for op in blockers if any(each.type.shape is not None for each in op.operands)]
    if passed:
        raise UndecidedError(unknown_effects(passed[0]))
    for each in group:
        # A callee's accesses do not run at once with those of the loop.
        elements, first = each.elements if each.effect else None, group[0].elements
        if elements is None or first is None or elements.base.type.shape != first.base.type.shape:
            raise UndecidedError(f"which elements line {line_of(each.op)} touches is not known")
        places: list[Condition] = [Constraint(index, False) for index in elements.indices]
        if (
            not nest.is_affine(places)
            or elements.origin != first.origin
            or len(places) != len(partition)
        ):
            raise UndecidedError(f"the access on line {line_of(each.op)} is not affine")
        sizes = zip(partition, elements.base.type.shape or (), strict=True)
        if any(split.kind == "block" and size < 0 for split, size in sizes):
            raise UndecidedError("a block partition needs a static size")
