"""`polyir opt` runs passes over MLIR files."""

from __future__ import annotations

import argparse
import contextlib
import gc
import os
import sys
import time
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import polyir
from polyir.api.module import Module, optimize, parse, pass_names
from polyir.cli.common import (
    BAD_INPUT,
    DEFAULT_SECONDS,
    DONE,
    FAILED,
    NO,
    PROGRAM,
    UNKNOWN,
    add_c_options,
    add_count,
    add_promises,
    add_switch,
    add_timeout,
    add_top,
    add_vitis_settings,
    add_workers,
    encode,
    failure_message,
    read_module,
    refuse_c_target,
    section,
    to_json,
    write_output,
)
from polyir.ir.syntax import count
from polyir.simplify.options import Options
from polyir.simplify.pipeline import DEFAULT_PASSES, PASSES, op_counts
from polyir.simplify.remarks import Remark, Report
from polyir.simplify.schedule_options import TARGETS
from polyir.support.errors import InternalError, ParseError, PolyirError, UsageError
from polyir.support.files import display_name, is_c_file, read_text
from polyir.support.progress import tracked

if TYPE_CHECKING:
    from polyir.simplify.apart import Finished

_CHECK_STATUS = {"different": NO, "unknown": UNKNOWN}


class _InputFile(NamedTuple):
    """The text of a file, and what messages call the file. One of C is `imported` already."""

    text: str
    filename: str
    imported: Module | None = None

    def module(self) -> Module:
        """Return a new module with the file's program."""
        return (
            parse(self.text, filename=self.filename)
            if self.imported is None
            else self.imported.clone()
        )


class _FileError(NamedTuple):
    """Why a file has no result. The other files are still processed."""

    message: str
    status: int = BAD_INPUT


class _FileResult(NamedTuple):
    """The text of one file before and after the passes, and what to report of it."""

    text: str
    output: str
    remarks: list[Remark]
    warnings: list[Remark]
    stats: dict[str, Any]
    verdict: str = ""  # Only --check and --prove set it.
    check_message: str = ""


def _factor(text: str) -> float:
    with contextlib.suppress(ValueError):
        if float(text.removesuffix("x")) >= 1:
            return float(text.removesuffix("x"))
    raise argparse.ArgumentTypeError(f"'{text}' is not a factor of at least 1")


def configure(parser: argparse.ArgumentParser, _name: str) -> None:
    """Add the arguments of `polyir opt`."""
    parser.add_argument("files", nargs="+", metavar="FILE", help=PROGRAM)
    parser.add_argument(
        "-o",
        "--output",
        default="-",
        metavar="OUT",
        help="the file to write, or the folder for several files (default: standard output)",
    )
    parser.add_argument(
        "--passes",
        default=",".join(DEFAULT_PASSES),
        metavar="A,B",
        help=f"some of {', '.join(PASSES)}; or all; or '' to only verify (default: %(default)s)",
    )
    _add_reports(parser)
    add_promises(parser)
    add_top(parser)
    _add_pass_settings(parser)
    add_c_options(parser)
    purpose = "the solver's time for one guard; if given, also for one function's check or proof"
    add_timeout(parser, purpose)
    add_workers(parser)
    parser.set_defaults(run=run, timeout=None)  # Unless it is given, a proof has longer.


def _add_reports(parser: argparse.ArgumentParser) -> None:
    reports = section(parser, "reports")
    add_switch(reports, "--explain", "say why each rewrite was made, or was not")
    add_switch(reports, "--diff", "print a unified diff instead of the program")
    add_switch(reports, "--stats", "count guards and ops, before and after, and the rewrites")
    add_switch(reports, "--json", "report as one line of JSON a file, on standard error")
    checks = section(parser, "checking the result")
    add_switch(
        checks,
        "--check",
        "run the program before and after, and write it only if the results are the same",
    )
    add_switch(checks, "--prove", "write the program only if it is proved equal to the input")


def _add_pass_settings(parser: argparse.ArgumentParser) -> None:
    splitting = section(parser, "the pass split-loops")
    splitting.add_argument(
        "--max-growth",
        type=_factor,
        default=8,
        metavar="N",
        help="a function may become this many times as long (default: 8)",
    )
    add_switch(
        splitting,
        "--split-pipelined",
        "also restructure loops that have, or hold, a pipeline or flatten directive",
    )
    slp = section(parser, "the pass slp")
    add_count(slp, "--vector-bits", 256, "the widest store to make")
    slp.add_argument(
        "--lookahead",
        type=int,
        choices=range(17),
        default=5,
        metavar="N",
        help="how deep to look to match operands, up to 16 (default: 5)",
    )
    schedule = section(parser, "the pass schedule")
    schedule.add_argument(
        "--target", choices=TARGETS, default="hls", help="what to aim at (default: hls)"
    )
    for flag, default, what in (("--dsp", 220, "DSPs"), ("--bram", 280, "18 Kb block RAMs")):
        purpose = f"use at most so many {what} (default: {default})"
        schedule.add_argument(flag, type=int, default=default, metavar="N", help=purpose)
    add_vitis_settings(schedule)
    schedule.add_argument(
        "--plot", metavar="FILE", help="draw the designs tried, in a .png or .svg file"
    )


