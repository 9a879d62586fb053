"""Translates a Python function's statements to a func.func.

A scalar variable is an SSA value: branches yield it, and loops carry it.
"""

from __future__ import annotations

import ast
import re
from types import FunctionType
from typing import Any, get_args, get_origin

import numpy as np

from polyir.frontend.arithmetic import binary
from polyir.frontend.python.conditions import Arm, listed, region, results_of
from polyir.frontend.python.expressions import SIGNS, Expressions, Function, Unavailable, table_of
from polyir.frontend.python.loops import Loop, counted_loop, fill
from polyir.frontend.python.source import FunctionSource
from polyir.frontend.types import ArrayType, ScalarType, float64, index
from polyir.frontend.values import (
    Array,
    UnsupportedError,
    Value,
    common_type,
    guess_for,
    is_operand,
    named_type,
    settled,
)
from polyir.frontend.writer import indented, unused

_MOST_TRIALS = 6
_FILLS: dict[Any, int | None] = {np.empty: None, np.zeros: 0, np.ones: 1}
_WORDS = {"Delete": "del", "ImportFrom": "import", "FunctionDef": "def", "ClassDef": "class"}


def lower(function: FunctionType) -> Function:
    """Raises ParseError, at the Python that cannot be translated."""
    source = FunctionSource(function)
    with source.placing(source.tree):
        return _Statements(source).function(function.__defaults__ or ())


