"""A progress bar on standard error, for a terminal only."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress(label: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Show a progress bar during the block, and yield the function that advances it."""
    if not sys.stderr.isatty():
        yield lambda amount: None
        return
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        console.show_cursor()  # Ctrl-C ends the process at once, and would leave it hidden
        task = bar.add_task(label, total=total)
        yield lambda amount: bar.advance(task, amount)
