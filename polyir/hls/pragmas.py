"""Vitis's pragmas, from directives in the IR and from the dependence analysis."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping
from functools import cached_property

from polyir.affine.solve.solver import Solver
from polyir.analysis.loops.dependences import pairs_in
from polyir.analysis.loops.nest import Loop, Nest
from polyir.analysis.memory.aliasing import Root
from polyir.analysis.values.integer_model import IntegerModel
from polyir.codegen.arrays import Array, Stream
from polyir.codegen.unit import Unit
from polyir.dialects import directives
from polyir.ir.core import Op, Value
from polyir.ir.types import MEMREF
from polyir.support.errors import LimitError, UndecidedError

SOLVER_SECONDS = 2.0
_INTERVAL = re.compile(r"target_?(?:ii|interval)\s*=\s*(\d+)", re.IGNORECASE)


def _is_on(op: Op, word: str) -> bool:
    given = [a.resolved for name, a in op.attributes.items() if name.endswith("func_directive")]
    in_function = any(re.search(rf"\b{word}\s*=\s*(?:true|1)\b", text) for text in given)
    return in_function or directives.has_directive(op, word)


def _interval(op: Op) -> int | None:
    """None unless it is pipelined, and 0 if no interval is asked for."""
    if not _is_on(op, "pipeline"):
        return None
    for name, attribute in op.extra_attributes().items():
        if name.endswith("pipeline_ii") and isinstance(attribute.value, int):
            return max(attribute.value, 0)
        if name.endswith("_directive") and (found := _INTERVAL.search(attribute.resolved)):
            return int(found[1])
    return 0


def _pipeline(interval: int | None) -> list[str]:
    return [] if interval is None else [f"pipeline II={interval}" if interval else "pipeline"]


def _pipelines_by_ops(function: Op) -> dict[tuple[str, str], int]:
    """By the names of a stage and of a loop in it, for `hcl.pipeline(%handle, 1)`."""
    found: dict[tuple[str, str], int] = {}
    for op in function.walk():
        is_wanted = op.name in ("hcl.pipeline", "allo.pipeline") and op.operands
        handle = op.operands[-1].op if is_wanted else None
        stage = handle.operands[0].op if handle and handle.operands else None
        if handle and stage and "loop_name" in handle.attributes and "op_name" in stage.attributes:
            interval = re.search(r",\s*(\d+)\s*\)", op.source.text[op.start : op.body_end])
            key = str(stage.attributes["op_name"].value), str(handle.attributes["loop_name"].value)
            found[key] = int(interval[1]) if interval else 0
    return found


class Pragmas:
    """For one function of the IR."""

    def __init__(self, unit: Unit, function: Op) -> None:
        self._unit, self.function = unit, function
        self._bundled: set[Root] = set()
        self._by_handles = {
            "unroll": directives.unrolls_by_ops(function),
            "pipeline": _pipelines_by_ops(function),
        }

    @cached_property
    def is_recursive(self) -> bool:
        return self.function in self._unit.reached_from(self.function)

    @cached_property
    def _nest(self) -> Nest:
        return Nest(self.function, self._unit.aliasing, Solver(SOLVER_SECONDS), IntegerModel(), [])

    @cached_property
    def _loops(self) -> dict[Op, Loop]:
        return {loop.op: loop for loop in self._nest.loops}

    def of_function(self, op: Op) -> list[str]:
        is_dataflow = _is_on(op, "dataflow") or "isLegal" in op.attributes
        return ["dataflow"] * is_dataflow + _pipeline(_interval(op))

    def of_array(self, value: Value, array: Array) -> Iterator[str]:
        if value.type.kind != MEMREF or array.axes is None:
            return
        for axis, split in enumerate(directives.partition_of(value) or ()):
            factor = "" if split.kind == "complete" else f" factor={split.factor}"
            if split.kind == "complete" or (split.kind != "none" and split.factor > 1):
                variable = f"variable={array.name} type={split.kind}"
                yield f"array_partition {variable}{factor} dim={axis + 1}"

    def of_ports(self, ports: list[tuple[Value | None, object, str]]) -> Iterator[str]:
        """Each is a parameter, or None for a result, with what holds it and its name.

        Arrays that may overlap share a bundle, since Vitis takes bundles to be independent.
        """
        aliasing = self._unit.aliasing
        roots = [aliasing.root_of(v) for v, _, _ in ports if v and v.type.kind == MEMREF]
        self._bundled = {
            one
            for one in roots
            if not all(one is other or aliasing.are_separate(one, other) for other in roots)
        }
        for number, (value, held, name) in enumerate(ports):
            if isinstance(held, Stream):
                yield f"interface mode=axis port={name}"
            elif not isinstance(held, Array):
                yield f"interface mode=s_axilite port={name}"
            elif value is not None and any(self.of_array(value, held)):
                yield f"interface mode=ap_memory port={name}"  # m_axi cannot be partitioned
            else:
                is_shared = value is not None and aliasing.root_of(value) in self._bundled
                bundle = "gmem" if is_shared else f"gmem{number}"
                depth = f" depth={math.prod(held.dims)}" if held.dims else ""
                yield f"interface mode=m_axi port={name} offset=slave bundle={bundle}{depth}"
        yield "interface mode=s_axilite port=return"

    def _by_handle(self, op: Op, verb: str) -> int | None:
        name, stage, outer = op.attributes.get("loop_name"), "", op.parent_op()
        if name is None or not self._by_handles[verb]:
            return None
        for each in (op, *_ancestors(outer)):
            stage = str(each.attributes["op_name"].value) if "op_name" in each.attributes else stage
        return self._by_handles[verb].get((stage, str(name.value)))

    def of_loop(self, op: Op, held: Mapping[Value, object]) -> list[str]:
        interval, factor = _interval(op), directives.unroll_attribute(op)
        interval = self._by_handle(op, "pipeline") if interval is None else interval
        factor = self._by_handle(op, "unroll") if factor is None else factor
        found = _pipeline(interval) + ["dataflow"] * _is_on(op, "dataflow")
        if factor is not None:
            found.append("unroll" if factor == directives.FULLY else f"unroll factor={factor}")
        outer = op.parent_op()
        is_flattened = outer is not None and directives.has_directive(outer, "flatten")
        if is_flattened and not directives.has_directive(op, "flatten"):
            found.append("loop_flatten")
        if interval is not None and op in self._loops:
            found += self._false_dependences(self._loops[op], held, is_flattened)
        return found

    def _false_dependences(
        self, loop: Loop, held: Mapping[Value, object], is_flattened: bool
    ) -> list[str]:
        """Flattening, which Vitis does unasked, makes an outer loop's dependences the inner's.

        So where an outer loop carries one, the pragma comes with flattening switched off.
        """
        arrays: dict[Root, str] = {}
        for statement in loop.statements:
            array = held.get(statement.effect.memref) if statement.effect else None
            if statement.writes and isinstance(array, Array):
                arrays[statement.root] = array.name
        free = set(arrays) - self._bundled - self._carried(loop)
        tied = {root for outer in loop.around[:-1] if free for root in self._carried(outer)}
        if is_flattened:
            free -= tied
        names = [name for root, name in arrays.items() if root in free]
        found = [f"dependence variable={name} type=inter false" for name in names]
        return found + ["loop_flatten off"] * bool(free & tied)

    def _carried(self, loop: Loop) -> set[Root]:
        """The arrays through which it may carry a dependence."""
        everything, found = {each.root for each in loop.statements}, set[Root]()
        if loop.blockers:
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


def _ancestors(op: Op | None) -> Iterator[Op]:
    while op is not None:
        yield op
        op = op.parent_op()
