"""What Vitis does with each loop, asked or unasked: it unrolls, pipelines, flattens or keeps it."""

from __future__ import annotations

import math
from collections.abc import Iterator
from enum import Enum
from typing import Final

from polyir.affine.conditions import FALSE, TRUE, Constraint
from polyir.analysis.values.loop_view import user_name
from polyir.dialects.directives.loops import (
    FULLY,
    Directives,
    FunctionDirectives,
    given_name,
    switched_off,
)
from polyir.estimation.design.adapter import is_repetition
from polyir.estimation.design.numbers import LoopAxis, Numbers
from polyir.ir.core import Block, Op, describe_op, line_of
from polyir.ir.symbols import Symbols, callee_name, symbol_name
from polyir.ir.traits import CALL, CONDITIONAL, RUNS_ONCE
from polyir.support.errors import LimitError
from polyir.support.graphs import reachable
from polyir.support.limits import ROOMY_NESTING
from polyir.support.runtime import allow_nesting

Calls = tuple[Op, ...]  # These calls lead from the top function to an op.
MAX_OPS: Final = 400_000
TOO_LARGE: Final = f"with its calls inlined and its loops unrolled, it has over {MAX_OPS:,} ops"


class Fate(Enum):
    """What becomes of a loop. A flattened one is part of the pipeline of the loop in it."""

    UNROLLED = "unrolled"
    PIPELINED = "pipelined"
    FLATTENED = "flattened"
    SEQUENTIAL = "sequential"


class PlannedLoop:
    """One loop at one place in the design, or a function. `factor` is its partial unrolling.

    `trips` is None unless it is a constant; then it depends on the variables in `needs`. A loop
    that `is_direct` runs once in each iteration of its `parent`, in the same function.
    """

    def __init__(self, op: Op, name: str, asked: Directives, parent: PlannedLoop | None) -> None:
        self.op, self.name, self.asked, self.parent = op, name, asked, parent
        self.trips: int | None = 1
        self.needs: set[str] = set()
        self.counter = ""
        self.is_direct, self.is_function = True, False
        self.around: list[tuple[Calls, Op]] = []
        self.children: list[PlannedLoop] = []
        self.fate, self.factor = Fate.SEQUENTIAL, 1
        if parent is not None:
            parent.children.append(self)

    def inside(self) -> list[PlannedLoop]:
        """Return the loops in it, at any depth."""
        return reachable(self.children, lambda each: each.children)

    def remaining(self) -> list[PlannedLoop]:
        """Return the outermost loops in it that are not unrolled."""
        kept = [
            each.remaining() if each.fate is Fate.UNROLLED else [each] for each in self.children
        ]
        return [loop for group in kept for loop in group]

    def obstacle(self) -> PlannedLoop | None:
        """Return a loop in it whose trips stay unknown even when those between are unrolled."""
        inner = self.inside()
        counters = {each.counter for each in inner}
        return next((each for each in inner if not each.needs <= counters), None)


