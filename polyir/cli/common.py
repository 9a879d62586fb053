"""What the commands share: exit statuses, options, and reading and writing files."""

from __future__ import annotations

import argparse
import os
import sys

import polyir
from polyir.support.errors import InternalError, UsageError
from polyir.support.files import is_c_file, replace_files

DONE = YES = 0
NO = 1
BAD_INPUT = 2
UNKNOWN = 3
FAILED = 4
DEFAULT_SECONDS = 10.0
PROGRAM = "a file of MLIR, C or C++; - is MLIR on standard input"

# A parser, or one section of its options.
Flags = argparse._ActionsContainer

_PROMISES = "promises about callers"
_RESOURCES = "time and cores"
_MAX_LINKS = 40


def positive_seconds(text: str) -> float:
    """Convert the text of an option that gives a time."""
    try:
        seconds = float(text)
    except ValueError:
        seconds = 0
    if not seconds > 0:
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive number of seconds")
    return seconds


def positive_integer(text: str) -> int:
    """Convert the text of an option that counts something."""
    if not text.replace("_", "").isdecimal() or not int(text.replace("_", "")):
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive whole number")
    return int(text.replace("_", ""))


def section(parser: argparse.ArgumentParser, title: str) -> Flags:
    """Return the section of a command's help that has this title, and start it if it is new."""
    found = [group for group in parser._action_groups if group.title == title]
    return found[0] if found else parser.add_argument_group(title)


def add_noalias(parser: argparse.ArgumentParser) -> None:
    """Add `--noalias`."""
    purpose = "callers outside the file pass arrays that do not overlap"
    add_switch(section(parser, _PROMISES), "--noalias", purpose)


def add_promises(parser: argparse.ArgumentParser) -> None:
    """Add the options that promise something of a function's arguments."""
    add_noalias(parser)
    section(parser, _PROMISES).add_argument(
        "--assume",
        action="append",
        default=[],
        metavar="CONDITION",
        help="the integer arguments with these names meet a condition, such as 'n <= 16'",
    )


def add_top(parser: argparse.ArgumentParser) -> None:
    """Add `--top`."""
    section(parser, _PROMISES).add_argument(
        "--top", metavar="NAME", help="only this function is called from outside"
    )


def add_json(parser: Flags, note: str = "") -> None:
    """Add `--json`, with a `note` on what is special about this command's."""
    add_switch(parser, "--json", f"report as one line of JSON{note}")


def add_c_options(parser: argparse.ArgumentParser) -> None:
    """Add `-I` and `-D`, which matter for files of C and C++."""
    for flag, name, form, purpose in (
        ("-I", "include", "DIR", "look for C's headers in this folder too"),
        ("-D", "define", "NAME=VALUE", "define a macro for C's preprocessor"),
    ):
        section(parser, "files of C and C++").add_argument(
            flag, dest=name, action="append", default=[], metavar=form, help=purpose
        )


def add_timeout(
    parser: argparse.ArgumentParser, purpose: str, default: float = DEFAULT_SECONDS
) -> None:
    """Add `--timeout`, with `purpose` as its help."""
    section(parser, _RESOURCES).add_argument(
        "--timeout",
        type=positive_seconds,
        default=default,
        metavar="SECONDS",
        help=f"{purpose} (default: {default:g})",
    )


def add_count(parser: Flags, flag: str, default: int, purpose: str) -> None:
    """Add an option that takes a positive integer."""
    description = f"{purpose} (default: {default})"
    parser.add_argument(flag, type=positive_integer, default=default, metavar="N", help=description)


def add_engine(parser: argparse.ArgumentParser) -> None:
    """Add `--engine`, which says how programs are run."""
    purpose = "how to run programs (default: auto, which compiles large work if it can)"
    section(parser, _RESOURCES).add_argument(
        "--engine", choices=("auto", "interpreter", "native"), default="auto", help=purpose
    )


def add_steps(parser: argparse.ArgumentParser, default: int, purpose: str) -> None:
    """Add `--max-steps`, and `--engine`, on which the meaning of its default depends."""
    section(parser, _RESOURCES).add_argument(
        "--max-steps", type=positive_integer, default=default, metavar="N", help=purpose
    )
    add_engine(parser)


def add_switch(parser: Flags, flag: str, purpose: str) -> None:
    """Add an option that takes no value."""
    parser.add_argument(flag, action="store_true", help=purpose)


