"""A design's estimate is that of the C++ which `emit` writes for it, with the pragmas it adds."""

import runpy
from contextlib import suppress

import pytest

import polyir
from polyir import hls
from polyir.hls import float32
from polyir.hls.fuzzing.schedules import random_steps
from polyir.testing.choices import Choices
from polyir.testing.oracles.stages import random_stages
from support.c_files import saved
from support.running import ROOT
from support.sampling import mostly_long

pytestmark = pytest.mark.filterwarnings("ignore::polyir.support.errors.DirectiveWarning")
EXAMPLES = ROOT / "examples"


def figures(found):
    """Loops get other names in C++, and formulas other spellings, so each size is set to 5."""
    cycles = [
        each.subs(dict.fromkeys(each.free_symbols, 5)) if hasattr(each, "subs") else each
        for each in found.cycle_range
    ]
    loops = [(len(each.flattened), each.ii, each.depth) for each in found.loops]
    return cycles, found.dsp, found.bram, found.deadlock, loops


def checked_code(source, top, folder):
    code = hls.emit(source, top=top, noalias=True)
    emitted = polyir.estimate(saved(folder, code, "k.cpp"), top=top)
    assert figures(polyir.estimate(source, top=top)) == figures(emitted)
    return code


@hls.kernel
def matvec(a: float32[64, 96], x: float32[96], y: float32[64]):
    for i in range(64):
        for j in range(96):
            y[i] += a[i, j] * x[j]


def test_a_dependence_pragma_does_not_cost_a_nest_its_flattening(tmp_path):
    schedule = hls.Schedule(matvec).interchange("i", "j").unroll("i", 4).pipeline("i")
    schedule.partition("y").partition("a")
    assert "loop_flatten" not in checked_code(schedule, "matvec", tmp_path)
    assert schedule.estimate().loops[0].flattened == ["j", "i"]


def test_a_port_has_the_interface_that_it_is_emitted_with(tmp_path):
    schedule = hls.Schedule(matvec).interchange("i", "j").tile("i", 2).pipeline("i_outer")
    schedule.partition("y")
    assert "mode=m_axi port=a" in checked_code(schedule, "matvec", tmp_path)
    (limit,) = schedule.estimate().loops[0].limits
    assert (limit.name, limit.ii, limit.remedy) == ("a", 2, "partition a as cyclic:2,none")
    for step in ("partition", "a"), ("interface", "a", "ap_memory"):
        lifted = getattr(hls.Schedule(schedule), step[0])(*step[1:])
        assert "mode=ap_memory port=a" in checked_code(lifted, "matvec", tmp_path)
        assert lifted.estimate().loops[0].ii == 1


def test_stream_hls_keeps_its_arrays_on_the_chip(tmp_path):
    text = """func.func @f(%a: memref<200xf32>, %b: memref<99xf32>) {
      affine.for %i = 0 to 99 {
        %x = affine.load %a[%i] : memref<200xf32>
        %y = affine.load %a[%i + 100] : memref<200xf32>
        %z = arith.addf %x, %y : f32
        affine.store %z, %b[%i] : memref<99xf32>
      } {loop_directive = #dataflow.pipeline_ii<pipeline=true, targetII=1>}
      return
    }"""
    assert "m_axi" not in checked_code(text, "f", tmp_path)
    assert polyir.estimate(text).loops[0].ii == 1


@pytest.mark.parametrize("name", mostly_long(sorted([p.name for p in EXAMPLES.glob("*.*")]), 7))
def test_the_examples(name, tmp_path):
    saved(tmp_path, "")  # This skips the test unless clang can read the examples in C.
    path = EXAMPLES / name
    if path.suffix == ".py":
        design = runpy.run_path(str(path))["design"]()
    else:
        design = hls.Schedule(polyir.load(path))
    checked_code(design, design.name, tmp_path)


@pytest.mark.parametrize("seed", mostly_long(range(40), 20))
def test_random_schedules(seed, tmp_path):
    choose = Choices.seeded(seed, 0)
    *_, last = random_steps(choose, random_stages(choose))
    schedule = hls.Schedule(last.text, "f", noalias=True)
    names = [loop.name for each in polyir.analyze(last.text) for loop in each.loops]
    for name in names[-1:]:
        with suppress(hls.ScheduleError):
            schedule.pipeline(name)
    checked_code(schedule, "f", tmp_path)
