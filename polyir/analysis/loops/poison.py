"""Where `nsw`, `nuw` and the like may fail in the values that an op uses, or that lead to it."""

from __future__ import annotations

from typing import NamedTuple

from polyir.affine.conditions import FALSE, Condition, all_of
from polyir.analysis.loops.nest import Nest
from polyir.analysis.values.facts import Facts
from polyir.ir.core import Block, Op, Value
from polyir.ir.nesting import enclosing, is_scope
from polyir.ir.traits import ALLOCATION, BRANCHING
from polyir.support.runtime import check_deadline


class Overflow(NamedTuple):
    """Where `condition` holds, `op` gives poison, and that is used."""

    op: Op
    condition: Condition


class Poisons:
    """The ops of one function whose flags the model takes on trust."""

    def __init__(self, nest: Nest) -> None:
        self._nest = nest
        self._conditions: dict[Value, Condition] = {}
        self._clean: set[Value] = set()  # No such op leads to these values.
        self._around: dict[Block | None, list[Overflow]] = {}

    def overflows(self, op: Op, facts: Facts, used: list[Value]) -> list[Overflow]:
        """Return how a flag may fail in the `used` values, or in a loop or a guard around `op`."""
        return self._overflows_around(op) + self._overflows_in(used, facts)

    def _overflows_around(self, op: Op) -> list[Overflow]:
        """Facts trust the flags, so the operands of a loop or a guard are judged outside it."""
        found = self._around.get(op.parent)
        if found is not None:
            return found
        owner = op.parent_op()
        if owner is None or is_scope(owner):
            return []
        found, roles = self._overflows_around(owner), owner.loop()
        if roles is not None or owner.has(BRANCHING):
            carried = 0 if roles is None else len(roles.inits)
            operands = list(owner.operands[: len(owner.operands) - carried])
            if self._flagged(operands):
                found = found + self._overflows_in(operands, self._facts_around(owner))
        self._around[op.parent] = found
        return found

    def _facts_around(self, op: Op) -> Facts:
        facts = self._nest.top
        for owner, region in enclosing(op):
            facts = facts.inside(owner, region)
        return facts

    def _overflows_in(self, values: list[Value], facts: Facts) -> list[Overflow]:
        found: list[Overflow] = []
        for maker, poison in self._flagged(values):
            check_deadline(facts.solver.deadline)
            if facts.point_where(poison) is not None:
                there = facts.conditions[len(self._nest.top.conditions) :]
                found.append(Overflow(maker, all_of([*there, poison])))
        return found

    def _flagged(self, values: list[Value]) -> list[tuple[Op, Condition]]:
        """Return the ops that the model composes into `values`, and when each overflows."""
        found: list[tuple[Op, Condition]] = []
        if self._clean.issuperset(values):
            return found
        model, pending, seen = self._nest.model, list(dict.fromkeys(values)), set(values)
        for value in pending:  # The list grows as we go.
            if value in self._clean:
                continue
            op, sources = value.op, model.inputs(value)
            if op is not None:
                if op.has(ALLOCATION) or op.definition.view or model.meaning(value):
                    sources = op.operands
                if value not in self._conditions:
                    self._conditions[value] = model.overflow(value)
                if self._conditions[value] != FALSE:
                    found.append((op, self._conditions[value]))
            for source in sources:
                if source not in seen:
                    seen.add(source)
                    pending.append(source)
        if not found:
            self._clean.update(pending)
        return found[::-1]
