"""Walks the ops of a function that have no regions, and records their terms and accesses."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Iterable, Sequence
from typing import Any, Final

from polyir.affine.conditions import FALSE, TRUE, Condition, Constraint, all_of, any_of, less_than
from polyir.affine.expr import (
    PRODUCT,
    ZERO,
    Expr,
    Sum,
    constant,
    from_atom,
    is_semi_affine,
    variable,
)
from polyir.analysis.values.loop_view import user_name
from polyir.analysis.values.to_affine_map import is_linear
from polyir.analysis.values.variables import between, signed_range, width_of
from polyir.ir.attributes import UNIT
from polyir.ir.core import Application, EffectKind, MapResult, Op, StreamAccess, Value
from polyir.ir.literals import is_number_type, numbers_of, signed, to_bits
from polyir.ir.symbols import Symbols, is_replaceable, top_level_ops
from polyir.ir.traits import ALLOCATION, CONSTANT, ON_STACK
from polyir.ir.types import (
    I1,
    INDEX,
    MEMREF,
    UNKNOWN,
    VECTOR,
    Type,
    builtin_type,
    stream_in,
    unwrapped,
)
from polyir.polyhedral.errors import NotModelledError
from polyir.polyhedral.fifos import READS_EMPTY, Fifos
from polyir.polyhedral.integers import Integers, known
from polyir.polyhedral.memory import OUTSIDE, ArrayView, Groups, Memory, outside
from polyir.polyhedral.program import Array, ArrayKind, ModelHazard, Severity
from polyir.polyhedral.recorder import Recorder, poisoned
from polyir.polyhedral.terms import Input, Lanes, Operator, Term

Held = Term | Lanes | ArrayView | None
NO_OVERFLOW: Final = "no affine expression overflows 64 bits"
_SEPARATE_STREAMS: Final = "no stream is passed twice from outside"
_UNBOUNDED: Final = "no local stream is ever full, whatever its depth"
USES_POISON: Final = "may depend on poison"
_COMPUTES_ON_POISON: Final = "may compute on poison"
POP, FRONT, PUSH = Operator("pop"), Operator("front"), Operator("push")
NO_ITEMS: Final = Operator("empty stream")
_HUGE: Final = 1 << 31
MAX_TABLE: Final = 1 << 22
MAX_LANES: Final = 1 << 14


class Walker:
    """The values of a function's ops. A subclass says what the ops without effects compute."""

    def __init__(
        self, root: Op, function: Op, integers: Integers, groups: Groups, forwards: bool
    ) -> None:
        self.recorder = Recorder(function, integers, forwards)
        self.memory, self.integers = Memory(self.recorder, groups), integers
        self.program, self.symbols = self.recorder.program, Symbols(root)
        self.held: dict[Value, Held] = {}
        self.on_stack: list[Array] = []
        self.fifos: Fifos | None = None
        self._outer_streams: set[Array] = set()
        self._root, self._globals = root, dict[Op, ArrayView]()
        self.named: list[Array] = []  # A global is added each time that an op names it.

    def term(self, value: Value) -> Term:
        """Return the term of a scalar."""
        found = self.held.get(value)
        if not isinstance(found, Term):
            raise NotModelledError(f"polyir has no model of {value.name}, a {value.type}")
        return found

    def placed(self, value: Value) -> ArrayView:
        """Return what a memref is."""
        found = self.held.get(value)
        if not isinstance(found, ArrayView):
            raise NotModelledError(f"polyir cannot tell which array {value.name} is")
        return found

    def argument(self, position: int, value: Value) -> Held:
        """Return the term or the array for an argument of the function."""
        function, type_, key = self.program.function, unwrapped(value.type), f"argument {position}"
        if stream_in(type_) is not None or (type_.kind == MEMREF and type_.shape is not None):
            sizes = [
                self.integers.symbol(
                    f"{key} {axis}", f"{value.name}_size{axis}", (0, (1 << 63) - 1)
                )
                if size < 0
                else constant(size)
                for axis, size in enumerate(type_.shape or ())
            ]
            element = UNKNOWN if stream_in(type_) is not None else _element(type_)
            return self.memory.whole(
                self.memory.shared(key, value.name, element, sizes, function), type_
            )
        if type_.kind == VECTOR and type_.shape and min(type_.shape) > 0:
            count, element = math.prod(type_.shape), builtin_type(type_.scalar())
            if count <= MAX_LANES and is_number_type(element):
                lanes = [Input(f"lane {k} of {key}", element, function) for k in range(count)]
                return Lanes(type_.shape, tuple(lanes))
        if not is_number_type(builtin_type(type_)):
            return None
        term = Input(key, builtin_type(type_), function)
        if width_of(term.type):
            term.number = self.integers.symbol(key, value.name, signed_range(term.type.width))
        return term

    def applied(
        self, op: Op, application: Application, dims: Sequence[Expr] = (), cause: str = USES_POISON
    ) -> list[Term]:
        """Return the results of a map, or the left sides of a set. `dims` precede its operands."""
        terms = [self.term(value) for value in application.operands]
        stand_ins = {
            f"?{k}": term for k, term in enumerate(terms) if not self.integers.lift(term, False)
        }
        numbers = [
            variable(f"?{k}") if f"?{k}" in stand_ins else self.integers.number(term)
            for k, term in enumerate(terms)
        ]
        values, found = application.attribute.bind([*dims, *numbers]), list[Term]()
        self.recorder.hazard(op, cause, Severity.DOUBTFUL, self._poison_in(application))
        for expr in application.attribute.expressions():
            self._note_hazards(op, expr, values, stand_ins)
            self._note_data(op, expr, values, stand_ins)
            found.append(self._affine(op, expr.substitute(values), stand_ins))
        return found

    def _poison_in(self, application: Application) -> Condition:
        return self.integers.decided(any_of([self.term(v).poison for v in application.operands]))

    def _note_hazards(
        self, op: Op, expr: Expr, values: dict[str, Expr], stand_ins: dict[str, Term]
    ) -> None:
        """Note what may go wrong in each part of an expression, as it is written.

        Substitution simplifies, so that what divides by 0 or overflows may vanish from the whole.
        """
        if not expr.atoms or _is_variable(expr):
            return
        for atom, coefficient in zip(expr.atoms, expr.coefficients, strict=True):
            for operand in atom.operands:
                self._note_hazards(op, operand, values, stand_ins)
            if is_semi_affine(atom) and atom.kind != PRODUCT:
                divisor = atom.operands[1].substitute(values)
                self._note_divisor(op, self._affine(op, divisor, stand_ins))
            if atom.operands or coefficient != 1:
                part = from_atom(atom).scaled(coefficient)
                self._note_overflow(op, part.substitute(values), stand_ins)
        if len(expr.atoms) > 1 or expr.constant:
            self._note_overflow(op, expr.substitute(values), stand_ins)

    def _note_data(
        self, op: Op, expr: Expr, values: dict[str, Expr], stand_ins: dict[str, Term]
    ) -> None:
        """Note that an expression computes on data, which may be poison even if it cancels."""
        for key in expr.all_atoms() if stand_ins and not _is_variable(expr) else ():
            if key in values and _is_variable(values[key]):
                if (term := stand_ins.get(values[key].atoms[0].key)) is not None:
                    self.recorder.hazard(
                        op, _COMPUTES_ON_POISON, Severity.DOUBTFUL, operands=[term], owner=term
                    )

    def _note_divisor(self, op: Op, divisor: Term) -> None:
        cause = "may divide by a number below 1"
        if divisor.is_affine():
            wrong = less_than(self.integers.number(divisor), constant(1))
            self.recorder.hazard(op, cause, Severity.UNDEFINED, wrong)
        else:
            self.recorder.hazard(op, cause, Severity.DOUBTFUL, operands=[divisor], owner=divisor)

    def _note_overflow(self, op: Op, part: Expr, stand_ins: dict[str, Term]) -> None:
        """Assume that a number fits 64 bits; but check it if a huge constant makes that bold."""
        atoms, (least, most) = part.all_atoms(), signed_range(64)
        is_exact = stand_ins.keys().isdisjoint(atoms) and is_linear(part)
        if is_exact:
            low, high = self.integers.variables.interval(part)
            if least <= low and high <= most:
                return
            if not part.atoms:
                raise NotModelledError("it overflows 64 bits")
        self.program.assumptions[NO_OVERFLOW] = None
        inner = [] if is_exact else [each for atom in atoms.values() for each in atom.operands]
        numbers = [n for each in (part, *inner) for n in (each.constant, *each.coefficients)]
        if any(abs(n) > _HUGE for n in numbers + self._offsets_behind(atoms)):
            if not is_exact:
                raise NotModelledError("it has a huge constant, and may overflow 64 bits")
            wrong = between(part, (least, most)).negated()
            self.recorder.hazard(op, "may overflow 64 bits", Severity.DOUBTFUL, wrong)

    def _offsets_behind(self, keys: Iterable[str]) -> list[int]:
        """Return the constants in the sums that wrap to these variables, as 64 bits hold them."""
        definitions, found = self.integers.variables.definitions, list[int]()
        pending = [key for key in keys if key in definitions]
        for key in pending:  # The list grows as we go.
            for case in definitions[key][1:]:
                offset = signed(case.constant % (1 << 64), 64)
                found += [offset] * (abs(offset) >= _HUGE**2)  # Narrower types wrap by less.
                pending += [k for k in case.all_atoms() if k in definitions and k not in pending]
        return found

    def _affine(self, op: Op, expr: Expr, stand_ins: dict[str, Term]) -> Term:
        """Return the term for an expression, in which some variables stand for data."""
        plain, rest = Sum(), Sum()
        for atom, coefficient in zip(expr.atoms, expr.coefficients, strict=True):
            part = from_atom(atom)
            is_data = bool(stand_ins) and not stand_ins.keys().isdisjoint(part.all_atoms())
            linear = None if is_data else self.integers.linear(part)
            (rest if linear is None else plain).add(linear or part, coefficient)
        number, data = plain.finish().shifted(expr.constant), rest.finish()
        if not data.atoms:
            return known(number, INDEX, op)
        keys = Constraint(data, False).variables()
        operands = [stand_ins.get(key) or known(variable(key), INDEX, op) for key in keys]
        if number == ZERO and data == variable(keys[0]):
            return operands[0]
        shape = data.substitute({key: variable(f"d{k}") for k, key in enumerate(keys)})
        operands.append(known(number, INDEX, op))
        return self.recorder.computed(Operator(f"affine {shape.key()}"), operands, INDEX, op)

    def numbers(self, op: Op, application: Application, dims: Sequence[Expr] = ()) -> list[Expr]:
        """Return the results of a map that must be affine, such as a loop's bound."""
        for value in application.operands:
            self.integers.lift(self.term(value))
        terms = self.applied(op, application, dims)
        if not all(term.is_affine() for term in terms):
            raise NotModelledError("a bound, a size or an offset depends on data, or is not affine")
        return [self.integers.number(term) for term in terms]

    def number(self, op: Op, value: Value) -> Expr:
        """Return an integer that must be affine, and not poison."""
        term = self.term(value)
        if not self.integers.lift(term):
            raise NotModelledError(f"{value.name} depends on data")
        self.recorder.hazard(op, USES_POISON, Severity.UNDEFINED, term.poison)
        return self.integers.number(term)

    def test(self, op: Op) -> Condition | Term:
        """Return a guard's condition, or its i1 if that is not affine or may be poison."""
        tested = op.condition()
        if tested is None:
            return self.term(op.operands[0])
        for value in tested.operands:
            self.integers.lift(self.term(value))
        sides, kinds = self.applied(op, tested), tested.attribute.constraints
        if all(side.is_affine() for side in sides):
            numbers = map(self.integers.number, sides)
            return all_of(
                [Constraint(n, c.is_equality) for n, c in zip(numbers, kinds, strict=True)]
            )
        operation = Operator(f"set {[each.is_equality for each in kinds]}")
        return self.recorder.computed(operation, sides, I1, op)

    def integer(self, op: Op, how: MapResult, application: Application) -> Term:
        """Return the result of an op that has the `integer` interface."""
        type_ = op.results[0].type
        if op.has(CONSTANT):
            return known(application.attribute.results[0], type_, op)
        if how is MapResult.AXIS:
            source, (axis,) = self.held.get(op.operands[0]), self.numbers(op, application)
            sizes = [*map(constant, source.sizes)] if isinstance(source, Lanes) else None
            sizes = sizes or self.placed(op.operands[0]).sizes
            if axis.atoms or not 0 <= axis.constant < len(sizes):
                raise NotModelledError("its axis is not a constant within the rank")
            return known(sizes[axis.constant], type_, op)
        terms = self.applied(op, application, cause=_COMPUTES_ON_POISON)
        if how is MapResult.ONLY or len(terms) == 1:
            found = terms[0]
        elif all(term.is_affine() for term in terms):
            sign = 1 if how is MapResult.MAXIMUM else -1
            found = known(
                self.integers.extreme([*map(self.integers.number, terms)], sign), type_, op
            )
        else:
            found = self.recorder.computed(Operator(how.value), terms, type_, op)
        return poisoned(found, self._poison_in(application), op)

    def view(self, op: Op) -> ArrayView:
        """Return the memref that an op with the `view` interface gives."""
        assert op.definition.view is not None
        view = op.definition.view(op)
        if view.source is None:
            whole = self._global(op, view.symbol)
            self.named.append(whole.array)
            return whole
        bound = {value: self.number(op, value) for value in op.operands if width_of(value.type)}

        def numbers(application: Application, dims: list[Expr]) -> list[Expr]:
            values = application.attribute.bind(dims + [bound[v] for v in application.operands])
            found = [result.substitute(values) for result in application.attribute.results]
            linear = [self.integers.linear(each) for each in found]
            if None in linear:
                raise NotModelledError("a view's stride is not a constant")
            return [each for each in linear if each is not None]

        viewed = self.memory.viewed(op, view, self.placed(view.source), numbers)
        for effect in op.effects() or ():
            if effect.kind is not EffectKind.READ or effect.memref.type.shape != (
                len(viewed.sizes),
            ):
                raise NotModelledError("polyir has no model of what it does")
            self._read_shape(op, self.placed(effect.memref), viewed.sizes)
        return viewed

    def _read_shape(self, op: Op, shape: ArrayView, sizes: list[Expr]) -> None:
        """Read the sizes that a view takes from memory, which must be those of its type."""
        for axis, size in enumerate(sizes):
            found = self.memory.load(op, shape, [known(constant(axis), INDEX, op)])
            if found.number != size or found.poison != FALSE:
                operands = [found, known(size, INDEX, op)]
                self.recorder.hazard(op, "may get another shape", Severity.DOUBTFUL, TRUE, operands)

    def _global(self, op: Op, name: str) -> ArrayView:
        found, type_ = self.symbols.find(name, op), op.results[0].type
        if found is None:
            raise NotModelledError(f"the file does not declare '@{name}'")
        if found not in self._globals:
            initial, contents = found.attributes.get("initial_value", UNIT), None
            count = math.prod(type_.shape or ())
            if "constant" in found.attributes and initial is not UNIT and not is_replaceable(found):
                contents = (
                    numbers_of(initial, _element(type_), count) if count <= MAX_TABLE else None
                )
            key = next(name for name, each in top_level_ops(self._root).items() if each is found)
            self._globals[found] = self.table(key, type_, contents, found)
            self._globals[found].array.is_frozen = "constant" in found.attributes
            if found.attributes.get("initial_value") is UNIT:
                self.program.assumptions[f"no uninitialised element of {key} is read"] = None
        return self._globals[found]

    def table(self, name: str, type_: Type, contents: list[Any] | None, op: Op) -> ArrayView:
        """Return a global, which is a table if it has `contents`. Equal tables are one array."""
        key, element = name, _element(type_)
        if contents is not None:
            bits = [to_bits(each, element) for each in contents]
            digest = hashlib.sha256(repr((type_.shape, element.key, bits)).encode())
            key = f"table {digest.hexdigest()}"
        sizes = [*map(constant, type_.shape or ())]
        return self.memory.whole(self.memory.shared(key, name, element, sizes, op, contents), type_)

    def _new_sizes(self, op: Op) -> list[Expr]:
        shape, given = op.results[0].type.shape or (), iter(op.operands)
        sizes = [constant(n) if n >= 0 else self.number(op, next(given)) for n in shape]
        negative = any_of([less_than(size, ZERO) for size in sizes])
        self.recorder.hazard(op, "may have a negative size", Severity.UNDEFINED, negative)
        return sizes

    def local_array(self, op: Op) -> ArrayView:
        """Return the new array that is the result of `op`, whose operands are its open sizes."""
        value, sizes = op.results[0], self._new_sizes(op)
        name, element = user_name(value.name), _element(value.type)
        array = self.memory.local(name, ArrayKind.LOCAL, element, sizes, op)
        self.on_stack += [array] if op.has(ON_STACK) else []
        return self.memory.whole(array, value.type)

    def allocate(self, op: Op) -> ArrayView:
        """Return new memory, or new streams."""
        if (carried := stream_in(op.results[0].type)) is not None:
            name, sizes = user_name(op.results[0].name), self._new_sizes(op)
            self.program.assumptions[_UNBOUNDED], self.program.has_local_streams = None, True
            if self.fifos is not None and carried.item is not None:
                return ArrayView(self.fifos.new(op, name, builtin_type(carried.item), sizes), sizes)
            return ArrayView(self.memory.local(name, ArrayKind.STREAMS, UNKNOWN, sizes, op), sizes)
        if not op.has(ALLOCATION):
            raise NotModelledError("polyir does not know what it holds at first")
        return self.local_array(op)

    def free(self, op: Op) -> None:
        """Note that an array may not be used again."""
        placed = self.placed(op.operands[0])
        array = placed.array
        is_own = (
            array.storage is ArrayKind.LOCAL and not array.op.has(ON_STACK) and not placed.locate
        )
        if not is_own or array.is_freed or len(array.prefix) != len(self.recorder.scope.dims):
            raise NotModelledError("it frees what its own iteration has not allocated")
        array.is_freed = True

    def load_or_store(self, op: Op) -> None:
        """Record a load or a store, of an element or of adjacent ones."""
        (effect,) = op.effects() or []
        if effect.subscript is None or effect.value is None:
            raise NotModelledError("it accesses a vector of several axes")
        placed, indices = self.placed(effect.memref), self.applied(op, effect.subscript)
        rows, shape = [indices], effect.value.type.shape
        if shape is not None:
            if placed.array.element.width not in (8, 16, 32, 64) or not placed.has_adjacent_lanes():
                raise NotModelledError("its lanes may not be adjacent elements")
            if not indices or not indices[-1].is_affine():
                raise NotModelledError("the place of its lanes depends on data")
            last = self.integers.number(indices[-1])
            rows = [[*indices[:-1], known(last.shifted(k), INDEX, op)] for k in range(effect.lanes)]
        if effect.kind is EffectKind.READ:
            items = tuple([self.memory.load(op, placed, row) for row in rows])
            self.held[effect.value] = items[0] if shape is None else Lanes(shape, items)
            return
        stored = self.held.get(effect.value)
        items = stored.items if isinstance(stored, Lanes) else (self.term(effect.value),)
        for row, item in zip(rows, items, strict=True):
            self.memory.store(op, placed, row, item)

    def stream(self, op: Op, access: StreamAccess) -> None:
        """Record a read or a write of a stream, whose cell holds all that was done to it so far."""
        recorder, placed = self.recorder, self.placed(access.stream)
        cell, value = self.numbers(op, access.subscript), access.value
        carried = stream_in(access.stream.type)
        if carried is None or carried.item is None or carried.item.shape is not None:
            raise NotModelledError("its stream carries blocks")
        recorder.hazard(op, OUTSIDE, Severity.UNDEFINED, outside(cell, placed.sizes))
        if placed.array.key:
            self._outer_streams.add(placed.array)
            if len(self._outer_streams) > 1:
                self.program.assumptions[_SEPARATE_STREAMS] = None
        elif self.fifos is not None:
            if access.is_write and value is not None:
                self.fifos.write(op, placed.array, cell, self.term(value))
            else:
                item = self.fifos.read(op, placed.array, cell)
                self.held.update({value: item} if value is not None else {})
            return
        before = recorder.read(op, placed.array, cell)
        if access.is_write and value is not None:
            after = recorder.computed(PUSH, (before, self.term(value)), UNKNOWN, op)
        else:
            after = recorder.computed(POP, (before,), UNKNOWN, op)
            front = recorder.computed(FRONT, (before,), builtin_type(carried.item), op)
            self.held.update({value: front} if value is not None else {})
            if placed.array.storage is ArrayKind.STREAMS:
                recorder.hazard(op, READS_EMPTY, Severity.DOUBTFUL, operands=[before], owner=front)
        recorder.write(op, placed.array, cell, after)


def one_term(held: Held) -> Term:
    """Return the scalar that a region yields, or raise NotModelledError."""
    if not isinstance(held, Term):
        raise NotModelledError("it yields what is no number that polyir knows")
    return held


def is_on_poison(hazard: ModelHazard) -> bool:
    """Return whether a hazard occurs only if its one operand is poison."""
    return hazard.cause in (USES_POISON, _COMPUTES_ON_POISON) and bool(hazard.operands)


def _is_variable(expr: Expr) -> bool:
    return expr.coefficients == (1,) and not expr.constant and not expr.atoms[0].operands


def _element(type_: Type) -> Type:
    element = builtin_type(type_.element or type_)
    if element.shape is not None or not element.width:
        raise NotModelledError(f"the elements of {type_} are not numbers")
    return element
