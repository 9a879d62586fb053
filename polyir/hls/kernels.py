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
from polyir.frontend.types import ArrayType, Kind, ScalarType
from polyir.support.errors import ArgumentTypeError, ArgumentValueError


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

    def __reduce__(self) -> tuple[object, ...]:
        return Kernel, (vars(self)["__wrapped__"],)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        """Run the kernel, and update arrays in place. Fixed-point numbers pass as floats.

        Raises ExecutionError if arrays overlap, or an argument does not suit its parameter.
        """
        import numpy as np

        from polyir.frontend.python.expressions import bound

        function = self._function
        given = bound(function, arguments, keywords)
        passed = {}
        for name, type_ in function.parameters.items():
            try:
                passed[name] = _encoded(given[name], type_, name in function.written)
            except (ValueError, OverflowError) as error:
                parameter = f"'{name}' of {self.name}, of type {type_}"
                raise ExecutionError(f"{parameter}: {error}") from None
        arrays = {n: t for n, t in function.parameters.items() if isinstance(t, ArrayType)}
        for first, second in itertools.combinations(arrays, 2):
            if np.shares_memory(given[first], given[second]):
                raise ExecutionError(f"the arrays '{first}' and '{second}' of {self.name} overlap")
        returned = self._runner.call(self.name, tuple(passed.values()))
        for name in function.written:
            if passed[name] is not given[name]:
                given[name][...] = _decoded_array(passed[name], arrays[name].element)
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


def _encoded_in_bulk(given: Any, element: ScalarType) -> Any:
    """Return an array's numbers as 64-bit integers, or None unless all plainly fit the type."""
    import numpy as np

    if not given.size or given.dtype.kind == "O" or element.width > 64:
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


def _decoded(number: Any, type_: ScalarType) -> Any:
    return number if type_.kind == Kind.FLOAT else type_._decode(int(number))
