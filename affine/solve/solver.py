"""Finds an integer point that meets some conditions, or proves that there is none.

Every question takes one path: rows, the presolver, a cache, isl. Disjunctions are opened
lazily: the solver looks for a point of the plain constraints, and branches only on a
disjunction which that point fails. A question that takes long shares its time with a bounded
search, and the first answer wins.
"""

from __future__ import annotations

from time import monotonic
from typing import Final

from polyir.affine.conditions import AnyOf, Condition, Constraint, all_of, conjunction
from polyir.affine.isl.text import IslText
from polyir.affine.solve.presolver import MAX_CELLS, presolve
from polyir.affine.solve.race import Race, Settled
from polyir.affine.solve.rows import Columns, Row
from polyir.affine.solve.trail import Trail, sort_into
from polyir.support.runtime import check_deadline

Point = dict[str, int]

DEFAULT_TIMEOUT: Final = 10.0
_CACHE_SIZE: Final = 2048
_LONGEST_CACHED: Final = 16_000
_WORTH_SPLITTING: Final = 200
_RELAXATION_ROUNDS: Final = 12
_FREE_STEPS: Final = 48
_WORD: Final = 1 << 60
_isl_answers: Final[dict[str, list[int] | None]] = {}


class Solver:
    """Answers questions until its time is up; then it raises UndecidedError.

    Semi-affine atoms count as free variables. So "no point" is always a proof, but a point
    may be spurious: `is_genuine` tells.
    """

    __slots__ = ("deadline", "isl_only", "timeout")

    def __init__(self, timeout: float = DEFAULT_TIMEOUT, isl_only: bool = False) -> None:
        self.timeout = timeout
        self.isl_only = isl_only
        self.deadline = monotonic() + timeout

    def restart_clock(self) -> None:
        """Give the solver its whole time limit again."""
        self.deadline = monotonic() + self.timeout

    def find_point(self, conditions: list[Condition]) -> Point | None:
        """Return a point that meets all the conditions, or None if there is none."""
        if self.isl_only:
            return _ask_isl(all_of(conditions), self.deadline, None)
        try:
            return _LazySearch(conditions, self.deadline).run()
        except Settled as settled:
            return settled.point


class _Decision:
    """An opened disjunction, and how long the trail was before it."""

    __slots__ = ("choice", "choice_count", "constraint_count", "tried")

    def __init__(self, choice: AnyOf, trail: Trail) -> None:
        self.choice = choice
        self.constraint_count = len(trail.constraints)
        self.choice_count = len(trail.choices)
        self.tried = 0


class _LazySearch:
    """The search for one question. Its point always meets the plain constraints on the trail."""

    __slots__ = ("_conditions", "_deadline", "_race", "_steps")

    def __init__(self, conditions: list[Condition], deadline: float) -> None:
        self._conditions = conditions
        self._deadline = deadline
        self._race: Race | None = None
        self._steps = 0

    def run(self) -> Point | None:
        """Return a point that meets the conditions, or None if there is none."""
        constraints: list[Constraint] = []
        choices: list[AnyOf] = []
        for condition in self._conditions:
            sort_into(condition, constraints, choices)
        if len(constraints) <= _WORTH_SPLITTING:
            point = self._solve(constraints)
        else:
            point = self._solve_groups(Trail(constraints, choices).groups(0))
        if point is None or not choices:
            return point
        for choice in choices:
            complete_point(choice, point)
        return self._open_choices(Trail(constraints, choices), point)

    def _open_choices(self, trail: Trail, point: Point) -> Point | None:
        decisions: list[_Decision] = []
        opened: set[int] = set()
        dead_ends: dict[int, int] = {}
        while True:
            choice = _most_troubled(trail.choices, point, opened, dead_ends)
            if choice is None:
                return point
            decisions.append(_Decision(choice, trail))
            opened.add(id(choice))
            while not self._try_next(decisions[-1], trail, point):
                exhausted = id(decisions.pop().choice)
                if not decisions:
                    return None
                opened.remove(exhausted)
                dead_ends[exhausted] = dead_ends.get(exhausted, 0) + 1

    def _try_next(self, decision: _Decision, trail: Trail, point: Point) -> bool:
        """Assume the next alternative that has a point, and move `point` there."""
        start = decision.constraint_count
        while decision.tried < len(decision.choice.parts):
            trail.rewind(start, decision.choice_count)
            sort_into(decision.choice.parts[decision.tried], trail.constraints, trail.choices)
            decision.tried += 1
            self._keep_time(len(trail.constraints) + len(trail.choices))
            if not trail.contradicts_itself(start):
                moved = self._solve_groups(trail.groups(start))
                if moved is not None:
                    point.update(moved)
                    return True
        return False

    def _solve_groups(self, groups: list[list[Constraint]], relax: bool = True) -> Point | None:
        point: Point = {}
        for group in groups:
            if len(groups) > 1:
                self._keep_time(len(group))
            part = self._solve(group, relax)
            if part is None:
                return None
            point.update(part)
        return point

    def _solve(self, constraints: list[Constraint], relax: bool = True) -> Point | None:
        columns = Columns(constraints)
        if columns.cell_count() <= MAX_CELLS:
            equalities, inequalities = columns.rows()
            if _is_light(equalities, inequalities, columns.width):
                point = presolve(equalities, inequalities, columns.width)
                if point is not None:
                    return columns.named(point) if point else None
        elif relax:
            return self._solve_relaxed(constraints)
        return _ask_isl(conjunction(constraints), self._deadline, self._started_race())

    def _solve_relaxed(self, constraints: list[Constraint]) -> Point | None:
        """Solve a huge system by taking in only the constraints that the points so far fail."""
        point: Point = {}
        for constraint in constraints:
            complete_point(constraint, point)
        needed = Trail([], [])
        for _ in range(_RELAXATION_ROUNDS):
            self._keep_time(len(constraints))
            start = len(needed.constraints)
            needed.constraints.extend([each for each in constraints if not each.holds_at(point)])
            if len(needed.constraints) == start:
                return point
            moved = self._solve_groups(needed.groups(start), False)
            if moved is None:
                return None
            point.update(moved)
        return self._solve(constraints, False)

    def _keep_time(self, size: int) -> None:
        """Check the deadline and run the race, after a few steps that skip the clock's cost."""
        self._steps += size + 1
        if self._steps > _FREE_STEPS:
            self._started_race().take_turn()
            check_deadline(self._deadline)

    def _started_race(self) -> Race:
        race = self._race
        if race is None:
            race = self._race = Race(self._conditions, self._deadline)
        return race


