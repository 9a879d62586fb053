"""The access: what one op reads or writes of one array, and whether two such can overlap."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from polyir.affine.conditions import Condition, Constraint, equal, less_than
from polyir.affine.expr import Expr
from polyir.analysis.memory.aliasing import Root, view_of
from polyir.analysis.memory.sizes import applied, row_major_address
from polyir.analysis.values.facts import Facts
from polyir.analysis.values.integer_model import IntegerModel
from polyir.ir.attributes import identity_map
from polyir.ir.core import Effect, Op, Value
from polyir.ir.types import MEMREF, is_queue, packs_like_a_vector, stream_in
from polyir.support.errors import LimitError

if TYPE_CHECKING:
    from polyir.analysis.values.loop_view import Loop

_MAX_VIEWS: Final = 16


class Elements:
    """Some adjacent elements: `lanes` of them, from `indices` of `base`.

    `base` is as near the root as views let us get. `origin` is the value or the global from whose
    base address it counts its offset.
    """

    __slots__ = ("base", "indices", "lanes", "origin")

    def __init__(self, base: Value, indices: list[Expr], lanes: int) -> None:
        self.base, self.indices, self.lanes = base, indices, lanes
        self.origin: Value | str = _origin(base)


class Access:
    """A read or a write of the array `root`, which `op` makes whenever `facts` hold.

    `subscripts` index the memref that the op names, and `elements` are those after looking
    through views. They are None if any element may be touched, as by a call, which has no `effect`.
    """

    def __init__(
        self, op: Op, writes: bool, root: Root, effect: Effect | None, facts: Facts
    ) -> None:
        self.op, self.writes, self.root, self.effect, self.facts = op, writes, root, effect, facts
        self.subscripts: list[Expr] | None = None
        self.elements: Elements | None = None
        if effect is not None and effect.subscript is not None:
            try:
                self._locate(effect, facts.model.results(effect.subscript))
            except LimitError:
                self.elements = None

        # A `Nest` fills these in. Accesses of one `stretch` have no loop's start or end between
        # them, and the `irregular` ops around one run their regions an unknown number of times.
        self.loops: tuple[Loop, ...] = ()
        self.irregular: tuple[Op, ...] = ()
        self.position = self.stretch = 0

    def _locate(self, effect: Effect, subscripts: list[Expr]) -> None:
        self.subscripts, element = subscripts, effect.memref.type.element
        if effect.lanes == 1 or (element is not None and packs_like_a_vector(element)):
            self.elements = through_views(effect.memref, subscripts, effect.lanes, self.facts.model)

    def is_queued(self) -> bool:
        """Return whether it may push or pop a FIFO, which ignores subscripts."""
        return any(is_queue(value.type) for value in self.op.operands)


def overlap(first: Access, second: Access, renaming: dict[str, Expr]) -> list[Condition] | None:
    """Return conditions that hold if the accesses share an element, or None if they never do.

    `renaming` applies to the variables of `second`. There are no conditions if the two cannot be
    compared.
    """
    one, other = first.elements, second.elements
    if first.root is not second.root or one is None or other is None:
        return []
    if renaming:
        other = Elements(
            other.base, [each.substitute(renaming) for each in other.indices], other.lanes
        )
    found = _meeting(one, other)
    for condition in found:
        if (
            isinstance(condition, Constraint)
            and not condition.expr.atoms
            and not condition.holds_at({})
        ):
            return None
    return found


def through_views(memref: Value, indices: list[Expr], lanes: int, model: IntegerModel) -> Elements:
    """Return some elements of `memref` as elements of the memref that is nearest to its root."""
    for _ in range(_MAX_VIEWS):
        view = view_of(memref)
        if view is None or view.source is None or view.subscript is None:
            break
        indices = applied(view.subscript, indices, model)
        memref = view.source
    return Elements(memref, indices, lanes)


def _meeting(first: Elements, second: Elements) -> list[Condition]:
    if first.base is second.base and first.lanes == second.lanes == 1:
        one, other = _position(first), _position(second)
        if one is not None and other is not None:
            return [equal(one[axis], other[axis]) for axis in range(len(one))]
    if first.origin == second.origin:
        start, other_start = _address(first), _address(second)
        if start is not None and other_start is not None:
            return [
                less_than(start, other_start.shifted(second.lanes)),
                less_than(other_start, start.shifted(first.lanes)),
            ]
    return []


def _origin(memref: Value) -> Value | str:
    base = base_of(memref)
    view = view_of(base)
    return view.symbol if view is not None and view.source is None else base


def base_of(memref: Value) -> Value:
    """Return the memref from whose base address `memref` counts its offset."""
    for _ in range(_MAX_VIEWS):
        view = view_of(memref)
        if view is None or view.source is None or not view.keeps_base:
            break
        memref = view.source
    return memref


def _position(elements: Elements) -> list[Expr] | None:
    """Return the indices after the layout, which may send several to one place."""
    type_ = elements.base.type
    is_array = type_.kind == MEMREF or stream_in(type_) is not None
    if not is_array or len(type_.shape or ()) != len(elements.indices):
        return None
    if type_.layout is None:
        return elements.indices
    if type_.layout.results is None:
        return None
    arguments = identity_map(len(elements.indices)).bind(elements.indices)
    try:
        return [result.substitute(arguments) for result in type_.layout.results]
    except LimitError:
        return None


def _address(elements: Elements) -> Expr | None:
    position, type_ = _position(elements), elements.base.type
    if position is None or type_.layout is not None:
        return position[0] if position is not None and len(position) == 1 else None
    inner = (type_.shape or ())[1:]
    return row_major_address(position, inner) if min(inner, default=0) >= 0 else None
