"""One program through one set of passes or one command, and the verdict on what came out."""

from __future__ import annotations

import os
import shlex
import subprocess
import traceback
from collections.abc import Iterable
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple

from polyir.api import module as api
from polyir.ir.errors import InvalidOpError
from polyir.ir.traits import TERMINATOR
from polyir.ir.verify import verify_tree
from polyir.support.children import child_process
from polyir.support.errors import InternalError, NotEquivalentError, ParseError, PolyirError
from polyir.testing import mlir_opt
from polyir.testing.invariants import broken_promise
from polyir.testing.stand_ins import with_stand_ins

FAILURES = ("different", "crash", "invalid")
_TRIALS = 40  # Each program gets few inputs, because more programs find more faults.
_STEPS = 1_000_000
_UNREACHED = "public function reached it"


class Subject(NamedTuple):
    """What is tested: `command` if there is one, and otherwise `passes`.

    A `corpus` holds the texts to mutate. A mutant may well be invalid, and be refused.
    """

    passes: tuple[str, ...]
    command: tuple[str, ...]
    noalias: bool
    timeout: float
    corpus: tuple[str, ...] = ()
    engine: str = "auto"


class TrialResult(NamedTuple):
    """The verdict on one program, and the passes or the command that changed it."""

    verdict: str  # It is "refused", "unchanged", "verified", "same", "unknown", or a failure.
    message: str = ""
    changed_by: tuple[str, ...] = ()
    cause: str = ""  # It tells one failure from another.
    output: str = ""  # It is kept until mlir-opt has read it.


def assert_equivalent(
    before: api.Module | str, after: api.Module | str, noalias: bool = False
) -> None:
    """Raise AssertionError unless both programs were run, and gave the same results."""
    __tracebackhide__ = True
    report = api.check(before, after, noalias=noalias, prove=False)
    if report.verdict != "same":
        lead = "the programs differ" if report.verdict == "different" else "cannot compare them"
        raise NotEquivalentError(f"{lead}: {report.message}")


def try_program(text: str, subject: Subject) -> TrialResult:
    """Put one program through the passes or the command, and judge the output."""
    return try_programs([text], subject)[0]


def try_programs(texts: Iterable[str], subject: Subject) -> list[TrialResult]:
    """Return the verdicts on some programs. After a failure, the rest may be left out."""
    trials: list[tuple[str, TrialResult]] = []
    for text in texts:
        trials.append((text, _try_alone(text, subject)))
        if trials[-1][1].verdict in FAILURES:
            break
    pairs = [each for text, result in trials if result.output for each in (text, result.output)]
    readings = iter(mlir_opt.reprinted(pairs))
    return [
        _second_opinion(result, next(readings), next(readings), subject)._replace(output="")
        if result.output
        else result
        for _, result in trials
    ]


def _try_alone(text: str, subject: Subject) -> TrialResult:
    try:
        module = api.parse(text, filename="<input>")
    except Exception as error:
        is_refusal = subject.corpus and isinstance(error, ParseError)
        return TrialResult("refused", str(error)) if is_refusal else crash_of(error)
    try:
        return (_try_command if subject.command else _try_passes)(text, module, subject)
    except _CannotStartError:
        raise
    except (ParseError, InvalidOpError, InternalError) as error:
        return TrialResult("invalid", f"the output does not verify: {error}")
    except Exception as error:  # Whatever it is, finding it is the point.
        return crash_of(error)


def _second_opinion(result: TrialResult, before: str, after: str, subject: Subject) -> TrialResult:
    """Judge an output again, given the input and the output as MLIR reads them."""
    if not before:
        return result
    if not after:
        message = f"mlir-opt refuses the output: {mlir_opt.complaint(result.output)}"
        return TrialResult("invalid", message, result.changed_by, "mlir-opt")
    try:
        if result.verdict != "same" or _operand_counts(after) == _operand_counts(result.output):
            return result
        again = _compare(before, after, subject, result.changed_by)
    except ParseError:  # A newer MLIR may print what polyir cannot read.
        return result
    except Exception as error:
        return crash_of(error)
    message = f"as mlir-opt reads them, {again.message}"
    return (
        again._replace(message=message, cause="mlir-opt") if again.verdict in FAILURES else result
    )


