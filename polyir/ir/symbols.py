"""Symbols: which op a name like `@kernel` refers to, and who refers to it."""

from __future__ import annotations

import re
from typing import Final

from polyir.ir.attributes import unquoted
from polyir.ir.core import CALL, FUNCTION_LIKE, OPAQUE_OP, SYMBOL_TABLE, Block, Op

_REFERENCE: Final = re.compile(
    r'@(?:([\w$.-]+)|("(?:[^"\\\n]|\\.)*+"))|"(?:[^"\\\n]++|\\.)*+"|//[^\n]*'
)


def symbol_name(op: Op) -> str:
    """Return the name of the symbol that `op` defines, or nothing if we can see none."""
    attribute = op.attributes.get("sym_name")
    return attribute.value if attribute is not None and isinstance(attribute.value, str) else ""


def is_private(op: Op) -> bool:
    """Return whether a symbol is hidden from outside its module."""
    visibility = op.attributes.get("sym_visibility")
    return visibility is not None and visibility.value == "private"


def callee_name(call: Op) -> str:
    """Return the name of the function that a call names."""
    name = call.attributes[call.definition.referenced_symbol].value
    assert isinstance(name, str)
    return name


def mentioned_symbols(op: Op) -> list[str]:
    """Return every symbol that the op's own text or attributes name."""
    texts = [attribute.resolved for name, attribute in op.attributes.items() if name != "sym_name"]
    if op.has(OPAQUE_OP) and not op.generic:
        texts += [op.source.text[start:end] for start, end in op.own_spans()]
    matches = [found for text in texts if "@" in text for found in _REFERENCE.findall(text)]
    return [bare or unquoted(text) for bare, text in matches if bare or text]


class Symbols:
    """Looks symbols up. It follows changes to the IR if a rewriter calls its `update`."""

    def __init__(self, root: Op) -> None:
        self._root = root
        self._tables: dict[Block, dict[str, Op]] = {}
        self._calls: dict[Op, dict[Op, None]] | None = None
        self._otherwise_mentioned: set[str] = set()

    def find(self, name: str, user: Op) -> Op | None:
        """Return the op that `name` means to `user`.

        The answer is None if an opaque op is in the way, which may be a symbol table itself.
        """
        block = user.parent
        while block is not None and not block.parent.parent.has(SYMBOL_TABLE):
            owner = block.parent.parent
            if owner.has(OPAQUE_OP) and name in self.table(block):
                return None
            block = owner.parent
        return None if block is None else self.table(block).get(name)

    def table(self, block: Block) -> dict[str, Op]:
        """Return the ops of a block that define symbols, by their names."""
        if block not in self._tables:
            self._tables[block] = {symbol_name(op): op for op in block.ops() if symbol_name(op)}
        return self._tables[block]

    def callers(self, function: Op) -> list[Op] | None:
        """Return the calls to `function`, or None if something else refers to it too."""
        if self._calls is None:
            self._calls = {}
            for op in self._root.walk():
                self._note_references(op, self._calls)
        if symbol_name(function) in self._otherwise_mentioned:
            return None
        return [call for call in self._calls.get(function, {}) if not call.erased]

    def update(self, op: Op) -> None:
        """Take account of an op that was inserted, modified or erased."""
        if op.parent is not None and op.parent in self._tables and symbol_name(op):
            if op.erased:
                self._tables[op.parent].pop(symbol_name(op), None)
            else:
                self._tables[op.parent][symbol_name(op)] = op
        if self._calls is not None and not op.erased:
            self._note_references(op, self._calls)

    def _note_references(self, op: Op, calls: dict[Op, dict[Op, None]]) -> None:
        if op.attributes or op.has(OPAQUE_OP):
            names = mentioned_symbols(op)
            callee = self.find(callee_name(op), op) if op.has(CALL) else None
            if callee is not None:
                calls.setdefault(callee, {})[op] = None
                names.remove(symbol_name(callee))
            self._otherwise_mentioned.update(names)


def defined_functions(root: Op) -> list[Op]:
    """Return every function with a body, in the order of the text."""
    return [op for op in root.walk() if op.has(FUNCTION_LIKE) and op.body() is not None]
