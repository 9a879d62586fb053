"""The parts of a function's model: scopes of instances, arrays, accesses and hazards."""

from __future__ import annotations

from collections.abc import Container, Sequence
from enum import Enum
from typing import Any, NamedTuple

from polyir.affine.conditions import TRUE, Condition
from polyir.affine.expr import Expr, constant
from polyir.analysis.memory.sizes import row_major_address
from polyir.dialects.func.ops import is_noalias
from polyir.ir.core import Op
from polyir.ir.types import UNKNOWN, Type
from polyir.polyhedral.terms import Term

Guards = tuple[tuple[Term, bool], ...]  # These are conditions on data, each with its outcome.


class ModelScope:
    """The instances of a block: those of its parent, with more `dims` or under a `condition`.

    A loop's scope adds one dimension of step 1, which runs from the greatest of `firsts` to the
    least of `lasts`. `counters` are the values of the induction variables, and `items` what runs in
    each instance, in order. `position` places it among all that the function does.
    """

    def __init__(
        self,
        parent: ModelScope | None,
        condition: Condition,
        position: int,
        dims: tuple[str, ...] = (),
    ) -> None:
        self.parent, self.condition, self.position = parent, condition, position
        self.dims: tuple[str, ...] = (parent.dims if parent else ()) + dims
        self.loops: tuple[ModelScope, ...] = parent.loops if parent else ()
        self.counters: tuple[Expr, ...] = parent.counters if parent else ()
        self.names: tuple[str, ...] = parent.names if parent else ()
        self.firsts: list[Expr] = []
        self.lasts: list[Expr] = []
        self.items: list[Any] = []

    def is_within(self, other: ModelScope) -> bool:
        """Return whether this is `other`, or lies inside it."""
        scope: ModelScope | None = self
        while scope is not None and scope is not other:
            scope = scope.parent
        return scope is not None


class ArrayKind(Enum):
    """Where an array's first contents come from."""

    SHARED = "an argument or a global variable"
    TABLE = "constants"
    LOCAL = "nothing"
    STREAMS = "empty queues"
    CARRIED = "a write that the model makes"


class Array:
    """Cells that accesses name by subscripts. One `key` is the same memory in two programs.

    An array that is made in a loop has the loop's dimensions as its first `prefix` subscripts.

    Where subscripts cannot tell what a read sees, as they depend on data or other arrays may
    overlap this one, the array has a `history`: a cell whose value stands for all writes so far.
    """

    def __init__(
        self, name: str, storage: ArrayKind, element: Type, sizes: list[Expr], op: Op
    ) -> None:
        self.name, self.storage, self.element, self.sizes = name, storage, element, sizes
        self.op, self.key = op, ""
        self.prefix: list[Expr] = []
        self.contents: list[Any] = []  # A table has these, in row-major order.
        self.history: Array | None = None
        self.is_freed = self.is_frozen = self.has_layout = False
        self.writes: list[CellAccess] = []

    def entry(self, cell: Sequence[int]) -> Any:
        """Return what a table holds in a cell, or None if it has no such cell."""
        sizes = [size.constant for size in self.sizes]
        if not self.contents or not all(0 <= k < n for k, n in zip(cell, sizes, strict=True)):
            return None
        return self.contents[row_major_address([*map(constant, cell)], sizes[1:]).constant]


class CellAccess:
    """A read of one cell, or a write of `value` to it, in each instance of a scope.

    A write to a history has the array whose one cell it is known to change as its `target`. If
    another write to the history comes last, a read gives its `fallback`.
    """

    def __init__(
        self, op: Op, array: Array, subscripts: list[Expr], scope: ModelScope, position: int
    ) -> None:
        self.op, self.array, self.subscripts = op, array, subscripts
        self.scope, self.position = scope, position
        self.value: Term | None = None
        self.fallback: Term | None = None
        self.target: Array | None = None


class Severity(Enum):
    """What it means if a hazard occurs."""

    UNDEFINED = "the program is undefined"
    DOUBTFUL = "the program may be undefined"
    UNMODELLED = "the model is wrong"


class ModelHazard(NamedTuple):
    """Something that goes wrong in the instances where `condition` holds and the `guards` pass.

    With `operands`, it depends on their values. `owner` is a term that suggests which hazard of
    another program corresponds. With `unwritten`, it occurs only where that read finds no write.
    """

    op: Op
    cause: str
    severity: Severity
    scope: ModelScope
    position: int
    guards: Guards
    condition: Condition = TRUE
    operands: tuple[Term, ...] = ()
    owner: Term | None = None
    unwritten: CellAccess | None = None


class Program:
    """The model of a function, with its callees inlined.

    `failures` tell where an assertion surely fails, and it `may_fail` on data too. `irregular` has
    the origins of the arrays that need a history, each with an access that shows it. `promises`
    are what its ops state and no run checks.
    """

    def __init__(self, function: Op) -> None:
        self.function, self.top = function, ModelScope(None, TRUE, 0)
        self.shared: dict[str, Array] = {}
        self.accesses: list[CellAccess] = []
        self.hazards: list[ModelHazard] = []
        self.results: list[Any] = []
        self.failures: list[tuple[ModelScope, Condition]] = []
        self.may_fail = False
        self.irregular: dict[str | Op, Op] = {}
        self.assumptions: dict[str, None] = {}
        self.has_local_streams = False
        self.promises: dict[str, None] = {}


def shared_arrays(programs: Sequence[Program]) -> dict[str, list[Array]]:
    """Return what each program has under each key."""
    found: dict[str, list[Array]] = {}
    for program in programs:
        for key, array in program.shared.items():
            found.setdefault(key, []).append(array)
    return found


def arrays_that_may_overlap(
    programs: Sequence[Program], irregular: Container[str | Op]
) -> dict[str, str]:
    """Return the key and the name of each array from outside whose overlap could matter.

    The `irregular` ones count as read and written. The first program's signature counts for all.
    """
    accessed = {access.array for program in programs for access in program.accesses}
    found: dict[str, list[Array]] = {}
    has_argument = False
    for key, arrays in shared_arrays(programs).items():
        is_argument = key.startswith("argument ")
        if arrays[0].storage is not ArrayKind.SHARED or arrays[0].element is UNKNOWN:
            continue
        if is_argument and is_noalias(programs[0].function, int(key.split()[1])):
            continue
        if key in irregular or not accessed.isdisjoint(arrays):
            found[key], has_argument = arrays, has_argument or is_argument
    is_written = any(key in irregular or each.writes for key in found for each in found[key])
    matters = len(found) > 1 and has_argument and is_written
    return {key: arrays[0].name for key, arrays in found.items()} if matters else {}
