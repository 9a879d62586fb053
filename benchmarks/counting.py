"""Symbolic counts against barvinok: the time for a parsed set, and the formula's length.

islpy-barvinok is under the GPL and overwrites islpy, so it needs an environment of its own.
POLYIR_BARVINOK_PYTHON names that environment's Python; without it, only polyir is measured.
"""

import csv
import json
import os
import subprocess
import time
from statistics import median

from sympy.core.cache import clear_cache

from measure import Row, shared
from polyir.affine import IntegerSet

ROUNDS = 3
LONG = 5000
BARVINOK = """
import json, sys, time, islpy
found = []
for text in json.load(sys.stdin):
    points = islpy.Set(text)
    start = time.perf_counter()
    count = points.card()
    found.append((time.perf_counter() - start, len(str(count))))
print(json.dumps(found))
"""


def ours(texts):
    """The seconds and the characters for each set. The clock is the wall's, to include isl's."""
    clear_cache()
    found = []
    for text in texts:
        points = IntegerSet.parse(text)
        start = time.perf_counter()
        count = points.count(timeout=60)
        found.append((time.perf_counter() - start, len(str(count))))
    return found


def theirs(texts):
    python = os.environ.get("POLYIR_BARVINOK_PYTHON")
    if not python:
        return [(0, 0)] * len(texts)
    command = [python, "-I", "-c", BARVINOK]
    return json.loads(subprocess.check_output(command, input=json.dumps(texts), text=True))


def measure(_folder):
    with open(shared("sets/counts.tsv")) as file:
        texts = [row["set"] for row in csv.DictReader(file, delimiter="\t")]
    rounds = [(ours(texts), theirs(texts)) for _ in range(ROUNDS)]
    best = [[min(runs) for runs in zip(*side, strict=True)] for side in zip(*rounds, strict=True)]
    (times, lengths), (peer_times, peer_lengths) = (zip(*side, strict=True) for side in best)
    peer = "barvinok" if any(peer_times) else "barvinok (skipped)"
    what = f"{len(texts)} symbolic counts"
    yield Row(f"{what}, median time", 1e3 * median(times), peer, 1e3 * median(peer_times), "ms")
    yield Row(f"{what}, longest time", max(times), peer, max(peer_times))
    if any(peer_times):
        ratios = [mine / other for mine, other in zip(times, peer_times, strict=True)]
        yield Row(f"{what}, median of the times' ratios", median(ratios), peer, 1, "")
    yield Row(f"{what}, median characters", median(lengths), peer, median(peer_lengths), "")
    long, peer_long = (sum(size > LONG for size in sizes) for sizes in (lengths, peer_lengths))
    yield Row(f"{what}, formulas over {LONG:,} characters", long, peer, peer_long, "")
