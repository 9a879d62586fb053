"""`polyir plot` draws the points of a two-dimensional set."""

from __future__ import annotations

import argparse
import os
import time

from polyir.affine.plotting import plot_points
from polyir.cli.common import UsageError, write_output
from polyir.cli.queries import SET_HELP, Answer, configure_query, read_argument
from polyir.support.runtime import check_deadline

_MAX_POINTS = 250_000


def configure(parser: argparse.ArgumentParser, _name: str) -> None:
    """Add the arguments of `polyir plot`."""
    parser.add_argument("set", metavar="SET", help=SET_HELP)
    parser.add_argument("-o", "--output", required=True, metavar="F", help="a .png or .svg file")
    parser.add_argument(
        "--at",
        action="extend",
        type=_assignments,
        default=[],
        metavar="N=8,K=0",
        help="fix the symbols, and all dimensions but two",
    )
    configure_query(parser, _ask)


def _assignments(text: str) -> list[tuple[str, int]]:
    pairs = [entry.partition("=") for entry in text.split(",")]
    try:
        return [(name.strip(), int(value)) for name, _, value in pairs]
    except ValueError:
        raise argparse.ArgumentTypeError(f"'{text}' is not a list such as n=8,k=0") from None


def _ask(options: argparse.Namespace) -> Answer:
    image_format = os.path.splitext(options.output)[1].lower()[1:]
    if image_format not in ("png", "svg"):
        raise UsageError(f"{options.output} must end in .png or .svg")
    plane = read_argument(options.set).fix(dict(options.at))
    if len(plane.dims) != 2 or plane.symbols:
        names = ", ".join(plane.dims + plane.symbols) or "no variable"
        raise UsageError(f"a plot needs two dimensions, but this has {names}; --at fixes others")
    deadline, points = time.monotonic() + options.timeout, list[tuple[int, int]]()
    for x, y in plane.points(timeout=options.timeout, solver=options.solver):
        points.append((x, y))
        if len(points) > _MAX_POINTS:
            raise UsageError(f"the set is beyond the limit of {_MAX_POINTS:,} points for a plot")
        check_deadline(deadline)
    axes = (plane.dims[0], plane.dims[1])
    write_output(options.output, plot_points(points, axes, str(plane), image_format))
    return {"answer": len(points)}
