"""Unusual operands of maps: results of one op, symbols that divide, and huge constants."""

from __future__ import annotations

from polyir.testing.builder import ProgramScope, ProgramText, Shape, is_float, is_sequential
from polyir.testing.conditions import TextConstraint, plus
from polyir.testing.records import converted
from polyir.testing.shapes.guards import add_guard

_HUGE = (2**31, 2**32 + 1, 2**53 + 1, 2**61, 2**62, 2**63 - 8, 2**63 - 1)
_PROVOKES = ("simplify-affine", "simplify-if", "split-loops")


def _two_indices(b: ProgramText) -> list[str]:
    first = b.define(f"affine.apply {b.applied('map', [f'({b.expression()}) mod 5'])}")
    return [first, b.index() if b.choose.chance(50) else b.constant("index")]


def result_group(b: ProgramText) -> None:
    """Add an op with two indices as `%r:2`, and ops that lead them to subscripts or bounds."""
    group, way = b.fresh("%r"), b.choose.below(3)
    if way == 0:
        callee = b.fresh("@pair")
        with b.function(f"private {callee}(%p: index, %q: index) -> (index, index)"):
            b.emit("return %q, %p : index, index")
        types = "(index, index) -> (index, index)"
        b.emit(f"{group}:2 = func.call {callee}({', '.join(_two_indices(b))}) : {types}")
    elif way == 1:
        b.emit(f"{group}:2 = arith.mulsi_extended {', '.join(_two_indices(b))} : index")
    else:
        condition = b.applied("set", [b.expression() + " >= 0"])
        b.emit(f"{group}:2 = affine.if {condition} -> (index, index) {{")
        for closing in ("} else {", "}"):
            with b.region():
                b.emit(f"affine.yield {', '.join(_two_indices(b))} : index, index")
            b.emit(closing)
    b.scope.symbols += [f"{group}#0", f"{group}#1"]
    _meet(b, f"{group}#0", f"{group}#1")


def two_roles(b: ProgramText) -> None:
    """Add ops that take one value both as a dimension and as a symbol."""
    name, array = b.choose.pick(b.scope.divisors or b.scope.symbols), b.array()
    if b.choose.chance(50):
        _meet(b, name, f"symbol({name})")
        return
    operator = b.choose.pick(("*", "mod", "floordiv")) if b.scope.divisors else "*"
    index = b.define(f"affine.apply affine_map<(d0) -> (d0 + {b.choose.below(3)})>({name})")
    subscripts = [f"({index} {operator} symbol({name})) mod {size}" for size in array.shape]
    b.update(array._replace(only_cell=", ".join(subscripts)))


def _meet(b: ProgramText, first: str, second: str) -> None:
    """Add a subscript, a guard or loop bounds in which a pass could bring two operands together."""
    choose, way = b.choose, b.choose.below(3)
    if way == 0:
        array, total = b.array(), b.applied("map", [f"{first} + {second} * {choose.between(2, 3)}"])
        index = b.define(f"affine.apply {total}")
        other = second if second.startswith("symbol") and choose.chance(50) else "0"
        subscripts = ", ".join(f"({index} + {other}) mod {size}" for size in array.shape)
        b.update(array._replace(only_cell=subscripts))
        return
    iv, array = b.fresh("%i"), b.array()
    header = f"affine.for {iv} = 0 to 6 step {choose.between(1, 2)}"
    with b.block(
        header if way == 1 else f"affine.parallel ({iv}) = (0) to ({array.shape[-1]})"
    ) as scope:
        scope.dims.append(iv)
        scope.trips *= 6
        if way == 2:  # Each iteration has its own element.
            own = "0, " * (len(array.shape) - 1) + iv
            scope.arrays, scope.in_parallel = [array._replace(only_cell=own)], True
        lower = TextConstraint(f"{iv} - {first}", choose.signed(2))
        add_guard(b, (lower, TextConstraint(f"{second} - {iv}", choose.between(0, 3))), 0)


