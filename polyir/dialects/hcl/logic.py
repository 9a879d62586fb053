"""Logical and and or: of operands, or of regions that run only until the answer is known."""

from __future__ import annotations

from functools import reduce
from typing import Final

from polyir.dialects.hcl.handles import DIALECTS
from polyir.dialects.hcl.lowering import Lowering, Recipe, define_lowered
from polyir.dialects.syntax.clauses import parse_trailing_type, require_arity
from polyir.dialects.syntax.structured import define_terminator
from polyir.ir.core import Op, OpDefinition, Value
from polyir.ir.encoded import has_bits
from polyir.ir.evaluation import Evaluator
from polyir.ir.syntax import OpParser, OpPrinter, name_list, types_of
from polyir.ir.traits import NO_EFFECTS, VARIED_SYNTAX
from polyir.ir.types import FLOAT, I1, STRUCT, Type, type_list
from polyir.ir.verify import require, require_count, require_parts, require_type, verify_body


def _parse_logical(parser: OpParser, op: Op) -> list[Type]:
    names = parser.names()
    parser.add_attributes(op)
    parser.expect(":")
    parser.add_operands(op, names, parser.types() if names else [])
    parser.expect("->")
    return [parser.read_type()]


def _print_logical(printer: OpPrinter, op: Op) -> None:
    printer.write(" " + name_list(op.operands))
    printer.attributes(op, ())
    printer.write(f" : {type_list(types_of(op.operands))} -> i1")


def _verify_logical(op: Op) -> None:
    require_arity(op, len(op.operands), 1)
    require(op, op.results[0].type == I1, "must give an i1")
    for type_ in types_of(op.operands):
        require(op, has_bits(type_) and type_.kind != STRUCT, f"cannot work on {type_}")


def _truth(b: Lowering, value: Value) -> Value:
    if value.type == I1:
        return value
    return b.compared("une" if value.type.kind == FLOAT else "ne", value, b.constant(0, value.type))


def _joined(name: str) -> Recipe:
    def recipe(b: Lowering, *operands: Value) -> Value:
        truths = [_truth(b, each) for each in operands] or [b.constant(name == "andi", I1)]
        return reduce(lambda left, right: b.add(name, left, right), truths)

    return recipe


def _parse_regions(parser: OpParser, op: Op) -> list[Type]:
    while parser.accept(",") if op.regions else parser.sees("{"):
        parser.add_region(op, [], [])
    return [parse_trailing_type(parser, op)]


def _print_regions(printer: OpPrinter, op: Op) -> None:
    for index, region in enumerate(op.regions):
        printer.write(", " if index else " ")
        printer.region(region)
    printer.attributes(op, ())
    printer.write(" : i1")


def _verify_regions(op: Op) -> None:
    require_parts(op, len(op.regions))
    require_count(op, len(op.operands), 0, "operand")
    require_count(op, len(op.results), 1, "result")
    require_type(op, op.results[0], I1)
    for index in range(len(op.regions)):
        verify_body(op, index, (), (I1,))


def is_conjunction(op: Op) -> bool:
    """Return whether an op with regions is an `and`, which goes on while they yield true."""
    return op.definition.name.endswith(".and")


def _evaluate_regions(evaluator: Evaluator, op: Op) -> None:
    answer = evaluator.name(op.results[0])
    evaluator.assign(op.results, ["-1" if is_conjunction(op) else "0"])
    for block in op.blocks():
        with evaluator.under(f"if {answer}" if is_conjunction(op) else f"if not {answer}"):
            evaluator.assign(op.results, evaluator.block(block))


_LOGICAL: Final = {"parse": _parse_logical, "print": _print_logical}
_YIELDS: Final = {dialect: define_terminator(f"{dialect}.yield") for dialect in DIALECTS}

DEFINITIONS: Final[list[OpDefinition]] = [
    *define_lowered("logical_and", _LOGICAL, _verify_logical, _joined("andi")),
    *define_lowered("logical_or", _LOGICAL, _verify_logical, _joined("ori")),
    *_YIELDS.values(),
    *[
        OpDefinition(
            f"{dialect}.{name}",
            NO_EFFECTS | VARIED_SYNTAX,
            parse=_parse_regions,
            print=_print_regions,
            verify=_verify_regions,
            evaluate=_evaluate_regions,
            terminator=terminator,
        )
        for dialect, terminator in _YIELDS.items()
        for name in ("and", "or")
    ],
]
