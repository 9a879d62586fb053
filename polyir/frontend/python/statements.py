"""Translates a Python function's statements to a func.func.

A scalar variable is an SSA value: branches yield it, and loops carry it.
"""

from __future__ import annotations

import ast
import warnings
from dataclasses import replace
from functools import partial
from types import FunctionType
from typing import Any

import numpy as np

from polyir.frontend.builder import TypedBuilder
from polyir.frontend.errors import KernelWarning, TranslationError
from polyir.frontend.linking import make_loop_names_unique
from polyir.frontend.promotion import named_type
from polyir.frontend.python.carrying import carried_variables
from polyir.frontend.python.expressions import SIGNS, Expressions, Function, Unavailable, table_of
from polyir.frontend.python.loops import Carried, RangeLoop, fill
from polyir.frontend.python.source import FunctionSource, as_type, unpacked
from polyir.frontend.ranges import Knowledge
from polyir.frontend.types import ArrayType, ScalarType, float64
from polyir.frontend.values import TypedMemref, TypedValue, is_operand

_FILLS: dict[Any, int | None] = {np.empty: None, np.zeros: 0, np.ones: 1}
_WORDS = {"Delete": "del", "ImportFrom": "import", "FunctionDef": "def", "ClassDef": "class"}


def lower(function: FunctionType) -> Function:
    """Translate a function. Raises ParseError, at the Python that cannot be translated."""
    source = FunctionSource(function)
    with source.placing(source.tree) as location:
        parameters, results = source.parameters(), source.result_types()
        out = TypedBuilder(source.tree.name, parameters, results, location)
        written = _Statements(source, out).function(parameters)
    for (filename, line), message in dict.fromkeys((at.place()[:2], m) for at, m in out.warnings):
        warnings.warn_explicit(message, KernelWarning, filename, line, function.__module__)
    defaults = dict(zip(reversed(parameters), reversed(function.__defaults__ or ()), strict=False))
    return Function(out.name, out.definition, parameters, defaults, results, written)


