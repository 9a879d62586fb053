"""Tensors defined element by element, with writes in them and before their reads."""

from __future__ import annotations

from polyir.testing.builder import ProgramScope, ProgramText, Shape, is_sequential

_SIZE = 4


def _generate(b: ProgramText, earlier: list[tuple[str, str]]) -> tuple[str, str]:
    extent = b.constant("index", _SIZE) + " " if b.choose.chance(30) else ""
    name, index = b.fresh(), b.fresh("%i")
    type_ = f"tensor<{'?' if extent else _SIZE}x{b.element}>"
    b.emit(f"{name} = tensor.generate {extent}{{")
    b.emit(f"^bb0({index}: index):")
    with b.region():
        array, element = b.array(), b.value(b.element)
        if b.choose.chance(70) and array.element == b.element:
            sizes = [b.constant("index", size) for size in array.shape]
            cell = ", ".join([b.define(f"arith.remui {index}, {size} : index") for size in sizes])
            if array.shape[0] >= _SIZE and len(sizes) == 1:
                cell = index
            element = b.define(f"memref.load {array.name}[{cell}] : {array.type}", b.element)
        if earlier and b.choose.chance(80):
            source, source_type = b.choose.recent(earlier)
            mirrored = b.define(f"arith.subi {b.constant('index', _SIZE - 1)}, {index} : index")
            read = b.define(f"tensor.extract {source}[{mirrored}] : {source_type}")
            element = b.mix(read, b.element)
        if b.choose.chance(10):
            b.update()
        b.emit(f"tensor.yield {element} : {b.element}")
    b.emit(f"}} : {type_}")
    return name, type_


def _read(b: ProgramText, name: str, type_: str) -> None:
    if b.choose.chance(25):
        size = b.define(f"tensor.dim {name}, {b.constant('index', 0)} : {type_}")
        index = b.define(f"arith.subi {size}, {b.constant('index', 1)} : index")
    else:
        index = b.define(f"affine.apply {b.applied('map', [b.subscript(_SIZE)])}")
    b.define(f"tensor.extract {name}[{index}] : {type_}", b.element)
    if b.choose.chance(70):
        b.update()


def elementals(b: ProgramText) -> None:
    """Add a few `tensor.generate` ops that may read one another, and reads of them."""
    tensors: list[tuple[str, str]] = []
    for _ in range(b.choose.between(1, 3)):
        tensors.append(_generate(b, tensors))
        if b.choose.chance(25):
            b.statement()
    for _ in range(b.choose.between(1, 2)):
        name, type_ = b.choose.recent(tensors)
        if b.choose.chance(15):  # The tensor escapes whole.
            value, index = b.value(b.element), b.constant("index", 1)
            name = b.define(f"tensor.insert {value} into {name}[{index}] : {type_}")
        if b.choose.chance(60):
            _read(b, name, type_)
            continue
        iv = b.fresh("%i")
        with b.block(f"affine.for {iv} = 0 to {_SIZE}") as scope:
            scope.dims.append(iv)
            scope.extents[iv] = range(_SIZE)
            _read(b, name, type_)


def _has_room(scope: ProgramScope) -> bool:
    return is_sequential(scope) and scope.trips <= 16


SHAPES = (Shape(elementals, 1, ("inline-elementals",), nests=True, fits=_has_room),)
