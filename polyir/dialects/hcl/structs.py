"""Structs, which are held as the bits of their fields, with the first field lowest."""

from __future__ import annotations

from typing import Final

from polyir.dialects.hcl.lowering import (
    Lowering,
    define_lowered,
    integer_type,
    plain_type,
    require_kinds,
)
from polyir.dialects.syntax.clauses import require_arity
from polyir.ir.core import Op, OpDefinition, Value
from polyir.ir.encoded import struct_type
from polyir.ir.syntax import OpParser, OpPrinter, name_list, types_of
from polyir.ir.types import FLOAT, INDEX_KIND, INTEGER, STRUCT, Type, type_list
from polyir.ir.verify import insist, integer_of, require

_CASTS: Final = {FLOAT: "bitcast", INDEX_KIND: "index_cast"}


def _read_struct(parser: OpParser, op: Op) -> Type:
    """Read a struct type, whose name may be left out."""
    if not parser.accept("<"):
        return parser.read_type()
    fields = parser.types()
    parser.expect(">")
    return struct_type(f"!{op.name.partition('.')[0]}.struct", tuple(fields))


def _parse_making(parser: OpParser, op: Op) -> list[Type]:
    names = parser.names_in("(", ")")
    parser.add_attributes(op)
    parser.expect(":")
    parser.add_operands(op, names, parser.types())
    parser.expect("->")
    return [_read_struct(parser, op)]


def _print_making(printer: OpPrinter, op: Op) -> None:
    printer.write(f"({name_list(op.operands)})")
    printer.attributes(op, ())
    printer.write(f" : {type_list(types_of(op.operands))} -> {op.results[0].type}")


def _verify_construct(op: Op) -> None:
    require_arity(op, len(op.operands), 1)
    type_ = op.results[0].type
    require(op, type_.kind == STRUCT, f"cannot work on {type_}")
    require(op, all(value.type.width for value in op.operands), "needs operands of known types")
    fields = type_list(type_.inputs)
    insist(op, types_of(op.operands) == type_.inputs, f"needs operands of the types ({fields})")


def _packed(b: Lowering, *fields: Value) -> Value:
    width, offset, parts = b.op.results[0].type.width, 0, list[Value]()
    for field in fields:
        if field.type.kind in _CASTS:
            field = b.add(_CASTS[field.type.kind], field, to=integer_type(field.type.width))
        placed = b.scaled(field, offset, width)
        parts.append(b.add("ori", parts[-1], placed) if parts else placed)
        offset += field.type.width
    return parts[-1]


def _parse_get(parser: OpParser, op: Op) -> list[Type]:
    name = parser.name()
    parser.expect("[")
    op.set_attribute("index", parser.attribute())
    parser.expect("]")
    parser.add_attributes(op)
    parser.expect(":")
    parser.add_operand(op, name, _read_struct(parser, op))
    parser.expect("->")
    return [parser.read_type()]


def _print_get(printer: OpPrinter, op: Op) -> None:
    printer.write(f" {op.operands[0].name}[{integer_of(op, 'index')}]")
    printer.attributes(op, ("index",))
    printer.write(f" : {op.operands[0].type} -> {op.results[0].type}")


def _verify_get(op: Op) -> None:
    require_arity(op, 1, 1)
    type_, index = op.operands[0].type, integer_of(op, "index")
    require(op, type_.kind == STRUCT, f"cannot work on {type_}")
    insist(op, 0 <= index < len(type_.inputs), f"takes field {index}, which {type_} lacks")
    insist(op, op.results[0].type == type_.inputs[index], f"must give {type_.inputs[index]}")


def _field(b: Lowering, bits: Value) -> Value:
    before = b.op.operands[0].type.inputs[: integer_of(b.op, "index")]
    type_ = plain_type(b.op.results[0].type)
    field = b.scaled(bits, -sum([each.width for each in before]), type_.width)
    return b.add(_CASTS[type_.kind], field, to=type_) if type_.kind in _CASTS else field


def _verify_from_integer(op: Op) -> None:
    require_arity(op, 1, 1)
    require_kinds(op, INTEGER, STRUCT)
    type_ = op.results[0].type
    insist(op, op.operands[0].type.width >= type_.width, f"needs {type_.width} bits for {type_}")


def _from_integer(b: Lowering, bits: Value) -> Value:
    return b.resized(bits, b.op.results[0].type.width)


_MAKING: Final = {"parse": _parse_making, "print": _print_making}
_GETTING: Final = {"parse": _parse_get, "print": _print_get, "attribute_names": ("index",)}

DEFINITIONS: Final[list[OpDefinition]] = [
    *define_lowered("struct_construct", _MAKING, _verify_construct, _packed),
    *define_lowered("struct_get", _GETTING, _verify_get, _field),
    *define_lowered("int_to_struct", _MAKING, _verify_from_integer, _from_integer),
]
