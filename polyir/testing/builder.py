"""Writes a program line by line, and knows what is in scope at each point.

A shape is a function that adds a statement through a ProgramText. It must leave the program valid,
defined for ordinary inputs, and quick to run.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from polyir.support.names import NameTable
from polyir.testing.choices import Choices
from polyir.testing.conditions import TextCondition, TextConstraint, plus

_NAME = re.compile(r"%\w+")
_MAX_DEPTH = 3


def is_float(type_: str) -> bool:
    return type_[0] == "f"


class Buffer(NamedTuple):
    name: str
    shape: tuple[int, ...]
    element: str
    layout: str = ""
    only_cell: str = ""  # in a parallel loop, the subscript that this iteration owns

    @property
    def type(self) -> str:
        sizes = "".join(f"{size}x" for size in self.shape)
        return f"memref<{sizes}{self.element}{', ' + self.layout if self.layout else ''}>"

    @property
    def size(self) -> int:
        return math.prod(self.shape)


@dataclass
class ProgramScope:
    values: list[tuple[str, str]] = field(default_factory=list)  # names and types
    dims: list[str] = field(default_factory=list)
    symbols: list[str] = field(default_factory=list)
    arrays: list[Buffer] = field(default_factory=list)
    extents: dict[str, range] = field(default_factory=dict)  # a iv stays within its own
    facts: list[TextConstraint] = field(default_factory=list)  # they hold here
    conditions: list[TextCondition] = field(default_factory=list)  # of earlier guards
    depth: int = 0
    trips: int = 1  # at most how often this point is reached
    in_parallel: bool = False

    def inner(self) -> ProgramScope:
        copies = {k: v.copy() for k, v in vars(self).items() if isinstance(v, list | dict)}
        return replace(self, depth=self.depth + 1, **copies)  # type: ignore[arg-type]


def is_sequential(scope: ProgramScope) -> bool:
    """Return whether a scope is outside every parallel loop."""
    return not scope.in_parallel


class Shape(NamedTuple):
    add: Callable[[ProgramText], None]
    weight: int
    provokes: tuple[str, ...] = ()  # names of passes
    nests: bool = False  # it holds other statements
    fits: Callable[[ProgramScope], bool] = lambda scope: True


class ProgramText:
    def __init__(self, choose: Choices, shapes: Sequence[Shape], element: str, budget: int) -> None:
        self.choose = choose
        self.element = element  # the type of most of the data
        self.scope = ProgramScope()
        self.lines: list[str] = []
        self.aliases: list[str] = []
        self.declarations: list[str] = []  # the lines of globals and finished functions
        self._shapes = shapes
        self._budget = budget  # statements left
        self._names = NameTable()

    def fresh(self, stem: str = "%v") -> str:
        return self._names.fresh(f"{stem}{len(self._names.taken) + 1}")

    def emit(self, line: str) -> None:
        self.lines.append("  " * (self.scope.depth + 1) + line)

    def define(self, text: str, type_: str | None = None) -> str:
        """Name an op's result. Given its type, later statements may use it."""
        name = self.fresh()
        self.emit(f"{name} = {text}")
        if type_ is not None:
            self.offer(name, type_)
        return name

    def offer(self, name: str, type_: str) -> None:
        self.scope.values.append((name, type_))

    @contextmanager
    def region(self) -> Iterator[ProgramScope]:
        outer, self.scope = self.scope, self.scope.inner()
        yield self.scope
        self.scope = outer

    @contextmanager
    def block(self, header: str) -> Iterator[ProgramScope]:
        """Write an op with one region: `header`, and then the body in braces."""
        self.emit(header + " {")
        with self.region() as scope:
            yield scope
        self.emit("}")

    @contextmanager
    def function(self, header: str) -> Iterator[ProgramScope]:
        """Write a function at the top level, and then go on with the current one."""
        outer, self.scope, self.lines = (self.scope, self.lines), ProgramScope(), []
        yield self.scope
        self.declarations += [f"func.func {header} {{", *self.lines, "}"]
        self.scope, self.lines = outer

    def statement(self) -> None:
        self._budget -= 1
        may_nest = self._budget > 0 and self.scope.depth < _MAX_DEPTH
        shapes = [s for s in self._shapes if (may_nest or not s.nests) and s.fits(self.scope)]
        self.choose.weighted(shapes, [shape.weight for shape in shapes]).add(self)

    def statements(self, least: int, most: int) -> None:
        for number in range(self.choose.between(least, most)):
            if number < least or self._budget > 0:
                self.statement()

    def constant(self, type_: str, value: int | None = None) -> str:
        number = self.choose.between(1, 7) if value is None else value
        if is_float(type_):
            return self.define(f"arith.constant {number / 4} : {type_}")
        if type_ != "index":
            number %= 2 ** int(type_[1:])
        return self.define(f"arith.constant {number} : {type_}")

    def value(self, type_: str) -> str:
        known = [name for name, each in self.scope.values if each == type_]
        return self.choose.recent(known) if known else self.constant(type_)

    def index(self) -> str:
        """A valid affine operand."""
        return self.choose.recent(self.scope.symbols + self.scope.dims)

    def terms(self, depth: int = 0) -> str:
        """An affine expression over the values in scope, without a constant."""
        choose, parts = self.choose, []
        for _ in range(1 + choose.chance(30)):
            name, factor = self.index(), choose.pick((1, 1, 1, -1, -1, 2, -2, 3))
            parts.append({1: name, -1: f"-{name}"}.get(factor, f"{name} * {factor}"))
        if depth < 2 and choose.chance(20):
            operator = choose.pick(("mod", "floordiv", "ceildiv"))
            parts[0] = f"({self.expression(depth + 1)}) {operator} {choose.between(2, 4)}"
        return " + ".join(parts).replace("+ -", "- ")

    def expression(self, depth: int = 0) -> str:
        return plus(self.terms(depth), self.choose.signed(3))

    def applied(self, kind: str, parts: Sequence[object]) -> str:
        """A "map" or a "set" with its operands, from parts that name values."""
        body = ", ".join(map(str, parts))
        names = list(dict.fromkeys(_NAME.findall(body)))
        dims = {n: f"d{k}" for k, n in enumerate(n for n in names if n not in self.scope.symbols)}
        symbols = {n: f"s{k}" for k, n in enumerate(n for n in names if n not in dims)}
        body = _NAME.sub(lambda match: (dims | symbols)[match[0]], body)
        header, operands = f"({', '.join(dims.values())})", f"({', '.join(dims)})"
        if symbols:
            header += f"[{', '.join(symbols.values())}]"
            operands += f"[{', '.join(symbols)}]"
        attribute = f"affine_{kind}<{header} {'->' if kind == 'map' else ':'} ({body})>"
        if not self.choose.chance(15):
            return attribute + operands
        alias = self.fresh(f"#{kind}")
        self.aliases.append(f"{alias} = {attribute}")
        return alias + operands

    def array(self) -> Buffer:
        return self.choose.recent(self.scope.arrays)

    def subscript(self, size: int) -> str:
        """An expression that stays in bounds."""
        way = self.choose.below(10)
        short = [(name, r) for name, r in self.scope.extents.items() if 0 < len(r) <= size]
        if way < 5:
            return str(self.choose.below(min(size, 2) if way < 3 else size))
        if way < 8 and short:
            name, extent = self.choose.recent(short)
            return plus(name, self.choose.between(0, size - len(extent)) - extent.start)
        return f"({self.expression()}) mod {size}"

    def cell(self, array: Buffer) -> str:
        """What follows `affine.load`."""
        subscripts = array.only_cell or ", ".join([self.subscript(n) for n in array.shape])
        marked = _NAME.sub(
            lambda match: f"symbol({match[0]})" if match[0] in self.scope.symbols else match[0],
            subscripts,
        )
        return f"{array.name}[{marked}] : {array.type}"

    def mix(self, old: str, type_: str) -> str:
        """`old * k + v`: such steps do not commute, so their order shows in the result."""
        suffix = "f" if is_float(type_) else "i"
        factor = self.constant(type_, 2 * (len(self._names.taken) % 16) + 3)
        product = self.define(f"arith.mul{suffix} {old}, {factor} : {type_}")
        return self.define(f"arith.add{suffix} {product}, {self.value(type_)} : {type_}", type_)

    def update(self, array: Buffer | None = None) -> None:
        array = array or self.array()
        cell = self.cell(array)
        new = self.mix(self.define(f"affine.load {cell}"), array.element)
        self.emit(f"affine.store {new}, {cell}")

    def body(self, most: int = 2) -> None:
        """Statements whose running can be seen."""
        self.statements(0, most)
        self.update()
