"""Turns a typed Python function into affine IR, which can be called on NumPy arrays."""

from __future__ import annotations

import functools
import itertools
import numbers
from collections.abc import Callable
from types import FunctionType
from typing import Any

from polyir.api.module import Module
from polyir.execute.errors import ExecutionError
from polyir.frontend.linking import link
from polyir.frontend.streams import StreamType
from polyir.frontend.types import ArrayType, Kind, ScalarType
from polyir.support.display import Display, displayed
from polyir.support.errors import ArgumentTypeError, ArgumentValueError

# This is the caller's list for a stream, the list that the run fills, and the type of the items.
_Output = tuple[list[Any], list[Any], ScalarType]


@displayed
class Kernel:
    """A Python function, translated when it was defined. `@kernel` makes one."""

    def __init__(self, function: Callable[..., Any]) -> None:
        from polyir.execute.calling import Runner
        from polyir.frontend.python.statements import lower

        if not isinstance(function, FunctionType):
            raise ArgumentTypeError(
                f"a kernel is made from a function, not {type(function).__name__}"
            )
        functools.update_wrapper(self, function)
        self._function = lower(function)
        self._runner = Runner(self.module._printed_root())

    @property
    def name(self) -> str:
        """The name of its function in the module."""
        return self._function.name

    @property
    def module(self) -> Module:
        """A new module with this kernel and those that it calls, whose ops cite Python's lines."""
        return Module._from_root(link(self._function.definition))

    def __repr__(self) -> str:
        parameters = ", ".join(f"{name}: {t}" for name, t in self._function.parameters.items())
        return f"<kernel {self.name}({parameters})>"

    def _display(self) -> Display:
        return Display(repr(self)[1:-1]).code(str(self.module))

    def __reduce__(self) -> tuple[object, ...]:
        return Kernel, (vars(self)["__wrapped__"],)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        """Run the kernel, and update arrays in place. Fixed-point numbers pass as floats.

        A stream is a sequence that the kernel reads, or a list that it appends to.
        Raises ExecutionError if arrays overlap, or an argument does not suit its parameter.
        """
        import numpy as np

        from polyir.frontend.python.calls import bound

        function = self._function
        given = bound(function, arguments, keywords)
        passed: dict[str, Any] = {}
        outputs: list[_Output] = []
        for name, type_ in function.parameters.items():
            try:
                if isinstance(type_, StreamType):
                    uses = name in function.drained, name in function.written
                    passed[name] = _encoded_streams(given[name], type_, *uses, outputs)
                else:
                    passed[name] = _encoded(given[name], type_, name in function.written)
            except (ValueError, OverflowError, ExecutionError) as error:
                parameter = f"'{name}' of {self.name}, of type {type_}"
                raise ExecutionError(f"{parameter}: {error}") from None
        arrays = {n: t for n, t in function.parameters.items() if type(t) is ArrayType}
        for first, second in itertools.combinations(arrays, 2):
            if np.shares_memory(given[first], given[second]):
                raise ExecutionError(f"the arrays '{first}' and '{second}' of {self.name} overlap")
        returned = self._runner.call(self.name, tuple(passed.values()))
        for name in function.written & arrays.keys():
            if passed[name] is not given[name]:
                given[name][...] = _decoded_array(passed[name], arrays[name].element)
        for target, bits, element in outputs:
            target.extend(_decoded(each, element) for each in bits)
        if len(function.results) > 1:
            return tuple(map(_decoded, returned, function.results))
        return _decoded(returned, function.results[0]) if function.results else None


def kernel(function: Callable[..., Any]) -> Kernel:
    """Translate a function whose parameters have types from polyir.hls.

    Raises ParseError, with the file, line and column, at Python that a kernel cannot hold.
    """
    return Kernel(function)


def _encoded(given: Any, type_: ScalarType | ArrayType, is_written: bool) -> Any:
    """Return the argument for the interpreter, whose integers have neither sign nor fraction."""
    import numpy as np

    if isinstance(type_, ScalarType):
        return _encoded_number(given.item() if isinstance(given, np.bool_) else given, type_)
    if not isinstance(given, np.ndarray):
        raise ArgumentValueError(f"expected a NumPy array, not {type(given).__name__}")
    if given.shape != type_.shape:
        raise ArgumentValueError(f"the array has the shape {given.shape}")
    if is_written and not given.flags.writeable:
        raise ArgumentValueError("the array is read-only")
    element = type_.element
    if not _suits(given.dtype, element, is_written):
        wanted = "floats" if element.kind == Kind.FIXED else element
        raise ArgumentValueError(f"the array holds {given.dtype}, not {wanted}")
    if element.kind == Kind.FLOAT:
        return given
    if (bits := _encoded_in_bulk(given, element)) is not None:
        return bits
    items = [_encoded_number(item, element) for item in given.ravel().tolist()]
    return np.array(items, dtype=object).reshape(given.shape)


