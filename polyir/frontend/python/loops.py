"""Turns a `range` into an affine.for, or into an scf.for where its bounds are not affine."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from polyir.frontend.arithmetic import binary
from polyir.frontend.types import index
from polyir.frontend.values import (
    Affine,
    Array,
    Extremum,
    UnsupportedError,
    Value,
    affine_map,
    is_number,
    type_of,
)
from polyir.frontend.writer import Writer, indented


@dataclass(frozen=True)
class Loop:
    """MLIR's loops count up. With an `origin`, the Python variable is that minus `induction`."""

    dialect: str
    head: str
    variable: str
    induction: Affine | Value
    origin: Any = None

    @property
    def tail(self) -> str:
        return f'}} {{loop_name = "{self.variable}"}}'

    def counter(self, out: Writer) -> Any:
        if self.origin is None:
            return self.induction
        return binary(out, "-", self.origin, self.induction)


def counted_loop(out: Writer, variable: str, arguments: list[Any]) -> Loop:
    """`arguments` are those of `range`."""
    for each in arguments:
        if type_of(each).kind not in ("int", "index"):
            raise UnsupportedError(f"range takes integers, not {type_of(each)}")
    start, stop, step = [0, *arguments, 1] if len(arguments) == 1 else [*arguments, 1][:3]
    if not is_number(step) or step == 0:
        raise UnsupportedError("a loop's step must be a constant, and not zero")
    start, stop, origin = _as_index(out, start), _as_index(out, stop), None
    if step < 0:
        origin = start if isinstance(start, Affine) else Affine()
        start, stop = (_as_index(out, binary(out, "-", origin, each)) for each in (start, stop))
    lower, upper = _bound(out, start, "max"), _bound(out, stop, "min")
    name, stride = out.fresh(variable), abs(int(step))
    if lower and upper:
        head = f"affine.for {name} = {lower} to {upper}" + f" step {stride}" * (stride > 1)
        return Loop("affine", head, variable, Affine.atom(name), origin)
    first, last, by = (out.convert(each, index).name for each in (start, stop, stride))
    head = f"scf.for {name} = {first} to {last} step {by}"
    return Loop("scf", head, variable, Value(name, index), origin)


def _as_index(out: Writer, operand: Any) -> Affine | Extremum | Value:
    if isinstance(operand, Extremum):
        return operand
    return out.affine(operand) or out.affine(value := out.convert(operand, index)) or value


def _bound(out: Writer, bound: Affine | Extremum | Value, kind: str) -> str | None:
    if isinstance(bound, Extremum) and bound.kind == kind:
        return f"{kind} {affine_map(bound.parts)}"
    if isinstance(bound, Extremum) and out.lines is out.body:
        bound = _as_index(out, out.convert(bound, index))
    if isinstance(bound, Affine):
        return affine_map((bound,)) if bound.terms else str(bound)
    return None


def fill(out: Writer, array: Array, initial: Any, subscripts: list[Any]) -> None:
    """Store a number to every element, or copy another array."""
    axis = len(subscripts)
    if axis == len(array.type.shape):
        element = out.load(initial, subscripts) if isinstance(initial, Array) else initial
        out.store(element, array, subscripts)
        return
    loop = counted_loop(out, f"{array.name[1:]}_init{axis}", [array.type.shape[axis]])
    with out.block() as lines:
        fill(out, array, initial, [*subscripts, loop.induction])
    out.lines += [f"{loop.head} {{", *indented(lines), loop.tail]
