"""Shows that two functions run the same ops on the same values, in the same order.

Each function becomes a list of actions: its ops, each with the mask of the iterations in which it
runs. Maps and guards over loops with known bounds dissolve into those masks, so these agree:

    affine.for %i = 0 to 8 {                      affine.for %i = 0 to 8 {
      affine.if (%i >= 0) { A }                     A
      affine.if (%i >= 4) { B }                     affine.if (%i >= 4) { B; D } else { C }
      affine.if (%i <= 3) { C }                   }
      affine.if (%i * 2 >= 7) { D }
    }

Actions must pair off in order, but one may pass another that shares no iteration with it, and a
load or a store may pass one with which it cannot conflict. What is not enumerated must be alike in
both. Then the two do the same, whatever the data are. If that fails, they may still be equal.
A function with a subscript out of bounds is declined, so that the proof or a run can say so.
"""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from polyir.analysis.values.arith_adapter import is_partial
from polyir.compare.check.iterations import Iterations, Mask, Table
from polyir.compare.check.units import Unit
from polyir.ir.attributes import AffineAttribute
from polyir.ir.core import Application, Block, Effect, LoopRoles, MapResult, Op, Value
from polyir.ir.traits import (
    AFFINE_OPERANDS,
    BRANCHING,
    CONSTANT,
    ELEMENTWISE,
    LOAD,
    MAY_TRAP,
    NO_EFFECTS,
    OPAQUE_OP,
    STORE,
    TERMINATOR,
)
from polyir.ir.types import DYNAMIC, INDEX, MEMREF, shaped
from polyir.support.errors import LimitError

_Meaning = Value | Table


class _MaskedOp(NamedTuple):
    """An op that runs in the iterations of `mask`, and the actions of each of its regions.

    `operands` have tables in place of the maps that were enumerated, and then `is_mapped` is set.
    A loop that was enumerated has its variable and the mask of its body in `counted`. An access to
    one element of a plain array has the array and the subscript in `cell`.
    """

    op: Op
    mask: Mask
    operands: list[_Meaning]
    is_mapped: bool = False
    bodies: Sequence[list[_MaskedOp]] = ()
    counted: tuple[Table, Mask] | None = None
    cell: tuple[Value, list[Table]] | None = None


def in_lockstep(first: Unit, second: Unit, are_separate: bool) -> bool:
    """Return whether two functions certainly do the same, if the symbols that they mention do.

    If the arrays that they are passed `are_separate`, no two of those overlap.
    """
    iterations = Iterations(len(first.outline.ops) + len(second.outline.ops))
    sides = _Unfolder(first, iterations), _Unfolder(second, iterations)
    try:
        ours, theirs = [[side.action(side.unit.op, iterations.always, 0)] for side in sides]
        return _Pairing(sides, iterations, are_separate).pairs_off(ours, theirs)
    except LimitError:
        return False


def _is_function_of_operands(op: Op) -> bool:
    """Return whether an op gives one scalar and cannot fail, so that its place does not matter."""
    is_total = op.has(CONSTANT) or (op.has(ELEMENTWISE) and not is_partial(op.definition.name))
    if not is_total or not op.has(NO_EFFECTS) or op.has(MAY_TRAP):
        return False
    return len(op.results) == 1 and op.results[0].type.element is None


def _is_plain(effect: Effect) -> bool:
    """Return whether an access takes one element, which no other subscript of its array names."""
    type_ = effect.memref.type
    if type_.shape is None or type_.element is None or effect.value is None:
        return False
    is_element = effect.value.type == type_.element
    return is_element and type_ == shaped(MEMREF, type_.shape, type_.element)


