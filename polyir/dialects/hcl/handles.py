"""HeteroCL's and Allo's handles, which name nests and loops, and the schedule ops that take them.

A schedule op does nothing when it runs. `emit` applies it: see `polyir.hls.applying`.
"""

from __future__ import annotations

import re
from typing import Final, NamedTuple

from polyir.dialects.syntax.clauses import (
    parse_attributes_clause,
    parse_signature,
    parse_symbol,
    require_arity,
)
from polyir.dialects.syntax.forms import Form, define
from polyir.dialects.syntax.structured import define_terminator
from polyir.ir.attributes import Attribute, type_attribute
from polyir.ir.core import Op, OpDefinition, Value
from polyir.ir.evaluation import Evaluator, expression
from polyir.ir.nesting import ops_named
from polyir.ir.syntax import Name, OpParser, OpPrinter
from polyir.ir.traits import ISOLATED, NO_EFFECTS, PINNED, VARIED_SYNTAX
from polyir.ir.types import MEMREF, OPAQUE, UNKNOWN, Type, function_type
from polyir.ir.verify import only_block, require, require_count, require_parts, text_of

DIALECTS: Final = ("hcl", "allo")
_HANDLES: Final = {
    "create_op_handle": Form("$op_name {}", "handle"),
    "create_loop_handle": Form("%H , $loop_name {}", "handle"),
}


class StepForm(NamedTuple):
    """The parts of a schedule op. `operands` is a pattern, and `results` a string, of letters.

    L is the handle of a loop, S that of a stage, which is a nest, and A an array. The `settings`
    are the attributes that stand among the operands. Any tail of them may be missing.
    """

    operands: str
    settings: tuple[str, ...] = ()
    results: str = ""


STEP_FORMS: Final = {
    "pipeline": StepForm("S?L", ("ii",), "L"),
    "unroll": StepForm("S?L", ("factor",)),
    "partition": StepForm("S?A", ("partition_kind", "dim", "factor")),
    "split": StepForm("L", ("factor",), "LL"),
    "tile": StepForm("LL", ("x_factor", "y_factor"), "LLLL"),
    "reorder": StepForm("L*"),
    "fuse": StepForm("L*", (), "L"),
    "compute_at": StepForm("SSL"),
    "unfold": StepForm("L", ("factor",), "L"),
    "parallel": StepForm("L"),
    "bind": StepForm("L", ("dim",)),
    "reuse_at": StepForm("AL", (), "A"),
    "buffer_at": StepForm("AL", (), "A"),
    "reshape": StepForm("A", (), "A"),
    "reform": StepForm("A", (), "A"),
    "inter_kernel_to": StepForm("AS", ("fifo_depth",)),
    "host_xcel_to": StepForm("AL?", ("device",)),
    "to": StepForm("AL", (), "A"),
    "outline": StepForm("S*"),
    "clone": StepForm("S*", ("target",)),
    "replace": StepForm("AA"),
    "apply": StepForm("[ALS]*", ("callee",)),
}
REQUESTS: Final = ("pipeline", "unroll", "partition")  # These only ask for a pragma.
_PREFIXES: Final = tuple([dialect + "." for dialect in DIALECTS])


def _kind(op: Op) -> str:
    return op.name.partition(".")[2] if op.name.startswith(_PREFIXES) else ""


def directive_kind(op: Op) -> str:
    """Return a word such as "pipeline" or "split" for a schedule op in any syntax, or nothing."""
    kind = _kind(op)
    return kind if kind in STEP_FORMS else ""


def schedule_ops_in(function: Op) -> list[Op]:
    """Return the ops of a function that have a `directive_kind`."""
    return [op for op in ops_named(_PREFIXES, function) if directive_kind(op)]


def restructures(op: Op) -> bool:
    """Return whether `op` is a schedule op that asks for more than a pragma."""
    return directive_kind(op) not in ("", *REQUESTS)


def stage_of(handle: Value) -> str:
    """Return the name of the stage that a handle stands for or in, if that is known."""
    op, seen = handle.op, set[Op]()
    while op is not None and op.operands and (is_handle(op) or directive_kind(op)):
        seen.add(op)
        op = None if op.operands[-1].op in seen else op.operands[-1].op
    return name_in_handle(op, "op_name") if op is not None and is_handle(op) else ""


def is_handle(op: Op) -> bool:
    """Return whether `op` makes the handle of a nest or of a loop from its name."""
    return _kind(op) in _HANDLES


def is_customization(op: Op) -> bool:
    """Return whether `op` defines a list of schedule ops, for `apply` to use."""
    return _kind(op) == "customization"


def handle_names(handle: Value) -> tuple[str, str] | None:
    """Return the names of the nest and the loop that a handle stands for, if known."""
    op = handle.op
    while op is not None and directive_kind(op) == "pipeline" and op.operands:
        op = op.operands[-1].op  # A pipeline gives back the loop that it took.
    if op is None or not op.name.endswith(".create_loop_handle"):
        return None
    nest = op.operands[0].op if op.operands else None
    return "" if nest is None else name_in_handle(nest, "op_name"), name_in_handle(op, "loop_name")


