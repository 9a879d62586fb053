"""The directives and other attributes of loops and functions, in every dialect's spelling.

| Spelling | From |
|---|---|
| `pipeline_ii = 2`, `unroll = 4`, `dataflow`, `rewind`, `inline` | Allo, and what polyir writes |
| `pipeline`, `flatten`, with any dialect's prefix | HeteroCL, early ScaleHLS |
| `loop_directive = #hls.loop<pipeline=true, targetII=2>`, `func_directive` | ScaleHLS |
| `loop_directive = #dataflow.pipeline_ii<pipeline=true, targetII=1>` | Stream-HLS |
| `hcl.pipeline(%handle, 2)`, `hcl.unroll(%handle, 4)` | HeteroCL's and Allo's schedule ops |
"""

from __future__ import annotations

import re
import warnings
from enum import Enum
from functools import cached_property
from typing import Final, NamedTuple

from polyir.dialects.hcl.handles import (
    directive_kind,
    handle_names,
    restructures,
    schedule_ops_in,
    stage_of,
)
from polyir.ir.attributes import UNIT, Attribute, integer_array, integer_attribute, string_attribute
from polyir.ir.core import Op
from polyir.ir.nesting import enclosing
from polyir.ir.source import Location
from polyir.ir.traits import CALL, FUNCTION_LIKE, OPAQUE_OP
from polyir.ir.types import I1, I32, stream_in
from polyir.support.errors import DirectiveWarning

FULLY: Final = 0  # This unroll factor asks for every iteration.
ANY_INTERVAL: Final = 0  # This initiation interval leaves the choice to the HLS tool.
PARALLEL: Final = "parallel"  # This attribute says that a loop's iterations are independent.
# With this, a function's calls run in turn even if its streams join them.
NO_DATAFLOW: Final = {"dataflow": Attribute("false", 0, I1)}
_SETTING: Final = re.compile(r"(\w+)\s*=\s*(\w+)")


class AttributeRole(Enum):
    """What an attribute of a loop says, which decides its fate when the loop is restructured."""

    NAME = ("loop_name", "affine_opt_label")
    NEST_NAME = ("op_name", "stage_name")
    ESTIMATE = ("timing", "loop_info", "resource", "latency", "trip_count", "trips", "no_touch")
    PROPERTY = ("point", "point_loop", "llvm_loop")
    ORDER_CLAIM = ("parallel", "parallelizable", "reduction")
    DISTANCE_CLAIM = ("dependence",)
    UNROLL_REQUEST = ("unroll",)
    REQUEST = (
        "loop_directive", "pipeline", "pipeline_ii", "pipeline_II", "target_ii", "targetII",
        "flatten", "rewind", "dataflow", "no_pipeline", "no_flatten",
    )  # fmt: skip
    UNKNOWN = ()


_ROLES: Final = {word: role for role in AttributeRole for word in role.value}


def attributes_in_role(loop: Op, *roles: AttributeRole) -> dict[str, Attribute]:
    """Return the loop's attributes that have one of these roles, whatever their dialect."""
    given = loop.extra_attributes().items()
    return {k: v for k, v in given if _ROLES.get(_word(k), AttributeRole.UNKNOWN) in roles}


def _word(name: str) -> str:
    """Return `parallel` for `hls.parallel`."""
    return name.rpartition(".")[2]


def given_name(loop: Op) -> str:
    """Return the loop's `loop_name`, or nothing."""
    given = loop.attributes.get("loop_name")
    return given.value if given is not None and isinstance(given.value, str) else ""


def stage_name(op: Op) -> str:
    """Return the name that a nest has for HeteroCL's and Allo's handles, or nothing."""
    names = [each.value for each in attributes_in_role(op, AttributeRole.NEST_NAME).values()]
    return next((name for name in names if isinstance(name, str)), "") if op.regions else ""


def is_marked_top(function: Op) -> bool:
    """Return whether a function is marked as the top of its design."""
    return "top_func" in function.attributes or "top" in function.attributes


def name_attribute(name: str) -> dict[str, Attribute]:
    """Return the attribute that gives a loop this name."""
    return {"loop_name": string_attribute(name)}


