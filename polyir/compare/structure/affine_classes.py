"""Names affine results and sets, so that exactly those that mean the same share a name.

A name is `signature/number`. Equal meanings have equal signatures in any run; within a signature,
the solver tells them apart. A question that it cannot answer keeps two things apart, and their
names then start with UNSETTLED.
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

UNSETTLED: Final = "unsettled:"
_DEEPEST: Final = 3  # The solver may take seconds over a set whose divisions nest more deeply.
_REACH: Final = 1 << 12  # Signatures look this far from the origin.


def _variables(condition: Condition) -> list[str]:
    return sorted(condition.variables(), key=lambda name: int(name[1:]))


class AffineClasses:
    """The names that were given so far, to results and sets over `x0`, `x1` and so on.

    The solver has `timeout` seconds for all the questions about one of them. If it
    `is_quick`, it is not asked about sets whose divisions nest deeply.
    """

    def __init__(self, timeout: float, is_quick: bool) -> None:
        self._solver, self._is_quick = Solver(timeout), is_quick
        self._sets: dict[str, tuple[str, list[str]]] = {}
        self._by_key: dict[str, str] = {}
        self._by_signature: dict[str, list[tuple[Condition, str]]] = {}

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
            self._solver.restart_clock()
            self._by_key[key] = self._name(_samples(expr, len(names)), graph)
        return self._by_key[key], names

    def of_set(self, constraints: list[Constraint]) -> tuple[str, list[str]]:
        """Return the name of a set, and the variables that it depends on."""
        parts: list[Condition] = list(dict.fromkeys([each.canonical() for each in constraints]))
        parts.sort(key=lambda part: part.key())
        whole = all_of(parts)
        if whole.key() not in self._sets:
            self._sets[whole.key()] = self._solved(parts) or _by_spelling(UNSETTLED, whole)
        return self._sets[whole.key()]

    def _solved(self, parts: list[Condition]) -> tuple[str, list[str]] | None:
        if not is_linear(all_of(parts)):
            return _by_spelling("", all_of(parts))
        atoms = all_of(parts).all_atoms().values()
        if self._is_quick and any(atom.depth > _DEEPEST for atom in atoms):
            return None
        self._solver.restart_clock()
        try:
            condition = self._without_redundant(parts)
            key, names = _by_spelling("", condition)
            if key not in self._by_key:
                condition = condition.substitute(_numbering(names))
                self._by_key[key] = self._name(self._extents(condition, len(names)), condition)
        except UndecidedError:
            return None
        return self._by_key[key], names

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
        mark = ""
        for other, name in known:
            sides = [all_of([condition, other.negated()]), all_of([other, condition.negated()])]
            try:
                if self._solver.find_point([any_of(sides)]) is None:
                    return name
            except UndecidedError:
                mark = UNSETTLED
        known.append((condition, f"{mark}{signature}/{len(known)}/"))
        return known[-1][1]


def _by_spelling(mark: str, condition: Condition) -> tuple[str, list[str]]:
    names = _variables(condition)
    return f"{mark}set {condition.substitute(_numbering(names)).key()}", names


def _numbering(names: list[str]) -> dict[str, Expr]:
    return {name: positional("x", index) for index, name in enumerate(names)}


def _samples(expr: Expr, rank: int) -> str:
    points = [
        {f"x{k}": seed * (7 * k + 3) ** 3 % 1009 - 400 * (seed % 2) for k in range(rank)}
        for seed in range(4)
    ]
    return f"map {rank} {[hex(expr.value_at(point)) for point in points]}"
