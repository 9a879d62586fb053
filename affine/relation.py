"""`Relation`, the public type for sets of pairs of integer tuples."""

from __future__ import annotations

from typing import Any

from polyir.affine.arguments import Immutable, as_names, as_text
from polyir.affine.conditions import Condition, all_of, any_of, equal
from polyir.affine.expr import variable
from polyir.affine.integer_set import IntegerSet, Names, as_set, make_set
from polyir.affine.notation.reading import read_set
from polyir.affine.quantifiers import exists
from polyir.affine.solve.solver import DEFAULT_TIMEOUT
from polyir.affine.spaces import (
    ISL,
    Space,
    TupleSpace,
    align,
    joined,
    renaming,
    require_same_tuples,
    space_of,
)
from polyir.support.errors import ArgumentTypeError, SetError, error_at
from polyir.support.names import NameTable


class Relation(Immutable):
    """A set of pairs: an input tuple, and an output tuple. Immutable.

    >>> print(Relation.parse("{ [i] -> [j] : i < j < 4 }").image("{ [i] : i = 1 }").simplify())
    { [j] : 2 <= j <= 3 }

    A set that it is applied to corresponds to its inputs by position, as in isl; a bare
    condition, or a set with fewer dimensions, by name. Tuples of different names raise SetError.
    """

    __slots__ = ("_pairs",)

    def __init__(
        self, inputs: Names, outputs: Names, *constraints: IntegerSet | str, symbols: Names = ()
    ) -> None:
        names = as_names(inputs)
        pairs = IntegerSet(names + as_names(outputs), *constraints, symbols=symbols)
        space = Space(pairs.dims, pairs.symbols, ISL, "", len(names))
        self._pairs = make_set(space, pairs._condition)

    @staticmethod
    def parse(text: str) -> Relation:
        """Read isl's `[n] -> { [i] -> [j] : ... }`."""
        space, condition = read_set(as_text(text), "<relation>")
        if space.inputs < 0:
            raise error_at(text, 0, "expected a relation, such as { [i] -> [j] }", "<relation>")
        return make_relation(space.dims, space.inputs, space.symbols, condition, space.tuples)

    @staticmethod
    def from_islpy(pairs: Any) -> Relation:
        """Convert an `islpy.Map` or `BasicMap`."""
        from polyir.affine.isl.bridge import from_islpy

        space, condition = from_islpy(pairs)
        if space.inputs < 0:
            raise ArgumentTypeError("expected an islpy.Map; IntegerSet.from_islpy takes a set")
        return make_relation(space.dims, space.inputs, space.symbols, condition, space.tuples)

    def to_islpy(self, *, timeout: float = DEFAULT_TIMEOUT) -> Any:
        """Return an `islpy.Map` with the same names."""
        return self._pairs.to_islpy(timeout=timeout)

    @property
    def inputs(self) -> tuple[str, ...]:
        """Return the names of the input dimensions, in order."""
        return self._pairs.dims[: self._pairs._space.inputs]

    @property
    def outputs(self) -> tuple[str, ...]:
        """Return the names of the output dimensions, in order."""
        return self._pairs.dims[self._pairs._space.inputs :]

    @property
    def symbols(self) -> tuple[str, ...]:
        """Return the names of the symbols, in order."""
        return self._pairs.symbols

    def _sides(self) -> tuple[TupleSpace, ...]:
        return self._pairs._space.sides()

    def _side(self, index: int) -> Space:
        return space_of((self.inputs, self.outputs)[index], self.symbols, (self._sides()[index],))

    def _identity(self) -> tuple[object, ...]:
        return Relation, len(self.inputs), self._pairs

    def __reduce__(self) -> tuple[object, ...]:
        pairs = self._pairs
        return make_relation, (
            pairs.dims,
            len(self.inputs),
            pairs.symbols,
            pairs._condition,
            self._sides(),
        )

    def __str__(self) -> str:
        return str(self._pairs)

    def __repr__(self) -> str:
        return f"Relation.parse({str(self)!r})"

    def to_set(self) -> IntegerSet:
        """Return the pairs as points: the inputs, and then the outputs."""
        return make_set(
            Space(self._pairs.dims, self.symbols, ISL, tuples=self._sides()), self._pairs._condition
        )

    def domain(self) -> IntegerSet:
        """Return the set of the inputs that have an output."""
        return make_set(self._side(0), self._pairs.project(self.inputs)._condition)

    def range(self) -> IntegerSet:
        """Return the set of the outputs that have an input."""
        return make_set(self._side(1), self._pairs.project(self.outputs)._condition)

    def inverse(self) -> Relation:
        """Return the relation with its inputs and outputs exchanged."""
        dims, sides = self.outputs + self.inputs, self._sides()[::-1]
        return make_relation(dims, len(self.outputs), self.symbols, self._pairs._condition, sides)

    def restrict(self, inputs: IntegerSet | str) -> Relation:
        """Return the pairs whose input is in the set `inputs`."""
        points = as_set(inputs)
        side, values = align(self._side(0), points._space, by_position=True)
        if len(side.dims) != len(self.inputs):
            raise SetError(f"the set has more dimensions than [{', '.join(self.inputs)}]")
        dims, ours = self._renamed(self.inputs, self.outputs, side.symbols)
        condition = all_of([points._condition.substitute(values), ours])
        return make_relation(dims, len(self.inputs), side.symbols, condition, self._sides())

    def _renamed(
        self, inputs: tuple[str, ...], outputs: tuple[str, ...], avoided: tuple[str, ...]
    ) -> tuple[tuple[str, ...], Condition]:
        """Return these names, changed where they clash, and the condition over them."""
        names = NameTable(avoided)
        dims = tuple([names.fresh(name) for name in inputs + outputs])
        return dims, self._pairs._condition.substitute(renaming(self._pairs.dims, dims))

    def image(self, inputs: IntegerSet | str) -> IntegerSet:
        """Return the outputs of the points of `inputs`."""
        return self.restrict(inputs).range()

    def preimage(self, outputs: IntegerSet | str) -> IntegerSet:
        """Return the inputs that have an output in the set `outputs`."""
        return self.inverse().image(outputs)

    def compose(self, inner: Relation) -> Relation:
        """Return `inner` followed by this relation. Its outputs feed our inputs by position."""
        if not isinstance(inner, Relation):
            raise ArgumentTypeError(f"expected a Relation, not {type(inner).__name__}")
        if len(inner.outputs) != len(self.inputs):
            raise SetError(f"{len(inner.outputs)} outputs cannot feed {len(self.inputs)} inputs")
        require_same_tuples(inner._side(1), self._side(0))
        symbols = joined(inner.symbols, self.symbols)
        middle = tuple([f"?c{k}" for k in range(len(self.inputs))])
        before, first = inner._renamed(inner.inputs, middle, symbols)
        inputs = before[: len(inner.inputs)]
        after, second = self._renamed(middle, self.outputs, symbols + inputs)
        condition = exists(list(middle), all_of([first, second]))
        sides = inner._sides()[0], self._sides()[1]
        return make_relation(inputs + after[len(middle) :], len(inputs), symbols, condition, sides)

    def is_injective(
        self, on: IntegerSet | str | None = None, *, timeout: float = DEFAULT_TIMEOUT
    ) -> bool:
        """Return whether different inputs, of `on` if it is given, never share an output."""
        relation = self if on is None else self.restrict(on)
        inputs, pairs = relation.inputs, relation._pairs
        twins = tuple([f"?t{k}" for k in range(len(inputs))])
        same = [equal(variable(a), variable(b)) for a, b in zip(inputs, twins, strict=True)]
        twin_pairs = pairs._condition.substitute(renaming(inputs, twins))
        clash = all_of([pairs._condition, twin_pairs, any_of([c.negated() for c in same])])
        return make_set(pairs._space, clash).is_empty(timeout=timeout)


def make_relation(
    dims: tuple[str, ...],
    inputs: int,
    symbols: tuple[str, ...],
    condition: Condition,
    sides: tuple[TupleSpace, ...] = (),
) -> Relation:
    """Make a Relation whose first `inputs` dimensions are inputs. Pickles name this function."""
    made = object.__new__(Relation)
    sides = sides or (TupleSpace("", inputs), TupleSpace("", len(dims) - inputs))
    made._pairs = make_set(space_of(dims, symbols, sides), condition)
    return made