class Directives(NamedTuple):
    """What a loop or a function asks of the HLS tool. None means that it does not ask."""

    interval: int | None = None  # It is to be pipelined at this initiation interval.
    unroll: int | None = None
    flatten: bool = False
    dataflow: bool = False
    rewind: bool = False
    inline: bool | None = None

    def as_attributes(self) -> dict[str, Attribute]:
        """Return the directives in polyir's own spelling."""
        numbers = {"pipeline_ii": self.interval or None, "unroll": self.unroll}
        found = {name: integer_attribute(n, I32) for name, n in numbers.items() if n is not None}
        marks = {
            "rewind": self.rewind,
            "pipeline": self.interval == ANY_INTERVAL,
            "flatten": self.flatten,
            "dataflow": self.dataflow,
            "hls.inline": self.inline,
        }
        found |= {name: UNIT for name, is_on in marks.items() if is_on}
        return found | (off_attribute("inline") if self.inline is False else {})


def settings_of(op: Op) -> dict[str, object]:
    """Return an op's extra attributes, and the entries of ScaleHLS's, by `setting_key`."""
    settings: dict[str, object] = {}
    for name, attribute in op.extra_attributes().items():
        if name.endswith("_directive"):
            for key, text in _SETTING.findall(attribute.resolved):
                setting = int(text) if text.isdigit() else int(text == "true")
                settings.setdefault(setting_key(key), setting)
        else:
            is_switch = attribute.type == I1 and attribute.text in ("true", "false")
            value = bool(attribute.value) if is_switch else attribute.value
            settings[setting_key(name)] = (
                attribute.text if value is None and attribute != UNIT else value
            )
    return settings


def switched_off(op: Op, what: str) -> bool:
    """Return whether a loop or a function forbids the HLS tool to "pipeline" or "flatten" it."""
    return f"hls.no_{what}" in op.attributes


def off_attribute(what: str) -> dict[str, Attribute]:
    """Return the attribute that forbids the HLS tool to "pipeline", "flatten" or "inline"."""
    return {f"hls.no_{what}": UNIT}


def trips_attribute(least: int, most: int) -> dict[str, Attribute]:
    """Return the attribute that says how often a loop runs."""
    return {"hls.trips": integer_array([least, most])}


def stated_trips(loop: Op) -> tuple[int, int] | None:
    """Return how often its author says that a loop runs: at least, and at most."""
    given = loop.attributes["hls.trips"].value if "hls.trips" in loop.attributes else None
    ends = [each.value for each in given] if isinstance(given, list) else []
    if len(ends) == 2 and isinstance(ends[0], int) and isinstance(ends[1], int):
        return ends[0], ends[1]
    return None


def setting_key(name: str) -> str:
    """Return `targetii` for `hls.target_ii` and for `targetII`."""
    return _word(name).lower().replace("_", "")


def _from_attributes(op: Op) -> Directives:
    settings = settings_of(op)

    def is_on(word: str) -> bool:
        return any(key.startswith(word) and value != 0 for key, value in settings.items())

    def number(*keys: str) -> int:
        return next((max(n, 0) for key in keys if type(n := settings.get(key)) is int), 0)

    interval = number("pipelineii", "targetii", "targetinterval") if is_on("pipeline") else None
    factor = settings.get("unroll", False)
    is_unrolled = factor is None or factor is True or (type(factor) is int and factor >= 0)
    unroll = number("unroll") if is_unrolled else None
    inline = False if is_on("noinline") else is_on("inline") if "inline" in settings else None
    dataflow = is_on("dataflow") or is_on("islegal") or _joins_processes(op)
    # Stream-HLS flattens each loop that it pipelines, whatever the directive's `flatten` says.
    flatten = is_on("flatten") or (interval is not None and is_from_stream_hls(op))
    return Directives(interval, unroll, flatten, dataflow, is_on("rewind"), inline)


def is_from_stream_hls(loop: Op) -> bool:
    """Return whether a loop has Stream-HLS's directive."""
    given = loop.attributes.get("loop_directive")
    return given is not None and given.resolved.startswith("#dataflow")


def _joins_processes(function: Op) -> bool:
    """Return whether Stream-HLS's streams join a function's calls, which then run side by side."""
    body = function.body()
    if body is None or not function.has(FUNCTION_LIKE) or "dataflow" in settings_of(function):
        return False
    made = [v for op in body.ops() if op.name.startswith("dataflow.") for v in op.results]
    users = [value.users() for value in made if stream_in(value.type) is not None]
    return any(sum([op.has(CALL) and op.parent is body for op in each]) > 1 for each in users)


