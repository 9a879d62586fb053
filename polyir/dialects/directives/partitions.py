"""Array partitions, in every dialect's spelling.

A partition is polyir's own `hls.partition` attribute, a layout in ScaleHLS's types, or one of
Allo's `partition` ops.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Final, NamedTuple

from polyir.affine.expr import FLOORDIV, MOD, ZERO, Expr, combine, constant
from polyir.dialects.directives.loops import warn_unhonoured
from polyir.dialects.func.build import annotate, annotation
from polyir.dialects.hcl.handles import directive_kind
from polyir.ir.attributes import Attribute, string_attribute
from polyir.ir.core import Op, Value
from polyir.ir.editing.rewriter import Rewriter
from polyir.ir.traits import OPAQUE_OP
from polyir.ir.types import Layout, Type
from polyir.support.errors import SetError

PARTITION = "hls.partition"  # It stands on an argument, a global, or the op that makes an array.
_SCALEHLS = re.compile(r"partition<\s*\[([^\]]*)\]\s*,\s*\[([^\]]*)\]")
_ALLO_KINDS: Final = {
    key: kind
    for number, kind in enumerate(("complete", "block", "cyclic"))
    for key in (str(number), kind.title() + "Partition")
}
_AXIS = re.compile(r"(none|complete)|(cyclic|block)[:=(]?(\d+)\)?")


class Split(NamedTuple):
    """How one axis is partitioned: "none", "cyclic", "block" or "complete"."""

    kind: str = "none"
    factor: int = 1

    def __str__(self) -> str:
        return self.kind if self.kind in ("none", "complete") else f"{self.kind}:{self.factor}"

    def bank(self, index: Expr, size: int) -> Expr:
        """Return the bank that holds `index` on an axis of this size."""
        if self.kind == "cyclic":
            return combine(MOD, index, constant(self.factor))
        if self.kind == "block":
            return combine(FLOORDIV, index, constant(max(-(-size // self.factor), 1)))
        return index if self.kind == "complete" else ZERO


Partition = tuple[Split, ...]


def read_partition(text: str) -> Partition:
    """Read `cyclic:4`, or one such entry for each axis: `none,block:2`."""
    splits: list[Split] = []
    for entry in text.replace(" ", "").lower().split(","):
        found = _AXIS.fullmatch(entry)
        if found is None or (found[3] is not None and not int(found[3])):
            raise SetError(f"'{entry}' is no partition; write none, cyclic:N, block:N or complete")
        splits.append(Split(found[1] or found[2], int(found[3] or 1)))
    return tuple(splits)


def fitted(partition: Partition, rank: int) -> Partition:
    """Return an entry for each axis. A lone one is for the last; a lone `complete` is for all."""
    if len(partition) not in (1, rank):
        raise SetError(f"the partition has {len(partition)} axes, but the array has {rank}")
    if len(partition) == rank:
        return partition
    filler = partition[0] if partition[0].kind == "complete" else Split()
    return ((filler,) * (rank - 1) + partition)[:rank]


def combined(partitions: Iterable[Partition]) -> Partition | None:
    """Return the first split that any of the partitions has for each axis, if there is one."""
    axes = zip(*partitions, strict=False)
    return tuple([next(filter(divides, splits), Split()) for splits in axes]) or None


def divides(split: Split) -> bool:
    """Return whether a split makes more than one bank."""
    return split.kind == "complete" or (split.kind != "none" and split.factor > 1)


def partition_of(value: Value) -> Partition | None:
    """Return the partition that is written on this very memref. Raises SetError if malformed."""
    if (given := _partition_in_attribute(value)) is not None:
        return given
    return combined([partition for _, partition in partition_requests(value)])


def partition_requests(value: Value) -> list[tuple[Op, Partition]]:
    """Return each partition that is written on a memref with its op, the strongest first."""
    owner = value.op or value.parent_op()
    assert owner is not None
    own = [_partition_in_attribute(value), partition_in_type(value.type)]
    ops = [op for op in value.users() if directive_kind(op) == "partition"]
    found = [(owner, partition) for partition in own]
    for op in sorted(ops, key=lambda op: -op.start):
        found.append((op, _partition_by_op(op, len(value.type.shape or ()))))
    return [(op, partition) for op, partition in found if partition is not None]


def _partition_in_attribute(value: Value) -> Partition | None:
    owner, given = value.op or value.parent_op(), annotation(value, PARTITION)
    return None if given is None or owner is None else read_attribute(given, owner, value)


def read_attribute(given: Attribute, owner: Op, array: Value) -> Partition:
    """Return the partition of `array` that an attribute of `owner` spells."""
    try:
        return fitted(read_partition(str(given.value or given.text)), len(array.type.shape or ()))
    except SetError as error:
        place = "{}:{}".format(*owner.location().place())
        raise SetError(f"{place}: in the {PARTITION} of {array.name}, {error}") from None


def partition_in_type(type_: Type) -> Partition | None:
    """Return the partition that a layout spells.

    A layout with two results for each axis gives the banks first, and then the addresses.
    """
    layout, shape = type_.layout, type_.shape or ()
    found = _SCALEHLS.search(type_.key)
    if found is not None:
        kinds = [kind.strip(' "').lower() for kind in found[1].split(",")]
        factors = [int(factor) for factor in re.findall(r"\d+", found[2])]
        splits = [
            Split(k, 1 if k == "complete" else max(f, 1))
            for k, f in zip(kinds, factors, strict=False)
        ]
        is_known = {*kinds} <= {"none", "cyclic", "block", "complete"}
        return tuple(splits) if is_known and len(splits) == len(shape) else None
    if layout is None or layout.results is None or len(layout.results) != 2 * len(shape):
        return None
    return tuple([_split_of(bank, size) for bank, size in zip(layout.results, shape, strict=False)])


def is_partition_layout(layout: Layout) -> bool:
    """Return whether a layout is one of ScaleHLS's partition attributes, which move no element."""
    return "partition" in layout.text


def _split_of(bank: Expr, size: int) -> Split:
    if not bank.atoms:
        return Split()
    atom = bank.atoms[0]
    if not atom.divisor:
        return Split("complete")
    if atom.kind == MOD:
        return Split("cyclic", atom.divisor)
    return Split("block", -(-size // atom.divisor))


def _partition_by_op(op: Op, rank: int) -> Partition | None:
    """Allo's axes count from 1, and 0 stands for all. The generic syntax may number the kinds."""
    given = {name: attribute.value for name, attribute in op.attributes.items()}
    spelled = op.attributes.get("partition_kind", Attribute("0"))
    word = re.search(r"[A-Z][a-z]+Partition|^\d+", spelled.resolved)
    kind = None if word is None or op.has(OPAQUE_OP) else _ALLO_KINDS.get(word[0])
    dim, factor = given.get("dim", 0), 1 if kind == "complete" else given.get("factor")
    if kind is None or dim not in range(rank + 1) or not isinstance(factor, int) or factor < 1:
        warn_unhonoured(
            op, f"this {op.name} is ignored: polyir cannot tell its kind, axis or factor"
        )
        return None
    return tuple([Split(kind, factor) if dim in (0, k + 1) else Split() for k in range(rank)])


def set_partition(rewriter: Rewriter, array: Value, partition: Partition) -> None:
    """Write the partition of a function's argument, or of the result of an op."""
    annotate(rewriter, array, PARTITION, string_attribute(partition_text(partition)))


def partition_text(partition: Partition) -> str:
    """Return the text that `read_partition` reads back."""
    return ",".join(map(str, partition)) or "none"
