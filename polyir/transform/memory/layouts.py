"""Another shape, or another order of axes, for a local array. Every access follows."""

from __future__ import annotations

import math
from collections.abc import Callable

from polyir.affine.expr import FLOORDIV, MOD, ZERO, Expr, combine, constant
from polyir.analysis.values.to_affine_map import is_spellable
from polyir.dialects.directives.partitions import partition_of
from polyir.dialects.directives.storage import memory_space
from polyir.dialects.memref import build as memref
from polyir.ir.core import EffectKind, Op, Value, describe_op
from polyir.ir.traits import AFFINE_OPERANDS, ALLOCATION
from polyir.ir.types import MEMREF, shaped
from polyir.transform.editor import LoopEditor
from polyir.transform.errors import TransformError
from polyir.transform.memory.windows import element_subscript


def reshape(editor: LoopEditor, array: Value, shape: tuple[int, ...]) -> Value:
    """Give a local array another shape, in row-major order, and return the new array.

    a = alloc 2x6;  a[i, j]    ->    a = alloc 12;  a[6*i + j]
    """
    old = static_shape(array)
    if min(shape, default=1) < 1 or math.prod(shape) != math.prod(old):
        raise TransformError(
            f"the new shape does not have the {math.prod(old)} elements of the old"
        )

    def moved(_user: Op, subscripts: list[Expr]) -> list[Expr]:
        address, found = ZERO, list[Expr]()
        for size, index in zip(old, subscripts, strict=True):
            address = address.scaled(size).plus(index)
        for axis, size in enumerate(shape):
            index = combine(FLOORDIV, address, constant(math.prod(shape[axis + 1 :])))
            found.append(combine(MOD, index, constant(size)) if axis else index)
        return found

    return relaid(editor, array, shape, moved)


def transpose(editor: LoopEditor, array: Value, order: list[int]) -> Value:
    """Put the axes of a local array in this order, and return the new array.

    a = alloc 2x6;  a[i, j]    ->    a = alloc 6x2;  a[j, i]
    """
    old = static_shape(array)
    if sorted(order) != list(range(len(old))):
        raise TransformError(f"the layout does not list each axis of {array.name} once")
    return relaid(
        editor, array, tuple([old[k] for k in order]), lambda _, at: [at[k] for k in order]
    )


def static_shape(array: Value) -> tuple[int, ...]:
    """Return the shape of a local array. Raises TransformError unless it can be given another."""
    if array.op is None or not array.op.has(ALLOCATION):
        raise TransformError(f"{array.name} is not local, so others rely on its layout")
    if array.op.operands or array.type.layout is not None or memory_space(array.type):
        raise TransformError(f"{array.name} has a dynamic size, a layout or a memory space")
    if partition_of(array) is not None:
        raise TransformError(f"{array.name} is partitioned already")
    return array.type.shape or ()


def is_release(op: Op) -> bool:
    """Return whether `op` only frees an array."""
    return [effect.kind for effect in op.effects() or ()] == [EffectKind.FREE]


def relaid(
    editor: LoopEditor,
    array: Value,
    shape: tuple[int, ...],
    moved: Callable[[Op, list[Expr]], list[Expr]],
) -> Value:
    """Replace a local array by one of this shape. `moved` gives each access its new subscripts."""
    old, element = array.op, array.type.element
    assert old is not None
    assert element is not None
    type_ = shaped(MEMREF, shape, element)
    new = memref.like(editor.before(old), old, type_)
    for user in array.users():
        if is_release(user):
            editor.rewriter.set_operands(user, new.results)
            continue
        subscript = element_subscript(user) if user.has(AFFINE_OPERANDS) else None
        if subscript is None or (not user.results and user.operands[0] is array):
            raise TransformError(f"{describe_op(user)} relies on the layout of {array.name}")
        subscripts = moved(user, editor.model.results(subscript))
        if not is_spellable(subscripts):
            raise TransformError(f"a subscript of {describe_op(user)} is not affine")
        editor.redirect(user, new.results[0], subscripts)
    editor.rewriter.erase(old)
    return new.results[0]
