"""What `fold` removes, and near misses: constants, twins, single trips and local scratch arrays."""

from __future__ import annotations

from polyir.testing.builder import Buffer, ProgramText, Shape, is_float, is_sequential

_ON_INTEGERS = ("addi", "subi", "muli", "andi", "ori", "xori", "minui", "maxsi")
_ON_FLOATS = ("addf", "subf", "mulf", "divf", "maximumf", "minnumf")
_FLOATS = ("0.0", "-0.0", "1.0", "0.1", "-3.0", "1.0e-40", "3.0e38")


def _operand(b: ProgramText) -> str:
    if b.choose.chance(35):
        return b.value(b.element)
    if is_float(b.element):
        return b.define(f"arith.constant {b.choose.pick(_FLOATS)} : {b.element}")
    return b.constant(b.element, b.choose.pick((0, 1, -1, 5, 63, -64)))


def repeated_op(b: ProgramText) -> None:
    """Add an op on values that are often constants, and then the same op or nearly the same."""
    names = _ON_FLOATS if is_float(b.element) else _ON_INTEGERS
    name, left, right = b.choose.pick(names), _operand(b), _operand(b)
    for _ in range(2):
        b.define(f"arith.{name} {left}, {right} : {b.element}", b.element)
        b.body(1)
        if b.choose.chance(40):
            left, right = right, left
        name = b.choose.pick(names) if b.choose.chance(20) else name


def single_trip(b: ProgramText) -> None:
    """Add a loop that carries a value through one iteration, or through none or two."""
    choose, iv, carried, result = b.choose, b.fresh("%i"), b.fresh(), b.fresh()
    start, step = b.expression() if choose.chance(50) else "1", choose.between(1, 3)
    end = f"{start} + {choose.pick((1, 1, step, step, 0, step + 1))}"
    lower, upper, is_affine = b.applied("map", [start]), b.applied("map", [end]), choose.chance(60)
    if is_affine:
        upper = f"min {b.applied('map', [end, '3'])}" if choose.chance(25) else upper
        header = f"affine.for {iv} = {lower} to {upper} step {step}"
    else:
        lower, upper = b.define(f"affine.apply {lower}"), b.define(f"affine.apply {upper}")
        header = f"scf.for {iv} = {lower} to {upper} step {b.constant('index', step)}"
    carrying = f"iter_args({carried} = {b.value(b.element)}) -> {b.element}"
    with b.block(f"{result} = {header} {carrying}") as scope:
        scope.trips *= 2
        scope.dims += [iv] if is_affine else []
        b.offer(carried, b.element)
        b.body()
        b.emit(f"{'affine' if is_affine else 'scf'}.yield {b.value(b.element)} : {b.element}")
    b.offer(result, b.element)


def reload(b: ProgramText) -> None:
    """Store an element, and load it again after some statements that may overwrite it."""
    array = b.array()
    cell = b.cell(array)
    b.emit(f"affine.store {b.value(array.element)}, {cell}")
    b.statements(0, 2)
    if b.choose.chance(30):
        with b.block(f"affine.for {b.fresh('%i')} = 0 to 2"):
            b.define(f"affine.load {cell}", array.element)
            b.body(1)
    b.define(f"affine.load {cell}", array.element)
    b.update()


def scratch(b: ProgramText) -> None:
    """Add a small local array, or a choice of two, which later statements may or may not read."""
    made = [Buffer("", (2,), b.element) for _ in range(1 + b.choose.chance(30))]
    made = [each._replace(name=b.define(f"memref.alloca() : {each.type}")) for each in made]
    for array in made:
        for index in (0, 1):
            b.emit(f"affine.store {b.value(b.element)}, {array.name}[{index}] : {array.type}")
    if len(made) == 2:
        test = b.define(f"arith.cmpi slt, {b.index()}, {b.constant('index', 2)} : index")
        picked = b.define(f"arith.select {test}, {made[0].name}, {made[1].name} : {made[0].type}")
        made.append(made[0]._replace(name=picked))
    b.scope.arrays += made
    b.statements(1, 3)


SHAPES = (
    Shape(repeated_op, 2, ("fold",), True),
    Shape(single_trip, 2, ("fold",), True),
    Shape(reload, 2, ("fold",), True),
    Shape(scratch, 2, ("fold", "merge-if"), True, is_sequential),
)
