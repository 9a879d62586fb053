"""Writes C that checks each access, each affine expression and its own number of steps."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import cached_property
from typing import NoReturn

from polyir.affine.expr import CEILDIV, FLOORDIV, MOD, PRODUCT, Atom, Expr
from polyir.affine.intervals import Interval
from polyir.codegen.arrays import CArray, Held, pointer_declarator, product
from polyir.codegen.indices import LONG_RANGE
from polyir.codegen.numbers import BOOL, LONG, CannotEmitError, Scalar, cast, digits
from polyir.codegen.writer import CVariable, CWriter, Rule
from polyir.execute.errors import NotNativeError, StepLimitError
from polyir.execute.interpreter import memory
from polyir.execute.interpreter.formulas import INDEX_LIMIT, OVERFLOW, magnitude
from polyir.execute.interpreter.packed import State
from polyir.execute.interpreter.scalars import undefined
from polyir.execute.native.layout import MAX_RANK
from polyir.execute.native.unit import NativeUnit, Raiser, TrackedArray, tracked
from polyir.ir.core import Application, Block, Op, Value
from polyir.ir.traits import CONDITIONAL, LOAD, RUNS_ONCE, STORE
from polyir.ir.types import DYNAMIC, MEMREF, TENSOR, VECTOR, Type

_UNREADABLE = State.UNINITIALISED | State.POISON | State.FREED
_DIVISIONS = {FLOORDIV: "floor_div", CEILDIV: "ceil_div", MOD: "floor_mod"}


class OutOfStepsError(StepLimitError):
    """A compiled program has used up its steps. Its caller knows how many it had."""


class CheckedWriter(CWriter):
    """Writes one function.

    A run stops with the interpreter's error where the program is undefined. Where it would take
    the interpreter's own bookkeeping to go on, it *gives up*, and the interpreter starts afresh.
    """

    unit: NativeUnit

    @cached_property
    def poison(self) -> dict[Value, str]:
        """The test for each scalar that may be poison."""
        return {}

    def site(self, raiser: Raiser) -> int:
        """Return the number of a stop at the present op."""
        return self.unit.site(self.indices.place, raiser)

    def stop_if(self, condition: str, raiser: Raiser, details: Sequence[str] = ()) -> None:
        """Write a stop, after which `raiser` gets the values of the `details`."""
        listed = f"POLYIR_DETAILS({', '.join(details)})" if details else "0"
        stop = f"polyir_stop({self.site(raiser)}, {len(details)}, {listed})"
        self.code.say(f"if ({condition}) {stop};")

    def fail_if(self, condition: str, message: str) -> None:
        """Write a stop for undefined behaviour."""
        self.stop_if(condition, lambda _: undefined(message))

    def give_up_if(self, condition: str, reason: str) -> None:
        """Write a stop that hands the run to the interpreter."""
        self.stop_if(condition, lambda _: _give_up(reason))

    def unequal(self, first: Expr, second: Expr) -> list[str]:
        """Return the test that two numbers differ, or none if they cannot."""
        return (
            []
            if first == second
            else [f"{self.indices.code(first)} != {self.indices.code(second)}"]
        )

    def require_no_poison(self, values: Sequence[Value]) -> None:
        """Give up if one of the values is poison."""
        if tests := [self.poison[value] for value in values if value in self.poison]:
            self.give_up_if(" || ".join(tests), "this uses poison")

    def spend(self, count: str, weight: int) -> None:
        """Take `weight` steps from the budget, `count` times."""
        self.code.say(f"polyir_spend({count}, {weight}, {self.site(_run_out)});")

    def block(self, block: Block) -> tuple[Value, ...]:
        """Write a block, which notes that it was entered."""
        word = self.unit.block_words[block] = self.unit.new_word()
        self.code.say(f"polyir_words[{word}] = 1;")
        if not is_prepaid(block):
            self.spend("1", len(block.ops()))
        yielded = super().block(block)
        self.require_no_poison(yielded)
        return yielded

    def affine(self, application: Application) -> list[Expr]:
        """Return the results of a map, after a check of those that might overflow."""
        attribute, given = application.attribute, [self.index(v) for v in application.operands]
        operands = attribute.bind(given)
        sizes = {key: _size(self.indices.span(each)) for key, each in operands.items()}
        for expr in attribute.expressions():
            is_plain = not expr.atoms or (expr.coefficients == (1,) and not expr.constant)
            if (expr.depth() or not is_plain) and magnitude(expr, sizes) >= INDEX_LIMIT:
                site = self.site(lambda _: undefined(OVERFLOW))
                self.code.say(f"(void){self._checked(expr, operands, site)};")
        return super().affine(application)

    def condition(self, op: Op) -> str:
        """Return the test of a guard. A term that moved to the other side could overflow there."""
        application = op.condition()
        if application is None:
            return super().condition(op)
        pairs = zip(self.affine(application), application.attribute.constraints, strict=True)
        tests = [f"{self.indices.code(e)} {'==' if c.is_equality else '>='} 0" for e, c in pairs]
        return " && ".join(tests) or "true"

    def _checked(self, expr: Expr, operands: dict[str, Expr], site: int) -> str:
        if max(map(abs, (expr.constant, *expr.coefficients))) >= INDEX_LIMIT:
            raise CannotEmitError("a number in this expression needs all of 64 bits")
        total = digits(expr.constant)
        for atom, factor in zip(expr.atoms, expr.coefficients, strict=True):
            term = self._checked_atom(atom, operands, site)
            term = term if factor == 1 else f"polyir_product({term}, {factor}, {site})"
            if total != "0":  # The interpreter lets a later term undo an overflow.
                is_last = atom is expr.atoms[-1]
                own = site if is_last else self.site(lambda _: _give_up("a partial sum overflows"))
                term = f"polyir_sum({total}, {term}, {own})"
            total = term
        return total

    def _checked_atom(self, atom: Atom, operands: dict[str, Expr], site: int) -> str:
        if not atom.operands:
            return self.indices.grouped(operands[atom.key])
        left, right = [self._checked(each, operands, site) for each in atom.operands]
        if atom.kind == PRODUCT:
            return f"polyir_product({left}, {right}, {site})"
        if not atom.divisor:
            message = f"'{atom.kind}' needs a positive divisor, but is given "
            own = self.site(lambda details: undefined(message + str(details[0])))
            right = f"polyir_positive({right}, {own})"
        return f"polyir::{_DIVISIONS[atom.kind]}<{LONG}>({left}, {right})"

    def require_inside(self, sizes: Sequence[Expr], subscripts: Sequence[Expr]) -> None:
        """Stop if a subscript is out of bounds. There may be fewer subscripts than axes."""
        if len(sizes) > MAX_RANK:
            raise CannotEmitError(f"the array has more than {MAX_RANK} axes")
        span, code, count = self.indices.span, self.indices.code, len(subscripts)
        tests = [
            f"(uint64_t)({code(index)}) >= (uint64_t)({code(size)})"
            for index, size in zip(subscripts, sizes, strict=False)
            if span(index)[0] < 0 or span(index)[1] >= span(size)[0]
        ]

        def raiser(details: Sequence[int]) -> None:
            memory.outside(memory.Tensor(details[count : count + len(sizes)], []), *details[:count])

        if tests:
            self.stop_if(" || ".join(tests), raiser, [*map(code, (*subscripts, *sizes))])

    def _state(self, array: CArray, subscripts: Sequence[Expr], forbidden: int) -> str:
        """Return an element's state, after a stop for one that has any of the `forbidden` bits."""
        state = f"POLYIR_STATE({array.at(subscripts, self.indices)})"
        if self.indices.place.has(LOAD | STORE):
            self.stop_if(f"{state} & {forbidden}", lambda d: _refuse(d[0] & forbidden), [state])
        else:  # Some ops only move elements, which need not be defined.
            self.give_up_if(f"{state} & {forbidden}", "an element is not defined, or is constant")
        return state

    def element(self, array: CArray, subscripts: Sequence[Expr]) -> Scalar:
        """Return an element of an array, after the checks for reading it."""
        self.require_inside(array.sizes, subscripts)
        load = self.indices.place
        if isinstance(array, TrackedArray):
            if load.has(LOAD) and load.results[0].type.element is None:
                state = self._state(array, subscripts, State.FREED)
                test = f"({state} & {State.UNINITIALISED | State.POISON}) != 0"
                self.poison[load.results[0]] = self.let("is_poison", BOOL, test).code
            else:
                self._state(array, subscripts, _UNREADABLE)
        return super().element(array, subscripts)

    def store(
        self, array: CArray, subscripts: Sequence[Expr], value: Scalar, state: str = "0"
    ) -> None:
        """Write a checked assignment to an element, which is left in the given `state`."""
        self.require_inside(array.sizes, subscripts)
        reason = "this stores poison, or what was never written, in an argument"
        if not isinstance(array, TrackedArray):
            if state != "0":
                self.give_up_if(state, reason)
        else:
            own = self._state(array, subscripts, State.FREED | State.CONSTANT)
            site = 0 if state == "0" else self.site(lambda _: _give_up(reason))
            self.code.say(f"polyir_mark(&{own}, {state}, {site});")
        super().store(array, subscripts, value)

    @contextmanager
    def each(self, sizes: Sequence[Expr], is_vector: bool = False) -> Iterator[list[Expr]]:
        """Write a loop nest over a shape. An empty one costs no steps, so it must take no time."""
        tests = [f"{self.indices.code(n)} > 0" for n in sizes[1:] if self.indices.span(n)[0] < 1]
        with (
            self.code.block(f"if ({' && '.join(tests)})") if tests else nullcontext(),
            super().each(sizes, is_vector) as at,
        ):
            yield at

    def copy(self, source: CArray, target: CArray, is_vector: bool = False) -> None:
        """Write a copy. That of a memref or a tensor takes the elements' states along."""
        if is_vector or not isinstance(source, TrackedArray):
            super().copy(source, target, is_vector)
            return
        with self.each(target.sizes) as at:
            self.require_inside(source.sizes, at)
            value = super().element(source, at)
            self.store(target, at, value, f"POLYIR_STATE({value.code}) & {_UNREADABLE}")

    def declare_array(self, array: CArray, count: Expr, type_: Type) -> CArray:
        """Take a memref or a tensor from the arena."""
        if count.constant > memory.MAX_ELEMENTS:
            raise CannotEmitError("the array is too large")
        if type_.kind == VECTOR:
            return super().declare_array(array, count, type_)
        self._require_room(array.sizes)
        chunk, total = self.code.names.fresh("chunk"), self.indices.grouped(count)
        self.spend(f"{total} / 64", 1)
        self.code.say(f"static int64_t {chunk}[2];")
        claim = f"polyir_claim({chunk}, {total} * (int64_t)sizeof({array.element}))"
        self.code.say(f"{array.element} {pointer_declarator(array)} = {claim};")
        return tracked(array)

    def _require_room(self, sizes: Sequence[Expr]) -> None:
        codes = [self.indices.grouped(size) for size in sizes]
        if negative := [
            f"{code} < 0"
            for code, size in zip(codes, sizes, strict=True)
            if self.indices.span(size)[0] < 0
        ]:
            self.fail_if(" || ".join(negative), "a size is negative")
        if self.indices.span(product(sizes))[1] > memory.MAX_ELEMENTS:
            total = " * ".join([f"(double){code}" for code in codes])
            too_many = memory.MAX_ELEMENTS + 1
            self.stop_if(f"{total} >= {too_many}", lambda _: memory.require_room(too_many))

    def parameter(self, wish: str, type_: Type, holder: Hashable) -> tuple[Held, list[str]]:
        """Return a parameter, which is tracked unless it is a vector or the caller's array."""
        held, declarations = super().parameter(wish, type_, holder)
        if not isinstance(held, CArray) or type_.kind == VECTOR:
            return held, declarations
        argument = self.unit.argument_of(holder)
        if argument is not None and type_.kind == MEMREF and self.unit.is_from_outside(argument):
            return held, declarations
        return tracked(held), declarations

    def variable(self, value: Value) -> CVariable:
        """Declare a variable. A memref's may point to any array of the arena."""
        if value.type.kind == TENSOR and DYNAMIC in (value.type.shape or ()):
            raise CannotEmitError(f"a compiled program cannot assign a {value.type}")
        variable = super().variable(value)
        if value.type.kind == MEMREF and isinstance(variable.held, CArray):
            variable.held = tracked(variable.held)
        return variable

    def long(self, value: Value) -> str:
        """Return an integer value as 64 bits."""
        return cast(self.scalar(value), LONG).code


# It writes an op with its checks, given the emitter's rule for the op.
Checked = Callable[[CheckedWriter, Op, Rule], None]


def write_plainly(w: CheckedWriter, op: Op, rule: Rule) -> None:
    """Write an op for which the writer's own checks are enough."""
    w.require_no_poison(op.operands)
    rule(w, op)


def is_prepaid(block: Block) -> bool:
    """Return whether a block's steps are spent before it: a loop's, or with those of its parent."""
    owner = block.parent.parent
    roles = owner.loop()
    if roles is not None:
        return not roles.is_unsigned and all(v.type.key == "index" for v in roles.variables)
    return owner.has(CONDITIONAL | RUNS_ONCE)


def _size(span: Interval) -> int:
    return min(max(-span[0], span[1]), -LONG_RANGE[0])


def _give_up(reason: str) -> NoReturn:
    raise NotNativeError(reason)


def _run_out(_: Sequence[int]) -> NoReturn:
    raise OutOfStepsError("")


def _refuse(state: int) -> NoReturn:
    if state in (State.UNINITIALISED, State.POISON):
        _give_up("this reads poison")
    undefined(memory.WRITES_CONSTANT if state == State.CONSTANT else memory.TOUCHES_FREED)
