"""One program through one set of passes or one command, and the verdict on what came out."""

from __future__ import annotations

import os
import shlex
import signal
import subprocess
import traceback
from contextlib import suppress
from typing import NamedTuple

from polyir.api import module as api
from polyir.ir.errors import InvalidOpError
from polyir.ir.traits import TERMINATOR
from polyir.ir.verify import verify_tree
from polyir.support.errors import NotEquivalentError, ParseError, PolyirError

FAILURES = ("different", "crash", "invalid")
_TRIALS = 40  # Each program gets few inputs, because more programs find more faults.


class Subject(NamedTuple):
    """What is tested: `command` if there is one, and otherwise `passes`."""

    passes: tuple[str, ...]
    command: tuple[str, ...]
    noalias: bool
    timeout: float


class TrialResult(NamedTuple):
    """The verdict on one program, and the passes or the command that changed it."""

    verdict: str  # It is "unchanged", "same", "unknown", or one of FAILURES.
    message: str = ""
    changed_by: tuple[str, ...] = ()
    cause: str = ""  # It tells one crash from another.


def assert_equivalent(
    before: api.Module | str, after: api.Module | str, noalias: bool = False
) -> None:
    """Raise AssertionError unless both programs were run, and gave the same results."""
    __tracebackhide__ = True
    report = api.check(before, after, noalias=noalias)
    if report.verdict != "same":
        lead = "the programs differ" if report.verdict == "different" else "cannot compare them"
        raise NotEquivalentError(f"{lead}: {report.message}")


def try_program(text: str, subject: Subject) -> TrialResult:
    """Put one program through the passes or the command, and judge the output."""
    module = api.parse(text, filename="<input>")
    try:
        return (_try_command if subject.command else _try_passes)(text, module, subject)
    except _CannotStartError:
        raise
    except (ParseError, InvalidOpError) as error:
        return TrialResult("invalid", f"the output does not verify: {error}")
    except Exception as error:  # Whatever it is, finding it is the point.
        return crash_of(error)


def crash_of(error: Exception) -> TrialResult:
    """Return the verdict on an exception that no input should cause."""
    place = traceback.extract_tb(error.__traceback__)[-1]
    cause = f"{type(error).__name__} at {os.path.basename(place.filename)}:{place.lineno}"
    return TrialResult("crash", f"{cause}: {error}", cause=cause)


def _try_passes(text: str, module: api.Module, subject: Subject) -> TrialResult:
    report = api.optimize(module, subject.passes, noalias=subject.noalias, timeout=subject.timeout)
    verify_tree(module._root)
    output = str(module)
    if output == text:
        return TrialResult("unchanged")
    changed_by = tuple(name for name, rewrites in report.rewrites.items() if rewrites)
    return _compare(text, api.parse(output, filename="<output>"), subject, changed_by)


def _compare(text: str, after: api.Module, subject: Subject, by: tuple[str, ...]) -> TrialResult:
    before = api.parse(text, filename="<input>")
    report = api.check(before, after, noalias=subject.noalias, trials=_TRIALS)
    return TrialResult(report.verdict, report.message, by)


class _CannotStartError(PolyirError):
    """The command is at fault, and no program is."""


def _try_command(text: str, module: api.Module, subject: Subject) -> TrialResult:
    name = shlex.join(subject.command)
    try:
        status, output, errors = _run(subject.command, text, subject.timeout)
    except subprocess.TimeoutExpired:
        return TrialResult("crash", f"{name} did not finish in {subject.timeout:g} s", cause="time")
    if status:
        cause = f"exited with status {status}" if status > 0 else f"was ended by signal {-status}"
        excerpt = "\n".join(errors.splitlines()[:5])
        return TrialResult("crash", f"{name} {cause}\n{excerpt}".strip(), cause=cause)
    if output == text:
        return TrialResult("unchanged")
    after = api.parse(output, filename="<output>")
    if not _op_names(after):
        return TrialResult("invalid", f"{name} printed no program on standard output")
    return _compare(text, after, subject, (name,) if _op_names(after) != _op_names(module) else ())


def _op_names(module: api.Module) -> list[str]:
    """Return the sequence of op names, which merely reprinting a program does not change."""
    names = [op.definition.name for op in module._root.walk()[1:] if not op.has(TERMINATOR)]
    return [name for name in names if name not in ("alias", "builtin.module")]


def _run(command: tuple[str, ...], text: str, timeout: float) -> tuple[int, str, str]:
    pipe = subprocess.PIPE
    try:
        process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, process_group=0)
    except OSError as error:
        raise _CannotStartError(f"cannot start {command[0]}: {error.strerror}") from None
    with process:
        try:
            output, errors = process.communicate(text.encode(), min(timeout, 1e6))
        except BaseException:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)  # The group holds a script's children too.
            raise
    return process.returncode, output.decode(errors="replace"), errors.decode(errors="replace")
