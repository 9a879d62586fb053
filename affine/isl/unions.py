"""The work on whole unions that is left to isl. Their tuples go there under generated names."""

from __future__ import annotations

from polyir.affine.algebra.members import Member
from polyir.affine.isl.algebra import text_for_isl
from polyir.affine.isl.gateway import call_isl
from polyir.affine.notation.isl_reader import answer_reader
from polyir.affine.spaces import Space, TupleSpace, distinct, renaming, space_of


class UnionText:
    """A writer of unions for isl, which also reads its answers in the same spaces.

    The symbols are `x0`, `x1` and so on, and the tuples `T0`, `T1` and so on.
    """

    def __init__(self, symbols: tuple[str, ...], deadline: float) -> None:
        self._symbols, self._deadline = symbols, deadline
        self._labels: dict[str, str] = {}
        self.tuples: dict[str, tuple[TupleSpace, tuple[str, ...]]] = {}

    def write(self, members: list[Member]) -> list[tuple[str, list[tuple[str, int]]]]:
        """Return each relation as a flat set, with the labels and the sizes of its tuples."""
        found: list[tuple[str, list[tuple[str, int]]]] = []
        for member in [each.with_symbols(self._symbols) for each in members]:
            dims, symbols = list(member.space.dims), list(self._symbols)
            text = text_for_isl(member.condition, dims, symbols, self._deadline)
            found.append((text, self._sides(member.space)))
        return found

    def _sides(self, space: Space) -> list[tuple[str, int]]:
        found, start = list[tuple[str, int]](), 0
        for side in space.written_sides():
            dims, start = space.dims[start : start + side.size], start + side.size
            label = self._labels.setdefault(side.key(), f"T{len(self._labels)}")
            self.tuples.setdefault(label, (side, dims))
            found.append((label, side.size))
        return found

    def read(self, text: str) -> list[Member]:
        """Return the members of isl's answer, whose tuples must be among those written."""
        names, members = answer_reader(text).read()
        symbols = tuple([self._symbols[int(name[1:])] for name in names])
        found: list[Member] = []
        for member in sorted(members, key=lambda m: [int(s.name[1:]) for s in m.space.sides()]):
            sides = [self.tuples[side.name] for side in member.space.sides()]
            dims = distinct(tuple([name for _, own in sides for name in own]), self._symbols)
            space = space_of(dims, self._symbols, tuple([side for side, _ in sides]))
            values = renaming(member.space.dims + names, dims + symbols)
            found.append(Member(space, member.condition.substitute(values)))
        return found


def transitive_closure(
    members: list[Member], symbols: tuple[str, ...], deadline: float
) -> tuple[list[Member], bool]:
    """Return a superset of the transitive closure of some relations, and whether it is exact."""
    text = UnionText(symbols, deadline)
    answer, is_exact = call_isl("closure", (text.write(members),), deadline)
    return text.read(answer), is_exact
