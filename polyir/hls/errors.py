"""The errors that the HLS flow raises on purpose."""

from __future__ import annotations

from typing import TYPE_CHECKING

from polyir.support.errors import InternalError, PolyirError

if TYPE_CHECKING:
    from polyir.analysis.loops.dependences import Dependence


class ScheduleError(PolyirError):
    """A schedule step was refused. `dependence` is the one that forbids it, if one is proved to."""

    def __init__(self, message: str, dependence: Dependence | None = None) -> None:
        super().__init__(message)
        self.dependence = dependence


class FaultyStepError(ScheduleError, InternalError):
    """A schedule step made invalid IR, which was thrown away. The fault is polyir's own."""
