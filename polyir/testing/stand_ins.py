"""Makes what the interpreter declines or cannot see show in a program's results.

Both sides of a comparison get the same stand-ins, so a rewrite that loses one comes out different.
"""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterator, Sequence

from polyir.api.module import parse
from polyir.ir.core import Op, Value
from polyir.ir.symbols import is_defined_function, symbol_name
from polyir.ir.types import FLOAT, INTEGER, MEMREF
from polyir.testing.records import ROUNDING_MODES
from polyir.testing.spellings import TextEdit, edited

_MARKS = re.compile("|".join(["roundingmode", "linkage", '"fuzz[.]', *ROUNDING_MODES[1:]]))
_MODE = re.compile(rf"\b(?:{'|'.join(ROUNDING_MODES)})\b|(?<=roundingmode = )\d")
_REPLACEABLE = re.compile(r"<\"?(weak|linkonce)\"?>")


def with_stand_ins(text: str, relinks: bool) -> str:
    """Return a program in which directed roundings and the generator's unknown ops can run.

    If it `relinks`, each function that a linker may replace does something of its own.
    """
    if not _MARKS.search(text):
        return text
    edits: list[TextEdit] = []
    for op in parse(text)._root.walk():
        edits += _rounding(op, text)
        if op.name.startswith("fuzz.") and not op.results:
            edits.append((op.start, op.stop, _writes(op.operands, op.name, op.start)))
        edits += _relinking(op) if relinks else ()
    return edited(text, edits)


def _rounding(op: Op, text: str) -> Iterator[TextEdit]:
    """Yield the edit that rounds to the nearest, and multiplies by a number that tells the mode."""
    found = _MODE.search(text, op.start, op.stop) if "roundingmode" in op.attributes else None
    if found is None or len(op.operands) != 1 or len(op.results) != 1:
        return
    if mode := int(found[0]) if found[0].isdigit() else ROUNDING_MODES.index(found[0]):
        result, type_, stem = op.results[0].name, op.results[0].type, f"%stand_in{op.start}"
        factor = f"{mode}.5" if type_.shape is None else f"dense<{mode}.5>"
        ops = (
            f"{stem}.a = {op.name} {op.spelled_operands()[0]} : {op.operands[0].type} to {type_}",
            f"{stem}.b = arith.constant {factor} : {type_}",
            f"{result.partition('#')[0]} = arith.mulf {stem}.a, {stem}.b : {type_}",
        )
        yield op.start, op.stop, " ".join(ops)


def _relinking(op: Op) -> Iterator[TextEdit]:
    """Yield the edit that has a weak function first write a number of its own to its arrays."""
    linkage = op.attributes.get("llvm.linkage")
    if linkage is None or not _REPLACEABLE.search(linkage.resolved) or not is_defined_function(op):
        return
    start = op.entry().ops()[0].start
    yield start, start, _writes(op.entry().arguments, symbol_name(op), op.start)


def _writes(values: Sequence[Value], author: str, place: int) -> str:
    """Return ops that change the first element of each array in a way that tells their author."""
    number, ops = zlib.crc32(author.encode()) % 61 + 1, []
    for position, array in enumerate(values):
        shape, element = array.type.shape, array.type.element
        if array.type.kind == MEMREF and shape and element and element.kind & (INTEGER | FLOAT):
            value = f"{number}.0" if element.kind == FLOAT else number % 2**element.width
            name = f"%stand_in{place}.{position}"
            ops.append(f"{name} = arith.constant {value} : {element} ")
            ops.append(f"affine.store {name}, {array.name}{[0] * len(shape)} : {array.type} ")
    return "".join(ops)
