"""Vitis's pragmas, from directives in the IR and from the dependence analysis."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from polyir.analysis.loops.trip_counts import MAX_TRIPS, trip_range
from polyir.analysis.memory.aliasing import Root
from polyir.analysis.values.facts import Facts
from polyir.codegen.arrays import CArray, CStream, Held
from polyir.codegen.pragma_hook import Port, PragmaHook
from polyir.codegen.unit import TranslationUnit
from polyir.dialects.directives.ignored import warn_of_ignored
from polyir.dialects.directives.loops import (
    FULLY,
    Directives,
    FunctionDirectives,
    given_name,
    stage_name,
    stated_trips,
    switched_off,
    warn_unhonoured,
)
from polyir.dialects.directives.storage import (
    INTERFACE,
    bundle_of,
    interface_mode,
    interface_options,
)
from polyir.dialects.func.build import annotation
from polyir.hls.independence import Hazards, find_hazards, overlapping_parameters
from polyir.hls.memories import Memories
from polyir.ir.core import EffectKind, Op, Value
from polyir.ir.nesting import enclosing, is_loop
from polyir.ir.traits import CALL, FUNCTION_LIKE
from polyir.ir.types import MEMREF
from polyir.support.errors import LimitError

if TYPE_CHECKING:
    from polyir.estimation.design.planning import Plans


def _pipeline(interval: int | None, rewind: bool = False) -> list[str]:
    options = (f" II={interval}" if interval else "") + (" rewind" if rewind else "")
    return [] if interval is None else ["pipeline" + options]


def _with_bus_defaults(options: str, held: Held | None) -> str:
    """Return the options of an `m_axi` port, with an offset and a depth if it states none."""
    if "offset=" not in options:
        options += " offset=slave"
    if isinstance(held, CArray) and held.dims and "depth=" not in options:
        options += f" depth={math.prod(held.dims)}"
    return options


class VitisPragmas(PragmaHook):
    """Vitis's pragmas for a design. Its `entries` are those of its `functions` that users call."""

    prefix = "HLS "

    def __init__(
        self, unit: TranslationUnit, functions: Sequence[Op], entries: Sequence[Op]
    ) -> None:
        self._unit, self._top = unit, entries[0] if len(entries) == 1 else None
        called = {callee for function in functions for callee in unit.callees[function]}
        self._entries = [
            each for each in functions if each.body() and (each in entries or each not in called)
        ]
        self._memories = Memories(unit, functions)
        self._directives: dict[Op, FunctionDirectives] = {}
        for function in functions:
            self._directives |= dict.fromkeys(function.walk(), FunctionDirectives(function))

    def warn_of_lost(self, function: Op) -> None:
        """Warn of each directive in a function that gives no pragma."""
        warn_of_ignored(function, self._directives[function], function is self._top)
        self._memories.warn_of_lost(function, function is self._top)

    def warn_of_impossible(self) -> None:
        """Warn of each request that needs a loop to be unrolled whose trips are not constant."""
        loops = [op for op in self._directives if is_loop(op) or op.has(FUNCTION_LIKE)]
        if not any(self._needs_unrolling(each) for each in loops):
            return
        refused = {op: why for plans in self._plans for op, why in plans.refused.items()}
        for op, reason in refused.items():
            warn_unhonoured(op, reason)

    @cached_property
    def _plans(self) -> list[Plans]:
        """What Vitis does with the loops of each entry that is not too large to tell."""
        from polyir.estimation.design.planning import Plans

        found = []
        for entry in self._entries:
            with suppress(LimitError):
                found.append(Plans(entry, self._unit.symbols, 0))
        return found

    @cached_property
    def _flattened(self) -> set[Op]:
        return {op for plans in self._plans for op in plans.flattened_pipelines()}

    def _needs_unrolling(self, op: Op) -> bool:
        asked = self._asked(op)
        inner = op.walk()[1:] if asked.interval is not None else []
        return asked.unroll == FULLY or any(is_loop(each) or each.has(CALL) for each in inner)

    def _asked(self, op: Op) -> Directives:
        return self._directives[op].of(op)

    @cached_property
    def _hazards(self) -> dict[Op, Hazards]:
        return find_hazards(self._unit, self._entries, self._top, self._asked)

    def of_function(self, op: Op) -> list[str]:
        """Return the `dataflow`, `pipeline` and `inline` pragmas that the directives ask for."""
        asked = self._asked(op)
        inline = [] if asked.inline is None else ["inline" if asked.inline else "inline off"]
        off = ["pipeline off"] if switched_off(op, "pipeline") else []
        pipeline = _pipeline(asked.interval) or off
        return (["dataflow"] if asked.dataflow else []) + pipeline + inline

    def of_array(self, value: Value, array: CArray) -> Iterator[str]:
        """Yield the pragmas for an array's banks and its storage."""
        if value.type.kind == MEMREF:
            yield from self._memories.partitions(value, array.name)
            yield from self._memories.binding(value, array.name)

    def is_queue(self, memref: Value) -> bool:
        """Return whether the array's memory space makes it a FIFO."""
        storage = self._memories.storage(memref) if memref.type.kind == MEMREF else None
        return storage is not None and storage.resource == "stream"

    def of_lane_loop(self) -> list[str]:
        """Return `unroll`, so that the lanes run side by side."""
        return ["unroll"]

    def of_vector(self, name: str) -> list[str]:
        """Return a complete partition, so that each lane is a register."""
        return [f"array_partition variable={name} type=complete dim=0"]

    def of_stream(self, name: str, depth: object) -> list[str]:
        """Return the pragma that gives a stream its depth."""
        return [f"stream variable={name} depth={depth}"]

    def of_ports(self, ports: Sequence[Port]) -> Iterator[str]:
        """Yield an `interface` pragma for each port.

        Arrays that may overlap share a bundle, since Vitis takes bundles to be independent.
        """
        assert self._top is not None
        bundled = overlapping_parameters(self._top, self._unit.aliasing)
        for number, (name, value, held) in enumerate(ports):
            named = "" if value is None else bundle_of(value)
            if value is not None and (stated := interface_options(annotation(value, INTERFACE))):
                if interface_mode(value) == "m_axi":
                    stated = _with_bus_defaults(stated, held)
                yield f"interface {stated} port={name}"
            elif isinstance(held, CStream):
                yield f"interface mode=axis port={name}"
            elif not isinstance(held, CArray):
                yield f"interface mode=s_axilite port={name}" + (named and f" bundle={named}")
            elif value is not None and (pragma := self._memories.on_chip_port(value, held.name)):
                yield pragma
            else:
                is_shared = value is not None and self._unit.aliasing.root_of(value) in bundled
                bundle = named or ("gmem" if is_shared else f"gmem{number}")
                depth = f" depth={math.prod(held.dims)}" if held.dims else ""
                yield f"interface mode=m_axi port={name} offset=slave bundle={bundle}{depth}"
        yield "interface mode=s_axilite port=return"

    def of_stated_ports(self, function: Op, ports: Sequence[Port]) -> Iterator[str]:
        """Yield the `interface` pragmas that a function which came from C was given."""
        stated = [(name, annotation(value, INTERFACE)) for name, value, _ in ports if value]
        for name, given in [*stated, ("return", function.attributes.get(INTERFACE))]:
            if (options := interface_options(given)) is not None:
                yield f"interface {options} port={name}"
            elif given is not None:
                warn_unhonoured(function, f"the interface of '{name}' is ignored: it is malformed")

    def of_loop(self, op: Op, held: Mapping[Value, Held]) -> list[str]:
        """Return the pragmas for a loop's directives, and for the dependences that it lacks."""
        asked = self._asked(op)
        found = _pipeline(asked.interval, asked.rewind) + (["dataflow"] if asked.dataflow else [])
        if asked.unroll is not None:
            found.append("unroll" if asked.unroll == FULLY else f"unroll factor={asked.unroll}")
        if asked.interval is None and switched_off(op, "pipeline"):
            found.append("pipeline off")
        if switched_off(op, "flatten"):
            found.append("loop_flatten off")
        elif self._flattens_outwards(op):
            found.append("loop_flatten")
        if asked.interval is not None and op in self._hazards:
            found += self._false_dependences(op, held)
        if op.definition.loop is None and (trips := stated_trips(op)):
            found.append(f"loop_tripcount min={trips[0]} max={trips[1]}")
        return list(dict.fromkeys(found))

    def of_trips(self, op: Op, axis: int, facts: Facts) -> list[str]:
        """Return `loop_tripcount` for a loop whose bounds vary, so that reports give a latency."""
        found = stated_trips(op) or trip_range(op, axis, facts)
        if found is None or found[1] > MAX_TRIPS:
            return []
        return [f"loop_tripcount min={found[0]} max={found[1]}"]

    def label_of(self, op: Op) -> str:
        """Return `C_i` for the loop `i` of the nest `C`, or `i_loop` if its nest has no name."""
        nests = [each for each, _ in [*enclosing(op), (op, 0)] if is_loop(each)]
        nest = next(filter(None, map(stage_name, reversed(nests))), "")
        if nest and given_name(op):
            return f"{nest}_{given_name(op)}"
        own, roles = given_name(op) or stage_name(op), op.loop()
        is_counter = roles and re.fullmatch(rf"%{re.escape(own)}(_\d+)?", roles.variables[0].name)
        if self._unit.drop_ins and not is_counter:  # Scripts for Vitis may name the C's label.
            return own
        return own and own + "_loop"

    def _flattens_outwards(self, loop: Op) -> bool:
        """ScaleHLS marks the outer loops of a flattened nest, but Vitis the innermost."""
        around = [op for op, _ in enclosing(loop) if is_loop(op)]
        if self._asked(loop).flatten:
            # A pipeline unrolls the loops in it.
            return self._asked(loop).interval is not None or not any(map(is_loop, loop.walk()[1:]))
        outer = self._asked(around[-1]) if around else Directives()
        return outer.flatten and outer.interval is None

    def _false_dependences(self, loop: Op, held: Mapping[Value, Held]) -> list[str]:
        """Return a pragma for each written array through which `loop` carries no dependence.

        One that flattening would make untrue is left out where the estimate flattens the nest,
        which is worth more. Elsewhere it comes with flattening off, in case Vitis goes further.
        """
        hazards, names, writers = self._hazards[loop], dict[Root, str](), dict[Root, set[Op]]()
        for op in loop.walk():
            for effect in op.effects() or ():
                array, root = held.get(effect.memref), self._unit.aliasing.root_of(effect.memref)
                if effect.kind is EffectKind.WRITE and isinstance(array, CArray):
                    names[root] = array.name
                    writers.setdefault(root, set()).add(op)
        free = [root for root in names if not writers[root] & hazards.always]
        tied = [root for root in free if writers[root] & hazards.if_flattened]
        if tied and loop in self._flattened:
            free, tied = [root for root in free if root not in tied], []
        found = [f"dependence variable={names[root]} type=inter false" for root in free]
        return [*found, "loop_flatten off"] if tied else found
