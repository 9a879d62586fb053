"""The error for what the polyhedral model cannot hold."""

from __future__ import annotations

from polyir.support.errors import PolyirError


class NotModelledError(PolyirError):
    """An op has no polyhedral model."""

    def __init__(self, cause: str, line: int = 0) -> None:
        super().__init__(cause)
        self._cause, self._line = cause, line
