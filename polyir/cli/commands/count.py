"""`polyir count` counts the points of a set."""

from __future__ import annotations

import argparse

from polyir.cli.queries import SET_HELP, Answer, configure_query, read_argument, unknown
from polyir.support.errors import SetError, UnboundedError


def configure(parser: argparse.ArgumentParser, _name: str) -> None:
    """Add the arguments of `polyir count`."""
    parser.add_argument("set", metavar="SET", help=SET_HELP)
    parser.add_argument(
        "--symbols", default="", metavar="N,M", help="give the count as a formula in these names"
    )
    configure_query(parser, _ask)


def _ask(options: argparse.Namespace) -> Answer:
    points = read_argument(options.set, symbols=options.symbols)
    try:
        count = points.count(timeout=options.timeout, solver=options.solver)
    except UnboundedError as error:
        hint = "; if a name is a size, list it in --symbols" if len(points.dims) > 1 else ""
        return {"answer": "unbounded", "reason": f"{error}{hint}"}
    except SetError as refusal:
        return unknown(refusal)
    return {"answer": count if isinstance(count, int) else str(count)}
