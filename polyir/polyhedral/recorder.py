"""Records a function's model as it is walked: the scopes, the terms and the accesses to cells."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Final

from polyir.affine.conditions import FALSE, TRUE, Condition, all_of, any_of, at_least, less_than
from polyir.affine.expr import CEILDIV, FLOORDIV, ZERO, Expr, constant, floor_divide
from polyir.ir.core import Op
from polyir.ir.types import Type
from polyir.polyhedral.errors import NotModelledError
from polyir.polyhedral.integers import Integers
from polyir.polyhedral.program import (
    Array,
    CellAccess,
    Guards,
    ModelHazard,
    ModelScope,
    Program,
    Severity,
)
from polyir.polyhedral.terms import SELECTION, Choice, Computed, Loaded, Operator, Term, Undefined

_MAX_ITEMS: Final = 400_000
_MOST_RECENT: Final = 600
_Recent = dict[tuple[Expr, ...], Term]


class Recorder:
    """The model so far, and the place that the walk has reached: a `scope`, under `guards`.

    A branch on data makes no scope. Both of its sides run, and a write under it selects between the
    new value and the old. If it `forwards`, a read gives the value that the same iteration is known
    to have read or written there, and is no access.
    """

    def __init__(self, function: Op, integers: Integers, forwards: bool) -> None:
        self.program, self.integers = Program(function), integers
        self.scope = self.program.top
        self.guards: Guards = ()
        self._forwards, self._position = forwards, 0
        self._recent: dict[Array, _Recent] = {}
        self._made: dict[tuple[object, ...], Computed] = {}

    def next_position(self) -> int:
        """Return a number that is greater than that of all that came before."""
        self._position += 1
        if self._position > _MAX_ITEMS:
            raise NotModelledError(f"with its calls inlined, it has over {_MAX_ITEMS:,} steps")
        return self._position

    def narrow(self, condition: Condition) -> None:
        """Go on in only those instances where a condition holds."""
        self._enter(ModelScope(self.scope, condition, self.next_position()))

    def enter_cells(self, dims: tuple[str, ...], inside: Condition, sizes: list[Expr]) -> None:
        """Go on in an instance for each cell of an array, all at once and in no order."""
        self._enter(ModelScope(self.scope, inside, self.next_position(), dims))
        self.scope.lasts, self._recent = [size.shifted(-1) for size in sizes], {}

    def _enter(self, scope: ModelScope) -> None:
        self.scope.items.append(scope)
        self.scope = scope

    @contextmanager
    def restoring(self) -> Iterator[None]:
        """Come back to the present scope afterwards, and forget what held only in narrower ones."""
        scope, before = self.scope, {array: dict(cells) for array, cells in self._recent.items()}
        counts = {array: write_count(array) for array in before}
        try:
            yield
        finally:
            if self.scope is not scope:
                self.scope = scope
                self._recent = {a: c for a, c in before.items() if write_count(a) == counts[a]}

    def open_loop(self, name: str, starts: list[Expr], ends: list[Expr], step: int) -> Expr | None:
        """Enter a loop, and return its induction variable, or None if it plainly never runs.

        Its dimension has step 1. Where the starts have a known remainder, the variable is a
        multiple of the dimension plus that, which keeps a floor in a start out of the subscripts.
        """
        runs = self.integers.decided(all_of([less_than(s, e) for s in starts for e in ends]))
        if runs == FALSE:
            return None
        lengths = [end.minus(starts[0]) for end in ends] if len(starts) == 1 else []
        if any(not length.atoms and length.constant <= step for length in lengths):
            self.narrow(runs)
            return starts[0]
        residues = {s.constant % step if s.content() % step == 0 else None for s in starts}
        residue = residues.pop() if len(residues) == 1 else None
        if residue is None:
            origin, firsts = self.integers.extreme(starts, 1), [ZERO]
        else:
            origin = constant(residue)
            firsts = [floor_divide(CEILDIV, start.minus(origin), step) for start in starts]
        lasts = [floor_divide(FLOORDIV, end.minus(origin).shifted(-1), step) for end in ends]
        interval = self.integers.variables.interval
        low, high = max(interval(e)[0] for e in firsts), min(interval(e)[1] for e in lasts)
        dim = self.integers.new_variable(name, (low, max(low, high)))
        counter = origin.plus(dim, step)
        bounds: list[Condition] = [at_least(dim, first) for first in firsts]
        bounds += [less_than(counter, end).tightened() for end in ends]
        loop = ModelScope(self.scope, all_of(bounds), self.next_position(), (dim.atoms[0].key,))
        loop.loops, loop.counters = (*loop.loops, loop), (*loop.counters, counter)
        loop.names, loop.firsts, loop.lasts = (*loop.names, name), firsts, lasts
        self._enter(loop)
        self._recent = {}
        return counter

    @contextmanager
    def guarded(self, test: Term, outcome: bool) -> Iterator[None]:
        """Put what is recorded meanwhile under a condition on data."""
        outer, self.guards = self.guards, (*self.guards, (test, outcome))
        try:
            yield
        finally:
            self.guards = outer

    def hazard(
        self,
        op: Op,
        cause: str,
        severity: Severity,
        condition: Condition = TRUE,
        operands: Sequence[Term] = (),
        owner: Term | None = None,
        unwritten: CellAccess | None = None,
    ) -> None:
        """Note what may go wrong here, unless intervals rule it out."""
        condition = self.integers.decided(condition)
        if condition != FALSE:
            place = self.scope, self.next_position(), self.guards, condition
            hazard = ModelHazard(op, cause, severity, *place, tuple(operands), owner, unwritten)
            self.program.hazards.append(hazard)
            self.scope.items.append(hazard)

    def computed(
        self, operation: Operator, operands: Sequence[Term], type_: Type, op: Op
    ) -> Computed:
        """Return the term for an operation, which is an earlier one if that is in reach."""
        key = operation.key, operation.flags, type_.key, *map(_identity, operands)
        found = self._made.get(key)
        if found is None or not self.scope.is_within(found.scope):
            found = self._made[key] = Computed(operation, tuple(operands), type_, op, self.scope)
            self.scope.items.append(found)
            self.next_position()
        return found

    def chosen(self, test: Condition, first: Term, second: Term, op: Op) -> Term:
        """Return `first` where an affine condition holds, and `second` elsewhere."""
        test = self.integers.decided(test)
        if test in (TRUE, FALSE) or first is second:
            return second if test == FALSE else first
        choice = Choice(test, first, second, op)
        self.integers.choose(choice, FALSE)
        return choice

    def selected(self, test: Term, first: Term, second: Term, op: Op) -> Term:
        """Return `first` where an i1 is true, and `second` where it is false."""
        if test.is_affine():
            found = self.chosen(self.integers.truth(test), first, second, op)
            return poisoned(found, test.poison, op)
        for guard, outcome in self.guards:
            if guard is test:
                return first if outcome else second
        sides = _side_of(first, test, True), _side_of(second, test, False)
        return self.computed(SELECTION, (test, *sides), first.type, op)

    def access(self, op: Op, array: Array, subscripts: Sequence[Expr]) -> CellAccess:
        """Return an access at the present place, which is not yet a part of the program."""
        return CellAccess(op, array, [*array.prefix, *subscripts], self.scope, self.next_position())

    def recent(self, array: Array, subscripts: Sequence[Expr]) -> Term | None:
        """Return what a cell is known to hold, if anything."""
        return self._recent.get(array, {}).get(tuple(subscripts))

    def read(
        self, op: Op, array: Array, subscripts: Sequence[Expr], fallback: Term | None = None
    ) -> Term:
        """Return what a cell holds, where the guards pass."""
        found = self._cell(op, array, subscripts, fallback)
        for guard, outcome in self.guards:
            found = _side_of(found, guard, outcome)
        return found

    def _cell(
        self, op: Op, array: Array, subscripts: Sequence[Expr], fallback: Term | None
    ) -> Term:
        found = self.recent(array, subscripts)
        if found is None:
            access = self.access(op, array, subscripts)
            access.fallback, found = fallback, Loaded(access)
            self.program.accesses.append(access)
            self.scope.items.append(found)
            self._remember(array, subscripts, found)
        return found

    def _remember(self, array: Array, subscripts: Sequence[Expr], term: Term) -> None:
        cells = self._recent.setdefault(array, {})
        if self._forwards and len(cells) < _MOST_RECENT:
            cells[tuple(subscripts)] = term

    def write(
        self,
        op: Op,
        array: Array,
        subscripts: Sequence[Expr],
        value: Term,
        fallback: Term | None = None,
        is_guarded: bool = True,
    ) -> CellAccess:
        """Give a cell a value, where the guards pass unless it is not `is_guarded`."""
        guards = self.guards if is_guarded else ()
        old = self._cell(op, array, subscripts, fallback) if guards else value
        olds = [old]
        for guard, outcome in guards:
            olds.append(_side_of(olds[-1], guard, outcome))
        for (guard, outcome), kept in zip(reversed(guards), olds[-2::-1], strict=False):
            kept = _side_of(kept, guard, not outcome)
            sides = (value, kept) if outcome else (kept, value)
            value = self.computed(SELECTION, (guard, *sides), value.type, op)
        access = self.access(op, array, subscripts)
        access.value = value
        array.writes.append(access)
        self.program.accesses.append(access)
        self.scope.items.append(access)
        cells = self._recent.get(array, {})
        self._recent[array] = {k: v for k, v in cells.items() if _are_apart(k, subscripts)}
        self._remember(array, subscripts, value)
        return access

    def forget(self, history: Array, spared: Array | None) -> None:
        """Forget what the arrays with a history hold, as one that may overlap them is written."""
        for array in [each for each in self._recent if each.history is history]:
            if array is not spared:
                del self._recent[array]


def poisoned(term: Term, poison: Condition, op: Op) -> Term:
    """Return a term that is poison where a condition holds, and elsewhere is `term`."""
    if poison == FALSE:
        return term
    whole = Choice(poison, Undefined(term.type, op), term, op)
    if term.is_affine():
        whole.number, whole.truth = term.number, term.truth
        whole.poison = any_of([poison, term.poison])
    return whole


def write_count(array: Array) -> int:
    """Return a number that grows with each write that may change an array."""
    return len(array.writes) + (len(array.history.writes) if array.history else 0)


def _identity(term: Term) -> object:
    if term.number is not None and term.poison == FALSE and not isinstance(term, Computed | Loaded):
        return term.number.key(), term.type.key
    return (getattr(term, "bits", term), term.type.key)


def _side_of(term: Term, test: Term, outcome: bool) -> Term:
    """Return what a term is if a condition on data has this outcome."""
    while isinstance(term, Computed) and term.operation is SELECTION and term.operands[0] is test:
        term = term.operands[1 if outcome else 2]
    return term


def _are_apart(first: Sequence[Expr], second: Sequence[Expr]) -> bool:
    for one, other in zip(first, second, strict=True):
        if one.constant != other.constant and one.coefficients == other.coefficients:
            if not one.minus(other).atoms:
                return True
    return False