class Plans:
    """The plan of each loop that a top function reaches, and the requests that cannot be met."""

    def __init__(
        self, top: Op, symbols: Symbols, automatic_unroll: int, deadline: float = math.inf
    ) -> None:
        self._symbols, self._threshold = symbols, automatic_unroll
        self._numbers = Numbers(top, deadline)
        self._directives: dict[Op, FunctionDirectives] = {}
        self._plans: dict[tuple[Calls, Op, int], PlannedLoop] = {}
        self._around: list[tuple[Calls, Op]] = []
        self._functions, self._budget = [top], MAX_OPS
        self.refused: dict[Op, str] = {}
        self.top = self._function_plan(top, None)
        self._visit(top.entry(), self.top, (), True)
        self._unroll(self.top)
        self._pipeline(self.top)
        kept = [each for each in self.top.inside() if each.fate is not Fate.UNROLLED]
        self._with_loops = {key for each in kept for key in each.around}

    def of(self, calls: Calls, op: Op, axis: int) -> PlannedLoop | None:
        """Return the plan of a loop, or None if it never runs."""
        return self._plans.get((calls, op, axis))

    def flattened_pipelines(self) -> list[Op]:
        """Return the pipelined loops that are flattened with a loop around them."""
        outer = [each for each in self.top.inside() if each.fate is Fate.FLATTENED]
        inner = [each.remaining()[0] for each in outer]
        return [each.op for each in inner if each.fate is Fate.PIPELINED]

    def has_loops(self, calls: Calls, op: Op) -> bool:
        """Return whether a guard or a call still holds a loop after unrolling."""
        return (calls, op) in self._with_loops

    def asked(self, op: Op, function: Op) -> Directives:
        """Return the directives of a function, or of an op in it."""
        if function not in self._directives:
            self._directives[function] = FunctionDirectives(function)
        return self._directives[function].of(op)

    def callee(self, call: Op) -> Op | None:
        """Return the function that a call names."""
        return self._symbols.find(callee_name(call), call)

    def _function_plan(self, function: Op, parent: PlannedLoop | None) -> PlannedLoop:
        plan = PlannedLoop(function, symbol_name(function), self.asked(function, function), parent)
        plan.is_function = True
        return plan

    def _visit(self, block: Block, parent: PlannedLoop, calls: Calls, is_direct: bool) -> None:
        numbers = self._numbers
        for op in block.statements():
            self._budget -= 1
            if self._budget < 0:
                raise LimitError(TOO_LARGE)
            numbers.keep_time()
            if is_repetition(op):
                self._visit_loop(op, parent, calls, is_direct)
            elif op.regions or op.has(CALL):
                self._around.append((calls, op))
                numbers.forget(op.results)
                if op.has(CALL):
                    self._visit_call(op, parent, calls)
                else:
                    self._visit_regions(op, parent, calls, is_direct)
                self._around.pop()
            else:
                numbers.evaluate(op)

    def _visit_regions(self, op: Op, parent: PlannedLoop, calls: Calls, is_direct: bool) -> None:
        blocks, is_certain = op.blocks(), op.has(RUNS_ONCE) and len(op.blocks()) == 1
        for block in blocks:
            self._numbers.forget(block.arguments)
        if op.definition.forwarded is not None:
            for inner, outer in op.definition.forwarded(op):
                self._numbers.bind([inner], [outer])
        if op.has(CONDITIONAL) and (test := self._numbers.condition(op)) in (TRUE, FALSE):
            blocks, is_certain = list(filter(None, [op.body(int(test == FALSE))])), True
        is_task = op.has(RUNS_ONCE) and self.asked(op, self._functions[-1]).dataflow
        for block in blocks:
            self._visit(block, parent, calls, is_direct and is_certain and not is_task)
            if is_certain:
                self._numbers.bind(op.results, block.yielded())

    def _visit_call(self, op: Op, parent: PlannedLoop, calls: Calls) -> None:
        callee = self.callee(op)
        body = None if callee is None else callee.body()
        if callee is None or body is None:
            return
        if callee in self._functions:
            raise LimitError(f"{describe_op(op)} is recursive, and no hardware is")
        self._numbers.bind(body.arguments, op.operands)
        self._functions.append(callee)
        if len(self._functions) == ROOMY_NESTING:
            allow_nesting()
        self._visit(body, self._function_plan(callee, parent), (*calls, op), False)
        self._functions.pop()
        self._numbers.bind(op.results, body.yielded())

    def _visit_loop(self, op: Op, parent: PlannedLoop, calls: Calls, is_direct: bool) -> None:
        numbers, asked = self._numbers, self.asked(op, self._functions[-1])
        axes = numbers.axes(op)
        for block in op.blocks():
            numbers.forget(block.arguments)
        for number, axis in enumerate(axes):
            own = asked if number == len(axes) - 1 else Directives()
            parent = self._plans[calls, op, number] = PlannedLoop(op, _name(op, axis), own, parent)
            counter = numbers.new_counter(axis.trips)
            parent.trips = None if axis.trips.atoms else axis.trips.constant
            parent.needs = numbers.variables_in(Constraint(axis.trips, False))
            parent.counter, parent.around = counter.atoms[0].key, list(self._around)
            parent.is_direct, is_direct = is_direct, True
            if axis.variable is not None:
                numbers.assign(axis.variable, axis.start.plus(counter, axis.step))
            if parent.trips == 0:
                break
        for block in op.blocks() if parent.trips != 0 else ():
            self._visit(block, parent, calls, len(op.blocks()) == 1)
        numbers.forget(op.results)

    def _unroll(self, plan: PlannedLoop) -> None:
        """Honour the directives. A loop of one trip vanishes, and its pipeline with it."""
        asked, is_pipelined = plan.asked, plan.asked.interval is not None
        if is_pipelined and (obstacle := plan.obstacle()) is not None:
            what = "function" if plan.is_function else "loop"
            self.refused[plan.op] = (
                f"the {what} {plan.name} cannot be pipelined: the loop {obstacle.name} on line "
                f"{line_of(obstacle.op)} has no constant trip count, so it cannot be unrolled"
            )
            plan.asked, is_pipelined = asked._replace(interval=None), False
        for each in plan.inside() if is_pipelined else ():
            each.fate = Fate.UNROLLED
        factor = 1 if asked.unroll is None else asked.unroll
        if (
            self._is_constant(plan) and (factor == FULLY or factor >= (plan.trips or 1 << 63))
        ) or plan.trips == 0:
            plan.fate = Fate.UNROLLED
        else:
            plan.fate, plan.factor = Fate.PIPELINED if is_pipelined else plan.fate, factor or 1
            if factor == FULLY:
                self.refused.setdefault(
                    plan.op, f"the loop {plan.name} has no constant trip count to unroll it by"
                )
        for each in () if is_pipelined else plan.children:
            self._unroll(each)

    def _is_constant(self, plan: PlannedLoop) -> bool:
        """Return whether the trips are known once the loops around it are unrolled."""
        return plan.needs <= {
            each.counter for each in _ancestors(plan) if each.fate is Fate.UNROLLED
        }

    def _pipeline(self, plan: PlannedLoop) -> None:
        """Pipeline the innermost loops that are long enough, and flatten the nests around them."""
        for loop in plan.remaining():
            inner = loop.remaining()
            is_free = loop.fate is Fate.SEQUENTIAL and _is_left_to_vitis(loop)
            if is_free and all(self._unrolled_size(each) <= self._threshold for each in inner):
                loop.fate = Fate.PIPELINED
                for each in loop.inside():
                    each.fate = Fate.UNROLLED
            elif loop.fate is Fate.SEQUENTIAL:
                self._pipeline(loop)
                if len(inner) == 1 and _may_flatten(loop, inner[0]):
                    loop.fate = Fate.FLATTENED

    def _unrolled_size(self, plan: PlannedLoop) -> float:
        """Return how many copies of innermost bodies a loop makes, if Vitis may unroll it."""
        parent = plan.parent
        is_called = parent is not None and parent.is_function
        if plan.trips is None or plan.fate is not Fate.SEQUENTIAL or is_called:
            return float("inf")
        sizes = [self._unrolled_size(each) for each in plan.remaining()]
        own = -(-plan.trips // plan.factor) if _is_left_to_vitis(plan) else float("inf")
        return own * max(sum(sizes), 1)


def _ancestors(plan: PlannedLoop) -> Iterator[PlannedLoop]:
    while plan.parent is not None:
        plan = plan.parent
        yield plan


def _is_left_to_vitis(plan: PlannedLoop) -> bool:
    return not plan.asked.dataflow and not switched_off(plan.op, "pipeline")


def _may_flatten(outer: PlannedLoop, inner: PlannedLoop) -> bool:
    """Code before and after the inner loop is no obstacle: it runs under a guard."""
    if inner.fate not in (Fate.PIPELINED, Fate.FLATTENED) or outer.asked.dataflow:
        return False
    if inner.trips is None or inner.trips % inner.factor or outer.factor > 1:
        return False
    for each in [inner, *_ancestors(inner)]:
        if each is outer:
            break
        if not each.is_direct or each.is_function or (each is not inner and each.trips != 1):
            return False
    return not any(switched_off(each.op, "flatten") for each in (outer, inner))


def _name(op: Op, axis: LoopAxis) -> str:
    if given_name(op) or axis.variable is None:
        return given_name(op) or op.name.rpartition(".")[2]
    return user_name(axis.variable.name)
