"""Converts between NumPy's arrays and numbers and the interpreter's values."""

from __future__ import annotations

import math
import numbers
from collections.abc import Mapping, Sequence
from typing import Any

from polyir.execute.errors import ExecutionError, UndefinedBehaviorError
from polyir.execute.interpreter import memory
from polyir.execute.interpreter.channels import (
    FedStream,
    fed_streams,
    given_streams,
    number_type_in,
)
from polyir.execute.interpreter.memory import Memref, Tensor
from polyir.execute.interpreter.packed import (
    NUMPY_FLOATS,
    Packed,
    packed_dtype,
    packed_items,
    wrapped,
)
from polyir.execute.interpreter.scalars import POISON
from polyir.ir.core import Op
from polyir.ir.encoded import FLOAT_DIGITS, fixed_format, has_bits
from polyir.ir.floats import format_of
from polyir.ir.literals import signed, to_bits
from polyir.ir.types import DYNAMIC, FIXED, MEMREF, TENSOR, VECTOR, Type, stream_in
from polyir.support.interrupts import uninterrupted

with uninterrupted():
    import numpy as np

# A passed array has NumPy's form, ours, its element type, and the elements that it came with.
_Passed = tuple[Any, Memref, Type, Any]

_BULK = 1024  # From this many elements on, NumPy converts an array sooner than a loop does.


def dtype_of(element: Type) -> Any:
    """Return the smallest NumPy type that holds every value of an element type."""
    if format_of(element) is not None:
        return np.dtype(NUMPY_FLOATS.get(element.key, np.float32))
    if element.kind == FIXED:
        return np.dtype(np.float64 if element.width <= FLOAT_DIGITS else object)
    size = next((size for size in (1, 2, 4, 8) if element.width <= 8 * size), 0)
    kind = "u" if element.key.startswith("u") else "i"
    return np.dtype(bool if element.key == "i1" else f"{kind}{size}" if size else object)


def in_order(given: Mapping[Any, Any], function: Op) -> list[Any]:
    """Return arguments that are named after their parameters, or as `arg0` or `arr_0` by place."""
    names = [value.name.removeprefix("%") for value in function.entry().arguments]
    places = {f"{start}{k}": k for start in ("arg", "arr_") for k in range(len(names))}
    places |= {name: k for k, name in enumerate(names)}
    found: dict[int, Any] = {}
    for key, value in given.items():
        place = places.get(str(key).removeprefix("%"))
        if place is None:
            raise ExecutionError(f"no parameter is called '{key}'; there are: {', '.join(names)}")
        if place in found:
            raise ExecutionError(f"'{names[place]}' is given twice")
        found[place] = value
    if missing := [name for k, name in enumerate(names) if k not in found]:
        raise ExecutionError(f"nothing is given for {', '.join(missing)}")
    return [found[k] for k in range(len(names))]


def widened(given: Sequence[Any], types: Sequence[Type]) -> list[Any]:
    """Return arguments that are only read, with a dtype that suits where none need be given.

    An empty array may have any. Elements of over 64 bits need objects, which no .npy file holds.
    """
    found, arrays = list(given), [each for each in given if isinstance(each, np.ndarray)]
    for position, (value, type_) in enumerate(zip(given, types, strict=False)):
        if isinstance(value, np.ndarray) and type_.element is not None:
            wanted = dtype_of(type_.element)
            if not value.size:
                found[position] = np.empty(value.shape, wanted)
            elif wanted.kind == "O" and value.dtype.kind in "iuf":
                if sum([np.shares_memory(value, each) for each in arrays]) == 1:
                    found[position] = value.astype(wanted)
    return found


