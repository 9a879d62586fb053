"""Each command on each of the slow shapes, against itself on a tenth. Linear growth gives 10.

    growth.py [--shapes A,B] [--commands A,B] [--scale FACTOR] [--rounds N]

Start-up, which is the cost at the least size, is taken off both figures. A figure for the tenth
that is lost in the noise of start-up counts as that noise.
"""

import argparse
import math
import os
import re
import resource
import shutil
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import slow_shapes
from slow_shapes import SHAPES

from measure import POLYIR, Cost, Row, ended

NOISE = Cost(0.05, 2.0)
LEAST_SIZE = {"hexw": 8, "decw": 8}  # Their loops read so many elements.
MOST_SECONDS = 30  # A process is killed when it has had so much of the CPU.
MOST_BYTES = 2 << 30
TIMEOUT = ("--timeout", "2")
# A is the shape, and B is what the default passes make of it.
COMMANDS = {
    "opt": ("opt", "A", *TIMEOUT),
    "all": ("opt", "A", "--passes", "all", *TIMEOUT),
    "dedup": ("opt", "A", "--passes", "dedup-functions", *TIMEOUT),
    "opt-check": ("opt", "A", "--check", *TIMEOUT),
    "analyze": ("analyze", "A", "--noalias", *TIMEOUT),
    "check": ("check", "A", "B", *TIMEOUT),
    "prove": ("prove", "A", "B", *TIMEOUT),
    "equiv": ("equiv", "A", "B", *TIMEOUT),
    "run": ("run", "A", "f"),
    "emit": ("emit", "A"),
    "estimate": ("estimate", "A", *TIMEOUT),
}
# The arrays of these grow tenfold with each axis, and so does the work of running them.
NOT_RUN = ("tiled", "tiledmin")
ENDINGS = {0: "", 1: "", 2: " (refused)", 3: " (unknown)"}


def save_ones(path, shape, code):
    """Write a .npy file without NumPy, since a child's peak memory starts from its parent's."""
    header = repr({"descr": f"<{code}4", "fortran_order": False, "shape": shape}).encode() + b"\n"
    start = b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header))
    path.write_bytes(start + header + struct.pack(f"<{code}", 1) * math.prod(shape))


def arguments_for(text, size, folder):
    """The numbers and the .npy files on which the first function runs."""
    words = []
    parameters = re.search(r"func\.func @f\((.*?)\)", text)[1]
    for number, type_ in enumerate(re.findall(r": ([^,]+)", parameters)):
        if not type_.startswith("memref"):
            words.append("1")
            continue
        *sizes, element = type_.removeprefix("memref<").removesuffix(">").split("x")
        shape = [size + 64 if each == "?" else int(each) for each in sizes]
        words.append(folder / f"{number}.npy")
        save_ones(words[-1], tuple(shape), element[0])
    return words


def set_limits():
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))


def outcome(shape, size, command, folder):
    """The cost and the exit status of a command, with nothing in the cache of native programs."""
    home = folder / f"{shape}-{size}"
    paths = {"A": home / "a.mlir", "B": home / "b.mlir"}
    if not home.exists():
        home.mkdir()
        with paths["A"].open("w") as file:
            writing = [sys.executable, slow_shapes.__file__, shape, str(size)]
            subprocess.run(writing, stdout=file, check=True)
    if "B" in COMMANDS[command] and not paths["B"].exists():
        shutil.copy(paths["A"], paths["B"])
        ended([*POLYIR, "opt", paths["A"], "-o", paths["B"], *TIMEOUT], True, preexec_fn=set_limits)
    words = [paths.get(word, word) for word in COMMANDS[command]]
    if command == "run":
        words += arguments_for(paths["A"].read_text(), size, home)
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"XDG_CACHE_HOME": cache}
        return ended([*POLYIR, *words], True, env=environment, preexec_fn=set_limits)


def measure(folder, shapes=tuple(SHAPES), commands=tuple(COMMANDS), scale=1, rounds=1):
    for shape in shapes:
        least = LEAST_SIZE.get(shape, 1)
        tenth = max(round(SHAPES[shape][1] * scale / 10), least)
        for command in [each for each in commands if each != "run" or shape not in NOT_RUN]:
            (start, _), (small, _), (large, status) = [
                min(outcome(shape, size, command, folder) for _ in range(rounds))
                for size in (least, tenth, 10 * tenth)
            ]
            ending = ENDINGS.get(status, " (killed)" if status < 0 else " (failed)")
            what = f"{command}, {shape} {10 * tenth:,}{ending}"
            for k, (label, unit) in enumerate([(what, "s"), (f"{what}, peak memory", "MB")]):
                ours, theirs = max(large[k] - start[k], 0), max(small[k] - start[k], NOISE[k])
                yield Row(label, ours, "polyir on a tenth", theirs, unit)


def names_among(known):
    def names(text):
        for name in set(text.split(",")) - set(known):
            raise argparse.ArgumentTypeError(f"'{name}' is none of {', '.join(known)}")
        return text.split(",")

    return names


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    for flag, known in (("--shapes", SHAPES), ("--commands", COMMANDS)):
        parser.add_argument(flag, type=names_among(known), default=known, help=", ".join(known))
    parser.add_argument("--scale", type=float, default=1, help="multiply each size by this")
    parser.add_argument("--rounds", type=int, default=1, help="take the least of so many runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        rows = measure(
            Path(folder), options.shapes, options.commands, options.scale, options.rounds
        )
        for time, memory in zip(rows, rows, strict=True):
            figures = [
                f"{row.theirs:7.2f} -> {row.ours:7.2f} {row.unit:2} {row.ours / row.theirs:6.1f}x"
                for row in (time, memory)
            ]
            print(f"{time.what:40}", *figures, flush=True)


if __name__ == "__main__":
    main()
