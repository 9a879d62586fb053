"""Whether an access stays inside its memref, and inside the array under that one's views."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

from polyir.affine.conditions import Condition, Constraint, all_of, any_of
from polyir.affine.integer_set import IntegerSet
from polyir.affine.solve.solver import Point
from polyir.analysis.loops.calls import CallTransfer
from polyir.analysis.loops.dependences import describe_iteration, irregularity
from polyir.analysis.loops.nest import Nest
from polyir.analysis.loops.plain_bounds import is_plainly_inside
from polyir.analysis.loops.poison import Poisons
from polyir.analysis.loops.preconditions import Preconditions
from polyir.analysis.memory.accesses import Access
from polyir.analysis.memory.aliasing import Root, RootKind, view_of
from polyir.analysis.memory.reach import Descent, Reach
from polyir.ir.core import EffectKind, Op, Value, describe_op
from polyir.ir.nesting import root_of, scope_of
from polyir.ir.symbols import callee_name
from polyir.ir.traits import CALL, LOAD, OPAQUE_OP, STORE
from polyir.ir.types import MEMREF, OPAQUE, UNKNOWN
from polyir.support.errors import LimitError, UndecidedError
from polyir.support.runtime import check_deadline

_MAX_CALL_DEPTH = 32
_MAX_LANES = 64
_MAX_CALLS = 256  # So many calls are examined for one access.


class Bounds(NamedTuple):
    """Whether an access stays in its array. `in_bounds` is None if unknown or conditional."""

    in_bounds: bool | None
    reason: str = ""
    witness: dict[str, int] | None = None
    precondition: IntegerSet | None = None


_IN_BOUNDS = Bounds(True)


class _Frame(NamedTuple):
    """The variables of a function at a failure, and the call that it was entered by, if one is."""

    nest: Nest
    point: Point
    call: Op | None


class BoundsChecker:
    """Checks the accesses of one function. The checkers of a file's functions share `peers`."""

    def __init__(self, nest: Nest, peers: dict[Op, BoundsChecker]) -> None:
        self._nest, self._peers = nest, peers
        peers[nest.function] = self
        self._doubts: dict[Root, str] = {}
        self._poisons = Poisons(nest)
        self._preconditions = Preconditions(nest)
        self._calls_left = 0

    def check(self, access: Access) -> Bounds:
        """Return whether `access` stays in its array, with a witness or a precondition if not.

        The caller sets the solver's deadline.
        """
        try:
            return self._check(access)
        except (UndecidedError, LimitError) as error:
            return Bounds(None, str(error))

    def _check(self, access: Access) -> Bounds:
        nest, indices, effect = self._nest, access.subscripts, access.effect
        if effect is not None and effect.may_overrun:
            return Bounds(None, f"polyir does not follow the subscripts of this {access.op.name}")
        if effect is not None and effect.subscript is None and not access.op.has(LOAD | STORE):
            if self._is_whole(effect.memref, access.op, 0):
                return Bounds(True)
            return Bounds(None, f"{effect.memref.name} may reach beyond the array under it")
        if indices is None or effect is None or len(effect.memref.type.shape or ()) != len(indices):
            return Bounds(None, "its subscripts or its array's shape are not known")
        used = [effect.memref, *(effect.subscript.operands if effect.subscript else ())]
        overflows = self._poisons.overflows(access.op, access.facts, used)
        if not overflows and is_plainly_inside(nest, access):
            return self._inside(access.root)
        descent = Descent(nest.model, nest.sizes)
        reaches = descent.reaches(effect.memref, indices)
        if effect.lanes > 1 and indices:
            # Under several views, the lanes may lie in different rows.
            first = 1 if len(reaches) > 2 else effect.lanes - 1
            if effect.lanes - first > _MAX_LANES:
                raise LimitError("it has too many lanes to follow through its views")
            for lane in range(first, effect.lanes):
                shifted = [*indices[:-1], indices[-1].shifted(lane)]
                reaches += descent.reaches(effect.memref, shifted)
        outside = any_of([each.outside for each in reaches if each.is_exact])
        sound = [each.condition.negated() for each in overflows]
        point = access.facts.point_where(all_of([outside, *sound]))

        vague = [each.outside for each in reaches if not each.is_exact]
        doubt = descent.doubt
        if vague and access.facts.point_where(all_of([*descent.ranges, any_of(vague)])) is not None:
            doubt = f"{effect.memref.name} may reach beyond the array under it"
        # A precondition speaks of the arguments, whatever the callers in this file pass.
        is_followed = not doubt and (
            access.root.kind == RootKind.PARAMETER or not self._doubt_about(access.root)
        )
        if point is None and not overflows:
            return Bounds(None, doubt) if doubt else self._inside(access.root)
        if point is not None and access.irregular:
            return Bounds(None, irregularity(access.irregular[-1]))
        failing = all_of([*access.facts.conditions[len(nest.top.conditions) :], outside])
        if point is not None and not nest.is_affine([failing]):
            return Bounds(None, "it, or a condition around it, is not affine")

        if point is not None and (exactness := nest.model.exactness([failing])):
            point = access.facts.point_where(all_of([outside, *sound, *exactness]))
            if point is None:
                return Bounds(None, "its arithmetic wraps too often to be followed")
            sound += exactness

        witness = None if point is None else nest.iteration(access, point)
        if point is None:
            reason = f"{describe_op(overflows[0].op)} may overflow, and then gives poison"
        else:
            at = f" at {describe_iteration(witness)}" if witness else ""
            reason = f"it touches {_first_outside(reaches, point)}{at}"
            if not self._preconditions.can_avoid(all_of([failing, *sound])):
                return Bounds(False, reason, witness)
        if is_followed and not overflows:
            self._calls_left = _MAX_CALLS
            if (
                verdict := self._for_callers(access, all_of([failing, *sound]), reaches)
            ) is not None:
                return verdict
        failing = any_of([failing, *[each.condition for each in overflows]])
        is_followed = is_followed and nest.is_affine([failing])
        safe = self._preconditions.avoiding(failing) if is_followed else None
        if safe is None:
            return Bounds(None, reason, witness)
        return Bounds(None, f"in bounds only if {safe}; {reason}", witness, safe)

    def _inside(self, root: Root) -> Bounds:
        """Return the verdict on an access that stays inside the array `root`."""
        doubt = self._doubt_about(root)
        return Bounds(None, doubt) if doubt else _IN_BOUNDS

    def _for_callers(
        self, access: Access, failing: Condition, reaches: list[Reach]
    ) -> Bounds | None:
        """Return the verdict on an access that depends on arguments, if the calls settle it."""
        found = self._failing_call(self, failing, (self._nest.function,))
        if found is None:
            return None
        if not found:
            return self._inside(access.root)
        witness, own = dict[str, int](), self._nest.iteration(access, found[0].point)
        reason = f"it touches {_first_outside(reaches, found[0].point)}"
        reason += f" at {describe_iteration(own)}" if own else ""
        for frame, callee in zip(found[1:], found, strict=False):
            assert callee.call is not None
            there = frame.nest.iteration(frame.nest.calls[callee.call], frame.point)
            reason += f", from {describe_op(callee.call)}"
            reason += f" at {describe_iteration(there)}" if there else ""
            witness |= {name: value for name, value in there.items() if name not in witness}
        return Bounds(False, reason, witness | own)

    def _failing_call(
        self, checker: BoundsChecker, failing: Condition, stack: tuple[Op, ...]
    ) -> list[_Frame] | None:
        """Return calls that certainly make `failing` true in a function, from that one outwards.

        The list is empty if no call can, and the answer is None if that is unknown.
        """
        nest, symbols = checker._nest, self._nest.aliasing.symbols
        calls = symbols.callers(nest.function) if symbols.is_internal(nest.function) else None
        is_safe = bool(calls) and len(stack) < _MAX_CALL_DEPTH
        for call in calls or () if is_safe else ():
            check_deadline(nest.solver.deadline)
            peer, self._calls_left = self._peers.get(scope_of(call)), self._calls_left - 1
            if peer is None or peer._nest.function in stack or self._calls_left < 0:
                is_safe = False
                continue
            outer, place = peer._nest, peer._nest.calls[call]
            transfer = CallTransfer(nest, outer, call)
            there = all_of(transfer.conditions([failing]))
            if peer._poisons.overflows(call, place.facts, list(call.operands)):
                is_safe = False
                continue
            if place.facts.point_where(all_of([there, *place.checked])) is None:
                continue
            there = all_of([*place.facts.conditions[len(outer.top.conditions) :], there])
            is_sure = not place.irregular and outer.is_affine([there])
            is_sure = is_sure and not outer.model.exactness([there])
            if is_sure and not peer._preconditions.can_avoid(there):
                point = outer.top.point_where(there)
                frames = None if point is None else [_Frame(outer, point, None)]
            else:
                frames = self._failing_call(peer, there, (*stack, outer.function))
            if frames and is_sure:
                return [_Frame(nest, transfer.point_in_callee(frames[0].point), call), *frames]
            is_safe = is_safe and frames == []
        return [] if is_safe else None

    def _doubt_about(self, root: Root, depth: int = 0) -> str:
        """Return why `root` might itself be a view that is larger than the array under it."""
        if root not in self._doubts:
            self._doubts[root] = ""  # A recursive call will find this.
            try:
                if root.kind == RootKind.PARAMETER:
                    self._doubts[root] = self._doubt_from_callers(root, depth)
                elif root.kind == RootKind.ANYTHING and self._may_come_from_view(root, depth):
                    self._doubts[root] = f"which array {root.name} is a view of is not known"
            except (UndecidedError, LimitError) as error:
                self._doubts[root] = str(error)
        return self._doubts[root]

    def _may_come_from_view(self, root: Root, depth: int) -> bool:
        value = root.value
        owner = None if value is None else value.op or value.parent_op()
        if value is None or owner is None:
            return True
        if owner.has(OPAQUE_OP):
            return _may_hide_a_view(owner)
        symbols = self._nest.aliasing.symbols
        callee = symbols.find(callee_name(owner), owner) if owner.has(CALL) else None
        if callee is None or callee not in self._peers or len(callee.blocks()) > 1:
            return self._file_has_views
        end, position = callee.entry().terminator(), owner.results.index(value)
        return end is None or not self._peers[callee]._is_whole(end.operands[position], end, depth)

    @cached_property
    def _file_has_views(self) -> bool:
        for op in root_of(self._nest.function).walk():
            for value in op.results:
                if value.type.kind == MEMREF or value.type is UNKNOWN:
                    view = view_of(value)
                    if _may_hide_a_view(op) or (view is not None and view.source is not None):
                        return True
        return False

    def _doubt_from_callers(self, root: Root, depth: int) -> str:
        calls = self._nest.aliasing.symbols.callers(self._nest.function)
        if calls is None and self._file_has_views:
            return f"not all calls are known, and one may pass a view as {root.name}"
        for call in calls or ():
            peer, given = self._peers.get(scope_of(call)), call.operands[root.index]
            if peer is None or not peer._is_whole(given, call, depth):
                return f"{describe_op(call)} passes {given.name}, which may reach beyond its array"
        return ""

    def _is_whole(self, memref: Value, user: Op, depth: int) -> bool:
        """Return whether every element of `memref` lies in the array under it, at `user`."""
        nest = self._nest
        if depth >= _MAX_CALL_DEPTH:
            return False
        if view_of(memref) is not None:
            facts, descent = nest.top.at(user), Descent(nest.model, nest.sizes)
            reaches = descent.reaches(memref, [descent.anywhere(n) for n in nest.sizes.of(memref)])
            outside = all_of([*descent.ranges, any_of([each.outside for each in reaches])])
            if descent.doubt or facts.point_where(outside) is not None:
                return False
            if self._poisons.overflows(user, facts, [memref]):
                return False
        return not self._doubt_about(nest.aliasing.root_of(memref), depth + 1)


