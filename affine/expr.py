"""Affine expressions: a constant plus a sum of atoms, each with an integer coefficient.

An atom is a variable, a division or remainder, or a product. Sums are kept sorted and
collected, so `i + j + i` and `j + 2*i` are one structure. Dividends stay as they were
written, because HLS tools print them as C, where the sign of a dividend matters.
`canonical()` goes further: it spells `(i + 5) mod 4` as `i + 1 - 4*((i + 1) floordiv 4)`.

A product of variables, or a division by anything but a positive constant, is *semi-affine*.
The solver takes such an atom for a variable of its own, named by its key.
"""

from __future__ import annotations

from math import gcd
from typing import Final

from polyir.support.errors import DivisionError, LimitError
from polyir.support.limits import MAX_NESTING, ROOMY_NESTING, TOO_DEEP
from polyir.support.runtime import allow_nesting

# The kinds of atom are strings, not an Enum: keys and pickles hold them, and this path is hot.
VARIABLE: Final = ""
FLOORDIV: Final = "floordiv"
CEILDIV: Final = "ceildiv"
MOD: Final = "mod"
PRODUCT: Final = "*"
_FEW_TERMS: Final = 5
_FEW_NUMBERS: Final = 128
_SPELLED: Final = [str(number) for number in range(-_FEW_NUMBERS, _FEW_NUMBERS + 1)]


class Atom:
    """A variable or an operation that is not linear. Equal atoms have equal keys."""

    __slots__ = ("_canonical", "depth", "divisor", "key", "kind", "operands")

    def __init__(self, kind: str, key: str, operands: tuple[Expr, ...]) -> None:
        self.kind: Final = kind
        self.key: Final = key
        self.operands: Final = operands
        depth = divisor = 0
        if operands:
            left, right = operands
            depth = 1 + max(left.depth(), right.depth())
            if depth == ROOMY_NESTING:
                allow_nesting()
            if kind != PRODUCT and not right.atoms and right.constant > 0:
                divisor = right.constant
        self.depth: Final = depth
        self.divisor: Final = divisor  # It is 0 unless the divisor is a positive constant.
        self._canonical: Expr | None = None

    def __reduce__(self) -> tuple[object, ...]:
        return Atom, (self.kind, self.key, self.operands)

    def canonical(self) -> Expr:
        """Return the canonical form of the atom, which may be a sum."""
        if not self.divisor:
            return from_atom(self)  # To keep this would make a cycle.
        form = self._canonical
        if form is None:
            form = self._canonical = _canonical_atom(self)
        return form


