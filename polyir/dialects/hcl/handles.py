"""HeteroCL's and Allo's handles, which name nests and loops, and the directives that take them."""

from __future__ import annotations

import re
from typing import Final

from polyir.dialects.syntax.forms import Form, define
from polyir.ir.attributes import Attribute
from polyir.ir.core import Op, OpDefinition, Value
from polyir.ir.evaluation import expression
from polyir.ir.syntax import OpParser
from polyir.ir.traits import NO_EFFECTS, VARIED_SYNTAX
from polyir.ir.types import UNKNOWN, Type
from polyir.ir.verify import require, require_parts

DIALECTS: Final = ("hcl", "allo")
_NOTHING: Final = expression("None")  # Handles and directives change no value.
_HANDLES: Final = {
    "create_op_handle": Form("$op_name {}", "handle"),
    "create_loop_handle": Form("%H , $loop_name {}", "handle"),
}
# These attributes follow the operands, in this order. Any tail of them may be missing.
_DIRECTIVES: Final = {
    "pipeline": ("ii",),
    "unroll": ("factor",),
    "partition": ("partition_kind", "dim", "factor"),
}


def directive_kind(op: Op) -> str:
    """Return "pipeline", "unroll" or "partition" for such an op in any syntax, or else nothing."""
    dialect, _, kind = op.name.partition(".")
    return kind if dialect in DIALECTS and kind in _DIRECTIVES else ""


def handle_names(handle: Value) -> tuple[str, str] | None:
    """Return the names of the nest and the loop that a handle stands for, if known."""
    op = handle.op
    while op is not None and directive_kind(op) == "pipeline" and op.operands:
        op = op.operands[-1].op  # A pipeline gives back the loop that it took.
    if op is None or not op.name.endswith(".create_loop_handle"):
        return None
    nest = op.operands[0].op if op.operands else None
    return "" if nest is None else _given_name(nest, "op_name"), _given_name(op, "loop_name")


def _given_name(op: Op, attribute: str) -> str:
    """A handle in an older syntax is opaque, and its name is the last string in it."""
    if attribute in op.attributes:
        return str(op.attributes[attribute].value)
    return "".join(re.findall(r'"([^"]*)"', op.source.text[op.start : op.body_end])[-1:])


def _parse_directive(parser: OpParser, op: Op) -> list[Type]:
    """Read `(%target : type, Word, 1, 4)`."""
    pending = list(_DIRECTIVES[directive_kind(op)])
    parser.expect("(")
    while parser.more(")", not op.operands):
        if parser.sees("%") or not op.operands or not pending:
            name = parser.name()
            parser.add_operand(op, name, parser.read_type() if parser.accept(":") else UNKNOWN)
        else:
            word = parser.word() if parser.next_character().isalpha() else ""
            op.set_attribute(pending.pop(0), Attribute(word, word) if word else parser.attribute())
    parser.add_attributes(op)
    return [UNKNOWN] if directive_kind(op) == "pipeline" and parser.text[op.start] == "%" else []


def _verify_directive(op: Op) -> None:
    require_parts(op)
    require(op, bool(op.operands), "needs an operand")


DEFINITIONS: Final[list[OpDefinition]] = [
    define(f"{dialect}.{name}", form, NO_EFFECTS | VARIED_SYNTAX, evaluate=_NOTHING)
    for dialect in DIALECTS
    for name, form in _HANDLES.items()
] + [
    OpDefinition(
        f"{dialect}.{name}",
        VARIED_SYNTAX,
        parse=_parse_directive,
        verify=_verify_directive,
        evaluate=_NOTHING,
    )
    for dialect in DIALECTS
    for name in _DIRECTIVES
]
