"""Which element an access reaches in each memref under its views, down to the array itself."""

from __future__ import annotations

from typing import NamedTuple

from polyir.affine.conditions import Condition, any_of, at_least, less_than
from polyir.affine.expr import FLOORDIV, MOD, PRODUCT, ZERO, Expr, combine, constant
from polyir.analysis.memory.accesses import base_of
from polyir.analysis.memory.aliasing import before_cast, geometry_of, is_allocated, view_of
from polyir.analysis.memory.sizes import Sizes, applied
from polyir.analysis.values.integer_model import IntegerModel
from polyir.analysis.values.to_affine_map import is_linear
from polyir.ir.core import Addressing, Value, ViewGeometry, describe_op
from polyir.ir.nesting import as_parameter
from polyir.ir.types import INDEX, packs_like_a_vector
from polyir.support.errors import UndecidedError

_MAX_VIEWS = 64


class Reach(NamedTuple):
    """The element `indices` of `memref`, and the condition under which there is no such one.

    Unless it `is_exact`, some indices are variables that stand for any place on their axes.
    """

    memref: Value
    indices: list[Expr]
    outside: Condition
    is_exact: bool


class Descent:
    """Follows one element through views. `doubt` tells of a view that hides its place."""

    def __init__(self, model: IntegerModel, sizes: Sizes) -> None:
        self._model, self._sizes = model, sizes
        self.ranges: list[Condition] = []  # These bound the variables that stand for any place.
        self.doubt = ""

    def anywhere(self, size: Expr) -> Expr:
        """Return a new variable that lies from 0 to below `size`."""
        place = self._model.variable(Value("%place", INDEX))
        self.ranges += [at_least(place, ZERO), less_than(place, size)]
        return place

    def reaches(self, memref: Value, indices: list[Expr]) -> list[Reach]:
        """Return the element in `memref`, and then in each memref under it, as far as is known."""
        found: list[Reach] = []
        try:
            self._descend(memref, indices, found)
        except UndecidedError as error:
            self.doubt = str(error)
        return found

    def _descend(self, memref: Value, indices: list[Expr], found: list[Reach]) -> None:
        is_exact = True
        while len(found) < _MAX_VIEWS:
            sizes = self._sizes.of(memref)
            if memref.type.shape is None or len(sizes) != len(indices):
                raise UndecidedError(f"the shape of {memref.name} is not known")
            ways: list[Condition] = [less_than(index, ZERO) for index in indices]
            ways += map(at_least, indices, sizes)
            found.append(Reach(memref, indices, any_of(ways), is_exact))
            view, count = view_of(memref), len(self.ranges)
            if view is None or view.source is None:
                return
            memref, indices = self._in_source(memref, view.source, indices, found)
            is_exact = is_exact and count == len(self.ranges)
        raise UndecidedError("it goes through too many views")

    def _in_source(
        self, memref: Value, source: Value, indices: list[Expr], found: list[Reach]
    ) -> tuple[Value, list[Expr]]:
        view, geometry, uncast = view_of(memref), geometry_of(memref), before_cast(memref)
        if uncast is not None:
            return uncast, indices
        if view is None or geometry is None:
            raise _hidden(memref)
        if view.subscript is not None:
            return source, applied(view.subscript, indices, self._model)
        if geometry.address is None:
            return source, self._regrouped(memref, source, indices, geometry, found)
        (address,) = applied(geometry.address, indices, self._model)
        if geometry.addressing is Addressing.BASE:
            source = base_of(source)
            if not _spans_its_memory(source):
                raise _hidden(memref)
        else:
            element = memref.type.element
            if element is None or not packs_like_a_vector(element) or memref.type.layout:
                raise _hidden(memref)
            width = element.width // 8
            address = address.plus(_position(indices, self._sizes.of(memref)), width)
            # Of the element's bytes, the first may lie before the source, and the last beyond it.
            found.append(Reach(source, [address], less_than(address, ZERO), found[-1].is_exact))
            address = address.shifted(width - 1)
        return source, self._split(memref, source, address, self._sizes.of(source), found)

    def _regrouped(
        self,
        memref: Value,
        source: Value,
        indices: list[Expr],
        geometry: ViewGeometry,
        found: list[Reach],
    ) -> list[Expr]:
        own, theirs = self._sizes.of(memref), self._sizes.of(source)
        placed: dict[int, Expr] = {}
        for axes, source_axes in geometry.groups:
            sizes = [theirs[axis] for axis in source_axes]
            if geometry.covers and any(size.atoms for size in sizes[1:]):
                parts = [self.anywhere(size) for size in sizes]
            else:
                position = _position([indices[k] for k in axes], [own[k] for k in axes])
                parts = self._split(memref, source, position, sizes, found)
            placed.update(zip(source_axes, parts, strict=True))
        return [placed[axis] for axis in range(len(theirs))]

    def _split(
        self, memref: Value, source: Value, position: Expr, sizes: list[Expr], found: list[Reach]
    ) -> list[Expr]:
        """Return the indices at a row-major position. Only the first can leave its axis."""
        if not is_linear(position) or any(size.atoms or size.constant < 1 for size in sizes[1:]):
            raise _hidden(memref)
        if not sizes:
            stray = any_of([less_than(position, ZERO), less_than(ZERO, position)])
            found.append(Reach(source, [position], stray, found[-1].is_exact))
            return []
        indices: list[Expr] = []
        for size in reversed(sizes[1:]):
            indices.append(combine(MOD, position, size))
            position = combine(FLOORDIV, position, size)
        return [position, *reversed(indices)]


def _spans_its_memory(memref: Value) -> bool:
    """Return whether the memory at the base of `memref` is just its elements, in order.

    An op that is not known may give less, such as a base address as a memref without axes.
    """
    view = view_of(memref)
    if memref.type.layout is not None:
        return False
    if view is not None:
        return view.source is None
    return is_allocated(memref) or as_parameter(memref) is not None


def _position(indices: list[Expr], sizes: list[Expr]) -> Expr:
    position = constant(0)
    for index, size in zip(indices, sizes, strict=True):
        position = combine(PRODUCT, position, size).plus(index) if position != ZERO else index
    return position


def _hidden(memref: Value) -> UndecidedError:
    maker = memref.op or memref.parent_op()
    origin = "" if maker is None else f": see {describe_op(maker)}"
    return UndecidedError(f"where {memref.name} lies in the array under it is not known{origin}")
