"""Draws chains of views of an array. A risky one may reach beyond what is under it."""

from __future__ import annotations

from collections.abc import Callable
from math import prod
from typing import NamedTuple

from polyir.testing.choices import Choices


class DrawnMemref(NamedTuple):
    """A memref of `i32`. Without `strides` it has the identity layout."""

    name: str
    shape: tuple[int, ...]
    strides: tuple[int, ...] | None = None
    is_shifted: bool = False  # Its offset is dynamic, rather than 0.

    @property
    def type(self) -> str:
        """Its type's text."""
        offset = ", offset: ?" if self.is_shifted else ""
        layout = "" if self.strides is None else f", strided<{list(self.strides)}{offset}>"
        return f"memref<{''.join([f'{size}x' for size in self.shape])}i32{layout}>"

    @property
    def steps(self) -> tuple[int, ...]:
        """Its strides, whatever its layout."""
        return self.strides or tuple(prod(self.shape[k + 1 :]) for k in range(len(self.shape)))


class ViewDrawer:
    """Writes one view at a time.

    `define` writes an op and names its result, `emit` writes a line, and `index` gives a value
    from 0 to its argument. The array under all views has `size` elements.
    """

    def __init__(
        self,
        choose: Choices,
        define: Callable[[str], str],
        emit: Callable[[str], None],
        index: Callable[[int], str],
        size: int,
    ) -> None:
        self._choose, self._define, self._emit = choose, define, emit
        self._index, self._size = index, size

    def view(self, source: DrawnMemref, excess: int) -> DrawnMemref:
        """Return a view of `source`, which may reach `excess` elements too far."""
        ways = [self._subview, self._subview, self._reinterpreted]
        if len(source.shape) == 2:
            ways.append(self._transposed)
            if source.steps[0] == source.steps[1] * source.shape[1]:
                ways.append(self._collapsed)
        elif source.shape[0] % 4 == 0:
            ways.append(self._expanded)
        if source.strides is None:
            ways += [self._recast, self._reshaped]
        return self._choose.pick(ways)(source, excess)

    def _made(self, text: str, source: DrawnMemref, word: str, view: DrawnMemref) -> DrawnMemref:
        return view._replace(name=self._define(f"memref.{text} : {source.type} {word} {view.type}"))

    def _subview(self, source: DrawnMemref, excess: int) -> DrawnMemref:
        offsets, sizes, steps = list[str](), list[int](), list[int]()
        for size in source.shape:
            steps.append(self._choose.pick((1, 1, 2)))
            sizes.append(max(size // self._choose.pick((2, 4, 5)), 1))
            offsets.append(self._index(size - 1 - (sizes[-1] - 1) * steps[-1] + excess))
        strides = tuple(map(int.__mul__, source.steps, steps))
        text = f"subview {source.name}[{', '.join(offsets)}] {sizes} {steps}"
        return self._made(text, source, "to", DrawnMemref("", tuple(sizes), strides, True))

    def _reinterpreted(self, source: DrawnMemref, excess: int) -> DrawnMemref:
        sizes, strides = self._choose.pick(
            [([8], [1]), ([8], [3]), ([4, 4], [4, 1]), ([3, 4], [2, 1])]
        )
        span = sum([(size - 1) * stride for size, stride in zip(sizes, strides, strict=True)])
        offset = self._index(self._size - 1 - span + excess)
        parts = f"offset: [{offset}], sizes: {sizes}, strides: {strides}"
        text = f"reinterpret_cast {source.name} to {parts}"
        return self._made(text, source, "to", DrawnMemref("", tuple(sizes), tuple(strides), True))

    def _transposed(self, source: DrawnMemref, excess: int) -> DrawnMemref:
        view = source._replace(shape=source.shape[::-1], strides=source.steps[::-1])
        return self._made(f"transpose {source.name} (x, y) -> (y, x)", source, "to", view)

    def _collapsed(self, source: DrawnMemref, excess: int) -> DrawnMemref:
        strides = source.strides and source.strides[1:]
        view = source._replace(shape=(prod(source.shape),), strides=strides)
        if 1 in source.shape:  # MLIR has rules of its own for the stride of such an axis.
            return source
        return self._made(f"collapse_shape {source.name} [[0, 1]]", source, "into", view)

    def _expanded(self, source: DrawnMemref, excess: int) -> DrawnMemref:
        shape = (source.shape[0] // 4, 4)
        strides = source.strides and (4 * source.strides[0], source.strides[0])
        text = f"expand_shape {source.name} [[0, 1]] output_shape {list(shape)}"
        return self._made(text, source, "into", source._replace(shape=shape, strides=strides))

    def _recast(self, source: DrawnMemref, excess: int) -> DrawnMemref:
        vague = f"memref<{self._choose.pick(('?x' * len(source.shape), '*x'))}i32>"
        name = self._define(f"memref.cast {source.name} : {source.type} to {vague}")
        view = source._replace(shape=(source.shape[0] + excess, *source.shape[1:]))
        return view._replace(name=self._define(f"memref.cast {name} : {vague} to {view.type}"))

    def _reshaped(self, source: DrawnMemref, excess: int) -> DrawnMemref:
        view, listing = source._replace(shape=(prod(source.shape) + excess,)), "memref<1xindex>"
        sizes = self._define(f"memref.alloca() : {listing}")
        size = self._define(f"arith.constant {view.shape[0]} : index")
        self._emit(f"affine.store {size}, {sizes}[0] : {listing}")
        text = f"memref.reshape {source.name}({sizes}) : ({source.type}, {listing}) -> {view.type}"
        return view._replace(name=self._define(text))
