import json

import pytest

from polyir.testing import fuzz
from polyir.testing.generator import numbered_program
from polyir.testing.targets import TARGETS, case_seed
from support.outside import need
from support.running import cli, optimized


@pytest.mark.long
def test_a_seeded_slice_finds_nothing():
    done = cli("fuzz", "--seed", 7, "--programs", 100, "--json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["failure"], report["unknown"]) == (0, None, {})
    assert report["programs"] == 100
    assert report["changed"] >= 50
    assert min(report["changed_by"].values()) >= 1


def test_local_processes_give_the_same_report():
    assert fuzz(programs=20, seed=3, jobs=2) == fuzz(programs=20, seed=3)


def test_a_time_limit_ends_the_run():
    assert fuzz(seconds=1e-9).programs == 1


def test_a_corpus_is_mutated(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub/a.mlir").write_text(numbered_program(0, 1))
    (tmp_path / "b.mlir").write_bytes(b"func.func @ // \xff")
    done = cli("fuzz", "--corpus", ".", "--programs", 30, "--json", cwd=tmp_path)
    report = json.loads(done.stdout)
    assert (report["programs"], report["failure"]) == (30, None)
    assert report["changed"] > 0


def test_a_mutant_may_be_refused_only_with_a_parse_error(monkeypatch):
    assert fuzz(corpus=["func.func @"], programs=5).passed
    monkeypatch.setattr("polyir.api.module.parse", lambda text, **_: {}[text])
    failure = fuzz(corpus=["func.func @"], programs=5).failure
    assert (failure.number, failure.kind) == (0, "crash")


def fails_third(seed):
    return "too late\nthe case" if seed == case_seed(5, 2) else None


def test_a_target_is_a_row_of_the_table(monkeypatch):
    monkeypatch.setitem(TARGETS, "third", f"{__name__}:fails_third")
    report = fuzz(target="third", seed=5)
    assert report.failure[:4] == (2, "different", "too late", "too late\nthe case\n")
    assert fuzz(target="third", seed=5, jobs=2) == report
    assert fuzz(target="third", seed=case_seed(5, 2)).failure.number == 0
    assert fuzz(target="third", seed=6, programs=9).passed


def test_another_tool_passes():
    need("mlir-opt-22")
    report = fuzz(command="mlir-opt-22 --lower-affine", programs=8)
    assert report.passed
    assert report.changed == 8


@pytest.mark.parametrize(
    ("command", "kind", "message"),
    [
        ("sed s/arith.muli/arith.addi/", "different", "@main"),
        ("sed /return/s/%/%undefined/", "invalid", "does not verify"),
        ("true", "invalid", "printed no program"),
        ("false", "crash", "exited with status 1"),
        ("sleep 60", "crash", "did not finish"),
    ],
)
def test_a_faulty_tool_is_caught(command, kind, message):
    need(command.split()[0])
    failure = fuzz(command=command, programs=20, timeout=0.02 if "sleep" in command else 10).failure
    assert failure.kind == kind
    assert message in failure.message
    assert failure.program.count("\n") < min(15, failure.original.count("\n"))


def test_output_that_cannot_be_run_is_no_pass():
    need("sed")
    done = cli("fuzz", "--programs", 2, "--command", """sed '/return/s/^/"my.op"() : () -> () /'""")
    assert done.returncode == 3
    assert done.stdout.startswith("unknown: 2 programs")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--command", "./absent --flag"], "cannot start ./absent"),
        (["--command", "./absent", "--jobs", 2], "cannot start ./absent"),
        (["--command", "cat 'x"], "no closing quotation"),
        (["--command", ""], "the command is empty"),
        (["--passes", "folt"], "unknown pass 'folt'"),
        (["--target", "moon"], "unknown target 'moon'"),
        (["--corpus", "absent"], "must name a folder"),
        (["--corpus", "."], "no .mlir file"),
        (["--programs", 0], "not a positive whole number"),
        (["-o", "absent/x.mlir"], "a folder that exists"),
    ],
)
def test_bad_options(arguments, message, tmp_path):
    done = cli("fuzz", *arguments, cwd=tmp_path)
    assert done.returncode == 2
    assert message in done.stderr
    assert "Traceback" not in done.stderr


def test_opt_spreads_and_checks_files(tmp_path):
    texts = {f"{number}.mlir": numbered_program(2, number) for number in range(4)}
    for name, text in (texts | {"bad.mlir": "func.func @"}).items():
        (tmp_path / name).write_text(text)
    (tmp_path / "out").mkdir()
    files = ["absent.mlir", *texts, "bad.mlir"]
    done = cli("opt", *files, "--jobs", 2, "--check", "--json", "-o", "out", cwd=tmp_path)
    assert done.returncode == 2
    assert "cannot read absent.mlir" in done.stderr
    assert "bad.mlir:1:" in done.stderr
    reports = [json.loads(line) for line in done.stderr.splitlines() if line.startswith("{")]
    assert [(each["file"], each["check"]) for each in reports] == [(name, "same") for name in texts]
    written = {path.name: path.read_text() for path in (tmp_path / "out").iterdir()}
    assert written == {name: optimized(text) for name, text in texts.items()}


def test_opt_check_writes_nothing_that_it_could_not_run():
    text = """func.func @f(%n: index) {
      affine.if affine_set<(d0) : (d0 - d0 >= 0)>(%n) { "my.op"() : () -> () }
      return
    }"""
    done = cli("opt", "-", "--check", stdin=text)
    assert (done.returncode, done.stdout) == (3, "")
    assert "my.op" in done.stderr
