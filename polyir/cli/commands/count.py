"""`polyir count` counts the points of a set."""

from __future__ import annotations

import argparse
from typing import Any

from polyir.affine.points import Points
from polyir.affine.relation import Pairs
from polyir.cli.common import add_switch
from polyir.cli.queries import (
    SET_HELP,
    Answer,
    add_values,
    configure_query,
    read_argument,
    unknown,
    with_advice,
)
from polyir.support.errors import SetError, UnboundedError, UsageError


def configure(parser: argparse.ArgumentParser, _name: str) -> None:
    """Add the arguments of `polyir count`."""
    parser.add_argument("set", metavar="SET", help=SET_HELP)
    parser.add_argument(
        "--symbols", default="", metavar="N,M", help="give the count as a formula in these names"
    )
    parser.add_argument(
        "--given", metavar="SET", help="the formula need only hold for these symbols"
    )
    add_values(parser, "give symbols or dimensions values")
    add_switch(parser, "--per-input", "count the outputs of each input of a map, and not its pairs")
    configure_query(parser, _ask)


def _ask(options: argparse.Namespace) -> Answer:
    points, values = read_argument(options.set, symbols=options.symbols), dict(options.at)
    given = None if options.given is None else read_argument(options.given, "given")
    if values and given is not None:
        given = given.fix({name: n for name, n in values.items() if name in _names(given)})
        if given.is_empty(timeout=options.timeout, solver=options.solver):
            raise UsageError("the values of --at do not meet --given")
    points = points.fix(values) if values else points
    if options.per_input and not isinstance(points, Pairs):
        raise UsageError("--per-input needs a map, such as { S[i] -> A[j] : ... }")
    counter = (
        points.count_outputs if isinstance(points, Pairs) and options.per_input else points.count
    )
    try:
        count = counter(given, timeout=options.timeout, solver=options.solver)
    except UnboundedError as error:
        reason = with_advice(error, points, "list it in --symbols")
        return {"answer": "unbounded", "reason": reason}
    except SetError as refusal:
        return unknown(refusal)
    if options.per_input and isinstance(count, dict):
        counts = {space: _shown(each, values) for space, each in count.items()}
        lines = "\n".join([f"{space} -> {each}" for space, each in counts.items()])
        return {"answer": counts if options.json else lines}
    return {"answer": _shown(count, values)}


def _names(points: Points) -> set[str]:
    return {name for member in points._members() for name in member.space.names()}


def _shown(count: Any, values: dict[str, int]) -> int | str:
    """Return a count's text, or the number if `--at` has fixed the inputs of its formula."""
    if isinstance(count, int):
        return count
    count = count.subs(values)
    return int(count) if values and count.is_Integer else str(count)
