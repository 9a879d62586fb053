"""Whether two modules, functions, ops or regions are the same but for their names."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from polyir.affine.arguments import new_solver
from polyir.affine.solve.solver import DEFAULT_TIMEOUT
from polyir.api.handles import Operation, RegionHandle, ValueHandle
from polyir.api.module import Module
from polyir.compare.structure.classes import (
    UNDECIDED,
    Classes,
    Node,
    fingerprint_of,
    first_difference,
)
from polyir.ir import core
from polyir.ir.symbols import contents_of
from polyir.support.display import Display, displayed
from polyir.support.errors import ArgumentTypeError, ArgumentValueError
from polyir.support.runtime import bulk_work

Comparable = Module | Operation | RegionHandle


class Place(NamedTuple):
    """A line of a file, with the text that starts at the column."""

    filename: str
    line: int
    column: int
    text: str

    def __str__(self) -> str:
        return f"{self.filename}:{self.line}:{self.column}: {self.text}"


@displayed
class Equivalence(NamedTuple):
    """The answer of `equivalent`, which is true if they are, or has the first difference."""

    equivalent: bool
    reason: str = ""
    first: Place | None = None
    second: Place | None = None

    @property
    def verdict(self) -> str:
        """Return "equivalent" or "different"; or "unknown" if a set was too hard to compare."""
        return "equivalent" if self else "unknown" if self.reason == UNDECIDED else "different"

    def __bool__(self) -> bool:
        return self.equivalent

    def __str__(self) -> str:
        return (
            "equivalent" if self else f"{self.verdict}: {self.reason}\n{self.first}\n{self.second}"
        )

    def _display(self) -> Display:
        verdict, _, difference = str(self).partition(": ")
        return Display(verdict).code(difference)


def equivalent(
    first: Comparable,
    second: Comparable,
    *,
    strict: bool = False,
    mapping: Mapping[ValueHandle, ValueHandle] | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> Equivalence:
    """Compare ops, types, attributes and use-def structure, following symbols.

    Commuted operands, and maps and sets that mean the same, are equal unless `strict`. A value
    that is defined outside must be the same in both, or be paired by `mapping`. The solver has
    `timeout` seconds for one map or set; an answer that it leaves open is false too.
    """
    paired = {ours._target: theirs._target for ours, theirs in (mapping or {}).items()}
    seconds = new_solver(timeout).timeout
    # Most hard sets are spelled alike in both, and need no solver.
    for is_quick in (True, False):
        answer = _compared(Classes(bool(strict), True, seconds, is_quick), first, second, paired)
        if answer.reason != UNDECIDED:
            break
    return answer


def _compared(
    classes: Classes, first: Comparable, second: Comparable, paired: dict[core.Value, core.Value]
) -> Equivalence:
    with bulk_work():
        classes.paired = paired
        start = _add(classes, first)
        classes.paired = {}
        nodes = start, _add(classes, second)
        classes.settle()
    if nodes[0].group == nodes[1].group:
        return Equivalence(True)
    one, other, reason = first_difference(*nodes)
    return Equivalence(False, reason, _place(one), _place(other))


def fingerprint(subject: Comparable, *, strict: bool = False) -> str:
    """Return a hash that equivalent things share, in any run of one version of polyir."""
    with bulk_work():
        classes = Classes(bool(strict), False)
        node = _add(classes, subject)
        classes.settle()
    return fingerprint_of(node)


def _add(classes: Classes, subject: Comparable) -> Node:
    if isinstance(subject, Module):
        return classes.add(*contents_of(subject._root))
    if isinstance(subject, RegionHandle):
        return classes.add(subject._target.parent, (subject._target,))
    if not isinstance(subject, Operation):
        raise ArgumentTypeError(
            f"expected a Module, an Operation or a Region, not {type(subject).__name__}"
        )
    if subject._target.erased:
        raise ArgumentValueError(f"{subject} has been erased")
    return classes.add(subject._target)


def _place(op: core.Op) -> Place:
    location = op.location()
    text = location.source.text[location.offset : location.offset + 100]
    return Place(*location.place(), text.partition("\n")[0].strip())
