"""A function as a compiled program, which takes and gives the interpreter's values."""

from __future__ import annotations

import math
import subprocess
from collections.abc import Sequence
from importlib.resources import files
from typing import Any, NamedTuple, NoReturn

from polyir.affine.expr import ZERO, Expr
from polyir.analysis.memory.aliasing import RootKind
from polyir.codegen.arrays import laid_out, named_parts, stream_of
from polyir.codegen.c99.spelling import c_file
from polyir.codegen.functions import is_returned, write_functions
from polyir.codegen.numbers import CannotEmitError, Number
from polyir.codegen.pragma_hook import PragmaHook
from polyir.codegen.source_file import parts_of
from polyir.codegen.unit import placed_at
from polyir.dialects.func.ops import signature_of
from polyir.dialects.memref.ops import MEMREF_GET_GLOBAL
from polyir.execute.errors import ExecutionError, NativeFaultError, NotNativeError, StepLimitError
from polyir.execute.interpreter import memory
from polyir.execute.interpreter.channels import FedStream, number_type_in
from polyir.execute.interpreter.machine import Machine
from polyir.execute.interpreter.memory import Memref, Tensor
from polyir.execute.interpreter.packed import Packed, packed_dtype
from polyir.execute.native.arena import ArenaImage
from polyir.execute.native.building import built, c_compiler
from polyir.execute.native.checks import CHECKED_RULES
from polyir.execute.native.layout import NO_ROOM, Word, definitions
from polyir.execute.native.streams import StreamParameter
from polyir.execute.native.unit import Datum, NativeUnit
from polyir.execute.native.writer import CheckedWriter, OutOfStepsError
from polyir.ir.core import Block, Op, Value
from polyir.ir.symbols import symbol_name
from polyir.ir.traits import CALL
from polyir.ir.types import MEMREF, Type, unwrapped
from polyir.ir.verify import text_of
from polyir.support.children import child_process
from polyir.support.errors import ParseError, PolyirError


class _ArenaEntry(NamedTuple):
    """A parameter or a result. `word` has its place, and those after it the dynamic `parts`."""

    type: Type
    number: Number
    word: int
    parts: list[str]
    offset: int  # This is the offset that the type fixes.


