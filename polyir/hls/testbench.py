"""A `main` that calls functions on the interpreter's inputs, and expects its results."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

from polyir.affine.expr import constant
from polyir.analysis.values.assumptions import Assumptions
from polyir.codegen.arrays import CArray, Held
from polyir.codegen.functions import call
from polyir.codegen.numbers import SINGLE, Number, Scalar, literal
from polyir.codegen.pragma_hook import PragmaHook
from polyir.codegen.unit import TranslationUnit, placed_at
from polyir.codegen.writer import CWriter
from polyir.compare.check.given import GivenInputs, only_function
from polyir.compare.check.inputs import Inputs, Trial
from polyir.dialects.func.ops import signature_of
from polyir.execute.engine import Engine
from polyir.execute.errors import ExecutionError, StepLimitError
from polyir.execute.interpreter.machine import Machine
from polyir.execute.interpreter.memory import Memref, Tensor, duplicates, row_major
from polyir.execute.interpreter.packed import unpack
from polyir.hls.data_tables import DataFiles, Tables, defined_in
from polyir.hls.stream_tests import StreamUnderTest, tame_streams
from polyir.ir.core import Op
from polyir.ir.literals import signed
from polyir.ir.symbols import symbol_name
from polyir.ir.types import INDEX_KIND, INTEGER, Type, stream_in, unwrapped
from polyir.support.errors import ArgumentValueError

_MAX_RUNS = 8  # This many runs test one function.
_MAX_TRIALS = 120
_MAX_STEPS = 500_000_000  # One run may take this many.
_ENOUGH_STEPS = 200_000
_ENOUGH_ELEMENTS = 4_000
_TAME_TRIALS = 6
# Elements from these ranges serve as subscripts or divisors, where arbitrary ones do not.
_TAME_RANGES = (range(8), range(1, 4), range(2), range(1, 2), range(1))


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
        if tame is not None:
            _tame(arguments, inputs.types, tame)
        state = machine.globals
        machine.reset(_MAX_STEPS if not count else 10 * _ENOUGH_STEPS)
        machine.globals = dict(zip(state, duplicates([*state.values()]), strict=True))
        try:
            run = _call(machine, function, arguments)
        except ExecutionError as error:
            failure, machine.globals = failure or error, state
            if isinstance(error, StepLimitError):
                break
            continue
        yield run
        count, steps = count + 1, steps + machine.steps_used()
        if count == _MAX_RUNS or steps > _ENOUGH_STEPS or count * inputs.size > _ENOUGH_ELEMENTS:
            break
    if not count:
        cause = f"; one gave: {str(failure).splitlines()[0]}" if failure else ""
        raise ExecutionError(f"polyir found no input to test @{symbol_name(function)} on{cause}")


def _given_run(unit: TranslationUnit, machine: Machine, inputs: GivenInputs) -> _Run:
    arguments, numbers = inputs.values(Trial(0, {}, {}, False)), dict[int, Number]()
    for position, value in enumerate(arguments):
        if isinstance(value, Memref):
            number = unit.number(inputs.types[position], (inputs.function, "itypes", position))
            if numbers.setdefault(id(value.data), number) != number:
                raise ArgumentValueError("inputs that overlap must have the same type in C++")
    machine.reset(_MAX_STEPS)
    return _call(machine, inputs.function, arguments)


def _call(machine: Machine, function: Op, arguments: list[Any]) -> _Run:
    lists = [_storage(each) for each in arguments if isinstance(each, Memref | Tensor)]
    initial = {id(each): list(each) for each in lists}
    homes = [(each, each.data) for each in arguments if isinstance(each, Memref)]
    results = machine.run(function, arguments)
    unpack([*arguments, *results, *machine.globals.values()])
    for memref, data in [(memref, data) for memref, data in homes if memref.data is not data]:
        data[:], memref.data = memref.data, data  # A compiled run has moved its elements.
    return _Run(arguments, initial, results, {k: v.items() for k, v in machine.globals.items()})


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

    def __init__(self, w: CWriter, label: str, files: DataFiles | None) -> None:
        self._w, self._label, self._tables = w, label, Tables(w.code, files)

    def filled(self, wish: str, items: Sequence[Any], element: Number) -> str:
        """Declare an array that holds `items`, and return its name."""
        code, table = self._w.code, self._tables.numbers(wish, items, element, True)
        name = code.names.fresh(wish)
        code.say(f"static {element} {name}[{max(len(items), 1)}];")
        code.say(f"polyir::fill({name}, {len(items)}, {table});")
        return name

    def expect(self, what: str, pointer: str, items: Sequence[Any], element: Number) -> None:
        """Write a check that the elements at `pointer` are `items`, wherever those are defined."""
        defined = defined_in(items)
        if defined.any() and element.is_bf16:  # Its array holds bits, so it is widened first.
            code, count = self._w.code, len(items)
            name, k = code.names.fresh("widened"), code.names.fresh("k")
            code.say(f"static float {name}[{count}];")
            with code.block(f"for (long {k} = 0; {k} < {count}; ++{k})"):
                code.say(f"{name}[{k}] = polyir::from_bf16(({pointer})[{k}]);")
            self.expect(what, name, items, SINGLE)
        elif defined.any():
            table = self._tables.numbers(what, items, element, False)
            rest = f"{len(items)}, {table}, {self._tables.marks(what, defined)}"
            test = f'polyir::differs("{self._label}: {what}", {pointer}, {rest})'
            self._w.code.say(f"polyir_failures += {test};")


def _flat(array: CArray) -> str:
    return f"({array.element} *){array.name}"


def _write_run(
    w: CWriter, function: Op, run: _Run, run_writer: _RunWriter, sees_globals: bool
) -> None:
    arguments, signature = list[Held](), signature_of(function)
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
    unit: TranslationUnit,
    root: Op,
    functions: Sequence[Op],
    is_apart: bool,
    given: Any = None,
    files: DataFiles | None = None,
) -> str:
    """Return a `main` that tests the functions.

    One that `is_apart`, in a file of its own, also serves co-simulation, which allows no
    overlapping arrays and hides globals. `given` are the user's arguments, and `files` takes
    the large tables.
    """
    noalias = unit.noalias or is_apart
    inputs = None if given is None else GivenInputs(only_function(functions), given, noalias)
    machine = Machine(root) if inputs is None else Engine(root)  # Real inputs may be large.
    texts, names = list[str](), list[str]()
    for function in functions:
        w = CWriter(unit, function, PragmaHook(), {})
        kernel = unit.function_names[function]
        names.append(unit.names.fresh("check_" + kernel))
        with placed_at(function), w.code.block(f"static int {names[-1]}()"):
            w.code.say("int polyir_failures = 0;")
            runs = (
                _runs(unit, machine, root, function, noalias)
                if inputs is None
                else [_given_run(unit, machine, inputs)]
            )
            for number, run in enumerate(runs):
                with w.code.block(""):
                    run_writer = _RunWriter(w, f"{kernel}, run {number}", files)
                    _write_run(w, function, run, run_writer, not is_apart)
            w.code.say("return polyir_failures;")
        texts.append(w.code.text())
    calls = "".join([f"  failures += {name}();\n" for name in names])
    verdict = '  std::puts(failures ? "FAIL" : "PASS");\n  return failures ? 1 : 0;\n'
    return "\n".join([*texts, f"int main() {{\n  int failures = 0;\n{calls}{verdict}}}\n"])
