"""The model as isl's sets and maps, and which write each read sees. It runs in isl's worker."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Final, NamedTuple

import islpy

from polyir.affine.conditions import Condition, all_of, equal
from polyir.affine.expr import MOD, Expr, constant, floor_divide, variable
from polyir.affine.isl.algebra import text_for_isl
from polyir.affine.isl.worker import as_map, read_set
from polyir.ir.core import describe_op, line_of
from polyir.polyhedral.errors import NotModelledError
from polyir.polyhedral.integers import Integers
from polyir.polyhedral.program import CellAccess, ModelScope

IN, OUT, PARAMETERS = islpy.dim_type.in_, islpy.dim_type.out, islpy.dim_type.param
_NO_DEADLINE: Final = math.inf  # The worker is stopped when its time is up.
_Options = list[tuple[CellAccess, Any]]  # Each write has the pairs in which a read may see it.
_Classes = dict[tuple[int, ...], _Options]


class IslSpaces:
    """Turns conditions into sets and maps whose tuples have no names. All have every symbol."""

    def __init__(self, integers: Integers) -> None:
        self.integers, self.symbols = integers, list(integers.names)
        self._sets: dict[tuple[str, tuple[str, ...]], Any] = {}
        self._domains: dict[ModelScope, Any] = {}

    def points(self, condition: Condition, dims: tuple[str, ...]) -> Any:
        """Return the set on which a condition holds."""
        key = condition.key(), dims
        if key not in self._sets:
            whole = all_of(self.integers.variables.with_axioms([condition]))
            text = text_for_isl(whole, list(dims), self.symbols, _NO_DEADLINE)
            self._sets[key] = read_set(islpy, text)
        return self._sets[key]

    def function(self, exprs: Sequence[Expr], dims: tuple[str, ...]) -> Any:
        """Return the map from some dimensions to the values of expressions."""
        outputs = tuple([f"?o{k}" for k in range(len(exprs))])
        graph = all_of([equal(variable(o), e) for o, e in zip(outputs, exprs, strict=True)])
        return as_map(islpy, self.points(graph, dims + outputs), len(dims))

    def domain(self, scope: ModelScope) -> Any:
        """Return the instances of a scope."""
        if scope not in self._domains:
            own = self.points(scope.condition, scope.dims)
            if scope.parent is not None:
                added = len(scope.dims) - len(scope.parent.dims)
                own = own.intersect(self.domain(scope.parent).add_dims(OUT, added))
            self._domains[scope] = own.coalesce()
        return self._domains[scope]


class Sources(NamedTuple):
    """For each write, the map from a read's instances to those that they see; and the rest."""

    edges: list[tuple[CellAccess, Any]]
    unwritten: Any


