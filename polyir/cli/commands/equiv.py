"""`polyir equiv` says whether two files or functions are the same but for their names."""

from __future__ import annotations

import argparse
import gc
import os

from polyir.api.comparing import Comparable, equivalent
from polyir.api.module import Module
from polyir.cli.common import (
    NO,
    UNKNOWN,
    YES,
    add_c_options,
    add_json,
    add_switch,
    add_timeout,
    read_module,
    to_json,
)
from polyir.support.files import is_c_file


def configure(parser: argparse.ArgumentParser, _name: str) -> None:
    """Add the arguments of `polyir equiv`."""
    parser.add_argument("first", metavar="A", help="FILE, or FILE:@symbol, or FILE:@outer::@inner")
    parser.add_argument("second", metavar="B", help="what to compare it with, in the same form")
    add_switch(
        parser, "--strict", "also compare the order of operands, and how maps and sets are written"
    )
    add_json(parser)
    parser.add_argument("--top", metavar="NAME", help="read only this function of a C file")
    add_c_options(parser)
    add_timeout(parser, "the solver's time for one map or set")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    """Print whether both sides are equivalent, and return the exit status."""
    gc.disable()  # Nothing becomes garbage before we exit.
    modules: dict[str, Module] = {}
    first, second = (_side(each, modules, options) for each in (options.first, options.second))
    answer = equivalent(first, second, strict=options.strict, timeout=options.timeout)
    places = {"first": answer.first, "second": answer.second}
    record = answer._asdict() | {key: place and place._asdict() for key, place in places.items()}
    record = {"verdict": answer.verdict, **record}
    print(to_json(record) if options.json else str(answer).replace(":", "", 1))
    return {"equivalent": YES, "different": NO, "unknown": UNKNOWN}[answer.verdict]


def _side(argument: str, modules: dict[str, Module], options: argparse.Namespace) -> Comparable:
    path, mark, symbol = argument.partition(":@")
    if os.path.exists(argument):
        path, mark = argument, ""
    key = argument if is_c_file(path) else path  # Of C, only the function that is named is read.
    if key not in modules:
        modules[key] = read_module(path, options, symbol if mark else None)
    return modules[key].lookup(symbol) if mark else modules[key]
