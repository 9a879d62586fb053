"""`polyir analyze` reports the dependences, bounds and bank conflicts of loops."""

from __future__ import annotations

import argparse
import sys
from typing import Any

from polyir.analysis.values.loop_view import user_name
from polyir.api.analysis import AccessAnalysis, FunctionAnalysis, LoopAnalysis
from polyir.api.module import analyze
from polyir.cli.common import (
    DONE,
    NO,
    PROGRAM,
    add_c_options,
    add_promises,
    add_switch,
    add_timeout,
    add_top,
    positive_integer,
    read_module,
    to_json,
)
from polyir.cli.tables import TableColumns, print_table
from polyir.support.errors import UsageError

Record = dict[str, Any]


def configure(parser: argparse.ArgumentParser, _name: str) -> None:
    """Add the arguments of `polyir analyze`."""
    parser.add_argument("file", metavar="FILE", help=PROGRAM)
    add_promises(parser)
    add_top(parser)
    add_c_options(parser)
    add_switch(
        parser,
        "--details",
        "add domains, counts, every dependence, and which reorderings are legal",
    )
    parser.add_argument(
        "--unroll",
        action="append",
        default=[],
        metavar="[LOOP=]N",
        help="the unroll factor of the innermost loops, or of one by name or line; 0 is fully",
    )
    parser.add_argument(
        "--ports",
        type=positive_integer,
        metavar="N",
        help="the ports of one memory bank (default: 2)",
    )
    parser.add_argument(
        "--partition",
        action="append",
        default=[],
        metavar="[ARRAY=]P",
        help="none, cyclic:N, block:N or complete, for the last axis; or one for each axis",
    )
    add_switch(parser, "--json", "report as one line of JSON")
    add_timeout(parser, "the solver's time for one loop or access")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    """Print the analysis of each function, and return NO if an access is out of bounds."""
    module = read_module(options.file, options)
    for warning in module.warnings:
        print(warning, file=sys.stderr)
    functions = analyze(
        module,
        noalias=options.noalias,
        assume=options.assume,
        timeout=options.timeout,
        top=options.top,
    )
    unroll, partition = _settings(options, functions)
    records = [_function(function, unroll, partition, options) for function in functions]
    if options.json:
        print(to_json({"functions": records}))
    else:
        for record in records:
            _show(record, options.details)
    verdicts = [access["in_bounds"] for record in records for access in record["accesses"]]
    return NO if False in verdicts else DONE


def _settings(
    options: argparse.Namespace, functions: list[FunctionAnalysis]
) -> tuple[dict[str, int], dict[str, str]]:
    """Return the unroll factors and the partitions by name, after checking the names."""
    unroll, partition = _by_name(options.unroll), _by_name(options.partition)
    for factor in unroll.values():
        if not factor.isdecimal():
            raise UsageError(f"--unroll takes a whole number, not '{factor}'")
    loops, arrays = set[str](), set[str]()
    for function in functions:
        for loop in function.loops:
            loops |= {loop.name, user_name(loop._loop.value.name), str(loop.line)}
        arrays |= {user_name(each.root.name.lstrip("@")) for each in function._nest.accesses}
    for given, known, noun in ((unroll, loops, "loop"), (partition, arrays, "array")):
        for name in given:
            if name and name not in known and user_name(name.lstrip("@")) not in known:
                raise UsageError(f"no {noun} is called '{name}'")
    return {name: int(factor) for name, factor in unroll.items()}, partition


def _by_name(settings: list[str]) -> dict[str, str]:
    """Split each `NAME=VALUE`. A bare value has the empty name."""
    return {name: value for name, _, value in [each.rpartition("=") for each in settings]}


def _plain(value: Any) -> Any:
    return value if value is None or isinstance(value, int) else str(value)


def _function(
    function: FunctionAnalysis,
    unroll: dict[str, int],
    partition: dict[str, str],
    options: argparse.Namespace,
) -> Record:
    banks = []
    if unroll or partition or options.ports or function._has_bank_directives():
        banks = function.banks(unroll=unroll, ports=options.ports or 2, partition=partition)
    record = {
        "name": function.name,
        "loops": [_loop(loop) for loop in function.loops],
        "accesses": [_access(access, options.details) for access in function.accesses],
        "banks": [{**b._asdict(), "witness": b.witness and b.witness._asdict()} for b in banks],
    }
    if options.details:
        record["dependences"] = [each._asdict() for each in function.dependences]
        record["doubts"] = function.doubts
        record["reorderings"] = _reorderings(function)
    return record


