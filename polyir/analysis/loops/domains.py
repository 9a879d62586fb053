"""Where accesses run and what they touch, as sets."""

from __future__ import annotations

from polyir.affine.conditions import Condition, all_of, at_least, conjuncts, equal, less_than
from polyir.affine.expr import variable
from polyir.affine.integer_set import IntegerSet, make_set
from polyir.affine.quantifiers import exists
from polyir.affine.relation import Relation, make_relation
from polyir.affine.spaces import BUILT, Space
from polyir.analysis.loops.nest import Nest
from polyir.analysis.memory.accesses import Access
from polyir.analysis.values.loop_view import Loop
from polyir.analysis.values.to_affine_map import is_linear
from polyir.support.names import NameTable


def _linear(conditions: list[Condition]) -> list[Condition]:
    """Return the conditions without the semi-affine ones, which a set cannot hold."""
    parts = conjuncts(all_of(conditions))
    return [part for part in parts if is_linear(part)]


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
