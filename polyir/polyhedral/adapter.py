"""The ops of single dialects that the model has to know by name."""

from __future__ import annotations

from typing import Any

from polyir.dialects.affine.linearizing import bounds_subscripts
from polyir.dialects.affine.loops import reduction_kinds
from polyir.dialects.arith.ops import neutral_element, reduction_kind
from polyir.dialects.hls.ops import initial_contents
from polyir.dialects.linalg import LinalgNest
from polyir.dialects.memref.ops import MEMREF_COPY
from polyir.dialects.scf.evaluation import evaluate_reduce, evaluate_switch, switch_regions
from polyir.dialects.syntax.subscripts import plain_axis
from polyir.ir.attributes import Attribute
from polyir.ir.core import Op, Region, Value
from polyir.ir.traits import AFFINE_OPERANDS, ALLOCATION
from polyir.ir.verify import integers_of


def is_copy(op: Op) -> bool:
    """Return whether `op` copies its first operand to its second, unwritten elements too."""
    return op.definition is MEMREF_COPY or (op.definition.name == "linalg.copy" and not op.regions)


def linalg_nest(op: Op) -> LinalgNest | None:
    """Return the loops that a linalg op on memrefs stands for."""
    is_known = op.definition.name in ("linalg.generic", "linalg.fill", "linalg.copy")
    return LinalgNest(op) if is_known else None


def spanned_axes(nest: LinalgNest) -> list[tuple[Value, int, int]]:
    """Return each axis of an operand that must be as long as a loop, with that loop's number."""
    return [
        (each.value, axis, loop)
        for each in nest.operands
        for axis, result in enumerate(each.map.results)
        if (loop := plain_axis(result)) is not None
    ]


def buffer_contents(op: Op) -> tuple[Attribute | None, bool] | None:
    """Return the initial value of a dataflow buffer, and whether it is constant."""
    if op.definition.name == "hls.dataflow.const_buffer":
        return op.attributes["value"], True
    return (initial_contents(op), False) if op.definition.name == "hls.dataflow.buffer" else None


def is_generator(op: Op) -> bool:
    """Return whether `op` makes a tensor, by running its body for each element."""
    return op.definition.name == "tensor.generate"


def is_extraction(op: Op) -> bool:
    """Return whether `op` gives the element of its first operand that the others name."""
    return op.definition.name == "tensor.extract"


def is_counter(op: Op) -> bool:
    """Return whether `op` gives the counter of a linalg op's loop."""
    return op.definition.name == "linalg.index"


def update_kind(op: Op) -> str:
    """Return the reduction by which an op updates one element, or nothing."""
    is_update = op.definition.name == "memref.atomic_rmw"
    return reduction_kind(op.attributes["kind"]) if is_update else ""


def is_reduction(op: Op) -> bool:
    """Return whether `op` folds its operands into a parallel loop's results, by its regions."""
    return op.definition.evaluate is evaluate_reduce


def yielded_reductions(loop: Op) -> list[tuple[str, Any]]:
    """Return how a loop folds what its body yields, each with its neutral element."""
    roles = loop.loop()
    if roles is None or not roles.is_parallel or not loop.has(AFFINE_OPERANDS):
        return []
    kinds = zip(reduction_kinds(loop), loop.results, strict=True)
    return [(kind, neutral_element(kind, result.type)) for kind, result in kinds]


def switch_cases(op: Op) -> tuple[list[int], list[Region]] | None:
    """Return the cases of a switch, and their regions followed by the default."""
    if op.definition.evaluate is not evaluate_switch:
        return None
    return integers_of(op, "cases"), [op.regions[index] for index in switch_regions(op)]


def promise_of(op: Op) -> str:
    """Return what an op promises beside its meaning, which no run checks; or nothing."""
    if "alignment" in op.attributes and not op.has(ALLOCATION):
        return "alignment"
    if op.definition.index_maps is not None and bounds_subscripts(op):
        return "bounds in linearize_index and delinearize_index"
    return ""


def failure_message(assertion: Op) -> str:
    """Return what a failed assertion says."""
    return str(assertion.attributes["msg"].value)


def without_arith(name: str) -> str:
    """Return "addf" for "arith.addf". The name of another dialect's op stays whole."""
    return name.removeprefix("arith.")
