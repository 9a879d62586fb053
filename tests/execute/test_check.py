"""Telling a right rewrite from a wrong one."""

import pytest

import polyir
from support.cases import traps
from support.outside import mlir_opt
from support.running import CASES, cli


@pytest.mark.parametrize("path", sorted(CASES.glob("wrong/*.mlir")), ids=lambda path: path.stem)
def test_wrong_rewrites_differ(path):
    (original,) = traps(path.name.partition(".")[0] + ".mlir")
    assert polyir.check(original.read_text(), path.read_text(), noalias=True).verdict == "different"


@pytest.mark.parametrize("path", traps(), ids=lambda path: path.stem)
def test_reprints_agree(path):
    report = polyir.check(path.read_text(), mlir_opt(path.read_text()))
    assert (report.verdict, report.runs > 0) == ("same", True)


def verdict(template, first, second, **options):
    return polyir.check(
        template.replace("HOLE", first), template.replace("HOLE", second), **options
    )


def test_a_far_guard_boundary_is_found():
    template = """func.func @f(%m: index, %n: index, %a: memref<index>) {
      affine.if affine_set<()[m, n] : (m == 3 * n + 1, 7 * n HOLE >= 0)>()[%m, %n] {
        affine.store %n, %a[] : memref<index>
      }
      return
    }"""
    assert "%m = 3001, %n = 1000" in verdict(template, "- 7000", "- 7001").message


def test_arguments_overlap_unless_that_is_ruled_out():
    template = """func.func @f(%a: memref<4xi8>, %b: memref<4xi8> MARK, %v: i8) -> i8 {
      HOLE
      return %x : i8
    }"""
    load, store = (
        "%x = affine.load %a[1] : memref<4xi8>\n",
        "affine.store %v, %b[0] : memref<4xi8>\n",
    )
    plain, marked = template.replace("MARK", ""), template.replace("MARK", "{llvm.noalias}")
    assert "overlapping" in verdict(plain, load + store, store + load).message
    assert verdict(plain, load + store, store + load, noalias=True).verdict == "same"
    assert verdict(marked, load + store, store + load).verdict == "same"


def test_inputs_on_which_a_is_undefined_are_skipped():
    template = "func.func @f(%x: i32) -> i32 { %y = HOLE \n return %y : i32 }"
    one, divided = "arith.constant 1 : i32", "arith.divui %x, %x : i32"
    assert verdict(template, divided, one).verdict == "same"
    assert "only B fails" in verdict(template, one, divided).message


def test_only_values_under_fastmath_get_a_tolerance():
    template = """func.func @f(%a: f32, %b: f32, %c: f32) -> f32 {
      HOLE
      return %s : f32
    }"""
    left = "%t = arith.addf %a, %b F : f32\n %s = arith.addf %t, %c F : f32"
    right = "%t = arith.addf %b, %c F : f32\n %s = arith.addf %a, %t F : f32"
    fast = [text.replace("F", "fastmath<reassoc>") for text in (left, right)]
    assert verdict(template, left.replace("F", ""), fast[1]).verdict == "different"
    report = verdict(template, *fast, trials=200)
    assert (report.verdict, list(report.tolerances)) == ("same", ["f32"])
    assert verdict(template, fast[0], fast[1].replace("%b, %c", "%b, %b")).verdict == "different"


@pytest.mark.parametrize(
    ("template", "reason"),
    [
        ("func.func @f() { my.op HOLE\n return }", "does not know 'my.op'"),
        ("#a = HOLE : i32\nfunc.func @f() { my.op #a\n return }", "does not know 'my.op'"),
        ("func.func @f(%p: !my.ptr) attributes {a = HOLE} { return }", "cannot make up"),
        ("my.func @f() { my.op HOLE\n }", "cannot run 'my.func'"),
        ("func.func @f() { affine.for %i = HOLE to 99999999999 {}\n return }", "steps"),
        ("func.func private @f() -> i8 { %x = arith.constant HOLE : i8\n return %x : i8 }", "own"),
    ],
)
def test_what_differs_and_was_not_run_is_unknown(template, reason):
    report = verdict(template, "1", "2")
    assert (report.verdict, reason in report.not_run["@f"]) == ("unknown", True)
    assert verdict(template, "1", "1").verdict == "same"


@pytest.mark.parametrize(
    ("template", "first", "second"),
    [
        ("my.func HOLE @f() { my.op\n }", "private", ""),
        ('"my.table"() ({ "my.op"() {sym_name = "HOLE"} : () -> () }) : () -> ()', "a", "b"),
        ("%a = my.one\n%b = my.two\nmy.use HOLE", "%a", "%b"),
        ('"my.op"() {a = dense<HOLE> : tensor<4096x4096xi8>} : () -> ()', "1", "2"),
        (
            "#a0 = [HOLE]\n"
            + "".join(f"#a{k + 1} = #my.pair<#a{k}, #a{k}>\n" for k in range(60))
            + "my.op #a60",
            "1",
            "2",
        ),
    ],
    ids=["visibility", "inner name", "outer value", "large constant", "deep alias"],
)
def test_differences_outside_functions_are_not_overlooked(template, first, second):
    assert verdict(template, first, second).verdict == "unknown"
    assert verdict(template, first, first).verdict == "same"


def test_exit_statuses():
    case, wrong = CASES / "merge-if/if_merge_else.mlir", CASES / "wrong/if_merge_else.1.mlir"
    assert cli("check", case, case).returncode == 0
    done = cli("check", case, wrong)
    assert (done.returncode, done.stdout.split()[0]) == (1, "different")
