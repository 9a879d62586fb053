"""What the functions of one C++ file share: their names, the globals, and signedness."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager

from polyir.affine.expr import ZERO
from polyir.analysis.memory.aliasing import Aliasing
from polyir.codegen.arrays import Array, brackets, laid_out, shape_of, unwrapped
from polyir.codegen.names import Names
from polyir.codegen.numbers import Number, UnsupportedError, literal, number_of_type
from polyir.dialects.func.ops import signature_of
from polyir.ir.attributes import UNIT, Attribute
from polyir.ir.core import CALL, FUNCTION_LIKE, SELECT, Op, Value
from polyir.ir.literals import number_of, numbers_of
from polyir.ir.symbols import Symbols, callee_name, symbol_name
from polyir.ir.types import MEMREF, Type
from polyir.ir.verify import text_of
from polyir.support.errors import LimitError, ParseError


def refusal(op: Op, reason: str) -> ParseError:
    message = f"cannot emit '{op.name}': {reason}"
    return op.location().error(message)


@contextmanager
def placed_at(op: Op) -> Iterator[None]:
    try:
        yield
    except (UnsupportedError, LimitError) as error:
        raise refusal(op, str(error)) from None


def is_marked_unsigned(function: Op, side: str, position: int) -> bool:
    """`side` is "itypes" or "otypes"."""
    marks = function.attributes.get(side)
    return marks is not None and str(marks.value)[position : position + 1] == "u"


def contents_of(attribute: Attribute, type_: Type) -> list[int | float]:
    assert type_.element is not None
    size = math.prod(shape_of(type_))
    scalar = number_of(attribute, type_.element)
    values = numbers_of(attribute, type_.element, size) if scalar is None else [scalar] * size
    if values is None:
        raise UnsupportedError(f"polyir cannot read this constant of type {type_}")
    return values


def initialiser(values: Sequence[int | float], element: Number, dims: Sequence[int]) -> str:
    if not any(value or math.copysign(1, value) < 0 for value in values):
        return "{}"
    parts = [literal(value, element).code for value in values]
    for size in reversed(dims):
        rows = [parts[start : start + size] for start in range(0, len(parts), size)]
        parts = ["{" + _wrapped(row) + "}" for row in rows]
    return parts[0]


def _wrapped(items: list[str]) -> str:
    count = max(90 // (max(map(len, items)) + 2), 1)
    lines = [", ".join(items[start : start + count]) for start in range(0, len(items), count)]
    return lines[0] if len(lines) == 1 else "\n    " + ",\n    ".join(lines)


class Unit:
    def __init__(self, root: Op, noalias: bool) -> None:
        self.symbols = Symbols(root)
        self.noalias = noalias
        self.aliasing = Aliasing(self.symbols, noalias)
        self.names = Names()
        self.functions = [op for op in root.walk() if op.has(FUNCTION_LIKE)]
        self.callees = {function: self._callees(function) for function in self.functions}
        self.called = {callee for callees in self.callees.values() for callee in callees}
        # Those that need no respelling choose first.
        order = sorted(
            self.functions, key=lambda op: self.names.spelled(symbol_name(op)) != symbol_name(op)
        )
        self.function_names = {op: self.names.fresh(symbol_name(op)) for op in order}
        self._global_names = {
            op: self.names.fresh("g_" + symbol_name(op))
            for op in root.walk()
            if op.definition.name == "memref.global"
        }
        self.globals: dict[Op, Array] = {}
        self.global_lines: list[str] = []
        self._leaders: dict[Hashable, Hashable] = {}
        self._unsigned: set[Hashable] = set()
        self._passed: set[Hashable] = set()
        self._group_memrefs(root)

    def callee(self, call: Op) -> Op | None:
        found = self.symbols.find(callee_name(call), call) if "callee" in call.attributes else None
        return found if found is not None and found.has(FUNCTION_LIKE) else None

    def _callees(self, function: Op) -> list[Op]:
        found = [self.callee(op) for op in function.walk() if op.has(CALL)]
        return [callee for callee in dict.fromkeys(found) if callee is not None]

    def reached_from(self, function: Op) -> set[Op]:
        """It is among them only if it is recursive."""
        found, pending = set[Op](), list(self.callees[function])
        while pending:
            callee = pending.pop()
            if callee not in found:
                found.add(callee)
                pending += self.callees[callee]
        return found

    def _leader(self, member: Hashable) -> Hashable:
        while member in self._leaders:
            parent = self._leaders[member]
            self._leaders[member] = self._leaders.get(parent, parent)
            member = parent
        return member

    def _group_memrefs(self, root: Op) -> None:
        """The names of one array must agree on its element's type, and on whether it is const."""
        marked: list[Hashable] = []
        passed: list[Hashable] = []
        for op in root.walk():
            for first, second in self._same_memory(op):
                if unwrapped(first.type).kind == MEMREF:
                    if self._leader(first) != self._leader(second):
                        self._leaders[self._leader(first)] = self._leader(second)
                    if op.definition.view is None and op.definition.name != "memref.get_global":
                        passed.append(first)
            if op.has(FUNCTION_LIKE):
                signature = signature_of(op)
                for side, types in (("itypes", signature.inputs), ("otypes", signature.outputs)):
                    positions = [k for k in range(len(types)) if is_marked_unsigned(op, side, k)]
                    marked += [(op, side, k) for k in positions]
            elif "unsigned" in op.attributes:
                marked += op.results or [op]
        self._unsigned = {self._leader(member) for member in marked}
        self._passed = {self._leader(member) for member in passed}

    def _same_memory(self, op: Op) -> Sequence[tuple[Value, Hashable]]:
        name, body = op.definition.name, op.body()
        if op.has(FUNCTION_LIKE):
            return [(v, (op, "itypes", k)) for k, v in enumerate(body.arguments if body else [])]
        if op.has(CALL):
            sides = (("itypes", op.operands), ("otypes", op.results))
            callee = self.callee(op)
            return [(v, (callee, side, k)) for side, values in sides for k, v in enumerate(values)]
        if name == "memref.get_global":
            return [(op.results[0], self.symbols.find(text_of(op, "name"), op))]
        if op.definition.view is not None:
            return [(op.results[0], op.operands[0])]
        if op.has(SELECT) or name in ("hls.axi.port", "hls.axi.pack"):
            return [(operand, op.results[0]) for operand in op.operands[-2:]]
        if op.definition.forwarded is not None and not op.results:
            return op.definition.forwarded(op)
        lists = [op.operands, op.results]
        lists += [each for b in op.blocks() for each in (tuple(b.arguments), b.yielded())]
        memrefs = [v for values in lists for v in values if v.type.kind == MEMREF]
        return [(value, memrefs[0]) for value in memrefs] if op.regions else []

    def number(self, type_: Type, holder: Hashable) -> Number:
        """Of a scalar, or of an array's elements. `holder` is a value, a global or a parameter."""
        return number_of_type(type_.element or type_, self._leader(holder) in self._unsigned)

    def is_passed(self, holder: Hashable) -> bool:
        return self._leader(holder) in self._passed

    def global_array(self, user: Op) -> Array:
        declaration = self.symbols.find(text_of(user, "name"), user)
        if declaration is None or declaration not in self._global_names:
            raise UnsupportedError("the file does not declare this global")
        if declaration not in self.globals:
            with placed_at(declaration):
                self.globals[declaration] = self._define(declaration)
        return self.globals[declaration]

    def _define(self, declaration: Op) -> Array:
        type_ = declaration.attributes["type"].value
        assert isinstance(type_, Type)
        name, element = self._global_names[declaration], self.number(type_, declaration)
        array = laid_out(name, element, type_, lambda _: ZERO)
        if not array.dims:
            raise UnsupportedError("a global needs a static shape, and no strides")
        text = f"{element} {name}{brackets(array.dims)}"
        initial = declaration.attributes.get("initial_value")
        if initial is None:
            text = "extern " + text
        elif initial is not UNIT:
            is_const = "constant" in declaration.attributes and not self.is_passed(declaration)
            contents = initialiser(contents_of(initial, type_), element, array.dims)
            text = f"{'const ' * is_const}{text} = {contents}"
        self.global_lines.append(text + ";\n")
        return array