class _Statements(Expressions):
    def __init__(self, source: FunctionSource) -> None:
        super().__init__(source)
        self._declared: dict[str, ScalarType] = {}
        self._results: list[ScalarType] = []
        self._loop_depth = 0

    def function(self, defaults: tuple[Any, ...]) -> Function:
        tree, out = self.source.tree, self.out
        if tree.args.vararg or tree.args.kwarg or tree.args.kwonlyargs:
            raise UnsupportedError("a kernel has no *, ** or keyword-only parameters")
        parameters = {a.arg: self._parameter(a) for a in tree.args.posonlyargs + tree.args.args}
        if tree.returns is not None:
            self._results = self._result_types(tree.returns)
        self.variables = dict.fromkeys(_assigned(tree.body), Unavailable("has no value yet"))
        names = {name: out.fresh(name) for name in parameters}
        heads = [self._receive(name, names[name], type_) for name, type_ in parameters.items()]
        self._block(tree.body)
        returned = [self.variables.get(f"return {k}") for k in range(len(self._results))]
        values = [value for value in returned if isinstance(value, Value)]
        if len(values) < len(returned):
            raise UnsupportedError(f"'{tree.name}' can reach its end without returning a value")
        arrow = f" -> ({', '.join(t.mlir for t in self._results)})" if values else ""
        signs = f'itypes = "{_signs(parameters.values())}", otypes = "{_signs(self._results)}"'
        head = f"func.func @<0>({', '.join(heads)}){arrow} attributes {{{signs}}} {{"
        lines = [head, *indented([*out.body, f"return{listed(values)}"]), "}"]
        out.symbol.text = _with_unique_loop_names("\n".join(lines))
        written = frozenset(name for name in parameters if names[name] in self.written)
        given = dict(zip(reversed(parameters), reversed(defaults), strict=False))
        return Function(out.symbol, parameters, given, self._results, written)

    def _parameter(self, node: ast.arg) -> ScalarType | ArrayType:
        with self.source.placing(node):
            if node.annotation is None:
                raise UnsupportedError(f"'{node.arg}' needs a type, such as float32[4, 8]")
            return _as_type(self._annotation(node.arg, node.annotation))

    def _result_types(self, node: ast.expr) -> list[ScalarType]:
        with self.source.placing(node):
            given = self._annotation("return", node)
            given = get_args(given) if get_origin(given) is tuple else given
            several = () if given is None else given if isinstance(given, tuple) else (given,)
            types = [type_ for type_ in map(_as_type, several) if isinstance(type_, ScalarType)]
            if len(types) < len(several):
                raise UnsupportedError("a kernel returns only scalars: make the array a parameter")
            return types

    def _annotation(self, name: str, node: ast.expr) -> Any:
        """Python evaluates an annotation, even a postponed one, so it may be any expression."""
        given = self.source.annotations.get(name, ast.unparse(node))
        for _ in range(2):  # it may be quoted as well as postponed
            if isinstance(given, str):
                try:
                    given = eval(given, dict(self.source.names))
                except (NameError, SyntaxError) as error:
                    raise UnsupportedError(str(error)) from None
        return given

    def _receive(self, variable: str, name: str, type_: ScalarType | ArrayType) -> str:
        if isinstance(type_, ArrayType):
            self.variables[variable] = Array(name, type_)
            return f"{name}: {type_.mlir} {{llvm.noalias}}"
        self.out.outermost[name] = True
        self._declared[variable] = type_
        self._bind(variable, Value(name, type_))
        return f"{name}: {type_.mlir}"

    def _block(self, statements: list[ast.stmt]) -> None:
        for position, node in enumerate(statements):
            with self.source.placing(node):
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
                with self.source.placing(node.annotation):
                    type_ = _as_type(self.evaluate(node.annotation))
                self._declare(name, type_, node.value)
            case ast.AugAssign() if type(node.op) in SIGNS:
                self._update(node)
            case ast.If():
                self._if(node, [])
            case ast.For():
                self._for(node)
            case ast.AugAssign() | ast.AnnAssign():
                raise UnsupportedError("a kernel cannot hold this kind of assignment")
            case _:
                word = _WORDS.get(type(node).__name__, type(node).__name__.lower())
                raise UnsupportedError(f"a kernel cannot hold '{word}'")

    def _return(self, node: ast.Return) -> None:
        if self._loop_depth:
            raise UnsupportedError("a kernel cannot return from inside a loop")
        given = None if node.value is None else self.evaluate(node.value)
        operands = () if given is None else given if isinstance(given, tuple) else (given,)
        if len(operands) != len(self._results):
            raise UnsupportedError(
                f"this returns {len(operands)} values, but the annotation after '->' "
                f"gives {len(self._results)} types"
            )
        for position, (operand, type_) in enumerate(zip(operands, self._results, strict=True)):
            self.variables[f"return {position}"] = self.out.convert(operand, type_)

    def _bind(self, name: str, operand: Any) -> None:
        if name in self._declared:
            type_ = self._declared[name]
            form = self.out.affine(operand) if type_ == index else None
            operand = form or self.out.convert(operand, type_)
        elif isinstance(self.variables.get(name), Array):
            raise UnsupportedError(f"'{name}' is an array: assign to its elements")
        self.variables[name] = operand

    def _assign(self, target: ast.expr, operand: Any) -> None:
        if isinstance(target, ast.Name):
            self._bind(target.id, operand)
        elif isinstance(target, ast.Tuple | ast.List):
            if not isinstance(operand, tuple | list) or len(operand) != len(target.elts):
                raise UnsupportedError(f"expected {len(target.elts)} values to unpack")
            for each, part in zip(target.elts, operand, strict=True):
                self._assign(each, part)
        else:
            self.out.store(operand, *self._destination(target))

    def _destination(self, target: ast.expr) -> tuple[Array, list[Any]]:
        with self.source.placing(target):
            if not isinstance(target, ast.Subscript):
                raise UnsupportedError("a kernel assigns only to variables and to elements")
            array, name, groups = self.subscripted(target)
            if not isinstance(array, Array):
                raise UnsupportedError(f"'{name}' is not a parameter or a declared array")
            self.written.add(array.name)
            return array, self.checked(array.type.shape, groups)

    def _update(self, node: ast.AugAssign) -> None:
        sign = SIGNS[type(node.op)]
        if isinstance(node.target, ast.Name):
            old = self.evaluate(node.target)
            self._bind(node.target.id, binary(self.out, sign, old, self.evaluate(node.value)))
        else:
            place = self._destination(node.target)
            old = self.out.load(*place)
            self.out.store(binary(self.out, sign, old, self.evaluate(node.value)), *place)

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
            raise UnsupportedError("a new array takes a shape and a dtype")
        element = named_type(self.evaluate(given["dtype"])) if "dtype" in given else float64
        shape = self.evaluate(given["shape"])
        if element is None:
            raise UnsupportedError("the dtype is not a type of number")
        if declared and declared.shape != element[shape].shape:
            raise UnsupportedError(f"the shape {shape} is not that of {declared}")
        self._local_array(name, declared or element[shape], _FILLS[self.evaluate(node.func)])

    def _local_array(self, name: str, type_: ArrayType, initial: Any) -> None:
        array = self.out.allocate(name, type_)
        if initial is not None and not is_operand(initial):
            if not isinstance(initial, Array):
                initial = self.out.table(f"{name}_initial", table_of(initial), type_.element)
            if initial.type.shape != type_.shape:
                raise UnsupportedError(f"the shape {initial.type.shape} is not that of {type_}")
        if initial is not None:
            fill(self.out, array, initial, [])
        self._declared.pop(name, None)
        self.variables[name] = array

    def _if(self, node: ast.If, rest: list[ast.stmt]) -> None:
        """`rest` follows the statement, and moves into the branches that do not leave."""
        condition = self.condition(node.test)
        if isinstance(condition, bool):
            return self._block((node.body if condition else node.orelse) + rest)
        before, blocks, ends = self.variables, [], []
        for statements in (node.body, node.orelse):
            self.variables = dict(before)
            with self.out.block() as lines:
                self._block(statements + rest)
            blocks.append(lines)
            ends.append(self.variables)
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
            raise UnsupportedError("a loop has one variable, and no 'else'")
        with self.source.placing(node.iter):
            call = node.iter
            if not isinstance(call, ast.Call) or self.evaluate(call.func) is not range:
                raise UnsupportedError("a kernel loops only over range(...)")
            if call.keywords or not 1 <= len(call.args) <= 3:
                raise UnsupportedError("range takes from one to three arguments, by position")
            loop = counted_loop(self.out, node.target.id, [self.evaluate(x) for x in call.args])
        counters = {
            n.target.id
            for n in ast.walk(node)
            if isinstance(n, ast.For) and isinstance(n.target, ast.Name)
        }
        initial = {}
        for name in _assigned([node]):
            if name not in counters and is_operand(self.variables[name]):
                initial[name] = self.variables[name]
            else:
                reason = f"gets its value in the loop on line {node.lineno}, and is unknown here"
                self.variables[name] = Unavailable(reason)
        types = self._carried_types(node, loop, initial)
        starts = [self.out.convert(initial[name], types[name]) for name in initial]
        carried = {name: Value(self.out.fresh(name), types[name]) for name in initial}
        with self.out.block() as lines:
            ends = self._iteration(node, loop, carried)
            yielded = [self.out.convert(ends[name], types[name]) for name in initial]
        results, prefix, suffix = results_of(self.out, list(types.values()))
        pairs = [f"{a.name} = {b.name}" for a, b in zip(carried.values(), starts, strict=True)]
        suffix = f" iter_args({', '.join(pairs)}){suffix}" if pairs else ""
        body = region(loop.dialect, Arm(lines, yielded))
        self.out.lines += [f"{prefix}{loop.head}{suffix} {{", *body, loop.tail]
        self.variables.update(zip(initial, results, strict=True))

    def _iteration(self, node: ast.For, loop: Loop, carried: dict[str, Value]) -> dict[str, Any]:
        """Translate the body, and give the carried variables' new values."""
        outer, declared = self.variables, dict(self._declared)
        self.variables = outer | carried | {loop.variable: loop.counter(self.out)}
        self._loop_depth += 1
        self._block(node.body)
        self._loop_depth -= 1
        ends, self.variables, self._declared = self.variables, outer, declared
        for name in carried:
            if not is_operand(ends[name]):
                raise UnsupportedError(f"'{name}' must stay a number throughout this loop")
        return ends

    def _carried_types(
        self, node: ast.For, loop: Loop, initial: dict[str, Any]
    ) -> dict[str, ScalarType]:
        """Widen each variable's type until the loop keeps it: `total = 0` may become a float."""
        if all(name in self._declared for name in initial):
            return {name: self._declared[name] for name in initial}
        guesses = {name: guess_for(operand) for name, operand in initial.items()}
        growing: list[str] = []
        for _ in range(_MOST_TRIALS + len(initial)):
            with self.out.trial():
                ends = self._iteration(node, loop, guesses)
            types = {name: common_type(ends[name], guess) for name, guess in guesses.items()}
            types = {name: common_type(initial[name], Value("", t)) for name, t in types.items()}
            growing = [name for name in initial if types[name] != guesses[name].type]
            if not growing:
                return {name: settled(type_) for name, type_ in types.items()}
            guesses |= {name: Value("%trial", types[name]) for name in growing}
            if any(types[name].width > 512 for name in growing):
                break
        raise UnsupportedError(
            f"'{growing[0]}' grows wider in each iteration: declare its type before the loop, "
            f"as in '{growing[0]}: Fixed(32, 16) = 0'"
        )