class _Statements(Expressions):
    """Translates statements. The variable `return k` holds the function's result number k."""

    def __init__(self, source: FunctionSource, out: TypedBuilder) -> None:
        super().__init__(source, out)
        self._declared: dict[str, ScalarType] = {}
        self._loop_depth = 0

    def function(self, parameters: dict[str, ScalarType | ArrayType]) -> frozenset[str]:
        """Translate the function's body, and return the parameters that it may store to."""
        tree, results = self.source.tree, self.out.result_types
        arguments = dict(zip(parameters, self.out.body.arguments, strict=True))
        self.variables = dict.fromkeys(_assigned(tree.body), Unavailable("has no value yet"))
        for name, type_ in parameters.items():
            if isinstance(type_, ArrayType):
                self.variables[name] = TypedMemref(arguments[name], type_)
            else:
                self._declared[name] = type_
                self._bind(name, TypedValue(arguments[name], type_))
        self._block(tree.body)
        returned: list[Any] = [self.variables.get(f"return {k}") for k in range(len(results))]
        if not all(isinstance(each, TypedValue) for each in returned):
            raise TranslationError(f"'{tree.name}' can reach its end without returning a value")
        self.out.finish(returned)
        make_loop_names_unique(self.out.definition.op)
        return frozenset(name for name in parameters if arguments[name] in self.written)

    def _block(self, statements: list[ast.stmt]) -> None:
        for position, node in enumerate(statements):
            with self.placing(node):
                if isinstance(node, ast.If) and _leaves(node):
                    return self._if(node, statements[position + 1 :])
                if isinstance(node, ast.Return):
                    return self._return(node)
                if isinstance(node, ast.Continue):
                    return None
                self._statement(node)
        return None

    def _statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Pass():
                pass
            case ast.Expr():
                self.evaluate(node.value)
            case ast.Assign(targets=[ast.Name(id=name)]) if self._makes_array(node.value):
                self._numpy_array(name, node.value, None)
            case ast.Assign():
                operand = self.evaluate(node.value)
                for target in node.targets:
                    self._assign(target, operand)
            case ast.AnnAssign(target=ast.Name(id=name)):
                with self.placing(node.annotation):
                    type_ = as_type(self.evaluate(node.annotation))
                self._declare(name, type_, node.value)
            case ast.AugAssign() if type(node.op) in SIGNS:
                self._update(node)
            case ast.If():
                self._if(node, [])
            case ast.For():
                self._for(node)
            case ast.AugAssign() | ast.AnnAssign():
                raise TranslationError("a kernel cannot hold this kind of assignment")
            case _:
                word = _WORDS.get(type(node).__name__, type(node).__name__.lower())
                raise TranslationError(f"a kernel cannot hold '{word}'")

    def _return(self, node: ast.Return) -> None:
        if self._loop_depth:
            raise TranslationError("a kernel cannot return from inside a loop")
        operands = () if node.value is None else unpacked(self.evaluate(node.value))
        results = self.out.result_types
        if len(operands) != len(results):
            raise TranslationError(
                f"this returns {len(operands)} values, but the annotation after '->' "
                f"gives {len(results)} types"
            )
        for position, (operand, type_) in enumerate(zip(operands, results, strict=True)):
            self.variables[f"return {position}"] = self.checked.convert(operand, type_)

    def _bind(self, name: str, operand: Any) -> None:
        if name in self._declared:
            operand = self.checked.convert(operand, self._declared[name], keeps_form=True)
        elif isinstance(self.variables.get(name), TypedMemref):
            raise TranslationError(f"'{name}' is an array: assign to its elements")
        self.variables[name] = operand

    def _assign(self, target: ast.expr, operand: Any) -> None:
        if isinstance(target, ast.Name):
            self._bind(target.id, operand)
        elif isinstance(target, ast.Tuple | ast.List):
            if not isinstance(operand, tuple | list) or len(operand) != len(target.elts):
                raise TranslationError(f"expected {len(target.elts)} values to unpack")
            for each, part in zip(target.elts, operand, strict=True):
                self._assign(each, part)
        else:
            self._store(operand, *self._destination(target))

    def _store(self, operand: Any, array: TypedMemref, subscripts: list[Any]) -> None:
        self.checked.deliver(operand, array.type.element)
        self.out.store(operand, array, subscripts)

    def _destination(self, target: ast.expr) -> tuple[TypedMemref, list[Any]]:
        with self.placing(target):
            if not isinstance(target, ast.Subscript):
                raise TranslationError("a kernel assigns only to variables and to elements")
            array, name, groups = self.subscripted(target)
            if not isinstance(array, TypedMemref):
                raise TranslationError(f"'{name}' is not a parameter or a declared array")
            self.written.add(array.value)
            return array, self.subscripts(array.type.shape, groups)

    def _update(self, node: ast.AugAssign) -> None:
        sign = SIGNS[type(node.op)]
        if isinstance(node.target, ast.Name):
            old = self.evaluate(node.target)
            self._bind(node.target.id, self.checked.binary(sign, old, self.evaluate(node.value)))
        else:
            place = self._destination(node.target)
            old = self.out.load(*place)
            self._store(self.checked.binary(sign, old, self.evaluate(node.value)), *place)

    def _declare(self, name: str, type_: ScalarType | ArrayType, initial: ast.expr | None) -> None:
        if isinstance(type_, ArrayType) and initial and self._makes_array(initial):
            return self._numpy_array(name, initial, type_)
        operand = None if initial is None else self.evaluate(initial)
        if isinstance(type_, ArrayType):
            return self._local_array(name, type_, operand)
        self._declared[name] = type_
        return None if initial is None else self._bind(name, operand)

    def _makes_array(self, node: ast.expr) -> bool:
        if not isinstance(node, ast.Call) or not isinstance(node.func, ast.Name | ast.Attribute):
            return False
        return any(self.evaluate(node.func) is maker for maker in _FILLS)

    def _numpy_array(self, name: str, node: ast.expr, declared: ArrayType | None) -> None:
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
        array = self.out.allocate(name, type_, self._loop_depth > 0)
        if is_operand(initial):
            self.checked.deliver(initial, type_.element)
        elif initial is not None:
            if not isinstance(initial, TypedMemref):
                initial = self.out.table(f"{name}_initial", table_of(initial), type_.element)
            if initial.type.shape != type_.shape:
                raise TranslationError(f"the shape {initial.type.shape} is not that of {type_}")
        if initial is not None:
            fill(self.out, array, initial, [])
        self._declared.pop(name, None)
        self.variables[name] = array

    def _if(self, node: ast.If, rest: list[ast.stmt]) -> None:
        """Translate an `if`. The `rest` of its block moves into the branches that do not leave."""
        condition = self.condition(node.test)
        if isinstance(condition, bool):
            return self._block((node.body if condition else node.orelse) + rest)
        before, blocks, ends = self.variables, [], []
        declared, declarations = self._declared, []
        for statements in (node.body, node.orelse):
            self.variables, self._declared = dict(before), dict(declared)
            with self.out.block() as block:
                self._block(statements + rest)
            blocks.append(block)
            ends.append(self.variables)
            declarations.append(self._declared)
        # An annotation outlives its branch only if the other branch agrees.
        self._declared = declared | {
            name: type_
            for name, type_ in declarations[0].items()
            if declarations[1].get(name) == type_
        }
        self.variables, pairs = dict(before), {}
        has_returned = _leaves(node) and not self._loop_depth
        for name in ends[0] | ends[1]:
            first, second = ends[0].get(name), ends[1].get(name)
            if first is second is before.get(name) or (has_returned and name.isidentifier()):
                continue
            if is_operand(first) and is_operand(second):
                pairs[name] = first, second
            else:
                reason = f"is not given a number on every path through line {node.lineno}"
                self.variables[name] = Unavailable(reason)
        joined = self.join(condition, tuple(blocks), list(pairs.values()))
        return self.variables.update(zip(pairs, joined, strict=True))

    def _for(self, node: ast.For) -> None:
        if not isinstance(node.target, ast.Name) or node.orelse:
            raise TranslationError("a loop has one variable, and no 'else'")
        with self.placing(node.iter):
            call = node.iter
            if not isinstance(call, ast.Call) or self.evaluate(call.func) is not range:
                raise TranslationError("a kernel loops only over range(...)")
            if call.keywords or not 1 <= len(call.args) <= 3:
                raise TranslationError("range takes from one to three arguments, by position")
            arguments = [self.evaluate(each) for each in call.args]
            loop = RangeLoop(self.out, node.target.id, arguments)
            self.checked.observe(*arguments, is_position=True)
        targets = [each.target for each in ast.walk(node) if isinstance(each, ast.For)]
        induction_variables = {each.id for each in targets if isinstance(each, ast.Name)}
        initial = {}
        for name in _assigned([node]):
            if name not in induction_variables and is_operand(self.variables[name]):
                initial[name] = self.variables[name]
            else:
                reason = f"gets its value in the loop on line {node.lineno}, and is unknown here"
                self.variables[name] = Unavailable(reason)
        iteration = partial(self._iteration, node, loop)
        annotated = _assigned([x for x in ast.walk(node) if isinstance(x, ast.AnnAssign)])
        if all(name in self._declared and name not in annotated for name in initial):
            types = {name: self._declared[name] for name in initial}
            known: dict[str, Knowledge] = {}
        else:
            types, known = carried_variables(
                self.out, self.checked, initial, iteration, loop.most_trips
            )
        inits = {name: self.out.convert(initial[name], types[name]) for name in initial}
        ends: dict[str, Any] = {}

        def noted(values: Carried) -> Carried:
            return values | {n: self.out.ranges.noted(values[n], known[n]) for n in known}

        def body(iter_args: Carried) -> list[TypedValue]:
            ends.update(iteration(noted(iter_args)))
            return [self.out.convert(ends[name], types[name]) for name in initial]

        results = loop.build(inits, body)
        for name in known:
            losses = self.checked.either(types[name], initial[name], ends[name]).losses
            known[name] = replace(known[name], losses=losses)
        self.variables = self.variables | noted(results)

    def _iteration(self, node: ast.For, loop: RangeLoop, carried: Carried) -> dict[str, Any]:
        """Translate the body, and return the new values of the loop-carried variables."""
        outer, declared = self.variables, dict(self._declared)
        self.variables = outer | carried | {loop.variable: loop.current()}
        self._declared.pop(loop.variable, None)
        self._loop_depth += 1
        self._block(node.body)
        self._loop_depth -= 1
        ends, self.variables, self._declared = self.variables, outer, declared
        for name in carried:
            if not is_operand(ends[name]):
                raise TranslationError(f"'{name}' must stay a number throughout this loop")
        return ends


def _assigned(statements: list[ast.stmt]) -> list[str]:
    nodes = [node for statement in statements for node in ast.walk(statement)]
    names = [n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
    return list(dict.fromkeys(names))


def _leaves(node: ast.stmt) -> bool:
    """Return whether a statement may skip those after it."""
    if isinstance(node, ast.If):
        return any(map(_leaves, node.body + node.orelse))
    return isinstance(node, ast.Return | ast.Continue)
