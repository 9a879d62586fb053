"""The rules for HeteroCL's and Allo's fixed-point, bit, struct, logical and print ops.

An op is written as the integer ops of its recipe, which any target has. Where its numbers are
`ap_fixed`, and an operator of that gives the same bits, it is written with the operator.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from polyir.codegen.numbers import DOUBLE, MAX_WIDTH, CannotEmitError, Number, Scalar, cast
from polyir.codegen.rules.memory import fill, table_of
from polyir.codegen.writer import CWriter, Rule
from polyir.dialects.arith.ops import RELATIONS
from polyir.dialects.hcl.fixed_point import global_bits, relation_of
from polyir.dialects.hcl.handles import DIALECTS
from polyir.dialects.hcl.logic import is_conjunction
from polyir.dialects.hcl.lowering import RECIPES, Recipe, lowered, reads_unsigned
from polyir.dialects.hcl.ops import DEFINITIONS
from polyir.dialects.hcl.printing import as_double, format_in, printed_array
from polyir.ir.core import Op, Value
from polyir.ir.traits import LOAD
from polyir.ir.types import F64

_OPERATORS = {"add_fixed": "+", "sub_fixed": "-", "mul_fixed": "*", "div_fixed": "/"}
_ESCAPES = {b"\n": "\\n", b"\t": "\\t", b'"': '\\"', b"\\": "\\\\"}


def _follow(w: CWriter, op: Op, recipe: Recipe, operands: Sequence[Value], wish: str) -> Scalar:
    """Write the ops of a recipe, and return what they give."""
    lowering, result = lowered(op, recipe, operands)
    for given, value in zip(operands, lowering.inputs, strict=True):
        held = w.scalar(given)
        if held.number.is_fixed:
            bits = cast(held, held.number.plain)
            held = w.let(given.name + "_bits", bits.number, bits.code)
        w.held[value] = held
    result.name = wish
    for step in lowering.ops:
        w.rules[step.definition.name](w, step)
    w.require_no_poison([result])
    return w.scalar(result)


def _with_operator(op: Op, operands: list[Scalar], result: Number) -> str:
    """Return the op in terms of `ap_fixed`, or nothing if that is not sure to give its bits."""
    name, numbers = op.definition.name.partition(".")[2], [each.number for each in operands]
    if not any(n.is_fixed for n in (*numbers, result)) or 2 * result.width > MAX_WIDTH:
        return ""
    codes = [each.code for each in operands]
    if name == "div_fixed" and result.width + (result.fraction or 0) >= 64:
        return ""  # Vitis's simulation may then trap on the least number over -1.
    if name in _OPERATORS:
        return f"{result}({codes[0]} {_OPERATORS[name]} {codes[1]})"
    if name == "cmp_fixed" and codes[0] != codes[1]:
        return f"{codes[0]} {RELATIONS[relation_of(op)]} {codes[1]}"
    if name in ("min_fixed", "max_fixed"):
        return f"polyir::{name[:3]}<{result}>({codes[0]}, {codes[1]})"
    if name == "int_to_fixed" and op.operands[0].type.width > 1:
        whole = Number(op.operands[0].type.width, reads_unsigned(op.operands[0]))
        return f"{result}({cast(operands[0], whole).code})"
    if name == "float_to_fixed":
        return f"{result}({cast(operands[0], DOUBLE).code})"
    return f"{result}({codes[0]})" if name == "fixed_to_fixed" else ""


def _compute(w: CWriter, op: Op) -> None:
    result, number = op.results[0], w.number(op.results[0])
    if code := _with_operator(op, [w.scalar(each) for each in op.operands], number):
        w.define(result, code)
        return
    is_converted = number.is_fixed or (number.unsigned and number.width > 1)
    wish = result.name + ("_bits" if is_converted else "")
    found = _follow(w, op, RECIPES[op.definition.name], op.operands, wish)
    if found.number == number and found not in [w.get(each) for each in op.operands]:
        w.held[result] = found
    else:
        w.define(result, cast(found, number).code)


def _get_global(w: CWriter, op: Op) -> None:
    result, numbers = op.results[0], global_bits(op, w.unit.symbols)
    if isinstance(numbers, str):
        raise CannotEmitError(numbers)
    if all(user.has(LOAD) or RULES.get(user.name) is _print for user in result.users()):
        table_of(w, result, numbers)
    elif len(numbers) == 1:
        fill(w, w.new_array(result), numbers[0])
    else:
        initial = table_of(w, Value(result.name + "_initial", result.type), numbers)
        w.copy(initial, w.new_array(result))
    w.code.pragmas(w.pragmas.of_array(result, w.array(result)))


def _short_circuit(w: CWriter, op: Op) -> None:
    answer = w.variable(op.results[0])
    assert isinstance(answer.held, Scalar)
    name = answer.held.code
    w.code.assign(name, "true" if is_conjunction(op) else "false")
    for block in op.blocks():
        with w.code.block(f"if ({name})" if is_conjunction(op) else f"if (!{name})"):
            w.assign([answer], w.block(block))
    answer.bind(op.results[0])


def _string(text: str) -> str:
    """Return a literal in which nothing can be taken for code, or for a trigraph."""
    parts = re.findall(
        rb"([\w %.,=+*/()\[\]!'#-]|:(?!:))|(.)", text.encode(errors="surrogateescape"), re.S
    )
    spelled = [
        safe.decode() or _ESCAPES.get(other, f"\\{ord(other or b' '):03o}") for safe, other in parts
    ]
    return '"' + "".join(spelled) + '"'


def _print(w: CWriter, op: Op) -> None:
    (text, doubles, fault), memref = format_in(op), printed_array(op)
    if fault:
        raise CannotEmitError(fault)

    def show(values: Sequence[Value]) -> None:
        shown = [_follow(w, op, as_double(op, k), [values[k]], "%shown") for k in range(doubles)]
        if text:
            w.code.say(f"printf({', '.join([_string(text), *[each.code for each in shown]])});")

    if memref is None:
        show(op.operands)
        return
    array, element = w.array(memref), Value("%element", memref.type.element or F64)
    with w.each(array.sizes[:-1]) as row:
        with w.each(array.sizes[-1:]) as column:
            held = w.element(array, [*row, *column])
            w.held[element] = w.let(element.name, held.number, held.code)
            show([element])
        w.code.say('printf("\\n");')


RULES: dict[str, Rule] = {each.name: _compute for each in DEFINITIONS if each.name in RECIPES} | {
    f"{dialect}.{name}": rule
    for dialect in DIALECTS
    for name, rule in (
        ("get_global_fixed", _get_global),
        ("and", _short_circuit),
        ("or", _short_circuit),
        ("print", _print),
        ("print_memref", _print),
    )
}