def _most_troubled(
    choices: list[AnyOf], point: Point, opened: set[int], dead_ends: dict[int, int]
) -> AnyOf | None:
    """Return the most often exhausted, and then the narrowest, choice that `point` fails.

    So after a dead end the real conflict is tried first, and each unrelated choice above it
    costs one refutation for each alternative, rather than doubling the work.
    """
    best: AnyOf | None = None
    most = width = 0
    for choice in choices:
        count = dead_ends.get(id(choice), 0) if dead_ends else 0
        if best is None or count > most or (count == most and len(choice.parts) < width):
            if id(choice) not in opened and not choice.holds_at(point):
                best, most, width = choice, count, len(choice.parts)
    return best


def _is_light(equalities: list[Row], inequalities: list[Row], width: int) -> bool:
    """Return whether the presolver, which cannot be interrupted, will soon be done."""
    largest = max(_largest_entry(equalities), _largest_entry(inequalities))
    cells = width * (len(equalities) + len(inequalities))
    if largest > _WORD and largest.bit_length() > (128 if cells > MAX_CELLS // 200 else 512):
        return False
    if len(equalities) <= 6:
        return True
    # Eliminating a dense equality can double the digits of every other row.
    dense = [row for row in equalities if width - row.count(0) > 8]
    return len(dense) <= 6 and len(equalities) * cells <= 50 * MAX_CELLS


def _largest_entry(rows: list[Row]) -> int:
    largest = 0
    for row in rows:
        for entry in row:
            if entry and (entry > largest or -entry > largest):
                largest = abs(entry)
    return largest


def _ask_isl(condition: Condition, deadline: float, race: Race | None) -> Point | None:
    from polyir.affine.isl.gateway import call_isl

    writer = IslText()
    text = writer.set_of(condition)
    try:
        values = _isl_answers[text]
    except KeyError:
        values = call_isl("sample", (text,), deadline, None if race is None else race.while_waiting)
        if len(_isl_answers) >= _CACHE_SIZE:
            _isl_answers.clear()
        if len(text) <= _LONGEST_CACHED:
            _isl_answers[text] = values
    return None if values is None else dict(zip(writer.names, values, strict=True))


def holds_when_completed(condition: Condition, point: Point) -> bool:
    """Complete `point` as `complete_point` does, and return whether it meets the condition."""
    complete_point(condition, point)
    return condition.holds_at(point)


def complete_point(condition: Condition, point: Point) -> None:
    """Give `point` a 0 for each variable or semi-affine atom of the condition that it lacks."""
    for key, atom in condition.all_atoms().items():
        if not atom.divisor and key not in point:
            point[key] = 0


def is_genuine(conditions: list[Condition], point: Point) -> bool:
    """Return whether `point` meets the conditions when semi-affine atoms take their true values."""
    condition = all_of(conditions)
    complete_point(condition, point)
    try:
        return condition.holds_at({key: value for key, value in point.items() if key[0] != "("})
    except ZeroDivisionError:
        return False
