"""Turns guarded terms, which add up to a count, into a list of cases of which the first applies.

The terms' guards cut the symbols' space into convex cells. A value that is needed only on thin
cells gives them to another value that is right there too. Then each value's guard is widened,
by dropping rows, for as long as it meets no cell of a later value.
"""

from __future__ import annotations

from typing import Final, NamedTuple

from polyir.affine.count.effort import Effort
from polyir.affine.count.inequalities import completed, direction, slabs_of, tightened, violated
from polyir.affine.count.polynomial import NOTHING, Polynomial
from polyir.affine.count.remainders import substituted, tabulated, with_remainders
from polyir.affine.count.summation import Part
from polyir.affine.expr import Expr, from_atom, variable
from polyir.affine.solve.solver import Point

_MAX_SLICES: Final = 128


class Case(NamedTuple):
    """The value of a count where all the rows of one of the `guards` hold."""

    guards: list[list[Expr]]
    value: Polynomial


class _Wall:
    """A row, with what it takes to compare it with others quickly."""

    def __init__(self, row: Expr, is_guard: bool) -> None:
        self.row = row
        self.is_guard = is_guard  # Otherwise it is the negation of a guard's row.
        self.direction = direction(row, 1)
        self.opposite = direction(row, -1)


class _ConvexCell:
    """A convex set of the symbols' values, a point of it, and the total of `depth` terms there."""

    def __init__(self, walls: list[_Wall], point: Point, value: Polynomial, depth: int) -> None:
        self.walls = walls
        self.point = point
        self.value = value
        self.depth = depth
        self._tightest: dict[tuple[object, ...], Expr] = {}
        for wall in walls:
            if not self.plainly_meets(wall):
                self._tightest[wall.direction] = wall.row
        self.rows = list(self._tightest.values())

    def plainly_meets(self, wall: _Wall) -> bool:
        """Return whether one row of the cell implies the wall's."""
        row = self._tightest.get(wall.direction)
        return row is not None and row.constant <= wall.row.constant

    def plainly_fails(self, wall: _Wall) -> bool:
        """Return whether one row of the cell contradicts the wall's."""
        row = self._tightest.get(wall.opposite)
        return row is not None and row.constant + wall.row.constant < 0


