"""What the commands on sets share: their options, and the form of an answer."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable
from typing import Any

from polyir.affine.integer_set import IntegerSet
from polyir.affine.points import Points, Sample, parse
from polyir.cli.common import NO, UNKNOWN, YES, add_json, add_timeout, to_json
from polyir.support.errors import ParseError, UnboundedError, UndecidedError, UsageError
from polyir.support.files import read_text

Answer = dict[str, Any]

SET_HELP = "affine_set<...>, isl's set, map or union, or a condition such as '0 <= i < 8'"
_STATUSES = {"nonempty": NO, "no": NO, "unknown": UNKNOWN}


def configure_query(
    parser: argparse.ArgumentParser, ask: Callable[[argparse.Namespace], Answer]
) -> None:
    """Add the options of every question about sets, and make `ask` the one that answers it."""
    add_json(parser)
    parser.add_argument(
        "--solver",
        choices=("auto", "isl"),
        default="auto",
        help="isl skips polyir's own methods (default: auto)",
    )
    add_timeout(parser, "the solver's time for one query")
    parser.set_defaults(run=lambda options: answer_once(ask, options))


def read_argument(text: str, name: str = "set", symbols: str = "") -> Points:
    """Parse an argument, or standard input for `-`. Errors call it `<name>`."""
    if text == "-":
        text, name = read_text("-"), "stdin"
    elif text.startswith(" -"):
        text = text[1:]  # See `usage._escape_condition`.
    try:
        points: Points = parse(text, symbols=symbols, filename=f"<{name}>")
    except ParseError:
        if name == "stdin" or not os.path.isfile(text):
            raise
        raise UsageError(f"{text} is a file, not a set; to read it, write - < {text}") from None
    return points


def with_advice(error: UnboundedError, points: Points, advice: str) -> str:
    """Return why a set is infinite, and `advice` if one of its names may be meant as a size."""
    has_several = isinstance(points, IntegerSet) and len(points.dims) > 1
    return f"{error}; if a name is a size, {advice}" if has_several else str(error)


def add_values(parser: argparse.ArgumentParser, purpose: str) -> None:
    """Add `--at`, which gives names values."""
    parser.add_argument(
        "--at", action="extend", type=_assignments, default=[], metavar="N=8,K=0", help=purpose
    )


def _assignments(text: str) -> list[tuple[str, int]]:
    pairs = [entry.partition("=") for entry in text.split(",")]
    try:
        return [(name.strip(), int(value)) for name, _, value in pairs]
    except ValueError:
        raise argparse.ArgumentTypeError(f"'{text}' is not a list such as n=8,k=0") from None


def search(points: Points, options: argparse.Namespace, without: str, found: str) -> Answer:
    """Look for a point, and answer with the word `found` and the point, or the word `without`."""
    witness = points.sample(timeout=options.timeout, solver=options.solver)
    answer = {"answer": without if witness is None else found, "witness": witness}
    return {**answer, "space": witness.space} if isinstance(witness, Sample) else answer


def unknown(reason: Exception) -> Answer:
    """Return the answer `unknown`, with its reason."""
    return {"answer": "unknown", "witness": None, "reason": str(reason)}


def answer_once(ask: Callable[[argparse.Namespace], Answer], options: argparse.Namespace) -> int:
    """Ask one question, print the answer, and return its exit status."""
    try:
        answer = ask(options)
    except UndecidedError as reason:
        answer = unknown(reason)
    print(as_line(answer, options.json))
    if "reason" in answer and not options.json:
        print(f"polyir: {answer['reason']}", file=sys.stderr)
    return _STATUSES.get(str(answer["answer"]), YES)


def as_line(answer: Answer, as_json: bool) -> str:
    """Return an answer as JSON, or as its word followed by the witness."""
    if as_json:
        return to_json(answer)
    witness = answer.get("witness") or {}
    words = [str(answer["answer"]), *[f"{name}={n}" for name, n in witness.items()]]
    return " ".join([*words, "in", answer["space"]] if answer.get("space") else words)
