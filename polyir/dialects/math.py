"""The math dialect."""

from __future__ import annotations

from typing import Final

from polyir.dialects.arith.ops import INTEGERS
from polyir.dialects.syntax.forms import Form, define
from polyir.dialects.syntax.type_rules import require_same_lanes
from polyir.ir.core import Op, OpDefinition
from polyir.ir.evaluation import Formula
from polyir.ir.traits import ELEMENTWISE, NO_EFFECTS
from polyir.ir.types import FLOAT

_OLD_NAMES: Final = {
    "absf": ("absf", "math.abs"),
    "ceil": ("ceilf",),
    "floor": ("floorf",),
    "fma": ("fmaf",),
}
# These ops are functions of the C library, by the names given.
C_FUNCTIONS: Final = {
    name: {"powf": "pow", "roundeven": "nearbyint"}.get(name, name)
    for name in (
        "acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cbrt", "ceil", "cos", "cosh",
        "erf", "erfc", "exp", "exp2", "expm1", "floor", "fma", "log", "log10", "log1p", "log2",
        "powf", "round", "roundeven", "sin", "sinh", "sqrt", "tan", "tanh", "trunc",
    )
}  # fmt: skip
# IEEE 754 or plain counting fixes every bit of these. The other functions differ by platform.
_EXACT: Final = {
    "math." + name
    for name in (
        "absf", "absi", "ceil", "copysign", "ctlz", "ctpop", "cttz", "floor", "ipowi", "isfinite",
        "isinf", "isnan", "isnormal", "round", "roundeven", "sqrt", "trunc",
    )
}  # fmt: skip
_UNARY: Final = Form("%T flags {} : T", "T", {"T": FLOAT})
_BINARY: Final = Form("%T , %T flags {} : T", "T", {"T": FLOAT})
_TERNARY: Final = Form("%T , %T , %T flags {} : T", "T", {"T": FLOAT})
_TEST: Final = Form("%T flags {} : T", "bool(T)", {"T": FLOAT})
_ON_BITS: Final = Form("%T {} : T", "T", {"T": INTEGERS})


def _check_power(op: Op) -> None:
    require_same_lanes(op, op.operands[0].type, op.operands[1].type)


def _define(name: str, form: Form, code: str, is_exact: bool = False) -> OpDefinition:
    meaning = Formula(code, is_exact, name == "fma")
    old_names = _OLD_NAMES.get(name, (name,))
    return define(
        "math." + name,
        form,
        NO_EFFECTS | ELEMENTWISE,
        _check_power if name == "fpowi" else None,
        old_names=old_names,
        evaluate=meaning,
    )


def _from_library(name: str) -> OpDefinition:
    arity = 3 if name == "fma" else 2 if name in ("atan2", "powf") else 1
    operands = ", ".join(["{0}", "{1}", "{2}"][:arity])
    code = f"libm('{C_FUNCTIONS[name]}', {{F}}, {operands})"
    return _define(name, (_UNARY, _BINARY, _TERNARY)[arity - 1], code)


DEFINITIONS: Final[list[OpDefinition]] = [
    *[_from_library(name) for name in C_FUNCTIONS],
    _define("absf", _UNARY, "{F}.with_sign({0}, False)", True),
    _define("copysign", _BINARY, "{F}.with_sign({0}, is_negative({1}))", True),
    _define("rsqrt", _UNARY, "divide(1.0, {F}.round(libm('sqrt', {F}, {0})))"),
    _define(
        "fpowi",
        Form("%T , %U flags {} : T , U", "T", {"T": FLOAT, "U": INTEGERS}),
        "float_power({F}, {0}, {1})",
    ),
    _define("isfinite", _TEST, "math.isfinite({0})"),
    _define("isinf", _TEST, "math.isinf({0})"),
    _define("isnan", _TEST, "math.isnan({0})"),
    _define("isnormal", _TEST, "is_normal({f}, {0})"),
    _define("absi", _ON_BITS, "abs({0})"),
    _define("ctlz", _ON_BITS, "{W} - int({u0}).bit_length()"),
    _define("ctpop", _ON_BITS, "int({u0}).bit_count()"),
    _define("cttz", _ON_BITS, "trailing_zeros({u0}, {W})"),
    _define("ipowi", Form("%T , %T {} : T", "T", {"T": INTEGERS}), "power({0}, {1}, {W})"),
]


def is_exactly_specified(op: Op) -> bool:
    """Return whether `op` is a math op that gives the same bits on every platform."""
    return op.definition.name in _EXACT
