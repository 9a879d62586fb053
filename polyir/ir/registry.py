"""The table from op names, of any age, to their records."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from polyir.ir.core import OpDefinition


class Registry:
    """Finds an op's record by any of its names.

    `records` yields the groups of records that may hold the ops with a prefix. A name without a
    prefix has that of `std`.
    """

    def __init__(self, records: Callable[[str], Iterable[list[OpDefinition]]]) -> None:
        self._records = records
        self._by_name: dict[str, OpDefinition] = {}
        self._exhausted: set[str] = set()

    def find(self, name: str) -> OpDefinition | None:
        """Return the record, or None if the op is unknown."""
        return self._by_name.get(name) or self._load(name)

    def _load(self, name: str) -> OpDefinition | None:
        prefix = name.partition(".")[0] if "." in name else "std"
        if prefix not in self._exhausted:
            for group in self._records(prefix):
                self._add(group)
                if name in self._by_name:
                    return self._by_name[name]
            self._exhausted.add(prefix)
        return self._by_name.get(name)

    def _add(self, group: list[OpDefinition]) -> None:
        for definition in group:
            self._by_name[definition.name] = definition
            for name in definition.old_names:
                self._by_name[name] = definition
                if "." not in name:
                    self._by_name["std." + name] = definition
