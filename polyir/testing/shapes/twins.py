"""Helpers that are copies of one another, or nearly."""

from __future__ import annotations

import re

from polyir.testing.builder import ProgramText, Shape
from polyir.testing.shapes.calls import add_call, linkage

_COMMUTATIVE = re.compile(r"(arith\.(?:add|mul)[if]) (%[\w#]+), (%[\w#]+)")
_FLAG = re.compile(r" (?:exact|upward|downward|overflow<.*?>|fastmath<.*?>|attributes \{.*?\})")
_FAULTS = (("arith.add", "arith.sub"), (">= 0", "== 0"), ("arith.mul", "arith.add"), ("%x,", "%y,"))


def twins(b: ProgramText) -> None:
    """Add a function and a copy that may be commuted or slightly changed, and call both."""
    choose, element, array = b.choose, b.element, b.array()._replace(only_cell="")
    name, index = b.fresh("@twin"), b.index()
    types = f"{array.type}, index, {element}, {element}"
    if array.element != element:
        return
    parameters = f"%a: {array.type}, %n: index, %x: {element}, %y: {element}"
    with b.function(f"private {name}({parameters}) -> {element}{linkage(b)}") as scope:
        scope.arrays, scope.symbols, scope.depth = [array._replace(name="%a")], ["%n"], 1
        scope.values = [("%y", element), ("%x", element)]
        b.body(1)
        b.emit(f"return {b.value(element)} : {element}")
    header = f"func.func private {name}("
    start = max(k for k, line in enumerate(b.declarations) if line.startswith(header))
    copy = "\n".join(b.declarations[start:]).replace(f"{name}(", f"{name}_copy(", 1)
    if choose.chance(50):
        copy = _COMMUTATIVE.sub(r"\1 \3, \2", copy)
    if b.oddly(30):
        copy = _FLAG.sub("", copy, 1)
    if choose.chance(35):
        copy = copy.replace(*choose.pick(_FAULTS), 1)
    b.declarations.append(copy.replace("private ", "", 1) if choose.chance(15) else copy)
    for callee in (name, f"{name}_copy"):
        operands = f"{array.name}, {index}, {b.value(element)}, {b.constant(element)}"
        add_call(b, callee, operands, types)


SHAPES = (
    Shape(twins, 1, ("dedup-functions",), True, lambda s: s.depth == 0 and not s.in_parallel),
)
