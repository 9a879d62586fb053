"""What the verifiers of the views require: that lists, ranks and sizes agree with the types."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from math import prod
from typing import Final

from polyir.affine.expr import Expr
from polyir.affine.notation.mlir import positional
from polyir.dialects.syntax.type_rules import require_same_array, require_same_element, sizes_agree
from polyir.ir.attributes import RUNTIME
from polyir.ir.core import Op
from polyir.ir.types import DYNAMIC, INDEX, INDEX_KIND, INTEGER, MEMREF, Type, shaped
from polyir.ir.verify import affine_attribute_of, insist, integers_of, require

SLICE_PARTS: Final = ("static_offsets", "static_sizes", "static_strides")


def kept_axes(op: Op) -> list[int] | None:
    """Return the source's axes that a subview keeps, or None if its types do not tell.

    Which axis of size 1 is kept makes no difference: its only index is 0.
    """
    shape = op.results[0].type.shape or ()
    kept: list[int] = []
    for axis, size in enumerate(integers_of(op, "static_sizes")):
        if len(kept) < len(shape) and shape[len(kept)] == (DYNAMIC if size == RUNTIME else size):
            kept.append(axis)
        elif size != 1:
            return None
    return kept if len(kept) == len(shape) else None


def axis_groups(op: Op) -> list[list[int]] | None:
    """Return the groups of axes that an op collapses or expands, or None if they are unreadable."""
    listing = op.attributes["reassociation"].value
    if not isinstance(listing, list):
        return None
    groups = [group.integers() for group in listing]
    return None if None in groups else groups


def _ranked_shape(op: Op, is_result: bool) -> tuple[int, ...]:
    type_ = (op.results if is_result else op.operands)[0].type
    require(op, type_.kind == MEMREF, f"cannot work on {type_}")
    insist(op, type_.shape is not None, f"needs a ranked memref, not {type_}")
    return type_.shape or ()


def _shapes(op: Op) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Return the shapes of the source and the result, which must have one element type."""
    require_same_element(op, op.operands[0].type, op.results[0].type)
    return _ranked_shape(op, False), _ranked_shape(op, True)


def _listed_shape(op: Op, name: str) -> tuple[int, ...]:
    sizes = integers_of(op, name)
    insist(op, all(size >= 0 or size == RUNTIME for size in sizes), "has a negative size")
    return tuple([DYNAMIC if size == RUNTIME else size for size in sizes])


def _require_listed_shape(op: Op, name: str) -> None:
    fits = sizes_agree(_listed_shape(op, name), _ranked_shape(op, True))
    insist(op, fits, f"has sizes that are not those of {op.results[0].type}")


def _placement(type_: Type) -> list[int | None]:
    """Return the stride of each axis and then the offset, RUNTIME for `?`, or None if unknown."""
    shape, layout = type_.shape or (), type_.layout
    if layout is None:
        rests = [shape[axis + 1 :] for axis in range(len(shape))]
        return [*[RUNTIME if DYNAMIC in rest else prod(rest) for rest in rests], 0]
    return [None] * (len(shape) + 1) if layout.listed is None else [*layout.listed]


def _promised(type_: Type) -> list[int | None]:
    """Return the strides and the offset, with None for each that the type leaves open."""
    return [None if entry == RUNTIME else entry for entry in _placement(type_)]


def _is_placed(op: Op, expected: Sequence[int | None]) -> bool:
    """Return False if the result's type promises other strides or another offset than these.

    Later stages take the type at its word. RUNTIME is a value that no type can promise.
    """
    type_ = op.results[0].type
    sizes = [*(type_.shape or ()), DYNAMIC]
    triples = zip(sizes, _promised(type_), expected, strict=True)
    return 0 in sizes or all(size == 1 or None in (a, b) or a == b for size, a, b in triples)


def _require_placed(op: Op, expected: Sequence[int | None]) -> None:
    message = f"gives other strides or another offset than those of {op.results[0].type}"
    insist(op, _is_placed(op, expected), message)


