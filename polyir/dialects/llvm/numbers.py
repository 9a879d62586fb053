"""The LLVM dialect's ops on numbers: undef, constants, casts, intrinsics, and calls of libm.

They claim neither CONSTANT nor ELEMENTWISE, since a pass must not put an old type such as
`!llvm.float` into an `arith` op or a vector.
"""

from __future__ import annotations

import re
from typing import Final

from polyir.dialects import math
from polyir.dialects.arith import ops as arith
from polyir.dialects.func.ops import FUNC, FUNC_CALL, argument_attributes, signature_of
from polyir.dialects.libm import library_function, library_name
from polyir.dialects.syntax.clauses import parse_signature, require_arity
from polyir.dialects.syntax.forms import Form, define
from polyir.ir.core import Op, OpDefinition, Value
from polyir.ir.evaluation import Evaluator, expression
from polyir.ir.literals import Number, is_number_type, number_of
from polyir.ir.symbols import callee_name
from polyir.ir.syntax import OpParser, OpPrinter, name_list, types_of
from polyir.ir.traits import NO_EFFECTS, VARIED_SYNTAX
from polyir.ir.types import FLOAT, INTEGER, Type, builtin_type, function_type
from polyir.ir.verify import require

_PURE: Final = NO_EFFECTS | VARIED_SYNTAX
_DECLARATION: Final = re.compile(r"@\w+\s*\(\s*[!f]")  # A definition names its arguments.

# Each intrinsic means what this op does, on so many operands of the result's type.
INTRINSICS: Final = {
    f"llvm.intr.{name}": (twin or "math." + name, arity)
    for arity, names in {
        1: """acos asin atan ceil cos cosh ctpop exp exp2 floor log log10 log2 round roundeven sin
            sinh sqrt tan tanh trunc fabs=math.absf rint=math.roundeven nearbyint=math.roundeven""",
        2: """atan2 copysign pow=math.powf powi=math.fpowi maximum=arith.maximumf
            minimum=arith.minimumf maxnum=arith.maxnumf minnum=arith.minnumf smax=arith.maxsi
            smin=arith.minsi umax=arith.maxui umin=arith.minui""",
        3: "fma",
    }.items()
    for name, _, twin in [entry.partition("=") for entry in names.split()]
}
_ON_INTEGERS: Final = ("ctpop", "smax", "smin", "umax", "umin")
_TWINS: Final = {record.name: record for record in (*math.DEFINITIONS, *arith.DEFINITIONS)}


def _number_type(op: Op, value: Value) -> Type:
    type_ = builtin_type(value.type)
    require(op, is_number_type(type_), f"cannot work on {value.type}")
    return type_


def constant_value(op: Op) -> Number:
    """Return the number that an `llvm.mlir.constant` gives."""
    given, type_ = op.attributes["value"], _number_type(op, op.results[0])
    is_alike = given.type is not None and (
        given.type == type_ or not (given.type.kind | type_.kind) & FLOAT
    )
    value = number_of(given, type_) if is_alike else None
    require(op, value is not None, f"needs a number of type {type_}")
    assert value is not None
    return value


def _parse_constant(parser: OpParser, op: Op) -> list[Type]:
    parser.expect("(")
    op.set_attribute("value", parser.attribute())
    parser.expect(")")
    parser.add_attributes(op)
    parser.expect(":")
    return [parser.read_type()]


def _print_constant(printer: OpPrinter, op: Op) -> None:
    printer.write(f"({printer.spelling(op.attributes['value'])})")
    printer.attributes(op, ("value",))
    printer.write(f" : {op.results[0].type}")


def _verify_constant(op: Op) -> None:
    require_arity(op, 0, 1)
    require(op, "value" in op.attributes, "needs the attribute 'value'")
    constant_value(op)


def _evaluate_constant(evaluator: Evaluator, op: Op) -> None:
    evaluator.assign(op.results, [evaluator.constant(constant_value(op))])


def _check_cast(op: Op) -> None:
    source, target = _number_type(op, op.operands[0]), _number_type(op, op.results[0])
    is_alike = source.width == target.width and not (source.kind | target.kind) & FLOAT
    require(op, source == target or is_alike, "must keep its operand's value")


