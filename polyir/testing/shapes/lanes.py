"""Unrolled statements: one tree in several lanes, with its operands shuffled."""

from __future__ import annotations

from polyir.testing.builder import Buffer, ProgramText, Shape, is_float, is_sequential

_FLOAT_OPS = ("addf", "mulf", "subf")
_INTEGER_OPS = ("addi", "addi", "muli", "subi", "xori")

# A leaf is an array with a distance, or a value; a node is an op with two operands.
_Tree = tuple[Buffer, int] | str | tuple[str, "_Tree", "_Tree"]


def _tree(b: ProgramText, arrays: list[Buffer], depth: int) -> _Tree:
    choose = b.choose
    if depth and choose.chance(75):
        names = _FLOAT_OPS if is_float(b.element) else _INTEGER_OPS
        left = _tree(b, arrays, depth - 1)
        return choose.pick(names), left, left if choose.chance(10) else _tree(b, arrays, depth - 1)
    if choose.chance(80):
        return choose.pick(arrays), choose.pick((0, 0, 0, 1))
    return b.value(b.element) if choose.chance(50) else ""


def _cell(array: Buffer, index: int) -> str:
    return f"{array.name}[{'0, ' * (len(array.shape) - 1)}{index % array.shape[-1]}] : {array.type}"


def _lane(b: ProgramText, tree: _Tree, lane: int, made: dict[_Tree, str]) -> str:
    choose = b.choose
    if isinstance(tree, str):
        return tree or b.constant(b.element)
    if tree not in made and len(tree) == 2:
        made[tree] = b.define(f"affine.load {_cell(tree[0], lane + tree[1])}")
    elif tree not in made and len(tree) == 3:
        operands = [_lane(b, each, lane, made) for each in tree[1:]]
        if choose.chance(5 if tree[0].startswith("sub") else 50):
            operands.reverse()
        is_flagged = b.element == "i64" and tree[0] != "xori" and choose.chance(50)
        flags = " overflow<nsw>" if is_flagged else ""
        shared = b.element if choose.chance(8) else None
        made[tree] = b.define(f"arith.{tree[0]} {', '.join(operands)}{flags} : {b.element}", shared)
    return made[tree]


def lanes(b: ProgramText) -> None:
    """Add stores to neighbouring elements, each of one copy of an expression tree."""
    choose = b.choose
    arrays = [each for each in b.scope.arrays if each.element == b.element and each.shape]
    if not arrays:
        return
    target = choose.pick(arrays)
    tree, order = _tree(b, arrays, 3), list(range(min(target.shape[-1], choose.pick((2, 4, 4)))))
    stores: list[str] = []
    is_delayed = choose.chance(60)
    while order:
        lane = order.pop(choose.below(len(order)) if choose.chance(30) else 0)
        stores.append(f"affine.store {_lane(b, tree, lane, {})}, {_cell(target, lane)}")
        if not is_delayed:
            b.emit(stores.pop())
        if choose.chance(10):
            b.update()
    for store in stores:
        b.emit(store)


SHAPES = (Shape(lanes, 2, ("slp",), False, is_sequential),)
