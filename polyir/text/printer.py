"""Prints ops, copying from the source whatever no pass touched.

An op is in one of three states. Unchanged: its text is a slice. Changed: its own text is
copied with the current names of its values, and its regions are printed. Rewritten: its
record prints it. Apart from that, an op that moved is indented to suit its new block.
"""

from __future__ import annotations

import re
from itertools import accumulate
from typing import Final

from polyir.ir.attributes import AffineAttribute, Attribute
from polyir.ir.core import Block, Op, Region, Value
from polyir.ir.nesting import root_of
from polyir.ir.source import NO_SOURCE
from polyir.ir.syntax import OpPrinter, name_list, types_of
from polyir.ir.traits import OPAQUE_OP
from polyir.ir.types import function_type
from polyir.text.aliases import HOLE, Aliases, AliasWish
from polyir.text.collisions import resolve_collisions
from polyir.text.lexical import (
    RESULTS_TEXT,
    STRING_TEXT,
    VALUE_TEXT,
    base_name,
    plain_name,
    value_end,
    with_one_role_each,
)

_VALUE_OR_SKIPPED: Final = re.compile(rf"({STRING_TEXT}|//[^\n]*|{VALUE_TEXT})")
_RESULTS: Final = re.compile(rf"{RESULTS_TEXT}\s*")


PrintedOp = tuple[str, list[AliasWish]]  # Its text has a hole for each alias that it needs.


def print_file(root: Op, printed: dict[Op, PrintedOp] | None = None) -> str:
    """Return the text of a module. `printed` has what `print_apart` made of copies of some ops."""
    printer = Printer(root)
    printer.printed = printed or {}
    for op in printer.printed:
        op.mark_changed()
    if not root.changed:
        return root.source.text
    resolve_collisions(root)
    return printer.file()


def print_apart(function: Op) -> PrintedOp:
    """Return the text of a function whose body has changed, without a look at its file."""
    resolve_collisions(function)
    return Printer(root_of(function)).apart(function)


def locate_ops(root: Op) -> tuple[str, dict[Op, int]]:
    """Return the text of a module, and the offset at which each op starts in it."""
    resolve_collisions(root)
    printer, first_pieces = Printer(root), dict[Op, int]()
    printer.first_pieces = first_pieces
    text = printer.file()
    offsets = [0, *accumulate(map(len, printer.pieces))]
    return text, {op: offsets[index] for op, index in first_pieces.items()}


