"""Making a nest perfect. Statements keep their order, so no dependence forbids it.

What stood before an inner loop runs in its first iteration, and what stood after, in its last.
A loop that may not run at all is lengthened until it does, and its own body is guarded.
"""

from __future__ import annotations

from polyir.affine.conditions import TRUE, Constraint, equal, less_than
from polyir.affine.expr import ZERO, Expr, constant
from polyir.analysis.loops.nest import Loop, Nest
from polyir.analysis.values.affine_rules import feeds_affine_operand, is_top_level
from polyir.analysis.values.facts import Facts
from polyir.analysis.values.loop_view import extent
from polyir.analysis.values.to_affine_map import as_map
from polyir.dialects.affine import build
from polyir.dialects.affine.loops import AFFINE_FOR
from polyir.dialects.known import REGISTRY
from polyir.dialects.reading import read_source
from polyir.hls.errors import ScheduleError
from polyir.ir import edit
from polyir.ir.attributes import Attribute, identity_map
from polyir.ir.building import create
from polyir.ir.core import AFFINE_SCOPE, Block, Op, Value
from polyir.ir.source import Source
from polyir.ir.types import INDEX, Type
from polyir.transform.partitioning import ORDER_CLAIMS, drop
from polyir.transform.site import (
    Frame,
    Span,
    body_of,
    extreme,
    is_pure,
    move_before,
    statements,
)


def make_perfect(frame: Frame, nest: Nest, top: Loop) -> None:
    loops = _chain(top.op)
    while len(loops) > 1 and _holds_only(loops[0], loops[1]):
        frame.around.append(frame.span(loops.pop(0)))
        frame.facts = frame.around[-1].within(frame.facts)
    if len(loops) == 1:
        return
    steady = _steady_loads(nest, top)
    spans = [frame.span(loop) for loop in loops]
    frame.hoist_operands([bound for span in spans for bound in span.lower + span.upper])
    loops = [_without_results(frame, loop) for loop in loops]
    spans = [frame.span(loop) for loop in loops]
    longer, facts = spans[:1], spans[0].within(frame.facts)
    for span in spans[1:]:
        longer.append(_lengthened(frame, span, longer, facts))
        facts = longer[-1].within(facts)
    home = body_of(loops[-1])
    for depth in reversed(range(1, len(loops))):
        if longer[depth] != spans[depth]:
            ends = [less_than(spans[depth].counter, end) for end in spans[depth].upper]
            inside, guard = statements(home), frame.new_guard(ends)
            edit.move(guard, home, home.terminator())
            _move_all(inside, body_of(guard), None)
        build.set_ranges(loops[depth], [frame.range_of(longer[depth])])
        drop(loops[depth], ORDER_CLAIMS)
        _sink_around(frame, loops[depth], longer[depth:], home, steady)
    for loop in _chain(frame.origin)[: -len(loops) + 1]:
        drop(loop, ORDER_CLAIMS)


def _holds_only(outer: Op, inner: Op) -> bool:
    return statements(body_of(outer)) == [inner] and not outer.results and not inner.results


def _chain(loop: Op) -> list[Op]:
    """Down to the first loop that has no one loop directly within it."""
    chain = [loop]
    while len(inner := [op for op in body_of(chain[-1]).ops() if op.definition is AFFINE_FOR]) == 1:
        chain += inner
    if len(chain) == 1 and inner:
        raise ScheduleError(f"it holds {len(inner)} loops side by side")
    if len(chain) == 1 and any(op.name.endswith((".for", ".parallel")) for op in loop.walk()[1:]):
        raise ScheduleError("its inner loop is not an affine.for directly within it")
    return chain


def _steady_loads(nest: Nest, loop: Loop) -> set[Op]:
    """Those of arrays that nothing in the loop can write."""
    written = {each.root for each in loop.statements if each.writes}
    return {
        each.op
        for each in loop.statements
        if not loop.blockers and each.op.definition.name in ("affine.load", "memref.load")
        if all(
            root is not each.root and nest.aliasing.are_separate(each.root, root)
            for root in written
        )
    }


