"""The figures of single loops, against enumeration and against what Vitis is known to report."""

import itertools
import math
import random
from collections import Counter

import pytest

import polyir
from polyir import hls
from polyir.hls import float32
from polyir.support.errors import DirectiveWarning, LimitError
from support.c_files import saved

ON_CHIP = 'hls.interface = "mode=ap_memory"'
PIPELINE = "\n#pragma HLS pipeline\n"


def of_c(folder, text, **options):
    return polyir.estimate(saved(folder, text, "k.cpp"), **options)


@hls.kernel
def matvec(a: float32[128, 128], x: float32[128], y: float32[128]):
    for i in range(128):
        for j in range(128):
            y[i] += a[i, j] * x[j]


def test_a_float_sum_is_limited_by_its_adder_until_the_loops_swap():
    schedule = hls.Schedule(matvec).pipeline("j")
    (loop,) = schedule.estimate().loops
    assert (loop.flattened, loop.trips, loop.ii, loop.requested_ii) == (["i", "j"], 128 * 128, 4, 1)
    (limit,) = loop.limits
    assert (limit.kind, limit.name, limit.distance) == ("recurrence", "y", 1)
    assert "addf" in limit.reason
    assert "make i the innermost loop" in limit.remedy
    (swapped,) = hls.Schedule(matvec).interchange("i", "j").pipeline("i").estimate().loops
    assert (swapped.ii, swapped.limits) == (1, [])
    assert swapped.cycles == 128 * 128 - 1 + swapped.depth + 2


def test_the_suggested_partition_lifts_the_limit():
    schedule = hls.Schedule(matvec).interchange("i", "j").tile("i", 8).pipeline("i_outer")
    (loop,) = schedule.estimate().loops
    assert [(each.name, each.ii) for each in loop.limits] == [("y", 8), ("a", 8)]
    for limit in loop.limits:
        schedule.partition(limit.name, limit.remedy.rpartition(" as ")[2])
    found = schedule.estimate()
    assert found.loops[0].ii == 1
    assert found.dsp == 8 * (3 + 2)


def nest(rows, columns, written, read):
    def subscript(factors):
        return "%i * {} + %j * {} + {}".format(*factors)

    return f"""
    func.func @f(%a: memref<4096xf32> {{{ON_CHIP}}}) {{
      affine.for %i = 0 to {rows} {{
        affine.for %j = 0 to {columns} {{
          %x = affine.load %a[{subscript(read)}] : memref<4096xf32>
          %y = arith.divf %x, %x : f32
          affine.store %y, %a[{subscript(written)}] : memref<4096xf32>
        }} {{pipeline_ii = 1}}
      }}
      return
    }}"""


@pytest.mark.parametrize("seed", range(60))
def test_the_distance_of_a_recurrence_is_the_least_that_occurs(seed):
    choose = random.Random(seed)
    rows, columns = choose.randint(2, 5), choose.randint(2, 6)
    written = [choose.randint(0, 3) for _ in range(3)]
    read = [*(written[:2] if seed % 2 else choose.choices(range(4), k=2)), choose.randint(0, 3)]
    points = list(enumerate(itertools.product(range(rows), range(columns))))
    gaps = [
        later - earlier
        for (earlier, (i, j)), (later, (k, m)) in itertools.combinations(points, 2)
        if written[0] * i + written[1] * j + written[2] == read[0] * k + read[1] * m + read[2]
    ]
    (loop,) = polyir.estimate(nest(rows, columns, written, read)).loops
    least = min(gaps, default=math.inf)
    assert loop.ii == (12 if least == 1 else max(math.ceil(14 / least), 1))
    assert [each.distance for each in loop.limits] == [least] * (loop.ii > 1)


