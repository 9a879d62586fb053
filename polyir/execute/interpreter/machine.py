"""Runs translated functions: their globals, their steps, and the places of their errors."""

from __future__ import annotations

import math
from collections.abc import Sequence
from traceback import walk_tb
from typing import Any

from polyir.execute.errors import ExecutionError, StepLimitError, UndefinedBehaviorError
from polyir.execute.interpreter import memory
from polyir.execute.interpreter.scalars import Approximate, is_close, undefined, unsupported
from polyir.execute.interpreter.translator import FILENAME, Translator
from polyir.ir.attributes import UNIT, flags_of
from polyir.ir.core import FUNCTION_LIKE, Op
from polyir.ir.floats import FloatFormat
from polyir.ir.literals import numbers_of
from polyir.ir.symbols import Symbols
from polyir.ir.types import Type

# The op, the list that it touches, the position there, its indices, and the counters around it.
Event = tuple[Op, Any, int, list[int], list[int]]


class Machine:
    """For IR that does not change meanwhile. With `traces`, each scalar access is recorded."""

    def __init__(self, root: Op, traces: bool = False) -> None:
        self.symbols = Symbols(root)
        self.trace: list[Event] = []
        self.entered: set[Op] = set()
        self._tracks_error = any(flags_of(op.attributes.get("fastmath")) for op in root.walk())
        self._traces = traces
        self._translations: dict[Op, Any] = {}
        self._tables: dict[Op, memory.Memref] = {}
        self.reset(0)

    def reset(self, steps: int) -> None:
        self.limit = self.steps_left = steps
        self.globals: dict[Op, memory.Memref] = {}
        self.is_unstable = False  # fastmath flags could have changed a comparison
        self.entered.clear()

    def run(self, function: Op, arguments: Sequence[Any]) -> list[Any]:
        try:
            return self._enter(function, arguments)
        except (ExecutionError, ArithmeticError, LookupError, TypeError, RecursionError) as error:
            op = _origin(error) or function
            explained = _explained(error, op)
            explained._place(op.location().error(explained.message))
            raise explained from None

    def _enter(self, function: Op, arguments: Sequence[Any]) -> list[Any]:
        entry = function.body() if function.has(FUNCTION_LIKE) else None
        if entry is None:
            unsupported("the function is only declared")
        if function not in self._translations:
            translator = Translator(self, self._tracks_error, self._traces)
            self._translations[function] = translator.translate(function), len(entry.ops())
        code, weight = self._translations[function]
        self.entered.add(function)
        self.spend(weight)
        results: list[Any] = code(*arguments)
        return results

    def call(self, op: Op, name: str, arguments: Sequence[Any]) -> list[Any]:
        callee = self.symbols.find(name, op)
        if callee is None or not callee.has(FUNCTION_LIKE) or callee.body() is None:
            unsupported(f"the file has no body for '@{name}'")
        return self._enter(callee, arguments)

    def spend(self, steps: int) -> None:
        if steps > self.steps_left:
            raise StepLimitError(f"this runs beyond the limit of {self.limit:,} steps")
        self.steps_left -= steps

    def steps_used(self) -> int:
        return self.limit - self.steps_left

    def charged(self, array: memory.Memref, elements_a_step: int) -> memory.Memref:
        self.spend(math.prod(array.sizes) // elements_a_step)
        return array

    def iterations(self, start: int, stop: int, step: int, weight: int) -> range:
        if step <= 0:
            undefined(f"the loop's step is {step}")
        if start < stop:
            self.spend(weight * -((start - stop) // step))
        return range(start, stop, step)

    def decided(self, result: int, floats: FloatFormat, *operands: float) -> int:
        """Notes an integer that follows from a float which fastmath flags let vary."""
        for operand, other in zip(operands, reversed(operands), strict=True):
            if isinstance(operand, Approximate) and is_close(floats, operand, other):
                self.is_unstable = True
        return result

    def find_global(self, user: Op, name: str) -> memory.Memref:
        declaration = self.symbols.find(name, user)
        if declaration is None or "initial_value" not in declaration.attributes:
            unsupported(f"the file does not define the contents of '@{name}'")
        known = self._tables if "constant" in declaration.attributes else self.globals
        if declaration not in known:
            known[declaration] = _initial_contents(declaration)
        return known[declaration]


def _initial_contents(declaration: Op) -> memory.Memref:
    type_, initial = declaration.attributes["type"].value, declaration.attributes["initial_value"]
    assert isinstance(type_, Type)
    assert type_.element is not None
    made = memory.allocate(type_, ())
    if initial is not UNIT:
        values = numbers_of(initial, type_.element, math.prod(made.sizes))
        if values is None:
            unsupported("polyir cannot read the global's initial value")
        memory.fill(made, values)
    if "constant" in declaration.attributes:
        made.data = tuple(made.data)
    return made


def _origin(error: BaseException) -> Op | None:
    frames = [
        each for each in walk_tb(error.__traceback__) if each[0].f_code.co_filename == FILENAME
    ]
    return frames[-1][0].f_globals["origins"][frames[-1][1] - 1] if frames else None


def _explained(error: Exception, op: Op) -> ExecutionError:
    """The translation leaves some checks to Python."""
    if isinstance(error, ExecutionError):
        return error
    if isinstance(error, ZeroDivisionError):
        return UndefinedBehaviorError("division by zero")
    if isinstance(error, RecursionError):
        return StepLimitError("calls nest too deeply")
    if isinstance(error, IndexError) and op.definition.effects is not None:
        return UndefinedBehaviorError("this touches memory that was freed")
    if isinstance(error, TypeError) and "'tuple' object does not support" in str(error):
        return UndefinedBehaviorError("this writes to a constant")
    return ExecutionError(f"polyir cannot run '{op.name}' on these operands ({error})")
