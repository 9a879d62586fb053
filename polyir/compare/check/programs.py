"""One of the two programs that are checked, and what a run of it shows."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

from polyir.compare.check.adapter import is_variable
from polyir.compare.check.units import Unit, units_of
from polyir.compare.structure.classes import chunk_of
from polyir.dialects.func.ops import signature_of
from polyir.execute.engine import AUTO, Engine
from polyir.execute.errors import FailedAssertionError
from polyir.execute.interpreter.channels import fed_streams
from polyir.execute.interpreter.memory import Memref
from polyir.ir.core import Block, Op
from polyir.ir.symbols import is_private, symbol_name
from polyir.ir.types import Type, unwrapped
from polyir.support.graphs import reachable


class Outcome(NamedTuple):
    """The results and the arrays after a call, each with a name and a type, or why it stopped.

    `homes` says whose memory each result is, if that is a memref with elements.
    """

    shown: list[tuple[str, Any, Type]]
    homes: dict[str, str]
    failure: FailedAssertionError | None = None
    printed: str = ""


class CheckedProgram:
    """One side of a check. `covered` holds the functions and blocks that finished runs entered."""

    def __init__(self, root: Op, engine: str = AUTO) -> None:
        self._visited: dict[Block, bool] = {}
        self.root, self.machine = root, Engine(root, engine, self._visited)
        self.units, self.headers = units_of(root)
        self.variables = {unit.op: n for n, unit in self.units.items() if is_variable(unit.op)}
        self.covered: set[Op | Block] = set()
        self.links = _links_of(self.units)
        self._users: dict[str, list[str]] = {name: [] for name in self.units}
        for name, linked in self.links.items():
            for each in linked:
                self._users[each].append(name)
        blind = [name for name, unit in self.units.items() if unit.unrunnable or unit.is_external]
        self.blind = self.leading_to(blind)  # These may come to something that cannot be run.

    def reachable(self, names: list[str]) -> list[str]:
        """Return these units, and all that they mention, directly or not."""
        return reachable(names, self.links.__getitem__)

    def leading_to(self, names: Iterable[str]) -> set[str]:
        """Return the units from which one of these is `reachable`."""
        return set(
            reachable([name for name in names if name in self.units], self._users.__getitem__)
        )

    def is_mentioned(self, name: str) -> bool:
        """Return whether any unit may refer to this one, itself included."""
        unit = self.units[name]
        own = [path.rpartition("::")[2] for _, path in unit.outline.references]
        return self._users[name] != [name] or symbol_name(unit.op) in own

    def call(
        self,
        name: str,
        arguments: list[Any],
        steps: int,
        keeps_globals: bool,
        variable: tuple[int, str] | None,
    ) -> Outcome:
        """Run a function, on fresh globals unless it `keeps_globals`.

        With a `variable`, the argument at that position is that global.
        """
        function, before = self.units[name].op, self.machine.globals
        self.machine.reset(steps)
        if keeps_globals:
            self.machine.globals = before
        if variable is not None:
            arguments[variable[0]] = self.contents(variable[1])
        try:
            results = self.machine.run(function, arguments)
        except FailedAssertionError as error:
            return Outcome([], {}, error)
        outputs = signature_of(function).outputs
        shown = [(f"result {k}", value, outputs[k]) for k, value in enumerate(results)]
        for value, parameter in zip(arguments, function.entry().arguments, strict=True):
            if isinstance(value, Memref) or fed_streams(value):
                shown.append((parameter.name, value, unwrapped(parameter.type)))
        arrays = [(name, value) for name, value, _ in shown[: len(results)]]
        return Outcome(shown, self._homes(arrays, arguments), None, "".join(self.machine.printed))

    def _homes(self, results: list[tuple[str, Any]], arguments: list[Any]) -> dict[str, str]:
        """Return where each result lies: a caller sees that when it writes through the result."""
        owners = [(f"argument {k + 1}", each) for k, each in enumerate(arguments)]
        public = [op for op in self.machine.globals if op in self.variables and not is_private(op)]
        owners += [(self.variables[op], self.machine.globals[op]) for op in public]
        homes: dict[str, str] = {}
        for name, value in results:
            if isinstance(value, Memref) and all(value.sizes) and len(value.data):
                places = [
                    f"in the memory of {owner}, from its element {value.offset - array.offset}"
                    for owner, array in owners
                    if isinstance(array, Memref) and array.data is value.data
                ]
                homes[name] = places[0] if places else "in memory of its own"
                owners.append((name, value))
        return homes

    def note_coverage(self) -> None:
        """Add what the last call has entered to `covered`."""
        self.covered.update(self.machine.entered, self._visited)

    @cached_property
    def _landmarks(self) -> list[Op | Block]:
        owners = [op for op in self.root.walk() if op.regions]
        return [*owners, *[block for op in owners for block in op.blocks()]]

    @cached_property
    def _numbers(self) -> dict[Op | Block, int]:
        return {place: number for number, place in enumerate(self._landmarks)}

    def coverage(self) -> list[int]:
        """Return `covered` as numbers, which another process can take."""
        return [self._numbers[place] for place in self.covered]

    def cover(self, coverage: list[int]) -> None:
        """Add to `covered` the `coverage` of a copy that has the same `skeleton`."""
        self.covered.update([self._landmarks[number] for number in coverage])

    def skeleton(self) -> list[int]:
        """Return how many blocks each op with regions has."""
        return [len(op.blocks()) for op in self.root.walk() if op.regions]

    def has_variable(self, name: str) -> bool:
        """Return whether `name` is a global that may be written."""
        return name in self.units and self.units[name].op in self.variables

    def used_variables(self) -> list[str]:
        """Return the names of the global variables that runs have used since they were fresh."""
        return [self.variables[op] for op in self.machine.globals if op in self.variables]

    def contents(self, name: str) -> Memref:
        """Return the array that a global has now."""
        op = self.units[name].op
        return self.machine.find_global(op, symbol_name(op))


def _links_of(units: dict[str, Unit]) -> dict[str, list[str]]:
    """Return the units that each may mean by its symbols. Chunks of a file are strangers."""
    by_symbol: dict[tuple[Block, str], list[str]] = {}
    chunks = {name: chunk_of(unit.op) for name, unit in units.items()}
    for name, unit in units.items():
        symbol = symbol_name(unit.op) or name.rpartition("@")[2].partition(" (")[0]
        by_symbol.setdefault((chunks[name], symbol), []).append(name)
    return {
        name: [n for each in sorted(unit.mentions) for n in by_symbol.get((chunks[name], each), [])]
        for name, unit in units.items()
    }
