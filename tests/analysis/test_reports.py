"""What the analysis says of particular programs."""

import json

import pytest
from parallel_loops import parallelized_lines

import kernels
import polyir
from support.outside import corpus, corpus_text, need, shared
from support.running import ROOT, cli, optimized

ARRAY = "memref<16xi32>"


def program(body, header="affine.for %i = 0 to 16"):
    body = body.replace("]", f"] : {ARRAY}").replace("; ", "\n")
    arguments = f"%a: {ARRAY}, %b: {ARRAY}, %v: i32, %n: index"
    return f"func.func @f({arguments}) {{\n{header} {{\n{body}\n}}\nreturn\n}}"


def only_loop(*arguments, **options):
    return polyir.analyze(program(*arguments), **options)[0].loops[0]


COPY = "%x = affine.load %a[%i]; affine.store %x, %b[%i]"
SUM = "%x = affine.load %a[0]; %y = arith.addi %x, %v : i32; affine.store %y, %a[0]"


def test_a_possible_overlap_is_named_with_its_flag():
    assert (only_loop(COPY).parallel, only_loop(COPY, noalias=True).parallel) == (None, True)
    assert "--noalias" in only_loop(COPY).reason


@pytest.mark.parametrize(
    "body",
    [
        "my.op %v",
        "%x = affine.load %b[%i]; %k = arith.index_cast %x : i32 to index; memref.store %v, %a[%k]",
        "%k = arith.muli %i, %n : index; memref.store %v, %a[%k]",
    ],
)
def test_what_is_not_affine_is_unknown_with_its_line(body):
    loop = only_loop(body, noalias=True)
    assert (loop.parallel, loop.min_distance) == (None, None)
    assert f"line {3 + body.count(';')}" in loop.reason


def test_reductions():
    assert (only_loop(SUM).parallel, only_loop(SUM).reduction) == (False, True)
    assert only_loop(SUM + "; affine.store %y, %b[%i]", noalias=True).reduction is False
    header = "%r = affine.for %i = 0 to 16 iter_args(%s = %v) -> i32"
    total = only_loop("%t = arith.addi %s, %v : i32; affine.yield %t : i32", header)
    assert (total.parallel, total.reduction, total.min_distance) == (False, True, 1)
    assert (
        only_loop("%t = arith.addi %s, %s : i32; affine.yield %t : i32", header).reduction is False
    )


def test_an_array_allocated_in_the_loop_is_private():
    body = f"%t = memref.alloca() : {ARRAY}; affine.store %v, %t[0]"
    assert only_loop(body).parallel is True


@pytest.mark.parametrize(
    ("header", "count"),
    [
        ("1 to 16 step 4", "4"),
        ("5 to 2", "0"),
        ("0 to %n", "Max(0, n)"),
        ("%n to 9 step 2", "Max(0, floor(-n/2) + 5)"),
    ],
)
def test_trip_counts(header, count):
    assert str(only_loop(COPY, f"affine.for %i = {header}").trip_count) == count


def test_bounds_that_depend_on_arguments():
    text = program("affine.store %v, %a[%i]", "affine.for %i = 0 to %n")
    answers = [polyir.analyze(text, assume=a)[0].accesses[0] for a in ((), "n <= 9", "%n > 20")]
    assert [access.in_bounds for access in answers] == [None, True, False]
    assert (str(answers[0].precondition), answers[0].witness) == ("n <= 16", {"i": 16, "n": 17})
    dynamic = polyir.analyze(text.replace("16x", "?x"))[0].accesses[0]
    assert dynamic.precondition.is_equal("n <= a_size0")
    with pytest.raises(polyir.PolyirError, match="no function has"):
        polyir.analyze(text, assume="m > 0")


def test_assumptions_serve_opt_and_check():
    text = program("affine.store %v, %a[0]", "affine.if affine_set<(n) : (n >= 50)>(%n)")
    output = optimized(text, assume="n >= 100")
    verdicts = [polyir.check(text, output, assume=a).verdict for a in ((), "n >= 100")]
    assert ("affine.if" in output, verdicts) == (False, ["different", "same"])


@pytest.mark.parametrize(
    ("layout", "directive", "expected"),
    [
        (", affine_map<(d) -> (d mod 4, d floordiv 4)>", "", ("cyclic:4", False)),
        (", #hls.partition<[block], [2]>", "", ("block:2", True)),
        ("", 'hcl.partition(%a: memref<16xi32>, "CyclicPartition", 1, 2)', ("cyclic:2", False)),
    ],
)
def test_directives_are_read(layout, directive, expected):
    text = program("affine.store %v, %a[%i]", f"{directive}\naffine.for %i = 0 to 16")
    text = text.replace("}\nreturn", "} {unroll = 4 : i32}\nreturn").replace(
        "xi32", "xi32" + layout
    )
    (report,) = polyir.analyze(text)[0].banks()
    assert (report.partition, report.conflict, report.smallest) == (*expected, "cyclic:2")


