"""Finds the ops that last wrote an element which differs, by running both programs again."""

from __future__ import annotations

from typing import Final

from polyir.compare.check.inputs import Inputs, Trial
from polyir.compare.check.programs import CheckedProgram
from polyir.execute.errors import ExecutionError
from polyir.execute.interpreter.machine import Machine
from polyir.execute.interpreter.memory import Memref
from polyir.ir.core import EffectKind, line_of
from polyir.ir.symbols import symbol_name

_STEPS: Final = 6_000_000


def last_writers(
    programs: tuple[CheckedProgram, CheckedProgram],
    name: str,
    inputs: Inputs,
    trial: Trial,
    element: tuple[str, list[int]],
) -> str:
    """Return a sentence on the lines that write an element, or nothing if the runs are long."""
    names = [value.name for value in inputs.function.entry().arguments]
    parts: list[str] = []
    for side, program in zip("AB", programs, strict=True):
        machine, arguments = Machine(program.root, traces=True), inputs.values(trial)
        machine.reset(_STEPS)
        try:
            results = machine.run(program.units[name].op, arguments)
        except ExecutionError:
            return ""
        arrays = dict(zip(names, arguments, strict=True))
        arrays |= {f"result {k}": each for k, each in enumerate(results)}
        arrays |= {f"@{symbol_name(op)}": each for op, each in machine.globals.items()}
        array = arrays.get(element[0])
        if not isinstance(array, Memref) or trial.variable:
            return ""
        parts.append(_writer(machine, array, element[1], side))
    return f"\n{parts[0]}, and {parts[1]}"


def _writer(machine: Machine, array: Memref, indices: list[int], side: str) -> str:
    address = array.offset + sum(map(int.__mul__, indices, array.strides))
    for op, data, place, _, _ in reversed(machine.trace):
        if data is array.data and place == address:
            if any(effect.kind is EffectKind.WRITE for effect in op.effects() or ()):
                return f"{side} last writes it on line {line_of(op)}"
    return f"no single store of {side} writes it"
