"""Arithmetic on floats and on integers of any width."""

from __future__ import annotations

from polyir.testing.builder import ProgramText, Shape, is_float

_INTEGER_OPS = ("addi", "subi", "muli", "xori", "andi", "ori", "minsi", "maxui")
_DIVISIONS = ("divsi", "remsi", "divui", "remui", "floordivsi", "ceildivsi")
_FLOAT_OPS = ("addf", "subf", "mulf", "divf", "maximumf")


def binary(b: ProgramText) -> None:
    """Add a binary arith op. An integer division gets a constant divisor."""
    type_ = b.element
    name = b.choose.pick(_FLOAT_OPS if is_float(type_) else _INTEGER_OPS + _DIVISIONS)
    right = b.constant(type_) if name in _DIVISIONS else b.value(type_)
    b.define(f"arith.{name} {b.value(type_)}, {right} : {type_}", type_)


def index_as_data(b: ProgramText) -> None:
    """Convert an index to the element type through a narrow integer, where it may wrap."""
    narrow, type_ = f"i{b.choose.pick((4, 3, 1, 2))}", b.element
    value = b.define(f"arith.index_cast {b.index()} : index to {narrow}")
    widen = b.choose.pick(("sitofp", "uitofp") if is_float(type_) else ("extsi", "extui"))
    b.define(f"arith.{widen} {value} : {narrow} to {type_}", type_)


def other_width(b: ProgramText) -> None:
    """Compute in an integer type of another width, or apply a math op to a float."""
    type_ = b.element
    if is_float(type_):
        name = b.choose.pick(("absf", "floor", "tanh"))
        b.define(f"math.{name} {b.value(type_)} : {type_}", type_)
        return
    width = b.choose.pick((3, 13, 33, 65))
    there, back = ("trunci", "extsi") if width < int(type_[1:]) else ("extui", "trunci")
    value = b.define(f"arith.{there} {b.value(type_)} : {type_} to i{width}")
    b.define(f"arith.{back} {b.mix(value, f'i{width}')} : i{width} to {type_}", type_)


def select(b: ProgramText) -> None:
    """Add a comparison, and an `arith.select` on it."""
    type_ = b.element
    compare = "cmpf olt" if is_float(type_) else "cmpi slt"
    left, right = b.value(type_), b.constant(type_)
    test = b.define(f"arith.{compare}, {left}, {right} : {type_}")
    b.define(f"arith.select {test}, {b.value(type_)}, {right} : {type_}", type_)


SHAPES = (Shape(binary, 2), Shape(index_as_data, 2), Shape(other_width, 1), Shape(select, 1))
