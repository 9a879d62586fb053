"""Reads the arguments of a function from the command line: numbers, .npy and .npz files."""

from __future__ import annotations

from collections.abc import Sequence
from typing import IO, Any

from polyir.cli.common import Flags
from polyir.support.errors import UsageError

HELP = "a number or a .npy file for each argument, or one .npz file with them all"


def add_inputs(parser: Flags, purpose: str) -> None:
    """Add `--inputs`."""
    parser.add_argument("--inputs", nargs="*", metavar="ARG", help=f"{purpose}: {HELP}")


def read_arguments(texts: Sequence[str]) -> list[Any] | dict[str, Any]:
    """Return the arguments in their order, or by name if they come from an .npz file."""
    arguments = [_argument(text) for text in texts]
    for text, each in zip(texts, arguments, strict=True):
        if isinstance(each, dict):
            if len(texts) > 1:
                raise UsageError(f"{text} holds all the arguments, so give no others")
            return each
    return arguments


def _argument(text: str) -> Any:
    if text in ("true", "false"):
        return text == "true"
    for read in (int, lambda digits: int(digits, 0), float):
        try:
            return read(text)
        except ValueError:
            continue
    return _read_file(text)


def _read_file(path: str) -> Any:
    try:
        with open(path, "rb") as file:
            return _contents(file, path)
    except OSError as error:
        raise UsageError(f"'{path}' is no number, and cannot be read: {error.strerror}") from None


def _contents(file: IO[bytes], path: str) -> Any:
    import zipfile

    is_archive = path.lower().endswith(".npz")
    try:
        if not is_archive:
            return _array(file)
        with zipfile.ZipFile(file) as archive:
            names = archive.namelist()
            return {name.removesuffix(".npy"): _array(archive.open(name)) for name in names}
    except Exception as error:  # NumPy reads a header as Python, so it may raise anything.
        kind = "an .npz archive of arrays" if is_archive else "a .npy array"
        raise UsageError(f"{path} is not {kind} of numbers: {error}") from None


def _array(file: IO[bytes]) -> Any:
    """Return the array in a file, in this machine's byte order."""
    from numpy.lib.format import read_array

    array = read_array(file, allow_pickle=False)
    return array.astype(array.dtype.newbyteorder("="), copy=False)
