"""Draws a function whose nests hand local arrays to one another, with windows and sums."""

from __future__ import annotations

from itertools import pairwise

from polyir.testing.choices import Choices
from polyir.testing.oracles.nests import SIZE

_FLAT = f"memref<{SIZE}xi32>"
_GRID = "memref<8x8xi32>"


def random_stages(choose: Choices) -> str:
    """Return `@f`, which has the signature of a random nest. `%a` flows through `%t` into `%b`."""
    grids = ["%t", "%u"][: choose.pick((1, 1, 2))]
    lines = [f"func.func @f(%a: {_FLAT}, %b: {_FLAT}, %n: index) -> i32 {{"]
    lines += ["%c = arith.constant 3 : i32", "%s = memref.alloca() : memref<i32>"]
    lines += [f"{each} = memref.alloca() : {_GRID}" for each in grids]
    chain, size = ["%a", *grids, "%b"], 6
    callees: list[str] = []
    for number, (source, target) in enumerate(pairwise(chain)):
        reach = choose.pick((0, 0, 1, 2)) if size > 3 else 0
        size -= reach
        stage = _stage(choose, number, (source, target), size, reach)
        if choose.chance(25):
            types = {each: _FLAT if each in ("%a", "%b") else _GRID for each in (source, target)}
            types |= {"%s": "memref<i32>", "%c": "i32", "%n": "index"}
            parameters = ", ".join([f"{name}: {type_}" for name, type_ in types.items()])
            callees += [f"func.func private @g{number}({parameters}) {{", *stage, "return", "}"]
            signature = f"({', '.join(types.values())}) -> ()"
            stage = [f"func.call @g{number}({', '.join(types)}) : {signature}"]
        lines += stage
    return "\n".join([*callees, *lines, "return %c : i32", "}", ""])


def random_products(choose: Choices) -> str:
    """Return an `@f` whose loops are long enough to be worth reordering and jamming."""
    counters = ["%i", "%j", "%k"][: choose.pick((2, 2, 3))]
    lines = [f"func.func @f(%a: {_FLAT}, %b: {_FLAT}, %n: index) -> i32 {{"]
    for depth, each in enumerate(counters):
        starts = [
            "0",
            "0",
            "1",
            *[f"affine_map<(d) -> (d)>({outer})" for outer in counters[:depth]],
        ]
        end = choose.pick(("16", "17", "affine_map<()[n] -> (n + 9)>()[%n]"))
        lines.append(f"affine.for {each} = {choose.pick(starts)} to {end} {{")

    def place() -> str:
        terms = [f"{each} * {choose.pick((0, 0, 1, 1, 2))}" for each in counters]
        return f"[{' + '.join(terms)} + {choose.below(2)}] : {_FLAT}"

    target = place()
    lines += [
        f"%x = affine.load %a{place()}",
        f"%y = affine.load {choose.pick(('%a', '%b'))}{place()}",
    ]
    lines += [f"%z = affine.load %b{target}", "%p = arith.muli %x, %y : i32"]
    lines += [
        f"%s = arith.{choose.pick(('addi', 'subi'))} %p, %z : i32",
        f"affine.store %s, %b{target}",
    ]
    return "\n".join(
        [*lines, *"}" * len(counters), "%c = arith.constant 3 : i32", "return %c : i32", "}", ""]
    )


def _cell(array: str, row: str, column: str) -> str:
    if array in ("%a", "%b"):
        return f"{array}[({row}) * 8 + {column}] : {_FLAT}"
    return f"{array}[{row}, {column}] : {_GRID}"


def _stage(
    choose: Choices, number: int, arrays: tuple[str, str], size: int, reach: int
) -> list[str]:
    """Return a nest that sets each element of a square from those up to `reach` further on."""
    (source, target), i, j, k = arrays, f"%i{number}", f"%j{number}", f"%k{number}"
    end = "min affine_map<()[n] -> (n, 3)>()[%n]" if target == "%b" and choose.chance(20) else size
    row, column = (j, i) if choose.chance(15) else (i, j)
    lines = [f"affine.for {i} = 0 to {size} {{", f"affine.for {j} = 0 to {end} {{"]
    place = _cell(target, i, j)
    if target == "%b" and choose.chance(25):
        place = _cell(target, choose.pick((i, "0")), choose.pick((j, "0")))
    shape = (
        choose.pick(("plain", "carried", "scalar", "memory"))
        if reach
        else choose.pick(("plain", "scalar"))
    )
    moved = (f"{row} + {k}", column) if choose.chance(50) else (row, f"{column} + {k}")
    term = [f"%x = affine.load {_cell(source, *moved)}", "%y = arith.addi %p, %x : i32"]
    loop = f"affine.for {k} = 0 to {reach + 1}"
    if shape == "plain":
        lines.append(f"%x = affine.load {_cell(source, row, column)}")
        far = _cell(source, f"{row} + {reach}", f"{column} + {choose.between(0, reach)}")
        lines += [f"%y = affine.load {far}"] if reach else []
        lines.append(f"%r = arith.muli %x, {'%y' if reach else '%c'} : i32")
    elif shape == "carried":
        lines += [
            f"%r = {loop} iter_args(%p = %c) -> (i32) {{",
            *term,
            "affine.yield %y : i32",
            "}",
        ]
    else:
        total = "%s[] : memref<i32>" if shape == "scalar" else place
        lines += [f"affine.store %c, {total}", loop + " {", f"%p = affine.load {total}", *term]
        lines += [f"affine.store %y, {total}", "}", f"%r = affine.load {total}"]
    if target == "%b" and choose.chance(50):
        lines += [f"%old = affine.load {place}", "%new = arith.addi %old, %r : i32"]
        return [*lines, f"affine.store %new, {place}", "}", "}"]
    return [*lines, f"affine.store %r, {place}", "}", "}"]
