"""Calls a function by its name, with NumPy's values."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from polyir.dialects.func.ops import signature_of
from polyir.execute.budgets import RUN_STEPS, stretch_of
from polyir.execute.engine import AUTO, Engine, known_engine
from polyir.execute.errors import ExecutionError, UndefinedBehaviorError
from polyir.execute.interpreter.arrays import Arguments, to_numpy
from polyir.ir.core import Op
from polyir.ir.symbols import find_symbol, is_defined_function, top_level_ops
from polyir.ir.types import unwrapped
from polyir.support.errors import UnknownNameError


class Runner:
    """Calls the functions of one module, and keeps their translations between calls."""

    def __init__(self, root: Op) -> None:
        self.root = root
        self._machine = Engine(root)
        self._functions: dict[str, Op] = {}
        self._lock = threading.Lock()

    def call(
        self, name: str, given: Sequence[Any], max_steps: int = RUN_STEPS, engine: str = AUTO
    ) -> Any:
        """Run a function with fresh globals, and return None, its result or a tuple."""
        if name not in self._functions:
            self._functions[name] = find_function(self.root, name)
        function = self._functions[name]
        signature = signature_of(function)
        arguments = Arguments(given, [unwrapped(type_) for type_ in signature.inputs])
        with self._lock:
            self._machine.choice = known_engine(engine)
            self._machine.stretch = stretch_of(max_steps, RUN_STEPS)
            self._machine.reset(max_steps)
            try:
                values = self._machine.run(function, arguments.values)
            finally:
                if self._machine.printed:
                    print("".join(self._machine.printed), end="")
            load = self._machine.first_unwritten
        try:
            results = [to_numpy(*pair) for pair in zip(values, signature.outputs, strict=True)]
            arguments.write_back()
        except UndefinedBehaviorError as error:
            if load is not None:
                hint = f"{error.message}; this is the first read of uninitialised memory"
                error._place(load.location().error(hint))
            raise
        return tuple(results) if len(results) > 1 else results[0] if results else None


def find_function(root: Op, name: str) -> Op:
    """Return the function with a body that has this name."""
    with suppress(UnknownNameError):
        found = find_symbol(root, name)
        if is_defined_function(found):
            return found
    names = [each for each, op in top_level_ops(root).items() if is_defined_function(op)]
    known = ", ".join(names[:20]) or "none"
    raise ExecutionError(f"no function with a body is called '{name}'; the file has {known}")
