"""Recorded cases: an input beside the output that polyir gave for it.

A case is `tests/cases/<pass or step>/<case>.mlir`, or `<case>.py`, beside `<case>.expected.mlir`.
Its first line is one of these commands:

    // RUN: opt --passes simplify-if --noalias
    // RUN: schedule [--noalias] tile("i", 4).pipeline("j_inner")
    # RUN: kernel NAME

A case named `refused_*` records the message that refuses it. A line such as
`// EXPECT: affine.if <= 1` bounds the count of an op in the output, whatever is recorded.

Only the public API and the command line are used here, so that the rest may change freely.
"""

import contextlib
import gc
import io
import operator
import re
import runpy
import shlex
import tempfile
from pathlib import Path

import pytest

import polyir
from polyir.cli.main import main
from polyir.hls import Schedule, ScheduleError
from support.running import CASES

EXPECTED = ".expected.mlir"
REFUSAL = "// error: "
# Many cases hold odd directives or lossy arithmetic on purpose. Other tests assert the warnings.
MAY_WARN = pytest.mark.filterwarnings(
    "ignore::polyir.support.errors.DirectiveWarning", "ignore::polyir.frontend.errors.KernelWarning"
)
_TRAPS = ("equiv_", "expr_", "if_", "inline_", "lift_", "slp_")
_RELATIONS = {"<=": operator.le, "==": operator.eq, ">=": operator.ge}


def all_cases():
    """Return the input of every case. `wrong/` holds no cases, but wrong rewrites of some."""
    paths = sorted([*CASES.glob("*/*.mlir"), *CASES.glob("*/*.py")])
    return [p for p in paths if p.parent.name != "wrong" and not p.name.endswith(EXPECTED)]


def traps(*prefixes):
    """Return the cases that LLVM can compile and run too, which their names' prefixes mark."""
    paths = [path for path in all_cases() if path.name.startswith(prefixes or _TRAPS)]
    assert paths, f"no case starts with one of {prefixes}"
    return sorted(paths, key=lambda path: path.name)


def expected_path(case):
    """Return the file that holds a case's recorded output."""
    return case.with_suffix(EXPECTED)


def command_of(case):
    """Return the command in a case's first line, and the text of its arguments."""
    found = re.match(r"(?://|#) RUN: (\w+) *(.*)", case.read_text())
    assert found, f"{case.name} does not start with a RUN line"
    return found[1], found[2]


def run_case(case):
    """Return what a case's command gives: MLIR text, or a refusal as a comment."""
    command, arguments = command_of(case)
    return {"opt": _opt, "schedule": _schedule, "kernel": _kernel}[command](case, arguments)


def _opt(case, arguments):
    """Remarks and warnings follow the program, as comments."""
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(case.parent),
        contextlib.redirect_stderr(io.StringIO()) as messages,
    ):
        output = Path(folder, "output.mlir")
        try:
            status = main(["opt", case.name, "-o", str(output), *shlex.split(arguments)])
        finally:
            gc.enable()  # the command turns it off, as it expects to exit
        assert status == 0, messages.getvalue()
        return output.read_text() + _commented(messages.getvalue())


def _schedule(case, arguments):
    steps = arguments.removeprefix("--noalias ")
    module = polyir.parse(case.read_text(), filename=case.name)
    try:
        schedule = Schedule(module, noalias=steps != arguments)
        return str(eval(f"schedule.{steps}", {"schedule": schedule}))
    except ScheduleError as error:
        return _commented(f"error: {error}")


def _kernel(case, name):
    try:
        return str(runpy.run_path(str(case))[name].module)
    except polyir.ParseError as error:
        return _commented(f"error: line {error.line}: column {error.column}: {error.message}")


def _commented(text):
    return "".join(f"// {line}".rstrip() + "\n" for line in text.splitlines())


def promises_of(case):
    """Return what a case's command promises, as arguments for `polyir.check`."""
    words = shlex.split(command_of(case)[1])

    def values(flag):
        return [words[index + 1] for index, word in enumerate(words) if word == flag]

    top = next(iter(values("--top")), None)
    return {"noalias": "--noalias" in words, "assume": values("--assume"), "top": top}


def count_ops(text, name):
    """Return the number of ops of one name, comments aside. `vector_ops` are those on vectors."""
    code = re.sub(r"//.*", "", text)
    if name == "vector_ops":
        return sum("vector<" in line for line in code.splitlines())
    return len(re.findall(rf"(?<![\w.]){re.escape(name)}\b", code))


def unmet_expectations(text, output):
    """Return a message for each EXPECT line of `text` that does not hold of `output`."""
    unmet = []
    for line in re.findall(r"// EXPECT: (.*)", text):
        name, relation, number = line.split()
        count = count_ops(output, name)
        if not _RELATIONS[relation](count, int(number)):
            unmet.append(f"expected {line}, but there are {count}")
    return unmet
