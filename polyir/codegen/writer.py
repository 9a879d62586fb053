"""The state of one C++ function while it is written: what stands for each value."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from polyir.affine.expr import Expr
from polyir.analysis.values.facts import Facts
from polyir.codegen.arrays import (
    Array,
    Stream,
    brackets,
    has_open_layout,
    laid_out,
    passed,
    product,
    stream_of,
    unwrapped,
)
from polyir.codegen.code import WORD, Code
from polyir.codegen.indices import LONG_SPAN, Indices, Span, fits_int
from polyir.codegen.names import Names
from polyir.codegen.numbers import INT, LONG, Number, Scalar, UnsupportedError, cast, literal
from polyir.codegen.unit import Unit, placed_at
from polyir.hls.pragmas import Pragmas
from polyir.ir.core import Application, Block, Op, Value
from polyir.ir.types import DYNAMIC, MEMREF, VECTOR, Type

Held = Scalar | Array | Stream
Rule = Callable[["Writer", Op], None]

_MAX_STACK_BITS = 1 << 19  # a larger local array is static


class Writer:
    """`finished` gathers the file's functions, each as its declaration and its definition."""

    def __init__(
        self,
        unit: Unit,
        pragmas: Pragmas,
        rules: Mapping[str, Rule],
        facts: Facts,
        finished: list[tuple[str, str]],
    ) -> None:
        self.unit, self.pragmas, self.rules, self.finished = unit, pragmas, rules, finished
        self.code = Code(unit.names)
        self.indices = Indices(facts)
        self.held: dict[Value, Held] = {}

    def block(self, block: Block) -> tuple[Value, ...]:
        """Writes its ops, and returns what it yields."""
        for op in block.ops():
            with placed_at(op):
                if op is block.terminator() and not op.regions and not op.successors:
                    return op.operands
                if op.successors:
                    raise UnsupportedError("only structured control flow is written as C++")
                rule = self.rules.get(op.definition.name) or self.rules.get(op.name + "?")
                if rule is None:
                    raise UnsupportedError("polyir has no C++ for this op")
                rule(self, op)
        return ()

    @contextmanager
    def inside(self, op: Op, region: int = 0) -> Iterator[None]:
        outer = self.indices.facts
        self.indices.facts = outer.inside(op, region)
        yield
        self.indices.facts = outer

    def get(self, value: Value) -> Held:
        if value not in self.held:
            raise UnsupportedError(f"{value.name} has no value in C++")
        return self.held[value]

    def scalar(self, value: Value) -> Scalar:
        found = self.get(value)
        if not isinstance(found, Scalar):
            raise UnsupportedError(f"{value.name} is not a number")
        return found

    def array(self, value: Value) -> Array:
        found = self.get(value)
        if not isinstance(found, Array):
            raise UnsupportedError(f"{value.name} is not an array")
        return found

    def index(self, value: Value) -> Expr:
        return self.indices.of(self.scalar(value), value)

    def affine(self, application: Application) -> list[Expr]:
        arguments = application.attribute.bind([self.index(v) for v in application.operands])
        return [each.substitute(arguments) for each in application.attribute.expressions()]

    def condition(self, op: Op) -> str:
        if op.definition.condition is None:
            return self.scalar(op.operands[0]).code
        application = op.definition.condition(op)
        pairs = zip(self.affine(application), application.attribute.constraints, strict=True)
        return " && ".join([self.indices.test(e, c.is_equality) for e, c in pairs]) or "true"

    def number(self, value: Value) -> Number:
        return self.unit.number(value.type, value)

    def let(self, wish: str, number: Number, code: str, is_pure: bool = True) -> Scalar:
        name = self.code.names.fresh(wish)
        self.code.declare(name, f"{number} {name} = {code}", is_pure)
        return Scalar(name, number)

    def let_index(self, value: Value, code: str, span: Span) -> None:
        name, is_narrow = self.code.names.fresh(value.name), fits_int(span)
        self.code.declare(name, f"{'int' if is_narrow else LONG} {name} = {code}", True)
        scalar = self.held[value] = Scalar(name, INT if is_narrow else LONG)
        self.indices.of(scalar, value, span)

    def element(self, array: Array, subscripts: Sequence[Expr]) -> Scalar:
        return Scalar(array.at(subscripts, self.indices), array.element)

    def store(self, array: Array, subscripts: Sequence[Expr], value: Scalar) -> None:
        self.code.assign(array.at(subscripts, self.indices), cast(value, array.element).code)

    @contextmanager
    def each(self, sizes: Sequence[Expr], unrolled: bool = False) -> Iterator[list[Expr]]:
        """Loops over the elements of a shape."""
        counters: list[Expr] = []
        with ExitStack() as nest:
            for size in sizes:
                names, most = Names(self.code.names), self.indices.span(size)[1]
                name, is_narrow = names.fresh("lane" if unrolled else "e"), fits_int((0, most))
                test = f"{name} < {self.indices.code(size)}"
                header = f"for ({'int' if is_narrow else LONG} {name} = 0; {test}; ++{name})"
                nest.enter_context(self.code.block(header, names))
                if unrolled:
                    self.code.pragma("unroll")
                counter = Scalar(name, INT if is_narrow else LONG)
                counters.append(self.indices.of(counter, None, (0, max(most - 1, 0))))
            yield counters

    def copy(self, source: Array, target: Array, unrolled: bool = False) -> None:
        with self.each(target.sizes, unrolled) as at:
            self.store(target, at, self.element(source, at))

    def allocate(
        self, wish: str, type_: Type, element: Number, sizes: Sequence[Expr] = (), rest: str = ""
    ) -> Array:
        """`sizes` are the dynamic ones. `rest` follows the declarator."""
        if has_open_layout(type_):
            raise UnsupportedError(f"the layout of {type_} is not static")
        name, given = self.code.names.fresh(wish), iter(sizes)
        array = laid_out(name, element, type_, lambda _: next(given))
        array = replace(array, depth=self.code.depth)
        if not array.dims:
            extent = self._extent(array, type_)
            if extent.atoms:
                text = f"polyir::buffer<{element}> {name}({self.indices.code(extent)})"
                self.code.declare(name, text)
                return array
            array = replace(array, dims=(max(extent.constant, 1),))
        text = f"{element} {name}{brackets(array.dims)}"
        is_large = math.prod(array.dims) * element.width > _MAX_STACK_BITS
        if is_large and not rest and not self.pragmas.is_recursive:
            self.code.declare(name, "static " + text)
        else:
            self.code.declare(name, text + (rest or " POLYIR_CLEARED"))
        if type_.kind == VECTOR:
            self.code.pragma(f"array_partition variable={name} type=complete dim=0")
        return array

    def _extent(self, array: Array, type_: Type) -> Expr:
        if type_.layout is None or any(stride.atoms for stride in array.strides):
            return product(array.sizes)
        if min([array.offset.constant, *[stride.constant for stride in array.strides]]) < 0:
            raise UnsupportedError(f"{type_} has a negative offset or stride")
        return array.address([size.shifted(-1) for size in array.sizes]).shifted(1)

    def new_array(self, value: Value, sizes: Sequence[Expr] = (), rest: str = "") -> Array:
        """`sizes` are those of all the axes, if any is dynamic."""
        dynamic = [n for n, k in zip(sizes, value.type.shape or (), strict=False) if k == DYNAMIC]
        array = self.allocate(value.name, value.type, self.number(value), dynamic, rest)
        self.held[value] = array
        return array

    def parameter(self, wish: str, type_: Type, holder: Hashable) -> tuple[Held, list[str]]:
        """With its declarations: one, and then one for each dynamic size, offset and stride."""
        name, stream = self.code.names.fresh(wish), stream_of(type_)
        if stream is not None:
            return Stream(name, stream[0]), [f"hls::stream<{stream[0]}> &{name}"]
        type_ = unwrapped(type_)
        number, extras = self.unit.number(type_, holder), list[str]()
        if type_.element is None:
            return Scalar(name, number), [f"{number} {name}"]

        def unknown(part: str) -> Expr:
            scalar = Scalar(self.code.names.fresh(f"{name}_{part}"), LONG)
            extras.append(f"{LONG} {scalar.code}")
            return self.indices.of(scalar, None, (0, LONG_SPAN[1]) if "size" in part else None)

        array = laid_out(name, number, type_, unknown)
        declarator = name + brackets(array.dims) if array.dims else "*" + name
        return array, [f"{number} {declarator}", *extras]

    def arguments(self, held: Held, type_: Type, holder: Hashable) -> list[str]:
        """What to pass for such a parameter."""
        if isinstance(held, Stream):
            return [held.name]
        type_ = unwrapped(type_)
        number = self.unit.number(type_, holder)
        if isinstance(held, Scalar):
            return [cast(held, number).code]
        if type_.kind != MEMREF:  # it may be const, or of the other signedness
            shape = type_.shape or ()
            dynamic = [n for n, k in zip(held.sizes, shape, strict=True) if k == DYNAMIC]
            source, held = held, self.allocate(held.name, type_, number, dynamic)
            self.copy(source, held)
        return passed(held, type_, self.indices)

    def variable(self, value: Value) -> Variable:
        """One for a value that branches or iterations assign."""
        type_, number = value.type, self.number(value)
        if type_.element is None:
            held = self.let(value.name, number, literal(0, number).code, False)
            return Variable(self, held, type_, [])
        if type_.kind != MEMREF and DYNAMIC not in (type_.shape or ()):
            return Variable(self, self.allocate(value.name, type_, number), type_, [])
        name, parts = self.code.names.fresh(value.name), list[str]()

        def unknown(part: str) -> Expr:
            scalar = self.let(f"{name}_{part}", LONG, "0", False)
            parts.append(scalar.code)
            return self.indices.of(scalar)

        array = replace(laid_out(name, number, type_, unknown), depth=self.code.depth)
        if type_.kind != MEMREF:
            self.code.declare(name, f"polyir::buffer<{number}> {name}(0)")
        else:
            declarator = f"(*{name}){brackets(array.dims[1:])}" if array.dims[1:] else "*" + name
            self.code.declare(name, f"{number} {declarator} = nullptr")
        return Variable(self, array, type_, parts)

    def assign(self, variables: Sequence[Variable], values: Sequence[Value]) -> None:
        """All at once: a value may be one of the variables."""
        sources, written = [self.get(value) for value in values], set[str]()
        for position, variable in enumerate(variables):
            if written & self._words(sources[position]):
                spare = self.variable(values[position])
                spare.set(sources[position])
                sources[position] = spare.held
            written |= self._words(variable.held)
        for variable, source in zip(variables, sources, strict=True):
            variable.set(source)

    def _words(self, held: Held) -> set[str]:
        if not isinstance(held, Array):
            return {held.code if isinstance(held, Scalar) else held.name}
        parts = [self.indices.code(each) for each in (held.offset, *held.sizes, *held.strides)]
        return {held.name, *WORD.findall(" ".join(parts))}


