"""What the user has chosen for automatic scheduling."""

from __future__ import annotations

from numbers import Real
from typing import NamedTuple

from polyir.support.errors import ArgumentTypeError, ArgumentValueError, UnknownNameError
from polyir.support.files import image_format_of

TARGETS = ("hls", "cpu")


class ScheduleOptions(NamedTuple):
    """What the pass `schedule` aims at, and the `seconds` that it may spend on a region."""

    target: str = "hls"
    dsp: int = 220
    bram: int = 280
    clock: float | None = None
    unsafe_math: bool = False
    seconds: float = 60.0
    plot: str | None = None
    jobs: int = 1
    scheduler: str | None = None

    def checked(self) -> ScheduleOptions:
        """Return these options, or raise an error that names one that is out of range."""
        if self.target not in TARGETS:
            raise UnknownNameError(f"unknown target '{self.target}'; the targets are hls, cpu")
        if isinstance(self.clock, bool) or not isinstance(self.clock, Real | None):
            raise ArgumentTypeError(f"the clock is a number of nanoseconds, not {self.clock!r}")
        if min(self.dsp, self.bram) < 0 or self.jobs < 1 or not self.seconds > 0:
            raise ArgumentValueError("dsp and bram cannot be negative, nor jobs and timeout 0")
        if self.plot is not None and image_format_of(self.plot) and self.target != "hls":
            raise ArgumentValueError("a plot shows cycles and DSPs, so it needs the target hls")
        return self