def _operand_counts(text: str) -> list[int]:
    """Return the number of operands of each op, which changes if a parser confuses two names."""
    ops = api.parse(text)._root.walk()
    return [len(op.operands) for op in ops if op.operands]


def crash_of(error: Exception) -> TrialResult:
    """Return the verdict on an exception that no input should cause."""
    place = traceback.extract_tb(error.__traceback__)[-1]
    cause = f"{type(error).__name__} at {os.path.basename(place.filename)}:{place.lineno}"
    return TrialResult("crash", f"{cause}: {error}", cause=cause)


def _try_passes(text: str, module: api.Module, subject: Subject) -> TrialResult:
    report = api.optimize(
        module, subject.passes, noalias=subject.noalias, timeout=subject.timeout, explain=True
    )
    verify_tree(module._root)
    output = str(module)
    if output == text:
        return TrialResult("unchanged")
    changed_by = tuple(name for name, rewrites in report.rewrites.items() if rewrites)
    roots = api.parse(text)._root, api.parse(output, filename="<output>")._root
    if promise := broken_promise(*roots):
        return TrialResult("different", promise, changed_by, "promise")
    return _compare(text, output, subject, changed_by)


def _compare(text: str, output: str, subject: Subject, by: tuple[str, ...]) -> TrialResult:
    """Run both programs. Generated code that no input runs to its end is only verified."""
    before, after = (with_stand_ins(each, not subject.command) for each in (text, output))
    check = partial(api.check, trials=_TRIALS, max_steps=_STEPS, prove=False)
    report = check(before, after, noalias=subject.noalias, engine=subject.engine)
    if report.verdict == "unknown" and not subject.corpus:
        if "<A>" in report.message or (not subject.command and _UNREACHED in report.message):
            return TrialResult("verified", report.message, by, output=output)
        if "<B>" in report.message and not subject.command:
            return TrialResult("different", f"only the input runs: {report.message}", by, "runs")
    kept = "" if report.verdict in FAILURES else output
    return TrialResult(report.verdict, report.message, by, output=kept)


class _CannotStartError(PolyirError):
    """The command is at fault, and no program is."""


def _try_command(text: str, module: api.Module, subject: Subject) -> TrialResult:
    name = shlex.join(subject.command)
    try:
        status, output, errors = _run(subject.command, text, subject.timeout)
    except subprocess.TimeoutExpired:
        return TrialResult("crash", f"{name} did not finish in {subject.timeout:g} s", cause="time")
    if status > 0 and subject.corpus:
        return TrialResult("refused", errors.partition("\n")[0])
    if status:
        cause = f"exited with status {status}" if status > 0 else f"was ended by signal {-status}"
        excerpt = "\n".join(errors.splitlines()[:5])
        return TrialResult("crash", f"{name} {cause}\n{excerpt}".strip(), cause=cause)
    if output == text:
        return TrialResult("unchanged")
    after = api.parse(output, filename="<output>")
    if not _op_names(after):
        return TrialResult("invalid", f"{name} printed no program on standard output")
    return _compare(text, output, subject, (name,) if _op_names(after) != _op_names(module) else ())


def _op_names(module: api.Module) -> list[str]:
    """Return the sequence of op names, which merely reprinting a program does not change."""
    names = [op.definition.name for op in module._root.walk()[1:] if not op.has(TERMINATOR)]
    return [name for name in names if name not in ("alias", "builtin.module")]


def _run(command: tuple[str, ...], text: str, timeout: float) -> tuple[int, str, str]:
    pipe = subprocess.PIPE
    with ExitStack() as stack:
        try:
            process = stack.enter_context(
                child_process(command, stdin=pipe, stdout=pipe, stderr=pipe)
            )
        except OSError as error:
            raise _CannotStartError(f"cannot start {command[0]}: {error.strerror}") from None
        output, errors = process.communicate(
            text.encode(errors="surrogateescape"), min(timeout, 1e6)
        )
    return process.returncode, output.decode(errors="replace"), errors.decode(errors="replace")
