"""Conditions: Boolean trees over constraints.

Negation is pushed to the leaves, which takes linear time. A tree is never multiplied out:
the solver opens an `AnyOf` only when a point that it found fails it.
"""

from __future__ import annotations

from typing import Final

from polyir.affine.expr import Atom, Expr, Sum
from polyir.support.errors import LimitError
from polyir.support.limits import MAX_NESTING, ROOMY_NESTING, TOO_DEEP
from polyir.support.runtime import allow_nesting


class Condition:
    """An immutable statement about integer variables. `==` compares structure."""

    __slots__ = ()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Condition) and self.key() == other.key()

    def __hash__(self) -> int:
        return hash(self.key())

    def __repr__(self) -> str:
        return f"Condition({self.key()})"

    def key(self) -> str:
        """Return a string that only structurally equal conditions share."""
        raise NotImplementedError

    def depth(self) -> int:
        """Return how deeply junctions and quantifiers nest in the condition."""
        return 0

    def quantifier_depth(self) -> int:
        """Return how deeply quantifiers nest in the condition."""
        return 0

    def negated(self) -> Condition:
        """Return the condition that holds exactly where this one fails."""
        raise NotImplementedError

    def substitute(self, values: dict[str, Expr]) -> Condition:
        """Replace variables by expressions, all at once."""
        raise NotImplementedError

    def holds_at(self, point: dict[str, int]) -> bool:
        """Return whether `point` meets the condition. Raises as `Expr.value_at` does."""
        raise NotImplementedError

    def collect_atoms(self, found: dict[str, Atom]) -> None:
        """Add every atom at any depth to `found`, by key."""
        raise NotImplementedError

    def all_atoms(self) -> dict[str, Atom]:
        """Return every atom at any depth, by key."""
        found: dict[str, Atom] = {}
        self.collect_atoms(found)
        return found

    def variables(self) -> list[str]:
        """Return the names of the free variables, in order of appearance."""
        return [key for key, atom in self.all_atoms().items() if not atom.operands]


class Constraint(Condition):
    """The condition `expr == 0`, or `expr >= 0`."""

    __slots__ = ("expr", "is_equality")

    def __init__(self, expr: Expr, is_equality: bool) -> None:
        self.expr: Final = expr
        self.is_equality: Final = is_equality

    def __reduce__(self) -> tuple[object, ...]:
        return Constraint, (self.expr, self.is_equality)

    def key(self) -> str:
        """Return the expression's key, after `=` for an equality."""
        return "=" + self.expr.key() if self.is_equality else self.expr.key()

    def negated(self) -> Condition:
        """Return `expr < 0`, or for an equality `expr > 0 or expr < 0`."""
        below = Constraint(self.expr.times_plus(-1, -1), False)
        if self.is_equality:
            return AnyOf((Constraint(self.expr.shifted(-1), False), below))
        return below

    def substitute(self, values: dict[str, Expr]) -> Constraint:
        """Replace variables in the expression."""
        expr = self.expr.substitute(values)
        return self if expr is self.expr else Constraint(expr, self.is_equality)

    def holds_at(self, point: dict[str, int]) -> bool:
        """Return whether the expression's value at `point` meets the constraint."""
        value = self.expr.value_at(point)
        return value == 0 if self.is_equality else value >= 0

    def collect_atoms(self, found: dict[str, Atom]) -> None:
        """Add the expression's atoms to `found`."""
        self.expr.collect_atoms(found)

    def tightened(self) -> Constraint:
        """Divide out the coefficients' common factor, which keeps the same integer points."""
        common = self.expr.content()
        if common <= 1 or (self.is_equality and self.expr.constant % common):
            return self
        return Constraint(self.expr.divided(common), self.is_equality)

    def canonical(self) -> Constraint:
        """Return the canonical form, which differently written copies of a constraint share."""
        expr = self.expr.canonical()
        if self.is_equality and expr.atoms and expr.coefficients[0] < 0:
            expr = expr.scaled(-1)
        return Constraint(expr, self.is_equality).tightened()


class Junction(Condition):
    """The base of conjunctions and disjunctions. It limits how deeply they nest."""

    __slots__ = ("_depth", "_key", "_quantifier_depth", "parts")

    def __init__(self, parts: tuple[Condition, ...]) -> None:
        self.parts: Final = parts
        self._key = ""
        deepest = quantifiers = 0
        for part in parts:
            if not isinstance(part, Constraint):
                deepest = max(deepest, part.depth())
                quantifiers = max(quantifiers, part.quantifier_depth())
        self._quantifier_depth: Final = quantifiers
        if deepest >= ROOMY_NESTING:
            allow_nesting()
        # Negating an equality adds a level, and a bracket can hold an `or` of `and`s.
        if deepest > 2 * MAX_NESTING + 8:
            raise LimitError(TOO_DEEP)
        self._depth: Final = deepest + 1

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.parts,)

    def depth(self) -> int:
        """Return one more than the depth of the deepest part."""
        return self._depth

    def quantifier_depth(self) -> int:
        """Return the greatest quantifier depth of a part."""
        return self._quantifier_depth

    def collect_atoms(self, found: dict[str, Atom]) -> None:
        """Add the atoms of every part to `found`."""
        for part in self.parts:
            part.collect_atoms(found)


