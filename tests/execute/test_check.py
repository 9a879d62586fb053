"""Telling a right rewrite from a wrong one."""

import pytest

import polyir
from support.cases import traps
from support.outside import mlir_opt
from support.running import CASES, check_by_running, cli

RUNNABLE = "\nfunc.func @runnable() { return }"


@pytest.mark.parametrize("path", sorted(CASES.glob("wrong/*.mlir")), ids=lambda path: path.stem)
def test_wrong_rewrites_differ(path):
    (original,) = traps(path.name.partition(".")[0] + ".mlir")
    assert (
        check_by_running(original.read_text(), path.read_text(), noalias=True).verdict
        == "different"
    )


@pytest.mark.parametrize("path", traps(), ids=lambda path: path.stem)
def test_reprints_agree(path):
    report = check_by_running(path.read_text(), mlir_opt(path.read_text()))
    assert (report.verdict, report.runs > 0) == ("same", True)


def verdict(template, first, second, **options):
    return check_by_running(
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
    assert verdict(template + RUNNABLE, "1", "1").verdict == "same"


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
    assert verdict(template + RUNNABLE, first, second).verdict == "unknown"
    assert verdict(template + RUNNABLE, first, first).verdict == "same"


def test_exit_statuses():
    case, wrong = CASES / "merge-if/if_merge_else.mlir", CASES / "wrong/if_merge_else.1.mlir"
    assert cli("check", case, case).returncode == 0
    done = cli("check", case, wrong)
    assert (done.returncode, done.stdout.split()[0]) == (1, "different")


def test_with_nothing_run_there_is_no_verdict():
    report = verdict("func.func @f(%HOLE: i8) { my.op\n return }", "x", "y")
    assert (report.verdict, report.runs, list(report.not_run)) == ("unknown", 0, ["@f"])
    assert check_by_running("", "").verdict == "unknown"
    assert verdict("func.func private @f(%HOLE: i8) { return }", "x", "y").verdict == "same"


TABLE = "memref.global HOLE : memref<2xi8> = dense<[1, 2]>"
LAYOUT = "func.func @f(%a: memref<4x4xf32 HOLE>) { return }"


@pytest.mark.parametrize(
    ("template", "first", "second", "expected"),
    [
        ("func.func HOLE @f() { return }", "", "private", "different"),
        ("func.func HOLE @f() { return }", "private", "", "unknown"),
        ("func.func HOLE @f() { return }", "", "nested", "unknown"),
        ("func.func HOLE @f() { return }", "", "public", "same"),
        ("HOLE", "func.func @f() { return }", "", "different"),
        ("HOLE", "", "func.func @f() { return }", "unknown"),
        ("HOLE", "func.func private @f() { return }", "", "same"),
        ("func.func private @f() HOLE", "", "{ return }", "unknown"),
        ("func.func private @f(HOLE)", "i8", "i16", "unknown"),
        ("func.func @f() HOLE { return }", "", "attributes {llvm.emit_c_interface}", "unknown"),
        ("func.func @f() HOLE { return }", "", "attributes {dataflow}", "same"),
        ("func.func @f(%a: memref<4xi8> HOLE) { return }", "", "{llvm.noalias}", "unknown"),
        ("module attributes {my.endian = HOLE} {}", '"big"', '"little"', "unknown"),
        (LAYOUT, "", ", strided<[8, 1]>", "unknown"),
        (
            "func.func @f() { affine.for %i = 0 to 0 { HOLE\n }\n return }",
            "my.op 1",
            "my.op 2",
            "unknown",
        ),
        (
            "func.func private @e()\nfunc.func @f() { affine.for %i = 0 to 0 { HOLE\n }\n return }",
            "",
            "func.call @e() : () -> ()",
            "unknown",
        ),
        (LAYOUT, "", ", 3", "unknown"),
        (LAYOUT, ", strided<[8, 1]>", ", affine_map<(i, j) -> (j + i * 8)>", "same"),
        (TABLE, "constant @t", '"private" constant @t', "different"),
        (TABLE, "constant @t", "constant @u", "different"),
        (TABLE, "@t", "constant @t", "unknown"),
        ("memref.global constant @t : memref<2xi8> = dense<HOLE>", "1", "[1, 2]", "different"),
        ("memref.global constant @t : memref<2xi8> = dense<HOLE>", "1", '"0x0101"', "same"),
        ('memref.global "private" @t : memref<2xi8> = dense<HOLE>', "1", "2", "unknown"),
        ("memref.global @t : memref<4000000000xi8> = dense<HOLE>", "1", "2", "unknown"),
        ('{-# dialect_resources: {builtin: {w: "HOLE"}} #-}', "0x01", "0x02", "unknown"),
        (
            "func.func @f(%x: f32) -> f32 { %y = arith.addf %x, %x HOLE : f32\n return %y : f32 }",
            "",
            "fastmath<nnan>",
            "unknown",
        ),
    ],
)
def test_what_no_run_shows_is_accounted_for(template, first, second, expected):
    assert verdict(template + RUNNABLE, first, second).verdict == expected
    assert verdict(template + RUNNABLE, second, second).verdict == "same"


def test_a_failed_assertion_is_a_result():
    template = """func.func @f(%x: i8) {
      %zero = arith.constant 0 : i8
      %c = arith.cmpi sgt, %x, %zero : i8
      %never = arith.constant false
      HOLE
      return
    }"""
    positive, never = 'cf.assert %c, "positive"', 'cf.assert %never, "no"'
    assert "only A fails" in verdict(template, positive, "").message
    assert "only B fails" in verdict(template, "", positive).message
    assert verdict(template, positive, 'cf.assert %c, "other"').verdict == "different"
    assert verdict(template, positive, positive + "\n" + positive).verdict == "same"
    assert verdict(template, never, never + "\nmy.op").verdict == "unknown"


def chooses(type_, comparison, is_element):
    """Return a function that compares its argument, or an element of it, with `%k`."""
    return f"""func.func @f(%{f"a: memref<9x{type_}>" if is_element else f"x: {type_}"}) -> i1 {{
      {f"%x = affine.load %a[5] : memref<9x{type_}>" if is_element else ""}
      %k = arith.constant HOLE %x, %k : {type_}
      return %c : i1
    }}""".replace("HOLE", f"HOLE : {type_}\n%c = arith.{comparison},")


@pytest.mark.parametrize("is_element", [False, True])
@pytest.mark.parametrize(
    ("type_", "comparison", "first", "second"),
    [
        ("f32", "cmpf ogt", "10.0", "1000.0"),
        ("f64", "cmpf oeq", "-0.3", "-0.7"),
        ("f16", "cmpf olt", "100.0", "100.0625"),
        ("i32", "cmpi sgt", "5000", "5001"),
        ("index", "cmpi eq", "77", "78"),
    ],
)
def test_constants_are_tried_as_data(type_, comparison, first, second, is_element):
    assert verdict(chooses(type_, comparison, is_element), first, second).verdict == "different"


@pytest.mark.parametrize("other", ["%a, %one : memref<?x?xi8>", "%b, %zero : memref<?xi8>"])
def test_dynamic_sizes_are_unequal(other):
    template = """func.func @f(%a: memref<?x?xi8>, %b: memref<?xi8>) -> index {
      %zero = arith.constant 0 : index
      %one = arith.constant 1 : index
      %n = memref.dim HOLE
      return %n : index
    }"""
    assert "of sizes" in verdict(template, "%a, %zero : memref<?x?xi8>", other).message


@pytest.mark.parametrize(
    ("visibility", "setter"),
    [
        ("", ""),
        (
            '"private"',
            """func.func @set(%x: i8) {
              %g = memref.get_global @g : memref<i8>
              affine.store %x, %g[] : memref<i8>
              return
            }""",
        ),
    ],
    ids=["from outside", "by another function"],
)
def test_globals_change_between_calls(visibility, setter):
    template = f"""memref.global {visibility} @g : memref<i8> = dense<0>
    func.func @get() -> i8 {{
      %g = memref.get_global @g : memref<i8>
      %x = HOLE
      return %x : i8
    }}
    {setter}"""
    load = "affine.load %g[] : memref<i8>"
    assert ", after " in verdict(template, load, "arith.constant 0 : i8").message
    assert verdict(template, load, "memref.load %g[] : memref<i8>").verdict == "same"


def test_a_huge_argument_is_refused_with_its_place():
    report = verdict("func.func @f(%a: memref<4000000000xHOLE>) { return }", "f32", "f32")
    assert report.not_run["@f"].startswith("<A>:1:1: an array is beyond the limit")


def test_a_table_that_differs_far_from_any_input_is_not_the_same():
    template = """func.func @f(%i: index) -> i8 {
      %table = arith.constant dense<HOLE> : tensor<100xi8>
      %x = tensor.extract %table[%i] : tensor<100xi8>
      return %x : i8
    }"""
    assert verdict(template, "1", str([1] * 70 + [2] + [1] * 29)).verdict == "unknown"
    assert verdict(template, "1", str([1] * 100)).verdict == "same"


RARELY = """func.func private @outside(i32)
func.func private @wrapper(%x: i32) {
  func.call @outside(%x) : (i32) -> ()
  return
}
func.func @f(%a: i32, %b: i32) {
  %key = arith.constant 1529 : i32
  %goal = arith.constant 55555 : i32
  %mixed = arith.xori %a, %key : i32
  %rare = arith.cmpi eq, %mixed, %goal : i32
  HOLE
  return
}"""


@pytest.mark.parametrize("op", ['"my.launch"', "func.call @outside", "func.call @wrapper"])
def test_what_cannot_run_must_stay_as_it_is_where_no_run_reaches_it(op):
    def guarded(*operands, guard="%rare"):
        return f"scf.if {guard} {{ {' '.join(f'{op}({x}) : (i32) -> ()' for x in operands)} }}"

    for changed in (["%b", "%b"], ["%b", "%a"], ["%a"], ["%a", "%b", "%b"], []):
        assert verdict(RARELY, guarded("%a", "%b"), guarded(*changed)).verdict == "unknown"
    unused = "%unused = arith.addi %a, %b : i32\n"
    assert verdict(RARELY, unused + guarded("%a"), guarded("%a")).verdict == "same"
    dead = "%never = arith.constant false\n" + guarded("%a", guard="%never")
    assert verdict(RARELY, dead, "").verdict == "same"
    assert verdict(RARELY, guarded("%a"), dead).verdict == "unknown"


@pytest.mark.parametrize("bound", ["%size", "%n"])
@pytest.mark.parametrize(
    ("loop", "first", "second"),
    [
        ("affine_map<()[n] -> (n floordiv 80 * 80)>()[N] { STORE[HOLE]", "%i", "0"),
        ("min affine_map<()[n] -> (n, HOLE)>()[N] { STORE[%i]", "300", "400"),
        ("N { STORE[%i mod HOLE]", "70", "140"),
        ("N { STORE[%i floordiv 20 HOLE]", "mod 20", ""),
        ("N step HOLE { STORE[%i]", "500", "600"),
    ],
)
def test_sizes_and_integers_outgrow_the_numbers_in_maps(bound, loop, first, second):
    loop = loop.replace("N", bound).replace("STORE", "affine.store %v, %a")
    template = f"""func.func @f(%a: memref<?xi32>, %n: index, %v: i32) {{
      %zero = arith.constant 0 : index
      %size = memref.dim %a, %zero : memref<?xi32>
      affine.for %i = 0 to {loop} : memref<?xi32> }}
      return
    }}"""
    assert verdict(template, first, second).verdict == "different"


@pytest.mark.parametrize(
    ("layout", "place", "expected"),
    [
        ("strided<[?, 1]>", 4, "different"),
        ("strided<[3, ?]>", 4, "different"),
        ("strided<[3, 1], offset: ?>", 4, "different"),
        ("strided<[?, ?]>", 0, "same"),
    ],
)
def test_dynamic_offsets_and_strides_vary(layout, place, expected):
    type_ = f"memref<2x3xf32, {layout}>"
    template = f"""func.func @f(%a: {type_}) -> f32 {{
      %flat = memref.reinterpret_cast %a to offset: [0], sizes: [6], strides: [1]
        : {type_} to memref<6xf32>
      %x = affine.load HOLE
      return %x : f32
    }}"""
    direct, flat = f"%a[{place // 3}, {place % 3}] : {type_}", f"%flat[{place}] : memref<6xf32>"
    assert verdict(template, direct, flat).verdict == expected


def test_an_argument_may_be_a_public_variable():
    template = """memref.global @g : memref<2xi8> = dense<1>
    func.func @f(%a: memref<?xi8>, %v: i8) -> i8 {
      %g = memref.get_global @g : memref<2xi8>
      HOLE
      return %x : i8
    }"""
    load = "%x = affine.load %g[1] : memref<2xi8>\n"
    store = "affine.store %v, %a[1] : memref<?xi8>\n"
    orders = load + store, store + load
    assert "%a = @g" in verdict(template, *orders).message
    assert verdict(template, *orders, noalias=True).verdict == "same"
    private = template.replace("memref.global", 'memref.global "private"')
    assert verdict(private, *orders).verdict == "same"


def test_a_copy_is_not_the_array_itself():
    template = """func.func @f(%a: memref<2xi8>) -> memref<2xi8> {
      %copy = memref.alloc() : memref<2xi8>
      memref.copy %a, %copy : memref<2xi8> to memref<2xi8>
      return HOLE : memref<2xi8>
    }"""
    assert "in the memory of argument 1" in verdict(template, "%a", "%copy").message
    assert verdict(template, "%copy", "%a").verdict == "different"


def test_an_argument_has_the_strides_that_its_type_states():
    type_ = "memref<2x3xf32, strided<[8, ?]>>"
    template = f"func.func @f(%a: {type_}) -> f32 {{ HOLE \n return %x : f32 }}"
    flat = f"""%flat = memref.reinterpret_cast %a to offset: [0], sizes: [9], strides: [1]
        : {type_} to memref<9xf32>
      %x = affine.load %flat[8] : memref<9xf32>"""
    assert verdict(template, f"%x = affine.load %a[1, 0] : {type_}", flat).verdict == "same"


SELDOM = """func.func @f(%a: i32, %b: i32, %out: memref<4xi32>) -> i32 {
  %key = arith.constant 1529 : i32
  %goal = arith.constant 55555 : i32
  %one = arith.constant 1 : i32
  %never = arith.constant false
  %mixed = arith.xori %a, %key : i32
  %rare = arith.cmpi eq, %mixed, %goal : i32
  %r = scf.if %rare -> i32 {
    HOLE : i32
  } else {
    scf.yield %b : i32
  }
  return %r : i32
}"""
STORE = "affine.store %a, %out[1] : memref<4xi32>\n"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("scf.yield %a", "scf.yield %b"),
        ("scf.yield %one", "scf.yield %key"),
        ("%x = arith.addi %a, %b : i32 scf.yield %x", "%x = arith.subi %a, %b : i32 scf.yield %x"),
        (STORE + "scf.yield %a", "scf.yield %a"),
        ("scf.yield %a", STORE + "scf.yield %a"),
        (STORE + "scf.yield %a", STORE.replace("%a", "%b") + "scf.yield %a"),
    ],
)
def test_runs_do_not_account_for_a_block_that_they_never_entered(first, second):
    report = verdict(SELDOM, first, second)
    assert report.verdict == "unknown"
    assert "only in code that no run reached" in report.message
    assert verdict(SELDOM.replace("if %rare", "if %never"), first, second).verdict == "same"


