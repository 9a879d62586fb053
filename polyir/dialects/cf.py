"""The cf dialect: branches between blocks."""

from __future__ import annotations

from typing import Any, Final

from polyir.dialects.syntax.clauses import SEGMENT_SIZES, require_condition, require_segments
from polyir.dialects.syntax.forms import Form, define
from polyir.dialects.syntax.structured import parse_typed_operands, write_typed_operands
from polyir.ir.attributes import integer_array
from polyir.ir.core import Op, OpDefinition, Value
from polyir.ir.evaluation import Evaluator
from polyir.ir.syntax import OpParser, OpPrinter, argument_types, types_of
from polyir.ir.traits import MAY_DIVERGE, NO_EFFECTS, PINNED, TERMINATOR, TESTS
from polyir.ir.types import I1, INDEX_KIND, INTEGER, OPAQUE, Type
from polyir.ir.verify import (
    attribute_of,
    integers_of,
    require,
    require_count,
    require_parts,
    require_types,
    text_of,
)

_CASE_SEGMENTS: Final = "case_operand_segments"
_SEGMENTS: Final = (*SEGMENT_SIZES, _CASE_SEGMENTS)


def passed_values(branch: Op) -> list[tuple[Value, ...]]:
    """Return the operands that a branch passes to each of its successors."""
    taken = 0 if branch.definition is CF_BRANCH else 1
    passed: list[tuple[Value, ...]] = []
    for block in branch.successors:
        passed.append(branch.operands[taken : taken + len(block.arguments)])
        taken += len(block.arguments)
    require_count(branch, len(branch.operands), taken, "operand")
    return passed


def verify_successors(branch: Op) -> None:
    """Check what a branch passes. This waits for the whole region: a successor may come later."""
    sizes = [len(block.arguments) for block in branch.successors]
    if branch.definition.parse is _parse_conditional:
        require_segments(branch, [1, *sizes])
    elif branch.definition.parse is _parse_switch:
        require_segments(branch, [1, sizes[0], sum(sizes[1:])])
        require_segments(branch, sizes[1:], (_CASE_SEGMENTS,))
    for block, values in zip(branch.successors, passed_values(branch), strict=True):
        require(branch, block is not block.parent.blocks[0], "cannot go to the entry block")
        require_types(branch, types_of(values), argument_types(block), f"passes {block.label}")


def _parse_target(parser: OpParser, op: Op) -> int:
    """Read `^block(%x : i32)`, and return the number of values that it is passed."""
    before = len(op.operands)
    parser.add_successor(op)
    if parser.accept("("):
        parse_typed_operands(parser, op)
        parser.expect(")")
    return len(op.operands) - before


def _write_targets(op: Op) -> list[str]:
    return [
        block.label + (f"({write_typed_operands(values)})" if values else "")
        for block, values in zip(op.successors, passed_values(op), strict=True)
    ]


def _parse_branch(parser: OpParser, op: Op) -> list[Type]:
    _parse_target(parser, op)
    parser.add_attributes(op)
    return []


def _print_branch(printer: OpPrinter, op: Op) -> None:
    printer.write(" " + _write_targets(op)[0])
    printer.attributes(op, ())


def _parse_conditional(parser: OpParser, op: Op) -> list[Type]:
    parser.add_operand(op, parser.name(), I1)
    if parser.accept_word("weights"):
        parser.expect("(")
        op.set_attribute("branch_weights", parser.attribute(False))
        parser.expect(")")
    sizes = [1]
    for _ in range(2):
        parser.expect(",")
        sizes.append(_parse_target(parser, op))
    if len(op.operands) > 1:
        op.set_attribute(SEGMENT_SIZES[0], integer_array(sizes))
    parser.add_attributes(op)
    return []


def _print_conditional(printer: OpPrinter, op: Op) -> None:
    weights = op.attributes.get("branch_weights")
    printer.write(f" {op.operands[0].name}" + ("" if weights is None else f" weights({weights})"))
    printer.write(", " + ", ".join(_write_targets(op)))
    printer.attributes(op, ("branch_weights", *_SEGMENTS))


