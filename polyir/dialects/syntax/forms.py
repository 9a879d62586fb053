"""A one-line description of an op's syntax, from which its parser, printer and verifier follow.

    Form("%elem(T) , %T [ %index* ] {} : T", results="")     # memref.store

| Item | Stands for |
|---|---|
| `%T`, `%index*` | an operand of that type; any number of them |
| `T` | a type, which other items refer to as `T`, `elem(T)` or `bool(T)` |
| `T=!hls.stream` | a type whose name may be left out, as in `<i1, 1>` |
| `{}` | the attribute dictionary |
| `$name`, `?name` | an attribute; a keyword (a string in old files) kept as one |
| `&name` | an affine subscript such as `[%i + 1, %j]`, kept as a map |
| `~name` | a list of integers and operands such as `[0, %i]` |
| `flags` | `fastmath<...>`, `overflow<...>` and their kin |
| `<< ... >>` | items that are there only if their first word is |
| anything else | itself |
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, Final

from polyir.dialects.syntax.clauses import SEGMENT_SIZES, require_segments
from polyir.dialects.syntax.subscripts import (
    parse_mixed_list,
    parse_subscript,
    print_mixed_list,
    write_subscript,
)
from polyir.ir.attributes import RUNTIME, Attribute
from polyir.ir.core import Application, Op, OpDefinition, Value
from polyir.ir.errors import InvalidOpError
from polyir.ir.syntax import Name, OpParser, OpPrinter, name_list
from polyir.ir.types import (
    FLOAT,
    I1,
    I32,
    INDEX,
    INDEX_KIND,
    INTEGER,
    OPAQUE,
    UNKNOWN,
    Type,
    booleans_like,
)
from polyir.ir.verify import (
    affine_attribute_of,
    attribute_of,
    integers_of,
    require_count,
    require_parts,
    require_type,
)

# The kinds of item are plain integers: this compiled hot path tests one for every token.
_LITERAL: Final = 0
_OPERAND: Final = 1
_OPERANDS: Final = 2
_TYPE: Final = 3
_DICTIONARY: Final = 4
_ATTRIBUTE: Final = 5
_KEYWORD: Final = 6
_SUBSCRIPT: Final = 7
_MIXED: Final = 8
_FLAGS: Final = 9
_OPTIONAL: Final = 10
_OPTIONAL_END: Final = 11
_OPERAND_GROUPS: Final = (_OPERAND, _OPERANDS, _SUBSCRIPT, _MIXED)

_SIGILS: Final = {"%": _OPERAND, "$": _ATTRIBUTE, "?": _KEYWORD, "&": _SUBSCRIPT, "~": _MIXED}
_WORDS: Final = {"{}": _DICTIONARY, "flags": _FLAGS, "<<": _OPTIONAL, ">>": _OPTIONAL_END}
_NUMBERS: Final = INDEX_KIND | INTEGER | FLOAT
_FIXED_TYPES: Final = {"index": INDEX, "i1": I1, "i32": I32, "handle": Type(OPAQUE, "!handle")}
_FLAG: Final = re.compile(
    r"(?:fastmath|overflow)\s*<[\w\s,]*>"
    r"|(?:exact|nneg|to_nearest_even|to_nearest_away|downward|upward|toward_zero)(?![\w.])"
)
_FLAG_ATTRIBUTES: Final = {
    "fast": "fastmath", "over": "overflowFlags", "exac": "isExact", "nneg": "nonNeg",
}  # fmt: skip
FLAG_NAMES: Final = (*_FLAG_ATTRIBUTES.values(), "roundingmode")


class _Item:
    """One word of a form."""

    __slots__ = ("kind", "text", "type_name")

    def __init__(self, word: str) -> None:
        self.type_name = ""
        if word[1:3] == "=!":
            word, self.type_name = word[0], word[2:]
        if word in _WORDS:
            self.kind, self.text = _WORDS[word], word
        elif word[0] == "%" and word[-1] == "*":
            self.kind, self.text = _OPERANDS, word[1:-1]
        elif word[0] in _SIGILS and len(word) > 1:
            self.kind, self.text = _SIGILS[word[0]], word[1:]
        else:
            self.kind, self.text = _TYPE if word.isupper() else _LITERAL, word


class Form:
    """An op's syntax and types. `kinds` limits a type variable, or its element, to some kinds."""

    def __init__(self, items: str, results: str, kinds: dict[str, int] | None = None) -> None:
        self.notation = items
        self._items = [_Item(word) for word in items.split()]
        self.results = results.split()
        self.kinds = kinds or {}
        self._single_operands = len([item for item in self._items if item.kind == _OPERAND])
        named = (_ATTRIBUTE, _KEYWORD, _SUBSCRIPT, _MIXED)
        names = [item.text for item in self._items if item.kind in named]
        if any(item.kind == _FLAGS for item in self._items):
            names += FLAG_NAMES
        self.attribute_names = tuple(names)

    def parse(self, parser: OpParser, op: Op) -> list[Type]:
        """Read what follows the op's name, and return the result types."""
        names: list[Name] = []
        patterns: list[str] = []
        types: dict[str, Type] = {}
        skipping = False
        for index, item in enumerate(self._items):
            if item.kind == _OPTIONAL or item.kind == _OPTIONAL_END:
                skipping = item.kind == _OPTIONAL and not parser.sees(self._items[index + 1].text)
            elif not skipping:
                _parse_item(parser, op, item, names, types)
                while len(patterns) < len(names):
                    patterns.append(item.text if item.kind <= _OPERANDS else "index")
        for index, name in enumerate(names):
            parser.add_operand(op, name, _resolve(patterns[index], types))
        return [_resolve(pattern, types) for pattern in self.results]

    def verify(self, op: Op) -> None:
        """Require the operands, the attributes and the types that the form calls for."""
        require_parts(op)
        require_count(op, len(op.results), len(self.results), "result")
        patterns = self._operand_patterns(op) + self.results
        if SEGMENT_SIZES[0] in op.attributes or SEGMENT_SIZES[1] in op.attributes:
            groups = [item for item in self._items if item.kind in _OPERAND_GROUPS]
            require_segments(op, [self._operand_count(op, item) for item in groups])
        values = op.operands + op.results
        types = _bind(patterns, values)
        for variable, kinds in self.kinds.items():
            found = types.get(variable, UNKNOWN)
            if not (found.scalar() if kinds & _NUMBERS else found).kind & (kinds | OPAQUE):
                raise InvalidOpError(op, f"cannot work on {found}")
        for index, value in enumerate(values):
            require_type(op, value, _resolve(patterns[index], types))

    def _operand_count(self, op: Op, item: _Item) -> int:
        if item.kind == _OPERANDS:
            return max(len(op.operands) - self._single_operands, 0)
        if item.kind == _SUBSCRIPT:
            return len(affine_attribute_of(op, item.text).names)
        if item.kind == _MIXED and item.text in op.attributes:
            return integers_of(op, item.text).count(RUNTIME)
        return 1 if item.kind == _OPERAND else 0

    def _operand_patterns(self, op: Op) -> list[str]:
        patterns: list[str] = []
        optional = False
        for item in self._items:
            optional = item.kind == _OPTIONAL or (optional and item.kind != _OPTIONAL_END)
            if item.kind in (_ATTRIBUTE, _KEYWORD, _MIXED) and not optional:
                attribute_of(op, item.text)
            for _ in range(self._operand_count(op, item)):
                patterns.append(item.text if item.kind <= _OPERANDS else "index")
        require_count(op, len(op.operands), len(patterns), "operand")
        return patterns

    def print(self, printer: OpPrinter, op: Op) -> None:
        """Print what follows the op's name."""
        types = _bind(self._operand_patterns(op) + self.results, op.operands + op.results)
        taken, skipping, glued, after_list = 0, False, False, False
        for index, item in enumerate(self._items):
            operands = op.operands[taken : taken + self._operand_count(op, item)]
            taken += len(operands)
            if item.kind == _OPTIONAL or item.kind == _OPTIONAL_END:
                skipping = item.kind == _OPTIONAL and not self._has_optional_part(op, index)
            elif item.kind == _DICTIONARY:
                if not any(earlier.kind == _DICTIONARY for earlier in self._items[:index]):
                    in_words = [n for n in self.attribute_names if not _needs_dictionary(op, n)]
                    printer.attributes(op, tuple(in_words))
            elif not skipping:
                text = _write_item(printer, op, item, operands, types)
                tight = glued or text[:1] in ",)](<>" or (text[:1] == "[" and not after_list)
                after_list = item.kind == _MIXED or text in (":", ",")
                printer.write(text if tight and not item.type_name else " " + text)
                glued = text in ("(", "[", "<")

    def _has_optional_part(self, op: Op, start: int) -> bool:
        item = next(item for item in self._items[start + 1 :] if item.kind != _LITERAL)
        return item.text in op.attributes or self._operand_count(op, item) > 0


