"""Chooses the inputs that a function is tried on."""

from __future__ import annotations

import itertools
import math
import random
from collections.abc import Iterator
from functools import cache
from time import monotonic
from typing import Any, NamedTuple

from polyir.affine.conditions import TRUE, Condition, Constraint, Junction, equal
from polyir.affine.expr import constant
from polyir.affine.solve.solver import DEFAULT_TIMEOUT, Solver
from polyir.analysis.values.assumptions import Assumptions
from polyir.analysis.values.facts import Facts, is_guard
from polyir.analysis.values.integer_model import IntegerModel
from polyir.compare.check.adapter import is_layout_cast
from polyir.compare.check.constants import constants_in, extents_in, neighbour
from polyir.compare.check.layouts import is_open, spread_out
from polyir.dialects.func.ops import is_noalias, signature_of
from polyir.execute.errors import ExecutionError
from polyir.execute.interpreter import memory
from polyir.execute.interpreter.channels import FedStream, fed_streams, number_type_in
from polyir.ir.core import Op
from polyir.ir.encoded import has_bits
from polyir.ir.floats import format_of
from polyir.ir.literals import Number, signed, write_number
from polyir.ir.types import DYNAMIC, INDEX_KIND, INTEGER, MEMREF, Type, stream_in, unwrapped
from polyir.support.errors import LimitError, UndecidedError

_Integers = dict[int, int]  # These are the values of integer arguments, by position.

_SWEEP = (*range(13), -1, -2, -3)
_SPECIAL_FLOATS = (0.0, -0.0, 1.0, -1.0, math.inf, -math.inf, math.nan, 1e30, -1e30, 1e-40)
_TILE = 4099  # An array repeats after so many elements: a prime, so that no two rows are alike.
_SHORT_TILE = 251  # Each of an array of streams repeats after so many.
_BATCHES = 16  # Making up numbers is slow, so an argument's streams share so many batches.
_BATCH = 67  # A stream is fed so many numbers at a time, up to a tile.
_MAX_QUESTIONS = 400
_MAX_ROOM = 256
_MAX_EDGES = 32  # This bounds the questions about one guard.
_MAX_EXTENTS = 8
_MAX_PROBED_ELEMENTS = 1 << 16  # A constant becomes a dynamic size only up to this total.


class Trial(NamedTuple):
    """All that decides one input. `overlaps` puts an argument at a distance into another."""

    seed: int
    integers: _Integers
    overlaps: dict[int, tuple[int, int]]
    is_extreme: bool  # It has extreme elements and odd dynamic sizes.
    sizes: tuple[int, ...] = ()  # If given, these are the sizes of all dynamic axes, in order.
    # A share of the floats and elements are these numbers, each moved by so many places.
    favoured: tuple[tuple[Number, int], ...] = ()
    share: float = 0.0
    extent: int = 0  # If given, this large number is among the sizes or the integers.
    gap: int = 0  # If given, dynamic offsets and strides leave so many elements unused.
    variable: tuple[int, str] | None = None  # The argument at this position is this global.

    def is_probe(self) -> bool:
        """Return whether it comes from `Inputs.probes`."""
        return bool(self.sizes or self.favoured or self.extent or self.gap or self.variable)

    def is_huge(self) -> bool:
        """Return whether it may have an integer near the edge of the range of `index`."""
        numbers = [*self.integers.values(), *[number for number, _ in self.favoured]]
        return any(abs(number) >= 1 << 60 for number in numbers)


