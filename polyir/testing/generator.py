"""Whole programs, made of the shapes in one table."""

from __future__ import annotations

from collections.abc import Collection

from polyir.testing.builder import Array, Builder
from polyir.testing.choices import Choices
from polyir.testing.shapes import arithmetic as shapes_arithmetic
from polyir.testing.shapes import calls as shapes_calls
from polyir.testing.shapes import elementals as shapes_elementals
from polyir.testing.shapes import guards as shapes_guards
from polyir.testing.shapes import lanes as shapes_lanes
from polyir.testing.shapes import loops as shapes_loops
from polyir.testing.shapes import lowered as shapes_lowered
from polyir.testing.shapes import maps as shapes_maps
from polyir.testing.shapes import memory as shapes_memory
from polyir.testing.shapes import splitting as shapes_splitting
from polyir.testing.shapes import tables as shapes_tables
from polyir.testing.shapes import twins as shapes_twins

SHAPES = (
    *shapes_memory.SHAPES,
    *shapes_arithmetic.SHAPES,
    *shapes_calls.SHAPES,
    *shapes_elementals.SHAPES,
    *shapes_guards.SHAPES,
    *shapes_loops.SHAPES,
    *shapes_lowered.SHAPES,
    *shapes_maps.SHAPES,
    *shapes_splitting.SHAPES,
    *shapes_lanes.SHAPES,
    *shapes_twins.SHAPES,
    *shapes_tables.SHAPES,
)
_ELEMENTS = ("i32", "i32", "i32", "i64", "i8", "i7", "i24", "f32", "f64")
_ARRAY_SHAPES = ((4,), (4,), (6,), (2, 3))
_FAVOUR = 2


def generate(choose: Choices, passes: Collection[str] = ()) -> str:
    """A valid program, in which the shapes that provoke `passes` are more frequent."""
    shapes = [
        shape._replace(weight=shape.weight * _FAVOUR) if {*shape.provokes} & {*passes} else shape
        for shape in SHAPES
    ]
    element, shape = choose.pick(_ELEMENTS), choose.pick(_ARRAY_SHAPES)
    b = Builder(choose, shapes, element, budget=choose.between(4, 10))
    arrays = [Array(name, shape, element) for name in ("%a", "%b")[: choose.between(1, 2)]]
    symbols = ["%n", "%m"][: 1 + choose.chance(25)]
    promise = " {llvm.noalias}" if choose.chance(25) else ""
    parameters = [f"{array.name}: {array.type}{promise}" for array in arrays]
    parameters += [f"{name}: index" for name in symbols]
    with b.function(f"@main({', '.join(parameters)}) -> {element}") as scope:
        scope.arrays, scope.symbols = arrays, symbols
        b.statements(2, 5)
        b.emit(f"return {b.value(element)} : {element}")
    return "\n".join(b.aliases + b.declarations) + "\n"


def numbered_program(seed: int, number: int, passes: Collection[str] = ()) -> str:
    return generate(Choices.seeded(seed, number), passes)
