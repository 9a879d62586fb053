"""The rules that write views, which only rewrite subscripts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from polyir.affine.expr import FLOORDIV, ZERO, Expr, combine, constant
from polyir.codegen.arrays import ONE, CArray, product, row_major, shape_of, times
from polyir.codegen.numbers import CannotEmitError
from polyir.codegen.writer import CWriter, Rule, by_name
from polyir.dialects.memref.view_rules import axis_groups, kept_axes
from polyir.dialects.memref.views import permuted_axes, slice_parts
from polyir.ir.attributes import RUNTIME
from polyir.ir.core import Op, Value
from polyir.ir.types import DYNAMIC
from polyir.ir.verify import integers_of


def window(array: CArray, corner: Sequence[Expr], sizes: Sequence[Expr]) -> CArray:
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


def _cast(w: CWriter, op: Op) -> None:
    array, shape = w.array(op.operands[0]), op.results[0].type.shape
    if shape is not None:
        pairs = zip(array.sizes, shape, strict=False)
        array = replace(array, sizes=[old if n == DYNAMIC else constant(n) for old, n in pairs])
    w.held[op.results[0]] = array


def slice_of(w: CWriter, op: Op) -> list[list[Expr]]:
    """Return the offsets, the sizes and the steps of a subview or a reinterpreting cast."""
    symbols = {f"s{k}": w.index(operand) for k, operand in enumerate(op.operands[1:])}
    return [[each.substitute(symbols) for each in part] for part in slice_parts(op)]


def _subview(w: CWriter, op: Op) -> None:
    kept, (offsets, sizes, steps) = kept_axes(op), slice_of(w, op)
    if kept is None:
        raise CannotEmitError("the types do not tell which axes this subview keeps")
    source = w.array(op.operands[0])
    w.held[op.results[0]] = _sliced(source, offsets, [sizes[k] for k in kept], steps, kept)


def _reinterpret(w: CWriter, op: Op) -> None:
    (offset,), sizes, strides = slice_of(w, op)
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
        sizes = mixed(w, op, "static_output_shape", op.operands[1:])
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


def mixed(w: CWriter, op: Op, name: str, operands: Sequence[Value]) -> list[Expr]:
    """Return the list that an attribute gives, with `operands` for its run-time entries."""
    given = iter(operands)
    return [w.index(next(given)) if n == RUNTIME else constant(n) for n in integers_of(op, name)]


def _forward(w: CWriter, op: Op) -> None:
    w.held[op.results[0]] = w.get(op.operands[-1])


def _assume_alignment(w: CWriter, op: Op) -> None:
    for result in op.results:
        w.held[result] = w.get(op.operands[0])


RULES: dict[str, Rule] = by_name(
    ("memref.assume_alignment", _assume_alignment),
    ("memref.cast memref.memory_space_cast tensor.cast", _cast),
    ("memref.subview", _subview),
    ("memref.reinterpret_cast", _reinterpret),
    ("memref.collapse_shape", _collapse),
    ("memref.expand_shape", _expand),
    ("memref.transpose", _transpose),
    ("hls.axi.port hls.axi.pack", _forward),
)
