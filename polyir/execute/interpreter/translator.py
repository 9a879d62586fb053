"""Turns a function into Python source, once, by asking each op's record for its meaning."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NoReturn

from polyir.dialects.arith.ops import REDUCTIONS
from polyir.dialects.func.ops import signature_of
from polyir.execute.errors import ExecutionError
from polyir.execute.interpreter import channels, lanes, memory, pointers, scalars
from polyir.execute.interpreter.formulas import (
    INDEX_LIMIT,
    FormulaWriter,
    affine_code,
    checked_value,
    magnitude,
)
from polyir.ir.core import Application, Block, Op, Region, Value
from polyir.ir.evaluation import Evaluator, Formula, listed
from polyir.ir.literals import is_number_type
from polyir.ir.traits import OPAQUE_OP
from polyir.ir.types import DYNAMIC, MEMREF, TENSOR, VECTOR, builtin_type
from polyir.support.names import NameTable

FILENAME = "<polyir translation>"
_DEEPEST = 16  # Python allows 20 nested loops, so a deeper op becomes a function of its own.
_USUAL = 1 << 31  # An index below this takes the unchecked path.
_LIBRARY = {
    name: value
    for module in (scalars, memory, lanes, channels, pointers)
    for name, value in vars(module).items()
    if not name.startswith("_")
}


class Translator(Evaluator):
    """Translates one function. `namespace["origins"]` gives the op behind each line of code."""

    def __init__(
        self, machine: object, tracks_error: bool, traces: bool, visited: dict[Block, bool] | None
    ) -> None:
        self._visited = visited
        self.namespace: dict[str, Any] = {**_LIBRARY, "machine": machine}
        self._formulas = FormulaWriter(self.constant, tracks_error)
        self._traces = traces
        self._names: dict[Value | Block, str] = {}
        self._magnitudes: dict[str, int] = {}  # These bound the values of pieces of code.
        self._finished: list[tuple[str, Op]] = []
        self._lines: list[tuple[str, Op]] = []
        self._induction_variables: list[Value] = []
        self._fresh, self._depth = NameTable(), 0

    def translate(self, function: Op) -> Any:
        """Return a Python function that takes the arguments, and returns a list of the results."""
        self._op = function
        results = [Value("", type_) for type_ in signature_of(function).outputs]
        with self._function("main", function.entry().arguments, results):
            self.region(function.regions[0], results)
        self.namespace["origins"] = [op for _, op in self._finished]
        source = "\n".join([line for line, _ in self._finished])
        exec(compile(source, FILENAME, "exec"), self.namespace)
        return self.namespace["main"]

    @contextmanager
    def _function(
        self, name: str, arguments: Sequence[Value], results: Sequence[Value]
    ) -> Iterator[None]:
        outer = self._lines, self._depth
        self._lines, self._depth = [], 0
        with self.under(f"def {name}({', '.join(self.names(arguments))})"):
            self._unpack(arguments)
            yield
            self.do(f"return {listed(self.names(results))}")
        self._finished += self._lines
        self._lines, self._depth = outer

    def name(self, value: Value) -> str:
        """Return the Python variable that holds a value."""
        return self._names.get(value) or self._names.setdefault(value, self._fresh.numbered("v", 1))

    def constant(self, value: object) -> str:
        """Return a name by which the code can refer to a Python object."""
        name = f"k{id(value)}"
        self.namespace[name] = value
        if type(value) is int:
            self._magnitudes[name] = abs(value)
        return name

    def do(self, statement: str) -> None:
        """Write a statement."""
        self._lines.append((" " * self._depth + statement, self._op))

    def assign(self, values: Sequence[Value], codes: Sequence[str]) -> None:
        """Write an assignment to all the values at once."""
        if values:
            self.do(f"{', '.join(self.names(values))} = {', '.join(codes)}")
            self._unpack(values)
            if values[0].op is self._op and not self._op.regions and codes[0] in self._magnitudes:
                self._magnitudes[self.name(values[0])] = self._magnitudes[codes[0]]

    def _unpack(self, values: Sequence[Value]) -> None:
        for name in self.names([value for value in values if value.type.kind == MEMREF]):
            self.do(f"{name}_data, {name}_offset = {name}.data, {name}.offset")

    def temporary(self, code: str) -> str:
        """Return a variable that holds the value of `code`."""
        if code.isidentifier():
            return code
        name = self._fresh.numbered("t", 1)
        self.do(f"{name} = {code}")
        return name

    def decline(self, reason: str) -> NoReturn:
        """Give up on the op, which is an error only if a run reaches it."""
        raise ExecutionError(reason)

    def affine(self, application: Application) -> list[str]:
        """Return code for a map's results, which checks for overflow only where that may occur."""
        attribute = application.attribute
        names = dict(zip(attribute.names, self.names(application.operands), strict=True))
        sizes = {key: self._magnitudes.get(name, _USUAL) for key, name in names.items()}
        unsure = sorted({name for name in names.values() if name not in self._magnitudes})
        codes: list[str] = []
        for expr in attribute.expressions():
            point = ", ".join([f"'{key}': {name}" for key, name in names.items()])
            checked = f"{self.constant(checked_value)}({self.constant(expr)}, {{{point}}})"
            size = magnitude(expr, sizes)
            code = checked if size >= INDEX_LIMIT else affine_code(expr, names)
            if size < INDEX_LIMIT and expr.atoms and unsure and not code.isidentifier():
                usual = " and ".join([f"-{_USUAL} < {name} < {_USUAL}" for name in unsure])
                code = f"({code} if {usual} else {checked})"
            elif size < INDEX_LIMIT and not code.isidentifier():
                self._magnitudes[code] = size
            codes.append(code)
        return codes

    def extreme(self, function: str, codes: list[str]) -> str:
        """Return code for the `min` or `max` of pieces of code."""
        code = codes[0] if len(codes) == 1 else f"{function}({', '.join(codes)})"
        if all(each in self._magnitudes for each in codes):
            self._magnitudes[code] = max([self._magnitudes[each] for each in codes])
        return code

    def elementwise(self, op: Op, formula: Formula, result: int = 0) -> None:
        """Write code that computes one result of `op` by a formula, lane by lane if need be."""
        value, types = op.results[result], [builtin_type(v.type.scalar()) for v in op.operands]
        names, is_shaped = self.names(op.operands), value.type.kind & (TENSOR | VECTOR)
        items = [f"x{k}" for k in range(len(names))] if is_shaped else names
        code = self._formulas.code(formula, op, items, types, builtin_type(value.type.scalar()))
        if is_shaped:
            code = f"mapped(lambda {', '.join(items)}: {code}, {', '.join(names)})"
        self.assign([value], [code])

    def combined(self, kind: str, like: Value, left: str, right: str) -> str:
        """Return code for one step of a reduction such as "addf"."""
        if kind not in REDUCTIONS:
            self.decline(f"polyir does not know the reduction '{kind}'")
        formula = REDUCTIONS[kind]
        return self._formulas.code(formula, self._op, [left, right], [like.type] * 2, like.type)

    def load(self, op: Op, memref: Value, indices: list[str], result: Value) -> None:
        """Write a checked load of an element or a vector."""
        if _is_vector_access(memref, result):
            self.assign([result], [f"read_vector({self._window(memref, indices, result)})"])
        elif not is_number_type(builtin_type(result.type)):  # Assigning a memref looks into it.
            loaded = self.temporary(self._element(op, memref, indices))
            self.do(f"if {loaded} is None: uninitialised()")
            self.assign([result], [loaded])
        else:
            self.assign([result], [self._element(op, memref, indices)])
            name = self.name(result)
            self.do(f"if {name} is None: {name} = machine.unwritten({self.constant(op)})")

    def store(self, op: Op, memref: Value, indices: list[str], value: Value) -> None:
        """Write a checked store of an element or a vector."""
        if _is_vector_access(memref, value):
            self.do(f"fill({self._window(memref, indices, value)}, {self.name(value)}.items)")
        else:
            self.do(f"{self._element(op, memref, indices)} = {self.name(value)}")

    def _window(self, memref: Value, indices: list[str], vector: Value) -> str:
        shape = list(vector.type.shape or ())
        if vector.type.scalar().width not in (8, 16, 32, 64) or DYNAMIC in shape:
            self.decline(f"{vector.type} is not laid out like the elements of a memref")
        return f"window({self.name(memref)}, {listed(indices)}, {shape})"

    def _element(self, op: Op, memref: Value, indices: list[str]) -> str:
        name, shape = self.name(memref), memref.type.shape or ()
        indices = [self.temporary(index) for index in indices]
        sizes = [f"{name}.sizes[{k}]" if n == DYNAMIC else str(n) for k, n in enumerate(shape)]
        strides = [f"{name}.strides[{axis}]" for axis in range(len(shape))]
        if memref.type.layout is None and DYNAMIC not in shape[1:]:
            strides = [str(stride) for stride in memory.row_major(shape)]
        if indices:
            inside = " and ".join([f"0 <= {i} < {n}" for i, n in zip(indices, sizes, strict=True)])
            self.do(f"if not ({inside}): outside({name}, {', '.join(indices)})")
        terms = [i if s == "1" else f"{i} * {s}" for i, s in zip(indices, strides, strict=True)]
        address = " + ".join([f"{name}_offset", *terms])
        if self._traces:
            variables = listed(self.names(self._induction_variables))
            event = f"{self.constant(op)}, {name}_data, {address}, {listed(indices)}, {variables}"
            self.do(f"machine.trace.append(({event}))")
        return f"{name}_data[{address}]"

    @contextmanager
    def under(self, header: str) -> Iterator[None]:
        """Indent what is written meanwhile under a header such as `if ...`."""
        self.do(header + ":")
        length = len(self._lines)
        self._depth += 1
        yield
        if len(self._lines) == length:
            self.do("pass")
        self._depth -= 1

    @contextmanager
    def loop(self, variable: Value, start: str, stop: str, step: str) -> Iterator[None]:
        """Put what is written meanwhile in a loop over an induction variable."""
        assert variable.block is not None
        name, weight = self.name(variable), len(variable.block.ops()) + 1
        if start in self._magnitudes and stop in self._magnitudes:
            self._magnitudes[name] = max(self._magnitudes[start], self._magnitudes[stop])
        self._induction_variables.append(variable)
        with self.under(f"for {name} in machine.iterations({start}, {stop}, {step}, {weight})"):
            yield
        self._induction_variables.pop()

    def block(self, block: Block) -> list[str]:
        """Translate a block's ops, and return the names of the values that it yields."""
        outer, terminator = self._op, block.terminator()
        if self._visited is not None:
            self.do(f"{self.constant(self._visited)}[{self.constant(block)}] = True")
        for op in block.ops():
            if op is not terminator or op.successors:
                self._translate_op(op)
        self._op = outer
        return self.names(block.yielded())

    def _translate_op(self, op: Op) -> None:
        self._op = op
        lines, length = self._lines, len(self._lines)
        depth, loops = self._depth, len(self._induction_variables)
        try:
            if op.definition.evaluate is None:
                known = "does not know" if op.has(OPAQUE_OP) else "cannot run"
                self.decline(f"polyir {known} '{op.name}'")
            elif any(v.type.kind == VECTOR and DYNAMIC in (v.type.shape or ()) for v in op.results):
                self.decline("polyir cannot run scalable vectors")
            elif op.regions and depth >= _DEEPEST:
                self._as_function(op)
            else:
                op.definition.evaluate(self, op)
        except ExecutionError as error:
            self._op, self._lines, self._depth = op, lines, depth
            del lines[length:], self._induction_variables[loops:]
            self.do(f"unsupported({self.constant(error.message)})")

    def _as_function(self, op: Op) -> None:
        """Translate an op as a Python function of its own, and write a call to that."""
        inside, name = op.walk(), self._fresh.numbered("part", 1)
        own = {value for inner in inside for value in inner.results}
        own |= {value for inner in inside for block in inner.blocks() for value in block.arguments}
        used = [value for inner in inside for value in inner.operands if value not in own]
        captured = list(dict.fromkeys(used + self._induction_variables))
        with self._function(name, captured, op.results):
            self._translate_op(op)
        self.do(f"{listed(self.names(op.results))} = {name}({', '.join(self.names(captured))})")
        self._unpack(op.results)

    def region(self, region: Region, results: Sequence[Value]) -> None:
        """Translate a region, and assign what it yields to `results`."""
        if len(region.blocks) < 2:
            for block in region.blocks:
                self._yield(results, self.block(block))
            return
        selector = self._fresh.numbered("b", 1)
        for number, block in enumerate(region.blocks):
            self._names[block] = f"{selector} = {number}"
        self.do(f"{selector} = 0")
        with self.under("while True"):
            for number, block in enumerate(region.blocks):
                with self.under(f"if {selector} == {number}"):
                    self.do(f"machine.spend({len(block.ops())})")
                    codes = self.block(block)
                    if block.last is None or not block.last.successors:
                        self._yield(results, codes)
                        self.do("break")

    def _yield(self, results: Sequence[Value], codes: list[str]) -> None:
        if len(codes) == len(results):  # Otherwise the block ends in an opaque op.
            self.assign(results, codes)

    def jump(self, target: Block, arguments: Sequence[Value]) -> None:
        """Write a branch to another block of the region."""
        self.assign(target.arguments, self.names(arguments))
        if target not in self._names:
            self.decline("a branch cannot go to the entry block")
        self.do(f"{self._names[target]}; continue")


def _is_vector_access(memref: Value, value: Value) -> bool:
    element = memref.type.element
    return value.type.kind == VECTOR and (element is None or element.kind != VECTOR)
