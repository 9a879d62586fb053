"""Translates declarations, and assignments to variables, elements, rows and bits."""

from __future__ import annotations

import ast
from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from polyir.frontend.builder import TypedBuilder
from polyir.frontend.errors import TranslationError
from polyir.frontend.promotion import named_type
from polyir.frontend.python import bits, syntax
from polyir.frontend.python.calls import table_of
from polyir.frontend.python.expressions import SIGNS, Expressions, row_of, too_few_or_many
from polyir.frontend.python.loops import fill
from polyir.frontend.python.source import FunctionSource
from polyir.frontend.streams import StreamType
from polyir.frontend.types import ArrayType, ScalarType, float64
from polyir.frontend.values import TypedMemref, describe, is_operand

_FILLS: dict[Any, int | None] = {np.empty: None, np.zeros: 0, np.ones: 1}


class _Destination(NamedTuple):
    """What is assigned to, with its subscripts already evaluated."""

    read: Callable[[], Any]
    write: Callable[[Any], None]


class Assignments(Expressions):
    """Translates assignments. `declared` has the types that annotations give to scalars."""

    def __init__(self, source: FunctionSource, out: TypedBuilder) -> None:
        super().__init__(source, out)
        self.declared: dict[str, ScalarType] = {}
        self.loop_depth = 0
        # A local array that is always returned is built where the caller gets it.
        self.result_arrays: dict[str, TypedMemref] = {}

    def bind(self, name: str, operand: Any) -> None:
        """Set a variable, and convert to its declared type."""
        if name in self.declared:
            operand = self.checked.convert(operand, self.declared[name], keeps_form=True)
        elif isinstance(self.variables.get(name), TypedMemref):
            raise TranslationError(f"'{name}' is an array: assign to its elements")
        self.variables[name] = operand

    def assign(self, target: ast.expr, operand: Any) -> None:
        """Translate `target = operand`."""
        if isinstance(target, ast.Name):
            self.bind(target.id, operand)
        elif isinstance(target, ast.Tuple | ast.List):
            if not isinstance(operand, tuple | list) or len(operand) != len(target.elts):
                raise TranslationError(f"expected {len(target.elts)} values to unpack")
            for each, part in zip(target.elts, operand, strict=True):
                self.assign(each, part)
        else:
            self._destination(target).write(operand)

    def _store(self, operand: Any, array: TypedMemref, subscripts: list[Any]) -> None:
        self.checked.deliver(operand, array.type.element)
        self.out.store(operand, array, subscripts)

    def _destination(self, target: ast.expr) -> _Destination:
        with self.placing(target):
            if isinstance(target, ast.Name):
                return _Destination(partial(self.evaluate, target), partial(self.bind, target.id))
            if not isinstance(target, ast.Subscript):
                raise TranslationError("a kernel assigns only to variables and to elements")
            owner, name, groups = self.subscripted(target)
            if isinstance(owner, TypedMemref):
                found = self._element_of(owner, groups)
            elif is_operand(owner) and name in self.declared:
                found = _Destination(partial(self._named, name), partial(self.bind, name))
            elif is_operand(owner) and name in self.variables:
                raise TranslationError(f"declare the type of '{name}' before you set its bits")
            else:
                raise TranslationError(f"'{name}' is not a parameter or a declared array")
            for group in groups:
                found = self._bits_of(found, group)
            return found

    def _element_of(self, array: TypedMemref, groups: list[list[Any]]) -> _Destination:
        if isinstance(array.type, StreamType):
            raise TranslationError("a stream is not assigned to: call its put(x)")
        self.calls.written.add(array.value)
        subscripts = self.subscripts(array.type.shape, groups)
        if len(subscripts) == len(array.type.shape):
            load = partial(self.out.load, array, subscripts)
            return _Destination(load, lambda operand: self._store(operand, array, subscripts))
        row = row_of(array, subscripts)

        def write(source: Any) -> None:
            if is_operand(source):
                raise too_few_or_many(array.type.shape, subscripts)
            self.copy(source, row)

        return _Destination(lambda: row, write)

    def _bits_of(self, outer: _Destination, bracket: list[Any]) -> _Destination:
        whole = bits.sized(self.out, outer.read())
        field = bits.Field(self.out, self.checked, whole.type, bracket)

        def write(operand: Any) -> None:
            outer.write(field.written(whole, operand))

        return _Destination(partial(field.read, whole), write)

    def copy(self, source: Any, target: TypedMemref) -> None:
        """Copy an array or a table to another array, and convert each element."""
        if isinstance(source, TypedMemref) and isinstance(source.type, StreamType):
            raise TranslationError(f"expected an array, not {describe(source)}")
        if not isinstance(source, TypedMemref):
            name = f"{target.value.name[1:]}_initial"
            source = self.out.table(name, table_of(source), target.type.element)
        if source.type.shape != target.type.shape:
            raise TranslationError(f"the shape {source.type.shape} is not that of {target.type}")
        if source is not target:
            fill(self.out, target, source, [])

    def update(self, node: ast.AugAssign) -> None:
        """Translate `target += value`, or the like."""
        place = self._destination(node.target)
        old = place.read()
        place.write(self.checked.binary(SIGNS[type(node.op)], old, self.evaluate(node.value)))

    def declare(self, name: str, type_: ScalarType | ArrayType, initial: ast.expr | None) -> None:
        """Translate `name: type_ = initial`."""
        if isinstance(type_, StreamType):
            if initial is not None:
                raise TranslationError("a stream starts empty, and takes no first value")
            self.declared.pop(name, None)
            self.variables[name] = self.calls.new_stream(name, type_, self.loop_depth > 0)
            return None
        if isinstance(type_, ArrayType) and initial and self.makes_array(initial):
            return self.numpy_array(name, initial, type_)
        operand = None if initial is None else self.evaluate(initial)
        if isinstance(type_, ArrayType):
            return self._local_array(name, type_, operand)
        self.declared[name] = type_
        return None if initial is None else self.bind(name, operand)

    def makes_array(self, node: ast.expr) -> bool:
        """Return whether an expression is a call such as `np.zeros(8)`."""
        if not isinstance(node, ast.Call) or not syntax.is_dotted_name(node.func):
            return False
        if isinstance(node.func, ast.Attribute):
            if not isinstance(self.evaluate(node.func.value), ModuleType):
                return False
        return any(self.evaluate(node.func) is maker for maker in _FILLS)

    def numpy_array(self, name: str, node: ast.expr, declared: ArrayType | None) -> None:
        """Declare the array that such a call makes."""
        assert isinstance(node, ast.Call)
        given = dict(zip(("shape", "dtype", "order"), node.args, strict=False))
        given |= {each.arg or "**": each.value for each in node.keywords}
        if set(given) - {"dtype"} != {"shape"}:
            raise TranslationError("a new array takes a shape and a dtype")
        element = named_type(self.evaluate(given["dtype"])) if "dtype" in given else float64
        shape = self.evaluate(given["shape"])
        if element is None:
            raise TranslationError("the dtype is not a type of number")
        if declared and declared.shape != element[shape].shape:
            raise TranslationError(f"the shape {shape} is not that of {declared}")
        self._local_array(name, declared or element[shape], _FILLS[self.evaluate(node.func)])

    def _local_array(self, name: str, type_: ArrayType, initial: Any) -> None:
        array = self.result_arrays.get(name)
        if array is None or array.type != type_:
            array = self.out.allocate(name, type_, self.loop_depth > 0)
        if is_operand(initial):
            self.checked.deliver(initial, type_.element)
            fill(self.out, array, initial, [])
        elif initial is not None:
            self.copy(initial, array)
        self.declared.pop(name, None)
        self.variables[name] = array
