"""`Member`: the part of a union that lies in one space. A set or a relation has just one."""

from __future__ import annotations

from typing import Final

from polyir.affine.conditions import Condition, any_of
from polyir.affine.spaces import BUILT, ISL, Space, TupleSpace, distinct, joined, renaming, space_of


class Member:
    """A space, and a condition on its dimensions and symbols. Immutable."""

    __slots__ = ("condition", "space")

    def __init__(self, space: Space, condition: Condition) -> None:
        self.space: Final = space
        self.condition: Final = condition

    def __reduce__(self) -> tuple[object, ...]:
        return Member, (self.space, self.condition)

    def over(self, dims: tuple[str, ...]) -> Condition:
        """Return the condition, with other names for the dimensions."""
        if dims == self.space.dims:
            return self.condition
        return self.condition.substitute(renaming(self.space.dims, dims))

    def with_symbols(self, symbols: tuple[str, ...]) -> Member:
        """Return the same points with more symbols, to which the dimensions' names give way."""
        if symbols == self.space.symbols:
            return self
        dims = distinct(self.space.dims, symbols)
        return Member(self.space.over(dims, symbols), self.over(dims))

    def with_sides(self, sides: tuple[TupleSpace, ...]) -> Member:
        """Return the same points in other tuples."""
        space = self.space
        return Member(
            space_of(space.dims, space.symbols, sides, notation_of(space)), self.condition
        )


def notation_of(space: Space, other: Space | None = None) -> str:
    """Return the notation of what is made from some spaces: isl's only if all were typed in it."""
    return ISL if space.notation == ISL and (other is None or other.notation == ISL) else BUILT


def united(symbols: tuple[str, ...], members: list[Member]) -> tuple[tuple[str, ...], list[Member]]:
    """Return all the symbols, and one member for each space, which has them all."""
    for member in members:
        symbols = joined(symbols, member.space.symbols)
    groups: dict[str, list[Member]] = {}
    for member in members:
        groups.setdefault(member.space.key(), []).append(member)
    merged: list[Member] = []
    for group in groups.values():
        first = _as_typed(group[0]).with_symbols(symbols)
        others = [each.over(first.space.dims) for each in group[1:]]
        merged.append(Member(first.space, any_of([first.condition, *others])) if others else first)
    return symbols, merged


def _as_typed(member: Member) -> Member:
    """Return a member whose tuples stand for no others, as all in a union do."""
    space = member.space
    if space.notation == ISL:
        return member
    return Member(space_of(space.dims, space.symbols, space.written_sides()), member.condition)