class NativeProgram:
    """One function, compiled. Making it raises NotNativeError if it cannot be.

    After a run, `steps` has the number that it took, and `blocks` those that it entered.
    """

    def __init__(self, root: Op, function: Op) -> None:
        c_compiler()
        self._function, self._constants = function, dict[Op, Packed]()
        self.steps, self.blocks = 0, list[Block]()
        self._stream_count = 0
        try:
            self._unit = NativeUnit(root, function)
            self.source = self._write()
        except ParseError as error:
            refusal = NotNativeError(error.message.replace("cannot emit", "cannot compile"))
            place = (error.filename, error.line, error.column, error.excerpt)
            refusal._place(ParseError(refusal.message, *place))
            raise refusal from None
        except PolyirError as error:
            raise NotNativeError(str(error)) from None
        self._program = built(self.source)

    def _write(self) -> str:
        unit, function, signature = self._unit, self._function, signature_of(self._function)
        with placed_at(function):
            self._inputs = [self._parameter(t, k) for k, t in enumerate(signature.inputs)]
            self._outputs = [self._slot(t, "otypes", k) for k, t in enumerate(signature.outputs)]
            self._returned_arguments = self._find_returned_arguments()
        defined = [each for each in unit.functions if each in unit.reached and each.body()]
        writers = [
            CheckedWriter(unit, each, PragmaHook(), CHECKED_RULES, False) for each in defined
        ]
        code = write_functions(writers, None) + self._entry_code()
        start, end = parts_of(files("polyir.execute.native") / "runtime.h").values()
        return (
            c_file(definitions(unit.words, self._stream_count) + start + "\n" + code) + "\n" + end
        )

    def _parameter(self, type_: Type, position: int) -> _ArenaEntry | StreamParameter:
        held = stream_of("", unwrapped(type_), True)
        if held is None:
            return self._slot(type_, "itypes", position)
        if packed_dtype(number_type_in(unwrapped(type_))) is None:
            raise CannotEmitError(f"a compiled program cannot be given a {type_}")
        parameter = StreamParameter(self._unit, unwrapped(type_), held, self._stream_count)
        self._stream_count += parameter.count
        return parameter

    def _slot(self, type_: Type, side: str, position: int) -> _ArenaEntry:
        unit, type_, parts = self._unit, unwrapped(type_), list[str]()
        if stream_of("", type_) is not None:
            raise CannotEmitError("a compiled program cannot return a stream")
        number, offset = unit.number(type_, (self._function, side, position)), 0
        if packed_dtype(type_.element or type_) is None:
            raise CannotEmitError(f"a compiled program cannot be given a {type_}")

        def unknown(part: str) -> Expr:
            parts.append(part)
            return ZERO

        if type_.element is not None:
            offset = laid_out("", number, type_, unknown).offset.constant
        word, *_ = [unit.new_word() for _ in range(1 + len(parts))]
        return _ArenaEntry(type_, number, word, parts, offset)

    def _find_returned_arguments(self) -> dict[int, int]:
        """Return the argument that each result is. Any other memref must be an array of its own."""
        entry, found, seen = self._function.entry(), dict[int, int](), set[object]()
        for position, value in enumerate(entry.yielded()):
            if value.type.kind == MEMREF and value in entry.arguments:
                found[position] = entry.arguments.index(value)
            elif value.type.kind == MEMREF:
                root = self._unit.aliasing.root_of(value)
                if root in seen or not (root.kind == RootKind.LOCAL or _is_call_result(root.value)):
                    raise CannotEmitError(f"the result {value.name} may be a part of another array")
                seen.add(root)
        return found

    def _entry_code(self) -> str:
        def place(word: int) -> str:
            return f"(void *)(polyir_arena + polyir_words[{word}])"

        arguments: list[str] = []
        for slot in self._inputs:
            if isinstance(slot, StreamParameter):
                arguments.append(slot.opening_code())
                continue
            arguments.append(f"*({slot.number} *)" * (slot.type.element is None) + place(slot.word))
            arguments += [f"polyir_words[{slot.word + 1 + k}]" for k in range(len(slot.parts))]
        target = ""
        if is_returned([slot.type for slot in self._outputs]):
            target = f"*({self._outputs[0].number} *){place(self._outputs[0].word)} = "
        else:
            arguments += [place(slot.word) for slot in self._outputs]
        lines = [f"{datum.array.name} = {place(datum.word)}" for datum in self._unit.data]
        lines.append(f"{target}{self._unit.function_names[self._function]}({', '.join(arguments)})")
        return (
            "\nstatic void polyir_enter(void) {\n" + "".join([f"  {s};\n" for s in lines]) + "}\n"
        )

    def run(self, machine: Machine, arguments: Sequence[Any], steps: int) -> list[Any]:
        """Return the function's results, and update its arguments and the machine's globals.

        The arguments' memory comes back packed. After an error, nothing has changed.
        """
        self.steps, self.blocks = 0, []
        image, before = ArenaImage(self._unit.words, self._stream_count), dict(machine.globals)
        fed: dict[StreamParameter, list[FedStream]] = {}
        try:
            for slot, value in zip(self._inputs, arguments, strict=True):
                if isinstance(slot, StreamParameter):
                    fed[slot] = slot.add_to(image, value)
                else:
                    _add_argument(image, slot, value)
            image.mark(Word.TRACKED)
            results = [_add_result(image, slot) for slot in self._outputs]
            variables = self._add_data(image, machine)
        except ExecutionError as error:
            raise NotNativeError(error.message) from None
        finally:
            machine.globals = before  # A global that the run does not reach is not made.
        self._execute(image, steps)
        used = self._used_globals()
        variables = {op: memref for op, memref in variables.items() if op in used or op in before}
        image.update(
            [*[a for a in arguments if isinstance(a, Memref)], *results], variables.values()
        )
        machine.globals.update(variables)
        for parameter, streams in fed.items():
            parameter.update(streams, image.traffic)
        values = [
            _result(memref, slot.type) for memref, slot in zip(results, self._outputs, strict=True)
        ]
        for position, argument in self._returned_arguments.items():
            values[position] = arguments[argument]
        return values

    def _add_data(self, image: ArenaImage, machine: Machine) -> dict[Op, Memref]:
        """Add the globals and the constant buffers, and return the global variables."""
        variables, constants = dict[Op, Memref](), list[Datum]()
        for datum in self._unit.data:
            if datum.contents is not None or "constant" in datum.op.attributes:
                constants.append(datum)
                continue
            memref = variables[datum.op] = machine.find_global(datum.op, symbol_name(datum.op))
            if not memref.data and all(memref.sizes):
                raise NotNativeError("a global was freed")
            image.add(datum.word, memref, memory.element_type(datum.type), datum.array.element, 0)
        image.mark(Word.CONSTANTS)
        for datum in constants:
            element = memory.element_type(datum.type)
            if datum.op not in self._constants:
                if datum.contents is None:
                    made = machine.find_global(datum.op, symbol_name(datum.op))
                else:
                    made = memory.from_literal(datum.type, datum.contents, True, "buffer")
                self._constants[datum.op] = Packed.of(made.data, element).as_constant()
            whole = Memref(self._constants[datum.op], 0, 0, (), ())
            image.add(datum.word, whole, element, datum.array.element, 0)
        image.mark(Word.END)
        return variables

    def _used_globals(self) -> set[Op | None]:
        users = [op for b in self.blocks for op in b.ops() if op.definition is MEMREF_GET_GLOBAL]
        return {self._unit.symbols.find(text_of(op, "name"), op) for op in users}

    def _execute(self, image: ArenaImage, steps: int) -> None:
        steps = image.words[Word.STEPS] = min(max(steps, 0), (1 << 63) - 1)
        if not self._program.exists():  # The cache was pruned or emptied meanwhile.
            self._program = built(self.source)
        pipe = subprocess.PIPE
        try:
            with child_process(
                (str(self._program),), stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
            ) as process:
                if not image.exchange(process):
                    status = process.wait()
                    how = f"signal {-status}" if status < 0 else f"status {status}"
                    raise NativeFaultError(f"the compiled program ended with {how}")
        except OSError as error:
            raise NativeFaultError(f"the compiled program cannot start: {error.strerror}") from None
        words = image.words.tolist()
        self.steps = steps - words[Word.STEPS]
        self.blocks = [block for block, word in self._unit.block_words.items() if words[word]]
        if words[Word.SITE]:
            self._raise(words[Word.SITE], words[Word.FIRST_DETAIL : Word.FIRST_FREE], steps)

    def _raise(self, site: int, details: list[int], steps: int) -> NoReturn:
        if site == NO_ROOM:
            raise NotNativeError("the compiled program has too little memory, or too few inputs")
        op, raiser = self._unit.sites[site - 1]
        try:
            raiser(details)
        except OutOfStepsError:
            failure: ExecutionError = StepLimitError.beyond(steps)
        except ExecutionError as error:
            failure = error
        failure._place(op.location().error(failure.message))
        raise failure from None


