"""How the results of `polyir.analyze` show themselves in a notebook."""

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


_LOOPS: TableColumns = {
    "line": lambda loop: loop.line,
    "loop": lambda loop: "  " * loop.depth + loop.name,
    "trips": lambda loop: answer_word(loop.trip_count),
    "parallel": lambda loop: "reduction" if loop.reduction else answer_word(loop.parallel),
    "distance": lambda loop: answer_word(loop.min_distance, "-"),
    "why": lambda loop: loop.reason,
}
_ACCESSES: TableColumns = {
    "line": lambda access: access.line,
    "access": lambda access: f"{'store' if access.writes else 'load'} {access.array}",
    "in bounds": lambda access: answer_word(access.in_bounds),
    "why": lambda access: access.reason,
}


def analysis_display(
    title: str, loops: list[LoopAnalysis], accesses: list[AccessAnalysis]
) -> Display:
    """Return a table of some loops, and one of some accesses."""
    return Display(title).table(_LOOPS, loops).table(_ACCESSES, accesses)


@displayed
class FunctionAnalyses(list["FunctionAnalysis"]):
    """A list that shows its first functions as tables."""

    def _display(self) -> Display:
        display = self[0]._display() if self else Display("No function has a body")
        for function in self[1:_MOST_FUNCTIONS]:
            display.extend(function._display())
        return display.left_out(len(self) - _MOST_FUNCTIONS, "functions")
