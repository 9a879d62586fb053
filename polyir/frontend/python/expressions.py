"""Translates a kernel's expressions. What is constant is computed at once."""

from __future__ import annotations

import ast
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import numpy as np

from polyir.dialects.func import build as func
from polyir.frontend.builder import TypedBuilder, ir_types, values_of
from polyir.frontend.errors import TranslationError
from polyir.frontend.linking import Definition
from polyir.frontend.precision import CheckedArithmetic
from polyir.frontend.promotion import (
    BOOL,
    WEAK_FLOAT,
    WEAK_INT,
    common_type,
    joint_type,
    named_type,
    settled,
    type_of,
)
from polyir.frontend.python import conditions
from polyir.frontend.python.conditions import Arm, Condition, Test
from polyir.frontend.python.source import FunctionSource
from polyir.frontend.ranges import truth
from polyir.frontend.types import ArrayType, Kind, ScalarType, index
from polyir.frontend.values import Lookup, Symbolic, TypedMemref, TypedValue, describe, is_number
from polyir.ir.core import Block, Value
from polyir.support.errors import ArgumentTypeError

SIGNS: dict[type, str] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Mod: "%"}
SIGNS |= {ast.FloorDiv: "//", ast.Pow: "**", ast.LShift: "<<", ast.RShift: ">>"}
SIGNS |= {ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^"}
_RELATIONS: dict[type, str] = {ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge"}
_RELATIONS |= {ast.Eq: "eq", ast.NotEq: "ne"}

_SAME_NAME = ["sqrt", "exp", "exp2", "expm1", "log", "log2", "log10", "log1p"]
_SAME_NAME += ["sin", "cos", "tan", "sinh", "cosh", "tanh"]
_FLOAT_FUNCTIONS: dict[Any, tuple[str, int]] = {
    **{getattr(m, name): (f"math.{name}", 1) for name in _SAME_NAME for m in (math, np)},
    **{getattr(math, f"a{name}"): (f"math.a{name}", 1) for name in ("sin", "cos", "tan")},
    **{getattr(np, f"arc{name}"): (f"math.a{name}", 1) for name in ("sin", "cos", "tan")},
    **{getattr(np, name): (f"math.{name}", 1) for name in ("floor", "ceil", "trunc")},
    math.erf: ("math.erf", 1),
    math.fabs: ("math.absf", 1),
    math.atan2: ("math.atan2", 2),
    np.arctan2: ("math.atan2", 2),
    math.pow: ("math.powf", 2),
    math.copysign: ("math.copysign", 2),
    math.fmod: ("arith.remf", 2),
}
_ROUNDINGS: dict[Any, str] = {math.floor: "floor", math.ceil: "ceil", math.trunc: "trunc"}
_ROUNDINGS[round] = "roundeven"
_RUN_TIME = Symbolic | TypedMemref


@dataclass(frozen=True)
class Function:
    """A translated kernel. `written` names the parameters that it may store to."""

    name: str
    definition: Definition
    parameters: dict[str, ScalarType | ArrayType]
    defaults: dict[str, Any]
    results: list[ScalarType]
    written: frozenset[str]


@dataclass(frozen=True)
class Unavailable:
    """A variable that cannot be read here, and why."""

    reason: str


class Expressions:
    """Translates expressions. `variables` gives the present meaning of each local name."""

    def __init__(self, source: FunctionSource, out: TypedBuilder) -> None:
        self.source, self.out = source, out
        self.checked = CheckedArithmetic(out)
        self.variables: dict[str, Any] = {}
        self._numpy_tests = 0  # It counts the tests that give one of NumPy's booleans.
        self.written: set[Value] = set()

    @contextmanager
    def placing(self, node: ast.stmt | ast.expr) -> Iterator[None]:
        """Have the ops that are built meanwhile, and any error, cite `node`."""
        outer = self.out.builder.location
        with self.source.placing(node) as self.out.builder.location:
            yield
        self.out.builder.location = outer

    def evaluate(self, node: ast.expr) -> Any:
        """Return what an expression stands for: an operand, an array or any Python object."""
        with self.placing(node):
            return self._evaluate(node)

    def _evaluate(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant():
                return node.value
            case ast.Name():
                return self._named(node.id)
            case ast.Tuple() | ast.List():
                return tuple(self.evaluate(each) for each in node.elts)
            case ast.Attribute():
                return self._attribute(self.evaluate(node.value), node.attr)
            case ast.Subscript():
                return self._element(node)
            case ast.BinOp() if type(node.op) in SIGNS:
                left, right = self.evaluate(node.left), self.evaluate(node.right)
                return self.checked.binary(SIGNS[type(node.op)], left, right)
            case ast.UnaryOp(op=ast.USub()):
                return self.checked.negate(self.evaluate(node.operand))
            case ast.UnaryOp(op=ast.Invert()):
                return self.checked.invert(self.evaluate(node.operand))
            case ast.UnaryOp(op=ast.UAdd()):
                return self.evaluate(node.operand)
            case ast.UnaryOp() | ast.Compare() | ast.BoolOp():
                return self._boolean(node)
            case ast.IfExp():
                return self._choice(node)
            case ast.Call():
                return self._call(node)
        raise TranslationError(f"a kernel cannot hold the expression '{ast.unparse(node):.60}'")

    def _boolean(self, node: ast.expr) -> Any:
        before = self._numpy_tests
        condition = self.condition(node, as_value=True)
        if isinstance(condition, bool):
            return condition
        plain = [WEAK_INT]
        if self._numpy_tests > before and not isinstance(node, ast.UnaryOp):
            plain = [BOOL]
        return self.out.ranges.noted(conditions.flag_of(self.out, condition), truth(*plain))

    def _test(self, *operands: Any) -> None:
        """Note that a condition depends on these operands."""
        self.checked.observe(*operands)
        self._numpy_tests += any(
            type_of(x) != WEAK_FLOAT
            and (type_of(x).kind == Kind.FLOAT or self.out.ranges.of(x).plain != {WEAK_INT})
            for x in operands
        )

    def _named(self, name: str) -> Any:
        if name in self.variables:
            if isinstance(found := self.variables[name], Unavailable):
                raise TranslationError(f"'{name}' {found.reason}")
            return found
        if name in self.source.names:
            return self.source.names[name]
        if name == self.source.tree.name:
            raise TranslationError("a kernel cannot call itself")
        raise TranslationError(f"'{name}' is not defined before this kernel")

    def _attribute(self, owner: Any, name: str) -> Any:
        if isinstance(owner, TypedMemref):
            shape = owner.type.shape
            known = {"shape": shape, "ndim": len(shape), "size": math.prod(shape)}
            if name in known or name == "dtype":
                return known.get(name, owner.type.element)
        if isinstance(owner, _RUN_TIME):
            raise TranslationError(f"a kernel cannot use '.{name}' of {describe(owner)}")
        return getattr(owner, name)

    def condition(self, node: ast.expr, as_value: bool = False) -> Condition:
        """Return the truth of an expression. With `as_value`, its operands must be booleans."""
        with self.placing(node):
            if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
                return conditions.negation(self.condition(node.operand))
            if isinstance(node, ast.BoolOp):
                is_and = isinstance(node.op, ast.And)
                result: Condition = is_and
                for each in node.values:
                    if result is not (not is_and):
                        combine = conditions.conjunction if is_and else conditions.disjunction
                        result = combine(result, self.condition(each, as_value))
                return result
            if isinstance(node, ast.Compare):
                return self._chain(node)
            with self.out.block() as block:
                operand = self.evaluate(node)
            if as_value and type_of(operand) != BOOL:
                raise TranslationError("outside a condition, 'and' and 'or' take only booleans")
            if not isinstance(operand, _RUN_TIME):
                return conditions.after(block, bool(operand))
            self._test(operand)
            if isinstance(operand, TypedValue) and operand.type == BOOL:
                return conditions.after(block, Test(flag=operand))
            with self.out.block(block):
                sides = self.checked.comparable("ne", operand, 0)
            return conditions.after(block, conditions.comparison(self.out, "ne", *sides))

    def _chain(self, node: ast.Compare) -> Condition:
        result: Condition = True
        operands: list[Any] = []
        for relation, right in zip(node.ops, node.comparators, strict=True):
            if type(relation) not in _RELATIONS:
                raise TranslationError("a kernel compares only with <, <=, >, >=, == and !=")
            with self.out.block() as block:
                left = operands[1] if operands else self.evaluate(node.left)
                operands = [left, self.evaluate(right)]
            name, sides = _RELATIONS[type(relation)], tuple(operands)
            if any(isinstance(each, _RUN_TIME | tuple) for each in operands):
                common_type(*operands)
                self._test(*operands)
                with self.out.block(block):
                    sides = self.checked.comparable(name, *operands)
            link = conditions.comparison(self.out, name, *sides)
            result = conditions.conjunction(result, conditions.after(block, link))
            if result is False:
                break
        return result

    def _choice(self, node: ast.IfExp) -> Any:
        condition = self.condition(node.test)
        if isinstance(condition, bool):
            return self.evaluate(node.body if condition else node.orelse)
        with self.out.block() as first_block:
            first = self.evaluate(node.body)
        with self.out.block() as second_block:
            second = self.evaluate(node.orelse)
        return self.join(condition, (first_block, second_block), [(first, second)])[0]

    def join(
        self, condition: Condition, blocks: tuple[Block, ...], pairs: list[tuple[Any, Any]]
    ) -> list[TypedValue]:
        """Branch to one of two blocks, and return that block's operand from each pair."""
        types = [settled(joint_type(*pair)) for pair in pairs]
        arms = []
        for side, block in enumerate(blocks):
            with self.out.block(block):
                values = [self.out.convert(p[side], t) for p, t in zip(pairs, types, strict=True)]
            arms.append(Arm(block, values))
        results = conditions.branch(self.out, condition, *arms)
        return [
            self.out.ranges.noted(result, self.checked.either(result.type, *pair))
            for result, pair in zip(results, pairs, strict=True)
        ]

    def subscripted(self, node: ast.Subscript) -> tuple[Any, str, list[list[Any]]]:
        """Return what is subscripted, a name for it, and the subscripts in each bracket."""
        if isinstance(node.value, ast.Subscript):
            owner, name, groups = self.subscripted(node.value)
        else:
            owner, groups = self.evaluate(node.value), []
            name = node.value.id if isinstance(node.value, ast.Name) else "table"
        inside = self.evaluate(node.slice)
        return owner, name, [*groups, list(inside) if isinstance(inside, tuple) else [inside]]

    def subscripts(self, shape: tuple[int, ...], groups: list[list[Any]]) -> list[Any]:
        """Return one integer subscript for each axis, with constant ones made non-negative."""
        subscripts = [each for group in groups for each in group]
        if (count := len(subscripts)) != len(shape):
            raise TranslationError(f"the array takes {len(shape)} subscripts, not {count}")
        for position, (each, size) in enumerate(zip(subscripts, shape, strict=True)):
            if type_of(each).kind not in (Kind.INT, Kind.INDEX):
                raise TranslationError(f"a subscript is an integer, not {type_of(each)}")
            self.checked.observe(each, is_position=True)
            if is_number(each):
                if not -size <= each < size:
                    raise TranslationError(f"the subscript {each} is outside a size of {size}")
                subscripts[position] = int(each) % size
        return subscripts

    def _element(self, node: ast.Subscript) -> Any:
        owner, name, groups = self.subscripted(node)
        while groups and not any(isinstance(each, _RUN_TIME) for each in (owner, *groups[0])):
            group = groups.pop(0)
            owner = owner[group[0] if len(group) == 1 else tuple(group)]
        if not groups:
            return owner
        if isinstance(owner, TypedMemref):
            return self.out.load(owner, self.subscripts(owner.type.shape, groups))
        table = table_of(owner)
        subscripts = self.subscripts(table.shape, groups)
        return Lookup(name, table, subscripts, named_type(table.dtype))

    def _call(self, node: ast.Call) -> Any:
        callee = self.evaluate(node.func)
        arguments = [self.evaluate(each) for each in node.args]
        keywords = {each.arg or "**": self.evaluate(each.value) for each in node.keywords}
        if isinstance(function := getattr(callee, "_function", None), Function):
            return self._call_kernel(function, bound(function, arguments, keywords))
        name, count = ast.unparse(node.func), len(arguments)
        first = arguments[0] if arguments else None
        if keywords:
            raise TranslationError(f"'{name}' takes no keyword arguments in a kernel")
        if count == 1 and (type_ := named_type(callee)):
            return self._cast(callee, type_, first)
        if callee is len and count == 1:
            return first.type.shape[0] if isinstance(first, TypedMemref) else len(first)
        if callee in (min, max) and count:
            several = first if count == 1 and isinstance(first, tuple | list) else arguments
            type_of(several[0])
            return reduce(partial(self.checked.extreme, callee.__name__), several)
        module = getattr(callee, "__module__", None)
        is_pure = module in ("math", "polyir.frontend.types") or isinstance(callee, np.ufunc)
        if (is_pure or callee in (abs, round, pow)) and all(map(is_number, arguments)):
            return callee(*arguments)
        if callee in (abs, np.abs) and count == 1:
            return self.checked.absolute(first)
        if callee is pow and count == 2:
            return self.checked.binary("**", *arguments)
        if callee in _ROUNDINGS and count == 1:
            return self.checked.to_integer(_ROUNDINGS[callee], first)
        if callee in _FLOAT_FUNCTIONS and count == _FLOAT_FUNCTIONS[callee][1]:
            if callee in (np.floor, np.ceil, np.trunc) and type_of(first).kind == Kind.INT:
                return first
            is_numpy = isinstance(callee, np.ufunc)
            return self.checked.float_function(_FLOAT_FUNCTIONS[callee][0], arguments, is_numpy)
        raise TranslationError(
            f"cannot call '{name}' like this: a kernel calls kernels, types, min, max, abs, "
            "and math's functions"
        )

    def _cast(self, callee: Any, type_: ScalarType, operand: Any) -> Any:
        if is_number(operand) and callee in (int, float, bool, index):
            return callee(operand)
        if is_number(operand) and type_.kind == Kind.FLOAT:
            return type_(operand)
        if callee is int:
            return self.checked.to_integer("trunc", operand)
        result = self.checked.convert(operand, WEAK_FLOAT if callee is float else type_, True)
        return self.out.ranges.noted(result, truth(WEAK_INT)) if callee is bool else result

    def _call_kernel(self, function: Function, arguments: dict[str, Any]) -> Any:
        operands: list[TypedValue | TypedMemref] = []
        for name, type_ in function.parameters.items():
            given = arguments[name]
            if isinstance(type_, ScalarType):
                operands.append(self.checked.convert(given, type_))
                continue
            if isinstance(given, list | tuple | np.ndarray):
                if name in function.written:
                    raise TranslationError(f"'{name}' is written to, so it cannot be a constant")
                given = self.out.table(name, table_of(given), type_.element)
            elif given in operands:
                raise TranslationError(f"'{name}' overlaps another argument")
            if not isinstance(given, TypedMemref) or given.type != type_:
                raise TranslationError(f"'{name}' must be of type {type_}, not {describe(given)}")
            if name in function.written:
                self.written.add(given.value)
            operands.append(given)
        symbol, types = self.out.reference(function.definition), function.results
        call = func.call(self.out.builder, symbol, values_of(operands), ir_types(types))
        results = self.out.results(call, types)
        return tuple(results) if len(results) > 1 else results[0] if results else None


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
