"""The tables of loops and accesses, which a notebook and `polyir analyze` both show."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from polyir.support.display import Display, TableColumns, displayed

if TYPE_CHECKING:
    from polyir.api.analysis import AccessAnalysis, FunctionAnalysis, LoopAnalysis

_MOST_FUNCTIONS = 10  # Showing a function is what analyses it.


def answer_word(answer: Any, otherwise: str = "unknown") -> str:
    """Return "yes" or "no" for a truth value, `otherwise` for None, and else the answer's text."""
    if isinstance(answer, bool):
        return "yes" if answer else "no"
    return otherwise if answer is None else str(answer)


# A row is a record of `polyir analyze --json`, or an object that is read as one.
LOOP_COLUMNS: TableColumns = {
    "line": lambda loop: loop["line"],
    "loop": lambda loop: "  " * loop["depth"] + loop["name"],
    "trips": lambda loop: answer_word(loop["trip_count"]),
    "parallel": lambda loop: "reduction" if loop["reduction"] else answer_word(loop["parallel"]),
    "distance": lambda loop: answer_word(loop["min_distance"], "-"),
    "why": lambda loop: loop["reason"],
}
ACCESS_COLUMNS: TableColumns = {
    "line": lambda access: access["line"],
    "access": lambda access: f"{'store' if access['writes'] else 'load'} {access['array']}",
    "in bounds": lambda access: answer_word(access["in_bounds"]),
    "why": lambda access: access["reason"],
}


class _AsRecord:
    """An analysis whose attributes are read as keys, and so are computed only if they are shown."""

    def __init__(self, analysis: object) -> None:
        self._analysis = analysis

    def __getitem__(self, key: str) -> Any:
        return getattr(self._analysis, key)


def analysis_display(
    title: str, loops: list[LoopAnalysis], accesses: list[AccessAnalysis]
) -> Display:
    """Return a table of some loops, and one of some accesses."""
    display = Display(title).table(LOOP_COLUMNS, [*map(_AsRecord, loops)])
    return display.table(ACCESS_COLUMNS, [*map(_AsRecord, accesses)])


@displayed
class FunctionAnalyses(list["FunctionAnalysis"]):
    """A list that shows its first functions as tables."""

    def _display(self) -> Display:
        display = self[0]._display() if self else Display("No function has a body")
        for function in self[1:_MOST_FUNCTIONS]:
            display.extend(function._display())
        return display.left_out(len(self) - _MOST_FUNCTIONS, "functions")
