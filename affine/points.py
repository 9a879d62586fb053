"""What sets, relations and their unions have in common."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Self, SupportsIndex

from polyir.affine.algebra import matching, questions, relations
from polyir.affine.algebra.members import Member, united
from polyir.affine.algebra.optima import optimal_pieces, optimum
from polyir.affine.arguments import Immutable, Names, as_names, as_text, as_values, new_solver
from polyir.affine.conditions import FALSE, Condition
from polyir.affine.isl.algebra import without_quantifiers
from polyir.affine.notation.reading import read_members
from polyir.affine.solve.solver import DEFAULT_TIMEOUT, Solver
from polyir.affine.spaces import Space, joined
from polyir.support.display import Display
from polyir.support.errors import ArgumentTypeError, SetError

if TYPE_CHECKING:
    from polyir.affine.piecewise import PiecewiseMap

SolverName = Literal["auto", "isl"]
_Binary = Callable[[Member, Member], Member]
_HOMES = {
    (False, False): ("integer_set", "IntegerSet"),
    (True, False): ("relation", "Relation"),
    (False, True): ("union", "UnionSet"),
    (True, True): ("union", "UnionRelation"),
}


class Sample(dict[str, int]):
    """The values of a point's dimensions and symbols. `space` has its tuples, such as `S[i]`."""

    space = ""


