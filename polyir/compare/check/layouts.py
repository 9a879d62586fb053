"""Chooses the offset and the strides that the type of a memref argument leaves open."""

from __future__ import annotations

from polyir.execute.interpreter import memory
from polyir.ir.attributes import RUNTIME
from polyir.ir.types import Type


def is_open(type_: Type) -> bool:
    """Return whether a type has a strided layout with a dynamic offset or stride."""
    return type_.layout is not None and RUNTIME in (type_.layout.listed or ())


def spread_out(type_: Type, sizes: list[int], gap: int) -> memory.Memref:
    """Return an unfilled array of a type that `is_open`, with `gap` added to each `?`.

    Without a gap it is contiguous if the type allows that. An even gap also transposes it.
    """
    assert type_.layout is not None
    *stated, start = [None if each == RUNTIME else each for each in type_.layout.listed or ()]
    offset, strides = gap if start is None else start, memory.row_major(sizes)
    if gap or any(a not in (None, b) for a, b in zip(stated, strides, strict=True)):
        strides, axes = [each or 0 for each in stated], range(len(stated))
        for axis in axes if gap and gap % 2 == 0 else reversed(axes):
            if stated[axis] is None:  # It steps over all the axes so far, so no two elements meet.
                low, high = memory.reach(sizes, strides)
                strides[axis] = high - low + 1 + gap
    return memory.allocate_at(offset, sizes, strides)
