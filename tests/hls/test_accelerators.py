"""The examples that build a memory hierarchy, and the steps that they rest on."""

import runpy
import subprocess

import numpy as np
import pytest

import polyir
from polyir import hls
from polyir.hls import Schedule, ScheduleError, float32, int32
from polyir.support.errors import DirectiveWarning
from support.outside import need
from support.running import ROOT

NAMES = ["sobel", "blocked", "jacobi", "layer"]


def example(name):
    return runpy.run_path(str(ROOT / "examples" / f"{name}.py"))


@pytest.mark.parametrize("name", NAMES)
def test_an_example_is_proved_and_starts_an_iteration_in_every_cycle(name):
    design = example(name)["design"]()
    assert len(design.steps) <= 12
    assert design.prove().verdict == "proved"
    found = design.estimate()
    assert {loop.ii for loop in found.loops} - {None} == {1}
    assert found.notes == []


@pytest.mark.long
@pytest.mark.parametrize("name", NAMES)
def test_an_example_matches_numpy_and_passes_its_testbench(name, tmp_path):
    need("g++")
    module = example(name)
    arrays, expected = (module["inputs"](np.random.default_rng(0)) for _ in range(2))
    module["reference"](*expected)
    design = module["design"]()
    hls.write_project(design, tmp_path, inputs=arrays)
    polyir.run(design.module, name, *arrays)
    np.testing.assert_allclose(arrays[-1], expected[-1], rtol=1e-4)
    build = ["g++", "-O1", "-ffp-contract=off", "kernel.cpp", "testbench.cpp"]
    subprocess.run(build, cwd=tmp_path, check=True)
    assert subprocess.run(["./a.out"], cwd=tmp_path).returncode == 0


def test_the_filter_reads_each_pixel_once():
    design = example("sobel")["design"]()
    statements = polyir.polyhedral_model(design.module, "sobel")
    reads = statements.reads.restrict(outputs="{ image[y, x] }")
    assert reads.count() == reads.range().count() == 1080 * 1920


@hls.kernel
def product(a: float32[8, 8], b: float32[8, 8], c: float32[8, 8]):
    for i in range(8):
        for j in range(8):
            acc: float32 = 0
            for k in range(8):
                acc += a[i, k] * b[k, j]
            c[i, j] = acc


@pytest.mark.parametrize(
    "steps",
    ['interchange("j", "k")', 'make_perfect("j").interchange("j", "k")', 'tile(["j", "k"], 4)'],
)
def test_an_accumulator_is_expanded_where_the_order_needs_it(steps):
    schedule = eval(f"Schedule(product).{steps}")
    assert "acc_each" in str(schedule)
    assert schedule.prove().verdict == "proved"


def test_a_schedule_shows_steps_that_make_it_again():
    schedule = Schedule(product).tile(("i", "j"), np.int64(4)).unroll("k", pragma=True)
    schedule.buffer_at("a", "i_outer").pipeline("j_inner", 2).optimize(iter(["fold"]))
    assert schedule.steps[:2] == ['tile(["i", "j"], 4)', 'unroll("k", pragma=True)']
    assert repr(schedule).splitlines()[-1] == '  .optimize(["fold"])'
    assert str(eval(".".join(["Schedule(product)", *schedule.steps]))) == str(schedule)


@hls.kernel
def dot(a: float32[100], b: float32[100]) -> float32:
    total: float32 = 0
    for i in range(100):
        total += a[i] * b[i]
    return total


def test_only_partial_sums_regroup_floats():
    schedule = Schedule(dot).pipeline("i")
    assert schedule.estimate().loops[0].ii == 4
    assert schedule.partial_sums("i", 4).estimate().loops[0].ii == 1
    a = np.arange(100, dtype=np.float32)
    assert polyir.run(schedule.module, "dot", a, a) == float(a @ a)

    @hls.kernel
    def summed(a: float32[6, 4], t: float32[1]):
        for i in range(6):
            for j in range(4):
                t[0] += a[i, j]

    with pytest.raises(ScheduleError, match="would reverse"):
        Schedule(summed).interchange("i", "j")


def test_a_reordered_integer_sum_may_wrap_on_the_way():
    text = """func.func @f(%a: memref<2x2xi8>, %t: memref<i8>) {
      affine.for %i = 0 to 2 { affine.for %j = 0 to 2 {
        %x = affine.load %a[%i, %j] : memref<2x2xi8>
        %s = affine.load %t[] : memref<i8>
        %y = arith.addi %s, %x overflow<nsw> : i8
        affine.store %y, %t[] : memref<i8>
      } }
      return
    }"""
    total, swapped = np.zeros((), np.int8), Schedule(text, noalias=True).interchange("i", "j")
    polyir.run(swapped.module, "f", np.array([[100, -100], [100, -99]], np.int8), total)
    assert total == 1


