"""Tables: wrapped to a terminal's width, and plain columns anywhere else."""

from __future__ import annotations

import sys
from collections.abc import Sequence

from polyir.support.display import TableColumns as TableColumns
from polyir.support.display import plain_table, table_cells


def print_table(columns: TableColumns, rows: Sequence[object]) -> None:
    """Print a table and a blank line, or nothing if there are no rows."""
    if not rows:
        return
    headings, cells = list(columns), table_cells(columns, rows)
    if sys.stdout.isatty():
        from rich import box
        from rich.console import Console
        from rich.table import Table

        table = Table(*headings, box=box.SIMPLE_HEAD, show_edge=False)
        for row in cells:
            table.add_row(*row)
        Console(markup=False, highlight=False, emoji=False).print(table)
    else:
        print(plain_table(headings, cells))
    print()
