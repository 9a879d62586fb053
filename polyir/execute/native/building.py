"""Compiles C to a program, and keeps the programs in a folder of the user's own."""

from __future__ import annotations

import atexit
import hashlib
import os
import platform
import shutil
import subprocess
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from polyir.execute.errors import NotNativeError
from polyir.support.children import child_process
from polyir.support.compilers import find_compiler

_FLAGS = ("-std=c99", "-D_DEFAULT_SOURCE", "-D_DARWIN_C_SOURCE", "-w", "-pipe")
# The interpreter does not fuse a product with a sum.
_MEANING = ("-ffp-contract=off", "-fwrapv", "-fno-math-errno")
_LEVELS = ((1500, "-O2"), (15_000, "-O1"))  # Up to so many lines, it pays to optimise so much.
_SECONDS = 300
_KEPT = 500  # The cache keeps the programs that were used last.


def c_compiler() -> list[str]:
    """Return the command that compiles C, or raise NotNativeError."""
    command = find_compiler("CC", ("cc", "gcc", "clang"))
    if command is None:
        given = os.environ.get("CC")
        raise NotNativeError(
            f"CC is '{given}', which is no program" if given else "there is no C compiler on PATH"
        )
    return command


def built(source: str) -> Path:
    """Return the program that `source` compiles to."""
    lines = source.count("\n")
    level = next((level for most, level in _LEVELS if lines <= most), "-O0")
    command = (*c_compiler(), *_FLAGS, *_MEANING, level)
    identity = (command, os.stat(command[0]).st_mtime, platform.machine(), source)
    program = _folder() / hashlib.sha256(repr(identity).encode()).hexdigest()
    try:
        os.utime(program)
    except OSError:
        try:
            _compile(command, source, program)
        except OSError as error:
            raise NotNativeError(f"it cannot be compiled in {program.parent}: {error}") from None
        _prune(program.parent)
    return program


def _compile(command: tuple[str, ...], source: str, program: Path) -> None:
    with tempfile.TemporaryDirectory(prefix=".", dir=program.parent) as folder:
        Path(folder, "run.c").write_text(source)
        pipe, output = subprocess.PIPE, os.path.join(folder, "run")
        command = (*command, os.path.join(folder, "run.c"), "-o", output, "-lm")
        options = {"stdin": subprocess.DEVNULL, "stdout": pipe, "stderr": subprocess.STDOUT}
        with child_process(command, **options) as process:
            try:
                said = process.communicate(timeout=_SECONDS)[0].decode(errors="replace")
            except subprocess.TimeoutExpired:
                raise NotNativeError(f"{command[0]} did not finish in {_SECONDS} s") from None
        if process.returncode:
            lines = said.splitlines() or [f"status {process.returncode}"]
            first = next((line for line in lines if "error" in line), lines[0])
            raise NotNativeError(f"{command[0]} failed: {first.replace(folder + os.sep, '')}")
        os.replace(output, program)  # Another process sees all of it, or nothing.


def _folder() -> Path:
    """Return the cache, which nobody else may write to, as its programs are run."""
    with suppress(OSError, RuntimeError):
        home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute()
        folder = home / "polyir" / "native"
        folder.mkdir(0o700, parents=True, exist_ok=True)
        status = folder.stat()
        if status.st_uid == os.geteuid() and not status.st_mode & 0o022:
            if os.access(folder, os.W_OK):
                return folder
    return _temporary_folder(os.getpid())


@cache
def _temporary_folder(_process: int) -> Path:
    folder = tempfile.mkdtemp(prefix="polyir-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def _prune(folder: Path) -> None:
    with suppress(OSError):  # Another process may be pruning too.
        programs = [each for each in folder.iterdir() if not each.name.startswith(".")]
        if len(programs) > _KEPT + _KEPT // 10:
            for program in sorted(programs, key=lambda each: each.stat().st_mtime)[:-_KEPT]:
                program.unlink()
