"""Barvinok's signed decomposition of a simple cone into unimodular ones.

A cone is given by the normals of its facets. Take a short integer vector `w` that is a
combination of the normals with weights below 1 in size. Putting `w` in the place of each normal
in turn gives cones of smaller index, whose sum with the weights' signs is the first cone, up to
cones that hold a whole line. Those add nothing to a generating function.
"""

from __future__ import annotations

from math import gcd
from typing import Final

from polyir.affine.count.effort import Effort
from polyir.affine.count.lattices import exchanged, reduced_basis
from polyir.affine.solve.rows import Row

_SMALL_INDEX: Final = 24  # Up to here, trying every multiple is quicker than reducing a basis.


class Cone:
    """A cone with a sign. `inverse / index` is the inverse of the matrix of its normals."""

    def __init__(self, sign: int, normals: list[Row], inverse: list[Row], index: int) -> None:
        self.sign = sign
        self.normals = normals
        self.inverse = inverse
        self.index = index

    def replaced(self, position: int, normal: Row, weights: Row) -> Cone:
        """Return the cone with another normal, which is `weights / index` times the old ones."""
        normals = self.normals.copy()
        normals[position] = normal
        inverse = exchanged(self.inverse, weights, position, self.index)
        weight = weights[position]
        return Cone(self.sign if weight > 0 else -self.sign, normals, inverse, abs(weight))


def unimodular_cones(cone: Cone, effort: Effort) -> list[Cone]:
    """Return cones of index 1, whose signed generating functions add up to that of `cone`."""
    size = len(cone.normals)
    for position, normal in enumerate(cone.normals):
        common = gcd(*normal)
        if common > 1:
            weights = [cone.index // common if k == position else 0 for k in range(size)]
            cone = cone.replaced(position, [entry // common for entry in normal], weights)
    found: list[Cone] = []
    stack = [cone]
    while stack:
        effort.spend(size)
        cone = stack.pop()
        if cone.index == 1:
            found.append(cone)
            continue
        weights = _short_weights(cone, effort)
        normal = [
            sum([weights[j] * cone.normals[j][k] for j in range(size)]) // cone.index
            for k in range(size)
        ]
        # Without a positive weight, the new cones would cover what the old one does not.
        common = gcd(*normal) if max(weights) > 0 else -gcd(*normal)
        normal, weights = [entry // common for entry in normal], [w // common for w in weights]
        stack.extend([cone.replaced(k, normal, weights) for k in range(size) if weights[k]])
    return found


def _short_weights(cone: Cone, effort: Effort) -> Row:
    """Return a nonzero combination of the rows of `inverse`, with entries up to half the index."""
    index, half = cone.index, cone.index // 2
    candidates: list[Row] = []
    if index <= _SMALL_INDEX:
        for residues in dict.fromkeys([tuple([e % index for e in row]) for row in cone.inverse]):
            if any(residues):
                candidates.extend([[k * e for e in residues] for k in range(1, half + 1)])
    else:
        basis = reduced_basis(cone.inverse, effort)
        for position, row in enumerate(basis):
            candidates.append(row)
            for other in basis[:position]:
                candidates.append([entry + other[k] for k, entry in enumerate(row)])
                candidates.append([entry - other[k] for k, entry in enumerate(row)])
    effort.spend(len(candidates) // 4)
    best: Row = []
    least = 0
    for candidate in candidates:
        weights = [(entry + half) % index - half for entry in candidate]
        cost = sum([abs(weight) for weight in weights])  # It is the total index of the new cones.
        if cost and (not best or cost < least):
            best, least = weights, cost
    return best
