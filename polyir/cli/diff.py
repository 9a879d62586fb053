"""Unified diffs, in about linear time.

difflib alone is quadratic on MLIR, whose lines repeat. So the texts are first cut at lines that
occur once in each, such as functions' headers, and difflib sees only the short pieces.
"""

from __future__ import annotations

import io
from bisect import bisect_left
from collections import Counter
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

_CONTEXT = 3
_SHORT = 300  # difflib is quick on this many lines, of both texts together.


class _LineRanges(NamedTuple):
    """A range of old lines, and the range of new lines that corresponds to it."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int


def unified_diff(before: str, after: str, filename: str) -> str:
    # Only a line feed ends a line, as for diff and patch.
    """Return the patch that turns `before` into `after`, or "" if they are equal."""
    old, new = (io.StringIO(text, newline="\n").readlines() for text in (before, after))
    hunks: list[list[_LineRanges]] = []
    for change in _changes(old, new):
        if not hunks or change.old_start - hunks[-1][-1].old_end > 2 * _CONTEXT:
            hunks.append([])
        hunks[-1].append(change)
    name = filename + ("\t" if " " in filename else "")  # patch ends a name at a blank otherwise.
    lines = [f"--- {name}\n", f"+++ {name}\n"] if hunks else []
    for hunk in hunks:
        lines += _hunk_lines(old, new, hunk)
    marker = "\n\\ No newline at end of file\n"
    return "".join([line if line.endswith("\n") else line + marker for line in lines])


def _changes(old: list[str], new: list[str]) -> list[_LineRanges]:
    """Return the ranges that differ, in order."""
    changes: list[_LineRanges] = []
    pending = [_LineRanges(0, len(old), 0, len(new))]
    while pending:
        a, a_end, b, b_end = pending.pop()
        while a < a_end and b < b_end and old[a] == new[b]:
            a, b = a + 1, b + 1
        while a < a_end and b < b_end and old[a_end - 1] == new[b_end - 1]:
            a_end, b_end = a_end - 1, b_end - 1
        left, right = old[a:a_end], new[b:b_end]
        if left and right and len(left) + len(right) > _SHORT:
            cuts = _anchors(left, right) or [(len(left) // 2, len(right) // 2)]
            pieces = pairwise([(0, 0), *cuts, (len(left), len(right))])
            pending += [_LineRanges(a + i, a + k, b + j, b + m) for (i, j), (k, m) in pieces][::-1]
        elif left or right:
            steps = SequenceMatcher(None, left, right, autojunk=False).get_opcodes()
            changes += [
                _LineRanges(a + i, a + k, b + j, b + m)
                for tag, i, k, j, m in steps
                if tag != "equal"
            ]
    return changes


def _anchors(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """Return the places of the most lines that occur once in each list, in the same order."""
    old_counts, new_counts = Counter(old), Counter(new)
    places = {line: j for j, line in enumerate(new) if old_counts[line] == new_counts[line] == 1}
    pairs = [(i, places[line]) for i, line in enumerate(old) if line in places]
    ends: list[tuple[int, int]] = []  # Each length of run has its best last pair here.
    previous: dict[tuple[int, int], tuple[int, int]] = {}
    for pair in pairs:
        length = bisect_left(ends, pair[1], key=lambda end: end[1])
        if length:
            previous[pair] = ends[length - 1]
        ends[length : length + 1] = [pair]
    run = ends[-1:]
    while run and run[-1] in previous:
        run.append(previous[run[-1]])
    return run[::-1]


def _hunk_lines(old: list[str], new: list[str], hunk: list[_LineRanges]) -> list[str]:
    first, last = hunk[0], hunk[-1]
    lead, trail = min(_CONTEXT, first.old_start), min(_CONTEXT, len(old) - last.old_end)
    old_range = _line_range(first.old_start - lead, last.old_end + trail)
    new_range = _line_range(first.new_start - lead, last.new_end + trail)
    lines = [f"@@ -{old_range} +{new_range} @@\n"]
    position = first.old_start - lead
    for change in hunk:
        lines += [" " + line for line in old[position : change.old_start]]
        lines += ["-" + line for line in old[change.old_start : change.old_end]]
        lines += ["+" + line for line in new[change.new_start : change.new_end]]
        position = change.old_end
    return lines + [" " + line for line in old[position : position + trail]]


def _line_range(start: int, end: int) -> str:
    return f"{start + 1 if end > start else start},{end - start}"
