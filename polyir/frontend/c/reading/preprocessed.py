"""The preprocessor's output: where each place in it comes from, its pragmas and its macros."""

from __future__ import annotations

import codecs
import os
import re
from bisect import bisect_right
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from polyir.ir.source import Location, Source

_MARKER = re.compile(r'# (\d+) "(.*)"')
_DEFINITION = re.compile(r"#define (\w+) (.*)")
_PRAGMA = re.compile(r"\s*#\s*pragma\s+(.*)")
_SETTING = re.compile(r"(?<==)\s*(?:\([^=]*\)|\w+)(?:\s*[-+*/%<>]+\s*(?:\([^=]*\)|\w+))*")
_MAX_EXPANSIONS = 20


class Pragma(NamedTuple):
    """What follows `#pragma`. Clang expands no macro in it, so those in its values are, here."""

    offset: int
    text: str


class Preprocessed:
    """A translation unit. `text` has a character for each byte, so that clang's offsets fit it.

    `sources` has the files that were read already, and the `library` is the folder of our headers.
    """

    def __init__(self, output: str, sources: dict[str, Source], library: str) -> None:
        self.macros: dict[str, str] = {}
        self._sources, self._library, (self._main,) = sources, library, sources
        self._lines = output.split("\n")
        self._origins: list[tuple[str, int]] = []
        self._places: dict[int, Location] = {}
        path, number, pragmas = "", 1, list[tuple[int, str]]()
        for index, line in enumerate(self._lines):
            self._origins.append((path, number))
            number += 1
            if "#" not in line:
                continue
            if marker := _MARKER.match(line):
                path = os.fsdecode(codecs.escape_decode(marker[2].encode("latin-1"))[0])
                number = int(marker[1])
            elif definition := _DEFINITION.match(line):
                self.macros[definition[1]] = definition[2]
            elif line.startswith("#undef "):
                self.macros.pop(line.split()[1], None)
            elif pragma := _PRAGMA.match(line):
                pragmas.append((index, _SETTING.sub(self._expanded, pragma[1])))
                continue
            if line.startswith("#"):
                self._lines[index] = ""
        self.text = "\n".join(self._lines)
        self._starts = [0, *accumulate([len(line) + 1 for line in self._lines])]
        self.pragmas = [Pragma(self._starts[k] + self._lines[k].index("#"), t) for k, t in pragmas]

    def _expanded(self, setting: re.Match[str]) -> str:
        text = setting[0]
        for _ in range(_MAX_EXPANSIONS):
            text = re.sub(r"\w+", lambda word: self.macros.get(word[0], word[0]), text[:1000])
        return "".join(text.split())

    def _line_at(self, offset: int) -> int:
        return min(bisect_right(self._starts, offset), len(self._lines)) - 1

    def offset_of(self, line: int, column: int) -> int:
        """Return the offset of a line and a column of the text, both from 1."""
        return self._starts[min(line, len(self._lines)) - 1] + column - 1

    def is_library(self, offset: int) -> bool:
        """Return whether an offset lies in one of polyir's own headers."""
        return self._origins[self._line_at(offset)][0].startswith((self._library, "<"))

    def is_main(self, offset: int) -> bool:
        """Return whether an offset lies in the file itself, and not in one that it includes."""
        return self._origins[self._line_at(offset)][0] == self._main

    def locate(self, offset: int) -> Location:
        """Return the place in the user's file. What a macro made is where the macro stands."""
        if offset not in self._places:
            index = self._line_at(offset)
            start = source_at(self._sources, *self._origins[index], 0)
            text, position = start.source.text, start.offset
            for char in "".join(self.text[self._starts[index] : offset + 1].split()):
                while text[position : position + 1] in (" ", "\t"):
                    position += 1
                position += 1
                if text[position - 1 : position] != char:
                    break
            position = max(position - 1, start.offset)
            while position > start.offset and text[position - 1 : position + 1].isidentifier():
                position -= 1
            self._places[offset] = Location(start.source, position)
        return self._places[offset]


def source_at(sources: dict[str, Source], path: str, line: int, column: int) -> Location:
    """Return a place in a file, which is read and added to `sources` if it is not there."""
    if path not in sources:
        text = "\n" * line  # A `#line` may name a file that is gone.
        with suppress(OSError):
            if os.path.isfile(path):
                text = Path(path).read_bytes().decode(errors="surrogateescape")
        sources[path] = Source(text, path.removeprefix("./"))
    return Location(sources[path], sources[path].offset_of(line) + column)
