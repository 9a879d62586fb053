"""A `main` that calls functions on the interpreter's inputs, and expects its results."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

from polyir.affine.expr import constant
from polyir.analysis.values.assumptions import Assumptions
from polyir.codegen.arrays import CArray, Held
from polyir.codegen.functions import call
from polyir.codegen.numbers import DOUBLE, LONG, SINGLE, Number, Scalar, literal
from polyir.codegen.pragma_hook import PragmaHook
from polyir.codegen.unit import TranslationUnit, initialiser, placed_at
from polyir.codegen.writer import CWriter
from polyir.compare.check.inputs import Inputs, Trial
from polyir.dialects.func.ops import signature_of
from polyir.execute.errors import ExecutionError, StepLimitError
from polyir.execute.interpreter.machine import Machine
from polyir.execute.interpreter.memory import Memref, Tensor, duplicates, row_major
from polyir.execute.interpreter.scalars import POISON
from polyir.hls.stream_tests import StreamUnderTest, tame_streams
from polyir.ir.core import Op
from polyir.ir.literals import signed
from polyir.ir.symbols import symbol_name
from polyir.ir.types import INDEX_KIND, INTEGER, Type, stream_in, unwrapped

_MAX_RUNS = 8  # This many runs test one function.
_MAX_TRIALS = 120
_MAX_STEPS = 500_000_000  # One run may take this many.
_ENOUGH_STEPS = 200_000
_ENOUGH_ELEMENTS = 4_000
_TAME_TRIALS = 6
# Elements from these ranges serve as subscripts or divisors, where arbitrary ones do not.
_TAME_RANGES = (range(8), range(1, 4), range(2), range(1, 2), range(1))
_TILE = 4099  # A large input repeats with this period.


class _Run(NamedTuple):
    """One call in the interpreter, which the testbench repeats."""

    arguments: list[Any]  # These are as the call left them.
    initial: dict[int, list[Any]]  # This is what each storage list held before, by its id.
    results: list[Any]
    globals: dict[Op, list[Any]]


def _storage(value: Any) -> Any:
    return value.data if isinstance(value, Memref) else value.items


def _runs(
    unit: TranslationUnit, machine: Machine, root: Op, function: Op, noalias: bool
) -> Iterator[_Run]:
    """Yield runs on inputs for which the function is defined. As in C++, globals persist."""
    inputs = Inputs((function, function), [function, *unit.reached_from(function)], noalias, 0)
    failure, count, steps = None, 0, 0
    trials = list(inputs.trials(_MAX_TRIALS, Assumptions((), root)))
    attempts: list[tuple[range | None, Trial]] = [(None, trial) for trial in trials]
    attempts += product(_TAME_RANGES, trials[:_TAME_TRIALS])
    used: range | None = None
    for tame, trial in attempts:
        if count and tame != used:
            break
        used = tame
        holders = [(inputs.types[k], (function, "itypes", k)) for k in range(len(inputs.types))]
        numbers = [stream_in(holder[0]) or unit.number(*holder) for holder in holders]
        if any(abs(value) >> 20 for value in trial.integers.values()) or any(
            numbers[one] != numbers[other] for one, (other, _) in trial.overlaps.items()
        ):
            continue
        arguments = inputs.values(trial)
        lists = [_storage(each) for each in arguments if isinstance(each, Memref | Tensor)]
        if tame is not None:
            _tame(arguments, inputs.types, tame)
        initial, state = {id(each): list(each) for each in lists}, machine.globals
        machine.reset(_MAX_STEPS if not count else 10 * _ENOUGH_STEPS)
        machine.globals = dict(zip(state, duplicates([*state.values()]), strict=True))
        try:
            results = machine.run(function, arguments)
        except ExecutionError as error:
            failure, machine.globals = failure or error, state
            if isinstance(error, StepLimitError):
                break
            continue
        yield _Run(arguments, initial, results, {k: v.items() for k, v in machine.globals.items()})
        count, steps = count + 1, steps + machine.steps_used()
        if count == _MAX_RUNS or steps > _ENOUGH_STEPS or count * inputs.size > _ENOUGH_ELEMENTS:
            break
    if not count:
        cause = f"; one gave: {str(failure).splitlines()[0]}" if failure else ""
        raise ExecutionError(f"polyir found no input to test @{symbol_name(function)} on{cause}")


def _tame(arguments: list[Any], types: Sequence[Type], span: range) -> None:
    """Bring the elements of the integer arrays into `span`."""
    for value, type_ in zip(arguments, types, strict=True):
        if stream_in(type_) is not None:
            tame_streams(value, type_, span)
        elif type_.element is not None and type_.element.kind & (INTEGER | INDEX_KIND):
            items = _storage(value)
            items[:] = [signed(span[item % len(span)], type_.element.width) for item in items]


class _RunWriter:
    """Writes the inputs and the checks of one run, as tables of the plainest type that fits."""

    def __init__(self, w: CWriter, label: str) -> None:
        self._w, self._label = w, label
        self._tables: dict[str, str] = {}

    def _table(self, items: Sequence[Any], element: Number, is_input: bool) -> str:
        number = LONG if element.is_ap_int and element.width < 64 else element
        number = DOUBLE if element.is_float and not is_input else number
        values = [0 if _is_undefined(item) else item for item in items] or [0]
        if not element.is_float:
            values = [literal(value, element).known for value in values]
        if all(repr(values[k]) == repr(values[k - _TILE]) for k in range(_TILE, len(values))):
            values = values[:_TILE]
        if number == DOUBLE and not is_input:
            values = [math.nan if value != value else float(value) for value in values]
        text = f"[{len(values)}] = {initialiser(values, number, [len(values)])}"
        if f"{number}{text}" not in self._tables:
            name = self._w.code.names.fresh("given" if is_input else "expected")
            self._w.code.say(f"static const {number} {name}{text};")
            self._tables[f"{number}{text}"] = name
        return self._tables[f"{number}{text}"]

    def filled(self, wish: str, items: Sequence[Any], element: Number) -> str:
        """Declare an array that holds `items`, and return its name."""
        code, table = self._w.code, self._table(items, element, True)
        name = code.names.fresh(wish)
        code.say(f"static {element} {name}[{max(len(items), 1)}];")
        code.say(f"polyir::fill({name}, {len(items)}, {table});")
        return name

    def expect(self, what: str, pointer: str, items: Sequence[Any], element: Number) -> None:
        """Write a check that the elements at `pointer` are `items`, wherever those are defined."""
        marks = "".join(["0" if _is_undefined(item) else "1" for item in items])
        if "1" in marks and element.is_bf16:  # Its array holds bits, so it is widened first.
            code, count = self._w.code, len(items)
            name, k = code.names.fresh("widened"), code.names.fresh("k")
            code.say(f"static float {name}[{count}];")
            with code.block(f"for (long {k} = 0; {k} < {count}; ++{k})"):
                code.say(f"{name}[{k}] = polyir::from_bf16(({pointer})[{k}]);")
            self.expect(what, name, items, SINGLE)
        elif "1" in marks:
            table, defined = self._table(items, element, False), f'"{marks}"'
            rest = f"{len(items)}, {table}, {defined if '0' in marks else 'nullptr'}"
            test = f'polyir::differs("{self._label}: {what}", {pointer}, {rest})'
            self._w.code.say(f"polyir_failures += {test};")


def _is_undefined(item: Any) -> bool:
    return item is None or item is POISON


def _flat(array: CArray) -> str:
    return f"({array.element} *){array.name}"


def _write_run(w: CWriter, function: Op, run: _Run, label: str, sees_globals: bool) -> None:
    run_writer, arguments, signature = _RunWriter(w, label), list[Held](), signature_of(function)
    stores: dict[int, tuple[str, Any, Number]] = {}
    streams: list[StreamUnderTest] = []
    for position, value in enumerate(run.arguments):
        if stream_in(signature.inputs[position]) is not None:
            streams.append(StreamUnderTest(w, function.entry().arguments[position], value))
            arguments.append(streams[-1].fed(run_writer.filled))
            continue
        number = w.unit.number(
            unwrapped(signature.inputs[position]), (function, "itypes", position)
        )
        if not isinstance(value, Memref | Tensor):
            arguments.append(literal(value, number))
            continue
        data = _storage(value)
        if id(data) not in stores:
            wish = function.regions[0].blocks[0].arguments[position].name
            stores[id(data)] = run_writer.filled(wish, run.initial[id(data)], number), data, number
        offset = value.offset if isinstance(value, Memref) else 0
        strides = value.strides if isinstance(value, Memref) else row_major(value.sizes)
        sizes, steps = [constant(n) for n in value.sizes], [constant(n) for n in strides]
        arguments.append(CArray(stores[id(data)][0], number, (), sizes, constant(offset), steps))
    results = call(w, function, arguments, [f"result{k}" for k in range(len(run.results))])
    for stream in streams:
        stream.check(run_writer.expect)
    for name, data, number in stores.values():
        run_writer.expect(name, name, data, number)
    for held, value in zip(results, run.results, strict=True):
        if isinstance(held, Scalar):
            run_writer.expect(held.code, "&" + held.code, [value], held.number)
        elif isinstance(held, CArray):
            items = value.items() if isinstance(value, Memref) else value.items
            if len(held.dims) == 1 and held.axes is None and held.sizes:  # It is strided.
                items = _spread(held, items)
            run_writer.expect(held.name, _flat(held), items, held.element)
    for declaration, items in run.globals.items() if sees_globals else ():
        array = w.unit.globals[declaration]
        run_writer.expect(array.name, _flat(array), items, array.element)


def _spread(array: CArray, items: list[Any]) -> list[Any]:
    sizes, strides = [n.constant for n in array.sizes], [n.constant for n in array.strides]
    addresses = Memref(None, 0, array.offset.constant, sizes, strides).addresses()
    found = dict(zip(addresses, items, strict=True))
    return [found.get(address) for address in range(array.dims[0])]


def write_testbench(
    unit: TranslationUnit, root: Op, functions: Sequence[Op], is_apart: bool
) -> str:
    """Return a `main` that tests the functions.

    One that `is_apart`, in a file of its own, also serves co-simulation, which allows no
    overlapping arrays and hides globals.
    """
    machine, texts, names = Machine(root), list[str](), list[str]()
    for function in functions:
        w = CWriter(unit, function, PragmaHook(), {})
        kernel = unit.function_names[function]
        names.append(unit.names.fresh("check_" + kernel))
        with placed_at(function), w.code.block(f"static int {names[-1]}()"):
            w.code.say("int polyir_failures = 0;")
            runs = _runs(unit, machine, root, function, unit.noalias or is_apart)
            for number, run in enumerate(runs):
                with w.code.block(""):
                    _write_run(w, function, run, f"{kernel}, run {number}", not is_apart)
            w.code.say("return polyir_failures;")
        texts.append(w.code.text())
    calls = "".join([f"  failures += {name}();\n" for name in names])
    verdict = '  std::puts(failures ? "FAIL" : "PASS");\n  return failures ? 1 : 0;\n'
    return "\n".join([*texts, f"int main() {{\n  int failures = 0;\n{calls}{verdict}}}\n"])
