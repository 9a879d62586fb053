"""How the spaces of two sets correspond, and the Boolean operations that rest on that.

Tuples with a name, nesting or an arrow correspond by position, and only to the same tuples.
Flat sets correspond by the names of their dimensions. A flat tuple that nobody typed in isl's
notation stands for any tuple.
"""

from __future__ import annotations

from typing import Final

from polyir.affine.algebra.members import Member, notation_of
from polyir.affine.conditions import FALSE, TRUE, Condition, all_of, any_of
from polyir.affine.expr import Expr
from polyir.affine.spaces import (
    BARE,
    ISL,
    MLIR,
    NO_TUPLE,
    Space,
    TupleSpace,
    are_same,
    distinct,
    is_made_up,
    joined,
    renaming,
    space_of,
)
from polyir.support.errors import SetError, SpaceWarning
from polyir.support.runtime import warn_caller

# The Boolean operations, as the public classes name them in a call.
BOTH: Final = "&"
EITHER: Final = "|"
FIRST_ONLY: Final = "-"
SECOND_ONLY: Final = "<"
ONE_ONLY: Final = "^"


def align(first: Space, second: Space, by_position: bool = False) -> tuple[Space, dict[str, Expr]]:
    """Return a space for both, and the substitution that moves the second's variables into it.

    Names decide. Positions decide only between tuples of one length whose names do not
    contradict them, such as `[i, j]` and `[d0, d1]`; or, as in isl, if neither space is plain.
    """
    if first.notation == BARE or second.notation == BARE:
        return _with_open(first, second), {}
    dims, symbols, values = first.dims, second.symbols, dict[str, Expr]()
    by_position = by_position or not (first.is_plain() or second.is_plain())
    is_in_order = len(dims) == len(second.dims) and (
        by_position or _pair_by_position(dims, second.dims) or _only_fit_by_position(first, second)
    )
    if is_in_order:
        values = renaming(second.dims, first.dims)
    elif set(first.dims) < set(second.dims):
        dims = second.dims
    elif not set(second.dims) <= set(first.dims):
        one, other = ", ".join(first.dims), ", ".join(second.dims)
        raise SetError(f"the dimensions [{one}] and [{other}] do not correspond; name them alike")
    if MLIR in (first.notation, second.notation) and _pair_by_position(first.symbols, symbols):
        values.update(renaming(symbols, first.symbols))
        symbols = first.symbols
    symbols = joined(first.symbols, symbols)
    for name in symbols:
        if name in dims:
            raise SetError(f"'{name}' is a dimension of one set and a symbol of the other")
    # The result keeps the tuples of whichever has some, so that a later mismatch shows.
    is_gained = first.is_plain() and second.inputs < 0 and is_in_order and not second.fits_any()
    kept = second if dims != first.dims or is_gained or first.fits_any() else first
    return Space(dims, symbols, first.notation, kept.label, kept.inputs, kept.tuples), values


def _pair_by_position(first: tuple[str, ...], second: tuple[str, ...]) -> bool:
    if len(first) != len(second):
        return False
    return all(name == first[index] or name not in first for index, name in enumerate(second))


def _only_fit_by_position(first: Space, second: Space) -> bool:
    """Return whether tuples such as `[i, 0]` and `[0, i]` lack the names to correspond by."""
    is_typed = first.notation == ISL and second.notation == ISL
    odd = set(first.dims) ^ set(second.dims)
    return is_typed and any(is_made_up(name) for name in odd)


def _with_open(first: Space, second: Space) -> Space:
    if first.notation == second.notation:
        symbols = joined(first.symbols, second.symbols)
        dims = tuple([name for name in joined(first.dims, second.dims) if name not in symbols])
        return Space(dims, symbols, BARE)
    closed, open_ = (second, first) if first.notation == BARE else (first, second)
    extra = tuple([name for name in open_.names() if name not in closed.dims])
    symbols = joined(closed.symbols, extra)
    return closed.over(closed.dims, symbols)


def warn_if_by_name(first: Space, second: Space, values: dict[str, Expr]) -> None:
    """Warn if `align` gave these `values` for flat tuples that isl would match otherwise."""
    if first.notation != ISL or second.notation != ISL or first.fits_any() or second.fits_any():
        return
    is_reordered = not values and first.dims != second.dims
    if is_reordered:
        reading = "by position" if len(first.dims) == len(second.dims) else "as different spaces"
        message = f"{first.header()} and {second.header()} are matched by the names in them"
        warn_caller(f"{message}; isl would take them {reading}", SpaceWarning)


def require_same_kind(first: Space, second: Space) -> None:
    """Raise SetError if one is the space of a set with a tuple, and the other of a relation."""
    if (first.inputs < 0) != (second.inputs < 0) and not (first.fits_any() or second.fits_any()):
        raise SetError(
            f"one is a set and the other a relation: {first.header()}, {second.header()}"
        )


def may_match(one: TupleSpace, first: Space, other: TupleSpace, second: Space) -> bool:
    """Return whether a tuple of the first space may hold the same points as one of the second.

    Flat tuples may, whatever their sizes.
    """
    if one.is_same(other) or (one.is_plain() and other.is_plain()):
        return True
    if one.is_plain() or other.is_plain():
        if (first if one.is_plain() else second).notation != ISL:
            return True
        if one.size == other.size or (first if one.is_plain() else second).inputs < 0:
            named = other if one.is_plain() else one
            kind = f"the tuple {named.name}" if named.name else "a nested tuple"
            warn_caller(f"as in isl, a flat tuple has no point in common with {kind}", SpaceWarning)
    return False


