"""split-loops, as IR in and IR out, and on whole programs."""

import re

import pytest

import kernels
from support.nests import random_nests
from support.outside import assert_same_when_compiled, corpus, corpus_text, guard_census, mlir_opt
from support.running import check_by_running, mlir, optimized, remarks

PASSES = "simplify-if,split-loops,merge-if"
SOMETIMES = "affine.store %v, %a[0] : memref<64xi32>"
ALWAYS = "affine.store %v, %a[%i] : memref<64xi32>"


def function(body):
    lines = "".join(f"  {line}\n" for line in mlir(body).splitlines())
    return f"func.func @f(%a: memref<64xi32>, %v: i32, %n: index) {{\n{lines}  return\n}}\n"


def loop(header, condition, rest="", attributes=""):
    return function(f"""
        {header} {{
          affine.if affine_set<(i)[n] : ({condition})>(%i)[%n] {{
            {SOMETIMES}
          }}
          {rest}
        }} {attributes}
    """)


def split(text, **options):
    output = optimized(text, PASSES, **options)
    assert check_by_running(text, output).verdict == "same"
    return output


def headers(text):
    return re.findall(r"affine\.(?:for|parallel|if) (.*) \{", text)


@pytest.mark.parametrize(
    ("header", "condition", "rest", "expected"),
    [
        ("0 to 16", "n - i - 1 >= 0", "", ["%i = 0 to min affine_map<()[s0] -> (16, s0)>()[%n]"]),
        ("0 to 16", "i mod 4 == 1", "", ["%i = 1 to 16 step 4"]),
        ("1 to 16 step 3", "i >= 5", ALWAYS, ["%i = 1 to 7 step 3", "%i = 7 to 16 step 3"]),
        ("0 to 16", "i mod 2 == 0", ALWAYS, ["%i = 0 to 16 step 2"]),
        ("0 to 16", "i floordiv 4 == 1", "", ["%i = 4 to 8"]),
        ("0 to 16", "n >= 0", "", ["affine_set<()[s0] : (s0 >= 0)>()[%n]", "%i = 0 to 16"]),
    ],
)
def test_the_loops_that_are_left(header, condition, rest, expected):
    assert headers(split(loop(f"affine.for %i = {header}", condition, rest))) == expected


def test_a_first_iteration_is_peeled_and_hands_on_what_it_carries():
    before = """
        %sum = affine.for %i = 0 to 8 iter_args(%s = %v) -> (i32) {
          %t = affine.if affine_set<(d0) : (d0 == 0)>(%i) -> i32 {
            %twice = arith.addi %s, %s : i32
            affine.yield %twice : i32
          } else {
            affine.yield %s : i32
          }
          %u = arith.addi %t, %v : i32
          affine.yield %u : i32
        }
        affine.store %sum, %a[0] : memref<64xi32>
    """
    after = """
        %twice = arith.addi %v, %v : i32
        %u = arith.addi %twice, %v : i32
        %sum = affine.for %i = 1 to 8 iter_args(%s = %u) -> (i32) {
          %u_0 = arith.addi %s, %v : i32
          affine.yield %u_0 : i32
        }
        affine.store %sum, %a[0] : memref<64xi32>
    """
    assert re.sub("_0", "", split(function(before))) == function(after).replace("_0", "")


@pytest.mark.parametrize(
    "outer",
    [
        "affine.for %j = 0 to 3 { affine.for %i = 0 to 10 { BODY } }",
        "affine.for %j = 0 to %n { affine.for %i = 0 to 10 step 2 { BODY } }",
        "affine.parallel (%j, %i) = (0, 0) to (3, 10) { BODY }",
    ],
)
@pytest.mark.parametrize("condition", ["i + 10 * j == 0", "i - j >= 0", "(i + j) mod 2 == 0"])
def test_guards_over_two_dimensions_go(outer, condition):
    store = "affine.store %v, %a[%i + 10 * %j + K] : memref<64xi32>\n"
    guard = f"affine.if affine_set<(i, j) : ({condition})>(%i, %j) {{\n{store.replace('K', '32')}}}"
    output = split(
        function(outer.replace("BODY", f"\n{guard}\n{store.replace('K', '0')}")), max_growth=50
    )
    assert not re.search(r"affine\.if .*%[ij]\b", output)
    mlir_opt(output)


