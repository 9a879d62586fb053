"""The functions of C's library that polyir holds: mathematics, `memcpy`, `memset` and `assert`."""

from __future__ import annotations

import math

from polyir.dialects.directives.c_types import CKind, CType, layout_of
from polyir.dialects.func import build as func
from polyir.dialects.libm import library_name
from polyir.dialects.math import C_FUNCTIONS
from polyir.frontend.bit_fields import reinterpreted
from polyir.frontend.c.building.arithmetic import binary, known, scalar_type
from polyir.frontend.c.building.linear import LinearReader
from polyir.frontend.c.building.memory import Operand
from polyir.frontend.c.building.places import Address
from polyir.frontend.c.lowering import CLowering
from polyir.frontend.c.reading.clang import Node
from polyir.frontend.c.reading.unit import children
from polyir.frontend.c.variables import WRAPPERS, bytes_of, unwrapped
from polyir.frontend.errors import TranslationError
from polyir.frontend.functions import ir_types, values_of
from polyir.frontend.linking import Definition
from polyir.frontend.promotion import BOOL
from polyir.frontend.ranges import fits
from polyir.frontend.types import Kind, UInt, float32, index, uint8
from polyir.frontend.values import TypedValue
from polyir.ir.types import function_type

_MATH = {function: "math." + op for op, function in C_FUNCTIONS.items()}
_MATH |= {"fabs": "math.absf", "copysign": "math.copysign", "rint": "math.roundeven"}
_MATH |= {"fmax": "maxnumf", "fmin": "minnumf", "fmod": "remf"}
_ROUNDINGS = {"lround": "math.round", "lrint": "math.roundeven"}
_BIT_COUNTS = {"popcount": "math.ctpop", "clz": "math.ctlz", "ctz": "math.cttz"}
_CONSTANTS = {"inf": math.inf, "inff": math.inf, "nan": math.nan, "nanf": math.nan}
_ADVICE = dict.fromkeys(("malloc", "calloc", "free"), "; declare an array instead")
_ADVICE |= dict.fromkeys(("printf", "fprintf", "puts"), "; put it under #ifndef __SYNTHESIS__")


def call_library(lowering: CLowering, name: str, node: Node, given: list[Node]) -> Operand:
    """Return the result of a function that polyir's headers only declare."""
    out, name = lowering.out, name.removeprefix("__builtin_")
    if name in ("memcpy", "memset"):
        return _on_bytes(lowering, name, given)
    if name == "polyir_assert":
        text = bytes_of(_uncast(given[1])).decode(errors="replace")
        out.require(lowering.truth(given[0]), text, False)
        return lowering.memory.index(0)
    if name in _ADVICE:
        raise TranslationError(f"polyir cannot hold a call to '{name}'{_ADVICE[name]}")
    if lowering.type_of(node).kind is CKind.NUMBER:
        type_ = scalar_type(lowering.type_of(node))
        if name in _CONSTANTS:
            return out.convert(_CONSTANTS[name], type_)
        if all(lowering.type_of(each).kind is CKind.NUMBER for each in given) and given:
            operands = [lowering.number(each) for each in given]
            if type_.kind == Kind.FLOAT:
                operands = [out.convert(each, type_) for each in operands]
            if (found := _on_numbers(lowering, name, operands)) is not None:
                return out.convert(found, type_)
    raise TranslationError(f"polyir cannot hold a call to '{name}'")


def _on_numbers(lowering: CLowering, name: str, operands: list[TypedValue]) -> TypedValue | None:
    out, first = lowering.out, operands[0]
    type_ = first.type
    if name == "expect":
        return first
    if name in ("abs", "labs", "llabs"):
        return out.op("math.absf" if type_.kind == Kind.FLOAT else "math.absi", type_, first)
    if name in ("isnan", "isinf", "isfinite"):
        return out.op(
            "math." + name, BOOL, first if type_.kind == Kind.FLOAT else out.convert(first, float32)
        )
    if counted := _BIT_COUNTS.get(name.rstrip("l")):
        return out.op(counted, type_, first)
    if rounding := _ROUNDINGS.get(name.removesuffix("f")):
        return out.op(rounding, type_, first)
    types = ir_types([each.type for each in operands])
    spellings = [name + "f", name] if type_ == float32 else [name]
    for symbol in spellings:
        if stem := library_name(symbol, types, types[:1]):
            if stem in _MATH:
                return out.op(_MATH[stem], type_, *operands)
            definitions = lowering.design.definitions
            if symbol not in definitions:
                with out.block():
                    declared = func.declaration(
                        out.builder, symbol, function_type(types, types[:1])
                    )
                definitions[symbol] = Definition(declared)
            callee = out.reference(definitions[symbol])
            return out.results(
                func.call(out.builder, callee, values_of(operands), types[:1]), [type_]
            )[0]
    return None


