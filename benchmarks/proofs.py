"""Proofs of what mlir-opt's loop passes do to well-known algorithms, and of large schedules."""

import os
import statistics
import subprocess
from collections import Counter
from contextlib import suppress
from pathlib import Path

import polyir
from algorithms import ALGORITHMS, gemm_of
from measure import Row, UnavailableError, need
from polyir import hls

PASSES = {
    "tile": "affine-loop-tile{tile-size=8}",
    "unroll": "affine-loop-unroll{unroll-factor=4}",
    "unroll-jam": "affine-loop-unroll-jam{unroll-jam-factor=2}",
    "fusion": "affine-loop-fusion",
    "scalrep": "affine-scalrep",
}


def mlir_opt(text, *passes):
    nested = ",".join(f"func.func({each})" for each in passes)
    command = [
        "mlir-opt-22",
        "--mlir-disable-threading",
        f"--pass-pipeline=builtin.module({nested})",
    ]
    return subprocess.run(command, input=text, capture_output=True, text=True)


def pairs():
    """The name and both texts for each pass that changes a kernel without failing."""
    for kernel in ALGORITHMS:
        before = str(kernel.module)
        unchanged = mlir_opt(before)
        unchanged.check_returncode()
        for name, loop_pass in PASSES.items():
            after = mlir_opt(before, loop_pass)
            if after.returncode == 0 and after.stdout != unchanged.stdout:
                yield f"{kernel.__name__}.{name}", before, after.stdout


def cpu_seconds():
    """The CPU time of this process and its children. Proofs run in a child that stays alive."""
    ticks = 0
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):  # The process may have ended.
            _, parent, *fields = path.read_bytes().rpartition(b")")[2].split()
            if int(parent) == os.getpid():
                ticks += sum(map(int, fields[9:13]))  # Its own times, and its ended children's.
    return sum(os.times()[:4]) + ticks / os.sysconf("SC_CLK_TCK")


def timed_proof(before, after):
    """The verdict, and the CPU time for it, with parsing."""
    start = cpu_seconds()
    verdict = polyir.prove(before, after, noalias=True).verdict
    return verdict, cpu_seconds() - start


def tiled(size):
    gemm = gemm_of(size)
    return str(gemm.module), str(hls.Schedule(gemm).tile(["i", "j", "k"], [16, 16, 16]))


def unrolled(size):
    """The innermost loop is k, and its body has a statement for each element of a 16x16 tile."""
    gemm = gemm_of(size)
    schedule = hls.Schedule(gemm).tile(["i", "j"], [16, 16])
    schedule.interchange("j_inner", "k").interchange("i_inner", "k")
    return str(gemm.module), str(schedule.unroll("j_inner").unroll("i_inner"))


def summary(proofs):
    """The verdicts that these timed proofs have, and their median time."""
    verdicts, seconds = zip(*proofs, strict=True)
    return " or ".join(sorted(set(verdicts))), statistics.median(seconds)


def measure(folder):
    need("mlir-opt-22")
    if not Path("/proc/self/stat").exists():
        raise UnavailableError("there is no /proc to give a running child's CPU time")
    os.environ["XDG_CACHE_HOME"] = str(folder)
    verdicts, seconds = zip(*(timed_proof(a, b) for _, a, b in pairs()), strict=True)
    counts, total = Counter(verdicts), len(verdicts)
    what = f"mlir-opt's loop passes on {len(ALGORITHMS)} algorithms"
    yield Row(f"{what}, pairs decided", total - counts["unknown"], "all pairs", total, "")
    for verdict in ("proved", "different"):
        yield Row(f"those that are {verdict}", counts[verdict], "all pairs", total, "")
    yield Row("the median pair", statistics.median(seconds), "the slowest", max(seconds))

    verdict, large = timed_proof(*unrolled(256))
    peer, small = timed_proof(*tiled(256))
    yield Row(f"a gemm, tiled and unrolled 16x16: {verdict}", large, f"only tiled: {peer}", small)

    # The sizes differ so that no cache helps. Both of a round leave the same ragged edge.
    rounds = [[timed_proof(*tiled(size + n)) for size in (10**9 + 4, 100)] for n in range(5)]
    (verdict, large), (peer, small) = map(summary, zip(*rounds, strict=True))
    yield Row(f"a tiled gemm, 10^9 trips a loop: {verdict}", large, f"100 trips: {peer}", small)
