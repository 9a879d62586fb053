"""The func dialect."""

from __future__ import annotations

from typing import Final

from polyir.dialects.syntax.clauses import (
    parse_attributes_clause,
    parse_signature,
    parse_symbol,
    parse_visible_symbol,
)
from polyir.dialects.syntax.forms import Form, define
from polyir.dialects.syntax.structured import define_terminator
from polyir.ir.attributes import Attribute, array_attribute, type_attribute
from polyir.ir.core import Op, OpDefinition, Region
from polyir.ir.errors import InvalidOpError
from polyir.ir.evaluation import Evaluator, listed
from polyir.ir.symbols import VISIBILITIES
from polyir.ir.syntax import Name, OpParser, OpPrinter, argument_types, name_list, types_of
from polyir.ir.traits import (
    AFFINE_SCOPE,
    CALL,
    FUNCTION_LIKE,
    ISOLATED,
    NO_EFFECTS,
    OPAQUE_OP,
    TERMINATOR,
    TYPED_REFERENCE,
)
from polyir.ir.types import FUNCTION, OPAQUE, Type, function_type
from polyir.ir.verify import (
    attribute_of,
    require,
    require_count,
    require_parts,
    require_type,
    require_types,
    text_of,
)

FUNC_RETURN: Final = define_terminator("func.return", ("return",))


def signature_of(function: Op) -> Type:
    """Return a function's type."""
    signature = attribute_of(function, "function_type", "type").value
    if not isinstance(signature, Type) or signature.kind != FUNCTION:
        raise InvalidOpError(function, "needs a function type")
    return signature


def argument_attributes(function: Op, index: int, side: str = "arg") -> dict[str, Attribute]:
    """Return the attributes of an argument, or with `side="res"` those of a result."""
    listed = function.attributes.get(side + "_attrs")
    if listed is not None and isinstance(listed.value, list) and index < len(listed.value):
        found = listed.value[index].value
        if isinstance(found, dict):
            return found
    return {}


NOALIAS: Final = "llvm.noalias"


def is_noalias(function: Op, index: int) -> bool:
    """Return whether an argument is marked `llvm.noalias`."""
    mark = argument_attributes(function, index).get(NOALIAS)
    return mark is not None and mark.value != 0


def _parse_typed_list(parser: OpParser, op: Op, side: str, names: list[Name]) -> list[Type]:
    """Read `(%a: i32 {attributes} loc(...), ...)`, with or without the names."""
    types: list[Type] = []
    dictionaries: list[Attribute] = []
    parser.expect("(")
    while parser.more(")", not types):
        if side == "arg" and (names or (not types and parser.sees("%"))):
            names.append(parser.argument())
            parser.expect(":")
        types.append(parser.read_type())
        dictionaries.append(parser.attribute(False) if parser.sees("{") else Attribute("{}", {}))
        parser.skip_location()
    if any(entry.value for entry in dictionaries):
        op.set_attribute(side + "_attrs", array_attribute(dictionaries))
    return types


def _parse_function(parser: OpParser, op: Op) -> list[Type]:
    parse_visible_symbol(parser, op, "sym_name")
    names: list[Name] = []
    inputs, outputs = _parse_typed_list(parser, op, "arg", names), list[Type]()
    if parser.accept("->"):
        is_list = parser.sees("(")
        outputs = _parse_typed_list(parser, op, "res", []) if is_list else [parser.read_type()]
    signature = function_type(tuple(inputs), tuple(outputs))
    op.set_attribute("function_type", type_attribute(signature))
    parse_attributes_clause(parser, op)
    if parser.sees("{") and not parser.sees("{-#"):
        parser.add_region(op, names, inputs)
    else:
        op.regions = (Region(op),)
    return []


def _write_typed_list(printer: OpPrinter, op: Op, side: str, entries: list[str]) -> str:
    for index in range(len(entries)):
        attributes = argument_attributes(op, index, side)
        if attributes:
            entries[index] += " " + printer.dictionary(attributes)
    return f"({', '.join(entries)})"


def _print_function(printer: OpPrinter, op: Op) -> None:
    signature, entry = signature_of(op), op.body()
    if "sym_visibility" in op.attributes:
        printer.write(" " + text_of(op, "sym_visibility"))
    inputs = [type_.text for type_ in signature.inputs]
    if entry is not None and not entry.label_end:
        inputs = [f"{value.name}: {value.type}" for value in entry.arguments]
    printer.write(f" {op.attributes['sym_name']}{_write_typed_list(printer, op, 'arg', inputs)}")
    if signature.outputs:
        outputs = [type_.text for type_ in signature.outputs]
        printer.write(" -> " + _write_typed_list(printer, op, "res", outputs))
    printer.attributes(op, op.definition.attribute_names, " attributes")
    if entry is not None:
        printer.write(" ")
        printer.region(op.regions[0])


