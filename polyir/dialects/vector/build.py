"""Typed constructors for the vector ops of one axis."""

from __future__ import annotations

from polyir.dialects.vector.ops import (
    VECTOR_BROADCAST,
    VECTOR_EXTRACT,
    VECTOR_FROM_ELEMENTS,
    VECTOR_SHUFFLE,
)
from polyir.ir.attributes import integer_array
from polyir.ir.core import Value
from polyir.ir.editing.builder import OpBuilder
from polyir.ir.types import VECTOR, shaped


def from_lanes(builder: OpBuilder, lanes: tuple[Value, ...]) -> Value:
    """Insert a `vector.from_elements`, or a `vector.broadcast` if all lanes are one value."""
    type_ = shaped(VECTOR, (len(lanes),), lanes[0].type)
    if len(set(lanes)) == 1:
        return builder.value(VECTOR_BROADCAST, lanes[:1], type_, name="%v")
    return builder.value(VECTOR_FROM_ELEMENTS, lanes, type_, name="%v")


def extract(builder: OpBuilder, vector: Value, lane: int) -> Value:
    """Insert a `vector.extract` of one lane."""
    position = {"static_position": integer_array([lane])}
    return builder.value(VECTOR_EXTRACT, (vector,), vector.type.scalar(), position, "%v")


def shuffle(builder: OpBuilder, first: Value, second: Value, mask: list[int]) -> Value:
    """Insert a `vector.shuffle`."""
    type_ = shaped(VECTOR, (len(mask),), first.type.scalar())
    return builder.value(
        VECTOR_SHUFFLE, (first, second), type_, {"mask": integer_array(mask)}, "%v"
    )
