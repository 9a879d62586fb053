"""`polyir prove` shows that two programs are equal, for all data and all sizes."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from polyir.api.module import Module, parse
from polyir.api.proving import prove
from polyir.cli.common import (
    BAD_INPUT,
    NO,
    UNKNOWN,
    YES,
    add_c_options,
    add_json,
    add_promises,
    add_switch,
    add_timeout,
    add_top,
    add_workers,
    read_module,
    to_json,
)
from polyir.compare.proof.prover import PROOF_SECONDS, ProofReport
from polyir.support.errors import InternalError, ParseError, PolyirError, UsageError
from polyir.support.files import display_name, is_c_file, read_text
from polyir.support.progress import tracked
from polyir.support.spreading import spread

_ENDINGS = (".mlir", ".c", ".cpp")
_STATUS = {"proved": YES, "different": NO, "unknown": UNKNOWN}


class _FilePair(NamedTuple):
    """The paths of A and B, and what they hold. A cluster's workers may not see the files."""

    paths: tuple[str, str]
    programs: list[str | Module]


def configure(parser: argparse.ArgumentParser, _name: str) -> None:
    """Add the arguments of `polyir prove`."""
    parser.add_argument(
        "first", metavar="A", help="the original, in MLIR, C or C++, or a folder of them"
    )
    parser.add_argument("second", metavar="B", help="the rewritten one, or a folder of them")
    add_switch(parser, "--reassociate", "let sums and products of floats be regrouped")
    add_json(parser, " a pair")
    add_promises(parser)
    add_top(parser)
    add_c_options(parser)
    add_timeout(parser, "the time for the proof of one function", PROOF_SECONDS)
    add_workers(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    """Print each pair's verdict, and return the worst exit status."""
    if os.path.isdir(options.first) or os.path.isdir(options.second):
        return _run_folders(options)
    pair = _read((options.first, options.second), options)
    if options.scheduler is None:
        report = _proved(options, pair, options.jobs)
    else:
        (report,) = spread(partial(_proved, options), [pair], 1, options.scheduler)
    print(to_json(report._asdict()) if options.json else f"{report.verdict}\n{report}")
    return _STATUS[report.verdict]


def _run_folders(options: argparse.Namespace) -> int:
    folders, statuses = (options.first, options.second), {YES}
    names = _names_in(*folders)

    def pairs() -> Iterator[_FilePair | str]:
        for name in names:
            try:
                paths = os.path.join(folders[0], name), os.path.join(folders[1], name)
                yield _read(paths, options)
            except InternalError:
                raise
            except PolyirError as error:
                yield str(error) if isinstance(error, ParseError) else f"polyir: error: {error}"

    reports = spread(partial(_proved_or_refused, options), pairs(), options.jobs, options.scheduler)
    for name, report in zip(tracked(names, "pairs"), reports, strict=True):
        if isinstance(report, str):
            print(report, file=sys.stderr)
            if options.json:
                print(to_json({"file": name, "error": report}), flush=True)
            statuses.add(BAD_INPUT)
            continue
        indented = str(report).replace("\n", "\n  ")
        line = f"{report.verdict} {name}: {indented}"
        print(to_json({"file": name, **report._asdict()}) if options.json else line, flush=True)
        statuses.add(_STATUS[report.verdict])
    return min(statuses, key=(BAD_INPUT, NO, UNKNOWN, YES).index)


def _names_in(*folders: str) -> list[str]:
    """Return the programs in either folder, so that one without a twin is an error."""
    try:
        names = {name for each in folders for name in os.listdir(each) if name.endswith(_ENDINGS)}
    except OSError as error:
        raise UsageError(f"cannot list the folder {error.filename}: {error.strerror}") from None
    if not names:
        raise UsageError(f"there is no .mlir, .c or .cpp file in {' or '.join(folders)}")
    return sorted(names)


def _read(paths: tuple[str, str], options: argparse.Namespace) -> _FilePair:
    if paths == ("-", "-"):
        raise UsageError("only one of the two programs can come from standard input")
    return _FilePair(
        paths,
        [read_module(each, options) if is_c_file(each) else read_text(each) for each in paths],
    )


def _proved(options: argparse.Namespace, pair: _FilePair, jobs: int = 1) -> ProofReport:
    first, second = [
        parse(each, filename=display_name(path)) if isinstance(each, str) else each
        for path, each in zip(*pair, strict=True)
    ]
    return prove(
        first,
        second,
        noalias=options.noalias,
        assume=options.assume,
        top=options.top,
        timeout=options.timeout,
        reassociate=options.reassociate,
        jobs=jobs,
    )


def _proved_or_refused(options: argparse.Namespace, pair: _FilePair | str) -> ProofReport | str:
    """Return the message for a pair that cannot be taken, so that the others still are."""
    if isinstance(pair, str):
        return pair
    try:
        return _proved(options, pair)
    except InternalError:
        raise
    except ParseError as error:
        return str(error)
    except PolyirError as error:
        return f"{pair.paths[0]}: error: {error}"
