"""The program that a user hands to the HLS flow."""

from __future__ import annotations

import os
from typing import Any

from polyir.api.module import Module, _as_module
from polyir.hls.applying import with_schedules_applied
from polyir.ir.core import Op
from polyir.support.errors import ArgumentTypeError


def scheduled_root(source: Any, top: str | None, noalias: bool) -> tuple[Op, str | None]:
    """Return a program, a kernel or a schedule with its schedule ops applied, and its top."""
    if not isinstance(source, Module | str | bytes | os.PathLike):
        if not hasattr(source, "module"):
            raise ArgumentTypeError(
                f"expected a module, text, a kernel or a schedule, not {source!r}"
            )
        source, top = source.module, top or source.name
    root = _as_module(source, "<text>", top)._printed_root()
    return with_schedules_applied(root, top, bool(noalias)), top
