"""Hypothesis strategies. Each draws through Choices, so that it shrinks towards the simple."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, TypeVar

from polyir.affine import expression
from polyir.affine.affine_map import AffineMap
from polyir.affine.expression import Expression, eq
from polyir.affine.integer_set import IntegerSet
from polyir.api.module import pass_names
from polyir.support.errors import PolyirError
from polyir.testing.choices import Choices
from polyir.testing.generator import generate

if TYPE_CHECKING:
    from hypothesis.strategies import DrawFn, SearchStrategy

T = TypeVar("T")
Names = str | Sequence[str]


def _strategy(make: Callable[[Choices], T]) -> SearchStrategy[T]:
    try:
        from hypothesis import strategies
    except ImportError as error:
        raise PolyirError("the strategies need Hypothesis: pip install 'polyir[fuzz]'") from error

    def drawn(draw: DrawFn) -> T:
        return make(Choices(lambda limit: draw(strategies.integers(0, limit - 1))))

    return strategies.composite(drawn)()


def _variables(dims: Names, symbols: Names) -> list[Expression]:
    return [*expression.dims(dims), *expression.symbols(symbols)]


def _expression(choose: Choices, variables: list[Expression], depth: int = 0) -> Expression:
    total = Expression(choose.signed(8))
    for _ in range(choose.between(1, 3) if variables else 0):
        term = choose.pick(variables)
        if depth < 2 and choose.chance(20):
            inner, divisor = _expression(choose, variables, depth + 1), choose.between(2, 5)
            term = choose.pick((inner // divisor, inner % divisor, inner.ceildiv(divisor)))
        total = term * choose.pick((1, -1, 2, -2, 3, -5)) + total
    return total


def expressions(dims: Names = "i j", symbols: Names = ()) -> SearchStrategy[Expression]:
    """Return a strategy for affine expressions, with divisions and remainders by constants."""
    variables = _variables(dims, symbols)
    return _strategy(lambda choose: _expression(choose, variables))


def maps(dims: Names = "i j", symbols: Names = ()) -> SearchStrategy[AffineMap]:
    """Return a strategy for affine maps from these names to one, two or three results."""
    variables = _variables(dims, symbols)

    def make(choose: Choices) -> AffineMap:
        results = [_expression(choose, variables) for _ in range(choose.between(1, 3))]
        return AffineMap(dims, results, symbols=symbols)

    return _strategy(make)


def sets(dims: Names = "i j", symbols: Names = ()) -> SearchStrategy[IntegerSet]:
    """Return a strategy for conjunctions, as `affine.if` takes. They may be empty or unbounded."""
    variables = _variables(dims, symbols)

    def make(choose: Choices) -> IntegerSet:
        sides = [_expression(choose, variables) for _ in range(choose.between(1, 4))]
        constraints = [eq(side, 0) if choose.chance(20) else side >= 0 for side in sides]
        return IntegerSet(dims, *constraints, symbols=symbols)

    return _strategy(make)


def programs(passes: Iterable[str] | str | None = None) -> SearchStrategy[str]:
    """Return a strategy for valid MLIR text. Shapes that provoke `passes` are more frequent."""
    names = [] if passes is None else pass_names(passes)
    return _strategy(lambda choose: generate(choose, names))
