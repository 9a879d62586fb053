"""What a loop carries from one iteration to a later one."""

from __future__ import annotations

from collections.abc import Iterator

from polyir.affine.conditions import Condition
from polyir.affine.solve.solver import Point
from polyir.analysis.loops.dependences import Dependence, carried_arguments, carried_value
from polyir.analysis.loops.nest import Nest
from polyir.analysis.loops.pairs import (
    Pair,
    candidates,
    is_granted_by_noalias,
    keeps_to_its_slice,
    rival_groups,
)
from polyir.analysis.loops.parallelism import (
    queue_doubts,
    reduced_by,
    runs_twice,
    unknown_effects,
    updates_in,
)
from polyir.analysis.memory.accesses import Access
from polyir.analysis.values.loop_view import Loop
from polyir.dialects.affine.loops import reduction_kinds
from polyir.ir.core import Op
from polyir.ir.traits import CALL
from polyir.support.errors import LimitError, UndecidedError


class Carried:
    """The nearest dependence that a loop certainly carries, and the doubts that remain.

    A doubt matters only if it could mean a nearer dependence than that.
    """

    def __init__(self, nest: Nest, loop: Loop, deadline: float | None = None) -> None:
        self.nearest: Dependence | None = None
        self.distance: int | None = None
        self.doubt = self.alias_doubt = ""
        self.only_reductions = True
        self._nest, self._loop = nest, loop
        self._repeats: bool | None = None
        self._best: tuple[Pair, list[Condition], Point] | None = None
        nest.solver.restart_clock()
        nest.solver.deadline = deadline or nest.solver.deadline
        try:
            self._search()
        except (UndecidedError, LimitError) as error:
            self.doubt = str(error)

    def is_free(self) -> bool:
        """Return whether the loop is proved to carry nothing."""
        return not (self.nearest or self.doubt or self.alias_doubt)

    def _runs_twice(self) -> bool:
        """A loop that leaves no pair to look at is not asked."""
        if self._repeats is None:
            self._repeats = runs_twice(self._loop)
        return self._repeats

    def _search(self) -> None:
        nest, loop = self._nest, self._loop
        if (nest.blockers_in(loop) or carried_value(loop)) and not self._runs_twice():
            return
        if nest.blockers_in(loop):
            self.doubt = unknown_effects(nest.blockers_in(loop)[0])
        elif nest.has_queues and (doubts := queue_doubts(nest.accesses_in(loop))):
            self.doubt = doubts[0] if self._runs_twice() else ""
        self.nearest = carried_value(loop)
        if self.nearest is not None:
            self.distance, self.only_reductions = 1, _values_are_reduced(loop.op)
        if nest.updates is None:
            nest.updates = updates_in(nest.accesses)
        for sources, sinks in rival_groups(nest, loop, nest.updates):
            if self.distance == 1 and not self.only_reductions:
                break
            if sources is sinks:
                self._search_array(sources, nest.updates)
            else:
                self._search_aliases(sources, sinks)
        if self._best is not None:
            self.nearest = self._best[0].described(self._best[1], self._best[2])

    def _search_array(self, group: list[Access], updates: dict[Access, object]) -> None:
        nest, loop = self._nest, self._loop
        if keeps_to_its_slice(nest, group, loop):
            return
        is_one_reduction = group[0] in updates and len({updates.get(each) for each in group}) == 1
        refuted = set[tuple[int, int]]()  # The pairs of one element's load and store ask the same.
        for source, sink in candidates(nest, group, group, loop, True):
            if (self.distance == 1 and is_one_reduction) or not self._runs_twice():
                return
            is_update = updates.get(source, 0) == updates.get(sink, 1)
            question = (nest.place_of(source), nest.place_of(sink))
            if (is_update and self.distance == 1) or question in refuted:
                continue
            if not self._consider(Pair(nest, source, sink, loop), is_update):
                refuted.add(question)
            if self.distance == 1 and not self.only_reductions:
                return

    def _consider(self, pair: Pair, is_update: bool) -> bool:
        """Take in a pair of accesses to one array, and return whether it told anything."""
        loop, extra = self._loop, [pair.later_in(self._loop)]
        point = None if self.doubt and pair.doubt() else pair.point(extra)
        if point is None:
            return False
        doubt = pair.doubt() or ("" if loop.step else "the loop's step is not a constant")
        if doubt:
            self.doubt = self.doubt or doubt
            return True
        self.only_reductions &= is_update
        distance, point = pair.nearest(loop, extra, point)
        self.doubt = self.doubt or pair.doubt()  # There may be a nearer one.
        if self.distance is None or distance < self.distance:
            self.distance, self._best = distance, (pair, extra, point)
        return True

    def _search_aliases(self, sources: list[Access], sinks: list[Access]) -> None:
        """Two arrays that may overlap give a doubt, and one of each kind is enough."""
        nest, loop = self._nest, self._loop
        is_granted = is_granted_by_noalias(sources[0].root, sinks[0].root)
        if self.alias_doubt if is_granted else self.doubt:
            return
        for source, sink in candidates(nest, sources, sinks, loop, True):
            if not self._runs_twice():
                return
            pair = Pair(nest, source, sink, loop)
            if pair.point([pair.later_in(loop)]) is not None:
                if is_granted:
                    self.alias_doubt = pair.doubt()
                else:
                    self.doubt = pair.doubt()
                return


def _values_are_reduced(loop: Op) -> bool:
    if "assign" in reduction_kinds(loop):  # That keeps the last value.
        return False
    return all(given is kept or reduced_by(given, kept) for given, kept in carried_arguments(loop))


def all_dependences(nest: Nest) -> Iterator[Dependence | str]:
    """Yield each pair's dependences, or doubts: one for each carrying loop, and one for none.

    Each loop has the solver's time limit, and so have the pairs that no loop carries.
    """
    for loop in [*nest.loops, None]:
        nest.solver.restart_clock()
        try:
            for sources, sinks in rival_groups(nest, loop):
                for source, sink in candidates(nest, sources, sinks, loop, loop is not None):
                    pair = Pair(nest, source, sink, loop)
                    found = (
                        _loop_independent(pair)
                        if loop is None
                        else _met(pair, [pair.later_in(loop)])
                    )
                    if found is not None:
                        yield found
        except (UndecidedError, LimitError) as error:
            yield str(error)


def _loop_independent(pair: Pair) -> Dependence | str | None:
    source, sink = pair.source, pair.sink
    if pair.repeats_irregularly():
        return _met(pair, [])  # They may meet in two runs of that op, in either order.
    if source.op is sink.op and source.op.has(CALL):
        return None  # A dependence within one call is the callee's own.
    if source.position >= sink.position:
        return None
    pair = Pair(pair.nest, source, sink, pair.common[-1]) if pair.common else pair
    return _met(pair, [pair.same_in(each) for each in pair.common[-1:]])


def _met(pair: Pair, extra: list[Condition]) -> Dependence | str | None:
    point = pair.point(extra)
    return None if point is None else pair.doubt() or pair.described(extra, point)
