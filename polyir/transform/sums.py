"""Regrouping sums: freely on integers, and on floats where the user asks."""

from __future__ import annotations

from typing import Any

from polyir.affine.conditions import Constraint
from polyir.analysis.loops import parallelism
from polyir.analysis.loops.nest import Nest
from polyir.analysis.loops.pairs import pairs_in
from polyir.analysis.memory.accesses import Access
from polyir.analysis.values.loop_view import Loop, inits_of, iter_args_of
from polyir.dialects.affine import build as affine
from polyir.dialects.arith import build as arith
from polyir.dialects.arith.ops import neutral_element
from polyir.ir.core import Op, Value, describe_op
from polyir.ir.literals import number_attribute
from polyir.ir.nesting import is_within
from polyir.ir.traits import AFFINE_OPERANDS
from polyir.transform.editor import LoopEditor
from polyir.transform.errors import TransformError
from polyir.transform.memory.windows import element_subscript

_MOST_PARTS = 256
_FLOAT_EXTREMES = ("maximumf", "minimumf", "maxnumf", "minnumf")


def allow_overflow(editor: LoopEditor, start: Value) -> None:
    """Let the ops that accumulate onto `start` wrap: in another order, a partial sum may."""
    pending = [start]
    for value in pending:  # The list grows as we go.
        for user in value.users():
            if value in inits_of(user):
                position = inits_of(user).index(value)
                pending += [iter_args_of(user)[position], user.results[position]]
            else:
                editor.rewriter.remove_attributes(user, ["overflowFlags"])
                pending += user.results


def partial_sums(editor: LoopEditor, nest: Nest, op: Op, count: int) -> None:
    """Let each sum of a loop take turns among `count` accumulators, which are added at the end.

    They rotate through `iter_args`, so that each is needed again only `count` iterations later.

        s = for i iter(p = s0) {    ->    p, q = for i iter(p = s0, q = -0.0) {
          yield p + a[i]                    yield q, p + a[i]
        }                                 }
                                          s = p + q
    """
    if count > _MOST_PARTS:
        raise TransformError(f"the limit is {_MOST_PARTS} partial sums")
    editor.attributes.require_rules(op)
    op = _with_cells_carried(editor, nest, op)
    passed = list(zip(iter_args_of(op), op.entry().yielded(), strict=True))
    kinds = [parallelism.reduced_by(*each).rpartition(".")[2] for each in passed]
    neutrals = list(map(_neutral, kinds, op.results))
    sums = [k for k, neutral in enumerate(neutrals) if neutral is not None]
    if not sums:
        raise TransformError("it accumulates no sum, product, minimum or maximum in one place")
    builder, others = editor.before(op), count - 1
    starts: list[Value] = []
    for k in sums:
        allow_overflow(editor, passed[k][0])
        if kinds[k] in _FLOAT_EXTREMES:  # Under fastmath, a neutral NaN or infinity is poison.
            starts += [inits_of(op)[k]] * others
        else:
            neutral = number_attribute(neutrals[k], op.results[k].type)
            starts += [arith.constant(builder, neutral, "%neutral")] * others
    made = _with_more_state(editor, op, starts)
    arguments, yielded = iter_args_of(made), list(made.entry().yielded())
    after = editor.after(made)
    for number, k in enumerate(sums):
        places = [k, *range(len(passed) + number * others, len(passed) + (number + 1) * others)]
        turned = [*[arguments[each] for each in places[1:]], yielded[k]]
        for place, value in zip(places, turned, strict=True):
            yielded[place] = value
        users, parts = made.results[k].users(), [made.results[each] for each in places]
        while len(parts) > 1:
            parts = [*parts[2:], arith.binary(after, kinds[k], parts[0], parts[1], "%sum")]
        for user in users:
            editor.rewriter.replace_use(user, made.results[k], parts[0])
    _set_yielded(editor, made, yielded)


