"""`polyir opt`, as a user runs it."""

import json
import os
import random
import re
import signal
import subprocess

import pytest

import polyir
from polyir.cli.diff import unified_diff
from polyir.cli.main import main
from support.outside import need
from support.running import POLYIR, cli, mlir

BEFORE = mlir("""
    func.func @f(%m: memref<8xf32>, %x: f32) {
      affine.for %i = 0 to 8 {
        affine.if affine_set<(d0) : (d0 >= 0)>(%i) {
          affine.store %x, %m[%i] : memref<8xf32>
        }
      }
      return
    }
    """)
AFTER = mlir("""
    func.func @f(%m: memref<8xf32>, %x: f32) {
      affine.for %i = 0 to 8 {
        affine.store %x, %m[%i] : memref<8xf32>
      }
      return
    }
    """)
BROKEN = BEFORE.replace("store %x", "store %y")
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.mlir").write_text(BEFORE)
    (tmp_path / "bad.mlir").write_text(BROKEN)
    return tmp_path


def outcome(*arguments, **options):
    done = cli("opt", *arguments, **options)
    return done.returncode, done.stdout, done.stderr


@pytest.mark.parametrize(
    ("passes", "output"), [("", BEFORE), ("merge-if", BEFORE), ("simplify-if", AFTER)]
)
def test_passes(passes, output):
    assert outcome("-", "--passes", passes, stdin=BEFORE) == (0, output, "")


def test_bytes_come_back_as_they_came():
    def windows(text):
        return b"\xef\xbb\xbf// caf\xe9\r\n" + text.rstrip().replace("\n", "\r\n").encode()

    assert outcome("-", stdin=windows(BEFORE)) == (0, windows(AFTER), b"")


def test_output_replaces_a_file_through_its_link_and_keeps_its_mode(folder):
    (folder / "a.mlir").chmod(0o640)
    (folder / "link").symlink_to("a.mlir")
    assert outcome("a.mlir", "-o", "link") == (0, "", "")
    assert (folder / "a.mlir").read_text() == AFTER
    assert (folder / "a.mlir").stat().st_mode & 0o777 == 0o640
    assert sorted(os.listdir()) == ["a.mlir", "bad.mlir", "link"]


def test_several_files_are_printed_as_chunks():
    assert outcome("a.mlir", "-", stdin=BEFORE) == (0, f"{AFTER}// -----\n{AFTER}", "")


def test_several_files_go_into_a_folder_and_a_bad_one_stops_no_other(folder):
    os.mkdir("out")
    assert cli("opt", "bad.mlir", "a.mlir", "-o", "out").returncode == 2
    assert {path.name: path.read_text() for path in folder.glob("out/*")} == {"a.mlir": AFTER}


def test_an_error_is_placed_and_leaves_the_output_alone(folder):
    error = (
        "bad.mlir:4:20: error: '%y' is not defined\n"
        "      affine.store %y, %m[%i] : memref<8xf32>\n"
        "                   ^\n"
    )
    assert outcome("bad.mlir", "-o", "a.mlir") == (2, "", error)
    assert (folder / "a.mlir").read_text() == BEFORE


