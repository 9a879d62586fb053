"""`polyir check` runs two programs on the same inputs, and compares the results."""

from __future__ import annotations

import argparse

from polyir.api.module import check
from polyir.cli.arguments import add_inputs, read_arguments
from polyir.cli.common import (
    NO,
    PROGRAM,
    UNKNOWN,
    YES,
    add_c_options,
    add_count,
    add_json,
    add_promises,
    add_steps,
    add_switch,
    add_timeout,
    add_top,
    add_workers,
    read_module,
    section,
    to_json,
)
from polyir.execute.budgets import CHECK_STEPS


def configure(parser: argparse.ArgumentParser, _name: str) -> None:
    """Add the arguments of `polyir check`."""
    parser.add_argument("first", metavar="A", help=f"the original: {PROGRAM}")
    parser.add_argument("second", metavar="B", help="the rewritten one")
    add_switch(parser, "--no-proof", "only run the programs, and try no short proof first")
    add_json(parser)
    inputs = section(parser, "the inputs")
    add_inputs(inputs, "run the top function on these, and on no made-up inputs")
    inputs.add_argument(
        "--seed", type=int, default=0, metavar="N", help="picks the inputs (default: 0)"
    )
    add_count(inputs, "--trials", 200, "the most inputs to try on one function")
    add_promises(parser)
    add_top(parser)
    add_c_options(parser)
    add_steps(
        parser,
        CHECK_STEPS,
        "ops to run for one function, over all its inputs (default: a few seconds' worth)",
    )
    add_timeout(parser, "the solver's time for one function; --max-steps bounds its runs")
    add_workers(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    """Print the verdict, and return its exit status."""
    report = check(
        read_module(options.first, options),
        read_module(options.second, options),
        noalias=options.noalias,
        assume=options.assume,
        top=options.top,
        seed=options.seed,
        trials=options.trials,
        max_steps=options.max_steps,
        engine=options.engine,
        inputs=None if options.inputs is None else read_arguments(options.inputs),
        timeout=options.timeout,
        jobs=options.jobs,
        scheduler=options.scheduler,
        prove=not options.no_proof,
    )
    print(to_json(report._asdict()) if options.json else f"{report.verdict}\n{report}")
    return {"same": YES, "different": NO, "unknown": UNKNOWN}[report.verdict]
