"""Each fault goes into a copy of the package's sources, which then fuzzes itself."""

import json
import os
import shlex
import shutil
from pathlib import Path

import pytest

import polyir
from support.running import cli

FOOTPRINT = "op.walk(), footprints.of(op, facts)"
MERGE = "    plan.bring_together(rewriter)\n"


def crossing(test):
    blind = f"op.walk(), Footprint() if {test} else footprints.of(op, facts)"
    return "simplify/merge_if/reordering.py", FOOTPRINT, blind


def after_merging(line):
    return "simplify/merge_if/rewrite.py", MERGE, f"{MERGE}    {line}\n"


WRONG_RESULTS = {
    "drops the first else": after_merging(
        "if first.body(1) and not first.results: rewriter.drop_body(first, 1)"
    ),
    "crosses loads": crossing("op.name.endswith('.load')"),
    "crosses calls": crossing("op.name == 'func.call'"),
    "crosses copies": crossing("op.name == 'memref.copy'"),
    "crosses nested stores": crossing("op.regions"),
    "off-by-one upper bound": (
        "analysis/values/facts.py",
        "less_than(variable, end) for",
        "less_than(variable, end.shifted(-1)) for",
    ),
    "off-by-one lower bound": (
        "analysis/values/facts.py",
        "at_least(variable, start) for start in starts",
        "less_than(start, variable) for start in starts",
    ),
}
FAULTS = {name: (*fault, "different") for name, fault in WRONG_RESULTS.items()} | {
    "raises": (*after_merging("raise KeyError('planted')"), "crash"),
    "forgets what depends on the guard": (
        "simplify/merge_if/reordering.py",
        "leader.use_by(ops)",
        "None",
        "invalid",
    ),
}


def planted(folder, path, right, wrong):
    """The options that make a command run the faulty copy."""
    compiled = shutil.ignore_patterns("*.so")
    shutil.copytree(Path(polyir.__file__).parent, folder / "copy/polyir", ignore=compiled)
    source = folder / "copy/polyir" / path
    assert source.read_text().count(right) == 1
    source.write_text(source.read_text().replace(right, wrong))
    return {"cwd": folder, "env": os.environ | {"PYTHONPATH": str(folder / "copy")}}


@pytest.mark.parametrize("name", FAULTS)
@pytest.mark.long
def test_the_fault_is_found_and_shrunk(name, tmp_path):
    *fault, kind = FAULTS[name]
    faulty = planted(tmp_path, *fault)
    done = cli("fuzz", "--programs", 3000, "--json", **faulty)
    failure = json.loads(done.stdout)["failure"]
    assert (done.returncode, failure["kind"]) == (1, kind)
    assert (tmp_path / failure["file"]).read_text() == failure["program"]
    assert failure["program"].count("\n") < 30
    repeat = shlex.split(failure["repeat"])[1:]
    assert cli(*repeat, **faulty).stdout.startswith(kind)
    assert cli(*repeat, cwd=tmp_path).returncode == 0


def test_opt_check_withholds_a_wrong_rewrite(tmp_path):
    faulty = planted(tmp_path, *WRONG_RESULTS["off-by-one lower bound"])
    (tmp_path / "in.mlir").write_text(
        """func.func @f(%a: memref<4xi32>, %x: i32) {
          affine.for %i = 0 to 4 {
            affine.if affine_set<(d0) : (d0 - 1 >= 0)>(%i) {
              affine.store %x, %a[%i] : memref<4xi32>
            }
          }
          return
        }"""
    )
    done = cli("opt", "in.mlir", "--check", "--json", "-o", "out.mlir", **faulty)
    assert (done.returncode, json.loads(done.stderr)["check"]) == (1, "different")
    assert not (tmp_path / "out.mlir").exists()