class AllOf(Junction):
    """A conjunction. One without parts is true."""

    __slots__ = ()

    def key(self) -> str:
        """Return the keys of the parts, in square brackets."""
        self._key = self._key or f"[{'&'.join([part.key() for part in self.parts])}]"
        return self._key

    def negated(self) -> Condition:
        """Return the disjunction of the negated parts."""
        return any_of([part.negated() for part in self.parts])

    def substitute(self, values: dict[str, Expr]) -> Condition:
        """Replace variables in every part."""
        return AllOf(tuple([part.substitute(values) for part in self.parts]))

    def holds_at(self, point: dict[str, int]) -> bool:
        """Return whether every part holds at `point`."""
        return all(part.holds_at(point) for part in self.parts)


class AnyOf(Junction):
    """A disjunction. One without parts is false."""

    __slots__ = ()

    def key(self) -> str:
        """Return the keys of the parts, in braces."""
        return "{" + "|".join([part.key() for part in self.parts]) + "}"

    def negated(self) -> Condition:
        """Return the conjunction of the negated parts."""
        return all_of([part.negated() for part in self.parts])

    def substitute(self, values: dict[str, Expr]) -> Condition:
        """Replace variables in every part."""
        return AnyOf(tuple([part.substitute(values) for part in self.parts]))

    def holds_at(self, point: dict[str, int]) -> bool:
        """Return whether some part holds at `point`."""
        return any(part.holds_at(point) for part in self.parts)


TRUE: Final = AllOf(())
FALSE: Final = AnyOf(())


def all_of(conditions: list[Condition]) -> Condition:
    """Return the conjunction of `conditions`, with nested conjunctions flattened."""
    parts: list[Condition] = []
    for condition in conditions:
        if isinstance(condition, AllOf):
            parts.extend(condition.parts)
        else:
            parts.append(condition)
    return parts[0] if len(parts) == 1 else AllOf(tuple(parts))


def any_of(conditions: list[Condition]) -> Condition:
    """Return the disjunction of `conditions`, with nested disjunctions flattened."""
    parts: list[Condition] = []
    for condition in conditions:
        if isinstance(condition, AnyOf):
            parts.extend(condition.parts)
        else:
            parts.append(condition)
    return parts[0] if len(parts) == 1 else AnyOf(tuple(parts))


def conjuncts(condition: Condition) -> list[Condition]:
    """Return the parts of a conjunction, or else a list of the condition alone."""
    return list(condition.parts) if isinstance(condition, AllOf) else [condition]


def conjunction(constraints: list[Constraint]) -> Condition:
    """Return the conjunction of plain constraints, which needs no flattening."""
    return constraints[0] if len(constraints) == 1 else AllOf(tuple(constraints))


def plain_constraints(condition: Condition) -> list[Constraint] | None:
    """Return the constraints of a condition that is only a conjunction of them, or else None."""
    if isinstance(condition, Constraint):
        return [condition]
    if not isinstance(condition, AllOf):
        return None
    constraints: list[Constraint] = []
    for part in condition.parts:
        if not isinstance(part, Constraint):
            return None
        constraints.append(part)
    return constraints


def at_least(left: Expr, right: Expr) -> Constraint:
    """Return the constraint `left >= right`."""
    return Constraint(left.minus(right), False)


def less_than(left: Expr, right: Expr) -> Constraint:
    """Return the constraint `left < right`."""
    return Constraint(right.minus(left).shifted(-1), False)


def equal(left: Expr, right: Expr) -> Constraint:
    """Return the constraint `left == right`."""
    return Constraint(left.minus(right), True)


def sides(constraint: Constraint) -> tuple[Expr, str, Expr]:
    """Split a constraint as people write it, such as `i + 1`, `>=`, `j` or `i`, `<=`, `7`."""
    expr = constraint.expr
    flipped = bool(expr.atoms) and max(expr.coefficients) < 0
    if flipped:
        expr = expr.scaled(-1)
    left = Sum()
    for index, atom in enumerate(expr.atoms):
        left.add_atom(atom, max(expr.coefficients[index], 0))
    positive = left.finish()
    relation = "==" if constraint.is_equality else "<=" if flipped else ">="
    return positive, relation, positive.minus(expr)