class Printer(OpPrinter):
    """Prints one module, once. If `first_pieces` is set, it notes where each op starts."""

    def __init__(self, root: Op) -> None:
        self._root = root
        self._newline = root.source.newline
        self._aliases = Aliases(root)
        self.pieces: list[str] = []
        self.first_pieces: dict[Op, int] | None = None
        self.printed: dict[Op, PrintedOp] = {}
        self._indent = ""  # This is the indentation of the op being printed.
        self._old_margin = ""  # In copied text, this indentation...
        self._new_margin = ""  # ...becomes this one.
        self._line_is_full = False  # Nothing else may go on the current line.

    def file(self) -> str:
        """Return the module's text."""
        region = self._root.regions[0]
        alias_slot = 0
        for block in region.blocks:
            self._aliases.start_chunk()
            for op in block.ops():
                self._op(op, "")
                for line in self._aliases.new_lines:
                    self.pieces[alias_slot] += self._newline + line
                self._aliases.new_lines.clear()
                if self._aliases.note(op):
                    alias_slot = len(self.pieces)
                    self.pieces.append("")
            self._notes(block.notes, "")
        self.pieces.append(self._root.source.text[region.tail :])
        return "".join(self.pieces)

    def apart(self, op: Op) -> PrintedOp:
        """Return the text of one op of a module or of the file."""
        assert op.parent is not None
        wishes = self._aliases.wishes = list[AliasWish]()
        self._indent = "" if op.parent_op() is self._root else self._inner_indent(op.parent)
        self._print_anew(op) if op.rewritten else self._respell(op)
        return "".join(self.pieces), wishes

    def _fill_holes(self, printed: PrintedOp) -> None:
        for index, piece in enumerate(printed[0].split(HOLE)):
            self.write(self._aliases.grant(printed[1][index - 1]) + piece if index else piece)

    def write(self, text: str) -> None:
        self.pieces.append(text)

    def new_line(self) -> None:
        self._start_line(self._indent)

    def spelling(self, attribute: Attribute) -> str:
        if isinstance(attribute, AffineAttribute) and not attribute.text:
            return self._aliases.spell(attribute)
        return attribute.text

    def _start_line(self, indent: str) -> None:
        if self.pieces:
            self.pieces.append(self._newline + indent)
        self._line_is_full = False

    def _copy(self, text: str) -> None:
        if self._old_margin != self._new_margin and "\n" in text:
            text = text.replace("\n" + self._old_margin, "\n" + self._new_margin)
        self.pieces.append(text)

    def _copy_ops(self, first: Op, last: Op, start: int, end: int) -> None:
        """Copy a slice that holds the unchanged ops from `first` to `last`."""
        text = first.source.text
        op = None if self.first_pieces is None else first
        while op is not None and self.first_pieces is not None:
            for inner in op.walk():
                self._copy(text[start : inner.start])
                self.first_pieces[inner], start = len(self.pieces), inner.start
            op = None if op is last else op.next
        self._copy(text[start:end])

    def _gap(self, blanks: str, indent: str, own_line: bool) -> None:
        """Copy the blanks and comments before an item, if they still fit."""
        if "\n" in blanks or not (own_line or self._line_is_full):
            self._copy(blanks)
        else:
            self._start_line(indent)
        self._line_is_full = False

    def _notes(self, notes: list[str] | None, indent: str) -> None:
        if notes:
            for note in notes:
                self._start_line(indent)
                self.pieces.append(note)
            self._line_is_full = True

    def _op(self, op: Op, indent: str) -> None:
        text = op.source.text
        outer = (self._indent, self._old_margin, self._new_margin)
        if op.moved:
            self._old_margin, self._new_margin = op.source.indent_at(op.start), indent
        self._indent = indent
        self._notes(op.notes, indent)
        if op.rewritten and op.source.has_comments:
            spans = op.own_spans()
            self._notes([note for span in spans for note in op.source.comments(*span)], indent)
        blanks = text[op.lead : op.start] or (" " if op.lead else "")
        if not op.lead and self.pieces and "\n" in blanks:  # The file's first op is no longer so.
            blanks = self._newline + blanks.removeprefix("\ufeff").lstrip("\r\n")
        self._gap(blanks, indent, op.moved or (not op.lead and bool(self.pieces)))
        if self.first_pieces is not None:
            self.first_pieces[op] = len(self.pieces)
        if op.regions and op in self.printed:
            self._fill_holes(self.printed[op])
        elif op.rewritten:
            self._print_anew(op)
        elif op.changed and (op.regions or _has_new_names(op)):
            if not self._rename_in_line(op):
                self._respell(op)
        else:
            self._copy_ops(op, op, op.start, op.stop)
        if op.end > op.stop:
            self.pieces.append(text[op.stop : op.end])
        self._line_is_full = op.moved or op.end > op.stop
        self._indent, self._old_margin, self._new_margin = outer

    def _rename_in_line(self, op: Op) -> bool:
        """A fast path for the commonest op: its text has its result, and then just its operands."""
        if op.regions or len(op.results) > 1 or op.has(OPAQUE_OP):
            return False
        text, start, spelled = op.source.text, op.start, op.spelled_operands()
        pieces: list[str] = []
        for index in range(-len(op.results), len(op.operands)):
            value = op.results[0] if index < 0 else op.operands[index]
            old, found = (
                value.spelling if index < 0 else spelled[index],
                text.find("%", start, op.stop),
            )
            if (
                found < 0
                or "#" in value.name
                or text[found : value_end(text, found, op.stop)] != old
            ):
                return False
            pieces.append(text[start:found])
            pieces.append(value.name)
            start = found + len(old)
        pieces.append(text[start : op.stop])
        line = "".join(pieces)
        if "%" in pieces[-1] or '"' in line or "//" in line or "#" in line:
            return False
        self._copy(line)
        return True

    def _respell(self, op: Op) -> None:
        text, names = op.source.text, _new_names(op)
        regions = [region for region in op.regions if region.end]
        for index, (start, end) in enumerate(op.own_spans()):
            results = _RESULTS.match(text, start, end) if index == 0 and op.results else None
            if results is not None:
                renamed = any(value.name != value.spelling for value in op.results)
                self._copy(_result_names(op.results) if renamed else results.group())
                start = results.end()
            own = _with_names(text[start:end], names)
            self._copy(with_one_role_each(own) if names and op.has(OPAQUE_OP) else own)
            if index < len(regions):
                self.region(regions[index])

    def _print_anew(self, op: Op) -> None:
        self.write(_result_names(op.results))
        if op.generic or op.definition.print is None:
            self._print_generic(op)
        else:
            self.write(op.name)
            op.definition.print(self, op)
        if op.stop > op.body_end:
            self._copy(op.source.text[op.body_end : op.stop])

    def _print_generic(self, op: Op) -> None:
        self.write(f'"{op.name}"({name_list(op.operands)})')
        if op.successors:
            self.write(f"[{', '.join([block.label for block in op.successors])}]")
        if op.properties:
            properties = {name: op.attributes[name] for name in op.properties}
            self.write(f" <{self.dictionary(properties)}>")
        for index, region in enumerate(op.regions):
            self.write(", " if index else " (")
            self.region(region)
        self.write(")" if op.regions else "")
        self.attributes(op, op.properties)
        self.write(" : " + function_type(types_of(op.operands), types_of(op.results)).text)

    def region(self, region: Region) -> None:
        op = region.parent
        text, indent = op.source.text, self._indent
        self.write(text[region.start : region.head_end] if region.end else "{")
        self._line_is_full = not region.end or region.head_end > region.start + 1
        for block in region.blocks:
            self._block(block, self._inner_indent(block))
        self._gap(text[region.tail : region.end - 1] if region.end else "", indent, False)
        self.write("}")

    def _inner_indent(self, block: Block) -> str:
        """Return the indentation of its first op, or of a sibling region's, or one step more."""
        op = block.parent.parent
        for model in [block, *op.blocks()] if not block.first_start else [block]:
            margin = op.source.indent_at(model.first_start)
            if model.first_start and op.source.text[model.first_start - len(margin) - 1] == "\n":
                if margin.startswith(self._old_margin):
                    return self._new_margin + margin[len(self._old_margin) :]
                return margin
        return self._indent + ("\t" if "\t" in self._indent else "  ")

    def _block(self, block: Block, indent: str) -> None:
        owner = block.parent.parent
        if block.label_end:
            label = owner.source.text[block.label_lead : block.label_end]
            if self._line_is_full and not label.lstrip(" \t\r").startswith("\n"):
                self._start_line(self._indent)
            self._copy(_with_names(label, _renamed(block.arguments)))
            self._line_is_full = not label.endswith(":")
        elif block.label and not block.parent.end and block.arguments:  # A builder made it.
            self._start_line(self._indent)
            typed = ", ".join([f"{value.name}: {value.type}" for value in block.arguments])
            self.write(f"{block.label}({typed}):")
            self._line_is_full = True
        op = block.first
        while op is not None:
            op = self._copy_untouched_run(op) if _is_untouched(op) else self._one(op, indent)
        self._notes(block.notes, indent)
        implicit = owner.definition.terminator
        if owner.generic and implicit is not None and block.terminator() is None:
            self._start_line(indent)
            self.write(f'"{implicit.name}"() : () -> ()')
            self._line_is_full = True

    def _one(self, op: Op, indent: str) -> Op | None:
        self._op(op, indent)
        return op.next

    def _copy_untouched_run(self, first: Op) -> Op | None:
        """Copy neighbours that were neighbours in the source, as one slice."""
        last = first
        while last.next is not None and last.next.lead == last.end and _is_untouched(last.next):
            last = last.next
        self._copy_ops(first, last, first.lead, last.end)
        self._line_is_full = last.end > last.stop
        return last.next


