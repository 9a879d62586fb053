"""`polyir.estimate` against Vitis HLS's own figures, on the designs that Stream-HLS published.

Run it with the table and a checkout of UCLA-VAST/Stream-HLS:

    python benchmarks/estimates.py designs.tsv Stream-HLS [--verbose]
"""

import argparse
import csv
import re
import statistics
import time
import warnings
from pathlib import Path

import polyir


def loop_lines(path):
    """Return the line of each loop, by the name that Vitis has for it."""
    lines = path.read_text().splitlines()
    if path.suffix == ".mlir":  # Stream-HLS numbers the loops in the order of the text.
        found = [k for k, line in enumerate(lines, 1) if "affine.for " in line]
        return {f"loop{number}": line for number, line in enumerate(found)}
    labels = [(re.match(r"\s*(\w+):\s*for\b", line), k) for k, line in enumerate(lines, 1)]
    return {label[1]: k for label, k in labels if label}


def innermost_line(name, lines):
    """Vitis joins the names of flattened loops, and calls one without a label by its line."""
    if unlabelled := re.search(r"VITIS_LOOP_(\d+)_\d+$", name):
        return int(unlabelled[1])
    return lines[max((each for each in lines if f"_{name}".endswith(f"_{each}")), key=len)]


def compare(design, sources):
    path = sources / (design["mlir"] or design["cpp"])
    start = time.perf_counter()
    with warnings.catch_warnings(action="ignore"):
        found = polyir.estimate(path, top=design["top"], unsafe_math=design["unsafe_math"] == "yes")
    seconds = time.perf_counter() - start
    ours, lines = {each.line: each for each in found.loops}, loop_lines(path)
    intervals = []
    for name, trips, ii in [each.split(":") for each in design["pipelined_loops"].split()]:
        loop = ours.get(innermost_line(name, lines))
        intervals.append((name, int(trips), int(ii), loop and loop.trips, loop and loop.ii))
    simulated = int(design["simulated_cycles"])
    return {
        "path": str(path.relative_to(sources)),
        "has_mlir": bool(design["mlir"]),
        "ours": float("inf") if found.cycles is None else found.cycles / simulated,
        "reported": int(design["reported_cycles"]) / simulated,
        "dsp": (found.dsp, int(design["dsp"])),
        "intervals": intervals,
        "seconds": seconds,
    }


def share(hits):
    hits = list(hits)
    return f"{sum(hits)} of {len(hits)} ({100 * sum(hits) / max(len(hits), 1):.0f}%)"


def has_close_dsps(result):
    ours, theirs = result["dsp"]
    return abs(ours - theirs) <= 0.25 * theirs


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("table", type=Path)
    parser.add_argument("sources", type=Path)
    parser.add_argument("--verbose", action="store_true", help="list every miss")
    options = parser.parse_args()
    with options.table.open() as file:
        results = [compare(row, options.sources) for row in csv.DictReader(file, delimiter="\t")]
    for result in results if options.verbose else ():
        misses = [each for each in result["intervals"] if each[2] != each[4]]
        if misses or abs(result["ours"] - 1) > 0.1 or not has_close_dsps(result):
            print(f"{result['path']}: cycles x{result['ours']:.2f}, DSPs {result['dsp']}")
        for name, trips, ii, our_trips, our_ii in misses:
            print(f"  {name}: {trips} trips at II {ii}, but we say {our_trips} at {our_ii}")
    print("Cycles within 10% of RTL simulation:")
    for has_mlir, kind in ((True, "from MLIR"), (False, "from C++")):
        group = [each for each in results if each["has_mlir"] == has_mlir]
        ours, theirs = [share(abs(r[k] - 1) <= 0.1 for r in group) for k in ("ours", "reported")]
        print(f"  {kind}: polyir {ours}; Vitis's synthesis report {theirs}")
    print("II equal:", share(each[2] == each[4] for r in results for each in r["intervals"]))
    print("DSPs within 25%:", share(map(has_close_dsps, results)))
    seconds = [each["seconds"] for each in results]
    print(
        f"Seconds, with reading: median {statistics.median(seconds):.2f}, most {max(seconds):.2f}"
    )
    print("The worst five, as a multiple of the simulated cycles:")
    for result in sorted(results, key=lambda each: -max(each["ours"], 1 / each["ours"]))[:5]:
        print(f"  {result['ours']:.2f} {result['path']}")


if __name__ == "__main__":
    main()
