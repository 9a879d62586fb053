"""Loop fusion: one nest moves into another, a level at a time."""

from __future__ import annotations

from bisect import bisect_left
from typing import Final

from polyir.affine.conditions import Constraint, all_of, any_of, at_least
from polyir.affine.expr import Expr
from polyir.analysis.loops import parallelism
from polyir.analysis.loops.nest import Nest
from polyir.analysis.memory.aliasing import Aliasing
from polyir.analysis.values.facts import Facts
from polyir.analysis.values.loop_view import Loop, inner_loops, is_affine_for
from polyir.dialects.directives.loops import AttributeRole, attributes_in_role
from polyir.ir.core import Op, describe_op
from polyir.ir.traits import MAY_TRAP
from polyir.transform.editor import LoopEditor, is_pure, require_headroom
from polyir.transform.errors import TransformError, require_legal

_USUAL_SKEW: Final = 64  # Loops of unknown length may run so many iterations apart.


def outer_loops(op: Op, depth: int) -> list[Op]:
    """Return the first `depth` loops of a nest, each the only one directly in the one before."""
    chain = [op]
    while len(chain) < depth:
        inner = inner_loops(chain[-1])
        if len(inner) != 1:
            raise TransformError(f"{describe_op(chain[-1])} holds {len(inner)} loops, and not one")
        chain += inner
    return chain


def fuse(editor: LoopEditor, aliasing: Aliasing, guests: list[Op], hosts: list[Op]) -> None:
    """Merge each loop of `guests` into that of `hosts`. Both list a nest, outermost first.

    The hosts keep their names and variables. The earlier nest runs just so far ahead as the
    dependences need, and a body is guarded where its own loop would not have run.

        for i = 0 to 10 { t[i] = a[i] }       ->    for j = -2 to 8 {
        for j = 0 to 8 { b[j] = t[j + 2] }            t[j + 2] = a[j + 2]
                                                      if j >= 0 { b[j] = t[j + 2] }
                                                    }
    """
    for depth, (guest, host) in enumerate(zip(guests, hosts, strict=True)):
        _fuse_pair(editor, editor.nest(aliasing), guest, host, len(hosts) - depth - 1)


def _fuse_pair(editor: LoopEditor, nest: Nest, guest_op: Op, host_op: Op, deeper: int) -> None:
    """Raises TransformError before it changes anything."""
    if guest_op is host_op or guest_op.parent is not host_op.parent or host_op.parent is None:
        raise TransformError(
            f"{describe_op(guest_op)} and {describe_op(host_op)} do not stand side by side"
        )
    for op in (guest_op, host_op):
        editor.attributes.require_rules(op)
        if op.results or not is_affine_for(op):
            raise TransformError(f"{describe_op(op)} is not an affine.for without results")
    ops = host_op.parent.ops()
    start, end = sorted([ops.index(guest_op), ops.index(host_op)])
    leads, between = ops[start] is guest_op, ops[start + 1 : end]
    made = {result for op in between for result in op.results}
    for value in [value for op in guest_op.walk() for value in op.operands if value in made]:
        raise TransformError(f"{describe_op(guest_op)} needs {value.name}, which comes too late")
    sides = ([guest_op], between) if leads else (between, [guest_op])
    require_legal(parallelism.can_swap(nest, *sides))
    guest, host = editor.view(guest_op), editor.view(host_op)
    first, second = (guest, host) if leads else (host, guest)
    offset = _lead(nest, first, second) * (1 if leads else -1)
    require_headroom(guest, abs(offset))
    lower, upper = ([e.shifted(-offset) for e in side] for side in (guest.lower, guest.upper))
    moved = host.with_bounds(lower, upper, host.step)
    facts = host.outside
    whole = host.with_bounds(
        _outermost(facts, host.lower, lower, 1), _outermost(facts, host.upper, upper, -1), host.step
    )
    limits = [[c for c in loop.limits() if not whole.inside.implies(c)] for loop in (host, moved)]
    _merge_requests(editor, guest_op, host_op)
    guard_body(editor, host_op, limits[0], deeper)
    guard_body(editor, guest_op, limits[1], deeper)
    editor.set_bounds(host_op, host, whole.lower, whole.upper, host.step)
    editor.attributes.drop_claims(host_op)
    body = host_op.entry()
    builder = editor.before(host_op).at(body, body.first if leads else body.terminator())
    if guest.value.use_count:
        value = editor.value_of(builder, host.variable.shifted(offset), guest.value.name)
        editor.rewriter.replace_all_uses(guest.value, value)
    editor.rewriter.inline_block(guest_op.entry(), body, builder.anchor)
    editor.rewriter.erase(guest_op)


