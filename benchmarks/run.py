"""Runs the benchmarks that are named, or all, and prints one Markdown table."""

import importlib
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))

from measure import POLYIR, UnavailableError

BENCHMARKS = (
    "guard_passes",
    "set_queries",
    "counting",
    "set_operations",
    "loop_splitting",
    "native_runs",
    "parallel_loops",
    "duplicates",
    "proofs",
    "importing",
    "vectorizing",
    "scaling",
    "growth",
    "scheduling",
)


def main(names):
    for name in set(names) - set(BENCHMARKS):
        sys.exit(f"no benchmark is called {name}; there are {', '.join(BENCHMARKS)}")
    subprocess.run([*POLYIR, "--version"], check=True)
    print("\n| Benchmark | polyir | Peer | Its figure | Ratio |\n|---|--:|---|--:|--:|", flush=True)
    for name in names or BENCHMARKS:
        try:
            with tempfile.TemporaryDirectory() as folder:
                for row in importlib.import_module(name).measure(Path(folder)):
                    ours, theirs = (f"{n:.4g} {row.unit}".strip() for n in (row.ours, row.theirs))
                    ratio = f"{row.ours / row.theirs:.2f}" if row.theirs else "-"
                    print(f"| {row.what} | {ours} | {row.peer} | {theirs} | {ratio} |", flush=True)
        except UnavailableError as reason:
            print(f"| {name}: skipped, as {reason} | | | | |")


if __name__ == "__main__":
    main(sys.argv[1:])
