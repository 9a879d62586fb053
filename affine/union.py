"""`UnionSet` and `UnionRelation`, whose points lie in several spaces."""

from __future__ import annotations

from typing import Any, Self

from polyir.affine.algebra import relations
from polyir.affine.algebra.members import Member, united
from polyir.affine.arguments import as_text, new_solver
from polyir.affine.isl.algebra import without_quantifiers
from polyir.affine.notation.reading import read_members
from polyir.affine.notation.writing import write_union
from polyir.affine.points import Operand, Points, as_points, union_of, wrap
from polyir.affine.relation import Pairs
from polyir.affine.solve.solver import DEFAULT_TIMEOUT
from polyir.affine.spaces import joined
from polyir.support.display import displayed
from polyir.support.errors import ArgumentTypeError, error_at


@displayed
class _Union(Points):
    """The base of both unions."""

    __slots__ = ("_parts", "_symbols")
    _is_union = True
    _parts: list[Member]
    _symbols: tuple[str, ...]

    def __init__(self, *parts: Operand) -> None:
        symbols: tuple[str, ...] = ()
        members: list[Member] = []
        for part in [as_points(each, self._is_relation) for each in parts]:
            symbols, members = joined(symbols, part.symbols), members + part._members()
        self._symbols, self._parts = united(symbols, members)

    @classmethod
    def _of(cls, symbols: tuple[str, ...], members: list[Member]) -> Self | None:
        """Return the union, or None if the members are of the other kind."""
        if members and (members[0].space.inputs >= 0) != cls._is_relation:
            return None
        made: Self = union_of(symbols, members, cls._is_relation)
        return made

    @classmethod
    def parse(cls, text: str, *, filename: str = "<union>") -> Self:
        """Read isl's notation, whose pieces are separated by semicolons."""
        made = cls._of(*read_members(as_text(text), str(filename)))
        if made is None:
            example = "{ S[i] -> A[i]; T[] -> B[] }" if cls._is_relation else "{ S[i]; T[] }"
            raise error_at(text, 0, f"expected a {cls.__name__}, such as {example}", str(filename))
        return made

    @classmethod
    def from_islpy(cls, union: Any) -> Self:
        """Convert islpy's union of the same kind, or one set or map."""
        from polyir.affine.isl.bridge import union_from_islpy

        made = cls._of(*union_from_islpy(union))
        if made is None:
            raise ArgumentTypeError(f"a {cls.__name__} cannot hold a {type(union).__name__}")
        return made

    def to_islpy(self, *, timeout: float = DEFAULT_TIMEOUT) -> Any:
        """Return an `islpy.UnionSet` or `UnionMap` with the same names."""
        from polyir.affine.isl.bridge import union_to_islpy

        deadline = new_solver(timeout).deadline
        members = [Member(m.space, without_quantifiers(m.condition, deadline)) for m in self._parts]
        return union_to_islpy(self._symbols, members, self._is_relation)

    @property
    def symbols(self) -> tuple[str, ...]:
        """Return the names of the symbols, in order. All members have them all."""
        return self._symbols

    @property
    def members(self) -> tuple[Any, ...]:
        """Return the IntegerSet or the Relation in each space. Some may be empty."""
        return tuple(map(wrap, self._parts))

    def _members(self) -> list[Member]:
        return self._parts

    def _like(self, members: list[Member]) -> Self:
        made: Self = union_of(self._symbols, members, self._is_relation)
        return made

    def _identity(self) -> tuple[object, ...]:
        return type(self), self._symbols, self.members

    def __reduce__(self) -> tuple[object, ...]:
        return union_of, (self._symbols, self._parts, self._is_relation)

    def __str__(self) -> str:
        return write_union(self._symbols, self._parts)

    def __repr__(self) -> str:
        return f"{type(self).__name__}.parse({str(self)!r})"


class UnionSet(_Union):
    """Sets in different spaces, such as the instances of several statements. Immutable.

    >>> UnionSet("{ S[i] : 0 <= i < 4 }", "{ T[] }").count()
    5
    """

    __slots__ = ()

    def unwrap(self) -> UnionRelation:
        """Return the relations `A -> B` whose pairs the members `[A -> B]` hold."""
        found = [relations.unwrapped(member) for member in self._parts]
        made: UnionRelation = union_of(self._symbols, [each for each in found if each], True)
        return made

    def identity(self) -> UnionRelation:
        """Return the relation that takes each point to itself."""
        members = [relations.identity(member) for member in self._parts]
        made: UnionRelation = union_of(self._symbols, members, True)
        return made


class UnionRelation(_Union, Pairs):
    """Relations between different spaces, such as the accesses of several statements. Immutable.

    >>> reads = UnionRelation.parse("{ S[i] -> A[i]; S[i] -> B[2i] }")
    >>> print(reads.image("{ S[3] }").simplify())
    { A[3]; B[6] }
    """

    __slots__ = ()
    _is_relation = True
