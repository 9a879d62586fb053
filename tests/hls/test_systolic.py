"""The systolic example keeps every stream moving, and passes its own testbench."""

import runpy

import numpy as np
import pytest

import polyir
from polyir.hls import emit
from support.compiling import build_and_run
from support.running import ROOT


@pytest.fixture(scope="module")
def example():
    return runpy.run_path(str(ROOT / "examples" / "systolic.py"))


def test_it_matches_numpy(example):
    for run in (
        example["systolic"],
        lambda *x: polyir.run(example["design"]().module, "systolic", *x),
    ):
        a, b, c = example["inputs"](np.random.default_rng(0))
        run(a, b, c)
        np.testing.assert_array_equal(c, a.astype(np.int32) @ b)


def test_each_loop_has_an_interval_of_one_and_nothing_deadlocks(example):
    report = example["design"]().estimate()
    assert ({loop.ii for loop in report.loops}, report.deadlock) == ({1}, False)
    assert len(report.tasks) == 2 + 16 + 8 + 1


def test_it_passes_its_testbench(example, tmp_path):
    (tmp_path / "all.cpp").write_text(emit(example["design"](), testbench=True))
    assert build_and_run(tmp_path, "all.cpp").stdout == "PASS\n"
