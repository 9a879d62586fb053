"""More names for one array: views, casts, and memrefs that pass through other ops."""

from __future__ import annotations

import math
import re
from collections.abc import Callable

from polyir.testing.builder import Buffer, ProgramText, Shape, is_sequential

_STRIDED = re.compile(r"strided<\[([\d, ]+)\], offset: (\d+)>")


def _placement(array: Buffer) -> tuple[list[int], int] | None:
    """Return the strides and the offset of an array, or None unless its type tells them."""
    if found := _STRIDED.fullmatch(array.layout):
        return [int(each) for each in found[1].split(",")], int(found[2])
    strides = [math.prod(array.shape[axis + 1 :]) for axis in range(len(array.shape))]
    return None if array.layout or array.is_dynamic else (strides, 0)


def _strided(strides: list[int], offset: object) -> str:
    return f"strided<{strides}, offset: {offset}>"


def _named(b: ProgramText, text: str, array: Buffer) -> Buffer:
    return array._replace(name=b.define(f"{text} {array.type}"))


def _cast(b: ProgramText, source: Buffer) -> Buffer:
    if b.choose.chance(30) and source.layout != "1":
        unranked = f"memref<*x{source.element}>"
        name = b.define(f"memref.cast {source.name} : {source.type} to {unranked}")
        return _named(b, f"memref.cast {name} : {unranked} to", source)
    other = source._replace(is_dynamic=not source.is_dynamic)
    return _named(b, f"memref.cast {source.name} : {source.type} to", other)


def _other_space(b: ProgramText, source: Buffer) -> Buffer | None:
    text = f"memref.memory_space_cast {source.name} : {source.type} to"
    return None if source.layout else _named(b, text, source._replace(layout="1"))


def _subview(b: ProgramText, source: Buffer) -> Buffer | None:
    if (placement := _placement(source)) is None:
        return None
    choose, (strides, offset) = b.choose, placement
    steps = [choose.between(1, 2) for _ in source.shape]
    starts = [choose.below(min(size, 3)) for size in source.shape]
    sizes = [len(range(*each)) for each in zip(starts, source.shape, steps, strict=True)]
    offset += sum(start * stride for start, stride in zip(starts, strides, strict=True))
    strides = [step * stride for step, stride in zip(steps, strides, strict=True)]
    is_computed = choose.chance(25)
    offsets = ", ".join(b.constant("index", n) if is_computed else str(n) for n in starts)
    first = 1 if len(sizes) == 2 and sizes[0] == 1 and sizes[1] != 1 and choose.chance(60) else 0
    layout = _strided(strides[first:], "?" if is_computed else offset)
    seen = Buffer("", tuple(sizes[first:]), source.element, layout)
    return _named(
        b, f"memref.subview {source.name}[{offsets}] {sizes} {steps} : {source.type} to", seen
    )


def _transpose(b: ProgramText, source: Buffer) -> Buffer | None:
    if (placement := _placement(source)) is None or len(source.shape) != 2:
        return None
    seen = source._replace(
        shape=source.shape[::-1], layout=_strided(placement[0][::-1], placement[1])
    )
    return _named(
        b, f"memref.transpose {source.name} (d0, d1) -> (d1, d0) : {source.type} to", seen
    )


def _regrouped(b: ProgramText, source: Buffer) -> Buffer | None:
    if source.layout or source.is_dynamic or source.size % 2:
        return None
    if len(source.shape) == 2:
        text = f"memref.collapse_shape {source.name} [[0, 1]] : {source.type} into"
        return _named(b, text, source._replace(shape=(source.size,)))
    seen = source._replace(shape=(2, source.size // 2))
    if b.choose.chance(40):
        text = f"to offset: [0], sizes: {[*seen.shape]}, strides: {[seen.shape[1], 1]}"
        return _named(b, f"memref.reinterpret_cast {source.name} {text} : {source.type} to", seen)
    text = f"[[0, 1]] output_shape {[*seen.shape]} : {source.type} into"
    return _named(b, f"memref.expand_shape {source.name} {text}", seen)


def _chosen(b: ProgramText, source: Buffer) -> Buffer:
    alike = [a.name for a in b.scope.arrays if a._replace(name="") == source._replace(name="")]
    other = b.choose.pick([source.name, *alike])
    test = b.define(f"arith.cmpi slt, {b.index()}, {b.constant('index')} : index")
    if b.choose.chance(50):
        return _named(b, f"arith.select {test}, {source.name}, {other} :", source)
    header = f"affine.if {b.applied('set', [b.expression() + ' >= 0'])}"
    dialect, header = b.choose.pick((("scf", f"scf.if {test}"), ("affine", header)))
    name = b.define(f"{header} -> ({source.type}) {{")
    for each, closing in ((source.name, "} else {"), (other, "}")):
        b.emit(f"  {dialect}.yield {each} : {source.type}")
        b.emit(closing)
    return source._replace(name=name)


def _carried(b: ProgramText, source: Buffer) -> Buffer:
    name, inner = b.fresh(), source._replace(name=b.fresh())
    carried = f"iter_args({inner.name} = {source.name}) -> ({source.type})"
    with b.block(f"{name} = affine.for {b.fresh('%i')} = 0 to 2 {carried}"):
        if b.choose.chance(50):
            b.update(inner)
        b.emit(f"affine.yield {inner.name} : {source.type}")
    return source._replace(name=name)


def _returned(b: ProgramText, source: Buffer) -> Buffer:
    callee = b.fresh("@same")
    with b.function(f"private {callee}(%p: {source.type}) -> {source.type}"):
        b.emit(f"return %p : {source.type}")
    return _named(b, f"func.call {callee}({source.name}) : ({source.type}) ->", source)


def _boxed(b: ProgramText, source: Buffer) -> Buffer:
    """Store the memref itself in another, and load it back."""
    type_, dialect = f"memref<{source.type}>", b.choose.pick(("memref", "affine"))
    cell = f"{b.define(f'memref.alloca() : {type_}')}[] : {type_}"
    b.emit(f"{dialect}.store {source.name}, {cell}")
    return source._replace(name=b.define(f"{dialect}.load {cell}"))


_WAYS: tuple[Callable[[ProgramText, Buffer], Buffer | None], ...] = (
    _cast, _subview, _subview, _subview, _regrouped, _regrouped, _transpose, _transpose,
    _other_space, _chosen, _chosen, _carried, _returned, _boxed, _boxed,
)  # fmt: skip


def alias_of(b: ProgramText, array: Buffer) -> Buffer:
    """Add one or two ops that give another name to the array or a part of it, and return that."""
    for _ in range(1 + b.choose.chance(40)):
        array = b.choose.pick(_WAYS)(b, array) or _cast(b, array)
    return array


def alias(b: ProgramText) -> None:
    """Bring another name for an array into scope, and perhaps write through it."""
    b.scope.arrays.append(alias_of(b, b.array()))
    if b.choose.chance(50):
        b.update()


SHAPES = (Shape(alias, 5, ("merge-if", "slp"), fits=is_sequential),)
