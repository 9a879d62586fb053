"""Whole programs, made of the shapes in one table."""

from __future__ import annotations

from collections.abc import Collection

from polyir.testing.builder import Buffer, ProgramText, Variety
from polyir.testing.choices import Choices
from polyir.testing.shapes import (
    aliases,
    arithmetic,
    calls,
    directed,
    elementals,
    facts,
    folding,
    guards,
    lanes,
    loops,
    lowered,
    maps,
    memory,
    operands,
    recorded,
    splitting,
    tables,
    twins,
)
from polyir.testing.shapes.dialects import fixed_point, opaque, streams, upstream
from polyir.testing.spellings import respelled_program

SHAPES = (
    *memory.SHAPES,
    *arithmetic.SHAPES,
    *calls.SHAPES,
    *elementals.SHAPES,
    *guards.SHAPES,
    *loops.SHAPES,
    *lowered.SHAPES,
    *maps.SHAPES,
    *splitting.SHAPES,
    *lanes.SHAPES,
    *twins.SHAPES,
    *tables.SHAPES,
    *folding.SHAPES,
)
_UNUSUAL_SHAPES = (
    *facts.SHAPES,
    *lowered.LOOP_SHAPES,
    *recorded.SHAPES,
    *aliases.SHAPES,
    *operands.SHAPES,
    *directed.SHAPES,
    *upstream.SHAPES,
)
_SHAPES_OF = {
    Variety.PLAIN: SHAPES,
    Variety.PORTABLE: SHAPES + _UNUSUAL_SHAPES,
    Variety.ANY: SHAPES
    + _UNUSUAL_SHAPES
    + fixed_point.SHAPES
    + upstream.NEWEST_SHAPES
    + streams.SHAPES
    + opaque.SHAPES
    + directed.FOREIGN_SHAPES,
}
_ELEMENTS = ("i32", "i32", "i32", "i64", "i8", "i7", "i24", "f32", "f64")
_ARRAY_SHAPES = ((4,), (4,), (6,), (2, 3))
_FAVOUR = 2
_THEME_WEIGHT = 25


def generate(
    choose: Choices, passes: Collection[str] = (), variety: Variety = Variety.PLAIN
) -> str:
    """Return a valid program, in which the shapes that provoke `passes` are more frequent."""
    unusual = variety is not Variety.PLAIN
    shapes = [
        shape._replace(weight=shape.weight * _FAVOUR) if {*shape.provokes} & {*passes} else shape
        for shape in _SHAPES_OF[variety]
    ]
    if unusual:  # Most faults need two rare things to meet, so each program has two themes.
        shapes += [choose.pick(shapes)._replace(weight=_THEME_WEIGHT) for _ in range(2)]
    element, shape = choose.pick(_ELEMENTS), choose.pick(_ARRAY_SHAPES)
    b = ProgramText(choose, shapes, element, choose.between(4, 10), variety)
    arrays = [Buffer(name, shape, element) for name in ("%a", "%b")[: choose.between(1, 2)]]
    symbols = ["%n", "%m"][: 1 + choose.chance(25)]
    promise = " {llvm.noalias}" if choose.chance(25) else ""
    parameters = [f"{array.name}: {array.type}{promise}" for array in arrays]
    parameters += [f"{name}: index" for name in symbols]
    with b.function(f"@main({', '.join(parameters)}) -> {element}") as scope:
        scope.arrays, scope.symbols = arrays, symbols
        b.statements(2, 5)
        b.emit(f"return {b.value(element)} : {element}")
    text = "\n".join(b.aliases + b.declarations) + "\n"
    return respelled_program(text, choose) if unusual else text


def numbered_program(
    seed: int, number: int, passes: Collection[str] = (), variety: Variety = Variety.PLAIN
) -> str:
    """Return the program that a seed, a number and the favoured passes determine."""
    return generate(Choices.seeded(seed, number), passes, variety)