class Points(Immutable):
    """The base of sets, relations and their unions.

    An operand may be any of those, or its text. If either operand is a union, or `|` joins two
    spaces, the result is a union.
    """

    __slots__ = ()
    _is_relation: ClassVar[bool] = False
    _is_union: ClassVar[bool] = False

    @property
    def symbols(self) -> tuple[str, ...]:
        """Return the names of the symbols, in order."""
        raise NotImplementedError

    def _members(self) -> list[Member]:
        raise NotImplementedError

    def _like(self, members: list[Member]) -> Self:
        """Return an object of the same class, with other members."""
        raise NotImplementedError

    def __bool__(self) -> bool:
        raise ArgumentTypeError(
            "a set has no truth value. Python would cut '0 <= i < n' in half: write"
            " '(0 <= i) & (i < n)', use '&', '|' and '~' for 'and', 'or' and 'not', or ask"
            " is_empty()"
        )

    def _operand(self, other: object) -> Points:
        """Return the second operand of a Boolean operation, which must be of our kind."""
        if type(other) is type(self):
            return other
        found = as_points(other)
        if isinstance(other, str):
            found = beside(found, self)
        if (
            isinstance(other, str)
            and isinstance(found, Single)
            and type(self) is _class_of(False, False)
        ):
            return self._like(found._members())  # An IntegerSet may have an arrow.
        if found._has_arrow() != self._has_arrow():
            for ours in self._members()[:1]:
                for theirs in found._members()[:1]:
                    matching.require_same_kind(ours.space, theirs.space)
        return found

    def _combined(self, operand: object, how: str) -> Any:
        other = self._operand(operand)
        if isinstance(self, Single) and isinstance(other, Single):
            members = matching.combine_two(self._member(), other._member(), how)
            if len(members) == 1:
                return (other if other._is_relation else self)._like(members)
            matching.require_same_kind(members[0].space, members[1].space)
        else:
            members = matching.combine_unions(self._members(), other._members(), how)
        is_relation = self._is_relation or other._is_relation
        return union_of(joined(self.symbols, other.symbols), members, is_relation)

    def __and__(self, other: Operand) -> Any:
        return self._combined(other, matching.BOTH)

    def __or__(self, other: Operand) -> Any:
        return self._combined(other, matching.EITHER)

    def __sub__(self, other: Operand) -> Any:
        return self._combined(other, matching.FIRST_ONLY)

    def __rand__(self, other: str) -> Any:
        return self._operand(other) & self

    def __ror__(self, other: str) -> Any:
        return self._operand(other) | self

    def intersection(self, other: Operand) -> Any:
        """Return the points in both, as `self & other` does."""
        return self & other

    def union(self, other: Operand) -> Any:
        """Return the points in either, as `self | other` does."""
        return self | other

    def difference(self, other: Operand) -> Any:
        """Return our points that are not in `other`, as `self - other` does."""
        return self - other

    def sample(
        self, *, timeout: float = DEFAULT_TIMEOUT, solver: SolverName = "auto"
    ) -> dict[str, int] | None:
        """Return the dimensions and symbols of one point, or None if there is none.

        That of a union has the attribute `space`, with the tuples that it is in.
        """
        found = questions.some_point(self._members(), new_solver(timeout, solver))
        if found is None or not self._is_union:
            return found and found[1]
        point = Sample(found[1])
        point.space = found[0].header()
        return point

    def is_empty(self, *, timeout: float = DEFAULT_TIMEOUT, solver: SolverName = "auto") -> bool:
        """Return whether there is no point, whatever the symbols are."""
        return questions.are_empty(self._members(), new_solver(timeout, solver))

    def _lacks(self, operand: object, how: str, solver: Solver) -> bool:
        other = self._operand(operand)
        if isinstance(self, Single) and isinstance(other, Single):
            members = matching.combine_two(self._member(), other._member(), how)
        else:
            members = matching.combine_unions(self._members(), other._members(), how)
        return questions.are_empty(members, solver)

    def implies(
        self, other: Operand, *, timeout: float = DEFAULT_TIMEOUT, solver: SolverName = "auto"
    ) -> bool:
        """Return whether this is a subset of `other`; `(self - other).sample()` shows why not."""
        return self._lacks(other, matching.FIRST_ONLY, new_solver(timeout, solver))

    def is_equal(
        self, other: Operand, *, timeout: float = DEFAULT_TIMEOUT, solver: SolverName = "auto"
    ) -> bool:
        """Return whether both have the same points."""
        return self._lacks(other, matching.ONE_ONLY, new_solver(timeout, solver))

    def simplify(
        self,
        given: Operand | None = None,
        *,
        timeout: float = DEFAULT_TIMEOUT,
        solver: SolverName = "auto",
    ) -> Self:
        """Return the same points in fewer words, without `exists`. They may differ outside `given`.

        A union loses its empty members.
        """
        engine, context = new_solver(timeout, solver), list[Member]()
        is_single = not self._is_union
        if given is not None:
            other = self._operand(given)
            context, is_single = other._members(), is_single and not other._is_union
        members = questions.simplified_members(self._members(), context, is_single, engine)
        return self._like(questions.without_empty(members) if self._is_union else members)

    def fix(
        self, values: Mapping[Any, SupportsIndex] | None = None, /, **named: SupportsIndex
    ) -> Self:
        """Return the points at which some names have these values.

        A symbol is then gone. A dimension stays, as the tuples would change without it.
        """
        fixed, members = as_values(values, named), self._members()
        known = {*self.symbols, *[name for member in members for name in member.space.dims]}
        if unknown := set(fixed) - known:
            raise SetError(f"there is no dimension or symbol called '{min(unknown)}'")
        members = [questions.fixed(member, fixed) for member in members]
        if not self._is_union:
            return self._like(members)
        symbols = tuple([name for name in self.symbols if name not in fixed])
        made: Self = union_of(symbols, members, self._is_relation)
        return made

    def flatten(self) -> Self:
        """Return the same points without nesting in their tuples."""
        return self._like([relations.flattened(member) for member in self._members()])

    def lexmin(self, *, timeout: float = DEFAULT_TIMEOUT) -> Self:
        """Return the lexicographically first point of each space, for each value of the symbols.

        Of a relation, it is the first output of each input. Raises UnboundedError if none is first.
        """
        solver = new_solver(timeout)
        return self._like([optimum(member, 1, solver) for member in self._members()])

    def lexmax(self, *, timeout: float = DEFAULT_TIMEOUT) -> Self:
        """Return the lexicographically last point of each space, for each value of the symbols.

        Of a relation, it is the last output of each input. Raises UnboundedError if none is last.
        """
        solver = new_solver(timeout)
        return self._like([optimum(member, -1, solver) for member in self._members()])

    def _paired(
        self, other: Points, operation: _Binary, sides: tuple[int, int] | None, is_relation: bool
    ) -> Any:
        """Apply an operation to two single members, or to all pairs whose `sides` are the same."""
        if isinstance(self, Single) and isinstance(other, Single):
            return wrap(operation(self._member(), other._member()))
        pairs = relations.pairs_of(self._members(), other._members(), sides)
        members = [operation(ours, theirs) for ours, theirs in pairs]
        return union_of(joined(self.symbols, other.symbols), members, is_relation)

    def _has_arrow(self) -> bool:
        return self._is_relation or (isinstance(self, Single) and self._space.inputs >= 0)

    def _same_kind(self, operand: object) -> Points:
        return as_points(operand, self._has_arrow())

    def product(self, other: Operand) -> Any:
        """Return `[A -> B]` for two sets, and `[A -> C] -> [B -> D]` for `A -> B` and `C -> D`."""
        return self._paired(self._same_kind(other), relations.product, None, self._is_relation)

    def _ordered(self, other: Operand, is_less: bool, or_equals: bool) -> Any:
        def order(ours: Member, theirs: Member) -> Member:
            return relations.ordered(ours, theirs, is_less, or_equals)

        return self._paired(self._same_kind(other), order, (-1, -1), True)

    def lex_lt(self, other: Operand) -> Any:
        """Return the relation from our points to the lexicographically later ones of `other`.

        Between two relations, it relates inputs by their outputs: `schedule.lex_lt(schedule)` takes
        each statement to those that run after it.
        """
        return self._ordered(other, True, False)

    def lex_le(self, other: Operand) -> Any:
        """Return the relation that `lex_lt` gives, together with the ties."""
        return self._ordered(other, True, True)

    def lex_gt(self, other: Operand) -> Any:
        """Return the relation from our points to the earlier ones of `other`, as `lex_lt` does."""
        return self._ordered(other, False, False)

    def lex_ge(self, other: Operand) -> Any:
        """Return the relation that `lex_gt` gives, together with the ties."""
        return self._ordered(other, False, True)

    def count(
        self,
        given: Operand | None = None,
        *,
        timeout: float = DEFAULT_TIMEOUT,
        solver: SolverName = "auto",
    ) -> Any:
        """Return the number of points or pairs: an int, or a sympy formula if there are symbols.

        The formula need only hold where the symbols meet `given`. Raises UnboundedError if the
        number is infinite, and SetError if no formula is found.
        """
        context = [] if given is None else as_points(given)._members()
        engine = new_solver(timeout, solver)
        return questions.counted(self._members(), self.symbols, context, engine)

    def scan(
        self,
        schedule: Operand | None = None,
        *,
        language: Literal["c", "python"] = "c",
        timeout: float = DEFAULT_TIMEOUT,
    ) -> str:
        """Return loops that call `S(i, j)` once for each point `S[i, j]`, in `schedule`'s order.

        Without one, the spaces come in turn, and each in lexicographic order.

        >>> print(polyir.affine.parse("[n] -> { S[i] : 0 <= i < n }").scan(language="python"))
        for i in range(n):
            S(i)
        <BLANKLINE>
        """
        from polyir.affine.algebra.scanning import scanned

        times = None if schedule is None else as_points(schedule, True)._members()
        return scanned(self._members(), times, str(language), new_solver(timeout))

    def _listing(self) -> str:
        """Return isl's text, which declares every name, with a line for each piece."""
        return str(self).replace("; ", ";\n  ")

    def _display(self) -> Display:
        name = next(each.__name__ for each in type(self).__mro__ if each.__name__[0] != "_")
        return Display(name).code(self._listing())


