"""`polyir tautology`, `implies` and `equal` each look for a point that refutes the claim."""

from __future__ import annotations

import argparse

from polyir.affine.algebra.matching import FIRST_ONLY, ONE_ONLY, SECOND_ONLY
from polyir.affine.points import Points, beside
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
    given = read_argument("true" if options.given is None else options.given, "given")
    return _refuted(points, given, SECOND_ONLY, options)


def _implies(options: argparse.Namespace) -> Answer:
    first, second = read_argument(options.first, "A"), read_argument(options.second, "B")
    return _refuted(first, second, FIRST_ONLY, options)


def _equal(options: argparse.Namespace) -> Answer:
    first, second = read_argument(options.first, "A"), read_argument(options.second, "B")
    return _refuted(first, second, ONE_ONLY, options)


def _refuted(first: Points, second: Points, how: str, options: argparse.Namespace) -> Answer:
    against = beside(first, second)._combined(beside(second, first), how)
    return search(against, options, "yes", "no")
