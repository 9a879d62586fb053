"""The algebra of relations, on single members. Each operation only rearranges conditions."""

from __future__ import annotations

from typing import Final

from polyir.affine.algebra.matching import align, may_match, require_unambiguous, warn_if_by_name
from polyir.affine.algebra.members import Member, notation_of
from polyir.affine.conditions import FALSE, Condition, all_of, any_of, at_least, equal, less_than
from polyir.affine.expr import variable
from polyir.affine.quantifiers import exists
from polyir.affine.spaces import (
    BARE,
    ISL,
    NO_TUPLE,
    Space,
    TupleSpace,
    distinct,
    joined,
    renaming,
    space_of,
)
from polyir.support.errors import SetError

INPUT: Final = 0
OUTPUT: Final = 1
_LISTS_OF_HIDDEN: Final[dict[int, tuple[str, ...]]] = {}


def _hidden(count: int) -> tuple[str, ...]:
    """Return names that no free variable has."""
    if count not in _LISTS_OF_HIDDEN:
        _LISTS_OF_HIDDEN[count] = tuple([f"?c{k}" for k in range(count)])
    return _LISTS_OF_HIDDEN[count]


def dims_of(space: Space, side: int) -> tuple[str, ...]:
    """Return the names of a relation's inputs or outputs."""
    return space.dims[: space.inputs] if side == INPUT else space.dims[space.inputs :]


def side_of(space: Space, side: int) -> Space:
    """Return the space of a relation's inputs or outputs."""
    return space_of(dims_of(space, side), space.symbols, (space.sides()[side],), space.notation)


def tuple_of(space: Space) -> TupleSpace:
    """Return a set's tuple."""
    if space.label == NO_TUPLE:
        raise SetError("this set has only symbols; write '[]' for a tuple without dimensions")
    sides = space.written_sides()
    return sides[0] if len(sides) == 1 else TupleSpace("", len(space.dims))


def projected(pairs: Member, side: int) -> Member:
    """Return the domain or the range."""
    others = list(dims_of(pairs.space, 1 - side))
    return Member(side_of(pairs.space, side), exists(others, pairs.condition))


def inverse(pairs: Member) -> Member:
    """Return the relation with its inputs and outputs exchanged."""
    space, sides = pairs.space, pairs.space.sides()
    dims = dims_of(space, OUTPUT) + dims_of(space, INPUT)
    made = space_of(dims, space.symbols, (sides[1], sides[0]), space.notation)
    return Member(made, pairs.condition)


def restricted(pairs: Member, points: Member, side: int) -> Member:
    """Return the pairs whose input, or output, is among the points."""
    space, theirs = pairs.space, points.space
    ours, own = space.sides()[side], dims_of(space, side)
    if theirs.label == NO_TUPLE or (theirs.notation == ISL and ours.is_same(tuple_of(theirs))):
        pairs = pairs.with_symbols(joined(space.symbols, theirs.symbols))
        inside = points.over(dims_of(pairs.space, side)[: len(theirs.dims)])
        return Member(pairs.space, all_of([inside, pairs.condition]))
    if theirs.notation != BARE and not may_match(ours, space, tuple_of(theirs), theirs):
        return Member(space, FALSE)
    for name in theirs.dims if theirs.notation == BARE else ():
        if name in dims_of(space, 1 - side):
            kinds = ("input", "output") if side == INPUT else ("output", "input")
            raise SetError(
                f"a condition on {kinds[0]}s cannot use the {kinds[1]} '{name}'; use '&'"
            )
    merged, values = align(side_of(space, side), theirs, True)
    if len(merged.dims) != len(own):
        raise SetError(f"the set has more dimensions than [{', '.join(own)}]")
    warn_if_by_name(side_of(space, side), theirs, values)
    pairs = pairs.with_symbols(merged.symbols)
    return Member(pairs.space, all_of([points.condition.substitute(values), pairs.condition]))


def _meet(first: Space, one: int, second: Space, other: int) -> bool:
    """Return whether a side of one relation has the tuple of a side of another."""
    ours, theirs = first.sides()[one], second.sides()[other]
    if not may_match(ours, first, theirs, second):
        return False
    if ours.size != theirs.size:
        kinds = ["outputs" if side == OUTPUT else "inputs" for side in (one, other)]
        verb = "feed" if one != other else "stand beside"
        raise SetError(f"{ours.size} {kinds[0]} cannot {verb} {theirs.size} {kinds[1]}")
    return True


def _paired_space(
    first: Space, second: Space, wishes: tuple[str, ...], sides: tuple[TupleSpace, ...]
) -> Space:
    symbols = joined(first.symbols, second.symbols)
    return space_of(distinct(wishes, symbols), symbols, sides, notation_of(first, second))


