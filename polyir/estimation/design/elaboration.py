"""Builds the steps of a design, with its calls inlined and its loops treated as planned."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from polyir.affine.conditions import FALSE, TRUE, Condition, Constraint, equal, less_than
from polyir.affine.expr import CEILDIV, ZERO, Expr, constant, floor_divide
from polyir.affine.solve.solver import DEFAULT_TIMEOUT, Solver
from polyir.analysis.loops.trip_counts import MAX_TRIPS, trip_range
from polyir.analysis.values.facts import Facts
from polyir.analysis.values.integer_model import IntegerModel
from polyir.analysis.values.loop_view import inits_of, iter_args_of, user_name
from polyir.dialects.directives.loops import stated_trips
from polyir.estimation.amounts import Amount
from polyir.estimation.costs import CostTable
from polyir.estimation.design.adapter import array_nest, is_repetition, last_word
from polyir.estimation.design.datapaths import Datapath, Signal
from polyir.estimation.design.expanding import Expander
from polyir.estimation.design.numbers import LoopAxis
from polyir.estimation.design.places import Level, Position, RunCounter
from polyir.estimation.design.planning import MAX_OPS, TOO_LARGE, Calls, Fate, PlannedLoop, Plans
from polyir.estimation.design.steps import Fork, Pipeline, Repetition, Series
from polyir.estimation.design.stores import is_storage
from polyir.ir.core import Block, Op, Value
from polyir.ir.symbols import Symbols, symbol_name
from polyir.ir.traits import CALL, CONDITIONAL, RUNS_ONCE, WHILE_LOOP
from polyir.polyhedral.adapter import is_counter, switch_cases
from polyir.support.errors import LimitError

_REDUCES = "polyir has no model of a parallel reduction"


class Hardware(Expander):
    """The hardware for a top function. `series` is its outermost step."""

    def __init__(
        self, top: Op, symbols: Symbols, costs: CostTable, deadline: float = math.inf
    ) -> None:
        super().__init__(top, symbols, costs, deadline)
        self.plans, self.counter = (
            Plans(top, symbols, costs.automatic_unroll, deadline),
            RunCounter(self.numbers),
        )
        self._calls: Calls = ()
        self._function, self._budget = top, MAX_OPS
        self._pipeline: Pipeline | None = None
        self._waiting: dict[PlannedLoop, Level] = {}  # These flattened loops are to come.
        self.series.name, self.series.is_dataflow = symbol_name(top), self.plans.top.asked.dataflow
        if self.plans.top.asked.interval is None:
            self._run(top.entry())
        else:
            with self._in_pipeline(self.plans.top):
                self._run(top.entry())
        self._keep(top.entry().yielded())
        self.escape(top.entry().yielded())
        if len(top.blocks()) > 1:
            self.give_up(top, "it branches with cf ops")
        if self.unknown:
            self.escaped.update([s for s in self.stores.made if s.is_stream() and s.home is None])

    def _keep(self, values: Sequence[Value]) -> None:
        for each in self.signals(values):
            each.is_kept = True

    def _run(self, block: Block) -> None:
        for op in block.statements():
            self._budget -= 1
            if self._budget < 0:
                raise LimitError(TOO_LARGE)
            self.numbers.keep_time()
            if op.has(CALL):
                self._call(op)
            elif is_repetition(op):
                self._loop(op, self.numbers.axes(op), [])
            elif not op.regions:
                if not is_counter(op):
                    self.expand(op)
            elif any(len(region.blocks) > 1 for region in op.regions):
                self.give_up(op, "it branches with cf ops")
            elif op.has(CONDITIONAL) or switch_cases(op) is not None:
                self._guard(op)
            elif op.has(RUNS_ONCE) or op.definition.forwarded is not None:
                self._region(op)
            else:
                self.give_up(op, "polyir cannot tell how often its regions run")

    @contextmanager
    def _in_series(self, series: Series) -> Iterator[None]:
        outer = self.series, self.place, self.tests
        self.series, self.place, self.tests, self._open = series, series.place, [], None
        yield
        (self.series, self.place, self.tests), self._open = outer, None

    def _module(self, op: Op, name: str, is_dataflow: bool, body: Block, has_loops: bool) -> None:
        """Run a callee's body or a task's, which is a step of its own unless it is inlined."""
        is_task = self.series.is_dataflow and self.place is self.series.place
        if self._pipeline is not None or not (is_task or has_loops):
            self._run(body)
            return
        series = Series(op, self.place, name, is_dataflow)
        self.series.steps.append(series)
        with self._in_series(series):
            self._run(body)

    def _call(self, op: Op) -> None:
        callee = self.plans.callee(op)
        if callee is None or callee.body() is None:
            self.call_outside(op, callee)
        elif len(callee.blocks()) > 1:
            self.give_up(op, "its callee branches with cf ops")
        else:
            outer, body = (self._calls, self._function), callee.entry()
            self.bind(body.arguments, op.operands)
            is_dataflow = self.plans.asked(callee, callee).dataflow
            is_module = self.plans.has_loops(self._calls, op)
            self._calls, self._function = (*self._calls, op), callee
            self._module(op, symbol_name(callee), is_dataflow, body, is_module)
            self._calls, self._function = outer
            self.bind(op.results, body.yielded())

    def _region(self, op: Op) -> None:
        for inner, outer in op.definition.forwarded(op) if op.definition.forwarded else ():
            self.bind([inner], [outer])
        is_dataflow = self.plans.asked(op, self._function).dataflow
        has_loops = self.plans.has_loops(self._calls, op)
        if is_dataflow or self.series.is_dataflow:
            self._module(op, last_word(op), is_dataflow, op.entry(), has_loops)
        else:
            self._run(op.entry())
        self.bind(op.results, op.entry().yielded())

    def _guard(self, op: Op) -> None:
        test = self.numbers.condition(op) if op.has(CONDITIONAL) else None
        if test in (TRUE, FALSE):
            body = op.body(int(test == FALSE))
            if body is not None:
                self._run(body)
                self.bind(op.results, body.yielded())
            return
        outer, tests, token, fork = self.place, self.tests, object(), None
        if test is not None and not self.counter.is_affine(test, outer):
            test = None
        if self._pipeline is None and self.plans.has_loops(self._calls, op):
            if test is not None and not all(
                self._is_counted(t, outer) for t in (test, test.negated())
            ):
                test = None
            self._keep(op.operands)
            fork = Fork(op, outer, test is None)
            self.series.steps.append(fork)
        deciding, given = self.signals(op.operands), list[list[Signal]]()
        for side in range(len(op.regions)):
            body = op.body(side)
            if body is None and fork is None:
                continue
            place = outer.under(
                op if test is None else test.negated() if side else test, token, side
            )
            if fork is None:
                self.place, self.tests = place, tests + deciding
                given.append(self._yield_of(op, body))
                self.place, self.tests = outer, tests
            else:
                fork.sides.append(Series(op, place))
                with self._in_series(fork.sides[-1]):
                    given.append(self._yield_of(op, body))
        for result, sides in zip(op.results, zip(*given, strict=False), strict=False):
            self.define(result, self.datapath(op).select(op, outer, [*deciding, *sides]))

    def _yield_of(self, op: Op, body: Block | None) -> list[Signal]:
        if body is None:
            return []
        self._run(body)
        self.stores.bind(op.results, body.yielded())
        return [self.materialized(op, each) for each in body.yielded()]

    def _loop(self, op: Op, axes: list[LoopAxis], point: list[Expr]) -> None:
        """Run the loops of `op` from the first that `point` has no value for."""
        if len(point) == len(axes):
            self._body(op, point)
            return
        axis, plan = axes[len(point)], self.plans.of(self._calls, op, len(point))
        if plan is None:
            self.give_up(op, "polyir cannot tell how often it runs")
            return

        def iterate(number: Expr) -> None:
            value = axis.start.plus(number, axis.step)
            if axis.variable is not None:
                self.set_number(axis.variable, value)
            self._loop(op, axes, [*point, value])

        state, inits = _state_of(op) if not point else ((), ())
        self.bind(state, inits)
        trips = axis.trips if plan.trips is None else constant(plan.trips)
        if plan.fate is Fate.UNROLLED:
            most = self.numbers.integers.variables.interval(trips)[1]
            if most > self._budget:
                raise LimitError(TOO_LARGE)
            self._copies(plan, ZERO, most, trips, iterate)
            self._budget -= max(most, 0)
        else:
            self._kept_loop(plan, axis._replace(trips=trips), state, iterate)
        if not point and op.has(WHILE_LOOP):
            self.bind(op.results, op.entry().yielded()[1:])
        elif not point and state:
            self.bind(op.results, state)
        elif not point and op.results:
            self.give_up(op, _REDUCES)

    def _copies(
        self,
        plan: PlannedLoop,
        first: Expr,
        count: int,
        trips: Expr,
        iterate: Callable[[Expr], None],
    ) -> None:
        """Run so many iterations from the `first`, each only if it is below `trips`."""
        has_loops = self._pipeline is None and bool(plan.remaining())
        for number in [first.shifted(k) for k in range(count)]:
            outer, test = self.place, self.numbers.integers.decided(less_than(number, trips))
            if test == FALSE:
                continue
            place = outer if test == TRUE else outer.under(test)
            if place is outer or not (self._pipeline or self._is_counted(test, outer)):
                iterate(number)
            elif has_loops:
                fork = Fork(plan.op, outer, False)
                fork.sides.append(Series(plan.op, place))
                self.series.steps.append(fork)
                with self._in_series(fork.sides[0]):
                    iterate(number)
            else:
                self.place = place
                iterate(number)
                self.place = outer

    def _is_counted(self, test: Condition, place: Position) -> bool:
        counter = self.counter
        return counter.is_affine(test, place) and counter.count(place.under(test)) is not None

    def _level(self, plan: PlannedLoop, trips: Expr) -> Level:
        groups = floor_divide(CEILDIV, trips, plan.factor)
        return Level(plan, self.numbers.new_counter(groups), groups)

    def _kept_loop(
        self,
        plan: PlannedLoop,
        axis: LoopAxis,
        state: Sequence[Value],
        iterate: Callable[[Expr], None],
    ) -> None:
        level = self._waiting.pop(plan, None) or self._level(plan, axis.trips)
        level.axis, outer = axis, self.place
        self._keep(plan.op.operands if axis.trips.atoms else ())
        if not self.counter.is_affine(Constraint(level.trips, False), outer) or (
            level.trips.atoms and self.counter.count(outer.in_loop(level)) is None
        ):
            level.is_uncertain, level.stated = True, self._range(level)
        body = partial(
            self._copies, plan, level.counter.scaled(plan.factor), plan.factor, axis.trips, iterate
        )
        if plan.fate is Fate.SEQUENTIAL:
            series = Series(plan.op, outer.in_loop(level), is_dataflow=plan.asked.dataflow)
            self.series.steps.append(Repetition(outer, level, series, symbol_name(self._function)))
            with self._in_series(series):
                self._carry(plan.op, state, body)
        elif self._pipeline is None:
            with self._in_pipeline(plan):
                self._pipelined(self._enter_nest(level), level, state, body)
        else:
            self._pipelined(self._pipeline.inside, level, state, body)
            self.place = self._pipeline.inside
            self._at_edge(self._pipeline.levels.index(level), True)

    def _enter_nest(self, outermost: Level) -> Position:
        """Make the counters of all the loops that are flattened with this one."""
        pipeline, plan = self._pipeline, outermost.plan
        assert pipeline is not None
        pipeline.levels.append(outermost)
        while plan.fate is Fate.FLATTENED:
            (plan,) = plan.remaining()
            self._waiting[plan] = self._level(plan, constant(plan.trips or 0))
            pipeline.levels.append(self._waiting[plan])
        pipeline.plan = plan
        for level in pipeline.levels:
            pipeline.inside = pipeline.inside.in_loop(level)
        self._repeats = True
        return pipeline.inside

    def _at_edge(self, depth: int, is_last: bool) -> None:
        """Go on in only the first, or the last, iteration of the pipeline's loops from `depth`."""
        assert self._pipeline is not None
        for level in self._pipeline.levels[depth:]:
            edge = level.trips.shifted(-1) if is_last else ZERO
            self.place = self.place.under(equal(level.counter, edge))

    def _pipelined(
        self, inside: Position, level: Level, state: Sequence[Value], body: Callable[[], None]
    ) -> None:
        assert self._pipeline is not None
        depth, self.place = self._pipeline.levels.index(level), inside
        self._at_edge(depth + 1, False)
        self._carry(level.plan.op, state, body, depth > 0)

    def _carry(
        self, op: Op, state: Sequence[Value], body: Callable[[], None], restarts: bool = False
    ) -> None:
        """Run a loop's body once, for any iteration. If it `restarts`, a multiplexer resets it."""
        registers: dict[Value, Signal] = {}
        for value in [each for each in state if not is_storage(each.type)]:
            datapath, first = self.datapath(op), self.signals([value])
            register = registers[value] = self.new_signal(op, value, () if restarts else first)
            register.varies, register.name = True, user_name(value.name)
            datapath.add(register)
            chosen = datapath.select(op, self.place, [*first, register]) if restarts else register
            self.define(value, chosen)
        body()
        for value, register in registers.items():
            last = self.signal(value)
            if self._pipeline is not None:
                register.carried = last if last is not None and last.owner is self._open else None
            else:
                self._keep([value])
            # What the last iteration left is no function of a counter that has ended.
            left = self.new_signal(op, value, self.signals([value]))
            self.define(value, self.datapath(op).add(left))

    @contextmanager
    def _in_pipeline(self, plan: PlannedLoop) -> Iterator[None]:
        outer, self._open = self.place, Datapath(self.costs)
        self._pipeline = Pipeline(plan, outer, self._open, symbol_name(self._function))
        self.series.steps.append(self._pipeline)
        yield
        self.place, self._pipeline, self._open, self._repeats = outer, None, None, False

    def _range(self, level: Level) -> Amount:
        """Return the trips that a directive, the types or the sizes of arrays allow."""
        op, factor = level.plan.op, level.plan.factor
        roles, found = op.loop(), stated_trips(op)
        if found is None and roles is not None and level.axis and level.axis.variable is not None:
            axis = roles.variables.index(level.axis.variable)
            solver = Solver(self.numbers.seconds(DEFAULT_TIMEOUT))
            found = trip_range(op, axis, Facts(IntegerModel(), solver, [], True))
        if found is None:
            low, high = self.numbers.integers.variables.interval(level.trips)
        else:
            low, high = [-(-each // factor) for each in found]
        return Amount(max(low, 0), high if high <= MAX_TRIPS or stated_trips(op) else None)

    def _body(self, op: Op, point: list[Expr]) -> None:
        """Run one iteration, and leave what it passes on in the loop's state."""
        if op.has(WHILE_LOOP):
            before, after = op.blocks()
            self._run(before)
            self._keep(before.yielded()[:1])
            if self._pipeline is not None:
                self._pipeline.datapath.exit_test = self.signal(before.yielded()[0])
            self.bind(after.arguments, before.yielded()[1:])
            self._run(after)
            self.bind(before.arguments, after.yielded())
        elif op.loop() is not None:
            self._run(op.entry())
            self.bind(_state_of(op)[0], op.entry().yielded())
            if op.results and not _state_of(op)[0]:
                self.give_up(op, _REDUCES)
        else:
            self._element(op, point)

    def _element(self, op: Op, point: list[Expr]) -> None:
        """Run one point of an op on whole arrays."""
        nest = array_nest(op)
        if nest is None:
            item = Value("%item", op.operands[0].type.element or op.operands[0].type)
            self.touch(op, op.operands[0], point, (), item, False)
            self.touch(op, op.operands[1], point, (), item, True)
            return
        places = [[r.substitute(n.map.bind(point)) for r in n.map.results] for n in nest.operands]
        for operand, indices in zip(nest.operands, places, strict=True):
            if operand.argument is not None and operand.value.type.shape is None:
                self.bind([operand.argument], [operand.value])
            elif operand.argument is not None and operand.is_read:
                self.touch(op, operand.value, indices, (), operand.argument, False)
        for value, loop in nest.counters():
            self.set_number(value, point[loop])
        if nest.body is not None:
            self._run(nest.body)
        given = op.operands[:1] if nest.body is None else nest.body.yielded()
        written = zip(nest.outputs, places[len(nest.inputs) :], given, strict=True)
        for operand, indices, value in written:
            self.touch(op, operand.value, indices, (), value, True)


def _state_of(op: Op) -> tuple[Sequence[Value], Sequence[Value]]:
    """Return the values that a loop passes from one iteration to the next, and their first."""
    if op.has(WHILE_LOOP):
        return op.entry().arguments, op.operands
    return iter_args_of(op), inits_of(op)
