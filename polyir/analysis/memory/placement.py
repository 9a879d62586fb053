"""Which declared arrays a memref stands for, across calls, and so how it is partitioned.

A partition is a property of memory, and not of a name for it. One that is written on a callee's
parameter reaches the arrays that are passed to it, and theirs reach the parameter.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import cached_property

from polyir.analysis.memory.aliasing import is_allocated, view_of
from polyir.dialects.directives.partitions import (
    PARTITION,
    Partition,
    Split,
    combined,
    divides,
    partition_of,
    read_attribute,
)
from polyir.ir.core import Op, Value
from polyir.ir.nesting import as_parameter, root_of
from polyir.ir.symbols import Symbols, callee_name
from polyir.ir.traits import CALL, FUNCTION_LIKE, SELECT, TERMINATOR
from polyir.ir.types import MEMREF, Type
from polyir.support.graphs import reachable


class Placement:
    """Follows whole arrays through the module of `function`, which must not change meanwhile.

    Only the ops in `scope` count, if it is given. An array has no partition unless its type
    passes `can_split`.
    """

    def __init__(
        self,
        function: Op,
        symbols: Symbols,
        scope: Collection[Op] | None = None,
        can_split: Callable[[Type], bool] = lambda _: True,
    ) -> None:
        self._root, self._symbols = root_of(function), symbols
        self._scope, self._can_split = scope, can_split
        self._sources: dict[Value, list[Value]] = {}
        self._homes: dict[Value, list[Value]] = {}
        self._partitions: dict[Value, Partition] = {}

    def homes(self, memref: Value) -> list[Value]:
        """Return where the arrays that `memref` may be begin: declarations, or views of a part."""
        chain = {memref: None}  # An array that is passed down many calls is followed only once.
        while memref not in self._homes and len(sources := self._sources_of(memref)) == 1:
            if (memref := sources[0]) in chain:
                break
            chain[memref] = None
        found = self._homes.get(memref) or [
            each for each in reachable([memref], self._sources_of) if not self._sources_of(each)
        ]
        self._homes.update(dict.fromkeys(chain, found))
        return found.copy()

    def partition(self, memref: Value) -> Partition:
        """Return the splits on which all the arrays that `memref` may be agree."""
        found = [self._partition_at(home) for home in self.homes(memref)]
        agreed = [(s[0] if len({*s}) == 1 else Split()) for s in zip(*found, strict=False)]
        rank = len(memref.type.shape or ())
        return tuple(agreed) if len(agreed) == rank else (Split(),) * rank

    def is_settled(self, memref: Value) -> bool:
        """Return whether `partition` tells all about the banks of `memref`, at every call."""
        homes = self.homes(memref)
        wholes = [whole for home in homes for whole in reachable([home], self._wholes_of)[1:]]
        if any(divides(split) for whole in wholes for split in self._partition_at(whole)):
            return False
        return len({self._partition_at(home) for home in homes}) <= 1

    def _wholes_of(self, part: Value) -> list[Value]:
        view = view_of(part)
        return [] if view is None or view.source is None else self.homes(view.source)

    def _partition_at(self, home: Value) -> Partition:
        """The request that is nearest to the declaration wins, for each axis."""
        if home not in self._partitions:
            asked: list[Partition | None] = []
            if is_declared(home) and self._can_split(home.type):
                asked = [partition_of(each) for each in reachable([home], self._successors_of)]
                owner = self._global_of(home)
                if owner is not None and PARTITION in owner.attributes:
                    asked.append(read_attribute(owner.attributes[PARTITION], owner, home))
            unsplit = (Split(),) * len(home.type.shape or ())
            self._partitions[home] = combined([each for each in asked if each]) or unsplit
        return self._partitions[home]

    def _global_of(self, memref: Value) -> Op | None:
        view = view_of(memref)
        if view is None or view.source is not None or memref.op is None:
            return None
        return self._symbols.find(view.symbol, memref.op)

    def _counts(self, op: Op) -> bool:
        return self._scope is None or op in self._scope

    @cached_property
    def _uses_of_globals(self) -> dict[Op, list[Value]]:
        found: dict[Op, list[Value]] = {}
        for value in [v for op in filter(self._counts, self._root.walk()) for v in op.results]:
            if (declaration := self._global_of(value)) is not None:
                found.setdefault(declaration, []).append(value)
        return found

    def _sources_of(self, memref: Value) -> list[Value]:
        if memref not in self._sources:
            found = self._find_sources(memref)
            self._sources[memref] = [each for each in found if each.type.kind == MEMREF]
        return self._sources[memref]

    def _find_sources(self, memref: Value) -> list[Value]:
        """Return the values of which `memref` is another name. A global's first use is its home."""
        view, owner = view_of(memref), memref.op or memref.parent_op()
        if (declaration := self._global_of(memref)) is not None:
            first = self._uses_of_globals.get(declaration, [])[:1]
            return [] if memref in first else first
        if view is not None:
            return [view.source] if view.source is not None and view.is_whole else []
        if owner is None:
            return []
        if owner.has(SELECT):
            return list(owner.operands[-2:])
        if (parameter := as_parameter(memref)) is not None:
            index, calls = parameter[1], self._symbols.callers(owner)
            return [call.operands[index] for call in calls or () if self._counts(call)]
        roles = owner.loop()
        inits = roles.inits if roles is not None else ()
        carried = owner.entry().arguments[1:] if inits else []
        siblings = list(owner.results) if memref.op is not None else carried
        given = [inits] * bool(inits) + [block.yielded() for block in owner.blocks()]
        if memref not in siblings or any(len(each) != len(siblings) for each in given):
            return []
        return [each[siblings.index(memref)] for each in given]

    def _successors_of(self, memref: Value) -> list[Value]:
        declaration = self._global_of(memref)
        nearby = [*self._uses_of_globals.get(declaration, [])] if declaration else []
        for user in memref.users():
            op = user.parent_op() if user.has(TERMINATOR) else user
            callee = self._symbols.find(callee_name(user), user) if user.has(CALL) else None
            for each in filter(None, (op, callee)):
                nearby += [*each.results, *[v for block in each.blocks() for v in block.arguments]]
        return [v for v in nearby if v.type.kind == MEMREF and memref in self._sources_of(v)]


def is_declared(home: Value) -> bool:
    """Return whether a home is memory of its own: a parameter, a global, or a new array."""
    view, op = view_of(home), home.op
    if view is not None:
        return view.source is None
    if op is not None:
        return is_allocated(home) or op.has(CALL)
    owner = home.parent_op()
    return owner is not None and owner.has(FUNCTION_LIKE)
