"""`Relation`, the public type for sets of pairs of tuples, and what unions share with it."""

from __future__ import annotations

from typing import Any, Self

from polyir.affine.algebra import questions, relations
from polyir.affine.algebra.members import Member
from polyir.affine.algebra.relations import INPUT, OUTPUT
from polyir.affine.arguments import Names, as_names, as_text, new_solver
from polyir.affine.conditions import FALSE, Condition
from polyir.affine.integer_set import IntegerSet, make_set
from polyir.affine.notation.reading import read_set
from polyir.affine.notation.writing import write_union
from polyir.affine.points import (
    Operand,
    Points,
    Single,
    SolverName,
    as_points,
    beside,
    union_of,
    wrap,
)
from polyir.affine.solve.solver import DEFAULT_TIMEOUT
from polyir.affine.spaces import BUILT, Space, TupleSpace, joined, space_of
from polyir.support.display import displayed
from polyir.support.errors import ArgumentTypeError, SetError, error_at


class Pairs(Points):
    """The base of a relation and of a union of relations."""

    __slots__ = ()
    _is_relation = True

    def _as_sets(self, members: list[Member]) -> Any:
        return union_of(self.symbols, members, False) if self._is_union else wrap(members[0])

    def domain(self) -> Any:
        """Return the set of the inputs that have an output."""
        return self._as_sets([relations.projected(each, INPUT) for each in self._members()])

    def range(self) -> Any:
        """Return the set of the outputs that have an input."""
        return self._as_sets([relations.projected(each, OUTPUT) for each in self._members()])

    def wrap(self) -> Any:
        """Return the set `[A -> B]` of the pairs `A -> B`."""
        return self._as_sets([relations.wrapped(each) for each in self._members()])

    def deltas(self) -> Any:
        """Return the set of the differences `output - input`, where both have the same tuple."""
        found = [relations.deltas(each) for each in self._members()]
        if not self._is_union and found[0] is None:
            raise SetError(f"{self._members()[0].space.header()} has no differences")
        return self._as_sets([each for each in found if each is not None])

    def inverse(self) -> Self:
        """Return the relation with its inputs and outputs exchanged."""
        return self._like([relations.inverse(each) for each in self._members()])

    def restrict(self, inputs: Operand | None = None, outputs: Operand | None = None) -> Any:
        """Return the pairs whose input is in the set `inputs`, and whose output is in `outputs`."""
        found = self if inputs is None else self._restricted(inputs, INPUT)
        return found if outputs is None else found._restricted(outputs, OUTPUT)

    def _restricted(self, operand: Operand, side: int) -> Any:
        points = as_points(operand, False)
        if isinstance(operand, str) and not points._members():
            points = beside(points, self.domain() if side == INPUT else self.range())
        if isinstance(self, Single) and isinstance(points, Single):
            return wrap(relations.restricted(self._member(), points._member(), side))
        members = relations.all_restricted(self._members(), points._members(), side)
        return union_of(joined(self.symbols, _symbols_of(points)), members, True)

    def image(self, inputs: Operand) -> Any:
        """Return the outputs of the points of `inputs`."""
        return self._restricted(inputs, INPUT).range()

    def preimage(self, outputs: Operand) -> Any:
        """Return the inputs that have an output in the set `outputs`."""
        return self._restricted(outputs, OUTPUT).domain()

    def then(self, outer: Operand) -> Any:
        """Return this relation followed by `outer`. Our outputs feed its inputs by position."""
        return self._paired(as_points(outer, True), relations.composed, (OUTPUT, INPUT), True)

    def compose(self, inner: Operand) -> Any:
        """Return `inner` followed by this relation, as `inner.then(self)` does."""
        return as_points(inner, True)._paired(self, relations.composed, (OUTPUT, INPUT), True)

    def range_product(self, other: Operand) -> Any:
        """Return `A -> [B -> C]`, where this is `A -> B` and `other` is `A -> C`."""
        return self._paired(as_points(other, True), relations.range_product, (INPUT, INPUT), True)

    def domain_product(self, other: Operand) -> Any:
        """Return `[A -> B] -> C`, where this is `A -> C` and `other` is `B -> C`."""
        sides = OUTPUT, OUTPUT
        return self._paired(as_points(other, True), relations.domain_product, sides, True)

    def is_injective(self, on: Operand | None = None, *, timeout: float = DEFAULT_TIMEOUT) -> bool:
        """Return whether different inputs, of `on` if it is given, never share an output."""
        clashes = relations.clashes(self.restrict(on)._members(), INPUT)
        return questions.are_empty(clashes, new_solver(timeout))

    def transitive_closure(self, *, timeout: float = DEFAULT_TIMEOUT) -> tuple[Self, bool]:
        """Return the pairs that one or more steps join, and whether that is exact.

        If it is not, the relation has more pairs. The true closure may not be affine at all.
        """
        from polyir.affine.isl.unions import transitive_closure

        members = self._members()
        found, is_exact = transitive_closure(members, self.symbols, new_solver(timeout).deadline)
        if not self._is_union:
            space = members[0].space
            found = [Member(space, found[0].over(space.dims) if found else FALSE)]
        return self._like(found), is_exact

    def count_outputs(
        self,
        given: Operand | None = None,
        *,
        timeout: float = DEFAULT_TIMEOUT,
        solver: SolverName = "auto",
    ) -> Any:
        """Return how many outputs an input has, as a formula in the inputs and the symbols.

        A union gives a dict, with a formula for each input tuple, such as `"S[i]"`. `given` is as
        for `count`, and may be about the inputs too.
        """
        context = [] if given is None else as_points(given)._members()
        engine, counts = new_solver(timeout, solver), dict[str, Any]()
        for group in relations.by_input(self._members()):
            inputs = relations.side_of(group[0].space, INPUT)
            own = questions.on_inputs(inputs, context)
            counts[inputs.header()] = questions.counted(group, tuple(inputs.names()), own, engine)
        return counts if self._is_union else counts.popitem()[1]


