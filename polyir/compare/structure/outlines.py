"""An op as a list of lines from which all that does not count is gone.

Values and blocks are numbered in a fixed order. A symbol is a hole in its line, and what it
refers to is listed apart. Two ops are equivalent if their lines are equal and their referents
are equivalent in turn.
"""

from __future__ import annotations

import re
from typing import Final

from polyir.affine.conditions import Constraint
from polyir.affine.notation.mlir import positional, write_expr
from polyir.compare.structure.adapter import is_told_by_operands, op_kind, regions_in_order
from polyir.compare.structure.affine_classes import AffineClasses
from polyir.compare.structure.outline_text import CanonicalText
from polyir.dialects.affine.build import applications
from polyir.dialects.arith.ops import predicate_of
from polyir.ir.attributes import AffineAttribute, Attribute, flags_of
from polyir.ir.core import ALIAS, FILE, Application, Block, Op, Region, Value
from polyir.ir.dominance import reverse_post_order
from polyir.ir.symbols import VISIBILITIES, defined_name, visibility_of
from polyir.ir.traits import (
    AFFINE_OPERANDS,
    BRANCHING,
    COMMUTATIVE,
    INLINE_MAPS,
    OPAQUE_OP,
    SYMBOL_TABLE,
)
from polyir.text.lexical import plain_name, with_one_role_each

_SYMBOL_ATTRIBUTES: Final = ("sym_name", "sym_visibility")
# Other parts of an op's line tell these.
_IMPLIED: Final = (
    "predicate",
    "pred",
    "operandSegmentSizes",
    "operand_segment_sizes",
    "case_operand_segments",
)
_RESPELLED: Final = {
    "lower_bound": "lowerBoundMap",
    "upper_bound": "upperBoundMap",
    "type": "function_type",
}
_MIRRORED: Final = {"lt": "gt", "gt": "lt", "le": "ge", "ge": "le"}


class Outline:
    """The lines of an op, with the op behind each line in `ops`.

    A reference is an op and a symbol that it names, or a member of a symbol table and no name.
    """

    __slots__ = ("lines", "ops", "references")

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.ops: list[Op] = []
        self.references: list[tuple[Op, str]] = []


def _is_kept_as_text(op: Op) -> bool:
    """Return whether the op's source text is its only representation."""
    if op.definition.parse is not None or op.generic or op.rewritten:
        return False
    return op.definition is not FILE and not is_told_by_operands(op)