@pytest.mark.parametrize("seed", range(40))
def test_ports_limit_a_loop_as_its_fullest_bank_does(seed):
    choose = random.Random(seed)
    factor, stride = choose.randint(1, 6), choose.randint(1, 6)
    offsets = choose.sample(range(24), choose.randint(2, 12))
    loads = "".join(
        f"%x{k} = affine.load %a[%i * {stride} + {offset}] : memref<999xf32>\n"
        f"affine.store %x{k}, %b[{k}, %i] : memref<12x99xf32>\n"
        for k, offset in enumerate(offsets)
    )
    text = f"""func.func @f(%a: memref<999xf32> {{hls.partition = "cyclic:{factor}", {ON_CHIP}}},
                            %b: memref<12x99xf32> {{hls.partition = "complete,none"}}) {{
      affine.for %i = 0 to 99 {{\n{loads}}}\nreturn\n}}"""
    banks = [Counter((i * stride + each) % factor for each in offsets) for i in range(99)]
    assert polyir.estimate(text).loops[0].ii == math.ceil(max(max(b.values()) for b in banks) / 2)


def test_a_recurrence_through_two_arrays_is_found(tmp_path):
    body = "a[i] = b[i - 1] * c; b[i] = a[i - 2] / c;"
    text = (
        f"void f(float a[99], float b[99], float c) {{ for (int i = 2; i < 99; i++) {{ {body} }} }}"
    )
    (limit,) = of_c(tmp_path, text).loops[0].limits
    assert (limit.distance, limit.ii) == (3, math.ceil((4 + 12 + 2) / 3))


def test_a_subscript_from_data_may_repeat(tmp_path):
    text = "void f(int a[99], float h[9]) { for (int i = 0; i < 99; i++) h[a[i]] += 1; }"
    (limit,) = of_c(tmp_path, text).loops[0].limits
    assert limit.ii == 9
    assert "may be needed" in limit.reason


def test_two_sides_of_a_guard_share_a_port(tmp_path):
    body = "if (c[i]) b[i] = a[i] + a[i + 1]; else b[i] = a[i + 2] - a[i + 3];"
    text = f"void f(int a[200], int b[99], int c[99]) {{ for (int i = 0; i < 99; i++) {body} }}"
    assert of_c(tmp_path, text).loops[0].ii == 1


@pytest.mark.parametrize(
    ("terms", "strict", "unsafe"), [(1, 4, 4), (4, 16, 12), (8, 32, 12), (10, 40, 16)]
)
def test_unsafe_math_shortens_a_chain_of_sums(tmp_path, terms, strict, unsafe):
    text = f"""float f(float a[99][{terms}]) {{
      #pragma HLS array_partition variable=a complete dim=2
      float s = 0;
      for (int i = 0; i < 99; i++) {{ {PIPELINE} for (int k = 0; k < {terms}; k++) s += a[i][k]; }}
      return s;
    }}"""
    assert of_c(tmp_path, text).loops[0].ii == strict
    assert of_c(tmp_path, text, unsafe_math=True).loops[0].ii == unsafe


@pytest.mark.parametrize(
    ("inner", "pragma", "expected"),
    [
        (100, "", [("i_j", 10_000, 1)]),
        (8, "", [("i", 100, 4)]),
        (100, "pipeline off", [("i", 100, None), ("j", 100, None)]),
        (100, "loop_flatten off", [("i", 100, None), ("j", 100, 1)]),
        (100, "unroll factor=2", [("i", 100, 50)]),
        (200, "unroll factor=2", [("i_j", 10_000, 1)]),
        (199, "unroll factor=2", [("i", 100, None), ("j", 100, 1)]),
        (100, "pipeline II=3", [("i_j", 10_000, 3)]),
    ],
)
def test_what_vitis_does_unasked(tmp_path, inner, pragma, expected):
    line = f"\n#pragma HLS {pragma}\n" if pragma else ""
    text = f"""void f(int a[100][256]) {{
      for (int i = 0; i < 100; i++) for (int j = 0; j < {inner}; j++) {{ {line} a[i][j] = i; }}
    }}"""
    assert [(each.name, each.trips, each.ii) for each in of_c(tmp_path, text).loops] == expected


