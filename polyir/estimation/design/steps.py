"""The control of a design: what runs after what, and what repeats."""

from __future__ import annotations

from polyir.estimation.design.datapaths import Datapath
from polyir.estimation.design.places import Level, Position
from polyir.estimation.design.planning import PlannedLoop
from polyir.ir.core import Op


class ControlStep:
    """Something that runs once in each run of `place`. Alone, it is an op of unknown latency."""

    def __init__(self, op: Op, place: Position) -> None:
        self.op, self.place = op, place

    def parts(self) -> list[ControlStep]:
        """Return the steps directly in it."""
        return []

    def walk(self) -> list[ControlStep]:
        """Return this step and every step in it, in order."""
        return [self, *[each for part in self.parts() for each in part.walk()]]


class Straight(ControlStep):
    """Code without loops."""

    def __init__(self, op: Op, place: Position, datapath: Datapath) -> None:
        super().__init__(op, place)
        self.datapath = datapath


class Pipeline(Straight):
    """A datapath that starts in each iteration of `levels`, which are the runs of `inside`."""

    def __init__(
        self, plan: PlannedLoop, place: Position, datapath: Datapath, function: str
    ) -> None:
        super().__init__(plan.op, place, datapath)
        self.plan, self.function, self.inside = plan, function, place
        self.levels: list[Level] = []


class Series(ControlStep):
    """Steps in order, or side by side if it `is_dataflow`. One with a `name` is a module."""

    def __init__(self, op: Op, place: Position, name: str = "", is_dataflow: bool = False) -> None:
        super().__init__(op, place)
        self.name, self.is_dataflow = name, is_dataflow
        self.steps: list[ControlStep] = []

    def parts(self) -> list[ControlStep]:
        """Return its steps."""
        return self.steps


class Repetition(ControlStep):
    """A loop that is not pipelined."""

    def __init__(self, place: Position, level: Level, body: Series, function: str) -> None:
        super().__init__(level.plan.op, place)
        self.level, self.body, self.function = level, body, function

    def parts(self) -> list[ControlStep]:
        """Return its body."""
        return [self.body]


class Fork(ControlStep):
    """A guard with loops in its sides. If it `is_uncertain`, data picks the side."""

    def __init__(self, op: Op, place: Position, is_uncertain: bool) -> None:
        super().__init__(op, place)
        self.is_uncertain = is_uncertain
        self.sides: list[Series] = []

    def parts(self) -> list[ControlStep]:
        """Return its sides."""
        return list(self.sides)
