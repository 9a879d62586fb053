"""Tasks and streams, against runs that follow every item."""

import itertools
import random

import pytest

import polyir
from polyir.estimation.dataflow.stalls import run_network
from polyir.estimation.dataflow.traffic import TICKS, Burst, Fifo, Network, StreamEnd
from polyir.estimation.design.datapaths import Store
from polyir.hls.fuzzing.estimates import try_estimate
from support.c_files import saved

TASKS = """#include <hls_stream.h>
typedef hls::stream<int> S;
static void split(int rows, int *in, S &a, S &b) {
  for (int r = 0; r < rows; r++) for (int i = 0; i < 1000; i++) { a.write(in[i]); b.write(in[i]); }
}
static void sum(int rows, S &a, S &s) {
  for (int r = 0; r < rows; r++) { int t = 0; for (int i = 0; i < 1000; i++) t += a.read(); s << t; }
}
static void centre(int rows, S &b, S &s, int *out) {
  for (int r = 0; r < rows; r++) { int t = s.read(); for (int i = 0; i < 1000; i++) out[i] = b.read() - t; }
}
static void send(int n, int *in, S &a) { for (int i = 0; i < n; i++) a.write(in[i]); }
static void take(int n, S &a, float *out) { float s = 0; for (int i = 0; i < n; i++) s += a.read(); *out = s; }
"""  # noqa: E501


def design(folder, body, pragma="#pragma HLS dataflow"):
    top = f"void top(int n, int *in, int *out, float *total) {{\n{pragma}\nS a, b, s;\n{body}\n}}"
    return polyir.estimate(saved(folder, TASKS + top, "k.cpp"), top="top")


def centred(folder, rows, depth):
    calls = f"split({rows}, in, a, b); sum({rows}, a, s); centre({rows}, b, s, out);"
    return design(folder, f"#pragma HLS stream variable=b depth={depth}\n{calls}")


@pytest.mark.parametrize("rows", [3, 10**6])
def test_a_bypass_needs_room_for_a_row(tmp_path, rows):
    short, enough = centred(tmp_path, rows, 998), centred(tmp_path, rows, 1024)
    assert (short.deadlock, short.cycles) == (True, None)
    assert "b needs a depth of 1,000, but has 998" in short.notes[0].message
    assert {each.name: each.needed_depth for each in enough.streams} == {"a": 1, "b": 1000, "s": 1}
    assert 0 < enough.cycles - (rows + 1) * 1000 < 30
    assert enough.notes == []


def test_the_slowest_task_is_the_bottleneck(tmp_path):
    found = design(tmp_path, "send(1000, in, a); take(1000, a, total);")
    assert [each.name for each in found.tasks if each.is_bottleneck] == ["take"]
    assert 7000 < found.cycles < 7040
    general = design(tmp_path, "send(n, in, a); take(n, a, total);")
    assert general.cycles.subs({"n": 1000}) == pytest.approx(found.cycles, abs=10)


@pytest.mark.parametrize(("sent", "deadlock"), [(99, True), (102, False), (103, True)])
def test_an_unbalanced_stream_is_reported(tmp_path, sent, deadlock):
    found = design(tmp_path, f"send({sent}, in, a); take(100, a, total);")
    assert f"a is written {sent} times and read 100" in found.notes[0].message
    assert found.deadlock == deadlock


def test_without_dataflow_a_stream_must_hold_everything(tmp_path):
    found = design(tmp_path, "send(100, in, a); take(100, a, total);", "")
    assert (found.deadlock, found.streams[0].needed_depth) == (True, 100)
    assert design(tmp_path, "take(2, a, total); send(2, in, a);", "").deadlock


def test_a_task_waits_for_the_whole_of_an_array(tmp_path):
    body = """int t[1000], u[1000];
    for (int i = 0; i < 1000; i++) t[i] = in[i];
    for (int i = 0; i < 1000; i++) u[i] = t[999 - i];
    for (int i = 0; i < 1000; i++) out[i] = u[999 - i];"""
    assert design(tmp_path, body).cycles // 1000 == 3
    looped = f"for (int k = 0; k < 100; k++) {{\n#pragma HLS dataflow\n{body} }}"
    assert design(tmp_path, looped, "").cycles // 1000 == 102


@pytest.mark.parametrize("seed", range(25))
def test_deadlocks_and_depths_agree_with_a_run(seed):
    assert try_estimate(seed) is None