@pytest.mark.parametrize(
    ("arguments", "stdin", "cause"),
    [
        ("a.mlir --passes simplify-iff", b"", "simplify-iff"),
        ("a.mlir --timeout 0", b"", "positive number of seconds"),
        ("gone.mlir", b"", "cannot read gone.mlir: No such file"),
        (".", b"", "cannot read .: Is a directory"),
        ("a.mlir -o gone/a.mlir", b"", "cannot write gone/a.mlir"),
        ("a.mlir -o gone/", b"", "no such folder"),
        ("a.mlir bad.mlir -o one.mlir", b"", "must name a folder"),
        ("a.mlir ./a.mlir -o .", b"", "a name of its own"),
        ("-", b"ML\xefR\x0d\x00", "bytecode; turn it into text with: mlir-opt"),
        ("-", "module {}".encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_a_refusal_names_its_cause(arguments, stdin, cause):
    status, output, error = outcome(*arguments.split(), stdin=stdin)
    assert (status, output) == (2, b"")
    assert cause in error.decode()
    assert sorted(os.listdir()) == ["a.mlir", "bad.mlir"]


def test_a_huge_file_is_refused():
    os.truncate("a.mlir", (256 << 20) + 1)
    error = "polyir: error: a.mlir: input is beyond the limit of 256 MB\n"
    assert outcome("a.mlir") == (2, "", error)


def test_explain_and_stats_go_to_standard_error():
    status, output, error = outcome("a.mlir", "--explain", "--stats")
    remark, stats = error.splitlines()
    assert (status, output) == (0, AFTER)
    assert re.fullmatch(r"a.mlir:3:5: remark: .* \[simplify-if\]", remark)
    assert stats.startswith("a.mlir: guards 1 -> 0, ops 5 -> 4, simplify-if made 1 rewrite, ")


@pytest.mark.parametrize(
    ("passes", "said"), [("all", "simplify-if made 1 rewrite, in "), ("slp", "no rewrites, in ")]
)
def test_stats_name_only_the_passes_that_did_something(passes, said):
    error = outcome("a.mlir", "--passes", passes, "--stats")[2]
    assert said in error
    assert "slp" not in error
    assert json.loads(outcome("a.mlir", "--passes", passes, "--json")[2])["rewrites"]["slp"] == 0


def test_json():
    _, output, error = outcome("a.mlir", "--json", "--explain")
    report = json.loads(error)
    assert output == AFTER
    assert (report["file"], report["guards"]) == ("a.mlir", {"before": 1, "after": 0})
    assert [(remark["kind"], remark["line"]) for remark in report["remarks"]] == [("rewrite", 3)]


def apply_patch(diff):
    need("patch")
    subprocess.run(["patch", "-p0", "--fuzz=0", "--batch", "-s"], input=diff, check=True)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_diff_applies(folder, newline):
    path = folder / "my kernel.mlir"
    path.write_text(BEFORE.rstrip(), newline=newline)
    apply_patch(cli("opt", path.name, "--diff", stdin=b"").stdout)
    assert path.read_bytes().decode() == AFTER.rstrip().replace("\n", newline)
    assert outcome(path.name, "--diff") == (0, "", "")


@pytest.mark.parametrize("distinct", [1, 5, 2000])
def test_a_diff_of_long_repetitive_texts_applies(folder, distinct):
    generator = random.Random(distinct)
    old = [f"{generator.randrange(distinct)}\n" for _ in range(2000)]
    new = ["first\n", *old]
    for _ in range(50):
        place = generator.randrange(len(new))
        new[place : place + generator.randrange(3)] = generator.sample(old, generator.randrange(3))
    (folder / "text").write_text("".join(old))
    apply_patch(unified_diff("".join(old), "".join(new), "text").encode())
    assert (folder / "text").read_text() == "".join(new)


def test_a_diff_of_many_functions_holds_only_their_changes():
    old, new = (
        "".join(text.replace("@f", f"@f{n}") for n in range(3000)) for text in (BEFORE, AFTER)
    )
    signs = [line[0] for line in unified_diff(old, new, "a.mlir").splitlines()[2:]]
    assert (signs.count("-"), signs.count("+")) == (3 * 3000, 3000)


def test_a_closed_pipe_ends_quietly():
    with subprocess.Popen([*POLYIR, "opt", "-"], **PIPES) as process:
        process.stdout.close()
        _, error = process.communicate(BEFORE.encode())
    assert (process.returncode, error) == (128 + signal.SIGPIPE, b"")


def test_ctrl_c_ends_quietly_and_leaves_the_output_alone(folder):
    def as_in_a_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    os.mkfifo("input")
    command = [*POLYIR, "opt", "input", "-o", "a.mlir"]
    # Opening the pipe waits until the command has started to read it.
    with (
        subprocess.Popen(command, preexec_fn=as_in_a_terminal, **PIPES) as process,
        open("input", "w"),
    ):
        process.send_signal(signal.SIGINT)
        assert process.communicate() == (b"", b"")
    assert process.returncode == -signal.SIGINT
    assert (folder / "a.mlir").read_text() == BEFORE


@pytest.mark.parametrize("command", ["check", "prove"])
@pytest.mark.parametrize(("flags", "expected"), [([], None), (["--timeout", "10"], 10)])
def test_a_timeout_that_is_given_also_bounds_the_comparison(
    folder, monkeypatch, command, flags, expected
):
    compare, timeouts = getattr(polyir, command), []

    def watched(*programs, **options):
        timeouts.append(options.get("timeout"))
        return compare(*programs, **options)

    monkeypatch.setattr(polyir, command, watched)
    assert main(["opt", "a.mlir", f"--{command}", "-o", "b.mlir", *flags]) == 0
    assert timeouts == [expected]
