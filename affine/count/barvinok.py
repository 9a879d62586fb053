"""Counts a polytope's points from the cones at its vertices, whatever its coefficients.

By Brion's theorem, the sum of `exp(t * aim . x)` over the points is the sum of the same function
over the vertices' cones. For a unimodular cone with the rays `u` and the first point `p`, that is

    exp(t * aim . p) / product(1 - exp(t * aim . u))

and the count is the constant term of the total, as a series in `t`. Along each normal, `p` is
the vertex rounded up, so the count is a polynomial in the symbols and in remainders of them.
"""

from __future__ import annotations

from fractions import Fraction
from functools import cache
from math import comb, factorial, lcm, prod
from random import Random
from typing import Final

from polyir.affine.count.chambers import Polytope, Vertex
from polyir.affine.count.cones import Cone, unimodular_cones
from polyir.affine.count.effort import Effort
from polyir.affine.count.inequalities import involves
from polyir.affine.count.polynomial import Monomial, Polynomial, total_of
from polyir.affine.count.remainders import remainder, tabulated
from polyir.affine.count.summation import Part
from polyir.affine.expr import Expr, Sum
from polyir.affine.solve.rows import Row, dot

_GUARD_BITS: Final = 64


def count_by_cones(part: Part, effort: Effort) -> list[Part]:
    """Return disjoint parts without variables, which add up to the count.

    The part's weight must be a number, and it must have a point. Raises UnboundedError.
    """
    polytope = Polytope(part.names, [r for r in part.rows if involves(r, part.names)], effort)
    chambers = polytope.chambers([row for row in part.rows if not involves(row, part.names)])
    vertices = {vertex.key: vertex for chamber in chambers for vertex in chamber.vertices}
    cones = {key: unimodular_cones(polytope.cone_at(v), effort) for key, v in vertices.items()}
    aim = _aim([cone for some in cones.values() for cone in some], polytope.size, effort)
    effort.decompositions += 1
    if not polytope.parameters:
        number = sum(
            [_rounded(polytope, v, cones[key], aim, effort) for key, v in vertices.items()]
        )
        weight = Polynomial({(): (number + (1 << _GUARD_BITS - 1)) >> _GUARD_BITS})
        return [Part([], chamber.rows, weight.times(part.weight)) for chamber in chambers]
    shares = {key: _share(polytope, v, cones[key], aim, effort) for key, v in vertices.items()}
    found: list[Part] = []
    for chamber in chambers:
        some = [shares[vertex.key] for vertex in chamber.vertices]
        effort.spend(sum([len(share.terms) for share in some]) // 20)
        found.append(Part([], chamber.rows, tabulated(total_of(some), effort).times(part.weight)))
    return found


def _aim(cones: list[Cone], size: int, effort: Effort) -> Row:
    """Return a vector at right angles to no ray. A small one keeps the coefficients small."""
    rays = {tuple([row[k] for row in cone.inverse]) for cone in cones for k in range(size)}
    rows = [list(ray) for ray in rays]
    choices, reach = Random(0), size
    while True:
        effort.spend(1 + len(rows) // 50)
        aim = [choices.randint(-reach, reach) for _ in range(size)]
        if all(dot(ray, aim) for ray in rows):
            return aim
        reach += 1 + reach // 4


def _rates(cone: Cone, aim: Row) -> Row:
    """Return the product of `aim` with each ray."""
    size = len(aim)
    return [sum([aim[j] * cone.inverse[j][k] for j in range(size)]) for k in range(size)]


@cache
def _bernoulli(size: int) -> tuple[list[int], int]:
    """Return the Bernoulli numbers `B[k] * scale**k` up to `size`, which are whole, and `scale`."""
    numbers = [Fraction(1)]
    for k in range(1, size + 1):
        numbers.append(-sum([comb(k + 1, j) * numbers[j] for j in range(k)], Fraction()) / (k + 1))
    scale = lcm(*[number.denominator for number in numbers])
    return [int(number * scale**k) for k, number in enumerate(numbers)], scale


def _series(offset: int, rates: Row) -> Row:
    """Return the derivatives at 0 of `exp(offset*t) * product(r*t / (exp(r*t) - 1))`.

    The k-th is multiplied by the k-th power of the Bernoulli numbers' scale.
    """
    size = len(rates)
    numbers, scale = _bernoulli(size)
    series = [(offset * scale) ** k for k in range(size + 1)]
    for rate in rates:
        factor = [numbers[k] * rate**k for k in range(size + 1)]
        for k in range(size, 0, -1):
            for j in range(1, k + 1):
                if factor[j]:
                    series[k] += comb(k, j) * factor[j] * series[k - j]
    return series


def _rounded(
    polytope: Polytope, vertex: Vertex, cones: list[Cone], aim: Row, effort: Effort
) -> int:
    """Return a vertex's share of a plain number, in fixed point.

    The total is whole, and each cone is off by less than the last bit, so rounding the total is
    exact. Fractions would need the common multiple of thousands of denominators.
    """
    size, total = polytope.size, 0
    position = [coordinate[0] for coordinate in polytope.position(vertex)]
    below = (-_bernoulli(size)[1]) ** size * factorial(size)
    for cone in cones:
        effort.spend(1 + size * size // 3)
        rates = _rates(cone, aim)
        first = [-(-dot(normal, position) // vertex.index) for normal in cone.normals]
        above = cone.sign * _series(dot(rates, first), rates)[size]
        total += (above << _GUARD_BITS) // (below * prod(rates))
    return total


def _share(
    polytope: Polytope, vertex: Vertex, cones: list[Cone], aim: Row, effort: Effort
) -> Polynomial:
    """Return a vertex's share of the count."""
    size, index = polytope.size, vertex.index
    columns = [list(column) for column in zip(*polytope.position(vertex), strict=True)]
    height = polytope.as_expr([dot(aim, column) for column in columns])
    scale = _bernoulli(size)[1]
    all_rates = [_rates(cone, aim) for cone in cones]
    common = 1
    for rates in all_rates:
        effort.spend(1 + size * size // 2)
        common = lcm(common, prod(rates))
    terms: dict[Monomial, int] = {}
    for cone, rates in zip(cones, all_rates, strict=True):
        first = Sum()  # This is `aim . p`, times the index.
        first.add(height, 1)
        for normal, rate in zip(cone.normals, rates, strict=True):
            if index > 1:
                depth = polytope.as_expr([-dot(normal, column) for column in columns])
                first.add(remainder(depth, index), rate)
        exponent = first.finish()
        exponent.collect_atoms(effort.atoms)
        effort.spend(size)
        series = _series(exponent.constant, [rate * index for rate in rates])
        factor = (-1) ** size * cone.sign * (common // prod(rates))
        weights = [factor * comb(size, k) * series[size - k] * scale**k for k in range(size + 1)]
        _add_powers(terms, exponent, weights, effort)
    return Polynomial(terms, common * (scale * index) ** size * factorial(size))


def _add_powers(terms: dict[Monomial, int], base: Expr, weights: Row, effort: Effort) -> None:
    """Add `weights[k] * base**k` for each `k`, leaving out the constant of `base`."""
    terms[()] = terms.get((), 0) + weights[0]
    level: list[tuple[Monomial, int, int]] = [((), 1, 0)]
    for power in range(1, len(weights)):
        effort.spend(len(level) * (len(base.atoms) + power) // (10 * power))
        higher: list[tuple[Monomial, int, int]] = []
        for monomial, coefficient, last in level:
            for position in range(last, len(base.atoms)):
                key = base.atoms[position].key
                longer = (*monomial, key)
                value = coefficient * base.coefficients[position] * power // longer.count(key)
                terms[longer] = terms.get(longer, 0) + value * weights[power]
                higher.append((longer, value, position))
        level = higher
