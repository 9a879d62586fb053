"""The type of a stream, and `Stream[T]`, by which a kernel spells it."""

from __future__ import annotations

import numbers
from dataclasses import dataclass, field, replace
from typing import Any

from polyir.dialects.streams.build import DEFAULT_DEPTH, type_for
from polyir.frontend.promotion import named_type
from polyir.frontend.types import ArrayType
from polyir.ir.types import TENSOR, Type, shaped
from polyir.support.errors import ArgumentTypeError, ArgumentValueError
from polyir.support.limits import MAX_I32


@dataclass(frozen=True, repr=False)
class StreamType(ArrayType):
    """The type of a stream of numbers or, with a shape, of an array of them.

    The depth belongs to the op that makes a stream, so a parameter takes one of any depth.
    """

    depth: int = field(default=DEFAULT_DEPTH, compare=False)

    def __getitem__(self, shape: Any) -> StreamType:
        return replace(self, shape=self.shape + self.element[shape].shape)

    def __repr__(self) -> str:
        depth = "" if self.depth == DEFAULT_DEPTH else f", {self.depth}"
        return f"Stream[{self.element}{depth}]{list(self.shape) or ''}"

    @property
    def ir_type(self) -> Type:
        """The type that Stream-HLS has for it."""
        one = type_for(self.element.ir_type)
        return shaped(TENSOR, self.shape, one) if self.shape else one


class Stream:
    """The annotation of a FIFO: `Stream[int32]`, or `Stream[int32, 8]` with room for 8 items.

    `Stream[int32][4]` is an array of four. A kernel calls `s.put(x)` and `s.get()`.
    """

    def __new__(cls, *arguments: Any, **keywords: Any) -> Stream:
        """Refuse, since only an annotation makes a stream."""
        raise ArgumentTypeError(
            "a stream is declared, as in 's: Stream[int32]', or passed as a list"
        )

    def __class_getitem__(cls, given: Any) -> StreamType:
        is_pair = isinstance(given, tuple) and len(given) == 2
        item, depth = given if is_pair else (given, DEFAULT_DEPTH)
        if (element := named_type(item)) is None:
            raise ArgumentTypeError(f"a stream carries a type of number, not {item!r:.60}")
        if not isinstance(depth, numbers.Integral) or not 0 < int(depth) <= MAX_I32:
            raise ArgumentValueError(f"a stream's depth is a positive integer, not {depth!r:.60}")
        return StreamType(element, (), int(depth))