class Variable:
    """A memref's is a pointer; a tensor's or a vector's holds a copy of the elements."""

    def __init__(self, writer: Writer, held: Scalar | Array, type_: Type, parts: list[str]):
        self._writer, self.held, self._type, self._parts = writer, held, type_, parts

    def bind(self, value: Value) -> None:
        # A new object, since what is known of one value does not hold of the next.
        self._writer.held[value] = replace(self.held)

    def set(self, source: Held) -> None:
        w, target = self._writer, self.held
        if isinstance(target, Scalar):
            assert isinstance(source, Scalar)
            if source.code != target.code:
                w.code.assign(target.code, cast(source, target.number).code)
            return
        assert isinstance(source, Array)
        if self._type.kind == MEMREF and source.depth > target.depth:
            raise UnsupportedError("an array would outlive the block that allocates it")
        if self._type.kind != MEMREF and source.name == target.name:
            return
        pointer, *extras = passed(source, self._type, w.indices)
        if self._type.kind == MEMREF and pointer != target.name:
            w.code.assign(target.name, pointer)
        spares = [w.let(part, LONG, code) for part, code in zip(self._parts, extras, strict=True)]
        for part, spare in zip(self._parts, spares, strict=True):
            w.code.assign(part, spare.code)
        if self._type.kind != MEMREF:
            if self._parts:
                w.code.say(f"{target.name}.reset({w.indices.code(product(target.sizes))});")
            w.copy(source, target, self._type.kind == VECTOR)
