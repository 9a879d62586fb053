"""`polyir check`"""

from __future__ import annotations

import argparse

from polyir.api.module import CHECK_STEPS, check, parse
from polyir.cli.common import (
    NO,
    UNKNOWN,
    YES,
    add_promises,
    add_top,
    display_name,
    positive,
    read_text,
    to_json,
)


def configure(parser: argparse.ArgumentParser, _name: str) -> None:
    parser.add_argument("first", metavar="A", help="the original program")
    parser.add_argument("second", metavar="B", help="the rewritten one")
    add_promises(parser)
    add_top(parser)
    parser.add_argument("--seed", type=int, default=0, help="for the inputs (default: 0)")
    parser.add_argument(
        "--trials",
        type=positive,
        default=200,
        metavar="N",
        help="most inputs a function (default: 200)",
    )
    parser.add_argument(
        "--max-steps",
        type=positive,
        default=CHECK_STEPS,
        metavar="N",
        help="ops to run for one function, over all its inputs (default: %(default)s)",
    )
    parser.add_argument("--json", action="store_true", help="report as one line of JSON")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    first, second = (
        parse(read_text(path), filename=display_name(path))
        for path in (options.first, options.second)
    )
    report = check(
        first,
        second,
        noalias=options.noalias,
        assume=options.assume,
        top=options.top,
        seed=options.seed,
        trials=options.trials,
        max_steps=options.max_steps,
    )
    print(to_json(report._asdict()) if options.json else f"{report.verdict}\n{report}")
    return {"same": YES, "different": NO, "unknown": UNKNOWN}[report.verdict]