def test_independent_loops_overlap_and_others_share_their_cores(tmp_path):
    loop = "for (int i = 0; i < 1000; i++) {0}[i] = {0}[i] * c;"
    header = "void f(float a[1000], float b[1000], float c)"
    apart = of_c(tmp_path, f"{header} {{ {loop.format('a')} {loop.format('b')} }}")
    tied = of_c(tmp_path, f"{header} {{ {loop.format('a')} {loop.format('a')} }}")
    assert (apart.cycles // 1000, apart.dsp) == (1, 6)
    assert (tied.cycles // 1000, tied.dsp) == (2, 3)


TRIANGLE = """void f({sizes} float a[99][99], float s[99]) {{
  for (int i = 0; i < n; i++)
    if (i >= 2)
      for (int j = 0; j <= i; j += 2) {{
        #pragma HLS pipeline
        s[i] += a[i][j];
      }}
}}"""


@pytest.mark.parametrize("n", [1, 2, 3, 10, 77])
def test_a_formula_agrees_with_enumeration(tmp_path, n):
    general = of_c(tmp_path, TRIANGLE.format(sizes="int n,"))
    fixed = of_c(tmp_path, f"#define n {n}\n" + TRIANGLE.format(sizes=""))
    depth = general.loops[1].depth
    rows = [4 * (len(range(0, i + 1, 2)) - 1) + depth + 2 for i in range(2, n)]
    assert general.cycles.subs({"n": n}) == sum(rows) + n + 2
    assert n < 3 or fixed.cycles == sum(rows) + n + 2


def test_data_gives_a_range_with_its_line(tmp_path):
    text = """void f(int n[1], int a[5000], int b[5000]) {
      int count = n[0];
      for (int i = 0; i < count; i++) {
        #pragma HLS loop_tripcount min=10 max=1000
        b[i] = a[i];
      }
    }"""
    found = of_c(tmp_path, text)
    assert found.cycles is None
    assert found.loops[0].trip_range == (10, 1000)
    assert found.cycle_range[1] - found.cycle_range[0] == 990
    assert [(each.kind, each.line) for each in found.notes] == [("data", 3)]


@pytest.mark.parametrize("op", ['"my.op"() : () -> ()', "func.call @g() : () -> ()"])
def test_an_unknown_op_leaves_the_cycles_open(op):
    found = polyir.estimate(f"func.func private @g()\nfunc.func @f() {{\n{op}\nreturn\n}}")
    assert (found.cycles, found.cycle_range[1]) == (None, None)
    assert [(each.kind, each.line) for each in found.notes] == [("unknown", 3)]


@hls.kernel
def lower(a: float32[16, 16], s: float32[16]):
    for i in range(16):
        for j in range(i):
            s[i] += a[i, j]


def test_a_loop_that_cannot_be_unrolled_in_a_pipeline_gets_a_warning():
    schedule = hls.Schedule(lower).pipeline("i")
    with pytest.warns(DirectiveWarning, match="the loop j on line 4 has no constant trip count"):
        hls.emit(schedule)
    with pytest.warns(DirectiveWarning, match="the loop i cannot be pipelined"):
        assert [each.ii for each in schedule.estimate().loops] == [None, 7]


def test_a_triangle_can_be_unrolled_inside_a_pipeline(tmp_path, recwarn):
    text = f"""void f(int a[99][16]) {{
      for (int r = 0; r < 99; r++) {{ {PIPELINE}
        for (int i = 0; i < 4; i++) for (int j = 0; j <= i; j++) a[r][4 * i + j] = r; }}
    }}"""
    assert of_c(tmp_path, text).loops[0].ii == 5
    assert not recwarn.list


def test_a_vast_pipeline_and_recursion_are_refused():
    vast = "affine.for %i = 0 to 9 { affine.for %j = 0 to 1000000000 { } } {pipeline_ii = 1}"
    for body, cause in ((vast, "over 400,000 ops"), ("call @f() : () -> ()", "recursive")):
        with pytest.raises(LimitError, match=cause):
            polyir.estimate(f"func.func @f() {{\n{body}\nreturn\n}}", top="f")


def test_whole_array_ops_are_loops():
    text = """func.func @f(%a: memref<100x100xf32>, %x: f32) {
      %b = memref.alloc() : memref<100x100xf32>
      linalg.fill ins(%x : f32) outs(%b : memref<100x100xf32>)
      memref.copy %b, %a : memref<100x100xf32> to memref<100x100xf32>
      return
    }"""
    found = polyir.estimate(text)
    assert [(each.trips, each.ii) for each in found.loops] == [(10_000, 1)] * 2
    assert (found.cycles // 1000, found.bram) == (20, 20)


def test_an_unknown_op_leaves_its_pipeline_open():
    found = polyir.estimate("""func.func @f(%x: f32) -> f32 {
      %r = affine.for %i = 0 to 99 iter_args(%s = %x) -> f32 {
        %t = "my.op"(%s) : (f32) -> f32
        affine.yield %t : f32
      }
      return %r : f32
    }""")
    (loop,) = found.loops
    assert (loop.trips, loop.ii, loop.depth, loop.dsp, found.dsp) == (99, None, None, None, None)
    assert "an unknown number of DSPs" in str(found)


def test_a_loop_that_never_runs_is_no_obstacle(recwarn):
    found = polyir.estimate("""func.func @f(%n: index) {
      affine.for %i = 0 to 99 {
        affine.for %j = 0 to 0 { affine.for %k = 0 to %n { } }
      } {pipeline_ii = 1}
      return
    }""")
    assert ([each.ii for each in found.loops], recwarn.list) == ([1], [])


@pytest.mark.parametrize(("storage", "ii"), [("static", 4), ("", 1)])
def test_a_pipelined_function_waits_for_its_state(tmp_path, storage, ii):
    text = f"float f(float x) {{ {PIPELINE} {storage} float s[1] = {{1}}; return s[0] += x; }}"
    assert of_c(tmp_path, text).loops[0].ii == ii


def test_a_view_at_an_offset_from_data_may_repeat():
    view = "memref<2xf32, strided<[1], offset: ?>>"
    found = polyir.estimate(f"""func.func @f(%h: memref<99xf32> {{{ON_CHIP}}},
                                            %a: memref<99xindex>) {{
      affine.for %i = 0 to 99 {{
        %k = affine.load %a[%i] : memref<99xindex>
        %v = memref.subview %h[%k] [2] [1] : memref<99xf32> to {view}
        %x = affine.load %v[0] : {view}
        %y = arith.divf %x, %x : f32
        affine.store %y, %v[1] : {view}
      }}
      return
    }}""")
    assert found.loops[0].ii == 14


def test_a_parallel_reduction_has_no_interval():
    found = polyir.estimate("""func.func @f(%a: memref<99xf32>) -> f32 {
      %r = affine.parallel (%i) = (0) to (99) reduce ("addf") -> f32 {
        %x = affine.load %a[%i] : memref<99xf32>
        affine.yield %x : f32
      }
      return %r : f32
    }""")
    assert (found.loops[0].ii, found.cycles) == (None, None)


def test_a_write_that_may_have_been_read_takes_its_port(tmp_path):
    body = "a[2 * i] = 1; b[i] = a[i + 500]; a[2 * i + 1] = 2; a[2 * i] = 3; a[2 * i + 300] = 4;"
    text = f"void f(int a[999], int b[99]) {{ for (int i = 0; i < 99; i++) {{ {body} }} }}"
    assert of_c(tmp_path, text).loops[0].ii == 3
