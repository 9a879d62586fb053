"""When each signal of a datapath is ready, how often the datapath can start, and what it costs."""

from __future__ import annotations

import math
from collections import Counter

from polyir.affine.expr import Expr
from polyir.estimation.costs import CostTable, OperatorCost
from polyir.estimation.design.datapaths import Signal, Store, StoreCell
from polyir.estimation.design.expanding import is_sum_of_two_shifts
from polyir.estimation.design.numbers import Numbers
from polyir.estimation.design.steps import Pipeline, Straight
from polyir.estimation.scheduling.distances import Distances, Feed
from polyir.estimation.scheduling.graphs import live_signals, regrouped
from polyir.estimation.scheduling.ports import PortLoad, Pressure
from polyir.estimation.scheduling.recurrences import Recurrence, Recurrences


class Timetable:
    """The schedule of one step's datapath. Call `partition_unasked` on all, and then `settle`.

    `cores` counts the operators that take DSPs.
    """

    def __init__(
        self, step: Straight, numbers: Numbers, costs: CostTable, unsafe_math: bool
    ) -> None:
        self.step, self._numbers, self._costs = step, numbers, costs
        self.signals = regrouped(live_signals(step.datapath), unsafe_math)
        self.accesses: dict[Store, list[Signal]] = {}
        for signal in self.signals:
            if signal.cell is not None:
                self.accesses.setdefault(signal.cell.store, []).append(signal)
        asked = step.plan.asked.interval if isinstance(step, Pipeline) else None
        self.is_requested, self.wanted = asked is not None, asked or 1
        self._counters = {each.key for each in step.levels} if isinstance(step, Pipeline) else set()
        self._hoisted = self._invariants()
        interval = numbers.integers.variables.interval
        self.loads = {
            store: PortLoad(kept, interval)
            for store, accesses in self.accesses.items()
            if (kept := [each for each in accesses if each not in self._hoisted])
        }
        self.interval = self.depth = 0
        self.finish: dict[Signal, float] = {}
        self.pressures: list[Pressure] = []
        self.recurrence: Recurrence | None = None
        self.exit_cycles = 0
        self.cores: Counter[OperatorCost] = Counter()

    def _moves(self, index: Expr) -> bool:
        if not index.atoms or not self._counters:
            return False
        keys = {each.key for each in index.atoms}
        return not keys <= self._fixed

    def _invariants(self) -> set[Signal]:
        """Return what leaves the loop: fixed values, and accesses to elements that never change."""
        if not self._counters:
            return set()
        outer = {each.key for each in self.step.place.levels}
        self._fixed = outer | self._numbers.integers.names.keys() | self._numbers.data
        found: set[Signal] = set()
        for store, accesses in self.accesses.items():
            still = [
                each
                for each in accesses
                if each.cell
                and not each.is_irregular
                and not any(map(self._moves, each.cell.indices))
            ]
            is_read_only = not any(each.is_write for each in accesses)
            if not store.is_stream() and (is_read_only or len(still) == len(accesses)):
                found.update(still)
        return found

    def partition_unasked(self) -> None:
        """Split each local array that crowds a pipeline, as Vitis does if it is told nothing."""
        for store, load in self.loads.items() if isinstance(self.step, Pipeline) else ():
            if store.is_left_to_vitis and load.pressure().cycles > self.wanted:
                store.partition = load.inferred_partition()

    def settle(self) -> None:
        """Find the interval, the depth and the cores."""
        self._numbers.keep_time()
        self.pressures = [each.pressure() for each in self.loads.values()]
        busiest = max([1, *[each.cycles for each in self.pressures]])
        recurrences = Recurrences(
            self.signals, self._feeds(), self.is_requested, self._numbers.keep_time
        )
        self.interval = max(self.wanted, busiest)
        self.recurrence = recurrences.settle(self.interval)
        if self.recurrence is not None:
            self.interval = self.recurrence.interval()
        addressed = self._addresses()
        address = self._costs.of("address", 0)
        for signal in self.signals:
            own = recurrences.cycles_of(signal)
            first = address.usual.cycles if address and signal in addressed else 0
            waits = [(self.finish.get(each, 0), n) for each, n in recurrences.sources(signal)]
            ready = [(round(t) if own >= 1 else t) + own * n for t, n in waits]
            self.finish[signal] = max([first + own, *ready])
        self.depth = math.ceil(max([0, *self.finish.values()]) - 1e-6) + busiest - 1
        test = self.step.datapath.exit_test
        self.exit_cycles = 0 if test is None else math.ceil(self.finish.get(test, 0) - 1e-6)
        self.interval = max(self.interval, self.exit_cycles)
        if isinstance(self.step, Pipeline):
            self.depth = max(self.depth, self.interval)
        self._count_cores(recurrences.fast)
        if address is not None and addressed:
            self.cores[address] += len({*addressed.values()})

    def _feeds(self) -> list[Feed]:
        if not isinstance(self.step, Pipeline):
            return []
        feeds = [Feed(each.carried, each, 1) for each in self.signals if each.carried is not None]
        distances = Distances(self.step, self._numbers)
        for store, accesses in self.accesses.items():
            if not store.is_stream() and len({each.is_write for each in accesses}) == 2:
                feeds += distances.feeds(accesses)
        return feeds

    def _addresses(self) -> dict[Signal, object]:
        """Return the accesses whose address needs a multiplier, each with a key for its product."""
        found: dict[Signal, object] = {}
        products: dict[object, object] = {}
        for store, accesses in self.accesses.items():
            for access in accesses if len(store.shape) > 1 and self._counters else ():
                assert access.cell is not None
                pattern = store, access.cell.pattern
                if pattern not in products:
                    products[pattern] = self._product(access.cell)
                if products[pattern]:
                    found[access] = products[pattern]
        return found

    def _product(self, cell: StoreCell) -> object:
        lengths = cell.store.bank_shape()
        if cell.pattern[0] is not None or cell.store.is_stream():
            return None
        rows = [
            (cell.pattern[axis + 1], lengths[axis + 1])
            for axis, index in enumerate(cell.indices[:-1])
            if self._moves(index) and lengths[axis] != 1
        ]
        return tuple([row for row in rows if not is_sum_of_two_shifts(abs(row[1]))])

    def _count_cores(self, fast: dict[Signal, int]) -> None:
        """Ops of a kind share their cores over the cycles of an interval."""
        uses: Counter[OperatorCost] = Counter()
        quick: Counter[OperatorCost] = Counter()
        for signal in self.signals:
            if signal.cost is not None and signal.cost.usual.dsp:
                uses[signal.cost] += signal.count - fast.get(signal, 0)
                quick[signal.cost] += fast.get(signal, 0)
        for cost, count in uses.items():
            if isinstance(self.step, Pipeline):
                share = self.interval
            else:
                share = max(self.depth - math.ceil(cost.usual.cycles), 1)
            self.cores[cost] += -(-count // share)
            if cost.fast is not None and quick[cost]:
                self.cores[cost._replace(usual=cost.fast)] += -(-quick[cost] // share)
