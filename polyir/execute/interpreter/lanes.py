"""The transfers and reductions of vectors that translated code calls."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import Any

from polyir.execute.interpreter.memory import Memref, Tensor, as_loaded, require_inside


def lane_addresses(
    memref: Memref,
    corner: list[int],
    lanes: Iterable[Sequence[int]],
    axes: list[int | None],
    checked: list[int],
    mask: Tensor | None,
    mask_axes: list[int],
) -> list[int | None]:
    """Return where each lane of a `Transfer` lies in the memref's data; None if it is skipped."""
    found: list[int | None] = []
    for lane in lanes:
        indices = [int(index) for index in corner]
        for axis, step in zip(axes, lane, strict=True):
            if axis is not None:
                indices[axis] += step
        is_beyond = any(indices[axis] >= memref.sizes[axis] for axis in checked)
        if is_beyond or (mask is not None and not mask.at([lane[k] for k in mask_axes])):
            found.append(None)
        else:
            require_inside(memref, indices)
            found.append(memref.offset + sum(map(int.__mul__, memref.strides, indices)))
    return found


def gathered(memref: Memref, addresses: list[int | None], padding: Any) -> list[Any]:
    """Return the elements at these addresses, with the padding for each None."""
    return as_loaded([padding if each is None else memref.data[each] for each in addresses])


def scatter(memref: Memref, addresses: list[int | None], vector: Tensor) -> None:
    """Write each lane that has an address."""
    for address, item in zip(addresses, vector.items, strict=True):
        if address is not None:
            memref.data[address] = item


def folded(step: Callable[[Any, Any], Any], first: list[Any], vector: Tensor) -> Any:
    """Return the result of folding the numbers in `first`, and then the lanes."""
    return reduce(step, first + vector.items)
