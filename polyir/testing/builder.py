"""Writes a random program line by line, and knows what is in scope at each point.

A shape is a function that adds a statement to a ProgramText. It must leave the program valid,
defined for ordinary inputs, and quick to run.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import NamedTuple

from polyir.support.names import NameTable
from polyir.testing.choices import Choices
from polyir.testing.conditions import TextCondition, TextConstraint, plus

_OPERAND = re.compile(r"(symbol\()?(%\w+(?:#\d)?)(?(1)\))")
_MAX_DEPTH = 3


def is_float(type_: str) -> bool:
    """Return whether a scalar type is a floating-point type."""
    return type_[0] == "f"


class Variety(Enum):
    """How much a program may hold."""

    PLAIN = 0  # It keeps to common ops and spellings, and the interpreter runs it.
    PORTABLE = 1  # It avoids only other dialects than MLIR's own, and the newest ops and flags.
    ANY = 2


class Buffer(NamedTuple):
    """A memref value that statements may load from and store to."""

    name: str
    shape: tuple[int, ...]
    element: str
    layout: str = ""
    only_cell: str = ""  # An iteration of a parallel loop owns only this subscript.
    is_dynamic: bool = False  # Its type does not tell its shape.

    @property
    def type(self) -> str:
        """Return the text of the memref type."""
        sizes = "".join("?x" if self.is_dynamic else f"{size}x" for size in self.shape)
        return f"memref<{sizes}{self.element}{', ' + self.layout if self.layout else ''}>"

    @property
    def size(self) -> int:
        """Return the number of elements."""
        return math.prod(self.shape)


@dataclass
class ProgramScope:
    """What a statement may use at one point of the program, and what is known there."""

    values: list[tuple[str, str]] = field(default_factory=list)  # Each is a name and a type.
    dims: list[str] = field(default_factory=list)
    symbols: list[str] = field(default_factory=list)
    divisors: list[str] = field(default_factory=list)  # These symbols are positive.
    arrays: list[Buffer] = field(default_factory=list)
    extents: dict[str, range] = field(default_factory=dict)  # These bound induction variables.
    facts: list[TextConstraint] = field(default_factory=list)  # These hold here.
    conditions: list[TextCondition] = field(default_factory=list)  # Earlier guards test these.
    depth: int = 0
    trips: int = 1  # This point is reached at most so often.
    in_parallel: bool = False

    def inner(self) -> ProgramScope:
        """Return a copy for a nested region, whose additions do not leak out."""
        copies = {k: v.copy() for k, v in vars(self).items() if isinstance(v, list | dict)}
        return replace(self, depth=self.depth + 1, **copies)  # type: ignore[arg-type]


def is_sequential(scope: ProgramScope) -> bool:
    """Return whether a scope is outside every parallel loop."""
    return not scope.in_parallel


class Shape(NamedTuple):
    """A kind of statement: the function that adds it, how often, and where it may stand."""

    add: Callable[[ProgramText], None]
    weight: int
    provokes: tuple[str, ...] = ()  # These are names of passes.
    nests: bool = False  # The statement holds other statements.
    fits: Callable[[ProgramScope], bool] = lambda scope: True


class ProgramText:
    """The text of a random program so far, with the scope at its end."""

    def __init__(
        self,
        choose: Choices,
        shapes: Sequence[Shape],
        element: str,
        budget: int,
        variety: Variety = Variety.PLAIN,
    ) -> None:
        self.variety = variety
        self.choose = choose
        self.element = element  # Most of the data has this type.
        self.scope = ProgramScope()
        self.lines: list[str] = []
        self.aliases: list[str] = []
        self.declarations: list[str] = []  # Globals and finished functions go here.
        self._shapes = shapes
        self._budget = budget  # This many more statements may be added.
        self._names = NameTable()

    def oddly(self, percent: int) -> bool:
        """Return True with this probability, but never in a plain program."""
        return self.variety is not Variety.PLAIN and self.choose.chance(percent)

    def fresh(self, stem: str = "%v") -> str:
        """Return a new name. All stems share one sequence of numbers."""
        return self._names.fresh(f"{stem}{len(self._names.taken) + 1}")

    def emit(self, line: str) -> None:
        """Append a line at the current indentation."""
        self.lines.append("  " * (self.scope.depth + 1) + line)

    def define(self, text: str, type_: str | None = None) -> str:
        """Append an op, and return its result. Given the type, later statements may use it."""
        name = self.fresh()
        self.emit(f"{name} = {text}")
        if type_ is not None:
            self.offer(name, type_)
        return name

    def offer(self, name: str, type_: str) -> None:
        """Let later statements in this scope use a value."""
        self.scope.values.append((name, type_))

    @contextmanager
    def region(self) -> Iterator[ProgramScope]:
        """Enter the scope of a nested region. The caller writes the braces."""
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
        """Add one statement, of a random shape that fits here."""
        self._budget -= 1
        may_nest = self._budget > 0 and self.scope.depth < _MAX_DEPTH
        shapes = [s for s in self._shapes if (may_nest or not s.nests) and s.fits(self.scope)]
        self.choose.weighted(shapes, [shape.weight for shape in shapes]).add(self)

    def statements(self, least: int, most: int) -> None:
        """Add from `least` to `most` statements; only `least` once the budget is spent."""
        for number in range(self.choose.between(least, most)):
            if number < least or self._budget > 0:
                self.statement()

    def constant(self, type_: str, value: int | None = None) -> str:
        """Add a constant made from `value` or a small random number, and return its name."""
        number = self.choose.between(1, 7) if value is None else value
        if is_float(type_):
            return self.define(f"arith.constant {number / 4} : {type_}")
        if type_ != "index":
            number %= 2 ** int(type_[1:])
        return self.define(f"arith.constant {number} : {type_}")

    def value(self, type_: str) -> str:
        """Return a value of this type that is in scope, or else a new constant."""
        known = [name for name, each in self.scope.values if each == type_]
        return self.choose.recent(known) if known else self.constant(type_)

    def index(self) -> str:
        """Return a value that is a valid affine operand."""
        return self.choose.recent(self.scope.symbols + self.scope.dims)

    def terms(self, depth: int = 0) -> str:
        """Return an affine expression over the values in scope, without a constant."""
        choose, parts = self.choose, []
        for _ in range(1 + choose.chance(30)):
            name, factor = self.index(), choose.pick((1, 1, 1, -1, -1, 2, -2, 3))
            parts.append({1: name, -1: f"-{name}"}.get(factor, f"{name} * {factor}"))
        if depth < 2 and choose.chance(20):
            operator = choose.pick(("mod", "floordiv", "ceildiv"))
            parts[0] = f"({self.expression(depth + 1)}) {operator} {choose.between(2, 4)}"
        elif depth < 2 and self.scope.divisors and self.oddly(30):
            operator = choose.pick(("*", "mod", "floordiv", "ceildiv"))
            divisor = choose.pick(self.scope.divisors)
            parts[0] = f"({self.expression(depth + 1)}) {operator} symbol({divisor})"
        return " + ".join(parts).replace("+ -", "- ")

    def expression(self, depth: int = 0) -> str:
        """Return an affine expression over the values in scope."""
        return plus(self.terms(depth), self.choose.signed(3))

    def applied(self, kind: str, parts: Sequence[object]) -> str:
        """Return a "map" or a "set" with its operands, from parts that name values.

        A value is a symbol where the parts say `symbol(%n)`, and mostly elsewhere if it can be.
        """
        dims: dict[str, str] = {}
        symbols: dict[str, str] = {}

        def position(match: re.Match[str]) -> str:
            if match[1] or (match[2] in self.scope.symbols and not self.oddly(20)):
                return symbols.setdefault(match[2], f"s{len(symbols)}")
            return dims.setdefault(match[2], f"d{len(dims)}")

        body = _OPERAND.sub(position, ", ".join(map(str, parts)))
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
        """Return a memref that is in scope."""
        return self.choose.recent(self.scope.arrays)

    def subscript(self, size: int) -> str:
        """Return an affine expression that stays from 0 to `size - 1`."""
        way = self.choose.below(10)
        short = [(name, r) for name, r in self.scope.extents.items() if 0 < len(r) <= size]
        if way < 5:
            return str(self.choose.below(min(size, 2) if way < 3 else size))
        if way < 8 and short:
            name, extent = self.choose.recent(short)
            return plus(name, self.choose.between(0, size - len(extent)) - extent.start)
        return f"({self.expression()}) mod {size}"

    def cell(self, array: Buffer) -> str:
        """Return the text that follows `affine.load` for some element of `array`."""
        subscripts = array.only_cell or ", ".join([self.subscript(n) for n in array.shape])
        symbols = () if "symbol(" not in subscripts and self.oddly(20) else self.scope.symbols
        groups: set[str] = set()

        # In a subscript, MLIR's parser takes `symbol(%n)` after `%n` for a dimension, and cannot
        # read `%r#1` after `%r#0`. So a value has one role, and a result group comes only once.
        def spelled(match: re.Match[str]) -> str:
            group, _, number = match[2].partition("#")
            if number and group in groups:
                return "1"
            groups.add(group)
            return f"symbol({match[2]})" if match[2] in symbols else match[2]

        marked = _OPERAND.sub(spelled, subscripts)
        return f"{array.name}[{marked}] : {array.type}"

    def indexed(self, array: Buffer, subscripts: Sequence[object]) -> str:
        """Return the text that follows `memref.load`, and add the ops that make its indices."""
        indices = [
            self.constant("index", each)
            if isinstance(each, int)
            else self.define(f"affine.apply {self.applied('map', [each])}")
            for each in subscripts
        ]
        return f"{array.name}[{', '.join(indices)}] : {array.type}"

    def mix(self, old: str, type_: str) -> str:
        """Add `old * k + v`. Such steps do not commute, so their order shows in the result."""
        suffix = "f" if is_float(type_) else "i"
        factor = self.constant(type_, 2 * (len(self._names.taken) % 16) + 3)
        product = self.define(f"arith.mul{suffix} {old}, {factor} : {type_}")
        return self.define(f"arith.add{suffix} {product}, {self.value(type_)} : {type_}", type_)

    def update(self, array: Buffer | None = None) -> None:
        """Load an element, mix a value into it, and store it back."""
        array = array or self.array()
        cell = self.cell(array)
        new = self.mix(self.define(f"affine.load {cell}"), array.element)
        self.emit(f"affine.store {new}, {cell}")

    def body(self, most: int = 2) -> None:
        """Add up to `most` statements, and then a store that shows whether they ran."""
        self.statements(0, most)
        self.update()
