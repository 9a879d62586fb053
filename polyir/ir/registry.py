"""The table from op names, of any age, to their records."""

from __future__ import annotations

from polyir.ir.core import OpDefinition


class Registry:
    """Finds an op's record by any of its names."""

    def __init__(self, definitions: list[OpDefinition]) -> None:
        self._by_name: dict[str, OpDefinition] = {}
        for definition in definitions:
            self._by_name[definition.name] = definition
            for name in definition.old_names:
                self._by_name[name] = definition
                if "." not in name:
                    self._by_name["std." + name] = definition

    def find(self, name: str) -> OpDefinition | None:
        """Return the record, or None if the op is unknown."""
        return self._by_name.get(name)
