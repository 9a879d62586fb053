"""Names affine results and sets, so that exactly those that mean the same share a name.

A name is `signature/number`. Equal meanings have equal signatures in any run; within a signature,
the solver tells them apart. A question that it cannot answer keeps two things apart.
"""

from __future__ import annotations

from typing import Final

from polyir.affine.conditions import FALSE, Condition, Constraint, all_of, any_of, at_least, equal
from polyir.affine.expr import Expr, constant, variable
from polyir.affine.notation.mlir import positional
from polyir.affine.solve.extent import value_range
from polyir.affine.solve.solver import Solver
from polyir.analysis.values.to_affine_map import is_linear
from polyir.support.errors import UndecidedError

_REACH: Final = 1 << 12  # Signatures look this far from the origin.


def _variables(condition: Condition) -> list[str]:
    return sorted(condition.variables(), key=lambda name: int(name[1:]))


class AffineClasses:
    """The names that were given so far, to results and sets over `x0`, `x1` and so on."""

    def __init__(self) -> None:
        self._solver = Solver()
        self._by_key: dict[str, str] = {}
        self._by_signature: dict[str, list[Condition]] = {}

    def of_result(self, expr: Expr) -> tuple[str, list[str]]:
        """Return the name of a map's result, and the variables that it depends on."""
        expr = expr.canonical()
        names = _variables(Constraint(expr, False))
        expr = expr.substitute(_numbering(names))
        key = "map " + expr.key()
        if key not in self._by_key:
            graph = equal(variable("x-1"), expr)
            if not is_linear(graph):
                return key, names
            self._by_key[key] = self._name(_samples(expr, len(names)), graph)
        return self._by_key[key], names

    def of_set(self, constraints: list[Constraint]) -> tuple[str, list[str]]:
        """Return the name of a set, and the variables that it depends on."""
        parts: list[Condition] = list(dict.fromkeys([each.canonical() for each in constraints]))
        parts.sort(key=lambda part: part.key())
        self._solver.restart_clock()
        try:
            condition = (
                self._without_redundant(parts) if is_linear(all_of(parts)) else all_of(parts)
            )
            names = _variables(condition)
            condition = condition.substitute(_numbering(names))
            key = "set " + condition.key()
            if key not in self._by_key and is_linear(condition):
                self._by_key[key] = self._name(self._extents(condition, len(names)), condition)
        except UndecidedError:
            names = _variables(all_of(parts))
            key = "set " + all_of(parts).substitute(_numbering(names)).key()
        return self._by_key.get(key, key), names

    def _without_redundant(self, parts: list[Condition]) -> Condition:
        if self._solver.find_point(parts) is None:
            return FALSE
        for part in parts.copy():
            others = [other for other in parts if other is not part]
            if self._solver.find_point([*others, part.negated()]) is None:
                parts = others
        return all_of(parts)

    def _extents(self, condition: Condition, rank: int) -> str:
        axes = [positional("x", k) for k in range(rank)]
        box = [at_least(constant(_REACH), axis.scaled(sign)) for axis in axes for sign in (1, -1)]
        bounded = [condition, *box]
        start = self._solver.find_point(bounded)
        if start is None:
            return f"set {rank} []"
        directions = axes[:2] + [axes[0].minus(axis) for axis in axes[1:2]]
        ranges = [value_range(bounded, each, start, self._solver) for each in directions]
        return f"set {rank} {ranges}"

    def _name(self, signature: str, condition: Condition) -> str:
        known = self._by_signature.setdefault(signature, [])
        for number, other in enumerate(known):
            sides = [all_of([condition, other.negated()]), all_of([other, condition.negated()])]
            self._solver.restart_clock()
            try:
                if self._solver.find_point([any_of(sides)]) is None:
                    return f"{signature}/{number}/"
            except UndecidedError:
                continue
        known.append(condition)
        return f"{signature}/{len(known) - 1}/"


def _numbering(names: list[str]) -> dict[str, Expr]:
    return {name: positional("x", index) for index, name in enumerate(names)}


def _samples(expr: Expr, rank: int) -> str:
    points = [
        {f"x{k}": seed * (7 * k + 3) ** 3 % 1009 - 400 * (seed % 2) for k in range(rank)}
        for seed in range(4)
    ]
    return f"map {rank} {[hex(expr.value_at(point)) for point in points]}"
