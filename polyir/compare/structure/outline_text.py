"""Canonical text for types, attributes and opaque syntax, whatever the file wrote."""

from __future__ import annotations

import math
import re
from typing import Final

from polyir.ir.attributes import AffineAttribute, Attribute, quoted, unquoted
from polyir.ir.core import ALIAS, METADATA, Block
from polyir.ir.literals import bits_of_all, number_of, spelled_numbers, to_bits
from polyir.ir.resources import ResourceAttribute
from polyir.ir.types import F64, FLOAT, I64, Type
from polyir.text.lexical import STRING_TEXT, SUFFIX, VALUE_TEXT

_SYMBOL_HOLE: Final = "@?"
_MAX_ALIAS_LENGTH: Final = 1 << 16  # Aliases of aliases grow exponentially, so we hash longer ones.

_NAME: Final = rf"@(?:{SUFFIX}|{STRING_TEXT})"
_TOKEN: Final = re.compile(
    rf"//[^\n]*|{STRING_TEXT}|{VALUE_TEXT}|{_NAME}(?:\s*::\s*{_NAME})*|[#!^]{SUFFIX}|[\w$.]+|\S"
)
_LONGEST_SPLAT: Final = 200  # A splat is quick to decode, whatever its size.
_COMMENT: Final = re.compile(r"//[^\n]*")
_LISTED_NUMBERS: Final = re.compile(r"dense\s*<(?:[\w\s.,+\[\]-]++|//[^\n]*+)*+>")
_SYMBOL_PART: Final = re.compile(_NAME)


def digest(text: str) -> str:
    """Return a hash of `text` that is the same in every run."""
    import hashlib

    return hashlib.sha256(text.encode("utf-8", "surrogateescape")).hexdigest()


def _tokens_of(text: str) -> list[str]:
    """Return the tokens of MLIR text, without comments and locations."""
    kept: list[str] = []
    depth = 0
    for token in _TOKEN.findall(text):
        if depth or (token == "(" and kept and kept[-1] == "loc"):
            if not depth:
                kept.pop()
            depth += (token == "(") - (token == ")")
        elif not token.startswith("//"):
            kept.append(token)
    return kept


def dense_bits(attribute: Attribute, type_: Type) -> list[int] | None:
    """Return the bits of each element of `dense<...>`, or of only one if all are equal."""
    element = type_.element or type_
    numbers = spelled_numbers(attribute, element, math.prod(type_.shape or ()))
    if numbers is None:
        return None
    bits = bits_of_all(numbers, element)
    return bits[:1] if len(set(bits)) == 1 else bits


