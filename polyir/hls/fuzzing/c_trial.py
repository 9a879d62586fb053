"""Holds the reader of C to a compiler: both engines, and the emitted file, give its bits."""

from __future__ import annotations

import random
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from polyir.api.module import load, run
from polyir.execute.native.building import c_compiler
from polyir.hls.emitting import emit
from polyir.hls.fuzzing.c_drawing import CODES, LENGTH, ROWS, CProgram, draw_c, signature
from polyir.support.children import run_to_end
from polyir.support.errors import InternalError

_SHAPES = {"a": (LENGTH,), "b": (LENGTH,), "m": (ROWS, LENGTH // ROWS), "x": (LENGTH,)}
_SHAPES["y"] = (LENGTH, 2)
_PLACES = {"a": "a[k]", "b": "b[k]", "m": f"m[k / {LENGTH // ROWS}][k % {LENGTH // ROWS}]"}
_PLACES |= {"x": "s[k].x", "y": "s[k / 2].y[k % 2]"}
_SECONDS = 60
Arrays = dict[str, Any]


def try_c(seed: int) -> str | None:
    """Return how polyir's reading of this seed's program differs from the compiler's."""
    program, rng = draw_c(seed), random.Random(seed)
    suffix, n = rng.choice((".c", ".c", ".cpp")), rng.choice((0, 1, 5, 9, 11, LENGTH, LENGTH))
    arrays = {name: _numbers(rng, program.types[name], _SHAPES[name]) for name in _SHAPES}
    with tempfile.TemporaryDirectory(prefix="polyir-") as folder:
        source, main = Path(folder, "kernel" + suffix), Path(folder, "main" + suffix)
        source.write_text(program.text)
        main.write_text(_main(program, n, arrays))
        expected, module = _printed(source, main), load(source, top="kernel")
        found = {}
        for engine in ("interpreter", "native"):
            own = {name: array.copy() for name, array in arrays.items()}
            found[f"the {engine} engine"] = _shown(
                run(module, "kernel", n, *own.values(), engine=engine), own
            )
        source.write_text(emit(str(module), target="c" if suffix == ".c" else "hls"))
        found["the emitted file"] = _printed(source, main)
    for name, lines in found.items():
        for ours, theirs in [
            pair for pair in zip(lines, expected, strict=True) if pair[0] != pair[1]
        ]:
            return f"{name} gives {ours}, but the compiler {theirs}, for n = {n}\n{program.text}"
    return None


def _numbers(rng: random.Random, type_: str, shape: tuple[int, ...]) -> Any:
    code, count = CODES[type_], int(np.prod(shape))
    if code[0] == "f":
        return np.array([rng.uniform(-50, 50) for _ in range(count)], code).reshape(shape)
    items = [
        rng.choice((rng.getrandbits(64), rng.randint(-3, 9) % (1 << 64))) for _ in range(count)
    ]
    return np.array(items, np.uint64).astype(code).reshape(shape)


def _shown(result: int, arrays: Arrays) -> list[str]:
    """Return the lines that `main` would print. A NaN's sign and payload are left open."""
    lines = [f"result={result}"]
    for name, array in arrays.items():
        bits = array.ravel().view(f"u{array.itemsize}")
        lines += [f"{name}[{k}]={bits[k] if x == x else 1}" for k, x in enumerate(array.flat)]
    return lines


def _main(program: CProgram, n: int, arrays: Arrays) -> str:
    declared = signature(program.types)
    own = declared[declared.index(",") + 1 : -1].replace("*b", f"b[{LENGTH}]").replace(",", ";")
    before, after = list[str](), list[str]()
    for name, array in arrays.items():
        place, loop = _PLACES[name], f"for (k = 0; k < {array.size}; k++)"
        bits = ", ".join([f"{each}u" for each in array.ravel().view(f"u{array.itemsize}")])
        filled = f"{loop} memcpy(&{place}, &given[k], sizeof {place});"
        before.append(f"{{ unsigned long long given[] = {{{bits}}}; {filled} }}")
        taken = f"unsigned long long bits = 0; memcpy(&bits, &{place}, sizeof {place});"
        shown = f'printf("{name}[%d]=%llu\\n", k, {place} == {place} ? bits : 1);'
        after.append(f"{loop} {{ {taken} {shown} }}")
    struct = next(line for line in program.text.splitlines() if line.startswith("struct item"))
    call = f'printf("result=%ld\\n", kernel({n}, a, b, m, s));'
    body = "\n".join([f"int k; {own};", *before, call, *after])
    headers = "#include <stdio.h>\n#include <string.h>\n"
    return f"{headers}{struct}\n{declared};\nint main() {{\n{body}\n}}\n"


def _printed(source: Path, main: Path) -> list[str]:
    binary = str(source.with_name("program"))
    flags = "-w", "-fsigned-char", "-ffp-contract=off", "-fno-exceptions", "-fno-builtin"
    for command in (
        (*c_compiler(), *flags, str(source), str(main), "-o", binary, "-lm"),
        (binary,),
    ):
        status, said = run_to_end(command, _SECONDS)
        if status:
            raise InternalError(f"{command[0]} failed: {said[:500]}\n{source.read_text()}")
    return said.split()
