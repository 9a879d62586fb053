"""Writes a graph as vector ops, just before the last of its stores."""

from __future__ import annotations

from polyir.dialects.vector import build as vector
from polyir.ir.core import Op, Value
from polyir.ir.editing.builder import OpBuilder
from polyir.ir.types import VECTOR, Type, shaped
from polyir.simplify.context import PassContext
from polyir.simplify.slp.adapter import build_constants, shared_attributes
from polyir.simplify.slp.cost import Costs
from polyir.simplify.slp.graph import BundleKind, Graph, GraphBundle, is_identity


class Emitter:
    """Replaces the scalar code of one graph."""

    def __init__(self, graph: Graph, context: PassContext) -> None:
        self._graph, self._context, self._width = graph, context, len(graph.stores)
        self._builder = OpBuilder.before(context.rewriter, graph.sinking.last)
        self._vectors: dict[GraphBundle, Value] = {}

    def emit(self, costs: Costs, message: str) -> None:
        """Insert the vector ops, and erase the scalar ones that are no longer needed."""
        graph, context, rewriter = self._graph, self._context, self._context.rewriter
        first, last, positions = graph.stores[0], graph.sinking.last, graph.accesses.positions
        for bundle in graph.in_order():
            self._vectors[bundle] = self._vector(bundle)
        self._widened(first, (self._vectors[graph.root], *first.operands[1:]), ())
        lanes = {
            v: vector.extract(self._builder, self._vectors[b], b.lanes.index(v))
            for v, b in costs.extracts.items()
        }
        made = last.previous
        while made is not None and made not in positions:
            positions[made], made = positions[last], made.previous
        for value, lane in lanes.items():
            for user in value.users():
                if graph.accesses.position_of(user) > positions[last]:
                    rewriter.replace_use(user, value, lane)
            rewriter.suspect_definitions((value,))
        for store in graph.stores:
            rewriter.erase(store)
        context.rewrote(first, message)
        context.sweep()
        # A load of ours may carry attributes, which a sweep would take for a purpose.
        with rewriter.cleaning_up():
            for op in [op for bundle in graph.in_order() for op in bundle.ops]:
                if not op.erased and not op.results[0].use_count:
                    rewriter.erase(op)
        context.sweep()

    def _widened(self, access: Op, operands: tuple[Value, ...], types: tuple[Type, ...]) -> Op:
        assert access.definition.vector_form is not None
        return self._builder.create(
            access.definition.vector_form, operands, types, access.attributes, "%v"
        )

    def _vector(self, bundle: GraphBundle) -> Value:
        first, operands = bundle.lanes[0], [self._vectors[each] for each in bundle.operands]
        type_ = shaped(VECTOR, (self._width,), first.type)
        match bundle.kind:
            case BundleKind.REUSED:
                return first
            case BundleKind.GATHER | BundleKind.BROADCAST:
                return vector.from_lanes(self._builder, bundle.lanes)
            case BundleKind.CONSTANTS:
                return build_constants(self._builder, bundle.lanes, type_)
            case BundleKind.OPERATION:
                return self._operation(bundle, operands, type_)
            case BundleKind.LOAD:
                assert first.op is not None
                return self._widened(first.op, first.op.operands, (type_,)).results[0]
        return operands[0] if is_identity(bundle) else self._shuffle(bundle, operands)

    def _operation(self, bundle: GraphBundle, operands: list[Value], type_: Type) -> Value:
        model, arity = bundle.ops[0].definition, len(bundle.ops[0].operands)
        attributes = shared_attributes(bundle.ops, len(bundle.ops) > self._width)
        total = self._builder.value(model, tuple(operands[:arity]), type_, attributes, "%v")
        for operand in operands[arity:]:
            total = self._builder.value(model, (total, operand), type_, attributes, "%v")
        return total

    def _shuffle(self, bundle: GraphBundle, sources: list[Value]) -> Value:
        """Each further source is blended into what has been gathered so far."""
        total, places = sources[0], [lane if source == 0 else 0 for source, lane in bundle.picks]
        for number in range(1, len(sources)) if len(sources) > 1 else (0,):
            offset = self._width if number else 0
            mask = [
                offset + lane if source == number else places[k] if source < number else k
                for k, (source, lane) in enumerate(bundle.picks)
            ]
            total, places = (
                vector.shuffle(self._builder, total, sources[number], mask),
                list(range(self._width)),
            )
        return total
