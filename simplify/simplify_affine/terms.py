"""Makes affine expressions cheaper, given the facts where they stand.

The cost of an expression is its number of *dividers*: `floordiv`, `ceildiv`, `mod` and products
of variables, counted as often as they are written. Sums and constant factors are free.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from polyir.affine.conditions import TRUE, all_of, at_least, equal
from polyir.affine.expr import (
    CEILDIV,
    FLOORDIV,
    MOD,
    ZERO,
    Atom,
    Expr,
    Sum,
    combine,
    constant,
    from_atom,
)
from polyir.affine.solve.solver import complete_point
from polyir.analysis.values.facts import Facts
from polyir.analysis.values.integer_model import IntegerModel
from polyir.analysis.values.to_affine_map import LARGEST_SAFE, subexpressions
from polyir.analysis.values.variables import between
from polyir.ir.core import Application, Op
from polyir.ir.traits import AFFINE_OPERANDS
from polyir.support.errors import MayOverflowError

_MAX_RESULTS: Final = 32  # Comparing them takes quadratic time.


def cost(exprs: list[Expr]) -> int:
    """Return the number of dividers in the expressions."""
    return sum(1 + cost(list(a.operands)) for expr in exprs for a in expr.atoms if a.operands)


def _scaled_terms(expr: Expr) -> dict[tuple[str, int], Atom]:
    factors = expr.coefficients
    return {(a.key, abs(factors[k])): a for k, a in enumerate(expr.atoms) if abs(factors[k]) > 1}


class Terms:
    """Works on expressions at `op`, whose variables are those of `leaves`."""

    def __init__(self, op: Op, leaves: IntegerModel, facts: Facts) -> None:
        self._op = op
        self._leaves = leaves
        self._facts = facts

    def read(self, application: Application) -> list[Expr]:
        """Return the expressions of a map or a set, with a variable for each operand."""
        attribute = application.attribute
        names = attribute.bind([self._leaves.variable(value) for value in application.operands])
        exprs = [self.substituted(expr, names) for expr in attribute.expressions()]
        if attribute.distributed:  # For `(i - n) * 8`, we would print `i * 8 - n * 8`.
            for expr in subexpressions(exprs):
                self._require_room(expr, set())
        return exprs

    def substituted(self, expr: Expr, values: dict[str, Expr]) -> Expr:
        """Return `expr` with `values` put in. Raises MayOverflowError unless that is safe."""

        def replace(atom: Atom) -> Expr:
            if not atom.operands:
                return values.get(atom.key) or from_atom(atom)
            left, right = [self.substituted(operand, values) for operand in atom.operands]
            found = combine(atom.kind, left, right)
            if not (found.atoms and found.atoms[0].operands == (left, right)):
                self._require_room(found, {*_scaled_terms(left), *_scaled_terms(right)})
            return found

        return self._rebuilt(expr, replace)

    def _rebuilt(self, expr: Expr, replace: Callable[[Atom], Expr]) -> Expr:
        total = Sum()
        computed_before: set[tuple[str, int]] = set()
        for index, atom in enumerate(expr.atoms):
            factor = expr.coefficients[index]
            part = replace(atom).scaled(factor)
            total.add(part, 1)
            if abs(factor) == 1 or (len(part.atoms) == 1 and not part.constant):
                computed_before.update(_scaled_terms(part))
        result = total.finish().shifted(expr.constant)
        self._require_room(result, computed_before)
        return result

    def _require_room(self, expr: Expr, computed_before: set[tuple[str, int]]) -> None:
        """The facts must keep each new product so small that no partial sum overflows."""
        if any(abs(number) > LARGEST_SAFE for number in (expr.constant, *expr.coefficients)):
            raise MayOverflowError("a constant would be too large")
        for term, atom in _scaled_terms(expr).items():
            if term not in computed_before:
                value, room = (
                    self._known(from_atom(atom)),
                    LARGEST_SAFE // (term[1] * len(expr.atoms)),
                )
                limits = at_least(value, constant(-room)), at_least(constant(room), value)
                if not self._facts.implies(all_of([*limits])):
                    raise MayOverflowError("a product could newly overflow")

    def _known(self, expr: Expr) -> Expr:
        return self._facts.model.translated(expr, self._leaves)

    def _is_natural(self, expr: Expr) -> bool:
        return self._facts.implies(at_least(self._known(expr), ZERO))

    def _fixed_value(self, expr: Expr) -> int | None:
        known = self._known(expr)
        point = self._facts.any_point_where(self._facts.axioms_of(known))
        if point is None:
            return None
        point = point.copy()
        complete_point(at_least(known, ZERO), point)
        value = known.value_at(point)
        return value if self._facts.implies(equal(known, constant(value))) else None

    def deciding(self, exprs: list[Expr], sign: int) -> list[Expr]:
        """Return the expressions that matter to their minimum (`sign` 1) or their maximum (-1)."""
        if not 1 < len(exprs) <= _MAX_RESULTS or self._facts.excludes(TRUE):
            return exprs
        # The costliest come first, so that they are the ones to go.
        order = sorted(
            range(len(exprs)), key=lambda k: (-cost([exprs[k]]), -len(exprs[k].atoms), -k)
        )
        index_of = {self._known(exprs[k]): k for k in order}
        known = sorted(index_of, key=lambda each: order.index(index_of[each]))
        return [
            exprs[k]
            for k in sorted([index_of[each] for each in self._facts.deciding(known, -sign)])
        ]

    def cheapened(self, expr: Expr) -> Expr:
        """Return the same value with as few dividers as we can find."""
        if not expr.depth():
            return expr
        try:
            return self._recombined(self._rebuilt(expr, self._cheapened_atom))
        except MayOverflowError:
            return expr

    def _recombined(self, expr: Expr) -> Expr:
        """`(i floordiv 4) * 4 + i mod 4` is `i`."""
        for atom, factor in zip(expr.atoms, expr.coefficients, strict=True):
            if atom.kind == MOD and atom.divisor:
                quotient = combine(FLOORDIV, *atom.operands)
                if expr.coefficient(quotient.atoms[0].key) == factor * atom.divisor:
                    rest = expr.plus(from_atom(atom).plus(quotient, atom.divisor), -factor)
                    whole = rest.plus(atom.operands[0], factor)
                    before = {*_scaled_terms(rest), *_scaled_terms(atom.operands[0])}
                    self._require_room(whole, before)
                    return self._recombined(whole)
        return expr

    def _cheapened_atom(self, atom: Atom) -> Expr:
        if not atom.divisor:
            return from_atom(atom)
        dividend, divisor = self.cheapened(atom.operands[0]), atom.divisor
        found = self._without_divider(atom.kind, dividend, divisor)
        return found or self._with_simpler_dividend(atom.kind, dividend, divisor)

    def _without_divider(self, kind: str, dividend: Expr, divisor: int) -> Expr | None:
        """If the remainder is a sum that we can guess, the quotient follows from it."""
        if kind == CEILDIV:
            dividend = dividend.shifted(divisor - 1)
        remainder = combine(MOD, dividend, constant(divisor))
        guesses = [ZERO, _indivisible_part(dividend, divisor), self._advance(dividend), dividend]
        for guess in dict.fromkeys(guesses):
            multiple = dividend.minus(guess)
            if kind == MOD or multiple.content() % divisor == 0:
                offset = self._fixed_value(remainder.minus(guess))
                if offset is not None:
                    if kind == MOD:
                        return guess.shifted(offset)
                    return multiple.shifted(-offset).divided(divisor)
        return None

    def _advance(self, dividend: Expr) -> Expr:
        """Return how far its induction variables are from their starts, as `i - t` in a tile."""
        total = ZERO
        for atom, factor in zip(dividend.atoms, dividend.coefficients, strict=True):
            start = None if atom.operands or abs(factor) > 1 else self._start_of(atom.key)
            if start is not None:
                total = total.plus(from_atom(atom).minus(start), factor)
        return total

    def _start_of(self, key: str) -> Expr | None:
        """Return an induction variable's lower bound, if it is a plain sum that our op may name."""
        value, op = self._leaves.values[key], self._op.parent_op()
        while op is not None and op.has(AFFINE_OPERANDS):
            roles = op.loop()
            if roles is not None and value in roles.variables:
                starts = self.read(roles.lower[roles.variables.index(value)])
                return starts[0] if len(starts) == 1 and not starts[0].depth() else None
            op = op.parent_op()
        return None

    def _unwrapped(self, dividend: Expr, divisor: int) -> Expr:
        """Under `mod 4`, `i mod 8 + 1` is `i + 1`, if that can neither overflow nor be negative."""
        if dividend.coefficients != (1,) or not 0 < dividend.constant < 1 << 31:
            return dividend
        inner = dividend.atoms[0]
        if inner.kind != MOD or not inner.divisor or inner.divisor % divisor:
            return dividend
        fits = between(self._known(inner.operands[0]), (0, LARGEST_SAFE))
        return (
            inner.operands[0].shifted(dividend.constant) if self._facts.implies(fits) else dividend
        )

    def _with_simpler_dividend(self, kind: str, dividend: Expr, divisor: int) -> Expr:
        """Simplify a dividend only to a non-negative one, as HLS tools print C's division."""
        simpler, by = dividend, divisor
        inner = (
            dividend.atoms[0] if dividend.coefficients == (1,) and not dividend.constant else None
        )
        if inner is not None and inner.divisor and inner.kind == kind:
            if kind != MOD:
                simpler, by = inner.operands[0], inner.divisor * divisor
            elif inner.divisor % divisor == 0:
                simpler = inner.operands[0]
        elif kind == MOD:
            whole = self._unwrapped(dividend, divisor)
            offset = whole.constant % divisor if whole.constant > 0 else whole.constant
            simpler = _indivisible_part(whole, divisor).shifted(offset)
        if simpler != dividend and by <= LARGEST_SAFE and self._is_natural(simpler):
            return combine(kind, simpler, constant(by))
        return combine(kind, dividend, constant(divisor))


def _indivisible_part(expr: Expr, divisor: int) -> Expr:
    """Return the terms that are no multiples of `divisor`, without the constant."""
    total = Sum()
    for atom, factor in zip(expr.atoms, expr.coefficients, strict=True):
        if factor % divisor:
            total.add_atom(atom, factor)
    return total.finish()
