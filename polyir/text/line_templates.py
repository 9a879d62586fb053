"""A fast path for the reader: most lines repeat an earlier one but for their values' names.

Once a one-line op has been read and verified, its line without the names is the key of a
template. A later line with that key and the same operand types is the same op again. The template
of an affine load or store also serves arrays of other sizes, as no rule of theirs depends on those.
"""

from __future__ import annotations

from typing import Final

from polyir.ir.core import Block, Op, Value
from polyir.ir.syntax import Name
from polyir.ir.traits import AFFINE_OPERANDS, OPAQUE_OP, STORE, TERMINATOR
from polyir.ir.types import MEMREF, Type
from polyir.text.lexical import value_end
from polyir.text.scope import Scope

_MAX_LINE: Final = 400
_MAX_TEMPLATES: Final = 50_000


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

    def array_index(self) -> int:
        """Return which operand of a load or a store is its array."""
        return 1 if self.model.has(STORE) else 0

    def resized(self, line: SplitLine, type_text: str, scope: Scope) -> Template | None:
        """Return this access's template for the line's array, if only its sizes are different."""
        index = self.array_index()
        array = scope.visible.get(line.names[self.holes[index]]) if self._suits(line) else None
        if array is None or array.type.text != type_text:
            return None
        old, new = self.operand_types[index], array.type
        if old.kind != MEMREF or new.kind != MEMREF or new.element is not old.element:
            return None
        if old.shape is None or new.shape is None or len(new.shape) != len(old.shape):
            return None
        found = Template(self.model, self.holes)
        found.operand_types[index] = new
        return found

    def _suits(self, line: SplitLine) -> bool:
        return len(line.names) == len(self.model.results) + len(self.holes)

    def instantiate(self, line: SplitLine, scope: Scope, block: Block) -> Op | None:
        """Return the line's op, or None if the general reader must read it or report an error."""
        model = self.model
        operands: list[Value] = []
        if not self._suits(line):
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
        self._known: dict[str, Template] = {}
        self._accesses: dict[str, Template] = {}  # Their keys lack the type of the array.

    def forget(self) -> None:
        """Drop them all."""
        self._known.clear()
        self._accesses.clear()

    def find(self, line: SplitLine, scope: Scope) -> Template | None:
        """Return the template for a line, if there is one."""
        found = self._known.get(line.key)
        if found is None:
            head, _, type_text = line.key.rpartition(" : ")
            similar = self._accesses.get(head)
            found = None if similar is None else similar.resized(line, type_text, scope)
            if found is not None:
                self._keep(line.key, found)
        return found

    def _keep(self, key: str, template: Template) -> None:
        if len(self._known) >= _MAX_TEMPLATES:
            self.forget()
        self._known[key] = template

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
        template = Template(op, holes)
        self._keep(line.key, template)
        if op.has(AFFINE_OPERANDS) and op.definition.vector_form is not None and not op.generic:
            head, _, type_text = line.key.rpartition(" : ")
            if type_text == op.operands[template.array_index()].type.text:
                self._accesses[head] = template