def _number_given(op: Op) -> int | None:
    """Return a schedule op's interval or factor, or Allo's default; None if it is malformed."""
    is_pipeline = directive_kind(op) == "pipeline"
    given = op.attributes.get("ii" if is_pipeline else "factor")
    if given is None:
        return 1 if is_pipeline else FULLY
    return given.value if isinstance(given.value, int) and given.value >= 0 else None


class FunctionDirectives:
    """The directives of one function, of its loops and of its dataflow regions."""

    def __init__(self, function: Op) -> None:
        self._function = function
        self._ops = [
            op for op in schedule_ops_in(function) if directive_kind(op) in ("pipeline", "unroll")
        ]
        self._by_loop: dict[tuple[str, str] | None, list[Op]] = {}
        for op in self._ops:
            names = None if op.has(OPAQUE_OP) else handle_names(op.operands[-1])
            self._by_loop.setdefault(names, []).append(op)

    def schedule_ops(self, loop: Op) -> list[Op]:
        """Return the ops that give this loop a directive through a handle."""
        if not self._ops or not given_name(loop):
            return []
        nests = [op.attributes.get("op_name") for op, _ in [*enclosing(loop), (loop, 0)]]
        nest = next((str(name.value) for name in nests if name is not None), "")
        return [op for op in self._by_loop.get((nest, given_name(loop)), []) if not op.erased]

    @cached_property
    def _steps(self) -> dict[str, Op]:
        """For each stage, a schedule op that is to restructure it."""
        ops = [op for op in schedule_ops_in(self._function) if restructures(op)]
        return {name: op for op in reversed(ops) for name in map(stage_of, op.operands) if name}

    def pending_step(self, loop: Op) -> Op | None:
        """Return a schedule op that relies on the loops of a stage around or in `loop`."""
        near = [*[op for op, _ in enclosing(loop)], *loop.walk()] if self._steps else []
        return next(
            (self._steps[name] for name in map(stage_name, near) if name in self._steps), None
        )

    def by_handle(self, loop: Op) -> Directives:
        """Return the directives that the loop has from schedule ops, and not as attributes."""
        found, own = Directives(), _from_attributes(loop)
        for op in self.schedule_ops(loop):
            number = _number_given(op)
            if number is None:
                continue
            if directive_kind(op) == "pipeline" and own.interval is None:
                found = found._replace(interval=number, rewind=_from_attributes(op).rewind)
            elif directive_kind(op) == "unroll" and own.unroll is None:
                found = found._replace(unroll=number)
        return found

    def of(self, op: Op) -> Directives:
        """Return all the directives of a loop, of a dataflow region or of the function."""
        own, others = _from_attributes(op), self.by_handle(op)
        interval = own.interval if others.interval is None else others.interval
        unroll = others.unroll if own.unroll is None else own.unroll
        return own._replace(interval=interval, unroll=unroll, rewind=own.rewind or others.rewind)

    def warn_of_strays(self) -> None:
        """Warn of each schedule op that reaches no loop, is malformed, or is overruled."""
        loops = [op for op in self._function.walk() if op.regions] if self._ops else []
        granted = {op: self.of(loop) for loop in loops for op in self.schedule_ops(loop)}
        for op in self._ops:
            asked, number = granted.get(op), _number_given(op)
            if asked is None:
                reason = "polyir finds no loop that it names"
            elif number is None:
                reason = "polyir cannot read its number"
            elif number != (asked.interval if directive_kind(op) == "pipeline" else asked.unroll):
                reason = "another directive on its loop overrules it"
            else:
                continue
            warn_unhonoured(op, f"this {op.name} is ignored: {reason}")


def warn_unhonoured(op: Op, message: str) -> None:
    """Warn, at the line of `op`, that a directive cannot be honoured."""
    warn_at(op.location(), message)


def warn_at(location: Location, message: str) -> None:
    """Warn, at a place in the user's file, that a directive cannot be honoured."""
    filename, line, _ = location.place()
    warnings.warn_explicit(message, DirectiveWarning, filename, line)
