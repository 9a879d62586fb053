"""The state of one C++ function while it is written: what stands for each value."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from polyir.affine.expr import ZERO, Expr, constant
from polyir.affine.intervals import Interval
from polyir.affine.solve.solver import Solver
from polyir.analysis.values.facts import Facts
from polyir.analysis.values.integer_model import IntegerModel
from polyir.codegen import arrays
from polyir.codegen.arrays import CArray, CStream, Held, brackets, laid_out, passed, product
from polyir.codegen.code import WORD, Code
from polyir.codegen.indices import LONG_RANGE, Indices, fits_int, index_type
from polyir.codegen.names import Names
from polyir.codegen.numbers import INT, LONG, CannotEmitError, Number, Scalar, cast
from polyir.codegen.pragma_hook import PragmaHook
from polyir.codegen.tidy.overwrites import CountedLoop, Overwrites
from polyir.codegen.unit import TranslationUnit, placed_at
from polyir.dialects.hcl.handles import directive_kind
from polyir.ir.core import Application, Block, Op, Value
from polyir.ir.types import DYNAMIC, FIXED, INTEGER, MEMREF, VECTOR, Type, stream_in, unwrapped

Rule = Callable[["CWriter", Op], None]  # It writes one kind of op. Rules call the writer `w`.

SOLVER_SECONDS = 2.0
MAX_STACK_BITS = 1 << 19  # A larger local array is not put on the stack.


def by_name(*rows: tuple[str, Rule]) -> dict[str, Rule]:
    """Return a table of rules, from rows that each list the names of ops, with spaces between."""
    return {name: rule for names, rule in rows for name in names.split()}


class CWriter:
    """Writes one C++ function. `rules` write the ops, and `held` has the C++ for each value.

    Unless it `folds`, each op keeps a statement of its own.
    """

    def __init__(
        self,
        unit: TranslationUnit,
        function: Op,
        pragmas: PragmaHook,
        rules: Mapping[str, Rule],
        folds: bool = True,
    ) -> None:
        self.unit, self.function, self.pragmas, self.rules = unit, function, pragmas, rules
        self.code = Code(unit.names, pragmas.prefix, folds)
        self.overwrites = Overwrites(self.code)
        self.indices = Indices(Facts(IntegerModel(), Solver(SOLVER_SECONDS), [], True), function)
        self.held: dict[Value, Held] = {}

    def sibling(self) -> CWriter:
        """Return a writer for another C++ function, which holds a part of the same MLIR one."""
        return type(self)(self.unit, self.function, self.pragmas, self.rules, self.code.folds)

    def block(self, block: Block) -> tuple[Value, ...]:
        """Write the ops of a block, and return the values that it yields."""
        for op in block.ops():
            self.indices.place = op
            with placed_at(op):
                if op is block.terminator() and not op.regions and not op.successors:
                    return op.operands
                if op.successors:
                    raise CannotEmitError("only structured control flow is written as C++")
                if op.definition.name in self.rules:
                    self.rules[op.definition.name](self, op)
                elif op.name in self.rules:
                    raise CannotEmitError("polyir does not know it in this form, or on these types")
                elif not directive_kind(op):  # The hook turns a directive into a pragma.
                    raise CannotEmitError("polyir has no C++ for this op")
            self.indices.place = op  # The ops in its regions have moved the place.
            self.overwrites.settle()
        return ()

    def get(self, value: Value) -> Held:
        """Return what stands for a value in C++."""
        if value not in self.held:
            raise CannotEmitError(f"{value.name} has no value in C++")
        return self.held[value]

    def scalar(self, value: Value) -> Scalar:
        """Return what stands for a value that must be a number."""
        found = self.get(value)
        if not isinstance(found, Scalar):
            raise CannotEmitError(f"{value.name} is not a number")
        # A port may be `ap_fixed` where the IR has only its bits.
        return found if value.type.kind == FIXED else cast(found, found.number.plain)

    def array(self, value: Value) -> CArray:
        """Return what stands for a value that must be a memref, a tensor or a vector."""
        found = self.get(value)
        if not isinstance(found, CArray):
            raise CannotEmitError(f"{value.name} is not an array")
        return found

    def index(self, value: Value) -> Expr:
        """Return an integer value as an affine expression over C++ variables."""
        return self.indices.of(self.scalar(value), value)

    def affine(self, application: Application) -> list[Expr]:
        """Return the results of an applied map, or the left sides of a set's constraints."""
        arguments = application.attribute.bind([self.index(v) for v in application.operands])
        return [each.substitute(arguments) for each in application.attribute.expressions()]

    def condition(self, op: Op) -> str:
        """Return the C++ for the condition of a guard or a select."""
        application = op.condition()
        if application is None:
            return self.scalar(op.operands[0]).code
        pairs = zip(self.affine(application), application.attribute.constraints, strict=True)
        return " && ".join([self.indices.test(e, c.is_equality) for e, c in pairs]) or "true"

    def number(self, value: Value) -> Number:
        """Return the C++ type of a value, or of its elements."""
        return self.unit.number(value.type, value)

    def let(self, wish: str, number: Number, code: str, is_pure: bool = True) -> Scalar:
        """Declare a variable, and return it. If `code` is pure and nothing reads it, it goes."""
        name = self.code.names.fresh(wish)
        self.code.declare(name, f"{number} {name} = {code}", is_pure)
        return Scalar(name, number)

    def define(self, value: Value, code: str, is_pure: bool = True) -> None:
        """Declare the variable that stands for a scalar value, with `code` as its initialiser."""
        effects = (value.op.effects() if value.op else None) or ()
        is_pure = is_pure and not any(self.pragmas.is_queue(each.memref) for each in effects)
        self.held[value] = self.let(value.name, self.number(value), code, is_pure)

    def let_index(self, value: Value, code: str, span: Interval) -> None:
        """Declare the variable for an index within `span`, as an `int` if that holds it."""
        name, is_narrow = self.code.names.fresh(value.name), fits_int(span)
        self.code.declare(name, f"{index_type(is_narrow)} {name} = {code}", True)
        scalar = self.held[value] = Scalar(name, INT if is_narrow else LONG)
        self.indices.of(scalar, value, span)

    def element(self, array: CArray, subscripts: Sequence[Expr]) -> Scalar:
        """Return an element of an array."""
        self.code.note_elements(array.name, str(array.element))
        self.overwrites.load(array, subscripts)
        return Scalar(array.at(subscripts, self.indices), array.element)

    def store(self, array: CArray, subscripts: Sequence[Expr], value: Scalar) -> None:
        """Write an assignment to an element of an array."""
        self.code.note_elements(array.name, str(array.element))
        self.overwrites.store(array, subscripts)
        self.code.assign(array.at(subscripts, self.indices), cast(value, array.element).code)

    @contextmanager
    def each(self, sizes: Sequence[Expr], is_vector: bool = False) -> Iterator[list[Expr]]:
        """Write a loop nest over a shape, and yield its induction variables."""
        variables: list[Expr] = []
        with ExitStack() as nest:
            for size in sizes:
                names, most = Names(self.code.names), self.indices.span(size)[1]
                name, is_narrow = names.fresh("lane" if is_vector else "e"), fits_int((0, most))
                test = f"{name} < {self.indices.code(size)}"
                header = f"for ({index_type(is_narrow)} {name} = 0; {test}; ++{name})"
                nest.enter_context(self.code.block(header, names))
                if is_vector:
                    self.code.pragmas(self.pragmas.of_lane_loop())
                variable = Scalar(name, INT if is_narrow else LONG)
                variables.append(self.indices.of(variable, None, (0, max(most - 1, 0))))
                if not size.atoms:
                    self.overwrites.in_loop(CountedLoop(variables[-1], ZERO, 1, size.constant))
            yield variables
        self.overwrites.settle()

    def copy(self, source: CArray, target: CArray, is_vector: bool = False) -> None:
        """Write loops that copy every element of `source` to `target`."""
        with self.each(target.sizes, is_vector) as at:
            self.store(target, at, self.element(source, at))

    def allocate(
        self, wish: str, type_: Type, element: Number, sizes: Sequence[Expr] = ()
    ) -> CArray:
        """Declare a local array. If any axis is dynamic, `sizes` are those of all the axes."""
        if arrays.has_open_layout(type_):
            raise CannotEmitError(f"the layout of {type_} is not static")
        name, given = self.code.names.fresh(wish), iter(arrays.dynamic_sizes(sizes, type_))
        array = laid_out(name, element, type_, lambda _: next(given))
        array = replace(array, depth=self.code.depth)
        count = constant(math.prod(array.dims)) if array.dims else self._extent(array, type_)
        if not array.dims and not count.atoms:
            array = replace(array, dims=(max(count.constant, 1),))
        return self.declare_array(array, count, type_)

    def declare_array(self, array: CArray, count: Expr, type_: Type) -> CArray:
        """Declare the memory of a new array, which has `count` elements, and return the array."""
        name, element = array.name, array.element
        if not array.dims:
            self.declare_on_heap(array, count)
            return array
        text = f"{element} {name}{brackets(array.dims)}"
        is_large = math.prod(array.dims) * element.width > MAX_STACK_BITS
        if is_large and self.function not in self.unit.reached_from(self.function):
            self.code.declare(name, "static " + text)
        else:
            self.code.declare(name, text + " POLYIR_CLEARED")
            self.overwrites.watch(array, lambda: self.code.redeclare(name, text))
        if type_.kind == VECTOR:
            self.code.pragmas(self.pragmas.of_vector(name))
        return array

    def declare_on_heap(self, array: CArray, count: Expr) -> None:
        """Declare an array that lasts until its block ends."""
        text = f"polyir::buffer<{array.element}> {array.name}({self.indices.code(count)})"
        self.code.declare(array.name, text)

    def resize(self, array: CArray, count: Expr) -> None:
        """Give an array on the heap room for `count` elements, whose values are lost."""
        self.code.say(f"{array.name}.reset({self.indices.code(count)});")

    def require_no_poison(self, values: Sequence[Value]) -> None:
        """Say that the code relies on these values. Only code that checks itself looks at them."""

    def _extent(self, array: CArray, type_: Type) -> Expr:
        if type_.layout is None or any(stride.atoms for stride in array.strides):
            return product(array.sizes)
        if min([array.offset.constant, *[stride.constant for stride in array.strides]]) < 0:
            raise CannotEmitError(f"{type_} has a negative offset or stride")
        return array.address([size.shifted(-1) for size in array.sizes]).shifted(1)

    def new_array(self, value: Value, sizes: Sequence[Expr] = ()) -> CArray:
        """Declare the local array that stands for `value`, as `allocate` does."""
        array = self.held[value] = self.allocate(value.name, value.type, self.number(value), sizes)
        return array

    def qualified(self, declaration: str, argument: Value) -> str:
        """Return the declaration of a parameter, with what the language can say of its aliases."""
        return declaration

    def parameter(self, wish: str, type_: Type, holder: Hashable) -> tuple[Held, list[str]]:
        """Return a parameter and its declarations: its own, then one for each dynamic part."""
        name = self.code.names.fresh(wish)
        if (stream := self.stream(name, type_, holder)) is not None:
            return stream, [stream.declaration(is_parameter=True)]
        type_ = unwrapped(type_)
        number, extras = self.unit.number(type_, holder), list[str]()
        if type_.element is None:
            return Scalar(name, number), [f"{number} {name}"]

        def unknown(part: str) -> Expr:
            scalar = Scalar(self.code.names.fresh(f"{name}_{part}"), LONG)
            extras.append(f"{LONG} {scalar.code}")
            return self.indices.of(scalar, None, (0, LONG_RANGE[1]) if "size" in part else None)

        array = laid_out(name, number, type_, unknown)
        self.overwrites.watch(array, lambda: self.unit.overwritten.add(holder))
        declarator = name + brackets(array.dims) if array.dims else "*" + name
        return array, [f"{number} {declarator}", *extras]

    def stream(self, name: str, type_: Type, holder: Hashable) -> CStream | None:
        """Return the variable for a stream or an array of streams, or None for any other type."""
        number, found = self.unit.declared_number(holder), stream_in(type_)
        if found is not None and found.item is not None and found.item.kind == INTEGER:
            number = self.unit.number(found.item, holder)
        return arrays.stream_of(name, type_, self.unit.is_c, number)

    def arguments(self, held: Held, type_: Type, holder: Hashable) -> list[str]:
        """Return the C++ arguments that pass `held` for a parameter of this type."""
        if isinstance(held, CStream):
            return [held.name]
        type_ = unwrapped(type_)
        number = self.unit.number(type_, holder)
        if isinstance(held, Scalar):
            return [cast(held, number).code]
        if type_.kind != MEMREF:  # A vector or a tensor may be const, or of the other signedness.
            source, held = held, self.allocate(held.name, type_, number, held.sizes)
            self.copy(source, held)
        elif holder in self.unit.overwritten:
            self.overwrites.hand_over(held, math.prod(type_.shape or ()))
        return passed(held, type_, self.indices)

    def variable(self, value: Value) -> CVariable:
        """Declare a variable for a value that branches or iterations assign before it is read."""
        type_, number = value.type, self.number(value)
        if type_.element is None:
            held = Scalar(self.code.names.fresh(value.name), number)
            self.code.declare(held.code, f"{number} {held.code}")
            return CVariable(self, held, type_, [])
        if type_.kind != MEMREF and DYNAMIC not in (type_.shape or ()):
            return CVariable(self, self.allocate(value.name, type_, number), type_, [])
        name, parts = self.code.names.fresh(value.name), list[str]()

        def unknown(part: str) -> Expr:
            scalar = self.let(f"{name}_{part}", LONG, "0", False)
            parts.append(scalar.code)
            return self.indices.of(scalar)

        array = replace(laid_out(name, number, type_, unknown), depth=self.code.depth)
        if type_.kind != MEMREF:
            self.declare_on_heap(array, ZERO)
        else:
            array = replace(array, pointees=[])
            self.code.declare(name, f"{number} {arrays.pointer_declarator(array)} = nullptr")
        return CVariable(self, array, type_, parts)

    def assign(self, variables: Sequence[CVariable], values: Sequence[Value]) -> None:
        """Assign the values simultaneously, since a value may be one of the variables."""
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
        if not isinstance(held, CArray):
            return {held.code if isinstance(held, Scalar) else held.name}
        parts = [self.indices.code(each) for each in (held.offset, *held.sizes, *held.strides)]
        return {held.name, *WORD.findall(" ".join(parts))}


class CVariable:
    """An assignable variable. A memref's is a pointer; a tensor's or a vector's holds a copy."""

    def __init__(self, writer: CWriter, held: Scalar | CArray, type_: Type, parts: list[str]):
        self._writer, self.held, self._type, self._parts = writer, held, type_, parts

    def bind(self, value: Value) -> None:
        """Let the variable's present contents stand for `value`."""
        # It is a new object, since what is known of one value does not hold of the next.
        self._writer.held[value] = replace(self.held)

    def set(self, source: Held) -> None:
        """Write an assignment of `source` to the variable."""
        w, target = self._writer, self.held
        if isinstance(target, Scalar):
            assert isinstance(source, Scalar)
            if source.code != target.code:
                w.code.assign(target.code, cast(source, target.number).code)
            return
        assert isinstance(source, CArray)
        if target.pointees is not None:
            if source.storage_depth() > target.depth:
                raise CannotEmitError("an array would outlive the block that allocates it")
            target.pointees.append(source)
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
                w.resize(target, product(target.sizes))
            w.copy(source, target, self._type.kind == VECTOR)
