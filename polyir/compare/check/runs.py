"""Runs a function of two programs, A and B, on the same inputs."""

from __future__ import annotations

import itertools
import random
from collections.abc import Iterator
from typing import Any, NamedTuple

from polyir.affine.solve.solver import DEFAULT_TIMEOUT
from polyir.analysis.values.assumptions import Assumptions
from polyir.compare.check.adapter import global_type, is_from_c
from polyir.compare.check.comparison import Comparison, printed_difference
from polyir.compare.check.constants import extents_in
from polyir.compare.check.inputs import Inputs, Trial, samples
from polyir.compare.check.programs import CheckedProgram, Outcome
from polyir.execute.engine import AUTO, INTERPRETER, NATIVE
from polyir.execute.errors import (
    ExecutionError,
    NotNativeError,
    StepLimitError,
    UndefinedBehaviorError,
)
from polyir.execute.interpreter import memory
from polyir.execute.interpreter.channels import with_own_streams
from polyir.execute.interpreter.formulas import OVERFLOW
from polyir.ir.core import Op
from polyir.ir.encoded import has_bits
from polyir.ir.symbols import is_private
from polyir.ir.syntax import count
from polyir.ir.types import Type, may_match

_SURE_PROBES = 8  # Any further probes of a function get only a small share of its steps.
_MAX_REPEATS = 1 << 12  # A counter is driven past the numbers up to this one.
_PATIENCE = 8  # Compiled runs stop this much sooner than one alone may, so that they are quick.
_MOST_SHARES = 12
_LIKELY_RUNS = 8
_TAME = 1 << 16  # An integer argument beyond this is more likely a test than a real size.
_CALL_COST = 100  # A call takes about as long as so many steps.


class Settings(NamedTuple):
    """The options of `polyir.check`. `trials` and `max_steps` bound all runs of one function."""

    noalias: bool
    assume: tuple[str, ...]
    seed: int
    trials: int
    max_steps: int
    engine: str = AUTO
    stretch: int = 1  # A compiled run may take this many steps for one of `max_steps`.
    given: Inputs | None = None  # These are the user's own, for one function of A.
    timeout: float = DEFAULT_TIMEOUT  # The solver has so long for each task on one function.
    jobs: int = 1
    scheduler: str | None = None


class Findings(NamedTuple):
    """What the runs of one function have shown. `covered` has the `coverage` of each program."""

    difference: str
    agreed: list[Trial]
    reason: str
    is_loosened: bool
    tolerances: dict[str, float]
    steps: int
    covered: list[list[int]]


