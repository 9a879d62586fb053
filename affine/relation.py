"""`Relation`, the public type for sets of pairs of integer tuples."""

from __future__ import annotations

from typing import Any

from polyir.affine.arguments import Immutable, as_names, as_text
from polyir.affine.conditions import TRUE, Condition, all_of, any_of, equal
from polyir.affine.expr import variable
from polyir.affine.integer_set import IntegerSet, Names, as_set, make_set
from polyir.affine.notation.reading import read_set
from polyir.affine.quantifiers import exists
from polyir.affine.solve.solver import DEFAULT_TIMEOUT
from polyir.affine.spaces import ISL, Space, joined, renaming
from polyir.support.errors import ArgumentTypeError, SetError, error_at
from polyir.support.names import NameTable


class Relation(Immutable):
    """A set of pairs: an input tuple, and an output tuple. Immutable.

    >>> print(Relation.parse("{ [i] -> [j] : i < j < 4 }").image("{ [i] : i = 1 }").simplify())
    { [j] : 2 <= j <= 3 }

    A set that it is applied to corresponds to its inputs as for `IntegerSet`: by name, or by
    position where the names allow.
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
        return make_relation(space.dims, space.inputs, space.symbols, condition)

    @staticmethod
    def from_islpy(pairs: Any) -> Relation:
        """Convert an `islpy.Map` or `BasicMap`."""
        from polyir.affine.isl.bridge import from_islpy

        space, condition = from_islpy(pairs)
        if space.inputs < 0:
            raise ArgumentTypeError("expected an islpy.Map; IntegerSet.from_islpy takes a set")
        return make_relation(space.dims, space.inputs, space.symbols, condition)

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

    def _identity(self) -> tuple[object, ...]:
        return Relation, len(self.inputs), self._pairs

    def __reduce__(self) -> tuple[object, ...]:
        pairs = self._pairs
        return make_relation, (pairs.dims, len(self.inputs), pairs.symbols, pairs._condition)

    def __str__(self) -> str:
        return str(self._pairs)

    def __repr__(self) -> str:
        return f"Relation.parse({str(self)!r})"

    def to_set(self) -> IntegerSet:
        """Return the pairs as points: the inputs, and then the outputs."""
        return make_set(Space(self._pairs.dims, self.symbols, ISL), self._pairs._condition)

    def domain(self) -> IntegerSet:
        """Return the set of the inputs that have an output."""
        return self._pairs.project(self.inputs)

    def range(self) -> IntegerSet:
        """Return the set of the outputs that have an input."""
        return self._pairs.project(self.outputs)

    def inverse(self) -> Relation:
        """Return the relation with its inputs and outputs exchanged."""
        dims = self.outputs + self.inputs
        return make_relation(dims, len(self.outputs), self.symbols, self._pairs._condition)

    def restrict(self, inputs: IntegerSet | str) -> Relation:
        """Return the pairs whose input is in the set `inputs`."""
        side = make_set(Space(self.inputs, self.symbols, ISL), TRUE) & as_set(inputs)
        if len(side.dims) != len(self.inputs):
            raise SetError(f"the set has more dimensions than [{', '.join(self.inputs)}]")
        dims, ours = self._renamed(self.inputs, self.outputs, side.symbols)
        return make_relation(dims, len(self.inputs), side.symbols, all_of([side._condition, ours]))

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
        symbols = joined(inner.symbols, self.symbols)
        middle = tuple([f"?c{k}" for k in range(len(self.inputs))])
        before, first = inner._renamed(inner.inputs, middle, symbols)
        inputs = before[: len(inner.inputs)]
        after, second = self._renamed(middle, self.outputs, symbols + inputs)
        condition = exists(list(middle), all_of([first, second]))
        return make_relation(inputs + after[len(middle) :], len(inputs), symbols, condition)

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
    dims: tuple[str, ...], inputs: int, symbols: tuple[str, ...], condition: Condition
) -> Relation:
    """Make a Relation whose first `inputs` dimensions are inputs. Pickles name this function."""
    made = object.__new__(Relation)
    made._pairs = make_set(Space(dims, symbols, ISL, "", inputs), condition)
    return made