Operand = Points | str


class ConstraintRows(NamedTuple):
    """A polyhedron. The row `[a, b, c]` is `a*x + b*y + c`, for the `columns` x and y.

    The columns are the dimensions, the symbols, and then any quotients, which the rows pin down.
    """

    columns: tuple[str, ...]
    equalities: list[list[int]]
    inequalities: list[list[int]]


class Single(Points):
    """The base of a set and of a relation, whose points are all in one space."""

    __slots__ = ("_condition", "_space")
    _condition: Condition
    _space: Space

    @property
    def symbols(self) -> tuple[str, ...]:
        """Return the names of the symbols, in order."""
        return self._space.symbols

    def _member(self) -> Member:
        return Member(self._space, self._condition)

    def _members(self) -> list[Member]:
        return [Member(self._space, self._condition)]

    def _like(self, members: list[Member]) -> Self:
        made: Self = object.__new__(_class_of(self._is_relation, False))
        made._space, made._condition = members[0].space, members[0].condition
        return made

    def _explicit(self, timeout: float) -> Condition:
        return without_quantifiers(self._condition, new_solver(timeout).deadline)

    def to_islpy(self, *, timeout: float = DEFAULT_TIMEOUT) -> Any:
        """Return an `islpy.Set` or `Map` with the same names."""
        from polyir.affine.isl.bridge import to_islpy

        return to_islpy(self._space, self._explicit(timeout))

    def to_rows(self, *, timeout: float = DEFAULT_TIMEOUT) -> list[ConstraintRows]:
        """Return disjoint polyhedra that have the same points, as `from_rows` takes them."""
        pieces = questions.as_rows(self._member(), new_solver(timeout))
        return [ConstraintRows(*piece) for piece in pieces]

    def _optimal_map(self, sign: int, solver: Solver) -> PiecewiseMap:
        from polyir.affine.piecewise import make_piecewise

        return make_piecewise(self._space, optimal_pieces(self._member(), sign, solver))

    def lexmin_map(self, *, timeout: float = DEFAULT_TIMEOUT) -> PiecewiseMap:
        """Return `lexmin()` as a function of the symbols, and of a relation's inputs."""
        return self._optimal_map(1, new_solver(timeout))

    def lexmax_map(self, *, timeout: float = DEFAULT_TIMEOUT) -> PiecewiseMap:
        """Return `lexmax()` as a function of the symbols, and of a relation's inputs."""
        return self._optimal_map(-1, new_solver(timeout))