class Arrangement:
    """The cells into which the guards of some terms cut the values of the symbols."""

    def __init__(self, symbols: list[str], effort: Effort) -> None:
        self._symbols = symbols
        self._effort = effort
        point = effort.point([])
        self._cells = (
            [] if point is None else [_ConvexCell([], completed(point, symbols), NOTHING, 0)]
        )

    def add(self, term: Part) -> None:
        """Add a term's weight wherever its rows hold."""
        walls = [_Wall(row, True) for row in term.rows]
        cells: list[_ConvexCell] = []
        for cell in self._cells:
            inside = self._point(cell, walls)
            if inside is None:
                cells.append(cell)
                continue
            passed: list[_Wall] = []
            for wall in walls:
                if not cell.plainly_meets(wall):
                    beyond = [*passed, _Wall(violated(wall.row), False)]
                    point = self._point(cell, beyond)
                    if point is not None:
                        cells.append(
                            _ConvexCell(cell.walls + beyond, point, cell.value, cell.depth)
                        )
                        passed.append(wall)
            self._effort.spend(2 + len(cell.value.terms) // 10)
            value = cell.value.plus(term.weight)
            cells.append(_ConvexCell(cell.walls + walls, inside, value, cell.depth + 1))
        self._cells = cells

    def _point(self, cell: _ConvexCell, walls: list[_Wall]) -> Point | None:
        if any(cell.plainly_fails(wall) for wall in walls):
            return None
        if all(wall.row.value_at(cell.point) >= 0 for wall in walls):
            return cell.point
        more = [wall.row for wall in walls if not cell.plainly_meets(wall)]
        point = self._effort.point(cell.rows + more)
        return None if point is None else completed(point, self._symbols)

    def cases(self) -> list[Case]:
        """Return cases, of which the first that applies has the total. Elsewhere it is 0."""
        groups: dict[Polynomial, list[_ConvexCell]] = {NOTHING: []}
        for cell in self._cells:
            groups.setdefault(cell.value, []).append(cell)
        for value in sorted(groups, key=Polynomial.length, reverse=True):
            if value.terms:
                self._dissolve(value, groups)
        zeros = groups.pop(NOTHING)
        order = sorted(groups, key=lambda value: -max([cell.depth for cell in groups[value]]))
        found: list[Case] = []
        for position, value in enumerate(order):
            later = zeros + [cell for other in order[position + 1 :] for cell in groups[other]]
            found.append(Case(self._cover(groups[value], later), value))
        return found

    def _dissolve(self, value: Polynomial, groups: dict[Polynomial, list[_ConvexCell]]) -> None:
        """Give away a value's cells, if for each of them another value is right."""
        heirs: list[Polynomial] = []
        for cell in groups[value]:
            heir = self._heir(cell, value, list(groups)) if slabs_of(cell.rows) else None
            if heir is None:
                return
            heirs.append(heir)
        for index, cell in enumerate(groups.pop(value)):
            groups[heirs[index]].append(cell)

    def _heir(
        self, cell: _ConvexCell, value: Polynomial, rivals: list[Polynomial]
    ) -> Polynomial | None:
        here = self._value_at(value, cell.point)
        for rival in rivals:
            if rival != value and self._value_at(rival, cell.point) == here:
                if self._vanishes(value.plus(rival, -1), cell.rows, _MAX_SLICES):
                    return rival
        return None

    def _value_at(self, value: Polynomial, point: Point) -> tuple[int, int]:
        self._effort.spend(1 + len(value.terms) // 10)
        atoms = self._effort.atoms
        return value.value_at(
            {key: from_atom(atoms[key]).value_at(point) for key in value.atom_keys()}
        )

    def _vanishes(self, value: Polynomial, rows: list[Expr], slices: int) -> bool:
        """Return whether a few slices cover the rows' points, and `value` is plainly 0 on each."""
        tight = tightened(rows)
        if tight is None or not value.terms:
            return True
        atoms = [from_atom(self._effort.atoms[key]).all_atoms() for key in value.atom_keys()]
        used = {key for some in atoms for key in some if key in self._symbols}
        for size, row, _ in sorted(slabs_of(tight), key=lambda slab: slab.size):
            names = [a.key for a in row.atoms if a.key in used and abs(row.coefficient(a.key)) == 1]
            if size > slices or row.depth() or not names:
                continue
            name, sign = names[0], row.coefficient(names[0])
            for level in range(size):
                meaning = variable(name).plus(row.shifted(-level), -sign)
                if len(used) == 1 and not meaning.atoms:
                    if self._value_at(value, {name: meaning.constant})[0]:
                        return False
                    continue
                rest = [other.substitute({name: meaning}) for other in tight]
                there = substituted(value, name, meaning, self._effort)
                if not self._vanishes(there, rest, slices // size):
                    return False
            return True
        return not tabulated(with_remainders(value, self._effort), self._effort).terms

    def _cover(self, cells: list[_ConvexCell], forbidden: list[_ConvexCell]) -> list[list[Expr]]:
        """Return conjunctions that cover some cells, and meet none of the forbidden ones."""
        if len(cells) > 1:
            shared = list({wall.row: wall for cell in cells for wall in cell.walls}.values())
            shared = [w for w in shared if all(w.row.value_at(c.point) >= 0 for c in cells)]
            shared = [w for w in shared if all(self._is_within(c, [w]) for c in cells)]
            if self._excludes(shared, forbidden):
                return [[wall.row for wall in self._widened(shared, forbidden)]]
        guards: list[list[_Wall]] = []
        for cell in sorted(cells, key=lambda each: -each.depth):
            if not any(self._is_within(cell, guard) for guard in guards):
                walls = list({wall.row: wall for wall in cell.walls}.values())
                guards.append(self._widened(walls, forbidden))
        return [[wall.row for wall in guard] for guard in guards]

    def _widened(self, walls: list[_Wall], forbidden: list[_ConvexCell]) -> list[_Wall]:
        """Drop the walls that are not needed to keep the forbidden cells out."""
        for wall in sorted(walls, key=_worth):
            others = [other for other in walls if other is not wall]
            if self._excludes(others, [c for c in forbidden if not c.plainly_meets(wall)]):
                walls = others
        return walls

    def _is_within(self, cell: _ConvexCell, walls: list[_Wall]) -> bool:
        if any(wall.row.value_at(cell.point) < 0 for wall in walls):
            return False
        doubtful = [wall for wall in walls if not cell.plainly_meets(wall)]
        return all(self._point(cell, [_Wall(violated(w.row), False)]) is None for w in doubtful)

    def _excludes(self, walls: list[_Wall], cells: list[_ConvexCell]) -> bool:
        """Return whether no point of the cells meets all the walls."""
        self._effort.spend(1 + len(cells) * len(walls) // 20)
        near = [cell for cell in cells if not any(cell.plainly_fails(wall) for wall in walls)]
        if any(all(wall.row.value_at(cell.point) >= 0 for wall in walls) for cell in near):
            return False
        return all(self._point(cell, walls) is None for cell in near)


def _worth(wall: _Wall) -> tuple[int, bool, int, int]:
    """Return a key by which rows with floors, negations, long rows and tight rows come first."""
    return -wall.row.depth(), wall.is_guard, -len(wall.row.atoms), wall.row.constant
