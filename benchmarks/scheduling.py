"""The pass `schedule` for a CPU, against clang and Polly. All get one thread, and the same bits."""

import ctypes
import math
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import polyir
from measure import Row, need
from polyir import hls

KERNELS = Path(__file__).parent / "inputs" / "cpu_kernels.c"
CLANG = ["clang-22", "-O3", "-march=native", "-ffp-contract=off", "-shared", "-fPIC"]
POLLY = ["-mllvm", "-polly"]
STRIPMINED = ["-polly-vectorizer=stripmine", "-polly-pattern-matching-based-opts=false"]
SETTINGS = [[], POLLY, POLLY + [word for flag in STRIPMINED for word in ("-mllvm", flag)]]


def library(source, flags, path):
    subprocess.run([*CLANG, *flags, source, "-o", path], check=True)
    return ctypes.CDLL(str(path))


def race(functions, shapes):
    """Return the least CPU time of each function. They take turns, and must agree on every bit."""
    inputs = [np.random.default_rng(0).random(shape) / 64 for shape in shapes]
    times, results = [math.inf] * len(functions), set()
    for _ in range(3):
        for k, function in enumerate(functions):
            arrays = [each.copy() for each in inputs]
            start = time.thread_time()
            function(*[ctypes.c_void_p(each.ctypes.data) for each in arrays])
            times[k] = min(times[k], time.thread_time() - start)
            results.add(hash(b"".join([each.tobytes() for each in arrays])))
    assert len(results) == 1
    return times


def speedups(folder, names):
    """Yield each kernel's name, and its speed over that of clang and of the better Polly."""
    peers = [library(KERNELS, flags, folder / f"{k}.so") for k, flags in enumerate(SETTINGS)]
    for name in names:
        module = polyir.load(KERNELS, top=name)
        shapes = re.findall(r"memref<([\dx]+)xf64>", str(module).splitlines()[1])
        report = polyir.optimize(module, "schedule", target="cpu", explain=True)
        (folder / f"{name}.c").write_text(hls.emit(module, target="c"))
        ours = library(folder / f"{name}.c", [], folder / f"{name}.so")
        sizes = [tuple(map(int, each.split("x"))) for each in shapes]
        own, plain, *polly = race([getattr(each, name) for each in (ours, *peers)], sizes)
        yield name, plain / own, min(polly) / own, report


def kernel_names():
    return re.findall(r"^void (\w+)", KERNELS.read_text(), re.MULTILINE)


def measure(folder):
    need("clang-22")
    found = list(speedups(folder, kernel_names()))
    for half, rows in (("first", found[:10]), ("second", found[10:])):
        for peer, column in (("clang -O3", 1), ("Polly's better setting", 2)):
            mean = statistics.geometric_mean([row[column] for row in rows])
            yield Row(f"Run time of the {half} ten scheduled kernels", 1 / mean, peer, 1, "")
    yield Row("Run time of the worst one", 1 / min(row[1] for row in found), "clang -O3", 1, "")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for kernel, plain, polly, report in speedups(Path(scratch), sys.argv[1:] or kernel_names()):
            said = [
                each.message
                for each in report.remarks + report.warnings
                if "marked" not in each.message
            ]
            print(f"{kernel}: {plain:.2f} times clang, {polly:.2f} times Polly; {said}", flush=True)
