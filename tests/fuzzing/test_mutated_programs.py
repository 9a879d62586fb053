"""No mutant of a program makes a command fail in any way but with an error for the user.

POLYIR_MUTANTS sets how many the long test tries, and POLYIR_FIRST_MUTANT its first seed.
"""

import contextlib
import io
import os
import resource
import signal
import subprocess
import traceback
import warnings
from functools import cache
from pathlib import Path

import pytest

import polyir
from polyir.cli.usage import command_parser
from polyir.support.errors import InternalError, PolyirError
from polyir.testing.mutations import mutated
from support.outside import corpus, corpus_text, need
from support.running import CASES, ROOT

SECONDS = 5
SPARE_MEMORY = 2 << 30
SMALL = 4000  # This many characters keep each mutant quick.


class OutOfTime(BaseException):
    """It is no Exception, so that nothing in polyir catches it."""


def our_texts():
    paths = sorted(path for path in CASES.glob("*/*.mlir") if ".expected" not in path.name)
    return [text for text in map(Path.read_text, paths) if len(text) < SMALL]


def every_op_texts():
    """Each function is a text of its own, so that the rare ops are mutated often."""
    whole = (ROOT / "tests" / "text" / "every_op.mlir").read_text()
    head, external, *functions = whole.rpartition("}")[0].split("  func.func ")
    return [f"{head}  func.func {external}  func.func {function}}}\n" for function in functions]


def all_texts():
    custom = [*our_texts(), *every_op_texts() * 20]
    need("mlir-opt-22")  # It leaves out the few texts in dialects that it does not know.
    command = ["mlir-opt-22", "--allow-unregistered-dialect", "--split-input-file"]
    joined = "\n// -----\n".join(custom[::2])
    printed = subprocess.run(
        [*command, "--mlir-print-op-generic"], input=joined, capture_output=True, text=True
    )
    generic = [text for text in printed.stdout.split("// -----\n") if text.strip()]
    assert len(generic) > len(custom) // 4
    foreign = [text for text in map(corpus_text, corpus()) if len(text) < 2 * SMALL]
    return custom + generic + foreign


@cache
def parser_of(command):
    return command_parser(command)


@contextlib.contextmanager
def limits():
    def stop(*_):
        raise OutOfTime

    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    memory, handler = resource.getrlimit(resource.RLIMIT_AS), signal.signal(signal.SIGPROF, stop)
    resource.setrlimit(resource.RLIMIT_AS, (used + SPARE_MEMORY, memory[1]))
    signal.setitimer(signal.ITIMER_PROF, SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        resource.setrlimit(resource.RLIMIT_AS, memory)
        signal.signal(signal.SIGPROF, handler)


def fault_of(arguments):
    """The traceback of a command that fails, or nothing. Being slow is not this test's concern."""
    options = parser_of(arguments[0]).parse_args([str(each) for each in arguments[1:]])
    sink = io.TextIOWrapper(io.BytesIO())
    try:
        with limits(), contextlib.redirect_stdout(sink), contextlib.redirect_stderr(sink):
            options.run(options)
    except InternalError:
        return traceback.format_exc()
    except (PolyirError, OutOfTime):
        pass
    except Exception:
        return traceback.format_exc()
    return ""


def commands(module, folder):
    source, output = folder / "mutant.mlir", folder / "optimized.mlir"
    output.write_bytes(source.read_bytes())
    yield ["opt", source, "--passes", "all", "--noalias", "-o", output]
    yield ["analyze", source]
    yield ["check", source, output, "--max-steps", 2000, "--trials", 2]
    yield ["equiv", source, output]
    yield ["emit", source, "-o", folder / "mutant.cpp"]
    for function in module._root.walk():
        if function.definition.name == "func.func" and function.body() is not None:
            name, numbers = function.attributes["sym_name"].value, function.body().arguments
            yield ["run", source, "@" + name, *["1"] * len(numbers), "--max-steps", 2000]
            break


def faults_of(text, folder):
    """Each command that fails, with its traceback; None if the text is refused, as all then do."""
    try:
        module = polyir.parse(text)
    except PolyirError:
        return None
    (folder / "mutant.mlir").write_text(text, errors="surrogateescape")
    with warnings.catch_warnings(action="ignore"):
        found = [(arguments[0], fault_of(arguments)) for arguments in commands(module, folder)]
    return [(command, fault) for command, fault in found if fault]


def assert_no_fault(texts, seeds, folder):
    read = 0
    for seed in seeds:
        text = mutated(texts, seed)
        faults = faults_of(text, folder)
        assert not faults, f"mutant {seed} fails in {faults[0][0]}:\n{text}\n{faults[0][1]}"
        read += faults is not None
    assert read > len(seeds) // 5


def test_a_seed_fixes_its_mutant():
    texts = our_texts()
    mutants = [mutated(texts, seed) for seed in range(30)]
    assert mutants == [mutated(texts, seed) for seed in range(30)]
    assert len(set(mutants) - set(texts)) == 30


@pytest.mark.parametrize(
    "op",
    [
        "arith.fptosi %x : f32 to i0",
        'arith.constant dense<"0x"> : tensor<2xi0>',
        "vector.broadcast %x : f32 to vector<[4]xf32>",
    ],
)
def test_odd_types_give_no_traceback(op, tmp_path):
    type_ = op.split()[-1]
    text = f"func.func @f(%x: f32) -> {type_} {{\n%r = {op}\nreturn %r : {type_}\n}}"
    assert faults_of(text, tmp_path) == []


def test_loading_a_memref_that_was_never_stored_is_undefined():
    rows = "memref<memref<4xi32>>"
    body = f"%a = memref.alloca() : {rows}\n%r = memref.load %a[] : {rows}"
    with pytest.raises(polyir.UndefinedBehaviorError):
        polyir.run(polyir.parse(f"func.func @f() {{\n{body}\nreturn\n}}"), "f")


def test_a_few_mutants_give_no_traceback(tmp_path):
    assert_no_fault(our_texts() + every_op_texts() * 20, range(20), tmp_path)


@pytest.mark.long
def test_many_mutants_give_no_traceback(tmp_path):
    first = int(os.environ.get("POLYIR_FIRST_MUTANT", "0"))
    seeds = range(first, first + int(os.environ.get("POLYIR_MUTANTS", "1000")))
    assert_no_fault(all_texts(), seeds, tmp_path)
