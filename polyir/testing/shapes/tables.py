"""Local arrays that are filled with constants, with escapes, reads and writes in between."""

from __future__ import annotations

from polyir.testing.builder import Buffer, ProgramText, Shape, Variety, is_float, is_sequential
from polyir.testing.shapes.aliases import alias_of
from polyir.testing.shapes.calls import call
from polyir.testing.shapes.dialects.opaque import touch


def _fill_by_loop(b: ProgramText, table: Buffer, updates: bool) -> None:
    iv, element = b.fresh("%i"), table.element
    with b.block(f"affine.for {iv} = 0 to {table.size}"):
        cell = f"{table.name}[{iv}] : {table.type}"
        if updates:
            value = b.define(f"affine.load {cell}")
        elif is_float(element):
            value = b.constant(element)
        else:
            value = b.define(f"arith.index_cast {iv} : index to {element}")
        product = f"arith.mul{'f' if is_float(element) else 'i'} {value}, {b.constant(element)}"
        b.emit(f"affine.store {b.define(f'{product} : {element}')}, {cell}")


def _store(b: ProgramText, table: Buffer, index: object) -> None:
    b.emit(f"affine.store {b.constant(table.element)}, {table.name}[{index}] : {table.type}")


def _disturb(b: ProgramText, table: Buffer) -> None:
    way = b.choose.below(7)
    if b.oddly(35):
        b.update(alias_of(b, table))
    elif b.variety is Variety.ANY and b.choose.chance(15):
        touch(b, table)
    elif way == 0:
        b.define(f"affine.load {b.cell(table)}", table.element)
    elif way == 1:
        _store(b, table, b.choose.below(table.size))
    elif way == 2:
        _fill_by_loop(b, table, True)
    elif way == 3:
        with b.block(f"affine.if {b.applied('set', [b.expression() + ' >= 0'])}"):
            _store(b, table, b.choose.below(table.size))
    elif way == 4:
        arrays, b.scope.arrays = b.scope.arrays, [table]
        call(b)
        b.scope.arrays = arrays
    elif way == 5:
        b.update(table)
    else:
        _fill_by_loop(b, table, False)


def table(b: ProgramText) -> None:
    """Add a local array, fill it with constants, perhaps disturb it, and read it."""
    made = Buffer("", (b.choose.between(2, 4),), b.element)
    kind = b.choose.pick(("alloca", "alloc"))
    made = made._replace(name=b.define(f"memref.{kind}() : {made.type}"))
    early = alias_of(b, made) if b.oddly(25) else None
    if b.choose.chance(50):
        _fill_by_loop(b, made, False)
    else:
        first = b.choose.below(made.size)
        for index in range(made.size):
            _store(b, made, (first + index) % made.size)
    for _ in range(b.choose.below(4)):
        _disturb(b, made)
    if early is not None:
        b.update(early)
    if b.oddly(30):
        b.define(f"memref.load {b.indexed(made, [b.choose.below(made.size)])}", made.element)
    else:
        b.define(f"affine.load {b.cell(made)}", made.element)
    b.update()
    if kind == "alloc":
        b.emit(f"memref.dealloc {made.name} : {made.type}")
    elif b.choose.chance(50):
        b.scope.arrays.append(made)


SHAPES = (Shape(table, 2, ("lift-arrays",), fits=is_sequential),)
