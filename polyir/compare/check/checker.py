"""Runs two programs, A and B, on the same inputs."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

from polyir.analysis.values.assumptions import Assumptions
from polyir.compare.check.comparison import Comparison
from polyir.compare.check.inputs import Inputs, Trial
from polyir.compare.check.units import Unit, units_of
from polyir.dialects.func.ops import signature_of
from polyir.dialects.memref.ops import MEMREF_GLOBAL
from polyir.execute.errors import ExecutionError, StepLimitError, UndefinedBehaviorError
from polyir.execute.interpreter.formulas import OVERFLOW
from polyir.execute.interpreter.machine import Machine
from polyir.execute.interpreter.memory import Memref
from polyir.ir.core import FUNCTION_LIKE, METADATA, Op
from polyir.ir.symbols import is_private, symbol_name
from polyir.ir.syntax import count
from polyir.ir.types import Type, may_match
from polyir.support.errors import UnknownNameError


class CheckReport(NamedTuple):
    """The outcome of `polyir.check`.

    `runs` counts the inputs on which both programs ran. `not_run` gives the reason for each
    function that differs and was not run. `tolerances` gives the relative error that was allowed,
    by type, for values that fastmath flags let vary.
    """

    verdict: Literal["same", "different", "unknown"]
    message: str
    runs: int
    not_run: dict[str, str]
    tolerances: dict[str, float]

    def __str__(self) -> str:
        return self.message


class Settings(NamedTuple):
    """`trials` and `max_steps` are for all the runs of one function."""

    noalias: bool
    assume: tuple[str, ...]
    seed: int
    trials: int
    max_steps: int


class _Program:
    def __init__(self, root: Op) -> None:
        self.machine = Machine(root)
        self.units = units_of(root)
        self.covered: set[Op] = set()
        self._by_symbol: dict[str, list[str]] = {}
        for name in self.units:
            self._by_symbol.setdefault(name.rpartition("@")[2].split(" (")[0], []).append(name)

    def reachable(self, names: list[str]) -> list[str]:
        found, seen = list(names), set(names)
        for name in found:  # grows as we go
            for symbol in self.units[name].mentions:
                found += [each for each in self._by_symbol.get(symbol, []) if each not in seen]
                seen.update(self._by_symbol.get(symbol, []))
        return found


class Checker:
    def __init__(self, roots: tuple[Op, Op], settings: Settings) -> None:
        self._first, self._second = _Program(roots[0]), _Program(roots[1])
        self._noalias, _, self._seed, self._trials, self._max_steps = settings
        self._assumptions = Assumptions(settings.assume, roots[0])
        self._comparison = Comparison()
        self._runs = self._functions = 0
        self._reasons: dict[str, str] = {}

    def report(self, top: str | None) -> CheckReport:
        first, second = self._first.units, self._second.units
        public = [name for name, unit in first.items() if _is_exported(unit, top)]
        if top is not None and not any(first[name].is_function for name in public):
            raise UnknownNameError(f"no function with a body is called '{top}'")
        changed = {name for name in first | second if _form(first, name) != _form(second, name)}
        for name in [name for name in public if first[name].is_function]:
            difference = self._compare(
                name, bool(changed.intersection(self._first.reachable([name])))
            )
            if difference:
                return self._outcome("different", f"{name} differs: {difference}", {})
        not_run = self._unchecked(public, changed)
        if not_run:
            lines = [f"{name} was not run: {reason}" for name, reason in not_run.items()]
            return self._outcome("unknown", "\n".join(lines), not_run)
        message = f"{count(self._functions, 'function')} agreed on {count(self._runs, 'input')}"
        for type_, error in self._comparison.tolerances.items():
            message += f"; fastmath {type_} within {error:.1e} of its largest term"
        return self._outcome("same", message, {})

    def _outcome(
        self,
        verdict: Literal["same", "different", "unknown"],
        message: str,
        not_run: dict[str, str],
    ) -> CheckReport:
        return CheckReport(verdict, message, self._runs, not_run, self._comparison.tolerances)

    def _unchecked(self, public: list[str], changed: set[str]) -> dict[str, str]:
        """What differs, can matter, and has not been run."""
        not_run: dict[str, str] = {}
        for program in (self._first, self._second):
            roots = [name for name in public if name in program.units]
            roots += [n for n, unit in program.units.items() if not symbol_name(unit.op)]
            live = set(program.reachable(roots))
            data = {n for n in changed if n in program.units and not program.units[n].is_function}
            for name, unit in program.units.items():
                is_in_both = name in self._first.units and name in self._second.units
                if unit.is_function:
                    differs = name in changed or (data and data & set(program.reachable([name])))
                    if differs and (is_in_both or name in live) and not self._was_run(name):
                        not_run[name] = self._reasons.get(
                            name, "no run of a public function reached it"
                        )
                elif name in changed and not _is_inert(unit):
                    not_run[name] = f"polyir cannot run '{unit.op.name}'"
        return not_run

    def _was_run(self, name: str) -> bool:
        """A private function that no run reached is tried on its own."""
        programs = [each for each in (self._first, self._second) if name in each.units]
        if all(program.units[name].op in program.covered for program in programs):
            return True
        if len(programs) == 2 and name not in self._reasons and self._first.units[name].is_function:
            difference = self._compare(name, True)
            if difference:
                self._reasons[name] = f"no public function reached it; on its own, {difference}"
        return len(programs) == 2 and name not in self._reasons

    def _compare(self, name: str, may_differ: bool) -> str:
        """A difference, or nothing. Notes the reason if the function could not be run."""
        ours, twin = self._first.units[name].op, self._second.units.get(name)
        if twin is None or not twin.op.has(FUNCTION_LIKE):
            return "" if twin is not None else "B does not have it"
        if not may_match(signature_of(ours), signature_of(twin.op)):
            return f"its type is {signature_of(ours)} in A but {signature_of(twin.op)} in B"
        programs = (self._first, self._second)
        related = [p.units[each].op for p in programs for each in p.reachable([name])]
        runs, longest, reason = 0, 0, ""
        steps = self._max_steps if may_differ else self._max_steps // 100
        try:
            inputs = Inputs(
                (ours, twin.op if twin.is_function else ours), related, self._noalias, self._seed
            )
            for trial in inputs.trials(self._trials if may_differ else 1, self._assumptions):
                # One input that is a huge loop bound must not use up the steps of all the others.
                allowed = min(steps, 50 * longest + 20_000) if runs else steps
                try:
                    difference = self._try(ours, twin.op, inputs, trial, allowed)
                except (UndefinedBehaviorError, StepLimitError) as error:
                    reason = reason or _brief(error)
                else:
                    if difference:
                        return f"{difference}, given {inputs.describe(trial)}"
                    runs, longest = runs + 1, max(longest, self._first.machine.steps_used())
                steps -= self._first.machine.steps_used() + inputs.size
                if steps <= 0:
                    break
        except ExecutionError as error:
            runs, reason = 0, _brief(error)
            self._first.covered.discard(ours)
        self._runs, self._functions = self._runs + runs, self._functions + bool(runs)
        if not runs:
            self._reasons[name] = reason
        return ""

    def _try(self, ours: Op, twin: Op, inputs: Inputs, trial: Trial, steps: int) -> str:
        arguments = inputs.values(trial)
        copies = _copied(arguments)
        expected = _observe(self._first, ours, arguments, steps)
        used = self._first.machine.steps_used()
        try:
            actual = _observe(self._second, twin, copies, 100 * used + 100_000)
        except UndefinedBehaviorError as error:
            is_huge = any(abs(value) >> 60 for value in trial.integers.values())
            if is_huge and error.message == OVERFLOW:
                raise  # at the edge of the range, merely collecting terms can overflow
            difference = f"only B fails: {_brief(error)}"
        except StepLimitError as error:
            raise ExecutionError(
                f"B takes over 100 times the steps of A: {_brief(error)}"
            ) from None
        else:
            difference = self._first_difference(expected, actual)
        if difference and self._first.machine.is_unstable:
            raise UndefinedBehaviorError("a comparison depends on what fastmath flags leave open")
        for program in (self._first, self._second):
            program.covered |= program.machine.entered
        return difference

    def _first_difference(self, expected: _Observed, actual: _Observed) -> str:
        for (name, value, type_), (_, other, _) in zip(expected[0], actual[0], strict=True):
            difference = self._comparison.difference(name, value, other, type_)
            if difference:
                return difference
        for name in expected[1].keys() & actual[1].keys():
            value, type_ = expected[1][name]
            difference = self._comparison.difference(name, value, actual[1][name][0], type_)
            if difference:
                return difference
        return ""


# The results and the arrays that were passed; and the global variables.
_Observed = tuple[list[tuple[str, Any, Type]], dict[str, tuple[Memref, Type]]]


def _observe(program: _Program, function: Op, arguments: list[Any], steps: int) -> _Observed:
    """Private variables count too: a later call could show them."""
    machine, outputs = program.machine, signature_of(function).outputs
    machine.reset(steps)
    state = [unit.op for unit in program.units.values() if _is_variable(unit)]
    results = machine.run(function, arguments)
    seen = [(f"result {k}", value, outputs[k]) for k, value in enumerate(results)]
    for value, parameter in zip(arguments, function.regions[0].blocks[0].arguments, strict=True):
        if isinstance(value, Memref):
            seen.append((parameter.name, value, parameter.type))
    shown: dict[str, tuple[Memref, Type]] = {}
    for op in state:
        type_ = op.attributes["type"].value
        assert isinstance(type_, Type)
        shown["@" + symbol_name(op)] = machine.find_global(op, symbol_name(op)), type_
    return seen, shown


def _copied(arguments: list[Any]) -> list[Any]:
    """Arrays that overlap still do."""
    arrays = [each for each in arguments if isinstance(each, Memref)]
    lists = {id(each.data): each.data.copy() for each in arrays}
    made = {id(m): Memref(lists[id(m.data)], m.base, m.offset, m.sizes, m.strides) for m in arrays}
    return [made.get(id(each), each) for each in arguments]


def _is_variable(unit: Unit) -> bool:
    attributes = unit.op.attributes
    is_defined = unit.op.definition is MEMREF_GLOBAL and "initial_value" in attributes
    return is_defined and "constant" not in attributes


def _is_exported(unit: Unit, top: str | None) -> bool:
    if top is not None and unit.is_function:
        return symbol_name(unit.op) == top
    return not is_private(unit.op)


def _is_inert(unit: Unit) -> bool:
    """Whether it has no code of its own, so that only the functions which use it can differ."""
    op = unit.op
    return op.definition is MEMREF_GLOBAL or op.has(FUNCTION_LIKE) or op.definition is METADATA


def _form(units: dict[str, Unit], name: str) -> object:
    return units[name].form if name in units else None


def _brief(error: ExecutionError) -> str:
    return str(error).partition("\n")[0].replace(": error:", ":")
