"""The models of two functions over the same symbols, and the outputs that must be equal."""

from __future__ import annotations

from typing import NamedTuple

from polyir.affine.conditions import Condition
from polyir.analysis.values.assumptions import Assumptions
from polyir.compare.proof.meanings import ExactExtractor
from polyir.ir.core import Op, line_of
from polyir.ir.types import INDEX
from polyir.polyhedral.errors import NotModelledError
from polyir.polyhedral.integers import Integers, known
from polyir.polyhedral.memory import ArrayView, Groups, outside
from polyir.polyhedral.program import (
    Array,
    ArrayKind,
    ModelScope,
    Program,
    arrays_that_may_overlap,
    shared_arrays,
)
from polyir.polyhedral.terms import Lanes, Term
from polyir.polyhedral.walker import Held


class Output(NamedTuple):
    """What a caller sees of both programs, in each instance of the two scopes: an array's cells."""

    name: str
    terms: tuple[Term, Term]
    places: tuple[ModelScope, ModelScope]


class ModelPair:
    """Two models. Unless they are taken as `separate`, arrays from outside may overlap.

    If it `numbers_items`, local streams are arrays; that fails unless their counts are affine.
    """

    def __init__(
        self,
        roots: tuple[Op, Op],
        functions: tuple[Op, Op],
        assumptions: Assumptions,
        are_separate: bool,
        numbers_items: bool = False,
    ) -> None:
        self._functions, groups = functions, dict[str | Op, str]()
        self.may_overlap: list[str] = []
        for _ in range(3):  # Which arrays need a history shows only once they are modelled.
            self.integers = Integers()
            self._extractors = [
                ExactExtractor(root, function, self.integers, groups, True, numbers_items)
                for root, function in zip(roots, functions, strict=True)
            ]
            self.programs = [self._extract(side) for side in (0, 1)]
            wanted = {**groups, **self._groups(are_separate)}
            if wanted == groups:
                break
            groups = wanted
        else:
            raise NotModelledError("polyir cannot tell which subscripts depend on data")
        self.outputs = self._results() + self._memory()
        arguments, symbols = functions[0].entry().arguments, self.integers.symbols
        promised = assumptions.on_arguments(
            functions[0], lambda value: symbols[f"argument {arguments.index(value)}"]
        )
        self.context: list[Condition] = self.integers.context() + promised

    def _extract(self, side: int) -> Program:
        try:
            return self._extractors[side].extract()
        except NotModelledError as error:
            raise NotModelledError(f"in {'AB'[side]}, {error._cause}", error._line) from None

    def _groups(self, are_separate: bool) -> Groups:
        """Return a history for each array with subscripts on data, and one for all that overlap."""
        groups: Groups = {o: f"history of {o}" for p in self.programs for o in p.irregular}
        overlapping = arrays_that_may_overlap(self.programs, groups)
        self.may_overlap = self.may_overlap or list(overlapping.values())
        if not are_separate:
            groups.update(dict.fromkeys(overlapping, "history of what may overlap"))
        return groups

    def _cells(self, name: str, placed: list[ArrayView]) -> list[Output]:
        """Return the final contents of a memref of each program, and its sizes."""
        terms, places = list[Term](), list[ModelScope]()
        for extractor, each in zip(self._extractors, placed, strict=True):
            recorder, op = extractor.recorder, extractor.program.function
            spans = [(0, max(self.integers.variables.interval(n)[1] - 1, 0)) for n in each.sizes]
            cell = [self.integers.new_variable("%cell", span) for span in spans]
            dims = tuple([index.atoms[0].key for index in cell])
            inside = outside(cell, each.sizes).negated()
            with recorder.restoring():
                recorder.enter_cells(dims, inside, each.sizes)
                at = [known(index, INDEX, op) for index in cell]
                terms.append(extractor.memory.load(op, each, at))
                places.append(recorder.scope)
        return [Output(name, (terms[0], terms[1]), (places[0], places[1]))]

    def _memory(self) -> list[Output]:
        outputs: list[Output] = []
        for key, arrays in shared_arrays(self.programs).items():
            if any(array.writes for array in arrays) and arrays[0].history is None:
                like = arrays[0]
                both = [
                    e.memory.shared(key, like.name, like.element, like.sizes, like.op)
                    for e in self._extractors
                ]
                outputs += self._cells(like.name, [ArrayView(each, each.sizes) for each in both])
        return outputs

    def _results(self) -> list[Output]:
        outputs, returned = list[Output](), list[Array]()
        for number, pair in enumerate(zip(*[p.results for p in self.programs], strict=True)):
            name, (first, second) = f"result {number}", pair
            if isinstance(first, ArrayView) and isinstance(second, ArrayView):
                outputs += self._returned(name, first, second, returned)
            else:
                outputs += self._scalars(name, _items(first), _items(second))
        return outputs

    def _scalars(
        self, name: str, first: list[Term] | None, second: list[Term] | None
    ) -> list[Output]:
        if first is None or second is None or len(first) != len(second):
            raise self._refusal(f"{name} is of a kind that polyir cannot compare")
        places = self.programs[0].top, self.programs[1].top
        return [Output(name, pair, places) for pair in zip(first, second, strict=True)]

    def _returned(
        self, name: str, first: ArrayView, second: ArrayView, returned: list[Array]
    ) -> list[Output]:
        arrays = first.array, second.array
        if first.locate or second.locate or any(a.is_freed or a in returned for a in arrays):
            raise self._refusal(f"{name} is a view, or shares its memory with another")
        if arrays[0].key and arrays[0].key == arrays[1].key:
            return []
        if any(array.storage is not ArrayKind.LOCAL or array.prefix for array in arrays):
            raise self._refusal(f"{name} lies in other memory in B than in A")
        returned += arrays
        sizes = [[known(size, INDEX, None) for size in each.sizes] for each in (first, second)]
        return self._scalars(f"the sizes of {name}", *sizes) + self._cells(name, [first, second])

    def _refusal(self, cause: str) -> NotModelledError:
        return NotModelledError(cause, line_of(self._functions[0]))


def _items(held: Held) -> list[Term] | None:
    return [*held.items] if isinstance(held, Lanes) else [held] if isinstance(held, Term) else None
