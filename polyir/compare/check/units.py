"""The top-level ops of a file, each with what decides its meaning."""

from __future__ import annotations

import re

from polyir.compare.check.adapter import global_type, is_module, stated_attributes
from polyir.compare.structure.adapter import is_global, op_kind
from polyir.compare.structure.classes import chunk_of
from polyir.compare.structure.outline_text import CanonicalText, dense_bits
from polyir.compare.structure.outlines import Outliner
from polyir.dialects.func.ops import signature_of
from polyir.dialects.libm import library_function
from polyir.ir.attributes import Attribute
from polyir.ir.core import Op
from polyir.ir.symbols import is_defined_function, symbol_name, top_level_ops, visibility_of
from polyir.ir.traits import FUNCTION_LIKE, OPAQUE_OP, SYMBOL_TABLE
from polyir.ir.types import Type

_VALUE_NUMBER = re.compile(r"[%^]-?\d+")
_BLOCK_NUMBER = re.compile(r"\^\d+")
_Header = dict[str, object]  # This is what a module states beside its name and its contents.


def cannot_run(op: Op) -> bool:
    """Return whether `op` is opaque, with no meaning that the interpreter knows."""
    return op.has(OPAQUE_OP) and op.definition.evaluate is None


class Unit:
    """A function, a global, or any other op that stands directly in a module.

    `modules` are the headers of the modules around it.
    Two units with equal `form`s do the same if the symbols that they mention do.
    """

    def __init__(self, op: Op, outliner: Outliner, modules: list[_Header]) -> None:
        self.op = op
        self.is_function = is_defined_function(op)
        # Another file defines it, and polyir does not know how.
        self.is_external = op.has(FUNCTION_LIKE) and not (self.is_function or library_function(op))
        self.text, self._modules = outliner.text, modules
        self.outline = outline = outliner.outline(op, None)
        paths = [path for _, path in outline.references]
        self.form = outline.lines, paths, modules
        self.mentions = {symbol_name(op)} | {name for path in paths for name in path.split("::")}
        # No agreeing run reaches these ops, so they are told by their text without the values.
        self.unrunnable = {
            _VALUE_NUMBER.sub("", line): inner
            for line, inner in zip(outline.lines, outline.ops, strict=True)
            if self.is_function and cannot_run(inner)
        }

    def texts(self) -> dict[Op, list[str]]:
        """Return the text of each op without its values, followed by its targets and symbols."""
        texts: dict[Op, list[str]] = {}
        for line, op in zip(self.outline.lines, self.outline.ops, strict=True):
            texts.setdefault(op, [_VALUE_NUMBER.sub("", line), *_BLOCK_NUMBER.findall(line)])
        for op, path in self.outline.references:
            texts[op].append(path)
        return texts

    def meaning(self, attribute: Attribute) -> tuple[str, list[str]]:
        """Return the canonical text of one of its attributes, and the symbols in that."""
        return _meaning(attribute, self.text)

    def declaration(self, is_exported: bool) -> dict[str, object]:
        """Return what a function or a global states that a run need not show, by descriptions."""
        op = self.op
        stated: dict[str, object] = {"its kind": op_kind(op), "its module": self._modules}
        stated |= {key: self.meaning(each) for key, each in stated_attributes(op).items()}
        if op.has(FUNCTION_LIKE):
            stated["whether it has a body"] = self.is_function
            if is_exported or not self.is_function:
                sides = signature_of(op).inputs, signature_of(op).outputs
                stated["its type"] = [[self._of_type(each) for each in side] for side in sides]
        elif is_global(op):
            stated["its type"] = self._of_type(global_type(op))
            stated["whether it is constant"] = "constant" in op.attributes
            if initial := op.attributes.get("initial_value"):
                bits = dense_bits(initial, global_type(op))
                stated["its initial value"] = bits or self.meaning(initial)
        return stated

    def _of_type(self, type_: Type) -> object:
        """A static layout counts by where it puts each element, however it is spelled."""
        layout = type_.layout
        if layout is None or layout.results is None:
            return self.text.of_type(type_)
        symbols: list[str] = []
        rest = self.text.of_text(type_.key.replace(layout.text, ""), symbols)
        return rest, symbols, [result.key() for result in layout.results]


def _meaning(attribute: Attribute, text: CanonicalText) -> tuple[str, list[str]]:
    symbols: list[str] = []
    return text.of_attribute(attribute, symbols, True), symbols


def _header(table: Op, text: CanonicalText) -> _Header:
    """Return what a symbol table states beside its name, which is nothing for a plain module."""
    extra = table.extra_attributes()
    stated: _Header = {name: _meaning(each, text) for name, each in extra.items()}
    if not is_module(table) or visibility_of(table) != "public":
        stated[""] = op_kind(table), visibility_of(table)
    return stated


def units_of(root: Op) -> tuple[dict[str, Unit], list[_Header]]:
    """Return the units of a file, by their names in `top_level_ops`, and its modules' headers."""
    ops = top_level_ops(root)
    results = [value for op in ops.values() for value in op.results]
    outer = {value: number for number, value in enumerate(results)}
    outliners = {chunk: Outliner(chunk, None, outer, is_literal=True) for chunk in root.blocks()}
    tables = [root]
    for table in tables:  # The list grows as we go.
        tables += [op for block in table.blocks() for op in block.ops() if op.has(SYMBOL_TABLE)]
    headers = {table: _header(table, outliners[chunk_of(table)].text) for table in tables}
    units = {
        name: Unit(op, outliners[chunk_of(op)], _around(op, headers)) for name, op in ops.items()
    }
    return units, [header for header in headers.values() if header]


def _around(op: Op, headers: dict[Op, _Header]) -> list[_Header]:
    table = op.parent_op()
    if table is None:
        return []
    return _around(table, headers) + ([headers[table]] if headers[table] else [])