def _neutral(kind: str, value: Value) -> Any:
    """Only -0.0 leaves every float as it is, 0.0 and -0.0 too."""
    if value.type.shape is not None or not kind:
        return None
    short = kind[:-1] if kind[:3] in ("max", "min") and kind[-1] == "i" else kind
    return -0.0 if kind == "addf" else neutral_element(short, value.type)


def _set_yielded(editor: LoopEditor, op: Op, values: list[Value]) -> None:
    terminator = op.entry().terminator()
    assert terminator is not None
    editor.rewriter.set_operands(terminator, tuple(values))


def _with_more_state(editor: LoopEditor, op: Op, starts: list[Value]) -> Op:
    """Replace a loop by one with further `iter_args`, which it passes on as they are."""
    loop, rewriter, old = editor.view(op), editor.rewriter, len(op.results)
    inits = (*inits_of(op), *starts)
    made = editor.new_loop_like(editor.before(op), loop, loop.value.name, inits)
    editor.attributes.set(made, op.extra_attributes())
    editor.attributes.drop_claims(made)
    for new, given in zip(iter_args_of(made), iter_args_of(op), strict=False):
        new.name = new.spelling = given.name
    rewriter.replace_values(op.entry().arguments, made.entry().arguments[: old + 1])
    yielded = (*op.entry().yielded(), *iter_args_of(made)[old:])
    rewriter.inline_block(op.entry(), made.entry(), None)
    affine.end_with_yield(rewriter, made.entry(), yielded)
    rewriter.replace_op(op, made.results[:old])
    return made


def _with_cells_carried(editor: LoopEditor, nest: Nest, op: Op) -> Op:
    """Keep in `iter_args` each element that a loop only updates, and return the new loop."""
    cells = _fixed_updates(nest, nest.loop_of(op))
    if not cells:
        return op
    loop, rewriter = editor.view(op), editor.rewriter
    if not loop.outside.implies(loop.runs()):  # Otherwise the element might not exist.
        if op.results:
            raise TransformError(f"{describe_op(op)} may not run, and has results")
        ends = [end.minus(start).shifted(-1) for start in loop.lower for end in loop.upper]
        guard = editor.new_guard(editor.before(op), [Constraint(each, False) for each in ends])
        rewriter.move(op, guard.entry(), None)
    for load, store in cells:
        array, subscripts = load.operands[0], editor.model.results(affine.applications(load)[0])
        marks, name = load.extra_attributes(), load.results[0].name
        first = affine.load(editor.before(op), array, editor.map(subscripts), marks, name)
        op = _with_more_state(editor, op, [first])
        _set_yielded(editor, op, [*op.entry().yielded()[:-1], store.operands[0]])
        extra = store.extra_attributes()
        affine.store(editor.after(op), op.results[-1], array, editor.map(subscripts), extra)
        rewriter.erase(store)
        rewriter.replace_op(load, iter_args_of(op)[-1:])
    return op


def _fixed_updates(nest: Nest, loop: Loop) -> list[tuple[Op, Op]]:
    """Return each load and store that alone update one element, in every iteration."""

    def is_fixed(access: Access) -> bool:
        op = access.op
        is_plain = op.has(AFFINE_OPERANDS) and element_subscript(op) is not None
        if op.parent is not loop.op.entry() or not is_plain or access.is_queued():
            return False
        used = [op.operands[access.writes], *nest.model.values_in(access.subscripts or [])]
        return not any(is_within(each, loop.op) for each in used)

    updates = {} if nest.blockers_in(loop) else parallelism.updates_in(nest.accesses_in(loop))
    pairs = [each for each in parallelism.loads_and_stores(updates) if all(map(is_fixed, each))]
    nest.solver.restart_clock()
    for pair in pairs_in(nest, loop) if pairs else ():
        ends = {pair.source, pair.sink}
        shared = [each for each in pairs if not ends.isdisjoint(each) and not ends <= {*each}]
        if shared and pair.point([]) is not None:
            pairs = [each for each in pairs if each not in shared]
    return [(load.op, store.op) for load, store in pairs]
