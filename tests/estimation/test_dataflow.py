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
    short, enough = centred(tmp_path, rows, 999), centred(tmp_path, rows, 1024)
    assert (short.deadlock, short.cycles) == (True, None)
    assert "b needs a depth of 1,000, but has 999" in short.notes[0].message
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