def composed(inner: Member, outer: Member) -> Member:
    """Return `inner` followed by `outer`."""
    first, second = inner.space, outer.space
    wishes = dims_of(first, INPUT) + dims_of(second, OUTPUT)
    space = _paired_space(first, second, wishes, (first.sides()[INPUT], second.sides()[OUTPUT]))
    if not _meet(first, OUTPUT, second, INPUT):
        return Member(space, FALSE)
    middle = _hidden(second.inputs)
    before = inner.over(dims_of(space, INPUT) + middle)
    after = outer.over(middle + dims_of(space, OUTPUT))
    return Member(space, exists(list(middle), all_of([before, after])))


def _nested(first: TupleSpace, second: TupleSpace) -> TupleSpace:
    return TupleSpace("", first.size + second.size, (first, second))


def product(first: Member, second: Member) -> Member:
    """Return `[A -> B]` for two sets, and `[A -> C] -> [B -> D]` for `A -> B` and `C -> D`."""
    one, other = first.space, second.space
    if one.inputs < 0:
        sides: tuple[TupleSpace, ...] = (_nested(tuple_of(one), tuple_of(other)),)
        space = _paired_space(one, other, one.dims + other.dims, sides)
        ours, theirs = space.dims[: len(one.dims)], space.dims[len(one.dims) :]
    else:
        sides = tuple([_nested(one.sides()[k], other.sides()[k]) for k in (INPUT, OUTPUT)])
        inputs = dims_of(one, INPUT) + dims_of(other, INPUT)
        wishes = inputs + dims_of(one, OUTPUT) + dims_of(other, OUTPUT)
        space = _paired_space(one, other, wishes, sides)
        inputs, outputs = dims_of(space, INPUT), dims_of(space, OUTPUT)
        count = len(one.dims) - one.inputs
        ours, theirs = (
            inputs[: one.inputs] + outputs[:count],
            inputs[one.inputs :] + outputs[count:],
        )
    return Member(space, all_of([first.over(ours), second.over(theirs)]))


def range_product(first: Member, second: Member) -> Member:
    """Return `A -> [B -> C]` for `A -> B` and `A -> C`."""
    one, other = first.space, second.space
    shared = other.sides()[INPUT] if one.sides()[INPUT].is_plain() else one.sides()[INPUT]
    is_met = _meet(one, INPUT, other, INPUT)
    sides = shared if is_met else one.sides()[INPUT], _nested(one.sides()[1], other.sides()[1])
    space = _paired_space(one, other, one.dims + dims_of(other, OUTPUT), sides)
    if not is_met:
        return Member(space, FALSE)
    ours, theirs = space.dims[: len(one.dims)], dims_of(space, INPUT) + space.dims[len(one.dims) :]
    return Member(space, all_of([first.over(ours), second.over(theirs)]))


def domain_product(first: Member, second: Member) -> Member:
    """Return `[A -> B] -> C` for `A -> C` and `B -> C`."""
    return inverse(range_product(inverse(first), inverse(second)))


def wrapped(pairs: Member) -> Member:
    """Return the set `[A -> B]` of a relation's pairs."""
    sides = pairs.space.sides()
    return pairs.with_sides((_nested(sides[0], sides[1]),))


def unwrapped(points: Member) -> Member | None:
    """Return the relation whose pairs a set holds, or None if its tuple is not nested."""
    sides = points.space.sides()
    parts = sides if len(sides) == 2 else sides[0].parts
    return points.with_sides(parts) if parts else None


def flattened(member: Member) -> Member:
    """Return the member without nesting. A nested tuple loses its name, as in isl."""
    sides = member.space.written_sides()
    return member.with_sides(tuple([TupleSpace("", s.size) if s.parts else s for s in sides]))


def _all_equal(first: tuple[str, ...], second: tuple[str, ...]) -> list[Condition]:
    return [equal(variable(second[k]), variable(name)) for k, name in enumerate(first)]


def identity(points: Member) -> Member:
    """Return the relation that takes each point of a set to itself."""
    own, side = points.space, tuple_of(points.space)
    outputs = tuple([f"d{side.size + k}" for k in range(side.size)])
    space = _paired_space(own, own, own.dims + outputs, (side, side))
    same = _all_equal(dims_of(space, INPUT), dims_of(space, OUTPUT))
    return Member(space, all_of([*same, points.over(dims_of(space, INPUT))]))


def deltas(pairs: Member) -> Member | None:
    """Return the differences of outputs and inputs, or None if those have different tuples."""
    space, sides = pairs.space, pairs.space.sides()
    if not sides[0].is_same(sides[1]):
        return None
    names, hidden = dims_of(space, INPUT), _hidden(space.inputs)
    values = renaming(names, hidden)
    for index, name in enumerate(dims_of(space, OUTPUT)):
        values[name] = variable(hidden[index]).plus(variable(names[index]))
    return Member(side_of(space, INPUT), exists(list(hidden), pairs.condition.substitute(values)))