def add_vitis_settings(parser: Flags) -> None:
    """Add `--clock` and `--unsafe-math`, which estimates depend on."""
    parser.add_argument(
        "--clock", type=float, metavar="NS", help="the clock period in nanoseconds (default: 3.33)"
    )
    add_switch(parser, "--unsafe-math", "as Vitis's config_compile -unsafe_math_optimizations")


def add_workers(parser: argparse.ArgumentParser) -> None:
    """Add `--jobs` and `--scheduler`, which spread a command's work."""
    group = section(parser, _RESOURCES).add_mutually_exclusive_group()
    group.add_argument(
        "--jobs",
        type=positive_integer,
        default=1,
        metavar="N",
        help="use N local processes (default: 1)",
    )
    group.add_argument("--scheduler", metavar="ADDRESS", help="use this Dask cluster")


def failure_message(error: Exception) -> str:
    """Return one line on a failure of polyir's own, with enough to find it by."""
    if isinstance(error, InternalError):
        return f"polyir: internal error: {error}"
    import traceback

    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = f"{os.path.basename(frame.filename)}:{frame.lineno}"
    return f"polyir: internal error: {error!r} in {place}; this is polyir's own fault"


def read_module(path: str, options: argparse.Namespace, top: str | None = None) -> polyir.Module:
    """Read a file of MLIR, C or C++, with the options that `add_c_options` has added."""
    top = top or getattr(options, "top", None)
    return polyir.load(path, top=top, include=options.include, define=options.define)


def refuse_c_target(path: str) -> None:
    """Raise UsageError if MLIR is about to be written to what is, by its name, a file of C."""
    if is_c_file(path):
        raise UsageError(f"the output is MLIR, so it must not replace {path}; emit writes C++")


def encode(text: str) -> bytes:
    """Return the bytes of a text, restoring those that `read_text` could not decode."""
    return text.encode("utf-8", "surrogateescape")


def write_output(path: str, data: bytes) -> None:
    """Replace a file in one step or not at all, or write to standard output for `-`.

    A name for an open file, such as `/dev/stdout`, is written to where that file stands.
    """
    if path == "-":
        sys.stdout.flush()
        unwritten = memoryview(data)
        while unwritten:
            unwritten = unwritten[sys.stdout.buffer.write(unwritten) :]
        sys.stdout.buffer.flush()
        return
    try:
        if (descriptor := _descriptor_named(path)) is not None:
            sys.stdout.flush()
            _write_in_place(descriptor, data)
        elif os.path.exists(path) and not os.path.isfile(path):
            _write_in_place(path, data)
        else:
            replace_files({path: data})
    except BrokenPipeError:
        raise
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None


def _write_in_place(file: int | str, data: bytes) -> None:
    """Write to an open file or a device, which may be the terminal."""
    from polyir.cli.progress import progress_hidden

    with progress_hidden(data), open(file, "wb", closefd=isinstance(file, str)) as stream:
        stream.write(data)


def is_plain_file(path: str) -> bool:
    """Return whether output to `path` makes a regular file, beside which others can be put."""
    if path == "-" or path.endswith("/") or _descriptor_named(path) is not None:
        return False
    return os.path.isfile(path) or not os.path.exists(path)


def _descriptor_named(path: str) -> int | None:
    """Return the number of the open file that `path` leads to through `/dev/fd`, if it does."""
    folders = {os.path.realpath(name) for name in ("/dev/fd", "/proc/thread-self/fd")}
    for _ in range(_MAX_LINKS):
        folder, name = os.path.split(path)
        if name.isdecimal() and os.path.realpath(folder) in folders and os.path.lexists(path):
            return int(name)
        if not os.path.islink(path):
            break
        path = os.path.join(folder, os.readlink(path))
    return None


def fill_closed_streams() -> None:
    """Give each closed standard stream a stand-in, so that no other file takes its number.

    Reading the input or writing the output then fails as it should, and messages are dropped.
    """
    for name, flags in ("stdin", os.O_WRONLY), ("stdout", os.O_RDONLY), ("stderr", os.O_WRONLY):
        if getattr(sys, name) is None:
            descriptor, mode = os.open(os.devnull, flags), "r" if name == "stdin" else "w"
            os.set_inheritable(descriptor, True)
            setattr(sys, name, os.fdopen(descriptor, mode, errors="backslashreplace"))


def to_json(value: object) -> str:
    """Return one line of JSON. The json module is imported only when it is needed."""
    import json

    return json.dumps(value)