class _Unfolder:
    """Lists the actions of one function. Raises LimitError for what it cannot follow."""

    def __init__(self, unit: Unit, iterations: Iterations) -> None:
        self.unit, self._iterations = unit, iterations
        self._meanings: dict[Value, _Meaning] = {}
        self._heads: dict[object, object] = {}

    def meanings(self, values: Sequence[Value]) -> list[_Meaning]:
        """Return the table of each value, or the value that it stands for."""
        return [self._meanings.get(value, value) for value in values]

    def head(self, op: Op, is_mapped: bool) -> object:
        """Return all that decides what an op does, but for its operands and its regions."""
        key = op.definition, id(op.attributes), is_mapped
        if key not in self._heads:
            self._heads[key] = {
                name: each.key() if isinstance(each, AffineAttribute) else self.unit.meaning(each)
                for name, each in op.attributes.items()
                if not (is_mapped and name in op.definition.attribute_names)
                or not isinstance(each, AffineAttribute)
            }
        return op.definition, self._heads[key], self.types(op.results)

    def types(self, values: Sequence[Value]) -> list[str]:
        """Return the canonical text of each value's type."""
        return [self.unit.text.of_type(value.type) for value in values]

    def action(self, op: Op, mask: Mask, depth: int) -> _MaskedOp:
        """Return the action of an op that has to be alike in both functions."""
        if any(len(region.blocks) > 1 for region in op.regions):
            raise LimitError("it branches between blocks")
        for effect in (op.effects() or []) if op.has(LOAD | STORE) else []:
            subscript, (array,) = effect.subscript, self.meanings([effect.memref])
            if subscript is None or (indices := self._results(subscript)) is None:
                continue
            self._require_bounds(effect.memref, indices, mask)
            if op.has(AFFINE_OPERANDS):
                others = op.operands[: len(op.operands) - len(subscript.operands)]
                cell = (array, indices) if isinstance(array, Value) and _is_plain(effect) else None
                return _MaskedOp(op, mask, [*self.meanings(others), *indices], True, cell=cell)
        bodies = [self._actions(op.body(k), mask, depth) for k in range(len(op.regions))]
        return _MaskedOp(op, mask, self.meanings(op.operands), False, bodies)

    def _require_bounds(self, array: Value, indices: list[Table], mask: Mask) -> None:
        for index, size in zip(indices, array.type.shape or (), strict=False):
            if not self._iterations.is_within(
                index, sys.maxsize if size == DYNAMIC else size, mask
            ):
                raise LimitError("an access leaves its array")

    def _actions(self, block: Block | None, mask: Mask, depth: int) -> list[_MaskedOp]:
        found: list[_MaskedOp] = []
        if block is not None:
            self._add_statements(block, mask, depth, found)
            end = block.terminator()
            if end and (
                end.operands or end.definition is not block.parent.parent.definition.terminator
            ):
                found.append(self.action(end, mask, depth))
        return found

    def _add_statements(self, block: Block, mask: Mask, depth: int, found: list[_MaskedOp]) -> None:
        for op in block.statements():
            if op.has(OPAQUE_OP | TERMINATOR) or op.definition.evaluate is None:
                raise LimitError("polyir does not know what an op does")
            if op.has(AFFINE_OPERANDS) and op.regions:
                if self._add_guard(op, mask, depth, found) or self._add_loop(
                    op, mask, depth, found
                ):
                    continue
            if not self._tabulate(op) and not _is_function_of_operands(op):
                found.append(self.action(op, mask, depth))

    def _tables(self, application: Application) -> list[Table] | None:
        tables = [each for each in self.meanings(application.operands) if isinstance(each, Table)]
        return tables if len(tables) == len(application.operands) else None

    def _results(self, application: Application) -> list[Table] | None:
        tables = self._tables(application)
        return None if tables is None else self._iterations.results(application.attribute, tables)

    def _tabulate(self, op: Op) -> bool:
        """Make the table of a constant or of an applied map, and return whether `op` is one."""
        integer = op.integer() if op.has(AFFINE_OPERANDS | CONSTANT) else None
        if integer is None or op.results[0].type != INDEX:
            return False
        if results := self._results(integer[1]):
            is_least = integer[0] is MapResult.MINIMUM
            self._meanings[op.results[0]] = self._iterations.extreme(results, is_least)
        return bool(results)

    def _add_guard(self, op: Op, mask: Mask, depth: int, found: list[_MaskedOp]) -> bool:
        """Add the actions of a guard's branches, and return whether it dissolves into them."""
        condition = op.condition() if op.has(BRANCHING) else None
        if condition is None or (tables := self._tables(condition)) is None:
            return False
        taken = [
            (block, inner)
            for k in (0, 1)
            if (block := op.body(k)) is not None
            if (inner := self._iterations.branch(mask, condition.attribute, tables, bool(k)))
            is not None
        ]
        if op.results and len(taken) != 1:
            return False
        for block, inner in taken:
            self._add_statements(block, inner, depth, found)
            self._meanings.update(zip(op.results, self.meanings(block.yielded()), strict=True))
        return True

    def _add_loop(self, op: Op, mask: Mask, depth: int, found: list[_MaskedOp]) -> bool:
        """Add the action of a loop unless it does nothing, and return whether it is enumerated."""
        roles = op.loop()
        if roles is None or (bounds := self._bounds(roles)) is None:
            return False
        variable = self._iterations.counter(*bounds, mask, depth)
        if variable is None:
            self._meanings.update(zip(op.results, self.meanings(roles.inits), strict=True))
            return True
        self._meanings[roles.variables[0]] = variable
        inner = self._iterations.below(mask, variable, bounds[1])
        if body := self._actions(op.entry(), inner, depth + 1):
            operands = self.meanings(roles.inits)
            found.append(_MaskedOp(op, mask, operands, True, [body], (variable, inner)))
        return True

    def _bounds(self, roles: LoopRoles) -> tuple[Table, Table, int] | None:
        if roles.is_parallel or not isinstance(step := roles.steps[0], int) or step <= 0:
            return None
        lower, upper = self._results(roles.lower[0]), self._results(roles.upper[0])
        if not lower or not upper:
            return None
        return self._iterations.extreme(lower, False), self._iterations.extreme(upper, True), step


