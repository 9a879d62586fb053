"""Ops that are drawn from their records: alone, on vectors, and in the lanes that slp packs."""

from __future__ import annotations

from typing import NamedTuple

from polyir.testing.builder import Buffer, ProgramScope, ProgramText, Shape, is_float, is_sequential
from polyir.testing.records import ROUNDING_MODES, DrawnOp, add_op, draw_flags, draw_op, widened

WHOLE_BYTES = ("i8", "i32", "i64", "f32", "f64")  # These lie alike in memory and in a vector.
_FLOAT_UPDATES = ("addf", "mulf", "assign", "maximumf")
_INTEGER_UPDATES = ("addi", "muli", "assign", "maxs", "minu", "ori")


class _Recipe(NamedTuple):
    """What each lane computes: an op, on recipes and on arrays at a distance from the lane."""

    op: DrawnOp
    flags: str
    operands: list[_Recipe | tuple[Buffer, int]]


def recorded_op(b: ProgramText) -> None:
    """Add any elementwise op, and a store that shows its result."""
    op = draw_op(b)
    flags = draw_flags(b, op)
    values = [b.value(b.element) for _ in op.operand_types()]
    if any(mode in flags for mode in ROUNDING_MODES):  # No tool can then fold the rounding away.
        values = [b.define(f"affine.load {b.cell(b.array())}")]
    b.offer(add_op(b, op, values, flags), b.element)
    b.update()


def _recipe(b: ProgramText, depth: int) -> _Recipe:
    choose, op = b.choose, draw_op(b)
    operands = [
        _recipe(b, depth - 1)
        if depth and choose.chance(35)
        else (b.array(), choose.pick((0, 0, 0, 1)))
        for _ in op.operand_types()
    ]
    return _Recipe(op, draw_flags(b, op), operands)


def _element(b: ProgramText, dialect: str, array: Buffer, lane: int) -> str:
    subscripts = [0] * (len(array.shape) - 1) + [lane % array.shape[-1]]
    if dialect == "memref":
        return b.indexed(array, subscripts)
    return f"{array.name}{subscripts} : {array.type}"


def _lane(b: ProgramText, dialect: str, part: _Recipe | tuple[Buffer, int], lane: int) -> str:
    if not isinstance(part, _Recipe):
        cell = _element(b, dialect, part[0], lane + part[1])
        return b.define(f"{dialect}.load {cell}", b.element if b.choose.chance(10) else None)
    values = [_lane(b, dialect, each, lane) for each in part.operands]
    op, flags = part.op, draw_flags(b, part.op) if b.choose.chance(10) else part.flags
    if b.choose.chance(5):  # The lanes look alike, but for a predicate.
        op = op._replace(predicate="ult")
    return add_op(b, op, values, flags)


def recorded_lanes(b: ProgramText) -> None:
    """Add stores to neighbouring elements, each of the same ops with almost the same flags."""
    choose = b.choose
    dialect, recipe = choose.pick(("affine", "affine", "memref")), _recipe(b, 2)
    for _ in range(1 + choose.chance(30)):  # A second group repeats the loads of the first.
        target, is_delayed, stores = b.array(), not choose.chance(25), []
        for lane in range(min(target.shape[-1], choose.pick((4, 4, 2)))):
            value = _lane(b, dialect, recipe, lane)
            stores.append(f"{dialect}.store {value}, {_element(b, dialect, target, lane)}")
            if not is_delayed:
                b.emit(stores.pop())
        for store in stores:
            b.emit(store)


def _rows(scope: ProgramScope) -> list[Buffer]:
    """Return the arrays whose elements lie in memory as those of a vector do."""
    arrays = [a for a in scope.arrays if a.element in WHOLE_BYTES and not a.only_cell]
    return [a for a in arrays if not a.layout and a.shape[-1] >= 2]


def vectors(b: ProgramText) -> None:
    """Add vector loads of two elements, any elementwise op on them, and a vector store."""
    vector = widened(b.element, 2)

    def access(verb: str) -> str:
        array = b.choose.pick(_rows(b.scope))
        subscripts = [0] * (len(array.shape) - 1) + [b.choose.below(array.shape[-1] - 1)]
        if b.choose.chance(50):
            return f"vector.{verb} {b.indexed(array, subscripts)}, {vector}"
        return f"affine.vector_{verb} {array.name}{subscripts} : {array.type}, {vector}"

    op = draw_op(b)
    values = [b.define(access("load")) for _ in op.operand_types()]
    b.emit(access(f"store {add_op(b, op, values, draw_flags(b, op), 2)},"))


def atomic_update(b: ProgramText) -> None:
    """Add a `memref.atomic_rmw`, which reads and writes though it is no load or store."""
    array, element = b.array(), b.element
    kind = b.choose.pick(_FLOAT_UPDATES if is_float(element) else _INTEGER_UPDATES)
    cell = b.indexed(array, [b.choose.below(size) for size in array.shape]).partition(" :")[0]
    types = f"({element}, {array.type}) -> {element}"
    b.define(f"memref.atomic_rmw {kind} {b.value(element)}, {cell} : {types}", element)


SHAPES = (
    Shape(recorded_op, 4),
    Shape(recorded_lanes, 6, ("slp",), fits=is_sequential),
    Shape(vectors, 1, fits=lambda scope: bool(_rows(scope))),
    Shape(atomic_update, 1, fits=is_sequential),
)
