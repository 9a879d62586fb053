"""The tensor ops that make and read single elements."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack
from math import prod
from typing import Any, Final

from polyir.dialects.memref.ops import SIZE_OF, require_subscripts_after, size_as_map
from polyir.dialects.syntax.clauses import parse_trailing_type
from polyir.dialects.syntax.forms import Form, define
from polyir.dialects.syntax.structured import define_terminator, print_body
from polyir.dialects.syntax.type_rules import is_static, require_same_array
from polyir.ir.attributes import SYMBOL_MAP, constant_map
from polyir.ir.core import Application, LoopRoles, Op, OpDefinition, Value
from polyir.ir.evaluation import Evaluator, expression, listed
from polyir.ir.syntax import OpParser, OpPrinter, name_list
from polyir.ir.traits import MAY_TRAP, NO_EFFECTS, VARIED_SYNTAX
from polyir.ir.types import DYNAMIC, INDEX, TENSOR, Type
from polyir.ir.verify import (
    insist,
    require,
    require_count,
    require_indices,
    require_parts,
    verify_body,
)

FROM_ELEMENTS: Final = expression("Tensor({T}.shape, {all})")
TENSOR_YIELD: Final = define_terminator("tensor.yield")


def _parse_generate(parser: OpParser, op: Op) -> list[Type]:
    sizes = parser.names()
    parser.add_operands(op, sizes, [INDEX] * len(sizes))
    parser.add_region(op, [], [])
    return [parse_trailing_type(parser, op)]


def _print_generate(printer: OpPrinter, op: Op) -> None:
    printer.write(" " + name_list(op.operands) if op.operands else "")
    print_body(printer, op)
    printer.write(f" : {op.results[0].type}")


def _verify_sizes(op: Op) -> None:
    type_ = op.results[0].type
    require(op, type_.kind == TENSOR and type_.shape is not None, "must give a ranked tensor")
    require_count(op, len(op.operands), (type_.shape or ()).count(DYNAMIC), "size")


def _verify_generate(op: Op) -> None:
    require_parts(op, regions=1)
    require_count(op, len(op.results), 1, "result")
    _verify_sizes(op)
    require_indices(op, op.operands)
    type_ = op.results[0].type
    verify_body(op, 0, (INDEX,) * len(type_.shape or ()), (type_.scalar(),))


def _extent(size: int, operands: Iterator[Value]) -> Application:
    if size == DYNAMIC:
        return Application(SYMBOL_MAP, (next(operands),))
    return Application(constant_map(size), ())


def _generate_roles(op: Op) -> LoopRoles:
    shape, operands = op.results[0].type.shape or (), iter(op.operands)
    upper = [_extent(size, operands) for size in shape]
    lower = [Application(constant_map(0), ()) for _ in shape]
    return LoopRoles(op.entry().arguments.copy(), lower, upper, [1 for _ in shape])


def _evaluate_generate(evaluator: Evaluator, op: Op) -> None:
    body, type_ = op.entry(), evaluator.constant(op.results[0].type)
    sizes = listed(evaluator.names(op.operands))
    made = evaluator.temporary(f"Tensor(sizes_of({type_}, {sizes}), [])")
    with ExitStack() as nest:
        for axis, variable in enumerate(body.arguments):
            nest.enter_context(evaluator.loop(variable, "0", f"{made}.sizes[{axis}]", "1"))
        evaluator.do(f"{made}.items.append({evaluator.block(body)[0]})")
    evaluator.assign(op.results, [made])


def _evaluate_insert(evaluator: Evaluator, op: Op) -> None:
    value, tensor, *indices = evaluator.names(op.operands)
    evaluator.assign(op.results, [f"{tensor}.replaced({listed(indices)}, {value})"])


def check_element_count(op: Op) -> None:
    """Require one operand for each element of the result."""
    type_ = op.results[0].type
    require(op, is_static(type_), "needs a static shape")
    insist(op, len(op.operands) == prod(type_.shape or ()), f"needs each element of {type_}")


def _define(name: str, items: str, result: str, traits: int, **rest: Any) -> OpDefinition:
    """Return the record of an op without effects, in whose syntax `T` and `U` are tensor types."""
    form = Form(items, result, {"T": TENSOR, "U": TENSOR})
    return define("tensor." + name, form, NO_EFFECTS | traits, **rest)


TENSOR_GENERATE: Final = OpDefinition(
    "tensor.generate",
    NO_EFFECTS | MAY_TRAP,
    parse=_parse_generate,
    print=_print_generate,
    verify=_verify_generate,
    loop=_generate_roles,
    terminator=TENSOR_YIELD,
    evaluate=_evaluate_generate,
)
TENSOR_EXTRACT: Final = _define(
    "extract",
    "%T [ %index* ] {} : T",
    "elem(T)",
    MAY_TRAP,
    check=lambda op: require_subscripts_after(op, 0),
    old_names=("extract_element",),
    evaluate=expression("{0}.at({rest})"),
)
TENSOR_DIM: Final = _define(
    "dim", "{} %T , %index {} : T", "index", MAY_TRAP, integer=size_as_map, evaluate=SIZE_OF
)

DEFINITIONS: Final[list[OpDefinition]] = [
    TENSOR_YIELD,
    TENSOR_GENERATE,
    TENSOR_EXTRACT,
    TENSOR_DIM,
    _define(
        "insert",
        "%elem(T) into %T [ %index* ] {} : T",
        "T",
        MAY_TRAP,
        check=lambda op: require_subscripts_after(op, 1),
        evaluate=_evaluate_insert,
    ),
    _define(
        "empty",
        "( %index* ) {} : T",
        "T",
        MAY_TRAP,
        check=_verify_sizes,
        evaluate=expression("blank({T}, {all})"),
    ),
    _define(
        "from_elements",
        "%elem(T)* {} : T",
        "T",
        VARIED_SYNTAX,
        check=check_element_count,
        evaluate=FROM_ELEMENTS,
    ),
    _define(
        "cast",
        "%T {} : T to U",
        "U",
        MAY_TRAP,
        check=require_same_array,
        evaluate=expression("cast({0}, {T})"),
    ),
]