def test_the_command():
    text = program("affine.store %v, %a[%i + 1]")
    done = cli("analyze", "-", "--json", stdin=text)
    (function,) = json.loads(done.stdout)["functions"]
    loop, access = function["loops"][0], function["accesses"][0]
    assert [loop[key] for key in ("line", "trip_count", "parallel", "min_distance")] == [
        2,
        16,
        True,
        None,
    ]
    assert (access["line"], access["in_bounds"], done.returncode) == (3, False, 1)
    table = cli("analyze", "-", "--details", "--unroll", "4", stdin=program(SUM)).stdout
    assert all(word in table for word in ("reduction", "flow", "2 of 2 accesses", "smallest"))
    assert cli("analyze", "-", "--partition", "z=complete", stdin=text).returncode == 2


def test_every_access_of_the_kernels_is_in_bounds():
    functions = polyir.analyze(kernels.module(30, seed=1))
    assert {access.in_bounds for function in functions for access in function.accesses} == {True}


@pytest.mark.parametrize("name", corpus())
@pytest.mark.long
def test_the_corpus_against_mlir_opt(name):
    """mlir-opt takes ops and views that it does not understand to be harmless."""
    functions = polyir.analyze(corpus_text(name), noalias=True)
    loops = {loop.line: loop for function in functions for loop in function.loops}
    assert all(loop.parallel or loop.reason for loop in loops.values())
    assert all(a.in_bounds or a.reason for function in functions for a in function.accesses)
    if name in corpus(mlir_opt_reads="yes") and "// -----" not in corpus_text(name):
        need("mlir-opt-22")
        for line in (parallelized_lines(shared(f"corpus/{name}")) or set()) & loops.keys():
            assert loops[line].parallel or loops[line].dependence or "unknown" in loops[line].reason


def test_the_time_limit_ends_a_loop_of_easy_questions():
    body = "; ".join([f"affine.store %v, %a[%i * {2 * k} + {k % 2}]" for k in range(1, 9)])
    (function,) = polyir.analyze(program(body), timeout=1e-9)
    (loop,) = function.loops
    assert (loop.parallel, loop.reason, loop.trip_count) == (None, "the time limit ran out", 16)
    assert (function.dependences, function.doubts) == ([], ["the time limit ran out"])


def test_what_rows_share_is_said_once():
    text = program(f"affine.for %j = 0 to 1 {{; {COPY}; }}", "affine.for %i = 0 to %n")
    report = cli("analyze", "-", stdin=text.replace("0 to 1 ", "0 to 2 ")).stdout
    assert report.count("in bounds only if") == 1
    assert "\n[1] in bounds only if n <= 16\n" in report
    assert "it touches %a[16] at i=16, j=0, n=17 [1]\n" in report
    nested = program("affine.for %j = 0 to 4 {; " + COPY.replace("%i", "%i * 4 + %j") + "; }")
    report = cli("analyze", "-", stdin=nested.replace("0 to 16", "0 to 4")).stdout
    assert report.count("with --noalias it is parallel [1]\n") == 2
    assert report.count("may overlap") == report.count("\n[1] %a and %b may overlap\n") == 1


CALLS = f"""
func.func private @put(%a: {ARRAY}, %v: i32, %n: index) {{
  memref.store %v, %a[%n] : {ARRAY}
  return
}}
func.func @all(%a: {ARRAY}, %v: i32) {{
  affine.for %i = 0 to 17 {{
    func.call @put(%a, %v, %i) : ({ARRAY}, i32, index) -> ()
  }}
  return
}}
"""


def test_jobs_change_nothing():
    text = kernels.module(3, seed=2) + CALLS + program(SUM)
    one, two = (cli("analyze", "-", "--json", "--jobs", n, stdin=text) for n in (1, 2))
    assert (two.returncode, two.stdout) == (1, one.stdout)
    assert "from the func.call" in two.stdout
    refused = cli("analyze", "-", "--jobs", 2, "--unroll", "z=2", stdin=text)
    assert (refused.returncode, refused.stderr) == (2, "polyir: error: no loop is called 'z'\n")


def test_two_arrays_that_may_overlap_are_one_doubt():
    (found,) = polyir.analyze(polyir.load(ROOT / "examples" / "blur.mlir"))
    assert found.doubts == ["%in and %out may overlap"]


@pytest.mark.parametrize(("trips", "parallel"), [(8, None), (1, True)])
def test_a_loop_that_pops_a_fifo_is_not_called_parallel(trips, parallel):
    (function,) = polyir.analyze(f"""
        func.func @f(%q: memref<8xi32, "stream:4">) {{
          affine.for %i = 0 to {trips} {{
            %v = affine.load %q[%i] : memref<8xi32, "stream:4">
          }}
          return
        }}""")
    assert function.loops[0].parallel is parallel
    assert ("%q is a stream" in function.loops[0].reason) == (parallel is None)
