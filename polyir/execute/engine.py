"""Runs each call on the interpreter or as a compiled program, whichever ends sooner."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Final

from polyir.execute.errors import NativeFaultError, NotNativeError, StepLimitError
from polyir.execute.interpreter.channels import fed_streams
from polyir.execute.interpreter.machine import Machine
from polyir.execute.interpreter.memory import Memref
from polyir.ir.core import Block, Op
from polyir.ir.symbols import Symbols, callee_name, is_defined_function
from polyir.ir.traits import CALL, CONDITIONAL
from polyir.support.errors import UnknownNameError

if TYPE_CHECKING:
    from polyir.execute.native.program import NativeProgram

AUTO, INTERPRETER, NATIVE = ENGINES = "auto", "interpreter", "native"
_BUILD_STEPS: Final = 1_000_000  # The interpreter takes these while a small program compiles,
_START_STEPS: Final = 30_000  # and these while one starts.
_STEPS_A_STREAM_OP: Final = 15  # The interpreter is so much slower at these.
_STEPS_AN_OP: Final = 2_000  # Each op makes a build this much longer.


def known_engine(name: str) -> str:
    """Return the name, which must be that of an engine."""
    if name not in ENGINES:
        raise UnknownNameError(f"unknown engine '{name}'; the engines are {', '.join(ENGINES)}")
    return name


class Engine(Machine):
    """A machine that may compile. `choice` is one of ENGINES.

    A compiled run may take `stretch` steps for each one that is left, and is charged one for every
    `discount`. A function is expected to run `repeats` times. `compiled_runs` counts the runs that
    needed no help from the interpreter.
    """

    def __init__(
        self, root: Op, choice: str = AUTO, visited: dict[Block, bool] | None = None
    ) -> None:
        super().__init__(root, visited=visited)
        self.choice, self.stretch, self.discount, self.repeats = choice, 1, 1, 1
        self.compiled_runs = 0
        self._root = root
        self._programs: dict[Op, NativeProgram | NotNativeError] = {}
        self._interpreted = Counter[Op]()
        self._sizes: dict[Op, tuple[int, int]] = {}

    def run(self, function: Op, arguments: Sequence[Any]) -> list[Any]:
        """Return a function's results. An ExecutionError cites the op at fault."""
        if self.choice == INTERPRETER or not is_defined_function(function):
            return self._interpret(function, arguments)
        if self.choice == AUTO:
            if isinstance(self._programs.get(function), NotNativeError):
                return self._interpret(function, arguments)
            results = self._interpret_if_short(function, arguments)
            if results is not None:
                return results
        program = self._program(function)
        if not isinstance(program, NotNativeError):
            try:
                return self._run_compiled(program, arguments)
            except NativeFaultError as error:
                if self.choice == NATIVE:
                    raise
                self._programs[function] = error
            except NotNativeError:
                pass
        elif self.choice == NATIVE:
            raise program
        return self._interpret(function, arguments)

    def _interpret(self, function: Op, arguments: Sequence[Any]) -> list[Any]:
        if any(isinstance(each, Memref) and type(each.data) is not list for each in arguments):
            from polyir.execute.interpreter.packed import unpack

            unpack(arguments)
        before = self.steps_left
        try:
            return super().run(function, arguments)
        finally:
            self._interpreted[function] += before - self.steps_left

    def _interpret_if_short(self, function: Op, arguments: Sequence[Any]) -> list[Any] | None:
        """Return the results, or None, with nothing changed, if compiling is the quicker way."""
        if function not in self._sizes:
            self._sizes[function] = _size_and_least_steps(function, self.symbols)
        ops, least = self._sizes[function]
        build = 0 if function in self._programs else _BUILD_STEPS + _STEPS_AN_OP * ops
        allowance, left = max(build - self._interpreted[function], _START_STEPS), self.steps_left
        if left <= allowance:
            return self._interpret(function, arguments)
        if least * (self.repeats if build else 1) > allowance:
            return None
        variables, printed = dict(self.globals), len(self.printed)
        arrays = [each for each in (*arguments, *variables.values()) if isinstance(each, Memref)]
        homes = [(each, each.data) for each in arrays]
        copies = {id(data): (data, data.copy()) for _, data in homes if type(data) is list}
        self.steps_left = allowance
        try:
            return self._interpret(function, arguments)
        except StepLimitError:
            for data, copy in copies.values():
                data[:] = copy
            for memref, data in homes:
                memref.data = data
            for stream in [each for argument in arguments for each in fed_streams(argument)]:
                stream.rewind()
            self.globals, self.steps_left = variables, allowance
            del self.printed[printed:]
            return None
        finally:
            self.steps_left += left - allowance

    def _program(self, function: Op) -> NativeProgram | NotNativeError:
        if function not in self._programs:
            from polyir.execute.native.program import NativeProgram

            try:
                self._programs[function] = NativeProgram(self._root, function)
            except NotNativeError as error:
                self._programs[function] = error
        return self._programs[function]

    def _run_compiled(self, program: NativeProgram, arguments: Sequence[Any]) -> list[Any]:
        try:
            results = program.run(self, arguments, self.steps_left * self.stretch)
        except NotNativeError:
            raise
        except Exception:
            self._account_for(program)
            raise
        self._account_for(program)
        return results

    def _account_for(self, program: NativeProgram) -> None:
        self.compiled_runs += 1
        self.steps_left -= min(-(-program.steps // self.discount), self.steps_left)
        for block in program.blocks:
            if is_defined_function(block.parent.parent):
                self.entered.add(block.parent.parent)
            if self._visited is not None:
                self._visited[block] = True


def _size_and_least_steps(function: Op, symbols: Symbols) -> tuple[int, int]:
    """Return how many ops a function reaches, and the steps that its constant loops are worth."""
    runs, order, ops, steps = Counter({function: 1}), [function], 0, 0
    for each in order:  # The list grows as we go.
        pending = [(block, runs[each]) for block in each.blocks()]
        while pending:
            block, times = pending.pop()
            streamed = sum([op.stream_access() is not None for op in block.ops()])
            ops += len(block.ops())
            steps += times * (len(block.ops()) + _STEPS_A_STREAM_OP * streamed)
            for op in block.ops():
                callee = symbols.find(callee_name(op), op) if op.has(CALL) else None
                if callee is not None:
                    order += [] if callee in runs else [callee]
                    runs[callee] += times
                inner = 0 if op.has(CONDITIONAL) else times * _constant_trips(op)
                pending += [(body, inner) for body in op.blocks()]
    return ops, steps


def _constant_trips(op: Op) -> int:
    roles, trips = op.loop(), 1
    for lower, upper, step in (
        zip(roles.lower, roles.upper, roles.steps, strict=True) if roles else ()
    ):
        starts, ends = lower.attribute.expressions(), upper.attribute.expressions()
        if isinstance(step, int) and not any(each.atoms for each in (*starts, *ends)):
            length = min([each.constant for each in ends]) - max([each.constant for each in starts])
            trips *= max(-(-length // step), 0)
    return trips
