"""CUDA-Q's cc dialect: local arrays and pointers. Any other spelling is an opaque op."""

from __future__ import annotations

import re
from typing import Any, Final

from polyir.dialects.cc.control import CONTROL
from polyir.dialects.complex import element_of
from polyir.dialects.effects import allocates, reads_first, writes_second
from polyir.dialects.syntax.clauses import parse_signature, parse_trailing_type, require_arity
from polyir.dialects.syntax.forms import Form, define
from polyir.dialects.syntax.subscripts import parse_mixed_list, print_mixed_list
from polyir.ir.attributes import RUNTIME
from polyir.ir.core import Op, OpDefinition, Value
from polyir.ir.evaluation import Evaluator
from polyir.ir.syntax import Name, OpParser, OpPrinter, types_of
from polyir.ir.traits import ALLOCATION, MAY_TRAP, NO_EFFECTS, ON_STACK, VARIED_SYNTAX
from polyir.ir.types import COMPLEX, FLOAT, INTEGER, OPAQUE, UNKNOWN, Type, function_type
from polyir.ir.verify import integers_of, require

_NUMBERS: Final = r"i[1-9]\d{0,3}|f16|f32|f64|complex<(?:f32|f64)>"
_CONTENTS: Final = rf"(!cc\.ptr<)?(?:({_NUMBERS})|!cc\.array<({_NUMBERS})x(\d{{1,18}}|\?)>)(?(1)>)"
_INDICES: Final = "rawConstantIndices"
_RUNTIME_INDEX: Final = -(1 << 31)  # The generic syntax spells it so.
SCALAR: Final = -2
UNSIZED: Final = -1


def contents_of(type_: Type) -> tuple[str, int]:
    """Return the element and the length of a number, an array, or what a pointer points to.

    The length may be SCALAR or UNSIZED. For any other type, the element is empty.
    """
    found = re.fullmatch(_CONTENTS, "".join(type_.key.split()))
    if found is None or found[2]:
        return found[2] if found else "", SCALAR
    return found[3], UNSIZED if found[4] == "?" else int(found[4])


def is_pointer(type_: Type) -> bool:
    """Return whether a type is a `!cc.ptr`."""
    return type_.key.startswith("!cc.ptr")


def number_type(name: str) -> Type:
    """Return the type for an element that `contents_of` names."""
    if not name.startswith("complex"):
        return Type(INTEGER if name[0] == "i" else FLOAT, name, int(name[1:]))
    made = Type(COMPLEX, name)
    made.element = number_type(name[8:-1])
    return made


def constant_elements(op: Op) -> list[Any] | None:
    """Return the elements of a `cc.const_array`, or None if they cannot be read."""
    (element, length), entries = contents_of(op.results[0].type), op.attributes["constantValues"]
    if not element or not isinstance(entries.value, list):
        return None
    type_ = number_type(element)
    found = [element_of(entry, type_) for entry in entries.value]
    return found if len(found) == length and None not in found else None


def only_index(op: Op) -> int | Value | None:
    """Return the index of a `cc.compute_ptr` or a `cc.extract_value`, or None if it has several."""
    indices = integers_of(op, _INDICES)
    if len(indices) != 1:
        return None
    return op.operands[1] if len(op.operands) > 1 else indices[0]


def _parse_alloca(parser: OpParser, op: Op) -> list[Type]:
    type_ = parser.read_type()
    if parser.sees("["):
        raise parser.expected("an array of a fixed size")
    parser.add_attributes(op)
    pointer = Type(OPAQUE, f"!cc.ptr<{type_.text}>")
    pointer.key = f"!cc.ptr<{type_.key}>"
    return [pointer]


def _parse_load(parser: OpParser, op: Op) -> list[Type]:
    name = parser.name()
    pointer = parse_trailing_type(parser, op)
    parser.add_operand(op, name, pointer)
    element, length = contents_of(pointer)
    if not element:
        return [UNKNOWN]
    whole = Type(OPAQUE, f"!cc.array<{element} x {length}>")
    return [number_type(element) if length == SCALAR else whole]


def _parse_store(parser: OpParser, op: Op) -> list[Type]:
    names = parser.names()
    parser.add_operands(op, names, [UNKNOWN, parse_trailing_type(parser, op)])
    return []


def _print_store(printer: OpPrinter, op: Op) -> None:
    printer.write(f" {op.operands[0].name}, {op.operands[1].name} : {op.operands[1].type}")


def _parse_indexing(parser: OpParser, op: Op) -> list[Type]:
    names: list[Name] = [parser.name()]
    op.set_attribute(_INDICES, parse_mixed_list(parser, names))
    signature = parse_signature(parser)
    parser.add_operands(op, names, list(signature.inputs))
    parser.add_attributes(op)
    return list(signature.outputs)


def _print_indexing(printer: OpPrinter, op: Op) -> None:
    indices = print_mixed_list(integers_of(op, _INDICES), op.operands[1:])
    signature = function_type(types_of(op.operands), types_of(op.results))
    printer.write(f" {op.operands[0].name}{indices} : {signature}")


