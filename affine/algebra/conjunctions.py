"""Fast paths for sets that are one conjunction of linear constraints, as most real ones are.

A call to isl's worker costs as much as fifty of these steps. Each function gives up, with None,
where isl could do better.
"""

from __future__ import annotations

from typing import Final

from polyir.affine.conditions import AllOf, AnyOf, Condition, Constraint, plain_constraints
from polyir.affine.expr import Expr
from polyir.affine.quantifiers import Exists, definition_in, eliminated
from polyir.affine.solve.solver import Solver, holds_when_completed

_MOST_PIECES: Final = 24
_MOST_CONSTRAINTS: Final = 80


def alternatives(condition: Condition) -> list[list[Constraint]] | None:
    """Return conjunctions without quantifiers whose union is the condition, if they are few."""
    plain = plain_constraints(condition)
    if plain is not None:
        return [plain]
    if isinstance(condition, Exists):
        return None if condition.denied else _projected(condition)
    assert isinstance(condition, AllOf | AnyOf)
    is_union = isinstance(condition, AnyOf)
    pieces: list[list[Constraint]] = [] if is_union else [[]]
    for part in condition.parts:
        if isinstance(part, Constraint) and not is_union:
            for piece in pieces:
                piece.append(part)
            continue
        more = alternatives(part)
        if more is None:
            return None
        pieces = pieces + more if is_union else [old + new for old in pieces for new in more]
        if len(pieces) > _MOST_PIECES:
            return None
    return pieces


def _projected(condition: Exists) -> list[list[Constraint]] | None:
    pieces, found = alternatives(condition.body), list[list[Constraint]]()
    if pieces is None:
        return None
    for piece in pieces:
        rest: list[Constraint] | None = piece
        for index in range(len(condition.names) - 1, -1, -1):
            rest = None if rest is None else eliminated(condition.names[index], rest)
        if rest is None:
            return None
        found.append(rest)
    return found


def inhabited(
    pieces: list[list[Constraint]], context: list[Constraint], solver: Solver
) -> list[list[Constraint]]:
    """Return the pieces that may have a point in the context. A lone one is not looked at."""
    if len(pieces) < 2:
        return pieces
    return [piece for piece in pieces if _has_point(context + piece, solver)]


def is_linear(constraints: list[Constraint]) -> bool:
    """Return whether the constraints are few, and have no division."""
    for constraint in constraints:
        for atom in constraint.expr.atoms:
            if atom.operands:
                return False
    return len(constraints) <= _MOST_CONSTRAINTS


def _has_point(constraints: list[Constraint], solver: Solver) -> bool:
    conditions: list[Condition] = [*constraints]
    return solver.find_point(conditions) is not None


def tidied(
    constraints: list[Constraint], context: list[Constraint], names: list[str], solver: Solver
) -> list[Constraint] | None:
    """Return as few linear constraints as say the same in the context, or None for no point.

    An equality of two variables removes the later of the `names` from the other constraints.
    """
    while True:
        kept = _normalised(constraints, names)
        if kept is None:
            return None
        structure = _Structure(kept + context)
        if context:
            if not _has_point(kept + context, solver):
                return None
        elif not structure.is_roomy and not _has_point(_strictly(kept), solver):
            found = _with_hidden_equalities(kept, solver)
            if found is None:
                return None
            if found is not kept:
                constraints = found
                continue
        for index in range(len(kept) - 1, -1, -1):
            if not structure.needed[index]:
                others: list[Condition] = [*context, *kept[:index], *kept[index + 1 :]]
                others.append(kept[index].negated())
                if solver.find_point(others) is None:
                    kept.pop(index)
        return kept


def _strictly(constraints: list[Constraint]) -> list[Constraint]:
    return [c if c.is_equality else Constraint(c.expr.shifted(-1), False) for c in constraints]


def _with_hidden_equalities(kept: list[Constraint], solver: Solver) -> list[Constraint] | None:
    """Return the list itself, one in which an inequality became an equality, or None if empty."""
    conditions: list[Condition] = [*kept]
    point = solver.find_point(conditions)
    if point is None:
        return None
    for index, strict in enumerate(_strictly(kept)):
        if not holds_when_completed(strict, point) and not _has_point([*kept, strict], solver):
            return [*kept[:index], Constraint(kept[index].expr, True), *kept[index + 1 :]]
    return kept


