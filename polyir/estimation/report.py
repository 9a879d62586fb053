"""What an estimate says. A number is an int, a sympy formula in the sizes, or None."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields, is_dataclass
from typing import Any

from polyir.support.display import Display, TableColumns, displayed

Range = tuple[Any, Any]  # This is the least and the most; the latter is None if there is no bound.


@dataclass(frozen=True)
class IntervalLimit:
    """Why a pipeline cannot start more often than every `ii` cycles, and what would help.

    `kind` is "recurrence", "ports" or "exit". `name` is the array or the value, and `lines` are
    those of the ops. Only a recurrence has a `distance`, in iterations.
    """

    kind: str
    ii: int
    name: str
    lines: list[int]
    distance: int | None
    reason: str
    remedy: str


@dataclass(frozen=True)
class LoopEstimate:
    """One loop, or a nest whose `flattened` loops are one pipeline. The figures are for one run.

    `line` is that of the innermost, and `level` counts the loops around it. `ii` and `depth` are
    None unless it is pipelined, and `requested_ii` unless that was asked for. If runs differ,
    `cycles` is their mean. Where data decides, there is only a range. An unknown op in it leaves
    `ii`, `depth` and `dsp` None.
    """

    name: str
    function: str
    line: int
    level: int
    flattened: list[str]
    trips: Any
    trip_range: Range
    ii: int | None
    requested_ii: int | None
    depth: int | None
    cycles: Any
    cycle_range: Range
    dsp: int | None
    limits: list[IntervalLimit]
    start: int | None
    end: int | None


@dataclass(frozen=True)
class TaskEstimate:
    """A task of a dataflow region. Alone it takes `cycles`; with its waits, `start` to `end`."""

    name: str
    region: str
    line: int
    cycles: Any
    start: int | None
    end: int | None
    is_bottleneck: bool


@dataclass(frozen=True)
class StreamEstimate:
    """A stream, or the fullest of an array of them. Below `needed_depth`, the design deadlocks."""

    name: str
    line: int
    writer: str | None
    reader: str | None
    written: Any
    read: Any
    depth: int
    needed_depth: int | None


@dataclass(frozen=True)
class EstimateNote:
    """Something to know about an estimate.

    `kind` is "deadlock", "unbalanced", "stall", "data" or "unknown".
    """

    kind: str
    line: int
    message: str

    def __str__(self) -> str:
        return f"line {self.line}: {self.message}"


_LOOPS: TableColumns = {
    "loop": lambda loop: "  " * loop.level + loop.name,
    "function": lambda loop: loop.function,
    "line": lambda loop: loop.line,
    "trips": lambda loop: range_text(loop.trip_range),
    "II": lambda loop: loop.ii or ("?" if loop.dsp is None else "-"),
    "asked": lambda loop: loop.requested_ii or "-",
    "depth": lambda loop: loop.depth or ("?" if loop.dsp is None else "-"),
    "cycles": lambda loop: range_text(loop.cycle_range),
    "DSPs": lambda loop: number_text(loop.dsp),
}
_TASKS: TableColumns = {
    "task": lambda task: task.name,
    "region": lambda task: task.region,
    "line": lambda task: task.line,
    "cycles": lambda task: number_text(task.cycles),
    "start": lambda task: number_text(task.start),
    "end": lambda task: number_text(task.end),
    "": lambda task: "bottleneck" * task.is_bottleneck,
}
_STREAMS: TableColumns = {
    "stream": lambda stream: stream.name,
    "line": lambda stream: stream.line,
    "from": lambda stream: stream.writer or "-",
    "to": lambda stream: stream.reader or "-",
    "items": lambda stream: number_text(stream.written),
    "depth": lambda stream: number_text(stream.depth),
    "needs": lambda stream: number_text(stream.needed_depth),
}


@displayed
@dataclass(frozen=True)
class Estimate:
    """The cycles, the DSPs and the 18 Kb block RAMs of the function `top`.

    `cycles` is None if the design deadlocks, or if data or an unknown op leaves only a range. The
    `notes` say which. `bram` is None if an array's size is not a constant, and `dsp` if an op is
    unknown.
    """

    top: str
    clock: float
    cycles: Any
    cycle_range: Range
    dsp: int | None
    bram: int | None
    deadlock: bool
    loops: list[LoopEstimate]
    tasks: list[TaskEstimate]
    streams: list[StreamEstimate]
    notes: list[EstimateNote]

    def __str__(self) -> str:
        time = "a deadlock" if self.deadlock else f"{range_text(self.cycle_range)} cycles"
        dsp, bram = [
            "an unknown number of" if n is None else f"{n:,}" for n in (self.dsp, self.bram)
        ]
        return f"{self.top}: {time} at {self.clock:g} ns, {dsp} DSPs, {bram} block RAMs"

    def __repr__(self) -> str:
        return f"<estimate of {self}>"

    def _tables(self) -> list[tuple[TableColumns, Sequence[object]]]:
        return [(_LOOPS, self.loops), (_TASKS, self.tasks), (_STREAMS, self.streams)]

    def _remarks(self) -> list[str]:
        """Return what limits each pipeline, and the notes, each once."""
        limits = [
            f"line {loop.line}: II {limit.ii} in {loop.name}: {limit.reason}\n"
            f"  To lift it: {limit.remedy}"
            for loop in self.loops
            for limit in loop.limits
        ]
        return list(dict.fromkeys([*limits, *map(str, self.notes)]))

    def _display(self) -> Display:
        display = Display(str(self))
        for columns, rows in self._tables():
            display.table(columns, rows)
        return display.code("\n".join(self._remarks()))

    def as_dict(self) -> dict[str, Any]:
        """Return the estimate as JSON has it, where a formula is a string."""
        found: dict[str, Any] = _plain(self)
        return found

    def plot(self, image_format: str = "png") -> bytes:
        """Return a timeline of the tasks and the loops, as a "png" or an "svg" image."""
        from polyir.estimation.timeline import plot_timeline

        bars = [(each.name, each.start, each.end, "task") for each in self.tasks]
        bars += [
            (each.name, each.start, each.end, "loop" if each.ii is None else "pipeline")
            for each in self.loops
        ]
        return plot_timeline(bars, str(self), image_format)


def number_text(number: Any) -> str:
    """Return an int with commas, a formula, or `?`."""
    return "?" if number is None else f"{number:,}" if isinstance(number, int) else str(number)


def range_text(ends: Range) -> str:
    """Return text such as `12`, `3 to 12` or `at least 3`."""
    low, high = map(number_text, ends)
    return f"at least {low}" if ends[1] is None else low if low == high else f"{low} to {high}"


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        return {each.name: _plain(getattr(value, each.name)) for each in fields(value)}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return value if value is None or isinstance(value, int | float | str) else str(value)