def _lengthened(frame: Frame, span: Span, outer: list[Span], facts: Facts) -> Span:
    """With an end so late that it runs at least once."""
    lacks = [start.minus(end).shifted(1) for start in span.lower for end in span.upper]
    lacks = [lack for lack in lacks if not facts.implies(less_than(lack, constant(1)))]
    if not lacks:
        return span
    known = [extent(facts, TRUE, lack)[1] for lack in lacks]
    if None in known:
        slack = _largest(frame, [ZERO, *[extreme(e, 1, frame.around + outer) for e in lacks]])
    else:
        slack = constant(max([each or 0 for each in known]))
    return span._replace(upper=[end.plus(slack) for end in span.upper])


def _largest(frame: Frame, exprs: list[Expr]) -> Expr:
    """Worked out directly in the function, where its result is a valid symbol."""
    anchor = frame.origin
    while (owner := anchor.parent_op()) is not None and not owner.has(AFFINE_SCOPE):
        anchor = owner
    if not all(is_top_level(value) for value in frame.values_in(exprs)):
        raise ScheduleError("an inner loop may not run, and its bounds have no known range")
    application = as_map(exprs, frame.model)
    attributes: dict[str, Attribute] = {"map": application.attribute}
    op = _new("affine.max", anchor, application.operands, (INDEX,), attributes, "%slack")
    move_before(op, anchor)
    return frame.model.variable(op.results[0])


def _new(
    kind: str,
    origin: Op,
    operands: tuple[Value, ...],
    types: tuple[Type, ...],
    attributes: dict[str, Attribute],
    name: str = "%0",
) -> Op:
    definition = REGISTRY.find(kind)
    assert definition is not None
    return create(definition, origin, operands, types, attributes, name)


class _Slot:
    """Memory that takes one value from an iteration to later ones."""

    def __init__(self, frame: Frame, value: Value) -> None:
        if not value.type.key.startswith(("i", "f", "bf", "si", "ui", "vector<", "complex<")):
            raise ScheduleError(f"{value.name}, a {value.type}, cannot be kept between iterations")
        self._type, self._origin = value.type, frame.origin
        self._name = "%" + value.name[1:].partition("#")[0]
        text = f"%0 = memref.alloca() : memref<{value.type.key}>"
        model = read_source(Source(text, "<schedule>"))[0].walk()[-1]
        name = self._name + "_slot" if self._name[1:].isidentifier() else "%slot"
        op = _new("memref.alloca", frame.origin, (), (model.results[0].type,), {}, name)
        op.attributes = model.attributes
        self._marks = {k: v for k, v in (value.op or op).attributes.items() if k == "unsigned"}
        op.attributes = op.attributes | self._marks
        move_before(op, frame.origin)
        self._memref = op.results[0]
        self._marks = self._marks | {"map": identity_map(0)}

    def store(self, value: Value, block: Block, before: Op | None) -> None:
        op = _new("affine.store", self._origin, (value, self._memref), (), self._marks)
        edit.move(op, block, before)

    def load(self, block: Block, before: Op | None) -> Value:
        operands, types = (self._memref,), (self._type,)
        op = _new("affine.load", self._origin, operands, types, self._marks, self._name)
        edit.move(op, block, before)
        return op.results[0]


def _without_results(frame: Frame, loop: Op) -> Op:
    """The same loop, with its `iter_args` in memory."""
    if not loop.results:
        return loop
    body, block, span = body_of(loop), loop.parent, frame.span(loop)
    assert block is not None
    slots = [_Slot(frame, argument) for argument in body.arguments[1:]]
    for slot, initial, result in zip(
        slots, build.carried_operands(loop), loop.results, strict=True
    ):
        slot.store(initial, block, loop)
        edit.replace_all_uses(result, slot.load(block, loop.next))
    for slot, argument in zip(slots, body.arguments[1:], strict=True):
        edit.replace_all_uses(argument, slot.load(body, body.first))
    terminator = body.terminator()
    assert terminator is not None
    for slot, value in zip(slots, terminator.operands, strict=True):
        slot.store(value, body, terminator)
    edit.erase(terminator)
    plain = frame.new_loop(span._replace(counter=frame.new_counter(body.arguments[0].name)), ())
    plain.attributes = plain.attributes | loop.extra_attributes()
    move_before(plain, loop)
    edit.replace_all_uses(body.arguments[0], body_of(plain).arguments[0])
    edit.move_contents(body, body_of(plain), None)
    edit.erase(loop)
    frame.origin = plain if loop is frame.origin else frame.origin
    return plain


