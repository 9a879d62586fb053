"""Maps that can be composed or made cheaper: chains, tiles, and needless bounds."""

from __future__ import annotations

from polyir.testing.builder import ProgramText, Shape, is_float

_PROVOKES = ("simplify-affine",)


def _observe(b: ProgramText, index: str) -> None:
    """Make the value of an index show in memory."""
    number = b.define(f"arith.index_cast {index} : index to i62")
    convert = "sitofp" if is_float(b.element) else "extsi" if b.element == "i64" else "trunci"
    b.define(f"arith.{convert} {number} : i62 to {b.element}", b.element)
    b.update()


def _division(b: ProgramText, dividend: str, divisor: int) -> str:
    return f"({dividend}) {b.choose.pick(('mod', 'floordiv', 'ceildiv'))} {divisor}"


def chain(b: ProgramText) -> None:
    """Add a chain of `affine.apply` ops, some with divisions that cancel or combine."""
    for _ in range(b.choose.between(1, 3)):
        divisor, inner = b.choose.between(2, 4), b.expression()
        halves = f"(({inner}) floordiv {divisor}) * {divisor} + ({inner}) mod {divisor}"
        nested = _division(b, _division(b, inner, 2 * divisor), divisor)
        result = b.choose.pick((inner, inner, halves, nested))
        b.scope.dims.append(b.define(f"affine.apply {b.applied('map', [result])}"))
    _observe(b, b.scope.dims[-1])


def tile(b: ProgramText) -> None:
    """Add a tiled loop that divides by the tile size, and whose tiles may be one too long."""
    choose, outer, inner = b.choose, b.fresh("%t"), b.fresh("%p")
    size, start, way = choose.between(2, 4), choose.signed(2), choose.below(3)
    step = size if way == 2 else 1
    with b.block(
        f"affine.for {outer} = {start * step} to {(start + 2) * step} step {step}"
    ) as scope:
        scope.dims.append(outer)
        scope.trips *= 2 * size
        first = ("0", f"{outer} * {size}", outer)[way]
        ends = [f"{first} + {size + choose.chance(15)}", f"{choose.between(0, 12)}"]
        bounds = b.applied("map", [first]), b.applied("map", ends[: choose.between(1, 2)])
        with b.block(f"affine.for {inner} = {bounds[0]} to min {bounds[1]}") as body:
            body.dims.append(inner)
            position = inner if way else f"{outer} * {size} + {inner}"
            dividend = f"{position} + {choose.pick((0, 0, 1, size, 2 * size))}"
            parts = [_division(b, dividend, size), b.expression()][: choose.between(1, 2)]
            name = choose.pick(("min", "max")) if len(parts) > 1 else "apply"
            value = b.define(f"affine.{name} {b.applied('map', parts)}")
            body.dims += [value] if name == "apply" else []
            _observe(b, value)


SHAPES = (
    Shape(chain, 1, _PROVOKES, fits=lambda scope: bool(scope.symbols or scope.dims)),
    Shape(tile, 1, _PROVOKES, nests=True, fits=lambda scope: scope.trips <= 32),
)
