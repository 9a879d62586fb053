"""Names for affine results and sets, shared by exactly those that mean the same.

A name is `signature/number`. Equal meanings have equal signatures in any run; within a signature,
the solver tells them apart. A question that it cannot answer keeps two things apart.
"""

from __future__ import annotations

from typing import Final

from polyir.affine.conditions import (
    FALSE,
    Condition,
    Constraint,
    all_of,
    any_of,
    at_least,
    equal,
)
from polyir.affine.expr import Atom, Expr, constant, is_semi_affine, variable
from polyir.affine.notation.mlir import positional
from polyir.affine.solve.extent import value_range
from polyir.affine.solve.solver import Solver
from polyir.support.errors import UndecidedError

_REACH: Final = 1 << 12  # signatures look this far from the origin


def _variables(condition: Condition) -> list[str]:
    return sorted(condition.variables(), key=lambda name: int(name[1:]))


class Meanings:
    """The variables are `x0`, `x1` and so on."""

    def __init__(self) -> None:
        self._solver = Solver()
        self._by_key: dict[str, str] = {}
        self._by_signature: dict[str, list[Condition]] = {}

    def of_result(self, expr: Expr) -> tuple[str, list[str]]:
        """With the variables that it depends on."""
        expr = expr.canonical()
        names = _variables(Constraint(expr, False))
        expr = expr.substitute(_numbering(names))
        key = "map " + expr.key()
        if key not in self._by_key:
            graph = equal(variable("x-1"), expr)
            self._by_key[key] = (
                key if _is_semi_affine(graph) else self._name(_samples(expr, len(names)), graph)
            )
        return self._by_key[key], names

    def of_set(self, constraints: list[Constraint]) -> tuple[str, list[str]]:
        parts: list[Condition] = list(dict.fromkeys([each.canonical() for each in constraints]))
        parts.sort(key=lambda part: part.key())
        self._solver.restart_clock()
        try:
            condition = all_of(parts) if _is_semi_affine(all_of(parts)) else self._essential(parts)
            names = _variables(condition)
            condition = condition.substitute(_numbering(names))
            key = "set " + condition.key()
            if key not in self._by_key and not _is_semi_affine(condition):
                self._by_key[key] = self._name(self._extents(condition, len(names)), condition)
        except UndecidedError:
            names = _variables(all_of(parts))
            key = "set " + all_of(parts).substitute(_numbering(names)).key()
        return self._by_key.get(key, key), names

    def _essential(self, parts: list[Condition]) -> Condition:
        if self._solver.find_point(parts) is None:
            return FALSE
        for part in parts.copy():
            others = [other for other in parts if other is not part]
            if self._solver.find_point([*others, part.negated()]) is None:
                parts = others
        return all_of(parts)

    def _extents(self, condition: Condition, rank: int) -> str:
        axes = [positional("x", k) for k in range(rank)]
        box: list[Condition] = [
            at_least(constant(_REACH), axis.scaled(s)) for axis in axes for s in (1, -1)
        ]
        start = self._solver.find_point([condition, *box])
        directions = axes[:2] + [axes[0].minus(axis) for axis in axes[1:2]]
        ranges = (
            []
            if start is None
            else [value_range([condition, *box], d, start, self._solver) for d in directions]
        )
        return f"set {rank} {ranges}"

    def _name(self, signature: str, condition: Condition) -> str:
        known = self._by_signature.setdefault(signature, [])
        for number, other in enumerate(known):
            apart = any_of(
                [all_of([condition, other.negated()]), all_of([other, condition.negated()])]
            )
            self._solver.restart_clock()
            try:
                if self._solver.find_point([apart]) is None:
                    return f"{signature}/{number}/"
            except UndecidedError:
                continue
        known.append(condition)
        return f"{signature}/{len(known) - 1}/"


def _numbering(names: list[str]) -> dict[str, Expr]:
    return {name: positional("x", index) for index, name in enumerate(names)}


def _is_semi_affine(condition: Condition) -> bool:
    atoms: dict[str, Atom] = {}
    condition.collect_atoms(atoms)
    return any(is_semi_affine(atom) for atom in atoms.values())


def _samples(expr: Expr, rank: int) -> str:
    points = [
        {f"x{k}": seed * (7 * k + 3) ** 3 % 1009 - 400 * (seed % 2) for k in range(rank)}
        for seed in range(4)
    ]
    return f"map {rank} {[hex(expr.value_at(point)) for point in points]}"