class Inputs:
    """The inputs for a function and its rewritten twin. `related` are the ops that they reach."""

    def __init__(self, twins: tuple[Op, Op], related: list[Op], noalias: bool, seed: int) -> None:
        self.types = tuple(map(unwrapped, signature_of(twins[0]).inputs))
        self.function = twins[0]
        self._names = [value.name for value in twins[0].entry().arguments]
        for type_ in self.types:
            if not has_bits(number_type_in(type_)):
                raise ExecutionError(f"polyir cannot make up a {type_}")
        self._seed, self._rng = seed, random.Random(seed)
        self.size = sum(math.prod(n if n >= 0 else 32 for n in t.shape or ()) for t in self.types)
        streams = [math.prod(t.shape or ()) for t in self.types if stream_in(t) is not None]
        self.size += _BATCH * sum(streams)
        self._integers = [k for k, t in enumerate(self.types) if t.kind & (INDEX_KIND | INTEGER)]
        self._twins, self._constants = twins, constants_in(related)
        self._related = related
        self._dynamic_axes = [
            (position, axis)
            for position, type_ in enumerate(self.types)
            for axis, size in enumerate(type_.shape or ())
            if size == DYNAMIC
        ]
        arrays = [k for k, type_ in enumerate(self.types) if type_.kind == MEMREF and not noalias]
        self.shared = shared = [k for k in arrays if not is_noalias(twins[0], k)]
        pairs = itertools.combinations(shared, 2)
        self._pairs = [(a, b) for a, b in pairs if self.types[a].element == self.types[b].element]

    def trials(
        self, count: int, assumptions: Assumptions, timeout: float = DEFAULT_TIMEOUT
    ) -> Iterator[Trial]:
        """Yield up to about `count` trials, the most telling first, as steps may run out.

        The search for the edges of guards takes at most `timeout` seconds.
        """
        rng, dynamic = self._rng, any(DYNAMIC in (t.shape or ()) for t in self.types)
        planned: list[_Integers] = [{}] * (8 if dynamic else 4) if self.types else [{}]
        if self._integers:
            swept = [dict.fromkeys(self._integers, value) for value in _SWEEP]
            several = len(self._integers) > 1
            mixed = [{k: value} for value in _SWEEP for k in self._integers] * 2 if several else []
            edges = [point for twin in self._twins for point in _boundary_points(twin, timeout / 2)]
            near = [{k: v} for v in _integers_near(self._constants) for k in self._integers]
            rng.shuffle(mixed)
            rng.shuffle(near)
            merged = itertools.chain(*itertools.zip_longest(edges, swept, near, mixed))
            keys = [tuple(sorted(each.items())) for each in merged if each is not None]
            planned = [dict(key) for key in (keys if several else dict.fromkeys(keys))] + planned
        for number, fixed in enumerate(planned[: (count // 2 or 1) if self._pairs else count]):
            integers = {k: fixed.get(k, rng.choice(_SWEEP)) for k in self._integers}
            integers = within_assumptions(assumptions, self._twins[0], integers)
            yield Trial(rng.getrandbits(32), integers, {}, number % 4 == 3)
            for turn in range((1 if self._integers else 3) if self._pairs and count > 1 else 0):
                yield Trial(rng.getrandbits(32), integers, self._overlaps(number + turn), False)

    def hinted(self, hint: dict[str, int]) -> Iterator[Trial]:
        """Yield trials at the values of a proof's symbols, such as "argument 1"."""
        integers = {k: hint.get(f"argument {k}", 0) for k in self._integers}
        sizes = tuple([hint.get(f"argument {k} {axis}", 0) for k, axis in self._dynamic_axes])
        if hint and math.prod([max(size, 1) for size in sizes[:2]]) <= _MAX_PROBED_ELEMENTS:
            # The least sizes are often too small for the loops, so roomier ones are tried too.
            room = max([1, *sizes, *[n + 2 for n in integers.values() if n < _MAX_ROOM]])
            for each in dict.fromkeys([sizes, (room,) * len(sizes)]):
                yield from (Trial(seed, integers, {}, bool(seed), each) for seed in (0, 1))

    def probes(self, assumptions: Assumptions, variables: list[tuple[int, str]]) -> Iterator[Trial]:
        """Yield trials with unusual sizes and layouts, and with the programs' constants as data.

        `variables` pairs the position of an argument with each global that it may be.
        """
        rng, blank = random.Random(self._seed), Trial(0, {}, {}, False)
        shaped = [blank._replace(sizes=sizes) for sizes in self._uneven_sizes(rng)]
        filled = [blank._replace(favoured=near, share=share) for near, share in self._fillings()]
        placed = [blank._replace(variable=each) for each in variables * 2]
        if any(map(is_open, self.types)):
            if not any(is_layout_cast(op) for unit in self._related for op in unit.walk()):
                placed += [blank._replace(gap=gap) for gap in (1, 2, 3, 6)]
        kinds = itertools.zip_longest(shaped, filled, self._large_trials(), placed)
        for trial in filter(None, itertools.chain.from_iterable(kinds)):
            # The integers may be bounds or indices, so they stay below the sizes.
            limit = max(min([8, *trial.sizes]), 2)
            integers = {k: rng.randrange(1, limit) for k in self._integers} | trial.integers
            integers = within_assumptions(assumptions, self._twins[0], integers)
            yield trial._replace(seed=rng.getrandbits(32), integers=integers)

    def _large_trials(self) -> list[Trial]:
        """Return trials whose dynamic sizes and integers pass the numbers in the programs."""
        axes, positions = self._dynamic_axes, self._integers
        extents = extents_in(self._related) if axes or positions else []
        extents = [each for each in extents if each < _MAX_PROBED_ELEMENTS][:_MAX_EXTENTS]
        trials: list[Trial] = []
        for factor, step in ((1, 1), (2, 3), (1, 0), (8, 1)):
            for size in [factor * extent + step for extent in extents]:
                # Each plan has a size for every axis, and the integers that are as large.
                plans = [([size] * len(axes), positions)]
                plans += [([size] * len(axes), [])] if axes and positions else []
                plans += [([size] * len(axes), [k]) for k in positions if len(positions) > 1]
                for axis in sorted({axis for _, axis in axes}):
                    sizes = [size if each == axis else 2 for _, each in axes]
                    plans += [(sizes, [k]) for k in positions]
                plans += [([size if a == b else 2 for a in axes], []) for b in axes]
                for sizes, large in plans:
                    if self._has_room(sizes) and (axes or size > max(_SWEEP)):
                        integers = dict.fromkeys(large, size)
                        trial = Trial(0, integers, {}, False, tuple(sizes), extent=size)
                        trials += [] if trial in trials[-len(plans) :] else [trial]
        return trials

    def _has_room(self, sizes: list[int]) -> bool:
        """Return whether no array is too large for a probe, given the sizes of dynamic axes."""
        given = iter(sizes)
        shapes = [type_.shape or () for type_ in self.types if DYNAMIC in (type_.shape or ())]
        totals = [math.prod([next(given) if n == DYNAMIC else n for n in each]) for each in shapes]
        return max(totals, default=0) <= _MAX_PROBED_ELEMENTS

    def _uneven_sizes(self, rng: random.Random) -> list[tuple[int, ...]]:
        """Return sizes that differ by axis, by array, by both, and at random."""
        axes, plans = self._dynamic_axes, list[list[int]]()
        if not axes:
            return []
        rank = max(len(type_.shape or ()) for type_ in self.types)
        for keys in ([axis for _, axis in axes], [k for k, _ in axes], list(range(len(axes)))):
            order = sorted(set(keys))
            for ranking in (order, order[::-1]):
                plans.append([(9 if rank < 4 else 3) + ranking.index(key) % 8 for key in keys])
        plans += [[rng.randrange(1, 7) for _ in axes] for _ in range(6 if len(axes) > 1 else 0)]
        return list(dict.fromkeys(map(tuple, plans)))

    def _fillings(self) -> list[tuple[tuple[tuple[Number, int], ...], float]]:
        """Return the `favoured` and the `share` of each trial that has constants as data."""
        if len(self._integers) == len(self.types) or not self._constants:
            return []
        near = [(number, step) for number in self._constants for step in (0, 1, -1)]
        near += [(-number, step) for number, step in near if number]
        is_alone = len(self.types) - len(self._integers) == 1 and self.size == len(self.types)
        singly = [
            ((each,), share) for each in near for share in ((1.0,) if is_alone else (0.5, 1.0))
        ]
        mixed = [] if is_alone else [(tuple(near), 0.5), (tuple(near), 1.0)]
        return [*mixed, *singly[:12], *mixed * 3, *singly[12:]]

    def _overlaps(self, number: int) -> dict[int, tuple[int, int]]:
        rng, overlaps = self._rng, dict[int, tuple[int, int]]()
        for first, second in self._pairs if number % 2 == 0 else [rng.choice(self._pairs)]:
            if first not in overlaps and second not in overlaps:
                overlaps[second] = first, rng.randint(-3, 3) if number % 4 else 0
        return overlaps

    def values(self, trial: Trial) -> list[Any]:
        """Return the interpreter's arguments for a trial, in fresh arrays."""
        rng, values = random.Random(trial.seed), list[Any]()
        usual = 32 if all(len(type_.shape or ()) < 4 for type_ in self.types) else 8
        size = rng.choice((0, 1, 2, 3, 5, 8, 13)) if trial.is_extreme else usual
        sizes = iter(trial.sizes) if trial.sizes else itertools.repeat(size)
        for position, type_ in enumerate(self.types):
            if position in trial.integers:
                values.append(signed(trial.integers[position], type_.width))
            elif stream_in(type_) is not None:
                values.append(_made_up_streams(type_, trial, rng))
            elif type_.element is None:
                values.append(samples(type_, 1, trial, rng)[0])
            else:
                if type_.shape is None:
                    raise ExecutionError(f"polyir cannot make up a {type_}")
                array = memory.allocate(type_, [next(sizes) for n in type_.shape if n == DYNAMIC])
                if is_open(type_):
                    array = spread_out(type_, array.sizes, trial.gap)
                array.data = samples(type_.element, len(array.data), trial, rng)
                is_memref = type_.kind == MEMREF
                values.append(array if is_memref else memory.Tensor(array.sizes, array.data))
        for position, (other, distance) in trial.overlaps.items():
            _overlap(values, position, other, distance)
        return values

    def describe(self, trial: Trial) -> str:
        """Return a trial's arguments as text for a message."""
        parts: list[str] = []
        for position, value in enumerate(self.values(trial)):
            name, type_ = self._names[position], self.types[position]
            if stream_in(type_) is not None:
                items = [item for each in fed_streams(value)[:1] for item in each.upcoming()[:8]]
                shown = [write_number(item, number_type_in(type_)) for item in items]
                first = [0] * len(type_.shape or ()) or ""
                parts.append(f"{name}{first} fed with [{', '.join(shown)}, ...]")
            elif type_.element is None:
                parts.append(f"{name} = {write_number(value, type_)}")
            elif trial.variable and trial.variable[0] == position:
                parts.append(f"{name} = {trial.variable[1]}")
            elif position in trial.overlaps:
                other, distance = trial.overlaps[position]
                parts.append(f"{name} overlapping {self._names[other]} from its element {distance}")
            else:
                items = value.items() if type_.kind == MEMREF else value.items
                shown = [write_number(item, type_.element) for item in items[:8]]
                parts.append(f"{name} = [{', '.join(shown)}{', ...' if len(items) > 8 else ''}]")
                parts[-1] += f" of sizes {value.sizes}" if DYNAMIC in (type_.shape or ()) else ""
                if trial.gap and is_open(type_):
                    parts[-1] += f" at offset {value.offset - value.base}, strides {value.strides}"
        return ", ".join(parts) or "no arguments"


def within_assumptions(assumptions: Assumptions, function: Op, integers: _Integers) -> _Integers:
    """Return integers that meet the assumptions, keeping as many of the given ones as can be."""
    model, solver = IntegerModel(), Solver()
    conditions = assumptions.in_terms_of(function, model)
    if not conditions:
        return integers
    exprs = {k: model.expr_of(function.entry().arguments[k]) for k in integers}
    for position, value in integers.items():
        for wish in (equal(exprs[position], constant(value)), TRUE):
            if solver.find_point([*conditions, wish]) is not None:
                conditions.append(wish)
                break
    point = dict.fromkeys(model.values, 0) | (solver.find_point(conditions) or {})
    return {position: expr.value_at(point) for position, expr in exprs.items()}


def samples(type_: Type, count: int, trial: Trial, rng: random.Random) -> list[Any]:
    """Return so many numbers of a type, of the sort that the trial asks for."""
    floats, tile = format_of(type_), list[Any]()
    favoured = cache(lambda position: neighbour(*trial.favoured[position], type_))
    for _ in range(min(count, _TILE)):
        is_special = trial.is_extreme and type_.kind != INDEX_KIND and rng.random() < 0.25
        if trial.favoured and rng.random() < trial.share:
            tile.append(favoured(rng.randrange(len(trial.favoured))))
        elif floats is not None:
            value = rng.choice(_SPECIAL_FLOATS) if is_special else 8 * rng.random() - 4
            tile.append(floats.round(value) if value == value else floats.from_bits(-2))
        elif type_.kind == INDEX_KIND:
            tile.append(rng.randrange(4))
        else:
            is_special = is_special or type_.kind != INTEGER  # Small bits are too small a number.
            bits = rng.getrandbits(type_.width) if is_special else int(19 * rng.random()) - 9
            tile.append(signed(bits, type_.width))
    return (tile * (count // _TILE + 1))[:count]


def _made_up_streams(type_: Type, trial: Trial, rng: random.Random) -> Any:
    """Return a stream, or an array of them, each of which makes up numbers as they are read."""

    period, seed = _TILE if type_.shape is None else _SHORT_TILE, rng.getrandbits(32)

    @cache
    def batch(number: int) -> list[Any]:
        return samples(number_type_in(type_), _BATCH, trial, random.Random(seed + number))

    def stream() -> FedStream:
        own = random.Random(rng.getrandbits(32))

        def more() -> list[Any]:
            items, turn = batch(own.randrange(_BATCHES)), own.randrange(_BATCH)
            return items[turn:] + items[:turn]

        return FedStream(more, [], period)

    if type_.shape is None:
        return stream()
    if math.prod(type_.shape) > _MAX_PROBED_ELEMENTS:
        raise ExecutionError(f"polyir cannot make up so many streams: {type_}")
    return memory.Tensor(type_.shape, [stream() for _ in range(math.prod(type_.shape))])


def _overlap(values: list[Any], position: int, other: int, distance: int) -> None:
    """Move the array at `position` into the memory of `other`, `distance` elements on."""
    moved, host = values[position], values[other]
    data, start = host.data, host.base + distance
    if start < 0:
        for value in values:
            if isinstance(value, memory.Memref) and value.data is data:
                value.base, value.offset = value.base - start, value.offset - start
        data[:0] = (moved.data + data)[:1] * -start
        start = 0
    data += moved.data[-1:] * (start - len(data)) + moved.data[max(len(data) - start, 0) :]
    moved.data, moved.base, moved.offset = data, moved.base + start, moved.offset + start


def _integers_near(constants: list[Number]) -> list[int]:
    """Return the integers next to these numbers, and some large ones."""
    found = {1 << 31, 1 << 15, 1 << 7, 1 << 62, (1 << 63) - 2}
    found.update([abs(int(c)) for c in constants if isinstance(c, int) or abs(c) < 1 << 63])
    near = {sign * number + step for number in found for sign in (1, -1) for step in (-1, 0, 1)}
    return sorted(near - set(_SWEEP))


def _boundary_points(function: Op, seconds: float) -> list[_Integers]:
    """Return arguments that reach each guard, and lie just on either side of each constraint."""
    model, solver = IntegerModel(), Solver(0.05)
    deadline = monotonic() + seconds
    entry, points = function.entry(), list[_Integers]()
    positions = {model.variable(v).atoms[0].key: k for k, v in enumerate(entry.arguments)}
    pending = [(block, Facts(model, solver, [], True)) for block in function.blocks()]
    questions: list[tuple[Facts, Condition]] = []
    while pending and len(questions) < _MAX_QUESTIONS:
        block, facts = pending.pop()
        for op in block.ops():
            questions += [(facts, edge) for edge in _edges(op, facts, positions)]
            for index, region in enumerate(op.regions):
                pending += [(inner, facts.inside(op, index)) for inner in region.blocks]
    for facts, edge in questions[:_MAX_QUESTIONS]:
        if monotonic() >= deadline:
            break
        solver.restart_clock()
        try:
            point = facts.point_where(edge) or {}
        except UndecidedError:
            continue
        points.append({positions[key]: value for key, value in point.items() if key in positions})
    distinct = dict.fromkeys([tuple(sorted(point.items())) for point in points if point])
    return [dict(each) for each in distinct]


def _edges(op: Op, facts: Facts, positions: dict[str, int]) -> list[Condition]:
    """Return the conditions to try for a guard that depends on the function's arguments."""
    if not is_guard(op):
        return []
    try:
        condition = facts.condition_of(op)
    except LimitError:
        return []
    known = facts.model.with_axioms([condition, *facts.conditions])
    if not any(key in positions for each in known for key in each.all_atoms()):
        return []
    parts = [part for each in facts.model.with_axioms([condition]) for part in _leaves(each)]
    shifted = [Constraint(part.expr.shifted(k), True) for part in parts for k in (0, 1)]
    return [TRUE, condition, condition.negated(), *shifted[:_MAX_EDGES]]


def _leaves(condition: Condition) -> list[Constraint]:
    if isinstance(condition, Junction):
        return [leaf for part in condition.parts for leaf in _leaves(part)]
    return [condition] if isinstance(condition, Constraint) else []
