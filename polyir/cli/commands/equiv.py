"""`polyir equiv`"""

from __future__ import annotations

import argparse
import gc
import os

from polyir.api.comparing import Comparable, equivalent
from polyir.api.module import Module, parse
from polyir.cli.common import NO, YES, display_name, read_text, to_json


def configure(parser: argparse.ArgumentParser, _name: str) -> None:
    parser.add_argument("first", metavar="A", help="FILE, or FILE:@symbol, or FILE:@outer::@inner")
    parser.add_argument("second", metavar="B", help="likewise")
    parser.add_argument(
        "--strict",
        action="store_true",
        help="let operand order, and the form of maps and sets, count",
    )
    parser.add_argument("--json", action="store_true", help="report as one line of JSON")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    gc.disable()  # nothing becomes garbage before we exit
    modules: dict[str, Module] = {}
    first, second = (_side(each, modules) for each in (options.first, options.second))
    answer = equivalent(first, second, strict=options.strict)
    places = {
        key: place and place._asdict()
        for key, place in (("first", answer.first), ("second", answer.second))
    }
    print(to_json(answer._asdict() | places) if options.json else str(answer).replace(":", "", 1))
    return YES if answer else NO


def _side(argument: str, modules: dict[str, Module]) -> Comparable:
    path, mark, symbol = (
        (argument, "", "") if os.path.exists(argument) else argument.partition(":@")
    )
    if path not in modules:
        modules[path] = parse(read_text(path), filename=display_name(path))
    return modules[path].lookup(symbol) if mark else modules[path]