def test_a_division_goes_under_a_test_of_its_dividends_sign():
    output = split(loop("affine.for %i = 0 to 16", "n - 3 * i >= 0", ALWAYS))
    then, otherwise = output.split("} else {")
    assert headers(then)[0] == "affine_set<()[s0] : (s0 + 3 >= 0)>()[%n]"
    assert ("(s0 + 3) floordiv 3" in then, "floordiv" in otherwise) == (True, False)


def test_names_stay_unique_and_estimates_go():
    attributes = '{loop_name = "i", parallel, timing = #hls.t<0 -> 9>}'
    output = optimized(loop("affine.for %i = 0 to 16", "i >= 4", ALWAYS, attributes), PASSES)
    expected = ['{loop_name = "i_1", parallel}', '{loop_name = "i", parallel}']
    assert re.findall(r"\{loop_name.*", output) == expected


@pytest.mark.parametrize(
    ("rest", "attributes", "options", "reason"),
    [
        (ALWAYS, "{pipeline_ii = 1}", {}, "--split-pipelined"),
        (ALWAYS, "{loop_directive = #hls.loop<pipeline = false, flatten = true>}", {}, "flatten"),
        (ALWAYS, "{my.promise}", {}, "'my.promise'"),
        ("my.region { my.inner %i\n }", "", {}, "cannot be copied"),
        (ALWAYS, "", {"max_growth": 1}, "--max-growth"),
    ],
)
def test_a_loop_that_is_left_alone_gets_a_remark(rest, attributes, options, reason):
    text = loop("affine.for %i = 0 to 16", "i + n >= 4", rest, attributes)
    assert optimized(text, "split-loops", **options) == text
    assert reason in remarks(text, "split-loops", **options)[0]


def test_pipelined_loops_are_split_on_request_and_unknown_ops_copied():
    text = loop("affine.for %i = 0 to 16", "i >= 4", "my.use %i", "{pipeline_ii = 1}")
    output = optimized(text, PASSES, split_pipelined=True)
    assert (output.count("pipeline_ii"), output.count("my.use"), "affine.if" in output) == (
        2,
        2,
        False,
    )


@pytest.mark.parametrize(
    ("growth", "share"), [(8, 0.15), pytest.param(1000, 0.02, marks=pytest.mark.long)]
)
def test_kernels_lose_most_guard_evaluations(growth, share, tmp_path):
    text = kernels.module(12, seed=4)
    output = optimized(text, PASSES, max_growth=growth)
    assert_same_when_compiled(text, output, tmp_path)
    before, after = (guard_census(each, tmp_path)["evaluated"] for each in (text, output))
    assert after <= share * before
    for old, new in zip(text.split("func.func"), output.split("func.func"), strict=True):
        assert new.count("\n") <= growth * old.count("\n")


@pytest.mark.parametrize("generic", [False, True])
def test_symbolic_nests_keep_their_results(generic, tmp_path):
    text = random_nests(5, 15, symbolic=True)
    text = mlir_opt(text, "--mlir-print-op-generic") if generic else text
    assert_same_when_compiled(text, optimized(text, PASSES, max_growth=3), tmp_path)


@pytest.mark.parametrize("name", corpus())
@pytest.mark.long
def test_corpus_stays_valid_under_all_passes(name, tmp_path):
    text = corpus_text(name)
    output = optimized(text, "all", split_pipelined=True)
    if output != text and name in corpus(mlir_opt_reads="yes"):
        mlir_opt(output)
    if output != text and name in corpus(judge_runs="yes"):
        assert_same_when_compiled(text, output, tmp_path)