def divisor(b: ProgramText) -> None:
    """Add a positive symbol, by which later maps multiply and divide."""
    bounded = b.applied("map", [f"({b.expression()}) mod 4 + 1"])
    name = b.define(
        f"arith.maxsi {b.define(f'affine.apply {bounded}')}, {b.constant('index', 1)} : index"
    )
    b.scope.symbols.append(name)
    b.scope.divisors.append(name)


def _huge(b: ProgramText) -> int:
    return b.choose.pick(_HUGE) * b.choose.pick((1, 1, -1))


def _huge_guard(b: ProgramText, test: TextConstraint) -> None:
    add_guard(b, (test,), 0)
    b.scope.conditions.pop()  # A later guard might multiply it out of range.


def huge_constants(b: ProgramText) -> None:
    """Add maps with constants that fit in 64 bits, though their sums and products do not."""
    choose, index = b.choose, b.index()
    for _ in range(choose.between(1, 3)):
        size = choose.pick(_HUGE)
        steps = (f"{index} * {size}", f"{index} floordiv {size}", f"{index} mod {size}")
        step = choose.pick((plus(index, _huge(b)), *steps))
        index = b.define(f"affine.apply {b.applied('map', [step])}")
    if choose.chance(50):
        _huge_guard(b, TextConstraint(index, _huge(b) if choose.chance(50) else 0))
    else:
        b.offer(converted(b, index, "index", b.element), b.element)
        b.update()


def huge_loop(b: ProgramText) -> None:
    """Add a short loop with a huge start, step or guard."""
    choose, iv = b.choose, b.fresh("%i")
    start = min(_huge(b), 2**63 - 8) if choose.chance(40) else choose.signed(2)
    step = choose.pick(_HUGE) if choose.chance(20) else choose.between(1, 3)
    end = max(min(start + 4 * step, 2**63 - 1), start)
    with b.block(f"affine.for {iv} = {start} to {end} step {step}"):
        size, other = choose.pick(_HUGE), b.index()
        tests = (
            TextConstraint(iv, -start - 1),
            TextConstraint(f"{iv} mod 3", -1),
            TextConstraint(f"{iv} - {other}", _huge(b)),
            TextConstraint(f"{iv} * {size} - {other}", 0),
            TextConstraint(f"{iv} floordiv {size} - {other} * 3", -2),
            TextConstraint(f"{other} - {iv} floordiv 4", _huge(b)),
        )
        _huge_guard(b, choose.pick(tests))


def extreme_value(b: ProgramText) -> None:
    """Add a constant at an edge of the element type."""
    width = int(b.element[1:])
    if is_float(b.element):
        infinity = {32: "0x7F800000", 64: "0x7FF0000000000000"}[width]
        value: object = b.choose.pick(("-0.0", "0.0", "1.0e+30", "1.0e-40", infinity))
    else:
        value = b.choose.pick((-1, 0, 2 ** (width - 1) - 1, -(2 ** (width - 1)), 2**width - 1))
    b.define(f"arith.constant {value} : {b.element}", b.element)


def repeated_load(b: ProgramText) -> None:
    """Add two loads of one element, perhaps at constant indices and with a statement between."""
    array, is_plain = b.array(), b.choose.chance(50)
    cell = b.indexed(array, [b.choose.below(n) for n in array.shape]) if is_plain else b.cell(array)
    load = f"{'memref' if is_plain else 'affine'}.load {cell}"
    first = b.define(load)
    b.statements(0, 1)
    b.define(load, array.element)
    b.mix(first, array.element)


def _is_outermost(scope: ProgramScope) -> bool:
    return scope.depth == 0


SHAPES = (
    Shape(result_group, 3, _PROVOKES, fits=_is_outermost),
    Shape(two_roles, 2, _PROVOKES, fits=_is_outermost),
    Shape(divisor, 2, _PROVOKES, fits=_is_outermost),
    Shape(huge_constants, 2, _PROVOKES, fits=lambda scope: scope.trips <= 8),
    Shape(huge_loop, 2, _PROVOKES, fits=lambda scope: scope.trips <= 8),
    Shape(extreme_value, 1),
    Shape(repeated_load, 2, ("merge-if",), True, is_sequential),
)
