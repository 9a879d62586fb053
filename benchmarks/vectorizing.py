"""slp against scalar code and LLVM's SLP vectoriser: instructions, run time and look-ahead."""

import subprocess
from pathlib import Path

import polyir
from measure import Row, need

KERNELS = sorted((Path(__file__).parents[1] / "tests/cases/slp").glob("*x[0-9].mlir"))
PEERS = ("mlir-opt-22", "mlir-translate-22", "opt-22", "llc-22")
_TARGET = ["-mtriple=x86_64-unknown-linux-gnu", "-mcpu=x86-64-v3"]
_LOWERING = [
    "--lower-affine", "--convert-vector-to-llvm", "--convert-arith-to-llvm", "--convert-ub-to-llvm",
    "--finalize-memref-to-llvm", "--convert-func-to-llvm=use-bare-ptr-memref-call-conv",
    "--reconcile-unrealized-casts",
]  # fmt: skip
_DRIVER = """
#include <stdio.h>
#include <time.h>
void kernel();
static _Alignas(64) char a[9][64];
int main(void) {
  clock_t start = clock();
  for (long k = 0; k < 20000000; k++) kernel(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8]);
  printf("%f", (clock() - start) * 1e9 / CLOCKS_PER_SEC / 20000000);
}
"""


def vectorized(text, **options):
    module = polyir.parse(text)
    polyir.optimize(module, "slp", **options)
    return str(module)


def assembly(text, llvm_slp=False):
    for command in (
        ["mlir-opt-22", *_LOWERING],
        ["mlir-translate-22", "--mlir-to-llvmir"],
        ["opt-22", *_TARGET, "-S", "-passes=instsimplify,dce" + ",slp-vectorizer" * llvm_slp],
        ["llc-22", *_TARGET, "--relocation-model=pic", "-o", "-"],
    ):
        text = subprocess.run(
            command, input=text, capture_output=True, text=True, check=True
        ).stdout
    return text


def instructions(code):
    return sum(line[:1] == "\t" and line[1:2].islower() for line in code.splitlines())


def nanoseconds(code, folder):
    (folder / "kernel.s").write_text(code)
    (folder / "driver.c").write_text(_DRIVER)
    subprocess.run(["clang-22", "-O1", "-w", "driver.c", "kernel.s"], cwd=folder, check=True)
    return min(float(subprocess.check_output(folder / "a.out")) for _ in range(3))


def measure(folder):
    need(*PEERS, "clang-22")
    texts = [path.read_text() for path in KERNELS]
    peers = {
        "LLVM's SLP": [assembly(t, True) for t in texts],
        "scalar code": [*map(assembly, texts)],
    }
    for depth in (0, 1, 5):
        outputs = [vectorized(text, lookahead=depth) for text in texts]
        ours = [assembly(output) for output in outputs]
        whole = sum("vector.store" in o and "from_elements" not in o for o in outputs)
        what = f"instructions in 9 kernels, look-ahead {depth} ({whole} fully vectorised)"
        yield Row(
            what,
            sum(map(instructions, ours)),
            "LLVM's SLP",
            sum(map(instructions, peers["LLVM's SLP"])),
            "",
        )
    times = dict.fromkeys(("ours", *peers), 0.0)
    for index in range(len(texts)):
        for name, codes in {"ours": ours, **peers}.items():
            times[name] += nanoseconds(codes[index], folder)
    for name in peers:
        yield Row("those kernels' run time", times["ours"], name, times[name], "ns")