def name_in_handle(op: Op, attribute: str) -> str:
    """Return the name that a handle's op gives. In an older syntax, it is the last string."""
    if attribute in op.attributes:
        return str(op.attributes[attribute].value)
    return "".join(re.findall(r'"([^"]*)"', op.source.text[op.start : op.body_end])[-1:])


def _parse_step(parser: OpParser, op: Op) -> list[Type]:
    """Read `(%target : type, Word, 1, 4) {...} -> type`."""
    form = STEP_FORMS[_kind(op)]
    pending, is_first = list(form.settings), True
    parser.expect("(")
    while parser.more(")", is_first):
        if parser.sees("%") or not pending:
            name = parser.name()
            parser.add_operand(op, name, parser.read_type() if parser.accept(":") else UNKNOWN)
        else:
            word = parser.word() if parser.next_character().isalpha() else ""
            op.set_attribute(pending.pop(0), Attribute(word, word) if word else parser.attribute())
        is_first = False
    parser.add_attributes(op)
    if form.results == "A":
        parser.expect("->")
        return [parser.read_type()]
    return [UNKNOWN] * len(form.results) if parser.text[op.start] == "%" else []


def _print_partition(printer: OpPrinter, op: Op) -> None:
    parts = [f"{v.name} : {v.type}" if v.type.kind == MEMREF else v.name for v in op.operands]
    shown: tuple[str, ...] = ()
    for name in STEP_FORMS["partition"].settings:
        if name not in op.attributes:
            break
        shown += (name,)
    printer.write(f"({', '.join(parts + [op.attributes[name].text for name in shown])})")
    printer.attributes(op, shown)


def _parse_apply(parser: OpParser, op: Op) -> list[Type]:
    parse_symbol(parser, op, "callee")
    names = parser.names_in("(", ")")
    parser.add_attributes(op)
    signature = parse_signature(parser)
    parser.add_operands(op, names, list(signature.inputs))
    return list(signature.outputs)


def _verify_step(op: Op) -> None:
    """A request is lenient, as its older forms are honoured too."""
    kind = _kind(op)
    require_parts(op)
    if kind in REQUESTS:
        require(op, bool(op.operands), "needs an operand")
    elif kind == "apply":
        text_of(op, "callee")
    else:
        letters = "".join(["A" if value.type.kind == MEMREF else "H" for value in op.operands])
        pattern = re.sub("[LS]", "H", STEP_FORMS[kind].operands)
        require(op, re.fullmatch(pattern, letters) is not None, "has the wrong operands")
    if op.results:
        require_count(op, len(op.results), len(STEP_FORMS[kind].results), "result")
    for result, letter in zip(op.results, STEP_FORMS[kind].results, strict=False):
        is_right = result.type.kind == (MEMREF if letter == "A" else OPAQUE)
        require(op, is_right, f"cannot give {result.type}")


def foreign_user(op: Op) -> Op | None:
    """Return an op that computes with a result of a schedule op, which has no value."""
    users = [user for result in op.results for user in result.users()]
    return next((user for user in users if not directive_kind(user) and not is_handle(user)), None)


def _evaluate_step(evaluator: Evaluator, op: Op) -> None:
    user = foreign_user(op)
    if user is not None:
        evaluator.decline(f"only schedule ops may use what '{op.name}' gives, not '{user.name}'")
    for name in evaluator.names(op.results):  # To assign a memref would look into it.
        evaluator.do(f"{name} = None")


def _parse_customization(parser: OpParser, op: Op) -> list[Type]:
    parse_symbol(parser, op, "sym_name")
    names: list[Name] = []
    types: list[Type] = []
    parser.expect("(")
    while parser.more(")", not names):
        names.append(parser.argument())
        parser.expect(":")
        types.append(parser.read_type())
        parser.skip_location()
    op.set_attribute("function_type", type_attribute(function_type(tuple(types), ())))
    parse_attributes_clause(parser, op)
    parser.add_region(op, names, types)
    return []


def _verify_customization(op: Op) -> None:
    require_parts(op, regions=1)
    require_count(op, len(op.operands) + len(op.results), 0, "value")
    text_of(op, "sym_name")
    only_block(op, 0)


def _verify_reshape(op: Op) -> None:
    require_arity(op, 1, 1)
    _verify_step(op)


def _records(dialect: str) -> list[OpDefinition]:
    parsers = {"apply": _parse_apply, "reshape": Form("%T : T to R {}", "R").parse}
    steps = [
        OpDefinition(
            f"{dialect}.{kind}",
            PINNED | VARIED_SYNTAX,
            parse=parsers.get(kind, _parse_step),
            print=_print_partition if kind == "partition" else None,
            verify=_verify_reshape if kind == "reshape" else _verify_step,
            evaluate=_evaluate_step,
        )
        for kind in STEP_FORMS
    ]
    handles = [
        define(f"{dialect}.{name}", form, NO_EFFECTS | VARIED_SYNTAX, evaluate=expression("None"))
        for name, form in _HANDLES.items()
    ]
    customization = OpDefinition(
        f"{dialect}.customization",
        ISOLATED | VARIED_SYNTAX,
        parse=_parse_customization,
        verify=_verify_customization,
        attribute_names=("sym_name", "function_type"),
    )
    return [*handles, *steps, customization, define_terminator(f"{dialect}.end")]


DEFINITIONS: Final[list[OpDefinition]] = [each for name in DIALECTS for each in _records(name)]