def _uncast(node: Node) -> Node:
    while node["kind"] in WRAPPERS or node["kind"].endswith("CastExpr"):
        node = children(node)[-1]
    return node


def _pointee(lowering: CLowering, node: Node) -> tuple[Address, CType]:
    """Return a pointer that is passed as `void *`, with the type of what it points to."""
    node = unwrapped(node, "BitCast")
    return lowering.pointer(node), lowering.type_of(node).element


def _on_bytes(lowering: CLowering, name: str, given: list[Node]) -> Address:
    """Build a loop over whole elements. It follows the axes of the arrays, where that can be."""
    out, memory = lowering.out, lowering.memory
    pointers = [_pointee(lowering, each) for each in given[: 2 if name == "memcpy" else 1]]
    element = pointers[0][1].axes()[1]
    if any(layout_of(type_.axes()[1]) != layout_of(element) for _, type_ in pointers):
        raise TranslationError("polyir copies only between elements of one size")
    if any(type_.axes()[1].fields != element.fields for _, type_ in pointers):
        raise TranslationError("polyir copies a struct only from one with the same members")
    byte = out.convert(lowering.number(given[1]), uint8) if name == "memset" else None
    size = layout_of(element)[0]
    count = _divided(lowering, lowering.number(given[2]), size)
    if count is None:
        raise TranslationError(f"polyir needs the size to be a multiple of sizeof({element})")
    if not fits(LinearReader({}).exact(count.value, False).span(), index):
        out.require(out.test("sge", count, 0), f"{name} gets a negative size")
    count, shape = out.convert(count, index), list[int]()
    inner = max([each.sizes[1:] for each, _ in pointers], key=len)
    for axis in reversed(inner if known(count) is not None else ()):
        if not known(axis) or known(count) % known(axis) or known(count) == 1:
            break
        count, shape = memory.index(known(count) // known(axis)), [known(axis), *shape]
    row = element
    for length in reversed(shape):
        row = CType(CKind.ARRAY, inner=row, size=length)

    def act(type_: CType, target: Address, *source: Address) -> None:
        value = memory.load(source[0], type_) if byte is None else _repeated(lowering, byte, type_)
        memory.store(target, value)

    def step(at: TypedValue) -> None:
        places = [
            memory.moved(memory.flat(each), at, lambda: lowering.elements_in(row, 0))
            for each, _ in pointers
        ]
        memory.each_number(name, row, places, act)

    if known(count) != 1 and any(not each.sizes for each, _ in pointers):
        if known(count) != 0:
            for each, _ in pointers:
                memory.moved(each, memory.index(1), lambda: count)
            raise TranslationError(f"polyir needs this {name} to be of exactly one '{element}'")
    memory.each(name, count, step)
    return pointers[0][0]


def _repeated(lowering: CLowering, byte: TypedValue, type_: CType) -> TypedValue:
    out, own = lowering.out, scalar_type(type_)
    if own.width % 8 and known(byte) != 0 and not (own == BOOL and known(byte) == 1):
        raise TranslationError(f"polyir sets the bytes of a '{type_}' only to zero")
    plain = UInt(own.width)
    pattern = out.op("muli", plain, out.convert(byte, plain), int("01" * -(-own.width // 8), 16))
    return reinterpreted(out, pattern, own)


def _divided(lowering: CLowering, size: TypedValue, divisor: int) -> TypedValue | None:
    """Return a product without a factor that it plainly has, or None."""
    out = lowering.out
    if divisor == 1 or known(size) is not None:
        return (
            None
            if (known(size) or 0) % divisor
            else binary(out, "/", size, out.convert(divisor, size.type))
        )
    if (source := out.extended(size)) is not None:
        inner = _divided(lowering, source, divisor)
        return inner and out.convert(inner, size.type)
    op = size.value.op
    if op is None or op.name != "arith.muli":
        return None
    factors = [out.typed(each, size.type) for each in op.operands]
    for one, other in (factors[::-1], factors):
        if (part := _divided(lowering, one, divisor)) is not None:
            return out.op("muli", size.type, other, part)
    return None
