"""The part of a testbench that feeds stream arguments, and checks what they hold afterwards."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from typing import Any

from polyir.affine.expr import constant
from polyir.codegen.arrays import CStream
from polyir.codegen.numbers import LONG, Number, Scalar
from polyir.codegen.writer import CWriter
from polyir.execute.interpreter.channels import FedStream, fed_streams, number_type_in
from polyir.ir.core import Value
from polyir.ir.literals import signed
from polyir.ir.types import INDEX_KIND, INTEGER, Type

_Fill = Callable[[str, Sequence[Any], Number], str]
_Expect = Callable[[str, str, Sequence[Any], Number], None]


def tame_streams(argument: Any, type_: Type, span: range) -> None:
    """Bring the integers that a stream argument is fed into `span`."""
    element = number_type_in(type_)

    def tamed(more: Callable[[], list[Any]]) -> list[int]:
        return [signed(span[item % len(span)], element.width) for item in more()]

    for stream in fed_streams(argument) if element.kind & (INTEGER | INDEX_KIND) else ():
        stream.more = partial(tamed, stream.more)


class StreamUnderTest:
    """A stream argument, or an array of them. `after` is that argument as its run left it."""

    def __init__(self, w: CWriter, parameter: Value, after: Any) -> None:
        held = w.stream(w.code.names.fresh(parameter.name), parameter.type, parameter)
        assert held is not None
        self._w, self.held, self._after = w, held, after

    def _each(self) -> Iterator[tuple[CStream, FedStream]]:
        places = product(*map(range, self.held.dims))
        for place, stream in zip(places, fed_streams(self._after), strict=False):
            yield self.held.at([constant(k) for k in place], self._w.indices), stream

    def fed(self, filled: _Fill) -> CStream:
        """Return its variable, which holds what the interpreter read. `filled` makes an array."""
        w = self._w
        w.code.declare(self.held.name, self.held.declaration())
        for held, stream in self._each():
            if stream.taken:
                given = filled(f"{self.held.name}_in", stream.given(), held.element)
                with w.each([constant(stream.taken)]) as (position,):
                    item = Scalar(f"{given}[{w.indices.code(position)}]", held.element)
                    w.code.say(held.write(item) + ";")
        return self.held

    def check(self, expect: _Expect) -> None:
        """Empty it, and `expect` just what the interpreter wrote."""
        w = self._w
        for held, stream in self._each():
            size, left = len(stream.items), w.code.names.fresh(f"{self.held.name}_out")
            w.code.declare(left, f"static {held.element} {left}[{size + 1}]")
            count = w.let("count", LONG, "0", False).code
            with w.code.block(f"for (; !{held.is_empty()}; ++{count})"):
                w.code.assign(f"{left}[{count} < {size} ? {count} : {size}]", held.read())
            expect(f"the number of items in {held.name}", "&" + count, [size], LONG)
            expect(held.name, left, list(stream.items), held.element)
