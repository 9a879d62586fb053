"""Lines of C++ in nested blocks. A variable that nothing reads is dropped, or cast to void."""

from __future__ import annotations

import itertools
import re
from collections import ChainMap, Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from operator import attrgetter

from polyir.codegen.names import Names
from polyir.codegen.tidy.expressions import NUMBER_TYPE, type_named
from polyir.codegen.tidy.folding import compounded, folded
from polyir.codegen.tidy.lines import WORD as WORD
from polyir.codegen.tidy.lines import CodeLine
from polyir.codegen.tidy.variables import initialised

_SCALAR = re.compile(rf"(?:^|[(,]\s*)({NUMBER_TYPE}) &?(\w+)(?=[,)]| =|$)")


class Code:
    """The text of one function while it is written, and the names in scope at its end.

    If it `folds`, a temporary that is read once goes into the statement that reads it.
    Otherwise each line stays as it was written.
    """

    def __init__(self, outer: Names, pragma_prefix: str, folds: bool = True) -> None:
        self._pragma_prefix = pragma_prefix
        self.folds = folds
        self.names = Names(outer)
        self.labels = Names(outer)
        self.depth = 0
        self.blocks: list[int] = []  # These number the open blocks, from the outermost in.
        self._numbers = itertools.count()
        self._lines: list[CodeLine] = []
        self._types = ChainMap[str, str]()
        self._deferred: list[str] = []
        self._indexes: dict[int, tuple[int, dict[str, list[int]]]] = {}  # These are by depth.

    def say(self, text: str) -> None:
        """Write a line."""
        self._lines.append(CodeLine(self.depth, text, WORD.findall(text)))

    def pragmas(self, texts: Iterable[str]) -> None:
        """Write a `#pragma` line for each text. Naming a variable there does not count as a use."""
        start = f"#pragma {self._pragma_prefix}"
        self._lines += [CodeLine(self.depth, start + text, []) for text in texts]

    def assign(self, target: str, code: str) -> None:
        """Write an assignment, which does not count as a use of the variable assigned."""
        name, *reads = WORD.findall(target) + WORD.findall(code)
        self._lines.append(CodeLine(self.depth, f"{target} = {code};", reads, assigns=name))

    def declare(self, name: str, text: str, is_removable: bool = False) -> None:
        """Write the declaration of `name`. A removable one is dropped if nothing reads it."""
        reads = [word for word in WORD.findall(text) if word != name]
        self._lines.append(CodeLine(self.depth, text + ";", reads, name, is_removable))
        self.note_scalars(text.partition(" = ")[0])

    def note_scalars(self, text: str) -> None:
        """Note the types of the variables that a text declares."""
        self._types.update({name: type_named(type_) for type_, name in _SCALAR.findall(text)})

    def note_elements(self, array: str, type_: str) -> None:
        """Note the type of an array's elements, so that a folded load needs no cast."""
        self._types[array + "[]"] = type_

    def uses_as_a_whole(self, array: str) -> int:
        """Return how often the block, which declares an array, has used it but for its elements."""
        whole, count = re.compile(rf"&{array}\b|\b{array}\b(?!\[)"), 0
        for position in reversed(self._mentions().get(array, [])):
            line = self._lines[position]
            if line.declares == array:
                break
            count += len(whole.findall(line.text))
        return count

    def _mentions(self) -> dict[str, list[int]]:
        """Return the lines of the block that read or declare each name. Each is looked at once."""
        start, found = self._indexes.get(self.depth, (0, {}))
        for position in range(start, len(self._lines)):
            line = self._lines[position]
            for name in {*line.reads, line.declares}:
                found.setdefault(name, []).append(position)
        self._indexes[self.depth] = len(self._lines), found
        return found

    def redeclare(self, name: str, text: str) -> None:
        """Replace the declaration of `name`, which must stand in this block."""
        lines = self._lines
        position = next(k for k in reversed(range(len(lines))) if lines[k].declares == name)
        lines[position] = lines[position]._replace(text=text + ";")

    def defer(self, text: str) -> None:
        """Write a line wherever the present block ends."""
        self._deferred.append(text)

    def leave(self, statement: str, condition: str = "") -> None:
        """Write a statement that ends the present block, if `condition` holds or there is none."""
        deferred = self._deferred[::-1]
        if condition and not deferred:
            self.say(f"if ({condition}) {statement}")
            return
        with self.block(f"if ({condition})") if condition else nullcontext():
            for text in (*deferred, statement):
                self.say(text)
        if not condition:
            self._deferred = []

    @contextmanager
    def block(self, header: str, names: Names | None = None) -> Iterator[None]:
        """Write a block in braces. `names` is its scope, if the header declares something in it."""
        if header.startswith("else"):
            header = self._lines.pop().text + " " + header
            start, found = self._indexes.get(self.depth, (0, {}))
            self._indexes[self.depth] = min(start, len(self._lines)), found
        self.say(f"{header} {{".lstrip())
        outer, before = self.names, self._lines
        self.names, self._lines = names or Names(outer), []
        self._types = self._types.new_child()
        self.note_scalars(header)
        self.depth += 1
        self.blocks.append(next(self._numbers))
        deferred, self._deferred = self._deferred, []
        yield
        for text in reversed(self._deferred):
            self.say(text)
        self._deferred = deferred
        before += self._finished()
        arrays = {key: type_ for key, type_ in self._types.maps[0].items() if key.endswith("[]")}
        self.names, self._lines, self._types = outer, before, self._types.parents
        self._types.update(arrays)  # A branch's statement may yet move out of it.
        self._indexes.pop(self.depth, None)
        self.depth -= 1
        self.blocks.pop()
        self.say("}")

    def _finished(self) -> list[CodeLine]:
        """Return the lines of the block that ends. What it declares is of no concern outside."""
        if not any(map(attrgetter("declares"), self._lines)):
            # Each block around would look at all the lines again, for no variable.
            return compounded(self._lines, self.depth, self._types) if self.folds else self._lines
        if self.folds:
            lines = self._without_unused(initialised(self._lines, self.depth, self._types))
            lines = folded(lines, self.depth, self._types)
        else:
            lines = self._without_unused(self._lines)
        return [line._replace(declares="") if line.declares else line for line in lines]

    def _without_unused(self, lines: list[CodeLine]) -> list[CodeLine]:
        kept: list[CodeLine] = []
        reads = Counter[str]()
        for line in reversed(lines):
            if line.declares and not reads.pop(line.declares, 0):
                if line.is_removable:
                    continue
                kept.append(CodeLine(self.depth, f"(void){line.declares};", []))
            reads.update(line.reads)
            kept.append(line)
        return kept[::-1]

    def text(self) -> str:
        """Return all that has been written."""
        return "".join([f"{'  ' * line.depth}{line.text}\n" for line in self._lines])