def _is_call_result(value: Value | None) -> bool:
    """The emitter refuses a function that returns its caller any array but a new one."""
    return value is not None and value.op is not None and value.op.has(CALL)


def _add_argument(image: ArenaImage, slot: _ArenaEntry, value: Any) -> None:
    if isinstance(value, Tensor):
        value = Memref(value.items, 0, 0, value.sizes, memory.row_major(value.sizes))
    elif not isinstance(value, Memref):
        value = Memref([value], 0, 0, (), ())
    if not len(value.data) and math.prod(value.sizes):
        raise NotNativeError("an argument was freed")
    known = named_parts(value.offset - value.base, value.sizes, value.strides)
    offset = known["offset"] if "offset" in slot.parts else slot.offset
    image.add(slot.word, value, slot.type.element or slot.type, slot.number, offset)
    for position, part in enumerate(slot.parts, slot.word + 1):
        image.words[position] = known[part]


def _add_result(image: ArenaImage, slot: _ArenaEntry) -> Memref:
    element = slot.type.element or slot.type
    made = memory.allocate(slot.type, ())
    made.data = Packed.zeros(len(made.data), element)
    image.add(slot.word, made, element, slot.number, slot.offset)
    return made


def _result(memref: Memref, type_: Type) -> Any:
    if type_.kind == MEMREF:
        return memref
    return memref.data[0] if type_.element is None else Tensor(memref.sizes, list(memref.data))