@hls.kernel
def scale(x: int32[64], y: int32[64]):
    for i in range(64):
        y[i] = x[i] * 3


@hls.kernel
def centre(a: int32[64], out: int32[64]):
    first = np.empty(64, np.int32)
    second = np.empty(64, np.int32)
    total = np.empty(1, np.int32)
    copy = np.empty(64, np.int32)
    scale(a, copy)
    for i in range(64):
        first[i] = second[i] = copy[i]
    s: int32 = 0
    for j in range(64):
        s += first[j]
    total[0] = s
    for k in range(64):
        out[k] = second[k] - total[0]


def test_a_stream_gets_the_depth_that_the_finished_schedule_needs():
    schedule = Schedule(centre).stream("copy").stream("first").stream("second")
    found = schedule.estimate()
    assert {each.name: each.depth for each in found.streams} == {
        "copy": 2,
        "first": 2,
        "second": 63,
    }
    assert not found.deadlock
    assert polyir.check(centre.module, schedule.module, top="centre").verdict == "same"


def test_a_schedule_reaches_into_callees():
    schedule = Schedule(centre).unroll("scale:i", 2)
    assert str(schedule).count("arith.muli") == 2
    with pytest.raises(ScheduleError, match="write 'scale:i' or 'centre_i:i'"):
        schedule.dataflow().pipeline("i")
    assert schedule.pipeline("k", 3).estimate().loops[-1].ii == 3


@pytest.mark.filterwarnings("error")
def test_ports_and_memories_reach_the_pragmas():
    schedule = Schedule(centre).interface("a", "m_axi", "in").interface("out", "ap_memory")
    code = hls.emit(schedule.bind_storage("first", "ram_2p_uram"))
    assert "interface mode=m_axi bundle=in offset=slave depth=64 port=a\n" in code
    assert "interface mode=ap_memory port=out\n" in code
    assert "bind_storage variable=first type=ram_2p impl=uram\n" in code


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        ('interface("a", "axis")', "can be m_axi, ap_memory"),
        ('interface("a", "m_axi", "x port=y")', "one word"),
        ('interface("a", "m_axi").partition("a", "cyclic:2")', "has no banks"),
        ('bind_storage("a", "ram_2p")', "up to its caller"),
        ('bind_storage("first", "flash")', "is no memory"),
        ('stream("a")', "not a local array"),
        ('stream("total")', "does not just pass from one task to another"),
        ('inline("nothing")', "the callees are scale"),
        ('partial_sums("k", 2)', "accumulates no sum"),
        ('skew("j", "k")', "does not lie within"),
    ],
)
def test_a_refusal_says_why(step, cause):
    with pytest.raises(ScheduleError) as caught:
        eval(f"Schedule(centre).{step}")
    assert cause in str(caught.value)


ROW, GRID, FIFO = "memref<4xi32>", "memref<4x4xi32>", "!dataflow.stream<i32, 2>"


def scheduled(body, callees=""):
    parameters = f"%a: {GRID}, %b: {ROW}, %c: {ROW}, %out: {FIFO}"
    text = f"{callees}\nfunc.func @f({parameters}) {{\n{body}\nreturn\n}}"
    return Schedule(text, "f", noalias=True)


def copy(source, target):
    return f"%x = affine.load {source}\naffine.store %x, {target}\n"


def test_jamming_does_not_come_between_the_load_and_the_store_of_a_sum():
    schedule = scheduled(f"""affine.for %i = 0 to 4 {{
      %s = affine.load %b[0] : {ROW}
      %r = affine.for %k = 0 to 4 iter_args(%p = %s) -> i32 {{
        %x = affine.load %a[%i, %k] : {GRID}
        %y = arith.addi %p, %x : i32
        affine.yield %y : i32
      }}
      affine.store %r, %b[0] : {ROW}
    }}""")
    with pytest.raises(ScheduleError, match="would reverse the flow dependence on %b"):
        schedule.unroll_and_jam("i", 2)


@pytest.mark.parametrize("step", ['distribute("j")', 'interchange("i", "j")'])
@pytest.mark.parametrize("is_inside", [False, True])
def test_an_expanded_temporary_is_freed_once(step, is_inside):
    cell, element = "%t[] : memref<i32>", f"%a[%i, %j] : {GRID}"
    loops = "affine.for %i = 0 to 4 { affine.for %j = 0 to 4 {\n{}} }\n"
    life = "%t = memref.alloc() : memref<i32>\n{}memref.dealloc %t : memref<i32>\n"
    body = copy(element, cell) + "%y = affine.load %t[] : memref<i32>\n"
    body += f"%z = arith.muli %y, %y : i32\naffine.store %z, {element}\n"
    body += f"affine.store %y, %b[%j] : {ROW}\n"
    for around in (life, loops) if is_inside else (loops, life):
        body = around.replace("{}", body)
    schedule = eval(f"scheduled(body).{step}", globals(), {"body": body})
    assert polyir.check(scheduled(body).module, schedule.module, noalias=True).verdict == "same"


