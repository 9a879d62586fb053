"""`IntegerSet`, the public type for sets of integer points."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, Literal, SupportsIndex

from polyir.affine.algebra import relations
from polyir.affine.algebra.matching import SECOND_ONLY, align
from polyir.affine.algebra.members import Member
from polyir.affine.algebra.questions import with_more_symbols
from polyir.affine.arguments import (
    Names,
    as_names,
    as_text,
    as_values,
    new_solver,
    require_declared,
)
from polyir.affine.conditions import TRUE, Condition, all_of, equal
from polyir.affine.expr import Expr, constant, variable
from polyir.affine.isl import algebra as isl_algebra
from polyir.affine.matrices import Matrices
from polyir.affine.notation import writing
from polyir.affine.notation.reading import read_expression, read_set
from polyir.affine.points import Operand, Single, SolverName, not_a_set, wrap
from polyir.affine.quantifiers import exists
from polyir.affine.solve import extent
from polyir.affine.solve.solver import DEFAULT_TIMEOUT, Solver
from polyir.affine.spaces import BARE, BUILT, ISL, MLIR, Space, joined
from polyir.support.display import displayed
from polyir.support.errors import ArgumentValueError, SetError, UnboundedError

if TYPE_CHECKING:
    from polyir.affine.piecewise import PiecewiseMap
    from polyir.affine.relation import Relation

Notation = Literal["isl", "mlir", "bare"]


@displayed
class IntegerSet(Single):
    """The integer points that meet a condition. Immutable.

    >>> i, j = polyir.affine.dims("i j")
    >>> print(IntegerSet([i, j], 0 <= j, j <= i, "i < 4"))
    { [i, j] : 0 <= j <= i and i <= 3 }

    Symbols are variables that stay fixed while the dimensions range. `&`, `|`, `-` and `~` are
    intersection, union, difference and complement, and take no time: the work is done when a
    question is asked. `==` compares spelling, and `is_equal` points.

    A question raises UndecidedError after `timeout` seconds. `solver="isl"` sends it straight
    to isl. Wherever a set is expected, its text will do.
    """

    __slots__ = ()

    def __init__(self, dims: Names, *constraints: IntegerSet | str, symbols: Names = ()) -> None:
        if isinstance(dims, str) and any(mark in dims for mark in "<>={"):
            raise SetError("IntegerSet() takes the dimensions first; IntegerSet.parse reads text")
        names, parts = as_names(dims), [as_set(constraint) for constraint in constraints]
        declared = as_names(symbols)
        as_names(names + declared)
        for part in parts:
            declared = joined(declared, tuple([s for s in part.symbols if s not in names]))
        self._space, self._condition = Space(names, declared, BUILT), TRUE
        for part in parts:
            space, values = align(self._space, part._space)
            require_declared(space.names(), {*names, *declared})
            self._condition = all_of([self._condition, part._condition.substitute(values)])

    @staticmethod
    def parse(text: str, *, symbols: Names = (), filename: str = "<set>") -> IntegerSet:
        """Read MLIR's `affine_set<...>`, isl's `[n] -> { [i] : ... }`, or a bare condition.

        A bare condition's names are dimensions, in order of appearance, unless in `symbols`.
        """
        member = Member(*read_set(as_text(text), str(filename)))
        if member.space.inputs == 0 and member.space.sides()[relations.INPUT].is_plain():
            member = relations.projected(member, relations.OUTPUT)  # To isl, `[] -> [i]` is a set.
        if symbols:
            member = with_more_symbols(member, as_names(symbols))
        return make_set(member.space, member.condition)

    @staticmethod
    def from_rows(
        equalities: Iterable[Iterable[SupportsIndex]] = (),
        inequalities: Iterable[Iterable[SupportsIndex]] = (),
        *,
        dims: Names | None = None,
    ) -> IntegerSet:
        """Make a set from matrices. The row `[a, b, c]` is `a*d0 + b*d1 + c`, `== 0` or `>= 0`."""
        made = object.__new__(_MatrixSet)
        rows = made._matrices = Matrices(equalities, inequalities)
        made._space = (
            _numbered(rows.width - 1) if dims is None else Space(as_names(dims), (), BUILT)
        )
        if dims is not None and rows.width not in (0, len(made.dims) + 1):
            raise SetError(f"the rows have {rows.width} entries, for {len(made.dims)} dimensions")
        return made

    @staticmethod
    def from_sympy(condition: Any, *, dims: Names | None = None, symbols: Names = ()) -> IntegerSet:
        """Convert a sympy condition.

        Without `dims`, each variable that is not in `symbols` is a dimension, in name order.
        """
        from polyir.affine.sympy_bridge import condition_from_sympy

        names, read = condition_from_sympy(condition)
        if dims is None:
            dims = [name for name in names if name not in as_names(symbols)]
        return IntegerSet(dims, make_set(Space(tuple(names), (), BARE), read), symbols=symbols)

    @staticmethod
    def from_islpy(points: Any) -> IntegerSet:
        """Convert an `islpy.Set` or `BasicSet`."""
        from polyir.affine.isl.bridge import from_islpy

        return make_set(*from_islpy(points))

    def to_sympy(self, *, timeout: float = DEFAULT_TIMEOUT) -> Any:
        """Return a Boolean expression over `sympy.Symbol(name, integer=True)`."""
        from polyir.affine.sympy_bridge import condition_to_sympy

        return condition_to_sympy(self._explicit(timeout))

    def to_smtlib(self) -> str:
        """Return an SMT-LIB script that is satisfiable unless the set is empty."""
        from polyir.affine.notation.smtlib import to_smtlib

        return to_smtlib(self._space, self._condition)

    @property
    def dims(self) -> tuple[str, ...]:
        """Return the names of the dimensions, in order."""
        return self._space.dims

    def _identity(self) -> tuple[object, ...]:
        return IntegerSet, self.dims, self.symbols, self._space.header(), self._condition.key()

    def __reduce__(self) -> tuple[object, ...]:
        return make_set, (self._space, self._condition)

    def __str__(self) -> str:
        """Write the set in the notation that it came in if that can express it, else in isl's."""
        text = writing.write_set(self._space, self._condition, self._space.notation)
        return text or self.to_text("isl")

    def __repr__(self) -> str:
        return f"IntegerSet.parse({self.to_text('isl')!r})"

    def _listing(self) -> str:
        return self.to_text("isl")

    def to_text(self, notation: Notation) -> str:
        """Write the set in a notation.

        Raises SetError for "mlir" unless the set is one conjunction, without `exists`.
        """
        if notation not in (ISL, MLIR, BARE):
            raise ArgumentValueError(f"the notation is 'isl', 'mlir' or 'bare', not {notation!r}")
        text = writing.write_set(self._space, self._condition, notation)
        if text is None:
            raise SetError("MLIR cannot spell a union or a quantifier; try simplify() first")
        return text

    def __invert__(self) -> IntegerSet:
        return make_set(self._space, self._condition.negated())

    def complement(self) -> IntegerSet:
        """Return the points outside the set, as `~self` does."""
        return ~self

    def _opened(self, solver: Solver) -> Condition:
        return isl_algebra.with_open_quantifiers(self._condition, solver.deadline)

    def unwrap(self) -> Relation:
        """Return the relation `A -> B` whose pairs the set `[A -> B]` holds."""
        pairs = relations.unwrapped(self._member())
        if pairs is None:
            raise SetError(f"{self._space.header()} is not a nested tuple, such as [[i] -> [j]]")
        made: Relation = wrap(pairs)
        return made

    def identity(self) -> Relation:
        """Return the relation that takes each point to itself."""
        made: Relation = wrap(relations.identity(self._member()))
        return made

    def is_tautology(
        self,
        given: Operand | None = None,
        *,
        timeout: float = DEFAULT_TIMEOUT,
        solver: SolverName = "auto",
    ) -> bool:
        """Return whether the set holds every point, or every point of `given`."""
        if given is None:
            return (~self).is_empty(timeout=timeout, solver=solver)
        return self._lacks(given, SECOND_ONLY, new_solver(timeout, solver))

    def __contains__(self, point: Mapping[str, SupportsIndex] | Iterable[SupportsIndex]) -> bool:
        """Test a point: a mapping by name, or the dimensions in order and then the symbols."""
        names = self._space.names()
        if not isinstance(point, Mapping):
            values = list(point) if isinstance(point, Iterable) else [point]
            point = dict(zip(names, values, strict=False)) if len(values) == len(names) else {"": 0}
        if set(map(str, point)) != set(names):
            raise SetError(f"a point needs a value for each of: {', '.join(names)}")
        return not self.fix(point).is_empty()

    def _known(self, names: Iterable[str]) -> list[str]:
        if unknown := set(names) - set(self._space.names()):
            raise SetError(f"the set has no dimension or symbol called '{min(unknown)}'")
        return list(names)

    def fix(
        self, values: Mapping[Any, SupportsIndex] | None = None, /, **named: SupportsIndex
    ) -> IntegerSet:
        """Return the slice where some dimensions or symbols have these values, without them."""
        fixed = {name: constant(n) for name, n in as_values(values, named).items()}
        return make_set(self._space.without(self._known(fixed)), self._condition.substitute(fixed))

    def project(self, dims: Names) -> IntegerSet:
        """Return the projection of the set onto these dimensions, in this order."""
        kept = as_names(dims)
        self._known(kept)
        hidden = [name for name in self.dims if name not in kept]
        space = self._space.flat(kept, self._space.without(list(kept)).symbols)
        return make_set(space, exists(hidden, self._condition))

    def _objective(self, expression: object) -> Expr:
        space, objective = read_expression(as_text(str(expression)), "<expression>")
        self._known(space.dims)
        return objective

    def bounds(
        self, expression: object, *, timeout: float = DEFAULT_TIMEOUT
    ) -> tuple[int | None, int | None]:
        """Return the least and the greatest value of an Expression, or of its text, on the set.

        An unbounded side is None. The symbols range too. Raises SetError if the set is empty.
        """
        objective, solver = self._objective(expression), new_solver(timeout)
        condition = self._opened(solver)
        start = solver.find_point([condition])
        if start is None:
            raise SetError("an empty set has no bounds")
        return extent.value_range([condition], objective, start, solver)

    def symbolic_bounds(
        self, expression: object, *, timeout: float = DEFAULT_TIMEOUT
    ) -> tuple[PiecewiseMap | None, PiecewiseMap | None]:
        """Return the least and the greatest value of an expression, as functions of the symbols.

        A side is None if it is unbounded for some values of them.

        >>> print(IntegerSet.parse("[n] -> { [i] : 0 <= i < n }").symbolic_bounds("2*i")[1])
        [n] -> { [2*n - 2] : n >= 1 }
        """
        defined = all_of([equal(variable("?value"), self._objective(expression)), self._condition])
        values = make_set(Space(("?value",), self.symbols, BUILT), exists(list(self.dims), defined))
        solver = new_solver(timeout)

        def side(sign: int) -> PiecewiseMap | None:
            try:
                return values._optimal_map(sign, solver)
            except UnboundedError:
                return None

        return side(1), side(-1)

    def points(
        self, *, timeout: float = DEFAULT_TIMEOUT, solver: SolverName = "auto"
    ) -> Iterator[tuple[int, ...]]:
        """Iterate over the points in lexicographic order. An infinite set raises UnboundedError."""
        if self.symbols:
            raise SetError(f"give the symbols values first, as in fix({self.symbols[0]}=8)")
        engine = new_solver(timeout, solver)
        return map(tuple, extent.points_in_order(self._opened(engine), list(self.dims), engine))

    def __iter__(self) -> Iterator[tuple[int, ...]]:
        return self.points()


