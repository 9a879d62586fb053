"""Schedules: steps that restructure a function's loops and keep its result."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from numbers import Integral
from typing import TYPE_CHECKING, Any

from polyir.affine.arguments import new_solver
from polyir.affine.solve.solver import DEFAULT_TIMEOUT
from polyir.analysis.loops import parallelism
from polyir.analysis.loops.nest import Nest
from polyir.analysis.loops.parallelism import Legality
from polyir.analysis.memory.aliasing import Aliasing
from polyir.analysis.values.affine_rules import must_stay_symbol
from polyir.analysis.values.loop_view import Loop, is_affine_for, iter_args_of
from polyir.api import module as api
from polyir.dialects.directives.loops import FULLY, Directives
from polyir.dialects.directives.partitions import read_partition
from polyir.hls.errors import FaultyStepError, ScheduleError
from polyir.ir.core import Op, describe_op
from polyir.ir.nesting import root_of
from polyir.ir.symbols import Symbols, defined_functions, find_symbol, is_private, symbol_name
from polyir.ir.traits import FUNCTION_LIKE
from polyir.support.errors import (
    ArgumentTypeError,
    InternalError,
    LimitError,
    SetError,
    UndecidedError,
    UnknownNameError,
)
from polyir.transform import bands, perfecting, unrolling
from polyir.transform.editor import LoopEditor
from polyir.transform.errors import TransformError
from polyir.transform.memory import partitioning
from polyir.transform.signs import ReadSigns
from polyir.transform.validity import verify_rewritten

if TYPE_CHECKING:
    from polyir.compare.proof.prover import ProofReport
    from polyir.estimation.report import Estimate

_LARGEST = (1 << 31) - 1


class Schedule:
    """A copy of `source`, in which one function is restructured step by step.

    `source` is a Module, MLIR text or a kernel. A loop is given by its `loop_name` or its
    induction variable's name. Each step returns the schedule, or raises ScheduleError and changes
    nothing. `noalias` promises that callers pass arrays that do not overlap.
    """

    def __init__(self, source: Any, function: str | None = None, *, noalias: bool = False) -> None:
        original = source._original if isinstance(source, Schedule) else None
        if not isinstance(source, api.Module | str | os.PathLike):
            module = getattr(source, "module", None)
            if module is None or not hasattr(source, "name"):
                kind = type(source).__name__
                raise ArgumentTypeError(
                    f"Schedule() takes a kernel, a Module or MLIR text, not {kind}"
                )
            noalias = noalias or (isinstance(source, Schedule) and source._noalias)
            source, function = module, function or source.name
        self._module = (
            source._copy()[0]
            if isinstance(source, api.Module)
            else api._as_module(source, "<text>", function)
        )
        if self._module._root.changed:
            self._module.verify()
        self._noalias: bool = bool(noalias)
        self._original: api.Module = self._module._copy()[0] if original is None else original
        self.name = (function or _main_function(self._module._root)).removeprefix("@")
        self._function(self._module._root)

    @property
    def module(self) -> api.Module:
        """The program after the steps so far."""
        return self._module

    def __str__(self) -> str:
        return str(self._module)

    def __repr__(self) -> str:
        return f"<schedule of @{self.name}>"

    def unroll(self, loop: str, factor: int | None = None, *, pragma: bool = False) -> Schedule:
        """Copy the body `factor` times, or for every iteration. `pragma` leaves that to Vitis.

        for i in range(8): body(i)    ->    for i in range(0, 8, 2): body(i); body(i + 1)
        """
        with self._step(f"unroll {loop}") as editor:
            nest = self._nest(editor.function)
            count = FULLY if factor is None else _positive("factor", factor)
            chosen = nest.find_loop(loop)
            if pragma:
                editor.attributes.set(chosen.op, Directives(unroll=count).as_attributes())
            elif count == FULLY:
                unrolling.unroll_fully(editor, editor.view(*_affine_ops([chosen])))
            else:
                unrolling.unroll_by(editor, editor.view(*_affine_ops([chosen])), count)
        return self

    def tile(self, loops: Sequence[str] | str, sizes: Sequence[int] | int) -> Schedule:
        """Split each loop into `<name>_outer` and `<name>_inner`, with the outer ones first.

        for i in range(8): body(i)    ->    for i_outer in range(2):
                                                for i_inner in range(4):
                                                    body(4 * i_outer + i_inner)
        """
        names = list(loops) if isinstance(loops, list | tuple) else [loops]
        given = list(sizes) if isinstance(sizes, list | tuple) else [sizes] * len(names)
        with self._step(f"tile {', '.join(map(str, names))}") as editor:
            nest = self._nest(editor.function)
            if len(given) != len(names):
                raise ScheduleError(f"there are {len(names)} loops, but {len(given)} sizes")
            chosen = [nest.find_loop(name) for name in names]
            band = parallelism.band_of(chosen)
            ops, skipped = _affine_ops(band), [each for each in band if each not in chosen]
            if skipped:
                raise ScheduleError(f"{skipped[0].name} lies between them; give it a size too")
            lengths = [_positive("size", given[chosen.index(each)]) for each in band]
            parts = [(f"{each.name}_outer", f"{each.name}_inner") for each in band]
            for each in nest.loops:
                if any(each.name in pair for pair in parts):
                    raise ScheduleError(f"a loop is called {each.name} already")
            self._require(parallelism.can_tile, nest, band)
            editor.top.solver.restart_clock()
            bands.tile(editor, ops, parts, lengths)
        return self

    def interchange(self, a: str, b: str) -> Schedule:
        """Let two loops of a perfect nest change places.

        for i in range(8):             ->    for j in range(4):
            for j in range(4): body              for i in range(8): body
        """
        with self._step(f"interchange {a} and {b}") as editor:
            nest = self._nest(editor.function)
            band = parallelism.band_of([nest.find_loop(a), nest.find_loop(b)])
            ops = _affine_ops(band)
            self._require(parallelism.can_interchange, nest, band)
            editor.top.solver.restart_clock()
            bands.interchange(editor, ops)
        return self

    def make_perfect(self, loop: str) -> Schedule:
        """Sink the statements between this loop and those within it into the innermost.

        for i in range(8):             ->    for i in range(8):
            first                                for j in range(4):
            for j in range(4): body                  if j == 0: first
                                                     body
        """
        with self._step(f"make {loop} perfect") as editor:
            nest = self._nest(editor.function)
            chosen = nest.find_loop(loop)
            perfecting.make_perfect(
                editor, _affine_ops([chosen])[0], perfecting.steady_loads(nest, chosen)
            )
        return self

    def pipeline(self, loop: str, ii: int = 1) -> Schedule:
        """Ask for an iteration every `ii` cycles. The HLS tool keeps dependences, by waiting.

        affine.for %i = 0 to 8 { ... }    ->    affine.for %i = 0 to 8 { ... } {pipeline_ii = 1}
        """
        with self._step(f"pipeline {loop}") as editor:
            nest = self._nest(editor.function)
            op = nest.find_loop(loop).op
            editor.attributes.set(op, Directives(interval=_positive("ii", ii)).as_attributes())
        return self

    def partition(self, array: str, text: str) -> Schedule:
        """Ask for banks: "cyclic:4" for the last axis, "block:2,none" by axis, or "complete"."""
        with self._step(f"partition {array}") as editor:
            partitioning.partition(
                editor.rewriter, editor.function, str(array), read_partition(str(text))
            )
        return self

    def optimize(self, passes: Iterable[str] | str | None = None, **options: Any) -> Schedule:
        """Run polyir's passes, with the arguments of `polyir.optimize`."""
        draft = self._module._copy()[0]
        api.optimize(draft, passes, **{"noalias": self._noalias, **options})
        self._module = draft
        return self

    def estimate(self, **options: Any) -> Estimate:
        """Estimate the function's cycles and resources, with `polyir.estimate`'s options."""
        from polyir.hls.estimating import estimate

        return estimate(self, **options)

    def prove(self, **options: Any) -> ProofReport:
        """Compare the program with the one before any step, with `polyir.prove`'s arguments."""
        from polyir.api.proving import prove

        return prove(self._original, self._module, **{"noalias": self._noalias, **options})

    @contextmanager
    def _step(self, wish: str) -> Iterator[LoopEditor]:
        """Work on a structural copy, and keep it only if it is valid."""
        draft = self._module._copy()[0]
        try:
            editor = LoopEditor.of(self._function(draft._root), new_solver(DEFAULT_TIMEOUT))
            signs = ReadSigns(draft._root)
            yield editor
            signs.restore(editor.rewriter)
            verify_rewritten(draft._root, self._module._root)
        except (ScheduleError, TransformError, SetError, UndecidedError, LimitError) as error:
            raise ScheduleError(
                f"cannot {wish}: {error}", getattr(error, "dependence", None)
            ) from None
        except InternalError as error:
            raise self._explained(wish, error) from None
        self._module = draft

    def _explained(self, wish: str, error: InternalError) -> ScheduleError:
        """Whether a loop's result stays a symbol depends on all in the loop, so steps just try."""
        self._module.verify()  # The user may have edited it.
        loops = [op for op in self._function(self._module._root).walk() if op.regions]
        carried = [each for op in loops if is_affine_for(op) for each in iter_args_of(op)]
        for value in filter(must_stay_symbol, [v for op in loops for v in op.results] + carried):
            return ScheduleError(f"cannot {wish}: {value.name} would not stay a valid symbol")
        return FaultyStepError(f"cannot {wish}: {error}")

    def _nest(self, function: Op) -> Nest:
        aliasing = Aliasing(Symbols(root_of(function)), self._noalias)
        return Nest(function, aliasing, new_solver(DEFAULT_TIMEOUT))

    def _require(
        self, test: Callable[[Nest, Sequence[Loop]], Legality], nest: Nest, band: Sequence[Loop]
    ) -> None:
        """Raise ScheduleError unless `test` proves that a change of order is legal.

        Copies of an op share the user's line, so a witness has the lines of the schedule's own
        text, and the message gives both.
        """
        legality = test(nest, band)
        if legality.dependence is not None:
            printed, own = (
                self._nest(self._function(self._module._printed_root())),
                legality.dependence,
            )
            found = test(printed, [printed.loops[nest.loops.index(each)] for each in band])
            lines = " and ".join(
                dict.fromkeys(f"line {n}" for n in (own.source_line, own.sink_line))
            )
            origin = f", in the schedule's text; they come from {lines} of your source"
            raise ScheduleError(
                found.reason + ("" if found == legality else origin), found.dependence
            )
        if not legality:
            reason = legality.reason.replace("--noalias", "noalias=True")
            hint = "; try make_perfect" if reason.startswith("the nest is not perfect") else ""
            raise ScheduleError(reason + hint)

    def _function(self, root: Op) -> Op:
        try:
            found = find_symbol(root, self.name)
        except UnknownNameError as error:
            raise ScheduleError(str(error)) from None
        if not found.has(FUNCTION_LIKE) or found.body() is None:
            raise ScheduleError(f"@{self.name} is not a function with a body that polyir can read")
        return found


def _main_function(root: Op) -> str:
    functions = defined_functions(root)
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


def _affine_ops(band: Sequence[Loop]) -> list[Op]:
    for loop in band:
        if not is_affine_for(loop.op):
            raise ScheduleError(f"{describe_op(loop.op)} is not an affine.for")
    return [loop.op for loop in band]