def _parse_switch(parser: OpParser, op: Op) -> list[Type]:
    flag = parser.name()
    parser.expect(":")
    parser.add_operand(op, flag, parser.read_type())
    for literal in (",", "[", "default", ":"):
        parser.expect(literal)
    _parse_target(parser, op)
    cases, sizes = list[int](), list[int]()
    while parser.more("]", False):
        cases.append(parser.integer())
        parser.expect(":")
        sizes.append(_parse_target(parser, op))
    op.set_attribute("case_values", integer_array(cases))
    if len(op.operands) > 1:
        op.set_attribute(_CASE_SEGMENTS, integer_array(sizes))
    parser.add_attributes(op)
    return []


def _print_switch(printer: OpPrinter, op: Op) -> None:
    labels = ["default", *[str(case) for case in integers_of(op, "case_values")]]
    cases = [f"{label}: {target}" for label, target in zip(labels, _write_targets(op), strict=True)]
    printer.write(f" {write_typed_operands(op.operands[:1])}, [{', '.join(cases)}]")
    printer.attributes(op, ("case_values", *_SEGMENTS))


def _verify_switch(op: Op) -> None:
    require_parts(op, successors=max(len(op.successors), 1))
    require(op, bool(op.operands), "needs a value to switch on")
    require_count(op, len(op.results), 0, "result")
    is_integer = op.operands[0].type.kind & (INTEGER | INDEX_KIND | OPAQUE)
    require(op, bool(is_integer), "must switch on an integer")
    cases = attribute_of(op, "case_values").integers() if len(op.successors) > 1 else None
    if cases is not None:  # A long list in generic syntax is only carried.
        require_count(op, len(cases), len(op.successors) - 1, "case value")


def _verify_branch(op: Op) -> None:
    require_parts(op, successors=1)
    require_count(op, len(op.results), 0, "result")


def _evaluate_branch(evaluator: Evaluator, op: Op) -> None:
    """The first successor is the one that is left when no test holds."""
    tests: list[str] = []
    if op.definition.parse is _parse_conditional:
        tests = [f"not {evaluator.name(op.operands[0])}"]
    elif len(op.successors) > 1:
        flag, mask = evaluator.name(op.operands[0]), (1 << op.operands[0].type.width) - 1
        tests = [f"{flag} & {mask} == {case & mask}" for case in integers_of(op, "case_values")]
    passed = passed_values(op)
    for index, test in enumerate(tests):
        with evaluator.under(f"if {test}"):
            evaluator.jump(op.successors[index + 1], passed[index + 1])
    evaluator.jump(op.successors[0], passed[0])


def _evaluate_assert(evaluator: Evaluator, op: Op) -> None:
    message = evaluator.constant(op.attributes["msg"].value)
    evaluator.do(f"{evaluator.name(op.operands[0])} or fail_assertion({message})")


def _define_branch(name: str, traits: int = 0, **rest: Any) -> OpDefinition:
    traits |= TERMINATOR | NO_EFFECTS | MAY_DIVERGE
    return OpDefinition("cf." + name, traits, old_names=(name,), evaluate=_evaluate_branch, **rest)


CF_BRANCH: Final = _define_branch(
    "br", parse=_parse_branch, print=_print_branch, verify=_verify_branch
)

DEFINITIONS: Final[list[OpDefinition]] = [
    CF_BRANCH,
    _define_branch(
        "cond_br",
        TESTS,
        parse=_parse_conditional,
        print=_print_conditional,
        verify=lambda op: require_condition(op, successors=2),
        attribute_names=_SEGMENTS,
    ),
    _define_branch(
        "switch",
        parse=_parse_switch,
        print=_print_switch,
        verify=_verify_switch,
        attribute_names=("case_values", *_SEGMENTS),
    ),
    define(
        "cf.assert",
        Form("%i1 , $msg {}", ""),
        PINNED | TESTS,
        check=lambda op: text_of(op, "msg"),
        old_names=("assert",),
        evaluate=_evaluate_assert,
    ),
]