def may_stray(access: Access) -> bool:
    """Return whether an access has bounds to check: it has subscripts, or takes a whole view."""
    effect = access.effect
    if effect is None or effect.kind is EffectKind.FREE:
        return False
    if effect.memref.type.item is not None:  # A single stream has no bounds.
        return False
    if effect.subscript is not None or effect.may_overrun or access.op.has(LOAD | STORE):
        return True
    view = view_of(effect.memref) if effect.memref.type.kind == MEMREF else None
    return view is not None and view.source is not None


def _may_hide_a_view(op: Op) -> bool:
    """Return whether `op` is opaque, and can get at memory of which it might give a view."""
    takes_memory = any(value.type.kind & (MEMREF | OPAQUE) for value in op.operands)
    return op.has(OPAQUE_OP) and (takes_memory or bool(op.regions))


def _first_outside(reaches: list[Reach], point: Point) -> str:
    """Return the outermost element that does not exist at `point`, such as `%a[16]`."""
    exact = [each for each in reaches if each.is_exact]
    parts: list[Condition] = [Constraint(index, False) for each in exact for index in each.indices]
    parts += [each.outside for each in exact]
    full = {key: 0 for part in parts for key in part.variables()} | point
    reach = next((each for each in exact if each.outside.holds_at(full)), exact[0])
    return f"{reach.memref.name}{[index.value_at(full) for index in reach.indices]}"
