"""Builds sympy's nodes without evaluating them, which would take most of a count's time.

Sums and products get the order of arguments that sympy would give them.
"""

from __future__ import annotations

from collections import Counter
from functools import cmp_to_key
from math import gcd
from typing import Any

from polyir.affine.conditions import Constraint, sides
from polyir.affine.count.effort import Effort
from polyir.affine.count.factoring import factored
from polyir.affine.count.polynomial import Monomial, Polynomial
from polyir.affine.expr import MOD, Atom, Expr
from polyir.support.interrupts import uninterrupted

with uninterrupted():
    import sympy
    from sympy.functions.elementary.piecewise import ExprCondPair

_RELATIONS = {"==": sympy.Eq, "<=": sympy.Le, ">=": sympy.Ge}
_KINDS = {sympy.Add, sympy.Mul, sympy.Pow, sympy.floor, sympy.Mod, sympy.Piecewise, ExprCondPair}
_KINDS |= {sympy.And, sympy.Or, *_RELATIONS.values()}
_IN_ORDER = cmp_to_key(sympy.Basic.compare)
_MAX_FLAT_TERMS = 12  # A longer polynomial is nested, so that it repeats fewer atoms.


def sum_of(terms: list[Any]) -> Any:
    """Return the sum of some nodes, without collecting like terms."""
    return _joined(sympy.Add, terms)


def product_of(factors: list[Any]) -> Any:
    """Return the product of some nodes, without collecting powers."""
    is_zero = any(factor is sympy.S.Zero for factor in factors)
    return sympy.S.Zero if is_zero else _joined(sympy.Mul, factors)


def _joined(kind: Any, parts: list[Any]) -> Any:
    flat = [each for part in parts for each in (part.args if type(part) is kind else (part,))]
    numbers = [part for part in flat if part.is_Number]
    others = sorted([part for part in flat if not part.is_Number], key=_IN_ORDER)
    number = numbers[0] if len(numbers) == 1 else kind(*numbers) if numbers else kind.identity
    return kind._from_args(others if number is kind.identity else [number, *others], True)


def junction(kind: Any, parts: list[Any]) -> Any:
    """Return the `And` or the `Or` of some distinct conditions."""
    if len(parts) <= 1:
        return parts[0] if parts else kind()
    node = sympy.Basic.__new__(kind, *sympy.ordered(parts))
    node._argset = frozenset(parts)
    return node


def piecewise(cases: list[tuple[Any, Any]]) -> Any:
    """Return the first value whose condition holds, or else 0."""
    return sympy.Piecewise(*cases, (sympy.S.Zero, sympy.true), evaluate=False)


def taken_apart(node: Any) -> Any:
    """Return nested tuples that pickle as they are: sympy would evaluate its nodes on loading."""
    return (node.func, *map(taken_apart, node.args)) if type(node) in _KINDS else node


def put_together(tree: Any) -> Any:
    """Return the node that `taken_apart` was given."""
    if type(tree) is not tuple:
        return tree
    kind, parts = tree[0], [put_together(part) for part in tree[1:]]
    if kind in (sympy.And, sympy.Or):
        return junction(kind, parts)
    return kind(*parts) if kind is ExprCondPair else kind(*parts, evaluate=False)


def _number(above: int, below: int) -> Any:
    return sympy.Integer(above) if below == 1 else sympy.Rational(above, below)


def _power(base: Any, exponent: int) -> Any:
    return base if exponent == 1 else sympy.Pow(base, sympy.Integer(exponent), evaluate=False)


class NodeMaker:
    """Converts the parts of one count, and each of their atoms only once."""

    def __init__(self, effort: Effort) -> None:
        self._effort = effort
        self._atoms: dict[str, Any] = {}
        self._relations: dict[Constraint, Any] = {}

    def relation(self, constraint: Constraint) -> Any:
        """Convert a constraint."""
        if constraint not in self._relations:
            left, relation, right = sides(constraint)
            operands = self._linear(left, 1), self._linear(right, 1)
            self._relations[constraint] = _RELATIONS[relation](*operands, evaluate=False)
        return self._relations[constraint]

    def polynomial(self, value: Polynomial, rows: list[Expr]) -> Any:
        """Convert a polynomial, with the factors that the rows of its guard suggest."""
        if value.degree() < 2 and len(value.terms) <= _MAX_FLAT_TERMS:
            return self._flat(value.terms, value.denominator)
        factors, rest = factored(value, rows, self._effort.atoms)
        nodes = [_power(self._linear(f, 1), k) for f, k in Counter(factors).items()]
        nodes.append(self._nested(rest.terms, len(rest.terms) > _MAX_FLAT_TERMS))
        return product_of([*nodes, _number(1, rest.denominator)])

    def _nested(self, terms: dict[Monomial, int], is_long: bool) -> Any:
        """Convert a sum, taking out its common factor and, if it is long, its commonest atoms."""
        common = gcd(*terms.values()) * (-1 if max(terms.values()) < 0 else 1)
        terms = {monomial: c // common for monomial, c in terms.items()}
        nodes = []
        while is_long and terms:
            self._effort.spend(1 + len(terms) // 10)
            uses = Counter([key for monomial in terms for key in dict.fromkeys(monomial)])
            key = max(uses, key=lambda each: (uses[each] - 1) * (len(each) + 1), default="")
            if uses[key] < 2:
                break
            inner = {monomial: terms.pop(monomial) for monomial in list(terms) if key in monomial}
            power = min([monomial.count(key) for monomial in inner])
            inner = {m[: m.index(key)] + m[m.index(key) + power :]: c for m, c in inner.items()}
            outer = _power(self._atom(self._effort.atoms[key]), power)
            nodes.append(product_of([outer, self._nested(inner, True)]))
        return product_of([sympy.Integer(common), sum_of([*nodes, self._flat(terms, 1)])])

    def _flat(self, terms: dict[Monomial, int], denominator: int) -> Any:
        self._effort.spend(len(terms))
        nodes = []
        for monomial, c in terms.items():
            atoms = [self._effort.atoms[key] for key in dict.fromkeys(monomial)]
            powers = [_power(self._atom(atom), monomial.count(atom.key)) for atom in atoms]
            nodes.append(product_of([_number(c, denominator), *powers]))
        return sum_of(nodes)

    def _linear(self, expr: Expr, denominator: int) -> Any:
        terms = [
            self._atom(atom)
            if c == denominator
            else sympy.Mul._from_args((_number(c, denominator), self._atom(atom)), True)
            for atom, c in zip(expr.atoms, expr.coefficients, strict=True)
        ]
        return sum_of([_number(expr.constant, denominator), *terms])

    def _atom(self, atom: Atom) -> Any:
        if atom.key not in self._atoms:
            self._atoms[atom.key] = self._new_atom(atom)
        return self._atoms[atom.key]

    def _new_atom(self, atom: Atom) -> Any:
        if not atom.operands:
            return sympy.Symbol(atom.key, integer=True)
        if atom.kind != MOD:
            return sympy.floor(self._linear(atom.operands[0], atom.divisor), evaluate=False)
        dividend = self._linear(atom.operands[0], 1)
        if atom.depth > 1 and dividend.has(sympy.Mod):  # sympy simplifies some of these wrongly.
            return dividend - atom.divisor * sympy.floor(dividend / atom.divisor)
        return sympy.Mod(dividend, sympy.Integer(atom.divisor), evaluate=False)
