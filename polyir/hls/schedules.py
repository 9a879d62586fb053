"""Schedules: steps that restructure a function's loops and keep its result."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from numbers import Integral
from typing import Any

from polyir.affine.arguments import new_solver
from polyir.affine.solve.solver import DEFAULT_TIMEOUT
from polyir.analysis.loops import parallelism
from polyir.analysis.loops.nest import Loop, Nest
from polyir.analysis.memory.aliasing import Aliasing
from polyir.analysis.values.integer_model import IntegerModel
from polyir.api import module as api
from polyir.api.analysis import FunctionAnalysis
from polyir.compare.structure.classes import find_symbol
from polyir.dialects.affine.loops import AFFINE_FOR
from polyir.dialects.directives import FULLY
from polyir.hls.errors import ScheduleError
from polyir.ir.core import FUNCTION_LIKE, Op
from polyir.ir.symbols import Symbols, is_private, symbol_name
from polyir.support.errors import (
    ArgumentTypeError,
    LimitError,
    ParseError,
    SetError,
    UndecidedError,
    UnknownNameError,
)
from polyir.transform import bands as schedule_bands
from polyir.transform import partitioning as schedule_attributes
from polyir.transform import perfecting as schedule_perfecting
from polyir.transform import unrolling as schedule_unrolling
from polyir.transform.loop_attributes import LoopNames
from polyir.transform.site import Frame, described

_LARGEST = (1 << 31) - 1


class Schedule:
    """A copy of `source`, in which one function is restructured step by step.

    `source` is a Module, MLIR text or a kernel. A loop is given by its `loop_name` or its
    counter's name. Each step returns the schedule, or raises ScheduleError and changes nothing.
    `noalias` promises that callers pass arrays that do not overlap.
    """

    def __init__(self, source: Any, function: str | None = None, *, noalias: bool = False) -> None:
        if not isinstance(source, api.Module | str):
            if not (hasattr(source, "module") and hasattr(source, "name")):
                kind = type(source).__name__
                raise ArgumentTypeError(
                    f"Schedule() takes a kernel, a Module or MLIR text, not {kind}"
                )
            noalias = noalias or (isinstance(source, Schedule) and source._noalias)
            source, function = source.module, function or source.name
        self._module = api.parse(source) if isinstance(source, str) else source.clone()
        self._noalias: bool = bool(noalias)
        self.name = (function or _main_function(self._module._root)).removeprefix("@")
        self._function(self._module._root)

    @property
    def module(self) -> api.Module:
        """The program after the steps so far. Errors cite the lines of its text."""
        return self._module

    def __str__(self) -> str:
        return str(self._module)

    def __repr__(self) -> str:
        return f"<schedule of @{self.name}>"

    def unroll(self, loop: str, factor: int | None = None, *, pragma: bool = False) -> Schedule:
        """Copy the body `factor` times, or for every iteration. `pragma` leaves that to Vitis."""
        with self._step(f"unroll {loop}") as nest:
            count = FULLY if factor is None else _positive("factor", factor)
            chosen, names = _loop(nest, loop), LoopNames(nest.function)
            if pragma:
                schedule_attributes.set_number(chosen.op, "unroll", count)
            elif count == FULLY:
                schedule_unrolling.unroll_fully(_frame(nest, [chosen]), names)
            else:
                schedule_unrolling.unroll_by(_frame(nest, [chosen]), count, names)
        return self

    def tile(self, loops: Sequence[str] | str, sizes: Sequence[int] | int) -> Schedule:
        """Split each loop into `<name>_outer` and `<name>_inner`, with the outer ones first."""
        names = list(loops) if isinstance(loops, list | tuple) else [loops]
        given = list(sizes) if isinstance(sizes, list | tuple) else [sizes] * len(names)
        with self._step(f"tile {', '.join(map(str, names))}") as nest:
            if len(given) != len(names):
                raise ScheduleError(f"there are {len(names)} loops, but {len(given)} sizes")
            chosen = [_loop(nest, name) for name in names]
            band = _band(chosen)
            frame, skipped = _frame(nest, band), [each for each in band if each not in chosen]
            if skipped:
                raise ScheduleError(f"{skipped[0].name} lies between them; give it a size too")
            lengths = [_positive("size", given[chosen.index(each)]) for each in band]
            parts = [(f"{each.name}_outer", f"{each.name}_inner") for each in band]
            for each in nest.loops:
                if any(each.name in pair for pair in parts):
                    raise ScheduleError(f"a loop is called {each.name} already")
            _require(parallelism.can_tile(nest, band))
            nest.solver.restart_clock()
            schedule_bands.tile(frame, [each.op for each in band], parts, lengths)
        return self

    def interchange(self, a: str, b: str) -> Schedule:
        """Let two loops of a perfect nest change places."""
        with self._step(f"interchange {a} and {b}") as nest:
            band = _band([_loop(nest, a), _loop(nest, b)])
            frame = _frame(nest, band)
            _require(parallelism.can_permute(nest, band, (band[-1], *band[1:-1], band[0])))
            nest.solver.restart_clock()
            schedule_bands.interchange(frame, [each.op for each in band])
        return self

    def make_perfect(self, loop: str) -> Schedule:
        """Sink the statements between this loop and those within it into the innermost."""
        with self._step(f"make {loop} perfect") as nest:
            chosen = _loop(nest, loop)
            schedule_perfecting.make_perfect(_frame(nest, [chosen]), nest, chosen)
        return self

    def pipeline(self, loop: str, ii: int = 1) -> Schedule:
        """Ask for an iteration every `ii` cycles. The HLS tool keeps dependences, by waiting."""
        with self._step(f"pipeline {loop}") as nest:
            schedule_attributes.set_number(_loop(nest, loop).op, "pipeline_ii", _positive("ii", ii))
        return self

    def partition(self, array: str, text: str) -> Schedule:
        """Ask for banks: "cyclic:4" for the last axis, "block:2,none" by axis, or "complete"."""
        with self._step(f"partition {array}") as nest:
            schedule_attributes.partition(nest.function, str(array), str(text))
        return self

    def optimize(self, passes: Iterable[str] | str | None = None, **options: Any) -> Schedule:
        """Run polyir's passes, with the arguments of `polyir.optimize`."""
        draft = self._module.clone()
        api.optimize(draft, passes, **{"noalias": self._noalias, **options})
        self._module = draft.clone()
        return self

    @contextmanager
    def _step(self, wish: str) -> Iterator[Nest]:
        """Work on a copy, and keep it only if it reads back as valid."""
        draft = self._module.clone()
        function, aliasing = (
            self._function(draft._root),
            Aliasing(Symbols(draft._root), self._noalias),
        )
        try:
            yield Nest(function, aliasing, new_solver(DEFAULT_TIMEOUT), IntegerModel(), [])
            result = draft.clone()
        except ScheduleError as error:
            raise ScheduleError(f"cannot {wish}: {error}", error.dependence) from None
        except (SetError, UndecidedError, LimitError) as error:
            raise ScheduleError(f"cannot {wish}: {error}") from None
        except ParseError as error:
            raise ScheduleError(f"cannot {wish}: in the result, {error.message}") from error
        self._module = result

    def _function(self, root: Op) -> Op:
        try:
            found = find_symbol(root, self.name)
        except UnknownNameError as error:
            raise ScheduleError(str(error)) from None
        if not found.has(FUNCTION_LIKE) or found.body() is None:
            raise ScheduleError(f"@{self.name} is not a function with a body that polyir can read")
        return found


