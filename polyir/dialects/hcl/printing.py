"""Ops that print. They list no effects, so that nothing reorders them or takes them for dead.

As in Allo, every number is printed as a double, and `%d` stands for `%.0f`. An array is printed an
element at a time, with a new line after each row.
"""

from __future__ import annotations

import re
from typing import Final, NamedTuple

from polyir.dialects.hcl.fixed_point import to_float
from polyir.dialects.hcl.handles import DIALECTS
from polyir.dialects.hcl.lowering import Lowering, Recipe, reads_unsigned, run_recipe
from polyir.dialects.hcl.marks import UNSIGNED, is_marked_unsigned
from polyir.dialects.syntax.clauses import require_arity
from polyir.ir.core import Op, OpDefinition, Value
from polyir.ir.encoded import fixed_format, has_bits
from polyir.ir.evaluation import Evaluator, listed
from polyir.ir.syntax import OpParser, OpPrinter, name_list, types_of
from polyir.ir.traits import VARIED_SYNTAX
from polyir.ir.types import F64, FIXED, FLOAT, MEMREF, STRUCT, Type, type_list
from polyir.ir.verify import require, text_of

_CONVERSION: Final = re.compile(r"%(?:%|([-+ #0]*[0-9]{0,3})(\.[0-9]{0,3})?l{0,2}([diufFeEgG]))?")


class PrintFormat(NamedTuple):
    """A format that C and Python read alike, for so many doubles. Or else the `fault` in it."""

    text: str
    doubles: int
    fault: str = ""


def printed_array(op: Op) -> Value | None:
    """Return the memref that an op prints, or None if it prints numbers."""
    return op.operands[0] if op.operands and op.operands[0].type.kind == MEMREF else None


def format_in(op: Op) -> PrintFormat:
    """Return the format for an op's operands, or for each element of its array."""
    array = printed_array(op)
    if "format" in op.attributes:
        text = text_of(op, "format").partition("\0")[0]
    elif array is None:
        text = "%.4f " * len(op.operands)
    else:
        text = "%g " if (array.type.element or F64).kind & (FLOAT | FIXED) else "%d "
    found = [each for each in _CONVERSION.finditer(text) if each[0] != "%%"]
    for each in [each for each in found if not each[3]]:
        shown = text[each.start() :].split()[0][:6]
        return PrintFormat("", 0, f"its format has '{shown}', and polyir knows %d, %f, %e and %g")
    if len(found) > len(op.operands):
        return PrintFormat("", 0, "its format asks for more values than it is given")
    return PrintFormat(_CONVERSION.sub(_for_double, text), len(found))


def _for_double(found: re.Match[str]) -> str:
    if not found[3]:
        return found[0]
    return f"%{found[1]}.0f" if found[3] in "diu" else f"%{found[1]}{found[2] or ''}{found[3]}"


def as_double(op: Op, position: int) -> Recipe:
    """Return the recipe that turns an operand, or an element of it, into a double."""
    operand = op.operands[position]
    type_ = operand.type.element or operand.type
    is_marked = is_marked_unsigned(op, "signedness", position)
    unsigned = is_marked or UNSIGNED in op.attributes or type_.width == 1 or reads_unsigned(operand)

    def recipe(b: Lowering, value: Value) -> Value:
        if type_.kind == FIXED:
            return to_float(b, value, fixed_format(type_), F64)
        if type_.kind == FLOAT:
            return value if type_ == F64 else b.add("extf", value, to=F64)
        return b.add("uitofp" if unsigned else "sitofp", value, to=F64)

    return recipe


def _parse(parser: OpParser, op: Op) -> list[Type]:
    names = parser.names_in("(", ")")
    parser.add_attributes(op)
    parser.expect(":")
    parser.add_operands(op, names, parser.types() if names else [])
    return []


def _print(printer: OpPrinter, op: Op) -> None:
    printer.write(f"({name_list(op.operands)})")
    printer.attributes(op, ())
    printer.write(f" : {type_list(types_of(op.operands))}")


def _verify(op: Op) -> None:
    array = printed_array(op)
    require_arity(op, len(op.operands) if array is None else 1, 0)
    require(op, array is not None or op.name.endswith(".print"), "needs a memref")
    for type_ in types_of(op.operands) if array is None else [array.type.element or F64]:
        require(op, has_bits(type_) and type_.kind != STRUCT, f"cannot print {type_}")
    if "format" in op.attributes:
        text_of(op, "format")


def _evaluate(evaluator: Evaluator, op: Op) -> None:
    (text, doubles, fault), array = format_in(op), printed_array(op)
    if fault:
        evaluator.decline(fault)

    def show(values: tuple[Value, ...]) -> None:
        codes = [
            run_recipe(evaluator, op, as_double(op, k), values[k : k + 1]) for k in range(doubles)
        ]
        evaluator.do(f"machine.show({evaluator.constant(text)}, {listed(codes)})")

    if array is None:
        show(op.operands)
        return
    element, row = Value("", array.type.element or F64), Value("", array.type)
    with evaluator.under(
        f"for {evaluator.name(row)} in rows(machine.charged({evaluator.name(array)}, 1))"
    ):
        with evaluator.under(f"for {evaluator.name(element)} in {evaluator.name(row)}"):
            show((element,))
        evaluator.do("machine.show('\\n', [])")


DEFINITIONS: Final[list[OpDefinition]] = [
    OpDefinition(
        f"{dialect}.{name}",
        VARIED_SYNTAX,
        parse=_parse,
        print=_print,
        verify=_verify,
        evaluate=_evaluate,
    )
    for dialect in DIALECTS
    for name in ("print", "print_memref")
]
