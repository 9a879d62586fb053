"""What the commands on sets share: their options, and the form of an answer."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable
from typing import Any

from polyir.affine.integer_set import IntegerSet
from polyir.cli.common import NO, UNKNOWN, YES, add_switch, add_timeout, read_text, to_json
from polyir.support.errors import UndecidedError

Answer = dict[str, Any]

SET_HELP = "affine_set<...>, [n] -> { [i] : ... }, or a condition such as '0 <= i < 8'"
_STATUSES = {"nonempty": NO, "no": NO, "unknown": UNKNOWN}


def configure_query(
    parser: argparse.ArgumentParser, ask: Callable[[argparse.Namespace], Answer]
) -> None:
    """Add the options of every question about sets, and make `ask` the one that answers it."""
    add_switch(parser, "--json", "answer with one line of JSON")
    parser.add_argument(
        "--solver",
        choices=("auto", "isl"),
        default="auto",
        help="isl skips polyir's own methods (default: auto)",
    )
    add_timeout(parser, "the solver's time for one query")
    parser.set_defaults(run=lambda options: answer_once(ask, options))


def read_argument(text: str, name: str = "set", symbols: str = "") -> IntegerSet:
    """Parse the set in an argument, or on standard input for `-`. Errors call it `<name>`."""
    if text == "-":
        return IntegerSet.parse(read_text("-"), symbols=symbols, filename="<stdin>")
    spelled = text[1:] if text.startswith(" -") else text  # See `main._escape_condition`.
    return IntegerSet.parse(spelled, symbols=symbols, filename=f"<{name}>")


def search(points: IntegerSet, options: argparse.Namespace, without: str, found: str) -> Answer:
    """Look for a point, and answer with the word `found` and the point, or the word `without`."""
    witness = points.sample(timeout=options.timeout, solver=options.solver)
    return {"answer": without if witness is None else found, "witness": witness}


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
    return _STATUSES.get(answer["answer"], YES)


def as_line(answer: Answer, as_json: bool) -> str:
    """Return an answer as JSON, or as its word followed by the witness."""
    if as_json:
        return to_json(answer)
    witness = answer.get("witness") or {}
    return " ".join([str(answer["answer"]), *[f"{name}={n}" for name, n in witness.items()]])