def followed(network):
    """The cycles, by following every item of a chain of tasks."""
    events = [[] for _ in network.cycles]
    for channel in network.channels:
        for end in (channel.writer, channel.reader):
            (burst,) = end.bursts
            steps = itertools.product(*[range(0, n * stride, stride) for n, stride in burst.axes])
            events[end.task] += [
                (burst.start + sum(each), channel, item, end is channel.writer)
                for item, each in enumerate(steps)
            ]
    queues = [sorted(each, key=lambda event: -event[0]) for each in events]
    delays, times = [0] * len(events), {}
    while any(queues):
        for task, queue in enumerate(queues):
            while queue:
                moment, channel, item, is_write = queue[-1]
                cause = (channel, item - channel.depth * is_write, not is_write)
                if cause[1] >= 0 and cause not in times:
                    break
                delays[task] = max(delays[task], times.get(cause, -1) + 1 - moment // TICKS)
                times[channel, item, is_write] = moment // TICKS + delays[task]
                queue.pop()
    return max(map(sum, zip(delays, network.cycles, strict=True)))


@pytest.mark.parametrize("seed", range(8))
def test_landmarks_give_the_time_of_a_full_run(seed):
    choose, items = random.Random(seed), 14_400
    cycles, ends = [], []
    for task in range(3):
        row, pause = choose.choice([1, 12, 60, 240]), choose.choice([0, 7, 100])
        period = 2 * row + pause
        axes = ((items // row, period * TICKS), (row, TICKS))
        ends += [StreamEnd(task, [Burst(k * (row + pause) * TICKS, axes, items)]) for k in (0, 1)]
        cycles.append(period * items // row)
    channels = [Fifo(Store("s", None, (), 32), ends[k], ends[k + 1]) for k in (1, 3)]
    for channel in channels:
        channel.depth = choose.choice([2, 50, items])
    network = Network(cycles, [set()] * 3, channels)
    found = run_network(network, [each for each in channels if each.depth < items])
    assert found.cycles() == pytest.approx(followed(network), rel=0.03)


def in_loop(count, body, pragma="pipeline"):
    return f"for (int i = 0; i < {count}; i++) {{\n#pragma HLS {pragma}\n{body} }}\n"


def tasks(folder, *bodies, before="", after=""):
    """A region of one task for each body. The streams are made outside it."""
    streams = "S &a, S &b, S (&m)[2], int n"
    lines = ["#include <hls_stream.h>", "typedef hls::stream<int> S;"]
    lines += [f"void t{k}({streams}, int *x) {{ {body} }}" for k, body in enumerate(bodies)]
    lines += [f"void region({streams}, int *x0, int *x1) {{", "#pragma HLS dataflow"]
    lines += [f"t{k}(a, b, m, n, x{k});" for k in range(len(bodies))]
    lines += ["}", "void top(int n, int *x, int *y) { S a, b, m[2];"]
    lines += [f"{before} region(a, b, m, n, x, y); {after} }}"]
    return polyir.estimate(saved(folder, "\n".join(lines), "k.cpp"), top="top")


def kinds(found):
    return sorted(each.kind for each in found.notes if each.kind != "stall")


WRITE_A, WRITE_B = in_loop(100, "a.write(i);"), in_loop(100, "b.write(i);")
READ_A, READ_B = in_loop(100, "x[i] = a.read();"), in_loop(100, "x[i] = b.read();")
READ_BOTH = in_loop(100, "x[i] = a.read() + b.read();")


def test_loops_on_streams_keep_their_order(tmp_path):
    found = tasks(tmp_path, WRITE_A + WRITE_B, READ_A + READ_B)
    assert (kinds(found), found.cycles // 100) == ([], 2)
    found = tasks(tmp_path, WRITE_A + WRITE_B, READ_BOTH)
    assert (found.deadlock, [each.needed_depth for each in found.streams]) == (True, [99, 1])


def test_a_guarded_loop_keeps_its_place_in_the_order(tmp_path):
    rounds = in_loop(10, f"if (i == 0) {{ {WRITE_A} }} b.write(i);", "pipeline off")
    found = tasks(tmp_path, rounds, READ_A + in_loop(10, "x[i] = b.read();"))
    assert (found.deadlock, [each.needed_depth for each in found.streams]) == (False, [1, 1])


def test_a_loop_on_data_does_not_hide_a_deadlock(tmp_path):
    assert tasks(tmp_path, f"while (*x > 0) *x -= n; {WRITE_A} {WRITE_B}", READ_BOTH).deadlock


def test_a_deadlock_that_rests_on_latencies_is_only_possible(tmp_path):
    found = tasks(tmp_path, in_loop(100, "a.write(i); b.write(x[i] / n);"), READ_BOTH)
    assert (found.deadlock, found.cycles, kinds(found)) == (False, None, ["unknown"])
    assert "pipeline" in found.notes[0].message


def test_feedback_needs_a_first_item(tmp_path):
    first = in_loop(100, "a.write(b.read() + 1);", "pipeline off")
    second = in_loop(100, "b.write(a.read());", "pipeline off")
    assert tasks(tmp_path, first, second).deadlock
    assert kinds(tasks(tmp_path, first, f"b.write(0); {second}")) == ["unbalanced"]
    found = tasks(tmp_path, first, second, before="b.write(0);", after="*x = b.read();")
    assert (found.deadlock, found.cycles, kinds(found)) == (False, None, ["unknown"])


def test_a_task_may_keep_items_for_itself(tmp_path):
    turn = in_loop(100, "a.write(a.read() / n);")
    assert kinds(tasks(tmp_path, f"a.write(1); {turn} *x = a.read();")) == []


def test_a_pile_in_the_middle_is_found(tmp_path):
    pair = in_loop(500, "a.write(i); x[0] = a.read();")
    pile = in_loop(3, "a.write(i);") + in_loop(3, "x[i] = a.read();")
    found = tasks(
        tmp_path, pair * 2 + in_loop(77, "a.write(i); x[0] = a.read();") + pile + pair * 2
    )
    assert (found.deadlock, found.streams[0].needed_depth) == (True, 3)


@pytest.mark.parametrize("attributes", ["", "attributes {dataflow}"])
def test_an_unknown_op_may_use_its_streams(attributes):
    stream = "!dataflow.stream<i32, 2>"
    found = polyir.estimate(f"""func.func private @fill({stream})
    func.func @top() {attributes} {{
      %s = dataflow.stream {{depth = 2 : i32}} : {stream}
      call @fill(%s) : ({stream}) -> ()
      affine.for %i = 0 to 99 {{ %x = dataflow.stream_read %s : ({stream}) -> i32 }}
      return
    }}""")
    assert (found.deadlock, set(kinds(found))) == (False, {"unknown"})


@pytest.mark.parametrize("count", ["100", "n"])
@pytest.mark.parametrize("pragma", ["pipeline", "pipeline off"])
def test_ragged_unrolling_keeps_a_stream_balanced(tmp_path, count, pragma):
    writes = in_loop(count, "#pragma HLS unroll factor=3\na.write(i);", pragma)
    assert kinds(tasks(tmp_path, writes, in_loop(count, "x[i] = a.read();"))) == []


def test_ragged_unrolling_around_a_loop_runs_it_as_often(tmp_path):
    found = tasks(
        tmp_path, in_loop(10, WRITE_A, "unroll factor=3"), in_loop(1000, "*x = a.read();")
    )
    assert (kinds(found), found.cycles // 100) == ([], 11)


def test_the_streams_of_an_array_wait_for_each_other(tmp_path):
    writes = "m[0].write(i);" * 3 + "m[1].write(i);" * 3
    reads = "x[i] += m[1].read();" * 3 + "x[i] += m[0].read();" * 3
    found = tasks(tmp_path, in_loop(100, writes), in_loop(100, reads))
    assert (found.deadlock, found.streams[0].needed_depth) == (True, 3)


def test_what_each_run_leaves_over_adds_up(tmp_path):
    bodies = f"{WRITE_A} a.write(0);", READ_A
    assert not tasks(tmp_path, *bodies, before="for (int k = 0; k < 2; k++)").deadlock
    assert tasks(tmp_path, *bodies, before="for (int k = 0; k < 3; k++)").deadlock


def test_each_stream_of_a_line_gets_its_note(tmp_path):
    found = tasks(tmp_path, "a.write(1); b.write(1);", "*x = 0;")
    assert kinds(found) == ["unbalanced"] * 2


def test_a_vast_array_of_streams_gets_no_verdict(tmp_path):
    body = """S v[5000];
    for (int i = 0; i < 5000; i++) v[i].write(i);
    out[0] = v[4999].read();"""
    assert kinds(design(tmp_path, body)) == ["unknown"]