def _needs_dictionary(op: Op, name: str) -> bool:
    """Return whether a flag is spelled as in generic syntax, which is valid only in `{...}`."""
    flag = op.attributes.get(name)
    return flag is not None and name in FLAG_NAMES and not _FLAG.fullmatch(flag.text)


def _parse_item(
    parser: OpParser, op: Op, item: _Item, names: list[Name], types: dict[str, Type]
) -> None:
    kind = item.kind
    if kind == _LITERAL:
        parser.expect_word(item.text) if item.text[0].isalpha() else parser.expect(item.text)
    elif kind == _OPERAND:
        names.append(parser.name())
    elif kind == _OPERANDS:
        names.extend(parser.names())
    elif kind == _TYPE and item.type_name and parser.sees("<"):
        types[item.text] = parser.type_body(item.type_name)
    elif kind == _TYPE:
        types[item.text] = parser.read_type()
    elif kind == _DICTIONARY:
        parser.add_attributes(op)
    elif kind == _ATTRIBUTE:
        op.set_attribute(item.text, parser.attribute(False))
    elif kind == _KEYWORD:
        word = "" if parser.sees('"') else parser.word(f"the {item.text}")
        op.set_attribute(item.text, Attribute(word, word) if word else parser.attribute(False))
    elif kind == _SUBSCRIPT:
        op.set_attribute(item.text, parse_subscript(parser, names))
    elif kind == _MIXED:
        op.set_attribute(item.text, parse_mixed_list(parser, names))
    else:
        parse_flags(parser, op)