@cache
def _class_of(is_relation: bool, is_union: bool) -> Any:
    """Return one of the four public classes, whose modules import this one."""
    module, name = _HOMES[is_relation, is_union]
    return getattr(import_module(f"polyir.affine.{module}"), name)


def wrap(member: Member) -> Any:
    """Return a member as an IntegerSet, or as a Relation if it has an arrow."""
    made = object.__new__(_class_of(member.space.inputs >= 0, False))
    made._space, made._condition = member.space, member.condition
    return made


def union_of(symbols: tuple[str, ...], members: list[Member], is_relation: bool) -> Any:
    """Return the UnionSet or the UnionRelation of some members. Pickles name this function."""
    if members:  # An empty operand may have been of the other kind.
        is_relation = members[0].space.inputs >= 0
    made = object.__new__(_class_of(is_relation, True))
    made._symbols, made._parts = united(symbols, members)
    return made


def parse(text: str, *, symbols: Names = (), filename: str = "<set>") -> Any:
    """Read text in any notation, as an IntegerSet, a Relation, a UnionSet or a UnionRelation.

    The names in `symbols` become symbols. A flat set loses such a dimension; in any other, it
    stays, equal to the symbol.

    >>> parse("{ S[i] -> A[i + 1]; T[i] -> A[i] }").inverse()
    UnionRelation.parse('{ A[d1] -> S[i] : i = d1 - 1; A[i] -> T[i] }')
    """
    declared, members = read_members(as_text(text), str(filename))
    if symbols:
        # Without a dimension, the tuples would be other ones, and those of a union could merge.
        is_flat = len(members) == 1 and members[0].space.is_plain()
        declare = questions.with_more_symbols if is_flat else questions.tied_to_symbols
        members = [declare(member, as_names(symbols)) for member in members]
    if len(members) == 1:
        return wrap(members[0])
    return union_of(declared, members, bool(members) and members[0].space.inputs >= 0)


def beside(points: Points, other: Points) -> Points:
    """Return `points`; but `{ }`, which has no space, as empty in that of a single `other`."""
    if not isinstance(other, Single) or points._members():
        return points
    space = other._member().with_symbols(joined(other.symbols, points.symbols)).space
    return other._like([Member(space, FALSE)])


def as_points(value: object, is_relation: bool | None = None) -> Points:
    """Parse text, pass sets and relations through, and refuse all else. One kind may be wanted."""
    found = parse(value) if isinstance(value, str) else value
    if not isinstance(found, Points):
        raise not_a_set(value, "relation" if is_relation else "set")
    if is_relation is not None and is_relation != found._has_arrow():
        for member in found._members()[:1]:
            if (member.space.inputs >= 0) != is_relation:
                kinds = ("relation", "set") if is_relation else ("set", "relation")
                header = member.space.header()
                raise ArgumentTypeError(f"expected a {kinds[0]}, not the {kinds[1]} {header}")
    return found


def not_a_set(value: object, kind: str = "set") -> ArgumentTypeError:
    """Return the error for a value that was given in place of a set."""
    if isinstance(value, bool):
        return ArgumentTypeError(
            f"{value} is not a constraint: '==' and '!=' compare spelling."
            " Write eq(a, b) or ~eq(a, b)"
        )
    return ArgumentTypeError(f"expected a {kind} or its text, not {type(value).__name__}")
