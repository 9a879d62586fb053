"""A picture of when the tasks and the loops of a design run."""

from __future__ import annotations

from typing import Final

from polyir.affine.plotting import image_of, new_figure
from polyir.support.errors import ArgumentValueError

_COLOURS: Final = {"task": "tab:gray", "loop": "tab:orange", "pipeline": "tab:blue"}
_MOST_BARS: Final = 120


def plot_timeline(
    bars: list[tuple[str, int | None, int | None, str]], title: str, image_format: str
) -> bytes:
    """Return an image with a row for each name, start, end and kind. Only the longest are kept."""
    known = [(a, b, name, kind) for name, a, b, kind in bars if a is not None and b is not None]
    if not known:
        raise ArgumentValueError("a timeline needs loops or tasks whose cycles are known numbers")
    longest = sorted(known, key=lambda bar: bar[0] - bar[1])[:_MOST_BARS]
    rows = sorted(longest, key=lambda bar: (bar[0], -bar[1], bar[3] != "task"))
    figure = new_figure(9, 1.6 + 0.2 * len(rows))
    plot = figure.add_subplot()
    for kind, colour in _COLOURS.items():
        own = [
            (k, float(a), float(b - a)) for k, (a, b, _, each) in enumerate(rows) if each == kind
        ]
        if own:
            places, starts, lengths = zip(*own, strict=True)
            plot.barh(places, lengths, left=starts, color=colour, edgecolor=colour, label=kind)
    plot.set_yticks(range(len(rows)), [row[2] for row in rows], fontsize=8, parse_math=False)
    plot.set_ylim(len(rows) - 0.4, -0.6)
    plot.set_xlim(left=0)
    plot.set_xlabel("cycles")
    plot.grid(axis="x", alpha=0.3)
    plot.set_title(title, fontsize=10, parse_math=False)
    figure.legend(loc="outside lower center", ncols=3)
    return image_of(figure, image_format)
