"""Asks mlir-opt, where it is installed, how MLIR itself reads some programs."""

from __future__ import annotations

import re
import shutil
import subprocess
from collections.abc import Sequence
from functools import cache

from polyir.support.children import child_process

_OLDEST = 19  # An older one cannot read all that the passes write.
_NAMES = ("mlir-opt", *(f"mlir-opt-{version}" for version in range(30, _OLDEST - 1, -1)))
_FLAGS = (
    "--allow-unregistered-dialect",
    "--split-input-file",
    "--mlir-print-op-generic",
    "--mlir-disable-threading",
)
_SEPARATOR = "// -----"
_SECONDS = 60


@cache
def installed() -> str | None:
    """Return the path of an mlir-opt that is new enough, or None."""
    for path in filter(None, map(shutil.which, _NAMES)):
        version = re.search(r"LLVM version (\d+)", _run([path, "--version"], "")[0])
        if version and int(version[1]) >= _OLDEST:
            return path
    return None


def _run(command: list[str], text: str) -> tuple[str, str]:
    pipe = subprocess.PIPE
    try:
        with child_process(tuple(command), stdin=pipe, stdout=pipe, stderr=pipe) as process:
            streams = process.communicate(text.encode(errors="replace"), _SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        return "", f"error: {error}"
    output, errors = (each.decode(errors="replace") for each in streams)
    return output if process.returncode >= 0 else "", errors


def reprinted(texts: Sequence[str]) -> list[str]:
    """Return each text as MLIR reads it, in the generic form, or "" where it is refused.

    One process reads them all, as starting it takes longer than reading does.
    """
    path = installed()
    if path is None or not texts:
        return [""] * len(texts)
    sizes = [text.count(_SEPARATOR) + 1 for text in texts]
    chunks = _run([path, *_FLAGS], f"\n{_SEPARATOR}\n".join(texts))[0].split(_SEPARATOR)
    if len(chunks) != sum(sizes):  # It crashed on one of them, or split one elsewhere.
        return [""] if len(texts) == 1 else [reprinted([text])[0] for text in texts]
    groups = [[chunks.pop(0) for _ in range(size)] for size in sizes]
    return [_SEPARATOR.join(group) if all(map(str.strip, group)) else "" for group in groups]


def complaint(text: str) -> str:
    """Return mlir-opt's first error for a text that it refuses."""
    errors = _run([installed() or _NAMES[0], *_FLAGS], text)[1]
    found = re.search(r"error: (.*)", errors)
    return found[1] if found else "it crashed"