def _precedes(first: tuple[str, ...], second: tuple[str, ...], or_equals: bool) -> Condition:
    """Return the condition that one list of variables is lexicographically less than another."""
    found: Condition = all_of([]) if or_equals else FALSE
    ways: list[Condition] = []
    ties = _all_equal(first, second)
    for index, name in enumerate(first):
        one, other = variable(name), variable(second[index])
        is_weak = or_equals and index == len(first) - 1
        ways.append(
            all_of([*ties[:index], at_least(other, one) if is_weak else less_than(one, other)])
        )
    return any_of(ways) if ways else found


def ordered(first: Member, second: Member, is_less: bool, or_equals: bool) -> Member:
    """Return the pairs of points in lexicographic order; of relations, inputs by their outputs."""
    one, other = first.space, second.space
    if one.inputs < 0:
        sides = tuple_of(one), tuple_of(other)
        space = _paired_space(one, other, one.dims + other.dims, sides)
        if not may_match(sides[0], one, sides[1], other):
            return Member(space, FALSE)
        if sides[0].size != sides[1].size:
            raise SetError(f"{one.header()} and {other.header()} have no lexicographic order")
        ours, theirs, hidden = dims_of(space, INPUT), dims_of(space, OUTPUT), list[str]()
        conditions = [first.over(ours), second.over(theirs)]
    else:
        wishes = dims_of(one, INPUT) + dims_of(other, INPUT)
        space = _paired_space(one, other, wishes, (one.sides()[INPUT], other.sides()[INPUT]))
        if not _meet(one, OUTPUT, other, OUTPUT):
            return Member(space, FALSE)
        count = len(one.dims) - one.inputs
        hidden = list(_hidden(2 * count))
        ours, theirs = tuple(hidden[:count]), tuple(hidden[count:])
        conditions = [first.over(dims_of(space, INPUT) + ours)]
        conditions.append(second.over(dims_of(space, OUTPUT) + theirs))
    order = _precedes(ours, theirs, or_equals) if is_less else _precedes(theirs, ours, or_equals)
    return Member(space, exists(hidden, all_of([*conditions, order])))


def clashes(members: list[Member], side: int) -> list[Member]:
    """Return sets that are all empty just if no two pairs differ on this side alone."""
    groups: dict[str, list[Member]] = {}
    found: list[Member] = []
    for first in [each if side == INPUT else inverse(each) for each in members]:
        group = groups.setdefault(first.space.sides()[OUTPUT].key(), [])
        group.append(first)
        for second in group:
            own, twins = dims_of(first.space, INPUT), _hidden(second.space.inputs)
            both = [first.condition, second.over(twins + dims_of(first.space, OUTPUT))]
            if second is first:
                both.append(all_of(_all_equal(own, twins)).negated())
            found.append(Member(first.space, all_of(both)))
    return found


def pairs_of(
    first: list[Member], second: list[Member], sides: tuple[int, int] | None
) -> list[tuple[Member, Member]]:
    """Return the pairs of members that have the same tuple at these positions, or else all."""
    if sides is None:
        return [(ours, theirs) for ours in first for theirs in second]
    partners: dict[str, list[Member]] = {}
    for member in second:
        partners.setdefault(member.space.written_sides()[sides[1]].key(), []).append(member)
    return [
        (ours, theirs)
        for ours in first
        for theirs in partners.get(ours.space.written_sides()[sides[0]].key(), [])
    ]


def all_restricted(members: list[Member], points: list[Member], side: int) -> list[Member]:
    """Return the pairs of a union whose input, or output, is among the points of a union."""
    if len(points) == 1 and points[0].space.fits_any():
        require_unambiguous(points[0].space, [side_of(each.space, side) for each in members])
        pairs = [(member, points[0]) for member in members]
    else:
        pairs = pairs_of(members, points, (side, 0))
    return [restricted(ours, theirs, side) for ours, theirs in pairs]


def by_input(members: list[Member]) -> list[list[Member]]:
    """Return the members in groups with one input tuple, whose names all in a group share."""
    groups: dict[str, list[Member]] = {}
    for member in members:
        space = member.space
        group = groups.setdefault(space.sides()[INPUT].key(), [])
        inputs = dims_of(group[0].space if group else space, INPUT)
        dims = distinct(inputs + dims_of(space, OUTPUT), space.symbols)
        group.append(Member(space.over(dims, space.symbols), member.over(dims)))
    return list(groups.values())