def are_apart(first: Space, second: Space) -> bool:
    """Return whether two spaces have no point in common."""
    if first.fits_any() or second.fits_any():
        return False
    ours, theirs = first.sides(), second.sides()
    if len(ours) != len(theirs):
        one, pair = (ours[0], theirs) if len(ours) == 1 else (theirs[0], ours)
        return not one.is_plain() and (bool(one.name) or not are_same(one.parts, pair))
    for index, side in enumerate(ours):
        if len(ours) == 2 and side.size != theirs[index].size:
            return first.inputs >= 0 or second.inputs >= 0 or not _are_plain(ours + theirs)
        if not may_match(side, first, theirs[index], second):
            return True
    return False


def _are_plain(sides: tuple[TupleSpace, ...]) -> bool:
    return all(side.is_plain() for side in sides)


def matched(first: Member, second: Member) -> tuple[Space, Condition, Condition]:
    """Return a space for two members that are not apart, and their conditions in it."""
    ours, theirs = first.space, second.space
    if ours.inputs >= 0 and theirs.inputs >= 0:
        return _by_position(first, second)
    if not (ours.is_plain() or ours.fits_any()) and are_same(ours.sides(), theirs.sides()):
        return _by_position(first, second)
    if ours.label == NO_TUPLE and not (theirs.is_plain() or theirs.fits_any()):
        return _by_position(spread_over([first], [second])[0], second)
    if theirs.label == NO_TUPLE and not (ours.is_plain() or ours.fits_any()):
        return _by_position(first, spread_over([second], [first])[0])
    if ours.dims == theirs.dims and ours.symbols == theirs.symbols and theirs.is_plain():
        if not ours.fits_any():
            return ours, first.condition, second.condition
    space, values = align(ours, theirs)
    warn_if_by_name(ours, theirs, values)
    moved = second.condition.substitute(values) if values else second.condition
    return space, first.condition, moved


def _by_position(first: Member, second: Member) -> tuple[Space, Condition, Condition]:
    ours = first.with_symbols(joined(first.space.symbols, second.space.symbols))
    space = ours.space
    if space.notation != ISL and space.inputs >= 0:
        theirs = second.space.sides()
        sides = tuple([theirs[k] if s.is_plain() else s for k, s in enumerate(space.sides())])
        space = space_of(space.dims, space.symbols, sides, notation_of(second.space))
    return space, ours.condition, second.over(space.dims)


def _joined(ours: Condition, theirs: Condition, how: str) -> Condition:
    if how == BOTH:
        return all_of([ours, theirs])
    if how == EITHER:
        return any_of([ours, theirs])
    if how == FIRST_ONLY:
        return all_of([ours, theirs.negated()])
    if how == SECOND_ONLY:
        return all_of([ours.negated(), theirs])
    return any_of([_joined(ours, theirs, FIRST_ONLY), _joined(ours, theirs, SECOND_ONLY)])


def combine_two(first: Member, second: Member, how: str) -> list[Member]:
    """Return a Boolean combination of two single sets or relations: one member, or both."""
    if not are_apart(first.space, second.space):
        space, ours, theirs = matched(first, second)
        return [Member(space, _joined(ours, theirs, how))]
    if how in (EITHER, ONE_ONLY):
        return [first, second]
    if how == SECOND_ONLY:
        return [second]
    kept = first.with_symbols(joined(first.space.symbols, second.space.symbols))
    return [kept if how == FIRST_ONLY else Member(kept.space, FALSE)]


def combine_unions(first: list[Member], second: list[Member], how: str) -> list[Member]:
    """Return a Boolean combination of two unions, space by space."""
    second, first = spread_over(second, first), spread_over(first, second)
    partners, found = {member.space.key(): member for member in second}, list[Member]()
    for member in first:
        partner = partners.pop(member.space.key(), None)
        if partner is not None:
            space, ours, theirs = _by_position(member, partner)
            found.append(Member(space, _joined(ours, theirs, how)))
        elif how != BOTH and how != SECOND_ONLY:
            found.append(member)
    return found if how in (BOTH, FIRST_ONLY) else found + list(partners.values())


def require_unambiguous(open_: Space, spaces: list[Space]) -> None:
    """Raise SetError if a name of a bare condition is a dimension of only some of the spaces."""
    for name in open_.dims:
        if len({name in space.dims for space in spaces}) > 1:
            raise SetError(f"'{name}' is a dimension in some spaces of the union, but not in all")


def spread_over(members: list[Member], others: list[Member]) -> list[Member]:
    """Return the members; or, for a lone condition without a tuple, a copy in each other space."""
    if len(members) != 1 or not members[0].space.fits_any():
        return members
    only = members[0]
    if not others or (only.space.notation != BARE and all(o.space.fits_any() for o in others)):
        return members
    require_unambiguous(only.space, [other.space for other in others])
    copies: list[Member] = []
    for other in others:
        if only.space.notation == BARE:
            copies.append(Member(_with_open(other.space, only.space), only.condition))
        else:
            symbols = joined(other.space.symbols, only.space.symbols)
            space = other.space.over(distinct(other.space.dims, symbols), symbols)
            copies.append(Member(space, only.condition))
    return copies


def in_context(member: Member, given: list[Member], is_single: bool) -> tuple[Member, Condition]:
    """Return a member, and what `given` says of its space, over the same names."""
    for other in given:
        if is_single and not are_apart(member.space, other.space):
            space, ours, theirs = matched(member, other)
        elif not is_single and member.space.key() == other.space.key():
            space, ours, theirs = _by_position(member, other)
        else:
            continue
        return member if ours is member.condition else Member(space, ours), theirs
    return member, TRUE
