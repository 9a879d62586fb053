"""How loops may be reordered, and which of their updates commute."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from polyir.affine.conditions import (
    FALSE,
    TRUE,
    Condition,
    all_of,
    any_of,
    at_least,
    equal,
    less_than,
)
from polyir.affine.expr import FLOORDIV, combine, constant
from polyir.analysis.loops.dependences import Dependence, carried_value, is_private
from polyir.analysis.loops.nest import Nest
from polyir.analysis.loops.pairs import Pair, is_granted_by_noalias, pairs_in
from polyir.analysis.memory.accesses import Access
from polyir.analysis.memory.aliasing import Root, RootKind
from polyir.analysis.values.loop_view import Loop, inits_of, iter_args_of
from polyir.dialects.arith.ops import ASSOCIATIVE_ON_INTEGERS, accumulation_kind
from polyir.ir.core import Op, Value, describe_op, line_of
from polyir.ir.traits import BRANCHING
from polyir.support.errors import LimitError, SetError, UndecidedError
from polyir.support.runtime import check_deadline

_HINT = "; --noalias rules that out"


def unknown_effects(op: Op) -> str:
    """Return the doubt that an op with unknown effects gives."""
    return f"the effects of {describe_op(op)} are unknown"


def alias_doubt(first: Root, second: Root) -> str:
    """Return the doubt that two arrays give which are not proved to be separate."""
    is_promised = first.kind == second.kind == RootKind.PARAMETER
    return f"{first.name} and {second.name} may overlap" + (_HINT if is_promised else "")


def runs_twice(loop: Loop) -> bool:
    """Return whether a loop may have a second iteration."""
    following = loop.variable.shifted(loop.step or 1)
    again = all_of([less_than(following, end) for end in loop.upper] if loop.step else [])
    return not loop.inside.excludes(again)


def reduced_by(start: Value, end: Value) -> str:
    """Return the one op by which `end` accumulates onto `start`, if no partial result is seen."""
    kinds, value = set[str](), start
    while value is not end:
        users = value.users()
        if value.use_count == 2 and end.op is not None and end.op.has(BRANCHING) and value is start:
            position = end.op.results.index(end)  # Only some iterations add to it.
            yields = [block.yielded()[position] for block in end.op.blocks()]
            if start not in yields:
                return ""
            end, users = yields[1 - yields.index(start)], [each for each in users if each.results]
        elif value.use_count != 1:
            return ""
        if len(users) != 1:
            return ""
        user, inits = users[0], inits_of(users[0])
        if value in inits:
            position = inits.index(value)
            kinds.add(reduced_by(iter_args_of(user)[position], user.entry().yielded()[position]))
            value = user.results[position]
        elif accumulation_kind(user, value):
            kinds.add(accumulation_kind(user, value))
            value = user.results[0]
        else:
            return ""
    return kinds.pop() if len(kinds) == 1 and end.use_count == 1 else ""


def updates_in(accesses: list[Access]) -> dict[Access, object]:
    """Return the loads and stores of the form `a[x] = a[x] op ...`, each with its op."""
    found: dict[Access, object] = {}
    latest: dict[object, Access] = {}
    for each in accesses:
        if each.elements is not None and each.effect is not None:
            place = (each.op.parent, each.elements.base, tuple(each.elements.indices))
            load = latest.pop(place, None)
            if not each.writes:
                latest[place] = each
            elif load is not None and load.op.results and load.op is not each.op:
                kind = reduced_by(load.op.results[0], each.op.operands[0])
                found.update(dict.fromkeys((load, each) if kind else (), kind))
    return found


def loads_and_stores(updates: dict[Access, object]) -> list[tuple[Access, Access]]:
    """Return the load and the store of each update."""
    ends = list(updates)
    return list(zip(ends[::2], ends[1::2], strict=True))


def integer_updates(accesses: list[Access]) -> dict[Access, object]:
    """Return the updates that give the same bits in any order, each with its op and its type.

    That holds only while nothing new comes between an update's load and its store.
    """
    updates = updates_in(accesses)
    return {
        each: (updates[load], load.op.results[0].type)
        for load, store in loads_and_stores(updates)
        if str(updates[load])[6:] in ASSOCIATIVE_ON_INTEGERS
        for each in (load, store)
    }


class Legality(NamedTuple):
    """Whether a change of order keeps every dependence. `legal` is None if that is unknown.

    `dependence` is one that forbids the change.
    """

    legal: bool | None
    reason: str
    dependence: Dependence | None = None

    def __bool__(self) -> bool:
        return self.legal is True


def _legality(
    nest: Nest,
    band: Sequence[Loop],
    is_reversed: Callable[[Pair], Condition],
    torn: Sequence[Access] = (),
) -> Legality:
    """`is_reversed` holds for the instances that the change would put in the other order.

    The `torn` updates would get others between their load and their store, so they do not commute.
    """
    nest.solver.restart_clock()
    blockers = nest.blockers_in(band[0])
    try:
        for loop in band:
            value = carried_value(loop) if runs_twice(loop) else None
            if value is not None:
                return Legality(False, str(value), value)
    except (UndecidedError, LimitError) as error:
        return Legality(None, unknown_effects(blockers[0]) if blockers else str(error))
    doubts = [*map(unknown_effects, blockers), *queue_doubts(nest.accesses_in(band[0]))]
    kinds = {each: kind for each, kind in nest.regrouped.items() if each not in torn}
    pairs = pairs_in(nest, band[0])
    kept = (p for p in pairs if p.is_by_alias or kinds.get(p.source, 0) != kinds.get(p.sink, 1))
    return _judged(kept, doubts, is_reversed)


def queue_doubts(accesses: list[Access]) -> list[str]:
    """A FIFO ignores subscripts, so its accesses must keep their order with or without a pair."""
    return [
        f"{each.root.name} is a stream, whose order of accesses must stay"
        for each in accesses
        if each.is_queued()
    ]


def _judged(
    pairs: Iterable[Pair], doubts: list[str], is_reversed: Callable[[Pair], Condition]
) -> Legality:
    refuted: set[object] = set()  # The pairs of one element's load and store all ask the same.
    try:
        for pair in pairs:
            check_deadline(pair.nest.solver.deadline)
            extra = [is_reversed(pair)]
            question = tuple(pair.conditions + extra)
            point = None if question in refuted else pair.point(extra)
            if point is None and not pair.never_meets:
                refuted.add(question)
            if point is not None and not pair.doubt():
                dependence = pair.described(extra, point)
                return Legality(False, f"it would reverse the {dependence}", dependence)
            if point is not None:
                doubts.append(
                    pair.doubt()
                    + (_HINT if is_granted_by_noalias(pair.source.root, pair.sink.root) else "")
                )
    except (UndecidedError, LimitError) as error:
        doubts.append(str(error))
    return Legality(None, doubts[0]) if doubts else Legality(True, "it reverses no dependence")


def _first_difference(
    pair: Pair, loops: Sequence[Loop], sign: int, tie: Condition = FALSE
) -> Condition:
    """Return when the sink is later (sign 1) or earlier in the first loop in which they differ."""
    found = tie
    for loop in reversed(loops):
        differs = at_least(pair.gap(loop).scaled(sign), constant(1))
        found = any_of([differs, all_of([pair.same_in(loop), found])])
    return found


def _imperfection(nest: Nest, band: Sequence[Loop]) -> str:
    stray = [each.op for each in nest.accesses_in(band[0]) if band[-1] not in each.loops]
    return (
        f"the nest is not perfect: line {line_of(stray[0])} is between its loops" if stray else ""
    )


def band_of(loops: Sequence[Loop]) -> tuple[Loop, ...]:
    """Return the loops from the outermost given to the innermost, or raise SetError."""
    around = max([loop.around for loop in loops], key=len, default=())
    if not loops or len(set(loops)) < len(loops) or not all(loop in around for loop in loops):
        raise SetError("the loops must be distinct, and lie one within another")
    return around[min(len(loop.around) for loop in loops) - 1 :]


def can_interchange(nest: Nest, band: Sequence[Loop]) -> Legality:
    """Return whether the first and the last loop of a perfect band may change places."""
    return can_permute(nest, band, (band[-1], *band[1:-1], band[0]))


def can_permute(nest: Nest, band: Sequence[Loop], order: Sequence[Loop]) -> Legality:
    """Return whether the loops of a perfect band may be nested in this order."""
    if _imperfection(nest, band):
        return Legality(None, _imperfection(nest, band))

    def is_reversed(pair: Pair) -> Condition:
        return all_of([_first_difference(pair, band, 1), _first_difference(pair, order, -1)])

    return _legality(nest, band, is_reversed)


def can_tile(nest: Nest, band: Sequence[Loop]) -> Legality:
    """Return whether tiles of any size are legal: no dependence may go backwards in any loop."""
    if len(band) == 1 or _imperfection(nest, band):
        return Legality(
            True if len(band) == 1 else None, _imperfection(nest, band) or "the order stays"
        )

    def goes_back(pair: Pair) -> Condition:
        backwards = any_of([less_than(pair.gap(loop), constant(0)) for loop in band])
        return all_of([_first_difference(pair, band, 1), backwards])

    return _legality(nest, band, goes_back)


def can_unroll_and_jam(nest: Nest, loop: Loop, factor: int) -> Legality:
    """Return whether each run of `factor` iterations may go through the loop's body together."""
    if len(loop.lower) > 1 or not loop.step:
        return Legality(None, "the loop's start or step is not fixed")

    def overtakes(pair: Pair) -> Condition:
        run = combine(FLOORDIV, loop.variable.minus(loop.lower[0]), constant(factor * loop.step))
        inner = pair.common[len(loop.around) :]
        tie = TRUE if pair.sink.stretch < pair.source.stretch else FALSE
        in_one_run = equal(run, pair.primed(run))
        return all_of([pair.later_in(loop), in_one_run, _first_difference(pair, inner, -1, tie)])

    updates = loads_and_stores(nest.regrouped)
    torn = [each for ends in updates if ends[0].stretch != ends[1].stretch for each in ends]
    return _legality(nest, [loop], overtakes, torn)


