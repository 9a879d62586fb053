"""The identities that a proof may use where two terms do not match as they stand.

A may be replaced by anything that refines it, so more identities hold on its side: `x * 0` may be
poison, and `x * 1.0` may quieten a NaN.
"""

from __future__ import annotations

from typing import Any, Final

from polyir.dialects.arith.ops import ASSOCIATIVE_ON_INTEGERS
from polyir.polyhedral.adapter import without_arith
from polyir.polyhedral.terms import Computed, Literal, Term

# Each has the constant that leaves the other operand as it is. A commutative op takes it first too.
_NEUTRAL: Final = {
    "addi": 0, "subi": 0, "muli": 1, "andi": -1, "ori": 0, "xori": 0,
    "shli": 0, "shrsi": 0, "shrui": 0, "divsi": 1, "divui": 1, "floordivsi": 1, "ceildivsi": 1,
}  # fmt: skip
_NEUTRAL_FLOATS: Final = {"mulf": 1.0, "divf": 1.0, "addf": -0.0, "subf": 0.0}
_ABSORBING: Final = {"muli": 0, "andi": 0, "ori": -1}
_IDEMPOTENT: Final = ("andi", "ori", "maxsi", "minsi", "maxui", "minui")
_CANCELLING: Final = ("subi", "xori")
_MOST_SUMMANDS: Final = 64


def name_of(term: Term) -> str:
    """Return the arith op that a term is, without its dialect, or nothing."""
    return without_arith(term.operation.kind) if isinstance(term, Computed) else ""


def identities(term: Computed, is_first: bool) -> list[tuple[Term, Any, Term]]:
    """Return an operand, a constant, and what the term comes to where the operand is that."""
    name, found = name_of(term), list[tuple[Term, Any, Term]]()
    if name == "select":
        return [(term.operands[0], -1, term.operands[1]), (term.operands[0], 0, term.operands[2])]
    if len(term.operands) != 2 or (
        term.type.width == 1 and ("div" in name or term.operation.flags)
    ):
        return found  # In one bit, 1 is -1, so dividing or multiplying by it may overflow.
    orders = (
        [term.operands, term.operands[::-1]] if term.operation.is_commutative else [term.operands]
    )
    for kept, other in orders:
        if name in _NEUTRAL:
            found.append((other, _NEUTRAL[name], kept))
        if is_first and name in _NEUTRAL_FLOATS:
            found.append((other, _NEUTRAL_FLOATS[name], kept))
        if is_first and name in _ABSORBING:
            found.append((other, _ABSORBING[name], Literal(_ABSORBING[name], term.type, term.op)))
    return found


def of_equal_operands(term: Computed, is_first: bool) -> Term | None:
    """Return what a term comes to if its last two operands are the same."""
    name = name_of(term)
    if name in _IDEMPOTENT or (is_first and name == "select"):
        return term.operands[-1]
    return Literal(0, term.type, term.op) if is_first and name in _CANCELLING else None


def scaled_operand(term: Term, is_first: bool) -> tuple[Term, int, int]:
    """Return x, a and b, such that sums, products and shifts by constants make a term a * x + b.

    Only on A's side may those have flags, which add poison.
    """
    factor, offset, modulus = 1, 0, 1 << term.type.width
    while isinstance(term, Computed) and (is_first or not term.operation.flags):
        name = name_of(term)
        if name not in ("addi", "subi", "muli", "shli"):
            break
        left, right = term.operands
        if isinstance(left, Literal) and name != "shli":
            offset += 0 if name == "muli" else factor * left.value
            factor *= left.value if name == "muli" else -1 if name == "subi" else 1
            term = right
        elif not isinstance(right, Literal) or (name == "shli" and right.bits >= term.type.width):
            break
        elif name in ("addi", "subi"):
            term, offset = left, offset + factor * (right.value if name == "addi" else -right.value)
        else:
            term, factor = left, factor * (right.value if name == "muli" else 1 << right.bits)
        factor, offset = factor % modulus, offset % modulus
    return term, factor, offset


def may_regroup(term: Term, is_first: bool, reassociates: bool) -> bool:
    """Return whether a term's operands may be regrouped with those of like terms below it."""
    if not isinstance(term, Computed):
        return False
    name, flags = name_of(term), term.operation.flags
    if name in ("addf", "mulf"):
        return reassociates or bool(flags & {"reassoc", "fast"})
    return name in ASSOCIATIVE_ON_INTEGERS and (is_first or not flags)


def summands(term: Computed, is_first: bool, reassociates: bool) -> list[Computed] | None:
    """Return a term and the like terms below it that may be regrouped, unless they are too many."""
    found = [term]
    for each in found:  # The list grows as we go.
        for operand in each.operands:
            if isinstance(operand, Computed) and operand.operation.key == term.operation.key:
                found += [operand] if may_regroup(operand, is_first, reassociates) else []
        if len(found) > _MOST_SUMMANDS:
            return None
    return found


def leaves_of(nodes: list[Computed]) -> list[Term]:
    """Return the operands of some `summands` that are not among them, with integers folded."""
    leaves = [each for node in nodes for each in node.operands if not any(each is n for n in nodes)]
    constants, top = [each for each in leaves if isinstance(each, Literal)], nodes[0]
    if (
        name_of(top) not in ASSOCIATIVE_ON_INTEGERS
        or top.operation.function is None
        or not constants
    ):
        return leaves
    total = constants[0].value
    for each in constants[1:]:
        if (total := top.operation.function(total, each.value)) is None:
            return leaves
    rest = [each for each in leaves if not isinstance(each, Literal)]
    is_neutral = total == _NEUTRAL.get(name_of(top))
    return rest if is_neutral else [Literal(total, top.type, top.op), *rest]
