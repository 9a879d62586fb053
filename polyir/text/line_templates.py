"""A fast path for the reader: most lines repeat an earlier one but for their values' names.

Once a one-line op has been read and verified, its line without the names is the key of a
template. A later line with that key and the same operand types is the same op again.
"""

from __future__ import annotations

from typing import Final

from polyir.ir.core import Block, Op, Value
from polyir.ir.syntax import Name
from polyir.ir.traits import OPAQUE_OP, TERMINATOR
from polyir.ir.types import Type
from polyir.support.native import mypyc_attr
from polyir.text.lexical import value_end
from polyir.text.scope import Scope

_MAX_LINE: Final = 400
_MAX_TEMPLATES: Final = 50_000


@mypyc_attr(acyclic=True)
class SplitLine:
    """A line of the source: the `names` of its values, and as its `key` the text around them."""

    __slots__ = ("end", "key", "names", "start")

    def __init__(self, text: str, start: int, end: int) -> None:
        self.start = start
        self.end = end
        self.names: list[str] = []
        pieces: list[str] = []
        while (found := text.find("%", start, end)) >= 0:
            stop = value_end(text, found, end)
            if stop < 0:
                break
            pieces.append(text[start:found])
            self.names.append(text[found:stop])
            start = stop
        pieces.append(text[start:end])
        self.key = "%".join(pieces)


class Template:
    """An op that was read from one line, and the places of its operands in that line."""

    __slots__ = ("holes", "model", "operand_types")

    def __init__(self, model: Op, holes: list[int]) -> None:
        self.model = model
        self.holes = holes  # These are the operands' indices among the line's names.
        self.operand_types: list[Type] = [value.type for value in model.operands]

    def instantiate(self, line: SplitLine, scope: Scope, block: Block) -> Op | None:
        """Return the line's op, or None if the general reader must read it or report an error."""
        model = self.model
        operands: list[Value] = []
        if len(line.names) != len(model.results) + len(self.holes):
            return None
        for index, hole in enumerate(self.holes):
            value = scope.visible.get(line.names[hole])
            if value is None or value.type is not self.operand_types[index]:
                return None
            operands.append(value)
        op = Op(model.definition, model.name)
        if model.results:
            if "#" in line.names[0]:
                return None
            result = scope.define(line.names[0], line.start, model.results[0].type, block)
            result.op = op
            op.results = (result,)
        op.operands = tuple(operands)
        op.attributes = model.attributes
        op.generic = model.generic
        op.properties = model.properties
        op.start = line.start
        op.body_end = op.stop = op.end = line.end
        return op


class Templates:
    """The templates of one file, by the text of their lines without the names."""

    def __init__(self) -> None:
        self.known: dict[str, Template] = {}

    def line_at(self, text: str, start: int) -> SplitLine | None:
        """Return the line from `start` on, or None if it cannot be a whole op without regions."""
        end = text.find("\n", start, start + _MAX_LINE)
        if end > 0 and ord(text[end - 1]) == 13:  # This is a carriage return.
            end -= 1
        if end <= start or ord(text[end - 1]) == 123:  # This is an opening brace.
            return None
        return SplitLine(text, start, end)

    def learn(self, line: SplitLine, op: Op, uses: list[Name]) -> None:
        """Keep `op` as a template if it fills the line. `uses` name its operands, in order."""
        whole_line = op.stop == op.body_end == line.end and "//" not in line.key
        simple = not (op.regions or op.successors or op.has(OPAQUE_OP | TERMINATOR))
        names = len(op.results) + len(op.operands)
        if not (whole_line and simple and len(op.results) <= 1 and names == len(line.names)):
            return
        if line.key.count("%") != names or (op.results and "#" in op.results[0].name):
            return
        offsets = sorted([use.offset for use in uses])
        holes = [len(op.results) + offsets.index(use.offset) for use in uses]
        if len(self.known) >= _MAX_TEMPLATES:
            self.known.clear()
        self.known[line.key] = Template(op, holes)
