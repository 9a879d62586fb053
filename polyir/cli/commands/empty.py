"""`polyir empty` says whether a set, or each set in a file, has no integer point."""

from __future__ import annotations

import argparse
import os
import sys
from typing import TextIO

from polyir.affine.points import parse
from polyir.cli.common import BAD_INPUT, DONE, UNKNOWN, encode
from polyir.cli.queries import (
    SET_HELP,
    Answer,
    answer_once,
    as_line,
    configure_query,
    read_argument,
    search,
    unknown,
)
from polyir.support.errors import LimitError, ParseError, UndecidedError, UsageError
from polyir.support.files import display_name, require_text
from polyir.support.limits import MAX_TEXT_SIZE, TOO_LARGE
from polyir.support.progress import counting


def configure(parser: argparse.ArgumentParser, _name: str) -> None:
    """Add the arguments of `polyir empty`."""
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("set", nargs="?", metavar="SET", help=SET_HELP)
    source.add_argument(
        "--file", metavar="FILE", help="instead, answer for each line; - is standard input"
    )
    configure_query(parser, _ask)
    parser.set_defaults(run=run)


def _ask(options: argparse.Namespace) -> Answer:
    return search(read_argument(options.set), options, "empty", "nonempty")


def run(options: argparse.Namespace) -> int:
    """Answer for one set or for each line of a file, and return the exit status."""
    if options.file is None:
        return answer_once(_ask, options)
    path, name = options.file, display_name(options.file)
    try:
        file = open(  # noqa: SIM115 - only a failure to open is the user's error
            0 if path == "-" else path, encoding="utf-8", errors="surrogateescape"
        )
    except OSError as error:
        raise UsageError(f"cannot read {name}: {error.strerror}") from None
    with file:
        answers = _answer_lines(file, name, options)
    return BAD_INPUT if "error" in answers else UNKNOWN if "unknown" in answers else DONE


def _answer_lines(file: TextIO, name: str, options: argparse.Namespace) -> set[str]:
    """Answer each line at once, so that a program can ask one question at a time."""
    answers: set[str] = set()
    number = 0
    with counting("bytes", os.fstat(file.fileno()).st_size or None) as advance:
        while line := _next_line(file, name):
            number += 1
            if len(line) > MAX_TEXT_SIZE:
                raise UsageError(f"{name}:{number}: {TOO_LARGE}")
            if number == 1:
                require_text(encode(line[:16]), name)
            advance(len(line))
            if _holds_query(line):
                answer = _answer_line(line, name, number, options)
                answers.add(answer["answer"])
                sys.stdout.write(as_line({"line": number, **answer}, options.json) + "\n")
                sys.stdout.flush()
    return answers


def _next_line(file: TextIO, name: str) -> str:
    try:
        return file.readline(MAX_TEXT_SIZE + 1)
    except OSError as error:
        raise UsageError(f"cannot read {name}: {error.strerror}") from None


def _holds_query(line: str) -> bool:
    """Return whether a line is neither blank nor a comment. `#set = affine_set<...>` is a set."""
    text = line.removeprefix("\ufeff").lstrip()
    if text.startswith("#"):
        alias, _, value = text.partition("=")
        return len(alias.split()) == 1 and value.lstrip().startswith("affine_set")
    return bool(text) and not text.startswith("//")


def _answer_line(line: str, name: str, number: int, options: argparse.Namespace) -> Answer:
    try:
        return search(parse(line), options, "empty", "nonempty")
    except ParseError as error:
        print(ParseError(error.message, name, number, error.column, error.excerpt), file=sys.stderr)
        return {"answer": "error", "witness": None, "reason": error.message, "column": error.column}
    except (UndecidedError, LimitError) as reason:
        print(f"{name}:{number}:1: warning: {reason}", file=sys.stderr)
        return unknown(reason)
