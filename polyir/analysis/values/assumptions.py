"""What the user promises of functions' arguments, such as `n <= 16`."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from time import monotonic

from polyir.affine.conditions import Condition
from polyir.affine.expr import Expr
from polyir.affine.isl.algebra import without_quantifiers
from polyir.affine.notation.reading import read_set
from polyir.affine.solve.solver import DEFAULT_TIMEOUT, Solver
from polyir.analysis.values.integer_model import IntegerModel
from polyir.analysis.values.variables import width_of
from polyir.ir.core import Op, Value
from polyir.ir.traits import FUNCTION_LIKE
from polyir.support.errors import SetError


class Assumptions:
    """Conditions, each of which holds in every function that has integer arguments of its names."""

    def __init__(self, texts: Iterable[str], root: Op) -> None:
        self._conditions: list[Condition] = []
        for text in texts:
            condition = read_set(str(text), "<assume>")[1]
            self._conditions.append(without_quantifiers(condition, monotonic() + DEFAULT_TIMEOUT))
            names = condition.variables()
            if not any(_arguments(op, names) is not None for op in root.walk()):
                raise SetError(f"no function has integer arguments called {', '.join(names)}")
        if Solver().find_point(self._conditions) is None:
            raise SetError("the assumptions contradict each other")

    def in_terms_of(self, function: Op, model: IntegerModel) -> list[Condition]:
        """Return those that apply to `function`, over the variables of `model`."""
        return self.on_arguments(function, model.expr_of)

    def on_arguments(self, function: Op, expr_of: Callable[[Value], Expr]) -> list[Condition]:
        """Return those that apply to `function`, given the expression for each argument."""
        found: list[Condition] = []
        for condition in self._conditions:
            arguments = _arguments(function, condition.variables())
            if arguments is not None:
                found.append(condition.substitute({k: expr_of(v) for k, v in arguments.items()}))
        return found


def _arguments(function: Op, names: list[str]) -> dict[str, Value] | None:
    entry = function.body() if function.has(FUNCTION_LIKE) else None
    if entry is None:
        return None
    known = {value.name: value for value in entry.arguments if width_of(value.type)}
    spelled = {name: "%" + name.removeprefix("%") for name in names}
    return (
        {k: known[v] for k, v in spelled.items()} if known.keys() >= {*spelled.values()} else None
    )