def test_passes_may_rewrite_a_block_that_no_run_enters():
    loop = f"affine.for %i = 0 to 4 {{ affine.if affine_set<(i) : (i >= 0)>(%i) {{ {STORE} }} }}"
    source = SELDOM.replace("HOLE", loop + "\nscf.yield %a")
    optimized = polyir.parse(source)
    polyir.optimize(optimized)
    assert "affine.if" not in str(optimized)
    assert check_by_running(source, optimized).verdict == "same"


def test_a_counter_is_driven_past_the_numbers_that_differ():
    template = """memref.global "private" @calls : memref<i32> = dense<0>
    func.func @f() -> i32 {
      %calls = memref.get_global @calls : memref<i32>
      %one = arith.constant 1 : i32
      %period = arith.constant HOLE : i32
      %old = affine.load %calls[] : memref<i32>
      %next = arith.addi %old, %one : i32
      %new = arith.remui %next, %period : i32
      affine.store %new, %calls[] : memref<i32>
      return %old : i32
    }"""
    assert "after 999 such calls" in verdict(template, "1000", "1024").message


def test_private_namesakes_that_call_themselves_are_not_each_others_callers():
    text = "module @{} {{ func.func private @f() {{\ncall @f() : () -> ()\n{}return }} }}\n"
    extra = "%c = arith.constant 1 : i32\n"
    first, second = [text.format("a", line) + text.format("b", line) for line in ("", extra)]
    assert check_by_running(first, second).verdict == "unknown"
