"""`polyir scan` prints loops that visit the points of a set."""

from __future__ import annotations

import argparse

from polyir.cli.queries import SET_HELP, Answer, configure_query, read_argument, with_advice
from polyir.support.errors import UnboundedError, UsageError


def configure(parser: argparse.ArgumentParser, _name: str) -> None:
    """Add the arguments of `polyir scan`."""
    parser.add_argument("set", metavar="SET", help=SET_HELP)
    parser.add_argument(
        "--schedule", metavar="MAP", help="the time of each point (default: lexicographic order)"
    )
    parser.add_argument(
        "--language", choices=("c", "python"), default="c", help="of the loops (default: c)"
    )
    parser.add_argument("--symbols", default="", metavar="N,M", help="these names are not scanned")
    configure_query(parser, _ask)


def _ask(options: argparse.Namespace) -> Answer:
    points = read_argument(options.set, symbols=options.symbols)
    schedule = None if options.schedule is None else read_argument(options.schedule, "schedule")
    try:
        loops = points.scan(schedule, language=options.language, timeout=options.timeout)
    except UnboundedError as error:
        raise UsageError(with_advice(error, points, "list it in --symbols")) from None
    return {"answer": loops.removesuffix("\n")}
