"""Checks what a schedule step has made, and says why a step is refused."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Final

from polyir.analysis.loops.dependences import Dependence
from polyir.analysis.loops.nest import Nest
from polyir.analysis.values.affine_rules import must_stay_symbol
from polyir.analysis.values.loop_view import Loop, is_affine_for, iter_args_of
from polyir.api.module import Module
from polyir.hls.errors import FaultyStepError, ScheduleError
from polyir.hls.steps.drafts import StepDraft, affine_ops
from polyir.ir.core import Op
from polyir.ir.symbols import symbol_name
from polyir.support.errors import InternalError, LimitError, SetError, UndecidedError
from polyir.transform.errors import TransformError
from polyir.transform.reordering import OrderTest, arrays_between, make_legal
from polyir.transform.signs import ReadSigns
from polyir.transform.validity import verify_rewritten

REFUSALS: Final = (ScheduleError, TransformError, SetError, UndecidedError, LimitError)


class CheckedDraft(StepDraft):
    """The draft of one step: `module` is a copy of the program `before` it."""

    def __init__(self, before: Module, name: str, noalias: bool) -> None:
        self._before, self.module = before, before._copy()[0]
        super().__init__(self.module._root, name, noalias)

    @contextmanager
    def checking(self, wish: str) -> Iterator[None]:
        """Run a step and verify its result. A failure is a ScheduleError: "cannot <wish>: ..."."""
        try:
            signs = ReadSigns(self.root)
            yield
            signs.restore(self.editor.rewriter)
            verify_rewritten(self.root, self._before._root)
            if fault := self.new_dataflow_fault(self._before._root):
                raise ScheduleError(fault)
        except REFUSALS as error:
            reason = str(error).replace("--noalias", "noalias=True")
            dependence = getattr(error, "dependence", None)
            raise ScheduleError(f"cannot {wish}: {reason}", dependence) from None
        except InternalError as error:
            raise self._explained(wish, error) from None

    def witnessed(self, change: Callable[[StepDraft], None]) -> None:
        """Make a change. A dependence that forbids it gets the lines of the schedule's own text."""
        try:
            change(self)
        except TransformError as error:
            if error.dependence is not None:
                try:
                    change(self._printed(self.name))
                except TransformError as again:
                    if again.dependence not in (None, error.dependence):
                        reason = str(again) + _origin(error.dependence)
                        raise ScheduleError(reason, again.dependence) from None
            raise

    def ordered(self, test: OrderTest, nest: Nest, band: Sequence[Loop]) -> list[Op]:
        """Return the loops of a band, once `test` proves that their order may change."""
        ops, legality = affine_ops(band), test(nest, band)
        self.editor.top.solver.restart_clock()
        if legality:
            return make_legal(self.editor, self.aliasing, ops, test) if arrays_between(ops) else ops
        refusal = self._refusal(test, nest, band)
        try:
            return make_legal(self.editor, self.aliasing, ops, test)
        except REFUSALS:
            raise refusal from None

    def _refusal(self, test: OrderTest, nest: Nest, band: Sequence[Loop]) -> ScheduleError:
        """Say why a change of order is not proved to be legal.

        Copies of an op share the user's line, so a witness has the lines of the schedule's own
        text, and the message gives both.
        """
        legality = test(nest, band)
        if (own := legality.dependence) is None:
            is_imperfect = legality.reason.startswith("the nest is not perfect")
            return ScheduleError(legality.reason + ("; try make_perfect" if is_imperfect else ""))
        printed = self._printed(symbol_name(self.editor.function)).nest()
        found = test(printed, [printed.loops[nest.loops.index(each)] for each in band])
        origin = "" if found == legality else _origin(own)
        return ScheduleError(found.reason + origin, found.dependence)

    def _printed(self, function: str) -> StepDraft:
        """Return the program before the step, with the lines of its text."""
        return StepDraft(self._before._printed_root(), function, self.noalias)

    def _explained(self, wish: str, error: InternalError) -> ScheduleError:
        """Return the error for a step that has made invalid IR.

        Whether a loop's result stays a symbol depends on all in the loop, so steps just try.
        """
        self._before.verify()  # The user may have edited it.
        loops = [op for op in self._before._root.walk() if op.regions]
        carried = [each for op in loops if is_affine_for(op) for each in iter_args_of(op)]
        for value in filter(must_stay_symbol, [v for op in loops for v in op.results] + carried):
            return ScheduleError(f"cannot {wish}: {value.name} would not stay a valid symbol")
        return FaultyStepError(f"cannot {wish}: {error}")


def _origin(own: Dependence) -> str:
    lines = " and ".join(dict.fromkeys(f"line {n}" for n in (own.source_line, own.sink_line)))
    return f", in the schedule's text; they come from {lines} of your source"
