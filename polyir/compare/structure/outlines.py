"""An op as a list of lines from which all that does not count is gone.

Values and blocks are numbered in a fixed order. A symbol is a hole in its line, and what it
refers to is listed apart. Two ops are equivalent if their lines are equal and their referents
are equivalent in turn.
"""

from __future__ import annotations

from typing import Final

from polyir.affine.notation.mlir import positional, write_expr
from polyir.compare.structure.adapter import is_told_by_operands
from polyir.compare.structure.affine_classes import Meanings
from polyir.compare.structure.outline_text import Spellings, flags_text, tokens_of
from polyir.dialects.affine.build import applications
from polyir.dialects.arith.ops import predicate_of
from polyir.ir.attributes import AffineAttribute, Attribute
from polyir.ir.core import (
    AFFINE_OPERANDS,
    ALIAS,
    BRANCHING,
    COMMUTATIVE,
    FILE,
    OPAQUE_OP,
    SYMBOL_TABLE,
    Application,
    Block,
    Op,
    Region,
    Value,
)
from polyir.ir.dominance import reverse_post_order
from polyir.ir.symbols import defined_name
from polyir.text.lexical import plain_name

_SYMBOL_ATTRIBUTES: Final = ("sym_name", "sym_visibility")
_IMPLIED: Final = ("operandSegmentSizes", "operand_segment_sizes", "case_operand_segments")
_RESPELLED: Final = {
    "lower_bound": "lowerBoundMap",
    "upper_bound": "upperBoundMap",
    "type": "function_type",
}
_MIRRORED: Final = {"lt": "gt", "gt": "lt", "le": "ge", "ge": "le"}
_VISIBILITIES: Final = ("private", "public", "nested")


