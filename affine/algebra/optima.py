"""The lexicographically first or last point, as a piecewise function of inputs and symbols."""

from __future__ import annotations

from polyir.affine.algebra.conjunctions import alternatives, inhabited, is_linear, tidied
from polyir.affine.algebra.members import Member
from polyir.affine.conditions import (
    Condition,
    Constraint,
    all_of,
    any_of,
    conjunction,
    equal,
    less_than,
)
from polyir.affine.expr import CEILDIV, Expr, combine, constant, is_semi_affine, variable
from polyir.affine.isl import algebra as isl_algebra
from polyir.affine.quantifiers import definition_in, eliminated
from polyir.affine.solve.solver import Solver
from polyir.support.errors import UnboundedError

Piece = tuple[Condition, list[Expr]]  # It is a part of the domain, and the values on it.


def optimum(member: Member, sign: int, solver: Solver) -> Member:
    """Return the first point if `sign` is 1, or the last; of a relation, that for each input."""
    outputs = member.space.dims[max(member.space.inputs, 0) :]
    ways: list[Condition] = []
    for domain, values in optimal_pieces(member, sign, solver):
        parts: list[Condition] = [equal(variable(n), values[k]) for k, n in enumerate(outputs)]
        parts.append(domain)
        ways.append(all_of(parts))
    return Member(member.space, ways[0] if len(ways) == 1 else any_of(ways))


def optimal_pieces(member: Member, sign: int, solver: Solver) -> list[Piece]:
    """Return the disjoint pieces of the function that `optimum` is. Raises UnboundedError."""
    space, inputs = member.space, max(member.space.inputs, 0)
    outputs, given = list(space.dims[inputs:]), list(space.symbols + space.dims[:inputs])
    pieces = None if solver.isl_only else alternatives(member.condition)
    if pieces is not None:
        pieces = inhabited(pieces, [], solver)
        if len(pieces) < 2:
            found = _by_elimination(pieces[0], outputs, given, sign, solver) if pieces else []
            if found is not None:
                return found
    mirror = {name: variable(name).scaled(sign) for name in outputs}
    found = isl_algebra.lexmin(member.condition.substitute(mirror), outputs, given, solver.deadline)
    if found is None:
        raise _unbounded(sign)
    return [(domain, [value.scaled(sign) for value in values]) for domain, values in found]


def _unbounded(sign: int) -> UnboundedError:
    return UnboundedError(f"the set is unbounded, so no point is {'first' if sign > 0 else 'last'}")


def _by_elimination(
    constraints: list[Constraint], outputs: list[str], given: list[str], sign: int, solver: Solver
) -> list[Piece] | None:
    """Return the one piece, or none, if every projection is exact and one bound always binds.

    As a projection is exact, each value that it allows leads to a point. So each output in turn
    takes its bound in the projection onto it and those before it.
    """
    if not is_linear(constraints):
        if any(is_semi_affine(atom) for atom in conjunction(constraints).all_atoms().values()):
            return None
    stages = [constraints]
    for index in range(len(outputs) - 1, -1, -1):
        rest = eliminated(outputs[index], stages[-1])
        if rest is None:
            return None
        stages.append(rest)
    domain = stages.pop()
    if is_linear(domain):
        fewer = tidied(domain, [], given, solver)
        if fewer is None:
            return []
        domain = fewer
    elif solver.find_point([conjunction(domain)]) is None:
        return []
    values: dict[str, Expr] = {}
    for name in outputs:
        value = _binding(name, stages.pop(), values, sign, domain, solver)
        if value is None:
            return None
        values[name] = value
    return [(conjunction(domain), list(values.values()))]


def _binding(
    name: str,
    stage: list[Constraint],
    earlier: dict[str, Expr],
    sign: int,
    domain: list[Constraint],
    solver: Solver,
) -> Expr | None:
    """Return the bound on `name` that is the tightest on the whole domain, if there is one."""
    for constraint in stage:
        value = definition_in(constraint, name)
        if value is not None:
            return value.substitute(earlier)
    best: Expr | None = None
    for constraint in stage:
        factor = sign * constraint.expr.coefficient(name)
        if factor <= 0:
            continue
        bound = variable(name).scaled(sign * factor).minus(constraint.expr).substitute(earlier)
        bound = bound if factor == 1 else combine(CEILDIV, bound, constant(factor))
        if best is None or _never_below(bound, best, domain, solver):
            best = bound
        elif not _never_below(best, bound, domain, solver):
            return None
    if best is None:
        raise _unbounded(sign)
    return best.scaled(sign)


def _never_below(one: Expr, other: Expr, domain: list[Constraint], solver: Solver) -> bool:
    below = less_than(one, other)
    if not below.expr.atoms:
        return below.expr.constant < 0
    return solver.find_point([conjunction(domain), below]) is None
