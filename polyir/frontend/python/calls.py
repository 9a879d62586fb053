"""Builds a kernel's calls to other kernels, and to its streams."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from polyir.dialects.directives.loops import Directives
from polyir.dialects.func import build as func
from polyir.dialects.streams import build as streams
from polyir.dialects.streams.build import DEFAULT_DEPTH
from polyir.frontend.builder import TypedBuilder
from polyir.frontend.errors import TranslationError
from polyir.frontend.functions import ir_types, sign_marks, values_of
from polyir.frontend.linking import Definition
from polyir.frontend.precision import CheckedArithmetic
from polyir.frontend.python.rows import Argument, taking_rows
from polyir.frontend.streams import StreamType
from polyir.frontend.types import ArrayType, ScalarType, index
from polyir.frontend.values import TypedMemref, TypedValue, describe, is_number
from polyir.ir.core import Op, Value
from polyir.ir.traits import CALL
from polyir.ir.types import stream_in
from polyir.support.errors import ArgumentTypeError


@dataclass(frozen=True)
class Function:
    """A translated kernel.

    `written` names the parameters that it may store to or put to, and `drained` the streams that
    it may get from.
    """

    name: str
    definition: Definition
    parameters: dict[str, ScalarType | ArrayType]
    defaults: dict[str, Any]
    results: list[ScalarType | ArrayType]
    written: frozenset[str]
    drained: frozenset[str]


class KernelCalls:
    """Builds calls, and notes the arrays and the streams that the kernel writes and drains."""

    def __init__(self, out: TypedBuilder, checked: CheckedArithmetic) -> None:
        self._out, self._checked = out, checked
        self.written: set[Value] = set()
        self.drained: set[Value] = set()

    def kernel(self, function: Function, arguments: dict[str, Any]) -> Any:
        """Call a kernel, and return None, its result or a tuple."""
        out, passed = self._out, list[Argument]()
        for name, type_ in function.parameters.items():
            if isinstance(type_, ScalarType):
                passed.append(Argument(self._checked.convert(arguments[name], type_).value))
                continue
            array = self._array(function, name, type_, arguments[name])
            passed.append(Argument(array.value, self._leading(array)))
            if isinstance(arguments[name], TypedMemref) and passed[-1] in passed[:-1]:
                raise TranslationError(f"'{name}' overlaps another argument")
        definition, operands = taking_rows(function.definition, passed)
        symbol, types = out.reference(definition), function.results
        call = func.call(out.builder, symbol, operands, ir_types(types))
        numbers = out.results(call, [t.element if isinstance(t, ArrayType) else t for t in types])
        results = [
            TypedMemref(each.value, type_) if isinstance(type_, ArrayType) else each
            for each, type_ in zip(numbers, types, strict=True)
        ]
        return tuple(results) if len(results) > 1 else results[0] if results else None

    def _array(self, function: Function, name: str, type_: ArrayType, given: Any) -> TypedMemref:
        if isinstance(given, list | tuple | np.ndarray) and not isinstance(type_, StreamType):
            if name in function.written:
                raise TranslationError(f"'{name}' is written to, so it cannot be a constant")
            given = self._out.table(name, table_of(given), type_.element)
        if not isinstance(given, TypedMemref) or given.type != type_:
            raise TranslationError(f"'{name}' must be of type {type_}, not {describe(given)}")
        if name in function.written:
            self.written.add(given.value)
        if name in function.drained:
            self.drained.add(given.value)
        return given

    def _leading(self, array: TypedMemref) -> tuple[Value, ...]:
        return values_of(self._out.convert(each, index) for each in array.leading)

    def new_stream(self, name: str, type_: StreamType, is_in_loop: bool) -> TypedMemref:
        """Return an empty stream, or an array of them. One in a loop is new in each iteration."""
        out, marks = self._out, sign_marks(type_.element)
        if type_.depth != DEFAULT_DEPTH:
            marks |= streams.depth_attribute(type_.depth)
        builder = out.builder if is_in_loop else out.builder.at(out.body)
        return TypedMemref(streams.new(builder, type_.ir_type, marks, out.fresh(name)), type_)

    def get(self, given: Any) -> TypedValue:
        """Take the oldest item out of a stream."""
        stream = _one_stream(given, "get")
        self.drained.add(stream.value)
        item, leading = stream.type.element, self._leading(stream)
        read = streams.read(self._out.builder, stream.value, leading, sign_marks(item))
        return self._out.results(read, [item])[0]

    def put(self, given: Any, operand: Any) -> None:
        """Convert a number as an assignment does, and append it to a stream."""
        stream = _one_stream(given, "put")
        self.written.add(stream.value)
        item = self._checked.convert(operand, stream.type.element)
        streams.write(self._out.builder, stream.value, self._leading(stream), item.value)


def _one_stream(given: Any, method: str) -> TypedMemref:
    if not isinstance(given, TypedMemref) or not isinstance(given.type, StreamType):
        raise TranslationError(f"'{method}' needs a stream, not {describe(given)}")
    if given.type.shape:
        raise TranslationError(f"'{method}' needs one stream: subscript this {given.type}")
    return given


def mark_dataflow(function: Op) -> None:
    """Have a function's calls run side by side if its own streams join them."""
    passed = {value for op in function.walk() if op.has(CALL) for value in op.operands}
    made = [value for op in function.entry().ops() for value in op.results]
    if any(stream_in(value.type) is not None and value in passed for value in made):
        function.attributes = function.attributes | Directives(dataflow=True).as_attributes()


def bound(function: Function, arguments: Any, keywords: dict[str, Any]) -> dict[str, Any]:
    """Return each parameter's argument. Raises TypeError as a Python call does."""
    names, title = list(function.parameters), function.name
    if len(arguments) > len(names):
        raise ArgumentTypeError(f"{title}() takes {len(names)} arguments, not {len(arguments)}")
    for name in keywords:
        if name not in names[len(arguments) :]:
            raise ArgumentTypeError(f"{title}() got an unexpected or repeated argument '{name}'")
    given = function.defaults | dict(zip(names, arguments, strict=False)) | keywords
    if missing := [name for name in names if name not in given]:
        raise ArgumentTypeError(f"{title}() needs the argument '{missing[0]}'")
    return {name: given[name] for name in names}


def table_of(numbers: Any) -> Any:
    """Return a constant table as a NumPy array. Python's numbers stay objects, and so adapt."""
    if not isinstance(numbers, list | tuple | range | np.ndarray):
        raise TranslationError(f"expected an array or a table, not {describe(numbers)}")
    table = numbers if isinstance(numbers, np.ndarray) else np.array(numbers, dtype=object)
    if not table.size or not all(is_number(each) for each in table.flat):
        raise TranslationError("a table holds constant numbers, in rows of one length")
    is_typed = table.dtype == object and any(isinstance(each, np.generic) for each in table.flat)
    return np.array(numbers) if is_typed else table
