"""Compiles emitted C++ strictly, and runs it."""

import re
import subprocess

from polyir.hls.emitting import emit
from support.outside import need

STRICT = ["g++", "-std=c++14", "-Wall", "-Werror", "-Wno-unknown-pragmas", "-ffp-contract=off"]
SANITISED = ["-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]


def build_and_run(folder, *files, flags=()):
    need("g++")
    built = subprocess.run([*STRICT, *flags, *files], cwd=folder, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr[:3000]
    # The leak checker needs ptrace, which containers often refuse.
    env = {"ASAN_OPTIONS": "detect_leaks=0"}
    return subprocess.run([folder / "a.out"], capture_output=True, text=True, env=env)


def assert_all_pass(folder, programs, flags=SANITISED, printed=""):
    """In one translation unit, with each file's own code in a namespace."""
    shared, own = {}, []
    for number, program in enumerate(programs):
        text = emit(program, testbench=True)
        ends = list(re.finditer(r"^#(endif|include.*)\n", text.split("namespace polyir")[0], re.M))
        shared[text[: ends[-1].end()]] = None
        own.append(f"namespace p{number} {{\n{text[ends[-1].end() :]}}}\n")
    calls = " | ".join([f"p{number}::main()" for number in range(len(own))])
    (folder / "all.cpp").write_text("".join([*shared, *own, f"int main() {{ return {calls}; }}"]))
    done = build_and_run(folder, "all.cpp", flags=flags)
    assert (done.returncode, done.stdout, done.stderr) == (0, printed + "PASS\n" * len(own), "")
