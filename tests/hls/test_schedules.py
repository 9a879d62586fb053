"""Schedules, held to the interpreter's results and trace, and to mlir-opt."""

import random

import pytest

import polyir
from polyir.execute.interpreter import memory
from polyir.execute.interpreter.machine import Machine
from polyir.hls.errors import ScheduleError
from polyir.hls.schedules import Schedule
from polyir.ir.core import line_of
from support import outside

SIZE = 160
TYPE = f"memref<{SIZE}xi32>"
OUTER = ("0 to 6", "1 to 9 step 2", "-2 to 3", "0 to min affine_map<()[n] -> (n, 7)>()[%n]")
INNER = (
    *OUTER,
    "0 to 0",
    "0 to %n",
    "0 to affine_map<(x) -> (x)>({0})",
    "affine_map<(x) -> (x)>({0}) to 6 step 2",
    "affine_map<(x) -> (x)>({0}) to %n",
    "0 to affine_map<(x) -> ((x + 4) floordiv 2)>({0})",
    "max affine_map<(x) -> (x - 2, 0)>({0}) to min affine_map<(x) -> (x * 2, 5)>({0})",
)


def random_nest(rng):
    depth, is_perfect = rng.choice((2, 2, 3)), rng.random() < 0.6
    lines, numbers = [], iter(range(1000))

    def update(counters, value):
        load, store = (
            " + ".join([f"{c} * {rng.choice((0, 1, 1, -1, 2))}" for c in counters] + ["80"])
            for _ in range(2)
        )
        k = next(numbers)
        lines.append(f"%x{k} = affine.load %{rng.choice('aab')}[{load}] : {TYPE}")
        lines.append(f"%y{k} = arith.muli {value}, %c : i32")
        lines.append(f"%z{k} = arith.addi %x{k}, %y{k} : i32")
        if rng.random() < 0.8:
            lines.append(f"affine.store %z{k}, %a[{rng.choice((load, store))}] : {TYPE}")
        return f"%z{k}"

    def loop(outer, value):
        name = "ijk"[len(outer)]
        bounds = rng.choice(INNER).format(rng.choice(outer)) if outer else rng.choice(OUTER)
        counters, carries = [*outer, f"%{name}"], not is_perfect and rng.random() < 0.4
        head = f"affine.for %{name} = {bounds}"
        if carries:
            head = f"%r{name} = {head} iter_args(%s{name} = {value}) -> i32"
        lines.append(head + " {")
        inner = f"%s{name}" if carries else value
        if len(counters) == depth or (not is_perfect and rng.random() < 0.7):
            inner = update(counters, inner)
        if len(counters) < depth:
            inner = loop(counters, inner)
            if not is_perfect and rng.random() < 0.7:
                inner = update(counters, inner)
        lines.extend([f"affine.yield {inner} : i32"] * carries + ["}"])
        return f"%r{name}" if carries else value

    result = loop([], "%c")
    head = f"func.func @f(%a: {TYPE}, %b: {TYPE}, %n: index) -> i32 {{"
    return "\n".join([head, "%c = arith.constant 3 : i32", *lines, f"return {result} : i32", "}"])


def random_step(rng, schedule):
    loops = polyir.analyze(schedule.module)[0].loops
    if not loops:
        return "optimize", ()
    start = rng.randrange(len(loops))
    names = [loop.name for loop in loops]
    band = names[max(start - 1, 0) :][: rng.choice((2, 2, 3))]
    return rng.choice(
        [
            ("unroll", (names[start], rng.choice((None, 2, 3)))),
            ("tile", (names[start], rng.randint(1, 4))),
            ("tile", (band, [rng.randint(2, 3) for _ in band])),
            ("interchange", (band[0], band[-1])),
            ("interchange", (band[0], band[-1])),
            ("make_perfect", (names[0],)),
            ("make_perfect", (names[start],)),
        ]
    )


def execute(module, n, traces=False):
    root = polyir.parse(str(module))._root
    machine = Machine(root, traces=traces)
    machine.reset(10**7)
    cells = [[k * k + side for k in range(SIZE)] for side in range(2)]
    arrays = [memory.Memref(each, 0, 0, [SIZE], [1]) for each in cells]
    function = next(op for op in root.walk() if op.name == "func.func")
    result = machine.run(function, [*arrays, n])
    return machine.trace if traces else (result, cells)


def assert_is_real(dependence, module):
    if dependence.kind == "value":
        assert "iter_args" in str(module).splitlines()[dependence.source_line - 1]
        return
    events = execute(module, dependence.source.get("n", 5), traces=True)

    def find(line, point):
        wanted = [value for name, value in point.items() if name != "n"]
        (found,) = (
            k for k, e in enumerate(events) if (line_of(e[0]), list(e[4])) == (line, wanted)
        )
        return found

    first = find(dependence.source_line, dependence.source)
    second = find(dependence.sink_line, dependence.sink)
    (source, *_, element, _), (sink, *_, other, _) = events[first], events[second]
    assert first < second
    assert (source.operands[not source.results], element) == (
        sink.operands[not sink.results],
        other,
    )
    kinds = {(False, True): "flow", (True, False): "anti", (False, False): "output"}
    assert dependence.kind == kinds[bool(source.results), bool(sink.results)]


def try_random_schedules(seeds):
    accepted, witnesses, outputs = set(), 0, []
    for seed in seeds:
        rng = random.Random(seed)
        text = random_nest(rng)
        schedule, expected = Schedule(text, noalias=True), {n: execute(text, n) for n in (-2, 0, 5)}
        for _ in range(3):
            (step, arguments), before = random_step(rng, schedule), str(schedule)
            try:
                getattr(schedule, step)(*arguments)
            except ScheduleError as error:
                refusal = error
            else:
                accepted.add(step)
                assert {n: execute(schedule, n) for n in expected} == expected, (seed, step)
                continue
            assert str(schedule) == before
            assert not isinstance(refusal, polyir.InternalError), seed
            if refusal.dependence is not None:
                assert str(refusal.dependence) in str(refusal)
                assert_is_real(refusal.dependence, before)
                witnesses += 1
        assume = ("n >= -3", "n <= 9")
        report = polyir.check(text, schedule.module, noalias=True, assume=assume, trials=4)
        assert report.verdict == "same", (seed, report.message)
        outputs.append(str(schedule))
    return accepted, witnesses, outputs


def test_random_schedules_keep_the_result_or_name_a_real_dependence():
    accepted, witnesses, outputs = try_random_schedules(range(60))
    assert accepted >= {"unroll", "tile", "interchange", "make_perfect"}
    assert witnesses >= 5
    outside.mlir_opt("\n// -----\n".join(outputs))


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
    assert polyir.check(SYRK, schedule.optimize("all").module, trials=3).verdict == "same"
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
