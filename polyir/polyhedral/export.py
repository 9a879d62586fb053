"""A function's model as unions in isl's notation. It runs in isl's worker."""

from __future__ import annotations

import re
from typing import Any

from polyir.affine.notation.lexer import KEYWORDS
from polyir.analysis.values.loop_view import user_name
from polyir.ir.core import describe_op, line_of
from polyir.ir.symbols import top_level_ops
from polyir.polyhedral.dataflow import IN, OUT, PARAMETERS, Dataflow, IslSpaces, time_of
from polyir.polyhedral.errors import NotModelledError
from polyir.polyhedral.extraction import Extractor
from polyir.polyhedral.integers import Integers
from polyir.polyhedral.modules import module_in_worker
from polyir.polyhedral.program import Array, CellAccess, Program, Severity, arrays_that_may_overlap
from polyir.support.errors import LimitError, UndecidedError
from polyir.support.names import NameTable


def model_function(
    texts: list[tuple[str, str | None]], name: str, noalias: bool
) -> dict[str, Any] | None:
    """Return the parts of a function's model, or its `refusal`; or None, to ask for the text."""
    root = module_in_worker(*texts[0])
    if root is None:
        return None
    try:
        integers = Integers()
        program = Extractor(root, top_level_ops(root)[name], integers, {}, False).extract()
        spaces = IslSpaces(integers)
        _require_exact(program, spaces, noalias)
        return _Exporter(program, spaces).parts()
    except (NotModelledError, LimitError, UndecidedError) as error:
        return {"refusal": str(error)}


def _require_exact(program: Program, spaces: IslSpaces, noalias: bool) -> None:
    for op in program.irregular.values():
        raise NotModelledError(f"the subscripts of {describe_op(op)} depend on data")
    for hazard in program.hazards:
        if hazard.severity is Severity.UNMODELLED:
            where = spaces.points(hazard.condition, hazard.scope.dims)
            if not where.intersect(spaces.domain(hazard.scope)).is_empty():
                raise NotModelledError(f"{describe_op(hazard.op)} {hazard.cause}")
    if not noalias and (arrays := arrays_that_may_overlap([program], ())):
        names = ", ".join(arrays.values())
        raise NotModelledError(f"{names} may overlap; noalias=True promises that they do not")


class _Exporter:
    """Names the statements and the arrays. isl sees only generated names."""

    def __init__(self, program: Program, spaces: IslSpaces) -> None:
        self._program, self._spaces, self._flow = program, spaces, Dataflow(spaces)
        self._table, self._spellings = NameTable(KEYWORDS), list[str]()
        self._symbols = [self._token(name) for name in spaces.integers.names.values()]
        self._tuples: dict[CellAccess | Array, str] = {}
        self._counters: dict[tuple[int, str], str] = {}
        self._accesses = sorted(program.accesses, key=lambda access: access.position)
        for array in dict.fromkeys([access.array for access in self._accesses]):
            name = user_name(array.name.removeprefix("@"))
            self._tuples[array] = self._token(name.replace("%", "_"))  # No tuple's name has that.
        for number, access in enumerate(self._accesses):
            self._tuples[access] = self._token(f"S{number}")

    def _token(self, wish: str) -> str:
        self._spellings.append(self._table.fresh(user_name(wish)))
        return f"N{len(self._spellings) - 1}_"

    def _spelled(self, text: str) -> str:
        text = re.sub(r"(?<=\d)(?=N)", "*", text)  # isl writes a product with no sign.
        return re.sub(r"N(\d+)_", lambda token: self._spellings[int(token[1])], text)

    def _instances(self, access: CellAccess) -> Any:
        """Return the map from a statement's induction variables to its scope's dimensions."""
        scope = access.scope
        found = self._spaces.function(scope.counters, scope.dims)
        found = found.intersect_domain(self._spaces.domain(scope)).reverse()
        for key in enumerate(scope.names):
            if key not in self._counters:
                self._counters[key] = self._token(key[1])
            found = found.set_dim_name(IN, key[0], self._counters[key])
        return found.set_tuple_name(IN, self._tuples[access])

    def _text(self, parts: list[Any]) -> str:
        pieces: list[str] = []
        for part in [each for each in parts if not each.is_empty()]:
            for axis, token in enumerate(self._symbols):
                part = part.set_dim_name(PARAMETERS, axis, token)
            pieces.append(str(part.coalesce()).partition("{")[2].rpartition("}")[0].strip())
        text = "; ".join(pieces)
        used = [token for token in self._symbols if token in text]
        return self._spelled(f"[{', '.join(used)}] -> {{ {text} }}")

    def parts(self) -> dict[str, Any]:
        """Return the fields of a `PolyhedralModel`, with each union as its text."""
        instances = {access: self._instances(access) for access in self._accesses}
        depth = max([len(access.scope.loops) for access in instances], default=0)
        maps: dict[str, list[Any]] = {"reads": [], "writes": [], "order": [], "dataflow": []}
        statements: list[tuple[str, str, str, int, str]] = []
        for access, own in instances.items():
            kind = "read" if access.value is None else "write"
            name, array = self._tuples[access], self._tuples[access.array]
            cells = own.apply_range(self._flow.cells(access)).set_tuple_name(OUT, array)
            maps[f"{kind}s"].append(cells)
            time = self._spaces.function(time_of(access, depth), access.scope.dims)
            maps["order"].append(own.apply_range(time))
            for write, pairs in self._flow.sources(access).edges if kind == "read" else ():
                seen = own.apply_range(pairs).apply_range(instances[write].reverse())
                maps["dataflow"].append(seen.reverse())
            names = self._spelled(name), kind, self._spelled(array)
            statements.append((*names, line_of(access.op), self._text([own.domain()])))
        return {
            "statements": statements,
            "domain": self._text([own.domain() for own in instances.values()]),
            "assumptions": list(self._program.assumptions),
            **{key: self._text(parts) for key, parts in maps.items()},
        }
