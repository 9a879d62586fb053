"""Local streams as arrays: the k-th read of a stream gives what its k-th write has put.

So a proof need not follow a queue item by item, and its time does not depend on their number. The
counts must be affine: each iteration of a loop has to move the same, constant number of items,
unless a guard only cuts the loop's start or end off.
"""

from __future__ import annotations

from typing import Final

from polyir.affine.conditions import FALSE, TRUE, Condition, Constraint, all_of, conjuncts
from polyir.affine.expr import ZERO, Expr, constant, variable
from polyir.ir.core import Op
from polyir.ir.types import Type
from polyir.polyhedral.errors import NotModelledError
from polyir.polyhedral.program import Array, ArrayKind, CellAccess, ModelScope, Severity
from polyir.polyhedral.recorder import Recorder
from polyir.polyhedral.terms import Loaded, Term

READS_EMPTY: Final = "may read an empty stream"
_NOT_AFFINE: Final = "the number of a stream's items is not affine"
_LENGTH: Final = constant((1 << 63) - 1)
_Cuts = frozenset[Condition]  # These conditions have become bounds of loops around.
_End = tuple[Array, tuple[Expr, ...], bool]  # This is one stream of an array, and whether to write.


class Fifos:
    """The local streams of one model. An array's last subscript is the number of an item."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._homes: dict[Array, ModelScope] = {}
        self._ends: dict[_End, list[CellAccess]] = {}

    def new(self, op: Op, name: str, item: Type, sizes: list[Expr]) -> Array:
        """Return streams that are new in each instance of the present scope."""
        array = Array(name, ArrayKind.LOCAL, item, [*sizes, _LENGTH], op)
        array.prefix = [variable(dim) for dim in self._recorder.scope.dims]
        self._homes[array] = self._recorder.scope
        return array

    def write(self, op: Op, array: Array, stream: list[Expr], item: Term) -> None:
        """Append an item to one stream of an array."""
        access = self._recorder.write(op, array, self._cell(stream), item)
        self._ends.setdefault((array, tuple(stream), True), []).append(access)

    def read(self, op: Op, array: Array, stream: list[Expr]) -> Term:
        """Return the next item. If none was written, a later write could bring it."""
        item = self._recorder.read(op, array, self._cell(stream))
        assert isinstance(item, Loaded)
        self._ends.setdefault((array, tuple(stream), False), []).append(item.access)
        self._recorder.hazard(op, READS_EMPTY, Severity.UNMODELLED, unwritten=item.access)
        return item

    def _cell(self, stream: list[Expr]) -> list[Expr]:
        """Until the items are numbered, each has a variable of its own, so none is forwarded."""
        if self._recorder.guards or any(index.atoms for index in stream):
            raise NotModelledError(_NOT_AFFINE)
        return [*stream, variable(f"?item{self._recorder.next_position()}")]

    def number_items(self) -> None:
        """Give each access the number of those that come before it at its end of the stream."""
        for (array, _, _), accesses in self._ends.items():
            home = self._homes[array]
            if not all(access.scope.is_within(home) for access in accesses):
                raise NotModelledError(_NOT_AFFINE)
            self._count(home, accesses, frozenset())

    def _count(self, scope: ModelScope, accesses: list[CellAccess], cuts: _Cuts) -> Expr:
        """Number accesses from the start of an instance of their scope; return how many run."""
        parts: dict[ModelScope | CellAccess, list[CellAccess]] = {}
        for access in accesses:
            part: ModelScope | CellAccess = access
            around: ModelScope | None = access.scope
            while around is not None and around is not scope:
                part, around = around, around.parent
            parts.setdefault(part, []).append(access)
        total = ZERO
        for part, inside in parts.items():
            if isinstance(part, CellAccess):
                part.subscripts[-1], count = ZERO, constant(1)
            else:
                count = self._count_instances(part, inside, cuts)
            _advance(inside, total)
            total = total.plus(count)
        return total

    def _count_instances(self, scope: ModelScope, accesses: list[CellAccess], cuts: _Cuts) -> Expr:
        """Number accesses from the start of a scope's first instance; return how many run."""
        integers, is_loop = self._recorder.integers, bool(scope.loops) and scope.loops[-1] is scope
        own = _cuts_of(scope, accesses) if is_loop else []
        each = self._count(scope, accesses, cuts.union(own))
        if not is_loop:
            parts = [part for part in conjuncts(scope.condition) if part not in cuts]
            test = integers.decided(all_of(parts))
            if test in (TRUE, FALSE):
                return each if test == TRUE else ZERO
            return integers.variables.chosen("%items", test, each, ZERO)
        if each.atoms:
            raise NotModelledError(_NOT_AFFINE)
        firsts, lasts, counter = list(scope.firsts), list(scope.lasts), variable(scope.dims[-1])
        for cut in own:
            for expr in [cut.expr, cut.expr.scaled(-1)] if cut.is_equality else [cut.expr]:
                if expr.coefficients == (1,):
                    firsts.append(counter.minus(expr))
                else:
                    lasts.append(counter.plus(expr))
        first, last = integers.extreme(firsts, 1), integers.extreme(lasts, -1)
        _advance(accesses, counter.minus(first).scaled(each.constant))
        return integers.extreme([last.minus(first).shifted(1), ZERO], 1).scaled(each.constant)


def _cuts_of(loop: ModelScope, accesses: list[CellAccess]) -> list[Constraint]:
    """Return the constant bounds on a loop's counter that guards put on all these accesses."""
    shared: list[Constraint] | None = None
    for access in accesses:
        scope: ModelScope | None = access.scope
        parts: list[Condition] = []
        while scope is not None and scope is not loop:
            parts, scope = parts + conjuncts(scope.condition), scope.parent
        found = [each for each in parts if isinstance(each, Constraint)]
        shared = found if shared is None else [each for each in shared if each in found]
    counter = variable(loop.dims[-1])
    units = counter, counter.scaled(-1)
    return [each for each in shared or () if each.expr.shifted(-each.expr.constant) in units]


def _advance(accesses: list[CellAccess], count: Expr) -> None:
    for access in accesses:
        access.subscripts[-1] = access.subscripts[-1].plus(count)
