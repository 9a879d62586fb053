"""Decides whether two programs, A and B, are equal: by a proof, or by an input that differs."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from time import monotonic
from typing import Any, Final, Literal, NamedTuple

from polyir.affine.solve.solver import DEFAULT_TIMEOUT
from polyir.analysis.values.assumptions import Assumptions
from polyir.compare.check.checker import Checker
from polyir.compare.check.runs import Settings
from polyir.execute.budgets import CHECK_STEPS
from polyir.ir.core import Op
from polyir.ir.syntax import count
from polyir.polyhedral.modules import SentModules
from polyir.support.display import Display, displayed
from polyir.support.errors import UndecidedError
from polyir.support.progress import tracked
from polyir.text.citations import CitedText

PROOF_SECONDS: Final = 30.0
_JOB: Final = "polyir.compare.proof.job:prove_function"
_RELATIONAL_SHARE: Final = 0.7  # The rest of the time is kept for running on terms.
_GLANCE_SECONDS: Final = 2.0  # A first attempt gets this long, and more for long files,
_LINES_A_SECOND: Final = 200
_GLANCE_SHARE: Final = 0.4  # but at most this share of the time.
_QUICK_SECONDS: Final = 1.0  # `check` gives a proof this long, beside the time to read the files.
_LINES_READ_A_SECOND: Final = 10_000
_WASTE_A_PROOF: Final = 0.2  # Each proof earns failed attempts so many more seconds.
_TRIALS: Final = 60
_NOALIAS: Final = "arrays that are passed from outside do not overlap (--noalias)"
_REASSOCIATED: Final = "sums and products of floats may be regrouped"
_IN_LOCKSTEP: Final[dict[str, Any]] = {
    "proved": True,
    "may_overlap": [],
    "regrouped": False,
    "assumptions": [],
}
_Verdict = Literal["proved", "different", "unknown"]


@displayed
class ProofReport(NamedTuple):
    """The outcome of `polyir.prove`.

    `assumptions` are what a proof rests on. `proved` has the functions that were proved, and
    `not_proved` the reason for each other function, global or module that differs.
    """

    verdict: Literal["proved", "different", "unknown"]
    message: str
    assumptions: list[str]
    proved: list[str]
    not_proved: dict[str, str]

    def __str__(self) -> str:
        return "\n".join([self.message, *[f"assuming that {each}" for each in self.assumptions]])

    def _display(self) -> Display:
        return Display(self.verdict).code(str(self))


class ProofOptions(NamedTuple):
    """The options of `polyir.prove`. `timeout` is for one function."""

    noalias: bool
    assume: tuple[str, ...]
    top: str | None
    timeout: float
    reassociate: bool
    jobs: int


def quickly_proved(names: list[str], texts: list[CitedText], settings: Settings) -> list[str]:
    """Return those functions of two modules that a short proof shows to give the very same bits."""
    modules, proved = SentModules(texts), list[str]()
    options = {
        "assume": settings.assume,
        "reassociate": False,
        "separate": settings.noalias,
        "runs": False,
    }
    reading = sum([each.text.count("\n") for each in texts]) / _LINES_READ_A_SECOND
    seconds, wasted = min(_QUICK_SECONDS + reading, settings.timeout), 0.0

    def attempt(name: str) -> tuple[bool, float]:
        start = monotonic()
        try:
            answer = modules.run(_JOB, (name, options), start + seconds)
        except UndecidedError:
            answer = {"proved": False}
        return answer["proved"] and not answer["regrouped"], monotonic() - start

    with _mapping(settings.jobs) as spread:
        attempts = zip(tracked(names, "short proofs"), spread(attempt, names), strict=True)
        for name, (is_proved, spent) in attempts:
            proved += [name] if is_proved else []
            wasted += 0.0 if is_proved else spent
            if wasted > _QUICK_SECONDS + _WASTE_A_PROOF * len(proved):
                break
    return proved


@contextmanager
def _mapping(jobs: int) -> Iterator[Callable[..., Iterator[Any]]]:
    """Yield a `map` that keeps so many of isl's workers busy. What has not started is dropped."""
    pool = ThreadPoolExecutor(jobs)
    try:
        yield pool.map if jobs > 1 else map
    finally:
        pool.shutdown(cancel_futures=True)


