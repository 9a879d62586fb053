"""Writes sets in the three notations, so that they read back as they were."""

from __future__ import annotations

import re
from typing import Final

from polyir.affine.algebra.members import Member
from polyir.affine.conditions import (
    AllOf,
    AnyOf,
    Condition,
    Constraint,
    Junction,
    all_of,
    conjuncts,
)
from polyir.affine.expr import CEILDIV, MOD, PRODUCT, Atom, Expr, constant, from_atom, variable
from polyir.affine.isl.text import decimal
from polyir.affine.notation.mlir import write_constraint, write_sum
from polyir.affine.quantifiers import Exists, definition_in
from polyir.affine.spaces import BARE, MLIR, Space, is_made_up, tuples_text
from polyir.support.names import NameTable

_NOT_IN_MLIR_NAMES: Final = re.compile(r"[^A-Za-z0-9_]")


def write_set(space: Space, condition: Condition, notation: str) -> str | None:
    """Return a set's text in a notation, or None if that notation cannot express the set."""
    if notation == BARE:
        return SetWriter(space, False).condition(condition)
    if notation == MLIR:
        return _write_mlir(space, condition)
    return write_union(space.symbols, [Member(space, condition)])


def write_union(symbols: tuple[str, ...], members: list[Member]) -> str:
    """Return the text of sets or relations in isl's notation."""
    return braced(symbols, [text for member in members for text in _member_texts(member)])


def braced(symbols: tuple[str, ...], pieces: list[str]) -> str:
    """Return isl's text for the pieces of a union or of a function."""
    text = f"{{ {'; '.join(pieces)} }}" if pieces else "{ }"
    return f"[{', '.join(symbols)}] -> {text}" if symbols else text


def _member_texts(member: Member) -> list[str]:
    """Return one piece, or one for each alternative if that puts values into the tuples."""
    space, condition = member.space, member.condition
    if len(space.written_sides()) == 1 and space.written_sides()[0].is_plain():
        return [piece_text(space, space.dims, condition)]
    alternatives = list(condition.parts) if isinstance(condition, AnyOf) else []
    filled = [_with_values(space, each) for each in alternatives]
    if all(elements == space.dims for elements, _ in filled):
        filled = [_with_values(space, condition)]
    return [piece_text(space, elements, rest) for elements, rest in filled]


def piece_text(space: Space, elements: tuple[str, ...], condition: Condition) -> str:
    """Return the tuples of a space with these elements, followed by a condition."""
    header = tuples_text(space.written_sides(), elements)
    body = SetWriter(space, True).condition(condition)
    return header if header and body == "true" else f"{header} : {body}".lstrip()


def _with_values(space: Space, condition: Condition) -> tuple[tuple[str, ...], Condition]:
    """Move the values of the dimensions that have no name into the tuples: `S[i] -> A[i + 1]`."""
    writer, parts = SetWriter(space, True), conjuncts(condition)
    elements, declared = list[str](), set(space.symbols)
    for name in space.dims:
        value = variable(name) if name in declared else None
        if value is None and is_made_up(name):
            value = _take_value(name, parts, declared, space.dims)
            if value is not None:
                parts = [part.substitute({name: value}) for part in parts]
        value = variable(name) if value is None else value
        elements.append(writer.expr(value))
        declared.update(value.all_atoms())
    return tuple(elements), all_of(parts)


def _take_value(
    name: str, parts: list[Condition], declared: set[str], dims: tuple[str, ...]
) -> Expr | None:
    """Remove an equality that gives `name` by what is declared, or as a later named dimension."""
    for index, part in enumerate(parts):
        value = definition_in(part, name) if isinstance(part, Constraint) else None
        if value is not None:
            used = [key for key, atom in value.all_atoms().items() if not atom.operands]
            is_alias = len(used) == 1 and value == variable(used[0]) and not is_made_up(used[0])
            if declared.issuperset(used) or (is_alias and used[0] in dims):
                del parts[index]
                return value
    return None


def _write_mlir(space: Space, condition: Condition) -> str | None:
    """Return an `affine_set`, or None unless the condition is a plain conjunction."""
    header, names = mlir_header(space)
    texts: list[str] = []
    for part in conjuncts(condition):
        if isinstance(part, Constraint):
            texts.append(write_constraint(part, names))
        elif isinstance(part, AnyOf) and not part.parts:
            texts.append("1 == 0")
        else:
            return None
    return f"affine_set<{header} : ({', '.join(texts) or '0 == 0'})>"


def mlir_header(space: Space) -> tuple[str, dict[str, str]]:
    """Return a header such as `(i, j)[n]`, and the valid MLIR name that it gives each name."""
    table = NameTable(space.names())
    names: dict[str, str] = {}
    for name in space.names():
        plain = _NOT_IN_MLIR_NAMES.sub("_", name)
        names[name] = name if plain == name else table.fresh(plain)
    header = f"({', '.join([names[name] for name in space.dims])})"
    if space.symbols:
        header += f"[{', '.join([names[name] for name in space.symbols])}]"
    return header, names


class _SolvedConstraint:
    """A constraint, solved for the variable that is declared last: `subject >= bound`."""

    def __init__(self, constraint: Constraint, order: dict[str, int]) -> None:
        expr, chosen = constraint.expr, -1
        for index, atom in enumerate(expr.atoms):
            if chosen < 0 or _rank(atom, order) >= _rank(expr.atoms[chosen], order):
                chosen = index
        self.subject, self.bound, self.sign = expr, constant(0), 1
        if chosen >= 0:
            self.sign = 1 if expr.coefficients[chosen] > 0 else -1
            self.subject = from_atom(expr.atoms[chosen]).scaled(abs(expr.coefficients[chosen]))
            self.bound = self.subject.plus(expr, -self.sign)
        self.is_equality = constraint.is_equality
        self.is_strict = bool(self.bound.atoms) and self.bound.constant == self.sign
        if self.is_strict and not self.is_equality:
            self.bound = self.bound.shifted(-self.sign)

    def relation(self, sign: int) -> str:
        """Return the comparison operator that points this way: `>` or `>=` if `sign` is 1."""
        return (">" if sign > 0 else "<") + ("" if self.is_strict else "=")