def _encoded_streams(
    given: Any, type_: StreamType, is_read: bool, is_written: bool, outputs: list[_Output]
) -> Any:
    """Return new nested lists for the interpreter, and add those that it fills to `outputs`."""

    from polyir.execute.interpreter.arrays import stream_sequences

    if is_read and is_written:
        raise ArgumentValueError("it is both read and written, so only a kernel can pass it")
    lists: list[Any] = []
    for each in stream_sequences(given, type_.shape):
        lists.append([_encoded(item, type_.element, False) for item in each] if is_read else [])
        if is_written:
            if not isinstance(each, list):
                raise ArgumentValueError(f"expected a list to append to, not {type(each).__name__}")
            if any(each is other for other, _, _ in outputs):
                raise ArgumentValueError("each stream that is written needs a list of its own")
            outputs.append((each, lists[-1], type_.element))
    for size in reversed(type_.shape):
        lists = [lists[start : start + size] for start in range(0, len(lists), size)]
    return lists[0]


def _encoded_in_bulk(given: Any, element: ScalarType) -> Any:
    """Return an array's numbers as 64-bit integers, or None unless all plainly fit the type."""
    import numpy as np

    if not given.size or given.dtype.kind == "O" or element.width > 64 or element._has_modes():
        return None
    steps = given
    if element.kind == Kind.FIXED:
        with np.errstate(all="ignore"):
            steps = np.floor(np.ldexp(given.astype(np.float64), element.fraction))
        if given.itemsize > 8 or not np.isfinite(steps).all():
            return None
    if not (element._holds(int(steps.min())) and element._holds(int(steps.max()))):
        return None
    return steps.astype(np.int64 if element.signed else np.uint64)


def _decoded_array(bits: Any, element: ScalarType) -> Any:
    import numpy as np

    if bits.dtype.kind == "O":
        items = [_decoded(each, element) for each in bits.flat]
        return np.array(items, object).reshape(bits.shape)
    return (
        np.ldexp(bits.astype(np.float64), -element.fraction) if element.kind == Kind.FIXED else bits
    )


def _suits(dtype: Any, element: ScalarType, is_written: bool) -> bool:
    """Return whether `dtype` can stand for `element`, and hold all its values if it is written."""
    if element.kind in (Kind.FLOAT, Kind.FIXED):
        return dtype.kind == "f" and (
            element.kind == Kind.FIXED or 8 * dtype.itemsize == element.width
        )
    if dtype.kind not in "iub" or not is_written:
        return dtype.kind in "iubO"
    width = 1 if dtype.kind == "b" else 8 * dtype.itemsize
    if element.signed:
        return bool(dtype.kind == "i" and width >= element.width)
    return bool(width - (dtype.kind == "i") >= element.width)


def _encoded_number(number: Any, type_: ScalarType) -> Any:
    if not isinstance(number, numbers.Real):
        raise ArgumentValueError(f"expected a number, not {type(number).__name__}")
    if type_.kind == Kind.FLOAT:
        return number
    if type_.kind != Kind.FIXED:
        if not isinstance(number, numbers.Integral):
            raise ArgumentValueError(f"expected an integer, not {number}")
        if not type_._holds(int(number)):
            raise ArgumentValueError(f"{number} is out of range")
    return type_._encode(number)


def _decoded(result: Any, type_: ScalarType | ArrayType) -> Any:
    if isinstance(type_, ScalarType):
        return result if type_.kind == Kind.FLOAT else type_._decode(int(result))
    element = type_.element
    if element.kind == Kind.FLOAT:
        return result
    if result.dtype.kind == "b" and element.kind != Kind.BOOL:
        result = result.astype("i1") * (-1 if element.signed else 1)
    if result.dtype.kind == "i" and not element.signed:
        result = result.view(f"u{result.itemsize}") & (1 << element.width) - 1
    decoded = _decoded_array(result, element)
    return decoded.astype(float) if element.kind == Kind.FIXED else decoded
