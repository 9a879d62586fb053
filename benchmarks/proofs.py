"""Proofs of what mlir-opt's loop passes do to well-known algorithms, and of large schedules."""

import resource
import statistics
import subprocess
from collections import Counter

import polyir
from algorithms import ALGORITHMS
from measure import Row, need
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
    """Children count, as a proof runs in one so that its time limit is kept."""
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def timed_proof(before, after):
    """The verdict, and the CPU time for it, with parsing."""
    start = cpu_seconds()
    verdict = polyir.prove(before, after, noalias=True).verdict
    return verdict, cpu_seconds() - start


def gemm_of(size):
    @hls.kernel
    def gemm(a: hls.float32[size, size], b: hls.float32[size, size], c: hls.float32[size, size]):
        for i in range(size):
            for j in range(size):
                for k in range(size):
                    c[i, j] += a[i, k] * b[k, j]

    return gemm


def tiled(size):
    gemm = gemm_of(size)
    return str(gemm.module), str(hls.Schedule(gemm).tile(["i", "j", "k"], [16, 16, 16]))


def unrolled(size):
    """The innermost loop is k, and its body has a statement for each element of a 16x16 tile."""
    gemm = gemm_of(size)
    schedule = hls.Schedule(gemm).tile(["i", "j"], [16, 16])
    schedule.interchange("j_inner", "k").interchange("i_inner", "k")
    return str(gemm.module), str(schedule.unroll("j_inner").unroll("i_inner"))


def seconds_to_prove(*texts, rounds):
    """The median time for each pair of texts. They take turns, so that noise hits all alike."""
    runs = [[timed_proof(*pair) for pair in texts] for _ in range(rounds)]
    assert all(verdict == "proved" for run in runs for verdict, _ in run), runs
    return [statistics.median(s for _, s in column) for column in zip(*runs, strict=True)]


def measure(folder):
    need("mlir-opt-22")
    verdicts, seconds = zip(*(timed_proof(a, b) for _, a, b in pairs()), strict=True)
    counts, total = Counter(verdicts), len(verdicts)
    what = f"mlir-opt's loop passes on {len(ALGORITHMS)} algorithms"
    yield Row(f"{what}, pairs decided", total - counts["unknown"], "all pairs", total, "")
    for verdict in ("proved", "different"):
        yield Row(f"those that are {verdict}", counts[verdict], "all pairs", total, "")
    yield Row("the median pair", statistics.median(seconds), "the slowest", max(seconds))

    large, small = seconds_to_prove(unrolled(256), tiled(256), rounds=1)
    yield Row("proving a gemm that is tiled and unrolled 16x16", large, "only tiled", small)
    # Both sizes leave a ragged edge, so that the two programs have the same guards.
    large, small = seconds_to_prove(tiled(10**9 + 4), tiled(100), rounds=5)
    yield Row("proving a tiled gemm with 10^9 trips a loop", large, "100 trips", small)
