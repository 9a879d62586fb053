"""Asking for an array to be split into banks."""

from __future__ import annotations

from polyir.analysis.memory.aliasing import is_allocated, view_of
from polyir.analysis.values.loop_view import user_name
from polyir.dialects.directives.partitions import (
    Partition,
    divides,
    fitted,
    partition_of,
    set_partition,
)
from polyir.dialects.directives.storage import interface_mode
from polyir.ir.core import Op, Value
from polyir.ir.editing.rewriter import Rewriter
from polyir.ir.types import MEMREF
from polyir.transform.errors import TransformError


def partition(rewriter: Rewriter, array: Value, wanted: Partition, replaces: bool = False) -> None:
    """Mark an array with a partition.

    An axis that `wanted` does not split keeps the split that it has, unless `wanted` splits none at
    all, or `replaces` them.

    %a: memref<8xf32>    ->    %a: memref<8xf32> {hls.partition = "cyclic:4"}
    """
    shape = array.type.shape or ()
    splits = fitted(wanted, len(shape))
    if not splits:
        raise TransformError(f"{array.name} has no axis")
    for split, size in zip(splits, shape, strict=True):
        if size < 0 and split.kind in ("block", "complete"):
            raise TransformError(f"a {split.kind} partition needs a static size")
    if any(map(divides, splits)) and interface_mode(array) == "m_axi":
        raise TransformError(f"{array.name} is an m_axi port, which has no banks; try buffer_at")
    set_partition(rewriter, array, splits if replaces else _added(partition_of(array), splits))


def _added(old: Partition | None, new: Partition) -> Partition:
    """Return the splits of `new`, with those of `old` on the axes that it leaves alone."""
    if old is None or all(split.kind == "none" for split in new):
        return new
    return tuple([was if now.kind == "none" else now for was, now in zip(old, new, strict=True)])


def named_arrays(function: Op) -> list[tuple[str, Value]]:
    """Return the arguments, the local arrays and the globals, each under each of its names."""
    named = [(value.name, value) for value in function.entry().arguments]
    for value in [result for op in function.walk() for result in op.results]:
        view = view_of(value)
        if view is not None and view.source is None:
            named += [("@" + view.symbol, value), (value.name, value)]
        elif is_allocated(value):
            named.append((value.name, value))
    return [(each, value) for each, value in named if value.type.kind == MEMREF]


def arrays_called(function: Op, name: str) -> list[Value]:
    """Return the arrays that have this name, with or without its `%` or `@`."""
    wanted = user_name(name.lstrip("@"))
    return [v for each, v in named_arrays(function) if user_name(each.lstrip("@")) == wanted]


def find_arrays(function: Op, name: str) -> list[Value]:
    """Return the arrays that are called `name`. Raises TransformError if there is none."""
    found = arrays_called(function, name)
    if not found:
        listed = ", ".join(dict.fromkeys([each for each, _ in named_arrays(function)])) or "none"
        raise TransformError(f"no array is called {name!r}; there are {listed}")
    return found
