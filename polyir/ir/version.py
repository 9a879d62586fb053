"""Which ops and spellings a file's MLIR has, so that the user's own tools read our output."""

from __future__ import annotations

from typing import Final

_OLD_ARITHMETIC: Final = ("constant", "addi", "addf", "muli", "mulf", "subi", "subf", "index_cast")


class MlirVersion:
    """The version that a file's spellings show; the newest, if they do not tell.

    The reader fills in `op_names` and `has_bare_maps`.
    """

    def __init__(self, text: str) -> None:
        self.op_names: set[str] = set()
        self.has_bare_maps = False  # Until 2020, maps and sets had no keyword.
        self._text = text
        self._has_old_segments: bool | None = None

    def _spells(self, *names: str) -> bool:
        return any(name in self.op_names or "std." + name in self.op_names for name in names)

    def has_arith(self) -> bool:
        """Return whether constants and arithmetic have moved from `std` to `arith`."""
        return self._spells("arith.constant") or not self._spells(*_OLD_ARITHMETIC)

    def has_memref(self) -> bool:
        """Return whether allocations have moved from `std` to `memref`."""
        return not self._spells("alloc", "alloca")

    def has_globals(self) -> bool:
        """Return whether `memref.global` exists, under any name."""
        return self.has_memref() or self._spells("global_memref", "get_global_memref")

    def has_copy(self) -> bool:
        """Return whether `memref.copy` exists."""
        return (self.has_memref() and self.has_arith()) or self._spells("memref.copy")

    def has_vector_ops(self) -> bool:
        """Return whether the vector dialect has the syntax that it has had since MLIR 18."""
        if self._has_old_segments is None:
            self._has_old_segments = "operand_segment_sizes" in self._text
        old = self._spells("func", "builtin.func", "arith.maxf", "arith.minf")
        return not (old or self._has_old_segments)