class CanonicalText:
    """Writes canonical text for one chunk of a file, with its aliases and resources expanded.

    Unlike `Attribute.key`, the text has a hole for each symbol, which is added to `symbols`.
    """

    def __init__(self, chunk: Block, max_elements: int) -> None:
        self._max_elements = max_elements  # Larger dense attributes compare by their spelling.
        self._chunk = chunk
        self._aliases: dict[str, tuple[str, list[str]]] | None = None
        self._resources: dict[str, str] | None = None
        self._types: dict[Type, str] = {}

    def of_type(self, type_: Type) -> str:
        """Return the canonical text of a type, in which symbols keep their names."""
        found = self._types.get(type_)
        if found is None:
            symbols: list[str] = []
            found = self._types[type_] = self.of_text(type_.key, symbols) + "".join(symbols)
        return found

    def of_text(self, text: str, symbols: list[str]) -> str:
        """Return the canonical text of any stretch of MLIR."""
        return " ".join([self.of_token(token, symbols) for token in self.tokens(text)])

    def tokens(self, text: str) -> list[str]:
        """Return the tokens of MLIR text. A resource, as in `dense_resource<w>`, has its hash."""
        tokens, resources = _tokens_of(text), self._resource_hashes()
        for index in range(1, len(tokens) if resources else 0):
            if tokens[index - 1] in ("<", ",", "=") and unquoted(tokens[index]) in resources:
                tokens[index] += "=" + resources[unquoted(tokens[index])]
        return tokens

    def _resource_hashes(self) -> dict[str, str]:
        """Return a hash of each blob in the chunk's `{-# ... #-}`, by its name."""
        if self._resources is None:
            self._resources = {}
            for op in [op for op in self._chunk.ops() if op.definition is METADATA]:
                tokens = _tokens_of(op.source.text[op.start : op.stop])
                for index in range(2, len(tokens)):
                    if tokens[index - 1] == ":" and tokens[index] != "{":
                        name = unquoted(tokens[index - 2])
                        self._resources[name] = digest(
                            self._resources.get(name, "") + tokens[index]
                        )
        return self._resources

    def of_token(self, token: str, symbols: list[str]) -> str:
        """Return a hole for a symbol, the meaning of an alias, or else the token itself."""
        if token[0] == "@" and len(token) > 1:
            symbols.append("::".join([unquoted(part[1:]) for part in _SYMBOL_PART.findall(token)]))
            return _SYMBOL_HOLE
        meaning = self._expanded_aliases().get(token) if token[0] in "#!" else None
        if meaning is None:
            return token
        symbols += meaning[1]
        return meaning[0]

    def _expanded_aliases(self) -> dict[str, tuple[str, list[str]]]:
        """Return the canonical form and the symbols of each alias, which uses only earlier ones."""
        if self._aliases is None:
            self._aliases = {}
            for op in [op for op in self._chunk.ops() if op.definition is ALIAS]:
                symbols: list[str] = []
                text = self.of_text(op.attributes["value"].resolved, symbols)
                if len(text) > _MAX_ALIAS_LENGTH:
                    distinct = list(dict.fromkeys(symbols))
                    positions = {name: index for index, name in enumerate(distinct)}
                    text, symbols = digest(text + str([positions[s] for s in symbols])), distinct
                self._aliases[op.name] = text, symbols
        return self._aliases

    def of_attribute(self, attribute: Attribute, symbols: list[str], is_typed: bool) -> str:
        """Return the canonical text of an attribute. Its type counts only if it `is_typed`."""
        value, type_, text = attribute.value, attribute.type, attribute.resolved
        if isinstance(attribute, AffineAttribute):
            return attribute.body()
        if isinstance(value, Type):
            return self.of_type(value)
        if isinstance(value, dict):
            entries = [
                f"{quoted(k)}={self.of_attribute(value[k], symbols, True)}" for k in sorted(value)
            ]
            return "{" + ",".join(entries) + "}"
        if is_typed and text.startswith("dense") and type_ is not None and type_.element:
            is_large = math.prod(type_.shape or ()) > self._max_elements
            is_long = len(text) > _LONGEST_SPLAT or isinstance(attribute, ResourceAttribute)
            bits = None if is_large and is_long else dense_bits(attribute, type_)
            if bits is not None:
                return f"{list(map(hex, bits))}:{self.of_type(type_)}"
        elif isinstance(value, list):
            start = text.partition(":")[0] if is_typed and text.startswith("array") else ""
            entries = [self.of_attribute(entry, symbols, is_typed) for entry in value]
            return f"{start}[{','.join(entries)}]"
        elif isinstance(value, int) and not is_typed:
            return hex(value)
        elif isinstance(value, int) or (value is None and text[:1] in "-0123456789" and text):
            type_ = type_ or (I64 if isinstance(value, int) else F64)
            number = number_of(attribute, type_)
            if number is not None and (type_.kind == FLOAT or isinstance(value, int)):
                return f"{to_bits(number, type_):#x}:{self.of_type(type_)}"
        elif isinstance(value, str) and not is_typed and text[0] != "@":
            return quoted(value)
        if listed := _LISTED_NUMBERS.match(text):  # To take it token by token would be slow.
            numbers = "".join(_COMMENT.sub("", listed.group()).split())
            return numbers + self.of_text(text[listed.end() :], symbols)
        return self.of_text(text, symbols)
