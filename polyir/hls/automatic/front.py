"""A picture of cycles against DSPs."""

from __future__ import annotations

from polyir.affine.plotting import image_of, new_figure


def plot_front(tried: list[tuple[int, int]], title: str, image_format: str) -> bytes:
    """Return an image of designs, each a number of DSPs and of cycles. The best are joined."""
    best: list[tuple[int, int]] = []
    for dsp, cycles in sorted(tried):
        if not best or cycles < best[-1][1]:
            best.append((dsp, cycles))
    figure = new_figure(7, 4.5)
    plot = figure.add_subplot()
    for points, style, label in ((tried, ".", "tried"), (best, "o-", "best for their DSPs")):
        dsps, times = [float(p[0]) for p in points], [float(p[1]) for p in points]
        plot.plot(dsps, times, style, label=label, drawstyle="steps-post")
    plot.set(xlabel="DSPs", ylabel="estimated cycles", yscale="log")
    plot.grid(alpha=0.3)
    plot.legend()
    plot.set_title(title, fontsize=10, parse_math=False)
    return image_of(figure, image_format)
