"""Exact linear algebra on integer vectors."""

from __future__ import annotations

from math import gcd

from polyir.affine.count.effort import Effort
from polyir.affine.solve.rows import Row, dot


def primitive(vector: Row) -> Row:
    """Return the shortest integer vector in the same direction."""
    common = gcd(*vector)
    return vector if common <= 1 else [entry // common for entry in vector]


def kernel(rows: list[Row], width: int) -> list[Row]:
    """Return primitive vectors that span the directions along which no row changes."""
    basis = [[int(i == j) for j in range(width)] for i in range(width)]
    for row in rows:
        slopes = [dot(row, vector) for vector in basis]
        moving = [index for index, slope in enumerate(slopes) if slope]
        if moving:
            pivot, rate = basis.pop(moving[0]), slopes.pop(moving[0])
            basis = [
                primitive([rate * vector[k] - slopes[index] * pivot[k] for k in range(width)])
                for index, vector in enumerate(basis)
            ]
    return basis


def reduced_basis(vectors: list[Row], effort: Effort) -> list[Row]:
    """Return short vectors that span the same lattice, by Lenstra, Lenstra and Lovasz's method.

    All stays in integers: `volumes[k]` is the Gram determinant of the first `k` vectors, and
    `shadows[k][j]` is `volumes[j + 1]` times a Gram-Schmidt coefficient.
    """
    basis, size = vectors.copy(), len(vectors)
    volumes = [1] * (size + 1)
    shadows = [[0] * size for _ in range(size)]
    for k in range(size):
        for j in range(k + 1):
            value = dot(basis[k], basis[j])
            for i in range(j):
                value = (volumes[i + 1] * value - shadows[k][i] * shadows[j][i]) // volumes[i]
            shadows[k][j] = value
        volumes[k + 1] = shadows[k][k]
    k = 1
    while k < size:
        effort.spend(1)
        for j in range(k - 1, -1, -1):
            times = (2 * shadows[k][j] + volumes[j + 1]) // (2 * volumes[j + 1])
            if times:
                basis[k] = [entry - times * basis[j][i] for i, entry in enumerate(basis[k])]
                shadows[k][j] -= times * volumes[j + 1]
                for i in range(j):
                    shadows[k][i] -= times * shadows[j][i]
        shadow = shadows[k][k - 1]
        swapped = (volumes[k - 1] * volumes[k + 1] + shadow * shadow) // volumes[k]
        if 4 * swapped >= 3 * volumes[k]:
            k += 1
            continue
        basis[k], basis[k - 1] = basis[k - 1], basis[k]
        for j in range(k - 1):
            shadows[k][j], shadows[k - 1][j] = shadows[k - 1][j], shadows[k][j]
        for row in shadows[k + 1 :]:
            old = row[k]
            row[k] = (volumes[k + 1] * row[k - 1] - shadow * old) // volumes[k]
            row[k - 1] = (swapped * old + shadow * row[k]) // volumes[k + 1]
        volumes[k] = swapped
        k = max(k - 1, 1)
    return basis


def exchanged(rows: list[Row], pivot: Row, column: int, denominator: int) -> list[Row]:
    """Rewrite linear forms over `denominator`, so that `pivot` is the variable of `column`.

    The new denominator is `abs(pivot[column])`. Every entry is a minor of the first matrix,
    so the divisions are exact.
    """
    sign = 1 if pivot[column] > 0 else -1
    scale = sign * pivot[column]
    found: list[Row] = []
    for row in rows:
        factor = sign * row[column]
        if factor or scale != denominator:
            row = [(scale * row[k] - factor * pivot[k]) // denominator for k in range(len(row))]
            row[column] = factor
        found.append(row)
    return found
