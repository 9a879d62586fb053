"""Matches the C signature of an imported function with its arguments, which are its numbers."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from polyir.affine.expr import MOD, Expr, combine, constant
from polyir.affine.notation.reading import read_expression
from polyir.codegen.numbers import Number
from polyir.dialects.directives.c_types import CKind, CType, CTypeError
from polyir.dialects.directives.signatures import CSignature, c_signature_of, members_of
from polyir.dialects.func.ops import signature_of
from polyir.ir.core import Op
from polyir.ir.types import DYNAMIC, MEMREF, Type, stream_in
from polyir.support.errors import PolyirError

# These differ from all of <stdint.h>'s types, which matters to a pointer and to the linker.
_DISTINCT = ("char", "long long", "unsigned long long")
Way = tuple[str | int | None, ...]


class CMember(NamedTuple):
    """An argument or a result, and the `way` to it in its parameter, as `members_of` gives that."""

    position: int
    way: Way
    number: Number
    is_qualified: bool


class CParameter(NamedTuple):
    """A parameter as C declares it, and the arguments that stand for it."""

    name: str
    type: CType
    members: list[CMember]


class DropIn(NamedTuple):
    """A signature that fits its function."""

    signature: CSignature
    parameters: list[CParameter]
    results: list[CMember]


def drop_in(function: Op, is_c: bool) -> DropIn | None:
    """Return the signature that a function stores, or raise CTypeError if it cannot be written."""
    signature, types = c_signature_of(function), signature_of(function)
    if signature is None:
        return None
    parts = [p for t in (signature.result, *dict(signature.parameters).values()) for p in t.parts()]
    if is_c and any(p.kind in (CKind.REFERENCE, CKind.STREAM) or "<" in p.name for p in parts):
        return None  # Plain C has its own way to pass these.
    inputs, parameters = iter(enumerate(types.inputs)), list[CParameter]()
    for name, type_ in signature.parameters:
        parameters.append(CParameter(name, type_, list(_members(type_, inputs))))
        for size in [n for each in parameters[-1].members for n in each.way[1:] if is_size(n)]:
            size_expression(str(size), parameters)
    outputs = iter(enumerate(types.outputs))
    results = (
        [] if signature.result.kind is CKind.VOID else list(_members(signature.result, outputs))
    )
    if next(inputs, None) or next(outputs, None) or signature.result.inner:
        raise CTypeError("it does not fit the function's type")
    return DropIn(signature, parameters, results)


def is_size(step: str | int | None) -> bool:
    """Return whether a step of a way is a size that is not constant."""
    return isinstance(step, str) and not step.startswith(".")


def size_expression(text: str, parameters: list[CParameter]) -> Expr:
    """Return the size of a variable-length array, over the parameters. Raises CTypeError."""
    try:
        space, expr = read_expression(text, "<size>")
    except PolyirError:
        raise CTypeError(f"polyir cannot read the size '{text}'") from None
    types = {p.name: p.type for p in parameters if p.type.kind is CKind.NUMBER}
    if not {*space.dims} <= {*types}:
        raise CTypeError(f"the size '{text}' is not made of earlier parameters")
    is_exact = expr.coefficients == (1,) and expr.constant in (0, 1)  # No size is 0.
    if is_exact or all(types[name].name != "unsigned int" for name in space.dims):
        return expr
    if re.search(r"\d{10}", text) or any(types[name].format.width > 32 for name in space.dims):
        raise CTypeError(f"a part of the size '{text}' may wrap around")
    return combine(MOD, expr, constant(1 << 32))


def _members(type_: CType, given: Iterator[tuple[int, Type]]) -> Iterator[CMember]:
    is_address = type_.kind in (CKind.POINTER, CKind.REFERENCE)
    is_qualified = is_address and bool(type_.element.qualifiers)
    for way, leaf in members_of(type_.element if is_address else type_):
        position, own = next(given, (-1, None))
        if own is None:
            raise CTypeError("it has more parameters than the function has arguments")
        stream, shape = stream_in(own), own.shape or ()
        if leaf.kind is CKind.STREAM and leaf.element.kind is not CKind.NUMBER:
            raise CTypeError(f"polyir writes a '{leaf}' as a stream for each member")
        number = _number(leaf.element if leaf.kind is CKind.STREAM else leaf)
        sizes = [n if isinstance(n, int) else DYNAMIC for n in way if not str(n).startswith(".")]
        if is_address and len(shape) > len(sizes):  # It leads to an array, or is taken for one.
            way, sizes = (1 if type_.kind is CKind.REFERENCE else None, *way), [shape[0], *sizes]
        is_by_value = not is_address and not sizes
        is_fit = list(shape) == sizes and (stream is not None) == (leaf.kind is CKind.STREAM)
        is_fit &= stream is not None or (own.kind == MEMREF) != is_by_value
        element = (stream.item if stream else own.element) or own
        if not is_fit or own.layout or element != number.ir_type():
            raise CTypeError(f"'{type_}' does not fit {own}")
        is_const = is_qualified or any(
            part.qualifiers for part in type_.parts() if part.kind is not CKind.POINTER
        )
        yield CMember(position, way, number, is_const)


def _number(type_: CType) -> Number:
    width, is_signed, is_float, fraction = type_.format[:4]
    if "__int128" in type_.name:
        raise CTypeError(f"polyir writes a '{type_}' as an ap_int")
    own = Number(width, not is_signed, is_float, fraction)
    is_distinct = type_.name in _DISTINCT or (
        type_.name.startswith("ap_") and type_.name != str(own)
    )
    return own._replace(spelling=type_.name) if is_distinct else own
