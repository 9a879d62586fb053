"""Loops whose guards depend on the iteration, as an HLS flow leaves them."""

from __future__ import annotations

from polyir.testing.builder import ProgramText, Shape
from polyir.testing.conditions import TextConstraint
from polyir.testing.shapes.guards import add_guard


def _test_of(b: ProgramText, iv: str) -> TextConstraint:
    choose, other = b.choose, b.index()
    divisor = choose.pick((2, 2, 3, 4, 12))
    terms = choose.pick(
        (
            iv,
            f"-{iv}",
            f"{other} - {iv}",
            f"{iv} * {choose.between(2, 4)} - {other}",
            f"{iv} mod {divisor}",
            f"({iv} + {other}) mod {divisor}",
            f"({iv} + {other}) floordiv {divisor}",
            other,
        )
    )
    return TextConstraint(terms, choose.signed(3), choose.chance(35))


def guarded_loop(b: ProgramText) -> None:
    """Add a loop with guards on its induction variable.

    A symbolic bound has no cap here, as the checker skips the inputs that run too long.
    """
    choose, iv, carries = b.choose, b.fresh("%i"), b.choose.chance(25)
    symbol = choose.pick(b.scope.symbols) if b.scope.symbols else "5"
    lower = symbol if choose.chance(15) else str(choose.signed(2))
    upper = symbol if lower != symbol and choose.chance(35) else str(choose.pick((4, 7, 8, 26)))
    header = f"affine.for {iv} = {lower} to {upper} step {choose.pick((1, 1, 1, 2, 3))}"
    total, result = b.fresh(), b.fresh()
    if carries:
        start = b.value(b.element)
        header = f"{result} = {header} iter_args({total} = {start}) -> ({b.element})"
    with b.block(header) as scope:
        scope.dims.append(iv)
        scope.trips *= 12
        if carries:
            b.offer(total, b.element)
        b.statements(0, int(choose.chance(40)))
        for _ in range(1 + choose.chance(25)):
            add_guard(b, tuple(_test_of(b, iv) for _ in range(1 + choose.chance(20))), 1)
        if carries:
            b.emit(f"affine.yield {b.value(b.element)} : {b.element}")
    if carries:
        b.offer(result, b.element)


SHAPES = (Shape(guarded_loop, 5, ("split-loops",), True, lambda scope: scope.trips <= 12),)
