"""No mutant that running tells apart is proved, and nearly all are shown to be different.

POLYIR_MUTANTS says how many to try, and POLYIR_FIRST_MUTANT where to start.
"""

import itertools
import os
import warnings
from collections import Counter

import pytest

import polyir
from algorithms import ALGORITHMS
from polyir.testing.generator import numbered_program
from polyir.testing.mutations import with_slip
from support.running import check_by_running, optimized

WANTED = int(os.environ.get("POLYIR_MUTANTS", "60"))
FIRST = int(os.environ.get("POLYIR_FIRST_MUTANT", "0"))
SLIPS = 12


def pairs():
    """Kernels and generated programs by turns, each beside a mutant of its optimised form."""
    for number in itertools.count(FIRST):
        if number % 2:
            before = numbered_program(18, number)
        else:
            before = str(ALGORITHMS[number // 2 % len(ALGORITHMS)].module)
        after = optimized(before, "all", noalias=True)
        for slip in range(SLIPS):
            try:
                yield before, polyir.parse(with_slip(after, number * SLIPS + slip))
            except polyir.ParseError:
                continue


def differ(before, after):
    """The seed gives other inputs than those that `prove` tries."""
    report = check_by_running(before, after, noalias=True, seed=18, trials=8, max_steps=200_000)
    return report.verdict == "different"


@pytest.mark.long
@pytest.mark.timeout(0)
def test_mutants_that_running_tells_apart_are_not_proved():
    verdicts = Counter()
    with warnings.catch_warnings(action="ignore"):
        for before, after in itertools.islice((p for p in pairs() if differ(*p)), WANTED):
            report = polyir.prove(before, after, noalias=True, timeout=5)
            assert report.verdict != "proved", f"{before}\n// -----\n{after}"
            verdicts[report.verdict] += 1
    print(verdicts)
    assert verdicts["different"] >= 0.95 * WANTED, verdicts
