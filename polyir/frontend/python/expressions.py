"""Translates a kernel's expressions. What is constant is computed at once."""

from __future__ import annotations

import ast
import math
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import numpy as np

from polyir.frontend import arithmetic
from polyir.frontend.python.conditions import (
    Arm,
    Condition,
    Test,
    after,
    branch,
    comparison,
    conjunction,
    disjunction,
    flag_of,
    negation,
    results_of,
)
from polyir.frontend.python.source import FunctionSource
from polyir.frontend.types import ArrayType, ScalarType, index
from polyir.frontend.values import (
    BOOL,
    WEAK_FLOAT,
    Affine,
    Array,
    Extremum,
    Lookup,
    UnsupportedError,
    Value,
    common_type,
    describe,
    is_number,
    named_type,
    settled,
    type_of,
)
from polyir.frontend.writer import Symbol, Writer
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
_RUN_TIME = (Value, Affine, Extremum, Lookup, Array)


@dataclass(frozen=True)
class Function:
    """A translated kernel. `written` names the parameters that it may store to."""

    symbol: Symbol
    parameters: dict[str, ScalarType | ArrayType]
    defaults: dict[str, Any]
    results: list[ScalarType]
    written: frozenset[str]


@dataclass(frozen=True)
class Unavailable:
    """A variable that cannot be read here, and why."""

    reason: str


