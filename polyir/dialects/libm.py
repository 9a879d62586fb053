"""The C math library, whose functions a file may declare and call. They touch no memory."""

from __future__ import annotations

from typing import Final

from polyir.dialects.func.ops import signature_of
from polyir.ir.core import Op
from polyir.ir.symbols import symbol_name
from polyir.ir.traits import FUNCTION_LIKE
from polyir.ir.types import Type, builtin_type

_BY_ARITY: Final = {
    1: """acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 fabs floor
        lgamma log log10 log1p log2 logb nearbyint rint round sin sinh sqrt tan tanh tgamma
        trunc""",
    2: "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder",
    3: "fma",
}
# The library has these on doubles, and with an `f` on floats.
_ARITIES: Final = {name: arity for arity, names in _BY_ARITY.items() for name in names.split()}
_SUFFIXES: Final = {"f32": "f", "f64": ""}


def library_name(name: str, inputs: tuple[Type, ...], outputs: tuple[Type, ...]) -> str:
    """Return `exp` for `exp` on doubles and for `expf` on floats, or nothing if it has no such."""
    keys = {builtin_type(type_).key for type_ in inputs + outputs}
    suffix = _SUFFIXES.get(keys.pop()) if len(keys) == len(outputs) == 1 else None
    if suffix is None or not name.endswith(suffix):
        return ""
    stem = name.removesuffix(suffix)
    return stem if _ARITIES.get(stem) == len(inputs) else ""


def library_function(symbol: Op | None) -> str:
    """Return the `library_name` of a function that is only declared, or else nothing."""
    if symbol is None or not symbol.has(FUNCTION_LIKE) or symbol.body() is not None:
        return ""
    signature = signature_of(symbol)
    return library_name(symbol_name(symbol), signature.inputs, signature.outputs)