class Expr:
    """An immutable integer expression. `==` compares structure."""

    __slots__ = ("_canonical", "_key", "atoms", "coefficients", "constant")

    def __init__(self, atoms: tuple[Atom, ...], coefficients: tuple[int, ...], constant: int):
        self.atoms: Final = atoms
        self.coefficients: Final = coefficients
        self.constant: Final = constant
        self._key = ""
        self._canonical: Expr | None = None

    def __reduce__(self) -> tuple[object, ...]:
        return Expr, (self.atoms, self.coefficients, self.constant)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Expr) and self.key() == other.key()

    def __hash__(self) -> int:
        return hash(self.key())

    def __repr__(self) -> str:
        return f"Expr({self.key()})"

    def key(self) -> str:
        """Return a string that only structurally equal expressions share."""
        if not self._key and len(self.atoms) == 1:
            factor = _digits(self.coefficients[0])
            self._key = f"{_digits(self.constant)} {factor} {self.atoms[0].key}"
        elif not self._key:
            parts = [_digits(self.constant)]
            for index, atom in enumerate(self.atoms):
                parts.append(_digits(self.coefficients[index]))
                parts.append(atom.key)
            self._key = " ".join(parts)
        return self._key

    def slope(self) -> str:
        """Return a string that only expressions which differ by a constant share."""
        if len(self.atoms) == 1 and self.coefficients[0] == 1:
            return self.atoms[0].key
        return self.shifted(-self.constant).key() if self.atoms else ""

    def depth(self) -> int:
        """Return how deeply divisions and products nest; a linear expression has depth 0."""
        deepest = 0
        for atom in self.atoms:
            deepest = max(deepest, atom.depth)
        return deepest

    def shifted(self, amount: int) -> Expr:
        """Return `self + amount`."""
        return Expr(self.atoms, self.coefficients, self.constant + amount) if amount else self

    def scaled(self, factor: int) -> Expr:
        """Return `factor * self`."""
        if factor == 1:
            return self
        if factor == 0:
            return ZERO
        coefficients = tuple(factor * c for c in self.coefficients)
        return Expr(self.atoms, coefficients, factor * self.constant)

    def times_plus(self, factor: int, amount: int) -> Expr:
        """Return `factor * self + amount`, for a factor other than 0."""
        if factor == 1:
            return self.shifted(amount)
        coefficients = tuple(factor * c for c in self.coefficients)
        return Expr(self.atoms, coefficients, factor * self.constant + amount)

    def plus(self, other: Expr, factor: int = 1) -> Expr:
        """Return `self + factor * other`."""
        if not other.atoms:
            return self.shifted(factor * other.constant)
        if not self.atoms:
            return other.scaled(factor).shifted(self.constant)
        return _merged(self, other, factor)

    def minus(self, other: Expr) -> Expr:
        """Return `self - other`."""
        return self.plus(other, -1)

    def coefficient(self, key: str) -> int:
        """Return the coefficient of the atom with this key, or 0 if it is not a term."""
        for index, atom in enumerate(self.atoms):
            if atom.key == key:
                return self.coefficients[index]
        return 0

    def divides_or_multiplies(self, name: str) -> bool:
        """Return whether a variable occurs inside a division, a remainder or a product."""
        for atom in self.atoms:
            for operand in atom.operands:
                if name in operand.all_atoms():
                    return True
        return False

    def content(self) -> int:
        """Return the greatest common divisor of the coefficients, or 0 for a constant."""
        common = 0
        for coefficient in self.coefficients:
            if coefficient == 1 or coefficient == -1:
                return 1
            common = gcd(common, coefficient)
        return common

    def divided(self, divisor: int) -> Expr:
        """Return the floor of the quotient by a divisor of every coefficient."""
        coefficients = tuple(c // divisor for c in self.coefficients)
        return Expr(self.atoms, coefficients, self.constant // divisor)

    def substitute(self, values: dict[str, Expr]) -> Expr:
        """Replace variables, all at once. Those that `values` lacks stay."""
        for atom in self.atoms:
            if atom.operands or atom.key in values:
                break
        else:
            return self
        if len(self.atoms) == 1:
            only = _substitute_atom(self.atoms[0], values)
            return only.times_plus(self.coefficients[0], self.constant)
        if len(self.atoms) <= _FEW_TERMS:
            return _substituted_in_few(self, values)
        total = Sum()
        for index, atom in enumerate(self.atoms):
            total.add(_substitute_atom(atom, values), self.coefficients[index])
        return total.finish().shifted(self.constant)

    def value_at(self, point: dict[str, int]) -> int:
        """Return the value at a solver's point, which may fix semi-affine atoms by their keys.

        Raises KeyError for a variable that it lacks, and ZeroDivisionError for a divisor
        that is not positive.
        """
        total = self.constant
        for index, atom in enumerate(self.atoms):
            if not atom.operands or (not atom.divisor and atom.key in point):
                value = point[atom.key]
            else:
                left, right = atom.operands
                value = _apply(atom.kind, left.value_at(point), right.value_at(point))
            total += self.coefficients[index] * value
        return total

    def all_atoms(self) -> dict[str, Atom]:
        """Return every atom at any depth, by key."""
        found: dict[str, Atom] = {}
        self.collect_atoms(found)
        return found

    def collect_atoms(self, found: dict[str, Atom]) -> None:
        """Add every atom at any depth, each after those that it contains."""
        for atom in self.atoms:
            if atom.key not in found:
                for operand in atom.operands:
                    operand.collect_atoms(found)
                found[atom.key] = atom

    def canonical(self) -> Expr:
        """Return the canonical form, whose only affine divisions are reduced `floordiv`s."""
        if self.depth() == 0:
            return self
        form = self._canonical
        if form is None and len(self.atoms) == 1:
            only = self.atoms[0].canonical()
            form = self._canonical = only.times_plus(self.coefficients[0], self.constant)
        elif form is None:
            total = Sum()
            for index, atom in enumerate(self.atoms):
                total.add(atom.canonical(), self.coefficients[index])
            form = self._canonical = total.finish().shifted(self.constant)
        return form


class Sum:
    """An accumulator that adds up many expressions in linear time."""

    __slots__ = ("_atoms", "_coefficients", "_constant")

    def __init__(self) -> None:
        self._atoms: dict[str, Atom] = {}
        self._coefficients: dict[str, int] = {}
        self._constant = 0

    def add(self, expr: Expr, factor: int) -> None:
        """Add `factor * expr`."""
        self._constant += factor * expr.constant
        for index, atom in enumerate(expr.atoms):
            self.add_atom(atom, factor * expr.coefficients[index])

    def add_atom(self, atom: Atom, coefficient: int) -> None:
        """Add `coefficient * atom`."""
        self._atoms[atom.key] = atom
        self._coefficients[atom.key] = self._coefficients.get(atom.key, 0) + coefficient

    def finish(self) -> Expr:
        """Return the total, with its atoms sorted and its zero terms dropped."""
        keys = [key for key, coefficient in self._coefficients.items() if coefficient]
        if len(keys) > 1:
            keys.sort()
        atoms = tuple([self._atoms[key] for key in keys])
        return Expr(atoms, tuple([self._coefficients[key] for key in keys]), self._constant)


ZERO: Final = Expr((), (), 0)


def constant(value: int) -> Expr:
    """Return the expression for an integer."""
    return Expr((), (), value)


def variable(name: str) -> Expr:
    """Return the expression for a variable. Keys are built from `name`: no space or bracket."""
    return from_atom(Atom(VARIABLE, name, ()))


def from_atom(atom: Atom) -> Expr:
    """Return the expression whose only term is `atom`."""
    return Expr((atom,), (1,), 0)


def combine(kind: str, left: Expr, right: Expr) -> Expr:
    """Return `left kind right` for a product, division or remainder, folded where possible."""
    if kind == PRODUCT:
        if not right.atoms:
            return left.scaled(right.constant)
        if not left.atoms:
            return right.scaled(left.constant)
        if right.key() < left.key():
            left, right = right, left
    elif not right.atoms and right.constant > 0 and left.content() % right.constant == 0:
        rest = _apply(kind, left.constant, right.constant)
        if kind == MOD:
            return constant(rest)
        return left.shifted(-left.constant).divided(right.constant).shifted(rest)
    atom = Atom(kind, f"({left.key()} {kind} {right.key()})", (left, right))
    if atom.depth > MAX_NESTING:
        raise LimitError(TOO_DEEP)
    return from_atom(atom)


def has_short_numbers(expr: Expr) -> bool:
    """Return whether its constant and its own coefficients fit 32 bits."""
    for coefficient in expr.coefficients:
        if abs(coefficient) >> 31:
            return False
    return not abs(expr.constant) >> 31


def is_semi_affine(atom: Atom) -> bool:
    """Return whether an atom is a product, or divides by anything but a positive constant."""
    return atom.kind != VARIABLE and atom.divisor == 0


def _merged(left: Expr, right: Expr, factor: int) -> Expr:
    """Return `left + factor * right`, by walking both sorted lists of atoms."""
    atoms: list[Atom] = []
    coefficients: list[int] = []
    taken = 0
    for index, atom in enumerate(right.atoms):
        coefficient = factor * right.coefficients[index]
        while taken < len(left.atoms) and left.atoms[taken].key <= atom.key:
            if left.atoms[taken].key == atom.key:
                coefficient += left.coefficients[taken]
            else:
                atoms.append(left.atoms[taken])
                coefficients.append(left.coefficients[taken])
            taken += 1
        if coefficient:
            atoms.append(atom)
            coefficients.append(coefficient)
    for index in range(taken, len(left.atoms)):
        atoms.append(left.atoms[index])
        coefficients.append(left.coefficients[index])
    return Expr(tuple(atoms), tuple(coefficients), left.constant + factor * right.constant)


def _substituted_in_few(expr: Expr, values: dict[str, Expr]) -> Expr:
    """Substitute by inserting each new term in its place, which beats a Sum on short lists."""
    atoms: list[Atom] = []
    coefficients: list[int] = []
    shift = expr.constant
    for index, atom in enumerate(expr.atoms):
        factor = expr.coefficients[index]
        value = _substitute_atom(atom, values) if atom.operands else values.get(atom.key)
        if value is None:
            _insert(atoms, coefficients, atom, factor)
        else:
            shift += factor * value.constant
            for position, term in enumerate(value.atoms):
                _insert(atoms, coefficients, term, factor * value.coefficients[position])
    return Expr(tuple(atoms), tuple(coefficients), shift)


def _insert(atoms: list[Atom], coefficients: list[int], atom: Atom, coefficient: int) -> None:
    place = len(atoms)
    while place and atom.key < atoms[place - 1].key:
        place -= 1
    if not place or atoms[place - 1].key != atom.key:
        atoms.insert(place, atom)
        coefficients.insert(place, coefficient)
    elif coefficients[place - 1] + coefficient:
        coefficients[place - 1] += coefficient
    else:
        atoms.pop(place - 1)
        coefficients.pop(place - 1)


def floor_divide(kind: str, left: Expr, divisor: int) -> Expr:
    """Return a division or remainder as Python defines it, for a divisor of either sign."""
    if divisor > 0:
        return combine(kind, left, constant(divisor))
    mirrored = combine(kind, left.scaled(-1), constant(-divisor))
    return mirrored.scaled(-1) if kind == MOD else mirrored


def _apply(kind: str, left: int, right: int) -> int:
    if kind == PRODUCT:
        return left * right
    if right <= 0:
        raise DivisionError(f"{kind} needs a positive divisor")
    if kind == MOD:
        return left % right
    return left // right if kind == FLOORDIV else -(-left // right)


def _digits(number: int) -> str:
    # Python refuses to write very long numbers in decimal.
    if -_FEW_NUMBERS <= number <= _FEW_NUMBERS:
        return _SPELLED[number + _FEW_NUMBERS]
    return str(number) if -(1 << 60) < number < (1 << 60) else hex(number)


def _substitute_atom(atom: Atom, values: dict[str, Expr]) -> Expr:
    if atom.operands:
        left, right = atom.operands
        return combine(atom.kind, left.substitute(values), right.substitute(values))
    value = values.get(atom.key)
    return from_atom(atom) if value is None else value


def _canonical_atom(atom: Atom) -> Expr:
    dividend = atom.operands[0].canonical()
    if atom.kind == CEILDIV:
        dividend = dividend.shifted(atom.divisor - 1)
    quotient = _reduced_quotient(dividend, atom.divisor)
    if atom.kind != MOD:
        return quotient
    if len(dividend.key()) > 2000:
        # Spelling a remainder out names its dividend twice, which nesting would compound.
        return combine(MOD, dividend, atom.operands[1])
    return dividend.plus(quotient, -atom.divisor)


def _reduced_quotient(dividend: Expr, divisor: int) -> Expr:
    """Return `dividend floordiv divisor`, with whole multiples and common factors taken out."""
    if len(dividend.atoms) == 1 and dividend.coefficients[0] == 1:  # There are none but a constant.
        turns = dividend.constant // divisor
        reduced = combine(FLOORDIV, dividend.shifted(-turns * divisor), constant(divisor))
        return reduced.shifted(turns)
    whole, rest = Sum(), Sum()
    for index, atom in enumerate(dividend.atoms):
        coefficient = dividend.coefficients[index]
        if coefficient % divisor == 0:
            whole.add_atom(atom, coefficient // divisor)
        else:
            rest.add_atom(atom, coefficient)
    remaining = rest.finish().shifted(dividend.constant % divisor)
    common = gcd(remaining.content(), divisor)
    whole.add(combine(FLOORDIV, remaining.divided(common), constant(divisor // common)), 1)
    return whole.finish().shifted(dividend.constant // divisor)
