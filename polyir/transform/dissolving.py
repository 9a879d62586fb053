"""Replacing a loop that runs exactly once by its body. The caller sees to its attributes."""

from __future__ import annotations

from polyir.affine.conditions import equal
from polyir.affine.notation.mlir import positional
from polyir.analysis.values.affine_rules import may_stand_in
from polyir.analysis.values.loop_view import Loop, inits_of, iter_args_of
from polyir.dialects.affine import build as affine
from polyir.dialects.hls.dataflow import is_dataflow_region
from polyir.ir.attributes import affine_map
from polyir.ir.core import Application, Op, Value, describe_op
from polyir.ir.editing.builder import OpBuilder
from polyir.ir.editing.rewriter import Rewriter
from polyir.ir.traits import AFFINE_OPERANDS


def only_trip(loop: Loop) -> int | None:
    """Return which of its lower bounds a loop starts at, if it always runs exactly once."""
    trips = loop.fixed_trips()
    if trips is not None or not loop.step:
        return 0 if trips == 1 else None
    for index, start in enumerate(loop.lower):
        if loop.inside.implies(equal(loop.variable, start)):
            return index if loop.outside.implies(loop.runs()) else None
    return None


def obstacle(op: Op) -> str:
    """Return why the body of a loop would not be valid without it, or nothing."""
    roles, body = op.loop(), op.entry()
    assert roles is not None
    if len(roles.inits) != len(op.results):
        return "its results are reductions"
    if region := next(filter(is_dataflow_region, body.ops()), None):
        return f"{describe_op(region)} must stand directly in a loop"
    pairs = [*zip(roles.inits, iter_args_of(op), strict=True)]
    pairs += zip(body.yielded(), op.results, strict=False)
    if not op.has(AFFINE_OPERANDS):
        pairs += [(low.operands[0], v) for low, v in zip(roles.lower, roles.variables, strict=True)]
    at_risk = next((old for new, old in pairs if not may_stand_in(new, old)), None)
    return "" if at_risk is None else f"{at_risk.name} may not stay a valid affine symbol"


def dissolve(rewriter: Rewriter, op: Op, starts: list[int]) -> None:
    """Replace a loop by its body. `starts` has what `only_trip` says of each induction variable.

    for i = n to n + 1 { body(i) }    ->    body(n)
    """
    roles, body, builder = op.loop(), op.entry(), OpBuilder.after(rewriter, op)
    assert roles is not None
    for value, bound, index in zip(roles.variables, roles.lower, starts, strict=True):
        if value.use_count:
            rewriter.replace_all_uses(value, _result(builder, bound, index, value.name))
    rewriter.replace_values(iter_args_of(op), inits_of(op))
    rewriter.replace_values(op.results, body.yielded())
    rewriter.inline_block(body, builder.block, builder.anchor)
    rewriter.erase(op)


def _result(builder: OpBuilder, bound: Application, index: int, name: str) -> Value:
    old, expr = bound.attribute, bound.attribute.results[index]
    for key, operand in zip(old.names, bound.operands, strict=True):
        if expr == positional(key[0], int(key[1:])):
            return operand
    operands = bound.operands if expr.atoms else ()
    dims = old.dim_count if operands else 0
    only = affine_map(dims, len(operands) - dims, [expr])
    return affine.apply(builder, Application(only, operands), name)
