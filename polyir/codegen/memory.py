"""The ops on memrefs, tensors, vectors and streams, and constants."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import product as combinations

from polyir.affine.expr import FLOORDIV, ZERO, Expr, combine, constant
from polyir.codegen.arithmetic import combined
from polyir.codegen.arrays import (
    Array,
    Stream,
    brackets,
    laid_out,
    product,
    row_major,
    shape_of,
    stream_of,
    times,
)
from polyir.codegen.numbers import LONG, Scalar, UnsupportedError, cast, literal
from polyir.codegen.unit import contents_of, initialiser
from polyir.codegen.writer import Rule, Writer
from polyir.dialects.arith.ops import reduction_kind
from polyir.dialects.memref.views import kept_axes, slice_parts
from polyir.ir.attributes import RUNTIME, AffineAttribute, Attribute
from polyir.ir.core import AFFINE_OPERANDS, Application, Op, Value
from polyir.ir.literals import number_of
from polyir.ir.types import DYNAMIC, VECTOR
from polyir.ir.verify import affine_attribute_of, integers_of


def _table(w: Writer, value: Value, contents: Attribute) -> Array:
    name, element = w.code.names.fresh(value.name), w.number(value)
    array = laid_out(name, element, value.type, lambda _: ZERO)
    if not array.dims:
        raise UnsupportedError("a constant needs a static shape, and no strides")
    values = initialiser(contents_of(contents, value.type), element, array.dims)
    qualifier = "static" if w.unit.is_passed(value) else "static const"
    w.code.declare(name, f"{qualifier} {element} {name}{brackets(array.dims)} = {values}")
    w.held[value] = array
    return array


def _constant(w: Writer, op: Op) -> None:
    result, attribute = op.results[0], op.attributes["value"]
    if result.type.element is not None:
        _table(w, result, attribute)
        return
    number, found = w.number(result), number_of(attribute, result.type)
    if found is None:
        raise UnsupportedError(f"polyir cannot read this constant of type {result.type}")
    w.held[result] = literal(found, number)


def _partition(w: Writer, value: Value) -> None:
    for text in w.pragmas.of_array(value, w.array(value)):
        w.code.pragma(text)


def sizes_given(w: Writer, op: Op) -> list[Expr]:
    """Of a result whose dynamic sizes are the operands."""
    given, shape = iter(op.operands), shape_of(op.results[0].type)
    return [w.index(next(given)) if size == DYNAMIC else constant(size) for size in shape]


def _allocate(w: Writer, op: Op) -> None:
    w.new_array(op.results[0], sizes_given(w, op))
    _partition(w, op.results[0])


def _buffer(w: Writer, op: Op) -> None:
    _allocate(w, op)
    result = op.results[0]
    array, initial = (
        w.array(result),
        op.attributes.get("init_value", op.attributes.get("initValue")),
    )
    if initial is not None:
        values = contents_of(initial, result.type)
        if len({repr(value) for value in values}) == 1:
            with w.each(array.sizes) as at:
                w.store(array, at, literal(values[0], array.element))
        else:
            w.copy(_table(w, Value(result.name + "_initial", result.type), initial), array)


def _constant_buffer(w: Writer, op: Op) -> None:
    _table(w, op.results[0], op.attributes["value"])
    _partition(w, op.results[0])


def _get_global(w: Writer, op: Op) -> None:
    w.held[op.results[0]] = w.unit.global_array(op)
    _partition(w, op.results[0])


def _subscripts(w: Writer, op: Op, operands: tuple[Value, ...]) -> list[Expr]:
    subscript = op.attributes.get("map")
    if isinstance(subscript, AffineAttribute) and op.has(AFFINE_OPERANDS):
        return w.affine(Application(subscript, operands))
    return [w.index(operand) for operand in operands]


def _window(array: Array, corner: Sequence[Expr], sizes: Sequence[Expr]) -> Array:
    """The elements from `corner` on, along the last axes."""
    first = len(array.sizes) - len(sizes)
    if first < 0:
        raise UnsupportedError("the vector has more axes than the memref")
    corner = [*corner, *[ZERO] * (len(array.sizes) - len(corner))]
    kept = list(range(first, len(corner)))
    return _sliced(array, corner, sizes, [constant(1)] * len(corner), kept)


def _sliced(
    array: Array, corner: Sequence[Expr], sizes: Sequence[Expr], steps: list[Expr], kept: list[int]
) -> Array:
    def axes(subscripts: Sequence[Expr]) -> Sequence[Expr]:
        assert array.axes is not None
        found = list(corner)
        for axis, subscript in zip(kept, subscripts, strict=True):
            found[axis] = found[axis].plus(times(subscript, steps[axis]))
        return array.axes(found)

    strides = [times(array.strides[axis], steps[axis]) for axis in kept]
    offset = array.address(corner)
    return replace(array, sizes=sizes, offset=offset, strides=strides, axes=array.axes and axes)


def _read(w: Writer, result: Value, array: Array, subscripts: Sequence[Expr]) -> None:
    if result.type.element is None:
        number = w.number(result)
        code = cast(w.element(array, subscripts), number).code
        w.held[result] = w.let(result.name, number, code)
    else:
        vector = w.new_array(result)
        w.copy(_window(array, subscripts, vector.sizes), vector, True)


def _write(w: Writer, value: Value, array: Array, subscripts: Sequence[Expr]) -> None:
    if value.type.element is None:
        w.store(array, subscripts, w.scalar(value))
    else:
        vector = w.array(value)
        w.copy(vector, _window(array, subscripts, vector.sizes), True)


def _load(w: Writer, op: Op) -> None:
    _read(w, op.results[0], w.array(op.operands[0]), _subscripts(w, op, op.operands[1:]))


def _store(w: Writer, op: Op) -> None:
    _write(w, op.operands[0], w.array(op.operands[1]), _subscripts(w, op, op.operands[2:]))


def _update(w: Writer, op: Op) -> None:
    array, subscripts = w.array(op.operands[1]), _subscripts(w, op, op.operands[2:])
    _read(w, op.results[0], array, subscripts)
    old, kind = w.scalar(op.results[0]), reduction_kind(op.attributes["kind"])
    new = w.let("updated", old.number, combined(w, kind, old, w.scalar(op.operands[0])))
    w.store(array, subscripts, new)


def _copy(w: Writer, op: Op) -> None:
    w.copy(w.array(op.operands[0]), w.array(op.operands[1]))


def _size(w: Writer, op: Op) -> None:
    sizes, axis = w.array(op.operands[0]).sizes, w.index(op.operands[1])
    if not axis.atoms and 0 <= axis.constant < len(sizes):
        size = sizes[axis.constant]
        w.let_index(op.results[0], w.indices.code(size), w.indices.span(size))
        return
    tests = [w.indices.test(axis.shifted(-k), True) for k in range(len(sizes))]
    code = "".join([f"{t} ? {w.indices.code(n)} : " for t, n in zip(tests, sizes, strict=True)])
    w.held[op.results[0]] = w.let(op.results[0].name, LONG, code + "0")


def _rank(w: Writer, op: Op) -> None:
    w.held[op.results[0]] = literal(len(w.array(op.operands[0]).sizes), LONG)


def _cast(w: Writer, op: Op) -> None:
    array, shape = w.array(op.operands[0]), op.results[0].type.shape
    if shape is not None:
        pairs = zip(array.sizes, shape, strict=False)
        array = replace(array, sizes=[old if n == DYNAMIC else constant(n) for old, n in pairs])
    w.held[op.results[0]] = array


def _slice_parts(w: Writer, op: Op) -> list[list[Expr]]:
    symbols = {f"s{k}": w.index(operand) for k, operand in enumerate(op.operands[1:])}
    return [[each.substitute(symbols) for each in part] for part in slice_parts(op)]


def _subview(w: Writer, op: Op) -> None:
    kept, (offsets, sizes, steps) = kept_axes(op), _slice_parts(w, op)
    if kept is None:
        raise UnsupportedError("the types do not tell which axes this subview keeps")
    source = w.array(op.operands[0])
    w.held[op.results[0]] = _sliced(source, offsets, [sizes[k] for k in kept], steps, kept)


def _reinterpret(w: Writer, op: Op) -> None:
    (offset,), sizes, strides = _slice_parts(w, op)
    source = w.array(op.operands[0])
    w.held[op.results[0]] = replace(source, sizes=sizes, offset=offset, strides=strides, axes=None)


def _groups(op: Op) -> list[list[int]]:
    listing = op.attributes["reassociation"].value
    if not isinstance(listing, list):
        raise UnsupportedError("polyir cannot read the groups of axes")
    return [group.integers() or [] for group in listing]


def _collapse(w: Writer, op: Op) -> None:
    source, sizes, strides = w.array(op.operands[0]), list[Expr](), list[Expr]()
    for group in _groups(op):
        moving = [axis for axis in group if source.sizes[axis] != constant(1)] or group
        sizes.append(product([source.sizes[axis] for axis in group]))
        strides.append(source.strides[moving[-1]])
    w.held[op.results[0]] = replace(source, sizes=sizes, strides=strides, axes=None)


def _expand(w: Writer, op: Op) -> None:
    source, shape = w.array(op.operands[0]), shape_of(op.results[0].type)
    sizes, strides = [constant(size) for size in shape], [constant(1)] * len(shape)
    if "static_output_shape" in op.attributes:
        sizes = _mixed(w, op, "static_output_shape", op.operands[1:])
    for axis, group in enumerate(_groups(op)):
        for open_axis in [k for k in group if sizes[k] == constant(DYNAMIC)]:
            known = product([sizes[k] for k in group if k != open_axis])
            sizes[open_axis] = combine(FLOORDIV, source.sizes[axis], known)
        for k, stride in zip(group, row_major([sizes[k] for k in group]), strict=True):
            strides[k] = times(stride, source.strides[axis])
    w.held[op.results[0]] = replace(source, sizes=sizes, strides=strides, axes=None)


def _transpose(w: Writer, op: Op) -> None:
    source, results = w.array(op.operands[0]), affine_attribute_of(op, "permutation").results
    kept, rank = [int(result.atoms[0].key[1:]) for result in results], len(source.sizes)
    sizes = [source.sizes[axis] for axis in kept]
    w.held[op.results[0]] = _sliced(source, [ZERO] * rank, sizes, [constant(1)] * rank, kept)


def _mixed(w: Writer, op: Op, name: str, operands: Sequence[Value]) -> list[Expr]:
    given = iter(operands)
    return [w.index(next(given)) if n == RUNTIME else constant(n) for n in integers_of(op, name)]


def _extract(w: Writer, op: Op) -> None:
    position = _mixed(w, op, "static_position", op.operands[1:])
    _read(w, op.results[0], w.array(op.operands[0]), position)


def _insert(w: Writer, op: Op) -> None:
    source, is_vector = w.array(op.operands[1]), op.results[0].type.kind == VECTOR
    rest = op.operands[2:]
    position = _mixed(w, op, "static_position", rest) if is_vector else _subscripts(w, op, rest)
    target = w.new_array(op.results[0], source.sizes)
    w.copy(source, target, is_vector)
    _write(w, op.operands[0], target, position)


def _broadcast(w: Writer, op: Op) -> None:
    source, target = w.get(op.operands[0]), w.new_array(op.results[0])
    with w.each(target.sizes, True) as at:
        if isinstance(source, Array):
            own = zip(at[len(at) - len(source.sizes) :], source.sizes, strict=True)
            w.store(
                target, at, w.element(source, [ZERO if n == constant(1) else k for k, n in own])
            )
        else:
            w.store(target, at, w.scalar(op.operands[0]))


def _from_elements(w: Writer, op: Op) -> None:
    target = w.new_array(op.results[0])
    positions = combinations(*map(range, shape_of(op.results[0].type)))
    for position, operand in zip(positions, op.operands, strict=True):
        w.store(target, [constant(k) for k in position], w.scalar(operand))


def _shuffle(w: Writer, op: Op) -> None:
    target, sources = w.new_array(op.results[0]), [w.array(operand) for operand in op.operands]
    lanes = [w.element(a, [constant(k)]) for a in sources for k in range(a.sizes[0].constant)]
    for position, lane in enumerate(integers_of(op, "mask")):
        w.store(target, [constant(position)], lanes[lane])


def _new_stream(w: Writer, op: Op) -> None:
    found = stream_of(op.results[0].type)
    if found is None:
        raise UnsupportedError(f"HLS C++ has no type for {op.results[0].type}")
    name, depth = w.code.names.fresh(op.results[0].name), op.attributes.get("depth")
    w.code.declare(name, f"hls::stream<{found[0]}> {name}")
    w.code.pragma(f"stream variable={name} depth={depth.value if depth else found[1]}")
    w.held[op.results[0]] = Stream(name, found[0])


def _stream(w: Writer, op: Op) -> Stream:
    found = w.get(op.operands[0])
    if not isinstance(found, Stream):
        raise UnsupportedError(f"{op.operands[0].name} is not a stream")
    return found


def _read_stream(w: Writer, op: Op) -> None:
    stream = _stream(w, op)
    item = Scalar(f"{stream.name}.read()", stream.element)
    if op.results:
        result, number = op.results[0], w.number(op.results[0])
        w.held[result] = w.let(result.name, number, cast(item, number).code, False)
    else:
        w.code.say(item.code + ";")


def _write_stream(w: Writer, op: Op) -> None:
    stream = _stream(w, op)
    w.code.say(f"{stream.name}.write({cast(w.scalar(op.operands[1]), stream.element).code});")


def _forward(w: Writer, op: Op) -> None:
    w.held[op.results[0]] = w.get(op.operands[-1])


def _nothing(_w: Writer, _op: Op) -> None:
    """For an op that only gives a hint, or whose directive becomes a pragma elsewhere."""


# A name that ends in `?` is that of an op that polyir carries without knowing it.
_DIRECTIVES = ("create_op_handle", "create_loop_handle", "partition?", "pipeline?", "unroll?")

RULES: dict[str, Rule] = {
    name: rule
    for names, rule in (
        ("arith.constant", _constant),
        ("memref.alloc memref.alloca tensor.empty", _allocate),
        ("memref.get_global", _get_global),
        ("affine.load memref.load affine.vector_load vector.load tensor.extract", _load),
        ("affine.store memref.store affine.vector_store vector.store", _store),
        ("memref.atomic_rmw", _update),
        ("memref.copy", _copy),
        ("memref.dim tensor.dim", _size),
        ("memref.rank", _rank),
        ("memref.cast memref.memory_space_cast tensor.cast", _cast),
        ("memref.subview", _subview),
        ("memref.reinterpret_cast", _reinterpret),
        ("memref.collapse_shape", _collapse),
        ("memref.expand_shape", _expand),
        ("memref.transpose", _transpose),
        ("vector.extract", _extract),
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
        (" ".join([f"{d}.{name}" for d in ("hcl", "allo") for name in _DIRECTIVES]), _nothing),
    )
    for name in names.split()
}
