"""Spells the maps and sets that passes made, in the style of those that they replace."""

from __future__ import annotations

from typing import Final

from polyir.ir.attributes import AffineAttribute
from polyir.ir.core import ALIAS, Op
from polyir.support.names import NameTable

HOLE: Final = "\0"  # It stands for an alias in text that is printed apart from its file.
AliasWish = tuple[str, str, str]  # These are a map's key, its text, and how its name starts.


class Aliases:
    """Follows the printer through a file. An existing alias is reused, but never edited."""

    def __init__(self, root: Op) -> None:
        self._root = root
        self._names: NameTable | None = None
        self._has_bare_maps = root.source.version.has_bare_maps
        self._by_key: dict[str, str] = {}
        self._unindexed: list[Op] = []
        self.wishes: list[AliasWish] | None = None  # If it is a list, aliases are left as holes.
        self.new_lines: list[str] = []  # The printer has yet to place these definitions.

    def start_chunk(self) -> None:
        """Forget the aliases so far: each chunk of a file has its own."""
        self._by_key.clear()
        self._unindexed.clear()

    def note(self, op: Op) -> bool:
        """Record `op`, and return whether it is an affine alias, which new ones may follow."""
        if op.definition is ALIAS and isinstance(op.attributes["value"], AffineAttribute):
            self._unindexed.append(op)
            return True
        return False

    def spell(self, attribute: AffineAttribute) -> str:
        """Return the text of a map or a set that a pass made, and define an alias if need be."""
        model, key = attribute.model, attribute.key()
        bare = self._has_bare_maps if model is None else model.resolved.startswith("(")
        inline = attribute.body() if bare else key
        if model is None or not model.text.startswith("#"):
            return inline
        wish = (key, inline, model.text.rstrip("0123456789"))
        if self.wishes is None:
            return self.grant(wish)
        self.wishes.append(wish)
        return HOLE

    def grant(self, wish: AliasWish) -> str:
        """Return an alias for a map or a set, and define one if there is none."""
        key, inline, stem = wish
        for op in self._unindexed:
            existing = op.attributes["value"]
            if isinstance(existing, AffineAttribute) and not existing.distributed:
                self._by_key.setdefault(existing.key(), op.name)
        self._unindexed.clear()
        if self._names is None:
            self._names = NameTable([op.name for top in self._root.blocks() for op in top.ops()])
        if key not in self._by_key:
            self._by_key[key] = self._names.numbered(stem, 1)
            self.new_lines.append(f"{self._by_key[key]} = {inline}")
        return self._by_key[key]
