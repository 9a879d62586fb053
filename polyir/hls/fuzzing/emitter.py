"""The emitter's fuzzer: it compiles a generated program's C++, and holds it to the interpreter."""

from __future__ import annotations

import random
import subprocess
import tempfile
import warnings
from pathlib import Path

from polyir.api.module import optimize, parse
from polyir.execute.errors import ExecutionError
from polyir.hls.emitting import emit
from polyir.support.children import run_to_end
from polyir.support.compilers import find_compiler
from polyir.support.errors import DirectiveWarning, ParseError, PolyirError
from polyir.testing.builder import Variety
from polyir.testing.generator import numbered_program

_FLAGS = ("-std=c++14", "-ffp-contract=off", "-w")
_SECONDS = 120  # The compiler and the testbench each get this long.


def try_emitter(seed: int) -> str | None:
    """Return what is wrong with the C++ for the program of this seed, and then the program.

    A program that is refused at its place, or that has no input to run on, shows nothing wrong.
    """
    rng = random.Random(seed)
    variety = Variety.ANY if rng.random() < 0.7 else Variety.PLAIN
    module = parse(numbered_program(seed, 0, variety=variety))
    noalias, level = rng.random() < 0.5, rng.choice(("-O0", "-O2"))
    with warnings.catch_warnings(action="ignore", category=DirectiveWarning):
        if rng.random() < 0.5:  # The passes make bounds and vectors that the generator does not.
            optimize(module, "all", noalias=noalias)
        try:
            code = emit(module, noalias=noalias, testbench=True)
        except ExecutionError:
            return None
        except ParseError as error:
            if not error.message.startswith("cannot emit"):
                raise
            return None
    fault = _compile_and_run(code, level)
    how = f"emit --testbench{' --noalias' if noalias else ''}, compiled with {level}"
    return None if fault is None else f"{fault} ({how})\n{module}"


def cxx_compiler() -> list[str]:
    """Return the command that compiles C++, or raise PolyirError."""
    if command := find_compiler("CXX", ("c++", "g++", "clang++")):
        return command
    raise PolyirError("the emitter's fuzzer needs a C++ compiler: put one on PATH, or set CXX")


def _compile_and_run(code: str, level: str) -> str | None:
    with tempfile.TemporaryDirectory() as folder:
        source, program = Path(folder, "test.cpp"), str(Path(folder, "test"))
        source.write_text(code)
        steps = {
            "the C++ does not compile": [
                *cxx_compiler(),
                *_FLAGS,
                level,
                str(source),
                "-o",
                program,
            ],
            "the testbench fails": [program],
        }
        for fault, command in steps.items():
            try:
                status, said = run_to_end(tuple(command), _SECONDS)
            except subprocess.TimeoutExpired:
                return f"{fault}: it did not finish in {_SECONDS} s"
            if status:
                lines = said.splitlines() or [f"status {status}"]
                return f"{fault}: {next((line for line in lines if 'error' in line), lines[0])}"
    return None
