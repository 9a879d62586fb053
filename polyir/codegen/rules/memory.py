"""The rules that write constants, allocations, loads and stores."""

from __future__ import annotations

import math
from collections.abc import Sequence

from polyir.affine.expr import ZERO, Expr, constant
from polyir.codegen import arrays
from polyir.codegen.arrays import CArray, shape_of
from polyir.codegen.numbers import LONG, CannotEmitError, cast, literal
from polyir.codegen.rules.arithmetic import combined
from polyir.codegen.rules.views import window
from polyir.codegen.unit import MAX_SPLAT, contents_of, initialiser
from polyir.codegen.writer import CWriter, Rule, by_name
from polyir.dialects.arith.ops import reduction_kind
from polyir.dialects.hls.ops import initial_contents
from polyir.dialects.memref.ops import subscript_of
from polyir.dialects.syntax.type_rules import is_static
from polyir.ir.attributes import Attribute
from polyir.ir.core import Op, Value
from polyir.ir.literals import number_of
from polyir.ir.traits import LOAD
from polyir.ir.types import DYNAMIC, MEMREF


def fill(w: CWriter, array: CArray, number: int | float) -> None:
    """Write loops that set every element of an array to one number."""
    with w.each(array.sizes) as at:
        w.store(array, at, literal(number, array.element))


def table(w: CWriter, value: Value, contents: Attribute) -> CArray:
    """Declare the constant array that stands for `value`, and return it."""
    return table_of(w, value, contents_of(contents, value.type))


def table_of(w: CWriter, value: Value, numbers: Sequence[int | float]) -> CArray:
    """Do as `table` does, given the elements in row-major order, or only one for a splat."""
    name, element = w.code.names.fresh(value.name), w.number(value)
    array = arrays.laid_out(name, element, value.type, lambda _: ZERO)
    if not array.dims:
        raise CannotEmitError("a constant needs a static shape, and no strides")
    if len(numbers) == 1 and math.prod(array.dims) > MAX_SPLAT:
        w.code.declare(name, f"static {element} {name}{arrays.brackets(array.dims)}")
        fill(w, array, numbers[0])
        w.held[value] = array
        return array
    values = initialiser(numbers, element, array.dims)
    qualifier = "static" if w.unit.is_passed(value) else "static const"
    w.code.declare(name, f"{qualifier} {element} {name}{arrays.brackets(array.dims)} = {values}")
    w.held[value] = array
    return array


def _constant(w: CWriter, op: Op) -> None:
    result, attribute = op.results[0], op.attributes["value"]
    if result.type.element is not None:
        table(w, result, attribute)
        return
    number, found = w.number(result), number_of(attribute, result.type)
    if found is None:
        raise CannotEmitError(f"polyir cannot read this constant of type {result.type}")
    w.held[result] = literal(found, number)


def _poison(w: CWriter, op: Op) -> None:
    result = op.results[0]
    if result.type.element is None:
        w.held[result] = literal(0, w.number(result))
    elif result.type.kind != MEMREF and is_static(result.type):
        fill(w, w.new_array(result), 0)
    else:
        raise CannotEmitError(f"polyir has no poison of type {result.type}")


def _array_pragmas(w: CWriter, value: Value) -> None:
    w.code.pragmas(w.pragmas.of_array(value, w.array(value)))


def sizes_given(w: CWriter, op: Op) -> list[Expr]:
    """Return the sizes of an op's result, whose dynamic sizes are the op's operands."""
    given, shape = iter(op.operands), shape_of(op.results[0].type)
    return [w.index(next(given)) if size == DYNAMIC else constant(size) for size in shape]


def _allocate(w: CWriter, op: Op) -> None:
    w.new_array(op.results[0], sizes_given(w, op))
    _array_pragmas(w, op.results[0])


def _buffer(w: CWriter, op: Op) -> None:
    _allocate(w, op)
    result, array, initial = op.results[0], w.array(op.results[0]), initial_contents(op)
    if initial is not None:
        values = contents_of(initial, result.type)
        if len({repr(value) for value in values}) == 1:
            fill(w, array, values[0])
        else:
            w.copy(table(w, Value(result.name + "_initial", result.type), initial), array)