def _as_type(annotation: Any) -> ScalarType | ArrayType:
    type_ = annotation if isinstance(annotation, ArrayType) else named_type(annotation)
    if type_ is None:
        raise UnsupportedError(f"expected a type such as float32[4, 8], not {annotation!r:.60}")
    return type_


def _assigned(statements: list[ast.stmt]) -> list[str]:
    nodes = [node for statement in statements for node in ast.walk(statement)]
    names = [n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
    return list(dict.fromkeys(names))


def _leaves(node: ast.stmt) -> bool:
    """Whether it may skip the statements after it."""
    if isinstance(node, ast.If):
        return any(map(_leaves, node.body + node.orelse))
    return isinstance(node, ast.Return | ast.Continue)


def _signs(types: Any) -> str:
    elements = [type_.element if isinstance(type_, ArrayType) else type_ for type_ in types]
    return "".join("_" if t.kind in ("float", "index") else "us"[t.signed] for t in elements)


def _with_unique_loop_names(text: str) -> str:
    """In the order in which loops open, the first keeps its variable's name; then i_1, i_2."""
    lines, opened, loops = text.split("\n"), [], []
    for number, line in enumerate(lines):
        if re.search(r"\b(affine|scf)\.for ", line):
            opened.append(number)
        elif match := re.search(r'loop_name = "(.*)"', line):
            loops.append((opened.pop(), number, match[1]))
    taken, seen = {name for _, _, name in loops}, set()
    for _, number, name in sorted(loops):
        if name in seen:
            lines[number] = lines[number].replace(f'"{name}"', f'"{unused(name, taken)}"')
        seen.add(name)
    return "\n".join(lines)
