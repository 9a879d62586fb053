"""The polyhedral model of a function."""

from __future__ import annotations

from operator import attrgetter
from time import monotonic
from typing import Literal, NamedTuple

from polyir.affine.arguments import new_solver
from polyir.affine.solve.solver import DEFAULT_TIMEOUT
from polyir.affine.union import UnionRelation, UnionSet
from polyir.api.module import Program, _as_module
from polyir.ir.symbols import is_defined_function, is_private, top_level_ops
from polyir.polyhedral.errors import NotModelledError
from polyir.polyhedral.modules import SentModules
from polyir.support.display import Display, TableColumns, displayed
from polyir.support.errors import UnknownNameError

_JOB = "polyir.polyhedral.export:model_function"


class ModelStatement(NamedTuple):
    """One read or write of one element, with an instance for each iteration of its loops."""

    name: str
    kind: Literal["read", "write"]
    array: str
    line: int
    domain: UnionSet


_STATEMENT_COLUMNS: TableColumns = {name: attrgetter(name) for name in ModelStatement._fields}


@displayed
class PolyhedralModel(NamedTuple):
    """What a function reads and writes, and when.

    `reads` and `writes` map instances to elements. `order` maps them to times, which compare
    lexicographically. `dataflow` maps each write to the reads that see its value.
    """

    statements: list[ModelStatement]
    domain: UnionSet
    reads: UnionRelation
    writes: UnionRelation
    order: UnionRelation
    dataflow: UnionRelation
    assumptions: list[str]

    def _display(self) -> Display:
        display = Display("Polyhedral model").table(_STATEMENT_COLUMNS, self.statements)
        for name in ("reads", "writes", "order", "dataflow"):
            display.heading(name).code(getattr(self, name)._listing())
        return display.table({"assuming that": str}, self.assumptions)


def polyhedral_model(
    module: Program,
    function: str | None = None,
    *,
    noalias: bool = False,
    timeout: float = DEFAULT_TIMEOUT,
) -> PolyhedralModel:
    """Return the model of a function, with its callees inlined, or raise NotModelledError.

    `function` may be left out if only one is public. `noalias` is as for `optimize`.
    """
    program, deadline = (
        _as_module(module, "<input>", function),
        monotonic() + new_solver(timeout).timeout,
    )
    members = top_level_ops(program._printed_root())
    names = [name for name, op in members.items() if is_defined_function(op)]
    if function is None:
        chosen = [name for name in names if not is_private(members[name])] or names
    else:
        chosen = [name for name in names if name == "@" + str(function).removeprefix("@")]
    if len(chosen) != 1:
        raise UnknownNameError(
            f"name the function to model; there are {', '.join(names) or 'none'}"
        )
    parts = SentModules([program._cited_text()]).run(_JOB, (chosen[0], bool(noalias)), deadline)
    if "refusal" in parts:
        raise NotModelledError(f"{chosen[0]} has no polyhedral model: {parts['refusal']}")
    return PolyhedralModel(
        [
            ModelStatement(name, kind, array, line, UnionSet.parse(domain))
            for name, kind, array, line, domain in parts["statements"]
        ],
        UnionSet.parse(parts["domain"]),
        UnionRelation.parse(parts["reads"]),
        UnionRelation.parse(parts["writes"]),
        UnionRelation.parse(parts["order"]),
        UnionRelation.parse(parts["dataflow"]),
        parts["assumptions"],
    )
