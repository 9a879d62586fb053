"""Ctrl-C at any moment raises KeyboardInterrupt, and the next call works.

The interrupts come in a process of their own, which runs this file: a compiled build may abort.
"""

import gc
import itertools
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random
from time import monotonic

import pytest

import polyir
from polyir.support.interrupts import uninterrupted
from polyir.support.runtime import check_deadline

BLUR = (Path(__file__).parents[1] / "examples" / "blur.mlir").read_text()
GUARDS = """
func.func @f(%a: memref<64xindex>, %n: index) {
  affine.for %i = 0 to 64 {
    %r = affine.if affine_set<(d0) : (d0 >= 0)>(%i) -> index {
      affine.yield %i : index
    } else {
      affine.yield %n : index
    }
    affine.if affine_set<(d0)[s0] : (d0 * 4294967311 - s0 * 4294967291 >= 0)>(%i)[%n] {
      affine.store %r, %a[%i] : memref<64xindex>
    }
    affine.if affine_set<(d0)[s0] : (d0 * 4294967311 - s0 * 4294967291 >= 0)>(%i)[%n] {
      affine.store %n, %a[63 - %i] : memref<64xindex>
    }
    affine.if affine_set<(d0) : (d0 - 5 >= 0)>(%i) {
      affine.store %i, %a[%i - 5] : memref<64xindex>
    }
  }
  return
}
"""
_fresh = itertools.count()
_modules = []


def big_integers():
    big, k = 3**300, next(_fresh)
    text = f"0 <= i <= {k} and {big + 2}*i + {big + 4}*j == {(big + 2) * k + (big + 4) * big}"
    return polyir.affine.IntegerSet.parse(text).sample() == {"i": k, "j": big}


def isl():
    k = next(_fresh)
    return polyir.affine.IntegerSet.parse(f"3*i == {3 * k}").sample(solver="isl") == {"i": k}


def count():
    formula = polyir.affine.IntegerSet.parse("[n] -> { [i, j] : 0 <= 3j <= i < n }").count()
    return str(formula), formula.subs(dict.fromkeys(formula.free_symbols, 7))


def optimize():
    _modules[:] = [polyir.parse(GUARDS)]
    polyir.optimize(_modules[0], "all")
    return str(_modules[0])


def analyze():
    found = []
    for function in polyir.analyze(BLUR) + polyir.analyze(GUARDS):
        found += [(loop.trip_count, loop.parallel) for loop in function.loops]
        found += [access.in_bounds for access in function.accesses]
        found += map(str, function.dependences)
    return found


def interrupt(work, seconds):
    """Repeat `work` until a timer interrupts it, and return the KeyboardInterrupt."""
    try:
        signal.setitimer(signal.ITIMER_REAL, seconds)
        while signal.getitimer(signal.ITIMER_REAL)[0]:
            work()
        work()
    except KeyboardInterrupt as error:
        return error
    raise AssertionError("the interrupt was lost")


def interrupt_often(work, times):
    expected, random, sound = work(), Random(0), {GUARDS}
    start = monotonic()
    assert work() == expected
    seconds = monotonic() - start
    for _ in range(times):
        error = interrupt(work, random.uniform(1e-5, 2 * seconds))  # A prompt keeps it alive too.
        assert gc.isenabled(), error
        for module in _modules:
            module.verify()
            if (text := str(module)) not in sound:
                assert polyir.check(GUARDS, text, trials=5, prove=False).verdict == "same", text
                sound.add(text)
            polyir.optimize(module, "all")
            module.verify()
        assert work() == expected


def in_a_process(*arguments):
    command = [sys.executable, "-P", __file__, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("times", [5, pytest.param(300, marks=pytest.mark.long)])
@pytest.mark.parametrize("work", ["big_integers", "isl", "count", "optimize", "analyze"])
def test_interrupts_at_random_moments(work, times):
    in_a_process(work, times)


@pytest.mark.long
@pytest.mark.parametrize("module", ["sympy.core.numbers", "sympy.polys", "sympy.plotting"])
def test_interrupt_during_a_first_import(module):
    in_a_process("importing", module)


def interrupt_import(module):
    pending = [module]

    def hook(event, arguments):
        if event == "import" and arguments[0] in pending:
            pending.clear()
            signal.raise_signal(signal.SIGALRM)

    sys.addaudithook(hook)
    with pytest.raises(KeyboardInterrupt):
        count()
    assert count()[1] == sum(i // 3 + 1 for i in range(7))


@pytest.fixture
def handle_sigterm():
    before = signal.getsignal(signal.SIGTERM)
    yield lambda handler: signal.signal(signal.SIGTERM, handler)
    signal.signal(signal.SIGTERM, before)


def test_a_held_interrupt_stops_only_its_own_threads_solver(handle_sigterm):
    handle_sigterm(signal.default_int_handler)
    seen = []

    def work():
        with uninterrupted(), ThreadPoolExecutor(1) as pool:
            signal.raise_signal(signal.SIGTERM)
            seen.append(pool.submit(optimize).result())
            check_deadline(monotonic() + 100)
            seen.append("went on")

    with pytest.raises(KeyboardInterrupt):
        work()
    assert seen == [optimize()]
    assert signal.getsignal(signal.SIGTERM) is signal.default_int_handler


def test_a_second_interrupt_does_not_wait(handle_sigterm):
    handle_sigterm(signal.default_int_handler)
    seen = []

    def work():
        with uninterrupted():
            for k in range(3):
                signal.raise_signal(signal.SIGTERM)
                seen.append(k)

    with pytest.raises(KeyboardInterrupt):
        work()
    assert seen == [0]


def test_a_handler_that_raises_nothing_disturbs_nothing(handle_sigterm):
    handle_sigterm(lambda *_: handle_sigterm(signal.SIG_IGN))
    with uninterrupted():
        signal.raise_signal(signal.SIGTERM)
        check_deadline(monotonic() + 100)
    assert signal.getsignal(signal.SIGTERM) is signal.SIG_IGN


if __name__ == "__main__":
    signal.signal(signal.SIGALRM, signal.default_int_handler)  # It is what Ctrl-C runs.
    if sys.argv[1] == "importing":
        interrupt_import(sys.argv[2])
    else:
        interrupt_often(globals()[sys.argv[1]], int(sys.argv[2]))
