"""Translates a Python function's statements to a func.func.

A scalar variable is an SSA value: branches yield it, and loops carry it.
"""

from __future__ import annotations

import ast
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from types import FunctionType
from typing import Any

from polyir.frontend.builder import TypedBuilder
from polyir.frontend.errors import KernelWarning, TranslationError
from polyir.frontend.promotion import BOOL
from polyir.frontend.python import syntax
from polyir.frontend.python.assignments import Assignments
from polyir.frontend.python.calls import Function, mark_dataflow
from polyir.frontend.python.carrying import carried_variables
from polyir.frontend.python.conditions import Condition, Test
from polyir.frontend.python.expressions import SIGNS, Unavailable
from polyir.frontend.python.loops import (
    GOES_ON,
    Carried,
    CountingLoop,
    RangeLoop,
    WhileLoop,
    range_parts,
)
from polyir.frontend.python.source import FunctionSource, as_type, unpacked
from polyir.frontend.ranges import Knowledge
from polyir.frontend.streams import StreamType
from polyir.frontend.types import ArrayType, ScalarType
from polyir.frontend.values import TypedMemref, TypedValue, is_number, is_operand

_WORDS = {"Delete": "del", "ImportFrom": "import", "FunctionDef": "def", "ClassDef": "class"}
_RETURNED = "has returned"
_AnyLoop = RangeLoop | WhileLoop


def lower(function: FunctionType) -> Function:
    """Translate a function. Raises ParseError, at the Python that cannot be translated."""
    source = FunctionSource(function)
    with source.placing(source.tree) as location:
        parameters, results = source.parameters(), source.result_types()
        streams = [name for name, type_ in parameters.items() if isinstance(type_, StreamType)]
        out = TypedBuilder(source.tree.name, parameters, results, location, streams)
        written, drained = _Statements(source, out).function(parameters, results)
    for (filename, line), message in dict.fromkeys((at.place()[:2], m) for at, m in out.warnings):
        warnings.warn_explicit(message, KernelWarning, filename, line, function.__module__)
    defaults = dict(zip(reversed(parameters), reversed(function.__defaults__ or ()), strict=False))
    return Function(out.name, out.definition, parameters, defaults, results, written, drained)


