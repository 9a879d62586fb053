"""Loops, with steps, min and max bounds, symbols and iter_args; and derived indices."""

from __future__ import annotations

from polyir.testing.builder import ProgramScope, ProgramText, Shape
from polyir.testing.conditions import TextConstraint, plus

_MAX_TRIPS = 8  # The loops around a new one run at most so often.


def _bound(b: ProgramText, keyword: str, constant: int) -> tuple[str, list[str]]:
    """Return a bound's text, and the expression in it, if any. `constant` keeps the loop short."""
    if not b.choose.chance(30):
        return str(constant), []
    expression = b.expression()
    if b.choose.chance(25):
        expression = plus(f"({expression}) mod 3", constant - 2 if keyword == "min" else constant)
        return b.applied("map", [expression]), [expression]
    return f"{keyword} {b.applied('map', [expression, constant])}", [expression]


def _enter(scope: ProgramScope, iv: str, extent: range) -> None:
    scope.dims.append(iv)
    scope.extents[iv] = range(extent.start, extent.stop)
    scope.trips *= max(1, len(extent))
    last = extent[-1] if extent else extent.stop - 1
    scope.facts += [TextConstraint(iv, -extent.start), TextConstraint(f"-{iv}", last)]
    if extent.step > 1:
        remainder = f"({plus(iv, -extent.start)}) mod {extent.step}"
        scope.facts.append(TextConstraint(remainder, 0, True))


def loop(b: ProgramText) -> None:
    """Add a short `affine.for`, sometimes with a loop-carried value."""
    choose, iv = b.choose, b.fresh("%i")
    offset = choose.signed(2)
    start, step = offset if choose.chance(50) else 0, choose.pick((1, 1, 1, 2, 3))
    stop = start + choose.pick((4, 3, 2, 5, 4, 6, 1, 0)) + step - 1
    (lower, starts), (upper, ends) = _bound(b, "max", start), _bound(b, "min", stop)
    header = f"affine.for {iv} = {lower} to {upper}"
    if step > 1:
        header += f" step {step}"
    result, carried = (b.fresh(), b.fresh()) if choose.chance(25) else ("", "")
    if result:
        header = f"{result} = {header} iter_args({carried} = {b.value(b.element)}) -> ({b.element})"
    with b.block(header) as scope:
        _enter(scope, iv, range(start, stop, 1 if starts else step))
        scope.facts += [TextConstraint(f"{iv} - ({each})", 0) for each in starts]
        scope.facts += [TextConstraint(f"{each} - {iv}", -1) for each in ends]
        if result:
            b.offer(carried, b.element)
        b.statements(1, 3)
        if result:
            b.emit(f"affine.yield {b.mix(carried, b.element)} : {b.element}")
        elif not choose.chance(50):
            b.update()
    if result:
        b.offer(result, b.element)


def parallel_loop(b: ProgramText) -> None:
    """Add an `affine.parallel` in which each iteration keeps to its own element."""
    array = b.array()
    ivs = [b.fresh("%i") for _ in array.shape]
    extents = [range(b.choose.below(2), size, b.choose.between(1, 2)) for size in array.shape]
    starts, stops, steps = (
        ", ".join(str(getattr(extent, part)) for extent in extents)
        for part in ("start", "stop", "step")
    )
    with b.block(
        f"affine.parallel ({', '.join(ivs)}) = ({starts}) to ({stops}) step ({steps})"
    ) as scope:
        for iv, extent in zip(ivs, extents, strict=True):
            _enter(scope, iv, extent)
        scope.arrays, scope.in_parallel = [array._replace(only_cell=", ".join(ivs))], True
        b.body()


def derived_index(b: ProgramText) -> None:
    """Add an `affine.apply`, whose result later statements may use as a dimension."""
    b.scope.dims.append(b.define(f"affine.apply {b.applied('map', [b.expression()])}"))


def derived_symbol(b: ProgramText) -> None:
    """Add an index at the top of a function, which later statements may use as a symbol."""
    way = b.choose.pick(("constant", "min", "max", "addi", "muli", "remsi"))
    if way == "constant":
        name = b.constant("index")
    elif way in ("min", "max"):
        expression, limit = b.expression(), b.choose.signed(4)
        name = b.define(f"affine.{way} {b.applied('map', [expression, limit])}")
        b.scope.facts.append(
            TextConstraint(f"-{name}", limit) if way == "min" else TextConstraint(name, -limit)
        )
    else:
        name = b.define(f"arith.{way} {b.index()}, {b.constant('index')} : index")
    b.scope.symbols.append(name)


def _has_room(scope: ProgramScope) -> bool:
    return scope.trips <= _MAX_TRIPS


SHAPES = (
    Shape(loop, 9, ("simplify-if",), True, _has_room),
    Shape(parallel_loop, 2, (), True, lambda scope: _has_room(scope) and not scope.in_parallel),
    Shape(derived_index, 2),
    Shape(derived_symbol, 2, fits=lambda scope: scope.depth == 0),
)
