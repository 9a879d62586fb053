"""`polyir plot` draws the points of a two-dimensional set."""

from __future__ import annotations

import argparse
import time

from polyir.affine.integer_set import make_set
from polyir.affine.plotting import plot_points
from polyir.cli.common import write_output
from polyir.cli.queries import SET_HELP, Answer, add_values, configure_query, read_argument
from polyir.support.errors import UsageError
from polyir.support.files import image_format_of
from polyir.support.runtime import check_deadline

_MAX_POINTS = 250_000


def configure(parser: argparse.ArgumentParser, _name: str) -> None:
    """Add the arguments of `polyir plot`."""
    parser.add_argument("set", metavar="SET", help=SET_HELP)
    parser.add_argument("-o", "--output", required=True, metavar="OUT", help="a .png or .svg file")
    add_values(parser, "fix the symbols, and all dimensions but two")
    configure_query(parser, _ask)


def _ask(options: argparse.Namespace) -> Answer:
    image_format = image_format_of(options.output)
    whole, values = read_argument(options.set), dict(options.at)
    fixed = whole.fix(values)
    deadline, series = time.monotonic() + options.timeout, dict[str, list[tuple[int, int]]]()
    axes, total = ("", ""), 0
    for member in whole._members():
        own = {name: n for name, n in values.items() if name in member.space.names()}
        plane = make_set(member.space, member.condition).fix(own)
        if len(plane.dims) != 2 or plane.symbols:
            names = ", ".join(plane.dims + plane.symbols) or "no variable"
            raise UsageError(
                f"a plot needs two dimensions, but this has {names}; --at fixes others"
            )
        axes = axes if series else (plane.dims[0], plane.dims[1])
        points = series[member.space.header()] = []
        for x, y in plane.points(timeout=options.timeout, solver=options.solver):
            points.append((x, y))
            total += 1
            if total > _MAX_POINTS:
                raise UsageError(
                    f"the set is beyond the limit of {_MAX_POINTS:,} points for a plot"
                )
            check_deadline(deadline)
    write_output(options.output, plot_points(series, axes, str(fixed), image_format))
    return {"answer": total}