def _rank(atom: Atom, order: dict[str, int]) -> int:
    return len(order) + 1 if atom.operands else order.get(atom.key, len(order))


class SetWriter:
    """Writes conditions and expressions as isl does, or else bare."""

    def __init__(self, space: Space, is_isl: bool) -> None:
        self._is_isl = is_isl
        self._order = {name: index for index, name in enumerate(space.symbols + space.dims)}
        self._bound_names: dict[str, str] = {}

    def condition(self, condition: Condition) -> str:
        """Return the text of a condition."""
        if isinstance(condition, Exists):
            return self._quantified(condition)
        if isinstance(condition, AnyOf):
            unequal = _as_inequation(condition)
            if unequal is not None:
                return self._comparison(_SolvedConstraint(unequal, self._order), "!=")
            return " or ".join([self._nested(part) for part in condition.parts]) or "false"
        return " and ".join(self._conjuncts(conjuncts(condition))) or "true"

    def _nested(self, condition: Condition) -> str:
        text = self.condition(condition)
        is_plain = isinstance(condition, AnyOf) and _as_inequation(condition) is not None
        if isinstance(condition, Junction) and condition.parts and not is_plain:
            return text if isinstance(condition, AllOf) and " and " not in text else f"({text})"
        return text

    def _conjuncts(self, parts: list[Condition]) -> list[str]:
        """Write each conjunct, joining a lower and an upper bound on one subject in a chain."""
        texts: list[str] = []
        unpaired: dict[tuple[str, int], tuple[int, _SolvedConstraint]] = {}
        for part in parts:
            if not isinstance(part, Constraint):
                text = self._nested(part)
                texts.append(f"({text})" if isinstance(part, AllOf) and " or " in text else text)
                continue
            new = _SolvedConstraint(part, self._order)
            opposite = (new.subject.key(), -new.sign)
            partner = None if new.is_equality else unpaired.pop(opposite, None)
            if partner is None:
                if not new.is_equality:
                    unpaired.setdefault((new.subject.key(), new.sign), (len(texts), new))
                texts.append(self._comparison(new, "=" if self._is_isl else "=="))
            else:
                lower, upper = (new, partner[1]) if new.sign > 0 else (partner[1], new)
                start = f"{self.expr(lower.bound)} {lower.relation(-1)}"
                texts[partner[0]] = f"{start} {self._comparison(upper, '')}"
        return texts

    def _comparison(self, comparison: _SolvedConstraint, equals: str) -> str:
        relation = equals if comparison.is_equality else comparison.relation(comparison.sign)
        return f"{self.expr(comparison.subject)} {relation} {self.expr(comparison.bound)}"

    def _quantified(self, condition: Exists) -> str:
        outer = self._bound_names.copy()
        table = NameTable([*self._order, *outer.values()])
        for key in condition.names:
            self._bound_names[key] = table.fresh(f"e{len(self._bound_names)}")
        names = ", ".join([self._bound_names[key] for key in condition.names])
        text = f"exists ({names} : {self.condition(condition.body)})"
        self._bound_names = outer
        return f"not ({text})" if condition.denied else text

    def expr(self, expr: Expr) -> str:
        """Return the text of an expression, with its positive terms first."""
        indices = range(len(expr.atoms))
        parts: list[str] = []
        for sign in (1, -1):
            for index in [k for k in indices if sign * expr.coefficients[k] > 0]:
                atom, factor = expr.atoms[index], abs(expr.coefficients[index])
                alone = factor == 1 and (sign > 0 or bool(parts))
                text = self._atom(atom, alone)
                text = text if factor == 1 else f"{decimal(factor)}*{text}"
                if parts:
                    parts.append(("+ " if sign > 0 else "- ") + text)
                else:
                    parts.append(text if sign > 0 else "-" + text)
        return write_sum(parts, expr.constant)

    def _atom(self, atom: Atom, alone: bool) -> str:
        """Write an atom, with brackets that make it mean the same under either precedence."""
        if not atom.operands:
            return self._bound_names.get(atom.key, atom.key)
        left, right = self._operand(atom.operands[0]), self._operand(atom.operands[1])
        if atom.kind == CEILDIV:
            return f"ceil({left}/{right})"
        if atom.kind == PRODUCT:
            text = f"{left}*{right}"
        elif atom.kind == MOD:
            text = f"{left} {'mod' if self._is_isl else '%'} {right}"
        elif self._is_isl:
            return f"floor({left}/{right})"
        else:
            text = f"{left} // {right}"
        return text if alone else f"({text})"

    def _operand(self, expr: Expr) -> str:
        text = self.expr(expr)
        return f"({text})" if " " in text or "*" in text or text[0] == "-" else text


def _as_inequation(choice: AnyOf) -> Constraint | None:
    """Return the equality that `choice` is the negation of, if there is one."""
    if len(choice.parts) == 2:
        above = choice.parts[0]
        if isinstance(above, Constraint) and not above.is_equality:
            equality = Constraint(above.expr.shifted(1), True)
            if equality.negated() == choice:
                return equality
    return None
