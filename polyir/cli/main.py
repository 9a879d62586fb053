"""Picks the command, and turns errors into messages and exit statuses."""

from __future__ import annotations

import argparse
import errno
import os
import re
import signal
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any, NoReturn

import polyir
from polyir.cli.common import BAD_INPUT, FAILED, failure_message, fill_closed_streams
from polyir.support.errors import DirectiveWarning, InternalError, PolyirError, SpaceWarning

_OUTPUT_ERRORS = (errno.EPIPE, errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EBADF, errno.EIO)
# Only the module of the command that was named is imported.
_COMMANDS = {
    "opt": ("opt", "remove and merge the guards in MLIR files"),
    "import": ("import_", "print the MLIR for a file of C or C++"),
    "run": ("run", "run a function on numbers and .npy arrays"),
    "check": ("check", "run two programs on the same inputs, and compare them"),
    "prove": ("prove", "show that two programs are equal, for all data and all sizes"),
    "fuzz": ("fuzz", "test passes, or another tool, on random programs"),
    "analyze": ("analyze", "report the dependences, bounds and bank conflicts of loops"),
    "equiv": ("equiv", "say whether two files or functions are the same but for their names"),
    "estimate": ("estimate", "predict the cycles, intervals and resources that Vitis HLS reaches"),
    "emit": ("emit", "write HLS C++ for Vitis"),
    "empty": ("empty", "say whether a set has no integer point, or give one"),
    "tautology": ("decide", "say whether a condition always holds"),
    "implies": ("decide", "say whether every point of A is in B"),
    "equal": ("decide", "say whether two sets have the same points"),
    "simplify": ("simplify", "write a set in fewer words"),
    "count": ("count", "count the points of a set"),
    "scan": ("scan", "print loops in C or Python that visit the points of a set"),
    "plot": ("plot", "draw the points of a two-dimensional set"),
}


class _Version(argparse.Action):
    """The action of `--version`, which also says whether the compiled build is running."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from polyir.affine.solve import presolver

        build = "pure Python" if presolver.__file__.endswith(".py") else "compiled"
        print(f"polyir {polyir.__version__} ({build})")
        parser.exit()


def _help_formatter(prog: str) -> argparse.HelpFormatter:
    """Left to find the width itself, argparse imports shutil, which slows every start."""
    columns = os.get_terminal_size(1).columns if os.isatty(1) else 0
    return argparse.HelpFormatter(prog, width=(columns or 80) - 2)


def build_parser(wanted: list[str]) -> argparse.ArgumentParser:
    """Return the parser. It lists every command, but has the options only of those in `wanted`."""
    parser = argparse.ArgumentParser(
        prog="polyir",
        description="Integer sets, and exact optimisation of the guards in MLIR programs.",
        epilog="Exit status: 0 done or yes, 1 no, 2 bad input, 3 unknown, 4 polyir failed.",
        allow_abbrev=False,
        formatter_class=_help_formatter,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and build")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (module, summary) in _COMMANDS.items():
        description = summary[0].upper() + summary[1:] + "."
        command = commands.add_parser(
            name,
            help=summary,
            description=description,
            allow_abbrev=False,
            formatter_class=_help_formatter,
        )
        if name in wanted:
            import_module(f"polyir.cli.commands.{module}").configure(command, name)
    return parser


def _escape_condition(argument: str) -> str:
    """Put a blank before a condition such as `-i>=0`, so that it is not taken for a flag.

    The same goes for a number such as `-1e-3` or `-inf`: argparse knows only `-1` and `-1.5`.
    """
    if argument[:1] == "-" and re.match(
        r"(?i)-(?!\d*\.?\d+$)(\.?\d|(inf|infinity|nan)$)", argument
    ):
        return " " + argument
    is_condition = argument[:1] == "-" and argument[1:2] != "-" and set(argument) & set("<>=")
    return (
        " " + argument
        if is_condition and not re.match(r"-o=|-D[A-Za-z_][\w(), ]*=|-I[./]", argument)
        else argument
    )


@contextmanager
def _warnings_printed() -> Iterator[None]:
    """Print each warning of polyir's once, as a compiler would. Python shows any other."""
    printed, show_other = set[str](), warnings.showwarning

    def show(message: Any, category: type[Warning], filename: str, line: int, *rest: Any) -> None:
        text = (
            f"{'polyir' if category is SpaceWarning else f'{filename}:{line}'}: warning: {message}"
        )
        if category not in (DirectiveWarning, SpaceWarning):
            show_other(message, category, filename, line, *rest)
        elif text not in printed:
            printed.add(text)
            print(text, file=sys.stderr)

    with warnings.catch_warnings(action="always", category=DirectiveWarning):
        warnings.simplefilter("always", SpaceWarning)
        warnings.showwarning = show  # type: ignore[assignment]
        yield


def main(arguments: list[str]) -> int:
    """Run the command that `arguments` name, and return its exit status."""
    options = build_parser(arguments[:1]).parse_args(
        [_escape_condition(each) for each in arguments]
    )
    try:
        with _warnings_printed():
            status: int = options.run(options)
    except InternalError as error:
        print(failure_message(error), file=sys.stderr)
        return FAILED
    except PolyirError as error:
        print(error if getattr(error, "line", 0) else f"polyir: error: {error}", file=sys.stderr)
        return BAD_INPUT
    except MemoryError:
        os.write(2, b"polyir: error: out of memory\n")  # Printing would need more of it.
        return FAILED
    except Exception as error:
        if isinstance(error, OSError) and error.errno in _OUTPUT_ERRORS:
            raise
        print(failure_message(error), file=sys.stderr)
        return FAILED
    return status


def run() -> NoReturn:
    """Run `main` as the console script, and end the process with its status."""
    # Compiled loops never look for Ctrl-C, so let it end the process.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    fill_closed_streams()
    sys.set_int_max_str_digits(0)  # The readers have a limit of their own.
    try:
        status = main(sys.argv[1:])
        sys.stdout.flush()
        sys.stderr.flush()
    except BrokenPipeError:
        os._exit(128 + signal.SIGPIPE)
    except OSError as error:
        os.write(2, f"polyir: error: cannot write the output: {error.strerror}\n".encode())
        os._exit(BAD_INPUT)
    gateway = sys.modules.get("polyir.affine.isl.gateway")
    if gateway is not None:
        gateway.kill_workers()
    os._exit(status)  # Freeing a large module, object by object, takes a while.
