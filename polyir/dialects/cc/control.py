"""The structured control flow of CUDA-Q's cc dialect. Its early exits stay unknown ops."""

from __future__ import annotations

from typing import Final

from polyir.dialects.syntax.structured import evaluate_branches
from polyir.ir.core import (
    CONDITIONAL,
    MAY_DIVERGE,
    NO_EFFECTS,
    RUNS_ONCE,
    TERMINATOR,
    VARIED_SYNTAX,
    WHILE_LOOP,
    Op,
    OpDefinition,
    Region,
)
from polyir.ir.evaluation import Evaluator
from polyir.ir.syntax import Name, OpParser
from polyir.ir.types import I1, Type
from polyir.ir.verify import require

_TRAITS: Final = NO_EFFECTS | VARIED_SYNTAX


def _parse_continue(parser: OpParser, op: Op) -> list[Type]:
    names = parser.names()
    if names:
        parser.expect(":")
        parser.add_operands(op, names, parser.types())
    return []


def _parse_condition(parser: OpParser, op: Op) -> list[Type]:
    parser.add_operand(op, parser.name(), I1)
    if parser.accept("("):
        _parse_continue(parser, op)
        parser.expect(")")
    return []


def _parse_scope(parser: OpParser, op: Op) -> list[Type]:
    types = parser.arrow_types()
    parser.add_region(op, [], [])
    parser.add_attributes(op)
    return types


def _parse_optional_region(parser: OpParser, op: Op, word: str) -> None:
    if parser.accept_word(word):
        parser.add_region(op, [], [])
    else:
        op.regions += (Region(op),)


def _parse_if(parser: OpParser, op: Op) -> list[Type]:
    parser.add_operands(op, parser.names_in("(", ")"), [I1])
    types = parser.arrow_types()
    parser.add_region(op, [], [])
    _parse_optional_region(parser, op, "else")
    parser.add_attributes(op)
    return types


def _parse_loop(parser: OpParser, op: Op) -> list[Type]:
    arguments: list[Name] = []
    starts: list[Name] = []
    types: list[Type] = []
    parser.expect_word("while")
    if parser.accept("("):
        parser.expect("(")
        while parser.more(")", not arguments):
            arguments.append(parser.argument())
            parser.expect("=")
            starts.append(parser.name())
        types = parser.arrow_types()
        parser.expect(")")
    parser.add_operands(op, starts, types)
    parser.add_region(op, arguments, types)
    parser.expect_word("do")
    parser.add_region(op, [], [])
    _parse_optional_region(parser, op, "step")
    _parse_optional_region(parser, op, "else")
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


def _evaluate_loop(evaluator: Evaluator, op: Op) -> None:
    test, body, step = op.regions[0].blocks[0], op.regions[1].blocks[0], op.body(2)
    evaluator.assign(test.arguments, evaluator.names(op.operands))
    with evaluator.under("while True"):
        evaluator.do(f"machine.spend({len(test.ops()) + len(body.ops())})")
        condition, *forwarded = evaluator.block(test)
        evaluator.assign(body.arguments, forwarded)
        evaluator.do(f"if not {condition}: break")
        evaluator.region(op.regions[1], (step or test).arguments)
        evaluator.region(op.regions[2], test.arguments)
    evaluator.assign(op.results, evaluator.names(body.arguments))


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
        evaluate=lambda evaluator, op: evaluator.region(op.regions[0], op.results),
    ),
    OpDefinition(
        "cc.if",
        _TRAITS | MAY_DIVERGE | CONDITIONAL,
        parse=_parse_if,
        verify=_verify_if,
        evaluate=lambda run, op: evaluate_branches(run, op, run.name(op.operands[0])),
    ),
    OpDefinition(
        "cc.loop",
        _TRAITS | MAY_DIVERGE | WHILE_LOOP,
        parse=_parse_loop,
        verify=_verify_loop,
        attribute_names=("post_condition",),
        evaluate=_evaluate_loop,
    ),
]
