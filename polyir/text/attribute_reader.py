"""Reads types and attributes, and keeps the aliases for both."""

from __future__ import annotations

import re
from typing import Final

from polyir.affine.notation.mlir import ExprReader
from polyir.ir.attributes import (
    NUMBER_TEXT,
    RUNTIME,
    UNIT,
    AffineAttribute,
    Attribute,
    identity_map,
    type_attribute,
    unquoted,
)
from polyir.ir.encoded import STRUCT_NAMES, dialect_type, struct_type
from polyir.ir.resources import ResourceAttribute, Resources
from polyir.ir.syntax import OpParser, count
from polyir.ir.types import (
    COMPLEX,
    DYNAMIC,
    F64,
    FLOAT,
    FUNCTION,
    I1,
    I32,
    I64,
    INDEX,
    INTEGER,
    MEMREF,
    OPAQUE,
    TENSOR,
    VECTOR,
    Layout,
    Type,
    function_type,
    shaped,
)
from polyir.support.errors import ParseError
from polyir.support.limits import MAX_DIGITS, MAX_NESTING, TOO_DEEP, TOO_MANY_DIGITS
from polyir.text.layouts import mapped_layout, strided_layout
from polyir.text.lexical import ALIAS_NAME, STRING, SYMBOL, skip_brackets

_SIMPLE_TYPE: Final = re.compile(r"[a-z]\w*+(?:<[^<>\n]*>|(?![\w$.]|\s*<))")
_SIMPLE_AFFINE: Final = re.compile(r"affine_(?:map|set)<(?:[^<>\n]++|(?<=-)>|[<>]=)*+>|#[\w$.]++")
_INTEGER_TYPE: Final = re.compile(r"[su]?i([0-9]{1,8})")
_FLOAT_TYPE: Final = re.compile(r"(?:b|t)?f(16|32|64|80|128)|f([468])E\w+")
_SIZE: Final = re.compile(r"(?:[0-9]++|\?|\[[0-9x]+\])\s*x")
_NUMBER: Final = re.compile(NUMBER_TEXT)
_SHORT_DENSE: Final = re.compile(
    r"dense<\[?((?:-?[0-9]{1,19}+,? ?){0,64}+)\]?> : \w+<([0-9]{1,2})xi"
)
_BARE_AFFINE: Final = re.compile(r"\([\w\s,]*\)\s*(?:\[[\w\s,]*\]\s*)?(?::|->\s*\()")
_STARTS_WITH_TYPE: Final = re.compile(r"\(\s*(?:\)|[su]?i[0-9]|[bt]?f[0-9]|index\b|none\b)")
_SHAPED: Final = {"memref": MEMREF, "tensor": TENSOR, "vector": VECTOR}
_NEVER_IN: Final = {
    MEMREF: FUNCTION,
    TENSOR: FUNCTION | TENSOR,
    VECTOR: FUNCTION | TENSOR | MEMREF | VECTOR | COMPLEX,
    COMPLEX: FUNCTION | TENSOR | MEMREF | VECTOR | COMPLEX,
}
_CARRIED: Final = ("dense", "dense_resource", "sparse", "opaque", "strided", "distinct", "loc")
_STREAMS: Final = ("!hls.stream", "!dataflow.stream", "!allo.stream", "!hcl.stream")
_DEPTH: Final = re.compile(r",\s*+([0-9]{1,18})\s*+>\Z")
_LONGEST_GUESS: Final = 200
_MAX_EXPANSION: Final = 16 << 20
_TYPE_BRACKET: Final = re.compile(r"->|[<>]=|[<>()]")


