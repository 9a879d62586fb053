"""Reads files of text, and writes files so that no failure leaves one half written."""

from __future__ import annotations

import errno
import os
import re
import signal
import stat

from polyir.support.errors import UsageError, WriteError
from polyir.support.limits import MAX_TEXT_SIZE, TOO_LARGE

_READ_SIZE = 1 << 20  # A read first reserves all the memory that it may fill.
_NOT_TEXT = {
    rb"\xff\xfe\0\0|\0\0\xfe\xff": "is UTF-32 text; save it as UTF-8",
    rb"\xff\xfe|\xfe\xff": "is UTF-16 text; save it as UTF-8",
    rb"\x1f\x8b": "is compressed with gzip; unpack it first",
    rb"BZh[1-9]1AY&SY": "is compressed with bzip2; unpack it first",
    rb"\xfd7zXZ\0": "is compressed with xz; unpack it first",
    rb"\x28\xb5\x2f\xfd": "is compressed with zstd; unpack it first",
    rb"\x04\x22\x4d\x18": "is compressed with lz4; unpack it first",
    rb"PK\x03\x04": "is compressed with zip; unpack it first",
}


def is_c_file(path: str) -> bool:
    """Return whether a file's name says that it holds C or C++."""
    return path.lower().endswith((".c", ".cc", ".cpp", ".cxx", ".c++", ".h", ".hh", ".hpp", ".hxx"))


def image_format_of(path: str) -> str:
    """Return "png" or "svg", by the end of a file's name."""
    image_format = os.path.splitext(path)[1].lower()[1:]
    if image_format not in ("png", "svg"):
        raise UsageError(f"{path} must end in .png or .svg")
    return image_format


def display_name(path: str) -> str:
    """Return what messages call the file at `path`."""
    return "<stdin>" if path == "-" else path


def read_text(path: str) -> str:
    """Return a file's text. Bytes that are not UTF-8 survive the trip back through `encode`."""
    try:
        with open(0 if path == "-" else path, "rb", closefd=path != "-") as file:
            too_large = os.fstat(file.fileno()).st_size > MAX_TEXT_SIZE
            data = bytearray()
            while not too_large and (piece := file.read1(_READ_SIZE)):
                data += piece
                too_large = len(data) > MAX_TEXT_SIZE
    except OSError as error:
        raise UsageError(f"cannot read {display_name(path)}: {error.strerror}") from None
    if too_large:
        raise UsageError(f"{display_name(path)}: {TOO_LARGE}")
    require_text(bytes(data[:16]), display_name(path))
    return data.decode("utf-8", "surrogateescape")


def require_text(start: bytes, name: str) -> None:
    """Raise UsageError if a file's first bytes show it to be compressed, or not UTF-8."""
    if not start[:4].isascii() or start.startswith((b"BZh", b"PK")):
        for magic, problem in _NOT_TEXT.items():
            if re.match(magic, start):
                raise UsageError(f"{name} {problem}")


def replace_files(contents: dict[str, bytes]) -> None:
    """Write all the files beside their paths, and only then move them into place.

    A WriteError has the path that could not be written as its `filename`.
    """
    staged: dict[str, str] = {}
    path = ""
    blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM])
    try:
        for path, data in contents.items():
            if os.path.isdir(path):
                raise WriteError(errno.EISDIR, os.strerror(errno.EISDIR))
            folder = os.path.dirname(os.path.realpath(path))
            staged[path] = os.path.join(folder, f".polyir-{os.urandom(6).hex()}")
            with open(staged[path], "xb") as file:
                file.write(data)
            if os.path.exists(path):
                os.chmod(staged[path], stat.S_IMODE(os.stat(path).st_mode))
        for path, temporary in staged.items():
            os.replace(temporary, os.path.realpath(path))
    except OSError as error:
        raise WriteError(error.errno, error.strerror, path) from None
    finally:
        for temporary in filter(os.path.exists, staged.values()):
            os.unlink(temporary)
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