def _verify_indexing(op: Op) -> None:
    require_arity(op, len(op.operands), 1)
    needed = sum([index in (RUNTIME, _RUNTIME_INDEX) for index in integers_of(op, _INDICES)])
    require(op, len(op.operands) == needed + 1, "needs an operand for each run-time index")


def _length(evaluator: Evaluator, type_: Type) -> int:
    element, length = contents_of(type_)
    if not element:
        evaluator.decline(f"polyir cannot compute with {type_}")
    return length


def _evaluate_alloca(evaluator: Evaluator, op: Op) -> None:
    length = _length(evaluator, op.results[0].type)
    evaluator.do(f"machine.spend({max(length, 0) // 2})")
    evaluator.assign(op.results, [f"new_pointer({1 if length == SCALAR else length})"])


def _evaluate_load(evaluator: Evaluator, op: Op) -> None:
    length, pointer = _length(evaluator, op.operands[0].type), evaluator.name(op.operands[0])
    code = f"{pointer}.read(1)[0]" if length == SCALAR else f"{pointer}.read({length})"
    evaluator.assign(op.results, [f"pointer_only({pointer}) and {code}"])


def _evaluate_store(evaluator: Evaluator, op: Op) -> None:
    length, (value, pointer) = _length(evaluator, op.operands[1].type), evaluator.names(op.operands)
    evaluator.do(f"pointer_only({pointer}).write({f'[{value}]' if length == SCALAR else value})")


def _evaluate_cast(evaluator: Evaluator, op: Op) -> None:
    types = types_of(op.operands + op.results)
    if not all(map(is_pointer, types)) or len({contents_of(each)[0] for each in types}) > 1:
        evaluator.decline(f"polyir cannot cast {types[0]} to {types[1]}")
    evaluator.assign(op.results, evaluator.names(op.operands))


def _evaluate_indexing(evaluator: Evaluator, op: Op) -> None:
    index, base = only_index(op), evaluator.name(op.operands[0])
    _length(evaluator, op.operands[0].type)
    if index is None or _length(evaluator, op.results[0].type) != SCALAR:
        evaluator.decline("polyir can only select one number from an array")
    code = evaluator.name(index) if isinstance(index, Value) else evaluator.constant(index)
    moves = is_pointer(op.operands[0].type)
    call = f"pointer_only({base}).moved({code})" if moves else f"element_at({base}, {code})"
    evaluator.assign(op.results, [call])


def _evaluate_const_array(evaluator: Evaluator, op: Op) -> None:
    elements = constant_elements(op)
    if elements is None:
        evaluator.decline(f"polyir cannot read this constant of type {op.results[0].type}")
    evaluator.assign(op.results, [evaluator.constant(elements)])


def _define_indexing(name: str, traits: int) -> OpDefinition:
    return OpDefinition(
        name,
        NO_EFFECTS | VARIED_SYNTAX | traits,
        parse=_parse_indexing,
        print=_print_indexing,
        verify=_verify_indexing,
        attribute_names=(_INDICES,),
        evaluate=_evaluate_indexing,
    )


CC_ALLOCA: Final = OpDefinition(
    "cc.alloca",
    ALLOCATION | ON_STACK | VARIED_SYNTAX,
    parse=_parse_alloca,
    verify=lambda op: require_arity(op, 0, 1),
    attribute_names=("elementType",),
    effects=allocates,
    evaluate=_evaluate_alloca,
)
CC_LOAD: Final = OpDefinition(
    "cc.load",
    VARIED_SYNTAX,
    parse=_parse_load,
    verify=lambda op: require_arity(op, 1, 1),
    effects=reads_first,
    evaluate=_evaluate_load,
)
CC_STORE: Final = OpDefinition(
    "cc.store",
    VARIED_SYNTAX,
    parse=_parse_store,
    print=_print_store,
    verify=lambda op: require_arity(op, 2, 0),
    effects=writes_second,
    evaluate=_evaluate_store,
)
CC_CAST: Final = define(
    "cc.cast", Form("%T : ( T ) -> U {}", "U"), NO_EFFECTS | VARIED_SYNTAX, evaluate=_evaluate_cast
)
CC_CONST_ARRAY: Final = define(
    "cc.const_array",
    Form("$constantValues : T {}", "T"),
    NO_EFFECTS | VARIED_SYNTAX,
    evaluate=_evaluate_const_array,
)
CC_COMPUTE_PTR: Final = _define_indexing("cc.compute_ptr", 0)
CC_EXTRACT_VALUE: Final = _define_indexing("cc.extract_value", MAY_TRAP)

DEFINITIONS: Final[list[OpDefinition]] = [
    *CONTROL, CC_ALLOCA, CC_LOAD, CC_STORE, CC_CAST, CC_CONST_ARRAY, CC_COMPUTE_PTR,
    CC_EXTRACT_VALUE,
]  # fmt: skip
