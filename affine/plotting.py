"""Pictures of integer points in the plane."""

from __future__ import annotations

import io
import textwrap
from typing import Any

from polyir.support.errors import ArgumentValueError, PolyirError, SetError

_AXIS_LENGTH = 300  # An axis is about this many typographic points long.
_MAX_VECTOR_POINTS = 10_000  # An SVG holds more as one embedded image.
_MARKERS = "ox+1234"
_MAX_PLAIN = 10**9  # Larger coordinates are drawn relative to the least.
_MAX_SPAN = 2**53  # Beyond this, a float cannot tell neighbours apart.


def plot_points(
    series: dict[str, list[tuple[int, int]]], axes: tuple[str, str], title: str, image_format: str
) -> bytes:
    """Return a "png" or "svg" image of named lists of points, whose first coordinate runs right."""
    figure = new_figure(6, 6)
    from matplotlib.ticker import MaxNLocator, StrMethodFormatter

    plot = figure.add_subplot()
    columns, widest, points = [], 1, [point for each in series.values() for point in each]
    for index, axis in enumerate([plot.xaxis, plot.yaxis]):
        values, label = _near_origin([point[index] for point in points], axes[index])
        low, high = min(values, default=0), max(values, default=0)
        margin = max(1, (high - low) / 30)
        (plot.set_ylim if index else plot.set_xlim)(low - margin, high + margin)
        axis.set_major_locator(MaxNLocator("auto" if high - low < 10**4 else 4, integer=True))
        axis.set_major_formatter(StrMethodFormatter("{x:z.0f}"))
        axis.set_label_text(label, parse_math=False, usetex=False)
        columns.append(values)
        widest = max(widest, high - low)
    size = max(1, min(8, 0.6 * _AXIS_LENGTH / widest)) if len(points) > 500 else 6
    is_dense = len(points) > _MAX_VECTOR_POINTS
    start = 0
    for number, (name, own) in enumerate(series.items()):
        part, start = [column[start : start + len(own)] for column in columns], start + len(own)
        marker = _MARKERS[number % len(_MARKERS)]  # Those after the first are open, and hide none.
        style: dict[str, Any] = {"markeredgewidth": int(number > 0), "gid": f"points{number or ''}"}
        plot.plot(*part, marker, markersize=size, rasterized=is_dense, label=" " + name, **style)
    if len(series) > 1:
        figure.legend(loc="outside lower center", ncols=3)
    plot.grid(alpha=0.3)
    lines = textwrap.fill(title, 64, max_lines=4, placeholder=" ...")
    plot.set_title(lines, fontsize=10, parse_math=False, usetex=False)
    return image_of(figure, image_format)


def new_figure(width: float, height: float) -> Any:
    """Return an empty figure of so many inches."""
    try:
        from matplotlib.figure import Figure
    except ImportError as error:
        raise PolyirError("plotting needs matplotlib: pip install 'polyir[plot]'") from error
    return Figure(figsize=(width, height), dpi=120, layout="constrained")


def image_of(figure: Any, image_format: str) -> bytes:
    """Return a figure as a "png" or an "svg" image."""
    if image_format not in ("png", "svg"):
        raise ArgumentValueError(f'an image is "png" or "svg", not {image_format!r}')
    image = io.BytesIO()
    figure.savefig(image, format=image_format, metadata={"Date": None})
    return image.getvalue()


def _near_origin(values: list[int], name: str) -> tuple[list[int], str]:
    """Return coordinates that floats hold exactly, and a label that says what they are."""
    low, high = min(values, default=0), max(values, default=0)
    if high - low > _MAX_SPAN:
        raise SetError(f"the points lie too far apart in '{name}' to plot")
    if max(-low, high) <= _MAX_PLAIN or not low:
        return values, name
    return [value - low for value in values], f"{name} {'-' if low > 0 else '+'} {abs(low)}"