def _main_function(root: Op) -> str:
    functions = [op for op in root.walk() if op.has(FUNCTION_LIKE) and op.body() is not None]
    names = [symbol_name(op) for op in [f for f in functions if not is_private(f)] or functions]
    if len(names) != 1:
        raise ScheduleError(
            f"name the function to schedule; there are {', '.join(names) or 'none'}"
        )
    return names[0]


def _positive(what: str, number: object) -> int:
    if (
        isinstance(number, bool)
        or not isinstance(number, Integral)
        or not 0 < int(number) <= _LARGEST
    ):
        raise ScheduleError(f"the {what} must be a positive 32-bit integer, not {number!r}")
    return int(number)


def _loop(nest: Nest, name: Any) -> Loop:
    return FunctionAnalysis(nest).loop(name)._loop


def _band(loops: list[Loop]) -> Sequence[Loop]:
    band = parallelism.band_of(loops) if loops and len(set(loops)) == len(loops) else ()
    if not band:
        raise ScheduleError("the loops must be distinct, and lie one within another")
    return band


def _frame(nest: Nest, band: Sequence[Loop]) -> Frame:
    for loop in band:
        if loop.op.definition is not AFFINE_FOR:
            raise ScheduleError(f"{described(loop.op)} is not an affine.for")
    return Frame(band[0].op, nest.solver)


def _require(legality: parallelism.Legality) -> None:
    if not legality:
        reason = legality.reason.replace("--noalias", "noalias=True")
        hint = "; try make_perfect" if reason.startswith("the nest is not perfect") else ""
        raise ScheduleError(reason + hint, legality.dependence)