def _is_untouched(op: Op) -> bool:
    if op.changed or op.moved or op.notes is not None or op.source is NO_SOURCE:
        return False
    return op.source.text[op.lead] in "\r\n"


def _renamed(values: list[Value]) -> dict[str, str]:
    return {value.spelling: value.name for value in values if value.name != value.spelling}


def _has_new_names(op: Op) -> bool:
    """Return whether an op without regions has a name in its text that is out of date."""
    for value in op.results:
        if value.name != value.spelling:
            return True
    spelled = op.operand_spellings
    for index, value in enumerate(op.operands):
        if value.name != (value.spelling if spelled is None else spelled[index]):
            return True
    return False


def _new_names(op: Op) -> dict[str, str]:
    """Return what to write for each name in the op's own text that is out of date."""
    in_header = op.blocks() if op.definition.forwarded is None else []
    names = _renamed([value for block in in_header for value in block.arguments])
    for index, value in enumerate(op.operands):
        spelled = value.spelling if op.operand_spellings is None else op.operand_spellings[index]
        if value.name != spelled:
            names[plain_name(spelled)] = value.name
    return names


def _with_names(text: str, names: dict[str, str]) -> str:
    if not names:
        return text
    pieces: list[str] = _VALUE_OR_SKIPPED.split(text)
    return "".join([names.get(plain_name(piece), piece) for piece in pieces])


def _result_names(results: tuple[Value, ...]) -> str:
    """Return text such as `%a, %b:2 = `."""
    groups: list[str] = []
    for value in results:
        number = value.name.partition("#")[2]
        if number and number != "0":
            groups.pop()
        groups.append(f"{base_name(value.name)}:{int(number) + 1}" if number else value.name)
    return ", ".join(groups) + " = " if any(groups) else ""
