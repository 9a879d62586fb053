"""How far a set reaches: the least value of an expression, and its points in order.

The conditions here have no quantifiers; variables that are not named are existential.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final

from polyir.affine.conditions import Condition, Constraint, all_of, at_least
from polyir.affine.expr import Expr, constant, variable
from polyir.affine.solve.solver import Point, Solver, complete_point
from polyir.support.errors import UnboundedError

_FAR: Final = 1 << 70
_SHORT_GAP: Final = 12


def least_value(
    conditions: list[Condition], objective: Expr, start: Point, solver: Solver
) -> int | None:
    """Return the minimum of `objective`, or None if it has none. `start` meets the conditions."""
    best = _value(objective, start)
    if _value_at_most(conditions, objective, best - 1, solver) is None:
        return best
    if _value_at_most(conditions, objective, best - _FAR, solver) is not None:
        from polyir.affine.isl.algebra import minimum  # Most runs never need isl's reader.

        return minimum(all_of(conditions), objective, solver.deadline)
    stride, growing = 1, True
    while stride:  # Gallop down, and then bisect.
        found = _value_at_most(conditions, objective, best - stride, solver)
        if found is None:
            stride, growing = stride // 2, False
        else:
            best, stride = found, 2 * stride if growing else stride
    return best


def _value(objective: Expr, point: Point) -> int:
    complete_point(Constraint(objective, False), point)
    return objective.value_at(point)


def _value_at_most(
    conditions: list[Condition], objective: Expr, limit: int, solver: Solver
) -> int | None:
    point = solver.find_point([*conditions, at_least(constant(limit), objective)])
    return None if point is None else _value(objective, point)


def value_range(
    conditions: list[Condition], objective: Expr, start: Point, solver: Solver
) -> tuple[int | None, int | None]:
    """Return the minimum and the maximum of `objective`, with None for an unbounded side."""
    negated = least_value(conditions, objective.scaled(-1), start, solver)
    greatest = None if negated is None else -negated
    return least_value(conditions, objective, start, solver), greatest


def points_in_order(condition: Condition, dims: list[str], solver: Solver) -> Iterator[list[int]]:
    """Yield the points in lexicographic order. The time limit applies to each step.

    Neighbouring values are simply tried. The solver is asked only to jump over a gap.
    """
    start = solver.find_point([condition])
    if start is None:
        return
    if not dims:
        yield []
        return
    axes = [_Axis(dim, condition, start, solver) for dim in dims]
    is_explicit = set(condition.variables()) <= set(dims)
    level = found = 0
    axes[0].restart(condition)
    while level >= 0:
        axis, is_last = axes[level], level == len(axes) - 1
        solver.restart_clock()
        if is_last:
            moved = (is_explicit and axis.scan()) or axis.jump()
        else:
            moved = axis.step() if axis.found_before != found else axis.jump()
            axis.found_before = found
        if not moved:
            level -= 1
        elif is_last:
            found += 1
            yield [each.value for each in axes]
        else:
            level += 1
            axes[level].restart(axis.condition.substitute({axis.dim: constant(axis.value)}))


class _Axis:
    """The position in one dimension. `condition` has the values of earlier ones filled in."""

    def __init__(self, dim: str, condition: Condition, start: Point, solver: Solver) -> None:
        low, high = value_range([condition], variable(dim), start, solver)
        if low is None or high is None:
            raise UnboundedError(f"the set is unbounded in '{dim}'")
        self.dim, self.condition, self._solver = dim, condition, solver
        self._low, self._high = low, high
        self.value = low
        self.found_before = -1  # This many points had been found when the axis last moved.

    def restart(self, condition: Condition) -> None:
        """Move to just before the lowest value, under a new condition."""
        self.condition, self.value, self.found_before = condition, self._low - 1, -1

    def step(self) -> bool:
        """Move to the next value, and return whether it is in range."""
        self.value += 1
        return self.value <= self._high

    def scan(self) -> bool:
        """Try the next few values, and return whether one meets the condition."""
        for _ in range(_SHORT_GAP):
            if self.step() and self.condition.holds_at({self.dim: self.value}):
                return True
        return False

    def jump(self) -> bool:
        """Ask the solver for the next value that has a point, and return whether there is one."""
        if self.value >= self._high:
            return False
        subject = variable(self.dim)
        conditions = [self.condition, at_least(subject, constant(self.value + 1))]
        start = self._solver.find_point(conditions)
        least = None if start is None else least_value(conditions, subject, start, self._solver)
        self.value = self._high if least is None else least
        return least is not None