class Expressions:
    """`variables` gives the present meaning of each local name."""

    def __init__(self, source: FunctionSource) -> None:
        self.source = source
        self.out = Writer(source.tree.name)
        self.variables: dict[str, Any] = {}
        self.written: set[str] = set()

    def evaluate(self, node: ast.expr) -> Any:
        with self.source.placing(node):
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
                return arithmetic.binary(self.out, SIGNS[type(node.op)], left, right)
            case ast.UnaryOp(op=ast.USub()):
                return arithmetic.negate(self.out, self.evaluate(node.operand))
            case ast.UnaryOp(op=ast.Invert()):
                return arithmetic.invert(self.out, self.evaluate(node.operand))
            case ast.UnaryOp(op=ast.UAdd()):
                return self.evaluate(node.operand)
            case ast.UnaryOp() | ast.Compare() | ast.BoolOp():
                condition = self.condition(node, as_value=True)
                return condition if isinstance(condition, bool) else flag_of(self.out, condition)
            case ast.IfExp():
                return self._choice(node)
            case ast.Call():
                return self._call(node)
        raise UnsupportedError(f"a kernel cannot hold the expression '{ast.unparse(node):.60}'")

    def _named(self, name: str) -> Any:
        if name in self.variables:
            if isinstance(found := self.variables[name], Unavailable):
                raise UnsupportedError(f"'{name}' {found.reason}")
            return found
        if name in self.source.names:
            return self.source.names[name]
        if name == self.source.tree.name:
            raise UnsupportedError("a kernel cannot call itself")
        raise UnsupportedError(f"'{name}' is not defined before this kernel")

    def _attribute(self, owner: Any, name: str) -> Any:
        if isinstance(owner, Array):
            shape = owner.type.shape
            known = {"shape": shape, "ndim": len(shape), "size": math.prod(shape)}
            if name in known or name == "dtype":
                return known.get(name, owner.type.element)
        if isinstance(owner, _RUN_TIME):
            raise UnsupportedError(f"a kernel cannot use '.{name}' of {describe(owner)}")
        return getattr(owner, name)

    def condition(self, node: ast.expr, as_value: bool = False) -> Condition:
        with self.source.placing(node):
            if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
                return negation(self.condition(node.operand))
            if isinstance(node, ast.BoolOp):
                is_and = isinstance(node.op, ast.And)
                result: Condition = is_and
                for each in node.values:
                    if result is not (not is_and):
                        combine = conjunction if is_and else disjunction
                        result = combine(result, self.condition(each, as_value))
                return result
            if isinstance(node, ast.Compare):
                return self._chain(node)
            with self.out.block() as lines:
                operand = self.evaluate(node)
            if as_value and type_of(operand) != BOOL:
                raise UnsupportedError("outside a condition, 'and' and 'or' take only booleans")
            if not isinstance(operand, _RUN_TIME):
                return after(lines, bool(operand))
            if isinstance(operand, Value) and operand.type == BOOL:
                return Test(tuple(lines), flag=operand)
            return after(lines, comparison(self.out, "ne", operand, 0))

    def _chain(self, node: ast.Compare) -> Condition:
        result: Condition = True
        operands: list[Any] = []
        for relation, right in zip(node.ops, node.comparators, strict=True):
            if type(relation) not in _RELATIONS:
                raise UnsupportedError("a kernel compares only with <, <=, >, >=, == and !=")
            with self.out.block() as lines:
                operands = [
                    operands[1] if operands else self.evaluate(node.left),
                    self.evaluate(right),
                ]
            if any(isinstance(each, (*_RUN_TIME, tuple)) for each in operands):
                common_type(*operands)
            link = comparison(self.out, _RELATIONS[type(relation)], *operands)
            result = conjunction(result, after(lines, link))
            if result is False:
                break
        return result

    def _choice(self, node: ast.IfExp) -> Any:
        condition = self.condition(node.test)
        if isinstance(condition, bool):
            return self.evaluate(node.body if condition else node.orelse)
        with self.out.block() as first_lines:
            first = self.evaluate(node.body)
        with self.out.block() as second_lines:
            second = self.evaluate(node.orelse)
        return self.join(condition, (first_lines, second_lines), [(first, second)])[0]

    def join(
        self, condition: Condition, blocks: tuple[list[str], ...], pairs: list[tuple[Any, Any]]
    ) -> list[Value]:
        """Branch to one of two blocks, and give that block's operand from each pair."""
        types = [settled(common_type(*pair)) for pair in pairs]
        arms = []
        for side, lines in enumerate(blocks):
            with self.out.block(lines):
                values = [self.out.convert(p[side], t) for p, t in zip(pairs, types, strict=True)]
            arms.append(Arm(lines, values))
        return branch(self.out, condition, *arms)

    def subscripted(self, node: ast.Subscript) -> tuple[Any, str, list[list[Any]]]:
        """What is subscripted, a name for it, and the subscripts in each pair of brackets."""
        if isinstance(node.value, ast.Subscript):
            owner, name, groups = self.subscripted(node.value)
        else:
            owner, groups = self.evaluate(node.value), []
            name = node.value.id if isinstance(node.value, ast.Name) else "table"
        inside = self.evaluate(node.slice)
        return owner, name, [*groups, list(inside) if isinstance(inside, tuple) else [inside]]

    def checked(self, shape: tuple[int, ...], groups: list[list[Any]]) -> list[Any]:
        subscripts = [each for group in groups for each in group]
        if len(subscripts) != len(shape):
            raise UnsupportedError(
                f"the array takes {len(shape)} subscripts, not {len(subscripts)}"
            )
        for position, (each, size) in enumerate(zip(subscripts, shape, strict=True)):
            if type_of(each).kind not in ("int", "index"):
                raise UnsupportedError(f"a subscript is an integer, not {type_of(each)}")
            if is_number(each):
                if not -size <= each < size:
                    raise UnsupportedError(f"the subscript {each} is outside a size of {size}")
                subscripts[position] = int(each) % size
        return subscripts

    def _element(self, node: ast.Subscript) -> Any:
        owner, name, groups = self.subscripted(node)
        while groups and not any(isinstance(each, _RUN_TIME) for each in (owner, *groups[0])):
            group = groups.pop(0)
            owner = owner[group[0] if len(group) == 1 else tuple(group)]
        if not groups:
            return owner
        if isinstance(owner, Array):
            return self.out.load(owner, self.checked(owner.type.shape, groups))
        table = table_of(owner)
        subscripts = self.checked(table.shape, groups)
        if element := named_type(table.dtype):
            return self.out.load(self.out.table(name, table, element), subscripts)
        return Lookup(name, table, subscripts)

    def _call(self, node: ast.Call) -> Any:
        callee = self.evaluate(node.func)
        arguments = [self.evaluate(each) for each in node.args]
        keywords = {each.arg or "**": self.evaluate(each.value) for each in node.keywords}
        if isinstance(function := getattr(callee, "_function", None), Function):
            return self._call_kernel(function, bound(function, arguments, keywords))
        name, count = ast.unparse(node.func), len(arguments)
        if keywords:
            raise UnsupportedError(f"'{name}' takes no keyword arguments in a kernel")
        if count == 1 and (type_ := named_type(callee)):
            return self._cast(callee, type_, arguments[0])
        if callee is len and count == 1:
            return (
                arguments[0].type.shape[0] if isinstance(arguments[0], Array) else len(arguments[0])
            )
        if callee in (min, max) and count:
            several = (
                arguments[0] if count == 1 and isinstance(arguments[0], tuple | list) else arguments
            )
            type_of(several[0])
            return reduce(partial(arithmetic.extreme, self.out, callee.__name__), several)
        module = getattr(callee, "__module__", None)
        is_pure = module in ("math", "polyir.frontend.types") or isinstance(callee, np.ufunc)
        if (is_pure or callee in (abs, round, pow)) and all(map(is_number, arguments)):
            return callee(*arguments)
        if callee in (abs, np.abs) and count == 1:
            return arithmetic.absolute(self.out, arguments[0])
        if callee is pow and count == 2:
            return arithmetic.binary(self.out, "**", *arguments)
        if callee in _ROUNDINGS and count == 1:
            return arithmetic.to_integer(self.out, _ROUNDINGS[callee], arguments[0])
        if callee in _FLOAT_FUNCTIONS and count == _FLOAT_FUNCTIONS[callee][1]:
            return arithmetic.float_function(self.out, _FLOAT_FUNCTIONS[callee][0], arguments)
        raise UnsupportedError(
            f"cannot call '{name}' like this: a kernel calls kernels, types, min, max, abs, "
            "and math's functions"
        )

    def _cast(self, callee: Any, type_: ScalarType, operand: Any) -> Any:
        if is_number(operand) and callee in (int, float, bool, index):
            return callee(operand)
        if type_ == index and (form := self.out.affine(operand)):
            return form
        return self.out.convert(operand, WEAK_FLOAT if callee is float else type_)

    def _call_kernel(self, function: Function, arguments: dict[str, Any]) -> Any:
        operands: list[Value | Array] = []
        for name, type_ in function.parameters.items():
            given = arguments[name]
            if isinstance(type_, ScalarType):
                operands.append(self.out.convert(given, type_))
                continue
            if isinstance(given, list | tuple | np.ndarray):
                if name in function.written:
                    raise UnsupportedError(f"'{name}' is written to, so it cannot be a constant")
                given = self.out.table(name, table_of(given), type_.element)
            elif given in operands:
                raise UnsupportedError(f"'{name}' overlaps another argument")
            if not isinstance(given, Array) or given.type != type_:
                raise UnsupportedError(f"'{name}' must be a {type_}, not {describe(given)}")
            if name in function.written:
                self.written.add(given.name)
            operands.append(given)
        results, prefix, suffix = results_of(self.out, function.results)
        names, types = ", ".join(x.name for x in operands), ", ".join(x.type.mlir for x in operands)
        call = f"func.call {self.out.reference(function.symbol)}({names})"
        self.out.lines.append(f"{prefix}{call} : ({types}){suffix or ' -> ()'}")
        return tuple(results) if len(results) > 1 else results[0] if results else None


def bound(function: Function, arguments: Any, keywords: dict[str, Any]) -> dict[str, Any]:
    """Each parameter's argument."""
    names, title = list(function.parameters), function.symbol.name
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
    """A constant table as a NumPy array. Python's numbers stay objects, and so keep adapting."""
    if not isinstance(numbers, list | tuple | range | np.ndarray):
        raise UnsupportedError(f"expected an array or a table, not {describe(numbers)}")
    table = numbers if isinstance(numbers, np.ndarray) else np.array(numbers, dtype=object)
    if not table.size or not all(is_number(each) for each in table.flat):
        raise UnsupportedError("a table holds constant numbers, in rows of one length")
    is_typed = table.dtype == object and any(isinstance(each, np.generic) for each in table.flat)
    return np.array(numbers) if is_typed else table
