"""Makes the model of a function: it walks loops, guards and calls, and hands the other ops on."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import permutations
from typing import Final

from polyir.affine.conditions import FALSE, TRUE, Condition, any_of, equal, less_than
from polyir.affine.expr import ZERO, Expr, constant
from polyir.affine.solve.solver import Solver
from polyir.analysis.memory.aliasing import is_allocated
from polyir.analysis.values.control_flow import is_assertion
from polyir.analysis.values.loop_view import user_name
from polyir.dialects.arith.ops import fastmath_flags
from polyir.dialects.directives.loops import given_name
from polyir.dialects.func.ops import is_noalias
from polyir.dialects.libm import library_function
from polyir.ir.core import (
    Block,
    EffectKind,
    LoopRoles,
    MapResult,
    Op,
    Region,
    Value,
    describe_op,
    line_of,
)
from polyir.ir.symbols import callee_name, is_defined_function, is_replaceable
from polyir.ir.traits import (
    CALL,
    CONDITIONAL,
    LOAD,
    NO_EFFECTS,
    OPAQUE_OP,
    PINNED,
    RUNS_ONCE,
    SELECT,
    STORE,
)
from polyir.ir.types import DYNAMIC, UNKNOWN, VECTOR
from polyir.polyhedral import adapter
from polyir.polyhedral.errors import NotModelledError
from polyir.polyhedral.fifos import Fifos
from polyir.polyhedral.integers import Integers, known
from polyir.polyhedral.memory import ArrayView, Groups
from polyir.polyhedral.program import Array, ArrayKind, Program, Severity
from polyir.polyhedral.recorder import write_count
from polyir.polyhedral.terms import Lanes, Literal, Operator, Term, Undefined
from polyir.polyhedral.walker import USES_POISON, Held, Walker, one_term
from polyir.polyhedral.whole_arrays import copy_array, filled_buffer, walk_linalg
from polyir.support.errors import LimitError

STATUS: Final = "the assertions"  # This cell holds all the assertions that may have failed so far.
_IN_ORDER: Final = "the iterations of parallel loops run in order"
_MAX_CALL_DEPTH: Final = 24
_Yield = Callable[[], list[Held]]


class Extractor(Walker):
    """Makes one function's model. Nothing is known of what its ops without effects compute."""

    def __init__(
        self,
        root: Op,
        function: Op,
        integers: Integers,
        groups: Groups,
        forwards: bool,
        numbers_items: bool = False,
    ) -> None:
        super().__init__(root, function, integers, groups, forwards)
        self.fifos = Fifos(self.recorder) if numbers_items else None
        self._depth = 0
        self._totals_of: dict[Op, list[list[Array]]] = {}

    def extract(self) -> Program:
        """Return the model, or raise NotModelledError."""
        function = self.program.function
        try:
            arguments = [self.argument(*each) for each in enumerate(function.entry().arguments)]
            self.program.results = self._enter(function, arguments)
        except NotModelledError as error:
            raise _placed_at(function, error) from None
        if self.fifos is not None:
            self.fifos.number_items()
        return self.program

    def compute(self, op: Op) -> None:
        """Give the results of an op without effects their terms."""
        operands = [self.held.get(value) for value in op.operands]
        terms = [t for each in operands for t in (_terms_in(each) if each is not None else ())]
        for value in op.results:
            term = self.recorder.computed(Operator(f"{id(value)}"), terms, value.type.scalar(), op)
            if value.type.shape is None and len(terms) == len(op.operands):
                self.integers.follow(term, op, terms)
            self.held[value] = _like(value, term)

    def combined(self, op: Op, kind: str, total: Term, value: Term) -> Term:
        """Return one step of a reduction, such as "addf"."""
        return self.recorder.computed(Operator(kind), (total, value), total.type, op)

    def _enter(self, function: Op, arguments: Sequence[Held]) -> list[Held]:
        outer, self.held = self.held, dict(zip(function.entry().arguments, arguments, strict=True))
        self._depth += 1
        try:
            if self._depth > _MAX_CALL_DEPTH:
                raise NotModelledError(f"calls nest over {_MAX_CALL_DEPTH} deep, or recurse")
            return self._with_own_stack(function.regions[0])
        finally:
            self.held, self._depth = outer, self._depth - 1

    def _with_own_stack(self, region: Region) -> list[Held]:
        outer, self.on_stack = self.on_stack, []
        results = self._region(region)
        for array in self.on_stack:
            array.is_freed = True
        self.on_stack = outer
        return results

    def _region(self, region: Region) -> list[Held]:
        if len(region.blocks) > 1:
            raise NotModelledError("it branches with cf ops")
        with self.recorder.restoring():
            return self._block(region.blocks[0]) if region.blocks else []

    def _block(self, block: Block) -> list[Held]:
        terminator = block.terminator()
        for op in block.ops():
            try:
                if op is not terminator or adapter.is_reduction(op):
                    self._op(op)
            except (NotModelledError, LimitError) as error:
                if not self._never_runs():
                    raise _placed_at(op, error) from None
                return [_like(v, Undefined(v.type.scalar(), op)) for v in block.yielded()]
        return [self.held.get(value) for value in block.yielded()]

    def _never_runs(self) -> bool:
        conditions, scope = self.integers.context(), self.recorder.scope
        while scope.parent is not None:
            conditions, scope = [*conditions, scope.condition], scope.parent
        return Solver().find_point(self.integers.variables.with_axioms(conditions)) is None

    def _op(self, op: Op) -> None:
        if any(v.type.kind == VECTOR and DYNAMIC in (v.type.shape or ()) for v in op.results):
            raise NotModelledError("its vector is scalable")
        if promise := adapter.promise_of(op):
            self.program.promises[promise] = None
        results = self._structured(op) if op.regions else None
        if results is None and op.has(CALL):
            results = self._call(op)
        elif results is None and op.has(SELECT) and op.operands[0].type.shape is None:
            sides = [self.held.get(value) for value in op.operands[-2:]]
            results = [self._merged(op, self.test(op), sides[0], sides[1])]
        if results is None:
            self._plain(op)
        else:
            self.held.update(zip(op.results, results, strict=False))

    def _plain(self, op: Op) -> None:
        meaning, stream, effects = op.integer(), op.stream_access(), op.effects()
        if op.has(OPAQUE_OP):
            raise NotModelledError("polyir does not know it")
        if meaning is not None and (op.results[0].type.width <= 64):
            self.held[op.results[0]] = self.integer(op, *meaning)
        elif op.definition.index_maps is not None:
            found = [self.integer(op, MapResult.ONLY, m) for m in op.definition.index_maps(op)]
            self.held.update(zip(op.results, found, strict=True))
        elif op.definition.view is not None:
            self.held[op.results[0]] = self.view(op)
        elif op.has(LOAD | STORE):
            self.load_or_store(op)
        elif stream is not None:
            self.stream(op, stream)
        elif is_assertion(op):
            self._assertion(op)
        elif adapter.is_extraction(op) and isinstance(self.held.get(op.operands[0]), ArrayView):
            source, at = self.placed(op.operands[0]), [*map(self.term, op.operands[1:])]
            self.held[op.results[0]] = self.memory.load(op, source, at)
        elif adapter.is_copy(op):
            copy_array(self, op)
        elif adapter.linalg_nest(op) is not None:
            walk_linalg(self, op, self._region)
        elif adapter.update_kind(op):
            self._update(op, adapter.update_kind(op))
        elif (buffer := adapter.buffer_contents(op)) is not None:
            self.held[op.results[0]] = filled_buffer(self, op, *buffer)
        elif op.results and is_allocated(op.results[0]):
            self.held[op.results[0]] = self.allocate(op)
        elif effects and all(effect.kind is EffectKind.FREE for effect in effects):
            self.free(op)
        elif effects or op.regions or not (effects is not None or op.has(NO_EFFECTS | PINNED)):
            raise NotModelledError("polyir has no model of what it does")
        elif not adapter.is_counter(op):
            self.compute(op)

    def _structured(self, op: Op) -> list[Held] | None:
        roles, switch = op.loop(), adapter.switch_cases(op)
        if roles is not None:
            return self._generate(op, roles) if adapter.is_generator(op) else self._loop(op, roles)
        if op.has(CONDITIONAL) and len(op.regions) == 2:
            first, second = op.regions
            return self._branch(
                op, self.test(op), lambda: self._region(first), lambda: self._region(second)
            )
        if switch is not None:
            return self._switch(op, self.number(op, op.operands[0]), *switch)
        if adapter.is_reduction(op):
            self._reduce(op)
            return []
        if op.definition.forwarded is not None:
            self.held.update({a: self.held.get(b) for a, b in op.definition.forwarded(op)})
            return self._with_own_stack(op.regions[0])
        return self._region(op.regions[0]) if op.has(RUNS_ONCE) else None

    def _call(self, op: Op) -> list[Held]:
        callee = self.symbols.find(callee_name(op), op)
        if library_function(callee):
            terms, type_ = [self.term(value) for value in op.operands], op.results[0].type
            key, flags = f"libm {library_function(callee)} {type_.key}", fastmath_flags(op)
            operation = Operator(key, flags=flags, may_poison=bool(flags))
            return [self.recorder.computed(operation, terms, type_, op)]
        if callee is None or not is_defined_function(callee) or is_replaceable(callee):
            raise NotModelledError(f"another file may define '@{callee_name(op)}'")
        passed = [self.held.get(value) for value in op.operands]
        arrays = [
            (each.array, is_noalias(callee, k))
            for k, each in enumerate(passed)
            if isinstance(each, ArrayView)
        ]
        if not any(is_marked for _, is_marked in arrays):
            return self._enter(callee, passed)
        known_arrays = [*self.program.shared.values(), *[array for array, _ in arrays]]
        counts, earlier = {array: write_count(array) for array in known_arrays}, len(self.named)
        results = self._enter(callee, passed)
        arrays += [(array, False) for array in dict.fromkeys(self.named[earlier:])]
        for (one, is_marked), (other, is_other_marked) in permutations(arrays, 2):
            if (is_marked or is_other_marked) and write_count(one) > counts.get(one, 0):
                if one is other:
                    raise NotModelledError(f"its callee gets {one.name} twice, and once as noalias")
                if one.history is not None and one.history is other.history:
                    self.program.assumptions["each call keeps its callee's noalias marks"] = None
        return results

    def _branch(self, op: Op, test: Condition | Term, first: _Yield, second: _Yield) -> list[Held]:
        recorder, sides = self.recorder, list[list[Held]]()
        if isinstance(test, Term) and self.integers.lift(test):
            recorder.hazard(op, USES_POISON, Severity.UNDEFINED, test.poison)
            test = self.integers.truth(test)
        if isinstance(test, Term):
            known_outcome = next((way for guard, way in recorder.guards if guard is test), None)
            test = test if known_outcome is None else TRUE if known_outcome else FALSE
        if isinstance(test, Term):
            recorder.hazard(op, USES_POISON, Severity.DOUBTFUL, operands=[test], owner=test)
            for outcome, side in ((True, first), (False, second)):
                with recorder.guarded(test, outcome):
                    sides.append(side())
        else:
            test = self.integers.decided(test)
            if test in (TRUE, FALSE):
                return first() if test == TRUE else second()
            for condition, side in ((test, first), (test.negated(), second)):
                with recorder.restoring():
                    recorder.narrow(condition)
                    sides.append(side())
        return [self._merged(op, test, *pair) for pair in zip(*sides, strict=False)]

    def _merged(self, op: Op, test: Condition | Term, first: Held, second: Held) -> Held:
        if isinstance(first, Lanes) and isinstance(second, Lanes):
            items = [
                self._merged(op, test, *pair)
                for pair in zip(first.items, second.items, strict=True)
            ]
            return Lanes(first.sizes, tuple([each for each in items if isinstance(each, Term)]))
        if isinstance(first, Term) and isinstance(second, Term):
            if isinstance(test, Term):
                return self.recorder.selected(test, first, second, op)
            return self.recorder.chosen(test, first, second, op)
        if isinstance(test, Term) and test.is_affine() and test.poison == FALSE:
            test = self.integers.truth(test)
        if isinstance(test, Condition) and self.integers.decided(test) in (TRUE, FALSE):
            return first if self.integers.decided(test) == TRUE else second
        return first if first == second and isinstance(test, Condition) else None

    def _switch(self, op: Op, flag: Expr, cases: list[int], regions: list[Region]) -> list[Held]:
        if not cases:
            return self._region(regions[0])
        return self._branch(
            op,
            equal(flag, constant(cases[0])),
            lambda: self._region(regions[0]),
            lambda: self._switch(op, flag, cases[1:], regions[1:]),
        )

    def _assertion(self, op: Op) -> None:
        """What follows in the block runs only where the assertion holds."""
        recorder, test = self.recorder, self.term(op.operands[0])
        status = self.memory.shared(STATUS, STATUS, UNKNOWN, [], op)
        is_affine = self.integers.lift(test)
        if is_affine:
            recorder.hazard(op, USES_POISON, Severity.UNDEFINED, test.poison)
        else:
            recorder.hazard(op, USES_POISON, Severity.DOUBTFUL, operands=[test], owner=test)
        holds = self.integers.truth(test) if is_affine else FALSE
        if holds == TRUE:
            return
        with recorder.restoring():
            recorder.narrow(holds.negated())
            operands = [recorder.read(op, status, []), *([] if is_affine else [test])]
            operation = Operator(f"assert {adapter.failure_message(op)}")
            recorder.write(op, status, [], recorder.computed(operation, operands, UNKNOWN, op))
        if is_affine and not recorder.guards:
            self.program.failures.append((recorder.scope, holds.negated()))
            recorder.narrow(holds)
        else:
            self.program.may_fail = True

    def _carry(self, op: Op, name: str, first: Held) -> list[Array]:
        """Return a cell for each term of a value that a loop carries."""
        cells: list[Array] = []
        for term in _terms_in(first):
            cells.append(self.memory.local(user_name(name), ArrayKind.CARRIED, term.type, [], op))
            self.recorder.write(op, cells[-1], [], term, is_guarded=False)
        return cells

    def _fetch(self, op: Op, cells: list[Array], like: Held) -> Held:
        terms = tuple([self.recorder.read(op, cell, []) for cell in cells])
        return (
            like._replace(items=terms) if isinstance(like, Lanes) else terms[0] if terms else like
        )

    def _put(self, op: Op, cells: list[Array], like: Held, value: Held) -> None:
        if not cells and value != like:
            raise NotModelledError("it carries a memref from one iteration to the next")
        if len(cells) != len(_terms_in(value)):
            raise NotModelledError("it carries what is no number that polyir knows")
        for cell, term in zip(cells, _terms_in(value), strict=True):
            self.recorder.write(op, cell, [], term, is_guarded=False)

    def _loop(self, op: Op, roles: LoopRoles) -> list[Held]:
        reductions, body = adapter.yielded_reductions(op), op.entry()
        is_reduced = bool(reductions) or any(map(adapter.is_reduction, body.ops()))
        if op.results and not roles.inits and not is_reduced:
            raise NotModelledError("its results are neither carried nor reduced")
        if roles.is_parallel:
            self.program.assumptions[_IN_ORDER] = None
        inits = op.operands[len(op.operands) - len(op.results) :] if op.results else ()
        firsts: list[Held] = [self.held.get(value) for value in roles.inits or inits]
        if reductions:
            if any(start is None for _, start in reductions):
                raise NotModelledError("polyir does not know its reduction")
            firsts = [
                Literal(r[1], v.type, op) for r, v in zip(reductions, op.results, strict=True)
            ]
        carried = body.arguments[len(roles.variables) :]
        names = [value.name for value in carried or op.results]
        cells = [self._carry(op, *each) for each in zip(names, firsts, strict=True)]
        with self.recorder.restoring():
            if all(self._open(op, roles, axis) for axis in range(len(roles.variables))):
                for value, own, first in zip(carried, cells, firsts, strict=False):
                    self.held[value] = self._fetch(op, own, first)
                self._totals_of[op] = cells
                with self.recorder.restoring():
                    yielded = self._block(body)
                for (kind, _), (cell,), part in zip(reductions, cells, yielded, strict=False):
                    total = self.combined(
                        op, kind, self.recorder.read(op, cell, []), one_term(part)
                    )
                    self._put(op, [cell], total, total)
                for own, first, last in zip(
                    cells, firsts, yielded if carried else [], strict=False
                ):
                    self._put(op, own, first, last)
        return [self._fetch(op, own, first) for own, first in zip(cells, firsts, strict=True)]

    def _generate(self, op: Op, roles: LoopRoles) -> list[Held]:
        """A tensor is an array that is written once, as it is made."""
        made = self.local_array(op)
        with self.recorder.restoring():
            if all(self._open(op, roles, axis) for axis in range(len(roles.variables))):
                at = [self.term(value) for value in roles.variables]
                self.memory.store(op, made, at, one_term(self._block(op.entry())[0]))
        made.array.is_frozen = True
        return [made]

    def _open(self, op: Op, roles: LoopRoles, axis: int) -> bool:
        """Enter the loop over one induction variable, and return whether it may run."""
        value, stated = roles.variables[axis], roles.steps[axis]
        step = constant(stated) if isinstance(stated, int) else self.number(op, stated)
        if step.atoms or step.constant < 1:
            raise NotModelledError("its step is not a positive constant")
        starts, ends = self.numbers(op, roles.lower[axis]), self.numbers(op, roles.upper[axis])
        if roles.is_unsigned:
            negative = any_of([less_than(each, ZERO) for each in starts + ends])
            self.recorder.hazard(
                op, "may count past the signed range", Severity.UNMODELLED, negative
            )
        name = user_name(given_name(op) or value.name)
        counter = self.recorder.open_loop(name, starts, ends, step.constant)
        self.held[value] = None if counter is None else known(counter, value.type, op)
        return counter is not None

    def _reduce(self, op: Op) -> None:
        assert op.parent is not None
        ops, loop = op.parent.ops(), op.parent.parent.parent
        earlier = sum([len(e.operands) for e in ops[: ops.index(op)] if adapter.is_reduction(e)])
        totals = self._totals_of[loop][earlier:]
        for (cell,), value, region in zip(totals, op.operands, op.regions, strict=False):
            operands = self.recorder.read(op, cell, []), self.term(value)
            self.held.update(zip(region.blocks[0].arguments, operands, strict=True))
            self._put(op, [cell], operands[0], self._region(region)[0])

    def _update(self, op: Op, kind: str) -> None:
        placed, at = self.placed(op.operands[1]), [self.term(value) for value in op.operands[2:]]
        old = self.held[op.results[0]] = self.memory.load(op, placed, at)
        self.memory.store(op, placed, at, self.combined(op, kind, old, self.term(op.operands[0])))


def _terms_in(held: Held) -> tuple[Term, ...]:
    return held.items if isinstance(held, Lanes) else (held,) if isinstance(held, Term) else ()


def _like(value: Value, term: Term) -> Held:
    """Return a term as a value of this type, which repeats it if that is a vector."""
    shape = value.type.shape
    if value.type.scalar() is value.type:
        return term if shape is None else None
    count = math.prod(shape or ())
    return Lanes(shape or (), (term,) * count) if 0 <= count <= 1 << 16 else None


def _placed_at(op: Op, error: Exception) -> NotModelledError:
    if isinstance(error, NotModelledError) and error._line:
        return error
    return NotModelledError(f"{describe_op(op)} cannot be modelled: {error}", line_of(op))
