"""Gives a variable its first value where it is declared.

    float x;                    float x;
    x = y;                      if (c) { x = y; } else { x = z; }

These become `float x = y;` and `float x = c ? y : z;`.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from polyir.codegen.tidy.expressions import Syntax, combine, converted_to, read_tree
from polyir.codegen.tidy.lines import BLANK, CodeLine, room_at

_CHOICE_LINES = 5


def _chosen(lines: Sequence[CodeLine], type_: str, types: Mapping[str, str]) -> CodeLine | None:
    """Return one assignment for an `if` and an `else` that each only assign the same variable."""
    if len(lines) < _CHOICE_LINES or not lines[0].text.startswith("if ("):
        return None
    test, first, middle, second, end = lines
    start = f"{first.assigns} = "
    if (middle.text, end.text, end.depth) != ("} else {", "}", test.depth):
        return None
    if not first.text.startswith(start) or not second.text.startswith(start):
        return None
    texts = test.text[4:-3], first.text[len(start) : -1], second.text[len(start) : -1]
    condition, one, other = [read_tree(text, types) for text in texts]
    if condition is None or one is None or other is None:
        return None
    choices = converted_to(type_, one), converted_to(type_, other)
    text = f"{start}{combine(Syntax.CHOICE, '?', (condition, *choices))};"
    if len(f"{type_} {text}") > room_at(test.depth):
        return None
    reads = [*test.reads, *first.reads, *second.reads]
    return CodeLine(test.depth, text, reads, assigns=first.assigns)


def initialised(lines: Sequence[CodeLine], depth: int, types: Mapping[str, str]) -> list[CodeLine]:
    """Return a block's lines, with each bare declaration joined to the assignment that follows."""
    kept, blank = dict(enumerate(lines)), dict[str, tuple[int, str]]()
    for position, line in enumerate(lines):
        if position not in kept:
            continue
        following = lines[position : position + _CHOICE_LINES] if blank else ()
        if len(following) > 1 and following[1].assigns in blank and line.depth == depth:
            if choice := _chosen(following, blank[following[1].assigns][1], types):
                line = kept[position] = choice
                for later in range(position + 1, position + _CHOICE_LINES):
                    del kept[later]
        for name in line.reads:
            blank.pop(name, None)
        declared = blank.pop(line.assigns, None)
        if declared is not None and line.depth == depth:
            del kept[declared[0]]
            kept[position] = line._replace(text=f"{declared[1]} {line.text}", declares=line.assigns)
        elif line.declares and (found := BLANK.fullmatch(line.text)):
            blank[line.declares] = position, found[1]
    return list(kept.values())
