"""`polyir analyze` reports the dependences, bounds and bank conflicts of loops."""

from __future__ import annotations

import argparse
import sys
from functools import partial
from typing import Any

from polyir.analysis.loops.calls import call_groups
from polyir.analysis.loops.trip_formulas import trip_text
from polyir.analysis.values.loop_view import user_name
from polyir.api.analysis import AccessAnalysis, FunctionAnalysis, LoopAnalysis, analyze_functions
from polyir.api.module import Module
from polyir.cli.analysis_text import Record, print_function
from polyir.cli.common import (
    DONE,
    NO,
    PROGRAM,
    add_c_options,
    add_json,
    add_promises,
    add_switch,
    add_timeout,
    add_top,
    add_workers,
    positive_integer,
    read_module,
    to_json,
)
from polyir.ir.core import Op
from polyir.ir.symbols import defined_functions
from polyir.support.errors import UsageError
from polyir.support.progress import tracked
from polyir.support.runtime import bulk_work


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
    add_json(parser)
    add_timeout(parser, "the time for all the work on one loop or access")
    add_workers(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    """Print the analysis of each function, and return NO if an access is out of bounds."""
    module = read_module(options.file, options)
    for warning in module.warnings:
        print(warning, file=sys.stderr)
    if options.jobs == 1 and options.scheduler is None:
        records = _records(module._printed_root(), options)
    else:
        records = _spread_records(module, options)
    if options.json:
        print(to_json({"functions": records}))
    else:
        for record in records:
            print_function(record, options.details)
    verdicts = [access["in_bounds"] for record in records for access in record["accesses"]]
    return NO if False in verdicts else DONE


def _analyses(
    root: Op, options: argparse.Namespace, chosen: list[Op] | None = None
) -> list[FunctionAnalysis]:
    top = None if options.top is None else options.top.removeprefix("@")
    assume = tuple(options.assume)
    return analyze_functions(root, options.noalias, assume, options.timeout, top, chosen)


def _records(root: Op, options: argparse.Namespace, chosen: list[Op] | None = None) -> list[Record]:
    """Return the record of each function, or of the chosen ones."""
    with bulk_work():
        functions = _analyses(root, options, chosen)
        if chosen is None:
            _check_names(options, functions)
        unroll, partition = _settings(options)
        return [
            _function(each, unroll, partition, options) for each in tracked(functions, "functions")
        ]


def _spread_records(module: Module, options: argparse.Namespace) -> list[Record]:
    """Functions that calls connect stay in one process, so that each gets the same answers."""
    from polyir.cli.sharing import in_shares

    root = module._printed_root()
    groups = call_groups(root)
    if options.scheduler is None and len(groups) < 2:
        return _records(root, options)
    is_named = any([*_by_name(options.unroll), *_by_name(options.partition)])
    _check_names(options, _analyses(root, options, None if is_named else []))
    work, records = partial(_share_records, options), dict[int, Record]()
    for share, found in in_shares(work, module, groups, options.jobs, options.scheduler):
        records.update(zip(share, found, strict=True))
    return [records[place] for place in sorted(records)]


def _share_records(options: argparse.Namespace, module: Module, share: list[int]) -> list[Record]:
    root = module._printed_root()
    functions = defined_functions(root)
    return _records(root, options, [functions[place] for place in share])


def _settings(options: argparse.Namespace) -> tuple[dict[str, int], dict[str, str]]:
    """Return the unroll factors and the partitions by name."""
    unroll = _by_name(options.unroll)
    for factor in unroll.values():
        if not factor.isdecimal():
            raise UsageError(f"--unroll takes a whole number, not '{factor}'")
    return {name: int(factor) for name, factor in unroll.items()}, _by_name(options.partition)


def _check_names(options: argparse.Namespace, functions: list[FunctionAnalysis]) -> None:
    """Raise UsageError if `--unroll` or `--partition` names something that no function has."""
    unroll, partition = _settings(options)
    loops, arrays = set[str](), set[str]()
    for function in functions if unroll or partition else ():
        for loop in function.loops:
            loops |= {loop.name, user_name(loop._loop.value.name), str(loop.line)}
        arrays |= {user_name(each.root.name.lstrip("@")) for each in function._nest.accesses}
    for given, known, noun in ((unroll, loops, "loop"), (partition, arrays, "array")):
        for name in given:
            if name and name not in known and user_name(name.lstrip("@")) not in known:
                raise UsageError(f"no {noun} is called '{name}'")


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
        "loops": [_loop(loop) for loop in tracked(function.loops, "loops")],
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
    trips = loop._trips(trip_text)  # This comes first, as the dependences may use up the time.
    dependence = loop.dependence and loop.dependence._asdict()
    return {
        **{key: getattr(loop, key) for key in plain},
        "trip_count": trips,
        "dependence": dependence,
    }


def _access(access: AccessAnalysis, details: bool) -> Record:
    bounds = access._bounds
    record = {
        "line": access.line,
        "array": access.array,
        "writes": access.writes,
        "in_bounds": bounds.in_bounds,
        "witness": bounds.witness,
        "reason": bounds.reason,
        "precondition": _plain(bounds.precondition),
    }
    for key in ("domain", "relation", "execution_count") if details else ():
        record[key] = _plain(getattr(access, key))
    return record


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
