"""Drawn kernels agree with NumPy, and the fuzzer notices when they do not."""

import pytest

from polyir.frontend import arithmetic
from polyir.frontend.builder import TypedBuilder
from polyir.hls.fuzzing.trial import compare_kernel, try_kernel
from polyir.testing.targets import try_case

MORE = [pytest.param(range(k, k + 82), marks=pytest.mark.long) for k in range(8, 500, 82)]


@pytest.mark.parametrize("seeds", [range(8), *MORE])
def test_drawn_kernels_agree_with_numpy(seeds):
    faults, compared = zip(*map(compare_kernel, seeds), strict=True)
    assert [fault for fault in faults if fault] == []
    assert sum(map(bool, compared)) > 0.6 * len(seeds)


def test_it_is_a_target():
    assert try_case("kernels", 0) == try_case("kernels", 1)


def test_it_finds_a_wrong_op(monkeypatch):
    monkeypatch.setitem(arithmetic.INTEGER_OPS, "-", "addi")
    fault = next(filter(None, map(try_kernel, range(40))))
    assert "but NumPy gives" in fault
    assert "def f(" in fault


def test_it_finds_a_missing_warning(monkeypatch):
    monkeypatch.setattr(TypedBuilder, "warn", lambda *_: None)
    assert any(map(try_kernel, range(40)))
