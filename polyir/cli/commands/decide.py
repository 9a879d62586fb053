"""`polyir tautology`, `implies` and `equal` each look for a point that refutes the claim."""

from __future__ import annotations

import argparse

from polyir.affine.integer_set import IntegerSet
from polyir.affine.spaces import BARE
from polyir.cli.queries import SET_HELP, Answer, configure_query, read_argument, search
from polyir.support.errors import SetError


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
    outside = ~read_argument(options.set)
    if options.given is not None:
        outside &= read_argument(options.given, "given")
    return search(outside, options, "yes", "no")


def _operands(options: argparse.Namespace) -> tuple[IntegerSet, IntegerSet]:
    first, second = read_argument(options.first, "A"), read_argument(options.second, "B")
    ours, theirs = first._space, second._space
    if BARE not in (ours.notation, theirs.notation) and (ours.inputs < 0) != (theirs.inputs < 0):
        raise SetError(f"one is a set and the other a relation: {ours.header()}, {theirs.header()}")
    return first, second


def _implies(options: argparse.Namespace) -> Answer:
    first, second = _operands(options)
    return search(first - second, options, "yes", "no")


def _equal(options: argparse.Namespace) -> Answer:
    first, second = _operands(options)
    return search((first - second) | (~first & second), options, "yes", "no")
