"""What split-loops leaves in the corpus's innermost loops, and the kernels' run time."""

import ctypes
import sys
import time
from pathlib import Path

from guard_passes import MLIR_OPT

import kernels
import polyir
from measure import Row, need, shared
from polyir.analysis.values.loop_view import is_affine_loop
from polyir.ir.traits import BRANCHING, SELECT

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support import judge

PASSES = "simplify-if,split-loops,merge-if"


def ours(text, **options):
    module = polyir.parse(text)
    polyir.optimize(module, PASSES, **options)
    return str(module)


def theirs(text):
    """A file that mlir-opt refuses stays as it is."""
    try:
        return judge.tool(
            *MLIR_OPT, "--allow-unregistered-dialect", "--split-input-file", text=text
        )
    except judge.CannotJudge:
        return text


def innermost_guards(text):
    """Those that test an integer set: a test of data is beyond any of these tools."""
    loops = [op.walk()[1:] for op in polyir.parse(text)._root.walk() if is_affine_loop(op)]
    innermost = [body for body in loops if not any(is_affine_loop(op) for op in body)]
    guards = [op for body in innermost for op in body if op.has(BRANCHING | SELECT)]
    return sum(op.definition.condition is not None for op in guards)


def compiled(text, path):
    lowered = judge.tool("mlir-opt-22", *judge.LOWERING, text=text)
    llvm = judge.tool("mlir-translate-22", "--mlir-to-llvmir", text=lowered)
    judge.tool("clang-22", "-O2", "-w", "-shared", "-fPIC", "-x", "ir", "-", "-o", path, text=llvm)
    return ctypes.CDLL(str(path))


def run_time(libraries, functions):
    """Microseconds for one call of each function, the least of several rounds."""
    totals = [0.0] * len(libraries)
    for name, (types, _) in functions.items():
        shapes = [judge.memref_shape(type_)[0] for type_ in types]
        buffers = [(ctypes.c_float * 20_000)() for _ in shapes]
        arguments = [judge.describe(*pair) for pair in zip(buffers, shapes, strict=True)]
        best = [float("inf")] * len(libraries)
        for _ in range(200):
            for index, library in enumerate(libraries):
                function = getattr(library, f"_mlir_ciface_{name}")
                start = time.perf_counter()
                function(*arguments)
                best[index] = min(best[index], time.perf_counter() - start)
        totals = [total + 1e6 * each for total, each in zip(totals, best, strict=True)]
    return totals


def measure(folder):
    need("mlir-opt-22", "mlir-translate-22", "clang-22")
    text = kernels.module(60, seed=0)
    versions = [ours(text), text, theirs(text)]
    libraries = [compiled(each, folder / f"{k}.so") for k, each in enumerate(versions)]
    split, *others = run_time(libraries, judge.signatures(text))
    for peer, figure in zip(("the input", "mlir-opt"), others, strict=True):
        yield Row("60 kernels' run time after split-loops", split, peer, figure, "us")
    texts = [path.read_text() for path in sorted(shared("corpus").glob("*/*.mlir"))]
    before, peer = (sum(innermost_guards(step(t)) for t in texts) for step in (str, theirs))
    for flag in (False, True):
        left = sum(innermost_guards(ours(text, split_pipelined=flag)) for text in texts)
        what = "guards and selects in the corpus's innermost loops" + ", --split-pipelined" * flag
        yield Row(what, left, "the input", before, "")
        yield Row(what, left, "mlir-opt", peer, "")
