"""Tries seeded programs in turn, up to the first failure, and shrinks that one."""

from __future__ import annotations

import itertools
import shlex
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from operator import itemgetter
from typing import NamedTuple

from polyir.api.module import pass_names
from polyir.execute.engine import AUTO, known_engine
from polyir.ir.syntax import count
from polyir.support.display import Display, displayed
from polyir.support.errors import ArgumentValueError, PolyirError
from polyir.support.spreading import spread
from polyir.testing.builder import Variety
from polyir.testing.generator import numbered_program
from polyir.testing.mutations import mutated
from polyir.testing.reducer import reduce
from polyir.testing.targets import DEFAULT_TARGET, case_seed, check_target, require_tools, try_case
from polyir.testing.trials import FAILURES, Subject, TrialResult, try_program, try_programs

DEFAULT_PROGRAMS = 1000
_BATCH = 16  # This many programs travel to a worker, and to mlir-opt, together.


class FuzzFailure(NamedTuple):
    """A program on which the passes or the command failed.

    `kind` is "different", "crash" or "invalid". `program` is shrunk, and `original` is not.
    For a target other than the passes, both hold its whole account of the case.
    """

    number: int
    kind: str
    message: str
    program: str
    original: str


@displayed
class FuzzReport(NamedTuple):
    """The outcome of `fuzz`. It is the same however the work was spread.

    `changed` counts the programs that any pass changed, and `changed_by` those of each pass.
    `unknown` has the reason for each program, by number, whose output could not be compared.
    """

    seed: int
    programs: int
    changed: int
    changed_by: dict[str, int]
    unknown: dict[int, str]
    failure: FuzzFailure | None

    @property
    def passed(self) -> bool:
        """Return whether every program was compared, and none failed."""
        return self.failure is None and not self.unknown

    def _verdict(self) -> str:
        return "failed" if self.failure else "unknown" if self.unknown else "passed"

    def _display(self) -> Display:
        display = Display(
            f"{self._verdict()}: {count(self.programs, 'program')} of seed {self.seed}"
        )
        display.table({"pass": itemgetter(0), "changed": itemgetter(1)}, [*self.changed_by.items()])
        display.table(
            {"not compared": itemgetter(0), "why": itemgetter(1)}, [*self.unknown.items()]
        )
        if (failure := self.failure) is not None:
            display.heading(f"program {failure.number}, {failure.kind}")
            display.code(failure.message).code(failure.program)
        return display


def fuzz(
    passes: Iterable[str] | str | None = None,
    *,
    command: Sequence[str] | str | None = None,
    seed: int = 0,
    programs: int | None = None,
    seconds: float | None = None,
    noalias: bool = False,
    timeout: float = 10.0,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Callable[[int], None] | None = None,
    target: str = DEFAULT_TARGET,
    corpus: Iterable[str] | None = None,
    engine: str = "auto",
) -> FuzzReport:
    """Test `passes` (by default all), or a `command` that filters MLIR, on random programs.

    Stops at the first failure, or after `programs` or `seconds`; with neither, after 1,000
    programs. `timeout` is the time for one run of the command, or the solver's for one guard.
    `jobs` uses local cores, and `scheduler` the Dask cluster at that address. `progress` is
    called with the number of programs just finished. Another `target` than "passes" tests
    another part of polyir, on cases of its own. With a `corpus` of MLIR texts, the programs are
    mutants of those. `engine` is as for `polyir.run`.
    """
    limits = {"programs": programs, "seconds": seconds, "timeout": timeout, "jobs": jobs}
    for name, limit in limits.items():
        if limit is not None and not limit > 0:
            raise ArgumentValueError(f"{name} must be positive, not {limit}")
    check_target(target)
    if scheduler is None:
        require_tools(target)
    subject = make_subject(passes, command, noalias, timeout, corpus)
    subject = subject._replace(engine=known_engine(engine))
    if programs is None and seconds is None:
        programs = DEFAULT_PROGRAMS
    deadline = None if seconds is None else time.monotonic() + seconds
    favour = () if passes is None else subject.passes
    work = partial(_try_batch, seed, favour, subject)
    names = [shlex.join(subject.command)] if subject.command else subject.passes
    if target != DEFAULT_TARGET:
        if passes is not None or command is not None or corpus is not None or noalias:
            raise ArgumentValueError(
                f"the target {target} takes no passes, tool, corpus or noalias"
            )
        if engine != AUTO:
            raise ArgumentValueError(f"the target {target} chooses its own engine")
        work, names = partial(_try_cases, seed, target), []
    is_slow = command is not None or target != DEFAULT_TARGET
    size = 1 if is_slow and jobs == 1 and scheduler is None else _BATCH
    batches = _batches(programs, size)
    changed_by, unknown = dict.fromkeys(names, 0), {}
    tried = changed = 0
    failed = None
    with closing(spread(work, batches, jobs, scheduler, deadline)) as results:
        for outcome in itertools.chain.from_iterable(results):
            changed += bool(outcome.changed_by)
            for name in outcome.changed_by:
                changed_by[name] += 1
            if outcome.verdict == "unknown":
                unknown[tried] = outcome.message
            tried += 1
            if progress is not None:
                progress(1)
            failed = outcome if outcome.verdict in FAILURES else None
            if failed or (deadline is not None and time.monotonic() >= deadline):
                break
    failure = None
    if failed and target != DEFAULT_TARGET:
        whole = failed.message.rstrip("\n") + "\n"
        failure = FuzzFailure(tried - 1, failed.verdict, whole.partition("\n")[0], whole, whole)
    elif failed:
        text = _program(seed, tried - 1, favour, subject)
        failure = _shrink(tried - 1, text, failed, subject)
    return FuzzReport(seed, tried, changed, changed_by, unknown, failure)


