"""`polyir import` prints the MLIR for a file of C or C++."""

from __future__ import annotations

import argparse
import gc

from polyir.api.module import imported
from polyir.cli.common import DONE, add_c_options, encode, refuse_c_target, write_output


def configure(parser: argparse.ArgumentParser, _name: str) -> None:
    """Add the arguments of `polyir import`."""
    parser.add_argument(
        "file", metavar="FILE", help="C if it ends in .c, or else C++; - is standard input"
    )
    parser.add_argument(
        "-o",
        "--output",
        default="-",
        metavar="OUT",
        help="the file to write (default: standard output)",
    )
    parser.add_argument("--top", metavar="NAME", help="read this function, and what it reaches")
    add_c_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    """Write the module."""
    refuse_c_target(options.output)
    gc.disable()  # Nothing becomes garbage before we exit.
    module = imported(options.file, options.top, options.include, options.define)
    write_output(options.output, encode(str(module)))
    return DONE
