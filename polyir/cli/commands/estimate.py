"""`polyir estimate` predicts the cycles, the initiation intervals and the resources of a design."""

from __future__ import annotations

import argparse
import gc

from polyir.cli.common import (
    DONE,
    NO,
    PROGRAM,
    add_c_options,
    add_json,
    add_vitis_settings,
    read_module,
    to_json,
    write_output,
)
from polyir.cli.tables import TableColumns, print_table
from polyir.estimation.report import Estimate, number_text, range_text
from polyir.hls.estimating import estimate
from polyir.support.files import image_format_of

_LOOPS: TableColumns = {
    "loop": lambda loop: "  " * loop.level + loop.name,
    "function": lambda loop: loop.function,
    "line": lambda loop: loop.line,
    "trips": lambda loop: range_text(loop.trip_range),
    "II": lambda loop: loop.ii or ("?" if loop.dsp is None else "-"),
    "asked": lambda loop: loop.requested_ii or "-",
    "depth": lambda loop: loop.depth or ("?" if loop.dsp is None else "-"),
    "cycles": lambda loop: range_text(loop.cycle_range),
    "DSPs": lambda loop: number_text(loop.dsp),
}
_TASKS: TableColumns = {
    "task": lambda task: task.name,
    "region": lambda task: task.region,
    "line": lambda task: task.line,
    "cycles": lambda task: number_text(task.cycles),
    "start": lambda task: number_text(task.start),
    "end": lambda task: number_text(task.end),
    "": lambda task: "bottleneck" * task.is_bottleneck,
}
_STREAMS: TableColumns = {
    "stream": lambda stream: stream.name,
    "line": lambda stream: stream.line,
    "from": lambda stream: stream.writer or "-",
    "to": lambda stream: stream.reader or "-",
    "items": lambda stream: number_text(stream.written),
    "depth": lambda stream: number_text(stream.depth),
    "needs": lambda stream: number_text(stream.needed_depth),
}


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
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    """Print the estimate. The status is 1 if the design deadlocks."""
    image_format = options.plot and image_format_of(options.plot)
    gc.disable()  # Little becomes garbage before we exit.
    found = estimate(
        read_module(options.file, options, options.top),
        top=options.top,
        clock=options.clock,
        unsafe_math=options.unsafe_math,
        operators=options.operators,
    )
    if options.json:
        print(to_json(found.as_dict()))
    else:
        _print(found)
    if image_format:
        write_output(options.plot, found.plot(image_format))
    return NO if found.deadlock else DONE


def _print(found: Estimate) -> None:
    print_table(_LOOPS, found.loops)
    print_table(_TASKS, found.tasks)
    print_table(_STREAMS, found.streams)
    remarks = [
        f"line {loop.line}: II {limit.ii} in {loop.name}: {limit.reason}\n"
        f"  To lift it: {limit.remedy}"
        for loop in found.loops
        for limit in loop.limits
    ]
    for remark in dict.fromkeys([*remarks, *map(str, found.notes)]):
        print(remark)
    print(found)
