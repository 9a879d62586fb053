"""Loads, stores and copies, and more names for the same memory."""

from __future__ import annotations

from polyir.testing.builder import Buffer, ProgramScope, ProgramText, Shape, is_float, is_sequential


def load(b: ProgramText) -> None:
    """Add an `affine.load`."""
    array = b.array()
    b.define(f"affine.load {b.cell(array)}", array.element)


def store(b: ProgramText) -> None:
    """Add an `affine.store`."""
    array = b.array()
    b.emit(f"affine.store {b.value(array.element)}, {b.cell(array)}")


def plain_access(b: ProgramText) -> None:
    """Add a `memref.load` or `memref.store` whose indices come from `affine.apply`."""
    array = b.array()
    maps = [b.applied("map", [b.subscript(size)]) for size in array.shape]
    indices = ", ".join([b.define(f"affine.apply {each}") for each in maps])
    cell = f"{array.name}[{indices}] : {array.type}"
    if b.choose.chance(50):
        b.emit(f"memref.store {b.value(array.element)}, {cell}")
    else:
        b.define(f"memref.load {cell}", array.element)


def _global(b: ProgramText, shape: tuple[int, ...], constant: bool) -> Buffer:
    symbol, array = b.fresh("@table"), Buffer("", shape, b.element)
    numbers = [b.choose.below(8) + (0.5 if is_float(b.element) else 0) for _ in range(array.size)]
    rows = [numbers[k : k + shape[-1]] for k in range(0, array.size, shape[-1])]
    contents = f"dense<{numbers if len(shape) == 1 else rows}>"
    op = "memref.global constant" if constant else "memref.global"
    b.declarations.append(f"{op} {symbol} : {array.type} = {contents}")
    return array._replace(name=b.define(f"memref.get_global {symbol} : {array.type}"))


def _copy(b: ProgramText, source: Buffer, target: Buffer) -> None:
    b.emit(f"memref.copy {source.name}, {target.name} : {source.type} to {target.type}")


def copy(b: ProgramText) -> None:
    """Add a `memref.copy`. One side is new, since a copy that overlaps is undefined."""
    array = b.array()
    if b.choose.chance(50):
        _copy(b, _global(b, array.shape, True), array)
        return
    local = Buffer("", array.shape, array.element)
    local = local._replace(name=b.define(f"memref.alloca() : {local.type}"))
    _copy(b, array, local)
    b.scope.arrays.append(local)


def global_array(b: ProgramText) -> None:
    """Add a writable global, and bring it into scope."""
    b.scope.arrays.append(_global(b, (4,), False))


def _whole_arrays(scope: ProgramScope) -> list[Buffer]:
    return [
        a for a in scope.arrays if not (a.layout or a.only_cell or a.is_dynamic) and a.size >= 4
    ]


def view(b: ProgramText) -> None:
    """Add a subview, a cast or a collapsed view of a memref in scope."""
    source = b.choose.recent(_whole_arrays(b.scope))
    offset, stride = b.choose.below(2), b.choose.between(1, 2)
    seen = Buffer("", (2,), source.element, f"strided<[{stride}], offset: {offset}>")
    if len(source.shape) == 2:
        seen = Buffer("", (source.size,), source.element)
        op = f"collapse_shape {source.name} [[0, 1]] : {source.type} into"
    elif b.choose.chance(25):
        op = f"reinterpret_cast {source.name} to offset: [{offset}], sizes: [2]"
        op += f", strides: [{stride}] : {source.type} to"
    else:
        op = f"subview {source.name}[{offset}] [2] [{stride}] : {source.type} to"
    b.scope.arrays.append(seen._replace(name=b.define(f"memref.{op} {seen.type}")))


SHAPES = (
    Shape(load, 5, ("merge-if",)),
    Shape(store, 2),
    Shape(ProgramText.update, 2),
    Shape(plain_access, 2, fits=is_sequential),
    Shape(copy, 3, ("merge-if",), fits=is_sequential),
    Shape(view, 3, fits=lambda scope: bool(_whole_arrays(scope))),
    Shape(global_array, 1, fits=is_sequential),
)
