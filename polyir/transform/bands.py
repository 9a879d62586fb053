"""Tiling, reordering and flattening: a band of nested loops is rebuilt around its innermost body.

The new loops cover a box that holds every iteration, and guards pick the iterations out of it.
The caller has checked that the new order reverses no dependence.
"""

from __future__ import annotations

from itertools import pairwise

from polyir.affine.conditions import Constraint, conjunction
from polyir.affine.expr import FLOORDIV, MOD, ZERO, Expr, combine, constant
from polyir.analysis.values.loop_view import Loop, inits_of, is_affine_for, iter_args_of
from polyir.dialects.affine import build as affine
from polyir.dialects.directives.loops import AttributeRole, attributes_in_role, name_attribute
from polyir.ir.attributes import Attribute
from polyir.ir.core import Op, describe_op
from polyir.ir.nesting import enclosing, is_within
from polyir.ir.traits import AFFINE_OPERANDS, CONSTANT
from polyir.transform.editor import (
    LoopEditor,
    bounds_from,
    divides,
    extreme,
    is_pure,
    mentions,
    require_headroom,
)
from polyir.transform.errors import TransformError

_Planned = tuple[Loop, dict[str, Attribute]]  # This is a loop to be built, with its attributes.


def tile(editor: LoopEditor, ops: list[Op], names: list[tuple[str, str]], sizes: list[int]) -> None:
    """Split each loop of a band in two, with the outer parts first.

    `names` has those of the two parts of each loop. Directives pass to the inner part.

        for i = 0 to 10 { body(i) }    ->    for o = 0 to 3 { for t = 0 to 4 {
                                               if 4*o + t < 10 { body(4*o + t) }
                                             } }
    """
    band, variables = _Band(editor, ops), dict[str, Expr]()
    outers: list[_Planned] = []
    inners: list[_Planned] = []
    for box, (outer_name, inner_name), size in zip(band.boxes, names, sizes, strict=True):
        outer, inner = editor.new_variable(outer_name), editor.new_variable(inner_name)
        stride, trips = size * box.step, box.fixed_trips()
        require_headroom(box, stride)
        if trips is None:  # To count the tiles would take a division.
            tiles = Loop(box.op, outer, box.lower, box.upper, stride, box.outside)
            start = tiles.variable
        else:
            tiles = Loop(box.op, outer, [ZERO], [constant(-(-trips // size))], 1, box.outside)
            start = box.lower[0].plus(tiles.variable, stride)
        points = Loop(box.op, inner, [ZERO], [constant(size)], 1, box.outside)
        variables[box.key] = start.plus(points.variable, box.step)
        editor.attributes.detach(box.op)
        outers.append((tiles, name_attribute(outer_name)))
        inners.append((points, box.op.extra_attributes() | name_attribute(inner_name)))
    rest = band.take_inner_loops()
    band.rebuild(outers + inners + rest, variables | band.renewed(rest))


def interchange(editor: LoopEditor, ops: list[Op]) -> None:
    """Let the first and the last loop of a band change places.

    for i = 0 to n {               ->    for j = 0 to n - 1 {
      for j = 0 to i { body }              for i = j + 1 to n { body }
    }                                    }
    """
    permute(editor, ops, [len(ops) - 1, *range(1, len(ops) - 1), 0])


def permute(editor: LoopEditor, ops: list[Op], order: list[int]) -> None:
    """Put the loops of a band in another order, which lists their places in `ops`.

    for i { for j { for k { body } } }    ->    for k { for i { for j { body } } }
    """
    band = _Band(editor, ops)
    facts = band.facts
    limits = [part for op in ops for part in editor.view(op).limits()]
    plan: list[_Planned] = []
    for depth, index in enumerate(order):
        box, later = band.boxes[index], [band.boxes[each] for each in order[depth + 1 :]]
        own = [each.expr for each in limits if not mentions([each.expr], later)]
        starts, ends = bounds_from(own, box.variable)
        lower, upper = box.lower + (starts if box.step == 1 else []), box.upper + ends
        loop = box.with_bounds(facts.deciding(lower, 1), facts.deciding(upper, -1), box.step)
        plan.append((loop, box.op.extra_attributes()))
        facts = facts.assuming(loop.condition())
    if len(band.guards) > len(ops) or any(not facts.implies(limit) for limit in limits):
        plan += band.take_inner_loops()
    band.rebuild(plan, band.renewed(plan))


def flatten(editor: LoopEditor, ops: list[Op], name: str) -> None:
    """Replace a band by one loop, which is called `name` and has the innermost's directives.

    The iterations keep their order, so no dependence forbids it.

        for i = 0 to 3 {                 ->    for f = 0 to 12 {
          for j = 0 to 4 { body(i, j) }          body(f floordiv 4, f mod 4)
        }                                      }
    """
    band, value = _Band(editor, ops), editor.new_variable(name)
    for op in ops:
        editor.attributes.detach(op)
    for op in ops[:-1]:
        for request in attributes_in_role(op, AttributeRole.REQUEST, AttributeRole.UNROLL_REQUEST):
            raise TransformError(f"{describe_op(op)} would lose its '{request}'")
    counter, total, variables = editor.model.expr_of(value), 1, dict[str, Expr]()
    for box in reversed(band.boxes):
        start, trips = _fixed_range(box)
        count = combine(FLOORDIV, counter, constant(total))
        if box is not band.boxes[0]:
            count = combine(MOD, count, constant(trips))
        variables[box.key], total = start.plus(count, box.step), total * trips
    flat = Loop(ops[0], value, [ZERO], [constant(total)], 1, band.facts)
    require_headroom(flat, 1)
    rest = band.take_inner_loops()
    plan = [(flat, ops[-1].extra_attributes() | name_attribute(name)), *rest]
    band.rebuild(plan, variables | band.renewed(rest))


def skew(editor: LoopEditor, outer: Op, inner: Op, factor: int) -> None:
    """Shift an inner loop by a multiple of an outer one's variable. The order stays.

    for i { for j = 0 to 8 { body(i, j) } }    ->    for i { for j = i to i + 8 { body(i, j - i) } }
    """
    editor.attributes.require_rules(inner)
    loop, shift = editor.view(inner), editor.view(outer).variable.scaled(factor)
    lower, upper = ([each.plus(shift) for each in side] for side in (loop.lower, loop.upper))
    moved = loop.with_bounds(lower, upper, loop.step)
    require_headroom(moved, loop.step)
    require_headroom(editor.view(outer), factor)
    users, body = loop.value.users(), inner.entry()
    editor.set_bounds(inner, moved, moved.lower, moved.upper, loop.step)
    if users:
        builder = editor.before(inner).at(body, body.first)
        value = editor.value_of(builder, loop.variable.minus(shift), loop.value.name)
        for user in users:
            editor.rewriter.replace_use(user, loop.value, value)
    for op in (outer, inner):
        editor.attributes.drop_claims(op)


def _fixed_range(box: Loop) -> tuple[Expr, int]:
    """Return a start, and a positive number of steps from it that cover the loop."""
    starts = box.lower if box.step == 1 or len(box.lower) == 1 else []
    parts = [box.with_bounds([start], [end], box.step) for start in starts for end in box.upper]
    counts = [(each.lower[0], trips) for each in parts if (trips := each.fixed_trips()) is not None]
    if not counts:
        raise TransformError(f"the trip count of {box.name} has no constant bound")
    start, trips = min(counts, key=lambda each: each[1])
    return start, max(trips, 1)


class _Band:
    """Nested loops. `boxes` has a view of each, with bounds that use no other's variable.

    `guards` cut the box down to the iterations. A later one is tested only where the earlier
    ones hold, which keeps its dividends as they were.
    """

    def __init__(self, editor: LoopEditor, ops: list[Op]) -> None:
        self._editor, self._ops = editor, ops.copy()
        self.facts = editor.view(ops[0]).outside
        self.boxes: list[Loop] = []
        self.guards: list[list[Constraint]] = []
        self._between: list[Op] = []
        owners = [*[owner for owner, _ in enclosing(ops[-1])[len(enclosing(ops[0])) :]], ops[-1]]
        for owner in owners:
            condition = owner.condition()
            if owner.results and len(owners) > 1:
                raise TransformError(f"{describe_op(owner)} has results; try make_perfect first")
            if is_affine_for(owner):
                editor.attributes.require_rules(owner)
                self._add_box(editor.view(owner))
            elif condition is not None and all(block.is_empty() for block in owner.blocks()[1:]):
                editor.attributes.require_rules(owner)
                self.guards.append(editor.model.constraints(condition))
            else:
                raise TransformError(f"{describe_op(owner)} stands between the loops")
        editor.hoist_operands([part.expr for guard in self.guards for part in guard], ops[0])
        for owner, inner in pairwise(owners):
            self._between += [op for op in owner.entry().statements() if op is not inner]
        for op in self._between:
            if not is_pure(op):
                raise TransformError(
                    f"{describe_op(op)} stands between the loops; try make_perfect"
                )

    def _add_box(self, loop: Loop) -> None:
        lower = [extreme(start, -1, self.boxes) for start in loop.lower]
        upper = [extreme(end, 1, self.boxes) for end in loop.upper]
        self.guards.append(loop.limits())
        step = loop.step
        if step > 1 and mentions(loop.lower, self.boxes):
            if len(loop.lower) > 1:
                raise TransformError("a loop has both a step and several lower bounds that vary")
            gone = loop.variable.minus(loop.lower[0])
            self.guards.append([Constraint(combine(MOD, gone, constant(step)), True)])
            step = 1
        self.boxes.append(
            loop.with_bounds(self.facts.deciding(lower, 1), self.facts.deciding(upper, -1), step)
        )

    def take_inner_loops(self) -> list[_Planned]:
        """Add the loops nested perfectly within the band, so that its guards go inside them too."""
        found: list[_Planned] = []
        while not self._ops[-1].results and (ops := self._ops[-1].entry().statements()):
            *before, inner = ops
            if not is_affine_for(inner) or inner.results:
                break
            loop = self._editor.view(inner)
            made = [
                v for v in self._editor.model.values_in(loop.lower + loop.upper) if v.op is not None
            ]
            if divides(loop.lower + loop.upper) or any(is_within(v, self._ops[0]) for v in made):
                break
            if not all(is_pure(op) and op.has(CONSTANT | AFFINE_OPERANDS) for op in before):
                break
            self._between += before
            self._ops.append(inner)
            found.append((loop, inner.extra_attributes()))
        return found

    def renewed(self, plan: list[_Planned]) -> dict[str, Expr]:
        """Return a new induction variable, of the same name, for each of these loops."""
        editor = self._editor
        return {
            loop.key: editor.model.expr_of(editor.new_variable(loop.value.name)) for loop, _ in plan
        }

    def rebuild(self, plan: list[_Planned], variables: dict[str, Expr]) -> None:
        """Replace the band by new loops. `variables` gives each old variable in terms of theirs."""
        editor, rewriter = self._editor, self._editor.rewriter
        old, body = self._ops[0], self._ops[-1].entry()
        loops = [self._over(loop, variables) for loop, _ in plan]
        nest_names = attributes_in_role(old, AttributeRole.NEST_NAME)
        builder, carried, made = editor.before(old), inits_of(old), list[Op]()
        for loop, (_, attributes) in zip(loops, plan, strict=True):
            builder.location = loop.op.location()
            made.append(editor.new_loop(builder, loop, carried))
            editor.attributes.set(
                made[-1], {k: v for k, v in attributes.items() if nest_names.get(k) != v}
            )
            editor.attributes.drop_claims(made[-1])
            builder, carried = builder.at(made[-1].entry()), tuple(iter_args_of(made[-1]))
        editor.attributes.set(made[0], nest_names)
        for constraints in self._needed(loops, variables):
            made.append(editor.new_guard(builder, constraints, carried))
            builder = builder.at(made[-1].entry())
        for outer, inner in pairwise(made):
            affine.end_with_yield(rewriter, outer.entry(), inner.results)
        for op in self._between:
            builder.insert(op)
        rewriter.move_contents(body, builder.block, None)
        rewriter.replace_values(body.arguments[1:], carried)
        rewriter.replace_op(old, made[0].results)
        for op in reversed(self._between):
            if not any(result.use_count for result in op.results):
                rewriter.erase(op)
        for key, expr in reversed(variables.items()):
            value, top = editor.model.values[key], builder.at(builder.block, builder.block.first)
            if value.use_count:
                rewriter.replace_all_uses(value, editor.value_of(top, expr, value.name))

    def _over(self, loop: Loop, variables: dict[str, Expr]) -> Loop:
        (value,) = self._editor.model.values_in([loop.variable.substitute(variables)])
        lower, upper = (
            [e.substitute(variables) for e in side] for side in (loop.lower, loop.upper)
        )
        return Loop(loop.op, value, lower, upper, loop.step, loop.outside)

    def _needed(self, loops: list[Loop], variables: dict[str, Expr]) -> list[list[Constraint]]:
        facts, found = self.facts, list[list[Constraint]]()
        for loop in loops:
            facts = facts.assuming(loop.condition())
        for guard in self.guards:
            parts = [part.substitute(variables) for part in guard]
            parts = [part for part in parts if not facts.implies(part)]
            facts = facts.assuming(conjunction(parts))
            if found and not divides([part.expr for part in parts]):
                found[-1] += parts
            elif parts:
                found.append(parts)
        return found
