"""What the passes did, and what they nearly did."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, NamedTuple

from polyir.support.display import Display, TableColumns, displayed


class Remark(NamedTuple):
    """One rewrite, near miss or warning, at its place in the text that was read.

    `witnesses` holds the points that the message cites: for each label, such as `"true"`,
    the values of the variables by their names.
    """

    kind: Literal["rewrite", "missed", "warning"]
    pass_name: str
    filename: str
    line: int
    column: int
    message: str
    witnesses: dict[str, dict[str, int]]

    def __str__(self) -> str:
        place = f"{self.filename}:{self.line}:{self.column}"
        if self.kind == "warning":
            return f"{place}: warning: {self.message}"
        headline, newline, drawing = self.message.partition("\n")
        return f"{place}: remark: {headline} [{self.pass_name}]{newline}{drawing}"


_REMARK_COLUMNS: TableColumns = {
    "line": lambda remark: remark.line,
    "pass": lambda remark: remark.pass_name,
    "kind": lambda remark: remark.kind,
    "message": lambda remark: remark.message,
}


@displayed
class Report(NamedTuple):
    """The outcome of `polyir.optimize`.

    `rewrites` counts the rewrites of each pass. `remarks` is empty unless they were asked for.
    """

    rewrites: dict[str, int]
    remarks: list[Remark]
    warnings: list[Remark]

    @property
    def changed(self) -> bool:
        """Whether any pass made a rewrite."""
        return any(self.rewrites.values())

    def _display(self) -> Display:
        made = [f"{name}: {number}" for name, number in self.rewrites.items() if number]
        display = Display(f"Rewrites by {', '.join(made)}" if made else "No rewrites")
        return display.table(_REMARK_COLUMNS, self.warnings + self.remarks)


def joined_reports(reports: list[Report]) -> Report:
    """Return one report with all that these say, in their order."""
    total = Report({}, [], [])
    for report in reports:
        total.rewrites.update({k: total.rewrites.get(k, 0) + n for k, n in report.rewrites.items()})
        total.remarks.extend(report.remarks)
        total.warnings.extend(report.warnings)
    return total


def in_text_order(remarks: Iterable[Remark]) -> list[Remark]:
    """Return the remarks by their places. Those at one place keep their order."""
    return sorted(remarks, key=lambda remark: (remark.line, remark.column))