def _verify_function(op: Op) -> None:
    require_parts(op, regions=1)
    require_count(op, len(op.operands) + len(op.results), 0, "value")
    text_of(op, "sym_name")
    if "sym_visibility" in op.attributes:
        require(op, text_of(op, "sym_visibility") in VISIBILITIES, "has an unknown visibility")
    signature, entry = signature_of(op), op.body()
    if entry is not None:
        require_types(op, argument_types(entry), signature.inputs, "has the arguments")
    for block in op.regions[0].blocks:
        last = block.last
        if last is None or not last.has(TERMINATOR | OPAQUE_OP):
            raise InvalidOpError(last or op, "is not followed by a 'return' or a branch")
        if last.definition is FUNC_RETURN:
            require_types(last, types_of(last.operands), signature.outputs, "returns")
        else:
            require(last, last.has(OPAQUE_OP) or bool(last.successors), "cannot end a function")


def _parse_call_rest(parser: OpParser, op: Op, callee: list[Name]) -> list[Type]:
    arguments = parser.names_in("(", ")")
    parser.add_attributes(op)
    signature = parse_signature(parser)
    parser.add_operands(op, callee, [signature] * len(callee))
    parser.add_operands(op, arguments, list(signature.inputs))
    return list(signature.outputs)


def _parse_call(parser: OpParser, op: Op) -> list[Type]:
    parse_symbol(parser, op, "callee")
    return _parse_call_rest(parser, op, [])


def _parse_indirect_call(parser: OpParser, op: Op) -> list[Type]:
    return _parse_call_rest(parser, op, [parser.name()])


def _print_call(printer: OpPrinter, op: Op) -> None:
    arguments = op.operands if op.has(CALL) else op.operands[1:]
    callee = op.attributes["callee"].text if op.has(CALL) else op.operands[0].name
    printer.write(f" {callee}({name_list(arguments)})")
    printer.attributes(op, ("callee",))
    printer.write(" : " + function_type(types_of(arguments), types_of(op.results)).text)


def _verify_call(op: Op) -> None:
    require_parts(op)
    text_of(op, "callee")
    require(op, op.attributes["callee"].resolved.startswith("@"), "needs a symbol as 'callee'")


def _verify_indirect_call(op: Op) -> None:
    require_parts(op)
    require(op, bool(op.operands), "needs a function to call")
    signature = op.operands[0].type
    if signature.kind != OPAQUE:
        require(op, signature.kind == FUNCTION, "needs a function to call")
        require_types(op, types_of(op.operands[1:]), signature.inputs, "passes")
        require_types(op, types_of(op.results), signature.outputs, "expects back")


def _check_reference(op: Op) -> None:
    require(op, op.attributes["value"].resolved.startswith("@"), "needs a symbol")


def verify_reference_against(reference: Op, function: Op) -> None:
    """Require a `func.constant` to name a function of its own type."""
    require(reference, function.has(FUNCTION_LIKE), "names something that is not a function")
    require_type(reference, reference.results[0], signature_of(function))


def verify_call_against(call: Op, callee: Op) -> None:
    """Require a call's operands and results to match the callee's signature."""
    require(call, callee.has(FUNCTION_LIKE), "calls something that is not a function")
    signature = signature_of(callee)
    require_types(call, types_of(call.operands), signature.inputs, "passes")
    require_types(call, types_of(call.results), signature.outputs, "expects back")


def _evaluate_call(evaluator: Evaluator, op: Op) -> None:
    names = evaluator.names(op.operands)
    callee = evaluator.constant(text_of(op, "callee")) if op.has(CALL) else names.pop(0)
    call = f"machine.call({evaluator.constant(op)}, {callee}, {listed(names)})"
    results = evaluator.temporary(call)
    evaluator.assign(op.results, [f"{results}[{index}]" for index in range(len(op.results))])


def _evaluate_reference(evaluator: Evaluator, op: Op) -> None:
    evaluator.assign(op.results, [evaluator.constant(op.attributes["value"].value)])


FUNC: Final = OpDefinition(
    "func.func",
    ISOLATED | AFFINE_SCOPE | FUNCTION_LIKE,
    parse=_parse_function,
    print=_print_function,
    verify=_verify_function,
    old_names=("func", "builtin.func"),
    attribute_names=("sym_name", "sym_visibility", "function_type", "arg_attrs", "res_attrs"),
)
FUNC_CALL: Final = OpDefinition(
    "func.call",
    CALL,
    parse=_parse_call,
    print=_print_call,
    verify=_verify_call,
    old_names=("call",),
    attribute_names=("callee",),
    referenced_symbol="callee",
    evaluate=_evaluate_call,
)

DEFINITIONS: Final[list[OpDefinition]] = [
    FUNC,
    FUNC_RETURN,
    FUNC_CALL,
    OpDefinition(
        "func.call_indirect",
        parse=_parse_indirect_call,
        print=_print_call,
        verify=_verify_indirect_call,
        old_names=("call_indirect",),
        evaluate=_evaluate_call,
    ),
    define(
        "func.constant",
        Form("{} $value : T", "T", {"T": FUNCTION}),
        NO_EFFECTS | TYPED_REFERENCE,
        _check_reference,
        referenced_symbol="value",
        evaluate=_evaluate_reference,
    ),
]