def _loop(loop: LoopAnalysis) -> Record:
    plain = ("line", "name", "depth", "parallel", "reduction", "min_distance", "reason")
    dependence = loop.dependence and loop.dependence._asdict()
    return {
        **{key: getattr(loop, key) for key in plain},
        "trip_count": _plain(loop.trip_count),
        "dependence": dependence,
    }


def _access(access: AccessAnalysis, details: bool) -> Record:
    plain = ("line", "array", "writes", "in_bounds", "witness", "reason")
    texts = ["precondition"]
    if details:
        texts += ["domain", "relation", "execution_count"]
    return {
        **{key: getattr(access, key) for key in plain},
        **{key: _plain(getattr(access, key)) for key in texts},
    }


def _reorderings(function: FunctionAnalysis) -> list[Record]:
    """Return the legality of reordering each loop with the first loop inside it."""
    found: list[Record] = []
    for outer, inner in zip(function.loops, function.loops[1:], strict=False):
        if inner.depth == outer.depth + 1:
            answers = {
                "interchange": function.can_interchange(outer, inner),
                "tile": function.can_tile(outer, inner),
                "unroll-and-jam by 2": function.can_unroll_and_jam(outer, 2),
            }
            lines = [outer.line, inner.line]
            found += [
                {"change": change, "lines": lines, "legal": answer.legal, "reason": answer.reason}
                for change, answer in answers.items()
            ]
    return found


def _word(answer: Any, otherwise: str = "unknown") -> str:
    if isinstance(answer, bool):
        return "yes" if answer else "no"
    return otherwise if answer is None else str(answer)


def _point(values: dict[str, int]) -> str:
    return " ".join([f"{name}={value}" for name, value in values.items()])


def _distance(ranges: list[tuple[int | None, int | None]]) -> str:
    parts = [
        str(low) if low == high and low is not None else f"{_word(low, '')}..{_word(high, '')}"
        for low, high in ranges
    ]
    return f"({', '.join(parts)})"


_LOOP_COLUMNS: TableColumns = {
    "line": lambda loop: loop["line"],
    "loop": lambda loop: "  " * loop["depth"] + loop["name"],
    "trips": lambda loop: _word(loop["trip_count"]),
    "parallel": lambda loop: "reduction" if loop["reduction"] else _word(loop["parallel"]),
    "distance": lambda loop: _word(loop["min_distance"], "-"),
    "why": lambda loop: loop["reason"],
}
_ACCESS_COLUMNS: TableColumns = {
    "line": lambda access: access["line"],
    "access": lambda access: f"{'store' if access['writes'] else 'load'} {access['array']}",
    "in bounds": lambda access: _word(access["in_bounds"]),
    "why": lambda access: access["reason"],
}
_ACCESS_DETAILS: TableColumns = {
    "runs": lambda access: _word(access["execution_count"]),
    "relation": lambda access: _word(access["relation"]),
}
_BANK_COLUMNS: TableColumns = {
    "line": lambda banks: banks["line"],
    "array": lambda banks: banks["array"],
    "unroll": lambda banks: _point(banks["unroll"]) or "-",
    "partition": lambda banks: banks["partition"],
    "conflict": lambda banks: _word(banks["conflict"]),
    "smallest": lambda banks: _word(banks["smallest"]),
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
    "legal": lambda reordering: _word(reordering["legal"]),
    "why": lambda reordering: reordering["reason"],
}


def _show(record: Record, details: bool) -> None:
    print(f"@{record['name']}")
    print_table(_LOOP_COLUMNS, record["loops"])
    accesses = record["accesses"]
    unproved = [access for access in accesses if access["in_bounds"] is not True]
    if details:
        print_table(_ACCESS_COLUMNS | _ACCESS_DETAILS, accesses)
    else:
        print_table(_ACCESS_COLUMNS, unproved)
    print(f"{len(accesses) - len(unproved)} of {len(accesses)} accesses are proved in bounds\n")
    print_table(_BANK_COLUMNS, record["banks"])
    if details:
        print_table(_DEPENDENCE_COLUMNS, record["dependences"])
        print_table({"there may be more, as": str}, record["doubts"])
        print_table(_REORDERING_COLUMNS, record["reorderings"])
