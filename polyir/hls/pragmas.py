"""Vitis's pragmas, from directives in the IR and from the dependence analysis."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from polyir.affine.solve.solver import Solver
from polyir.analysis.loops.dependences import pairs_in
from polyir.analysis.loops.nest import Nest
from polyir.analysis.memory.aliasing import Root
from polyir.analysis.values.loop_view import Loop
from polyir.codegen.arrays import CArray, CStream, Held
from polyir.codegen.pragma_hook import Port, PragmaHook
from polyir.codegen.unit import TranslationUnit
from polyir.codegen.writer import SOLVER_SECONDS
from polyir.dialects.directives.loops import FULLY, FunctionDirectives
from polyir.dialects.directives.partitions import partition_of
from polyir.ir.core import Op, Value
from polyir.ir.types import MEMREF
from polyir.support.errors import LimitError, UndecidedError


def _pipeline(interval: int | None) -> list[str]:
    return [] if interval is None else [f"pipeline II={interval}" if interval else "pipeline"]


class VitisPragmas(PragmaHook):
    """Vitis's pragmas for one function of the IR."""

    prefix = "HLS "

    def __init__(self, unit: TranslationUnit, function: Op) -> None:
        self._unit, self._function = unit, function
        self._bundled: set[Root] = set()
        self._directives = FunctionDirectives(function)
        self._directives.warn_of_strays()

    @cached_property
    def _nest(self) -> Nest:
        return Nest(self._function, self._unit.aliasing, Solver(SOLVER_SECONDS))

    @cached_property
    def _loops(self) -> dict[Op, Loop]:
        return {loop.op: loop for loop in self._nest.loops}

    def of_function(self, op: Op) -> list[str]:
        """Return the `dataflow` and `pipeline` pragmas that the directives ask for."""
        asked = self._directives.of(op)
        return (["dataflow"] if asked.dataflow else []) + _pipeline(asked.interval)

    def of_array(self, value: Value, array: CArray) -> Iterator[str]:
        """Yield an `array_partition` pragma for each partitioned axis."""
        if value.type.kind != MEMREF or array.axes is None:
            return
        for axis, split in enumerate(partition_of(value) or ()):
            factor = "" if split.kind == "complete" else f" factor={split.factor}"
            if split.kind == "complete" or (split.kind != "none" and split.factor > 1):
                variable = f"variable={array.name} type={split.kind}"
                yield f"array_partition {variable}{factor} dim={axis + 1}"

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
        aliasing = self._unit.aliasing
        roots = [aliasing.root_of(v) for _, v, _ in ports if v and v.type.kind == MEMREF]
        self._bundled = {
            one
            for one in roots
            if not all(one is other or aliasing.are_separate(one, other) for other in roots)
        }
        for number, (name, value, held) in enumerate(ports):
            if isinstance(held, CStream):
                yield f"interface mode=axis port={name}"
            elif not isinstance(held, CArray):
                yield f"interface mode=s_axilite port={name}"
            elif value is not None and any(self.of_array(value, held)):
                yield f"interface mode=ap_memory port={name}"  # An m_axi cannot be partitioned.
            else:
                is_shared = value is not None and aliasing.root_of(value) in self._bundled
                bundle = "gmem" if is_shared else f"gmem{number}"
                depth = f" depth={math.prod(held.dims)}" if held.dims else ""
                yield f"interface mode=m_axi port={name} offset=slave bundle={bundle}{depth}"
        yield "interface mode=s_axilite port=return"

    def of_loop(self, op: Op, held: Mapping[Value, Held]) -> list[str]:
        """Return the pragmas for a loop's directives, and for the dependences that it lacks."""
        asked, outer = self._directives.of(op), op.parent_op()
        found = _pipeline(asked.interval) + (["dataflow"] if asked.dataflow else [])
        if asked.unroll is not None:
            found.append("unroll" if asked.unroll == FULLY else f"unroll factor={asked.unroll}")
        is_flattened = outer is not None and self._directives.of(outer).flatten
        if is_flattened and not asked.flatten:
            found.append("loop_flatten")
        if asked.interval is not None and op in self._loops:
            found += self._false_dependences(self._loops[op], held, is_flattened)
        return found

    def _false_dependences(
        self, loop: Loop, held: Mapping[Value, Held], is_flattened: bool
    ) -> list[str]:
        """Return a pragma for each written array through which `loop` carries no dependence.

        Flattening, which Vitis does unasked, makes an outer loop's dependences the inner's. So
        where an outer loop carries one, the pragma comes with flattening switched off.
        """
        arrays: dict[Root, str] = {}
        for access in self._nest.accesses_in(loop):
            array = held.get(access.effect.memref) if access.effect else None
            if access.writes and isinstance(array, CArray):
                arrays[access.root] = array.name
        free = set(arrays) - self._bundled - self._carried(loop)
        tied = {root for outer in loop.around[:-1] if free for root in self._carried(outer)}
        if is_flattened:
            free -= tied
        names = [name for root, name in arrays.items() if root in free]
        found = [f"dependence variable={name} type=inter false" for name in names]
        return [*found, "loop_flatten off"] if free & tied else found

    def _carried(self, loop: Loop) -> set[Root]:
        """Return the arrays through which `loop` may carry a dependence."""
        everything, found = {each.root for each in self._nest.accesses_in(loop)}, set[Root]()
        if self._nest.blockers_in(loop):
            return everything
        self._nest.solver.restart_clock()
        try:
            for pair in pairs_in(self._nest, loop, {}):
                roots = {pair.source.root, pair.sink.root}
                if not roots <= found and pair.point([pair.later_in(loop)]) is not None:
                    found |= roots
        except (UndecidedError, LimitError):
            return everything
        return found
