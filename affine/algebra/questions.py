"""The operations on members that need the solver, and those that give names values."""

from __future__ import annotations

from typing import Any

from polyir.affine.algebra.matching import in_context, spread_over
from polyir.affine.algebra.members import Member
from polyir.affine.conditions import TRUE, AnyOf, Condition, all_of, equal
from polyir.affine.expr import constant, variable
from polyir.affine.isl.algebra import with_open_quantifiers, without_quantifiers
from polyir.affine.simplification import simplified
from polyir.affine.solve.rows import Columns, Row
from polyir.affine.solve.solver import Point, Solver
from polyir.affine.spaces import MLIR, Space, joined, renaming
from polyir.support.errors import SetError
from polyir.support.names import NameTable
from polyir.support.runtime import check_deadline


def _point_of(member: Member, solver: Solver) -> Point | None:
    return solver.find_point([with_open_quantifiers(member.condition, solver.deadline)])


def are_empty(members: list[Member], solver: Solver) -> bool:
    """Return whether no member has a point."""
    for member in members:  # noqa: SIM110 - a generator is slow when compiled
        if _point_of(member, solver) is not None:
            return False
    return True


def some_point(members: list[Member], solver: Solver) -> tuple[Space, Point] | None:
    """Return the first space that has a point, and the value there of each of its names."""
    for member in members:
        point = _point_of(member, solver)
        if point is not None:
            return member.space, {name: point.get(name, 0) for name in member.space.names()}
    return None


def simplified_members(
    members: list[Member], given: list[Member], is_single: bool, solver: Solver
) -> list[Member]:
    """Return each member in fewer words, where `given` holds in its space."""
    given = given if is_single else spread_over(given, members)
    found: list[Member] = []
    for each in members:
        member, context = in_context(each, given, is_single)
        space = member.space
        names = list(space.symbols + space.dims)
        if context is not TRUE:
            names += [name for name in context.variables() if name not in names]
        found.append(Member(space, simplified(member.condition, context, names, solver)))
        if len(members) > 1:
            check_deadline(solver.deadline)
    return found


def without_empty(members: list[Member]) -> list[Member]:
    """Return the members whose condition is not plainly false."""
    return [each for each in members if not _is_false(each.condition)]


def _is_false(condition: Condition) -> bool:
    return isinstance(condition, AnyOf) and not condition.parts


def fixed(member: Member, values: dict[str, int]) -> Member:
    """Return the member without the symbols that have values, and with such dimensions pinned."""
    space = member.space
    numbers = {name: constant(n) for name, n in values.items()}
    pins: list[Condition] = [equal(variable(d), numbers[d]) for d in space.dims if d in numbers]
    symbols = tuple([name for name in space.symbols if name not in values])
    condition = all_of([*pins, member.condition.substitute(numbers)])
    return Member(space.over(space.dims, symbols), condition)


def with_more_symbols(member: Member, names: tuple[str, ...]) -> Member:
    """Return a member in which these names are symbols, though they may have been dimensions."""
    space = member.space
    rest = space.without(list(names))
    return Member(rest.over(rest.dims, joined(space.symbols, names)), member.condition)


def tied_to_symbols(member: Member, names: tuple[str, ...]) -> Member:
    """Return a member in the same tuples, whose dimensions of these names equal new symbols."""
    old, made = member.space.dims, member.with_symbols(joined(member.space.symbols, names))
    ties: list[Condition] = [
        equal(value, variable(name)) for name, value in renaming(old, made.space.dims).items()
    ]
    return Member(made.space, all_of([*ties, member.condition]))


def counted(
    members: list[Member], symbols: tuple[str, ...], given: list[Member], solver: Solver
) -> Any:
    """Return the number of all the members' points. Those of the `symbols` in a tuple are fixed."""
    from polyir.affine.count.counting import count_sum

    parts: list[tuple[Condition, list[str]]] = []
    for member in members:
        dims = [name for name in member.space.dims if name not in symbols]
        parts.append((without_quantifiers(member.condition, solver.deadline), dims))
    context = without_quantifiers(_on_symbols(given, symbols), solver.deadline)
    return count_sum(parts, list(symbols), solver, context)


def _on_symbols(given: list[Member], symbols: tuple[str, ...]) -> Condition:
    if len(given) > 1:
        raise SetError("what is given must be one condition on the symbols, not a union")
    if not given:
        return TRUE
    space, condition = given[0].space, given[0].condition
    if space.notation == MLIR and len(space.symbols) == len(symbols):
        if set(space.symbols).isdisjoint(symbols):
            condition = condition.substitute(renaming(space.symbols, symbols))
    for name in condition.variables():
        if name not in symbols:
            raise SetError(f"what is given may only be about symbols, and '{name}' is none")
    return condition


def as_rows(member: Member, solver: Solver) -> list[tuple[tuple[str, ...], list[Row], list[Row]]]:
    """Return the columns, equalities and inequalities of disjoint pieces. Constants come last."""
    from polyir.affine.count.counting import disjoint_pieces

    names, found = member.space.names(), list[tuple[tuple[str, ...], list[Row], list[Row]]]()
    condition = simplified_members([member], [], True, solver)[0].condition
    for piece in disjoint_pieces([condition], solver):
        columns, table = Columns(piece, names), NameTable(names)
        quotients = [table.numbered("q", 0) for _ in range(columns.width - 1 - len(names))]
        equalities, inequalities = [[[*r[1:], r[0]] for r in rows] for rows in columns.rows()]
        found.append((tuple(names + quotients), equalities, inequalities))
    return found


def on_inputs(inputs: Space, given: list[Member]) -> list[Member]:
    """Return what `given` says of the inputs in a space, over their names."""
    if len(given) == 1 and given[0].space.fits_any():
        return given
    matches = [each for each in given if each.space.key() == inputs.key()]
    for each in matches:
        for name in each.condition.variables():
            if name in inputs.dims and name in each.space.symbols:
                raise SetError(
                    f"'{name}' is an input of the relation, but a symbol of what is given"
                )
    return [Member(inputs, each.over(inputs.dims)) for each in matches]
