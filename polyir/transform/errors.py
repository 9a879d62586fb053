"""The error that a loop or memory rewrite raises when it does not apply."""

from __future__ import annotations

from polyir.support.errors import PolyirError


class TransformError(PolyirError):
    """A rewrite does not apply. The message says why, and the IR may be half changed."""