class _Pairing:
    """Pairs the actions and the values of two functions."""

    def __init__(
        self, sides: tuple[_Unfolder, _Unfolder], iterations: Iterations, are_separate: bool
    ) -> None:
        self._first, self._second = sides
        arguments = [value for side in sides for value in side.unit.op.entry().arguments]
        self._separate = set(arguments if are_separate else ())
        self._iterations = iterations
        self._equal: set[tuple[Value, Value]] = set()

    def pairs_off(self, ours: list[_MaskedOp], theirs: list[_MaskedOp]) -> bool:
        """Return whether two lists do the same in each iteration."""
        if len(ours) != len(theirs):
            return False
        waiting = deque(theirs)
        for action in ours:
            place = next(
                (k for k, each in enumerate(waiting) if not self._passes(action, each)), None
            )
            if place is None or not self._is_twin(action, waiting[place]):
                return False
            del waiting[place]
        return True

    def _passes(self, one: _MaskedOp, other: _MaskedOp) -> bool:
        """Return whether the twin of `one` is not `other`, and may change places with that."""
        iterations = self._iterations
        if not iterations.meet(one.mask, other.mask):
            return True
        if one.cell is None or other.cell is None:
            return False
        arrays, are_loads = (one.cell[0], other.cell[0]), one.op.has(LOAD) and other.op.has(LOAD)
        if arrays not in self._equal:
            return are_loads or self._separate.issuperset(arrays)
        if are_loads:
            pairs = zip(one.cell[1], other.cell[1], strict=True)
            is_same_cell = all(iterations.agree(a.values, b.values, one.mask) for a, b in pairs)
            return not (is_same_cell and self._same_iterations(one, other))
        if one.cell[1] == other.cell[1]:
            return False
        return not iterations.coincide(one.cell[1], other.cell[1], [one.mask, other.mask])

    def _is_twin(self, one: _MaskedOp, other: _MaskedOp) -> bool:
        if one.is_mapped != other.is_mapped or not self._is_alike(one.op, other.op, one.is_mapped):
            return False
        if not self._same_iterations(one, other):
            return False
        if not self._are_equal(one.operands, other.operands, one.mask):
            return False
        for k, bodies in enumerate(zip(one.bodies, other.bodies, strict=True)):
            ours, theirs = [_arguments_of(each.op.body(k)) for each in (one, other)]
            if self._first.types(ours) != self._second.types(theirs):
                return False
            self._equal.update(zip(ours, theirs, strict=True))
            if not self.pairs_off(*bodies):
                return False
        self._equal.update(zip(one.op.results, other.op.results, strict=True))
        return True

    def _is_alike(self, one: Op, other: Op, is_mapped: bool) -> bool:
        heads = self._first.head(one, is_mapped), self._second.head(other, is_mapped)
        return heads[0] == heads[1] and len(one.regions) == len(other.regions)

    def _same_iterations(self, one: _MaskedOp, other: _MaskedOp) -> bool:
        agree, always = self._iterations.agree, self._iterations.always
        if one.counted and other.counted:
            # An axis of one entry also stands for many, so the masks alone do not tell.
            trips = [len(each[0].values) for each in (one.counted, other.counted)]
            if trips[0] != trips[1] or not agree(one.counted[1], other.counted[1], always):
                return False
        return agree(one.mask, other.mask, always)

    def _are_equal(self, ours: list[_Meaning], theirs: list[_Meaning], mask: Mask) -> bool:
        """Compare operands. A false answer leaves `_equal` wrong, and ends the pairing."""
        if len(ours) != len(theirs):
            return False
        pending = [(one, other, mask) for one, other in zip(ours, theirs, strict=True)]
        while pending:
            one, other, where = pending.pop()
            if isinstance(one, Table) and isinstance(other, Table):
                if not self._iterations.agree(one.values, other.values, where):
                    return False
            elif isinstance(one, Table) or isinstance(other, Table):
                return False
            elif (one, other) not in self._equal:
                operands = self._operands_of_like_ops(one.op, other.op)
                if operands is None:
                    return False
                self._equal.add((one, other))
                # The pair is remembered for other masks, so it must hold in all iterations.
                pending += [(a, b, self._iterations.always) for a, b in operands]
        return True

    def _operands_of_like_ops(
        self, one: Op | None, other: Op | None
    ) -> list[tuple[_Meaning, _Meaning]] | None:
        """Return the pairs of operands, if two ops are the same function of them."""
        if one is None or other is None or not _is_function_of_operands(one):
            return None
        if not self._is_alike(one, other, False) or len(one.operands) != len(other.operands):
            return None
        ours, theirs = self._first.meanings(one.operands), self._second.meanings(other.operands)
        return list(zip(ours, theirs, strict=True))


def _arguments_of(block: Block | None) -> list[Value]:
    return [] if block is None else block.arguments
