"""Pairs that are equal are proved, and no pair that differs is."""

import json
from collections import Counter

import pytest

import polyir
from algorithms import gemm_of
from polyir import hls
from polyir.testing.oracles.proofs import try_proofs
from support.outside import shared
from support.running import ROOT, cli

COPY = """func.func @f(%a: memref<?xi32>, %b: memref<?xi32>, %n: index) {{
  affine.for %i = 0 to {end} {{
    %x = affine.load %a[{at}] : memref<?xi32>
    %y = arith.muli %x, %x : i32
    affine.store %y, %b[{at}] : memref<?xi32>
  }}
  return
}}
"""
FORWARDS = COPY.format(end="%n", at="%i")
BACKWARDS = COPY.format(end="%n", at="symbol(%n) - %i - 1")
SHORT = COPY.format(end="affine_map<()[n] -> (n - 1)>()[%n]", at="%i")
CAPPED = COPY.format(end="min affine_map<()[n] -> (n, 1000000000)>()[%n]", at="%i")
SUM = """func.func @f(%x: {t}, %y: {t}, %z: {t}) -> {t} {{
  %s = arith.{op} {first} : {t}
  %r = arith.{op} %s, {last} : {t}
  return %r : {t}
}}
"""


def sums(op, type_):
    orders = ("%x, %y", "%z"), ("%y, %z", "%x")
    return [SUM.format(op=op, t=type_, first=first, last=last) for first, last in orders]


def test_a_reversed_loop_is_proved_only_for_arrays_that_do_not_overlap():
    report = polyir.prove(FORWARDS, BACKWARDS, noalias=True)
    assert (report.verdict, report.proved) == ("proved", ["@f"])
    assert any("--noalias" in each for each in report.assumptions)
    assert polyir.prove(FORWARDS, BACKWARDS).verdict != "proved"


def test_a_difference_on_overlapping_arrays_names_the_flag_that_rules_them_out():
    assert polyir.prove(FORWARDS, BACKWARDS).message.endswith("--noalias")
    assert "--noalias" not in polyir.prove(FORWARDS, SHORT, noalias=True).message


def test_a_missing_iteration_is_shown_by_an_input():
    report = polyir.prove(FORWARDS, SHORT, noalias=True)
    assert report.verdict == "different"
    assert "line 5" in report.message


def test_a_difference_at_sizes_that_no_run_reaches_is_not_proved():
    assert polyir.prove(FORWARDS, CAPPED, noalias=True).verdict != "proved"
    report = polyir.prove(FORWARDS, CAPPED, noalias=True, assume="n <= 1000")
    assert (report.verdict, report.assumptions[0]) == ("proved", "n <= 1000")


def test_b_must_stay_in_bounds_though_it_does_not_use_what_it_reads():
    peeking = FORWARDS.replace(
        "    %y =", "    %u = affine.load %a[%i + 1] : memref<?xi32>\n    %y ="
    )
    assert polyir.prove(FORWARDS, peeking, noalias=True).verdict != "proved"
    assert polyir.prove(peeking, FORWARDS, noalias=True).verdict == "proved"


def test_a_generated_tensor_keeps_what_memory_held_when_it_was_made():
    text = """func.func @f(%a: memref<?xi32>, %n: index, %k: index, %v: i32) -> i32 {
      %t = tensor.generate %n {
      ^bb0(%i: index):
        %x = memref.load %a[%i] : memref<?xi32>
        tensor.yield %x : i32
      } : tensor<?xi32>
      // before
      memref.store %v, %a[%k] : memref<?xi32>
      %r = tensor.extract %t[%k] : tensor<?xi32>
      return %r : i32
    }"""
    load, extract = "%r = memref.load %a[%k] : memref<?xi32>", text.splitlines()[-3]
    early = text.replace(extract, "").replace("// before", load)
    assert polyir.prove(text, early).verdict == "proved"
    assert polyir.prove(text, text.replace(extract, load)).verdict == "different"


def test_integer_sums_may_be_regrouped():
    assert polyir.prove(*sums("addi", "i32")).verdict == "proved"


def test_float_sums_may_be_regrouped_only_if_the_user_says_so():
    assert polyir.prove(*sums("addf", "f32")).verdict == "different"
    report = polyir.prove(*sums("addf", "f32"), reassociate=True)
    assert report.verdict == "proved"
    assert "--reassociate" in str(report)


def test_an_unknown_op_gives_no_verdict_and_is_named():
    first, second = [
        text.replace("  return", '  "my.op"(%a) : (memref<?xi32>) -> ()\n  return')
        for text in (FORWARDS, BACKWARDS)
    ]
    report = polyir.prove(first, second, noalias=True)
    assert report.verdict == "unknown"
    assert "my.op on line 7" in report.not_proved["@f"]


@pytest.mark.parametrize("size", [10, 100_000])
def test_a_schedule_is_proved_against_its_kernel(size):
    schedule = hls.Schedule(gemm_of(size), noalias=True).interchange("j", "k").tile("j", 4)
    assert schedule.prove().verdict == "proved"


def test_a_schedule_of_a_schedule_is_compared_with_the_first_program():
    schedule = hls.Schedule(FORWARDS, noalias=True).unroll("i", 2)
    schedule._module = polyir.parse(SHORT)  # No step goes wrong, so a fault is planted.
    assert hls.Schedule(schedule).prove().verdict == "different"


@pytest.fixture
def files(tmp_path):
    for folder, texts in (("a", (FORWARDS, FORWARDS)), ("b", (BACKWARDS, SHORT))):
        (tmp_path / folder).mkdir()
        for name, text in zip(("good", "wrong"), texts, strict=True):
            (tmp_path / folder / f"{name}.mlir").write_text(text)
    return tmp_path