class _MatrixSet(IntegerSet):
    """A set from rows, which builds its condition only when the presolver cannot answer."""

    __slots__ = ("_matrices",)
    _matrices: Matrices

    def __getattr__(self, name: str) -> Condition:
        if name != "_condition":
            raise AttributeError(f"'IntegerSet' object has no attribute '{name}'")
        self._condition = self._matrices.condition(self.dims)
        return self._condition

    def is_empty(self, *, timeout: float = DEFAULT_TIMEOUT, solver: SolverName = "auto") -> bool:
        """Return whether the set has no point, trying the presolver on the rows first."""
        point = self._matrices.presolved() if solver == "auto" and timeout > 0 else None
        return super().is_empty(timeout=timeout, solver=solver) if point is None else not point


@cache
def _numbered(rank: int) -> Space:
    return Space(tuple([f"d{k}" for k in range(rank)]), (), BUILT)


def make_set(space: Space, condition: Condition) -> IntegerSet:
    """Wrap a condition as an IntegerSet, without checks. Pickles name this function."""
    made = object.__new__(IntegerSet)
    made._space, made._condition = space, condition
    return made


def as_set(value: object) -> IntegerSet:
    """Parse the text of a set, pass an IntegerSet through, and refuse anything else."""
    if isinstance(value, IntegerSet):
        return value
    if isinstance(value, str):
        return IntegerSet.parse(value)
    raise not_a_set(value)
