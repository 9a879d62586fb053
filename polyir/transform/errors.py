"""The error that a loop or memory rewrite raises when it does not apply."""

from __future__ import annotations

from typing import TYPE_CHECKING

from polyir.support.errors import PolyirError

if TYPE_CHECKING:
    from polyir.analysis.loops.dependences import Dependence
    from polyir.analysis.loops.parallelism import Legality


class TransformError(PolyirError):
    """A rewrite does not apply. The message says why, and the IR may be half changed.

    `dependence` is the one that forbids it, if one is proved to.
    """

    def __init__(self, message: str, dependence: Dependence | None = None) -> None:
        super().__init__(message)
        self.dependence = dependence


def require_legal(legality: Legality) -> None:
    """Raise TransformError unless a change of order is proved to keep every dependence."""
    if not legality:
        raise TransformError(legality.reason, legality.dependence)
