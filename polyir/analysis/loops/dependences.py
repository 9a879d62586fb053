"""A dependence as it is reported, and those that a loop has through its values."""

from __future__ import annotations

from typing import Literal, NamedTuple

from polyir.analysis.memory.accesses import Access
from polyir.analysis.memory.aliasing import RootKind
from polyir.analysis.values.loop_view import Loop, iter_args_of
from polyir.ir.core import Op, Value, describe_op, line_of
from polyir.ir.nesting import is_within
from polyir.ir.traits import FUNCTION_LIKE

Kind = Literal["flow", "anti", "output", "value"]


class Dependence(NamedTuple):
    """The instance `sink` must run after `source`. Both are given by their induction variables.

    `distance` has the least and the greatest number of iterations between them, for each loop
    around both, outermost first; None is unbounded. `carrier` is the line of the outermost loop
    in which they differ, or None. The kind "value" is a loop's `iter_args`.
    """

    kind: Kind
    array: str
    source_line: int
    sink_line: int
    carrier: int | None
    distance: tuple[tuple[int | None, int | None], ...]
    source: dict[str, int]
    sink: dict[str, int]

    def __str__(self) -> str:
        ends = ((self.source_line, self.source), (self.sink_line, self.sink))
        first, second = (
            f"line {line}" + (f" at {describe_iteration(at)}" if at else "") for line, at in ends
        )
        if self.kind == "value":
            return f"the loop on line {self.source_line} carries {self.array}"
        return f"{self.kind} dependence on {self.array}, from {first} to {second}"


def describe_iteration(point: dict[str, int]) -> str:
    """Return text such as `i=0, j=3`."""
    return ", ".join([f"{name}={value}" for name, value in point.items()])


def irregularity(around: Op) -> str:
    """Return why an op inside the irregular op `around` runs an unknown number of times."""
    if around.has(FUNCTION_LIKE):
        where = f"its function (line {line_of(around)}) branches with cf ops"
    else:
        where = f"it is inside {describe_op(around)}"
    return f"{where}, so how often it runs is unknown"


def is_private(access: Access, loop: Loop) -> bool:
    """Return whether the access's array is allocated anew in each iteration."""
    root = access.root
    return root.kind == RootKind.LOCAL and root.value is not None and is_within(root.value, loop.op)


def carried_arguments(loop: Op) -> list[tuple[Value, Value]]:
    """Return the `iter_args` that tie a loop to its order, each with the value yielded for it.

    Such a one is read, or else it is overwritten and the loop gives the last iteration's value.
    """
    passed = zip(iter_args_of(loop), loop.entry().yielded(), strict=False)
    return [
        (given, kept)
        for given, kept in passed
        if (given.use_count > 1 if kept is given else given.use_count or is_within(kept, loop))
    ]


def carried_value(loop: Loop) -> Dependence | None:
    """Return the dependence through the `iter_args` or reductions of a loop that runs twice."""
    roles, line = loop.op.loop(), line_of(loop.op)
    names = [given.name for given, _ in carried_arguments(loop.op)]
    if roles is not None and roles.is_parallel:
        names = [result.name for result in loop.op.results]
    distance = ((0, 0),) * (len(loop.around) - 1) + ((1, 1),)
    return Dependence("value", names[0], line, line, line, distance, {}, {}) if names else None
