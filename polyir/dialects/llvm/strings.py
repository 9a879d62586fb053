"""The LLVM dialect's constant strings: their globals, pointers into them, and loads of a byte."""

from __future__ import annotations

import re
from typing import Final

from polyir.dialects.effects import reads_first
from polyir.dialects.syntax.clauses import parse_signature, parse_symbol, require_arity
from polyir.dialects.syntax.forms import Form, define
from polyir.dialects.syntax.subscripts import mixed_codes, parse_mixed_list, print_mixed_list
from polyir.ir.attributes import RUNTIME, UNIT, Attribute, type_attribute
from polyir.ir.core import Op, OpDefinition, Value
from polyir.ir.evaluation import Evaluator, expression
from polyir.ir.nesting import root_of
from polyir.ir.symbols import Symbols, is_opaque_function, linkage_of
from polyir.ir.syntax import OpParser, OpPrinter, types_of
from polyir.ir.traits import NO_EFFECTS, OPAQUE_OP, VARIED_SYNTAX
from polyir.ir.types import INTEGER, Type, builtin_type, function_type
from polyir.ir.verify import attribute_of, integers_of, require, text_of

_BYTE: Final = Type(INTEGER, "i8", 8)
_LINKAGES: Final = ("private", "internal", "external")
_MARKS: Final = ("unnamed_addr", "local_unnamed_addr")
_BYTES: Final = re.compile(r"(?:!llvm\.)?(?:i8|array<\s*([0-9]{1,18})\s*x\s*i8\s*>)")
_POINTER: Final = re.compile(r"!llvm\.ptr(?:<\s*(\D.*?)\s*>)?")
_EXTERNAL: Final = re.compile(r"llvm\.mlir\.global\s+external\s+(?:constant\s+)?@[\w$.]+\(\)")


def _parse_global(parser: OpParser, op: Op) -> list[Type]:
    for name, words in (("linkage", _LINKAGES), ("unnamed_addr", _MARKS)):
        if parser.peek_word() in words:
            word = parser.word()
            op.set_attribute(name, Attribute(word, word))
    parser.expect_word("constant")
    op.set_attribute("constant", UNIT)
    parse_symbol(parser, op, "sym_name")
    parser.expect("(")
    op.set_attribute("value", parser.attribute(False))
    parser.expect(")")
    parser.add_attributes(op)
    if parser.accept(":"):
        op.set_attribute("global_type", type_attribute(parser.read_type()))
    return []


def _print_global(printer: OpPrinter, op: Op) -> None:
    given = op.attributes
    printer.write("".join([f" {given[n]}" for n in ("linkage", "unnamed_addr") if n in given]))
    printer.write(f" constant {given['sym_name']}({given['value']})")
    printer.attributes(op, op.definition.attribute_names)
    printer.write(f" : {given['global_type']}" if "global_type" in given else "")


def _verify_global(op: Op) -> None:
    require(op, not (op.operands or op.results or op.successors or op.blocks()), "has other parts")
    text_of(op, "sym_name")
    attribute_of(op, "constant")
    require(op, attribute_of(op, "value").resolved.startswith('"'), "needs a string")
    require(op, linkage_of(op) in ("", *_LINKAGES), "may be replaced by the linker")


STRING_GLOBAL: Final = OpDefinition(
    "llvm.mlir.global",
    NO_EFFECTS | VARIED_SYNTAX,
    parse=_parse_global,
    print=_print_global,
    verify=_verify_global,
    attribute_names=("linkage", "unnamed_addr", "constant", "sym_name", "value", "global_type"),
)


def is_needed_only_if_used(symbol: Op) -> bool:
    """Return whether `symbol` is an internal string, or the LLVM dialect's mere declaration."""
    if symbol.definition is STRING_GLOBAL:
        return linkage_of(symbol) in ("private", "internal")
    if not symbol.has(OPAQUE_OP) or symbol.blocks():
        return False
    text = symbol.source.text[symbol.start : symbol.body_end]
    if is_opaque_function(symbol):  # One that could not be read has its body in its text.
        return symbol.name == "llvm.func" and "\n" not in text and "llvm.return" not in text
    return bool(_EXTERNAL.match(text))


def string_named_by(address: Op, symbols: Symbols) -> Op | None:
    """Return the global of an `llvm.mlir.addressof`, or None if that is no constant string."""
    found = symbols.find(text_of(address, "global_name"), address)
    return found if found is not None and found.definition is STRING_GLOBAL else None


def bytes_of(string: Op) -> list[int]:
    """Return the elements of a string global, as signed bytes."""
    data = text_of(string, "value").encode("utf-8", "surrogateescape")
    return [(byte ^ 128) - 128 for byte in data]


def _pointee(op: Op, pointer: Value) -> str:
    """Return the text of what a pointer's type says that it points to, or nothing."""
    found = _POINTER.fullmatch(pointer.type.key)
    require(op, found is not None, f"needs {pointer.name} to be a pointer")
    assert found is not None
    return found[1] or ""


