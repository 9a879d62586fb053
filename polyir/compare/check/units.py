"""The top-level ops of a file by name, and the text that decides what each one means."""

from __future__ import annotations

import re

from polyir.ir.core import ALIAS, FUNCTION_LIKE, METADATA, SYMBOL_TABLE, Block, Op
from polyir.ir.symbols import symbol_name
from polyir.text.lexical import ALIAS_NAME

_SYMBOL = re.compile(r'@(?:([\w$.-]+)|"([^"\n]*)")')


class Unit:
    """A function, a global, or any other op that stands directly in a module."""

    def __init__(self, op: Op, aliases: dict[str, str]) -> None:
        self.op = op
        self.is_function = op.has(FUNCTION_LIKE) and op.body() is not None
        own = op.source.text[op.start : op.body_end if op.definition is not METADATA else op.stop]
        self.text = ALIAS_NAME.sub(lambda found: aliases.get(found.group(), found.group()), own)
        self.mentions = {bare or quoted for bare, quoted in _SYMBOL.findall(self.text)}


def units_of(root: Op) -> dict[str, Unit]:
    """Names are `@f`, or `@outer::@f` in a nested module. A name that repeats gets a number."""
    units: dict[str, Unit] = {}
    for chunk in root.blocks():
        _collect(chunk, "", {}, units)
    return units


def _collect(block: Block, prefix: str, aliases: dict[str, str], units: dict[str, Unit]) -> None:
    for op in block.ops():
        name = symbol_name(op)
        if op.definition is ALIAS:
            meaning = op.attributes["value"]
            if not meaning.resolved.startswith("loc"):
                aliases[op.name] = _digest(
                    ALIAS_NAME.sub(lambda m: aliases.get(m.group(), m.group()), meaning.text)
                )
        elif op.has(SYMBOL_TABLE):
            is_nested = block.parent.parent.parent is not None and name
            for inner in op.blocks():
                _collect(inner, f"{prefix}@{name}::" if is_nested else prefix, aliases, units)
        else:
            header = _SYMBOL.search(op.source.text, op.start, op.own_spans()[0][1])
            key = prefix + (f"@{name}" if name else header.group() if header else op.name)
            number = 1
            while (key if number == 1 else f"{key} ({number})") in units:
                number += 1
            units[key if number == 1 else f"{key} ({number})"] = Unit(op, aliases)


def _digest(text: str) -> str:
    """Short, so that aliases of aliases stay small. Symbols stay visible."""
    import hashlib

    mentioned = " ".join(sorted({found.group() for found in _SYMBOL.finditer(text)}))
    return f"<{hashlib.sha256(text.encode('utf-8', 'surrogateescape')).hexdigest()} {mentioned}>"
