"""Runs translated functions: their globals, their steps, and the places of their errors."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from itertools import product
from traceback import walk_tb
from typing import Any, TypeVar, cast

from polyir.dialects.arith.ops import fastmath_flags
from polyir.dialects.func.ops import signature_of
from polyir.dialects.libm import library_function
from polyir.execute.errors import ExecutionError, StepLimitError, UndefinedBehaviorError
from polyir.execute.interpreter import memory
from polyir.execute.interpreter.scalars import (
    DEPENDS_ON_POISON,
    POISON,
    Approximate,
    is_close,
    libm,
    undefined,
    unsupported,
    with_tolerance,
)
from polyir.execute.interpreter.translator import FILENAME, Translator
from polyir.ir.core import Block, Op, line_of
from polyir.ir.floats import FloatFormat, format_of
from polyir.ir.symbols import Symbols, is_defined_function
from polyir.ir.types import Type, builtin_type
from polyir.support.runtime import allow_nesting

# An event has the op, its list, the position there, its indices and its induction variables.
Event = tuple[Op, Any, int, list[int], list[int]]
_Array = TypeVar("_Array", memory.Memref, memory.Tensor)
_MANY_FUNCTIONS = 100
_FAILURES = (
    ExecutionError,
    ArithmeticError,
    LookupError,
    TypeError,
    AttributeError,
    RecursionError,
    MemoryError,
)


class Machine:
    """Runs the functions of IR that does not change meanwhile.

    With `traces`, it records each scalar access in `trace`. With `visited`, it notes there each
    block that has been entered since the last reset.
    """

    def __init__(
        self, root: Op, traces: bool = False, visited: dict[Block, bool] | None = None
    ) -> None:
        self._visited = visited
        self.symbols = Symbols(root)
        self.trace: list[Event] = []
        self.entered: set[Op] = set()
        self.tracks_error = any(map(fastmath_flags, root.walk()))
        self._traces = traces
        self._translations: dict[Op, Any] = {}
        self._constants: dict[Op, memory.Memref] = {}
        self.reset(0)

    def reset(self, steps: int) -> None:
        """Start afresh, with new global variables and a budget of `steps`."""
        self.limit = self.steps_left = steps
        self.globals: dict[Op, memory.Memref] = {}
        self.printed: list[str] = []
        self.is_unstable = False  # Fastmath flags could have changed a comparison.
        self.first_unwritten: Op | None = None  # This load was the first to find no value.
        self.entered.clear()
        if self._visited is not None:
            self._visited.clear()

    def run(self, function: Op, arguments: Sequence[Any]) -> list[Any]:
        """Return a function's results. An ExecutionError cites the op at fault."""
        try:
            return self._enter(function, arguments)
        except _FAILURES as error:
            op = _origin(error) or function
            explained = _explained(error, op)
            if explained.message == DEPENDS_ON_POISON and self.first_unwritten is not None:
                line = line_of(self.first_unwritten)
                message = f"this depends on poison; line {line} has read uninitialised memory"
                explained = UndefinedBehaviorError(message)
            explained._place(op.location().error(explained.message))
            raise explained from None

    def _enter(self, function: Op, arguments: Sequence[Any]) -> list[Any]:
        if not is_defined_function(function):
            unsupported("the function is only declared")
        if function not in self._translations:
            if len(self._translations) == _MANY_FUNCTIONS:  # They may call each other in a chain.
                allow_nesting()
            translator = Translator(self, self.tracks_error, self._traces, self._visited)
            self._translations[function] = (
                translator.translate(function),
                len(function.entry().ops()),
            )
        code, weight = self._translations[function]
        self.entered.add(function)
        self.spend(weight)
        results: list[Any] = code(*arguments)
        return results

    def call(self, op: Op, name: str, arguments: Sequence[Any]) -> list[Any]:
        """Return the results of the function that `name` means to `op`."""
        callee = self.symbols.find(name, op)
        if callee is not None and callee.body() is None and library_function(callee):
            return [self._call_library(callee, arguments)]
        if callee is None or not is_defined_function(callee):
            unsupported(f"the file has no body for '@{name}'")
        return self._enter(callee, arguments)

    def unwritten(self, load: Op) -> Any:
        """Return what a load finds in uninitialised memory, which a line buffer shifts about."""
        self.first_unwritten = self.first_unwritten or load
        return POISON

    def show(self, text: str, numbers: list[float]) -> None:
        """Add what `printf` would write to `printed`."""
        self.printed.append(text % tuple(map(float, numbers)))

    def _call_library(self, declaration: Op, arguments: Sequence[Any]) -> Any:
        name = library_function(declaration)
        floats = format_of(builtin_type(signature_of(declaration).outputs[0]))
        assert floats is not None
        if any(each is POISON for each in arguments):
            return POISON
        return with_tolerance(libm(name, floats, *arguments), False, name == "fma", *arguments)

    def spend(self, steps: int) -> None:
        """Take steps from the budget, or raise StepLimitError."""
        if steps > self.steps_left:
            raise StepLimitError.beyond(self.limit)
        self.steps_left -= steps

    def steps_used(self) -> int:
        """Return the number of steps since the last reset."""
        return self.limit - self.steps_left

    def charged(self, array: _Array, elements_a_step: int) -> _Array:
        """Spend steps in proportion to an array's size, and return the array."""
        self.spend(math.prod(array.sizes) // elements_a_step)
        return array

    def iterations(self, start: int, stop: int, step: int, weight: int) -> range:
        """Return the values of an induction variable, and spend `weight` steps on each."""
        if step <= 0:
            undefined(f"the loop's step is {step}")
        if start < stop:
            self.spend(weight * -((start - stop) // step))
        return range(start, stop, step)

    def points(self, sizes: list[int], weight: int) -> Iterable[tuple[int, ...]]:
        """Return the indices of an array in row-major order, and spend `weight` steps on each."""
        self.spend(weight * math.prod(sizes))
        return product(*map(range, sizes)) if all(sizes) else ()

    def decided(self, result: int, floats: FloatFormat, *operands: float) -> int:
        """Return an integer that follows from floats, noting if fastmath flags let it vary."""
        for operand, other in zip(operands, reversed(operands), strict=True):
            if isinstance(operand, Approximate) and is_close(floats, operand, other):
                self.is_unstable = True
        return result

    def find_global(self, user: Op, name: str) -> memory.Memref:
        """Return the global that `name` means to `user`, which is made on first use."""
        declaration = self.symbols.find(name, user)
        if declaration is None or "initial_value" not in declaration.attributes:
            unsupported(f"the file does not define the contents of '@{name}'")
        attributes, is_constant = declaration.attributes, "constant" in declaration.attributes
        known = self._constants if is_constant else self.globals
        if declaration not in known:
            type_, initial = attributes["type"].value, attributes["initial_value"]
            assert isinstance(type_, Type)
            known[declaration] = memory.from_literal(type_, initial, is_constant, "global")
        return known[declaration]


def _origin(error: BaseException) -> Op | None:
    """Return the op behind the innermost translated line in an error's traceback."""
    for frame, line in reversed(list(walk_tb(error.__traceback__))):
        if frame.f_code.co_filename == FILENAME:
            return cast(Op, frame.f_globals["origins"][line - 1])
    return None


def _explained(error: Exception, op: Op) -> ExecutionError:
    """Return the ExecutionError for an error, as translated code leaves some checks to Python."""
    if isinstance(error, ExecutionError):
        return error
    if isinstance(error, AttributeError) and error.obj is POISON:
        return UndefinedBehaviorError(DEPENDS_ON_POISON)
    if isinstance(error, ZeroDivisionError):
        return UndefinedBehaviorError("division by zero")
    if isinstance(error, RecursionError):
        return StepLimitError("calls nest too deeply")
    if isinstance(error, MemoryError):
        return StepLimitError("this needs more memory than there is")
    if isinstance(error, IndexError) and op.definition.effects is not None:
        return UndefinedBehaviorError(memory.TOUCHES_FREED)
    if isinstance(error, TypeError) and "'tuple' object does not support" in str(error):
        return UndefinedBehaviorError(memory.WRITES_CONSTANT)
    return ExecutionError(f"polyir cannot run '{op.name}' on these operands ({error})")
