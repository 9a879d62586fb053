"""A fast path for bounds: most accesses stay inside their array by the ranges of their loops."""

from __future__ import annotations

from polyir.affine.expr import Expr
from polyir.analysis.loops.nest import Nest
from polyir.analysis.loops.ranges import VariableRanges
from polyir.analysis.memory.accesses import Access
from polyir.analysis.memory.aliasing import view_of


def is_plainly_inside(nest: Nest, access: Access) -> bool:
    """Return whether ranges prove that an access to a whole array has its subscripts in bounds."""
    effect, indices = access.effect, access.subscripts
    if effect is None or indices is None or effect.memref.type.shape is None:
        return False
    view = view_of(effect.memref)
    if view is not None and view.source is not None:
        return False
    shape = effect.memref.type.shape
    # The loops alone mostly do, and then the guards' ranges need not be worked out.
    ranges = nest.ranges(access.loops[-1].inside if access.loops else nest.top)
    for axis, index in enumerate(indices):
        lanes = effect.lanes if axis == len(indices) - 1 else 1
        low, high = ranges.of(index)
        if low < 0 or high + lanes > shape[axis]:
            size = nest.sizes.of(effect.memref)[axis]
            if not _fits(index, size.shifted(-lanes), nest.ranges(access.facts)):
                return False
    return True


def _fits(index: Expr, last: Expr, ranges: VariableRanges) -> bool:
    return ranges.proves(index) and ranges.proves(last.minus(index))
