"""Calls of functions that write, read or ignore their arrays, which may be the same one."""

from __future__ import annotations

from polyir.testing.builder import ProgramText, Shape, is_sequential

_LINKAGES = ("weak", "linkonce", "internal", "weak_odr", "external")


def linkage(b: ProgramText) -> str:
    """Return nothing, or the clause that gives a function a linkage."""
    if not b.oddly(30):
        return ""
    return f" attributes {{llvm.linkage = #llvm.linkage<{b.choose.pick(_LINKAGES)}>}}"


def add_call(b: ProgramText, callee: str, operands: str, types: str) -> None:
    """Add a call that returns an element: directly, or through a value that holds the function."""
    signature = f"({types}) -> {b.element}"
    if b.oddly(25):
        function = b.define(f"func.constant {callee} : {signature}")
        b.define(f"func.call_indirect {function}({operands}) : {signature}", b.element)
        return
    mention = f" {{user.origin = {callee}}}" if b.oddly(10) else ""
    b.define(f"func.call {callee}({operands}){mention} : {signature}", b.element)


def call(b: ProgramText) -> None:
    """Add a private function that takes one or two memrefs, and a call of it."""
    arrays = [b.array() for _ in range(1 + b.choose.chance(30))]
    parameters = [array._replace(name=b.fresh("%p")) for array in arrays]
    callee, element = b.fresh("@callee"), b.element
    listed = "".join(f"{each.name}: {each.type}, " for each in parameters)
    header = f"private {callee}({listed}%k: index, %y: {element}) -> {element}"
    with b.function(header + linkage(b)) as scope:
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
    add_call(b, callee, operands, types)


SHAPES = (Shape(call, 3, ("merge-if",), fits=is_sequential),)
