"""`affine.linearize_index` and `delinearize_index`, which turn subscripts into a position and back.

A basis has a size for each subscript. The outermost may be left out: like `disjoint`, it is only a
promise, which takes no part in the result, and polyir concludes nothing from it.
"""

from __future__ import annotations

from functools import reduce
from typing import Final

from polyir.affine.expr import FLOORDIV, MOD, PRODUCT, ZERO, Expr, combine, constant
from polyir.affine.notation.mlir import positional
from polyir.dialects.syntax.clauses import SEGMENT_SIZES, require_segments
from polyir.dialects.syntax.subscripts import mixed_exprs, parse_mixed_list, print_mixed_list
from polyir.ir.attributes import RUNTIME, UNIT, affine_map
from polyir.ir.core import Application, Op, OpDefinition, Value
from polyir.ir.evaluation import Evaluator
from polyir.ir.syntax import Name, OpParser, OpPrinter, name_list
from polyir.ir.traits import MAY_TRAP, NO_EFFECTS, VARIED_SYNTAX
from polyir.ir.types import INDEX, Type
from polyir.ir.verify import (
    insist,
    integers_of,
    require,
    require_count,
    require_indices,
    require_parts,
)
from polyir.support.limits import fits_index

_BASIS: Final = "static_basis"
_MAX_RANK: Final = 16  # Each size that is an operand nests the expressions one level deeper.


def _operands(op: Op) -> tuple[tuple[Value, ...], tuple[Value, ...]]:
    """Return the operands before the basis, and those in it."""
    first = max(len(op.operands) - integers_of(op, _BASIS).count(RUNTIME), 0)
    return op.operands[:first], op.operands[first:]


def _parse_basis(parser: OpParser, op: Op, names: list[Name]) -> list[Type]:
    op.set_attribute(_BASIS, parse_mixed_list(parser, names, "()"))
    parser.add_operands(op, names, [INDEX] * len(names))
    parser.add_attributes(op)
    parser.expect(":")
    return parser.types()


def _print_basis(printer: OpPrinter, op: Op) -> None:
    printer.write(print_mixed_list(integers_of(op, _BASIS), _operands(op)[1], "()"))
    printer.attributes(op, op.definition.attribute_names)
    printer.write(" : " + ", ".join(["index"] * len(op.results)))


def _verify_basis(op: Op, rank: int) -> None:
    require_parts(op)
    require_indices(op, op.operands + op.results)
    basis = integers_of(op, _BASIS)
    require(op, 0 < rank <= _MAX_RANK, f"needs from 1 to {_MAX_RANK} subscripts")
    insist(op, len(basis) in (rank - 1, rank), "needs a size for each subscript but the first")
    require(op, all(size > 0 or size == RUNTIME for size in basis), "needs positive sizes")
    stride = 1
    for size in basis[len(basis) - rank + 1 :]:
        stride *= max(size, 1)
    require(op, fits_index(stride), "has sizes whose product is beyond 64 bits")


def _inner_sizes(op: Op, rank: int) -> list[Expr]:
    """Return the sizes of all axes but the outermost, with the basis's operands as symbols."""
    sizes = mixed_exprs(integers_of(op, _BASIS))
    return sizes[len(sizes) - rank + 1 :]


def bounds_subscripts(op: Op) -> bool:
    """Return whether an op promises that subscripts are below their sizes."""
    if op.has(MAY_TRAP):  # Delinearizing promises that by giving the outermost size.
        return len(integers_of(op, _BASIS)) == len(op.results)
    flag = op.attributes.get("disjoint")
    return flag is not None and flag.value != 0


def _product(factors: list[Expr]) -> Expr:
    return reduce(lambda left, right: combine(PRODUCT, left, right), factors, constant(1))


def _applied(op: Op, result: Expr) -> Application:
    indices, sizes = _operands(op)
    return Application(affine_map(len(indices), len(sizes), [result]), op.operands)


def _evaluate(evaluator: Evaluator, op: Op) -> None:
    assert op.definition.index_maps is not None
    codes = [evaluator.affine(each)[0] for each in op.definition.index_maps(op)]
    evaluator.assign(op.results, codes)


def _parse_linearize(parser: OpParser, op: Op) -> list[Type]:
    if parser.accept_word("disjoint"):
        op.set_attribute("disjoint", UNIT)
    names = parser.names_in("[", "]")
    parser.expect_word("by")
    return _parse_basis(parser, op, names)


def _print_linearize(printer: OpPrinter, op: Op) -> None:
    flag = op.attributes.get("disjoint")
    printer.write(" disjoint" if flag is not None and flag.value != 0 else "")
    printer.write(f" [{name_list(_operands(op)[0])}] by ")
    _print_basis(printer, op)


def _verify_linearize(op: Op) -> None:
    require_count(op, len(op.results), 1, "result")
    indices, sizes = _operands(op)
    _verify_basis(op, len(indices))
    require_segments(op, [len(indices), len(sizes)])


def _linearized(op: Op) -> list[Application]:
    rank, position = len(_operands(op)[0]), ZERO
    sizes = _inner_sizes(op, rank)
    for axis in range(rank):
        position = position.plus(combine(PRODUCT, positional("d", axis), _product(sizes[axis:])))
    return [_applied(op, position)]


def _parse_delinearize(parser: OpParser, op: Op) -> list[Type]:
    names = [parser.name()]
    parser.expect_word("into")
    return _parse_basis(parser, op, names)


def _print_delinearize(printer: OpPrinter, op: Op) -> None:
    printer.write(f" {op.operands[0].name} into ")
    _print_basis(printer, op)


def _verify_delinearize(op: Op) -> None:
    require_count(op, len(op.operands), 1 + integers_of(op, _BASIS).count(RUNTIME), "operand")
    _verify_basis(op, len(op.results))


def _delinearized(op: Op) -> list[Application]:
    sizes, subscripts = _inner_sizes(op, len(op.results)), list[Application]()
    for axis in range(len(op.results)):
        quotient = combine(FLOORDIV, positional("d", 0), _product(sizes[axis:]))
        subscripts.append(
            _applied(op, combine(MOD, quotient, sizes[axis - 1]) if axis else quotient)
        )
    return subscripts


LINEARIZING: Final = [
    OpDefinition(
        "affine.linearize_index",
        NO_EFFECTS | VARIED_SYNTAX,
        parse=_parse_linearize,
        print=_print_linearize,
        verify=_verify_linearize,
        attribute_names=(_BASIS, "disjoint", *SEGMENT_SIZES),
        index_maps=_linearized,
        evaluate=_evaluate,
    ),
    OpDefinition(
        "affine.delinearize_index",
        NO_EFFECTS | MAY_TRAP | VARIED_SYNTAX,
        parse=_parse_delinearize,
        print=_print_delinearize,
        verify=_verify_delinearize,
        attribute_names=(_BASIS,),
        index_maps=_delinearized,
        evaluate=_evaluate,
    ),
]
