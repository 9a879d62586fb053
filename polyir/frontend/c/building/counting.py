"""Turns a loop into an `scf.for`, if it counts to a bound that does not change.

Every loop of C is first built as a test and a body, whatever its keyword. So a counter may be
declared anywhere, may count down, may be a pointer, and may be stepped in the test or the body.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from polyir.dialects.arith.ops import ARITH_CMPI, constant_value, predicate_of
from polyir.dialects.scf import build as scf
from polyir.frontend.c.building.arithmetic import NO_SIGNED_WRAP, CBuilder, binary, compare, known
from polyir.frontend.c.building.linear import Leaf, Linear, LinearReader
from polyir.frontend.functions import values_of
from polyir.frontend.ranges import fits, span_of
from polyir.frontend.types import Kind, bits_of, index
from polyir.frontend.values import TypedValue
from polyir.ir.core import Block, EffectKind, Op, Value
from polyir.ir.literals import signed
from polyir.ir.traits import ALLOCATION, CALL, LOAD, SELECT
from polyir.ir.types import INDEX
from polyir.transform.editor import is_pure

_NEVER_ENDS = "this loop does not end before its counter overflows"
_TOO_LONG = "this loop has a bound of 2^63 or more"
_LARGEST_STEP = 1 << 30


@dataclass
class LoopParts:
    """A loop as `scf.while` has it, in blocks that are still detached.

    The `test` takes `tested` and ends with `passed`. The `body` takes `entered`, which stand for
    those, and ends with `yielded`.
    """

    inits: list[TypedValue]
    test: Block
    tested: list[TypedValue]
    condition: TypedValue
    passed: list[TypedValue]
    body: Block
    entered: list[TypedValue]
    yielded: list[TypedValue]


class _Step(NamedTuple):
    size: int
    cannot_wrap: bool  # As a signed number, it would be undefined.


class _Bound(NamedTuple):
    """The loop goes on while the counter is short of `end`, or, if `is_exact`, other than it."""

    counter: Leaf
    end: Linear
    is_exact: bool


def build_counted(out: CBuilder, parts: LoopParts) -> tuple[Op, list[TypedValue]] | None:
    """Insert the loop as an `scf.for`, and return it with the final values; or else do nothing."""
    if not all(is_pure(op) or op.has(LOAD) for op in parts.test.ops()):
        return None
    counting = _Counting(out, parts)
    bounds = [counting.bound(each) for each in _conjuncts(parts.condition.value)]
    found = [each for each in bounds if each is not None]
    if found != bounds or len({each.counter for each in found}) != 1:
        return None
    return counting.build(found) if counting.may_count(found) else None


def _conjuncts(flag: Value) -> list[Value]:
    op = flag.op
    if op is not None and op.has(SELECT) and constant_value(op.operands[2]) == 0:
        return _conjuncts(op.operands[0]) + _conjuncts(op.operands[1])
    return [flag]


class _Counting:
    def __init__(self, out: CBuilder, parts: LoopParts) -> None:
        self._out, self._parts = out, parts
        self._aliases = dict(zip(values_of(parts.entered), values_of(parts.passed), strict=True))
        self._reader = LinearReader(self._aliases)
        self._inits = dict(zip(values_of(parts.tested), parts.inits, strict=True))
        self._steps: dict[Value, _Step] = {}
        for variable, next_ in zip(parts.tested, parts.yielded, strict=True):
            if variable.type.kind in (Kind.INT, Kind.INDEX) and 1 < variable.type.width <= 64:
                self._find_step(variable.value, next_.value)
        self._varying = set(self._inits)
        for op in parts.test.ops():
            if not self._varying.isdisjoint(op.operands) or (op.has(LOAD) and self._may_change(op)):
                self._varying.update(op.results)

    def _find_step(self, variable: Value, next_: Value) -> None:
        own, width = {Leaf(variable, True): 1}, variable.type.width
        terms, size = self._reader.modular(next_, width)
        if terms == own and 0 < abs(size := signed(size, width)) <= _LARGEST_STEP:
            cannot_wrap = self._reader.exact(next_, True) == (own, size)
            self._steps[variable] = _Step(size, cannot_wrap)
            start = known(self._inits[variable])
            if cannot_wrap and size > 0 and start is not None and signed(start, width) >= 0:
                self._reader.counting_up.add(variable)

    def _may_change(self, load: Op) -> bool:
        """Arrays of different elements never overlap, and a local one only overlaps itself."""
        array = load.operands[0]
        for op in [inner for each in self._parts.body.ops() for inner in each.walk()]:
            written = [e.memref for e in op.effects() or () if e.kind is EffectKind.WRITE]
            for each in op.operands if op.has(CALL) else written:
                is_local = any(v.op and v.op.has(ALLOCATION) for v in (array, each))
                if each is array or (each.type.element == array.type.element and not is_local):
                    return True
            if op.has(CALL) and not (array.op and array.op.has(ALLOCATION)):
                return True
        return False

    def bound(self, flag: Value) -> _Bound | None:
        """Return the bound that a comparison puts on a counter, if it does that and no more."""
        op = flag.op
        if op is None or op.definition is not ARITH_CMPI or predicate_of(op) == "eq":
            return None
        word = predicate_of(op)
        ways = (True, False) if word == "ne" else (word[0] == "s",)
        for is_signed in ways:
            left, right = [self._reader.exact(each, is_signed) for each in op.operands]
            room = left.plus(right, -1) if word[1] == "g" else right.plus(left, -1)
            varying = [leaf for leaf in room.terms if leaf.value in self._varying]
            if len(varying) != 1 or varying[0].value not in self._steps:
                continue
            counter, factor = varying[0], room.terms[varying[0]]
            step = self._steps[counter.value]
            if word == "ne":
                is_counted = abs(factor) == abs(step.size) == 1
            else:  # The loop goes on while there is room.
                room = room.plus(Linear({}, word[2] == "e"))
                is_counted = factor == (-1 if step.size > 0 else 1)
            if is_counted:
                end = Linear({}).plus(room.plus(Linear({counter: factor}), -1), -factor)
                if word != "ne" or step.cannot_wrap or self._starts_short(counter, end):
                    return _Bound(counter, end, word == "ne")
        return None

    def _start(self, counter: Leaf) -> Linear:
        return self._reader.exact(self._inits[counter.value].value, counter.is_signed)

    def _starts_short(self, counter: Leaf, end: Linear) -> bool:
        direction = 1 if self._steps[counter.value].size > 0 else -1
        return Linear({}).plus(end.plus(self._start(counter), -1), direction).span()[0] >= 0

    def _may_wrap(self, bounds: list[_Bound]) -> bool:
        counter = bounds[0].counter
        step, (least, most) = self._steps[counter.value], span_of(counter.type)
        if step.cannot_wrap and counter.is_signed:
            return False
        if step.size > 0:
            return min(each.end.span()[1] for each in bounds) + step.size - 1 > most
        return max(each.end.span()[0] for each in bounds) + step.size + 1 < least

    def may_count(self, bounds: list[_Bound]) -> bool:
        """Return whether an index holds the bounds, and a wrapping counter could never stop."""
        counter = bounds[0].counter
        size, forms = abs(self._steps[counter.value].size), [each.end for each in bounds]
        for form in forms:
            is_plain = len(bounds) == 1 or not form.constant
            is_one = is_plain and list(form.terms.values()) == [1] and abs(form.constant) <= size
            if not fits(form.span(), index) and not is_one:
                return False
            if any(leaf.type.width > 64 for leaf in form.terms):
                return False
        if len(bounds) > 1 and any(each.is_exact for each in bounds):
            return False
        if not self._may_wrap(bounds):
            return True
        start = self._start(counter)
        if not start.terms and not any(form.terms for form in forms):
            sign = 1 if self._steps[counter.value].size > 0 else -1
            distance = max(min(sign * (form.constant - start.constant) for form in forms), 0)
            return counter.type._holds(start.constant + sign * -(-distance // size) * size)
        return size & (size - 1) == 0

    def _as_index(self, value: TypedValue) -> TypedValue:
        out = self._out
        number = out.convert(value, index)
        if value.type.width == 64 and not value.type.signed:
            if LinearReader({}).exact(value.value, False).span()[1] > span_of(index)[1]:
                out.require(out.test("sge", number, 0), _TOO_LONG)
        return number

    def _sum(self, form: Linear) -> TypedValue:
        out, total = self._out, self._out.convert(0, index)
        for leaf, factor in form.terms.items():
            term = self._as_index(TypedValue(leaf.value, leaf.type))
            total = binary(out, "+", total, binary(out, "*", term, out.convert(factor, index)))
        return binary(out, "+", total, out.convert(form.constant, index))

    def build(self, bounds: list[_Bound]) -> tuple[Op, list[TypedValue]]:
        """Insert the loop. Each variable with a constant step follows from its counter."""
        out, parts, counter = self._out, self._parts, bounds[0].counter
        for op in [op for op in parts.test.ops() if self._varying.isdisjoint(op.results)]:
            out.builder.insert(op)
        step = self._steps[counter.value].size
        size = out.convert(abs(step), index)
        start = self._as_index(self._inits[counter.value].viewed_as(counter.type))
        end = self._sum(bounds[0].end)
        for each in bounds[1:]:
            end = out.op("minsi" if step > 0 else "maxsi", index, end, self._sum(each.end))
        lower, upper = start, end
        if step < 0:  # MLIR's loops count up, so the counter is its start minus their own.
            is_far = counter.type.width == 64 and known(end) not in range(-_LARGEST_STEP, 1)
            lower = out.convert(0, index)
            upper = binary(out, "-", out.op("maxsi", index, start, end) if is_far else start, end)
        if bounds[0].is_exact and not self._starts_short(counter, bounds[0].end):
            out.require(compare(out, "<=" if step > 0 else ">=", start, end), _NEVER_ENDS)
        distance = out.op("subi", index, out.op("maxsi", index, upper, lower), lower)
        trips = distance if abs(step) == 1 else out.op("ceildivui", index, distance, size)
        if self._may_wrap(bounds):
            least, most = span_of(counter.type)
            room = out.op("subi", index, *((most, start) if step > 0 else (start, least)))
            out.require(out.test("ule", trips, out.op("divui", index, room, size)), _NEVER_ENDS)

        carried = [k for k, each in enumerate(parts.tested) if each.value not in self._steps]
        variable = TypedValue(Value(counter.value.name, INDEX), index)
        counter.value.name = out.fresh()
        inits = values_of([parts.inits[k] for k in carried])
        # Constants go to the end of the function's body, so the loop is inserted only when whole.
        with out.block() as whole:
            loop = scf.loop(out.builder, variable.value, values_of([lower, upper, size]), inits)
            finals = out.results(loop, [parts.inits[k].type for k in carried])
            results = self._tested_at_the_end(dict(zip(carried, finals, strict=True)), trips)
        for k, argument in zip(carried, loop.entry().arguments[1:], strict=True):
            argument.name = parts.tested[k].value.name
        with out.block(loop.entry()):
            self._fill(loop, carried, counter, variable, (start, lower, size))
        out.splice(whole)
        return loop, results

    def _after(self, variable: TypedValue, trips: TypedValue) -> TypedValue:
        """Return what a variable with a constant step is after some trips."""
        out, init, step = self._out, self._inits[variable.value], self._steps[variable.value]
        type_ = variable.type
        start = known(init)
        if step.cannot_wrap and (type_ == index or (start is not None and start * step.size >= 0)):
            moved = out.op(
                "muli", type_, out.convert(trips, type_), step.size, flags=NO_SIGNED_WRAP
            )
            return out.op("addi", type_, init, moved, flags=NO_SIGNED_WRAP)
        moved = out.op("muli", index, trips, step.size)
        return out.convert(out.op("addi", index, out.convert(init, index), moved), type_)

    def _tested_at_the_end(
        self, finals: dict[int, TypedValue], trips: TypedValue
    ) -> list[TypedValue]:
        """The test runs once more than the body, and may itself step a variable."""
        out, parts = self._out, self._parts
        values = {
            each.value: (finals.get(k) or self._after(each, trips)).value
            for k, each in enumerate(parts.tested)
        }
        for op in parts.test.ops():
            out.builder.clone(op, values)
        return [out.typed(values.get(each.value, each.value), each.type) for each in parts.passed]

    def _fill(
        self,
        loop: Op,
        carried: list[int],
        counter: Leaf,
        variable: TypedValue,
        ends: tuple[TypedValue, TypedValue, TypedValue],
    ) -> None:
        out, parts, (start, lower, size) = self._out, self._parts, ends
        rewriter, arguments = out.builder.rewriter, iter(loop.entry().arguments[1:])
        trips = binary(out, "/", binary(out, "-", variable, lower), size)
        current: list[Value] = []
        for each in parts.tested:
            if each.value is counter.value:
                is_up = self._steps[each.value].size > 0
                own = variable if is_up else binary(out, "-", start, variable)
                current.append(
                    out.convert(own, each.type if each.type == index else bits_of(each.type)).value
                )
            else:
                is_stepped = each.value in self._steps
                current.append(self._after(each, trips).value if is_stepped else next(arguments))
        out.splice(parts.test)
        out.splice(parts.body)
        out.end_with_yield([parts.yielded[k] for k in carried])
        rewriter.replace_values(list(self._aliases), list(self._aliases.values()))
        rewriter.replace_values(values_of(parts.tested), current)
