"""The tensor ops that make and read single elements."""

from __future__ import annotations

from contextlib import ExitStack
from typing import Final

from polyir.dialects.memref.ops import require_subscripts_after, size_meaning
from polyir.dialects.syntax.forms import Form, define
from polyir.dialects.syntax.structured import define_terminator, print_body
from polyir.ir.attributes import SYMBOL_MAP, constant_map
from polyir.ir.core import (
    MAY_TRAP,
    NO_EFFECTS,
    VARIED_SYNTAX,
    Application,
    LoopRoles,
    Op,
    OpDefinition,
)
from polyir.ir.evaluation import Evaluator, expression, listed
from polyir.ir.syntax import OpParser, OpPrinter, name_list
from polyir.ir.types import DYNAMIC, INDEX, TENSOR, Type
from polyir.ir.verify import require, require_count, require_indices, require_parts, verify_body

_ON_TENSORS: Final = {"T": TENSOR, "U": TENSOR}
TENSOR_YIELD: Final = define_terminator("tensor.yield")


def _parse_generate(parser: OpParser, op: Op) -> list[Type]:
    sizes = parser.names()
    parser.add_operands(op, sizes, [INDEX] * len(sizes))
    parser.add_region(op, [], [])
    parser.add_attributes(op)
    parser.expect(":")
    return [parser.read_type()]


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


def _generate_roles(op: Op) -> LoopRoles:
    shape, operands = op.results[0].type.shape or (), iter(op.operands)
    upper = [
        Application(SYMBOL_MAP, (next(operands),))
        if size < 0
        else Application(constant_map(size), ())
        for size in shape
    ]
    lower = [Application(constant_map(0), ()) for _ in shape]
    return LoopRoles(op.entry().arguments.copy(), lower, upper, [1 for _ in shape])


def _evaluate_generate(evaluator: Evaluator, op: Op) -> None:
    body, type_ = op.regions[0].blocks[0], evaluator.constant(op.results[0].type)
    made = evaluator.temporary(
        f"Tensor(sizes_of({type_}, {listed(evaluator.names(op.operands))}), [])"
    )
    with ExitStack() as nest:
        for axis, counter in enumerate(body.arguments):
            nest.enter_context(evaluator.loop(counter, "0", f"{made}.sizes[{axis}]", "1"))
        evaluator.do(f"{made}.items.append({evaluator.block(body)[0]})")
    evaluator.assign(op.results, [made])


def _check_extract(op: Op) -> None:
    require_subscripts_after(op, 0)


def _evaluate_insert(evaluator: Evaluator, op: Op) -> None:
    value, tensor, *indices = evaluator.names(op.operands)
    evaluator.assign(op.results, [f"{tensor}.replaced({listed(indices)}, {value})"])


def check_element_count(op: Op) -> None:
    size = 1
    for extent in op.results[0].type.shape or ():
        size *= extent
    require_count(op, len(op.operands), size, "element")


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
TENSOR_EXTRACT: Final = define(
    "tensor.extract",
    Form("%T [ %index* ] {} : T", "elem(T)", _ON_TENSORS),
    NO_EFFECTS | MAY_TRAP,
    _check_extract,
    old_names=("extract_element",),
    evaluate=expression("{0}.at({rest})"),
)
TENSOR_DIM: Final = define(
    "tensor.dim",
    Form("{} %T , %index {} : T", "index", _ON_TENSORS),
    NO_EFFECTS | MAY_TRAP,
    integer=size_meaning,
    evaluate=expression("size_of({0}, {1})"),
)

DEFINITIONS: Final[list[OpDefinition]] = [
    TENSOR_YIELD,
    TENSOR_GENERATE,
    TENSOR_EXTRACT,
    TENSOR_DIM,
    define(
        "tensor.insert",
        Form("%elem(T) into %T [ %index* ] {} : T", "T", _ON_TENSORS),
        NO_EFFECTS | MAY_TRAP,
        lambda op: require_subscripts_after(op, 1),
        evaluate=_evaluate_insert,
    ),
    define(
        "tensor.empty",
        Form("( %index* ) {} : T", "T", _ON_TENSORS),
        NO_EFFECTS | MAY_TRAP,
        _verify_sizes,
        evaluate=expression("blank({T}, {all})"),
    ),
    define(
        "tensor.from_elements",
        Form("%elem(T)* {} : T", "T", _ON_TENSORS),
        NO_EFFECTS | VARIED_SYNTAX,
        check_element_count,
        evaluate=expression("Tensor({T}.shape, {all})"),
    ),
    define(
        "tensor.cast",
        Form("%T {} : T to U", "U", _ON_TENSORS),
        NO_EFFECTS | MAY_TRAP,
        evaluate=expression("cast({0}, {T})"),
    ),
]
