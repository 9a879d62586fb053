"""Schedules, held to the interpreter's results and trace, and to mlir-opt."""

import pytest

import polyir
from polyir.hls.errors import ScheduleError
from polyir.hls.fuzzing.schedules import random_steps, try_schedule
from polyir.hls.schedules import Schedule
from polyir.hls.steps.checking import CheckedDraft
from polyir.testing.choices import Choices
from polyir.testing.oracles.nests import random_nest
from support import outside
from support.running import check_by_running


@pytest.mark.long
def test_random_schedules_keep_the_result_or_name_a_real_dependence():
    accepted, witnesses, outputs = set(), 0, []
    for seed in range(60):
        choose = Choices.seeded(seed, 0)
        text = random_nest(choose, is_risky=False)
        for step in random_steps(choose, text):
            assert step.fault is None, (seed, step.name)
            if step.refusal is None:
                accepted.add(step.name)
                outputs.append(step.text)
            elif step.refusal.dependence is not None:
                assert str(step.refusal.dependence) in str(step.refusal)
                witnesses += 1
    assert accepted >= {"unroll", "tile", "interchange", "make_perfect"}
    assert witnesses >= 3
    outside.mlir_opt("\n// -----\n".join(outputs))


@pytest.mark.parametrize("seed", range(60, 68))
def test_the_fuzzer_finds_no_fault_in_schedules(seed):
    assert try_schedule(seed) is None


@pytest.mark.long
def test_the_fuzzer_finds_an_interchange_that_ignores_dependences(monkeypatch):
    monkeypatch.setattr(CheckedDraft, "ordered", lambda *given: [loop.op for loop in given[-1]])
    assert "the results differ" in next(filter(None, map(try_schedule, range(0, 400, 2))))


SYRK = """
func.func @syrk(%A: memref<7x5xf32> {llvm.noalias}, %C: memref<7x7xf32> {llvm.noalias}, %s: f32) {
  affine.for %i = 0 to 7 {
    affine.for %j = 0 to affine_map<(i) -> (i + 1)>(%i) {
      %old = affine.load %C[%i, %j] : memref<7x7xf32>
      %scaled = arith.mulf %old, %s : f32
      affine.store %scaled, %C[%i, %j] : memref<7x7xf32>
      affine.for %k = 0 to 5 {
        %x = affine.load %A[%i, %k] : memref<7x5xf32>
        %c = affine.load %C[%i, %j] : memref<7x7xf32>
        %sum = arith.addf %c, %x : f32
        affine.store %sum, %C[%i, %j] : memref<7x7xf32>
      }
    }
  }
  return
}
"""


def names(schedule):
    return [loop.name for loop in polyir.analyze(schedule.module)[0].loops]


def test_a_whole_schedule_leaves_its_source_alone():
    source = polyir.parse(SYRK)
    schedule = Schedule(source).make_perfect("i").tile(["i", "j"], [4, 2])
    schedule.interchange("k", "i_inner").pipeline("j_inner", 2).partition("C", "cyclic:2")
    assert names(schedule) == ["i_outer", "j_outer", "k", "j_inner", "i_inner"]
    assert "pipeline_ii = 2 : i32" in str(schedule)
    banks = polyir.analyze(schedule.module)[0].banks()
    assert {each.array: each.partition for each in banks} == {
        "%A": "none,none",
        "%C": "none,cyclic:2",
    }
    assert check_by_running(SYRK, schedule.optimize("all").module, trials=3).verdict == "same"
    assert str(source) == SYRK
    assert "llvm.noalias" in outside.mlir_opt(str(schedule))


def test_a_triangle_is_interchanged_without_guards():
    schedule = Schedule(SYRK).interchange("i", "j")
    assert names(schedule) == ["j", "i", "k"]
    assert "affine.if" not in str(schedule)


def test_only_ragged_copies_get_guards():
    assert str(Schedule(SYRK).unroll("k")).count("arith.addf") == 5
    assert "affine.if" not in str(Schedule(SYRK).unroll("k", 5).tile("i", 7))
    assert str(Schedule(SYRK).unroll("k", 3)).count("affine.if") == 1
    assert "{unroll = 0 : i32}" in str(Schedule(SYRK).unroll("k", pragma=True))
    assert names(Schedule(SYRK).unroll("i", 2)) == ["i", "j", "k", "j_1", "k_1"]


def test_symbolic_tiles_need_no_division():
    text = str(
        Schedule(SYRK.replace("0 to 7", "0 to %n").replace("%s: f32", "%s: f32, %n: index")).tile(
            ["i", "j"], 3
        )
    )
    assert "%i_outer = 0 to %n step 3" in text
    assert "div" not in text


@pytest.mark.parametrize(
    ("step", "arguments", "message"),
    [
        ("unroll", ("z",), "no loop is called 'z'"),
        ("unroll", ("i", 0), "positive"),
        ("unroll", ("i", 10**6), "the limit is"),
        ("tile", (["i", "j"], [2]), "2 loops, but 1 sizes"),
        ("tile", (["i", "k"], 2), "j lies between"),
        ("interchange", ("j", "k"), "try make_perfect"),
        ("interchange", ("j", "j"), "distinct"),
        ("pipeline", ("k", 1.5), "positive"),
        ("partition", ("B", "complete"), "no array is called 'B'; there are %A, %C"),
        ("partition", ("A", "none,none,none"), "3 axes"),
        ("partition", ("A", "cyclic"), "is no partition"),
    ],
)
def test_refusals(step, arguments, message):
    schedule = Schedule(SYRK)
    with pytest.raises(ScheduleError, match=message):
        getattr(schedule, step)(*arguments)
    assert str(schedule) == SYRK


def test_possible_overlap_is_refused_without_a_witness():
    text = SYRK.replace(" {llvm.noalias}", "")
    with pytest.raises(ScheduleError, match="noalias=True") as caught:
        Schedule(text).interchange("i", "j")
    assert caught.value.dependence is None
    assert names(Schedule(text, noalias=True).interchange("i", "j"))[0] == "j"
