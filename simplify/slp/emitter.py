"""Writes a graph as vector ops, just before the last of its stores."""

from __future__ import annotations

from polyir.dialects.known import REGISTRY
from polyir.ir import edit
from polyir.ir.attributes import Attribute, flags_of, integer_array
from polyir.ir.building import create
from polyir.ir.core import Op, Value
from polyir.ir.literals import number_of, write_number
from polyir.ir.types import VECTOR, Type, shaped
from polyir.simplify.dead_code import Sweeper
from polyir.simplify.slp.cost import Costs
from polyir.simplify.slp.graph import (
    BROADCAST,
    CONSTANTS,
    GATHER,
    LOAD,
    OPERATION,
    REUSED,
    Bundle,
    Graph,
    is_identity,
)
from polyir.simplify.slp.lookahead import predicate

_AS_VECTOR = {
    "affine.load": "affine.vector_load", "affine.store": "affine.vector_store",
    "memref.load": "vector.load", "memref.store": "vector.store",
}  # fmt: skip
_FAST = {"reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn"}


class Emitter:
    def __init__(self, graph: Graph) -> None:
        self._graph, self._last, self._width = graph, graph.sinking.last, len(graph.stores)
        self._vectors: dict[Bundle, Value] = {}

    def emit(self, costs: Costs, sweeper: Sweeper) -> None:
        graph, first = self._graph, self._graph.stores[0]
        for bundle in graph.in_order():
            self._vectors[bundle] = self._vector(bundle)
        operands = (self._vectors[graph.root], *first.operands[1:])
        self._add(_AS_VECTOR[first.definition.name], operands, None, first.attributes)
        end = graph.accesses.positions[self._last]
        for value, bundle in costs.extracts.items():
            position = {"static_position": integer_array([bundle.lanes.index(value)])}
            lane = self._add("vector.extract", (self._vectors[bundle],), value.type, position)
            for user in value.users():
                if graph.accesses.position_of(user) > end:
                    edit.replace_use(user, value, lane.results[0])
            sweeper.suspect_definitions((value,))
        for store in graph.stores:
            sweeper.erase(store)
        # A load of ours may carry attributes, which the sweeper would take for a purpose.
        sweeper.sweep()
        for op in [op for bundle in graph.in_order() for op in bundle.ops]:
            if not op.erased and not op.results[0].use_count:
                sweeper.erase(op)
        sweeper.sweep()

    def _add(
        self,
        name: str,
        operands: tuple[Value, ...],
        type_: Type | None,
        attributes: dict[str, Attribute],
    ) -> Op:
        definition, accesses = REGISTRY.find(name), self._graph.accesses
        assert definition is not None
        op = create(
            definition, self._last, operands, () if type_ is None else (type_,), attributes, "%v"
        )
        edit.move(op, accesses.block, self._last)
        accesses.positions[op] = accesses.positions[self._last]
        return op

    def _vector(self, bundle: Bundle) -> Value:
        first = bundle.lanes[0]
        if bundle.kind == REUSED:
            return first
        type_, operands = (
            shaped(VECTOR, (self._width,), first.type),
            [self._vectors[each] for each in bundle.operands],
        )
        if bundle.kind == GATHER or bundle.kind == BROADCAST:
            name = "vector.from_elements" if bundle.kind == GATHER else "vector.broadcast"
            return self._add(
                name, bundle.lanes if bundle.kind == GATHER else (first,), type_, {}
            ).results[0]
        if bundle.kind == CONSTANTS:
            return self._add("arith.constant", (), type_, {"value": _dense(bundle, type_)}).results[
                0
            ]
        if bundle.kind == OPERATION:
            return self._operation(bundle, operands, type_)
        if bundle.kind == LOAD:
            return self._load(first, type_)
        return operands[0] if is_identity(bundle) else self._shuffle(bundle, operands, type_)

    def _load(self, first: Value, type_: Type) -> Value:
        load = first.op
        assert load is not None
        return self._add(
            _AS_VECTOR[load.definition.name], load.operands, type_, load.attributes
        ).results[0]

    def _operation(self, bundle: Bundle, operands: list[Value], type_: Type) -> Value:
        model, is_chain = bundle.ops[0], len(bundle.ops) > self._width
        name, attributes = model.definition.name, _shared_attributes(bundle.ops, is_chain)
        arity = len(model.operands)
        total = self._add(name, tuple(operands[:arity]), type_, attributes).results[0]
        for operand in operands[arity:]:
            total = self._add(name, (total, operand), type_, attributes).results[0]
        return total

    def _shuffle(self, bundle: Bundle, sources: list[Value], type_: Type) -> Value:
        """Each further source is blended into what has been gathered so far."""
        total, places = sources[0], [lane if source == 0 else 0 for source, lane in bundle.picks]
        for number in range(1, len(sources)) if len(sources) > 1 else (0,):
            offset = self._width if number else 0
            mask = [
                offset + lane if source == number else places[k] if source < number else k
                for k, (source, lane) in enumerate(bundle.picks)
            ]
            total = self._add(
                "vector.shuffle", (total, sources[number]), type_, {"mask": integer_array(mask)}
            ).results[0]
            places = list(range(self._width))
        return total


def _dense(bundle: Bundle, type_: Type) -> Attribute:
    numbers = [number_of(v.op.attributes["value"], v.type) for v in bundle.lanes if v.op]
    texts = [write_number(number, type_.scalar()) for number in numbers if number is not None]
    body = texts[0] if len(set(texts)) == 1 else f"[{', '.join(texts)}]"
    return Attribute(f"dense<{body}> : {type_}", None, type_)


def _shared_attributes(ops: list[Op], is_regrouped: bool) -> dict[str, Attribute]:
    """Only the flags that every op has. Regrouping integers can make a new sum overflow."""
    shared = ops[0].extra_attributes()
    if predicate(ops[0]):
        shared["predicate"] = Attribute(predicate(ops[0]), predicate(ops[0]))
    for name, word in (("fastmath", "fastmath"), ("overflowFlags", "overflow")):
        each = [flags_of(op.attributes.get(name)) for op in ops]
        flags = set.intersection(*[_FAST if "fast" in found else found for found in each])
        if flags and not (is_regrouped and word == "overflow"):
            shared[name] = Attribute(
                f"{word}<{'fast' if flags == _FAST else ','.join(sorted(flags))}>"
            )
    for name, word in (("isExact", "exact"), ("nonNeg", "nneg")):
        shared.update({name: Attribute(word)} if all(name in op.attributes for op in ops) else {})
    return shared