def _symbols_of(points: Points) -> tuple[str, ...]:
    return points.symbols if points._is_union else ()


@displayed
class Relation(Single, Pairs):
    """A set of pairs: an input tuple, and an output tuple. Immutable.

    >>> print(Relation.parse("{ [i] -> [j] : i < j < 4 }").image("{ [i] : i = 1 }").simplify())
    { [j] : 2 <= j <= 3 }

    Other relations, and a set that it is applied to, correspond to it by position, as in isl;
    a bare condition, or a flat set with fewer dimensions, by name.
    """

    __slots__ = ()
    _is_relation = True

    def __init__(
        self, inputs: Names, outputs: Names, *constraints: IntegerSet | str, symbols: Names = ()
    ) -> None:
        names = as_names(inputs)
        pairs = IntegerSet(names + as_names(outputs), *constraints, symbols=symbols)
        self._space = Space(pairs.dims, pairs.symbols, BUILT, "", len(names))
        self._condition = pairs._condition

    @staticmethod
    def parse(text: str) -> Relation:
        """Read isl's `[n] -> { [i] -> [j] : ... }`."""
        space, condition = read_set(as_text(text), "<relation>")
        if space.inputs < 0:
            raise error_at(text, 0, "expected a relation, such as { [i] -> [j] }", "<relation>")
        made: Relation = wrap(Member(space, condition))
        return made

    @staticmethod
    def from_islpy(pairs: Any) -> Relation:
        """Convert an `islpy.Map` or `BasicMap`."""
        from polyir.affine.isl.bridge import from_islpy

        space, condition = from_islpy(pairs)
        if space.inputs < 0:
            raise ArgumentTypeError("expected an islpy.Map; IntegerSet.from_islpy takes a set")
        made: Relation = wrap(Member(space, condition))
        return made

    @property
    def inputs(self) -> tuple[str, ...]:
        """Return the names of the input dimensions, in order."""
        return relations.dims_of(self._space, INPUT)

    @property
    def outputs(self) -> tuple[str, ...]:
        """Return the names of the output dimensions, in order."""
        return relations.dims_of(self._space, OUTPUT)

    def _identity(self) -> tuple[object, ...]:
        space = self._space
        return Relation, space.dims, space.symbols, space.key(), self._condition.key()

    def __reduce__(self) -> tuple[object, ...]:
        space = self._space
        shape = space.sides(), space.notation
        return make_relation, (space.dims, space.inputs, space.symbols, self._condition, *shape)

    def __str__(self) -> str:
        return write_union(self.symbols, self._members())

    def __repr__(self) -> str:
        return f"Relation.parse({str(self)!r})"

    def to_set(self) -> IntegerSet:
        """Return the pairs as flat points: the inputs, and then the outputs."""
        space = self._space
        flat = Space(space.dims, space.symbols, BUILT, tuples=space.sides())
        return make_set(flat, self._condition)


def make_relation(
    dims: tuple[str, ...],
    inputs: int,
    symbols: tuple[str, ...],
    condition: Condition,
    sides: tuple[TupleSpace, ...] = (),
    notation: str = BUILT,
) -> Relation:
    """Make a Relation whose first `inputs` dimensions are inputs. Pickles name this function."""
    sides = sides or (TupleSpace("", inputs), TupleSpace("", len(dims) - inputs))
    made: Relation = wrap(Member(space_of(dims, symbols, sides, notation), condition))
    return made
