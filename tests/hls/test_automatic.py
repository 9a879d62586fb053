"""Automatic schedules, for both targets."""

import ctypes
import subprocess

import numpy as np
import pytest

import polyir
from polyir import hls
from polyir.hls import Schedule, float32
from polyir.hls.automatic import scheduling
from polyir.hls.fuzzing.schedules import try_automatic
from polyir.support.errors import DirectiveWarning
from support.outside import mlir_opt, need
from support.running import cli


@hls.kernel
def product(a: float32[24, 20], b: float32[20, 34], c: float32[24, 34]):
    for i in range(24):
        for j in range(34):
            acc: float32 = 0
            for k in range(20):
                acc += a[i, k] * b[k, j]
            c[i, j] = acc


@pytest.mark.parametrize("dsp", [10, 60])
def test_a_design_keeps_its_budget_and_its_steps_make_it_again(dsp):
    found = Schedule(product).auto(dsp=dsp)
    estimate = found.estimate()
    assert estimate.dsp <= dsp
    assert estimate.cycles < 2 * (24 * 20 * 34) * 5 / dsp
    assert str(eval(".".join(["Schedule(product)", *found.steps]))) == str(found)
    assert polyir.check(product.module, found.module, prove=False).verdict == "same"


def test_several_jobs_find_the_same_design(tmp_path):
    spread = Schedule(product).auto(dsp=20, jobs=2, plot=tmp_path / "front.svg")
    assert spread.steps == Schedule(product).auto(dsp=20).steps
    assert "estimated cycles" in (tmp_path / "front.svg").read_text()


def test_a_directive_of_the_user_stays():
    found = Schedule(product).pipeline("k", 9).auto(dsp=60)
    assert 9 in [loop.ii for loop in found.estimate().loops]


@pytest.mark.parametrize("target", ["hls", "cpu"])
def test_a_nest_that_is_late_or_not_proved_stays(target, monkeypatch):
    def loops(schedule):
        return [each.name for each in polyir.analyze(schedule.module)[0].loops]

    with pytest.warns(DirectiveWarning, match="this nest stays as it is"):
        assert loops(Schedule(product).auto(target, timeout=1e-6)) == ["i", "j", "k"]
    monkeypatch.setattr(scheduling, "doubt_of", lambda *_: "a line")
    with pytest.warns(DirectiveWarning, match="not proved: a line"):
        assert loops(Schedule(product).auto(target, dsp=10)) == ["i", "j", "k"]


MIXED = """// A comment.
func.func @f(%a: memref<64x64xf32>, %b: memref<64x64xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %t = %c0 to %n step %c1 {
    "my.op"() : () -> ()  // It stays.
    affine.for %i = 0 to 64 {
      affine.for %j = 0 to 64 {
        %x = affine.load %a[%j, %i] : memref<64x64xf32>
        affine.store %x, %b[%j, %i] : memref<64x64xf32>
      }
    }
  }
  affine.for %i = 0 to 64 {
    affine.for %j = 0 to 64 {
      %x = affine.load %b[%i, %j] : memref<64x64xf32>
      affine.store %x, %a[%i, %j] : memref<64x64xf32>
    }
  }
  return
}
"""


def test_the_pass_changes_only_the_nest_that_gains():
    done = cli(
        "opt", "-", "--passes=schedule", "--target=cpu", "--noalias", "--explain", stdin=MIXED
    )
    assert '7:5: remark: scheduled and proved: interchange("i", "j")' in done.stderr
    assert "14:3: remark: this nest stays" in done.stderr
    assert done.stdout.startswith(MIXED[: MIXED.index("    affine.for")])
    assert done.stdout.index("affine.for %j") < done.stdout.index("affine.for %i")
    assert "@f" in mlir_opt(done.stdout)


def test_arrays_that_may_overlap_keep_their_order():
    module = polyir.parse(MIXED)
    report = polyir.optimize(module, "schedule", target="cpu", explain=True)
    assert not report.changed
    assert "--noalias" in report.remarks[0].message


@hls.kernel
def relax(a: float32[900, 900], b: float32[900, 900]):
    for _t in range(3):
        for i in range(1, 899):
            for j in range(900):
                b[i, j] = a[i - 1, j] + a[i + 1, j]
        for y in range(1, 899):
            for x in range(900):
                a[y, x] = b[y - 1, x] + b[y + 1, x]


def test_sweeps_over_a_large_array_are_fused():
    loops = polyir.analyze(Schedule(relax).auto("cpu").module)[0].loops
    assert [each.name for each in loops] == ["_t", "i", "j", "x"]


def test_openmp_gives_the_same_bits(tmp_path):
    need("gcc")
    code = hls.emit(Schedule(product).auto("cpu"), target="c", openmp=True)
    assert "#pragma omp parallel for\n" in code
    (tmp_path / "k.c").write_text(code)
    flags = ["-std=c99", "-O2", "-fopenmp", "-Wall", "-Werror", "-shared", "-fPIC"]
    subprocess.run(["gcc", *flags, "k.c", "-o", "k.so"], cwd=tmp_path, check=True)
    rng = np.random.default_rng(0)
    a, b, c = (rng.random(shape, np.float32) for shape in ((24, 20), (20, 34), (24, 34)))
    expected = c.copy()
    product(a, b, expected)
    ctypes.CDLL(str(tmp_path / "k.so")).product(
        *[ctypes.c_void_p(n.ctypes.data) for n in (a, b, c)]
    )
    assert c.tobytes() == expected.tobytes()


@pytest.mark.parametrize("seed", range(8))
def test_the_fuzzer_finds_no_fault(seed):
    assert try_automatic(seed) is None
