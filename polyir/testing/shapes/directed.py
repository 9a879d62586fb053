"""Nests with directives, and loops whose `iter_args` are unused, swapped or overwritten."""

from __future__ import annotations

from polyir.testing.builder import ProgramText, Shape, Variety
from polyir.testing.conditions import TextConstraint
from polyir.testing.shapes.guards import add_guard

_ATTRIBUTES = (
    "pipeline_ii = 1 : i32", "pipeline", "hls.pipeline = true", "unroll = 2 : i32", "flatten",
    'loop_name = "row"', "dataflow",
    "trip_count = 4", "user.note = [1, 2]",
)  # fmt: skip
_OF_SCALEHLS = "loop_directive = #hls.loop<pipeline=true, targetII=2>"


def _guard_on(b: ProgramText, ivs: list[str]) -> None:
    iv = b.choose.pick(ivs)
    terms = b.choose.pick((iv, f"-{iv}", f"{iv} mod 2", b.index()))
    add_guard(b, (TextConstraint(terms, b.choose.signed(2), b.choose.chance(30)),), 0)


def _nest(b: ProgramText, outer: list[str]) -> None:
    choose, ivs = b.choose, [*outer, b.fresh("%i")]
    with b.block(f"affine.for {ivs[-1]} = 0 to {choose.between(2, 4)}") as scope:
        scope.dims.append(ivs[-1])
        scope.trips *= 4
        if outer or choose.chance(50):
            _guard_on(b, ivs)
        if not outer:
            _nest(b, ivs)
    if choose.chance(80 if outer else 25):
        is_foreign = b.variety is Variety.ANY and choose.chance(10)
        b.lines[-1] += f" {{{_OF_SCALEHLS if is_foreign else choose.pick(_ATTRIBUTES)}}}"


def directed_nest(b: ProgramText) -> None:
    """Add two nested loops with directives or other attributes, and guards on either."""
    _nest(b, [])


def scheduled_nests(b: ProgramText) -> None:
    """Add two stages, and some of HeteroCL's schedule ops, which `emit` applies if it may."""
    choose, stages, array = b.choose, list[list[str]](), b.array()
    for _ in range(2):
        name, (i, j) = b.fresh("S"), (b.fresh("%i") for _ in range(2))
        with b.block(f"affine.for {i} = 0 to {choose.between(2, 4)}") as outer:
            outer.dims.append(i)
            with b.block(f"affine.for {j} = 0 to {choose.between(2, 4)}") as scope:
                scope.dims.append(j)
                scope.trips *= 16
                if choose.chance(30):
                    _guard_on(b, [i, j])
                b.update(array)
            b.lines[-1] += ' {loop_name = "j"}'
        b.lines[-1] += f' {{loop_name = "i", op_name = "{name}"}}'
        stage = b.define(f'hcl.create_op_handle "{name}"')
        stages.append([stage, *[b.define(f'hcl.create_loop_handle {stage}, "{v}"') for v in "ij"]])
    for _ in range(choose.between(1, 2)):
        stage, i, j = choose.pick(stages)
        loop = choose.pick((i, j))
        steps = (
            f"split({loop}, 2)", f"tile({i}, {j}, 2, 3)", f"reorder({j}, {i})", f"fuse({i}, {j})",
            f"compute_at({stages[0][0]}, {stage}, {loop})", f"outline({stage})",
            f"buffer_at({array.name} : {array.type}, {loop}) -> {array.type}",
        )  # fmt: skip
        b.emit("hcl." + choose.pick(steps))


def carrying_loop(b: ProgramText) -> None:
    """Add a loop with several `iter_args`, each of which yields any value and may go unused."""
    choose, iv, group = b.choose, b.fresh("%i"), b.fresh("%r")
    carried = [b.fresh() for _ in range(choose.between(1, 3))]
    types = ", ".join([b.element] * len(carried))
    starts = ", ".join([f"{name} = {b.value(b.element)}" for name in carried])
    end = choose.pick((4, 2, 1, 0))
    bound = f"min {b.applied('map', [b.expression(), 4])}" if choose.chance(30) else end
    header = f"affine.for {iv} = 0 to {bound} iter_args({starts}) -> ({types})"
    with b.block(f"{group}:{len(carried)} = {header}") as scope:
        scope.dims.append(iv)
        scope.trips *= 4
        for name in carried:
            if choose.chance(50):
                b.offer(name, b.element)
        _guard_on(b, [iv])
        yielded = [
            choose.pick(carried) if choose.chance(40) else b.value(b.element) for _ in carried
        ]
        b.emit(f"affine.yield {', '.join(yielded)} : {types}")
    for number in range(len(carried)):
        if not choose.chance(30):
            b.offer(f"{group}#{number}", b.element)


SHAPES = (
    Shape(directed_nest, 3, ("split-loops",), fits=lambda scope: scope.trips <= 4),
    Shape(carrying_loop, 3, ("split-loops", "simplify-if"), fits=lambda scope: scope.trips <= 8),
)
FOREIGN_SHAPES = (Shape(scheduled_nests, 1, fits=lambda scope: scope.trips <= 1),)
