"""Orders the operands of commutative ops so that the lanes line up.

After Porpodas, Rocha and Góes, "Look-ahead SLP" (CGO 2018): two values match as well as their own
ops do, plus as well as their operands do, down to some depth.
"""

from __future__ import annotations

from itertools import repeat

from polyir.ir.core import Value
from polyir.ir.traits import CONSTANT
from polyir.ir.types import FLOAT, INTEGER
from polyir.simplify.slp.adapter import fixed_attributes, has_vector_form, is_commutative
from polyir.simplify.slp.block import BlockAccesses

Kind = tuple[object, ...]

_CONSECUTIVE, _IDENTICAL, _ALIKE = 4, 3, 2
_FEW = 8  # Beyond so many operands, those that match exactly are paired without scoring.


class LookAhead:
    """Scores and orders operands, looking `depth` ops up."""

    def __init__(self, accesses: BlockAccesses, depth: int) -> None:
        self._accesses, self._depth = accesses, depth
        self._scores: dict[tuple[Value, Value, int], int] = {}
        self._kinds: dict[Value, Kind] = {}

    def kind(self, value: Value) -> Kind:
        """Return a key that the lanes of one vector op share; empty if `value` can be no lane."""
        if value not in self._kinds:
            self._kinds[value] = self._kind(value)
        return self._kinds[value]

    def _kind(self, value: Value) -> Kind:
        op = value.op
        if (
            op is None
            or op.parent is not self._accesses.block
            or len(op.results) != 1
            or op.has(CONSTANT)
        ):
            return ()
        types = [each.type for each in (*op.operands, value)]
        if not has_vector_form(op) or not all(each.kind & (INTEGER | FLOAT) for each in types):
            return ()
        return (op.definition, frozenset(fixed_attributes(op).items()), *types)

    def score(self, previous: Value, value: Value, depth: int) -> int:
        """Return how well `value` follows `previous` in the next lane."""
        if previous is value:
            return _IDENTICAL
        one, other = self._accesses.place_of(previous), self._accesses.place_of(value)
        if one is not None and other is not None:
            return 1 if one[0] != other[0] else _CONSECUTIVE if other[1] == one[1] + 1 else _ALIKE
        if previous.op is None or value.op is None:
            return 0
        if not self.kind(value) or self.kind(value) != self.kind(previous):
            return _ALIKE if previous.op.has(CONSTANT) and value.op.has(CONSTANT) else 0
        if not depth:
            return _ALIKE
        key = (previous, value, depth)
        if key not in self._scores:
            ours, theirs = previous.op.operands, value.op.operands
            orders = [theirs, theirs[::-1]] if is_commutative(value.op) else [theirs]
            sums = [sum(map(self.score, ours, each, repeat(depth - 1))) for each in orders]
            self._scores[key] = _ALIKE + max(sums)
        return self._scores[key]

    def line_up(self, lanes: list[list[Value]]) -> list[list[Value]]:
        """Return each lane's operands in the best order. They are a multiset: `x * x` has two."""
        ordered = [lanes[0]]
        for operands in lanes[1:]:
            ordered.append(self._following(ordered[-1], operands))
        return self._with_fewer_blends(ordered) if len(lanes[0]) == 2 else ordered

    def _following(self, previous: list[Value], operands: list[Value]) -> list[Value]:
        chosen = self._exact_matches(previous, operands) if len(operands) > _FEW else {}
        slots = [slot for slot in range(len(previous)) if slot not in chosen]
        unused = sorted(set(range(len(operands))) - set(chosen.values()))
        while slots:
            pairs = [(slot, k) for slot in slots[:_FEW] for k in unused[: 4 * _FEW]]
            for depth in range(self._depth + 1):
                if len(pairs) > 1:
                    scores = [self.score(previous[slot], operands[k], depth) for slot, k in pairs]
                    best = max(scores)
                    pairs = [
                        pair for pair, score in zip(pairs, scores, strict=True) if score == best
                    ]
            slot, chosen[slot] = pairs[0]
            slots.remove(slot)
            unused.remove(chosen[slot])
        return [operands[chosen[slot]] for slot in range(len(previous))]

    def _exact_matches(self, previous: list[Value], operands: list[Value]) -> dict[int, int]:
        waiting: dict[int, list[int]] = {}
        for k in reversed(range(len(operands))):
            waiting.setdefault(self._shape(operands[k], 0, self._depth), []).append(k)
        shapes = [self._shape(value, 1, self._depth) for value in previous]
        return {
            slot: waiting[shape].pop() for slot, shape in enumerate(shapes) if waiting.get(shape)
        }

    def _shape(self, value: Value, shift: int, depth: int) -> int:
        """Return a hash of the value's tree, with each load moved on by `shift`."""
        place, op = self._accesses.place_of(value), value.op
        if place is not None:
            return hash((place[0], str(place[1] + shift)))
        if op is None or not self.kind(value):
            return 0 if op is not None and op.has(CONSTANT) else hash(value)
        parts = [self._shape(operand, shift, depth - 1) for operand in op.operands] if depth else []
        return hash((self.kind(value), *(sorted(parts) if is_commutative(op) else parts)))

    def _with_fewer_blends(self, lanes: list[list[Value]]) -> list[list[Value]]:
        """Swap single lanes for as long as that leaves the two operands fewer sources."""
        least = self._sources(lanes)
        for lane in 2 * lanes if least > 2 else ():
            lane.reverse()
            sources = self._sources(lanes)
            if sources < least:
                least = sources
            else:
                lane.reverse()
        return lanes

    def _sources(self, lanes: list[list[Value]]) -> int:
        found: set[tuple[int, object]] = set()
        for number, operands in enumerate(lanes):
            for side, value in enumerate(operands):
                place = self._accesses.place_of(value)
                is_constant = value.op is not None and value.op.has(CONSTANT)
                source = self.kind(value) or is_constant or value
                found.add((side, (place[0], place[1] - number) if place else source))
        return len(found)
