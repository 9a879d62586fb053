"""Lines of C++ in nested blocks, which leave no variable unused."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from polyir.codegen.names import Names

WORD = re.compile(r"\b[A-Za-z]\w*")


class _Line(NamedTuple):
    text: str
    reads: list[str]
    declares: str = ""
    is_needless_alone: bool = False


class Code:
    def __init__(self, outer: Names) -> None:
        self.names = Names(outer)
        self.depth = 0
        self._lines: list[_Line] = []

    def say(self, text: str) -> None:
        self._lines.append(_Line("  " * self.depth + text, WORD.findall(text)))

    def pragma(self, text: str) -> None:
        self._lines.append(_Line("  " * self.depth + "#pragma HLS " + text, []))

    def assign(self, target: str, code: str) -> None:
        reads = WORD.findall(target)[1:] + WORD.findall(code)
        self._lines.append(_Line(f"{'  ' * self.depth}{target} = {code};", reads))

    def declare(self, name: str, text: str, is_needless_alone: bool = False) -> None:
        reads = [word for word in WORD.findall(text) if word != name]
        self._lines.append(_Line(f"{'  ' * self.depth}{text};", reads, name, is_needless_alone))

    @contextmanager
    def block(self, header: str, names: Names | None = None) -> Iterator[None]:
        """`names` is its scope, if the header has declared something in it."""
        if header.startswith("else"):
            header = self._lines.pop().text.strip() + " " + header
        self.say(f"{header} {{".lstrip())
        outer, before = self.names, self._lines
        self.names, self._lines = names or Names(outer), []
        self.depth += 1
        yield
        before += self._without_unused()
        self.names, self._lines = outer, before
        self.depth -= 1
        self.say("}")

    def _without_unused(self) -> list[_Line]:
        kept: list[_Line] = []
        reads = Counter[str]()
        for line in reversed(self._lines):
            if line.declares and not reads.pop(line.declares, 0):
                if line.is_needless_alone:
                    continue
                kept.append(_Line(f"{'  ' * self.depth}(void){line.declares};", []))
            reads.update(line.reads)
            own = [word for word in line.reads if word != line.declares]
            kept.append(_Line(line.text, own))
        return kept[::-1]

    def text(self) -> str:
        return "".join([line.text + "\n" for line in self._lines])