def _check_address(op: Op) -> None:
    text_of(op, "global_name")
    _pointee(op, op.results[0])


def _evaluate_address(evaluator: Evaluator, op: Op) -> None:
    string = string_named_by(op, Symbols(root_of(op)))
    if string is None:
        evaluator.decline(f"'@{text_of(op, 'global_name')}' is no constant string")
    evaluator.assign(op.results, [f"Pointer({evaluator.constant(bytes_of(string))}, 0)"])


def _parse_offset(parser: OpParser, op: Op) -> list[Type]:
    if parser.accept_word("inbounds"):
        op.set_attribute("inbounds", UNIT)
    names = [parser.name()]
    op.set_attribute("indices", parse_mixed_list(parser, names))
    parser.add_attributes(op)
    signature = parse_signature(parser)
    parser.add_operands(op, names, list(signature.inputs))
    if parser.accept(","):
        op.set_attribute("elem_type", type_attribute(parser.read_type()))
    return list(signature.outputs)


def _print_offset(printer: OpPrinter, op: Op) -> None:
    printer.write(f"{' inbounds' if 'inbounds' in op.attributes else ''} {op.operands[0].name}")
    printer.write(print_mixed_list(integers_of(op, "indices"), op.operands[1:]))
    printer.attributes(op, op.definition.attribute_names)
    printer.write(f" : {function_type(types_of(op.operands), types_of(op.results))}")
    printer.write(f", {op.attributes['elem_type']}" if "elem_type" in op.attributes else "")


def byte_strides(op: Op) -> list[int]:
    """Return how many bytes a step in each index of an `llvm.getelementptr` moves its pointer."""
    given = op.attributes.get("elem_type")
    found = _BYTES.fullmatch(_pointee(op, op.operands[0]) if given is None else given.resolved)
    require(op, found is not None, "needs a pointer to bytes")
    assert found is not None
    return [1] if found[1] is None else [int(found[1]), 1]


def _verify_offset(op: Op) -> None:
    indices = integers_of(op, "indices")
    require_arity(op, 1 + indices.count(RUNTIME), 1)
    require(op, 0 < len(indices) <= len(byte_strides(op)), "has the wrong number of indices")
    _pointee(op, op.operands[0])
    _pointee(op, op.results[0])
    for index in [builtin_type(value.type) for value in op.operands[1:]]:
        require(op, index.kind == INTEGER and 1 < index.width <= 64, "needs integers as indices")


def _evaluate_offset(evaluator: Evaluator, op: Op) -> None:
    pointer, *operands = evaluator.names(op.operands)
    (indices,) = mixed_codes(op, ("indices",), operands)
    terms = [f"{index} * {step}" for index, step in zip(indices, byte_strides(op), strict=False)]
    evaluator.assign(op.results, [f"pointer_only({pointer}).moved({' + '.join(terms)})"])


def _parse_load(parser: OpParser, op: Op) -> list[Type]:
    pointer = parser.name()
    parser.add_attributes(op)
    parser.expect(":")
    type_ = parser.read_type()
    parser.add_operand(op, pointer, type_)
    if parser.accept("->"):
        return [parser.read_type()]
    if type_.key != "!llvm.ptr<i8>":
        raise parser.expected("a pointer to a byte")
    return [_BYTE]


def _print_load(printer: OpPrinter, op: Op) -> None:
    pointer = op.operands[0]
    printer.write(" " + pointer.name)
    printer.attributes(op, ())
    printer.write(f" : {pointer.type}{'' if _pointee(op, pointer) else ' -> i8'}")


def _verify_load(op: Op) -> None:
    require_arity(op, 1, 1)
    is_byte = _pointee(op, op.operands[0]) in ("", "i8") and op.results[0].type == _BYTE
    require(op, is_byte and op.attributes.keys() <= {"alignment"}, "is no plain load of a byte")


DEFINITIONS: Final[list[OpDefinition]] = [
    STRING_GLOBAL,
    define(
        "llvm.mlir.addressof",
        Form("$global_name {} : T", "T"),
        NO_EFFECTS | VARIED_SYNTAX,
        _check_address,
        evaluate=_evaluate_address,
    ),
    OpDefinition(
        "llvm.getelementptr",
        NO_EFFECTS | VARIED_SYNTAX,
        parse=_parse_offset,
        print=_print_offset,
        verify=_verify_offset,
        attribute_names=("inbounds", "indices", "elem_type"),
        evaluate=_evaluate_offset,
    ),
    OpDefinition(
        "llvm.load",
        VARIED_SYNTAX,
        parse=_parse_load,
        print=_print_load,
        verify=_verify_load,
        effects=reads_first,
        evaluate=expression("pointer_only({0}).read(1)[0]"),
    ),
]
