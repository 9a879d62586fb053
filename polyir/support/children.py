"""Keeps the programs that polyir starts from outliving it."""

from __future__ import annotations

import os
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

# It ends its group when its input closes, which happens however we end, by SIGKILL too.
_GUARD = ("/bin/sh", "-c", "trap '' HUP INT TERM; read line; kill -s KILL 0")


@contextmanager
def child_process(command: tuple[str, ...], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """Start a program as Popen does. It and its children end with the block, or with us."""
    pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
    with (
        subprocess.Popen(
            _GUARD, stdin=pipe, stdout=nowhere, stderr=nowhere, process_group=0
        ) as guard,
        subprocess.Popen(command, process_group=guard.pid, **options) as process,
    ):
        try:
            yield process
        finally:
            with suppress(ProcessLookupError, PermissionError):  # macOS refuses a dead group.
                os.killpg(guard.pid, signal.SIGKILL)
            process.kill()  # It may have left the group.


def run_to_end(command: tuple[str, ...], seconds: float, **options: Any) -> tuple[int, str]:
    """Return a program's exit status and all that it wrote, or raise TimeoutExpired."""
    options |= {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with child_process(command, **options) as process:
        said = process.communicate(timeout=seconds)[0]
    return process.returncode, said.decode(errors="replace")