class AttributeReader(OpParser):
    """The part of the reader that reads types and attributes. It caches them by their spelling."""

    def __init__(self, text: str, filename: str) -> None:
        super().__init__(text, filename)
        self._type_aliases: dict[str, Type] = {}
        self._aliases: dict[str, Attribute] = {}
        self._types: dict[str, Type] = {}
        self._affine: dict[str, AffineAttribute] = {}
        self.has_bare_maps = False
        self.resources = Resources(text)
        self.forget_spellings()

    def forget_spellings(self) -> None:
        """Empty the caches, for an alias has changed its meaning."""
        self._types = {known.text: known for known in (INDEX, I1, I32, I64, F64)}
        self._affine = {}

    def define_alias(self, name: str) -> Attribute:
        """Read what follows `#name =` or `!name =`."""
        if name in self._aliases or name in self._type_aliases:
            self.forget_spellings()
        start = self.position
        if name[0] == "!":
            self.accept_word("type")
            meaning = self.read_type()
            self._check_expansion(meaning.key, start)
            if _nesting(meaning.key) > MAX_NESTING:
                raise self.error(TOO_DEEP, start)
            self._type_aliases[name] = meaning.spelled(name)
            return Attribute(meaning.text, meaning)
        attribute = self._bare_affine() if self.peek(_BARE_AFFINE) else self.attribute()
        self._check_expansion(attribute.resolved, start)
        self._aliases[name] = attribute.spelled(name)
        return attribute

    def _check_expansion(self, expanded: str, start: int) -> None:
        """Aliases of aliases can double in length with each line."""
        if len(expanded) > self.token_end - start + _MAX_EXPANSION:
            message = f"this alias expands beyond the limit of {_MAX_EXPANSION >> 20} MB"
            raise self.error(message, start)

    def _since(self, start: int) -> str:
        return self.text[start : self.token_end]

    def _up_to(self, closer: str) -> str:
        """Return the text as far as the first character of `closer`, if that comes soon.

        Text that ends in `>` and has been read before is the same thing again.
        """
        end = self.text.find(closer, self.position, self.position + _LONGEST_GUESS)
        return "" if end < 0 else self.text[self.position : end + 1]

    def read_type(self) -> Type:
        """Read a type. Equal spellings give one object."""
        spelling = self.peek(_SIMPLE_TYPE)
        known = self._types.get(spelling)
        if known is not None:
            self.advance_to(self.position + len(spelling))
            return known
        start = self.position
        self.descend()
        found = self._new_type()
        self.ascend()
        found.text = self._since(start)
        return self._types.setdefault(found.text, found)

    def _new_type(self) -> Type:
        start = self.position
        if self.sees("("):
            inputs = self.result_types()
            self.expect("->")
            return function_type(tuple(inputs), tuple(self.result_types()))
        if self.sees("!"):
            name = self.take(ALIAS_NAME, "a type")
            if name in _STREAMS and self.position == self.token_end and self.sees("<"):
                return self.type_body(name)
            if name in STRUCT_NAMES and self.accept("<"):
                fields = [] if self.sees(">") else self.types()
                self.expect(">")
                return struct_type(name, tuple(fields))
            if self._dialect_body(name):
                return dialect_type(self._since(start))
            if name not in self._type_aliases:
                raise self.error(f"the type alias '{name}' is not defined", start)
            return self._type_aliases[name]
        word = self.word("a type")
        if word in _SHAPED:
            return self._shaped_type(_SHAPED[word], start)
        if word == "complex":
            self.expect("<")
            element = self._element_type(COMPLEX)
            self.expect(">")
            made = Type(COMPLEX, f"complex<{element.key}>")
            made.element = element
            return made
        if word == "tuple" and self.sees("<"):
            skip_brackets(self)
        return self._named_type(word, start)

    def type_body(self, name: str) -> Type:
        """Read the `<...>` of the dialect's type `name`. A stream's is `<item, depth>`."""
        start, nesting = self.position, self.depth
        skip_brackets(self)
        end = self.token_end
        made = Type(OPAQUE, name + self.text[start:end])
        tail = _DEPTH.search(self.text, start, end) if name in _STREAMS else None
        if tail is not None:
            self.advance_to(start + 1)
            try:
                item = self.read_type()
            except ParseError:  # Another version's spelling is only carried.
                self.depth = nesting
            else:
                if self.position == tail.start():
                    made.item, made.depth = item, int(tail.group(1))
                    made.key = f"{name}<{item.key}, {made.depth}>"
            self.advance_to(end)
        return made

    def _named_type(self, word: str, start: int) -> Type:
        if word == "index":
            return INDEX
        if word in ("none", "tuple", "token"):
            return Type(OPAQUE, self._since(start))
        found = _INTEGER_TYPE.fullmatch(word)
        if found is not None:
            if int(found.group(1)) >> 24:
                raise self.error("an integer type has at most 16,777,215 bits", start)
            return Type(INTEGER, word, int(found.group(1)))
        found = _FLOAT_TYPE.fullmatch(word)
        if found is None:
            raise self.error(f"expected a type, found '{word[:40]}'", start)
        return Type(FLOAT, word, int(found.group(1) or found.group(2)))

    def _dialect_body(self, name: str) -> bool:
        """Skip the `<...>` of a dialect's type or attribute. Return False for an alias."""
        if self.position == self.token_end and self.sees("<"):
            skip_brackets(self)
            return True
        return "." in name and name not in self._aliases and name not in self._type_aliases

    def _shaped_type(self, kind: int, start: int) -> Type:
        self.expect("<")
        sizes: list[int] = []
        ranked = not self.accept("*")
        if not ranked:
            self.expect("x")
        while ranked and self.peek(_SIZE):
            place, size = self.position, self.take(_SIZE, "a size")[:-1].strip()
            if len(size) > MAX_DIGITS:
                raise self.error(TOO_MANY_DIGITS, place)
            sizes.append(int(size) if size.isdigit() else DYNAMIC)
            if sizes[-1] >> 63 > 0:
                raise self.error("this size does not fit in 64 bits", place)
            if kind != VECTOR and size[0] == "[":
                raise self.error("only a vector has scalable sizes", place)
            if kind == VECTOR and (size == "?" or sizes[-1] == 0):
                raise self.error("a vector's sizes must be positive numbers", place)
        if kind == VECTOR and not ranked:
            raise self.error("a vector must have a rank", start)
        made = shaped(kind, tuple(sizes) if ranked else None, self._element_type(kind))
        extras: list[str] = []
        if kind == VECTOR and not self.sees(">"):
            raise self.expected("'>'")
        while self.more(">", False):
            extras.append(self._layout_or_space(made, len(sizes)))
        if kind == VECTOR and DYNAMIC in sizes:
            made.key = self._since(start)
        elif any(extras):
            made.key = f"{made.key[:-1]}, {', '.join([extra for extra in extras if extra])}>"
        return made

    def _element_type(self, container: int) -> Type:
        start, element = self.position, self.read_type()
        if element.kind & _NEVER_IN[container]:
            raise self.error(f"{element} cannot be the element of this type", start)
        return element

    def _layout_or_space(self, memref: Type, rank: int) -> str:
        """Read one trailing part of a shaped type, and return what it adds to the key."""
        start = self.position
        if self.peek_word() in ("strided", "offset"):
            layout = self._strided_layout(rank)
        else:
            attribute = self._bare_affine() if self.peek(_BARE_AFFINE) else self.attribute()
            text = attribute.resolved
            if isinstance(attribute, AffineAttribute):
                is_first = memref.kind == MEMREF and memref.layout is None  # Old files chain maps.
                if is_first and (attribute.is_set or attribute.dim_count != rank):
                    raise self.error(
                        f"the layout must be a map of {count(rank, 'dimension')}", start
                    )
                if attribute.results == identity_map(rank).results:
                    return ""
                layout = mapped_layout(attribute, rank)
            elif text.startswith("strided") or "layout" in text.partition("<")[0].lower():
                layout = Layout(text, None)
            else:
                return "" if attribute.value == 0 else text
        memref.layout = layout if memref.layout is None else Layout(layout.text, None)
        return layout.text

    def _strided_layout(self, rank: int) -> Layout:
        """Read `strided<[8, 1], offset: 2>`, or the older `offset: 2, strides: [8, 1]`."""
        start, offset = self.position, 0
        modern = self.accept_word("strided")
        if modern:
            self.expect("<")
        else:
            offset = self._offset()
            self.expect(",")
            self.expect_word("strides")
            self.expect(":")
        self.expect("[")
        strides: list[int] = []
        while self.more("]", not strides):
            strides.append(RUNTIME if self.accept("?") else self.index())
        if modern:
            offset = self._offset() if self.accept(",") else 0
            self.expect(">")
        if len(strides) != rank:
            raise self.error(f"this layout needs {count(rank, 'stride')}, one for each axis", start)
        return strided_layout(self._since(start), strides, offset)

    def _offset(self) -> int:
        self.expect_word("offset")
        self.expect(":")
        return RUNTIME if self.accept("?") else self.index()

    def attribute(self, typed: bool = True) -> Attribute:
        """Read an attribute. Unless `typed`, a colon after it is left for the caller."""
        start = self.position
        first = self.next_character()
        value: object = None
        if first == "#":
            name = self.take(ALIAS_NAME, "an attribute")
            if not self._dialect_body(name):
                if name not in self._aliases:
                    raise self.error(f"the alias '{name}' is not defined", start)
                return self._aliases[name]
        elif first == '"':
            value = unquoted(self.take(STRING, "a string that is closed on its line"))
        elif first == "-" or first.isdigit():
            value = self._number()
        elif first == "[" or first == "{":
            self.descend()
            value = self.dictionary() if first == "{" else self._array()
            self.ascend()
            return self._composite(start, value)
        elif first == "@":
            path = [unquoted(self.take(SYMBOL, "a symbol")[1:])]
            while self.accept("::"):
                path.append(unquoted(self.take(SYMBOL, "a symbol")[1:]))
            return Attribute(self._since(start), "::".join(path))
        elif self.peek_word() in _CARRIED:
            value = self._carried_body()
        else:
            return self._keyword_attribute()
        type_ = self.read_type() if typed and self.accept(":") else None
        if first == "d" and self.text.startswith("dense_resource", start):
            return ResourceAttribute(self._since(start), type_, self.resources)
        return Attribute(self._since(start), value, type_)

    def _composite(self, start: int, value: object) -> Attribute:
        made = Attribute(self._since(start), value)
        if "#" in made.text and isinstance(value, list):
            made.resolved = "[" + ", ".join([entry.resolved for entry in value]) + "]"
        elif "#" in made.text and isinstance(value, dict):
            made.resolved = "{" + ", ".join([f"{k} = {v.resolved}" for k, v in value.items()]) + "}"
        return made

    def _number(self) -> int | None:
        """Read a number, and return it if it is an integer."""
        start, literal = self.position, self.peek(_NUMBER)
        if "." not in literal:
            return self.integer()
        if len(literal) > MAX_DIGITS:
            raise self.error(TOO_MANY_DIGITS, start)
        self.advance_to(start + len(literal))
        return None

    def _array(self) -> list[Attribute]:
        self.expect("[")
        entries: list[Attribute] = []
        while self.more("]", not entries):
            entries.append(self.attribute())
        return entries

    def _carried_body(self) -> list[Attribute] | None:
        """Skip a body such as `dense<...>`, but return the short lists of sizes in old files."""
        short = _SHORT_DENSE.match(self.text, self.position)
        word = self.word()
        for opener in "[<" if word == "distinct" else "(" if word == "loc" else "<":
            if not self.sees(opener):
                raise self.expected(f"'{opener}'")
            skip_brackets(self)
        if short is None:
            return None
        entries = [Attribute(entry, int(entry)) for entry in re.findall(r"-?\d+", short.group(1))]
        return entries * int(short.group(2)) if len(entries) == 1 else entries

    def _keyword_attribute(self) -> Attribute:
        start, word = self.position, self.peek_word()
        if word in ("affine_map", "affine_set"):
            return self.affine_attribute(word == "affine_set")
        if self.accept_word("true") or self.accept_word("false"):
            return Attribute(word, 1 if word == "true" else 0, I1)
        if self.accept_word("unit"):
            return UNIT
        if self.accept_word("array"):
            self.expect("<")
            self.read_type()
            self.accept(":")
            entries: list[Attribute] = []
            while self.more(">", not entries):
                entries.append(self.attribute(False))
            return Attribute(self._since(start), entries)
        if not word and not self.sees("(") and not self.sees("!"):
            raise self.expected("an attribute")
        if self.peek(_BARE_AFFINE) and not self.peek(_STARTS_WITH_TYPE):
            return self._bare_affine()
        return type_attribute(self.read_type())

    def dictionary(self) -> dict[str, Attribute]:
        """Read `{name = value, ...}`."""
        self.expect("{")
        entries: dict[str, Attribute] = {}
        while self.more("}", not entries):
            start = self.position
            is_quoted = self.sees('"')
            name = self.take(STRING, "a name") if is_quoted else self.word("an attribute's name")
            name = unquoted(name)
            if name in entries:
                raise self.error(f"the attribute '{name}' is given twice", start)
            entries[name] = self.attribute() if self.accept("=") else UNIT
        return entries

    def affine_attribute(self, is_set: bool) -> AffineAttribute:
        """Read an affine map or set, inline or by its alias."""
        start = self.position
        spelling = self._up_to(">(") if self.sees("a") else ""
        if spelling not in self._affine:
            spelling = self.peek(_SIMPLE_AFFINE)
        found: Attribute | None = self._affine.get(spelling)
        if found is not None:
            self.advance_to(start + len(spelling))
        elif self.sees("#"):
            found = self.attribute(False)
        elif self.sees("("):
            found = self._bare_affine()
        elif self.accept_word("affine_set") or self.accept_word("affine_map"):
            self.expect("<")
            found = self._bare_affine()
            self.expect(">")
            found.text = found.resolved = self._since(start)
        if not isinstance(found, AffineAttribute) or found.is_set != is_set:
            raise self.error(f"expected an affine {'set' if is_set else 'map'}", start)
        self._affine[found.text] = found
        self.has_bare_maps = found.resolved.startswith("(")
        return found

    def _bare_affine(self) -> AffineAttribute:
        """Read a map or a set without `affine_map<>` around it, as MLIR wrote before 2020."""
        start, reader = self.position, ExprReader(self, True)
        reader.header()
        made = AffineAttribute("", len(reader.dims), len(reader.symbols))
        if self.accept(":"):
            made.is_set, made.constraints = True, reader.constraints()
        else:
            if not self.accept("->"):
                raise self.expected("'->' or ':'")
            self.expect("(")
            made.results = reader.expressions(")")
        made.text = made.resolved = self._since(start)
        made.distributed = reader.distributed
        return made

    def skip_location(self) -> None:
        """Skip `loc(...)`, if it is there."""
        if self.accept_word("loc"):
            if not self.sees("("):
                raise self.expected("'('")
            skip_brackets(self)


def _nesting(type_text: str) -> int:
    depth = deepest = 0
    for bracket in _TYPE_BRACKET.findall(type_text):
        if len(bracket) == 1:
            depth += 1 if bracket in "<(" else -1
            deepest = max(deepest, depth)
    return deepest