def run(options: argparse.Namespace) -> int:
    """Optimise, report on and write each file, and return the worst exit status."""
    if "schedule" not in pass_names(options.passes) or len(options.files) > 1:
        if options.plot is not None:
            raise UsageError("--plot needs the pass schedule, and one file")
    targets = _targets(options.files, options.output)
    refuse_c_target(options.output)
    if len(options.files) == 1:
        gc.disable()  # Nothing becomes garbage before we exit.
    statuses, printed = {DONE}, ""
    paths = tracked(options.files, "files")
    for path, target, outcome in zip(paths, targets, _outcomes(options), strict=True):
        if isinstance(outcome, _FileError):
            print(outcome.message, file=sys.stderr)
            statuses.add(outcome.status)
            continue
        _report(outcome, display_name(path), options)
        if outcome.verdict in _CHECK_STATUS:
            statuses.add(_CHECK_STATUS[outcome.verdict])
            continue
        if options.diff:
            from polyir.cli.diff import unified_diff

            diff = unified_diff(outcome.text, outcome.output, display_name(path))
            write_output("-", encode(diff))
        if target != "-":
            write_output(target, encode(outcome.output))
        elif not options.diff:
            printed = _after_separator(printed, outcome.output) if printed else outcome.output
            write_output("-", encode(printed))
    return min(statuses, key=(FAILED, BAD_INPUT, NO, UNKNOWN, DONE).index)


def _after_separator(previous: str, text: str) -> str:
    """Return `text` behind the marker of mlir-opt's --split-input-file, on a line of its own."""
    line_end = "" if previous.endswith("\n") else "\n"
    return line_end + "// -----\n" + text.removeprefix("\ufeff")


def _outcomes(options: argparse.Namespace) -> Iterator[_FileResult | _FileError]:
    """Process each file. This process reads them, since a cluster's workers may not see them."""
    work, inputs = partial(_process, options), map(partial(_read, options), options.files)
    jobs = min(options.jobs, len(options.files))
    if (jobs == 1 and options.scheduler is None) or _spreads_search(options):
        return map(work, inputs)
    from polyir.support.spreading import spread

    return spread(work, inputs, jobs, options.scheduler)


def _spreads_search(options: argparse.Namespace) -> bool:
    """The workers take the designs of one file, or else whole files."""
    return len(options.files) == 1 and "schedule" in pass_names(options.passes)


def _read(options: argparse.Namespace, path: str) -> _InputFile | _FileError:
    try:
        if is_c_file(path):
            module = read_module(path, options)
            return _InputFile(str(module), path, module)
        return _InputFile(read_text(path), display_name(path))
    except ParseError as error:
        return _FileError(str(error))
    except InternalError:
        raise
    except PolyirError as error:
        return _FileError(f"polyir: error: {error}")


def _process(
    options: argparse.Namespace, item: _InputFile | _FileError
) -> _FileResult | _FileError:
    if isinstance(item, _FileError):
        return item
    try:
        outcome = _optimize(item, options)
        is_compared = options.check or options.prove
        return _checked(outcome, item, options) if is_compared else outcome
    except ParseError as error:
        return _FileError(str(error))
    except Exception as error:
        if isinstance(error, PolyirError | MemoryError) and not isinstance(error, InternalError):
            raise
        return _FileError(f"{item.filename}: not written: {failure_message(error)}", FAILED)


def _checked(outcome: _FileResult, item: _InputFile, options: argparse.Namespace) -> _FileResult:
    if outcome.output == outcome.text:
        return outcome._replace(verdict="proved" if options.prove else "same")
    before, filename = item.module(), item.filename
    try:
        after = parse(outcome.output, filename=f"{filename} (optimised)")
    except ParseError as error:
        raise InternalError(f"polyir cannot read its output, by its own fault: {error}") from None
    if not gc.isenabled():
        gc.freeze()  # The collector need not look at the one file's modules.
    gc.enable()  # Running programs makes garbage.
    settings = {"noalias": options.noalias, "assume": options.assume, "top": options.top}
    settings["jobs"] = options.jobs if len(options.files) == 1 else 1
    if options.timeout is not None:
        settings["timeout"] = options.timeout
    if options.check:
        report = polyir.check(before, after, **settings)
        outcome = outcome._replace(verdict=report.verdict, check_message=report.message)
    if options.prove and outcome.verdict != "different":
        proof = polyir.prove(before, after, **settings)
        outcome = outcome._replace(verdict=proof.verdict, check_message=str(proof))
    return outcome


