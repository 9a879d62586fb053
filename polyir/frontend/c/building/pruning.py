"""Removes what a translation made and nothing needs, such as a counter's value after its loop."""

from __future__ import annotations

from polyir.affine.solve.solver import Solver
from polyir.analysis.values.facts import Facts
from polyir.analysis.values.integer_model import IntegerModel
from polyir.analysis.values.loop_view import control_operands
from polyir.frontend.c.building.arithmetic import CBuilder
from polyir.ir.core import Block, Op, Value
from polyir.ir.editing.rewriter import Rewriter
from polyir.ir.nesting import defined_by
from polyir.ir.traits import ALLOCATION, BRANCHING, LOAD, TERMINATOR, WHILE_LOOP
from polyir.support.errors import LimitError, UndecidedError
from polyir.transform.editor import is_pure

_SOLVER_SECONDS = 1.0


def prune(out: CBuilder) -> None:
    """Remove the unused ops of a finished function, and the unused results of its scf ops."""
    function, rewriter = out.definition.op, out.builder.rewriter
    _sweep(function, rewriter)
    facts = Facts(IntegerModel(), Solver(_SOLVER_SECONDS), [], True)
    certain = [op for op in out.checks if not op.erased and op.parent and _holds(facts, op)]
    for op in certain:
        rewriter.erase(op)
    if certain:
        _sweep(function, rewriter)


def _holds(facts: Facts, check: Op) -> bool:
    try:
        facts.solver.restart_clock()
        return facts.at(check).implies(facts.model.truth_of(check.operands[0]))
    except (LimitError, UndecidedError):
        return False


def _slots(op: Op) -> list[list[tuple[Op | Block, int]]]:
    """Return, for each result, the operands and the block arguments that stand or fall with it."""
    ends = [(block.terminator(), block) for block in op.blocks()]
    found = []
    for position in range(len(op.results)):
        behind = position - len(op.results)
        holders: list[Op | Block] = [end for end, _ in ends if end is not None]
        holders += [] if op.has(BRANCHING) else [op, *op.blocks()]
        found.append([(holder, behind) for holder in holders])
    return found


def _at(holder: Op | Block, position: int) -> Value:
    return holder.operands[position] if isinstance(holder, Op) else holder.arguments[position]


def _sweep(function: Op, rewriter: Rewriter) -> None:
    ops, groups = function.walk()[1:], dict[Value, list[Value]]()
    for op in [op for op in ops if op.regions]:
        for result, slot in zip(op.results, _slots(op), strict=True):
            group = [result, *[_at(*each) for each in slot]]
            groups |= dict.fromkeys(
                [result, *[_at(*e) for e in slot if isinstance(e[0], Block)]], group
            )
    live_ops, live_values = {function}, set[Value]()
    pending: list[Op | Value] = [op for op in ops if _is_needed(op, function)]
    while pending:
        each = pending.pop()
        if isinstance(each, Value) and each not in live_values:
            live_values.add(each)
            pending += groups.get(each, ())
            pending += [each.op] if each.op is not None else []
        elif isinstance(each, Op) and each not in live_ops:
            live_ops.add(each)
            pending += [each.parent_op() or function, *control_operands(each)]
    for op in [op for op in ops if op.regions and op in live_ops]:
        _drop_results(op, [result in live_values for result in op.results], rewriter)
    for op in reversed(ops):
        if op not in live_ops and not op.has(TERMINATOR) and not op.erased:
            rewriter.erase(op)


def _is_needed(op: Op, function: Op) -> bool:
    """A loop stays even if it does nothing: it may be named, take time, or never end."""
    if op.has(TERMINATOR):
        return op.parent_op() is function
    return not (is_pure(op) or op.has(LOAD | ALLOCATION | BRANCHING))


def _drop_results(op: Op, keeps: list[bool], rewriter: Rewriter) -> None:
    if all(keeps):
        return
    for holder, _ in _slots(op)[0]:
        values = holder.operands if isinstance(holder, Op) else holder.arguments
        mask = [True] * (len(values) - len(keeps)) + keeps
        kept = [value for value, is_kept in zip(values, mask, strict=True) if is_kept]
        if isinstance(holder, Block):
            holder.arguments = kept
        elif holder.has(TERMINATOR) and not kept and not op.has(WHILE_LOOP):
            rewriter.erase(holder)
        else:
            rewriter.set_operands(holder, tuple(kept))
    op.results = tuple([value for value, is_kept in zip(op.results, keeps, strict=True) if is_kept])


def tidy(function: Op) -> None:
    """Remove what raising has left unused in a function, and number its values without gaps."""
    _sweep(function, Rewriter())
    count = 0
    for op in function.walk():
        for value in defined_by(op):
            if value.name[1].isdigit():
                value.name, count = f"%{count}", count + 1
