"""What the user has chosen for a run of the passes."""

from __future__ import annotations

from typing import NamedTuple

from polyir.simplify.schedule_options import ScheduleOptions


class Options(NamedTuple):
    """The arguments of `polyir.optimize` that passes read."""

    noalias: bool = False
    explain: bool = False
    timeout: float = 10.0
    max_growth: float = 8.0
    split_pipelined: bool = False
    vector_bits: int = 256
    lookahead: int = 5
    top: str | None = None
    assume: tuple[str, ...] = ()
    schedule: ScheduleOptions = ScheduleOptions()