def _lead(nest: Nest, first: Loop, second: Loop) -> int:
    """Return how far the first loop's variable must be ahead of the second's.

    Loops that would hardly overlap are refused, with the dependence that keeps them apart.
    """
    step, gap = first.step, first.lower[0].minus(second.lower[0])
    if step != second.step or (step > 1 and (gap.atoms or len(first.lower + second.lower) > 2)):
        raise TransformError("the loops do not advance in the same steps")
    lengths = [first.fixed_trips(), second.fixed_trips()]
    most = max([_USUAL_SKEW if trips is None else trips // 2 for trips in lengths])
    leads = range(gap.constant % step, (most + 1) * step, step)
    loops = nest.loop_of(first.op), nest.loop_of(second.op)
    level = parallelism.can_fuse(nest, *loops, leads[0])
    if level or not parallelism.can_fuse(nest, *loops, leads[-1]):
        require_legal(level)
        return leads[0]
    return leads[
        bisect_left(leads, True, key=lambda n: bool(parallelism.can_fuse(nest, *loops, n)))
    ]


def _outermost(facts: Facts, one: list[Expr], other: list[Expr], sign: int) -> list[Expr]:
    """Return the lower bounds (`sign` 1) that start sooner, or the upper ones that end later."""
    for ours, theirs in ((one, other), (other, one)):
        tests = [any_of([at_least(b.scaled(sign), a.scaled(sign)) for b in theirs]) for a in ours]
        if facts.implies(all_of(tests)):
            return ours
    raise TransformError(f"which loop {'starts first' if sign > 0 else 'ends last'} is unknown")


def _merge_requests(editor: LoopEditor, guest: Op, host: Op) -> None:
    roles = AttributeRole.REQUEST, AttributeRole.UNROLL_REQUEST
    asked, has = editor.attributes.directives.of(guest), editor.attributes.directives.of(host)
    for one, other in ((asked.interval, has.interval), (asked.unroll, has.unroll)):
        if None not in (one, other) and one != other:
            raise TransformError("the two loops have directives that disagree")
    own = attributes_in_role(host, *roles)
    if any(own.get(k, v) != v for k, v in attributes_in_role(guest, *roles).items()):
        raise TransformError("the two loops have directives that disagree")
    editor.attributes.detach(guest)
    editor.attributes.set(host, attributes_in_role(guest, *roles))


def guard_body(editor: LoopEditor, op: Op, constraints: list[Constraint], depth: int) -> None:
    """Let the body of a loop run only under the constraints.

    The guard sinks into up to `depth` perfectly nested loops, which so stay in sight.
    """
    for _ in range(depth):
        ops = [e for e in op.entry().statements() if not is_pure(e) or e.has(MAY_TRAP)]
        if len(ops) != 1 or not is_affine_for(ops[0]) or ops[0].results:
            break
        op = ops[0]
    body, inside = op.entry(), op.entry().statements()
    if constraints and inside:
        guard = editor.new_guard(editor.before(op).at(body, body.terminator()), constraints)
        for each in inside:
            editor.rewriter.move(each, guard.entry(), None)