def _parse_intrinsic(parser: OpParser, op: Op) -> list[Type]:
    names = parser.names_in("(", ")")
    parser.add_attributes(op)
    signature = parse_signature(parser)
    parser.add_operands(op, names, list(signature.inputs))
    return list(signature.outputs)


def _print_intrinsic(printer: OpPrinter, op: Op) -> None:
    printer.write(f"({name_list(op.operands)})")
    printer.attributes(op, ())
    printer.write(f" : {function_type(types_of(op.operands), types_of(op.results))}")


def _verify_intrinsic(op: Op) -> None:
    name = op.definition.name
    require_arity(op, INTRINSICS[name][1], 1)
    result, types = _number_type(op, op.results[0]), [_number_type(op, v) for v in op.operands]
    kind = INTEGER if name.endswith(_ON_INTEGERS) else FLOAT
    require(op, result.kind == kind, f"cannot work on {result}")
    if name.endswith("powi"):
        require(op, types.pop().kind == INTEGER, "needs an integer as its exponent")
    require(op, all(each == result for each in types), f"needs operands of type {result}")


def _parse_declaration(parser: OpParser, op: Op) -> list[Type]:
    if not parser.peek(_DECLARATION):
        raise parser.expected("the declaration of a math function")
    assert FUNC.parse is not None
    return FUNC.parse(parser, op)


def _print_declaration(printer: OpPrinter, op: Op) -> None:
    signature = signature_of(op)

    def typed(side: str, types: tuple[Type, ...]) -> str:
        extras = [argument_attributes(op, k, side) for k in range(len(types))]
        pairs = zip(types, extras, strict=True)
        return ", ".join([f"{t} {printer.dictionary(a)}" if a else t.text for t, a in pairs])

    result = typed("res", signature.outputs)
    printer.write(f" {op.attributes['sym_name']}({typed('arg', signature.inputs)}) -> ")
    printer.write(f"({result})" if "res_attrs" in op.attributes else result)
    printer.attributes(op, op.definition.attribute_names, " attributes")


def _verify_declaration(op: Op) -> None:
    assert FUNC.verify is not None
    FUNC.verify(op)
    require(op, bool(library_function(op)), "is no function of the math library")


def _verify_call(op: Op) -> None:
    assert FUNC_CALL.verify is not None
    FUNC_CALL.verify(op)
    name = library_name(callee_name(op), types_of(op.operands), types_of(op.results))
    require(op, bool(name), "calls no function of the math library")


def _like(record: OpDefinition, name: str) -> OpDefinition:
    return OpDefinition(
        name,
        record.traits | VARIED_SYNTAX,
        parse=_parse_declaration if record is FUNC else record.parse,
        print=_print_declaration if record is FUNC else record.print,
        verify=_verify_declaration if record is FUNC else _verify_call,
        attribute_names=record.attribute_names,
        referenced_symbol=record.referenced_symbol,
        evaluate=record.evaluate,
    )


DEFINITIONS: Final[list[OpDefinition]] = [
    # This is how Polygeist spells an uninitialised local, which may be copied but not used.
    define(
        "llvm.mlir.undef",
        Form("{} : T", "T"),
        _PURE,
        lambda op: _number_type(op, op.results[0]),
        evaluate=expression("POISON"),
    ),
    OpDefinition(
        "llvm.mlir.constant",
        _PURE,
        parse=_parse_constant,
        print=_print_constant,
        verify=_verify_constant,
        attribute_names=("value",),
        evaluate=_evaluate_constant,
    ),
    define(
        "llvm.mlir.cast",
        Form("%T {} : T to U", "U"),
        _PURE,
        _check_cast,
        evaluate=expression("{0}"),
    ),
    _like(FUNC, "llvm.func"),
    _like(FUNC_CALL, "llvm.call"),
    *[
        OpDefinition(
            name,
            _PURE,
            parse=_parse_intrinsic,
            print=_print_intrinsic,
            verify=_verify_intrinsic,
            evaluate=_TWINS[twin].evaluate,
        )
        for name, (twin, _) in INTRINSICS.items()
    ],
]
