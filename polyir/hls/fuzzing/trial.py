"""Tries one drawn kernel: it must give what plain Python gives on NumPy, or warn, or be refused."""

from __future__ import annotations

import math
import runpy
import tempfile
import warnings
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from polyir import ParseError
from polyir.hls.fuzzing.drawing import EXACT, KernelText
from polyir.hls.fuzzing.reference import PlainArray, PlainProgram, PlainType
from polyir.testing.choices import Choices

_INPUTS = 8
_MOST_DEFINITIONS = 6
_FLOATS = [1.0, 0.0, -1.0, 0.5, 2.5, -3.5, 0.1, 7.3, -0.7, 100.25]
_LARGE_FLOATS = [95.0, -120.0, 2.0**24, 3e9, -5e12, 2.0**53, 4e18]


def try_kernel(seed: int) -> str | None:
    """Return what went wrong with the kernel of this seed, with its source, or else None."""
    return compare_kernel(seed)[0]


def compare_kernel(seed: int) -> tuple[str | None, int]:
    """Return what `try_kernel` does, and the number of inputs on which the two were compared."""
    choose = Choices.seeded(seed, 0)
    lines, compared = str(KernelText(choose)).splitlines(), 0
    fault = None
    try:
        made = _silent_kernel(lines)
        source = "\n".join(lines)
        programs = [PlainProgram(source), PlainProgram(source, widens=True)] if made else []
        for _ in range(_INPUTS if made else 0):
            given = {name: _argument(choose, name, t) for name, t in programs[0].parameters.items()}
            fault, is_compared = _difference(made, programs, given)
            compared += is_compared
            if fault:
                shown = {
                    name: _passed(x, programs[0].parameters[name]) for name, x in given.items()
                }
                inputs = [
                    f"{n} = {np.asarray(x).tolist()}" for n, x in shown.items() if n[0] != "o"
                ]
                fault += f", given {', '.join(inputs)}"
                break
    except Exception as error:
        fault = f"{type(error).__name__}: {error}"
    return fault and "\n".join([f"kernel {seed}: {fault}", "", *lines, ""]), compared


def _silent_kernel(lines: list[str]) -> Any:
    """Define the kernel, or return None if it is refused. Each line that warns is blanked first.

    A warning excuses only its own line, so the rest must still agree without it.
    """
    with tempfile.TemporaryDirectory() as folder:
        for attempt in range(_MOST_DEFINITIONS):
            path = Path(folder, f"kernel{attempt}.py")
            path.write_text("\n".join(lines) + "\n")
            with warnings.catch_warnings(record=True, action="always") as caught:
                try:
                    made = runpy.run_path(str(path))["f"]
                except ParseError:
                    return None
            warned = {each.lineno - 1 for each in caught if each.filename == str(path)}
            if not warned:
                return made
            for number in warned:
                lines[number] = _blanked(lines[number])
    return None


def _blanked(line: str) -> str:
    """Return a line that computes nothing, but sets the same names and opens the same block."""
    indent, words = line[: len(line) - len(line.lstrip())], line.split()
    if words[0] == "for":
        return f"{indent}for {words[1]} in range(2):"
    if words[0] in ("if", "while", "return"):
        return indent + ("return 0" if words[0] == "return" else f"{words[0]} True:")
    if words[0][0] == "n" and words[1:2] == ["+="]:
        return f"{indent}break"  # Without its counter, a `while` would never end.
    if ".put(" in line:
        return line.partition(".put(")[0] + ".put(1)"
    if line.endswith(".get()"):
        return indent + line.partition(" = ")[2]
    target, is_assigned, _ = line.partition(" = ")
    return f"{target} = 1" if is_assigned and words[0][0] in "vw" else f"{indent}pass"


def _argument(choose: Choices, name: str, type_: PlainType) -> Any:
    """Draw a number, or a list of them, with many at the ends of the type. Outputs start as 0."""
    if type_.size:
        return [
            0 if name[0] == "o" else _argument(choose, name, type_[0]) for _ in range(type_.size)
        ]
    if type_.family == "float":
        return type_(
            math.inf
            if choose.chance(2)
            else choose.pick(_LARGE_FLOATS if choose.chance(20) else _FLOATS)
        )
    half = 1 << type_.width - 1
    anything = choose.below(1 << 32) << 32 | choose.below(1 << 32)
    power = 1 << choose.below(type_.width)
    small = [choose.signed(9), choose.between(1, 5)]
    bits = choose.pick([*small, *small, -1, half, half - 1, power, anything])
    return type_(type_.from_bits(bits))


def _passed(value: Any, type_: PlainType) -> Any:
    return np.array(value, type_.dtype)[()]


def _difference(
    made: Any, programs: list[PlainProgram], given: dict[str, Any]
) -> tuple[str | None, bool]:
    """Return how the kernel differs from a reference on one input, and whether one could run."""
    types, actual = programs[0].parameters, None
    for program, title in zip(programs, ("NumPy gives", "without narrow wraps it is"), strict=True):
        expected = {n: PlainArray(types[n][0], x) if types[n].size else x for n, x in given.items()}
        program.largest = 0.0
        try:
            with np.errstate(all="ignore"):
                program.function(**expected)
        except (ArithmeticError, ValueError, TypeError):
            break
        if actual is None:
            actual = {name: _passed(x, types[name]) for name, x in given.items()}
            try:
                made(**actual)
            except Exception as error:
                return f"{type(error).__name__}: {str(error).splitlines()[0]}", True
        for name in (name for name, type_ in types.items() if type_.size):
            pairs = zip(actual[name].tolist(), expected[name], strict=True)
            largest = None if name.startswith(EXACT) else program.largest
            if not all(_agrees(*pair, largest) for pair in pairs):
                wanted = _passed(expected[name], types[name]).tolist()
                return f"{name} is {actual[name].tolist()}, but {title} {wanted}", True
    return None, actual is not None


def _agrees(actual: Any, expected: Any, largest: float | None) -> bool:
    """Floats agree to the digits of a float32, as a kernel may keep more of them than NumPy.

    Without `largest`, both must have computed in one type.
    """
    if isinstance(expected, Fraction | np.integer):
        return bool(actual == (expected if isinstance(expected, Fraction) else int(expected)))
    if math.isnan(expected):
        return math.isnan(actual)
    if largest is None:
        return math.isclose(actual, float(expected), rel_tol=1e-12)
    return math.isclose(actual, float(expected), rel_tol=1e-5, abs_tol=1e-5 * largest)