class Arguments:
    """The interpreter's `values` for one call. Arrays that overlap in NumPy overlap there too."""

    def __init__(self, given: Sequence[Any], types: Sequence[Type]) -> None:
        if len(given) != len(types):
            raise ExecutionError(f"the function takes {len(types)} arguments, not {len(given)}")
        self._arrays: list[_Passed] = []
        self._streams: list[tuple[Any, FedStream, Type]] = []
        self.values: list[Any] = []
        for position, (value, type_) in enumerate(zip(given, types, strict=True)):
            try:
                self.values.append(self._converted(value, type_))
            except ExecutionError as error:
                raise ExecutionError(f"argument {position + 1}, a {type_}: {error}") from None
        self._share_memory()

    def _fed(self, value: Any, type_: Type) -> Any:
        element, sequences = number_type_in(type_), stream_sequences(value, type_.shape or ())
        fed = given_streams(type_, [[_number(x, element) for x in each] for each in sequences])
        self._streams += [
            (*pair, element) for pair in zip(sequences, fed_streams(fed), strict=True)
        ]
        return fed

    def _converted(self, value: Any, type_: Type) -> Any:
        if stream_in(type_) is not None:
            return self._fed(value, type_)
        if not type_.kind & (MEMREF | TENSOR | VECTOR):
            is_boxed = isinstance(value, np.ndarray) and not value.ndim
            return _number(value.item() if is_boxed else value, type_)
        assert type_.element is not None
        if type_.kind == MEMREF and not isinstance(value, np.ndarray):
            raise ExecutionError(f"expected a NumPy array, not {type(value).__name__}")
        array = np.asarray(value)
        if not memory.fits(array.shape, type_):
            raise ExecutionError(f"the array has the shape {array.shape}")
        if type_.kind != MEMREF:
            return Tensor(array.shape, _items(array, type_.element))
        wanted = dtype_of(type_.element)
        are_integers = array.dtype.kind in "iuO" and wanted.kind in "iub"
        if type_.element.kind == FIXED:
            wanted = array.dtype if _holds_fixed(array.dtype, type_.element) else wanted
        if array.dtype != wanted and not (are_integers and array.itemsize >= wanted.itemsize):
            raise ExecutionError(f"the array holds {array.dtype}, not {wanted}")
        packed = _packed(array, type_.element) if type_.layout is None else None
        items: Any = _items(array, type_.element) if packed is None else packed
        made = Memref(
            items if items is packed else items.copy(),
            0,
            0,
            array.shape,
            memory.row_major(array.shape),
        )
        if type_.layout is not None and type_.shape is not None:
            dynamic = [m for n, m in zip(type_.shape, array.shape, strict=True) if n == DYNAMIC]
            memory.fill(made := memory.allocate(type_, dynamic), items)
        self._arrays.append((array, made, type_.element, items))
        return made

    def _share_memory(self) -> None:
        """Give the arrays that overlap one list, in which they lie as they do in NumPy."""
        groups: list[list[_Passed]] = []
        for entry in self._arrays:
            touching = [g for g in groups if any(np.shares_memory(entry[0], each[0]) for each in g)]
            groups = [g for g in groups if all(g is not t for t in touching)]
            groups.append([each for group in touching for each in group] + [entry])
        for group in [group for group in groups if len(group) > 1]:
            arrays = [entry[0] for entry in group]
            kinds = {(entry[0].dtype, entry[2]) for entry in group}
            plain = all(m.strides == memory.row_major(m.sizes) for _, m, _, _ in group)
            if len(kinds) > 1 or not plain or not all(each.flags.c_contiguous for each in arrays):
                raise ExecutionError("arrays that overlap must be contiguous, and of one type")
            starts = [each.ctypes.data // each.itemsize for each in arrays]
            ends = [start + each.size for start, each in zip(starts, arrays, strict=True)]
            data = [None] * (max(ends) - min(starts))
            for start, (_, memref, _, items) in zip(starts, group, strict=True):
                memref.data, memref.base = data, start - min(starts)
                memref.offset = memref.base
                memory.fill(memref, items)

    def write_back(self) -> None:
        """Copy the memrefs that changed to their NumPy arrays: all of them, or none on an error.

        What was written to a stream is appended to its list.
        """
        updates, appended = [], []
        for sequence, stream, element in self._streams:
            items = stream.items if isinstance(stream.items, Packed) else list(stream.items)
            if written := _array(items, element, dtype_of(element)).tolist():
                if not isinstance(sequence, list):
                    raise ExecutionError("the function writes to a stream that is not a list")
                appended.append((sequence, written))
        for array, memref, element, before in self._arrays:
            after: Any
            if memref.data and (isinstance(before, Packed) or isinstance(memref.data, Packed)):
                after = packed_items(memref, element)
                old = Packed.of(before, element).bits()
                has_changed = after.states is not None or not np.array_equal(after.bits(), old)
            else:
                after = memref.items() if memref.data else ()
                has_changed = any(new is not old for new, old in zip(after, before, strict=False))
            if has_changed:
                if not array.flags.writeable:
                    raise ExecutionError("the function writes to an array that is read-only")
                updates.append((array, _array(after, element, array.dtype).reshape(array.shape)))
        for array, contents in updates:
            array[...] = contents
        for sequence, written in appended:
            sequence.extend(written)


def stream_sequences(given: Any, shape: Sequence[int]) -> list[Any]:
    """Return the sequence for each stream of an array, from sequences that nest as its axes do."""
    is_array = isinstance(given, np.ndarray) and given.ndim > 0
    if isinstance(given, str) or not (is_array or isinstance(given, Sequence)):
        raise ExecutionError(f"expected a sequence, such as a list, not {type(given).__name__}")
    if not shape:
        return [given]
    if len(given) != shape[0]:
        raise ExecutionError(f"expected {shape[0]} sequences for the streams, not {len(given)}")
    return [each for part in given for each in stream_sequences(part, shape[1:])]


def _holds_fixed(dtype: Any, element: Type) -> bool:
    """Return whether an array can stand for fixed-point numbers, with none of their bits lost."""
    if dtype.kind != "f":
        return bool(dtype.kind == "O")
    limits = np.finfo(dtype)
    return element.width <= limits.nmant + 1 and fixed_format(element).fraction <= -limits.minexp


def _fixed_bits(value: Any, type_: Type) -> int:
    """Return the bits of a number, rounded down to a fixed-point type, which must hold it."""
    from fractions import Fraction

    if not isinstance(value, numbers.Real) or not -math.inf < float(value) < math.inf:
        raise ExecutionError(f"expected a finite number, not {value!r:.40}")
    exact = Fraction(value if isinstance(value, numbers.Rational) else float(value))
    fixed = fixed_format(type_)
    steps = (int(exact.numerator) << fixed.fraction) // int(exact.denominator)
    if fixed.steps(steps) != steps:
        raise ExecutionError(f"{value} does not fit in {type_}")
    return signed(steps, type_.width)


def _number(value: Any, type_: Type) -> Any:
    floats = format_of(type_)
    if type_.kind == FIXED:
        return _fixed_bits(value, type_)
    if not has_bits(type_):
        raise ExecutionError("polyir cannot pass a value of this type")
    if floats is not None and isinstance(value, numbers.Integral):
        return floats.from_integer(int(value))
    if floats is not None and isinstance(value, numbers.Real):
        return floats.round(float(value))
    if not isinstance(value, numbers.Integral | np.bool_):
        wanted = "a number" if floats else "an integer"
        raise ExecutionError(f"expected {wanted}, not {value!r:.40}")
    if not -(1 << type_.width >> 1) <= int(value) < 1 << type_.width:
        raise ExecutionError(f"{value} does not fit in {type_}")
    return signed(int(value), type_.width)


def _packed(array: Any, element: Type) -> Packed | None:
    """Return a large array's elements in bulk, or None unless all plainly suit their type."""
    if array.size < _BULK or packed_dtype(element) is None or element.kind == FIXED:
        return None
    if format_of(element) is not None:
        return Packed(array.flatten(), element)
    if array.dtype.kind not in "iub":
        return None
    if not -(1 << element.width >> 1) <= int(array.min()) <= int(array.max()) < 1 << element.width:
        return None
    return Packed(wrapped(array.ravel(), element), element)


def _items(array: Any, element: Type) -> list[Any]:
    flat, floats = array.ravel(), format_of(element)
    items: list[Any] = flat.tolist()
    if floats is not None and element.key in NUMPY_FLOATS and flat.dtype == dtype_of(element):
        for index in np.flatnonzero(np.isnan(flat)):
            items[index] = floats.from_bits(int(flat.view(f"u{flat.itemsize}")[index]))
    elif (
        flat.dtype.kind != "i"
        or floats is not None
        or element.kind == FIXED
        or element.width != 8 * flat.itemsize
    ):
        items = [_number(item, element) for item in items]
    return items


def _array(items: list[Any] | Packed, element: Type, dtype: Any) -> Any:
    if isinstance(items, Packed):
        if items.states is None and element.kind != FIXED:
            is_unsigned = dtype.kind in "ub" or element.key.startswith("u") or element.key == "i1"
            numbers = items.bits() & (1 << element.width) - 1 if is_unsigned else items.numbers
            return numbers.astype(dtype)
        items = items.unpacked()
    if any(item is None or item is POISON for item in items):
        raise UndefinedBehaviorError("a result is poison, or uninitialised")
    if element.kind == FIXED:
        return np.array(list(map(fixed_format(element).decoded, items)), dtype=dtype)
    if dtype.kind in "ub" or element.key.startswith("u") or element.key == "i1":
        bits = np.array([to_bits(item, element) for item in items], dtype=object)
        return bits.astype(f"u{dtype.itemsize}" if dtype.kind == "i" else dtype).view(dtype)
    array = np.array(items, dtype=dtype)
    if element.key in NUMPY_FLOATS:
        for index in np.flatnonzero(np.isnan(array)):
            array.view(f"u{dtype.itemsize}")[index] = to_bits(items[index], element)
    return array


def to_numpy(value: Any, type_: Type) -> Any:
    """Return a result as an array, a NumPy float, a bool or an int."""
    element = memory.element_type(type_)
    if not has_bits(element):
        raise ExecutionError(f"polyir cannot return a {type_}")
    if element is type_ or value is POISON:
        scalar = _array([value], element, dtype_of(element))[0]
        return scalar.item() if isinstance(scalar, np.integer | np.bool_) else scalar
    if isinstance(value, Memref) and not value.data and all(value.sizes):
        raise UndefinedBehaviorError("a result is memory that was freed")
    if isinstance(value, Memref) and isinstance(value.data, Packed):
        items: Any = packed_items(value, element)
    else:
        items = value.items() if isinstance(value, Memref) else value.items
    return _array(items, element, dtype_of(element)).reshape(value.sizes)