def test_the_command_starts_with_its_verdict(files):
    done = cli("prove", files / "a/good.mlir", files / "b/good.mlir", "--noalias")
    assert (done.returncode, done.stdout.split()[0]) == (0, "proved")


def test_folders_are_paired_by_name_and_a_lone_file_is_an_error(files):
    (files / "a/lone.mlir").write_text(FORWARDS)
    done = cli("prove", files / "a", files / "b", "--noalias", "--json", "--jobs", 2)
    reports = [json.loads(line) for line in done.stdout.splitlines()]
    verdicts = {each["file"]: each.get("verdict") for each in reports}
    assert verdicts == {"good.mlir": "proved", "lone.mlir": None, "wrong.mlir": "different"}
    assert "cannot read" in reports[1]["error"]
    assert done.returncode == 2
    assert "lone.mlir" in done.stderr


@pytest.mark.long
def test_opt_writes_only_what_is_proved(tmp_path):
    blur, output = ROOT / "examples/blur.mlir", tmp_path / "out.mlir"
    opaque = blur.read_text().replace("return", '"my.op"() : () -> ()\n  return')
    assert cli("opt", "-", "--prove", "-o", output, stdin=opaque).returncode == 3
    assert not output.exists()
    done = cli("opt", blur, "--prove", "-o", output)
    assert (done.returncode, output.exists()) == (0, True)
    assert "proved equal" in done.stderr


@pytest.mark.long
def test_no_wrong_rewrite_is_proved():
    rewrites = sorted(shared("cases/wrong").glob("*.mlir"))
    assert rewrites
    for path in rewrites:
        original = shared(f"cases/{path.name.partition('.')[0]}.mlir").read_text()
        assert polyir.prove(original, path.read_text(), noalias=True).verdict == "different", path


@pytest.mark.long
def test_runs_contradict_no_proof():
    tally = Counter()
    for seed in range(12):
        assert try_proofs(seed, tally) is None
    assert tally["proved, same"]
    assert tally["unknown, different"]


def test_unrolled_stores_that_miss_some_elements_leave_those_as_they_were():
    text = """func.func @f(%a: memref<9xi32>, %x: i32) {{
      affine.for %i = 0 to {trips} {{ {stores} }}
      return
    }}"""
    store = "affine.store %x, %a[{}] : memref<9xi32> "
    unrolled = text.format(trips=4, stores=store.format("2 * %i") + store.format("2 * %i + 1"))
    for trips, verdict in ((8, "proved"), (9, "different")):
        rolled = text.format(trips=trips, stores=store.format("%i"))
        assert polyir.prove(rolled, unrolled).verdict == verdict


@pytest.mark.parametrize("rest", ["", " mod 4"])
def test_b_may_not_overflow_at_ordinary_inputs_where_a_does_not(rest):
    text = """func.func @f(%n: index) -> i2 {{
      %x = affine.apply affine_map<()[n] -> ((n - {}){})>()[%n]
      %r = arith.index_cast %x : index to i2
      return %r : i2
    }}"""
    assert polyir.prove(text.format(3, rest), text.format(7, rest)).verdict == "proved"
    assert polyir.prove(text.format(3, rest), text.format(2**63 - 1, rest)).verdict == "different"


def test_b_may_not_pass_one_array_twice_to_a_callee_that_forbids_it():
    text = """func.func private @g(%a: memref<2xi32> {}, %b: memref<2xi32>) {{
      %x = affine.load %b[0] : memref<2xi32>
      affine.store %x, %a[0] : memref<2xi32>
      return
    }}
    func.func @f(%m: memref<2xi32>) {{
      call @g(%m, %m) : (memref<2xi32>, memref<2xi32>) -> ()
      return
    }}"""
    idle = "func.func @f(%m: memref<2xi32>) { return }"
    assert polyir.prove(idle, text.format("")).verdict == "proved"
    assert "twice" in polyir.prove(idle, text.format("{llvm.noalias}")).not_proved["@f"]


def test_check_runs_a_proved_function_once():
    report = polyir.check(FORWARDS, BACKWARDS, noalias=True)
    assert (report.verdict, report.runs) == ("same", 1)
    assert "1 function proved equal" in report.message
    assert polyir.check(FORWARDS, BACKWARDS, noalias=True, prove=False).runs > 1
    assert polyir.check(FORWARDS, BACKWARDS).verdict == "different"


def test_check_runs_what_is_not_proved_beside_what_is():
    first = FORWARDS + FORWARDS.replace("@f", "@g")
    report = polyir.check(first, BACKWARDS + SHORT.replace("@f", "@g"), noalias=True)
    assert (report.verdict, report.message[:2]) == ("different", "@g")


def test_a_proved_caller_does_not_excuse_its_public_callee():
    caller = """func.func @g(%a: memref<?xi32>, %b: memref<?xi32>) {
      %n = arith.constant 0 : index
      call @f(%a, %b, %n) : (memref<?xi32>, memref<?xi32>, index) -> ()
      return
    }"""
    assert polyir.check(FORWARDS + caller, SHORT + caller, noalias=True).verdict == "different"


def test_check_needs_no_run_of_a_proved_function_that_is_too_long():
    gemm = gemm_of(10**5)
    schedule = hls.Schedule(gemm).interchange("j", "k")
    report = polyir.check(gemm.module, schedule.module, noalias=True)
    assert (report.verdict, report.message) == ("same", "1 function proved equal")
