"""Runs two programs, A and B, on the same inputs."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

from polyir.analysis.values.assumptions import Assumptions
from polyir.compare.check.comparison import Comparison
from polyir.compare.check.inputs import Inputs, Trial
from polyir.compare.check.units import Unit, units_of
from polyir.compare.structure.adapter import is_global
from polyir.dialects.func.ops import signature_of
from polyir.execute.errors import ExecutionError, StepLimitError, UndefinedBehaviorError
from polyir.execute.interpreter.formulas import OVERFLOW
from polyir.execute.interpreter.machine import Machine
from polyir.execute.interpreter.memory import Memref
from polyir.ir.core import METADATA, Op
from polyir.ir.symbols import is_private, symbol_name
from polyir.ir.syntax import count
from polyir.ir.traits import FUNCTION_LIKE
from polyir.ir.types import Type, may_match
from polyir.support.errors import UnknownNameError

_UNREACHED = "no run of a public function reached it"
_Verdict = Literal["same", "different", "unknown"]
# An observation has a name, a value and a type. Its key is its position, or a global's name.
_Observations = dict[int | str, tuple[str, Any, Type]]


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
    """The options of `polyir.check`. `trials` and `max_steps` bound all runs of one function."""

    noalias: bool
    assume: tuple[str, ...]
    seed: int
    trials: int
    max_steps: int


class _Program:
    """One side of a check. `covered` holds the functions that its runs have entered."""

    def __init__(self, root: Op) -> None:
        self.machine = Machine(root)
        self.units = units_of(root)
        self.covered: set[Op] = set()
        self._by_symbol: dict[str, list[str]] = {}
        for name in self.units:
            symbol = name.rpartition("@")[2].partition(" (")[0]
            self._by_symbol.setdefault(symbol, []).append(name)

    def reachable(self, names: list[str]) -> list[str]:
        """Return these units, and all that they mention, directly or not."""
        found, seen = list(names), set(names)
        for name in found:  # The list grows as we go.
            for symbol in self.units[name].mentions:
                found += [each for each in self._by_symbol.get(symbol, []) if each not in seen]
                seen.update(self._by_symbol.get(symbol, []))
        return found

    def observe(self, function: Op, arguments: list[Any], steps: int) -> _Observations:
        """Run a function, and return its results, its arrays and the global variables.

        Private variables count too: a later call could show them.
        """
        self.machine.reset(steps)
        results, outputs = self.machine.run(function, arguments), signature_of(function).outputs
        shown = [(f"result {k}", value, outputs[k]) for k, value in enumerate(results)]
        for value, parameter in zip(arguments, function.entry().arguments, strict=True):
            if isinstance(value, Memref):
                shown.append((parameter.name, value, parameter.type))
        seen: _Observations = dict(enumerate(shown))
        for op in [unit.op for unit in self.units.values() if _is_variable(unit.op)]:
            name, type_ = symbol_name(op), op.attributes["type"].value
            assert isinstance(type_, Type)
            seen[name] = "@" + name, self.machine.find_global(op, name), type_
        return seen


class Checker:
    """Compares two programs, once, by running their functions."""

    def __init__(self, roots: tuple[Op, Op], settings: Settings) -> None:
        self._programs = self._first, self._second = _Program(roots[0]), _Program(roots[1])
        self._noalias, _, self._seed, self._trials, self._max_steps = settings
        self._assumptions = Assumptions(settings.assume, roots[0])
        self._comparison = Comparison()
        self._runs = self._functions = 0
        self._reasons: dict[str, str] = {}

    def report(self, top: str | None) -> CheckReport:
        """Run the public functions, or only `top`, and return the verdict."""
        first, second = self._first.units, self._second.units
        public = [name for name, unit in first.items() if _is_exported(unit, top)]
        if top is not None and not any(first[name].is_function for name in public):
            raise UnknownNameError(f"no function with a body is called '{top}'")
        same = {name for name in first if name in second and first[name].form == second[name].form}
        changed = (first.keys() | second.keys()) - same
        for name in [name for name in public if first[name].is_function]:
            may_differ = not changed.isdisjoint(self._first.reachable([name]))
            if difference := self._compare(name, may_differ):
                return self._outcome("different", f"{name} differs: {difference}", {})
        not_run = self._differences_not_run(public, changed)
        if not_run:
            lines = [f"{name} was not run: {reason}" for name, reason in not_run.items()]
            return self._outcome("unknown", "\n".join(lines), not_run)
        message = f"{count(self._functions, 'function')} agreed on {count(self._runs, 'input')}"
        for type_, error in self._comparison.tolerances.items():
            message += f"; fastmath {type_} within {error:.1e} of its largest term"
        return self._outcome("same", message, {})

    def _outcome(self, verdict: _Verdict, message: str, not_run: dict[str, str]) -> CheckReport:
        return CheckReport(verdict, message, self._runs, not_run, self._comparison.tolerances)

    def _differences_not_run(self, public: list[str], changed: set[str]) -> dict[str, str]:
        """Return the reason for each unit that differs, can matter, and has not been run."""
        not_run: dict[str, str] = {}
        for program in self._programs:
            roots = [name for name in public if name in program.units]
            roots += [n for n, unit in program.units.items() if not symbol_name(unit.op)]
            live = set(program.reachable(roots))
            data = {n for n in changed if n in program.units and not program.units[n].is_function}
            for name, unit in program.units.items():
                is_in_both = name in self._first.units and name in self._second.units
                if unit.is_function:
                    differs = name in changed or (data and data & set(program.reachable([name])))
                    if differs and (is_in_both or name in live) and not self._was_run(name):
                        not_run[name] = self._reasons.get(name, _UNREACHED)
                elif name in changed and not _has_no_code(unit.op):
                    not_run[name] = f"polyir cannot run '{unit.op.name}'"
        return not_run

    def _was_run(self, name: str) -> bool:
        """Return whether a function was run, after trying it on its own if no run reached it."""
        programs = [each for each in self._programs if name in each.units]
        if all(program.units[name].op in program.covered for program in programs):
            return True
        if len(programs) == 2 and name not in self._reasons and self._first.units[name].is_function:
            if difference := self._compare(name, True):
                self._reasons[name] = f"no public function reached it; on its own, {difference}"
        return len(programs) == 2 and name not in self._reasons

    def _compare(self, name: str, may_differ: bool) -> str:
        """Run a function of both programs, and return a difference or nothing.

        If the function could not be run, this notes the reason.
        """
        ours, twin = self._first.units[name].op, self._second.units.get(name)
        if twin is None or not twin.op.has(FUNCTION_LIKE):
            return "" if twin is not None else "B does not have it"
        if not may_match(signature_of(ours), signature_of(twin.op)):
            return f"its type is {signature_of(ours)} in A but {signature_of(twin.op)} in B"
        related = [p.units[each].op for p in self._programs for each in p.reachable([name])]
        runs, longest, reason = 0, 0, ""
        steps = self._max_steps if may_differ else self._max_steps // 100
        try:
            twins = ours, twin.op if twin.is_function else ours
            inputs = Inputs(twins, related, self._noalias, self._seed)
            for trial in inputs.trials(self._trials if may_differ else 1, self._assumptions):
                # One input that is a huge loop bound must not use up the steps of all the others.
                allowed = min(steps, 50 * longest + 20_000) if runs else steps
                try:
                    difference = self._run_trial(ours, twin.op, inputs, trial, allowed)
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

    def _run_trial(self, ours: Op, twin: Op, inputs: Inputs, trial: Trial, steps: int) -> str:
        """Run a function of both programs on one input, and return a difference or nothing."""
        arguments = inputs.values(trial)
        copies = _copied(arguments)
        expected = self._first.observe(ours, arguments, steps)
        used = self._first.machine.steps_used()
        try:
            actual = self._second.observe(twin, copies, 100 * used + 100_000)
        except UndefinedBehaviorError as error:
            is_huge = any(abs(value) >> 60 for value in trial.integers.values())
            if is_huge and error.message == OVERFLOW:
                raise  # At the edge of the range, merely collecting terms can overflow.
            difference = f"only B fails: {_brief(error)}"
        except StepLimitError as error:
            message = f"B takes over 100 times the steps of A: {_brief(error)}"
            raise ExecutionError(message) from None
        else:
            difference = self._first_difference(expected, actual)
        if difference and self._first.machine.is_unstable:
            raise UndefinedBehaviorError("a comparison depends on what fastmath flags leave open")
        for program in self._programs:
            program.covered |= program.machine.entered
        return difference

    def _first_difference(self, expected: _Observations, actual: _Observations) -> str:
        for key, (name, value, type_) in expected.items():
            if key in actual:
                if difference := self._comparison.difference(name, value, actual[key][1], type_):
                    return difference
        return ""


def _copied(arguments: list[Any]) -> list[Any]:
    """Return a copy of the arguments, in which arrays that overlap still do."""
    arrays = [each for each in arguments if isinstance(each, Memref)]
    lists = {id(each.data): each.data.copy() for each in arrays}
    made = {id(m): Memref(lists[id(m.data)], m.base, m.offset, m.sizes, m.strides) for m in arrays}
    return [made.get(id(each), each) for each in arguments]


def _is_variable(op: Op) -> bool:
    return is_global(op) and "initial_value" in op.attributes and "constant" not in op.attributes


def _is_exported(unit: Unit, top: str | None) -> bool:
    if top is not None and unit.is_function:
        return symbol_name(unit.op) == top
    return not is_private(unit.op)


def _has_no_code(op: Op) -> bool:
    """Return whether a unit without a body can make a difference only to those that use it."""
    return is_global(op) or op.has(FUNCTION_LIKE) or op.definition is METADATA


def _brief(error: ExecutionError) -> str:
    return str(error).partition("\n")[0].replace(": error:", ":")
