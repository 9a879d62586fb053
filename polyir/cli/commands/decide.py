"""`polyir tautology`, `implies` and `equal` each look for a point that refutes the claim."""

from __future__ import annotations

import argparse

from polyir.affine.algebra.matching import ONE_ONLY, SECOND_ONLY
from polyir.cli.queries import SET_HELP, Answer, configure_query, read_argument, search


def configure(parser: argparse.ArgumentParser, name: str) -> None:
    """Add the arguments of the command called `name`."""
    if name == "tautology":
        parser.add_argument("set", metavar="SET", help=SET_HELP)
        parser.add_argument("--given", metavar="SET", help="consider only the points of this set")
    else:
        parser.add_argument("first", metavar="A", help=SET_HELP)
        parser.add_argument("second", metavar="B", help="another set, in any notation")
    configure_query(parser, {"tautology": _tautology, "implies": _implies, "equal": _equal}[name])


def _tautology(options: argparse.Namespace) -> Answer:
    points = read_argument(options.set)
    given = "true" if options.given is None else read_argument(options.given, "given")
    return search(points._combined(given, SECOND_ONLY), options, "yes", "no")


def _implies(options: argparse.Namespace) -> Answer:
    first, second = read_argument(options.first, "A"), read_argument(options.second, "B")
    return search(first - second, options, "yes", "no")


def _equal(options: argparse.Namespace) -> Answer:
    first, second = read_argument(options.first, "A"), read_argument(options.second, "B")
    return search(first._combined(second, ONE_ONLY), options, "yes", "no")
