import json

import pytest

import polyir
from support.running import cli

SUM = """func.func @f(%a: memref<?xf32>, %n: index, %s: memref<f32>) {
  affine.for %i = 0 to %n {
    %x = affine.load %a[%i] : memref<?xf32>
    %y = affine.load %s[] : memref<f32>
    %z = arith.addf %x, %y : f32
    affine.store %z, %s[] : memref<f32>
  }
  return
}
"""
FIXED = SUM.replace("to %n", "to 1000")


def command(*arguments):
    done = cli(*arguments)
    return done.returncode, done.stdout, done.stderr


@pytest.fixture
def source(tmp_path):
    (tmp_path / "sum.mlir").write_text(FIXED)
    return tmp_path / "sum.mlir"


def test_json_has_the_figures_at_its_top(source):
    status, printed, _ = command("estimate", source, "--json")
    found = json.loads(printed)
    assert (status, found["cycles"], found["dsp"]) == (0, 7021, 2)
    assert [(each["line"], each["trips"], each["ii"]) for each in found["loops"]] == [(2, 1000, 7)]
    assert polyir.estimate(SUM).as_dict()["cycles"] == "7*n + 21"


def test_the_table_says_what_limits_a_loop(source):
    printed = command("estimate", source)[1]
    assert "II 7 in i: s is needed again after 1 iteration" in printed
    assert printed.endswith("f: 7,021 cycles at 3.33 ns, 2 DSPs, 0 block RAMs\n")


def test_a_slower_clock_takes_fewer_cycles():
    assert polyir.estimate(FIXED, clock=10).loops[0].ii == 3


def test_a_file_of_operators_replaces_ours(tmp_path):
    (tmp_path / "mine.toml").write_text("[operators]\naddf = { cycles = 11, dsp = 9 }\n")
    found = polyir.estimate(FIXED, operators=tmp_path / "mine.toml")
    assert (found.loops[0].ii, found.dsp) == (11, 9)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[operators", "is not TOML"),
        ("[operator]", "has 'operator', which is none of"),
        ("[operators]\naddf = 3", "must be a table"),
        ("[operators]\naddf = { dsp = 1 }", "cycles must be a number from 0 up, but it is missing"),
        ("[memory]\nload = -1", "load must be a number"),
    ],
)
def test_a_bad_file_of_operators_is_explained(source, tmp_path, text, cause):
    (tmp_path / "mine.toml").write_text(text)
    status, _, errors = command("estimate", source, "--operators", tmp_path / "mine.toml")
    assert status == 2
    assert cause in errors


@pytest.mark.parametrize(
    "flags", [["--clock", "0"], ["--clock", "nan"], ["--top", "g"], ["--plot", "x"]]
)
def test_bad_options_are_refused(source, flags):
    assert command("estimate", source, *flags)[:2] == (2, "")


def test_the_timeline_names_the_loops(source, tmp_path):
    assert command("estimate", source, "--plot", tmp_path / "t.svg")[0] == 0
    assert "<!-- i -->" in (tmp_path / "t.svg").read_text()
