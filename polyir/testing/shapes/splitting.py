"""Loops whose guards depend on the iteration, as an HLS flow leaves them."""

from __future__ import annotations

from polyir.testing.builder import Builder, Shape
from polyir.testing.conditions import Constraint
from polyir.testing.shapes.guards import add_guard


def _test_of(b: Builder, counter: str) -> Constraint:
    choose, other = b.choose, b.index()
    divisor = choose.pick((2, 2, 3, 4, 12))
    terms = choose.pick(
        (
            counter,
            f"-{counter}",
            f"{other} - {counter}",
            f"{counter} * {choose.between(2, 4)} - {other}",
            f"{counter} mod {divisor}",
            f"({counter} + {other}) mod {divisor}",
            f"({counter} + {other}) floordiv {divisor}",
            other,
        )
    )
    return Constraint(terms, choose.signed(3), choose.chance(35))


def guarded_loop(b: Builder) -> None:
    """A symbolic bound has no cap here, as the checker skips the inputs that run too long."""
    choose, counter, carries = b.choose, b.fresh("%i"), b.choose.chance(25)
    symbol = choose.pick(b.scope.symbols) if b.scope.symbols else "5"
    lower = symbol if choose.chance(15) else str(choose.signed(2))
    upper = symbol if lower != symbol and choose.chance(35) else str(choose.pick((4, 7, 8, 26)))
    header = f"affine.for {counter} = {lower} to {upper} step {choose.pick((1, 1, 1, 2, 3))}"
    total, result = b.fresh(), b.fresh()
    if carries:
        start = b.value(b.element)
        header = f"{result} = {header} iter_args({total} = {start}) -> ({b.element})"
    b.emit(header + " {")
    with b.region() as scope:
        scope.dims.append(counter)
        scope.trips *= 12
        if carries:
            b.offer(total, b.element)
        b.statements(0, int(choose.chance(40)))
        for _ in range(1 + choose.chance(25)):
            add_guard(b, tuple(_test_of(b, counter) for _ in range(1 + choose.chance(20))), 1)
        if carries:
            b.emit(f"affine.yield {b.value(b.element)} : {b.element}")
    b.emit("}")
    if carries:
        b.offer(result, b.element)


SHAPES = (Shape(guarded_loop, 5, ("split-loops",), True, lambda scope: scope.trips <= 12),)
