"""The few ways to order and unroll a band that are worth a real estimate, by a rough count."""

from __future__ import annotations

import itertools
import math
from collections import Counter
from typing import Final, NamedTuple

from polyir.analysis.loops.carried import Carried
from polyir.analysis.loops.nest import Nest
from polyir.analysis.values.loop_view import Loop
from polyir.estimation.costs import CostTable, OperatorCost
from polyir.estimation.design.adapter import last_word, operator_of
from polyir.hls.automatic.moves import Move, interchanges, move
from polyir.ir.core import Value

_SMALL: Final = 16  # Innermost loops of so few trips in all are simply unrolled.
_MOST_COPIES: Final = 1024
_MOST_FREE_COPIES: Final = 64  # This bounds the copies of a body that takes no DSP.
_SHARES: Final = (1.0, 0.85, 0.55, 0.25)  # Other nests and addresses take their DSPs too.
_MEMORY_CYCLES: Final = 2


class _Unrolling(NamedTuple):
    cycles: int
    dsp: int
    copies: int
    order: tuple[int, ...]
    factors: tuple[int, ...]
    interval: int = 1


class Unrollings:
    """The choices for one band. Each name gets `prefix`, which may tell its function."""

    def __init__(self, nest: Nest, band: list[Loop], costs: CostTable, prefix: str) -> None:
        trips, self._small = [each.fixed_trips() for each in band], 1
        while len(band) > 1 and self._small * (trips[len(band) - 1] or _SMALL + 1) <= _SMALL:
            self._small, band = self._small * (trips[len(band) - 1] or 1), band[:-1]
        self.band, self.names = band, [prefix + each.name for each in band]
        self._trips = [each.usual_trips() for each in band]
        self._is_fixed = [each is not None for each in trips]
        self.work = self._small * math.prod([each.usual_trips() for each in band[-1].around])
        self._carries = [not Carried(nest, each).is_free() for each in band]
        self._operators = self._operators_in(costs)
        self._adder = costs.of("addf", 32)

    def _operators_in(self, costs: CostTable) -> Counter[tuple[OperatorCost, frozenset[int]]]:
        """Count the ops that take DSPs, by the loops in which their operands vary."""
        varies: dict[Value, frozenset[int]] = {
            loop.value: frozenset([k]) for k, loop in enumerate(self.band)
        }
        found: Counter[tuple[OperatorCost, frozenset[int]]] = Counter()
        everywhere = frozenset(range(len(self.band)))
        for op in self.band[0].op.walk():
            loops = frozenset[int]().union(*[varies.get(each, ()) for each in op.operands])
            varies |= dict.fromkeys(op.results, everywhere if op.regions else loops)
            for block in op.blocks():
                varies |= dict.fromkeys(block.arguments[1:], everywhere)
            cost = (
                costs.of(operator_of(last_word(op)), op.results[0].type.width)
                if op.results
                else None
            )
            if cost is not None and cost.usual.dsp:
                found[cost, loops] += 1
        return found

    def moves(self, budget: int, enough: int) -> list[list[Move]]:
        """Return the steps of the best choices within a number of DSPs, and those of the plainest.

        Fewer cycles than `enough` are worth nothing.
        """
        axes = tuple(range(len(self.band)))
        carried_first = tuple(sorted(axes, key=lambda k: not self._carries[k]))
        between = (*carried_first[1:2], *carried_first[:1], *carried_first[2:])
        chosen, options = list[_Unrolling](), self._factors(budget)
        for is_pressed in (False, True):
            rated = [
                self._rated(order, factors, is_pressed)
                for factors in options
                for order in dict.fromkeys([axes, carried_first, between])
            ]
            fitting = [each for each in rated if each.dsp <= budget]
            fitting.sort(key=lambda each: (max(each.cycles, enough), *each[1:]))
            chosen += fitting[:1]
            for share in _SHARES[: 2 if is_pressed else None]:
                chosen += [
                    each for each in fitting if each.dsp < share * budget and each not in chosen
                ][:1]
        plain = [_Unrolling(0, 0, 1, order, (1,) * len(axes)) for order in (carried_first, axes)]
        distinct = dict.fromkeys(
            [(each.order, each.factors, each.interval) for each in [*sorted(chosen), *plain]]
        )
        return [self._moves_of(*each) for each in distinct]

    def _factors(self, budget: int) -> list[tuple[int, ...]]:
        """Return factors that divide the trips of up to three loops, or cut one raggedly."""
        most = min(budget, _MOST_COPIES) if self._operators else _MOST_FREE_COPIES
        most = max(most // self._small, 1)
        options = [
            [n for n in range(1, min(trips, most) + 1) if trips % n == 0] if is_fixed else [1]
            for trips, is_fixed in zip(self._trips, self._is_fixed, strict=False)
        ]
        found: list[tuple[int, ...]] = [()]
        for each in options:
            found = [(*f, n) for f in found for n in each if math.prod(f) * n <= most]
            found = [each for each in found if len(each) - each.count(1) <= 3]
        for axis, trips in enumerate(self._trips):
            sizes = {-(-trips // n) for n in range(-(-trips // most), min(trips, 256) + 1)}
            if not self._is_fixed[axis]:
                sizes = {n for n in (2, 4, 8, 16, 32) if n <= most}
            found += [
                tuple([n if k == axis else 1 for k in range(len(options))]) for n in sorted(sizes)
            ]
        return list(dict.fromkeys(found))

    def _rated(
        self, order: tuple[int, ...], factors: tuple[int, ...], is_pressed: bool
    ) -> _Unrolling:
        """If `is_pressed`, sums are taken to get the fast adders, which need no DSP."""
        groups = [-(-trips // n) for trips, n in zip(self._trips, factors, strict=True)]
        free = list(
            itertools.takewhile(lambda k: not self._carries[k] or groups[k] == 1, order[::-1])
        )
        interval, adder = 1, self._adder
        has_fast_sums = False
        if len(free) < len(order) and adder is not None:
            chain = self._small * math.prod(
                [n for n, c in zip(factors, self._carries, strict=True) if c]
            )
            distance = math.prod([groups[k] for k in free])
            has_fast_sums = is_pressed and chain * adder.usual.cycles + _MEMORY_CYCLES > distance
            core = adder.fast if has_fast_sums and adder.fast else adder.usual
            interval = math.ceil((chain * core.cycles + _MEMORY_CYCLES * (distance > 1)) / distance)
        dsp = sum(
            [
                cost.usual.dsp
                * -(-count * self._small * math.prod([factors[k] for k in loops]) // interval)
                for (cost, loops), count in self._operators.items()
                if not (has_fast_sums and cost.fast)
            ]
        )
        return _Unrolling(
            math.prod(groups) * interval, dsp, math.prod(factors), order, factors, interval
        )

    def _moves_of(
        self, order: tuple[int, ...], factors: tuple[int, ...], interval: int
    ) -> list[Move]:
        names, sizes = [self.names[k] for k in order], [factors[k] for k in order]
        moves = interchanges(self.names, names)
        first = next((k for k, size in enumerate(sizes) if size > 1), None)
        if first is None:
            return [*moves, move("pipeline", names[-1])]
        tiled = (names[first:], sizes[first:]) if names[first:-1] else (names[-1], sizes[-1])
        counts = [-(-self._trips[k] // factors[k]) for k in order]
        # Vitis drops the pipeline of a loop that has one trip.
        last = max(
            [k for k, count in enumerate(counts) if count > 1 or not self._is_fixed[order[k]]],
            default=0,
        )
        return [
            *moves,
            move("tile", *tiled),
            move("pipeline", names[last] + ("_outer" if last >= first else ""), interval),
        ]
