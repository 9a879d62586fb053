"""`polyir estimate` predicts the cycles, the initiation intervals and the resources of a design."""

from __future__ import annotations

import argparse
import gc

from polyir.cli.common import (
    DONE,
    NO,
    PROGRAM,
    UNKNOWN,
    add_c_options,
    add_json,
    add_timeout,
    add_vitis_settings,
    read_module,
    to_json,
    write_output,
)
from polyir.cli.tables import print_table
from polyir.estimation.estimator import ESTIMATE_SECONDS
from polyir.estimation.report import Estimate
from polyir.hls.estimating import estimate
from polyir.support.errors import UndecidedError
from polyir.support.files import image_format_of


def configure(parser: argparse.ArgumentParser, _name: str) -> None:
    """Add the arguments of `polyir estimate`."""
    parser.add_argument("file", metavar="FILE", help=PROGRAM)
    parser.add_argument("--top", metavar="NAME", help="the top function of the design")
    add_vitis_settings(parser)
    parser.add_argument(
        "--operators", metavar="FILE", help="a TOML file of latencies and costs that replace ours"
    )
    add_json(parser)
    parser.add_argument("--plot", metavar="FILE", help="draw a timeline in a .png or .svg file")
    add_c_options(parser)
    add_timeout(parser, "the time for the whole estimate", ESTIMATE_SECONDS)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    """Print the estimate. The status is 1 if the design deadlocks, and 3 if time runs out."""
    image_format = options.plot and image_format_of(options.plot)
    gc.disable()  # Little becomes garbage before we exit.
    try:
        found = estimate(
            read_module(options.file, options, options.top),
            top=options.top,
            clock=options.clock,
            unsafe_math=options.unsafe_math,
            operators=options.operators,
            timeout=options.timeout,
        )
    except UndecidedError as reason:
        record = {"verdict": "unknown", "message": str(reason)}
        print(to_json(record) if options.json else f"unknown\n{reason}")
        return UNKNOWN
    if options.json:
        print(to_json(found.as_dict()))
    else:
        _print(found)
    if image_format:
        write_output(options.plot, found.plot(image_format))
    return NO if found.deadlock else DONE


def _print(found: Estimate) -> None:
    for columns, rows in found._tables():
        print_table(columns, rows)
    for remark in found._remarks():
        print(remark)
    print(found)
