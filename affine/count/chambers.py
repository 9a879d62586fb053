"""The vertices of a polytope whose rows have parameters, and the chambers in which they stay.

Row `i` is loosened by `eps**(i + 1)`, for a tiny `eps`. That adds no integer point, and for all
integer parameters it leaves a polytope that is empty, or of full dimension with exactly `d` rows
through each vertex. So no vertex is degenerate, and the chambers are disjoint sets of integer
parameters: their walls, and flat polytopes, need no care of their own.

For `0 <= i <= n, i <= m`, the vertices are 0 and `m` in the chamber `0 <= m < n`, and 0 and `n`
in the chamber `0 <= n <= m`.
"""

from __future__ import annotations

from typing import NamedTuple

from polyir.affine.count.cones import Cone
from polyir.affine.count.effort import Effort
from polyir.affine.count.inequalities import completed, tightened, violated, without_implied
from polyir.affine.count.lattices import exchanged
from polyir.affine.expr import Atom, Expr, from_atom
from polyir.affine.solve.rows import Row, dot
from polyir.support.errors import UnboundedError


class Vertex:
    """The point at which the rows in `basis` are 0, as a simplex tableau.

    `table` has each row of the polytope and then each variable, times `index`. Its columns are
    the rows in `basis`, the parameters, and 1.
    """

    def __init__(self, basis: list[int], table: list[Row], index: int) -> None:
        self.basis = basis
        self.table = table
        self.index = index
        self.key = sum([1 << row for row in basis if row >= 0])

    def loosening(self, row: int, by: int) -> int:
        """Return how much a row that is not in the basis gains here, if row `by` is loosened."""
        if by == row:
            return self.index
        return -self.table[row][self.basis.index(by)] if by in self.basis else 0

    def margin(self, row: int) -> int:
        """Return the least value, 0 or 1, at which a row holds here after the loosening."""
        first, gain = row, 1
        for column, other in enumerate(self.basis):
            if other < first and self.table[row][column]:
                first, gain = other, -self.table[row][column]
        return 0 if gain > 0 else 1


class Chamber(NamedTuple):
    """The vertices of a polytope wherever its parameters meet `rows`."""

    rows: list[Expr]
    vertices: list[Vertex]


