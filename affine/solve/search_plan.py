"""Prepares a bounded search: a range for each variable, an order, and what to check when."""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import dataclass, field

from polyir.affine.conditions import Condition, Constraint, Junction, all_of
from polyir.affine.expr import Expr, is_semi_affine

Ranges = dict[str, tuple[int, int]]

_MAX_VARIABLES = 200  # The search takes two stack frames for each.
_MAX_RANGE = 1 << 40  # A chunk's ranges must add up within int64.
_MAX_MAGNITUDE = 1 << 256
_NARROWING_ROUNDS = 8


@dataclass
class SearchLevel:
    """A variable, the rows `expr >= 0` that bound it, and the parts that fixing it decides."""

    name: str
    rows: list[Expr] = field(default_factory=list)
    checks: list[Condition] = field(default_factory=list)


@dataclass
class SearchPlan:
    """The conjuncts of a bounded set, and the range of each of its variables."""

    parts: list[Condition]
    ranges: Ranges
    fits_int64: bool

    def size(self, name: str) -> int:
        """Return the number of values in a variable's range."""
        low, high = self.ranges[name]
        return high - low + 1

    def levels(self, first: list[str]) -> list[SearchLevel]:
        """Order the variables: `first`, and then the others as the smallest parts use them."""
        mentions = [part.variables() for part in self.parts]
        joint = sorted((names for names in mentions if len(names) > 1), key=len)
        rest = [name for names in joint for name in sorted(names, key=self.size)]
        order = {name: k for k, name in enumerate(dict.fromkeys([*first, *rest, *self.ranges]))}
        levels = [SearchLevel(name) for name in order]
        for part, names in zip(self.parts, mentions, strict=True):
            levels[max((order[name] for name in names), default=0)].checks.append(part)
        for row in _linear_rows(self.parts):
            if len(row.atoms) > 1:
                for atom in row.atoms:
                    levels[order[atom.key]].rows.append(row)
        return levels


def make_plan(parts: list[Condition]) -> Generator[None, None, SearchPlan | None]:
    """Return a plan, or None unless the parts are affine and bound every variable.

    This is a generator that yields between steps, so that the caller keeps the time.
    """
    atoms = all_of(parts).all_atoms()
    names = [key for key, atom in atoms.items() if not atom.operands]
    if not 0 < len(names) <= _MAX_VARIABLES or any(map(is_semi_affine, atoms.values())):
        return None
    lower: dict[str, int] = {}
    upper: dict[str, int] = {}
    rows = _linear_rows(parts)
    for _ in range(_NARROWING_ROUNDS):
        for row in rows:
            _narrow(row, lower, upper)
            yield
    if len(lower) < len(names) or len(upper) < len(names):
        return None
    ranges = {name: (lower[name], upper[name]) for name in names}
    largest = max(_largest_value(part, ranges) for part in parts)
    if largest > _MAX_MAGNITUDE or any(high - low > _MAX_RANGE for low, high in ranges.values()):
        return None
    return SearchPlan(parts, ranges, largest < 1 << 61)


def _linear_rows(parts: list[Condition]) -> list[Expr]:
    rows = []
    for part in parts:
        if isinstance(part, Constraint) and not part.expr.depth():
            rows.append(part.expr)
            if part.is_equality:
                rows.append(part.expr.scaled(-1))
    return rows


def _narrow(row: Expr, lower: dict[str, int], upper: dict[str, int]) -> None:
    """Narrow the bounds by one row: each term must make up for the others at their largest."""
    terms = {atom.key: c for atom, c in zip(row.atoms, row.coefficients, strict=True)}
    if any(abs(c) > _MAX_MAGNITUDE for c in terms.values()):
        return
    peaks = {
        name: c * side[name]
        for name, c in terms.items()
        if name in (side := upper if c > 0 else lower)
    }
    unbounded = [name for name in terms if name not in peaks]
    total = row.constant + sum(peaks.values())
    if len(unbounded) > 1 or abs(total) > _MAX_MAGNITUDE:
        return
    for name in unbounded or terms:
        bound = (total - peaks.get(name, 0)) // abs(terms[name])
        # Bounds that would cross mean that there is no point, and then any range shows it.
        if terms[name] > 0:
            bound = max(bound, -upper.get(name, -bound))
            lower[name] = max(-bound, lower.get(name, -bound))
        else:
            bound = max(bound, lower.get(name, bound))
            upper[name] = min(bound, upper.get(name, bound))


def _largest_value(condition: Condition, ranges: Ranges) -> int:
    if isinstance(condition, Constraint):
        return _magnitude(condition.expr, ranges)
    assert isinstance(condition, Junction)
    return max((_largest_value(part, ranges) for part in condition.parts), default=0)


def _magnitude(expr: Expr, ranges: Ranges) -> int:
    """Bound every number that turns up while `expr` is evaluated, divisors included.

    An interval would bound only the result, and NumPy also overflows in a partial sum.
    """
    total = abs(expr.constant)
    for atom, coefficient in zip(expr.atoms, expr.coefficients, strict=True):
        if atom.operands:
            size = _magnitude(atom.operands[0], ranges) + atom.divisor
        else:
            size = max(1, *map(abs, ranges[atom.key]))
        total = min(total + abs(coefficient) * size, _MAX_MAGNITUDE + 1)
    return total