class Outliner:
    """Makes the outlines of ops in one chunk of a file.

    `outer` numbers the values from outside; if it is None, they are all one. If it `is_literal`,
    the names and visibilities of definitions count too, and so does the spelling of large dense
    attributes, which are slow to decode.
    """

    def __init__(
        self,
        chunk: Block,
        affine: AffineClasses | None,
        outer: dict[Value, int] | None,
        is_literal: bool = False,
    ) -> None:
        self.text = CanonicalText(chunk, 1 << 10 if is_literal else 1 << 20)
        self._affine = affine  # This is None in a strict comparison.
        self._outer = outer
        self._is_literal = is_literal
        self.paired: dict[Value, Value] = {}  # These outer values stand for others.
        self._numbers: dict[Value, int] = {}
        self._labels: dict[Block, int] = {}
        self._heads: dict[int, tuple[object, str, str, list[str]]] = {}
        self._applied: dict[tuple[AffineAttribute, str], list[tuple[str, list[int]]]] = {}
        self._made = Outline()

    def outline(self, op: Op, regions: tuple[Region, ...] | None) -> Outline:
        """Return the outline of an op, or of some of its regions alone."""
        self._numbers, self._labels, self._made = {}, {}, Outline()
        if regions is None:
            self._number_op(op)
            self._add_op(op)
        for region in regions or ():
            self._number_region(region)
            self._add_region(region)
        return self._made

    def _is_member(self, op: Op, owner: Op) -> bool:
        """Return whether `op` is a symbol of `owner` that is outlined apart, without its name."""
        return owner.has(SYMBOL_TABLE) and not self._is_literal and bool(defined_name(op))

    def _number_op(self, op: Op) -> None:
        for value in op.results:
            self._numbers[value] = len(self._numbers)
        for region in op.regions:
            self._number_region(region)

    def _number_region(self, region: Region) -> None:
        for block in _in_order(region):
            self._labels[block] = len(self._labels)
            for value in block.arguments:
                self._numbers[value] = len(self._numbers)
            for op in block.ops():
                if not self._is_member(op, region.parent):
                    self._number_op(op)

    def _number(self, value: Value) -> int:
        """Return a value's number, which is negative if the value comes from outside."""
        number = self._numbers.get(value)
        if number is not None:
            return number
        if self._outer is None:
            return -1
        return -1 - self._outer.setdefault(self.paired.get(value, value), len(self._outer))

    def _add(self, op: Op, line: str) -> None:
        self._made.lines.append(line)
        self._made.ops.append(op)

    def _add_region(self, region: Region) -> None:
        owner = region.parent
        for block in _in_order(region):
            if owner.has(BRANCHING) and block.is_empty() and not owner.results:
                break  # An empty branch is the same as none.
            known = [] if _is_kept_as_text(owner) and not block.label_end else block.arguments
            self._add(owner, "block " + " ".join([self.text.of_type(v.type) for v in known]))
            for op in block.ops():
                if self._is_member(op, owner):
                    self._add(op, "member " + self._visibility(op))
                    self._made.references.append((op, ""))
                elif op.definition is not ALIAS and not _is_implicit(op, owner):
                    self._add_op(op)
        self._add(owner, "end")

    def _add_op(self, op: Op) -> None:
        self._add(op, self._text_line(op) if _is_kept_as_text(op) else self._line(op))
        for region in regions_in_order(op):
            self._add_region(region)

    def _line(self, op: Op) -> str:
        is_affine = op.has(AFFINE_OPERANDS) and (self._affine is not None or op.has(INLINE_MAPS))
        entry = self._heads.get(id(op.attributes))
        if entry is None or entry[1] != op.name:
            symbols: list[str] = []
            entry = (op.attributes, op.name, self._head(op, symbols, is_affine), symbols)
            self._heads[id(op.attributes)] = entry
        for name in entry[3]:
            self._made.references.append((op, name))
        line, numbers = entry[2], [self._number(value) for value in op.operands]
        if is_affine:
            line += self._affine_parts(op, numbers)
        elif predicate := predicate_of(op):
            line += self._comparison(predicate, numbers)
        elif self._affine is not None and op.has(COMMUTATIVE):
            numbers.sort()
        for number in numbers:
            line += " %" + str(number)
        if op.definition.parse is None and is_told_by_operands(op):
            return line
        for value in op.results:
            line += " : " + self.text.of_type(value.type)
        for block in op.successors:
            line += " ^" + str(self._labels.get(block, -1))
        return line

    def _head(self, op: Op, symbols: list[str], is_affine: bool) -> str:
        """Return the text for an op's name and attributes."""
        attributes = op.attributes
        if not op.has(OPAQUE_OP):
            attributes = {_RESPELLED.get(name, name): each for name, each in attributes.items()}
        parts = [op_kind(op)]
        for name in sorted(attributes):
            is_known = name in op.definition.attribute_names or name == "function_type"
            is_map = isinstance(attributes[name], AffineAttribute) or name.endswith("Groups")
            if not (is_known and (name in _IMPLIED or (is_affine and is_map))):
                text = self._attribute(name, attributes[name], symbols, is_known)
                parts += [f"{name}={text}"] if text else []
        return " ".join(parts)

    def _attribute(
        self, name: str, attribute: Attribute, symbols: list[str], is_known: bool
    ) -> str:
        if name in _SYMBOL_ATTRIBUTES:
            return repr(attribute.value) if self._is_literal else ""
        if is_known and name in ("fastmath", "overflowFlags"):
            return ",".join(sorted(flags_of(attribute)))
        if is_known and name in ("isExact", "nonNeg"):
            return "unit"
        is_typed = not is_known or name.endswith(("value", "_attrs"))
        return self.text.of_attribute(attribute, symbols, is_typed) or "''"

    def _comparison(self, predicate: str, numbers: list[int]) -> str:
        mirrored = predicate[:-2] + _MIRRORED.get(predicate[-2:], predicate[-2:])
        if self._affine is not None and (numbers[1], mirrored) < (numbers[0], predicate):
            numbers.reverse()
            return " " + mirrored
        return " " + predicate

    def _affine_parts(self, op: Op, numbers: list[int]) -> str:
        """Return the text for an op's maps and sets, and take their operands out of `numbers`."""
        applied, roles = applications(op), op.loop()
        if roles is not None:
            del numbers[: len(numbers) - len(roles.inits)]
        elif applied[0].attribute.is_set:
            del numbers[: len(applied[0].operands)]
        else:
            del numbers[len(numbers) - len(applied[0].operands) :]
        if self._affine is None:
            return "".join(
                [self._inline_map(each, roles is None and not op.rewritten) for each in applied]
            )
        is_ordered = roles is None and op.definition.integer is None
        return "".join([self._meaning(each, is_ordered) for each in applied])

    def _inline_map(self, application: Application, counts_unused: bool) -> str:
        """Return a map's results over its operands, however its inputs are numbered.

        An unused operand, as in `%i * 0`, is lost when an op is printed anew.
        """
        attribute, operands = application.attribute, application.operands
        symbols = operands[attribute.dim_count :]  # As in the text, a symbol is one throughout.
        names = {
            name: f"{'s' if operands[index] in symbols else 'd'} %{self._number(operands[index])}"
            for index, name in enumerate(attribute.names)
        }
        parts = [write_expr(result, names) for result in attribute.results]
        if counts_unused:
            used = {v for each in attribute.results for v in Constraint(each, False).variables()}
            parts += ["unused " + names[name] for name in names if name not in used]
        return f" ({', '.join(parts)})"

    def _meaning(self, application: Application, is_ordered: bool) -> str:
        """Return the class of a map or set, with the operands that it depends on."""
        assert self._affine is not None
        attribute, numbers = application.attribute, [self._number(v) for v in application.operands]
        distinct = sorted(set(numbers))
        pattern = [distinct.index(number) for number in numbers]
        key = (attribute, str(pattern))
        found = self._applied.get(key)
        if found is None:
            arguments = attribute.bind([positional("x", position) for position in pattern])
            if attribute.is_set:
                constraints = [each.substitute(arguments) for each in attribute.constraints]
                named = [self._affine.of_set(constraints)]
            else:
                named = [self._affine.of_result(r.substitute(arguments)) for r in attribute.results]
            found = [(name, [int(x[1:]) for x in used]) for name, used in named]
            self._applied[key] = found
        parts = [name + str([distinct[position] for position in used]) for name, used in found]
        return " (" + ", ".join(parts if is_ordered else sorted(set(parts))) + ")"

    def _own_tokens(self, op: Op) -> list[str]:
        spans = op.own_spans()
        return self.text.tokens(" {} ".join([op.source.text[start:end] for start, end in spans]))

    def _visibility(self, op: Op) -> str:
        """Return the visibility of a symbol, which opaque syntax has before the name."""
        for token in self._own_tokens(op) if _is_kept_as_text(op) else []:
            if token[0] == "@":
                break
            if token in VISIBILITIES:
                return token
        return visibility_of(op)

    def _text_line(self, op: Op) -> str:
        """Return the line of an op in opaque syntax, from its text."""
        values = {plain_name(old): op.operands[k] for k, old in enumerate(op.spelled_operands())}
        bound = [value for block in op.blocks() if not block.label_end for value in block.arguments]
        values = {value.spelling: value for value in bound} | values
        labels = {block.label: self._labels.get(block, -1) for block in op.successors}
        tokens = self._own_tokens(op)
        if tokens[0][0] == "%" and "=" in tokens:
            tokens = tokens[tokens.index("=") + 1 :]
        if op.parent is not None and self._is_member(op, op.parent.parent.parent):
            own = [token[0] for token in tokens].index("@")
            tokens = [t for t in tokens[:own] if t not in VISIBILITIES] + tokens[own + 1 :]
        symbols: list[str] = []
        parts = [str(len(op.results))]
        for token in tokens:
            if plain_name(token) in values:
                parts.append("%" + str(self._number(values[plain_name(token)])))
            elif token in labels:
                parts.append(f"^{labels[token]}")
            else:
                parts.append(self.text.of_token(token, symbols))
        self._made.references += [(op, name) for name in symbols]
        line = re.sub(r"symbol \( (%\d+) \)", r"symbol(\1)", " ".join(parts))
        return with_one_role_each(line) if op.changed else line


def _in_order(region: Region) -> list[Block]:
    """Return a region's blocks in reverse post-order, with the unreachable ones last."""
    if len(region.blocks) < 2 or region.parent.definition is FILE:
        return region.blocks
    reachable = reverse_post_order(region)
    seen = set(reachable)
    return reachable + [block for block in region.blocks if block not in seen]


def _is_implicit(op: Op, owner: Op) -> bool:
    return op.definition is owner.definition.terminator and not op.operands and not op.attributes
