"""One of the two programs of a proof: where its loads lead, and which of its values are known."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Final, NamedTuple

import islpy

from polyir.affine.conditions import FALSE, TRUE
from polyir.affine.expr import constant, variable
from polyir.analysis.values.variables import signed_range, width_of
from polyir.ir.literals import from_bits, signed, to_bits
from polyir.ir.types import Type
from polyir.polyhedral.dataflow import IN, OUT, PARAMETERS, Dataflow, IslSpaces
from polyir.polyhedral.memory import outside
from polyir.polyhedral.program import Array, ArrayKind, ModelScope, Program
from polyir.polyhedral.terms import (
    SELECTION,
    Choice,
    Computed,
    Initial,
    Known,
    Literal,
    Loaded,
    Term,
    Undefined,
)
from polyir.polyhedral.walker import NO_ITEMS
from polyir.support.errors import LimitError

_MOST_VALUES: Final = 64  # An op that is not affine is worked out on so many constants,
_MOST_ENTRIES: Final = 4096  # and a table is looked up at so many cells.
_STEPS: Final = 120  # One search for known values visits so many terms.


class Site(NamedTuple):
    """A term, and the scope whose instances stand for its own."""

    term: Term
    place: ModelScope


class Side:
    """A program's model, with its dataflow."""

    def __init__(self, program: Program, spaces: IslSpaces) -> None:
        self.program, self.spaces, self.flow = program, spaces, Dataflow(spaces)
        self._edges: dict[tuple[Loaded, int], list[tuple[Any, Site]]] = {}
        self._starts: dict[Array, Site] = {}
        self._steps = 0

    def start_of(self, array: Array) -> Site:
        """Return what an array holds before it is written, with its cells as the instances."""
        if array not in self._starts:
            dims = tuple([f"?c{k}" for k in range(len(array.prefix) + len(array.sizes))])
            is_bounded = array.storage in (ArrayKind.SHARED, ArrayKind.TABLE)
            inside = outside([*map(variable, dims)], array.sizes).negated() if is_bounded else TRUE
            place, term = ModelScope(None, inside, 0, dims), Initial(array)
            if array.storage is ArrayKind.STREAMS:
                self._starts[array] = Site(
                    Computed(NO_ITEMS, (), term.type, array.op, place), place
                )
            else:
                self._starts[array] = Site(
                    term if is_bounded else Undefined(term.type, None), place
                )
        return self._starts[array]

    def edges(self, load: Loaded, place: ModelScope) -> list[tuple[Any, Site]]:
        """Return where a load's value comes from, each with a map from the instances of `place`."""
        key, read = (load, len(place.dims)), load.access
        if key not in self._edges:
            sources, found = self.flow.sources(read), list[tuple[Any, Site]]()
            for write, pairs in sources.edges:
                if write.array is read.array:
                    assert write.value is not None
                    found.append((pairs, Site(write.value, write.scope)))
                else:
                    assert read.fallback is not None
                    found.append((pairs.domain().identity(), Site(read.fallback, read.scope)))
            if not sources.unwritten.is_empty():
                cells = self.flow.cells(read).intersect_domain(sources.unwritten)
                found.append((cells, self.start_of(read.array)))
            added = len(place.dims) - len(read.scope.dims)
            found.sort(key=lambda edge: isinstance(edge[1].term, Computed))  # Base cases fail fast.
            self._edges[key] = [(pairs.add_dims(IN, added), site) for pairs, site in found]
        return self._edges[key]

    def affine(self, term: Term, place: ModelScope) -> Any:
        """Return the map from instances to the signed value of an affine term, but for poison."""
        spaces, dims = self.spaces, place.dims
        if term.number is not None:
            graph = spaces.function([term.number], dims)
        else:
            assert term.truth is not None
            cases = (-1, term.truth), (0, term.truth.negated())
            parts = [
                spaces.function([constant(n)], dims).intersect_domain(spaces.points(c, dims))
                for n, c in cases
            ]
            graph = parts[0].union(parts[1])
        if term.poison != FALSE:
            graph = graph.subtract_domain(spaces.points(term.poison, dims))
        return graph

    def constant(self, value: Any, type_: Type, points: Any) -> Any:
        """Return the map from some instances to one number. A float goes as its bits."""
        bits = self.spaces.points(TRUE, ("?v",)).fix_val(OUT, 0, _as_isl(value, type_))
        return islpy.Map.from_domain_and_range(points, bits)

    def known(self, site: Site, points: Any) -> Any:
        """Return the map from those of some instances where a term's value is known, to that."""
        self._steps = _STEPS
        return self._known(site.term, site.place, points)

    def _known(self, term: Term, place: ModelScope, points: Any) -> Any:
        self._steps -= 1
        found = islpy.Map.empty(islpy.Map.from_domain(points).add_dims(OUT, 1).get_space())
        if isinstance(term, Literal):
            return self.constant(term.value, term.type, points)
        if term.is_affine():
            return self.affine(term, place).intersect_domain(points)
        for part in self._known_parts(term, place, points) if self._steps > 0 else ():
            found = found.union(part)
        return found.coalesce()

    def _known_parts(self, term: Term, place: ModelScope, points: Any) -> Iterator[Any]:
        if isinstance(term, Choice):
            taken = self.spaces.points(term.condition, place.dims)
            yield self._known(term.first, place, points.intersect(taken))
            yield self._known(term.second, place, points.subtract(taken))
        elif isinstance(term, Loaded):
            for edge, site in self.edges(term, place):
                pairs = edge.intersect_domain(points)
                if not pairs.is_empty():
                    yield pairs.apply_range(self._known(site.term, site.place, pairs.range()))
        elif isinstance(term, Initial) and term.array.contents:
            yield from self._entries(term.array, points.intersect(self.spaces.domain(place)))
        elif isinstance(term, Computed) and term.operation is SELECTION:
            test = self._known(term.operands[0], place, points)
            for value, operand in zip((-1, 0), term.operands[1:], strict=True):
                taken = test.fix_val(OUT, 0, value).domain()
                if not taken.is_empty():
                    yield self._known(operand, place, taken)
        elif isinstance(term, Computed) and term.operation.function is not None:
            yield from self._computed(term, place, points)

    def _entries(self, table: Array, cells: Any) -> Iterator[Any]:
        for cell, subset in _each_point(cells, _MOST_ENTRIES):
            yield self.constant(table.entry(cell), table.element, subset)

    def _computed(self, term: Computed, place: ModelScope, points: Any) -> Iterator[Any]:
        graphs: dict[int, Any] = {}
        order = sorted(
            range(len(term.operands)), key=lambda k: isinstance(term.operands[k], Loaded)
        )
        for position in order:
            graphs[position] = self._known(term.operands[position], place, points)
            points = graphs[position].domain()
            if points.is_empty():
                return
        operands = graphs[0]
        for position in range(1, len(graphs)):
            operands = operands.flat_range_product(graphs[position])
        formula = self._as_affine(term)
        if formula is not None:
            yield operands.apply_range(formula)
            return
        assert term.operation.function is not None
        for numbers, subset in _each_point(operands.range(), _MOST_VALUES):
            pairs = zip(numbers, term.operands, strict=True)
            value = term.operation.function(
                *[from_bits(n % (1 << e.type.width), e.type) for n, e in pairs]
            )
            if value is not None:
                yield self.constant(value, term.type, operands.intersect_range(subset).domain())

    def _as_affine(self, term: Computed) -> Any:
        """Return an integer op as a map from its operands, if it is affine in them."""
        integers, op = self.spaces.integers, term.op
        if op is None or term.operation.kind != op.definition.computes or len(op.results) != 1:
            return None
        if not all(width_of(value.type) for value in (*op.operands, *op.results)):
            return None
        fresh = [
            integers.new_variable("%x", signed_range(each.type.width)) for each in term.operands
        ]
        stand_ins = [
            each if isinstance(each, Literal) else Known(number, each.type, op)
            for each, number in zip(term.operands, fresh, strict=True)
        ]
        result = Term(term.type, op)
        integers.follow(result, op, stand_ins)
        dims = tuple([number.atoms[0].key for number in fresh])
        return self.affine(result, ModelScope(None, TRUE, 0, dims)) if result.is_affine() else None


def _as_isl(value: Any, type_: Type) -> Any:
    bits = to_bits(value, type_)
    return islpy.Val(str(signed(bits, type_.width)))


def _each_point(points: Any, most: int) -> list[tuple[list[int], Any]]:
    """Return the points of a set, whatever the symbols are, each with its part of the set.

    There are none if the set has more than `most`.
    """
    plain = points.project_out(PARAMETERS, 0, points.dim(PARAMETERS))
    found: list[list[Any]] = []

    def note(point: Any) -> None:
        if len(found) == most:
            raise LimitError("too many points")
        found.append([point.get_coordinate_val(OUT, k) for k in range(points.dim(OUT))])

    if not plain.is_bounded():
        return []
    try:
        plain.foreach_point(note)
    except (LimitError, islpy.Error):  # islpy may turn the one into the other.
        return []
    parts: list[tuple[list[int], Any]] = []
    for values in found:
        subset = points
        for axis, value in enumerate(values):
            subset = subset.fix_val(OUT, axis, value)
        parts.append(([int(value.to_str()) for value in values], subset))
    return parts