def test_partial_sums_leave_an_update_that_is_only_half_affine():
    schedule = scheduled(f"""%zero = arith.constant 0 : index
    affine.for %i = 0 to 4 {{
      %s = affine.load %b[0] : {ROW}
      %x = affine.load %c[%i] : {ROW}
      %y = arith.addi %s, %x : i32
      memref.store %y, %b[%zero] : {ROW}
    }}""")
    with pytest.raises(ScheduleError, match="accumulates no sum"):
        schedule.partial_sums("i", 2)


def test_a_partial_maximum_starts_from_no_value_that_fastmath_forbids():
    text = """func.func @f(%a: memref<4xf32>, %least: f32) -> f32 {
      %r = affine.for %i = 0 to 4 iter_args(%p = %least) -> f32 {
        %x = affine.load %a[%i] : memref<4xf32>
        %y = arith.maxnumf %p, %x fastmath<fast> : f32
        affine.yield %y : f32
      }
      return %r : f32
    }"""
    schedule = Schedule(text).partial_sums("i", 2)
    assert "arith.constant" not in str(schedule)
    assert polyir.run(schedule.module, "f", np.array([1, 7, 3, 2], np.float32), 4.0) == 7


def sending(source):
    return f"""affine.for %i = 0 to 4 {{
      %x = affine.load {source}[%i] : {ROW}
      dataflow.stream_write %out, %x : <i32, 2>, i32
    }}\n"""


@pytest.mark.parametrize("is_called", [False, True])
def test_one_end_of_a_stream_belongs_to_one_task(is_called):
    callee = f"func.func private @g(%c: {ROW}, %out: {FIFO}) {{\n{sending('%c')}return\n}}"
    second = f"func.call @g(%c, %out) : ({ROW}, {FIFO}) -> ()" if is_called else sending("%c")
    with pytest.raises(ScheduleError, match="both write %out"):
        scheduled(sending("%b") + second, callee).dataflow()
    other = f"affine.for %j = 0 to 4 {{ {copy(f'%b[%j] : {ROW}', f'%a[0, %j] : {GRID}')} }}\n"
    assert "{dataflow}" in str(scheduled(other + second, callee).dataflow())


@hls.kernel
def relay(a: int32[4, 4], b: int32[4, 2]):
    t = np.empty(4, np.int32)
    for i in range(4):
        for k in range(4):
            t[k] = a[i, k]
    for j in range(4):
        b[j, 0] = t[j]
        b[j, 1] = 1


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        ('dataflow().inline("relay_j").distribute("j")', "both write %b"),
        ('buffer_at("a", "i", double=True).pipeline("i")', "pipelined and hold tasks"),
        ('buffer_at("a", "i", double=True).distribute("i")', "no longer overlap"),
        (
            'tile("i", 2).pipeline("i_outer").buffer_at("a", "i_inner", double=True)',
            "pipelined and hold tasks",
        ),
    ],
)
def test_no_step_spoils_a_dataflow_region(steps, cause):
    with pytest.raises(ScheduleError, match=cause):
        eval(f"Schedule(relay).{steps}")


@pytest.mark.parametrize(
    "steps",
    [
        'bind_storage("copy", "ram_2p").stream("copy")',
        'partition("scale:y", "cyclic:2").stream("copy")',
        'partition("scale:x", "cyclic:2").partition("a", "block:2").inline("scale")',
    ],
)
def test_a_directive_that_a_step_cannot_keep_gives_a_warning(steps):
    with pytest.warns(DirectiveWarning, match="lost"):
        schedule = eval(f"Schedule(centre).{steps}")
    assert f"{FIFO} {{" not in str(schedule)


def test_the_witness_against_distribution_has_the_lines_of_the_schedules_text():
    @hls.kernel
    def cycle(a: int32[9], b: int32[9]):
        for i in range(8):
            a[i] = b[i]
            b[i + 1] = a[i]

    schedule = Schedule(cycle)
    with pytest.raises(ScheduleError, match="of your source") as caught:
        schedule.distribute("i")
    lines, found = ["", *str(schedule.module).splitlines()], caught.value.dependence
    assert "affine.store" in lines[found.source_line]
    assert "affine.load %b" in lines[found.sink_line]
