"""Exact counts of a set's points: cut it into disjoint polyhedra, and sum over each."""

from __future__ import annotations

from collections.abc import Iterator
from math import prod
from typing import TYPE_CHECKING

from polyir.affine.arguments import require_declared
from polyir.affine.conditions import TRUE, AllOf, AnyOf, Condition, Constraint, conjuncts
from polyir.affine.count.effort import Effort, as_conditions
from polyir.affine.count.methods import Counted, shortest_terms, terms_of
from polyir.affine.count.polynomial import ONE, total_of
from polyir.affine.count.summation import Part
from polyir.affine.expr import FLOORDIV, Atom, Expr, Sum, from_atom, is_semi_affine, variable
from polyir.affine.solve.solver import Solver
from polyir.support.errors import SetError, UnboundedError
from polyir.support.runtime import check_deadline

if TYPE_CHECKING:
    import sympy


def count_points(
    condition: Condition,
    dims: list[str],
    symbols: list[str],
    solver: Solver,
    given: Condition = TRUE,
) -> int | sympy.Expr:
    """Return the number of points, or a closed form that is right wherever `given` holds.

    The conditions have no quantifiers, and `given` mentions only symbols. Raises UnboundedError
    if the count can be infinite there, and SetError if it has no closed form of a useful size.
    """
    return count_sum([(condition, dims)], symbols, solver, given)


def count_sum(
    parts: list[tuple[Condition, list[str]]],
    symbols: list[str],
    solver: Solver,
    given: Condition = TRUE,
) -> int | sympy.Expr:
    """Return the total of the counts of some sets, each a condition and its dimensions."""
    for condition, dims in [*parts, (given, [])]:
        if any(map(is_semi_affine, condition.all_atoms().values())):
            raise SetError("cannot count a set that multiplies or divides by a variable")
        require_declared(condition.variables(), dims + symbols)
    effort = Effort(solver, conjuncts(given))
    if effort.given and effort.point([]) is None:
        parts = []
    products = [_product(condition, dims, bool(symbols), effort) for condition, dims in parts]
    if symbols:
        from polyir.affine.count.closed_form import closed_form

        return closed_form(products, symbols, effort)
    return sum(prod(map(_number, factors)) for factors in products)


def _number(terms: list[Part]) -> int:
    return total_of([term.weight for term in terms]).terms.get((), 0)


def _product(
    condition: Condition, dims: list[str], has_symbols: bool, effort: Effort
) -> list[list[Part]]:
    """Return factors whose product is the count. Each is a sum of parts without variables."""
    groups = _factors(condition, dims)
    try:
        return [_terms(*group, has_symbols, effort) for group in groups]
    except UnboundedError:
        if len(groups) == 1:
            raise
    # Another factor may be empty wherever that one is infinite.
    if effort.solver.find_point([condition, *effort.given]) is None:
        return [[]]
    return [_terms([condition], dims, has_symbols, effort)]


def _factors(condition: Condition, dims: list[str]) -> list[tuple[list[Condition], list[str]]]:
    """Return groups of conditions that share no dimension, so that their counts multiply."""
    groups: list[tuple[list[Condition], list[str]]] = [([], [dim]) for dim in dims]
    on_symbols: list[Condition] = []
    for conjunct in conjuncts(condition):
        used = set(conjunct.variables())
        linked = [group for group in groups if not used.isdisjoint(group[1])]
        if not linked:
            on_symbols.append(conjunct)
            continue
        groups = [group for group in groups if used.isdisjoint(group[1])]
        conditions = [other for group in linked for other in group[0]]
        names = {dim for group in linked for dim in group[1]}
        groups.append(([*conditions, conjunct], [dim for dim in dims if dim in names]))
    # Plain rows on the symbols rule out cases in every factor, and may be repeated.
    rows = [each for each in on_symbols if isinstance(each, Constraint)]
    groups = [([*conditions, *rows], names) for conditions, names in groups]
    return groups if groups and len(rows) == len(on_symbols) else [*groups, (on_symbols, [])]


