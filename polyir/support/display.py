"""How an object shows itself in a notebook or in IPython: a headline, code and tables."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

C = TypeVar("C", bound=type)

# Each heading has the function that gives a row's cell in that column.
TableColumns = dict[str, Callable[[Any], object]]

_MOST_LINES = 200
_MOST_ROWS = 50
_MOST_CHARACTERS = 20_000
_MOST_IN_CELL = 500
_CELL_STYLE = "text-align: left; white-space: pre-wrap"


class Display:
    """What to show of an object, as plain text and as HTML. What is long is cut, with a note."""

    def __init__(self, headline: str) -> None:
        self._parts: list[tuple[str, str]] = []
        self.heading(headline)

    def heading(self, text: str) -> Display:
        """Add a line that stands out."""
        text = _cut(text, _MOST_IN_CELL)
        return self._add(text, f"<p><b>{_escaped(text)}</b></p>")

    def code(self, text: str) -> Display:
        """Add text whose lines and blanks matter, unless it is empty."""
        lines = text.rstrip().split("\n")
        shown = _cut("\n".join(lines[:_MOST_LINES]), _MOST_CHARACTERS)
        if shown:
            self._add(shown, f'<pre style="white-space: pre-wrap">{_escaped(shown)}</pre>')
        return self.left_out(len(lines) - shown.count("\n") - 1, "lines")

    def table(self, columns: TableColumns, rows: Sequence[object]) -> Display:
        """Add a table, unless it has no rows. Only the cells that are shown are computed."""
        if not rows:
            return self
        cells = [
            [_cut(cell, _MOST_IN_CELL) for cell in row]
            for row in table_cells(columns, rows[:_MOST_ROWS])
        ]
        body = "".join([_html_row("td", row) for row in cells])
        html = (
            f"<table><thead>{_html_row('th', list(columns))}</thead><tbody>{body}</tbody></table>"
        )
        self._add(plain_table(list(columns), cells), html)
        return self.left_out(len(rows) - len(cells), "rows")

    def left_out(self, number: int, noun: str) -> Display:
        """Add a note that so many things are not shown, if there are any."""
        note = f"... more {noun}, not shown: {number:,}"
        return self._add(note, f"<p><i>{note}</i></p>") if number > 0 else self

    def extend(self, other: Display) -> Display:
        """Add all of another display."""
        self._parts += other._parts
        return self

    def _add(self, text: str, html: str) -> Display:
        self._parts.append((text, html))
        return self

    def text(self) -> str:
        """Return the plain text."""
        return _printable("\n".join([text for text, _ in self._parts]))

    def html(self) -> str:
        """Return the HTML. Its classes keep MathJax from taking a `$` for a formula."""
        body = "".join([html for _, html in self._parts])
        return _printable(f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>')


def displayed(class_: C) -> C:
    """Make a class show the Display that its method `_display` returns.

    IPython prefers a subclass's own `__repr__`, so decorate each class that defines one.
    """
    for name, method in (("_repr_html_", _repr_html), ("_repr_pretty_", _repr_pretty)):
        setattr(class_, name, method)
    return class_


def _repr_html(self: Any) -> str:
    display: Display = self._display()
    return display.html()


def _repr_pretty(self: Any, printer: Any, _is_cycle: bool) -> None:
    is_inside_another = len(printer.stack) > 1
    printer.text(_cut(repr(self), _MOST_IN_CELL) if is_inside_another else self._display().text())


def table_cells(columns: TableColumns, rows: Sequence[object]) -> list[list[str]]:
    """Return the text of each cell, by row."""
    return [[str(cell(row)) for cell in columns.values()] for row in rows]


def plain_table(headings: list[str], cells: list[list[str]]) -> str:
    """Return a table as lines whose columns are padded with blanks."""
    widths = [max(map(len, column)) for column in zip(headings, *cells, strict=True)]
    padded = [map(str.ljust, row, widths) for row in [headings, *cells]]
    return "\n".join(["  ".join(row).rstrip() for row in padded])


def _cut(text: str, most: int) -> str:
    if len(text) <= most:
        return text
    return f"{text[:most]} ... more characters, not shown: {len(text) - most:,}"


def _html_row(tag: str, cells: list[str]) -> str:
    inner = [f'<{tag} style="{_CELL_STYLE}">{_escaped(cell)}</{tag}>' for cell in cells]
    return f"<tr>{''.join(inner)}</tr>"


def _escaped(text: str) -> str:
    from html import escape

    return escape(text)


def _printable(text: str) -> str:
    """A file's bytes that are not UTF-8 are held as surrogates, which a notebook cannot store."""
    return text.encode("utf-8", "replace").decode()
