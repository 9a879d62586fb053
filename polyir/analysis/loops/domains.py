"""Where accesses run and what they touch, as sets."""

from __future__ import annotations

from typing import Any

from polyir.affine.conditions import (
    Condition,
    Constraint,
    all_of,
    at_least,
    conjuncts,
    equal,
    less_than,
)
from polyir.affine.expr import Expr, is_semi_affine, variable
from polyir.affine.integer_set import IntegerSet, make_set
from polyir.affine.quantifiers import exists
from polyir.affine.relation import Relation, make_relation
from polyir.affine.solve.extent import value_range
from polyir.affine.spaces import BUILT, Space
from polyir.analysis.loops.nest import Nest
from polyir.analysis.memory.accesses import Access
from polyir.analysis.values.integer_model import atoms_of
from polyir.analysis.values.loop_view import Loop
from polyir.ir.core import MapResult
from polyir.support.errors import LimitError
from polyir.support.interrupts import import_whole
from polyir.support.names import NameTable


def _linear(conditions: list[Condition]) -> list[Condition]:
    """Return the conditions without the semi-affine ones, which a set cannot hold."""
    parts = conjuncts(all_of(conditions))
    return [part for part in parts if not any(map(is_semi_affine, part.all_atoms().values()))]


def _named(
    nest: Nest, conditions: list[Condition], loops: tuple[Loop, ...]
) -> tuple[Space, Condition]:
    """Return a set over the induction variables and the parameters. Names with `@` are kept."""
    condition, variables = (
        all_of(_linear(nest.model.with_axioms(conditions))),
        [each.key for each in loops],
    )
    keys = [key for key in condition.variables() if key[0] != "@"]
    names = nest.names(variables + [key for key in keys if nest.is_parameter(key)])
    hidden = exists([key for key in keys if key not in names], condition)
    symbols = tuple([name for key, name in names.items() if key not in variables])
    space = Space(tuple([names[key] for key in variables]), symbols, BUILT)
    return space, hidden.substitute({key: variable(name) for key, name in names.items()})


def domain_of(nest: Nest, conditions: list[Condition], loops: tuple[Loop, ...]) -> IntegerSet:
    """Return the iterations of `loops` that meet the conditions."""
    return make_set(*_named(nest, conditions, loops))


def relation_of(nest: Nest, access: Access) -> Relation | None:
    """Return the relation from iterations to the elements that `access` touches, if known."""
    indices = access.subscripts
    if indices is None or access.effect is None:
        return None
    touched: list[Condition] = [equal(variable(f"@{k}"), index) for k, index in enumerate(indices)]
    if access.effect.lanes > 1:
        last = variable(f"@{len(indices) - 1}")
        touched[-1:] = [
            at_least(last, indices[-1]),
            less_than(last, indices[-1].shifted(access.effect.lanes)),
        ]
    space, condition = _named(nest, access.facts.conditions + touched, access.loops)
    outputs = tuple([NameTable(space.names()).fresh(f"x{k}") for k in range(len(indices))])
    condition = condition.substitute({f"@{k}": variable(name) for k, name in enumerate(outputs)})
    return make_relation(space.dims + outputs, len(space.dims), space.symbols, condition)


def trip_count(nest: Nest, loop: Loop) -> Any:
    """Return an int, a sympy formula in outer induction variables and parameters, or None."""
    lengths = [
        end.minus(start).shifted(loop.step - 1) for start in loop.lower for end in loop.upper
    ]
    conditions: list[Condition] = [Constraint(length, False) for length in lengths]
    if not loop.step or not nest.is_affine(conditions):
        return None
    given = nest.model.with_axioms(loop.outside.conditions + conditions)
    given = loop.outside.conditions + given[len(loop.outside.conditions) + len(conditions) :]
    start = nest.solver.find_point(given) if any(length.atoms for length in lengths) else {}
    if start is None:
        return 0
    ranges = [
        value_range(given, s, start, nest.solver) if s.atoms else (s.constant, s.constant)
        for s in lengths
    ]
    lows = [None if low is None else max(low // loop.step, 0) for low, _ in ranges]
    highs = [max(high // loop.step, 0) for _, high in ranges if high is not None]
    if highs and min([low or 0 for low in lows]) == min(highs):
        return min(highs)
    return _formula(nest, loop, lengths, all(low is not None and low >= 0 for low, _ in ranges))


def _formula(nest: Nest, loop: Loop, lengths: list[Expr], is_never_negative: bool) -> Any:
    import_whole("sympy")
    import sympy

    from polyir.affine.count.formula import as_count
    from polyir.affine.sympy_bridge import expr_to_sympy

    def spelled(expr: Expr) -> Any:
        keys = [key for key, atom in atoms_of([expr]).items() if not atom.operands]
        names, values = nest.names([each.key for each in loop.around] + keys), {}
        for key in keys:
            meaning = None if key in names else nest.model.meaning(nest.model.values[key])
            if key not in names and meaning is None:
                raise LimitError("it depends on arithmetic that may wrap")
            pick = sympy.Min if meaning and meaning[0] is MapResult.MINIMUM else sympy.Max
            values[sympy.Symbol(key, integer=True)] = (
                sympy.Symbol(names[key], integer=True)
                if meaning is None
                else pick(*map(spelled, nest.model.results(meaning[1])))
            )
        return expr_to_sympy(expr).xreplace(values)

    count = sympy.Min(*[sympy.floor(spelled(length) / loop.step) for length in lengths])
    return as_count(count if is_never_negative else sympy.Max(0, count))
