"""Compiles C to a program, and keeps the programs in a folder of the user's own."""

from __future__ import annotations

import atexit
import hashlib
import os
import platform
import shutil
import subprocess
import tempfile
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

from polyir.execute.errors import NativeFaultError, NotNativeError
from polyir.support.children import run_to_end
from polyir.support.compilers import find_compiler

_FLAGS = ("-std=c99", "-D_DEFAULT_SOURCE", "-D_DARWIN_C_SOURCE", "-pipe")
# These come after the options in CC, and overrule them.
_MEANING = (
    "-fno-fast-math",
    "-ffp-contract=off",  # The interpreter does not fuse a product with a sum.
    "-fwrapv",
    "-fno-math-errno",
    "-Werror=implicit-function-declaration",  # C would take its result for an `int`.
    # A compiler may swap their operands, and the library tells 0.0 from -0.0 by their order.
    *[f"-fno-builtin-{name}" for name in ("fmax", "fmaxf", "fmin", "fminf")],
)
_LEVELS = ((1500, "-O2"), (15_000, "-O1"))  # Up to so many lines, it pays to optimise so much.
_SECONDS = 300
_KEPT = 500  # The cache keeps the programs that were used last.
_ABANDONED = 86_400  # A build that is so many seconds old was killed.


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
    """Return the program that `source` compiles to.

    Its name has a digest of what it was made from, and then one of its own bytes. So a file that
    was cut short or damaged is never run.
    """
    lines = source.count("\n")
    level = next((level for most, level in _LEVELS if lines <= most), "-O0")
    command = (*c_compiler(), *_FLAGS, *_MEANING, level)
    try:
        identity = (command, os.stat(command[0]).st_mtime, platform.machine(), source)
        folder, key = _folder(), _digest(repr(identity).encode())
        for program in folder.glob(f"{key}-*"):
            with suppress(OSError):
                digest = _digest(program.read_bytes())
                if program.name == f"{key}-{digest}" and os.access(program, os.X_OK):
                    os.utime(program)
                    return program
                program.unlink()
        program = _compile(command, source, folder, key)
    except OSError as error:
        raise NotNativeError(f"it cannot be compiled: {error}") from None
    _prune(folder)
    return program


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:40]


def _compile(command: tuple[str, ...], source: str, home: Path, key: str) -> Path:
    with tempfile.TemporaryDirectory(prefix=".", dir=home, ignore_cleanup_errors=True) as folder:
        Path(folder, "run.c").write_text(source)
        output = Path(folder, "run")
        command = (*command, os.path.join(folder, "run.c"), "-o", str(output), "-lm")
        env = os.environ | {"TMPDIR": folder}  # A compiler that is killed leaves its files.
        try:
            status, said = run_to_end(command, _SECONDS, env=env)
        except subprocess.TimeoutExpired:
            raise NotNativeError(f"{command[0]} did not finish in {_SECONDS} s") from None
        if status:
            lines = said.splitlines() or [f"status {status}"]
            first = next((line for line in lines if "error:" in line), lines[0])
            raise NativeFaultError(f"{command[0]} failed: {first.replace(folder + os.sep, '')}")
        # Another process sees all of it, or nothing.
        return output.replace(home / f"{key}-{_digest(output.read_bytes())}")


def _folder() -> Path:
    """Return the cache, which nobody else may write to or replace, as its programs are run."""
    with suppress(OSError, RuntimeError):
        given = os.environ.get("XDG_CACHE_HOME", "")
        ours = (Path(given) if os.path.isabs(given) else Path.home() / ".cache") / "polyir"
        folder = ours / "native"
        if _made_private(ours) and _made_private(folder) and os.access(folder, os.W_OK):
            if not os.statvfs(folder).f_flag & getattr(os, "ST_NOEXEC", 0):
                return folder
    return _temporary_folder(os.getpid())


def _made_private(folder: Path) -> bool:
    """Make a folder if there is none, and return whether only the user can write to it."""
    folder.mkdir(0o700, parents=True, exist_ok=True)
    status = folder.stat()
    return status.st_uid == os.geteuid() and not status.st_mode & 0o022


@cache
def _temporary_folder(process: int) -> Path:
    folder = tempfile.mkdtemp(prefix="polyir-")

    def remove() -> None:
        if os.getpid() == process:  # A forked child inherits this handler.
            shutil.rmtree(folder, ignore_errors=True)

    atexit.register(remove)
    return Path(folder)


def _prune(folder: Path) -> None:
    with suppress(OSError):  # Another process may be pruning too.
        programs: list[Path] = []
        for each in folder.iterdir():
            if not each.name.startswith("."):
                programs.append(each)
            elif each.stat().st_mtime < time.time() - _ABANDONED:
                shutil.rmtree(each, ignore_errors=True)
        if len(programs) > _KEPT + _KEPT // 10:
            for program in sorted(programs, key=lambda each: each.stat().st_mtime)[:-_KEPT]:
                program.unlink()
