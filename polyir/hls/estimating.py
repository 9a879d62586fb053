"""Estimating what Vitis HLS makes of a program."""

from __future__ import annotations

import os
from numbers import Real
from typing import Any

from polyir.affine.arguments import new_solver
from polyir.analysis.entries import entries_of
from polyir.estimation.costs import CostTable
from polyir.estimation.estimator import ESTIMATE_SECONDS, estimate_function
from polyir.estimation.report import Estimate
from polyir.hls.sources import scheduled_root
from polyir.ir.symbols import Symbols, symbol_name
from polyir.support.errors import ArgumentTypeError, UnknownNameError


def estimate(
    source: Any,
    *,
    top: str | None = None,
    clock: float | None = None,
    unsafe_math: bool = False,
    operators: str | os.PathLike[str] | None = None,
    timeout: float = ESTIMATE_SECONDS,
) -> Estimate:
    """Return the cycles, the initiation intervals and the resources that Vitis HLS should reach.

    `source` is a program, a kernel or a schedule. `clock` is the period in nanoseconds, 3.33 by
    default. `unsafe_math` stands for Vitis's `config_compile -unsafe_math_optimizations`, and
    `operators` names a TOML file of latencies and costs that replace ours. Raises UndecidedError
    if the estimate takes more than `timeout` seconds.
    """
    if clock is not None and (isinstance(clock, bool) or not isinstance(clock, Real)):
        raise ArgumentTypeError(f"the clock is a number of nanoseconds, not {clock!r}")
    if operators is not None and not isinstance(operators, str | os.PathLike):
        raise ArgumentTypeError(f"operators is the path of a file, not {operators!r}")
    path = None if operators is None else os.fspath(operators)
    costs = CostTable(None if clock is None else float(clock), path)
    root, top = scheduled_root(source, top, False)
    symbols = Symbols(root)
    entries = entries_of(root, top, symbols)
    if len(entries) != 1:
        names = ", ".join(map(symbol_name, entries)) or "none"
        raise UnknownNameError(f"an estimate needs one top function; name one (there are: {names})")
    return estimate_function(
        entries[0], symbols, costs, bool(unsafe_math), new_solver(timeout).deadline
    )