def _terms(
    conditions: list[Condition], dims: list[str], has_symbols: bool, effort: Effort
) -> list[Part]:
    counted: list[Counted] = []
    for constraints in disjoint_pieces(conditions, effort.solver):
        piece = _Polyhedron(constraints, dims)
        whole = Part(piece.names, piece.rows, ONE)
        try:
            before, terms = effort.decompositions, terms_of(whole, has_symbols, effort)
            counted.append(Counted(whole, terms, effort.decompositions > before))
        except UnboundedError:
            if effort.point(piece.rows) is None:  # What is endless holds only fractions.
                continue
            dim = next(dim for dim in dims if piece.is_endless_in(dim, effort.solver))
            raise UnboundedError(f"the set is unbounded in '{dim}'") from None
    if has_symbols:
        return shortest_terms(counted, effort)
    return [term for each in counted for term in each.terms]


def disjoint_pieces(conditions: list[Condition], solver: Solver) -> Iterator[list[Constraint]]:
    """Yield disjoint conjunctions that cover the set: `a or b` is `a`, and `b and not a`.

    Empty branches are cut before they multiply.
    """
    stack: list[tuple[list[Constraint], list[Condition]]] = [([], conditions.copy())]
    while stack:
        check_deadline(solver.deadline)
        constraints, pending = stack.pop()
        choices: list[Condition] = []
        while pending:
            condition = pending.pop()
            if isinstance(condition, Constraint):
                constraints.append(condition)
            elif isinstance(condition, AllOf):
                pending.extend(condition.parts)
            else:
                choices.append(condition)
        if not choices:
            yield constraints
        elif solver.find_point([*constraints, *choices]) is not None:
            choice = choices.pop()
            assert isinstance(choice, AnyOf)
            if solver.find_point([*constraints, choice.negated()]) is None:
                stack.append((constraints, choices))
                continue
            for option in choice.parts:
                check_deadline(solver.deadline)
                stack.append((constraints.copy(), [*choices, option]))
                choices.append(option.negated())


class _Polyhedron:
    """A conjunction as linear rows, with a variable for each quotient. It has as many points."""

    def __init__(self, constraints: list[Constraint], dims: list[str]) -> None:
        self.names = dims.copy()
        self.rows: list[Expr] = []
        self._values: dict[str, Expr] = {}
        for constraint in constraints:
            row = self._linear(constraint.expr.canonical())
            self.rows.extend([row, row.scaled(-1)] if constraint.is_equality else [row])

    def _linear(self, expr: Expr) -> Expr:
        if not expr.depth():
            return expr
        total = Sum()
        for atom, coefficient in zip(expr.atoms, expr.coefficients, strict=True):
            if atom.key not in self._values:
                self._values[atom.key] = self._lifted(atom)
            total.add(self._values[atom.key], coefficient)
        return total.finish().shifted(expr.constant)

    def _lifted(self, atom: Atom) -> Expr:
        if not atom.operands:
            return from_atom(atom)
        dividend = self._linear(atom.operands[0])
        if not any(inner.key in self.names for inner in dividend.atoms):
            return from_atom(atom)
        self.names.append(f"$q{len(self.names)}")
        quotient = variable(self.names[-1])
        remainder = dividend.plus(quotient, -atom.divisor)
        self.rows.extend([remainder, remainder.scaled(-1).shifted(atom.divisor - 1)])
        return quotient if atom.kind == FLOORDIV else remainder

    def is_endless_in(self, dim: str, solver: Solver) -> bool:
        """Return whether some ray that leaves the symbols alone moves this dimension."""
        cone = []
        for row in self.rows:
            slope = Sum()
            for name in self.names:
                slope.add(variable(name), row.coefficient(name))
            cone.append(slope.finish())
        moves = Constraint(variable(dim), True).negated()
        return solver.find_point([*as_conditions(cone), moves]) is not None
