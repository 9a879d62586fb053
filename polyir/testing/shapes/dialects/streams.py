"""Streams of each dialect, which one loop fills and a later one empties; and calls of libm."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from polyir.testing.builder import Buffer, ProgramText, Shape, is_float, is_sequential
from polyir.testing.conditions import TextConstraint


class _Channel(NamedTuple):
    """The texts of a stream's ops. `{0}` is the stream, `{1}` a value, and `{2}` a loop's index."""

    type: str
    new: str
    write: str
    read: str


def _channel(b: ProgramText) -> _Channel:
    item, way = b.element, b.choose.below(4)
    if way == 0:
        type_ = f"tensor<2x!dataflow.stream<{item}, 4>>"
        lane = "{{map = affine_map<(d0) -> (d0 mod 2)>}}"
        write = f"dataflow.aofs_write {{0}}[{{2}}], {{1}} {lane} : {type_}, {item}"
        read = f"dataflow.aofs_read {{0}}[{{2}}] {lane} : ({type_}) -> {item}"
        return _Channel(type_, f"dataflow.aofs : {type_}", write, read)
    if way == 1:
        type_ = f"!allo.stream<{item}, 4>"
        write = f"allo.stream_put({{0}}, [], {{1}}) : {type_} contains {item}"
        read = f"allo.stream_get({{0}}, []) : {type_} -> {item}"
        return _Channel(type_, f"allo.stream_construct() : {type_}", write, read)
    op, dialect = ("dataflow.stream", "dataflow") if way == 2 else ("hls.dataflow.stream", "hls")
    type_ = f"!{dialect}.stream<{item}, 4>"
    write = f"{op}_write {{0}}, {{1}} : <{item}, 4>, {item}"
    read = f"{op}_read {{0}} : ({type_}) -> {item}"
    return _Channel(type_, f"{op} {{depth = 4 : i32}} : <{item}, 4>", write, read)


@contextmanager
def _loop(b: ProgramText, trips: int) -> Iterator[str]:
    iv = b.fresh("%i")
    with b.block(f"affine.for {iv} = 0 to {trips}") as scope:
        scope.dims.append(iv)
        scope.extents[iv] = range(trips)
        scope.trips *= trips
        yield iv


def stream(b: ProgramText) -> None:
    """Add a loop that writes a stream, perhaps in a callee, and one that reads as much of it.

    Some accesses are guarded, and those on either side of an unguarded one must not merge.
    """
    choose, channel, trips = b.choose, _channel(b), b.choose.between(2, 4)
    name, sign, bound = b.define(channel.new), choose.pick(("", "-")), choose.between(1, trips)
    guarded = [choose.chance(60) for _ in range(choose.between(1, 3))]

    def accesses(add: Callable[[str], None]) -> None:
        with _loop(b, trips) as iv:
            test = TextConstraint(sign + iv, bound - 1 if sign else -bound + 1, False)
            for is_guarded in choose.pick((guarded, guarded[::-1])):
                if is_guarded:
                    with b.block(f"affine.if {b.applied('set', [test])}"):
                        add(iv)
                else:
                    add(iv)
                if choose.chance(20):
                    b.update()

    def write(target: str, iv: str) -> None:
        value = b.mix(b.define(f"affine.load {b.cell(b.array())}"), b.element)
        b.emit(channel.write.format(target, value, iv))

    def read(iv: str) -> None:
        b.define(channel.read.format(name, "", iv), b.element)
        if choose.chance(85):  # An item that nothing uses must still be taken out.
            b.update()

    array = b.array()
    if choose.chance(30) and array.element == b.element:
        callee, parameter = b.fresh("@producer"), array._replace(name=b.fresh("%p"))
        header = f"private {callee}({parameter.name}: {array.type}, %out: {channel.type})"
        with b.function(header) as scope:
            scope.arrays = [parameter]
            accesses(lambda iv: write("%out", iv))
            b.emit("return")
        b.emit(f"func.call {callee}({array.name}, {name}) : ({array.type}, {channel.type}) -> ()")
    else:
        accesses(lambda iv: write(name, iv))
    b.statements(0, 1)
    accesses(read)


def stream_of_blocks(b: ProgramText) -> None:
    """Add a local array that goes through a stream, and that changes meanwhile."""
    sent = Buffer(b.fresh("%m"), (2,), b.element)
    type_ = f"!allo.stream<{sent.type}, 1>"
    b.emit(f"{sent.name} = memref.alloca() : {sent.type}")
    for index in range(2):
        b.emit(f"affine.store {b.value(b.element)}, {sent.name}[{index}] : {sent.type}")
    name = b.define(f"allo.stream_construct() : {type_}")
    b.emit(f"allo.stream_put({name}, [], {sent.name}) : {type_} contains {sent.type}")
    b.update(sent)
    received = b.define(f"allo.stream_get({name}, []) : {type_} -> {sent.type}")
    b.scope.arrays.append(sent._replace(name=received))
    b.update()


def library_call(b: ProgramText) -> None:
    """Add a call of a bounded function of the math library or of its intrinsic, or an undef."""
    type_, name = b.element, b.choose.pick(("sin", "cos", "tanh"))
    if not is_float(type_):
        b.define(f"llvm.mlir.undef : {type_}")
    elif b.choose.chance(30):
        b.define(f"llvm.intr.{name}({b.value(type_)}) : ({type_}) -> {type_}", type_)
    else:
        callee = f"@{name}{'f' if type_ == 'f32' else ''}"
        declaration = f"func.func private {callee}({type_}) -> {type_}"
        b.declarations += [] if declaration in b.declarations else [declaration]
        b.define(f"func.call {callee}({b.value(type_)}) : ({type_}) -> {type_}", type_)


SHAPES = (
    Shape(
        stream,
        3,
        ("merge-if", "split-loops", "fold"),
        True,
        lambda scope: is_sequential(scope) and scope.trips <= 4,
    ),
    Shape(stream_of_blocks, 1, ("fold", "lift-arrays"), fits=is_sequential),
    Shape(library_call, 1, ("merge-if", "fold")),
)
