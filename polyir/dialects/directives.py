"""Partitions and unroll factors, where ScaleHLS and Allo put them."""

from __future__ import annotations

import re
from typing import NamedTuple

from polyir.affine.expr import FLOORDIV, MOD, ZERO, Expr, combine, constant
from polyir.dialects.func import argument_attributes
from polyir.ir.core import FUNCTION_LIKE, Op, Value
from polyir.ir.types import Type
from polyir.support.errors import SetError

FULLY = 0  # as an unroll factor
PARTITION = "hls.partition"  # on an argument, or on the op that makes an array

_SWITCHED_ON = r"\b{}\s*=\s*(?:true|1)\b"
_SCALEHLS = re.compile(r"partition<\s*\[([^\]]*)\]\s*,\s*\[([^\]]*)\]")
_ALLO = re.compile(r'(Complete|Block|Cyclic)Partition"?\s*,\s*(\d+)(?:\s*,\s*(\d+))?')
_AXIS = re.compile(r"(none|complete)|(cyclic|block)[:=(]?(\d+)\)?")


class Split(NamedTuple):
    """How one axis is partitioned: "none", "cyclic", "block" or "complete"."""

    kind: str = "none"
    factor: int = 1

    def __str__(self) -> str:
        return self.kind if self.kind in ("none", "complete") else f"{self.kind}:{self.factor}"

    def bank(self, index: Expr, size: int) -> Expr:
        if self.kind == "cyclic":
            return combine(MOD, index, constant(self.factor))
        if self.kind == "block":
            return combine(FLOORDIV, index, constant(max(-(-size // self.factor), 1)))
        return index if self.kind == "complete" else ZERO


Partition = tuple[Split, ...]


def read_partition(text: str) -> Partition:
    """`cyclic:4`, or one such for each axis: `none,block:2`."""
    splits: list[Split] = []
    for entry in text.replace(" ", "").lower().split(","):
        found = _AXIS.fullmatch(entry)
        if found is None or (found[3] is not None and not int(found[3])):
            raise SetError(f"'{entry}' is no partition; write none, cyclic:N, block:N or complete")
        splits.append(Split(found[1] or found[2], int(found[3] or 1)))
    return tuple(splits)


def fitted(partition: Partition, rank: int) -> Partition:
    """A lone entry is for the last axis; but a lone `complete` is for all."""
    if len(partition) not in (1, rank):
        raise SetError(f"the partition has {len(partition)} axes, but the array has {rank}")
    if len(partition) == rank:
        return partition
    filler = partition[0] if partition[0].kind == "complete" else Split()
    return ((filler,) * (rank - 1) + partition)[:rank]


def partition_of(value: Value) -> Partition | None:
    """A memref's, by `hls.partition`, its type or Allo's ops. Raises SetError if malformed."""
    rank, owner = len(value.type.shape or ()), value.op or value.parent_op()
    given = None if value.op is None else value.op.attributes.get(PARTITION)
    if owner is not None and value.block is not None and value.block is owner.body():
        if owner.has(FUNCTION_LIKE):
            given = argument_attributes(owner, value.block.arguments.index(value)).get(PARTITION)
        for inner, outer in owner.definition.forwarded(owner) if owner.definition.forwarded else ():
            if inner is value and (found := partition_of(outer)):
                return found
    if given is None or owner is None:
        return partition_in_type(value.type) or partition_by_ops(value.users(), rank)
    try:
        return fitted(read_partition(str(given.value or given.text)), rank)
    except SetError as error:
        place = f"{owner.source.filename}:{owner.source.place(owner.start)[0]}"
        raise SetError(f"{place}: in the {PARTITION} of {value.name}, {error}") from None


def partition_in_type(type_: Type) -> Partition | None:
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


def _split_of(bank: Expr, size: int) -> Split:
    if not bank.atoms:
        return Split()
    atom = bank.atoms[0]
    if not atom.divisor:
        return Split("complete")
    return (
        Split("cyclic", atom.divisor)
        if atom.kind == MOD
        else Split("block", -(-size // atom.divisor))
    )


def _text(op: Op) -> str:
    return op.source.text[op.start : op.body_end]


def partition_by_ops(users: list[Op], rank: int) -> Partition | None:
    """Allo's axes count from 1, and 0 stands for all."""
    splits = [Split()] * rank
    for op in sorted(users, key=lambda op: op.start):
        found = _ALLO.search(_text(op)) if op.name in ("hcl.partition", "allo.partition") else None
        for axis in range(rank) if found else ():
            if found and int(found[2]) in (0, axis + 1):
                splits[axis] = Split(found[1].lower(), max(int(found[3] or 1), 1))
    return tuple(splits) if any(split != Split() for split in splits) else None


def has_directive(loop: Op, word: str) -> bool:
    """`word` is "pipeline" or "flatten"."""
    for name, attribute in loop.extra_attributes().items():
        kind = name.rpartition(".")[2]
        if kind == "loop_directive" and re.search(_SWITCHED_ON.format(word), attribute.resolved):
            return True
        if kind.startswith(word) and attribute.value != 0:
            return True
    return False


def unroll_attribute(loop: Op) -> int | None:
    for name, attribute in loop.extra_attributes().items():
        if name.rpartition(".")[2] == "unroll" and attribute.text != "false":
            is_number = isinstance(attribute.value, int) and attribute.text != "true"
            return max(int(str(attribute.value)), FULLY) if is_number else FULLY
    return None


def unrolls_by_ops(function: Op) -> dict[tuple[str, str], int]:
    """By the names of a stage and of a loop in it, for `hcl.unroll(%handle, 4)`."""
    found: dict[tuple[str, str], int] = {}
    for op in function.walk():
        handle = (
            op.operands[-1].op if op.name in ("hcl.unroll", "allo.unroll") and op.operands else None
        )
        if handle is not None and handle.name.endswith("create_loop_handle"):
            stage = handle.operands[0].op if handle.operands else None
            names = [
                re.findall(r'"([^"]*)"', _text(each))[-1:] if each else []
                for each in (stage, handle)
            ]
            factor = re.search(r",\s*(\d+)\s*\)", _text(op))
            found["".join(names[0]), "".join(names[1])] = int(factor[1]) if factor else FULLY
    return found