def _normalised(constraints: list[Constraint], names: list[str]) -> list[Constraint] | None:
    """Keep the tightest of parallel constraints, and use the short equalities. None is empty."""
    while True:
        kept: list[Constraint] = []
        for constraint in constraints:
            if not _add(kept, constraint.tightened()):
                return None
        constraints = kept
        for index in range(len(kept)):
            equality = constraints[index]
            if equality.is_equality and 0 < len(equality.expr.atoms) <= 2:
                constraints = _substituted(constraints, equality, names)
        if constraints is kept:
            return kept


def _substituted(
    constraints: list[Constraint], equality: Constraint, names: list[str]
) -> list[Constraint]:
    """Use an equality of one or two variables on the others. Returns the list if it is no use."""
    name, last = equality.expr.atoms[0].key, equality.expr.atoms[-1].key
    if last in names and (name not in names or names.index(name) < names.index(last)):
        name = last
    for other in constraints:
        if other is not equality and other.expr.coefficient(name):
            value = definition_in(equality, name)
            if value is not None:
                values = {name: value}
                return [c if c is equality else c.substitute(values) for c in constraints]
            break
    return constraints


def _add(kept: list[Constraint], new: Constraint) -> bool:
    """Add a constraint, or merge it with a parallel one. Returns False if there is no point."""
    expr = new.expr
    if not expr.atoms:
        return expr.constant == 0 if new.is_equality else expr.constant >= 0
    if new.is_equality and expr.content() > 1:
        return False
    for index, old in enumerate(kept):
        sign = direction(old.expr, expr)
        if not sign:
            continue
        slack = expr.constant - sign * old.expr.constant  # This is `expr` where `old` is tight.
        if old.is_equality:
            return slack == 0 if new.is_equality else slack >= 0
        if new.is_equality:
            if sign * slack > 0:
                return False
        elif sign > 0:
            if slack >= 0:
                return True
        elif slack > 0:
            continue
        elif slack < 0:
            return False
        else:
            new = Constraint(old.expr, True)
        kept.pop(index)  # The new one may also meet a bound on its other side.
        return _add(kept, new)
    kept.append(new)
    return True


def direction(first: Expr, second: Expr) -> int:
    """Return 1 if both have the same terms, -1 if they have opposite ones, and otherwise 0."""
    if len(first.atoms) != len(second.atoms):
        return 0
    sign = 1 if first.coefficients[0] == second.coefficients[0] else -1
    for index, atom in enumerate(first.atoms):
        if first.coefficients[index] != sign * second.coefficients[index]:
            return 0
        if atom.key != second.atoms[index].key:
            return 0
    return sign


class _Structure:
    """What the signs of the coefficients alone show of constraints of which none are parallel.

    A variable that is bounded on one side only can meet all its constraints, so those are peeled
    off, as is an equality that defines a variable which nothing else uses. If only intervals are
    left, the set `is_roomy`: it has points, and no hidden equality. A constraint is `needed` if
    it alone bounds a variable on some side, among those that are not yet peeled off.
    """

    def __init__(self, constraints: list[Constraint]) -> None:
        self.needed = [False] * len(constraints)
        self._below: dict[str, int] = {}
        self._above: dict[str, int] = {}
        for constraint in constraints:
            self._count(constraint, 1)
        left = list(range(len(constraints)))
        while True:
            peeled, stay = list[int](), list[int]()
            for index in left:
                (peeled if self._inspect(constraints[index], index) else stay).append(index)
            left = stay
            if not peeled or not left:
                break
            for index in peeled:
                self._count(constraints[index], -1)
        self.is_roomy = True
        for index in left:
            if constraints[index].is_equality or len(constraints[index].expr.atoms) > 1:
                self.is_roomy = False

    def _count(self, constraint: Constraint, step: int) -> None:
        expr = constraint.expr
        for index, atom in enumerate(expr.atoms):
            if constraint.is_equality or expr.coefficients[index] > 0:
                self._below[atom.key] = self._below.get(atom.key, 0) + step
            if constraint.is_equality or expr.coefficients[index] < 0:
                self._above[atom.key] = self._above.get(atom.key, 0) + step

    def _inspect(self, constraint: Constraint, position: int) -> bool:
        """Note whether a constraint is needed, and return whether it can be peeled off."""
        expr, can_go = constraint.expr, False
        for index, atom in enumerate(expr.atoms):
            factor = expr.coefficients[index]
            below, above = self._below.get(atom.key, 0), self._above.get(atom.key, 0)
            if constraint.is_equality:
                if below == 1 or above == 1:
                    self.needed[position] = True
                can_go = can_go or (below == 1 and above == 1 and (factor == 1 or factor == -1))
            else:
                if (below if factor > 0 else above) == 1:
                    self.needed[position] = True
                can_go = can_go or (above if factor > 0 else below) == 0
        return can_go
