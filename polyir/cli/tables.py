"""Tables: wrapped to a terminal's width, and plain columns anywhere else."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from typing import Any

# Each heading has the function that gives a row's cell in that column.
TableColumns = dict[str, Callable[[Any], object]]


def print_table(columns: TableColumns, rows: Sequence[object]) -> None:
    """Print a table and a blank line, or nothing if there are no rows."""
    if not rows:
        return
    headings = list(columns)
    cells = [[str(cell(row)) for cell in columns.values()] for row in rows]
    if sys.stdout.isatty():
        from rich import box
        from rich.console import Console
        from rich.table import Table

        table = Table(*headings, box=box.SIMPLE_HEAD, show_edge=False)
        for row in cells:
            table.add_row(*row)
        Console(markup=False, highlight=False, emoji=False).print(table)
    else:
        widths = [max(map(len, column)) for column in zip(headings, *cells, strict=True)]
        for line in [headings, *cells]:
            print("  ".join([cell.ljust(n) for cell, n in zip(line, widths, strict=True)]).rstrip())
    print()