def _move_all(ops: list[Op], block: Block, before: Op | None) -> None:
    for op in ops:
        edit.move(op, block, before)


def _sink_around(frame: Frame, loop: Op, spans: list[Span], home: Block, steady: set[Op]) -> None:
    """Move the loop's neighbours into `home`, the innermost body. `spans` are the loops between."""
    assert loop.parent is not None
    ops = statements(loop.parent)
    before, after = ops[: ops.index(loop)], ops[ops.index(loop) + 1 :]
    for op in [op for op in before if _is_fixed_array(op)]:
        move_before(op, frame.origin)
        before.remove(op)
    repeated, start = _repeated(before, steady), home.first
    once = [op for op in before if op not in repeated]
    _move_all([op for op in before if op in repeated], home, start)
    if once:
        block = _at_edge(frame, spans, home, start, is_first=True)
        _move_all(once, block, None)
        inside = {each for op in once for each in op.walk()}
        for value in [value for op in once for value in op.results]:
            users = [user for user in value.users() if user not in inside]
            if users:
                if feeds_affine_operand(value, users, False):
                    raise ScheduleError(f"{value.name} is needed as a subscript or a bound")
                slot = _Slot(frame, value)
                slot.store(value, block, None)
                kept = slot.load(home, start)
                for user in users:
                    edit.replace_use(user, value, kept)
    if after:
        _move_all(after, _at_edge(frame, spans, home, home.terminator(), is_first=False), None)


def _is_fixed_array(op: Op) -> bool:
    """Whether one allocation can serve every iteration: its contents start out undefined."""
    if op.definition.name == "memref.alloca":
        return not op.operands
    if op.operands or op.definition.name != "memref.alloc":
        return False
    return all(user.name.endswith((".load", ".store")) for user in op.results[0].users())


def _repeated(before: list[Op], steady: set[Op]) -> set[Op]:
    """Those whose results are wanted later, and are the same if each iteration works them out."""
    changing: set[Op] = set()
    for op in before:
        if not (is_pure(op) or op in steady) or any(v.op in changing for v in op.operands):
            changing.add(op)
    once = {each for op in before for each in op.walk()}
    for op in reversed(before):
        if op not in changing and any(u not in once for v in op.results for u in v.users()):
            once.remove(op)
    return {op for op in before if op not in once}


def _at_edge(
    frame: Frame, spans: list[Span], block: Block, before: Op | None, *, is_first: bool
) -> Block:
    """A new block that runs in the first, or else the last, iteration of all these loops."""
    tests: list[Constraint] = []
    for span in spans:
        if is_first:
            elsewhere = [less_than(start, span.counter) for start in span.lower]
        else:
            elsewhere = [less_than(span.counter.shifted(span.step), end) for end in span.upper]
        if len(elsewhere) > 1:  # that one of several bounds is reached takes an `else`
            guard = frame.new_guard(elsewhere)
            edit.move(guard, block, before)
            block, before = edit.ensure_body(guard, 1), None
        elif is_first or span.step == 1:
            tests.append(
                equal(span.counter, span.lower[0] if is_first else span.upper[0].shifted(-1))
            )
        else:
            tests.append(less_than(span.upper[0], span.counter.shifted(span.step + 1)))
    if not tests:
        return block
    guard = frame.new_guard(tests)
    edit.move(guard, block, before)
    return body_of(guard)