class Dataflow:
    """Finds the last write before each read, level by level from the innermost loop outwards."""

    def __init__(self, spaces: IslSpaces) -> None:
        self._spaces = spaces
        self._cells: dict[CellAccess, Any] = {}
        self._strides: dict[CellAccess, list[int]] = {}
        self._sources: dict[CellAccess, Sources] = {}

    def cells(self, access: CellAccess) -> Any:
        """Return the map from the instances of an access to its cell."""
        if access not in self._cells:
            function = self._spaces.function(access.subscripts, access.scope.dims)
            self._cells[access] = function.intersect_domain(self._spaces.domain(access.scope))
        return self._cells[access]

    def sources(self, read: CellAccess) -> Sources:
        """Return what a read sees. A write to the array's history hides all that came before."""
        if read not in self._sources:
            self._sources[read] = self._search(read, self._candidates(read))
        return self._sources[read]

    def _candidates(self, read: CellAccess) -> list[CellAccess]:
        array = read.array
        others = [w for w in array.history.writes if w.target is not array] if array.history else []
        return self._meeting(read, array.writes) + others

    def _meeting(self, read: CellAccess, writes: list[CellAccess]) -> list[CellAccess]:
        """Return the writes that remainders do not keep from the read's cells."""
        ours, found = self._strides_of(read), list[CellAccess]()
        for write in writes:
            for axis, theirs in enumerate(self._strides_of(write)):
                gap = read.subscripts[axis].constant - write.subscripts[axis].constant
                common = math.gcd(ours[axis], theirs)
                if gap % common if common else gap:
                    break
            else:
                found.append(write)
        return found

    def _strides_of(self, access: CellAccess) -> list[int]:
        if access not in self._strides:
            self._strides[access] = [subscript.content() for subscript in access.subscripts]
        return self._strides[access]

    def _search(self, read: CellAccess, writes: list[CellAccess]) -> Sources:
        writes, left = _without_hidden(read, writes), self._spaces.domain(read.scope)
        conflicts: dict[CellAccess, Any] = {}
        edges: dict[CellAccess, Any] = {}
        for same, is_carried, group in _levels(read, writes):
            options: _Options = []
            for write in group:
                if write not in conflicts:
                    conflicts[write] = self._conflict(read, write)
                pairs = conflicts[write]
                for axis in range(same):
                    pairs = pairs.equate(IN, axis, OUT, axis)
                pairs = pairs.order_gt(IN, same, OUT, same) if is_carried else pairs
                pairs = pairs.intersect_domain(left)
                if not pairs.is_empty():
                    options.append((write, pairs))
            if not options:
                continue
            moduli, classes = self._by_remainders(read, options)
            for rivals in classes.values():
                for write, pairs in self._latest(read, rivals):
                    edges[write] = edges[write].union(pairs) if write in edges else pairs
            left = self._unreached(read, left, moduli, classes)
            if left.is_empty():
                break
        return Sources([(write, pairs.coalesce()) for write, pairs in edges.items()], left)

    def _by_remainders(self, read: CellAccess, options: _Options) -> tuple[list[int], _Classes]:
        """Return a modulus for each axis, and the options by the remainders of their cells.

        The copies of an unrolled store write different cells, so they are no rivals.
        """
        if len(options) == 1 or any(write.array is not read.array for write, _ in options):
            return [], {(): options}
        strides = zip(*[self._strides_of(write) for write, _ in options], strict=True)
        moduli, classes = [math.gcd(*each) or 1 for each in strides], _Classes()
        for option in options:
            pairs = zip(option[0].subscripts, moduli, strict=True)
            classes.setdefault(tuple([s.constant % m for s, m in pairs]), []).append(option)
        return moduli, classes

    def _unreached(self, read: CellAccess, left: Any, moduli: list[int], classes: _Classes) -> Any:
        """Return what no option reaches of `left`. Subtracting remainders one by one is slow."""
        if len(classes) == 1 or len(classes) != math.prod(moduli):
            return _without(left, [option for options in classes.values() for option in options])
        found = islpy.Set.empty(left.get_space())
        for remainders, options in classes.items():
            parts = zip(read.subscripts, moduli, remainders, strict=True)
            tests = [equal(floor_divide(MOD, s, m), constant(r)) for s, m, r in parts]
            own = left.intersect(self._spaces.points(all_of([*tests]), read.scope.dims))
            found = found.union(_without(own, options))
        return found.coalesce()

    def _conflict(self, read: CellAccess, write: CellAccess) -> Any:
        """A write to a history has only the subscripts that tell the array's instances apart."""
        ours, count = self.cells(read), len(write.subscripts)
        ours = ours.project_out(OUT, count, len(read.subscripts) - count)
        return ours.apply_range(self.cells(write).reverse())

    def _latest(self, read: CellAccess, options: _Options) -> _Options:
        """Return the latest of all the pairs for each instance of a read."""
        if len(options) == 1:
            return [(options[0][0], _certified_last(read, options[0][1]))]
        depth = max(len(write.scope.loops) for write, _ in options)
        times = [self._spaces.function(time_of(w, depth), w.scope.dims) for w, _ in options]
        timed = [pairs.apply_range(time) for (_, pairs), time in zip(options, times, strict=True)]
        every = timed[0]
        for more in timed[1:]:
            every = every.union(more)
        last = _certified_last(read, every)
        found = [
            (w, last.apply_range(t.reverse())) for (w, _), t in zip(options, times, strict=True)
        ]
        return [(write, pairs) for write, pairs in found if not pairs.is_empty()]


def _without(instances: Any, options: _Options) -> Any:
    for _, pairs in options:
        instances = instances.subtract(pairs.domain()).coalesce()
    return instances


def time_of(access: CellAccess, depth: int) -> list[Expr]:
    """Return when an access runs, among those in up to `depth` loops: positions and dimensions."""
    time = [
        e for loop in access.scope.loops for e in (constant(loop.position), variable(loop.dims[-1]))
    ]
    return time + [constant(access.position)] + [constant(0)] * (2 * depth - len(time))


def _certified_last(read: CellAccess, pairs: Any) -> Any:
    """Return `lexmax`, once subset and emptiness tests have shown it right: isl's can be wrong."""
    last = pairs.lexmax()
    later = last.apply_range(islpy.Map.lex_lt(pairs.get_space().range()))
    is_whole = last.is_subset(pairs) and pairs.domain().is_subset(last.domain())
    if not is_whole or not later.intersect(pairs).is_empty():
        message = f"isl's dataflow for {describe_op(read.op)} failed its certificate"
        raise NotModelledError(message, line_of(read.op))
    return last


def _without_hidden(read: CellAccess, writes: list[CellAccess]) -> list[CellAccess]:
    """Drop each write that another overwrites in the same instance, before the read can see it."""
    last: dict[tuple[object, ...], CellAccess] = {}
    for write in sorted(writes, key=lambda each: each.position):
        last[write.scope, write.array, write.position < read.position, *write.subscripts] = write
    return list(last.values())


def _levels(read: CellAccess, writes: list[CellAccess]) -> list[tuple[int, bool, list[CellAccess]]]:
    """Return groups of writes, from the latest to the earliest that can precede a read.

    A group shares so many dimensions with the read. It runs in an earlier iteration of the next
    loop if that is carried, or else earlier in the text, as one statement or one loop.
    """
    loops, found = read.scope.loops, list[tuple[int, bool, list[CellAccess]]]()
    shared = {w: sum(a is b for a, b in zip(w.scope.loops, loops, strict=False)) for w in writes}
    for same in range(len(loops), len(read.array.prefix) - 1, -1):
        if same < len(loops):
            found.append((same, True, [write for write in writes if shared[write] > same]))
        before: dict[int, list[CellAccess]] = {}
        for write in writes:
            if shared[write] == same and write.position < read.position:
                own = write.scope.loops[same : same + 1]
                before.setdefault(own[0].position if own else write.position, []).append(write)
        found += [(same, False, before[position]) for position in sorted(before, reverse=True)]
    return found
