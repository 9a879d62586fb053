"""Carries the places that ops cite in other files, such as a file of C, along with their text."""

from __future__ import annotations

from typing import NamedTuple

from polyir.ir.core import Op
from polyir.ir.source import Location, Source
from polyir.text.printer import locate_ops, print_file

# For each file: its name, its text, and pairs of an op's offset and the offset that it cites there.
Citations = list[tuple[str, str, list[tuple[int, int]]]]


class CitedText(NamedTuple):
    """The text of a module, and what its ops cite. All of it is plain data."""

    text: str
    citations: Citations


def cited_text(root: Op) -> CitedText:
    """Return the text of a module, with the places that its ops cite."""
    if root.changed:
        text, offsets = locate_ops(root)
    else:
        text, offsets = print_file(root), {op: op.start for op in root.walk()}
    pairs: dict[Source, list[tuple[int, int]]] = {}
    for op, offset in offsets.items():
        location = op.location()
        pairs.setdefault(location.source, []).append((offset, location.offset))
    return CitedText(text, [(each.filename, each.text, own) for each, own in pairs.items()])


def cite(root: Op, citations: Citations) -> None:
    """Let the ops that were read from a text cite what they did when it was printed."""
    places: dict[int, Location] = {}
    for filename, text, pairs in citations:
        source = Source(text, filename)
        places |= {start: Location(source, offset) for start, offset in pairs}
    for op in root.walk() if places else ():
        outer = op.parent_op()
        op.cited = places.get(op.start) or (outer.cited if outer else None)
