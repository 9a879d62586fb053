"""Holds compiled runs to the interpreter: the same bits, and the same errors at the same ops."""

from __future__ import annotations

import itertools
import random
import warnings
from collections import Counter
from typing import Any

from polyir.analysis.values.assumptions import Assumptions
from polyir.api.module import optimize, parse
from polyir.compare.check.adapter import global_type
from polyir.compare.check.comparison import Comparison
from polyir.compare.check.inputs import Inputs, Trial
from polyir.compare.check.programs import CheckedProgram
from polyir.execute.engine import INTERPRETER, NATIVE
from polyir.execute.errors import ExecutionError, NativeFaultError, NotNativeError, StepLimitError
from polyir.execute.native.building import c_compiler
from polyir.ir.core import Op
from polyir.ir.symbols import is_private
from polyir.support.errors import DirectiveWarning
from polyir.testing.builder import Variety
from polyir.testing.generator import numbered_program
from polyir.testing.stand_ins import with_stand_ins

_TRIALS = 6
_STEPS = 300_000


def try_engines(seed: int, tally: Counter[str] | None = None) -> str | None:
    """Return how the engines differ on the program of this seed, and then the program."""
    c_compiler()
    rng = random.Random(seed)
    variety = Variety.ANY if rng.random() < 0.7 else Variety.PLAIN
    module = parse(numbered_program(seed, 0, variety=variety))
    if rng.random() < 0.5:  # The passes make bounds and vectors that the generator does not.
        with warnings.catch_warnings(action="ignore", category=DirectiveWarning):
            optimize(module, "all", noalias=True)
    text = str(with_stand_ins(str(module), True))
    difference = engine_difference(parse(text)._root, seed, tally)
    return f"{difference}\n{text}" if difference else None


def engine_difference(root: Op, seed: int = 0, tally: Counter[str] | None = None) -> str:
    """Return how the engines differ on a public function, or nothing.

    `tally` counts the runs by how they ended, so that a caller can tell that some were compiled.
    """
    programs = CheckedProgram(root, INTERPRETER), CheckedProgram(root, NATIVE)
    tally = Counter() if tally is None else tally
    for name, unit in programs[0].units.items():
        if not unit.is_function or is_private(unit.op):
            continue
        try:
            related = [programs[0].units[each].op for each in programs[0].reachable([name])]
            inputs = Inputs((unit.op, unit.op), related, False, seed)
            anything = Assumptions((), root)
            trials = [*inputs.trials(_TRIALS, anything)]
            trials += itertools.islice(inputs.probes(anything, []), _TRIALS // 2)
            for trial in trials:
                if difference := _run_both(programs, name, inputs, trial, tally):
                    return f"{name}: {difference}, given {inputs.describe(trial)}"
        except NativeFaultError as error:
            return f"{name}: {error.message}"
        except ExecutionError as error:
            tally["not compiled: " + error.message] += 1
    return ""


def _run_both(
    programs: tuple[CheckedProgram, CheckedProgram],
    name: str,
    inputs: Inputs,
    trial: Trial,
    tally: Counter[str],
) -> str:
    outcomes: list[Any] = []
    before = programs[1].machine.compiled_runs
    for program in programs:
        arguments = inputs.values(trial)
        try:
            outcome = program.call(name, arguments, _STEPS, False, None)
            outcomes.append(outcome.failure or outcome)
        except NotNativeError:
            raise
        except StepLimitError:
            return ""
        except ExecutionError as error:
            outcomes.append(error)
    if programs[1].machine.compiled_runs == before:
        tally["handed to the interpreter"] += 1
        return ""
    errors = [each for each in outcomes if isinstance(each, ExecutionError)]
    tally["stopped" if errors else "finished"] += 1
    if errors:
        ends = [(type(e), e.line) if e in errors else None for e in outcomes]
        texts = [str(e).partition("\n")[0] if e in errors else "its results" for e in outcomes]
        return "" if ends[0] == ends[1] else f"interpreted gives {texts[0]}; compiled {texts[1]}"
    shown = [[*each.shown] for each in outcomes]
    for values, program in zip(shown, programs, strict=True):
        for variable in sorted(program.used_variables()):
            values.append(
                (variable, program.contents(variable), global_type(program.units[variable].op))
            )
    if [each[0] for each in shown[0]] != [each[0] for each in shown[1]]:
        return "the runs use different globals"
    comparison = Comparison()
    comparison.ignores_payloads = True
    for (label, ours, type_), (_, theirs, _) in zip(*shown, strict=True):
        for pair in ((ours, theirs), (theirs, ours)):  # What is undefined must be so in both.
            if difference := comparison.difference(label, *pair, type_):
                return f"with the interpreter as {'A' if pair[0] is ours else 'B'}, {difference}"
    if comparison.tolerances:
        return "a result is only close to the interpreter's"
    return "" if outcomes[0].homes == outcomes[1].homes else "a result lies elsewhere"