def _targets(paths: list[str], output: str) -> list[str]:
    if output.endswith(os.sep) and not os.path.isdir(output):
        raise UsageError(f"cannot write into {output}: there is no such folder")
    if output == "-" or (len(paths) == 1 and not os.path.isdir(output)):
        return [output] * len(paths)
    if not os.path.isdir(output):
        raise UsageError(f"with several files, -o must name a folder, but {output} is not one")
    names = [os.path.basename(path) for path in paths]
    names = [os.path.splitext(name)[0] + ".mlir" if is_c_file(name) else name for name in names]
    if "-" in paths or len(set(names)) < len(names):
        raise UsageError(f"to be written into {output}, each input needs a name of its own")
    return [os.path.join(output, name) for name in names]


def _optimize(item: _InputFile, options: argparse.Namespace) -> _FileResult:
    started = time.perf_counter()
    module = item.module()
    counted = options.stats or options.json
    before = op_counts([module._root]) if counted else {}
    is_shared = options.jobs > 1 and len(options.files) == 1 and item.imported is None
    shared = _optimize_in_shares(module, options) if is_shared and not options.top else None
    if shared is None:
        report = _optimize_whole(module, options)
        shared = str(module), report, op_counts([module._root]) if counted else {}
    output, report, after = shared
    stats: dict[str, Any] = {}
    if counted:
        stats = {key: {"before": before[key], "after": n} for key, n in after.items()}
        stats |= {"rewrites": report.rewrites, "seconds": round(time.perf_counter() - started, 3)}
    return _FileResult(item.text, output, report.remarks, module.warnings + report.warnings, stats)


def _optimize_in_shares(
    module: Module, options: argparse.Namespace
) -> tuple[str, Report, dict[str, int]] | None:
    """Return the text, the report and the op counts, unless there is too little to share."""
    from polyir.cli.sharing import in_shares
    from polyir.simplify.apart import finish_rest, separable_groups

    names = pass_names(options.passes)
    groups = separable_groups(module._root, names)
    if len(groups) < 2:
        return None
    chosen = Options(
        noalias=options.noalias,
        explain=options.explain,
        timeout=options.timeout or DEFAULT_SECONDS,
        max_growth=float(options.max_growth),
        split_pipelined=options.split_pipelined,
        vector_bits=options.vector_bits,
        lookahead=options.lookahead,
        assume=tuple(options.assume),
    )
    results = in_shares(partial(_finish_share, names, chosen), module, groups, options.jobs)
    done = [(share, finished) for share, finished in results if finished is not None]
    return finish_rest(module._root, done, names, chosen)


def _finish_share(
    names: list[str], options: Options, module: Module, share: list[int]
) -> Finished | None:
    from polyir.simplify.apart import finish_apart

    return finish_apart(module._root, share, names, options)


def _optimize_whole(module: Module, options: argparse.Namespace) -> Report:
    return optimize(
        module,
        options.passes,
        noalias=options.noalias,
        assume=options.assume,
        explain=options.explain,
        timeout=options.timeout or DEFAULT_SECONDS,
        max_growth=options.max_growth,
        split_pipelined=options.split_pipelined,
        vector_bits=options.vector_bits,
        lookahead=options.lookahead,
        top=options.top,
        target=options.target,
        dsp=options.dsp,
        bram=options.bram,
        clock=options.clock,
        unsafe_math=options.unsafe_math,
        plot=options.plot,
        jobs=options.jobs if _spreads_search(options) else 1,
        scheduler=options.scheduler if _spreads_search(options) else None,
    )


def _report(outcome: _FileResult, filename: str, options: argparse.Namespace) -> None:
    if options.json:
        report = {
            "file": filename,
            **outcome.stats,
            "remarks": [remark._asdict() for remark in outcome.remarks],
            "warnings": [remark._asdict() for remark in outcome.warnings],
        }
        if outcome.verdict:
            report |= {"check": outcome.verdict, "check_message": outcome.check_message}
        print(to_json(report), file=sys.stderr)
        return
    lines = [str(remark) for remark in outcome.warnings + outcome.remarks]
    if options.stats:
        stats = outcome.stats
        parts = [
            f"{key} {stats[key]['before']} -> {stats[key]['after']}" for key in ("guards", "ops")
        ]
        made = [f"{name} made {count(n, 'rewrite')}" for name, n in stats["rewrites"].items() if n]
        parts += made or ["no rewrites"]
        lines.append(f"{filename}: {', '.join(parts)}, in {stats['seconds']} s")
    if outcome.verdict in _CHECK_STATUS:
        lines.append(f"{filename}: not written: {outcome.check_message}")
    elif outcome.check_message:
        how = "proved" if options.prove else "checked"
        lines.append(f"{filename}: {how}: {outcome.check_message}")
    sys.stderr.write("".join([line + "\n" for line in lines]))