class _Statements(Assignments):
    """Translates statements. The variable `return k` holds the function's result number k.

    What follows a statement that may leave its block goes into the branches that do not. A loop
    that is left carries that fact in `GOES_ON` and `_RETURNED`, and its last test sees it.
    """

    def __init__(self, source: FunctionSource, out: TypedBuilder) -> None:
        super().__init__(source, out)
        self._results: dict[str, ScalarType | TypedMemref] = {}

    def function(
        self, parameters: dict[str, ScalarType | ArrayType], results: list[ScalarType | ArrayType]
    ) -> tuple[frozenset[str], frozenset[str]]:
        """Translate the body, and return the parameters that it may write, and those it drains."""
        tree = self.source.tree
        arguments = dict(zip(parameters, self.out.body.arguments, strict=True))
        self.variables = dict.fromkeys(syntax.assigned(tree.body), Unavailable("has no value yet"))
        for name, type_ in parameters.items():
            if isinstance(type_, ArrayType):
                self.variables[name] = TypedMemref(arguments[name], type_)
            else:
                self.declared[name] = type_
                self.bind(name, TypedValue(arguments[name], type_))
        for position, type_ in enumerate(results):
            self._results[f"return {position}"] = self._home(position, type_)
        self._block(tree.body)
        returned: list[Any] = [self.variables.get(name) for name in self._results]
        if not all(isinstance(each, TypedValue | TypedMemref) for each in returned):
            raise TranslationError(f"'{tree.name}' can reach its end without returning a value")
        self.out.finish(returned)
        self.out.make_loop_names_unique()
        mark_dataflow(self.out.definition.op)
        written, drained = (
            frozenset(name for name in parameters if arguments[name] in values)
            for values in (self.calls.written, self.calls.drained)
        )
        return written, drained

    def _home(self, position: int, type_: ScalarType | ArrayType) -> ScalarType | TypedMemref:
        """Return a scalar result's type, or the array in which an array is returned."""
        if isinstance(type_, ScalarType):
            return type_
        name = syntax.always_returned(self.source.tree, position)
        array = self.out.allocate_result(name or "result", type_)
        if name:
            self.result_arrays[name] = array
        return array

    def _block(self, statements: list[ast.stmt]) -> None:
        for position, node in enumerate(statements):
            with self.placing(node):
                if isinstance(node, ast.If) and syntax.leaves(node):
                    return self._if(node, statements[position + 1 :])
                if isinstance(node, ast.For | ast.While) and syntax.leaves(node):
                    return self._returning_loop(node, statements[position + 1 :])
                if isinstance(node, ast.Return):
                    return self._return(node)
                if isinstance(node, ast.Break):
                    return self.variables.update({GOES_ON: False})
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
            case ast.Assign(targets=[ast.Name(id=name)]) if self.makes_array(node.value):
                self.numpy_array(name, node.value, None)
            case ast.Assign():
                operand = self.evaluate(node.value)
                for target in node.targets:
                    self.assign(target, operand)
            case ast.AnnAssign(target=ast.Name(id=name)):
                with self.placing(node.annotation):
                    type_ = as_type(self.evaluate(node.annotation))
                self.declare(name, type_, node.value)
            case ast.AugAssign() if type(node.op) in SIGNS:
                self.update(node)
            case ast.If():
                self._if(node, [])
            case ast.For() | ast.While():
                self._loop(node)
            case ast.AugAssign() | ast.AnnAssign():
                raise TranslationError("a kernel cannot hold this kind of assignment")
            case _:
                word = _WORDS.get(type(node).__name__, type(node).__name__.lower())
                raise TranslationError(f"a kernel cannot hold '{word}'")

    def _return(self, node: ast.Return) -> None:
        operands = () if node.value is None else unpacked(self.evaluate(node.value))
        results = self._results
        if len(operands) != len(results):
            raise TranslationError(
                f"this returns {len(operands)} values, but the annotation after '->' "
                f"gives {len(results)} types"
            )
        for operand, (name, home) in zip(operands, results.items(), strict=True):
            if isinstance(home, ScalarType):
                self.variables[name] = self.checked.convert(operand, home)
            else:
                self.copy(operand, home)
                self.variables[name] = home
        self._leave_loops()

    def _leave_loops(self) -> None:
        if self.loop_depth:
            self.variables |= {GOES_ON: False, _RETURNED: True}

    def _if(self, node: ast.If, rest: list[ast.stmt]) -> None:
        """Translate an `if`. The `rest` of its block moves into the branches that do not leave."""
        condition = self.condition(node.test)
        if isinstance(condition, bool):
            return self._block((node.body if condition else node.orelse) + rest)
        arms = [partial(self._block, each + rest) for each in (node.body, node.orelse)]
        return self._branch(node, condition, *arms)

    def _branch(self, node: ast.stmt, condition: Condition, *arms: Callable[[], None]) -> None:
        before, blocks, ends = self.variables, [], []
        declared, declarations = self.declared, []
        for arm in arms:
            self.variables, self.declared = dict(before), dict(declared)
            with self.out.block() as block:
                arm()
            blocks.append(block)
            ends.append(self.variables)
            declarations.append(self.declared)
        # An annotation outlives its branch only if the other branch agrees.
        self.declared = declared | {
            name: type_
            for name, type_ in declarations[0].items()
            if declarations[1].get(name) == type_
        }
        self.variables, pairs = dict(before), {}
        has_returned = syntax.leaves(node) and not self.loop_depth
        for name in ends[0] | ends[1]:
            first, second = ends[0].get(name), ends[1].get(name)
            if first is second is before.get(name) or (has_returned and name.isidentifier()):
                continue
            if is_operand(first) and is_operand(second):
                pairs[name] = first, second
            elif first is second:
                self.variables[name] = first
            else:
                reason = f"is not given a number on every path through line {node.lineno}"
                self.variables[name] = Unavailable(reason)
        joined = self.join(condition, tuple(blocks), list(pairs.values()))
        self.variables.update(zip(pairs, joined, strict=True))

    def _returning_loop(self, node: ast.For | ast.While, rest: list[ast.stmt]) -> None:
        """Translate a loop that has a `return`, and the `rest` of its block."""
        exits = self._loop(node)

        def returned() -> None:
            self.variables |= {name: exits.get(name, home) for name, home in self._results.items()}
            self._leave_loops()

        if _RETURNED in exits:
            self._branch(node, Test(flag=exits[_RETURNED]), returned, partial(self._block, rest))
        else:
            returned()

    def _header(self, node: ast.For | ast.While, test: Callable[[Carried], Condition]) -> _AnyLoop:
        if node.orelse:
            raise TranslationError("a kernel's loop has no 'else'")
        if isinstance(node, ast.While):
            return WhileLoop(self.out, test)
        if not isinstance(node.target, ast.Name):
            raise TranslationError("a loop has one variable")
        with self.placing(node.iter):
            call = node.iter
            if not isinstance(call, ast.Call) or self.evaluate(call.func) is not range:
                raise TranslationError("a kernel loops only over range(...)")
            if call.keywords or not 1 <= len(call.args) <= 3:
                raise TranslationError("range takes from one to three arguments, by position")
            arguments = [self.evaluate(each) for each in call.args]
            is_counted = is_number(range_parts(arguments)[2]) and not syntax.ends_early(node)
            self.checked.observe(*arguments, is_position=True)
            return (RangeLoop if is_counted else CountingLoop)(self.out, node.target.id, arguments)

    def _exits(self, node: ast.For | ast.While) -> Carried:
        """Return the variables that tell how a loop was left, as they are until it is."""
        out, is_endless = self.out, False
        if isinstance(node, ast.While) and not syntax.breaks(node):
            names = syntax.assigned([node]) + syntax.subscripts_assigned(node)
            if not any(getattr(each, "id", "") in names for each in ast.walk(node.test)):
                with out.trial():
                    is_endless = self.condition(node.test) is True
        if is_endless and not syntax.leaves(node):
            raise TranslationError("this loop never ends: it needs a 'break' or a 'return'")
        exits = {GOES_ON: out.convert(True, BOOL)} if syntax.ends_early(node) else {}
        if syntax.leaves(node):
            exits |= {} if is_endless else {_RETURNED: out.convert(False, BOOL)}
            homes = self._results.items()
            exits |= {name: out.convert(0, t) for name, t in homes if isinstance(t, ScalarType)}
        return exits

    def _loop(self, node: ast.For | ast.While) -> Carried:
        """Translate a loop, and return the last values of its `_exits`."""
        known: dict[str, Knowledge] = {}

        def noted(values: Carried) -> Carried:
            return values | {n: self.out.ranges.noted(values[n], known[n]) for n in known}

        def test(carried: Carried) -> Condition:
            assert isinstance(node, ast.While)
            outer, self.variables = self.variables, self.variables | noted(carried)
            condition, self.variables = self.condition(node.test), outer
            return condition

        loop, exits = self._header(node, test), self._exits(node)
        targets = [each.target for each in ast.walk(node) if isinstance(each, ast.For)]
        induction_variables = {each.id for each in targets if isinstance(each, ast.Name)}
        patched = [n for n in syntax.subscripts_assigned(node) if is_operand(self.variables.get(n))]
        initial = {}
        for name in dict.fromkeys(syntax.assigned([node]) + patched):
            if name not in induction_variables and is_operand(self.variables[name]):
                initial[name] = self.variables[name]
            else:
                reason = f"gets its value in the loop on line {node.lineno}, and is unknown here"
                self.variables[name] = Unavailable(reason)
        iteration = partial(self._iteration, node, loop, exits)
        annotated = syntax.assigned([x for x in ast.walk(node) if isinstance(x, ast.AnnAssign)])
        if all(name in self.declared and name not in annotated for name in initial):
            types = {name: self.declared[name] for name in initial}
        else:
            types, known = carried_variables(
                self.out, self.checked, initial, iteration, loop.most_trips
            )
        inits = {name: self.out.convert(initial[name], types[name]) for name in initial} | exits
        ends: dict[str, Any] = {}

        def body(iter_args: Carried) -> list[TypedValue]:
            ends.update(iteration(noted(iter_args)))
            return [self.out.convert(ends[name], each.type) for name, each in inits.items()]

        results = loop.build(inits, body)
        for name in known:
            losses = self.checked.either(types[name], initial[name], ends[name]).losses
            known[name] = replace(known[name], losses=losses)
        self.variables = self.variables | noted({name: results[name] for name in initial})
        return {name: results[name] for name in exits}

    def _iteration(
        self, node: ast.For | ast.While, loop: _AnyLoop, exits: Carried, carried: Carried
    ) -> dict[str, Any]:
        """Translate the body, and return the new values of the loop-carried variables."""
        outer, declared = self.variables, dict(self.declared)
        self.variables = outer | carried | exits | {loop.variable: loop.current()}
        self.declared.pop(loop.variable, None)
        self.loop_depth += 1
        self._block(node.body)
        self.loop_depth -= 1
        ends, self.variables, self.declared = self.variables, outer, declared
        for name in carried:
            if not is_operand(ends[name]):
                raise TranslationError(f"'{name}' must stay a number throughout this loop")
        return ends
