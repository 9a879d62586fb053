"""Recognises what `--lower-affine` makes of `mod`, `floordiv` and `ceildiv`."""

from __future__ import annotations

from typing import Any, Final

from polyir.affine.expr import CEILDIV, FLOORDIV, MOD
from polyir.dialects.arith.ops import constant_value, predicate_of
from polyir.ir.core import Value

# A tuple is an op (or a predicate) and its operands. `x` is the dividend, and `c` the divisor.
_REST: Final = ("remsi", "x", "c")
_BELOW: Final = ("slt", "x", 0)
_UP_TO: Final = ("sle", "x", 0)
_FLOOR: Final = ("divsi", ("select", _BELOW, ("subi", -1, "x"), "x"), "c")
_CEILING: Final = ("divsi", ("select", _UP_TO, ("subi", 0, "x"), ("subi", "x", 1)), "c")
_FORMS: Final[dict[str, Any]] = {
    MOD: ("select", ("slt", _REST, 0), ("addi", _REST, "c"), _REST),
    FLOORDIV: ("select", _BELOW, ("subi", -1, _FLOOR), _FLOOR),
    CEILDIV: ("select", _UP_TO, ("subi", 0, _CEILING), ("addi", _CEILING, 1)),
}


def lowered_division(value: Value) -> tuple[str, Value, int] | None:
    """Return the kind, the dividend and the positive divisor of the division that `value` is."""
    for kind, form in _FORMS.items():
        bound: dict[str, Value] = {}
        if _matches(value, form, bound):
            divisor = constant_value(bound["c"])
            if divisor is not None and divisor > 0:
                return kind, bound["x"], divisor
    return None


def _matches(value: Value, form: Any, bound: dict[str, Value]) -> bool:
    if isinstance(form, str):
        return bound.setdefault(form, value) is value
    if isinstance(form, int):
        return constant_value(value) == form
    op = value.op
    if op is None:
        return False
    if op.definition.name == "arith.cmpi":
        if predicate_of(op) != form[0]:
            return False
    elif op.definition.name != "arith." + form[0]:
        return False
    if op.extra_attributes():
        return False
    return all(_matches(operand, form[k + 1], bound) for k, operand in enumerate(op.operands))
