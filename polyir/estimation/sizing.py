"""Gives streams the depths at which a design neither deadlocks nor waits for room."""

from __future__ import annotations

import warnings
from typing import Final

from polyir.analysis.values.loop_view import user_name
from polyir.dialects.directives.loops import warn_unhonoured
from polyir.dialects.streams.build import DEFAULT_DEPTH, depth_attribute
from polyir.estimation.costs import CostTable
from polyir.estimation.estimator import estimate_function
from polyir.estimation.report import Estimate
from polyir.ir.core import Op
from polyir.ir.editing.rewriter import Rewriter
from polyir.ir.symbols import Symbols, reached_functions
from polyir.ir.types import stream_in
from polyir.support.errors import DirectiveWarning, LimitError
from polyir.support.limits import MAX_I32

_TOLERANCE: Final = 1.01


def size_streams(top: Op, symbols: Symbols, names: list[str]) -> None:
    """Set the depth of each stream with one of these names. Warns where that cannot be told."""
    makers = {
        op: user_name(value.name)
        for function in reached_functions([top], symbols)
        for op in function.walk()
        for value in op.results
        if stream_in(value.type) is not None and user_name(value.name) in names
    }
    rewriter, costs = Rewriter(), CostTable()

    def resized(op: Op, depth: int) -> None:
        for name, attribute in depth_attribute(depth).items():
            rewriter.set_attribute(op, name, attribute)

    def estimated() -> Estimate | None:
        with warnings.catch_warnings(action="ignore", category=DirectiveWarning):
            try:
                return estimate_function(top, symbols, costs, False)
            except LimitError:
                return None

    for op in makers:
        resized(op, MAX_I32)
    best = found = estimated()
    for op, name in makers.items():
        own = [each for each in (found.streams if found else ()) if each.name == name]
        if best is None or not isinstance(best.cycles, int) or not own or not own[0].needed_depth:
            resized(op, DEFAULT_DEPTH)
            warn_unhonoured(op, f"polyir cannot tell the depth that {name} needs; give it one")
            continue
        depth, margin = max(own[0].needed_depth, DEFAULT_DEPTH), DEFAULT_DEPTH
        while True:
            resized(op, min(depth, max(own[0].written, DEFAULT_DEPTH)))
            found = estimated()
            is_enough = found and found.cycles and found.cycles <= best.cycles * _TOLERANCE
            if is_enough or depth >= own[0].written:
                break
            depth, margin = depth + margin, margin * 4