class Polytope:
    """Rows over the variables `names`. Every other atom is a parameter.

    It must have an integer point at which the assumptions hold. Raises UnboundedError.
    """

    def __init__(self, names: list[str], rows: list[Expr], effort: Effort) -> None:
        self._effort = effort
        self.size = len(names)
        atoms = {atom.key: atom for row in rows for atom in row.atoms if atom.key not in names}
        self.parameters: list[Atom] = [atoms[key] for key in sorted(atoms)]
        keys = names + sorted(atoms)
        self._rows = [[*[row.coefficient(key) for key in keys], row.constant] for row in rows]
        self._known: dict[int, Vertex] = {}
        units = [[int(j == k) for k in range(len(keys) + 1)] for j in range(self.size)]
        start = Vertex([-1] * self.size, self._rows + units, 1)
        for column in range(self.size):
            usable = [row for row in range(len(rows)) if start.table[row][column]]
            if not usable:
                raise UnboundedError("the set is unbounded")
            start = self._pivoted(start, usable[0], column)
        self._start = start

    def cone_at(self, vertex: Vertex) -> Cone:
        """Return the cone of the rows through a vertex."""
        normals = [self._rows[row][: self.size] for row in vertex.basis]
        inverse = [row[: self.size] for row in vertex.table[len(self._rows) :]]
        return Cone(1, normals, inverse, vertex.index)

    def position(self, vertex: Vertex) -> list[Row]:
        """Return each coordinate of a vertex times its index, over the parameters and 1."""
        return [row[self.size :] for row in vertex.table[len(self._rows) :]]

    def as_expr(self, entries: Row) -> Expr:
        """Return the expression with these coefficients of the parameters and of 1."""
        used = [k for k in range(len(self.parameters)) if entries[k]]
        atoms = tuple([self.parameters[k] for k in used])
        return Expr(atoms, tuple([entries[k] for k in used]), entries[-1])

    def chambers(self, within: list[Expr]) -> list[Chamber]:
        """Return disjoint chambers, outside which the polytope is empty or `within` fails."""
        found: list[Chamber] = []
        atoms: dict[str, Atom] = {}
        for row in [*within, *[from_atom(atom) for atom in self.parameters]]:
            row.collect_atoms(atoms)
        symbols = [key for key, atom in atoms.items() if not atom.operands]
        unexplored = [within]
        while unexplored:
            region = tightened(unexplored.pop())
            point = None if region is None else self._effort.point(region)
            if region is None or point is None:
                continue
            point = completed(point, symbols)
            met = [c for c in found if all(row.value_at(point) >= 0 for row in c.rows)]
            self._effort.spend(len(found) // 4)
            if not met:
                values = [from_atom(atom).value_at(point) for atom in self.parameters]
                values = [0] * self.size + values + [1]
                obstacle = self._find_start(values)
                if obstacle is not None:
                    unexplored.append([*region, obstacle])
                    continue
                met = [self._chamber(values, within)]
                found.extend(met)
            walls = met[0].rows
            unexplored.extend([[*region, *walls[:k], violated(w)] for k, w in enumerate(walls)])
        return found

    def _pivoted(self, vertex: Vertex, row: int, column: int) -> Vertex:
        basis = vertex.basis.copy()
        basis[column] = row
        known = self._known.get(sum([1 << each for each in basis if each >= 0]))
        if known is None:
            pivot = vertex.table[row]
            self._effort.spend(1 + len(vertex.table) * len(pivot) // 30)
            table = exchanged(vertex.table, pivot, column, vertex.index)
            known = Vertex(basis, table, abs(pivot[column]))
            self._known[known.key] = known
        return known

    def _guard(self, vertex: Vertex, row: int) -> Expr:
        """Return the condition on the parameters under which a row holds at a vertex."""
        return self.as_expr(vertex.table[row][self.size :]).shifted(-vertex.margin(row))

    def _find_start(self, values: Row) -> Expr | None:
        """Move to a true vertex, or return a row that fails here, and holds wherever one exists.

        Always taking the first row keeps the walk from going round in circles (Bland's rule).
        """
        while True:
            self._effort.spend(2)
            vertex = self._start
            failing = [
                row
                for row in range(len(self._rows))
                if row not in vertex.basis and dot(vertex.table[row], values) < vertex.margin(row)
            ]
            if not failing:
                return None
            slopes = vertex.table[failing[0]]
            helpful = [row for column, row in enumerate(vertex.basis) if slopes[column] > 0]
            if not helpful:
                return self._guard(vertex, failing[0])
            self._start = self._pivoted(vertex, failing[0], vertex.basis.index(min(helpful)))

    def _chamber(self, values: Row, within: list[Expr]) -> Chamber:
        """Walk along the edges to every vertex. The chamber ends where an edge vanishes."""
        vertices, seen = [self._start], {self._start.key}
        guards = within.copy()
        for vertex in vertices:
            self._effort.spend(1 + len(self._rows) * self.size // 8)
            slacks = [dot(vertex.table[row], values) for row in range(len(self._rows))]
            for column in range(self.size):
                row = _blocking_row(vertex, column, slacks)
                neighbour = self._pivoted(vertex, row, column)
                if neighbour.key not in seen:
                    seen.add(neighbour.key)
                    vertices.append(neighbour)
                if self.parameters and neighbour.key > vertex.key:
                    guards.append(self._guard(vertex, row))
        for row in set(range(len(self._rows))).difference(*[vertex.basis for vertex in vertices]):
            # A row that touches no vertex must go on holding at the one where it is least.
            nearest = next(v for v in vertices if min(v.table[row][: self.size]) >= 0)
            guards.append(self._guard(nearest, row))
        rows = tightened(guards)
        assert rows is not None
        return Chamber(without_implied(rows, rows[::-1], self._effort), vertices)


def _blocking_row(vertex: Vertex, column: int, slacks: list[int]) -> int:
    """Return the row that ends the edge which leaves the basis's row in `column`."""
    best = -1
    for row, slack in enumerate(slacks):
        fall = -vertex.table[row][column]
        if fall <= 0:
            continue
        if best >= 0:
            best_fall = -vertex.table[best][column]
            gap = slack * best_fall - slacks[best] * fall
            if not gap:
                for by in sorted([*vertex.basis, row, best]):
                    gap = vertex.loosening(row, by) * best_fall - vertex.loosening(best, by) * fall
                    if gap:
                        break
            if gap > 0:
                continue
        best = row
    if best < 0:
        raise UnboundedError("the set is unbounded")
    return best
