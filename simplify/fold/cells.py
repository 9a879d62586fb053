"""Which element an access names, and whether anything may have touched it since some moment.

No question goes to the solver. Two cells of one row, such as `a[i][j]` and `a[i + 1][j]`, differ
only by constants, so comparing those is exact. Cells of different rows may be the same.
"""

from __future__ import annotations

from typing import Final

from polyir.analysis.memory.accesses import through_views
from polyir.analysis.memory.aliasing import Aliasing, Root, RootKind, view_of
from polyir.analysis.values.integer_model import IntegerModel
from polyir.dialects.directives.storage import is_plain_memory
from polyir.dialects.hcl.marks import has_only_marks
from polyir.ir.core import Application, Effect, Op, Value
from polyir.ir.traits import LOAD, OPAQUE_OP, STORE
from polyir.ir.types import MEMREF
from polyir.support.errors import LimitError

_MAX_ARRAYS: Final = 64  # A question looks back at so many arrays, which keeps the time linear.


class Cell:
    """One element of an array. Its `row` numbers the variable part of its indices."""

    __slots__ = ("root", "row")

    def __init__(self, root: Root, row: int) -> None:
        self.root, self.row = root, row


class CellTable:
    """Gives one object for each element. Its model is told of no change, as values stay equal."""

    def __init__(self) -> None:
        self._model = IntegerModel()
        self._cells: dict[tuple[object, ...], Cell] = {}
        self._rows: dict[tuple[object, ...], int] = {}
        self._latest: dict[Value, tuple[Application, Cell | None]] = {}  # Each memref has one.
        self._plain: dict[Value, bool] = {}
        self._unviewed: set[Value] = set()

    def of(self, op: Op, root: Root, effect: Effect | None) -> Cell | None:
        """Return the one element that a load or a store touches, unless it may do more."""
        if effect is None or effect.value is None or effect.subscript is None:
            return None
        if not op.has(LOAD | STORE) or op.has(OPAQUE_OP) or not has_only_marks(op):
            return None
        base, type_, element = effect.memref, effect.value.type, effect.memref.type.element
        if element is None or type_.key != element.key or type_.kind == MEMREF:
            return None
        latest = self._latest.get(base)
        if latest is None or not latest[0].repeats(effect.subscript):
            latest = self._latest[base] = effect.subscript, self._find(root, base, effect.subscript)
        return latest[1]

    def _find(self, root: Root, base: Value, subscript: Application) -> Cell | None:
        try:
            indices = self._model.results(subscript)
            if base not in self._unviewed:
                elements = through_views(base, indices, 1, self._model)
                if not self._is_plain(base) or not self._is_plain(elements.base):
                    return None
                base, indices = elements.base, elements.indices
        except LimitError:
            return None
        key: list[object] = [base]
        offsets: list[object] = []
        for index in indices:
            form = index.canonical()
            # A layout may send several indices to one place.
            key.append(form.slope() if base.type.layout is None else form.key())
            offsets.append(form.constant)
        whole = tuple(key + offsets)
        cell = self._cells.get(whole)
        if cell is None:
            row = self._rows.setdefault(tuple(key), len(self._rows))
            cell = self._cells[whole] = Cell(root, row)
        return cell

    def _is_plain(self, memref: Value) -> bool:
        if memref not in self._plain:
            self._plain[memref] = is_plain_memory(memref)
            if self._plain[memref] and view_of(memref) is None:
                self._unviewed.add(memref)
        return self._plain[memref]


class _Moment:
    """An op that touched memory, and when."""

    __slots__ = ("op", "time")

    def __init__(self, time: int, op: Op | None) -> None:
        self.time, self.op = time, op


_NEVER: Final = _Moment(0, None)


class _Touches:
    """An array's latest touch, which was in `row` (-1 for any), and its latest `elsewhere`."""

    __slots__ = ("elsewhere", "latest", "root", "row")

    def __init__(self, root: Root) -> None:
        self.root, self.row = root, -1
        self.latest = self.elsewhere = _NEVER


class History:
    """The latest touches of one kind, such as the writes, in a walk that follows the text."""

    def __init__(self) -> None:
        self.now = 0
        self._of_all = _NEVER
        self._of_cell: dict[Cell, _Moment] = {}
        self._arrays: dict[Root, _Touches] = {}
        self._last: _Touches | None = None
        self._before_last = 0  # No array but `_last` has been touched since then.
        # Each kind of array has the arrays that it may overlap, in the order of their last touches.
        self._rivals: dict[RootKind, dict[_Touches, None]] = {}

    def _tick(self, op: Op) -> _Moment:
        self.now += 1
        return _Moment(self.now, op)

    def note_all(self, op: Op) -> None:
        """Record that `op` may touch anything."""
        self._of_all = self._tick(op)

    def note(self, op: Op, root: Root, cell: Cell | None) -> None:
        """Record that `op` touches a cell, or else any part of an array."""
        array = self._last
        if array is None or array.root is not root:
            array = self._turn_to(root)
        touch = self._tick(op)
        if cell is None:
            array.row, array.elsewhere = -1, touch
        else:
            if array.row != cell.row:
                array.row, array.elsewhere = cell.row, array.latest
            self._of_cell[cell] = touch
        array.latest = touch

    def _turn_to(self, root: Root) -> _Touches:
        array = self._arrays.get(root)
        if array is None:
            array = self._arrays[root] = _Touches(root)
        self._last, self._before_last = array, self.now
        for kind in _OVERLAPPING[root.kind]:
            rivals = self._rivals.setdefault(kind, {})
            rivals.pop(array, None)
            rivals[array] = None
        return array

    def since(self, time: int, cell: Cell, aliasing: Aliasing) -> Op | None:
        """Return an op that may have touched `cell` after `time`, if there is one."""
        own, array = self._of_cell.get(cell), self._arrays.get(cell.root)
        if own is not None and own.time > time:
            return own.op
        if array is not None:
            in_array = array.elsewhere if array.row == cell.row else array.latest
            if in_array.time > time:
                return in_array.op
        if self._of_all.time > time:
            return self._of_all.op
        last = self._last
        if last is None or last.latest.time <= time:
            return None
        if self._before_last <= time:
            is_safe = last is array or not _may_overlap(last.root, cell.root, aliasing)
            return None if is_safe else last.latest.op
        for count, rival in enumerate(reversed(self._rivals.get(cell.root.kind, {}))):
            if rival.latest.time <= time:
                break
            if rival is not array:
                if count >= _MAX_ARRAYS or not aliasing.are_separate(rival.root, cell.root):
                    return rival.latest.op
        return None


_OVERLAPPING: Final = {
    kind: [
        other
        for other in RootKind
        if RootKind.ANYTHING in (kind, other) or RootKind.LOCAL not in (kind, other)
    ]
    for kind in RootKind
}


def _may_overlap(first: Root, second: Root, aliasing: Aliasing) -> bool:
    return second.kind in _OVERLAPPING[first.kind] and not aliasing.are_separate(first, second)
