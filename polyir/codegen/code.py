"""Lines of C++ in nested blocks. A variable that nothing reads is dropped, or cast to void."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from polyir.codegen.names import Names

WORD = re.compile(r"\b[A-Za-z]\w*")


class _CodeLine(NamedTuple):
    """A line of C++, with the identifiers that it reads and the one that it declares."""

    text: str
    reads: list[str]
    declares: str = ""
    is_removable: bool = False


class Code:
    """The text of one function while it is written, and the names in scope at its end."""

    def __init__(self, outer: Names, pragma_prefix: str) -> None:
        self._pragma_prefix = pragma_prefix
        self.names = Names(outer)
        self.depth = 0
        self._lines: list[_CodeLine] = []

    def say(self, text: str) -> None:
        """Write a line."""
        self._lines.append(_CodeLine("  " * self.depth + text, WORD.findall(text)))

    def pragmas(self, texts: Iterable[str]) -> None:
        """Write a `#pragma` line for each text. Naming a variable there does not count as a use."""
        start = f"{'  ' * self.depth}#pragma {self._pragma_prefix}"
        self._lines += [_CodeLine(start + text, []) for text in texts]

    def assign(self, target: str, code: str) -> None:
        """Write an assignment, which does not count as a use of the variable assigned."""
        reads = WORD.findall(target)[1:] + WORD.findall(code)
        self._lines.append(_CodeLine(f"{'  ' * self.depth}{target} = {code};", reads))

    def declare(self, name: str, text: str, is_removable: bool = False) -> None:
        """Write the declaration of `name`. A removable one is dropped if nothing reads it."""
        reads = [word for word in WORD.findall(text) if word != name]
        self._lines.append(_CodeLine(f"{'  ' * self.depth}{text};", reads, name, is_removable))

    @contextmanager
    def block(self, header: str, names: Names | None = None) -> Iterator[None]:
        """Write a block in braces. `names` is its scope, if the header declares something in it."""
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

    def _without_unused(self) -> list[_CodeLine]:
        kept: list[_CodeLine] = []
        reads = Counter[str]()
        for line in reversed(self._lines):
            if line.declares and not reads.pop(line.declares, 0):
                if line.is_removable:
                    continue
                kept.append(_CodeLine(f"{'  ' * self.depth}(void){line.declares};", []))
            reads.update(line.reads)
            own = [word for word in line.reads if word != line.declares]
            kept.append(_CodeLine(line.text, own))
        return kept[::-1]

    def text(self) -> str:
        """Return all that has been written."""
        return "".join([line.text + "\n" for line in self._lines])
