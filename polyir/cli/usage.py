"""The table of commands, their help, and the parsing of a command line."""

from __future__ import annotations

import argparse
import os
import re
import sys
from importlib import import_module
from typing import NoReturn

import polyir
from polyir.cli.common import BAD_INPUT

_ABOUT = "Analyse, optimise, schedule and prove loop programs in MLIR, C and C++."
_STATUSES = "Exit status: 0 done or yes, 1 no, 2 bad input, 3 unknown, 4 polyir failed."

# Each command has its module, its summary, and the arguments of an example.
_GROUPS = {
    "transform a program": {
        "opt": (
            "opt",
            "remove guards, split loops, vectorise, or find a schedule",
            "kernel.mlir --passes all --noalias --check -o out.mlir",
        ),
        "import": ("import_", "print the MLIR for a file of C or C++", "gemm.c -D N=64"),
        "emit": ("emit", "write C++ for Vitis HLS, or plain C", "kernel.mlir -o kernel.cpp"),
    },
    "study a program": {
        "analyze": (
            "analyze",
            "report the dependences, bounds and bank conflicts of loops",
            "kernel.mlir --noalias --unroll 4",
        ),
        "estimate": (
            "estimate",
            "predict the cycles, intervals and resources of Vitis HLS",
            "kernel.cpp --clock 5",
        ),
        "run": ("run", "run a function on numbers and .npy arrays", "kernel.mlir scale a.npy 2.5"),
    },
    "compare programs": {
        "prove": (
            "prove",
            "show that two programs are equal, for all data and all sizes",
            "plain.c tiled.cpp --noalias",
        ),
        "check": (
            "check",
            "run two programs on the same inputs, and compare them",
            "before.mlir after.mlir --noalias",
        ),
        "equiv": (
            "equiv",
            "say whether two programs are the same but for their names",
            "kernels.mlir:@f kernels.mlir:@g",
        ),
        "fuzz": (
            "fuzz",
            "test passes, or another tool, on random programs",
            "--seconds 60 --command 'mlir-opt --canonicalize'",
        ),
    },
    "ask about integer sets": {
        "empty": (
            "empty",
            "say whether a set has no point, or give one",
            "'0 <= i < 8 and i % 4 == 3'",
        ),
        "tautology": (
            "decide",
            "say whether a condition always holds",
            "'i + 1 < 64' --given '0 <= i < 64 and i % 2 == 0'",
        ),
        "implies": ("decide", "say whether every point of A is in B", "'0 <= i < n' 'n > 0'"),
        "equal": ("decide", "say whether two sets have the same points", "'2*i > 1' 'i >= 1'"),
        "simplify": (
            "simplify",
            "write a set more briefly",
            "'0 <= i < n and i < 64' --given 'n <= 64'",
        ),
        "count": ("count", "count the points of a set", "'0 <= j <= i < n' --symbols n"),
        "scan": (
            "scan",
            "print loops in C or Python that visit the points of a set",
            "'[n] -> { S[i, j] : 0 <= j <= i < n }'",
        ),
        "plot": (
            "plot",
            "draw the points of a two-dimensional set",
            "'0 <= j <= i < 8' -o triangle.png",
        ),
    },
}
COMMANDS = {name: entry for group in _GROUPS.values() for name, entry in group.items()}


class _CommandParser(argparse.ArgumentParser):
    """A parser whose errors are short, and lead to the help."""

    def error(self, message: str) -> NoReturn:
        advice = f"`{self.prog} --help` says more."
        self.exit(BAD_INPUT, f"{self.format_usage()}polyir: error: {message}\n{advice}\n")


class _HelpFormatter(argparse.RawDescriptionHelpFormatter):
    """A formatter that starts quickly, and never breaks a name such as `split-loops`."""

    def __init__(self, prog: str) -> None:
        # Left to find the width itself, argparse imports shutil, which slows every start.
        columns = os.get_terminal_size(1).columns if os.isatty(1) else 0
        super().__init__(prog, width=(columns or 80) - 2)

    def _split_lines(self, text: str, width: int) -> list[str]:
        from textwrap import wrap

        return wrap(text, width, break_on_hyphens=False)


