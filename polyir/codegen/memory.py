"""The rules that write constants, and the ops on memrefs, tensors, vectors and streams."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import product as combinations

from polyir.affine.expr import FLOORDIV, ZERO, Expr, combine, constant
from polyir.codegen import arrays
from polyir.codegen.arithmetic import combined
from polyir.codegen.arrays import ONE, CArray, CStream, product, row_major, shape_of, times
from polyir.codegen.numbers import LONG, CannotEmitError, Scalar, cast, literal
from polyir.codegen.unit import MAX_SPLAT, contents_of, initialiser
from polyir.codegen.writer import CWriter, Rule
from polyir.dialects.arith.ops import reduction_kind
from polyir.dialects.hls.ops import initial_contents
from polyir.dialects.memref.ops import subscript_of
from polyir.dialects.memref.view_rules import axis_groups, kept_axes
from polyir.dialects.memref.views import permuted_axes, slice_parts
from polyir.ir.attributes import RUNTIME, Attribute
from polyir.ir.core import Op, Value
from polyir.ir.literals import number_of
from polyir.ir.traits import LOAD
from polyir.ir.types import DYNAMIC, VECTOR
from polyir.ir.verify import integers_of


def _fill(w: CWriter, array: CArray, number: int | float) -> None:
    with w.each(array.sizes) as at:
        w.store(array, at, literal(number, array.element))


def _table(w: CWriter, value: Value, contents: Attribute) -> CArray:
    name, element = w.code.names.fresh(value.name), w.number(value)
    array = arrays.laid_out(name, element, value.type, lambda _: ZERO)
    if not array.dims:
        raise CannotEmitError("a constant needs a static shape, and no strides")
    numbers = contents_of(contents, value.type)
    if len(numbers) == 1 and math.prod(array.dims) > MAX_SPLAT:
        w.code.declare(name, f"static {element} {name}{arrays.brackets(array.dims)}")
        _fill(w, array, numbers[0])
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
        _table(w, result, attribute)
        return
    number, found = w.number(result), number_of(attribute, result.type)
    if found is None:
        raise CannotEmitError(f"polyir cannot read this constant of type {result.type}")
    w.held[result] = literal(found, number)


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
            _fill(w, array, values[0])
        else:
            w.copy(_table(w, Value(result.name + "_initial", result.type), initial), array)


def _constant_buffer(w: CWriter, op: Op) -> None:
    _table(w, op.results[0], op.attributes["value"])
    _array_pragmas(w, op.results[0])


def _get_global(w: CWriter, op: Op) -> None:
    w.held[op.results[0]] = w.unit.global_array(op)
    _array_pragmas(w, op.results[0])


def _subscripts(w: CWriter, op: Op, array: Value) -> list[Expr]:
    """Return the subscripts that follow `array` among the operands of `op`."""
    return w.affine(subscript_of(op, op.operands.index(array)))


def _window(array: CArray, corner: Sequence[Expr], sizes: Sequence[Expr]) -> CArray:
    """Return a view of the elements from `corner` on, along the last axes."""
    first = len(array.sizes) - len(sizes)
    if first < 0:
        raise CannotEmitError("the vector has more axes than the memref")
    corner = [*corner, *[ZERO] * (len(array.sizes) - len(corner))]
    kept = list(range(first, len(corner)))
    return _sliced(array, corner, sizes, [ONE] * len(corner), kept)


def _sliced(
    array: CArray, corner: Sequence[Expr], sizes: Sequence[Expr], steps: list[Expr], kept: list[int]
) -> CArray:
    def axes(subscripts: Sequence[Expr]) -> Sequence[Expr]:
        assert array.axes is not None
        found = list(corner)
        for axis, subscript in zip(kept, subscripts, strict=True):
            found[axis] = found[axis].plus(times(subscript, steps[axis]))
        return array.axes(found)

    strides = [times(array.strides[axis], steps[axis]) for axis in kept]
    offset = array.address(corner)
    return replace(array, sizes=sizes, offset=offset, strides=strides, axes=array.axes and axes)


def _read(w: CWriter, result: Value, array: CArray, subscripts: Sequence[Expr]) -> None:
    if result.type.element is None:
        w.define(result, cast(w.element(array, subscripts), w.number(result)).code)
    else:
        vector = w.new_array(result)
        w.copy(_window(array, subscripts, vector.sizes), vector, True)


def _write(w: CWriter, value: Value, array: CArray, subscripts: Sequence[Expr]) -> None:
    if value.type.element is None:
        w.store(array, subscripts, w.scalar(value))
    else:
        vector = w.array(value)
        w.copy(vector, _window(array, subscripts, vector.sizes), True)


def _access(w: CWriter, op: Op) -> None:
    (effect,) = op.effects() or []
    assert effect.value is not None
    transfer = _read if op.has(LOAD) else _write
    transfer(w, effect.value, w.array(effect.memref), _subscripts(w, op, effect.memref))


def _atomic_update(w: CWriter, op: Op) -> None:
    array, subscripts = w.array(op.operands[1]), _subscripts(w, op, op.operands[1])
    _read(w, op.results[0], array, subscripts)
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


def _cast(w: CWriter, op: Op) -> None:
    array, shape = w.array(op.operands[0]), op.results[0].type.shape
    if shape is not None:
        pairs = zip(array.sizes, shape, strict=False)
        array = replace(array, sizes=[old if n == DYNAMIC else constant(n) for old, n in pairs])
    w.held[op.results[0]] = array


def _slice_parts(w: CWriter, op: Op) -> list[list[Expr]]:
    symbols = {f"s{k}": w.index(operand) for k, operand in enumerate(op.operands[1:])}
    return [[each.substitute(symbols) for each in part] for part in slice_parts(op)]


def _subview(w: CWriter, op: Op) -> None:
    kept, (offsets, sizes, steps) = kept_axes(op), _slice_parts(w, op)
    if kept is None:
        raise CannotEmitError("the types do not tell which axes this subview keeps")
    source = w.array(op.operands[0])
    w.held[op.results[0]] = _sliced(source, offsets, [sizes[k] for k in kept], steps, kept)


def _reinterpret(w: CWriter, op: Op) -> None:
    (offset,), sizes, strides = _slice_parts(w, op)
    source = w.array(op.operands[0])
    w.held[op.results[0]] = replace(source, sizes=sizes, offset=offset, strides=strides, axes=None)


def _groups(op: Op) -> list[list[int]]:
    groups = axis_groups(op)
    if groups is None:
        raise CannotEmitError("polyir cannot read its reassociation, the groups of axes")
    return groups


def _collapse(w: CWriter, op: Op) -> None:
    source, sizes, strides = w.array(op.operands[0]), list[Expr](), list[Expr]()
    for group in _groups(op):
        moving = [axis for axis in group if source.sizes[axis] != ONE] or group
        sizes.append(product([source.sizes[axis] for axis in group]))
        strides.append(source.strides[moving[-1]])
    w.held[op.results[0]] = replace(source, sizes=sizes, strides=strides, axes=None)


def _expand(w: CWriter, op: Op) -> None:
    source, shape = w.array(op.operands[0]), shape_of(op.results[0].type)
    sizes, strides = [constant(size) for size in shape], [ONE] * len(shape)
    if "static_output_shape" in op.attributes:
        sizes = _mixed(w, op, "static_output_shape", op.operands[1:])
    for axis, group in enumerate(_groups(op)):
        for open_axis in [k for k in group if sizes[k] == constant(DYNAMIC)]:
            known = product([sizes[k] for k in group if k != open_axis])
            sizes[open_axis] = combine(FLOORDIV, source.sizes[axis], known)
        for k, stride in zip(group, row_major([sizes[k] for k in group]), strict=True):
            strides[k] = times(stride, source.strides[axis])
    w.held[op.results[0]] = replace(source, sizes=sizes, strides=strides, axes=None)


def _transpose(w: CWriter, op: Op) -> None:
    source, kept = w.array(op.operands[0]), permuted_axes(op)
    sizes, rank = [source.sizes[axis] for axis in kept], len(source.sizes)
    w.held[op.results[0]] = _sliced(source, [ZERO] * rank, sizes, [ONE] * rank, kept)


def _mixed(w: CWriter, op: Op, name: str, operands: Sequence[Value]) -> list[Expr]:
    given = iter(operands)
    return [w.index(next(given)) if n == RUNTIME else constant(n) for n in integers_of(op, name)]


def _position(w: CWriter, op: Op, indices: Sequence[Value]) -> list[Expr]:
    """Return where an op extracts or inserts. Only a vector's position has static entries."""
    if "static_position" in op.attributes:
        return _mixed(w, op, "static_position", indices)
    return [w.index(index) for index in indices]


