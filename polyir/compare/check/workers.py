"""Runs the functions of two programs in other processes, with the outcomes that this one would get.

Only a function without global variables is sent, since nothing that ran before can affect it.
"""

from __future__ import annotations

from collections.abc import Generator
from contextlib import closing
from functools import partial
from typing import Any, Final

from polyir.compare.check.programs import CheckedProgram
from polyir.compare.check.runs import Findings, PairedRuns, Settings
from polyir.polyhedral.modules import SentModules, module_in_worker
from polyir.support.spreading import spread
from polyir.text.citations import cited_text

_BATCHES_A_JOB: Final = 4  # More would even out the load, but each has to look over both programs.
_BATCHES_A_CLUSTER: Final = 32


def findings_of(
    programs: tuple[CheckedProgram, CheckedProgram],
    names: list[str],
    settings: Settings,
    shares: int,
) -> Generator[Findings | None, None, None]:
    """Yield what the runs of each function show, in order; or None if it has to be run here.

    `shares` is as for `PairedRuns.share_time`. The caller must stop at the first difference.
    """
    texts = SentModules([cited_text(program.root) for program in programs]).whole()
    work = partial(_run_batch, texts, [each.skeleton() for each in programs], settings, shares)
    count = _BATCHES_A_JOB * settings.jobs if settings.scheduler is None else _BATCHES_A_CLUSTER
    size = -(-len(names) // count)
    batches = [names[start : start + size] for start in range(0, len(names), size)]
    with closing(
        spread(work, batches, min(settings.jobs, len(batches)), settings.scheduler)
    ) as done:
        for batch in done:
            yield from batch


def _run_batch(
    texts: list[tuple[str, Any]],
    skeletons: list[list[int]],
    settings: Settings,
    shares: int,
    names: list[str],
) -> list[Findings | None]:
    roots = filter(None, [module_in_worker(*each) for each in texts])
    first, second = [CheckedProgram(root, settings.engine) for root in roots]
    if [first.skeleton(), second.skeleton()] != skeletons:  # Text may leave out an empty `else`.
        return [None] * len(names)
    runs, found = PairedRuns(first, second, settings), list[Findings | None]()
    runs.share_time(shares)
    for name in names:
        found.append(findings := runs.findings(name))
        if findings.difference:
            break
    return found