def parse_flags(parser: OpParser, op: Op) -> None:
    """Read any flags, such as `fastmath<fast>`, into the op's attributes."""
    while parser.next_character().isalpha() and parser.peek(_FLAG):
        text = parser.take(_FLAG, "a flag")
        op.set_attribute(_FLAG_ATTRIBUTES.get(text[:4], "roundingmode"), Attribute(text))


def _write_item(
    printer: OpPrinter, op: Op, item: _Item, operands: tuple[Value, ...], types: dict[str, Type]
) -> str:
    if item.kind == _LITERAL:
        return item.text
    if item.kind <= _OPERANDS:
        return name_list(operands)
    if item.kind == _TYPE:
        return types[item.text].text.removeprefix(item.type_name)
    if item.kind == _SUBSCRIPT:
        return f"[{write_subscript(Application(affine_attribute_of(op, item.text), operands))}]"
    if item.kind == _MIXED:
        return print_mixed_list(integers_of(op, item.text), operands)
    if item.kind == _FLAGS:
        names = [n for n in op.attributes if n in FLAG_NAMES and not _needs_dictionary(op, n)]
        return " ".join([op.attributes[name].text for name in names])
    return printer.spelling(op.attributes[item.text])


def _bind(patterns: list[str], values: tuple[Value, ...]) -> dict[str, Type]:
    types: dict[str, Type] = {}
    for index, pattern in enumerate(patterns):
        if len(pattern) == 1 and types.get(pattern, UNKNOWN) is UNKNOWN:
            types[pattern] = values[index].type
    return types


def _resolve(pattern: str, types: dict[str, Type]) -> Type:
    if len(pattern) == 1:
        return types.get(pattern, UNKNOWN)
    if pattern in _FIXED_TYPES:
        return _FIXED_TYPES[pattern]
    inner = types.get(pattern[-2], UNKNOWN)
    if inner.kind == OPAQUE:
        return UNKNOWN
    return booleans_like(inner) if pattern.startswith("bool") else inner.element or UNKNOWN


FORMS: Final[dict[str, Form]] = {}  # It has the form of each op that `define` has made, by name.


def define(
    name: str, form: Form, traits: int = 0, check: Callable[[Op], object] | None = None, **rest: Any
) -> OpDefinition:
    """Return the record of an op with this form. `check` adds to what the form verifies."""

    def verify(op: Op) -> None:
        form.verify(op)
        if check is not None:
            check(op)

    FORMS[name] = form
    return OpDefinition(
        name,
        traits,
        parse=form.parse,
        print=rest.pop("print", form.print),
        verify=verify,
        attribute_names=(*form.attribute_names, *SEGMENT_SIZES),
        **rest,
    )
