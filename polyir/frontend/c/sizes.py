"""Works out the integers that clang gives only as text: arrays' sizes, and pragmas' numbers."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable
from typing import NamedTuple

from polyir.frontend.c.building.arithmetic import CBuilder, binary
from polyir.frontend.errors import TranslationError
from polyir.frontend.types import ScalarType, index, int32, int64, uint32, uint64
from polyir.frontend.values import TypedValue

_SIGNS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Mod: "%"}
_SIGNS |= {ast.LShift: "<<", ast.RShift: ">>"}
_LITERAL = re.compile(r"\b(0|[1-9]\d*|0x[\da-fA-F]+)([uUlL]*)\b")
_RANKED = (int32, uint32, int64, uint64)  # Two operands get the later of their types.


class _Integer(NamedTuple):
    """A value, and the type that C gives it after promotion."""

    value: TypedValue
    type: ScalarType


def evaluate(out: CBuilder, text: str, named: Callable[[str], TypedValue]) -> TypedValue:
    """Return the value of an integer expression as an index. `named` gives that of a name."""
    trouble = TranslationError(f"polyir cannot work out '{text}'")

    def value(node: ast.expr) -> _Integer:
        if isinstance(node, ast.Constant) and (found := _LITERAL.fullmatch(str(node.value))):
            return _literal(out, found[1], found[2].lower())
        if isinstance(node, ast.Name):
            given = named(node.id)
            return _Integer(given, _promoted(given.type))
        if isinstance(node, ast.BinOp) and type(node.op) in _SIGNS:
            return _combined(out, _SIGNS[type(node.op)], value(node.left), value(node.right))
        raise trouble

    # Python has the same precedence for these signs, but no suffixes: literals pass as strings.
    if "'" in text or '"' in text:
        raise trouble
    try:
        tree = ast.parse(_LITERAL.sub(r"'\g<0>'", " ".join(text.split())), mode="eval")
    except (SyntaxError, ValueError):
        raise trouble from None
    return out.convert(value(tree.body).value, index)


def _literal(out: CBuilder, digits: str, suffix: str) -> _Integer:
    number, types = int(digits, 0), list(_RANKED[2 if "l" in suffix else 0 :])
    if "u" in suffix or not digits.startswith("0x"):
        types = [each for each in types if each.signed != ("u" in suffix)]
    type_ = next((each for each in types if each._holds(number)), uint64)
    return _Integer(out.convert(number, type_), type_)


def _promoted(type_: ScalarType) -> ScalarType:
    if type_.width < int32.width:
        return int32
    return type_ if type_ in _RANKED else int64


def _combined(out: CBuilder, sign: str, left: _Integer, right: _Integer) -> _Integer:
    """Unsigned numbers wrap. Signed ones cannot, so they become indices, which stay affine."""
    type_ = left.type if sign in ("<<", ">>") else max(left.type, right.type, key=_RANKED.index)
    first, second = [out.convert(x.value, index if type_.signed else type_) for x in (left, right)]
    return _Integer(binary(out, sign, first, second), type_)
