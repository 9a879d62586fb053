"""Which element an access names, and whether anything may have touched it since some moment.

No question goes to the solver. Two cells of one row, such as `a[i][j]` and `a[i + 1][j]`, differ
only by constants, so comparing those is exact. Cells of different rows may be the same.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import Final, NamedTuple

from polyir.analysis.memory.accesses import Access
from polyir.analysis.memory.aliasing import Aliasing, Root, RootKind
from polyir.analysis.values.facts import Facts
from polyir.dialects.directives.storage import is_plain_memory
from polyir.dialects.hcl.marks import has_only_marks
from polyir.ir.core import Effect, Op
from polyir.ir.traits import LOAD, OPAQUE_OP, STORE
from polyir.ir.types import MEMREF

_MAX_ARRAYS: Final = 64  # A question looks back at so many arrays, which keeps the time linear.


class Cell(NamedTuple):
    """One element: the array, the variable part of its indices, and their constant part."""

    root: Root
    row: Hashable
    offsets: tuple[int, ...]


def cell_of(op: Op, root: Root, effect: Effect | None, facts: Facts) -> Cell | None:
    """Return the one element that a load or a store touches, unless it may do more than that."""
    if effect is None or effect.value is None or not op.has(LOAD | STORE) or op.has(OPAQUE_OP):
        return None
    type_ = effect.value.type
    if type_ != effect.memref.type.element or type_.kind == MEMREF or not has_only_marks(op):
        return None
    elements = Access(op, op.has(STORE), root, effect, facts).elements
    if elements is None or not is_plain_memory(effect.memref) or not is_plain_memory(elements.base):
        return None
    indices = [index.canonical() for index in elements.indices]
    if elements.base.type.layout is not None:  # A layout may send several indices to one place.
        return Cell(root, (elements.base, *indices), ())
    row = (elements.base, *[index.shifted(-index.constant) for index in indices])
    return Cell(root, row, tuple([index.constant for index in indices]))


class _Moment(NamedTuple):
    """An op that touched memory, and when."""

    time: int
    op: Op | None


_NEVER: Final = _Moment(0, None)


class History:
    """The latest touches of one kind, such as the writes, in a walk that follows the text."""

    def __init__(self) -> None:
        self.now = 0
        self._of_all = _NEVER
        self._of_cell: dict[Cell, _Moment] = {}
        # Each array has the row that was touched last, and the latest touch outside that row.
        self._rows: dict[Root, tuple[Hashable, _Moment, _Moment]] = {}
        # Each kind of array has the arrays that it may overlap, in the order of their last touches.
        self._rivals: dict[RootKind, dict[Root, _Moment]] = {kind: {} for kind in RootKind}

    def _tick(self, op: Op) -> _Moment:
        self.now += 1
        return _Moment(self.now, op)

    def note_all(self, op: Op) -> None:
        """Record that `op` may touch anything."""
        self._of_all = self._tick(op)

    def note(self, op: Op, root: Root, cell: Cell | None) -> None:
        """Record that `op` touches a cell, or else any part of an array."""
        touch = self._tick(op)
        row, latest, elsewhere = self._rows.get(root, (None, _NEVER, _NEVER))
        if cell is None:
            self._rows[root] = None, touch, touch
        else:
            self._rows[root] = cell.row, touch, elsewhere if row == cell.row else latest
            self._of_cell[cell] = touch
        for kind, rivals in self._rivals.items():
            if RootKind.ANYTHING in (kind, root.kind) or RootKind.LOCAL not in (kind, root.kind):
                rivals.pop(root, None)
                rivals[root] = touch

    def since(self, time: int, cell: Cell, aliasing: Aliasing) -> Op | None:
        """Return an op that may have touched `cell` after `time`, if there is one."""
        row, latest, elsewhere = self._rows.get(cell.root, (None, _NEVER, _NEVER))
        in_array = elsewhere if row == cell.row else latest
        for touch in (self._of_cell.get(cell, _NEVER), in_array, self._of_all):
            if touch.time > time:
                return touch.op
        for count, (root, touch) in enumerate(reversed(self._rivals[cell.root.kind].items())):
            if touch.time <= time:
                break
            if root is not cell.root:
                if count >= _MAX_ARRAYS or not aliasing.are_separate(root, cell.root):
                    return touch.op
        return None
