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
from support.sampling import mostly_long


@hls.kernel
def product(a: float32[24, 20], b: float32[20, 34], c: float32[24, 34]):
    for i in range(24):
        for j in range(34):
            acc: float32 = 0
            for k in range(20):
                acc += a[i, k] * b[k, j]
            c[i, j] = acc


@pytest.mark.parametrize("dsp", mostly_long([10, 60], 2))
def test_a_design_keeps_its_budget_and_its_steps_make_it_again(dsp):
    found = Schedule(product).auto(dsp=dsp)
    estimate = found.estimate()
    assert estimate.dsp <= dsp
    assert estimate.cycles < 2 * (24 * 20 * 34) * 5 / dsp
    assert str(eval(".".join(["Schedule(product)", *found.steps]))) == str(found)
    assert polyir.check(product.module, found.module, prove=False).verdict == "same"


@pytest.mark.long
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


@pytest.mark.parametrize("options", [{"dsp": None}, {"dsp": -1}, {"clock": "x"}, {"target": "gpu"}])
def test_bad_options_are_refused(options):
    with pytest.raises(polyir.PolyirError):
        Schedule(product).auto(**options)


@pytest.mark.filterwarnings("ignore:this loop stays serial")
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


SQUARES = """  // before
  affine.for %i = 0 to 32 { // header
    affine.for %j = 0 to 32 {
      // within
      %x = affine.load %a[%j, %i] : memref<32x32xf32> // beside
      %y = arith.mulf %x, %x : f32
      affine.store %y, %b[%j, %i] : memref<32x32xf32>
    }
  }"""


def function(body):
    return f"func.func @f(%a: memref<32x32xf32>, %b: memref<32x32xf32>) {{\n{body}\nreturn\n}}\n"


def test_comments_stay_once_and_with_their_nest():
    text = str(Schedule("// top\n" + function(SQUARES), noalias=True).auto("cpu"))
    assert text.startswith("// top\nfunc.func @f")
    assert text.index("affine.for %j") < text.index("affine.for %i")
    words = [line.partition("// ")[2] for line in text.splitlines() if "//" in line]
    assert words == ["top", "before", "header", "within", "beside"]


def test_a_scheduled_loop_keeps_its_name():
    found = Schedule(function(SQUARES + ' {loop_name = "rows"}'), noalias=True).auto("cpu")
    assert [each.name for each in polyir.analyze(found.module)[0].loops] == ["j", "rows"]


def test_two_nests_that_both_exceed_the_budget_are_brought_within_it():
    found = Schedule(function(f"{SQUARES}\n{SQUARES}"), noalias=True).auto(dsp=4)
    assert found.estimate().dsp == 3


def test_partitions_alone_do_not_break_the_budget():
    found = Schedule(function(SQUARES + " {pipeline_ii = 2 : i32}"), noalias=True).auto(dsp=8)
    assert found.estimate().dsp <= 8


def test_too_many_block_rams_give_a_warning():
    body = """%t = memref.alloca() : memref<4096xf32>
      affine.for %i = 0 to 4096 {
        %x = affine.load %a[0, 0] : memref<32x32xf32>
        affine.store %x, %t[%i] : memref<4096xf32>
      } {pipeline_ii = 1 : i32}
      %y = affine.load %t[7] : memref<4096xf32>
      affine.store %y, %b[0, 0] : memref<32x32xf32>"""
    with pytest.warns(DirectiveWarning, match="block RAMs, though only 0 were allowed"):
        Schedule(function(body), noalias=True).auto(bram=0)


def test_a_view_within_the_nest_of_a_callee():
    view = "%v = memref.cast %a : memref<32x32xf32> to memref<?x?xf32>\n%x = affine.load %v"
    nest = SQUARES.replace("%x = affine.load %a", view).replace("32x32xf32> //", "?x?xf32> //")
    text = f"""func.func private @g(%a: memref<32x32xf32>) {{
      %b = memref.alloca() : memref<32x32xf32>
      {nest}
      return
    }}
    {function("func.call @g(%a) : (memref<32x32xf32>) -> ()")}"""
    found = str(Schedule(text).auto("cpu"))
    assert found.index("affine.for %j") < found.index("affine.for %i")


def test_openmp_does_not_follow_a_false_mark():
    def code(body):
        return hls.emit(function(body), target="c", openmp=True)

    assert "#pragma omp" in code(SQUARES + " {parallel = true}")
    assert "#pragma omp" not in code(SQUARES + " {parallel = false}")
    with pytest.warns(DirectiveWarning, match="one iteration depends on another"):
        assert "#pragma omp" not in code(SQUARES.replace("%b[%j, %i]", "%b[%j, 0]") + " {parallel}")


@pytest.mark.parametrize("seed", range(8))
def test_the_fuzzer_finds_no_fault(seed):
    assert try_automatic(seed) is None
