"""`polyir analyze`"""

from __future__ import annotations

import argparse
import sys
from typing import Any

from polyir.analysis.loops.nest import plain_name
from polyir.api.analysis import AccessAnalysis, FunctionAnalysis, LoopAnalysis
from polyir.api.module import analyze, parse
from polyir.cli.common import (
    DONE,
    NO,
    UsageError,
    add_promises,
    add_timeout,
    display_name,
    positive,
    read_text,
    to_json,
)
from polyir.cli.tables import print_table

Record = dict[str, Any]


def configure(parser: argparse.ArgumentParser, _name: str) -> None:
    parser.add_argument("file", metavar="FILE", help="MLIR text; - is standard input")
    add_promises(parser)
    parser.add_argument(
        "--details",
        action="store_true",
        help="add domains, counts, every dependence, and which reorderings are legal",
    )
    parser.add_argument(
        "--unroll",
        action="append",
        default=[],
        metavar="[LOOP=]N",
        help="for the innermost loops, or for one by name or line; 0 is fully",
    )
    parser.add_argument("--ports", type=positive, metavar="N", help="of a bank (default: 2)")
    parser.add_argument(
        "--partition",
        action="append",
        default=[],
        metavar="[ARRAY=]P",
        help="none, cyclic:N, block:N or complete, for the last axis; or one for each axis",
    )
    parser.add_argument("--json", action="store_true", help="report as one line of JSON")
    add_timeout(parser, "loop or access")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    module = parse(read_text(options.file), filename=display_name(options.file))
    for warning in module.warnings:
        print(warning, file=sys.stderr)
    functions = analyze(
        module, noalias=options.noalias, assume=options.assume, timeout=options.timeout
    )
    unroll, partition = _settings(options, functions)
    records = [_function(function, unroll, partition, options) for function in functions]
    if options.json:
        print(to_json({"functions": records}))
    for record in [] if options.json else records:
        _show(record)
    failed = any(
        access["in_bounds"] is False for record in records for access in record["accesses"]
    )
    return NO if failed else DONE


def _settings(
    options: argparse.Namespace, functions: list[FunctionAnalysis]
) -> tuple[dict[str, int], dict[str, str]]:
    unroll, partition = (
        {k: v for k, _, v in [e.rpartition("=") for e in each]}
        for each in (options.unroll, options.partition)
    )
    for factor in [text for text in unroll.values() if not text.isdecimal()]:
        raise UsageError(f"--unroll takes a whole number, not '{factor}'")
    loops = {
        n
        for f in functions
        for each in f.loops
        for n in (each.name, plain_name(each._loop.value.name), str(each.line))
    }
    arrays = {
        plain_name(each.root.name.lstrip("@")) for f in functions for each in f._nest.statements
    }
    for given, known, noun in ((unroll, loops, "loop"), (partition, arrays, "array")):
        for name in [
            n for n in given if n and n not in known and plain_name(n.lstrip("@")) not in known
        ]:
            raise UsageError(f"no {noun} is called '{name}'")
    return {name: int(factor) for name, factor in unroll.items()}, partition


def _plain(value: Any) -> Any:
    return value if value is None or isinstance(value, int) else str(value)


def _function(
    function: FunctionAnalysis,
    unroll: dict[str, int],
    partition: dict[str, str],
    options: argparse.Namespace,
) -> Record:
    is_asked = unroll or partition or options.ports or function._has_bank_directives()
    banks = (
        function.banks(unroll=unroll, ports=options.ports or 2, partition=partition)
        if is_asked
        else []
    )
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
    texts = ("precondition",) + ("domain", "relation", "execution_count") * details
    return {
        **{key: getattr(access, key) for key in plain},
        **{key: _plain(getattr(access, key)) for key in texts},
    }


def _reorderings(function: FunctionAnalysis) -> list[Record]:
    """Of each loop with the first one in it."""
    found: list[Record] = []
    for outer, inner in zip(function.loops, function.loops[1:], strict=False):
        if inner.depth == outer.depth + 1:
            answers = {
                "interchange": function.can_interchange(outer, inner),
                "tile": function.can_tile(outer, inner),
                "unroll-and-jam by 2": function.can_unroll_and_jam(outer, 2),
            }
            for change, answer in answers.items():
                found.append(
                    {
                        "change": change,
                        "lines": [outer.line, inner.line],
                        "legal": answer.legal,
                        "reason": answer.reason,
                    }
                )
    return found


def _word(answer: Any, otherwise: str = "unknown") -> str:
    return (
        otherwise
        if answer is None
        else "yes"
        if answer is True
        else "no"
        if answer is False
        else str(answer)
    )


def _show(record: Record) -> None:
    print(f"@{record['name']}")
    print_table(
        ("line", "loop", "trips", "parallel", "distance", "why"),
        [
            (
                e["line"],
                "  " * e["depth"] + e["name"],
                _word(e["trip_count"]),
                "reduction" if e["reduction"] else _word(e["parallel"]),
                _word(e["min_distance"], "-"),
                e["reason"],
            )
            for e in record["loops"]
        ],
    )
    details, accesses = "dependences" in record, record["accesses"]
    print_table(
        ("line", "access", "in bounds", "why") + ("runs", "relation") * details,
        [
            (
                e["line"],
                f"{'store' if e['writes'] else 'load'} {e['array']}",
                _word(e["in_bounds"]),
                e["reason"],
            )
            + ((_word(e["execution_count"]), _word(e["relation"])) if details else ())
            for e in accesses
            if details or e["in_bounds"] is not True
        ],
    )
    proved = sum(e["in_bounds"] is True for e in accesses)
    print(f"{proved} of {len(accesses)} accesses are proved in bounds\n")
    print_table(
        ("line", "array", "unroll", "partition", "conflict", "smallest", "why"),
        [
            (
                e["line"],
                e["array"],
                _point(e["unroll"]) or "-",
                e["partition"],
                _word(e["conflict"]),
                _word(e["smallest"]),
                e["reason"],
            )
            for e in record["banks"]
        ],
    )
    if details:
        _show_details(record)


def _point(values: dict[str, int]) -> str:
    return " ".join([f"{name}={value}" for name, value in values.items()])


def _show_details(record: Record) -> None:
    def span(low: int | None, high: int | None) -> str:
        return (
            str(low) if low == high and low is not None else f"{_word(low, '')}..{_word(high, '')}"
        )

    print_table(
        ("dependence", "array", "lines", "distance", "from", "to"),
        [
            (
                e["kind"],
                e["array"],
                f"{e['source_line']} -> {e['sink_line']}",
                f"({', '.join([span(*d) for d in e['distance']])})",
                _point(e["source"]),
                _point(e["sink"]),
            )
            for e in record["dependences"]
        ],
    )
    print_table(("there may be more, as",), [(doubt,) for doubt in record["doubts"]])
    print_table(
        ("lines", "change", "legal", "why"),
        [
            (str(e["lines"])[1:-1], e["change"], _word(e["legal"]), e["reason"])
            for e in record["reorderings"]
        ],
    )
