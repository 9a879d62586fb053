"""Stream-HLS's `dataflow` dialect: streams, and arrays of them, which are tensors."""

from __future__ import annotations

from typing import Final

from polyir.dialects.streams.records import access_at, define_access, define_new, scalehls_streams
from polyir.dialects.syntax.clauses import parse_signature, require_arity
from polyir.ir.core import Application, Op, OpDefinition, StreamAccess
from polyir.ir.syntax import OpParser, OpPrinter, name_list, types_of
from polyir.ir.types import INDEX, Type, function_type, type_list
from polyir.ir.verify import affine_attribute_of, insist


def _define_indexed(name: str, is_write: bool) -> OpDefinition:
    """The syntax has the written value after the subscripts, but it is the second operand."""
    leading = 2 if is_write else 1

    def parse(parser: OpParser, op: Op) -> list[Type]:
        names, indices = [parser.name()], parser.names_in("[", "]")
        if is_write:
            parser.expect(",")
            names.append(parser.name())
        parser.add_attributes(op)
        if is_write:
            parser.expect(":")
        signature = (
            function_type(tuple(parser.types()), ()) if is_write else parse_signature(parser)
        )
        parser.add_operands(op, names, list(signature.inputs))
        parser.add_operands(op, indices, [INDEX] * len(indices))
        return list(signature.outputs)

    def print_(printer: OpPrinter, op: Op) -> None:
        printer.write(f" {op.operands[0].name}[{name_list(op.operands[leading:])}]")
        printer.write(f", {op.operands[1].name}" if is_write else "")
        printer.attributes(op, ())
        types = types_of(op.operands[:leading])
        signature = function_type(types, types_of(op.results))
        printer.write(f" : {type_list(types) if is_write else signature}")

    def verify_parts(op: Op) -> None:
        inputs = len(affine_attribute_of(op, "map").names)
        require_arity(op, leading + inputs, 0 if is_write else 1)

    def access_of(op: Op) -> StreamAccess:
        subscript = Application(affine_attribute_of(op, "map"), op.operands[leading:])
        return access_at(op, is_write, subscript)

    return define_access(
        name, verify_parts, access_of, insist, parse=parse, print=print_, attribute_names=("map",)
    )


DEFINITIONS: Final[list[OpDefinition]] = [
    *scalehls_streams("dataflow.stream", "!dataflow.stream", insist),
    define_new("dataflow.aofs", "{} : S"),
    _define_indexed("dataflow.aofs_read", False),
    _define_indexed("dataflow.aofs_write", True),
]
