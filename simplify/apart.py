"""Runs the passes on some functions of a module in other processes, which send back text.

The output is that of one process. Whatever could depend on another function stays behind.
"""

from __future__ import annotations

from typing import NamedTuple

from polyir.analysis.loops.calls import call_groups
from polyir.ir.core import Op
from polyir.ir.editing.rewriter import Rewriter
from polyir.ir.nesting import scope_of, scopes_in
from polyir.ir.symbols import defined_functions
from polyir.ir.traits import SYMBOL_TABLE
from polyir.simplify.dedup_functions import with_possible_twins
from polyir.simplify.options import Options
from polyir.simplify.pipeline import PASSES, op_counts, run_verified
from polyir.simplify.remarks import Report, in_text_order, joined_reports
from polyir.text.aliases import HOLE
from polyir.text.printer import PrintedOp, print_apart, print_file


class Finished(NamedTuple):
    """The text of each function that has changed, by its place; and what the counts gained."""

    texts: dict[int, PrintedOp]
    report: Report
    gains: dict[str, int]


def separable_groups(root: Op, names: list[str]) -> list[list[int]]:
    """Return the groups of places in `defined_functions` that can be optimised apart."""
    rows, functions = [PASSES[name] for name in names], defined_functions(root)
    if HOLE in root.source.text or any(row.takes_module for row in rows):
        return []
    staying = {f for f in functions if not _stands_in_modules(f)}
    staying.update(with_possible_twins(functions) if any(row.takes_file for row in rows) else [])
    groups = call_groups(root)
    return [group for group in groups if staying.isdisjoint(functions[k] for k in group)]


def _stands_in_modules(op: Op) -> bool:
    while (owner := op.parent_op()) is not None and owner.has(SYMBOL_TABLE):
        op = owner
    return owner is None


def finish_apart(root: Op, share: list[int], names: list[str], options: Options) -> Finished | None:
    """Optimise some functions. Return None if that adds a global, whose name others could want."""
    everything = defined_functions(root)
    functions = [everything[place] for place in share]
    members, before = set(_members(functions)), op_counts(functions)
    scopes = [op for function in functions for op in scopes_in(function)]
    own = [name for name in names if not PASSES[name].takes_file]
    report = run_verified(root, own, options, None, scopes)
    added, rewriter = [op for op in _members(functions) if op not in members], Rewriter()
    for op in added:  # The next share of this process must not find it.
        rewriter.erase(op)
    if added:
        return None
    texts = {place: print_apart(everything[place]) for place in share if everything[place].changed}
    return Finished(texts, report, {k: n - before[k] for k, n in op_counts(functions).items()})


def _members(functions: list[Op]) -> list[Op]:
    tables = {scope_of(function) for function in functions}
    return [op for table in tables for block in table.blocks() for op in block.ops()]


def finish_rest(
    root: Op, done: list[tuple[list[int], Finished]], names: list[str], options: Options
) -> tuple[str, Report, dict[str, int]]:
    """Optimise what the others have left, and return the text, the report and the op counts."""
    functions = defined_functions(root)
    finished = {op for share, _ in done for place in share for op in scopes_in(functions[place])}
    scopes = [op for op in scopes_in(root) if op not in finished]
    reports = [run_verified(root, names, options, None, scopes)] + [each.report for _, each in done]
    counts = op_counts([root])
    counts = {key: n + sum([each.gains[key] for _, each in done]) for key, n in counts.items()}
    printed = {functions[place]: text for _, each in done for place, text in each.texts.items()}
    total = joined_reports(reports)
    report = Report(total.rewrites, in_text_order(total.remarks), in_text_order(total.warnings))
    return print_file(root, printed), report, counts
