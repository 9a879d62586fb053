"""Turns a `range` into an affine.for, or into an scf.for where its bounds are not affine."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from polyir.affine.expr import ZERO, Expr
from polyir.dialects.affine import build as affine
from polyir.dialects.scf import build as scf
from polyir.frontend.arithmetic import binary
from polyir.frontend.builder import TypedBuilder, values_of
from polyir.frontend.errors import TranslationError
from polyir.frontend.promotion import type_of
from polyir.frontend.ranges import SIZE, hull
from polyir.frontend.types import Kind, index
from polyir.frontend.values import AffineForm, Extremum, TypedMemref, TypedValue, is_number
from polyir.ir.attributes import string_attribute
from polyir.ir.core import Application, LoopRoles, Value
from polyir.ir.types import INDEX

Carried = dict[str, TypedValue]  # This holds the loop-carried variables, by their Python names.


class RangeLoop:
    """A loop of `variable` over `range(*arguments)`, whose bounds are built before its body."""

    def __init__(self, out: TypedBuilder, variable: str, arguments: list[Any]) -> None:
        for each in arguments:
            if type_of(each).kind not in (Kind.INT, Kind.INDEX):
                raise TranslationError(f"range takes integers, not {type_of(each)}")
        start, stop, step = [0, *arguments, 1] if len(arguments) == 1 else [*arguments, 1][:3]
        if not is_number(step) or step == 0:
            raise TranslationError("a loop's step must be a constant, and not zero")
        first, last = out.ranges.span(start), out.ranges.span(stop)
        distance = last[1] - first[0] if step > 0 else first[1] - last[0]
        self.most_trips = min(max(-(-distance // abs(int(step))), 1), SIZE[1])
        travel = (self.most_trips - 1) * int(step)
        low, high = hull(first, (first[0] + travel, first[1] + travel))
        self._span = (
            (low, max(low, min(high, last[1])))
            if step > 0
            else (min(high, max(low, last[0])), high)
        )
        start, stop, origin = _as_index(out, start), _as_index(out, stop), None
        if step < 0:  # MLIR's loops count up, so the variable is `origin` minus their own.
            origin = start if isinstance(start, Expr) else ZERO
            start, stop = (_as_index(out, binary(out, "-", origin, x)) for x in (start, stop))
        self.variable, self._out, self._origin, self._step = variable, out, origin, abs(int(step))
        self._lower, self._upper = _bound(out, start, "max"), _bound(out, stop, "min")
        self._stop, self._least = stop, out.ranges.span(start)[0]
        self._induction = Value(out.fresh(variable), INDEX)
        self._scf_bounds: tuple[Value, ...] = ()
        if not (self._lower and self._upper):
            self._scf_bounds = values_of(out.convert(x, index) for x in (start, stop, self._step))

    def current(self) -> Any:
        """Return what the Python variable is within the body."""
        out, value = self._out, self._induction
        (low, high), origin = self._span, self._origin
        if origin:
            low, high = (0, self.most_trips * self._step) if origin != ZERO else (-high, -low)
        induction = (
            TypedValue(value, index) if self._scf_bounds else out.variable(value, (low, high))
        )
        current = binary(out, "-", origin, induction) if origin else induction
        return out.ranges.noted(current, replace(out.ranges.of(0), span=self._span))

    def build(self, inits: Carried, body: Callable[[Carried], list[TypedValue] | None]) -> Carried:
        """Insert the loop, and return its results. `body` maps the iter_args to what it yields."""
        out, values = self._out, values_of(inits.values())
        with out.block():
            if self._lower and self._upper:
                bounds = [self._lower], [self._upper]
                roles = LoopRoles([self._induction], *bounds, [self._step], values)
                loop = affine.loop(out.builder, roles)
            else:
                loop = scf.loop(out.builder, self._induction, self._scf_bounds, values)
        loop.set_attribute("loop_name", string_attribute(self.variable))
        iter_args = {}
        for name, argument in zip(inits, loop.entry().arguments[1:], strict=True):
            argument.name = out.fresh(name)
            iter_args[name] = TypedValue(argument, inits[name].type)
        with out.block(loop.entry()), out.ranges.assuming_above(self._stop, self._least):
            out.end_with_yield(body(iter_args) or [])
        results = out.results(out.builder.insert(loop), [each.type for each in inits.values()])
        return dict(zip(inits, results, strict=True))


def _as_index(out: TypedBuilder, operand: Any) -> AffineForm | TypedValue:
    return out.form(operand) or out.affine(value := out.convert(operand, index)) or value


def _bound(out: TypedBuilder, bound: AffineForm | TypedValue, kind: str) -> Application | None:
    if isinstance(bound, Extremum) and bound.kind == kind:
        return out.map(list(bound.parts))
    if isinstance(bound, Extremum) and out.builder.block is out.body:
        bound = _as_index(out, out.convert(bound, index))
    if not isinstance(bound, Expr):
        return None
    applied = out.map([bound])
    if applied.operands:  # A map without a spelling would be shortened from `(s0)` to `%n`.
        applied.attribute.text = applied.attribute.resolved = applied.attribute.key()
    return applied


def fill(out: TypedBuilder, array: TypedMemref, initial: Any, subscripts: list[Any]) -> None:
    """Store a number to every element, or copy another array."""
    axis = len(subscripts)
    if axis == len(array.type.shape):
        element = out.load(initial, subscripts) if isinstance(initial, TypedMemref) else initial
        out.store(element, array, subscripts)
    else:
        loop = RangeLoop(out, f"{array.value.name[1:]}_init{axis}", [array.type.shape[axis]])
        loop.build({}, lambda _: fill(out, array, initial, [*subscripts, loop.current()]))
