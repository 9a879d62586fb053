"""Which elements an access touches, in terms that two accesses to one array can share."""

from __future__ import annotations

from typing import Final

from polyir.affine.conditions import Condition, equal, less_than
from polyir.affine.expr import ZERO, Expr
from polyir.analysis.memory.aliasing import view_of
from polyir.analysis.values.integer_model import IntegerModel
from polyir.ir.attributes import identity_map
from polyir.ir.core import Effect, Value
from polyir.ir.types import FLOAT, INDEX_KIND, INTEGER, MEMREF, Type
from polyir.support.errors import LimitError

_MAX_VIEWS: Final = 16


class Location:
    """`lanes` elements from `indices` of `base`, which is as near the root as we can get.

    `origin` is the value from whose base address `base` counts its offset.
    """

    __slots__ = ("base", "indices", "lanes", "origin")

    def __init__(self, base: Value, indices: list[Expr], lanes: int) -> None:
        self.base = base
        self.indices = indices
        self.lanes = lanes
        self.origin: Value | str = _origin(base)


def locate(effect: Effect, model: IntegerModel) -> Location | None:
    """None if any element may be touched."""
    memref = effect.memref
    if effect.subscript is None or (effect.lanes > 1 and not _packs_like_a_vector(memref.type)):
        return None
    try:
        return _through_views(memref, model.results(effect.subscript), effect.lanes, model)
    except LimitError:
        return None


def _through_views(memref: Value, indices: list[Expr], lanes: int, model: IntegerModel) -> Location:
    for _ in range(_MAX_VIEWS):
        view = view_of(memref)
        if view is None or view.source is None or view.subscript is None:
            break
        symbols = [model.expr_of(value) for value in view.subscript.operands]
        arguments = view.subscript.attribute.bind(indices + symbols)
        indices = [result.substitute(arguments) for result in view.subscript.attribute.results]
        memref = view.source
    return Location(memref, indices, lanes)


def overlap(first: Location, second: Location) -> list[Condition]:
    """Conditions that hold if they share an element; none if they cannot be compared."""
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
    for _ in range(_MAX_VIEWS):
        view = view_of(memref)
        if view is not None and view.source is None:
            return view.symbol
        if view is None or view.source is None or not view.keeps_base:
            break
        memref = view.source
    return memref


def _position(location: Location) -> list[Expr] | None:
    """The indices after the layout, which may send several to one place."""
    type_ = location.base.type
    if type_.kind != MEMREF or len(type_.shape or ()) != len(location.indices):
        return None
    if type_.layout is None:
        return location.indices
    if type_.layout.results is None:
        return None
    arguments = identity_map(len(location.indices)).bind(location.indices)
    try:
        return [result.substitute(arguments) for result in type_.layout.results]
    except LimitError:
        return None


def _address(location: Location) -> Expr | None:
    position, type_ = _position(location), location.base.type
    if position is None or type_.layout is not None:
        return position[0] if position is not None and len(position) == 1 else None
    address = ZERO
    for axis, size in enumerate(type_.shape or ()):
        if axis and size < 0:
            return None
        address = address.scaled(size).plus(position[axis])
    return address


def _packs_like_a_vector(memref: Type) -> bool:
    """Vectors are bit-packed and memrefs are not, so they agree only at whole machine sizes."""
    element = memref.element
    if element is None or not element.kind & (INTEGER | FLOAT | INDEX_KIND):
        return False
    return element.width in (8, 16, 32, 64) and not element.key.startswith("tf")
