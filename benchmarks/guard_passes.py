"""The passes against mlir-opt's affine clean-up, on generated HLS kernels."""

import kernels
from measure import POLYIR, Row, need, race

MLIR_OPT = [
    "mlir-opt-22",
    "--mlir-disable-threading",
    "--pass-pipeline=builtin.module(func.func("
    "canonicalize,affine-simplify-structures,cse,canonicalize))",
]


def measure(folder):
    need("mlir-opt-22")
    for functions in (1000, 1):
        path = folder / f"kernels{functions}.mlir"
        path.write_text(kernels.module(functions, seed=0))
        ours, theirs = race([*POLYIR, "opt", path], [*MLIR_OPT, path])
        what = f"default passes, {functions:,} function{'s' * (functions > 1)}"
        yield Row(what, ours.seconds, "mlir-opt", theirs.seconds)
        yield Row(f"{what}, peak memory", ours.megabytes, "mlir-opt", theirs.megabytes, "MB")
    path = folder / "kernels200.mlir"
    path.write_text(kernels.module(200, seed=0))
    opt = [*POLYIR, "opt", path]
    every, checked, theirs = race([*opt, "--passes", "all"], [*opt, "--check"], [*MLIR_OPT, path])
    yield Row("all passes, 200 functions", every.seconds, "mlir-opt", theirs.seconds)
    yield Row(
        "default passes and --check, 200 functions", checked.seconds, "mlir-opt", theirs.seconds
    )
