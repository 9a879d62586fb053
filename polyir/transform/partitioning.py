"""The attributes that schedules write, and those that they make untrue."""

from __future__ import annotations

import re

from polyir.analysis.loops.nest import plain_name
from polyir.dialects.directives import PARTITION, fitted, read_partition
from polyir.dialects.func import argument_attributes
from polyir.hls.errors import ScheduleError
from polyir.ir import edit
from polyir.ir.attributes import Attribute
from polyir.ir.core import ALLOCATE, Op, Value
from polyir.transform.loop_attributes import drop_estimates
from polyir.transform.site import body_of

STAGE_NAMES = ("op_name", "stage_name")  # these belong to a nest's outermost loop
ORDER_CLAIMS = ("parallel", "parallelizable", "reduction", "dependence")


def string(text: str) -> Attribute:
    escaped = re.sub(r'["\\\x00-\x1f]', lambda found: f"\\{ord(found[0]):02X}", text)
    return Attribute(f'"{escaped}"', text)


def set_number(loop: Op, name: str, number: int) -> None:
    edit.set_attribute(loop, name, Attribute(f"{number} : i32", number))


def drop(loop: Op, kinds: tuple[str, ...]) -> None:
    """Attributes of these kinds, in any dialect, and estimates."""
    kept = {k: v for k, v in loop.attributes.items() if k.rpartition(".")[2] not in kinds}
    loop.attributes = kept
    loop.properties = tuple([name for name in loop.properties if name in kept])
    edit.mark_rewritten(loop)
    drop_estimates(loop)


def allocates(op: Op) -> bool:
    effects = op.definition.effects
    return effects is not None and any(effect.kind == ALLOCATE for effect in effects(op))


def _arrays(function: Op) -> list[tuple[str, Value]]:
    """A global answers to its symbol too."""
    found = [(value.name, value) for value in body_of(function).arguments]
    for op in function.walk():
        if op.definition.name == "memref.get_global":
            found.append((op.attributes["name"].text, op.results[0]))
        if op.definition.name == "memref.get_global" or allocates(op):
            found += [(value.name, value) for value in op.results]
    return [(name, value) for name, value in found if value.type.key.startswith("memref<")]


def partition(function: Op, array: str, text: str) -> None:
    arrays, wanted = _arrays(function), plain_name(array.lstrip("@"))
    chosen = [value for name, value in arrays if plain_name(name.lstrip("@")) == wanted]
    if not chosen:
        listed = ", ".join(dict.fromkeys([name for name, _ in arrays])) or "none"
        raise ScheduleError(f"no array is called {array!r}; there are {listed}")
    for value in chosen:
        shape = value.type.shape or ()
        splits = fitted(read_partition(text), len(shape))
        if not splits:
            raise ScheduleError(f"{value.name} has no axis")
        for split, size in zip(splits, shape, strict=True):
            if size < 0 and split.kind in ("block", "complete"):
                raise ScheduleError(f"a {split.kind} partition needs a static size")
        attribute = string(",".join(map(str, splits)))
        if value.op is not None:
            edit.set_attribute(value.op, PARTITION, attribute)
        else:
            _set_on_argument(function, value, attribute)


def _set_on_argument(function: Op, argument: Value, attribute: Attribute) -> None:
    listed: list[Attribute] = []
    for index, value in enumerate(body_of(function).arguments):
        entries = argument_attributes(function, index)
        entries = entries | {PARTITION: attribute} if value is argument else entries
        texts = [f"{string(name)} = {entry}" for name, entry in entries.items()]
        listed.append(Attribute("{" + ", ".join(texts) + "}", entries))
    edit.set_attribute(function, "arg_attrs", Attribute(str(listed), listed))
