"""Decides whether two programs, A and B, are equal: by a proof, or by an input that differs."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from time import monotonic
from typing import Any, Final, Literal, NamedTuple

from polyir.analysis.values.assumptions import Assumptions
from polyir.compare.check.checker import Checker
from polyir.compare.check.runs import Settings
from polyir.execute.budgets import CHECK_STEPS
from polyir.ir.core import Op
from polyir.ir.syntax import count
from polyir.polyhedral.modules import SentModules
from polyir.support.errors import UndecidedError

PROOF_SECONDS: Final = 30.0
_JOB: Final = "polyir.compare.proof.job:prove_function"
_RELATIONAL_SHARE: Final = 0.7  # The rest of the time is kept for running on terms.
_TRIALS: Final = 60
_NOALIAS: Final = "arrays that are passed from outside do not overlap (--noalias)"
_REASSOCIATED: Final = "sums and products of floats may be regrouped"
_Verdict = Literal["proved", "different", "unknown"]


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


class ProofOptions(NamedTuple):
    """The options of `polyir.prove`. `timeout` is for one function."""

    noalias: bool
    assume: tuple[str, ...]
    top: str | None
    timeout: float
    reassociate: bool
    jobs: int


class Prover:
    """Compares two programs, once. `texts` must be what their `roots` were read from."""

    def __init__(self, roots: tuple[Op, Op], texts: list[str], options: ProofOptions) -> None:
        self._options, self._modules = options, SentModules(texts)
        Assumptions(options.assume, roots[0])  # This refuses wrong ones before any work is done.
        settings = Settings(
            options.noalias, options.assume, 0, _TRIALS, CHECK_STEPS // 10, stretch=100
        )
        self._checker = Checker(roots, settings, options.top)

    def report(self, refutes: bool = True) -> ProofReport:
        """Return the verdict. If it `refutes`, what is not proved is run, to find a difference."""
        checker = self._checker
        if missing := checker.missing_export():
            return ProofReport("different", missing, [], [], {})
        changed, same = checker.entry_points()
        with ThreadPoolExecutor(self._options.jobs) as pool:
            spread = pool.map if self._options.jobs > 1 else map
            answers = dict(zip(changed, spread(self._answer, changed), strict=True))
        proved = [name for name, answer in answers.items() if answer["proved"]] + same
        reasons = {
            name: answer["reason"] for name, answer in answers.items() if not answer["proved"]
        }
        for name in reasons if refutes else ():
            # Regrouped floats differ in their bits, which the user has allowed.
            difference = checker.refute(
                name, answers[name].get("symbols", {}), self._options.reassociate
            )
            if difference:
                return ProofReport(
                    "different", f"{name} differs: {difference}", [], proved, reasons
                )
        reasons |= checker.stated_differences()
        if reasons or not proved:
            lines = [f"{name}: {reason}" for name, reason in reasons.items()]
            return ProofReport(
                "unknown", "\n".join(lines) or "there is no function", [], proved, reasons
            )
        message = f"{count(len(proved), 'function')} proved equal{checker.left_out()}"
        return ProofReport("proved", message, self._assumptions(list(answers.values())), proved, {})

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

    def _answer(self, name: str) -> dict[str, Any]:
        deadline, separate = monotonic() + self._options.timeout, self._options.noalias
        answer = self._attempt(name, separate, deadline)
        if not answer["proved"] and not separate and answer.get("may_overlap"):
            apart = self._attempt(name, True, deadline)
            arrays = ", ".join(answer["may_overlap"])
            reason = f"it is proved only if {arrays} do not overlap; --noalias promises that"
            return {**apart, "proved": False, "reason": reason} if apart["proved"] else apart
        return answer

    def _attempt(self, name: str, separate: bool, deadline: float) -> dict[str, Any]:
        now = monotonic()
        first = self._job(name, separate, False, now + _RELATIONAL_SHARE * (deadline - now))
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
