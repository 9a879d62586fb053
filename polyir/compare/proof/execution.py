"""Runs two models of fixed sizes on hash-consed terms, and compares what they leave.

This needs no relation between their instances, and costs time in proportion to their steps. Sums
that may be regrouped are compared as multisets.
"""

from __future__ import annotations

from collections import Counter
from itertools import product
from typing import Any, Final

from polyir.affine.conditions import Condition
from polyir.affine.expr import Expr
from polyir.compare.proof import algebra
from polyir.compare.proof.pairing import ModelPair, Output
from polyir.ir.literals import from_bits, to_bits
from polyir.ir.types import Type
from polyir.polyhedral.extraction import STATUS
from polyir.polyhedral.integers import Integers
from polyir.polyhedral.program import (
    Array,
    ArrayKind,
    CellAccess,
    ModelHazard,
    ModelScope,
    Severity,
)
from polyir.polyhedral.terms import Choice, Computed, Input, Literal, Loaded, Term, Undefined
from polyir.polyhedral.walker import FRONT, POP, PUSH, is_on_poison

MAX_STEPS: Final = 3_000_000
_POISON: Final = 0  # This is the first node.


class NotExecutedError(Exception):
    """The models cannot be run on terms, or give different ones."""


class _Point(dict[str, int]):
    """The dimensions and the fixed symbols, and the variables that those define by cases."""

    def __init__(self, integers: Integers, symbols: dict[str, int]) -> None:
        super().__init__(symbols)
        self._definitions = integers.variables.definitions

    def completed(self, keys: list[str]) -> dict[str, int]:
        """Work out the defined variables among `keys`, which come after those that they use."""
        for key in keys:
            test, first, second = self._definitions[key]
            self[key] = (first if test.holds_at(self) else second).value_at(self)
        return self


class _Nodes:
    """Hash-consed terms. A node is a number, and equal numbers mean equal bits."""

    def __init__(self, reassociates: bool) -> None:
        self._numbers: dict[tuple[Any, ...], int] = {("poison",): _POISON}
        self.forms: list[tuple[Any, ...]] = list(self._numbers)
        self._reassociates, self._normal = reassociates, dict[int, int]()
        self.has_regrouped_floats = False
        self.suspects = {_POISON}  # These may be poison.

    def node(self, *form: Any) -> int:
        """Return the node of this form."""
        number = self._numbers.setdefault(form, len(self.forms))
        if number == len(self.forms):
            self.forms.append(form)
        return number

    def constant(self, value: Any, type_: Type) -> int:
        """Return the node of a constant."""
        return self.node("constant", to_bits(value, type_), type_.width)

    def applied(self, term: Computed, operands: list[int]) -> int:
        """Return the node of an operation. Only identities that hold both ways are used."""
        count, number = len(self.forms), self._simplest(term, operands)
        if number >= count and self.forms[number][0] != "constant":
            if term.operation.may_poison or not self.suspects.isdisjoint(operands):
                self.suspects.add(number)
        return number

    def _simplest(self, term: Computed, operands: list[int]) -> int:
        operation, forms = term.operation, [self.forms[each] for each in operands]
        if operation.function is not None and all(form[0] == "constant" for form in forms):
            values = [from_bits(f[1], e.type) for f, e in zip(forms, term.operands, strict=True)]
            if (value := operation.function(*values)) is not None:
                return self.constant(value, term.type)
        for operand, value, simpler in algebra.identities(term, False):
            if operands[term.operands.index(operand)] == self.constant(value, operand.type):
                return operands[term.operands.index(simpler)]
        if algebra.may_regroup(term, False, self._reassociates):
            self.has_regrouped_floats |= algebra.name_of(term).endswith("f")
            return self.node("group", (operation.key, operation.flags), *operands)
        operands = [self.normal(each) for each in operands]
        operands = sorted(operands) if operation.is_commutative else operands
        return self.node("op", operation.key, operation.flags, *operands)

    def normal(self, number: int) -> int:
        """Return a node in which what may be regrouped is a multiset."""
        form = self.forms[number]
        if form[0] != "group":
            return number
        if number not in self._normal:
            leaves, pending = Counter[int](), [number]
            for _ in range(MAX_STEPS):
                if not pending:
                    break
                inner = self.forms[each := pending.pop()]
                if inner[:2] == form[:2]:
                    pending += inner[2:]
                else:
                    leaves[self.normal(each)] += 1
            else:
                raise NotExecutedError
            self._normal[number] = self.node("set", form[1], *sorted(leaves.items()))
        return self._normal[number]


