"""The rules that write streams. A block travels as its elements, in row-major order."""

from __future__ import annotations

from polyir.affine.expr import constant
from polyir.codegen.arrays import CStream
from polyir.codegen.numbers import CannotEmitError, Scalar, cast
from polyir.codegen.writer import CWriter, Rule, by_name
from polyir.dialects.streams.records import depth_of, numbers_in
from polyir.ir.core import Op, StreamAccess, Value
from polyir.ir.types import VECTOR, Type, stream_in


def item_of(stream: Value) -> Type:
    """Return the type of what a stream, or each of an array of them, carries."""
    found = stream_in(stream.type)
    assert found is not None
    assert found.item is not None
    return found.item


def _new_stream(w: CWriter, op: Op) -> None:
    value = op.results[0]
    stream = w.stream(w.code.names.fresh(value.name), value.type, value)
    assert stream is not None
    w.code.declare(stream.name, stream.declaration())
    w.code.pragmas(w.pragmas.of_stream(stream.name, depth_of(value) * numbers_in(item_of(value))))
    w.held[value] = stream


def _accessed(w: CWriter, op: Op) -> tuple[StreamAccess, CStream]:
    """Return what `op` does, and the one stream that it does it to."""
    access = op.stream_access()
    assert access is not None
    found = w.get(access.stream)
    if not isinstance(found, CStream):
        raise CannotEmitError(f"{access.stream.name} is not a stream")
    return access, found.at(w.affine(access.subscript), w.indices)


def _read_stream(w: CWriter, op: Op) -> None:
    access, stream = _accessed(w, op)
    item, value = item_of(access.stream), access.value
    taken = Scalar(stream.read(), stream.element)
    if value is None:
        with w.each([constant(size) for size in item.shape or ()]):
            w.code.say(taken.code + ";")
    elif item.shape is None:
        w.define(value, cast(taken, w.number(value)).code, is_pure=False)
    else:
        block = w.new_array(value)
        w.code.pragmas(w.pragmas.of_array(value, block))
        with w.each(block.sizes, item.kind == VECTOR) as at:
            w.store(block, at, w.let("item", stream.element, taken.code, is_pure=False))


def _write_stream(w: CWriter, op: Op) -> None:
    access, stream = _accessed(w, op)
    assert access.value is not None
    if access.value.type.shape is None:
        w.code.say(stream.write(w.scalar(access.value)) + ";")
        return
    block = w.array(access.value)
    with w.each(block.sizes, access.value.type.kind == VECTOR) as at:
        w.code.say(stream.write(w.element(block, at)) + ";")


RULES: dict[str, Rule] = by_name(
    ("hls.dataflow.stream dataflow.stream dataflow.aofs", _new_stream),
    ("allo.stream_construct hcl.stream_construct", _new_stream),
    ("hls.dataflow.stream_read dataflow.stream_read dataflow.aofs_read", _read_stream),
    ("allo.stream_get hcl.stream_get", _read_stream),
    ("hls.dataflow.stream_write dataflow.stream_write dataflow.aofs_write", _write_stream),
    ("allo.stream_put hcl.stream_put", _write_stream),
)
