"""The guard passes on whole programs, judged by compiling them with LLVM."""

import os

import pytest

import kernels
from polyir.testing.generator import numbered_program
from support.cases import count_ops, traps
from support.nests import random_nests
from support.outside import assert_same_when_compiled, corpus, corpus_text, guard_census, mlir_opt
from support.running import check_by_running, cli, optimized
from support.sampling import mostly_long

GUARD_CASES = traps("if_", "expr_")


@pytest.mark.parametrize("path", mostly_long(GUARD_CASES, 3), ids=lambda path: path.stem)
def test_cases_keep_their_results(path, tmp_path):
    text = path.read_text()
    assert_same_when_compiled(text, optimized(text, noalias=True), tmp_path)


def test_kernels_keep_their_results_and_lose_every_one_sided_guard(tmp_path):
    text = kernels.module(60, seed=0)
    output = optimized(text)
    assert_same_when_compiled(text, output, tmp_path)
    assert guard_census(output, tmp_path)["one_sided"] == 0


def test_each_syrk_keeps_one_guard():
    output = optimized(kernels.module(12, 3, ["rectangular_syrk"]))
    assert [count_ops(f, "affine.if") for f in output.split("func.func")[1:]] == [1] * 12


@pytest.mark.parametrize("seed", mostly_long(range(2), 2))
def test_random_nests_keep_their_results_and_lose_every_one_sided_guard(seed, tmp_path):
    text = random_nests(seed, 60)
    output = optimized(text)
    assert_same_when_compiled(text, output, tmp_path)
    census = guard_census(output, tmp_path)
    assert census["one_sided"] == 0
    assert 0 < census["guards"] < count_ops(text, "affine.if")
    assert optimized(output) == output


def test_symbolic_nests_keep_their_results(tmp_path):
    text = random_nests(7, 60, symbolic=True)
    assert_same_when_compiled(text, optimized(text), tmp_path)


@pytest.mark.parametrize("name", mostly_long(corpus(), 4))
def test_corpus_stays_valid(name, tmp_path):
    text = corpus_text(name)
    output = optimized(text)
    if output != text and name in corpus(mlir_opt_reads="yes"):
        mlir_opt(output)
    if output != text and name in corpus(judge_runs="yes"):
        assert_same_when_compiled(text, output, tmp_path)


def test_scalehls_own_example_keeps_two_guards():
    names = [name for name in corpus() if name.endswith("simplify-affine-if.mlir")]
    text = corpus_text(names[0] if names else "")
    assert (count_ops(text, "affine.if"), count_ops(optimized(text), "affine.if")) == (4, 2)


def test_the_output_does_not_depend_on_the_hash_seed_or_the_jobs(tmp_path):
    paths = [tmp_path / f"{number}.mlir" for number in range(20)]
    for number, path in enumerate(paths):
        path.write_text(numbered_program(0, number))
    first, second = (
        cli("opt", *paths, "--passes", "all", "--jobs", n, env=os.environ | {"PYTHONHASHSEED": n})
        for n in "12"
    )
    assert (first.returncode, first.stdout.count("@main")) == (0, 20)
    assert first.stdout == second.stdout


@pytest.mark.parametrize("path", traps(), ids=lambda path: path.stem)
def test_all_passes_keep_the_results_of_every_case(path):
    text = path.read_text()
    assert (
        check_by_running(text, optimized(text, "all", noalias=True), noalias=True).verdict == "same"
    )