class _Queue:
    """A local stream that has had `end` of the items, and has given `start`."""

    def __init__(self, items: list[int], start: int, end: int) -> None:
        self.items, self.start, self.end = items, start, end


class _TermRun:
    """One model's run. `hazards` has what may go wrong on data."""

    def __init__(self, nodes: _Nodes, integers: Integers, symbols: dict[str, int]) -> None:
        self._nodes, self._integers, self._point = nodes, integers, _Point(integers, symbols)
        self._values: dict[Term, Any] = {}
        self._cells: dict[Array, dict[tuple[int, ...], tuple[Any, int]]] = {}
        self._hidden: dict[tuple[Array, Array | None], int] = {}
        self._defined: dict[Condition | Expr, list[str]] = {}
        self.hazards: set[tuple[Any, ...]] = set()
        self.outputs: dict[tuple[int, tuple[int, ...]], int] = {}
        self._watched: dict[ModelScope, list[tuple[int, Term]]] = {}
        self._steps = 0
        self._status: int | None = None  # It stands for the assertions so far.

    def _at(self, formula: Condition | Expr) -> dict[str, int]:
        variables = self._integers.variables
        if variables.definitions and formula not in self._defined:
            found, pending = set[str](), [formula]
            for each in pending:  # The list grows as we go.
                new = [k for k in each.all_atoms() if k in variables.definitions and k not in found]
                found.update(new)
                pending += [part for key in new for part in variables.definitions[key]]
            self._defined[formula] = sorted(found, key=lambda key: int(key[1:]))
        return (
            self._point.completed(self._defined[formula]) if variables.definitions else self._point
        )

    def _number(self, expr: Expr) -> int:
        return expr.value_at(self._at(expr))

    def _holds(self, condition: Condition) -> bool:
        return condition.holds_at(self._at(condition))

    def finish(self, top: ModelScope, outputs: list[Output], side: int) -> None:
        """Run a model, and note its outputs."""
        for number, output in enumerate(outputs):
            self._watched.setdefault(output.places[side], []).append((number, output.terms[side]))
        try:
            self._scope(top)
        except KeyError:  # A symbol without a value decides what runs.
            raise NotExecutedError from None

    def _scope(self, scope: ModelScope) -> None:
        own = scope.dims[len(scope.parent.dims) if scope.parent else 0 :]
        if scope.loops and scope.loops[-1] is scope:
            spans = [
                range(max(map(self._number, scope.firsts)), min(map(self._number, scope.lasts)) + 1)
            ]
        else:
            spans = [range(self._number(last) + 1) for last in scope.lasts]
        if any(span.stop - span.start > MAX_STEPS for span in spans):
            raise NotExecutedError
        for values in product(*spans):
            self._point.update(zip(own, values, strict=True))
            self._steps += 1 + len(scope.items)
            if self._steps > MAX_STEPS:
                raise NotExecutedError
            if own or self._holds(scope.condition):
                for item in scope.items:
                    self._item(item)
                for number, term in self._watched.get(scope, ()):
                    self.outputs[number, values] = self._nodes.normal(self._node(term))

    def _item(self, item: Any) -> None:
        if isinstance(item, Computed):
            self._values[item] = self._computed(item)
        elif isinstance(item, Loaded):
            self._values[item] = self._read(item.access)
        elif isinstance(item, CellAccess):
            assert item.value is not None
            cell = tuple([self._number(each) for each in item.subscripts])
            self._cells.setdefault(item.array, {})[cell] = self._value(item.value), self._steps
            self._steps += 1
            self._hidden[item.array, item.target] = self._steps
            if item.array.key == STATUS:
                self._status = self._node(item.value)
        elif isinstance(item, ModelScope):
            self._scope(item)
        else:
            self._hazard(item)

    def _value(self, term: Term) -> Any:
        if isinstance(term, Computed | Loaded):
            return self._values[term]
        if isinstance(term, Literal):
            return self._nodes.constant(term.value, term.type)
        if isinstance(term, Choice):
            return self._value(term.first if self._holds(term.condition) else term.second)
        if isinstance(term, Undefined):
            return _POISON
        if isinstance(term, Input) and (
            term.number is None or term.number.atoms[0].key not in self._point
        ):
            return self._nodes.node("input", term.key)
        assert term.number is not None
        return self._nodes.constant(self._number(term.number), term.type)

    def _node(self, term: Term) -> int:
        found = self._value(term)
        if not isinstance(found, int):
            raise NotExecutedError
        return found

    def _computed(self, term: Computed) -> Any:
        operation = term.operation
        if operation in (PUSH, POP, FRONT) and isinstance(
            queue := self._value(term.operands[0]), _Queue
        ):
            if operation is PUSH and queue.end == len(queue.items):
                queue.items.append(self._node(term.operands[1]))
                return _Queue(queue.items, queue.start, queue.end + 1)
            if operation is PUSH or queue.start == queue.end:
                raise NotExecutedError
            return (
                queue.items[queue.start]
                if operation is FRONT
                else _Queue(queue.items, queue.start + 1, queue.end)
            )
        return self._nodes.applied(term, [self._node(each) for each in term.operands])

    def _read(self, access: CellAccess) -> Any:
        array, cell = access.array, tuple([self._number(each) for each in access.subscripts])
        value, time = self._cells.get(array, {}).get(cell, (None, -1))
        if array.history is not None and access.fallback is not None:
            times = [
                t
                for (h, target), t in self._hidden.items()
                if h is array.history and target is not array
            ]
            if max(times, default=-1) > time:
                return self._value(access.fallback)
        if value is not None:
            return value
        if array.storage is ArrayKind.STREAMS:
            return _Queue([], 0, 0)
        if array.contents and (entry := array.entry(cell)) is not None:
            return self._nodes.constant(entry, array.element)
        return self._nodes.node("cell", array.key, cell) if array.key else _POISON

    def _hazard(self, hazard: ModelHazard) -> None:
        if not self._holds(hazard.condition):
            return
        operands = [self._value(each) for each in hazard.operands]
        if is_on_poison(hazard) and operands[0] not in self._nodes.suspects:
            return
        if any(isinstance(each, _Queue) for each in operands):
            return  # The read itself has found an item.
        is_undefined = hazard.severity is Severity.UNDEFINED and not hazard.guards
        if is_undefined or hazard.severity is Severity.UNMODELLED:
            raise NotExecutedError
        guards = frozenset([(self._node(guard), outcome) for guard, outcome in hazard.guards])
        self.hazards.add((hazard.cause, self._status, guards, *map(self._nodes.normal, operands)))


def compare_by_running(pair: ModelPair, symbols: dict[str, int], reassociates: bool) -> bool:
    """Raise NotExecutedError unless both models give the same terms, at these values of symbols.

    Returns whether floats were regrouped.
    """
    nodes = _Nodes(reassociates)
    runs = [_TermRun(nodes, pair.integers, symbols) for _ in pair.programs]
    for side, program in enumerate(pair.programs):
        if program.failures:
            raise NotExecutedError
        runs[side].finish(program.top, pair.outputs, side)
    ours, theirs = runs[0].outputs, runs[1].outputs
    if ours.keys() != theirs.keys() or not runs[1].hazards <= runs[0].hazards:
        raise NotExecutedError
    if any(node not in (_POISON, theirs[key]) for key, node in ours.items()):
        raise NotExecutedError
    return nodes.has_regrouped_floats
