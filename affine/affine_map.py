"""`AffineMap`, the public type for MLIR's affine maps."""

from __future__ import annotations

from collections.abc import Iterable
from typing import SupportsIndex

from polyir.affine.arguments import Immutable, Names, as_names, as_point, as_text, require_declared
from polyir.affine.conditions import conjunction, equal
from polyir.affine.expr import Expr, variable
from polyir.affine.expression import (
    Expression,
    Operand,
    as_expression,
    make_expression,
    require_affine,
)
from polyir.affine.integer_set import IntegerSet
from polyir.affine.notation.mlir import write_expr
from polyir.affine.notation.reading import read_mlir_map
from polyir.affine.notation.writing import mlir_header
from polyir.affine.relation import Relation, make_relation
from polyir.affine.solve.solver import DEFAULT_TIMEOUT
from polyir.affine.spaces import BARE, Space, joined, renaming
from polyir.support.display import Display, displayed
from polyir.support.errors import ArgumentTypeError, SetError
from polyir.support.names import NameTable


@displayed
class AffineMap(Immutable):
    """A function from dimensions and symbols to a tuple of expressions. Immutable.

    >>> tile = AffineMap.parse("affine_map<(i) -> (i floordiv 4, i mod 4)>")
    >>> tile(9)
    (2, 1)
    """

    __slots__ = ("_results", "_space")
    _results: tuple[Expr, ...]
    _space: Space

    def __init__(self, dims: Names, results: Iterable[Operand | str], *, symbols: Names = ()):
        names, declared = as_names(dims), as_names(symbols)
        as_names(names + declared)
        expressions = [as_expression(result) for result in results]
        for expression in expressions:
            declared = joined(declared, expression._space.without(list(names)).symbols)
        require_declared([n for e in expressions for n in e._space.dims], names + declared)
        self._space = Space(names, declared, BARE)
        self._results = tuple([expression._expr for expression in expressions])

    @staticmethod
    def parse(text: str) -> AffineMap:
        """Read MLIR's `affine_map<(i)[n] -> (...)>`; `Relation.parse` reads isl's maps."""
        space, results = read_mlir_map(as_text(text), "<map>")
        return _make_map(space.dims, space.symbols, tuple(results))

    @property
    def dims(self) -> tuple[str, ...]:
        """Return the names of the dimensions, in order."""
        return self._space.dims

    @property
    def symbols(self) -> tuple[str, ...]:
        """Return the names of the symbols, in order."""
        return self._space.symbols

    @property
    def results(self) -> tuple[Expression, ...]:
        """Return the expression for each result."""
        return tuple([make_expression(self._space, result) for result in self._results])

    def _identity(self) -> tuple[object, ...]:
        return AffineMap, self.dims, self.symbols, self._results

    def __reduce__(self) -> tuple[object, ...]:
        return _make_map, (self.dims, self.symbols, self._results)

    def __str__(self) -> str:
        header, names = mlir_header(self._space)
        results = ", ".join([write_expr(result, names) for result in self._results])
        return f"affine_map<{header} -> ({results})>"

    def __repr__(self) -> str:
        return f"AffineMap.parse({str(self)!r})"

    def _display(self) -> Display:
        return Display("AffineMap").code(str(self))

    def __call__(self, /, *values: SupportsIndex, **named: SupportsIndex) -> tuple[int, ...]:
        """Return the results, given the dimensions and then the symbols, by position or name."""
        integers = as_point(self._space.names(), values, named)
        return tuple([result.value_at(integers) for result in self._results])

    def canonical(self) -> AffineMap:
        """Return the map with each result in canonical form."""
        return _make_map(self.dims, self.symbols, tuple([r.canonical() for r in self._results]))

    def compose(self, inner: AffineMap) -> AffineMap:
        """Return the map `self(inner(x))`. Symbols of one name are one symbol."""
        if not isinstance(inner, AffineMap):
            raise ArgumentTypeError(f"expected an AffineMap, not {type(inner).__name__}")
        if len(inner._results) != len(self.dims):
            raise SetError(f"{len(inner._results)} results cannot feed {len(self.dims)} dimensions")
        symbols = joined(inner.symbols, self.symbols)
        names = NameTable([*symbols, *inner.dims])
        dims = tuple([names.fresh(d) if d in symbols else d for d in inner.dims])
        fed = [result.substitute(renaming(inner.dims, dims)) for result in inner._results]
        values = dict(zip(self.dims, fed, strict=True))
        return _make_map(dims, symbols, tuple([r.substitute(values) for r in self._results]))

    def to_relation(self) -> Relation:
        """Return the map's graph, with outputs called `o0`, `o1` and so on."""
        results = [require_affine(result) for result in self.results]
        names = NameTable(self._space.names())
        outputs = tuple([names.fresh(f"o{k}") for k in range(len(results))])
        graph = conjunction([equal(variable(o), r) for o, r in zip(outputs, results, strict=True)])
        return make_relation(self.dims + outputs, len(self.dims), self.symbols, graph)

    def inverse(self) -> Relation:
        """Return the inverse, which is a relation because several points may have one image."""
        return self.to_relation().inverse()

    def image(self, points: IntegerSet | str) -> IntegerSet:
        """Return the set that the map sends `points` to."""
        found: IntegerSet = self.to_relation().image(points)
        return found

    def preimage(self, points: IntegerSet | str) -> IntegerSet:
        """Return the set of the points that the map sends into `points`."""
        found: IntegerSet = self.to_relation().preimage(points)
        return found

    def is_injective(
        self, on: IntegerSet | str | None = None, *, timeout: float = DEFAULT_TIMEOUT
    ) -> bool:
        """Return whether different points, of `on` if it is given, have different images."""
        return self.to_relation().is_injective(on, timeout=timeout)


def _make_map(
    dims: tuple[str, ...], symbols: tuple[str, ...], results: tuple[Expr, ...]
) -> AffineMap:
    made = object.__new__(AffineMap)
    made._space, made._results = Space(dims, symbols, BARE), results
    return made
