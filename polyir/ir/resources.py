"""The blobs in a file's `{-# ... #-}`, which `dense_resource<name>` refers to."""

from __future__ import annotations

import re
from typing import Final

from polyir.ir.attributes import Attribute, unquoted
from polyir.ir.types import Type

_NAME: Final = r'"(?:[^"\\\n]++|\\.)*+"|[\w$.-]++'
_TOKEN: Final = re.compile(rf"//[^\n]*+|{_NAME}|[{{}}]")
_REFERENCE: Final = re.compile(rf"dense_resource\s*<\s*({_NAME})\s*>")
_SECTION: Final = ["", "dialect_resources", "builtin"]


class Resources:
    """The metadata of one chunk of a file. It comes after its users, and is decoded on demand."""

    def __init__(self, text: str) -> None:
        self._text = text
        self.spans: list[tuple[int, int]] = []
        self._blobs: dict[str, tuple[int, int]] | None = None

    def blob(self, name: str) -> bytes | None:
        """Return a blob's data, without the alignment that precedes it; None if it has none."""
        if self._blobs is None:
            self._blobs = self._index()
        start, end = self._blobs.get(name, (0, 0))
        if end - start < len('"0x00000000"') or not self._text.startswith('"0x', start):
            return None
        try:
            return bytes.fromhex(self._text[start + len('"0x00000000') : end - 1])
        except ValueError:
            return None

    def _index(self) -> dict[str, tuple[int, int]]:
        found: dict[str, tuple[int, int]] = {}
        for start, end in self.spans:
            path: list[str] = []
            key = ""
            for token in _TOKEN.finditer(self._text, start, end):
                first = self._text[token.start()]
                if first == "{":
                    path, key = [*path, key], ""
                elif first == "}":
                    path, key = path[:-1], ""
                elif first != "/" and key and key != "-":  # That dash is part of `{-#`.
                    if path == _SECTION:
                        found[key] = token.span()
                    key = ""
                elif first != "/":
                    key = unquoted(token.group())
        return found


class ResourceAttribute(Attribute):
    """A `dense_resource<name>`, with the metadata that may hold its blob."""

    __slots__ = ("resources",)

    def __init__(self, text: str, type_: Type | None, resources: Resources) -> None:
        super().__init__(text, None, type_)
        self.resources = resources

    def spelled(self, alias: str) -> ResourceAttribute:
        """Return the same attribute under an alias."""
        copy = ResourceAttribute(alias, self.type, self.resources)
        copy.resolved = self.resolved
        return copy

    def data(self) -> bytes | None:
        """Return its bytes, or None if the file leaves them out."""
        found = _REFERENCE.match(self.resolved)
        return None if found is None else self.resources.blob(unquoted(found[1]))
