"""Array partitions, in every dialect's spelling.

A partition is polyir's own `hls.partition` attribute, a layout in ScaleHLS's types, or one of
Allo's `partition` ops.
"""

from __future__ import annotations

import re
from typing import Final, NamedTuple

from polyir.affine.expr import FLOORDIV, MOD, ZERO, Expr, combine, constant
from polyir.dialects.directives.loops import warn_unhonoured
from polyir.dialects.func.build import set_argument_attribute
from polyir.dialects.func.ops import argument_attributes
from polyir.dialects.hcl import directive_kind
from polyir.ir.attributes import string_attribute
from polyir.ir.core import Op, Value
from polyir.ir.editing.rewriter import Rewriter
from polyir.ir.traits import FUNCTION_LIKE, OPAQUE_OP
from polyir.ir.types import Layout, Type
from polyir.support.errors import SetError

_PARTITION = "hls.partition"  # It stands on an argument, or on the op that makes an array.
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


def partition_of(value: Value) -> Partition | None:
    """Return a memref's partition, if it has one. Raises SetError if that is malformed."""
    rank, owner = len(value.type.shape or ()), value.op or value.parent_op()
    given = None if value.op is None else value.op.attributes.get(_PARTITION)
    if owner is not None and value.block is not None and value.block is owner.body():
        if owner.has(FUNCTION_LIKE):
            given = argument_attributes(owner, value.block.arguments.index(value)).get(_PARTITION)
        for inner, outer in owner.definition.forwarded(owner) if owner.definition.forwarded else ():
            if inner is value and (found := partition_of(outer)):
                return found
    if given is None or owner is None:
        return _partition_in_type(value.type) or _partition_by_ops(value.users(), rank)
    try:
        return fitted(read_partition(str(given.value or given.text)), rank)
    except SetError as error:
        place = "{}:{}".format(*owner.location().place())
        raise SetError(f"{place}: in the {_PARTITION} of {value.name}, {error}") from None


def _partition_in_type(type_: Type) -> Partition | None:
    """A layout with two results for each axis gives the banks first, and then the addresses."""
    layout, shape = type_.layout, type_.shape or ()
    found = _SCALEHLS.search(type_.key)
    if found is not None:
        kinds = [kind.strip(' "').lower() for kind in found[1].split(",")]
        factors = [int(factor) for factor in re.findall(r"\d+", found[2])]
        splits = [Split(k, max(f, 1)) for k, f in zip(kinds, factors, strict=False)]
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


def _partition_by_ops(users: list[Op], rank: int) -> Partition | None:
    """Allo's axes count from 1, and 0 stands for all. The generic syntax numbers the kinds."""
    splits = [Split()] * rank
    ops = [op for op in users if directive_kind(op) == "partition"]
    for op in sorted(ops, key=lambda op: op.start):
        given = {name: attribute.value for name, attribute in op.attributes.items()}
        kind = _ALLO_KINDS.get(str(given.get("partition_kind", 0)))
        dim, factor = given.get("dim", 0), given.get("factor", 1)
        if (
            op.has(OPAQUE_OP)
            or kind is None
            or dim not in range(rank + 1)
            or not isinstance(factor, int)
        ):
            warn_unhonoured(
                op, f"this {op.name} is ignored: polyir cannot tell its kind, axis or factor"
            )
            continue
        splits = [
            Split(kind, max(factor, 1)) if dim in (0, k + 1) else s for k, s in enumerate(splits)
        ]
    return tuple(splits) if any(split != Split() for split in splits) else None


def set_partition(rewriter: Rewriter, array: Value, partition: Partition) -> None:
    """Write the partition of a function's argument, or of the result of an op."""
    attribute, owner = string_attribute(partition_text(partition)), array.parent_op()
    if array.op is not None:
        rewriter.set_attribute(array.op, _PARTITION, attribute)
    elif owner is not None:
        index = owner.entry().arguments.index(array)
        set_argument_attribute(rewriter, owner, index, _PARTITION, attribute)


def partition_text(partition: Partition) -> str:
    """Return the text that `read_partition` reads back."""
    return ",".join(map(str, partition)) or "none"
