"""Ops of a dialect that nobody knows, which may do anything. Some are named like known ones."""

from __future__ import annotations

from polyir.testing.builder import Buffer, ProgramText, Shape, is_sequential

_NAMES = ("touch", "load", "store", "dim", "dealloc", "copy")


def touch(b: ProgramText, array: Buffer | None = None) -> None:
    """Add an unknown op that is given an array."""
    array = array or b.array()
    b.emit(f'"fuzz.{b.choose.pick(_NAMES)}"({array.name}) : ({array.type}) -> ()')


SHAPES = (Shape(touch, 1, ("merge-if",), fits=is_sequential),)
