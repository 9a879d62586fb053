"""Loops, with strides, min and max, symbols and carried values; and derived indices."""

from __future__ import annotations

from polyir.testing.builder import Builder, Scope, Shape
from polyir.testing.conditions import Constraint, plus

_MAX_TRIPS = 8  # of the loops around a new one


def _bound(b: Builder, keyword: str, constant: int) -> tuple[str, list[str]]:
    """Its text, and the expression in it, if any. The constant keeps the loop short."""
    if not b.choose.chance(30):
        return str(constant), []
    expression = b.expression()
    if b.choose.chance(25):
        expression = plus(f"({expression}) mod 3", constant - 2 * (keyword == "min"))
        return b.applied("map", [expression]), [expression]
    return f"{keyword} {b.applied('map', [expression, constant])}", [expression]


def _enter(scope: Scope, counter: str, extent: range) -> None:
    scope.dims.append(counter)
    scope.extents[counter] = range(extent.start, extent.stop)
    scope.trips *= max(1, len(extent))
    last = extent[-1] if extent else extent.stop - 1
    scope.facts += [Constraint(counter, -extent.start), Constraint(f"-{counter}", last)]
    if extent.step > 1:
        scope.facts.append(
            Constraint(f"({plus(counter, -extent.start)}) mod {extent.step}", 0, True)
        )


def loop(b: Builder) -> None:
    choose, counter = b.choose, b.fresh("%i")
    start, step = choose.signed(2) * choose.chance(50), choose.pick((1, 1, 1, 2, 3))
    stop = start + choose.pick((4, 3, 2, 5, 4, 6, 1, 0)) + step - 1
    (lower, starts), (upper, ends) = _bound(b, "max", start), _bound(b, "min", stop)
    header = f"affine.for {counter} = {lower} to {upper}" + f" step {step}" * (step > 1)
    result, carried = (b.fresh(), b.fresh()) if choose.chance(25) else ("", "")
    if result:
        header += f" iter_args({carried} = {b.value(b.element)}) -> ({b.element})"
    b.emit(f"{result} = {header} {{" if result else header + " {")
    with b.region() as scope:
        _enter(scope, counter, range(start, stop, 1 if starts else step))
        scope.facts += [Constraint(f"{counter} - ({each})", 0) for each in starts]
        scope.facts += [Constraint(f"{each} - {counter}", -1) for each in ends]
        if result:
            b.offer(carried, b.element)
        b.statements(1, 3)
        if result:
            b.emit(f"affine.yield {b.mix(carried, b.element)} : {b.element}")
        elif not choose.chance(50):
            b.update()
    b.emit("}")
    if result:
        b.offer(result, b.element)


def parallel_loop(b: Builder) -> None:
    """Each iteration keeps to its own element, so that their order does not matter."""
    array = b.array()
    counters = [b.fresh("%i") for _ in array.shape]
    extents = [range(b.choose.below(2), size, b.choose.between(1, 2)) for size in array.shape]
    starts, stops, steps = (
        ", ".join(str(getattr(extent, part)) for extent in extents)
        for part in ("start", "stop", "step")
    )
    b.emit(f"affine.parallel ({', '.join(counters)}) = ({starts}) to ({stops}) step ({steps}) {{")
    with b.region() as scope:
        for counter, extent in zip(counters, extents, strict=True):
            _enter(scope, counter, extent)
        scope.arrays, scope.in_parallel = [array._replace(only_cell=", ".join(counters))], True
        b.body()
    b.emit("}")


def derived_index(b: Builder) -> None:
    b.scope.dims.append(b.define(f"affine.apply {b.applied('map', [b.expression()])}"))


def derived_symbol(b: Builder) -> None:
    way = b.choose.pick(("constant", "min", "max", "addi", "muli", "remsi"))
    if way == "constant":
        name = b.constant("index")
    elif way in ("min", "max"):
        expression, limit = b.expression(), b.choose.signed(4)
        name = b.define(f"affine.{way} {b.applied('map', [expression, limit])}")
        b.scope.facts.append(
            Constraint(f"-{name}", limit) if way == "min" else Constraint(name, -limit)
        )
    else:
        name = b.define(f"arith.{way} {b.index()}, {b.constant('index')} : index")
    b.scope.symbols.append(name)


def _has_room(scope: Scope) -> bool:
    return scope.trips <= _MAX_TRIPS


SHAPES = (
    Shape(loop, 9, ("simplify-if",), True, _has_room),
    Shape(parallel_loop, 2, (), True, lambda scope: _has_room(scope) and not scope.in_parallel),
    Shape(derived_index, 2),
    Shape(derived_symbol, 2, fits=lambda scope: scope.depth == 0),
)
