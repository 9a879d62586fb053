"""Calls of functions that write, read or ignore their arrays, which may be the same one."""

from __future__ import annotations

from polyir.testing.builder import ProgramText, Shape, is_sequential


def call(b: ProgramText) -> None:
    """Add a private function that takes one or two memrefs, and a call of it."""
    arrays = [b.array() for _ in range(1 + b.choose.chance(30))]
    parameters = [array._replace(name=b.fresh("%p")) for array in arrays]
    callee, element = b.fresh("@callee"), b.element
    listed = "".join(f"{each.name}: {each.type}, " for each in parameters)
    with b.function(f"private {callee}({listed}%k: index, %y: {element}) -> {element}") as scope:
        scope.arrays, scope.symbols, scope.trips = parameters, ["%k"], 8
        b.offer("%y", element)
        way = b.choose.below(6)
        if way < 3:
            b.update()
        elif way == 3:
            b.define(f"affine.load {b.cell(b.array())}", element)
        else:
            b.statement()
        b.emit(f"return {b.value(element)} : {element}")
    operands = ", ".join([*(array.name for array in arrays), b.index(), b.value(element)])
    types = ", ".join([*(array.type for array in arrays), "index", element])
    b.define(f"func.call {callee}({operands}) : ({types}) -> {element}", element)


SHAPES = (Shape(call, 3, ("merge-if",), fits=is_sequential),)