class Outline:
    """`ops` has the op of each line. A reference is an op in it and a name, or a member."""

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

    `outer` numbers the values from outside; if it is None, they are all one. With `keeps_names`,
    the names and visibilities of the symbols that ops define count too.
    """

    def __init__(
        self,
        chunk: Block,
        meanings: Meanings | None,
        outer: dict[Value, int] | None,
        keeps_names: bool = False,
    ) -> None:
        self._spellings = Spellings(chunk)
        self._meanings = meanings  # None if only the spelling counts
        self._outer = outer
        self._keeps_names = keeps_names
        self.paired: dict[Value, Value] = {}  # values from outside that stand for others
        self._numbers: dict[Value, int] = {}
        self._labels: dict[Block, int] = {}
        self._heads: dict[int, tuple[object, str, str, list[str]]] = {}
        self._applied: dict[tuple[AffineAttribute, str], list[tuple[str, list[int]]]] = {}
        self._made = Outline()

    def outline(self, op: Op, regions: tuple[Region, ...] | None) -> Outline:
        """Of the op, or of some of its regions alone."""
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
        return owner.has(SYMBOL_TABLE) and not self._keeps_names and bool(defined_name(op))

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
            op = block.first
            while op is not None:
                if not self._is_member(op, region.parent):
                    self._number_op(op)
                op = op.next

    def _number(self, value: Value) -> int:
        """Negative for a value from outside."""
        number = self._numbers.get(value)
        if number is None:
            outer = self._outer
            return (
                -1
                if outer is None
                else -1 - outer.setdefault(self.paired.get(value, value), len(outer))
            )
        return number

    def _add(self, op: Op, line: str) -> None:
        self._made.lines.append(line)
        self._made.ops.append(op)

    def _add_region(self, region: Region) -> None:
        owner = region.parent
        for block in _in_order(region):
            if owner.has(BRANCHING) and block.is_empty() and not owner.results:
                break  # as if there were none
            known = [] if _is_kept_as_text(owner) and not block.label_end else block.arguments
            self._add(owner, "block " + " ".join([self._spellings.of_type(v.type) for v in known]))
            op = block.first
            while op is not None:
                if self._is_member(op, owner):
                    self._add(op, "member")
                    self._made.references.append((op, ""))
                elif op.definition is not ALIAS and not _is_implicit(op, owner):
                    self._add_op(op)
                op = op.next
        self._add(owner, "end")

    def _add_op(self, op: Op) -> None:
        self._add(op, self._text_line(op) if _is_kept_as_text(op) else self._line(op))
        regions = op.regions
        if op.generic and op.definition.name == "scf.index_switch":
            regions = regions[1:] + regions[:1]
        for region in regions:
            self._add_region(region)

    def _line(self, op: Op) -> str:
        is_affine = op.has(AFFINE_OPERANDS) and (self._meanings is not None or _has_inline_maps(op))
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
        elif op.definition.name in ("arith.cmpi", "arith.cmpf"):
            line += self._comparison(op, numbers)
        elif self._meanings is not None and op.has(COMMUTATIVE):
            numbers.sort()
        for number in numbers:
            line += " %" + str(number)
        if op.definition.parse is None and is_told_by_operands(op):
            return line
        for value in op.results:
            line += " : " + self._spellings.of_type(value.type)
        for block in op.successors:
            line += " ^" + str(self._labels.get(block, -1))
        return line

    def _head(self, op: Op, symbols: list[str], is_affine: bool) -> str:
        known, parts = op.definition.attribute_names, list[str]()
        renamed = {
            (_RESPELLED.get(k, k) if not op.has(OPAQUE_OP) else k): v
            for k, v in op.attributes.items()
        }
        for name in sorted(renamed):
            attribute = renamed[name]
            is_known = name in known or name == "function_type"
            if name in _SYMBOL_ATTRIBUTES and self._keeps_names:
                parts.append(f"{name}={attribute.value!r}")
            if name in _SYMBOL_ATTRIBUTES or (
                is_known and (name in _IMPLIED or name == "predicate")
            ):
                continue
            if (
                is_affine
                and is_known
                and (isinstance(attribute, AffineAttribute) or name.endswith("Groups"))
            ):
                continue
            text = self._attribute(name, attribute, symbols, is_known)
            parts += [f"{name}={text}"] if text else []
        return " ".join([op.name if op.has(OPAQUE_OP) else op.definition.name, *parts])

    def _attribute(
        self, name: str, attribute: Attribute, symbols: list[str], is_known: bool
    ) -> str:
        if is_known and name in ("fastmath", "overflowFlags"):
            return flags_text(attribute)
        is_typed = not is_known or name.endswith(("value", "_attrs"))
        return self._spellings.of_attribute(attribute, symbols, is_typed) or "''"

    def _comparison(self, op: Op, numbers: list[int]) -> str:
        predicate = predicate_of(op)
        mirrored = predicate[:-2] + _MIRRORED.get(predicate[-2:], predicate[-2:])
        if self._meanings is not None and (numbers[1], mirrored) < (numbers[0], predicate):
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
        if self._meanings is None:
            return "".join([self._inline_map(each) for each in applied])
        is_ordered = roles is None and op.definition.integer is None
        return "".join([self._meaning(each, is_ordered) for each in applied])

    def _inline_map(self, application: Application) -> str:
        """Return a map's results over its operands, however its inputs are numbered."""
        attribute = application.attribute
        names = {
            name: f"{name[0]} %{self._number(application.operands[index])}"
            for index, name in enumerate(attribute.names)
        }
        return f" ({', '.join([write_expr(result, names) for result in attribute.results])})"

    def _meaning(self, application: Application, is_ordered: bool) -> str:
        assert self._meanings is not None
        attribute, numbers = application.attribute, [self._number(v) for v in application.operands]
        distinct = sorted(set(numbers))
        pattern = [distinct.index(number) for number in numbers]
        key = (attribute, str(pattern))
        found = self._applied.get(key)
        if found is None:
            arguments = attribute.bind([positional("x", position) for position in pattern])
            if attribute.is_set:
                named = [
                    self._meanings.of_set([c.substitute(arguments) for c in attribute.constraints])
                ]
            else:
                named = [
                    self._meanings.of_result(r.substitute(arguments)) for r in attribute.results
                ]
            found = self._applied[key] = [
                (name, [int(x[1:]) for x in used]) for name, used in named
            ]
        parts = [name + str([distinct[position] for position in used]) for name, used in found]
        return " (" + ", ".join(parts if is_ordered else sorted(set(parts))) + ")"

    def _text_line(self, op: Op) -> str:
        spelled = op.spelled_operands()
        values = {plain_name(old): op.operands[k] for k, old in enumerate(spelled)}
        for value in [
            each for block in op.blocks() if not block.label_end for each in block.arguments
        ][::-1]:
            values.setdefault(value.spelling, value)
        labels = {block.label: self._labels.get(block, -1) for block in op.successors}
        spans = op.own_spans()
        tokens = tokens_of(" {} ".join([op.source.text[start:end] for start, end in spans]))
        tokens = (
            tokens[tokens.index("=") + 1 :] if tokens[0][0] == "%" and "=" in tokens else tokens
        )
        if op.parent is not None and self._is_member(op, op.parent.parent.parent):
            own = [token[0] for token in tokens].index("@")
            tokens = [t for t in tokens[:own] if t not in _VISIBILITIES] + tokens[own + 1 :]
        symbols: list[str] = []
        parts = [str(len(op.results))]
        for token in tokens:
            if plain_name(token) in values:
                parts.append("%" + str(self._number(values[plain_name(token)])))
            else:
                parts.append(
                    f"^{labels[token]}"
                    if token in labels
                    else self._spellings.of_token(token, symbols)
                )
        self._made.references += [(op, name) for name in symbols]
        return " ".join(parts)


def _has_inline_maps(op: Op) -> bool:
    """Return whether an affine op's syntax writes values into its maps, as in `%A[%i + 1]`."""
    roles = op.loop()
    return op.definition.effects is not None if roles is None else roles.is_parallel


def _in_order(region: Region) -> list[Block]:
    """In reverse post-order, with the unreachable ones last."""
    if len(region.blocks) < 2 or region.parent.definition is FILE:
        return region.blocks
    reachable = reverse_post_order(region)
    seen = set(reachable)
    return reachable + [block for block in region.blocks if block not in seen]


def _is_implicit(op: Op, owner: Op) -> bool:
    return op.definition is owner.definition.terminator and not op.operands and not op.attributes