def _constant_buffer(w: CWriter, op: Op) -> None:
    table(w, op.results[0], op.attributes["value"])
    _array_pragmas(w, op.results[0])


def _get_global(w: CWriter, op: Op) -> None:
    w.held[op.results[0]] = w.unit.global_array(op)
    _array_pragmas(w, op.results[0])


def _subscripts(w: CWriter, op: Op, array: Value) -> list[Expr]:
    """Return the subscripts that follow `array` among the operands of `op`."""
    return w.affine(subscript_of(op, op.operands.index(array)))


def read_at(w: CWriter, result: Value, array: CArray, subscripts: Sequence[Expr]) -> None:
    """Write a load of an element, or of the vector that starts there."""
    if result.type.element is None:
        w.define(result, cast(w.element(array, subscripts), w.number(result)).code)
    else:
        vector = w.new_array(result)
        w.copy(window(array, subscripts, vector.sizes), vector, True)


def write_at(w: CWriter, value: Value, array: CArray, subscripts: Sequence[Expr]) -> None:
    """Write a store of an element, or of the vector that starts there."""
    if value.type.element is None:
        w.store(array, subscripts, w.scalar(value))
    else:
        vector = w.array(value)
        w.copy(vector, window(array, subscripts, vector.sizes), True)


def _access(w: CWriter, op: Op) -> None:
    (effect,) = op.effects() or []
    assert effect.value is not None
    transfer = read_at if op.has(LOAD) else write_at
    transfer(w, effect.value, w.array(effect.memref), _subscripts(w, op, effect.memref))


def _atomic_update(w: CWriter, op: Op) -> None:
    array, subscripts = w.array(op.operands[1]), _subscripts(w, op, op.operands[1])
    read_at(w, op.results[0], array, subscripts)
    old, kind = w.scalar(op.results[0]), reduction_kind(op.attributes["kind"])
    new = w.let("updated", old.number, combined(w, kind, old, w.scalar(op.operands[0])))
    w.store(array, subscripts, new)


def _copy(w: CWriter, op: Op) -> None:
    w.copy(w.array(op.operands[0]), w.array(op.operands[1]))


def _size(w: CWriter, op: Op) -> None:
    sizes, axis = w.array(op.operands[0]).sizes, w.index(op.operands[1])
    if not axis.atoms and 0 <= axis.constant < len(sizes):
        size = sizes[axis.constant]
        w.let_index(op.results[0], w.indices.code(size), w.indices.span(size))
        return
    tests = [w.indices.test(axis.shifted(-k), True) for k in range(len(sizes))]
    code = "".join([f"{t} ? {w.indices.code(n)} : " for t, n in zip(tests, sizes, strict=True)])
    w.held[op.results[0]] = w.let(op.results[0].name, LONG, code + "0")


def _rank(w: CWriter, op: Op) -> None:
    w.held[op.results[0]] = literal(len(w.array(op.operands[0]).sizes), LONG)


def nothing(_w: CWriter, _op: Op) -> None:
    """Write nothing, for an op that is only a hint or a handle."""


RULES: dict[str, Rule] = by_name(
    ("arith.constant index.constant index.bool.constant", _constant),
    ("ub.poison", _poison),
    ("memref.alloc memref.alloca tensor.empty", _allocate),
    ("memref.get_global", _get_global),
    ("affine.load memref.load affine.vector_load vector.load", _access),
    ("affine.store memref.store affine.vector_store vector.store", _access),
    ("memref.atomic_rmw", _atomic_update),
    ("memref.copy", _copy),
    ("memref.dim tensor.dim", _size),
    ("memref.rank", _rank),
    ("hls.dataflow.buffer", _buffer),
    ("hls.dataflow.const_buffer", _constant_buffer),
    ("memref.dealloc affine.prefetch hls.axi.bundle", nothing),
    ("hcl.create_op_handle hcl.create_loop_handle", nothing),
    ("allo.create_op_handle allo.create_loop_handle", nothing),
)
