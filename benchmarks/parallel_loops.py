"""The loops that polyir and mlir-opt prove parallel, and the time that `analyze` takes."""

import csv
import json
import re
import subprocess

import guard_passes

import kernels
from measure import POLYIR, Row, need, race, shared

MLIR_OPT = [
    "mlir-opt-22",
    "--allow-unregistered-dialect",
    "--split-input-file",
    "--mlir-disable-threading",
]


def parallelized_lines(path):
    """The lines of the `affine.for`s that mlir-opt makes parallel."""
    flags = ["--mlir-print-debuginfo", "--mlir-print-local-scope", "--mlir-print-op-generic"]
    lines = []
    for extra in ([], ["--affine-parallelize"]):
        done = subprocess.run([*MLIR_OPT, path, *flags, *extra], capture_output=True, text=True)
        if done.returncode:
            return None
        opened, found = [], set()
        for line in done.stdout.splitlines():
            if line.lstrip().startswith("})") and opened.pop():
                found.update(map(int, re.findall(r'loc\("[^"]*":(\d+):\d+\)$', line)))
            if line.endswith("({"):
                opened.append('"affine.parallel"' in line)
        lines.append(found)
    return lines[1] - lines[0]


def measure(folder):
    need("mlir-opt-22")
    yield from on_kernels(folder)
    yield from on_corpus(folder)


def on_kernels(folder):
    path = folder / "kernels200.mlir"
    path.write_text(kernels.module(200, seed=0))
    analyze = [*POLYIR, "analyze", path]
    plain, promised, theirs = race(analyze, [*analyze, "--noalias"], [*guard_passes.MLIR_OPT, path])
    yield Row("analysing 200 kernels", plain.seconds, "mlir-opt's clean-up", theirs.seconds)
    yield Row("the same with --noalias", promised.seconds, "mlir-opt's clean-up", theirs.seconds)


def on_corpus(folder):
    with open(shared("corpus/MANIFEST.tsv")) as file:
        rows = [
            row for row in csv.DictReader(file, delimiter="\t") if row["mlir_opt_reads"] == "yes"
        ]
    joined = folder / "corpus.mlir"
    texts = [shared(f"corpus/{row['file']}").read_text() for row in rows]
    theirs = ours = 0
    for text in texts:
        joined.write_text(text)
        theirs += len(parallelized_lines(joined) or ())
        command = [*POLYIR, "analyze", joined, "--noalias", "--json"]
        report = json.loads(subprocess.run(command, capture_output=True).stdout)
        source = text.splitlines()
        loops = [loop for function in report["functions"] for loop in function["loops"]]
        ours += sum(bool(e["parallel"]) and "affine.for" in source[e["line"] - 1] for e in loops)
    yield Row("corpus loops proved parallel", ours, "mlir-opt", theirs, "")
    joined.write_text("\n// -----\n".join(texts))
    costs = race(
        [*POLYIR, "analyze", joined, "--noalias", "--json"],
        [*MLIR_OPT, joined, "--affine-parallelize"],
        statuses=(0, 1),
    )
    yield Row("analysing those files", costs[0].seconds, "mlir-opt", costs[1].seconds)
