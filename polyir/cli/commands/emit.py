"""`polyir emit` writes HLS C++, plain C, or a Vitis project."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from polyir.cli.arguments import add_inputs, read_arguments
from polyir.cli.common import (
    DONE,
    PROGRAM,
    add_c_options,
    add_noalias,
    add_switch,
    encode,
    is_plain_file,
    read_module,
    section,
    write_output,
)
from polyir.hls.emitting import (
    DEFAULT_CLOCK,
    DEFAULT_PART,
    TARGETS,
    emit,
    with_testbench,
    write_project,
)
from polyir.support.errors import UsageError


def configure(parser: argparse.ArgumentParser, _name: str) -> None:
    """Add the arguments of `polyir emit`."""
    parser.add_argument("file", metavar="FILE", help=PROGRAM)
    parser.add_argument(
        "-o", "--output", metavar="OUT", help="the file to write (default: standard output)"
    )
    parser.add_argument("--top", metavar="NAME", help="emit this function and those that it calls")
    parser.add_argument(
        "--target",
        choices=TARGETS,
        default="hls",
        help="C++ for Vitis, or plain C99 (default: hls)",
    )
    add_switch(
        parser, "--openmp", "in plain C, run the loops that are marked parallel on all cores"
    )
    testing = section(parser, "a testbench")
    add_switch(
        testing,
        "--testbench",
        "add a main that checks the kernel against the interpreter's results",
    )
    add_inputs(testing, "test the top function on these, and on no made-up inputs")
    project = section(parser, "a Vitis project")
    project.add_argument(
        "--project", metavar="DIR", help="write the kernel, a testbench and Vitis's settings here"
    )
    project.add_argument(
        "--part", default=DEFAULT_PART, metavar="NAME", help="the device (default: %(default)s)"
    )
    project.add_argument(
        "--clock",
        type=float,
        default=DEFAULT_CLOCK,
        metavar="NS",
        help="the clock period in nanoseconds (default: %(default)g, where estimate's is 3.33)",
    )
    add_noalias(parser)
    add_c_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    """Write the C++ or the project, and return the exit status."""
    if options.project is not None and options.output is not None:
        raise UsageError("--project names its own files, so it takes no -o")
    if options.project is not None and options.target != "hls":
        raise UsageError("--project is for Vitis, so it needs --target hls")
    if options.openmp and options.target != "c":
        raise UsageError("--openmp needs --target c")
    if options.target == "hls" and (options.output or "").endswith(".c"):
        print(f"polyir: warning: {options.output} gets C++; --target c writes C", file=sys.stderr)
    module = read_module(options.file, options)
    shared = {"top": options.top, "noalias": options.noalias}
    shared["inputs"] = None if options.inputs is None else read_arguments(options.inputs)
    is_tested = options.testbench or options.inputs is not None
    if options.project is not None:
        write_project(module, options.project, part=options.part, clock=options.clock, **shared)
    elif is_tested and options.target == "hls" and is_plain_file(options.output or "-"):
        output = Path(options.output)
        text, data = with_testbench(module, stem=output.stem, **shared)
        for name, contents in [*data.items(), (output.name, encode(text))]:
            write_output(str(output.with_name(name)), contents)
    else:
        text = emit(
            module,
            testbench=options.testbench,
            target=options.target,
            openmp=options.openmp,
            **shared,
        )
        write_output(options.output or "-", encode(text))
    return DONE
