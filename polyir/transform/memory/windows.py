"""The part of an array that one iteration of a loop touches, and the loops that copy it."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Final, NamedTuple

from polyir.affine.conditions import (
    Condition,
    Constraint,
    all_of,
    any_of,
    at_least,
    conjunction,
    conjuncts,
    equal,
    less_than,
)
from polyir.affine.count.counting import disjoint_pieces
from polyir.affine.expr import ZERO, Atom, Expr, constant, from_atom, is_semi_affine, variable
from polyir.affine.quantifiers import exists
from polyir.affine.simplification import simplified
from polyir.analysis.loops.parallelism import alias_doubt, unknown_effects
from polyir.analysis.memory.accesses import Access
from polyir.analysis.memory.aliasing import Aliasing, RootKind, view_of
from polyir.analysis.values.affine_rules import is_valid_symbol
from polyir.analysis.values.facts import Facts
from polyir.analysis.values.integer_model import atoms_of
from polyir.analysis.values.loop_view import Loop, is_affine_for, user_name
from polyir.analysis.values.variables import between
from polyir.dialects.affine import build as affine
from polyir.dialects.directives.loops import name_attribute
from polyir.dialects.directives.storage import is_plain_memory
from polyir.dialects.hcl.marks import has_only_marks, sign_marks_on
from polyir.dialects.memref import build as memref
from polyir.ir.attributes import Attribute
from polyir.ir.core import Application, Op, Value, describe_op
from polyir.ir.editing.builder import OpBuilder
from polyir.ir.nesting import enclosing, is_within
from polyir.ir.traits import BRANCHING, LOAD, STORE
from polyir.ir.types import INDEX_KIND, MEMREF, shaped
from polyir.transform.editor import LoopEditor, bounds_from, extreme, hoist, mentions, runs_before
from polyir.transform.errors import TransformError

MAX_ELEMENTS: Final = 1 << 24
_MAX_PIECES: Final = 64


class WindowAccess(NamedTuple):
    """A load or a store, with the `loops` around it that lie within the window's loop.

    It runs only where `domain` holds; and wherever that holds, if it `is_exact`.
    """

    op: Op
    writes: bool
    subscripts: list[Expr]
    loops: list[Loop]
    domain: Condition
    is_exact: bool


class Window:
    """The smallest box of constant `sizes` that holds what an iteration touches of `array`.

    It starts at `corner`, which may move with the loop. A place in it has an expression for each
    axis of the array, and `place` is one that consists of variables. Raises TransformError unless
    every access to the array's memory in the loop can be sent to a buffer instead.
    """

    def __init__(self, editor: LoopEditor, aliasing: Aliasing, array: Value, op: Op) -> None:
        self._editor, self.loop = editor, editor.view(op)
        self.name = user_name(array.name).replace("%", "v")
        self._is_local = aliasing.root_of(array).kind is RootKind.LOCAL
        accesses = _accesses(editor, aliasing, array, op)
        self.array = accesses[0].op.operands[accesses[0].writes]
        hoist(editor.rewriter, self.array, op)
        self.touches = [each for access in accesses if (each := self._touch(access.op)) is not None]
        if not self.touches:
            raise TransformError(f"the loop does not touch {array.name}")
        spans = [self._span(axis) for axis in range(len(array.type.shape or ()))]
        self.corner, self.sizes = [span[0] for span in spans], [span[1] for span in spans]
        if math.prod(self.sizes) > MAX_ELEMENTS:
            raise TransformError(f"the buffer would have over {MAX_ELEMENTS:,} elements")
        self.axes = [axis for axis, size in enumerate(self.sizes) if size > 1]
        self.place = [variable(f"@{k}") if k in self.axes else ZERO for k in range(len(spans))]
        self._marks: dict[str, Attribute] = sign_marks_on(accesses[0].op) | sign_marks_on(array.op)
        self._buffer: Value | None = None

    def _is_given(self, atom: Atom, loops: list[Loop]) -> bool:
        """Return whether an atom is affine in the loops' variables and what is fixed outside."""
        if atom.operands:
            return not is_semi_affine(atom)
        if any(atom.key == loop.key for loop in [*self.loop.around, *loops]):
            return True
        value = self._editor.model.values[atom.key]
        is_index = value.type.kind == INDEX_KIND
        return is_index and not is_within(value, self.loop.op) and is_valid_symbol(value)

    def _touch(self, op: Op) -> WindowAccess | None:
        editor, loops, parts, is_exact = self._editor, list[Loop](), list[Condition](), True
        facts = self.loop.inside
        for owner, region in enclosing(op)[len(enclosing(self.loop.op)) + 1 :]:
            if is_affine_for(owner):
                loops.append(editor.view(owner))
                parts += conjuncts(loops[-1].condition())
            elif owner.has(BRANCHING):
                condition = facts.condition_of(owner)
                parts += conjuncts(condition.negated() if region else condition)
            else:
                is_exact = False
        known = [p for p in parts if all(self._is_given(a, loops) for a in p.all_atoms().values())]
        if facts.excludes(all_of(known)):
            return None
        subscript = element_subscript(op)
        assert subscript is not None
        subscripts = editor.model.results(subscript)
        if not all(self._is_given(atom, loops) for atom in atoms_of(subscripts).values()):
            raise TransformError(f"a subscript of {describe_op(op)} is not affine")
        is_exact = is_exact and len(known) == len(parts)
        if not is_exact:  # A copy must then stay within bounds by itself, and read nothing unset.
            shape = self.array.type.shape or ()
            if op.has(STORE) or self._is_local or min(shape, default=0) < 0:
                raise TransformError(f"when {describe_op(op)} runs is not affine")
            for index, size in zip(subscripts, shape, strict=True):
                known += [at_least(index, ZERO), less_than(index, constant(size))]
            if facts.excludes(all_of(known)):
                return None
        return WindowAccess(op, op.has(STORE), subscripts, loops, all_of(known), is_exact)

    def _span(self, axis: int) -> tuple[Expr, int]:
        """Return where the window starts on an axis, and its size there."""
        starts: list[Expr] = []
        for touch in self.touches:
            index, outer = touch.subscripts[axis], ZERO
            for atom, factor in zip(index.atoms, index.coefficients, strict=True):
                if not mentions([from_atom(atom)], touch.loops):
                    outer = outer.plus(from_atom(atom), factor)
            starts.append(outer)
            with suppress(TransformError):
                least = extreme(index, -1, touch.loops)
                if all(self._is_given(atom, []) for atom in atoms_of([least]).values()):
                    starts.append(least.shifted(-least.constant))
        spans: list[tuple[Expr, int]] = []
        for start in dict.fromkeys([*starts, ZERO]):
            self.loop.inside.solver.restart_clock()
            gaps = [(each.subscripts[axis].minus(start), each.domain) for each in self.touches]
            ends = [end for gap in dict.fromkeys(gaps) for end in self.loop.inside.extent(*gap)]
            known = [end for end in ends if end is not None]
            if len(known) == len(ends):
                spans.append((start.shifted(min(known)), max(known) - min(known) + 1))
        if not spans:
            raise TransformError(
                f"an iteration touches a stretch of {self.array.name} that has no constant bound"
            )
        return min(spans, key=lambda span: span[1])

    def element(self, place: list[Expr]) -> list[Expr]:
        """Return the array's subscripts at a place in the window."""
        return [start.plus(offset) for start, offset in zip(self.corner, place, strict=True)]

    def _instances(
        self, touch: WindowAccess, mark: str, varies: bool
    ) -> tuple[dict[str, Expr], Condition]:
        """Return new variables for the loops of a touch, and when it is then at `place`.

        If the window's loop `varies`, any of its iterations counts.
        """
        loops = [self.loop, *touch.loops] if varies else touch.loops
        names = {loop.key: variable(loop.key + mark) for loop in loops}
        domain = all_of([self.loop.condition(), touch.domain]) if varies else touch.domain
        pairs = zip(touch.subscripts, self.element(self.place), strict=True)
        hits = [equal(index.substitute(names), wanted) for index, wanted in pairs]
        return names, all_of([domain.substitute(names), *hits])

    def touched(self, touches: list[WindowAccess], *, ever: bool = False) -> Condition:
        """Return when a touch is at `place`: in this iteration, or `ever` in the loop."""
        found = [self._instances(touch, "'", ever) for touch in touches]
        return any_of(list(dict.fromkeys([_for_some(*each) for each in found])))

    def in_bounds(self) -> Condition:
        """Return when the array has the element at `place`. Its sizes must be static."""
        pairs = zip(self.element(self.place), self.array.type.shape or (), strict=True)
        return all_of([between(index, (0, size - 1)) for index, size in pairs])

    def is_ragged(self, wanted: Condition, spans: dict[int, range], facts: Facts) -> bool:
        """Return whether it takes several guards to pick the `wanted` places within `spans`."""
        for axis in self.axes:
            span = spans.get(axis, range(self.sizes[axis]))
            facts = facts.assuming(between(self.place[axis], (span.start, span.stop - 1)))
        return len(_pieces(wanted, facts)) > 1

    def reads_earlier_contents(self) -> bool:
        """Return whether some iteration reads an element before it writes it."""
        return bool(_pieces(self.live_in(), self.loop.inside))

    def live_in(self) -> Condition:
        """Return when the iteration reads the element at `place` before it writes it."""
        found: list[Condition] = []
        for read in [each for each in self.touches if not each.writes]:
            names, reads = self._instances(read, "'", False)
            parts = [reads]
            for write in [each for each in self.touches if each.writes]:
                others, writes = self._instances(write, "''", False)
                is_above = self.touches.index(write) < self.touches.index(read)
                counters = [(others[key], names[key]) for key in names if key in others]
                sooner = runs_before(counters, is_above)
                parts.append(_for_some(others, all_of([writes, sooner])).negated())
            found.append(_for_some(names, all_of(parts)))
        return any_of(list(dict.fromkeys(found)))

    def allocate(self, builder: OpBuilder, name: str) -> Value:
        """Insert the buffer, without the axes of one element, and send the touches to it."""
        assert self.array.type.element is not None
        shape = tuple([self.sizes[axis] for axis in self.axes]) or (1,)
        type_ = shaped(MEMREF, shape, self.array.type.element)
        self._buffer = memref.alloca(builder, type_, self._marks, "%" + name)
        for touch in self.touches:
            place = [a.minus(b) for a, b in zip(touch.subscripts, self.corner, strict=True)]
            self._editor.redirect(touch.op, *self.in_buffer(place))
        return self._buffer

    def in_buffer(self, place: list[Expr]) -> tuple[Value, list[Expr]]:
        """Return the buffer, and its subscripts at a place."""
        assert self._buffer is not None
        return self._buffer, [place[axis] for axis in self.axes] or [ZERO]

    def in_array(self, place: list[Expr]) -> tuple[Value, list[Expr]]:
        """Return the array, and its subscripts at a place."""
        return self.array, self.element(place)

    def copy(
        self, builder: OpBuilder, source: tuple[Value, list[Expr]], target: tuple[Value, list[Expr]]
    ) -> None:
        """Insert the copy of one element."""
        editor, marks = self._editor, self._marks
        value = affine.load(builder, source[0], editor.map(source[1]), marks, "%copied")
        affine.store(builder, value, target[0], editor.map(target[1]), marks)

    def scan(
        self, spot: Spot, spans: dict[int, range], wanted: Condition, name: str, *, tight: bool
    ) -> Iterator[Spot]:
        """Insert loops over some axes, and yield each place in them where `wanted` holds.

        The loops are called after `name`. Unless `tight`, they keep the constant bounds of
        `spans`, so that they can be unrolled, and guards do the rest.
        """
        facts, place = spot.facts, spot.place.copy()
        for axis, span in spans.items():
            place[axis] = self.place[axis] if len(span) > 1 else constant(span.start)
            ends = [at_least(place[axis], constant(span.start))]
            facts = facts.assuming(all_of([*ends, less_than(place[axis], constant(span.stop))]))
        names = {self.place[axis].atoms[0].key: place[axis] for axis in self.axes}
        pieces = _pieces(wanted.substitute(names), facts)
        spans = {axis: span for axis, span in spans.items() if len(span) > 1}
        spot = spot._replace(place=place)
        for group in [[piece] for piece in pieces] if tight or not pieces else [pieces]:
            inner, names = spot, {}
            for depth, (axis, span) in enumerate(spans.items()):
                later = [self.place[each].atoms[0].key for each in list(spans)[depth + 1 :]]
                limits = [part.substitute(names).expr for part in group[0]] if tight else []
                limits = [e for e in limits if atoms_of([e]).keys().isdisjoint(later)]
                inner = self._enter(inner, axis, span, limits, name)
                names[self.place[axis].atoms[0].key] = inner.place[axis]
            for piece in group:
                parts = [part.substitute(names) for part in piece]
                parts = [part for part in parts if not inner.facts.implies(part)]
                if parts:
                    guard = self._editor.new_guard(inner.builder, parts)
                    facts = inner.facts.assuming(conjunction(parts))
                    yield Spot(inner.builder.at(guard.entry()), facts, inner.place)
                    if piece is not group[-1]:  # In an `else`, the next one can share a port.
                        rest = self._editor.rewriter.ensure_body(guard, 1)
                        inner = inner._replace(builder=inner.builder.at(rest, rest.terminator()))
                else:
                    yield inner

    def _enter(self, spot: Spot, axis: int, span: range, limits: list[Expr], name: str) -> Spot:
        """Insert a loop over one axis. Each of `limits` is never negative where it is needed."""
        editor, (starts, ends) = self._editor, bounds_from(limits, self.place[axis])
        lower, upper = [constant(span.start), *starts], [constant(span.stop), *ends]
        lower, upper = spot.facts.deciding(lower, 1), spot.facts.deciding(upper, -1)
        name = editor.attributes.fresh_name(name)
        loop = Loop(self.loop.op, editor.new_variable(name), lower, upper, 1, spot.facts)
        made = editor.new_loop(spot.builder, loop)
        editor.attributes.set(made, name_attribute(name))
        place = [loop.variable if k == axis else each for k, each in enumerate(spot.place)]
        return Spot(spot.builder.at(made.entry()), loop.inside, place)


