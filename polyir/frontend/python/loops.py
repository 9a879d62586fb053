"""Builds loops: affine.for, scf.for where bounds are not affine, and otherwise scf.while."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from polyir.affine.expr import ZERO, Expr
from polyir.affine.intervals import Interval
from polyir.dialects.affine import build as affine
from polyir.dialects.directives.loops import name_attribute, trips_attribute
from polyir.dialects.scf import build as scf
from polyir.frontend.arithmetic import binary
from polyir.frontend.builder import TypedBuilder
from polyir.frontend.errors import TranslationError
from polyir.frontend.functions import values_of
from polyir.frontend.promotion import BOOL, placeholder, type_of
from polyir.frontend.python.conditions import Condition, Test, conjunction, flag_of
from polyir.frontend.ranges import SIZE, hull
from polyir.frontend.types import Kind, index
from polyir.frontend.values import AffineForm, Extremum, TypedMemref, TypedValue, is_number
from polyir.ir.attributes import Attribute
from polyir.ir.core import Application, LoopRoles, Value
from polyir.ir.types import INDEX

Carried = dict[str, TypedValue]  # This holds the loop-carried variables, by their Python names.
GOES_ON = "goes on"  # This variable is false once a `break` or a `return` has left the loop.
_ZERO_STEP = "a loop's step must not be zero"


class RangeLoop:
    """A loop of `variable` over `range(*arguments)`, whose step is a constant."""

    def __init__(self, out: TypedBuilder, variable: str, arguments: list[Any]) -> None:
        start, stop, step = range_parts(arguments)
        self.most_trips, self._span = _extent(out, start, stop, int(step))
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
        loop.attributes = loop.attributes | name_attribute(self.variable)
        iter_args = {}
        for name, argument in zip(inits, loop.entry().arguments[1:], strict=True):
            argument.name = out.fresh(name)
            iter_args[name] = TypedValue(argument, inits[name].type)
        with out.block(loop.entry()), out.ranges.assuming_above(self._stop, self._least):
            out.end_with_yield(body(iter_args) or [])
        results = out.results(out.builder.insert(loop), [each.type for each in inits.values()])
        return dict(zip(inits, results, strict=True))


class WhileLoop:
    """A loop that goes on while `test` holds of its variables."""

    variable, most_trips = "", SIZE[1]

    def __init__(self, out: TypedBuilder, test: Callable[[Carried], Condition]) -> None:
        self._out, self._test = out, test
        self._attributes: dict[str, Attribute] = {}

    def current(self) -> Any:
        """Return None, since it has no variable of its own."""

    def build(self, inits: Carried, body: Callable[[Carried], list[TypedValue] | None]) -> Carried:
        """Insert the loop, and return its results. It also ends once `GOES_ON` is false."""
        out = self._out
        tested, entered = (
            {
                name: TypedValue(Value(out.fresh(hint_of(name)), each.type.ir_type), each.type)
                for name, each in inits.items()
            }
            for _ in range(2)
        )
        with out.block():
            arguments = [list(values_of(each.values())) for each in (tested, entered)]
            loop = scf.while_loop(out.builder, values_of(inits.values()), *arguments)
        loop.attributes = loop.attributes | self._attributes
        with out.block(loop.entry()):
            goes_on = Test(flag=tested[GOES_ON]) if GOES_ON in inits else True
            flag = flag_of(out, conjunction(goes_on, self._test(tested)))
            scf.condition(out.builder, flag.value, values_of(tested.values()))
        with out.block(loop.body(1)):
            scf.yield_(out.builder, values_of(body(entered) or []))
        results = out.results(out.builder.insert(loop), [each.type for each in inits.values()])
        return dict(zip(inits, results, strict=True))


class CountingLoop(WhileLoop):
    """A loop over a `range` that may be left early, or whose step is known only at run time."""

    def __init__(self, out: TypedBuilder, variable: str, arguments: list[Any]) -> None:
        super().__init__(out, self._is_within)
        start, stop, step = range_parts(arguments)
        self.variable, self._key = variable, f"{variable} next"
        self._attributes |= name_attribute(variable)
        self._signs = out.ranges.span(step)
        if is_number(step):
            self.most_trips, self._span = _extent(out, start, stop, int(step))
        else:
            self._span = hull(out.ranges.span(start), out.ranges.span(stop))
            self.most_trips = min(max(self._span[1] - self._span[0], 1), SIZE[1])
        if all(map(is_number, arguments)) and self.most_trips < SIZE[1]:
            trips = len(range(start, stop, step))
            self._attributes |= trips_attribute(min(trips, 1), trips)
        self._start, self._stop, self._step = (out.convert(x, index) for x in (start, stop, step))
        if self._signs[0] <= 0 <= self._signs[1]:
            out.assert_that(out.test("ne", self._step, 0), _ZERO_STEP)
        self._counter = placeholder(index)

    def _is_within(self, carried: Carried) -> Condition:
        out, counter, (least, most) = self._out, carried[self._key], self._signs
        if least >= 0 or most <= 0:
            return Test(flag=out.test("slt" if least >= 0 else "sgt", counter, self._stop))
        below, above = (out.test(predicate, counter, self._stop) for predicate in ("slt", "sgt"))
        return Test(flag=out.op("select", BOOL, out.test("sgt", self._step, 0), below, above))

    def current(self) -> Any:
        """Return what the Python variable is within the body."""
        ranges = self._out.ranges
        return ranges.noted(self._counter, replace(ranges.of(0), span=self._span))

    def build(self, inits: Carried, body: Callable[[Carried], list[TypedValue] | None]) -> Carried:
        """Insert the loop, and return its results."""

        def counting(carried: Carried) -> list[TypedValue]:
            self._counter = carried[self._key]
            ends = body({name: carried[name] for name in inits}) or []
            return [self._out.op("addi", index, self._counter, self._step), *ends]

        results = super().build({self._key: self._start} | inits, counting)
        return {name: results[name] for name in inits}


def hint_of(variable: str) -> str:
    """Return a name for the values of a variable. One that no kernel can spell has a space."""
    return variable.replace(" ", "_")


def range_parts(arguments: list[Any]) -> tuple[Any, Any, Any]:
    """Return the start, the stop and the step of `range(*arguments)`."""
    for each in arguments:
        if type_of(each).kind not in (Kind.INT, Kind.INDEX):
            raise TranslationError(f"range takes integers, not {type_of(each)}")
    start, stop, step = [0, *arguments, 1] if len(arguments) == 1 else [*arguments, 1][:3]
    if is_number(step) and step == 0:
        raise TranslationError(_ZERO_STEP)
    return start, stop, step


def _extent(out: TypedBuilder, start: Any, stop: Any, step: int) -> tuple[int, Interval]:
    """Return how often a loop runs at most, and the range of its variable."""
    first, last = out.ranges.span(start), out.ranges.span(stop)
    distance = last[1] - first[0] if step > 0 else first[1] - last[0]
    trips = min(max(-(-distance // abs(step)), 1), SIZE[1])
    travel = (trips - 1) * step
    low, high = hull(first, (first[0] + travel, first[1] + travel))
    if step > 0:
        return trips, (low, max(low, min(high, last[1])))
    return trips, (min(high, max(low, last[0])), high)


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
