"""`scf.forall` as a parallel loop. One that shares tensors is carried as an opaque op."""

from __future__ import annotations

from contextlib import ExitStack
from typing import Final

from polyir.dialects.syntax.clauses import SEGMENT_SIZES, require_segments
from polyir.dialects.syntax.structured import parse_body, print_body
from polyir.dialects.syntax.subscripts import mixed_codes, parse_mixed_list, print_mixed_list
from polyir.ir.attributes import RUNTIME, SYMBOL_MAP, constant_map, integer_array
from polyir.ir.core import Application, LoopRoles, Op, OpDefinition, Value
from polyir.ir.evaluation import Evaluator
from polyir.ir.syntax import Name, OpParser, OpPrinter, name_list
from polyir.ir.traits import MAY_DIVERGE, NO_EFFECTS, TERMINATOR, VARIED_SYNTAX
from polyir.ir.types import INDEX, Type
from polyir.ir.verify import (
    integers_of,
    require,
    require_count,
    require_indices,
    require_parts,
    verify_body,
)

_PARTS: Final = ("staticLowerBound", "staticUpperBound", "staticStep")
_KEYWORDS: Final = ("=", "to", "step")


def _parse(parser: OpParser, op: Op) -> list[Type]:
    variables, names = parser.arguments(), list[Name]()
    if parser.accept_word("in"):
        op.set_attribute(_PARTS[0], integer_array([0] * len(variables)))
        op.set_attribute(_PARTS[1], parse_mixed_list(parser, names, "()"))
        op.set_attribute(_PARTS[2], integer_array([1] * len(variables)))
    else:
        for keyword, part in zip(_KEYWORDS, _PARTS, strict=True):
            parser.expect(keyword)
            op.set_attribute(part, parse_mixed_list(parser, names, "()"))
    parser.add_operands(op, names, [INDEX] * len(names))
    parse_body(parser, op, variables, [INDEX] * len(variables))
    return []


def _print(printer: OpPrinter, op: Op) -> None:
    printer.write(f" ({name_list(tuple(op.entry().arguments))})")
    parts, rest = [integers_of(op, name) for name in _PARTS], op.operands
    if set(parts[0]) == {0} and set(parts[2]) == {1}:
        printer.write(" in " + print_mixed_list(parts[1], rest, "()"))
    else:
        for keyword, part in zip(_KEYWORDS, parts, strict=True):
            printer.write(f" {keyword} {print_mixed_list(part, rest, '()')}")
            rest = rest[part.count(RUNTIME) :]
    print_body(printer, op)


def _verify(op: Op) -> None:
    require_parts(op, regions=1)
    require_count(op, len(op.results), 0, "result")
    parts = [integers_of(op, name) for name in _PARTS]
    rank, counts = len(parts[0]), [part.count(RUNTIME) for part in parts]
    require(op, rank > 0, "needs an induction variable")
    require(
        op, all(len(part) == rank for part in parts), "needs two bounds and a step for each axis"
    )
    require(op, all(step > 0 or step == RUNTIME for step in parts[2]), "needs positive steps")
    require_count(op, len(op.operands), sum(counts), "operand")
    require_indices(op, op.operands)
    require_segments(op, [*counts, 0])
    verify_body(op, 0, (INDEX,) * rank, ())


def _roles(op: Op) -> LoopRoles:
    given = iter(op.operands)
    parts: list[list[int | Value]] = [
        [next(given) if entry == RUNTIME else entry for entry in integers_of(op, name)]
        for name in _PARTS
    ]
    lower, upper = [[_bound(entry) for entry in part] for part in parts[:2]]
    return LoopRoles(op.entry().arguments.copy(), lower, upper, parts[2], is_parallel=True)


def _bound(entry: int | Value) -> Application:
    if isinstance(entry, int):
        return Application(constant_map(entry), ())
    return Application(SYMBOL_MAP, (entry,))


def _evaluate(evaluator: Evaluator, op: Op) -> None:
    starts, ends, steps = mixed_codes(op, _PARTS, evaluator.names(op.operands))
    with ExitStack() as nest:
        for axis, variable in enumerate(op.entry().arguments):
            nest.enter_context(evaluator.loop(variable, starts[axis], ends[axis], steps[axis]))
        evaluator.block(op.entry())


def _parse_end(parser: OpParser, op: Op) -> list[Type]:
    parse_body(parser, op, [], [])
    return []


def _verify_end(op: Op) -> None:
    require_parts(op, regions=1)
    require_count(op, len(op.operands) + len(op.results), 0, "value")
    require(op, all(block.first is None for block in op.blocks()), "has tensors to put together")


_END: Final = OpDefinition(
    "scf.forall.in_parallel",
    TERMINATOR | NO_EFFECTS | VARIED_SYNTAX,
    parse=_parse_end,
    print=print_body,
    verify=_verify_end,
)

FORALL: Final = [
    _END,
    OpDefinition(
        "scf.forall",
        NO_EFFECTS | MAY_DIVERGE | VARIED_SYNTAX,
        parse=_parse,
        print=_print,
        verify=_verify,
        attribute_names=(*_PARTS, *SEGMENT_SIZES),
        loop=_roles,
        evaluate=_evaluate,
        terminator=_END,
    ),
]
