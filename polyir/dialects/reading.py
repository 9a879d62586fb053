"""Reads a file with every known dialect, and makes the checks that span several ops."""

from __future__ import annotations

import re

from polyir.dialects.builtin import verify_symbols_unique
from polyir.dialects.cf import verify_successors
from polyir.dialects.func.ops import verify_call_against, verify_reference_against
from polyir.dialects.memref.ops import MEMREF_GET_GLOBAL, verify_global_against
from polyir.dialects.registry import REGISTRY
from polyir.ir.core import Op
from polyir.ir.errors import InvalidOpError
from polyir.ir.nesting import root_of
from polyir.ir.source import Source
from polyir.ir.symbols import Symbols, callee_name
from polyir.ir.traits import CALL, OPAQUE_OP, TYPED_REFERENCE
from polyir.ir.verify import text_of, verify_tree
from polyir.support.errors import error_at
from polyir.support.limits import MAX_TEXT_SIZE, TOO_LARGE
from polyir.text.reader import Reader

_BYTECODE = "ML\xefR"
_LONE_RETURN = re.compile(r"\r(?=[^\r\n])")


def read_source(source: Source) -> tuple[Op, list[tuple[int, str]]]:
    """Read a file, and return its root op and the warnings with their offsets."""
    text, filename = source.text, source.filename
    if len(text) > MAX_TEXT_SIZE:
        raise error_at("", 0, TOO_LARGE, filename)
    if text.startswith((_BYTECODE, "ML" + chr(0xDCEF) + "R", "ML\ufffdR")):
        advice = f"mlir-opt --allow-unregistered-dialect {filename} -o text.mlir"
        raise error_at("", 0, f"this is MLIR bytecode; turn it into text with: {advice}", filename)
    lone = _LONE_RETURN.search(text) if "\r" in text else None
    if lone is not None:  # A comment would swallow the lines after it.
        message = "this line ends with a lone carriage return; save the file with LF or CRLF"
        raise error_at(text, lone.start(), message, filename)
    reader = Reader(source, REGISTRY)
    root = reader.read_file()
    source.version.has_bare_maps = reader.has_bare_maps
    try:
        verify_references(root, reader.referrers)
    except InvalidOpError as error:
        raise error.op.location().error(str(error)) from None
    return root, reader.warnings


def verify_references(root: Op, referrers: list[Op]) -> None:
    """Check ops against the symbols and blocks that they name. A missing symbol is tolerated."""
    verify_symbols_unique(root)
    symbols = Symbols(root)
    for op in referrers:
        if op.has(CALL):
            callee = symbols.find(callee_name(op), op)
            if callee is not None and not callee.has(OPAQUE_OP):
                verify_call_against(op, callee)
        elif op.has(TYPED_REFERENCE):
            is_global = op.definition is MEMREF_GET_GLOBAL
            target = symbols.find(text_of(op, "name" if is_global else "value"), op)
            if target is not None and not target.has(OPAQUE_OP):
                (verify_global_against if is_global else verify_reference_against)(op, target)
        elif op.successors and not op.has(OPAQUE_OP):
            verify_successors(op)


def verify_in_memory(op: Op) -> None:
    """Raise ParseError unless `op`, with all in it, meets all the reader's checks."""
    try:
        verify_tree(op)
        verify_references(root_of(op), op.walk())
    except InvalidOpError as error:
        raise error.op.location().error(str(error)) from None
