"""Works out the values that follow from constants, and spells constants, in each dialect."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from polyir.affine.expr import Expr
from polyir.dialects.arith import build as arith
from polyir.dialects.cc.ops import constant_elements, only_index
from polyir.dialects.complex import COMPLEX_CONSTANT, element_of
from polyir.dialects.math import is_exactly_specified
from polyir.execute.errors import ExecutionError
from polyir.execute.interpreter.formulas import checked_value, on_constants
from polyir.ir.attributes import Attribute, array_attribute
from polyir.ir.core import Application, MapResult, Op, Value
from polyir.ir.editing.builder import OpBuilder
from polyir.ir.evaluation import Evaluator, Formula
from polyir.ir.literals import is_number_type, number_attribute, numbers_of
from polyir.ir.symbols import Symbols, is_replaceable
from polyir.ir.traits import AFFINE_OPERANDS, NO_EFFECTS
from polyir.ir.types import Type
from polyir.ir.verify import text_of

Constant = Any  # It is a number, a pair for a complex one, a list for a table, or None.
Lookup = Callable[[Value], Constant]

MAX_ELEMENTS = 1 << 16
_MAX_DEPTH = 60


def constant_global(memref: Value, symbols: Symbols) -> Op | None:
    """Return the constant global with known contents that `memref` is, if it is one."""
    op = memref.op
    if op is None or op.definition.name != "memref.get_global":
        return None
    found = symbols.find(text_of(op, "name"), op)
    if found is None or is_replaceable(found):
        return None
    return found if {"constant", "initial_value"} <= found.attributes.keys() else None


class _FormulaTaker(Evaluator):
    """Takes an op's formula from its record."""

    def __init__(self) -> None:
        self.function: Callable[..., Constant] | None = None

    def decline(self, reason: str) -> NoReturn:
        raise ExecutionError(reason)

    def elementwise(self, op: Op, formula: Formula, result: int = 0) -> None:
        types = [value.type for value in op.operands]
        self.function = on_constants(formula, op, types, op.results[0].type)


class KnownValues:
    """Constants of values. `known` holds what each value was when it was last worked out.

    Poison, a computed NaN and the likes of `exp` are unknown: targets differ on them.
    """

    def __init__(self, symbols: Symbols) -> None:
        self.known: dict[Value, Constant] = {}
        self._symbols = symbols
        self._functions: dict[Op, Callable[..., Constant] | None] = {}
        self._tables: dict[Op, Constant] = {}
        self._depth = 0

    def of(self, value: Value) -> Constant:
        """Return the constant of `value`, or None if it is unknown."""
        if value not in self.known:
            if value.op is None or self._depth > _MAX_DEPTH:
                return None
            self._depth += 1
            self.compute(value.op)
            self._depth -= 1
        return self.known[value]

    def bind(self, values: Sequence[Value], constants: Sequence[Constant]) -> None:
        """Record the constants of some values; unknown ones, if the numbers of each differ."""
        if len(values) != len(constants):
            constants = [None] * len(values)
        self.known.update(zip(values, constants, strict=True))

    def compute(self, op: Op) -> None:
        """Work out the result of `op` anew."""
        is_simple = len(op.results) == 1 and not op.regions
        self.bind(op.results, [self._result(op, op.results[0].type)] if is_simple else [])

    def _result(self, op: Op, type_: Type) -> Constant:
        name = op.definition.name
        if name in ("arith.constant", "complex.constant"):
            return element_of(op.attributes["value"], type_)
        if name in ("cc.const_array", "memref.get_global"):
            if op not in self._tables:
                self._tables[op] = self._table(op, type_)
            return self._tables[op]
        if op.definition.vector_form is not None or name == "cc.extract_value":
            return self._element(op)
        if name == "complex.create":
            parts = tuple([self.of(operand) for operand in op.operands])
            return None if None in parts or type(parts[0]) is int else parts
        meaning = op.integer() if op.has(AFFINE_OPERANDS) else None
        if meaning is not None:
            results = map_values(meaning[1], self.of)
            return results and (max(results) if meaning[0] is MapResult.MAXIMUM else min(results))
        is_plain = op.has(NO_EFFECTS) and "roundingmode" not in op.attributes
        is_exact = op.definition.computes.startswith("arith.") or is_exactly_specified(op)
        return self._arithmetic(op) if is_exact and is_plain else None

    def _table(self, op: Op, type_: Type) -> Constant:
        if op.definition.name == "cc.const_array":
            return constant_elements(op)
        declaration, size = constant_global(op.results[0], self._symbols), 0
        if declaration is not None and type_.shape is not None and type_.layout is None:
            size = math.prod(type_.shape)
        if declaration is None or type_.element is None or not 0 < size <= MAX_ELEMENTS:
            return None
        return numbers_of(declaration.attributes["initial_value"], type_.element, size)

    def _element(self, op: Op) -> Constant:
        table, position = self.of(op.operands[0]), 0
        if not isinstance(table, list):
            return None
        effects = op.effects()
        if effects is None:
            index = only_index(op)
            number = self.of(index) if isinstance(index, Value) else index
            return table[number] if number is not None and 0 <= number < len(table) else None
        subscript = effects[0].subscript
        indices = None if subscript is None else map_values(subscript, self.of)
        for index, size in zip(indices or (), op.operands[0].type.shape or (), strict=False):
            if not 0 <= index < size:
                return None
            position = position * size + index
        return None if indices is None else table[position]

    def _arithmetic(self, op: Op) -> Constant:
        if not all(is_number_type(value.type) for value in op.operands + op.results):
            return None
        operands = [self.of(operand) for operand in op.operands]
        if None in operands or op.definition.evaluate is None:
            return None
        try:
            if op not in self._functions:
                self._functions[op], arithmetic = None, _FormulaTaker()
                op.definition.evaluate(arithmetic, op)
                self._functions[op] = arithmetic.function
            function = self._functions[op]
        except (ExecutionError, NotImplementedError):
            return None
        return None if function is None else function(*operands)


def constant_attribute(constant: Constant, type_: Type) -> Attribute:
    """Return the attribute of a number, or the pair of a complex one."""
    if type_.element is None:
        return number_attribute(constant, type_)
    return array_attribute([number_attribute(part, type_.element) for part in constant])


def build_constant(builder: OpBuilder, constant: Constant, type_: Type, name: str) -> Value:
    """Insert the op that gives a number, real or complex."""
    attribute = constant_attribute(constant, type_)
    if type_.element is None:
        return arith.constant(builder, attribute, name)
    return builder.value(COMPLEX_CONSTANT, (), type_, {"value": attribute}, name)


def map_values(application: Application, lookup: Lookup) -> list[int] | None:
    """Return the results of a map, or the left sides of a set's constraints, if all are known."""
    point = dict(zip(application.attribute.names, map(lookup, application.operands), strict=True))
    return checked_values(application.attribute.expressions(), point)


def checked_values(exprs: list[Expr], point: dict[str, Constant]) -> list[int] | None:
    """Return the values of expressions at a point, or None if one is unknown or overflows."""
    try:
        return None if None in point.values() else [checked_value(expr, point) for expr in exprs]
    except ExecutionError:
        return None
