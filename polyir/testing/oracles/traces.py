"""Runs a nest, and tells from the trace of its accesses which of them depend on each other."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import combinations
from typing import Any, NamedTuple

from polyir.analysis.loops.dependences import Dependence
from polyir.api import module as api
from polyir.dialects.func.ops import signature_of
from polyir.execute.errors import UndefinedBehaviorError
from polyir.execute.interpreter.machine import Event, Machine
from polyir.execute.interpreter.memory import Memref, row_major
from polyir.ir.core import Op, line_of
from polyir.ir.nesting import enclosing
from polyir.ir.symbols import defined_functions
from polyir.ir.traits import STORE
from polyir.ir.types import MEMREF

_STEPS = 10**7
_LARGEST_ARGUMENT = 12  # A witness with a larger `%n` would take too long to run.


class Touch(NamedTuple):
    """One run of a load or a store. `loops` has the line and the step of each loop around it."""

    line: int
    writes: bool
    array: int
    address: int
    loops: tuple[tuple[int, int], ...]
    iteration: tuple[int, ...]


class Meeting(NamedTuple):
    """Two touches of one element, in their order, of which at least one writes."""

    source: Touch
    sink: Touch

    @property
    def distance(self) -> tuple[int, ...]:
        """The number of iterations between them, in each loop around both."""
        first, second = self.source, self.sink
        sides = zip(first.loops, second.loops, first.iteration, second.iteration, strict=False)
        return tuple([(y - x) // one[1] for one, other, x, y in sides if one == other])

    @property
    def carrier(self) -> int | None:
        """The line of the outermost loop in which they differ."""
        gaps = zip(self.source.loops, self.distance, strict=False)
        return next((line for (line, _), gap in gaps if gap), None)


class TracedRuns:
    """The runs of a text's last function, in which each scalar argument is `n`."""

    def __init__(self, text: str) -> None:
        root = api.parse(text)._root
        self._machine, self._function = Machine(root, traces=True), defined_functions(root)[-1]
        self._runs: dict[int, TracedRun] = {}
        self._stream_lines = {line_of(op) for op in root.walk() if op.stream_access() is not None}

    def at(self, n: int) -> TracedRun:
        """Return the run for one value of the scalars."""
        if n not in self._runs:
            self._runs[n] = TracedRun(self._machine, self._function, n)
        return self._runs[n]

    def refutation(self, dependence: Dependence) -> str | None:
        """Return why the two instances that `dependence` names do not depend on each other."""
        n = dependence.source.get("n", 5)
        if dependence.kind == "value" or abs(n) > _LARGEST_ARGUMENT or self.at(n).error:
            return None
        if dependence.source_line in self._stream_lines:  # A trace has only loads and stores.
            return None
        ends = []
        for line, point in (
            (dependence.source_line, dependence.source),
            (dependence.sink_line, dependence.sink),
        ):
            if any(name.startswith("g_") for name in point):
                return None  # It holds for other values than the nest gives these parameters.
            ends.append((line, tuple([value for name, value in point.items() if name != "n"])))
        kinds = {(True, False): "flow", (False, True): "anti", (True, True): "output"}
        for source, sink in self.at(n).meetings():
            if [(source.line, source.iteration), (sink.line, sink.iteration)] == ends:
                if kinds[source.writes, sink.writes] == dependence.kind:
                    return None
        return f"there is no {dependence}"


class TracedRun:
    """One run: what it gave, what it touched, and the undefined behaviour that ended it, if any."""

    def __init__(self, machine: Machine, function: Op, n: int) -> None:
        arguments: list[Any] = []
        for number, type_ in enumerate(signature_of(function).inputs):
            if type_.kind == MEMREF and type_.shape:
                strides = row_major(type_.shape)
                cells = [k * k + number for k in range(strides[0] * type_.shape[0])]
                arguments.append(Memref(cells, 0, 0, type_.shape, strides))
            else:
                arguments.append(n)
        self.error: UndefinedBehaviorError | None = None
        self.outcome: object = None
        machine.reset(_STEPS)
        self._events: list[Event] = []  # These keep each array alive, and so its id.
        machine.trace = self._events
        try:
            results = machine.run(function, arguments)
            self.outcome = results, [each.data for each in arguments if isinstance(each, Memref)]
        except UndefinedBehaviorError as error:
            self.error = error

    def touches(self) -> list[Touch]:
        """Return the accesses, in their order."""
        place = cache(lambda op: (line_of(op), op.has(STORE), _loops_around(op)))
        return [
            Touch(*place(op)[:2], id(data), address, place(op)[2], tuple(iteration))
            for op, data, address, _, iteration in self._events
        ]

    def meetings(self) -> Iterator[Meeting]:
        """Yield each pair of accesses whose order matters."""
        by_element = defaultdict(list)
        for touch in self.touches():
            by_element[touch.array, touch.address].append(touch)
        for touches in by_element.values():
            if any(touch.writes for touch in touches):
                pairs = combinations(touches, 2)
                yield from (Meeting(a, b) for a, b in pairs if a.writes or b.writes)


def _loops_around(op: Op) -> tuple[tuple[int, int], ...]:
    loops = [(line_of(owner), owner.loop()) for owner, _ in enclosing(op)]
    steps = [(line, step) for line, roles in loops if roles for step in roles.steps]
    return tuple([(line, step if isinstance(step, int) else 1) for line, step in steps])
