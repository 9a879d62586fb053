"""Seeded families of sets to count, each with a count by enumeration that uses only NumPy."""

from typing import NamedTuple

import numpy as np

LARGEST_SYMBOL = 12


class Countable(NamedTuple):
    """Some clauses over `dims` and `symbols`, which are both Python and polyir's infix notation.

    While no symbol exceeds LARGEST_SYMBOL in size, every point has its coordinates in `span`.
    """

    dims: list
    symbols: list
    clauses: list
    span: range

    def text(self):
        return " and ".join(f"({clause})" for clause in self.clauses)

    def enumerated(self, values):
        axes = np.ix_(*[np.array(self.span)] * len(self.dims))
        names = {**dict(zip(self.dims, axes, strict=True)), **values}
        inside = np.ones([len(self.span)] * len(self.dims), bool)
        for clause in self.clauses:
            inside &= eval(f"({clause})".replace(" or ", ") | ("), names)
        return int(inside.sum())

    def assignments(self, rng, count):
        for low in [-LARGEST_SYMBOL, -2, 0, 3] * (count // 4):
            yield {symbol: rng.randint(low, LARGEST_SYMBOL) for symbol in self.symbols}


def _form(rng, names, low, high):
    return " + ".join(f"{rng.randint(low, high)}*{name}" for name in names)


def _box(rng, dims, symbols):
    starts = [rng.choice(["0", "0", "1", "-2", f"-{rng.choice(symbols)}"]) for _ in dims]
    lower = [f"{start} <= {dim}" for start, dim in zip(starts, dims, strict=True)]
    return lower + [f"{dim} < {rng.choice(symbols)}" for dim in dims]


def knapsack(rng):
    dims = list("abcd"[: rng.randint(2, 4)])
    weights = _form(rng, dims, 3, 40 if len(dims) < 4 else 15)
    budget = f"{weights} {rng.choice(['<=', '<=', '=='])} {rng.choice([3, 4, 5])}*n + 1"
    return Countable(dims, ["n"], [*[f"{dim} >= 0" for dim in dims], budget], range(21))


def strided(rng):
    dims, symbols = list("ijk"[: rng.choice([1, 2, 2, 2, 3])]), ["n", "m"][: rng.randint(1, 2)]
    modulus = rng.choice([2, 3, 4, 5, 8, 16, 32][: 7 if len(dims) < 3 else 5])
    test = f"{rng.choice(['==', '==', '!=', '<='])} {rng.randrange(modulus)}"
    clauses = [*_box(rng, dims, symbols), f"({_form(rng, dims, 1, 7)}) % {modulus} {test}"]
    if len(dims) > 1 and rng.random() < 0.4:
        clauses.append("j <= i")
    return Countable(dims, symbols, clauses, range(-12, 13))


def skewed(rng):
    clauses = []
    for symbol, sign, low, high in (("n", "+", 5, 11), ("m", "-", 1, 4)):
        form = f"{rng.randint(low, high)}*i {sign} {rng.randint(*(1, 4) if low > 1 else (5, 11))}*j"
        clauses += [f"{form} >= {rng.randint(-3, 3)}", f"{form} <= {rng.randint(1, 5)}*{symbol}"]
    return Countable(["i", "j"], ["n", "m"], clauses, range(-30, 31))


def tiles(rng):
    """The tiles of a skewed band whose corner is in it, or the points of one tile."""
    size, other, skew = rng.randint(2, 8), rng.randint(2, 8), rng.randint(1, 3)
    if rng.random() < 0.5:
        i, j = f"{size}*i", f"{other}*j - {skew * size}*i"
        clauses = [f"{i} >= 0", f"{i} < n", f"{j} >= {1 - other}", f"{j} < m"]
    else:
        clauses = [*_box(rng, "ij", ["n"]), f"(j + {skew}*i) // {size} == m"]
    return Countable(["i", "j"], ["n", "m"], clauses, range(-12, 30))


def simplex(rng):
    dims = list("abcd"[: rng.randint(2, 4)])
    steps = [sorted([rng.randint(1, 4), rng.randint(1, 4)]) for _ in dims]
    chain = [f"{q}*{a} <= {p}*{b}" for (p, q), a, b in zip(steps, dims, dims[1:], strict=False)]
    last = f"{_form(rng, dims, 1, 3)} {rng.choice(['<=', '=='])} n + 6"
    return Countable(dims, ["n"], ["a >= 0", *chain, last], range(19))


def cut_box(rng):
    """A box with random cuts, which may be equalities, unions, or divisions."""
    dims, symbols = list("ijk"[: rng.choice([1, 2, 2, 3])]), list("nmp"[: rng.choice([1, 2, 2, 3])])

    def cut():
        left = _form(rng, dims, -3, 3) if len(dims) < 3 else _form(rng, dims, -2, 2)
        right = f"{_form(rng, rng.sample(symbols, 1), -2, 2)} + {rng.randint(0, 5)}"
        left = f"({left}) // {rng.randint(2, 4)}" if rng.random() < 0.15 else left
        right = f"({right}) {rng.choice(['//', '%'])} 3" if rng.random() < 0.15 else right
        return f"{left} {rng.choice(['<=', '<=', '>=', '=='])} {right}"

    cuts = [cut() if rng.random() < 0.8 else f"{cut()} or {cut()}"]
    cuts += [cut()] if len(dims) + len(symbols) < 5 else []
    return Countable(dims, symbols, _box(rng, dims, symbols) + cuts, range(-12, 13))


FAMILIES = [knapsack, strided, skewed, tiles, simplex, cut_box]
