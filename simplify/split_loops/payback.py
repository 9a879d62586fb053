"""Whether a guard is sure to be evaluated in each run of a loop around it.

A test that is hoisted out of the loop runs once for each run of the loop. So it adds no evaluation
only if the guard that it replaces had at least one.
"""

from __future__ import annotations

from enum import Enum
from typing import Final

from polyir.affine.conditions import TRUE, Condition, all_of, any_of, equal
from polyir.affine.expr import Expr
from polyir.analysis.values.facts import Facts
from polyir.analysis.values.loop_view import Loop, loops_of
from polyir.ir.core import Op
from polyir.ir.nesting import enclosing, is_within
from polyir.ir.traits import BRANCHING, NO_EFFECTS, WHILE_LOOP

_MAX_TRIES: Final = 16


class Evaluated(Enum):
    """When a guard is evaluated in a run of a loop."""

    MAYBE = 0
    UNLESS_EMPTY = 1  # Only values from outside all loops can leave a loop without iterations.
    ALWAYS = 2


def evaluated(guard: Op, loop: Op, outside: Facts) -> Evaluated:
    """Look for an iteration that reaches `guard`, among the first and the last of each loop."""
    path = enclosing(guard)
    outermost = next((op for op, _ in path if op.loop() is not None), loop)
    steps: list[Loop | Condition] = []
    for op, region in path[[op for op, _ in path].index(loop) :]:
        roles = op.loop()
        if roles is not None and not roles.is_unsigned:
            steps += loops_of(op, outside)
        elif op.has(BRANCHING):
            condition = outside.condition_of(op)
            steps.append(condition.negated() if region else condition)
        else:
            return Evaluated.MAYBE
    best, tries = Evaluated.MAYBE, 0
    pending: list[tuple[int, Facts, dict[str, Expr], Evaluated]] = [
        (0, outside, {}, Evaluated.ALWAYS)
    ]
    while pending and tries < _MAX_TRIES * len(steps) and best is not Evaluated.ALWAYS:
        (index, facts, chosen, answer), tries = pending.pop(), tries + 1
        step = steps[index] if index < len(steps) else None
        if step is None:
            best = answer
        elif not isinstance(step, Loop):
            pending += [(index + 1, facts, chosen, answer)] if facts.implies(step) else []
        elif (running := _running(step, facts, chosen, outermost)) is not None:
            answer = answer if running is facts else Evaluated.UNLESS_EMPTY
            for ends in _ends(step):
                at_end = any_of([equal(step.variable, end) for end in ends])
                there = running.assuming(all_of([at_end, *step.limits()]))
                known = {step.key: ends[0].substitute(chosen)} if len(ends) == 1 else {}
                pending.append((index + 1, there, chosen | known, answer))
    return best


def is_reached(op: Op, outer: Op, top: Facts) -> bool:
    """Return whether `op` runs whenever `outer` does. An assertion or a call may stop it first."""
    if op is outer:
        return True
    for each in outer.walk():
        if each.has(WHILE_LOOP) or (each.effects() is None and not each.has(NO_EFFECTS)):
            return False
    return evaluated(op, outer, top.at(outer)) is Evaluated.ALWAYS


def _ends(loop: Loop) -> list[list[Expr]]:
    """Return what the last iteration is one of, if that is plain, and then the first."""
    return [[end.shifted(-1) for end in loop.upper], loop.lower] if loop.step == 1 else [loop.lower]


def _running(loop: Loop, facts: Facts, chosen: dict[str, Expr], outermost: Op) -> Facts | None:
    """Return the facts under which the loop runs, unless that may change within the nest."""
    model = facts.model
    for start in loop.lower:
        for end in loop.upper:
            runs = loop.with_bounds([start], [end], loop.step).runs().substitute(chosen)
            if not facts.implies(runs):
                keys = all_of(model.with_axioms([runs])).variables()
                if any(is_within(model.values[key], outermost) for key in keys):
                    return None
                facts = facts.assuming(runs)
                if facts.excludes(TRUE):
                    return None
    return facts