class Prover:
    """Compares two programs, once. `texts` must be what their `roots` were read from."""

    def __init__(self, roots: tuple[Op, Op], texts: list[CitedText], options: ProofOptions) -> None:
        self._options, self._modules = options, SentModules(texts)
        lines = sum([each.text.count("\n") for each in texts])
        self._glance_seconds = _GLANCE_SECONDS + lines / _LINES_A_SECOND
        self._spent: dict[str, float] = {}
        self._tried: dict[str, dict[str, int]] = {}
        Assumptions(options.assume, roots[0])  # This refuses wrong ones before any work is done.
        settings = Settings(
            options.noalias,
            options.assume,
            0,
            _TRIALS,
            CHECK_STEPS // 10,
            stretch=100,
            timeout=min(options.timeout, DEFAULT_TIMEOUT),
        )
        self._checker = Checker(roots, settings, options.top)

    def report(self, refutes: bool = True) -> ProofReport:
        """Return the verdict. If it `refutes`, what is not proved is run, to find a difference."""
        checker = self._checker
        if missing := checker.missing_export():
            return ProofReport("different", missing, [], [], {})
        changed, same = checker.entry_points()
        answers = dict.fromkeys(checker.enumerated(changed) if changed else [], _IN_LOCKSTEP)
        difference = ""
        # A wrong program is slow to fail a proof and quick to fail a run, so a glance comes first.
        for is_glance in (True, False) if refutes else (False,):
            names = [name for name in changed if name not in answers or not answers[name]["proved"]]
            with _mapping(self._options.jobs) as spread:
                found = spread(partial(self._answer, is_glance), names)
                answers.update(zip(tracked(names, "proofs"), found, strict=True))
            if refutes and (difference := self._difference(answers)):
                break
        proved = [name for name in changed if answers[name]["proved"]] + same
        reasons = {
            name: answer["reason"] for name, answer in answers.items() if not answer["proved"]
        }
        if difference:
            return ProofReport("different", difference, [], proved, reasons)
        reasons |= checker.stated_differences()
        if reasons or not proved:
            lines = [f"{name}: {reason}" for name, reason in reasons.items()]
            return ProofReport(
                "unknown", "\n".join(lines) or "there is no function", [], proved, reasons
            )
        message = f"{count(len(proved), 'function')} proved equal{checker.left_out()}"
        return ProofReport("proved", message, self._assumptions(list(answers.values())), proved, {})

    def _difference(self, answers: dict[str, dict[str, Any]]) -> str:
        """Run what is not proved, unless it was run at the same hint. Return how it differs."""
        for name, answer in answers.items():
            hint = answer.get("symbols", {})
            if not answer["proved"] and self._tried.get(name) != hint:
                self._tried[name] = hint
                # Regrouped floats differ in their bits, which the user has allowed.
                if difference := self._checker.refute(name, hint, self._options.reassociate):
                    reason = answer["reason"]
                    is_telling = " reads" in reason and "last writes" in difference
                    return f"{name} differs: {difference}" + f"\n{reason}" * is_telling
        return ""

    def _assumptions(self, answers: list[dict[str, Any]]) -> list[str]:
        found = list(self._options.assume)
        for answer in answers:
            found += [_NOALIAS] if self._options.noalias and answer["may_overlap"] else []
            if answer["regrouped"]:
                flags = (
                    "--reassociate" if self._options.reassociate else "as their fastmath flags say"
                )
                found.append(f"{_REASSOCIATED} ({flags})")
            found += answer["assumptions"]
        return list(dict.fromkeys(found))

    def _answer(self, is_glance: bool, name: str) -> dict[str, Any]:
        timeout, separate = self._options.timeout, self._options.noalias
        if is_glance:
            seconds = min(self._glance_seconds, _GLANCE_SHARE * timeout)
            start = monotonic()
            answer = self._job(name, separate, False, start + seconds)
            self._spent[name] = min(monotonic() - start, seconds)
            return answer
        deadline = monotonic() + timeout - self._spent.get(name, 0.0)
        answer = self._by_relations(name, separate, deadline)
        if answer["proved"] or separate or not answer.get("may_overlap"):
            return self._or_by_running(answer, name, separate, deadline)
        apart = self._or_by_running(self._by_relations(name, True, deadline), name, True, deadline)
        if not apart["proved"]:
            return apart
        # Running on terms is slow, and seldom gets round an overlap, so it has only a glance.
        answer = self._or_by_running(
            answer, name, False, min(deadline, monotonic() + self._glance_seconds)
        )
        arrays = ", ".join(apart["may_overlap"])
        reason = f"it is proved only if {arrays} do not overlap; --noalias promises that"
        return answer if answer["proved"] else {**apart, "proved": False, "reason": reason}

    def _by_relations(self, name: str, separate: bool, deadline: float) -> dict[str, Any]:
        now = monotonic()
        return self._job(name, separate, False, now + _RELATIONAL_SHARE * (deadline - now))

    def _or_by_running(
        self, first: dict[str, Any], name: str, separate: bool, deadline: float
    ) -> dict[str, Any]:
        if first["proved"] or not first["is_modelled"]:
            return first
        second = self._job(name, separate, True, deadline)
        return second if second["proved"] else first

    def _job(self, name: str, separate: bool, runs: bool, deadline: float) -> dict[str, Any]:
        options = {"assume": self._options.assume, "reassociate": self._options.reassociate}
        try:
            arguments = name, {**options, "separate": separate, "runs": runs}
            answer: dict[str, Any] = self._modules.run(_JOB, arguments, deadline)
        except UndecidedError as error:
            return {"proved": False, "reason": str(error), "is_modelled": True}
        return answer