def can_distribute(nest: Nest, loop: Loop, later: Sequence[Op]) -> Legality:
    """Return whether the last statements of a loop may wait until the others have all run."""
    delayed = {inner for op in later for inner in op.walk()}
    sides = [
        [a for a in nest.accesses_in(loop) if (a.op in delayed) == side] for side in (True, False)
    ]
    doubts = [*map(unknown_effects, nest.blockers_in(loop))]
    doubts += queue_doubts(sides[0]) and queue_doubts(sides[1])
    nest.solver.restart_clock()
    pairs = (
        Pair(nest, source, sink, loop)
        for source, sink in product(*sides)
        if (source.writes or sink.writes) and not nest.aliasing.are_separate(source.root, sink.root)
        if source.root is not sink.root or not is_private(source, loop)
    )
    return _judged(pairs, doubts, lambda pair: pair.later_in(loop))


def _across(
    nest: Nest, earlier: Sequence[Op], later: Sequence[Op], is_reversed: Callable[[Pair], Condition]
) -> Legality:
    """Judge the pairs of an access in `earlier` and one in `later`, in one run of their block."""
    sides = [{inner for op in side for inner in op.walk()} for side in (earlier, later)]
    sources, sinks = ([each for each in nest.accesses if each.op in side] for side in sides)
    blockers = [[op for op in nest.blockers if op in side] for side in sides]
    is_idle = not (sources or blockers[0]) or not (sinks or blockers[1])

    def pairs() -> Iterator[Pair]:
        for source, sink in product(sources, sinks):
            if source.writes or sink.writes:
                if not nest.aliasing.are_separate(source.root, sink.root):
                    common = [loop for loop in source.loops if loop in sink.loops]
                    yield Pair(nest, source, sink, common[-1] if common else None)

    def in_one_run(pair: Pair) -> Condition:
        return all_of([is_reversed(pair), *[pair.same_in(loop) for loop in pair.common[-1:]]])

    nest.solver.restart_clock()
    doubts = [] if is_idle else list(map(unknown_effects, blockers[0] + blockers[1]))
    doubts += queue_doubts(sources) and queue_doubts(sinks)
    return _judged(pairs(), doubts, in_one_run)


def can_swap(nest: Nest, earlier: Sequence[Op], later: Sequence[Op]) -> Legality:
    """Return whether memory allows two runs of statements in one block to change places."""
    return _across(nest, earlier, later, lambda _: TRUE)


def can_fuse(nest: Nest, first: Loop, second: Loop, lead: int) -> Legality:
    """Return whether two loops may run as one, with the first's variable `lead` ahead."""

    def is_reversed(pair: Pair) -> Condition:
        return less_than(pair.primed(second.variable).shifted(lead), first.variable)

    return _across(nest, [first.op], [second.op], is_reversed)
