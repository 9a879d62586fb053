"""`polyir simplify` writes a set more briefly."""

from __future__ import annotations

import argparse

from polyir.cli.queries import SET_HELP, Answer, configure_query, read_argument


def configure(parser: argparse.ArgumentParser, _name: str) -> None:
    """Add the arguments of `polyir simplify`."""
    parser.add_argument("set", metavar="SET", help=SET_HELP)
    parser.add_argument("--given", metavar="SET", help="leave out what follows from this set")
    configure_query(parser, _ask)


def _ask(options: argparse.Namespace) -> Answer:
    points = read_argument(options.set)
    given = None if options.given is None else read_argument(options.given, "given")
    return {"answer": str(points.simplify(given, timeout=options.timeout, solver=options.solver))}
