"""What becomes of a loop's attributes when it is restructured."""

from __future__ import annotations

from polyir.dialects.directives import has_directive
from polyir.ir import edit
from polyir.ir.attributes import Attribute
from polyir.ir.core import Op

_NAMES = ("loop_name", "op_name", "stage_name", "affine_opt_label")  # each stays unique
_ESTIMATES = ("timing", "loop_info", "resource", "latency", "trip_count", "no_touch")  # dropped
# These are true of any part of the loop too.
_PROPERTIES = ("parallel", "point", "point_loop", "parallelizable", "reduction", "llvm_loop")
_REQUESTS = (
    "loop_directive", "pipeline", "pipeline_ii", "pipeline_II", "target_ii", "targetII", "flatten",
    "rewind", "unroll", "dataflow", "dependence",
)  # fmt: skip


def _kind(name: str) -> str:
    """`parallel` for `hls.parallel`."""
    return name.rpartition(".")[2]


def unruled_attribute(loop: Op) -> str:
    """The name of one whose meaning is unknown, or nothing."""
    ruled = _NAMES + _ESTIMATES + _PROPERTIES + _REQUESTS
    return next((name for name in loop.extra_attributes() if _kind(name) not in ruled), "")


def is_pipelined(loop: Op) -> bool:
    return has_directive(loop, "pipeline") or has_directive(loop, "flatten")


def may_dissolve(loop: Op) -> bool:
    """Whether its body may stand in for it. A name or a request may be referred to."""
    return all(_kind(name) in _PROPERTIES + _ESTIMATES for name in loop.extra_attributes())


def drop_estimates(loop: Op) -> None:
    kept = {name: value for name, value in loop.attributes.items() if _kind(name) not in _ESTIMATES}
    if len(kept) < len(loop.attributes):
        loop.attributes = kept
        loop.properties = tuple([name for name in loop.properties if name in kept])
        edit.mark_rewritten(loop)


class LoopNames:
    def __init__(self, scope: Op) -> None:
        self._scope = scope
        self._taken: set[object] | None = None
        self._suffixes: dict[str, int] = {}

    def rename_within(self, copy: Op) -> None:
        for op in copy.walk():
            if op.definition.ranges is not None:
                for name, attribute in op.extra_attributes().items():
                    if _kind(name) in _NAMES and isinstance(attribute.value, str):
                        fresh = self.fresh(attribute.value)
                        edit.set_attribute(op, name, Attribute(f'"{fresh}"', fresh))

    def fresh(self, stem: str) -> str:
        if self._taken is None:
            values = [each.value for op in self._scope.walk() for each in op.attributes.values()]
            self._taken = {value for value in values if isinstance(value, str)}
        name = stem
        while name in self._taken:
            self._suffixes[stem] = self._suffixes.get(stem, 0) + 1
            name = f"{stem}_{self._suffixes[stem]}"
        self._taken.add(name)
        return name
