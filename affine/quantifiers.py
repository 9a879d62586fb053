"""Existential quantifiers in conditions.

A bound variable is named after the depth of the quantifiers below it, as in `?1.0`. So equal
formulas have equal keys, and no substitution can capture a name.
"""

from __future__ import annotations

from typing import Final

from polyir.affine.conditions import Condition, Constraint, all_of, conjuncts
from polyir.affine.expr import FLOORDIV, MOD, Atom, Expr, combine, constant, variable
from polyir.support.errors import LimitError
from polyir.support.limits import MAX_NESTING, TOO_DEEP

_MOST_PAIRS: Final = 24
_LONGEST_DEFINITION: Final = 500  # Substituting a chain of definitions can double each.


class Exists(Condition):
    """The condition that some values of `names` meet `body`; or, if `denied`, that none do."""

    __slots__ = ("body", "denied", "names")

    def __init__(self, names: tuple[str, ...], body: Condition, denied: bool) -> None:
        self.names: Final = names
        self.body: Final = body
        self.denied: Final = denied

    def __reduce__(self) -> tuple[object, ...]:
        return Exists, (self.names, self.body, self.denied)

    def key(self) -> str:
        """Return the bound names and the body's key, in angle brackets."""
        return f"<{'!' if self.denied else ''}{','.join(self.names)}:{self.body.key()}>"

    def depth(self) -> int:
        """Return one more than the body's depth."""
        return self.body.depth() + 1

    def quantifier_depth(self) -> int:
        """Return one more than the body's quantifier depth."""
        return self.body.quantifier_depth() + 1

    def negated(self) -> Condition:
        """Return the same quantifier with `denied` flipped."""
        return Exists(self.names, self.body, not self.denied)

    def substitute(self, values: dict[str, Expr]) -> Condition:
        """Replace free variables in the body."""
        return Exists(self.names, self.body.substitute(values), self.denied)

    def collect_atoms(self, found: dict[str, Atom]) -> None:
        """Add only the free variables to `found`, because a division may involve a bound one."""
        for key, atom in self.body.all_atoms().items():
            if not atom.operands and key not in self.names:
                found.setdefault(key, atom)


def exists(names: list[str], body: Condition) -> Condition:
    """Quantify `body` over `names`, substituting away those that an equality determines."""
    if not names:
        return body
    for name in names:
        body = _solved_for(name, body)
    used = body.all_atoms()
    remaining = [name for name in names if name in used]
    if not remaining:
        return body
    level = body.quantifier_depth() + 1
    if level > MAX_NESTING:
        raise LimitError(TOO_DEEP)
    bound = tuple([f"?{level}.{index}" for index in range(len(remaining))])
    renaming = {name: variable(bound[index]) for index, name in enumerate(remaining)}
    return Exists(bound, body.substitute(renaming), False)


def definition_in(constraint: Constraint, name: str) -> Expr | None:
    """Return the value that an equality gives a variable, if that needs no division."""
    factor = constraint.expr.coefficient(name) if constraint.is_equality else 0
    if (factor != 1 and factor != -1) or constraint.expr.divides_or_multiplies(name):
        return None
    return variable(name).plus(constraint.expr, -factor)


def eliminated(name: str, constraints: list[Constraint]) -> list[Constraint] | None:
    """Return the constraints under which some value of `name` meets these, or None if not easy.

    Fourier-Motzkin is exact over the integers if one of each pair of bounds has a unit coefficient.
    """
    for equality in constraints:
        value = definition_in(equality, name)
        if value is not None:
            values = {name: value}
            return [each.substitute(values) for each in constraints if each is not equality]
    kept: list[Constraint] = []
    lower: list[Expr] = []
    upper: list[Expr] = []
    for each in constraints:
        factor = each.expr.coefficient(name)
        if (factor and each.is_equality) or each.expr.divides_or_multiplies(name):
            return None
        if factor:
            (lower if factor > 0 else upper).append(each.expr)
        else:
            kept.append(each)
    if len(lower) * len(upper) > _MOST_PAIRS:
        return None
    for below in lower:
        for above in upper:
            up, down = below.coefficient(name), -above.coefficient(name)
            if up != 1 and down != 1:
                return None
            gap = below.scaled(down).plus(above, up)
            if gap.atoms or gap.constant < 0:
                kept.append(Constraint(gap, False).tightened())
    return kept if len(kept) <= len(constraints) or len(kept) <= 2 * _MOST_PAIRS else None


def _solved_for(name: str, body: Condition) -> Condition:
    """Eliminate `x` by an equality `a*x = e`: `x` becomes `e floordiv a`, and `e mod a` is 0."""
    parts = conjuncts(body)
    best, smallest = -1, 0
    for index, part in enumerate(parts):
        if isinstance(part, Constraint) and part.is_equality:
            size = abs(part.expr.coefficient(name))
            if size and (best < 0 or size < smallest) and not part.expr.divides_or_multiplies(name):
                best, smallest = index, size
    if best < 0:
        return body
    definition = parts.pop(best)
    assert isinstance(definition, Constraint)
    expr = definition.expr.scaled(-1 if definition.expr.coefficient(name) > 0 else 1)
    multiple = expr.plus(variable(name), smallest)
    if (multiple.depth() or len(multiple.atoms) > 8) and len(multiple.key()) > _LONGEST_DEFINITION:
        return body
    value = {name: multiple if smallest == 1 else combine(FLOORDIV, multiple, constant(smallest))}
    parts = [part.substitute(value) for part in parts]
    if smallest > 1:
        parts.insert(best, Constraint(combine(MOD, multiple, constant(smallest)), True))
    return all_of(parts)
