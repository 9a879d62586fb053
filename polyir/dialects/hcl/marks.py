"""The attributes by which HeteroCL and Allo mark signedness and name their arrays."""

from __future__ import annotations

from typing import Final

from polyir.ir.attributes import Attribute
from polyir.ir.core import Op, Value
from polyir.ir.nesting import as_parameter

UNSIGNED: Final = "unsigned"
_MARKS: Final = frozenset((UNSIGNED, "name", "from", "to"))
_SIGN_READERS: Final = frozenset(
    f"{dialect}.{name}"
    for dialect in ("hcl", "allo")
    for name in ("int_to_fixed", "shl_fixed", "shr_fixed", "print", "print_memref")
)


def is_marked_unsigned(op: Op, side: str, position: int) -> bool:
    """Return whether an op's string of signs, such as "itypes", marks a position unsigned."""
    marks = op.attributes.get(side)
    return marks is not None and str(marks.value)[position : position + 1] == "u"


def is_unsigned(value: Value) -> bool:
    """Return whether Allo's tools take `value` for an unsigned number."""
    if value.op is not None:
        return UNSIGNED in value.op.attributes
    parameter = as_parameter(value)
    return parameter is not None and is_marked_unsigned(parameter[0], "itypes", parameter[1])


def sign_marks_on(op: Op | None) -> dict[str, Attribute]:
    """Return the op's mark of signedness, which each op that handles its value is to have too."""
    return {UNSIGNED: op.attributes[UNSIGNED]} if op and UNSIGNED in op.attributes else {}


def reads_signs(op: Op) -> bool:
    """Return whether what an op does depends on the marks of its operands."""
    return op.definition.name in _SIGN_READERS


def would_change_sign(old: Value, new: Value) -> bool:
    """Return whether an op takes the sign of `old` from its mark, and `new` has another."""
    return is_unsigned(old) != is_unsigned(new) and any(map(reads_signs, old.users()))


def has_only_marks(op: Op) -> bool:
    """Return whether the extra attributes of an access or an allocation give it no purpose."""
    return not op.has_extra_attributes() or _MARKS.issuperset(op.extra_attributes())
