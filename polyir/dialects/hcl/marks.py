"""The attributes by which HeteroCL and Allo mark signedness and name their arrays."""

from __future__ import annotations

from typing import Final

from polyir.ir.core import Op, Value
from polyir.ir.traits import FUNCTION_LIKE

_MARKS: Final = frozenset(("unsigned", "name", "from", "to"))
_SIGN_READERS: Final = ("int_to_fixed", "shl_fixed", "shr_fixed", "print", "print_memref")


def is_marked_unsigned(function: Op, side: str, position: int) -> bool:
    """Return whether Allo's "itypes" or "otypes", as `side` says, marks a position unsigned."""
    marks = function.attributes.get(side)
    return marks is not None and str(marks.value)[position : position + 1] == "u"


def is_unsigned(value: Value) -> bool:
    """Return whether Allo's tools take `value` for an unsigned number."""
    if value.op is not None:
        return "unsigned" in value.op.attributes
    owner = value.parent_op()
    if owner is None or not owner.has(FUNCTION_LIKE) or value.block is not owner.body():
        return False
    return is_marked_unsigned(owner, "itypes", owner.entry().arguments.index(value))


def would_change_sign(old: Value, new: Value) -> bool:
    """Return whether an op takes the sign of `old` from its mark, and `new` has another."""
    if is_unsigned(old) == is_unsigned(new):
        return False
    return any(user.definition.name.partition(".")[2] in _SIGN_READERS for user in old.users())


def has_only_marks(op: Op) -> bool:
    """Return whether the extra attributes of an access or an allocation give it no purpose."""
    return _MARKS.issuperset(op.extra_attributes())