def make_subject(
    passes: Iterable[str] | str | None,
    command: Sequence[str] | str | None,
    noalias: bool,
    timeout: float,
    corpus: Iterable[str] | None = None,
) -> Subject:
    """Check that there are passes or a command to test, and return them as a Subject."""
    texts = (corpus,) if isinstance(corpus, str) else tuple(map(str, corpus or ()))
    if corpus is not None and not texts:
        raise ArgumentValueError("the corpus is empty")
    if command is None:
        names = tuple(pass_names("all" if passes is None else passes))
        if not names:
            raise PolyirError("there is no pass to test")
        return Subject(names, (), noalias, timeout, texts)
    if passes is not None:
        raise PolyirError("give passes or a command, not both")
    try:
        words = shlex.split(command) if isinstance(command, str) else [str(w) for w in command]
    except ValueError as error:
        raise PolyirError(f"cannot split the command into words: {str(error).lower()}") from None
    if not words:
        raise PolyirError("the command is empty")
    return Subject((), tuple(words), noalias, timeout, texts)


def _batches(programs: int | None, size: int) -> Iterator[range]:
    if programs is None:
        return (range(start, start + size) for start in itertools.count(0, size))
    return (range(start, min(start + size, programs)) for start in range(0, programs, size))


def _program(seed: int, number: int, favour: Sequence[str], subject: Subject) -> str:
    if subject.corpus:
        return mutated(subject.corpus, case_seed(seed, number))
    variety = Variety.PORTABLE if subject.command else Variety.ANY
    return numbered_program(seed, number, favour, variety)


def _try_batch(
    seed: int, favour: Sequence[str], subject: Subject, numbers: range
) -> list[TrialResult]:
    return try_programs((_program(seed, n, favour, subject) for n in numbers), subject)


def _try_cases(seed: int, target: str, numbers: range) -> list[TrialResult]:
    return [try_case(target, case_seed(seed, number)) for number in numbers]


def _shrink(number: int, text: str, outcome: TrialResult, subject: Subject) -> FuzzFailure:
    failing = [(text, outcome.message)]

    def still_fails(candidate: str) -> bool:
        again = try_program(candidate, subject)
        if (again.verdict, again.cause) != (outcome.verdict, outcome.cause):
            return False
        failing.append((candidate, again.message))
        return True

    # The reducer reads and edits the program, which may be the very thing that crashes.
    with suppress(Exception):
        reduce(text, still_fails)
    smallest, message = failing[-1]
    return FuzzFailure(number, outcome.verdict, message, smallest, text)
