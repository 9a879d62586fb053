"""The structured control flow of CUDA-Q's cc dialect. Its early exits stay opaque."""

from __future__ import annotations

from typing import Final

from polyir.dialects.scf.evaluation import evaluate_if, evaluate_region, evaluate_while
from polyir.dialects.syntax import structured
from polyir.ir.core import Op, OpDefinition
from polyir.ir.syntax import Name, OpParser
from polyir.ir.traits import (
    CONDITIONAL,
    MAY_DIVERGE,
    NO_EFFECTS,
    RUNS_ONCE,
    TERMINATOR,
    VARIED_SYNTAX,
    WHILE_LOOP,
)
from polyir.ir.types import I1, Type
from polyir.ir.verify import require

_TRAITS: Final = NO_EFFECTS | VARIED_SYNTAX


def _parse_continue(parser: OpParser, op: Op) -> list[Type]:
    structured.parse_typed_operands(parser, op)
    return []


def _parse_condition(parser: OpParser, op: Op) -> list[Type]:
    parser.add_operand(op, parser.name(), I1)
    if parser.accept("("):
        structured.parse_typed_operands(parser, op)
        parser.expect(")")
    return []


def _parse_scope(parser: OpParser, op: Op) -> list[Type]:
    types = parser.arrow_types()
    structured.parse_body(parser, op, [], [])
    return types


def _parse_if(parser: OpParser, op: Op) -> list[Type]:
    parser.add_operands(op, parser.names_in("(", ")"), [I1])
    return structured.parse_branches(parser, op)


def _parse_loop(parser: OpParser, op: Op) -> list[Type]:
    arguments: list[Name] = []
    starts: list[Name] = []
    types: list[Type] = []
    parser.expect_word("while")
    if parser.accept("("):
        starts = structured.parse_assignments(parser, arguments)
        types = parser.arrow_types()
        parser.expect(")")
    parser.add_operands(op, starts, types)
    parser.add_region(op, arguments, types)
    parser.expect_word("do")
    parser.add_region(op, [], [])
    structured.parse_optional_region(parser, op, "step")
    structured.parse_optional_region(parser, op, "else")
    parser.add_attributes(op)
    return types


def _verify_scope(op: Op) -> None:
    require(op, len(op.regions) == 1 and not op.operands, "needs one region and no operand")


def _verify_if(op: Op) -> None:
    require(op, len(op.regions) == 2 and len(op.operands) == 1, "needs a condition and two regions")


def _verify_loop(op: Op) -> None:
    test, post = op.body(), op.attributes.get("post_condition")
    require(op, post is None or post.resolved == "false", "must test its condition first")
    require(op, len(op.regions) >= 3 and op.body(1) is not None, "needs a test, a body and a step")
    require(op, op.body(3) is None and len(op.regions[0].blocks) == 1, "must be a plain loop")
    carried = len(op.operands)
    ends = test is not None and test.last is not None and test.last.definition is CC_CONDITION
    require(op, ends and test is not None and len(test.yielded()) == carried + 1, "needs a test")
    entries = [region.blocks[0] for region in op.regions if region.blocks]
    counts = {len(op.results), *(len(entry.arguments) for entry in entries)}
    require(op, counts == {carried}, "must carry the same values through each region")


CC_CONDITION: Final = OpDefinition("cc.condition", _TRAITS | TERMINATOR, parse=_parse_condition)
CC_CONTINUE: Final = OpDefinition("cc.continue", _TRAITS | TERMINATOR, parse=_parse_continue)
CONTROL: Final[list[OpDefinition]] = [
    CC_CONDITION,
    CC_CONTINUE,
    OpDefinition(
        "cc.scope",
        _TRAITS | MAY_DIVERGE | RUNS_ONCE,
        parse=_parse_scope,
        verify=_verify_scope,
        evaluate=evaluate_region,
    ),
    OpDefinition(
        "cc.if",
        _TRAITS | MAY_DIVERGE | CONDITIONAL,
        parse=_parse_if,
        verify=_verify_if,
        evaluate=evaluate_if,
    ),
    OpDefinition(
        "cc.loop",
        _TRAITS | MAY_DIVERGE | WHILE_LOOP,
        parse=_parse_loop,
        verify=_verify_loop,
        attribute_names=("post_condition",),
        evaluate=evaluate_while,
    ),
]