def _extract(w: CWriter, op: Op) -> None:
    _read(w, op.results[0], w.array(op.operands[0]), _position(w, op, op.operands[1:]))


def _insert(w: CWriter, op: Op) -> None:
    source, position = w.array(op.operands[1]), _position(w, op, op.operands[2:])
    target = w.new_array(op.results[0], source.sizes)
    w.copy(source, target, op.results[0].type.kind == VECTOR)
    _write(w, op.operands[0], target, position)


def _broadcast(w: CWriter, op: Op) -> None:
    source, target = w.get(op.operands[0]), w.new_array(op.results[0])
    with w.each(target.sizes, True) as at:
        if isinstance(source, CArray):
            own = zip(at[len(at) - len(source.sizes) :], source.sizes, strict=True)
            subscripts = [ZERO if size == ONE else index for index, size in own]
            w.store(target, at, w.element(source, subscripts))
        else:
            w.store(target, at, w.scalar(op.operands[0]))


def _from_elements(w: CWriter, op: Op) -> None:
    target = w.new_array(op.results[0])
    positions = combinations(*map(range, shape_of(op.results[0].type)))
    for position, operand in zip(positions, op.operands, strict=True):
        w.store(target, [constant(k) for k in position], w.scalar(operand))


def _shuffle(w: CWriter, op: Op) -> None:
    target, sources = w.new_array(op.results[0]), [w.array(operand) for operand in op.operands]
    lanes = [w.element(a, [constant(k)]) for a in sources for k in range(a.sizes[0].constant)]
    for position, lane in enumerate(integers_of(op, "mask")):
        w.store(target, [constant(position)], lanes[lane])