class PairedRuns:
    """Runs functions that both programs have, with types that match.

    `agreed` has the trials on which a function finished alike, and `reasons` says why one could
    not be compared.
    """

    def __init__(self, first: CheckedProgram, second: CheckedProgram, settings: Settings) -> None:
        self._programs = self._first, self._second = first, second
        self._settings = settings
        self._assumptions = Assumptions(settings.assume, first.root)
        self._inputs: dict[str, Inputs] = {}
        self._spare_steps = settings.max_steps
        self._confirming_steps = 0
        self._compiled_before = 0  # So many runs were compiled before the globals were last fresh.
        self._hint: dict[str, int] = {}
        self._failed: Trial | None = None
        self._is_from_c = any(is_from_c(program.root) for program in self._programs)
        self.comparison = Comparison()
        self._tracks_error = any(program.machine.tracks_error for program in self._programs)
        for program in self._programs:
            program.machine.choice = INTERPRETER if self._tracks_error else settings.engine
        self.share_time(1)
        self.agreed: dict[str, list[Trial]] = {}
        self.reasons: dict[str, str] = {}
        self.loosened: set[str] = set()  # In these, B alone lets a value vary.

    def share_time(self, functions: int) -> None:
        """Charge compiled runs so much that all of these functions take as long as a few would."""
        shares = _PATIENCE * min(max(functions, 1), _MOST_SHARES)
        for program in self._programs:
            program.machine.discount = max(self._settings.stretch // shares, 1)

    def drop_spare_steps(self) -> None:
        """Give few steps to every function that cannot differ, even if nothing has run yet."""
        self._spare_steps = 0

    def has_confirmed_enough(self) -> bool:
        """Return whether functions that cannot differ have had the steps of a few short runs."""
        return self._confirming_steps >= self._settings.max_steps // 50

    def refute(self, name: str, hint: dict[str, int], ignores_rounding: bool) -> str:
        """Return how a function differs, with the lines that write the element, or nothing.

        The `hint` has values such as "argument 1", and "argument 0 2" for a size, to try first.
        """
        self._hint, self.comparison.ignores_rounding = hint, ignores_rounding
        difference = self.compare(name, True)
        if difference and self._failed is not None and self.comparison.element is not None:
            from polyir.compare.check.writers import last_writers

            inputs, trial, element = self._inputs[name], self._failed, self.comparison.element
            difference += last_writers(self._programs, name, inputs, trial, element)
        if difference and self._failed and (self._failed.overlaps or self._failed.variable):
            difference += "\narrays overlap in this input; if they never do, pass --noalias"
        has_state = self._is_from_c and any(p.used_variables() for p in self._programs)
        if not difference and has_state and self.agreed.get(name):
            return self.compare_in_sequence([name])[1]
        return difference

    def compare(self, name: str, may_differ: bool) -> str:
        """Run a function on fresh globals, and return a difference or nothing.

        One that cannot differ needs only one run, and gets few steps once anything has run.
        """
        most, agreed = self._settings.max_steps, list[Trial]()
        steps = most if may_differ else max(0 if self.agreed else self._spare_steps, most // 100)
        for program in self._programs:
            program.machine.repeats = min(self._settings.trials, _LIKELY_RUNS) if may_differ else 1
        longest, probes, probe_steps, reason = 0, 0, most // 25, "no input was tried"
        try:
            for number, trial in enumerate(self._trials(name, may_differ)):
                probes += trial.is_probe()
                if trial.is_probe() and probes > _SURE_PROBES and probe_steps < 0:
                    continue
                # One input that is a huge loop bound must not use up the steps of all the others.
                room = max(50 * longest + 20_000, most // 50 if trial.extent else 0)
                allowed = min(steps, room) if agreed else steps
                try:
                    if difference := self._run(name, trial, allowed, False):
                        self._failed = trial
                        return f"{difference}, given {self._inputs[name].describe(trial)}"
                except (UndefinedBehaviorError, StepLimitError) as error:
                    reason = reason if number else _brief(error)
                else:
                    agreed.append(trial)
                    if not trial.extent:
                        longest = max(longest, self._first.machine.steps_used())
                cost = self._cost(name)
                steps, self._spare_steps = steps - cost, self._spare_steps - cost
                self._confirming_steps += 0 if may_differ else cost
                probe_steps -= cost if trial.is_probe() else 0
                if steps <= 0 or (agreed and not may_differ):
                    break
        except ExecutionError as error:
            agreed, reason = [], _brief(error)
        if agreed:
            self.agreed[name] = agreed
        else:
            self.give_up(name, reason)
        return ""

    def findings(self, name: str) -> Findings:
        """Run a function that may differ, and return all that `accept` needs."""
        for program in self._programs:
            program.covered.clear()
        self.comparison.tolerances, spare = {}, self._spare_steps
        return Findings(
            self.compare(name, True),
            self.agreed.get(name, []),
            self.reasons.get(name, ""),
            name in self.loosened,
            self.comparison.tolerances,
            spare - self._spare_steps,
            [program.coverage() for program in self._programs],
        )

    def accept(self, name: str, findings: Findings) -> str:
        """Do as `compare` would, with what another process has found."""
        for program, coverage in zip(self._programs, findings.covered, strict=True):
            program.cover(coverage)
        if findings.agreed:
            self.agreed[name] = findings.agreed
        if findings.reason:
            self.give_up(name, findings.reason)
        if findings.is_loosened:
            self.loosened.add(name)
        self.comparison.tolerances |= findings.tolerances
        self._spare_steps -= findings.steps
        return findings.difference

    def give_up(self, name: str, reason: str) -> None:
        """Note why a function was not compared, whatever runs have entered it."""
        self.reasons[name] = reason
        self._first.covered.discard(self._first.units[name].op)

    def _trials(self, name: str, may_differ: bool) -> Iterator[Trial]:
        """Yield a function's trials, of which every fourth is a probe while both kinds last."""
        ours, twin = [program.units[name] for program in self._programs]
        related = [p.units[each].op for p in self._programs for each in p.reachable([name])]
        twins = ours.op, twin.op if twin.is_function else ours.op
        inputs = Inputs(twins, related, self._settings.noalias, self._settings.seed)
        given = self._settings.given
        inputs = self._inputs[name] = given if given and given.function is ours.op else inputs
        limit = self._settings.trials if may_differ else min(self._settings.trials, 16)
        usual = itertools.chain(
            inputs.hinted(self._hint),
            inputs.trials(limit, self._assumptions, self._settings.timeout),
        )
        probes = inputs.probes(self._assumptions, self._variables_as_arguments(name))
        rounds = itertools.zip_longest(usual, usual, usual, probes)
        return itertools.islice(filter(None, itertools.chain.from_iterable(rounds)), limit)

    def _variables_as_arguments(self, name: str) -> list[tuple[int, str]]:
        """Return each argument's position with each public variable that a caller may pass."""
        inputs, found = self._inputs[name], list[tuple[int, str]]()
        for each in dict.fromkeys([n for p in self._programs for n in p.reachable([name])]):
            if all(p.has_variable(each) for p in self._programs):
                ours, theirs = [p.units[each].op for p in self._programs]
                type_ = global_type(ours)
                if not is_private(ours) and type_ == global_type(theirs) and not type_.layout:
                    found += [(k, each) for k in inputs.shared if _takes(inputs.types[k], type_)]
        return found

    def _cost(self, name: str) -> int:
        """Return the steps of the last run, with those of making and comparing its arrays."""
        machine = self._first.machine
        stored = sum([len(each.data) for each in machine.globals.values()])
        return machine.steps_used() + self._inputs[name].size + stored

    def compare_in_sequence(self, names: list[str]) -> tuple[str, str]:
        """Call functions that agreed in turn, keeping the globals, as a caller would.

        Returns a function and how it differs, or two empty strings.
        """
        rng, history = random.Random(self._settings.seed), list[str]()
        most = self._settings.max_steps
        steps = most // 10
        for number in range(max(self._settings.trials, 2 * len(names)) if names else 0):
            # At first each is called twice running, in case the steps are too few for more.
            is_early = number < 2 * len(names)
            if steps <= 0 and not is_early:
                break
            name = names[number // 2] if is_early else rng.choice(names)
            trial = rng.choice(self.agreed[name])
            try:
                if history and not is_early and rng.random() < 0.1:
                    history += self._overwrite_public_variables(trial, rng)
                difference = self._run(name, trial, most if is_early else steps, bool(history))
            except (UndefinedBehaviorError, StepLimitError):
                history = []  # The call was cut short, so the globals start afresh.
            except ExecutionError as error:
                self.give_up(name, f"on a later call, {_brief(error)}")
                break
            else:
                if difference:
                    earlier = ", ".join(history if len(history) < 7 else ["...", *history[-6:]])
                    given = self._inputs[name].describe(trial)
                    return name, f"{difference}, given {given}, after {earlier or 'no call'}"
                history.append(f"a call of {name}")
            steps -= self._cost(name)
        return "", ""

    def compare_repeated(self, name: str) -> str:
        """Call a function over and over, until a counter would pass the numbers that differ.

        Returns a difference or nothing.
        """
        ours, theirs = [
            set(extents_in([p.units[each].op for each in p.reachable([name])]))
            for p in self._programs
        ]
        numbers = [number for number in ours ^ theirs if number <= _MAX_REPEATS]
        trials, steps = self.agreed[name], self._settings.max_steps // 50
        # An argument of 0 is apt to leave a counter alone.
        trial = next((each for each in trials if all(each.integers.values())), trials[0])
        for number in range(max(numbers) + 2 if numbers else 0):
            try:
                difference = self._run(name, trial, steps, number > 0)
            except (UndefinedBehaviorError, StepLimitError):
                break
            except ExecutionError as error:
                self.give_up(name, f"on a later call, {_brief(error)}")
                break
            if difference:
                given = self._inputs[name].describe(trial)
                return f"{difference}, given {given}, after {count(number, 'such call')}"
            steps -= self._cost(name) + _CALL_COST
            if steps <= 0:
                break
        return ""

    def _overwrite_public_variables(self, trial: Trial, rng: random.Random) -> list[str]:
        """Give the public variables that are in use new contents, and return what was done."""
        done: list[str] = []
        for name in self._shared_variables():
            variable = self._first.units[name].op
            element = memory.element_type(global_type(variable))
            if not is_private(variable) and has_bits(element):
                size = len(self._first.contents(name).addresses())
                items = samples(element, size, trial, rng)
                for program in self._programs:
                    memory.fill(program.contents(name), items)
                done.append(f"a write to {name}")
        return done

    def _shared_variables(self) -> list[str]:
        """Return the variables of both programs that either has used. No other is ever made."""
        used = dict.fromkeys(self._first.used_variables() + self._second.used_variables())
        shared = [name for name in used if all(p.has_variable(name) for p in self._programs)]
        return [
            n for n in shared if may_match(*[global_type(p.units[n].op) for p in self._programs])
        ]

    def _run(self, name: str, trial: Trial, steps: int, keeps_globals: bool) -> str:
        """Run a function of both programs on one input, and return a difference or nothing.

        Raises UndefinedBehaviorError if the input tells nothing, as when both fail an assertion.
        """
        if self._tracks_error and self._settings.engine == NATIVE:
            raise NotNativeError("only the interpreter follows what fastmath flags allow")
        is_tame = all(abs(value) <= _TAME for value in trial.integers.values())
        ours, theirs = self._first.machine, self._second.machine
        ours.stretch = self._settings.stretch if is_tame else ours.discount
        theirs.stretch, compiled_runs = self._settings.stretch, ours.compiled_runs
        if not keeps_globals:
            self._compiled_before = compiled_runs + theirs.compiled_runs
        arguments, copies = _made(self._inputs[name], trial, self._first.units[name].op)
        expected = self._first.call(name, arguments, steps, keeps_globals, trial.variable)
        allowed = generous = 100 * ours.steps_used() + 100_000
        if ours.compiled_runs > compiled_runs:  # B may have to be interpreted.
            allowed = min(generous, 2 * self._settings.max_steps + 100_000)
        try:
            actual = self._second.call(name, copies, allowed, keeps_globals, trial.variable)
        except UndefinedBehaviorError as error:
            if trial.is_huge() and error.message == OVERFLOW:
                raise  # At the edge of the range, merely collecting terms can overflow.
            difference = f"only B fails: {_brief(error)}"
            if expected.failure is not None:
                difference = f"A stops, at {_brief(expected.failure)}, but B fails: {_brief(error)}"
        except StepLimitError as error:
            lead = "over 100 times the steps of A" if allowed == generous else "too many steps"
            message = f"B takes {lead}: {_brief(error)}"
            raise ExecutionError(message) from None
        else:
            self.comparison.is_loosened, self.comparison.element = False, None
            compiled = ours.compiled_runs + theirs.compiled_runs
            self.comparison.ignores_payloads = compiled > self._compiled_before
            difference = self._difference(expected, actual)
        if difference and self._first.machine.is_unstable:
            raise UndefinedBehaviorError("a comparison depends on what fastmath flags leave open")
        if not difference and expected.failure is not None:
            raise expected.failure
        if self.comparison.is_loosened:
            self.loosened.add(name)
        for program in self._programs:
            program.note_coverage()
        return difference

    def _difference(self, expected: Outcome, actual: Outcome) -> str:
        """Private variables count too: a later call could show them.

        Not so for C, where a static array is often mere scratch. There, later calls must show it.
        """
        if expected.failure is not None and actual.failure is not None:
            is_same = expected.failure.message == actual.failure.message
            return (
                ""
                if is_same
                else f"{expected.failure.message} in A, but {actual.failure.message} in B"
            )
        for side, outcome in (("A", expected), ("B", actual)):
            if outcome.failure is not None:
                return f"only {side} fails: {_brief(outcome.failure)}"
        for (name, value, type_), other in zip(expected.shown, actual.shown, strict=True):
            if difference := self.comparison.difference(name, value, other[1], type_):
                return difference
        if difference := printed_difference(expected.printed, actual.printed):
            return difference
        for name, home in expected.homes.items():
            if actual.homes.get(name, home) != home:
                return f"{name} is {home} in A but {actual.homes[name]} in B"
        names = self._shared_variables()
        if self._is_from_c:
            names = [name for name in names if not is_private(self._first.units[name].op)]
        return next(filter(None, map(self.global_difference, names)), "")

    def global_difference(self, name: str) -> str:
        """Return how the present contents of a global differ, or nothing."""
        ours, theirs = [program.contents(name) for program in self._programs]
        type_ = global_type(self._first.units[name].op)
        return self.comparison.difference(name, ours, theirs, type_)


def _takes(parameter: Type, array: Type) -> bool:
    """Return whether an array with the identity layout can be passed as a `parameter`."""
    is_alike = parameter.element == array.element and parameter.layout is None
    return is_alike and memory.fits(array.shape or (), parameter)


def _made(inputs: Inputs, trial: Trial, function: Op) -> tuple[list[Any], list[Any]]:
    """Return a trial's arguments, and a copy in which arrays that overlap still do."""
    try:
        arguments = inputs.values(trial)
        return arguments, [with_own_streams(each) for each in memory.duplicates(arguments)]
    except (StepLimitError, MemoryError) as error:
        refusal = StepLimitError(str(error) or "its arguments need more memory than there is")
        refusal._place(function.location().error(refusal.message))
        raise refusal from None


def _brief(error: ExecutionError) -> str:
    """Return the place and the cause of an error, on one line."""
    return str(error).partition("\n")[0].replace(": error:", ":")
