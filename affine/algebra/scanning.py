"""Loops that visit the points of a union in the order of a schedule. isl makes the loops."""

from __future__ import annotations

from polyir.affine.algebra import matching, questions, relations
from polyir.affine.algebra.loop_text import LANGUAGES, write_loops
from polyir.affine.algebra.members import Member, united
from polyir.affine.algebra.relations import INPUT, OUTPUT
from polyir.affine.conditions import TRUE, all_of, equal
from polyir.affine.expr import ZERO, constant, variable
from polyir.affine.isl.gateway import call_isl
from polyir.affine.isl.unions import UnionText
from polyir.affine.quantifiers import exists
from polyir.affine.solve.solver import Solver
from polyir.affine.spaces import ISL, NO_TUPLE, TupleSpace, space_of
from polyir.support.errors import ArgumentValueError, SetError, UnboundedError


def scanned(
    members: list[Member], schedule: list[Member] | None, language: str, solver: Solver
) -> str:
    """Return the loops' text. A relation's pairs count as points."""
    if language not in LANGUAGES:
        raise ArgumentValueError(f"the language is 'c' or 'python', not {language!r}")
    points = [_as_statement(member) for member in members]
    if schedule is None:
        timed = [_without_time(member) for member in points]
    else:
        if len(points) == 1 == len(schedule) and not _are_typed(points + schedule):
            points, schedule = _in_one_tuple(points[0], schedule[0])
        timed = _scheduled(points, schedule, solver)
    symbols, timed = united((), timed)
    numbers = {member.space.key(): number for number, member in enumerate(points)}
    ranks = [relations.dims_of(member.space, OUTPUT) for member in timed]
    sizes = max(map(len, ranks), default=0), max([m.space.inputs for m in timed], default=0)
    timed = [_in_full(each, numbers[each.space.sides()[INPUT].key()], *sizes) for each in timed]
    text = UnionText(symbols, solver.deadline)
    tree = call_isl("loops", (text.write(timed),), solver.deadline)
    if tree is None:
        raise UnboundedError("the set is unbounded, so no loops visit all of it")
    return write_loops(tree, symbols, text.tuples, language)


def _as_statement(member: Member) -> Member:
    if member.space.inputs >= 0:
        return relations.wrapped(member)
    return member.with_sides((TupleSpace("", 0),)) if member.space.label == NO_TUPLE else member


def _without_time(points: Member) -> Member:
    return points.with_sides((relations.tuple_of(points.space), TupleSpace("", 0)))


def _in_one_tuple(points: Member, schedule: Member) -> tuple[list[Member], list[Member]]:
    """Return both with the same tuple for the points, if one has a flat one that stands for any."""
    side, (own, time) = relations.tuple_of(points.space), schedule.space.sides()
    if side.is_plain() and points.space.notation != ISL:
        everywhere = relations.restricted(Member(schedule.space, TRUE), points, INPUT)
        side = TupleSpace("", own.size)
        points = relations.projected(everywhere, INPUT).with_sides((side,))
    elif not own.is_plain() or own.size != side.size or schedule.space.notation == ISL:
        side = own
    return [points], [schedule.with_sides((side, time))]


def _scheduled(points: list[Member], schedule: list[Member], solver: Solver) -> list[Member]:
    """Return the schedule on the points, each of which must have just one time."""
    points = united((), points)[1]
    timed = relations.all_restricted(united((), schedule)[1], points, INPUT)
    names = sorted({member.space.sides()[OUTPUT].name for member in timed})
    if len(names) > 1:
        raise SetError(
            f"the times {names[0]}[...] and {names[1]}[...] have no order; name them alike"
        )
    domain = united((), [relations.projected(member, INPUT) for member in timed])[1]
    _refuse(matching.combine_unions(points, domain, matching.FIRST_ONLY), "no time", solver)
    clashes = relations.clashes(united((), timed)[1], OUTPUT)
    sets = [Member(relations.side_of(each.space, OUTPUT), each.condition) for each in clashes]
    _refuse(sets, "more than one time", solver)
    return timed


def _are_typed(members: list[Member]) -> bool:
    return all(member.space.notation == ISL for member in members)


def _refuse(points: list[Member], what: str, solver: Solver) -> None:
    found = questions.some_point(points, solver)
    if found is not None:
        space, point = found
        where = space.over(tuple([str(point[name]) for name in space.dims]), ()).header()
        values = ", ".join([f"{name}={point[name]}" for name in space.symbols])
        raise SetError(f"the schedule gives {where} {what}" + (f" at {values}" if values else ""))


def _in_full(timed: Member, number: int, rank: int, depth: int) -> Member:
    """Pad the times to one `rank`. The statement's number and its dimensions then break ties."""
    space = timed.space
    inputs, outputs = relations.dims_of(space, INPUT), relations.dims_of(space, OUTPUT)
    values = [*map(variable, outputs), *[ZERO] * (rank - len(outputs)), constant(number)]
    values += [*map(variable, inputs), *[ZERO] * (depth - len(inputs))]
    names = tuple([f"?t{k}" for k in range(len(values))])
    same = [equal(variable(name), value) for name, value in zip(names, values, strict=True)]
    sides = space.sides()[INPUT], TupleSpace("?time", len(names))
    condition = exists(list(outputs), all_of([*same, timed.condition]))
    return Member(space_of(inputs + names, space.symbols, sides), condition)
