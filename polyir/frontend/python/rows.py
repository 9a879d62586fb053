"""Makes the version of a kernel that takes rows of arrays, or streams out of arrays of them.

It gets the whole array, and then the subscripts that pick the row. So its accesses stay affine,
and a partition of the array holds in it. Rows of one array share a parameter, and may overlap.
"""

from __future__ import annotations

from typing import NamedTuple

from polyir.affine.notation.mlir import positional
from polyir.dialects.affine import build as affine
from polyir.dialects.directives.fractions import FRACTIONS
from polyir.dialects.func import build as func
from polyir.dialects.func.ops import NOALIAS, signature_of
from polyir.dialects.hcl.marks import sign_marks_on
from polyir.dialects.streams import build as streams
from polyir.frontend.linking import Definition, empty_file, references_in
from polyir.ir.attributes import UNIT, affine_map, string_attribute, symbol_attribute
from polyir.ir.core import Application, Op, Value
from polyir.ir.editing.builder import OpBuilder
from polyir.ir.nesting import defined_by
from polyir.ir.symbols import symbol_name
from polyir.ir.syntax import types_of
from polyir.ir.traits import AFFINE_OPERANDS, CALL
from polyir.ir.types import MEMREF, function_type, stream_in
from polyir.ir.verify import text_of
from polyir.support.names import NameTable


class Argument(NamedTuple):
    """A number or an array, or the row of that array which the `leading` subscripts pick."""

    value: Value
    leading: tuple[Value, ...] = ()


def taking_rows(
    callee: Definition, arguments: list[Argument]
) -> tuple[Definition, tuple[Value, ...]]:
    """Return the version of a function that takes these arguments, and the operands for it."""
    if not any(each.leading for each in arguments):
        return callee, tuple(each.value for each in arguments)
    operands: list[Value] = []
    places: list[tuple[int, range]] = []
    for value, leading in arguments:
        is_shared = value in operands and (value.type.kind == MEMREF or stream_in(value.type))
        position = operands.index(value) if is_shared else len(operands)
        operands += leading if is_shared else (value, *leading)
        places.append((position, range(len(operands) - len(leading), len(operands))))
    key = tuple(places), types_of(tuple(operands))
    if key not in callee.versions:
        callee.versions[key] = _version(callee, operands, places)
    return callee.versions[key], tuple(operands)


def _version(
    callee: Definition, operands: list[Value], places: list[tuple[int, range]]
) -> Definition:
    """`places` has, for each parameter, the positions of its operand and of its subscripts."""
    old = callee.op
    builder = empty_file(old.source.filename)
    builder.location = old.location()
    signature = function_type(types_of(tuple(operands)), signature_of(old).outputs)
    new = func.function(builder, symbol_name(old), signature)
    _copy_attributes(old, new, [position for position, _ in places], len(operands))
    values, rows = dict[Value, Value](), dict[Value, Argument]()
    parameters = new.entry().arguments
    names = NameTable(v.name[1:] for op in old.walk() for v in defined_by(op))
    for own, (position, leading) in reversed([*zip(old.entry().arguments, places, strict=True)]):
        whole = values[own] = parameters[position]
        whole.name = own.name
        for k in leading:
            parameters[k].name = "%" + names.fresh(f"{own.name[1:]}_at")
        if leading:
            values[own] = Value(own.name, own.type)
            rows[values[own]] = Argument(whole, tuple(parameters[k] for k in leading))
    for position, parameter in enumerate(parameters):
        if parameter.type.kind == MEMREF:
            func.set_argument_attribute(builder.rewriter, new, position, NOALIAS, UNIT)
    for op in old.entry().ops():
        builder.at(new.entry()).clone(op, values)
    made = Definition(new)
    for op, key in references_in(new):
        used = callee.uses[int(text_of(op, key))]
        if op.has(CALL):
            used, passed = taking_rows(used, [rows.get(v, Argument(v)) for v in op.operands])
            builder.rewriter.set_operands(op, passed)
        op.set_attribute(key, symbol_attribute(made.refer_to(used)))
    for op in [op for op in new.walk() if any(each in rows for each in op.operands)]:
        _redirect_access(op, rows, builder)
    return made


def _copy_attributes(old: Op, new: Op, positions: list[int], count: int) -> None:
    """Copy a kernel's attributes, and move what they say of each parameter to its `positions`."""
    new.set_attribute("sym_visibility", string_attribute("private"))
    for name in ("otypes", FRACTIONS["otypes"], "dataflow"):
        if name in old.attributes:
            new.set_attribute(name, old.attributes[name])
    for name, comma in (("itypes", ""), (FRACTIONS["itypes"], ",")):
        if name in old.attributes:
            text = text_of(old, name)
            words = dict(zip(positions, text.split(comma) if comma else text, strict=True))
            moved = comma.join(words.get(k, "_") for k in range(count))
            new.set_attribute(name, string_attribute(moved))


def _redirect_access(op: Op, rows: dict[Value, Argument], builder: OpBuilder) -> None:
    assert op.parent is not None
    before = builder.at(op.parent, op)
    before.location = op.location()
    position = next(k for k, each in enumerate(op.operands) if each in rows)
    (whole, leading), rewriter = rows[op.operands[position]], before.rewriter
    head, rest = (*op.operands[:position], whole), op.operands[position + 1 :]
    if (access := op.stream_access()) is not None:
        indices = leading + access.subscript.operands
        if access.is_write:
            new = streams.write(before, whole, indices, rest[0])
        else:
            new = streams.read(before, whole, indices, sign_marks_on(op))
            new.results[0].name = op.results[0].name
        rewriter.replace_op(op, new.results)
    elif op.has(AFFINE_OPERANDS):
        rewriter.set_operands(op, head + rest)
        affine.set_applications(rewriter, op, [_prefixed(affine.applications(op)[0], leading)])
    else:
        rewriter.set_operands(op, head + leading + rest)


def _prefixed(subscript: Application, leading: tuple[Value, ...]) -> Application:
    """Return a subscript with more axes in front, which are new symbols."""
    old = subscript.attribute
    dims, symbols = old.dim_count, len(old.names) - old.dim_count
    inputs = [positional("d", k) for k in range(dims)]
    inputs += [positional("s", k) for k in range(symbols + len(leading))]
    same = old.bind(inputs[: len(old.names)])
    results = inputs[len(old.names) :] + [each.substitute(same) for each in old.results]
    return Application(
        affine_map(dims, symbols + len(leading), results), subscript.operands + leading
    )
