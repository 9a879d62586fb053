"""The exact trip count of a loop: a number, or a formula in the variables outside it."""

from __future__ import annotations

from math import gcd
from typing import Any, NamedTuple

from polyir.affine.conditions import Condition, Constraint, all_of, at_least, less_than
from polyir.affine.expr import Expr, constant
from polyir.affine.solve.solver import Point, complete_point
from polyir.analysis.loops.nest import Nest
from polyir.analysis.values.loop_view import Loop
from polyir.ir.core import MapResult
from polyir.support.errors import LimitError
from polyir.support.graphs import reachable
from polyir.support.interrupts import import_whole


class VaryingTrips(NamedTuple):
    """A trip count that is the least of `lengths`, divided by the step and rounded down."""

    lengths: list[Expr]
    is_never_negative: bool


def trips_of(nest: Nest, loop: Loop) -> int | VaryingTrips | None:
    """Return the trip count of a loop, or None if it depends on data."""
    step, fixed = loop.step, loop.fixed_trips()
    if fixed is not None or not step:
        return fixed
    lengths = [end.minus(start).shifted(step - 1) for start in loop.lower for end in loop.upper]
    conditions: list[Condition] = [Constraint(length, False) for length in lengths]
    if not nest.is_affine(conditions):
        return None
    given = nest.model.with_axioms(loop.outside.conditions + conditions)
    given = loop.outside.conditions + given[len(loop.outside.conditions) + len(conditions) :]
    start: Point | None = {}
    if any(length.atoms for length in lengths):
        given, *others = _independent_parts(all_of(conditions), given)
        is_reached = all(nest.top.point_where(all_of(part)) is not None for part in others)
        start = nest.solver.find_point(given) if is_reached else None
    if start is None:
        return 0
    complete_point(all_of(conditions), start)
    trips = max(min([length.value_at(start) for length in lengths]) // step, 0)

    def never(condition: Constraint) -> bool:
        if condition.holds_at(start):
            return False
        return not condition.expr.atoms or nest.solver.find_point([*given, condition]) is None

    if any(never(at_least(length, constant((trips + 1) * step))) for length in lengths):
        if not trips or all(never(less_than(each, constant(trips * step))) for each in lengths):
            return trips
    return VaryingTrips(lengths, all(never(less_than(each, constant(0))) for each in lengths))


def _independent_parts(subject: Condition, conditions: list[Condition]) -> list[list[Condition]]:
    """Split conditions into parts that share no variable. The first speaks of `subject`.

    The loops of a deep nest then share the answers for the parts that do not concern them.
    """
    keys, users = [each.variables() for each in (subject, *conditions)], dict[str, list[int]]()
    for place, own in enumerate(keys):
        for key in own:
            users.setdefault(key, []).append(place)
    parts, seen = list[list[Condition]](), set[int]()
    for first in range(len(keys)):
        if first not in seen:
            places = reachable([first], lambda at: [n for k in keys[at] for n in users.pop(k, ())])
            seen.update(places)
            parts.append([conditions[place - 1] for place in sorted(places) if place])
    return parts


def _names(nest: Nest, loop: Loop, expr: Expr) -> dict[str, str]:
    """Return the names of variables. Raises LimitError unless any other is a minimum or maximum."""
    keys = Constraint(expr, False).variables()
    names = nest.names([each.key for each in loop.around] + keys)
    if not all(key in names or nest.model.meaning(nest.model.values[key]) for key in keys):
        raise LimitError("it depends on arithmetic that may wrap")
    return names


def trip_formula(nest: Nest, loop: Loop, trips: VaryingTrips) -> Any:
    """Return a sympy formula in outer induction variables and parameters."""
    import_whole("sympy")
    import sympy

    from polyir.affine.count.formula import as_count
    from polyir.affine.sympy_bridge import expr_to_sympy

    def spelled(expr: Expr) -> Any:
        names, values = _names(nest, loop, expr), {}
        for key in Constraint(expr, False).variables():
            meaning = None if key in names else nest.model.meaning(nest.model.values[key])
            pick = sympy.Min if meaning and meaning[0] is MapResult.MINIMUM else sympy.Max
            values[sympy.Symbol(key, integer=True)] = (
                sympy.Symbol(names[key], integer=True)
                if meaning is None
                else pick(*map(spelled, nest.model.results(meaning[1])))
            )
        return expr_to_sympy(expr).xreplace(values)

    count = sympy.Min(*[sympy.floor(spelled(length) / loop.step) for length in trips.lengths])
    return as_count(count if trips.is_never_negative else sympy.Max(0, count))


def trip_text(nest: Nest, loop: Loop, trips: VaryingTrips) -> str:
    """Return the text of the formula. Importing sympy takes longer than most analyses do."""
    return _linear_text(nest, loop, trips) or str(trip_formula(nest, loop, trips))


def _linear_text(nest: Nest, loop: Loop, trips: VaryingTrips) -> str:
    """Return what sympy prints for one sum with at most a constant limit, or else nothing."""
    step, sums = loop.step, [length for length in trips.lengths if length.atoms]
    caps = [length.constant // step for length in trips.lengths if not length.atoms]
    length, names = sums[0], _names(nest, loop, sums[0])
    if len(sums) > 1 or (caps and not trips.is_never_negative):
        return ""
    if not all(atom.key in names for atom in length.atoms):
        return ""
    if step > 1 and any(n and n % step == 0 for n in (length.constant, *length.coefficients)):
        return ""  # sympy takes whole terms out of the floor.
    terms = sorted(zip([names[a.key] for a in length.atoms], length.coefficients, strict=True))
    parts = [_term_text(name, factor, step) for name, factor in terms]
    if length.constant:
        leads = length.constant > 0 and len(terms) == 1 and terms[0][1] < 0
        parts.insert(0 if leads else len(parts), _term_text("", length.constant, step))
    text = " + ".join(parts).replace("+ -", "- ")
    text = text if step == 1 else f"floor({text})"
    if caps:
        return f"Min({min(caps)}, {text})"
    return text if trips.is_never_negative else f"Max(0, {text})"


def _term_text(name: str, numerator: int, denominator: int) -> str:
    common = gcd(numerator, denominator)
    above, below = numerator // common, denominator // common
    text = {1: "", -1: "-"}.get(above, f"{above}*") + name if name else str(above)
    return text if below == 1 else f"{text}/{below}"
