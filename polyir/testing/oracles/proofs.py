"""Holds proofs to runs: two programs that are proved equal must agree on every input."""

from __future__ import annotations

import random
import warnings
from collections import Counter

from polyir.api.module import check, optimize, parse
from polyir.api.proving import prover_of
from polyir.compare.proof.prover import ProofOptions
from polyir.support.errors import DirectiveWarning, ParseError
from polyir.testing.generator import numbered_program
from polyir.testing.mutations import with_slip

_SECONDS = 2.0
_MUTANTS = 4
_TRIALS = 30
_STEPS = 300_000


def try_proofs(seed: int, tally: Counter[str] | None = None) -> str | None:
    """Return how runs contradict a proof about this seed's program, and then both programs.

    The program is compared with its optimised form, and with mutants of that. `tally` counts the
    pairs by the verdicts of the proof and of the runs.
    """
    tally, noalias = Counter() if tally is None else tally, random.Random(seed).random() < 0.5
    before = parse(numbered_program(seed, 0))
    after = before.clone()
    with warnings.catch_warnings(action="ignore", category=DirectiveWarning):
        optimize(after, "all", noalias=noalias)
    options = ProofOptions(noalias, (), None, _SECONDS, False, 1)
    for number in range(_MUTANTS + 1):
        text = with_slip(str(after), seed * _MUTANTS + number) if number else str(after)
        try:
            other = parse(text)
        except ParseError:
            continue
        proof = prover_of(before, other, options).report(refutes=False)
        runs = check(before, other, noalias=noalias, trials=_TRIALS, max_steps=_STEPS, prove=False)
        tally[f"{proof.verdict}, {runs.verdict}"] += 1
        if proof.verdict == "proved" and runs.verdict == "different":
            flag = " with --noalias" if noalias else ""
            return f"proved{flag}, but {runs.message}\n{before}\n// -----\n{text}"
        if not number and proof.verdict != "proved":
            break  # Its mutants would fail to be proved for the same reason.
    return None
