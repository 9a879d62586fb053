"""`polyir run` runs a function on numbers and .npy arrays."""

from __future__ import annotations

import argparse
import io
import math
import os
import sys
from contextlib import redirect_stdout
from fractions import Fraction
from typing import Any

import numpy as np

from polyir.api import module as api
from polyir.cli.arguments import HELP, read_arguments
from polyir.cli.common import (
    DONE,
    PROGRAM,
    UNKNOWN,
    add_c_options,
    add_json,
    add_steps,
    read_module,
    to_json,
    write_output,
)
from polyir.execute.budgets import RUN_STEPS
from polyir.execute.calling import find_function
from polyir.execute.errors import StepLimitError
from polyir.execute.interpreter.arrays import in_order
from polyir.support.errors import UsageError


def configure(parser: argparse.ArgumentParser, _name: str) -> None:
    """Add the arguments of `polyir run`."""
    parser.add_argument("file", metavar="FILE", help=PROGRAM)
    parser.add_argument("function", metavar="FUNCTION", help="its name, with or without @")
    parser.add_argument("arguments", nargs="*", metavar="ARG", help=HELP)
    parser.add_argument(
        "-o", "--output", metavar="DIR", help="save the arrays here, as arg0.npy, result0.npy, ..."
    )
    add_steps(
        parser, RUN_STEPS, "stop after running this many ops (default: what takes a few minutes)"
    )
    add_json(parser, ", with the whole of each array")
    add_c_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    """Call the function, print or save its results and arrays, and return the exit status."""
    module = read_module(options.file, options, options.function)
    arguments = read_arguments(options.arguments)
    if isinstance(arguments, dict):
        arguments = in_order(arguments, find_function(module._printed_root(), options.function))
    try:
        # What the program prints must not get into the JSON.
        with redirect_stdout(sys.stderr if options.json else sys.stdout):
            returned = api.run(
                module,
                options.function,
                *arguments,
                max_steps=options.max_steps,
                engine=options.engine,
            )
    except StepLimitError as error:
        print(error, file=sys.stderr)
        return UNKNOWN
    results = returned if isinstance(returned, tuple) else () if returned is None else (returned,)
    shown = {f"result{k}": value for k, value in enumerate(results)}
    shown |= {f"arg{k}": each for k, each in enumerate(arguments) if isinstance(each, np.ndarray)}
    if options.output is not None:
        shown = {name: _saved(value, options.output, name) for name, value in shown.items()}
    if options.json:
        print(to_json({name: _plain(np.asarray(value).tolist()) for name, value in shown.items()}))
    else:
        print("".join([f"{name} = {value!s}\n" for name, value in shown.items()]), end="")
    return DONE


def _saved(value: Any, folder: str, name: str) -> Any:
    if not isinstance(value, np.ndarray) or value.dtype == object:
        return value
    path, data = os.path.join(folder, name + ".npy"), io.BytesIO()
    try:
        os.makedirs(folder, exist_ok=True)
    except OSError as error:
        raise UsageError(f"cannot make the folder {folder}: {error.strerror}") from None
    np.save(data, value)
    write_output(path, data.getvalue())
    return path


def _plain(value: Any) -> Any:
    """Turn infinities, NaNs and fractions into strings, because JSON has none."""
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, Fraction):
        return str(value)
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
