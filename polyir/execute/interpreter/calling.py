"""Calls a function by its name, with NumPy's values."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from typing import Any

from polyir.compare.check.units import units_of
from polyir.dialects.func.ops import signature_of
from polyir.execute.errors import ExecutionError
from polyir.execute.interpreter.arrays import Arguments, to_numpy
from polyir.execute.interpreter.machine import Machine
from polyir.ir.core import Op


class Runner:
    """Keeps the translations between calls. Each call starts with fresh globals."""

    def __init__(self, root: Op) -> None:
        self.root = root
        self._machine = Machine(root)
        self._functions = {name: u.op for name, u in units_of(root).items() if u.is_function}
        self._lock = threading.Lock()

    def call(self, name: str, given: Sequence[Any], max_steps: int) -> Any:
        function = self._functions.get("@" + name.removeprefix("@"))
        if function is None:
            known = ", ".join(list(self._functions)[:20]) or "none"
            raise ExecutionError(
                f"no function with a body is called '{name}'; the file has {known}"
            )
        signature = signature_of(function)
        arguments = Arguments(given, signature.inputs)
        with self._lock:
            self._machine.reset(max_steps)
            values = self._machine.run(function, arguments.values)
        results = [to_numpy(*pair) for pair in zip(values, signature.outputs, strict=True)]
        arguments.write_back()
        return tuple(results) if len(results) > 1 else results[0] if results else None