class Spot(NamedTuple):
    """An insertion point, the facts there, and the place in a window that it is for."""

    builder: OpBuilder
    facts: Facts
    place: list[Expr]


def _for_some(names: dict[str, Expr], body: Condition) -> Condition:
    return exists([each.atoms[0].key for each in names.values()], body)


def _pieces(wanted: Condition, facts: Facts) -> list[list[Constraint]]:
    """Return disjoint conjunctions whose union agrees with `wanted` wherever the facts hold."""
    facts.solver.restart_clock()
    given = all_of(facts.conditions)
    names = list(dict.fromkeys(given.variables() + wanted.variables()))
    found: list[list[Constraint]] = []
    for piece in disjoint_pieces([simplified(wanted, given, names, facts.solver)], facts.solver):
        if not facts.excludes(conjunction(piece)):
            found.append(piece[::-1])
        if len(found) > _MAX_PIECES:
            raise TransformError(f"the elements to copy fall into over {_MAX_PIECES} pieces")
    return found


def _accesses(editor: LoopEditor, aliasing: Aliasing, array: Value, op: Op) -> list[Access]:
    """Return the accesses to the array in a loop, if nothing else there can meet them."""
    nest, root = editor.nest(aliasing), aliasing.root_of(array)
    loop = nest.loop_of(op)
    for blocker in nest.blockers_in(loop):
        raise TransformError(unknown_effects(blocker))
    own = [each for each in nest.accesses_in(loop) if each.root is root]
    if not own:
        raise TransformError(f"the loop does not touch {array.name}")
    if root.value is not None and is_within(root.value, op):
        raise TransformError(f"{array.name} exists only within the loop")
    if not is_plain_memory(array):
        raise TransformError(f"{array.name} is a stream, or lies in an unknown memory space")
    for each in own:
        effect = each.effect
        view = None if effect is None else view_of(effect.memref)
        is_global = view is not None and view.source is None and view_of(array) is not None
        is_whole = effect is not None and (effect.memref is array or is_global)
        if not is_whole or effect is None or element_subscript(each.op) is None:
            raise TransformError(f"{describe_op(each.op)} is no plain access to {array.name}")
        if effect.memref.type != array.type or array.type.layout is not None:
            raise TransformError(f"{array.name} has a layout, which may give one element two names")
    is_written = any(each.writes for each in own)
    for each in nest.accesses_in(loop):
        if each.root is not root and (is_written or each.writes):
            if not aliasing.are_separate(root, each.root):
                raise TransformError(alias_doubt(root, each.root))
    return own


def element_subscript(op: Op) -> Application | None:
    """Return the subscript of `op`, if it is a load or a store of one element, and no more."""
    is_plain = op.has(LOAD | STORE) and op.definition.vector_form and has_only_marks(op)
    effects = op.effects() if is_plain else None
    return effects[0].subscript if effects else None