def _new_stream(w: CWriter, op: Op) -> None:
    found = arrays.stream_of(op.results[0].type)
    if found is None:
        raise CannotEmitError(f"HLS C++ has no type for {op.results[0].type}")
    name, depth = w.code.names.fresh(op.results[0].name), op.attributes.get("depth")
    w.code.declare(name, f"hls::stream<{found[0]}> {name}")
    w.code.pragmas(w.pragmas.of_stream(name, depth.value if depth else found[1]))
    w.held[op.results[0]] = CStream(name, found[0])


def _stream(w: CWriter, op: Op) -> CStream:
    found = w.get(op.operands[0])
    if not isinstance(found, CStream):
        raise CannotEmitError(f"{op.operands[0].name} is not a stream")
    return found


def _read_stream(w: CWriter, op: Op) -> None:
    stream = _stream(w, op)
    item = Scalar(f"{stream.name}.read()", stream.element)
    if op.results:
        w.define(op.results[0], cast(item, w.number(op.results[0])).code, is_pure=False)
    else:
        w.code.say(item.code + ";")


def _write_stream(w: CWriter, op: Op) -> None:
    stream = _stream(w, op)
    w.code.say(f"{stream.name}.write({cast(w.scalar(op.operands[1]), stream.element).code});")


def _forward(w: CWriter, op: Op) -> None:
    w.held[op.results[0]] = w.get(op.operands[-1])


def _nothing(_w: CWriter, _op: Op) -> None:
    """Write nothing, for an op that is only a hint or a handle."""


RULES: dict[str, Rule] = {
    name: rule
    for names, rule in (
        ("arith.constant", _constant),
        ("memref.alloc memref.alloca tensor.empty", _allocate),
        ("memref.get_global", _get_global),
        ("affine.load memref.load affine.vector_load vector.load", _access),
        ("affine.store memref.store affine.vector_store vector.store", _access),
        ("memref.atomic_rmw", _atomic_update),
        ("memref.copy", _copy),
        ("memref.dim tensor.dim", _size),
        ("memref.rank", _rank),
        ("memref.cast memref.memory_space_cast tensor.cast", _cast),
        ("memref.subview", _subview),
        ("memref.reinterpret_cast", _reinterpret),
        ("memref.collapse_shape", _collapse),
        ("memref.expand_shape", _expand),
        ("memref.transpose", _transpose),
        ("vector.extract tensor.extract", _extract),
        ("vector.insert tensor.insert", _insert),
        ("vector.broadcast vector.splat", _broadcast),
        ("vector.from_elements tensor.from_elements", _from_elements),
        ("vector.shuffle", _shuffle),
        ("hls.dataflow.buffer", _buffer),
        ("hls.dataflow.const_buffer", _constant_buffer),
        ("hls.dataflow.stream", _new_stream),
        ("hls.dataflow.stream_read", _read_stream),
        ("hls.dataflow.stream_write", _write_stream),
        ("hls.axi.port hls.axi.pack", _forward),
        ("memref.dealloc affine.prefetch hls.axi.bundle", _nothing),
        ("hcl.create_op_handle hcl.create_loop_handle", _nothing),
        ("allo.create_op_handle allo.create_loop_handle", _nothing),
    )
    for name in names.split()
}
