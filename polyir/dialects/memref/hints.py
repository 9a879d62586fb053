"""The memref ops that say how memory is aligned and how long it lives, and compute nothing."""

from __future__ import annotations

from typing import Final

from polyir.dialects.memref.views import cast_view
from polyir.dialects.scf.evaluation import evaluate_region
from polyir.dialects.syntax.forms import Form, define
from polyir.dialects.syntax.structured import define_terminator, parse_body, print_body
from polyir.ir.core import Op, OpDefinition
from polyir.ir.evaluation import expression
from polyir.ir.syntax import OpParser, OpPrinter, types_of
from polyir.ir.traits import NO_EFFECTS, RUNS_ONCE, VARIED_SYNTAX
from polyir.ir.types import MEMREF, Type, type_list
from polyir.ir.verify import insist, integer_of, require_count, require_parts, verify_body


def _check_alignment(op: Op) -> None:
    alignment = integer_of(op, "alignment")
    insist(op, alignment > 0 and alignment.bit_count() == 1, "needs a power of 2 as its alignment")


def _parse_scope(parser: OpParser, op: Op) -> list[Type]:
    types = parser.arrow_types()
    parse_body(parser, op, [], [])
    return types


def _print_scope(printer: OpPrinter, op: Op) -> None:
    printer.write(f" -> ({type_list(types_of(op.results))})" if op.results else "")
    print_body(printer, op)


def _verify_scope(op: Op) -> None:
    require_parts(op, regions=1)
    require_count(op, len(op.operands), 0, "operand")
    verify_body(op, 0, (), types_of(op.results))


_ALIGNED: Final = "%T , $alignment {} : T"
_ASSUMPTION: Final = define(
    "memref.assume_alignment",
    Form(_ALIGNED, "", {"T": MEMREF}),
    VARIED_SYNTAX,
    _check_alignment,
    effects=lambda op: [],  # It is not pure: it promises nothing where it is not reached.
    evaluate=lambda evaluator, op: None,
)
_RETURN: Final = define_terminator("memref.alloca_scope.return")

HINTS: Final = [
    define(
        "memref.assume_alignment",
        Form(_ALIGNED, "T", {"T": MEMREF}),
        NO_EFFECTS | VARIED_SYNTAX,
        _check_alignment,
        view=cast_view,
        evaluate=expression("{0}"),
        old_names=("assume_alignment",),
        without_results=_ASSUMPTION,  # It had no result until MLIR 21.
    ),
    _RETURN,
    OpDefinition(
        "memref.alloca_scope",
        NO_EFFECTS | RUNS_ONCE | VARIED_SYNTAX,
        parse=_parse_scope,
        print=_print_scope,
        verify=_verify_scope,
        forwarded=lambda op: [],  # Its region runs once, so the facts stay exact.
        terminator=_RETURN,
        evaluate=evaluate_region,
    ),
]
