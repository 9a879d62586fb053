"""The time limit in every kind of host, and the life of isl's worker processes."""

import os
import select
import signal
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from random import Random
from time import monotonic

import pytest

from polyir.affine import IntegerSet, UndecidedError
from polyir.affine.isl import gateway as isl_gateway
from polyir.affine.solve import solver

_random = Random(0)
ENDLESS = (
    " + ".join(f"{_random.getrandbits(80)}*x{k}" for k in range(80))
    + f" == {20 << 80} and "
    + " and ".join(f"0 <= x{k} <= 1" for k in range(80))
)
PRELUDE = f"""
import os, signal, sys
from polyir.affine import IntegerSet
from polyir.affine import UndecidedError
from polyir.affine.isl import gateway as isl_gateway
def easy():
    return IntegerSet.parse("3 * i == 21").sample(solver="isl", timeout=60)["i"]
def endless(timeout=0.2):
    try:
        return IntegerSet.parse({ENDLESS!r}).is_empty(solver="isl", timeout=timeout)
    except UndecidedError as error:
        return str(error)
"""
LATE = "the time limit ran out"


def script(folder, body):
    path = folder / "script.py"
    path.write_text(PRELUDE + textwrap.dedent(body))
    return [sys.executable, "-u", str(path)]


def output_of(folder, body):
    done = subprocess.run(script(folder, body), capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.splitlines()


def ask_isl(text):
    return isl_gateway.call_isl("sample", (text,), monotonic() + 60)


def test_script_without_a_main_guard(tmp_path):
    assert output_of(tmp_path, "print(endless()); print(easy())") == [LATE, "7"]


def test_threads_keep_their_own_limits_and_answers():
    def ask(k):
        with pytest.raises(UndecidedError, match=LATE):
            IntegerSet.parse(ENDLESS).is_empty(timeout=0.3, solver=("isl", "auto")[k % 2])
        return ask_isl(f"{{ [{k}] }}")

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(ask, range(4))) == [[0], [1], [2], [3]]


def test_forked_child_leaves_its_parents_worker_alone(tmp_path):
    body = """
        easy()
        (worker,) = isl_gateway._idle
        if os.fork() == 0:
            print(endless())
            sys.exit()
        os.wait()
        print(worker.process.poll(), endless())
    """
    assert output_of(tmp_path, body) == [LATE, f"None {LATE}"]


def test_keyboard_interrupt_ends_the_busy_worker(tmp_path):
    body = """
        easy()
        (worker,) = isl_gateway._idle
        wait = isl_gateway._wait
        isl_gateway._wait = lambda *_: signal.raise_signal(signal.SIGINT)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            endless(60)
        except KeyboardInterrupt:
            print(worker.process.poll())
        isl_gateway._wait = wait
        print(IntegerSet.parse("i == 5").sample(solver="isl"), endless())
    """
    assert output_of(tmp_path, body) == ["-9", f"{{'i': 5}} {LATE}"]


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the worker ends at its time limit")
@pytest.mark.parametrize("start", ["", "easy()"], ids=["starting", "busy"])
def test_worker_ends_with_a_killed_parent(tmp_path, start):
    # The worker inherits the test's pipe as its stderr, so the pipe closes when it ends.
    body = f"""
        popen = isl_gateway.subprocess.Popen
        isl_gateway.subprocess.Popen = lambda *a, **k: popen(*a, **k | dict(stderr=os.dup(1)))
        {start}
        def die(*_):
            print(*[worker.process.pid for worker in isl_gateway._living])
            os.kill(os.getpid(), signal.SIGKILL)
        isl_gateway._wait = die
        endless(600)
    """
    with subprocess.Popen(script(tmp_path, body), stdout=subprocess.PIPE) as parent:
        worker = int(parent.stdout.readline())
        assert parent.wait(60) == -signal.SIGKILL
        ended = select.select([parent.stdout], [], [], 30)[0]
        if not ended:
            os.kill(worker, signal.SIGKILL)
        assert ended
        assert parent.stdout.read() == b""


def test_request_that_fills_the_pipe_of_a_stuck_worker():
    ask_isl("{ [0] }")
    worker = isl_gateway._idle[-1]
    worker.process.send_signal(signal.SIGSTOP)
    with pytest.raises(UndecidedError, match=LATE):
        isl_gateway.call_isl("sample", (" " * 4_000_000,), monotonic() + 0.1)
    assert worker.process.poll() is not None
    assert ask_isl("{ [4] }" + " " * 4_000_000) == [4]


def test_workers_are_replaced_and_the_cache_is_capped(monkeypatch):
    isl_gateway.kill_workers()
    monkeypatch.setattr(isl_gateway, "_CALLS_PER_WORKER", 1500)
    seen = set()
    for k in range(2200):
        assert IntegerSet.parse(f"i == {k} + 90000").sample(solver="isl") == {"i": k + 90000}
        seen |= isl_gateway._living
    assert sorted(worker.process.poll() is None for worker in seen) == [False, True]
    assert len(solver._isl_answers) <= 2048


def test_notebook_kernel(tmp_path):
    pytest.importorskip("ipykernel")
    kernels = pytest.importorskip("jupyter_client.manager")
    manager = kernels.KernelManager(connection_file=str(tmp_path / "kernel.json"))
    manager.start_kernel(env={**os.environ, "IPYTHONDIR": str(tmp_path)})
    client = manager.client()
    try:
        client.start_channels()
        client.wait_for_ready(60)
        asked = {"answers": "endless(), easy()"}
        reply = client.execute_interactive(PRELUDE, user_expressions=asked, timeout=60)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    assert reply["content"]["user_expressions"]["answers"]["data"]["text/plain"] == repr((LATE, 7))
