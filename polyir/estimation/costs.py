"""The latencies and costs of operators, from the data file and from a user's own."""

from __future__ import annotations

import math
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from polyir.support.errors import ArgumentValueError, UsageError
from polyir.support.files import display_name, read_text


class Core(NamedTuple):
    """One way to build an operator."""

    cycles: float
    dsp: int = 0


class OperatorCost(NamedTuple):
    """The cores for operands of up to `bits` bits, or of any width if that is 0."""

    name: str
    bits: int
    usual: Core
    fast: Core | None = None


class CostTable:
    """The table at one `clock`. The entries of the file at `path` replace those that we ship."""

    def __init__(self, clock: float | None = None, path: str | None = None) -> None:
        shipped = _shipped()
        self._source = "costs.toml" if path is None else display_name(path)
        own = {} if path is None else self._read(path)
        self._require_keys(own, shipped, "the file")
        stated = self._number(own.get("clock", shipped["clock"]), "clock")
        self.clock: float = stated if clock is None else clock
        if not 0.1 <= self.clock <= 1e6 or not stated:
            raise ArgumentValueError(f"the clock must be 0.1 to 1000000 ns, not {self.clock:g}")
        control, memory = self._section(own, "control"), self._section(own, "memory")
        self.call, self.iteration = control["call"], control["iteration"]
        self.automatic_unroll, self.small_bits = control["automatic_unroll"], memory["small_bits"]
        self.accesses = {name: OperatorCost(name, 0, Core(n)) for name, n in memory.items()}
        self._operators: dict[str, list[OperatorCost]] = {}
        for table, period in ((shipped, shipped["clock"]), (own, stated)):
            for name, entries in self._table(table.get("operators", {}), "[operators]").items():
                listed = entries if isinstance(entries, list) else [entries]
                scale = period / self.clock
                self._operators[name] = [self._entry(name, each, scale) for each in listed]

    def of(self, name: str, bits: int) -> OperatorCost | None:
        """Return the cost of an operator on operands of this width, if the table has one."""
        fitting = (each for each in self._operators.get(name, ()) if not 0 < each.bits < bits)
        return next(fitting, None)

    def _read(self, path: str) -> dict[str, Any]:
        try:
            return tomllib.loads(read_text(path).removeprefix("\ufeff"))
        except tomllib.TOMLDecodeError as error:
            raise UsageError(f"{self._source} is not TOML: {error}") from None

    def _section(self, own: dict[str, Any], name: str) -> dict[str, int]:
        given = self._table(own.get(name, {}), f"[{name}]")
        self._require_keys(given, _shipped()[name], f"[{name}]")
        return {k: math.ceil(self._number(n, k)) for k, n in (_shipped()[name] | given).items()}

    def _entry(self, name: str, given: object, scale: float) -> OperatorCost:
        entry = dict(self._table(given, f"an entry of {name}"))
        bits, fast = self._number(entry.pop("bits", 0), f"{name}'s bits"), entry.pop("fast", None)
        other = None if fast is None else self._core(name, fast, scale)
        return OperatorCost(name, int(bits), self._core(name, entry, scale), other)

    def _core(self, name: str, given: object, scale: float) -> Core:
        entry = self._table(given, f"an entry of {name}")
        self._require_keys(entry, Core._fields, f"an entry of {name}")
        cycles = self._number(entry.get("cycles"), f"{name}'s cycles") * scale
        dsp = int(self._number(entry.get("dsp", 0), f"{name}'s dsp"))
        return Core(math.ceil(cycles - 1e-6) if cycles > 1 else cycles, dsp)

    def _table(self, given: object, what: str) -> dict[str, Any]:
        if not isinstance(given, dict):
            raise UsageError(f"{self._source}: {what} must be a table, not {given!r}")
        return given

    def _number(self, given: object, what: str) -> float:
        if isinstance(given, bool) or not isinstance(given, int | float) or not 0 <= given < 1e9:
            found = "it is missing" if given is None else f"it is {given!r}"
            raise UsageError(f"{self._source}: {what} must be a number from 0 up, but {found}")
        return given

    def _require_keys(self, given: dict[str, Any], known: Any, what: str) -> None:
        for key in given:
            if key not in known:
                listed = ", ".join(known)
                raise UsageError(f"{self._source}: {what} has '{key}', which is none of {listed}")


@cache
def _shipped() -> dict[str, Any]:
    return tomllib.loads((files("polyir.estimation") / "costs.toml").read_text(encoding="utf-8"))
