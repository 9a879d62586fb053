"""`polyir fuzz` tests passes, or another tool, on random programs."""

from __future__ import annotations

import argparse
import os
import shlex
import sys
from pathlib import Path

from polyir.api.module import parse
from polyir.cli.common import (
    DEFAULT_SECONDS,
    DONE,
    NO,
    UNKNOWN,
    Flags,
    add_engine,
    add_json,
    add_switch,
    add_timeout,
    add_workers,
    encode,
    positive_integer,
    positive_seconds,
    section,
    to_json,
    write_output,
)
from polyir.ir.syntax import count
from polyir.simplify.pipeline import PASSES
from polyir.support.errors import UsageError
from polyir.support.files import display_name, read_text
from polyir.support.progress import counting
from polyir.testing.fuzzing import DEFAULT_PROGRAMS, FuzzReport, fuzz, make_subject
from polyir.testing.targets import DEFAULT_TARGET, TARGETS, case_seed
from polyir.testing.trials import FAILURES, try_program


def configure(parser: argparse.ArgumentParser, _name: str) -> None:
    """Add the arguments of `polyir fuzz`."""
    parser.add_argument(
        "-o",
        "--output",
        metavar="OUT",
        help="where a failing program goes (default: fuzz-SEED-NUMBER.mlir)",
    )
    add_json(parser)
    _add_subjects(section(parser, "what to test"))
    _add_programs(section(parser, "the programs"))
    add_engine(parser)
    add_timeout(parser, "the time for one run of the command, or the solver's for one guard")
    add_workers(parser)
    parser.set_defaults(run=run)


def _add_subjects(flags: Flags) -> None:
    subject = flags.add_mutually_exclusive_group()
    subject.add_argument(
        "--passes", metavar="A,B", help=f"some of {', '.join(PASSES)} (default: all)"
    )
    subject.add_argument(
        "--command",
        dest="tool",
        metavar="COMMAND",
        help="another tool, which reads MLIR on standard input, and prints MLIR",
    )
    flags.add_argument(
        "--target",
        default=DEFAULT_TARGET,
        metavar="NAME",
        help=f"another part of polyir: {', '.join(TARGETS)} (default: {DEFAULT_TARGET})",
    )


def _add_programs(flags: Flags) -> None:
    flags.add_argument(
        "--seed", type=int, default=0, metavar="N", help="picks the programs (default: 0)"
    )
    flags.add_argument(
        "--programs",
        type=positive_integer,
        metavar="N",
        help=f"stop after N programs (default: {DEFAULT_PROGRAMS}, unless --seconds is given)",
    )
    flags.add_argument("--seconds", type=positive_seconds, metavar="S", help="stop after S seconds")
    flags.add_argument(
        "--corpus", metavar="DIR", help="mutate and splice the .mlir files under DIR instead"
    )
    flags.add_argument("--replay", metavar="FILE", help="try only this program")
    add_switch(flags, "--noalias", "never pass overlapping arrays")


def run(options: argparse.Namespace) -> int:
    """Fuzz or replay, write any failing program to a file, and return the exit status."""
    if options.replay is not None:
        return _replay(options)
    if options.output is not None:
        folder = os.path.dirname(options.output) or "."
        if os.path.isdir(options.output) or not os.path.isdir(folder):
            raise UsageError(f"-o must name a file in a folder that exists, not {options.output}")
    corpus = _read_corpus(options.corpus)
    total = options.programs or (None if options.seconds else DEFAULT_PROGRAMS)
    with counting("programs", total) as advance:
        report = fuzz(
            options.passes,
            command=options.tool,
            seed=options.seed,
            programs=options.programs,
            seconds=options.seconds,
            noalias=options.noalias,
            timeout=options.timeout,
            jobs=options.jobs,
            scheduler=options.scheduler,
            progress=advance,
            target=options.target,
            corpus=corpus,
            engine=options.engine,
        )
    failure, path, repeat = report.failure, "", ""
    if failure is not None:
        suffix = "mlir" if options.target == DEFAULT_TARGET else "txt"
        path = options.output or f"fuzz-{report.seed}-{failure.number}.{suffix}"
        repeat = _repeating_command(path, failure.number, options)
        try:
            write_output(path, encode(failure.program))
        except UsageError:
            sys.stderr.write(failure.program)  # It may have taken hours to find.
            raise
    if options.json:
        found = failure and {**failure._asdict(), "file": path, "repeat": repeat}
        print(to_json({"verdict": report._verdict(), **report._asdict(), "failure": found}))
    else:
        print("\n".join(_describe(report, path, repeat, options.target == DEFAULT_TARGET)))
    return NO if failure else UNKNOWN if report.unknown else DONE


def _read_corpus(folder: str | None) -> list[str] | None:
    if folder is None:
        return None
    if not os.path.isdir(folder):
        raise UsageError(f"--corpus must name a folder, not {folder}")
    paths = sorted(path for path in Path(folder).rglob("*.mlir") if path.is_file())
    if not paths:
        raise UsageError(f"there is no .mlir file under {folder}")
    return [read_text(str(path)) for path in paths]


def _repeating_command(path: str, number: int, options: argparse.Namespace) -> str:
    if options.target != DEFAULT_TARGET:
        seed = case_seed(options.seed, number)
        return f"polyir fuzz --target {options.target} --seed {seed} --programs 1"
    words = ["polyir", "fuzz", "--replay", path]
    words += ["--command", options.tool] if options.tool else ["--passes", options.passes or "all"]
    if options.corpus is not None:
        words += ["--corpus", options.corpus]
    if options.noalias:
        words.append("--noalias")
    if options.engine != "auto":
        words += ["--engine", options.engine]
    if options.timeout != DEFAULT_SECONDS:
        words += ["--timeout", str(options.timeout)]
    return shlex.join(words)


def _describe(report: FuzzReport, path: str, repeat: str, rewrites: bool) -> list[str]:
    failure = report.failure
    lines = [f"{report._verdict()}: {count(report.programs, 'program')} of seed {report.seed}"]
    if rewrites:
        lines[0] += f", {report.changed} changed, {len(report.unknown)} not compared"
    lines += [f"  {name} changed {number}" for name, number in report.changed_by.items()]
    lines += [f"program {k} was not compared: {why}" for k, why in [*report.unknown.items()][:3]]
    if failure:
        size = count(failure.program.count("\n"), "line")
        lines.append(f"program {failure.number}, {failure.kind}: {failure.message}")
        kept = f"shrunk to {size}" if rewrites else "described"
        lines += [f"{kept} in {path}; to repeat it:", f"  {repeat}"]
    return lines


def _replay(options: argparse.Namespace) -> int:
    if options.target != DEFAULT_TARGET:
        raise UsageError("--replay takes no --target: a case is repeated by its seed")
    subject = make_subject(options.passes, options.tool, options.noalias, options.timeout)
    subject = subject._replace(engine=options.engine)
    text = read_text(options.replay)
    if options.corpus is None:
        parse(text, filename=display_name(options.replay))
    else:  # It is judged as a mutant, which need not be valid.
        subject = subject._replace(corpus=(text,))
    outcome = try_program(text, subject)
    if options.json:
        print(to_json({"verdict": outcome.verdict, "message": outcome.message}))
    else:
        print(f"{outcome.verdict}: {outcome.message}".removesuffix(": "))
    return NO if outcome.verdict in FAILURES else UNKNOWN if outcome.verdict == "unknown" else DONE