def command_parser(name: str) -> argparse.ArgumentParser:
    """Return the parser of one command. No other command's module is imported."""
    module, summary, example = COMMANDS[name]
    parser = _CommandParser(
        prog=f"polyir {name}",
        description=summary[0].upper() + summary[1:] + ".",
        epilog=f"example:\n  polyir {name} {example}",
        allow_abbrev=False,
        formatter_class=_HelpFormatter,
    )
    import_module(f"polyir.cli.commands.{module}").configure(parser, name)
    needed = [
        _usage_of(each) for each in parser._actions if each.required or not each.option_strings
    ]
    parser.usage = " ".join(["%(prog)s", *needed, "[options]"])
    return parser


def _usage_of(action: argparse.Action) -> str:
    forms: dict[object, str] = {"?": "[{}]", "*": "[{}...]", "+": "{}..."}
    return " ".join(
        [*action.option_strings[:1], forms.get(action.nargs, "{}").format(action.metavar)]
    )


def parse_arguments(arguments: list[str]) -> argparse.Namespace:
    """Return the options of the command that comes first. Help and errors raise SystemExit."""
    if arguments[:1] == ["help"]:
        arguments = [*arguments[1:2], "--help"]
    if not arguments or arguments[0] not in COMMANDS:
        _answer_without_command(arguments)
    parser, given = command_parser(arguments[0]), [_escape_condition(a) for a in arguments[1:]]
    options, left = parser.parse_known_args(given)
    flags = [each.partition("=")[0] for each in left if each.startswith("--")]
    if unknown := [flag for flag in flags if flag != "--"]:
        known = list(parser._option_string_actions)
        parser.error(f"there is no option {unknown[0]}{_guess(unknown[0], known)}")
    if not left:
        return options
    # A flag that stands among the files or the arguments needs the slower way.
    takes_several = any(a.nargs in ("*", "+") for a in parser._get_positional_actions())
    return parser.parse_intermixed_args(given) if takes_several else parser.parse_args(given)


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


def _answer_without_command(arguments: list[str]) -> NoReturn:
    """Print the version, the overview, or what is wrong with the first argument."""
    first = arguments[0] if arguments else None
    if first in ("--version", "-h", "--help"):
        print(_version() if first == "--version" else _overview())
        sys.exit(0)
    parser = _CommandParser("polyir", "%(prog)s COMMAND ...", formatter_class=_HelpFormatter)
    if first is None:
        parser.exit(BAD_INPUT, _overview() + "\n")
    if first.startswith("-") or os.path.isfile(first):
        parser.error(f"a command, such as opt, must come before {first}")
    parser.error(f"there is no command {first}{_guess(first, list(COMMANDS))}")


def _guess(word: str, known: list[str]) -> str:
    from difflib import get_close_matches

    near = [each for each in known if word.startswith(each) or each.startswith(word)]
    found = get_close_matches(word, known, 1, 0.75) or near
    return f"; did you mean {found[0]}?" if found else ""


def _overview() -> str:
    lines = ["usage: polyir COMMAND ...", "", _ABOUT]
    for title, group in _GROUPS.items():
        lines += ["", f"{title}:"]
        lines += [f"  {name:<11}{summary}" for name, (_, summary, _) in group.items()]
    advice = "`polyir COMMAND --help` gives a command's options, and an example."
    version = "`polyir --version` gives the version, and whether the build is compiled."
    return "\n".join([*lines, "", advice, version, _STATUSES])


def _version() -> str:
    """The file of a hot module tells which build this is, without the cost of importing it."""
    from importlib.machinery import PathFinder

    from polyir.affine import solve

    spec = PathFinder.find_spec("presolver", solve.__path__)
    is_pure = spec is None or str(spec.origin).endswith((".py", ".pyc"))
    return f"polyir {polyir.__version__} ({'pure Python' if is_pure else 'compiled'})"
