"""Typed constructors for Stream-HLS's ops on streams, and on arrays of them."""

from __future__ import annotations

from polyir.dialects.streams.stream_hls import DEFINITIONS
from polyir.ir.attributes import Attribute, identity_map, integer_attribute
from polyir.ir.core import Op, OpDefinition, Value
from polyir.ir.editing.builder import OpBuilder
from polyir.ir.types import I32, Type, stream_in, stream_type

DEFAULT_DEPTH = 2  # This is the depth of a stream in Vitis.


def type_for(item: Type) -> Type:
    """Return the type of a stream of such items. Its true depth is on the op that makes it."""
    return stream_type("!dataflow.stream", item, DEFAULT_DEPTH)


def depth_attribute(depth: int) -> dict[str, Attribute]:
    """Return the attribute by which the op that makes a stream gives its depth."""
    return {"depth": integer_attribute(depth, I32)}


def _record(stream: Type, ending: str) -> OpDefinition:
    name = ("dataflow.stream" if stream.shape is None else "dataflow.aofs") + ending
    return next(each for each in DEFINITIONS if each.name == name)


def _subscript(indices: tuple[Value, ...]) -> dict[str, Attribute]:
    return {"map": identity_map(len(indices))} if indices else {}


def new(builder: OpBuilder, type_: Type, extra: dict[str, Attribute], name: str) -> Value:
    """Insert the op that makes a stream, or an array of them."""
    return builder.value(_record(type_, ""), (), type_, extra, name)


def read(
    builder: OpBuilder, stream: Value, indices: tuple[Value, ...], extra: dict[str, Attribute]
) -> Op:
    """Insert the op that takes an item out of a stream, or out of the one at `indices`."""
    found = stream_in(stream.type)
    assert found is not None
    assert found.item is not None
    operands, attributes = (stream, *indices), extra | _subscript(indices)
    return builder.create(_record(stream.type, "_read"), operands, (found.item,), attributes)


def write(builder: OpBuilder, stream: Value, indices: tuple[Value, ...], item: Value) -> Op:
    """Insert the op that puts an item into a stream, or into the one at `indices`."""
    operands = (stream, item, *indices)
    return builder.create(_record(stream.type, "_write"), operands, (), _subscript(indices))