def _scaled(stride: int | None, factor: int) -> int | None:
    if stride is None:
        return None if factor else 0
    return RUNTIME if stride and factor and RUNTIME in (stride, factor) else stride * factor


def _slice_placement(op: Op, kept: list[int]) -> list[int | None]:
    *strides, offset = _placement(op.operands[0].type)
    steps, starts = integers_of(op, "static_strides"), integers_of(op, "static_offsets")
    terms = [offset, *map(_scaled, strides, starts)]
    known = [term for term in terms if term is not None]
    start = RUNTIME if RUNTIME in known else sum(known) if known == terms else None
    return [*[_scaled(strides[axis], steps[axis]) for axis in kept], start]


def check_cast(op: Op) -> None:
    """Require two types that one array could have."""
    require_same_array(op)
    source, result = op.operands[0].type, op.results[0].type
    if source.shape is not None and result.shape is not None and 0 not in source.shape:
        _require_placed(op, _promised(source))
        fits = _unstrided_map(source) == _unstrided_map(result)
        insist(op, fits, "can change only the strides and the offset of a layout")


def _unstrided_map(type_: Type) -> tuple[Expr, ...] | None:
    layout = type_.layout
    return layout.results if layout is not None and layout.listed is None else None


def check_subview(op: Op) -> None:
    """Require a slice of each axis, and a result of its sizes, less some that are 1."""
    source, result = _shapes(op)
    lengths = {len(integers_of(op, name)) for name in SLICE_PARTS}
    # Until MLIR 14, the last axes could be left out.
    require(op, len(lengths) > 1 or min(lengths) >= len(source), "needs a slice of each axis")
    insist(op, lengths == {len(source)}, "needs an offset, a size and a stride for each axis")
    sizes = _listed_shape(op, "static_sizes")
    kept = kept_axes(op)
    fits = kept is not None or sizes_agree(sizes, result)
    insist(op, fits, f"has sizes that are not those of {op.results[0].type}")
    if kept is not None:
        _require_placed(op, _slice_placement(op, kept))


def check_reinterpret_cast(op: Op) -> None:
    """Require one offset, and the result's sizes with a stride for each."""
    require_same_element(op, op.operands[0].type, op.results[0].type)
    rank = len(_ranked_shape(op, True))
    fits = [len(integers_of(op, name)) for name in SLICE_PARTS] == [1, rank, rank]
    insist(op, fits, "needs one offset, and a size and a stride for each axis")
    _require_listed_shape(op, "static_sizes")
    given = integers_of(op, "static_strides") + integers_of(op, "static_offsets")
    # Old versions let the type have no layout, whatever the operands.
    is_placed = _is_placed(op, [None if entry == RUNTIME else entry for entry in given])
    require(op, is_placed, "has other strides or another offset than its type")


def _check_groups(op: Op, few: tuple[int, ...], many: tuple[int, ...]) -> None:
    require(op, axis_groups(op) is not None, "needs lists of axes as 'reassociation'")
    groups = axis_groups(op) or []
    in_order = [axis for group in groups for axis in group] == list(range(len(many)))
    fits = len(groups) == len(few) and all(groups) and (in_order or not few)
    insist(op, fits, f"needs the axes 0 to {len(many) - 1} in order, in {len(few)} group(s)")
    insist(op, bool(few) or set(many) <= {1}, "needs sizes of 1 to match a memref of rank 0")
    for size, group in zip(few, groups, strict=True):
        sizes = [many[axis] for axis in group]
        fits = size == DYNAMIC or DYNAMIC in sizes or size == prod(sizes)
        insist(op, fits, f"needs the sizes of the axes {group} to multiply to {size}")


