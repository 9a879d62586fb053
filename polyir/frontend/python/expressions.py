"""Translates a kernel's expressions. What is constant is computed at once."""

from __future__ import annotations

import ast
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import numpy as np

from polyir.frontend.builder import TypedBuilder
from polyir.frontend.errors import TranslationError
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
from polyir.frontend.python import bits, conditions
from polyir.frontend.python.bits import Slice
from polyir.frontend.python.calls import Function, KernelCalls, bound, table_of
from polyir.frontend.python.conditions import Arm, Condition, Test
from polyir.frontend.python.source import FunctionSource
from polyir.frontend.ranges import truth
from polyir.frontend.streams import StreamType
from polyir.frontend.types import Fixed, Kind, ScalarType, UFixed, index
from polyir.frontend.values import (
    Lookup,
    Symbolic,
    TypedMemref,
    TypedValue,
    describe,
    is_number,
    is_operand,
)
from polyir.ir.core import Block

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
_METHODS = {"get": 0, "put": 1, "view": 1}  # Each takes so many arguments.
_RUN_TIME = Symbolic | TypedMemref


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
        self.calls = KernelCalls(out, self.checked)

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
            if isinstance(owner.type, StreamType):
                raise TranslationError(f"a stream has the calls get() and put(x), not '.{name}'")
        if isinstance(owner, StreamType) and name in _METHODS:
            raise TranslationError(f"a stream is declared with a colon, as in 's: {owner}'")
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
        if isinstance(node.slice, ast.Slice):
            with self.placing(node.slice):
                return owner, name, [*groups, [self._slice(node.slice)]]
        inside = self.evaluate(node.slice)
        return owner, name, [*groups, list(inside) if isinstance(inside, tuple) else [inside]]

    def _slice(self, node: ast.Slice) -> Slice:
        if node.step:
            raise TranslationError("a range of bits has no step")
        low = self.evaluate(node.lower) if node.lower else 0
        with self.out.trial():
            high = self.evaluate(node.upper) if node.upper else None
            if is_number(low) and (high is None or is_number(high)):
                length = None
            else:
                length = bits.constant_gap(node, self.evaluate)
        return Slice(low, high if length is None else None, length)

    def subscripts(self, shape: tuple[int, ...], groups: list[list[Any]]) -> list[Any]:
        """Take subscripts from `groups` until each axis has one, or they run out.

        Constant ones are made non-negative. The groups that are left select bits.
        """
        subscripts = list(groups.pop(0))
        while groups and len(subscripts) < len(shape):
            subscripts += groups.pop(0)
        if any(isinstance(each, Slice) for each in subscripts):
            raise TranslationError("a kernel slices the bits of a number, and not an array")
        if len(subscripts) > len(shape):
            raise too_few_or_many(shape, subscripts)
        for position, (each, size) in enumerate(zip(subscripts, shape, strict=False)):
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
        while groups and not is_number(owner):
            if any(isinstance(each, _RUN_TIME | Slice) for each in (owner, *groups[0])):
                break
            group = groups.pop(0)
            owner = owner[group[0] if len(group) == 1 else tuple(group)]
        if groups and isinstance(owner, TypedMemref):
            subscripts = self.subscripts(owner.type.shape, groups)
            if len(subscripts) < len(owner.type.shape) or isinstance(owner.type, StreamType):
                owner = row_of(owner, subscripts)
            else:
                owner = self.out.load(owner, subscripts)
        elif groups and not is_operand(owner):
            table = table_of(owner)
            subscripts = self.subscripts(table.shape, groups)
            if len(subscripts) < table.ndim:
                raise too_few_or_many(table.shape, subscripts)
            owner = Lookup(name, table, subscripts, named_type(table.dtype))
        for group in groups:
            whole = bits.sized(self.out, owner)
            owner = bits.Field(self.out, self.checked, whole.type, group).read(whole)
        return owner

    def _method(self, owner: Any, name: str, node: ast.Call) -> Any:
        count = _METHODS[name]
        if node.keywords or len(node.args) != count:
            raise TranslationError(f"'{name}' takes {'one argument' if count else 'no arguments'}")
        arguments = [self.evaluate(each) for each in node.args]
        if name == "view":
            return bits.viewed(self.out, owner, *arguments)
        return self.calls.get(owner) if name == "get" else self.calls.put(owner, *arguments)

    def _call(self, node: ast.Call) -> Any:
        if isinstance(node.func, ast.Attribute):
            owner, name = self.evaluate(node.func.value), node.func.attr
            if name in _METHODS and (is_operand(owner) or isinstance(owner, TypedMemref)):
                return self._method(owner, name, node)
            callee = self._attribute(owner, name)
        else:
            callee = self.evaluate(node.func)
        arguments = [self.evaluate(each) for each in node.args]
        keywords = {each.arg or "**": self.evaluate(each.value) for each in node.keywords}
        if isinstance(function := getattr(callee, "_function", None), Function):
            return self.calls.kernel(function, bound(function, arguments, keywords))
        name, count = ast.unparse(node.func), len(arguments)
        first = arguments[0] if arguments else None
        if callee in (Fixed, UFixed):
            return callee(*arguments, **keywords)
        if keywords:
            raise TranslationError(f"'{name}' takes no keyword arguments in a kernel")
        if count == 1 and (type_ := named_type(callee)):
            return self._cast(callee, type_, first)
        if callee is len and count == 1:
            if isinstance(first, TypedMemref) and not first.type.shape:
                raise TranslationError(f"there is no length of {describe(first)}")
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


def row_of(array: TypedMemref, subscripts: list[Any]) -> TypedMemref:
    """Return the part of an array that its first subscripts pick."""
    type_ = replace(array.type, shape=array.type.shape[len(subscripts) :])
    return TypedMemref(array.value, type_, (*array.leading, *subscripts))


def too_few_or_many(shape: tuple[int, ...], subscripts: list[Any]) -> TranslationError:
    """Return the error for subscripts that do not pick one element."""
    return TranslationError(f"the array takes {len(shape)} subscripts, not {len(subscripts)}")
