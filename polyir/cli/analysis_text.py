"""The tables that `polyir analyze` prints for one function."""

from __future__ import annotations

from collections import Counter
from typing import Any

from polyir.api.analysis_display import ACCESS_COLUMNS, LOOP_COLUMNS, answer_word
from polyir.cli.tables import TableColumns, print_table

Record = dict[str, Any]

_WITH_NOALIAS = "; with --noalias it is "


def _point(values: dict[str, int]) -> str:
    return " ".join([f"{name}={value}" for name, value in values.items()])


def _distance(ranges: list[tuple[int | None, int | None]]) -> str:
    parts = [
        str(low)
        if low == high and low is not None
        else f"{answer_word(low, '')}..{answer_word(high, '')}"
        for low, high in ranges
    ]
    return f"({', '.join(parts)})"


_ACCESS_DETAILS: TableColumns = {
    "runs": lambda access: answer_word(access["execution_count"]),
    "relation": lambda access: answer_word(access["relation"]),
}
_BANK_COLUMNS: TableColumns = {
    "line": lambda banks: banks["line"],
    "array": lambda banks: banks["array"],
    "unroll": lambda banks: _point(banks["unroll"]) or "-",
    "partition": lambda banks: banks["partition"],
    "conflict": lambda banks: answer_word(banks["conflict"]),
    "smallest": lambda banks: answer_word(banks["smallest"]),
    "why": lambda banks: banks["reason"],
}
_DEPENDENCE_COLUMNS: TableColumns = {
    "dependence": lambda dependence: dependence["kind"],
    "array": lambda dependence: dependence["array"],
    "lines": lambda dependence: f"{dependence['source_line']} -> {dependence['sink_line']}",
    "distance": lambda dependence: _distance(dependence["distance"]),
    "from": lambda dependence: _point(dependence["source"]),
    "to": lambda dependence: _point(dependence["sink"]),
}
_REORDERING_COLUMNS: TableColumns = {
    "lines": lambda reordering: ", ".join(map(str, reordering["lines"])),
    "change": lambda reordering: reordering["change"],
    "legal": lambda reordering: answer_word(reordering["legal"]),
    "why": lambda reordering: reordering["reason"],
}


def print_function(record: Record, details: bool) -> None:
    """Print a function's record. What several rows take for granted is said once, below them."""
    print(f"@{record['name']}")
    notes: dict[str, str] = {}
    _print_with_notes(LOOP_COLUMNS, record["loops"], notes)
    accesses = record["accesses"]
    unproved = [access for access in accesses if access["in_bounds"] is not True]
    if details:
        _print_with_notes(ACCESS_COLUMNS | _ACCESS_DETAILS, accesses, notes)
    else:
        _print_with_notes(ACCESS_COLUMNS, unproved, notes)
    print(f"{len(accesses) - len(unproved)} of {len(accesses)} accesses are proved in bounds\n")
    print_table(_BANK_COLUMNS, record["banks"])
    if details:
        print_table(_DEPENDENCE_COLUMNS, record["dependences"])
        print_table({"there may be more, as": str}, record["doubts"])
        print_table(_REORDERING_COLUMNS, record["reorderings"])


def _print_with_notes(columns: TableColumns, rows: list[Record], notes: dict[str, str]) -> None:
    """Print a table in which a mark such as `[1]` stands for each proviso that rows share."""
    provisos = [_proviso(row) for row in rows]
    shared = [each for each, count in Counter(provisos).items() if each and count > 1]
    for each in shared:
        notes[each] = f"[{len(notes) + 1}]"
    marked = [
        {**row, "reason": _marked(row, each, notes[each])} if each in notes else row
        for row, each in zip(rows, provisos, strict=True)
    ]
    print_table(columns, marked)
    if shared:
        print(*[f"{notes[each]} {each}" for each in shared], sep="\n", end="\n\n")


def _proviso(row: Record) -> str:
    """Return an access's precondition, or the overlap that leaves a loop in doubt, or nothing."""
    if row.get("precondition"):
        return f"in bounds only if {row['precondition']}"
    before, hint, _ = row["reason"].partition(_WITH_NOALIAS)
    return str(before.rpartition("; ")[2]) if hint else ""


def _marked(row: Record, proviso: str, mark: str) -> str:
    return f"{row['reason'].replace(proviso + '; ', '', 1)} {mark}"