def check_collapse(op: Op) -> None:
    """Require a group of the source's axes for each axis of the result."""
    source, result = _shapes(op)
    _check_groups(op, result, source)
    insist(op, "static_output_shape" not in op.attributes, "takes no 'output_shape'")
    *strides, offset = _placement(op.operands[0].type)
    expected: list[int | None] = []
    for group in axis_groups(op) or []:
        axes = [axis for axis in group if source[axis] != 1]
        is_known = bool(axes) and (len(axes) == 1 or source[axes[-1]] != DYNAMIC)
        expected.append(strides[axes[-1]] if is_known else None)
        for outer, inner in pairwise(axes if 0 not in source else []):
            span = _scaled(strides[inner], _as_entry(source[inner]))
            is_open = source[outer] == DYNAMIC or {span, strides[outer]} & {None, RUNTIME}
            fits = bool(is_open) or span == strides[outer]
            insist(op, fits, f"needs the axes {group} to be contiguous")
    _require_placed(op, [*expected, offset])


def _as_entry(size: int) -> int:
    return RUNTIME if size == DYNAMIC else size


def check_expand(op: Op) -> None:
    """Require a group of the result's axes for each axis of the source, and a way to size them."""
    source, result = _shapes(op)
    _check_groups(op, source, result)
    expected = [*[None] * len(result), _placement(op.operands[0].type)[-1]]
    for group, stride in zip(axis_groups(op) or [], _placement(op.operands[0].type), strict=False):
        for axis in reversed(group):
            expected[axis], stride = stride, _scaled(stride, _as_entry(result[axis]))
    _require_placed(op, expected)
    if "static_output_shape" in op.attributes:
        _require_listed_shape(op, "static_output_shape")
        return
    for group in axis_groups(op) or []:
        unknown = [result[axis] for axis in group].count(DYNAMIC)
        insist(op, unknown <= 1, "needs an 'output_shape' for several dynamic sizes in a group")


def check_transpose(op: Op) -> None:
    """Require a permutation of the source's axes, which gives the result's shape."""
    source, result = _shapes(op)
    permutation = affine_attribute_of(op, "permutation")
    axes = [positional("d", axis) for axis in range(len(source))]
    is_onto = all(axis in permutation.results for axis in axes)
    fits = is_onto and len(permutation.results) == len(permutation.names) == len(axes)
    insist(op, fits, "needs a permutation of its source's axes")
    order = [axes.index(axis) for axis in permutation.results]
    sizes, placement = tuple([source[axis] for axis in order]), _placement(op.operands[0].type)
    insist(op, sizes_agree(sizes, result), f"does not give the shape of {op.results[0].type}")
    _require_placed(op, [placement[axis] for axis in (*order, -1)])


def check_byte_view(op: Op) -> None:
    """Require a row of bytes, and an operand for each dynamic size of the result."""
    element = op.operands[0].type.element
    is_bytes = len(_ranked_shape(op, False)) == 1 and element is not None and element.key == "i8"
    insist(op, is_bytes, "needs a source with one axis of i8")
    source = _promised(op.operands[0].type)
    insist(op, source[0] in (1, None), "needs a source whose bytes are contiguous")
    fits = len(op.operands) == 2 + _ranked_shape(op, True).count(DYNAMIC)
    insist(op, fits, "needs an operand for each dynamic size")
    _require_placed(op, _placement(shaped(MEMREF, op.results[0].type.shape, INDEX)))


def check_reshape(op: Op) -> None:
    """Require a row of integers with a size for each axis of the result."""
    source, sizes, result = [value.type for value in op.operands + op.results]
    require_same_element(op, source, result)
    is_row = sizes.kind == MEMREF and len(sizes.shape or ()) == 1
    has_integers = sizes.element is not None and bool(sizes.element.kind & (INTEGER | INDEX_KIND))
    insist(op, is_row and has_integers, "needs its sizes in a memref with one axis of integers")
    fits = result.shape is None or sizes.shape == (len(result.shape),)
    insist(op, fits, f"needs a size for each axis of {result}")
    insist(op, source.layout is None and result.layout is None, "needs the identity layout")
