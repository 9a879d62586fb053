"""Counts, held to enumeration and to known formulas."""

import itertools
import subprocess
import sys

import pytest
import sympy
from hypothesis import given, settings

from polyir.affine.count import closed_form
from polyir.affine.count.counting import count_points, count_sum
from polyir.affine.notation.reading import read_set
from polyir.affine.solve.solver import Solver
from polyir.support.errors import SetError, UnboundedError, UndecidedError
from support import formulas

N = 10**9
n, m = sympy.symbols("n m", integer=True)


def count(text, symbols=(), timeout=60.0, assumed="true"):
    space, condition = read_set(text, "<set>")
    symbols = [*space.symbols, *symbols]
    dims = [dim for dim in space.dims if dim not in symbols]
    return count_points(condition, dims, symbols, Solver(timeout), read_set(assumed, "<given>")[1])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{ [] }", 1),
        ("{ [i] : false }", 0),
        ("{ [i, j] : i >= 0 and 0 < 2j < 2 }", 0),
        ("0 <= i < 1000 and 0 <= j < 1000 and 0 <= k < 1000", N),
        (f"0 <= k <= j <= i < {N}", N * (N + 1) * (N + 2) // 6),
        (f"0 <= i < {N} and 0 <= j < {N} and i != j", N * N - N),
        (f"0 <= i < {N} and 0 <= j < {N} and (i < 5 or j < 5)", 10 * N - 25),
        (f"0 <= i < {N} and 0 <= j < {N} and (i + 3*j) % 8 == 1", N * N // 8),
        (f"0 <= j <= i < {N} and 0 <= i - 32*t < 32 and 0 <= j - 48*u < 48", N * (N + 1) // 2),
        (f"0 <= i and 0 <= j and 2*i + 3*j <= {6 * N}", 3 * N * N + 3 * N + 1),
        ("0 <= a, b, c and 31*a + 37*b + 41*c <= 1000000", 3544648138558),
        (f"0 <= i < {2**80} and i % {2**70} < 3", 3 * 2**10),
        (" and ".join(f"0 <= x{k} < 9 and x{k} != 4" for k in range(30)), 8**30),
    ],
)
def test_known_counts(text, expected):
    found = count(text)
    assert type(found) is int
    assert found == expected


@settings(max_examples=100, derandomize=True, deadline=None)
@given(formulas.boxed() | formulas.boxed(huge=True))
def test_counts_match_enumeration(text):
    assert count(text) == len(formulas.enumerate_points(text))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("0 <= j <= i < n", n * (n + 1) / 2),
        ("0 <= i < n and 0 <= t and 32*t <= i < 32*t + 32", n),
        ("0 <= i < n and 0 <= j < n and (i <= j or j <= i)", n**2),
    ],
)
def test_closed_forms_are_tidy(text, value):
    assert count(text, ["n"]) == sympy.Piecewise((value, n >= 1), (0, True))


@pytest.mark.parametrize(
    "text",
    [
        "0 <= i < n and 0 <= j < m and j <= i",
        "0 <= i < n and 0 <= j < m and i != j",
        "0 <= i < n and 0 <= j < m and (i + j) % 3 == 0",
        "0 <= i and 0 <= j and 2*i + 3*j <= n",
        "-n <= i <= m and 2*j == i + n",
        "0 <= i < n // 2 and m % 3 <= j <= i // 2",
        "0 <= i < n and 0 <= 4*j <= i and i < 4*j + m",
        "2*i == n and 3*j == m",
    ],
)
def test_closed_forms_hold_for_every_value(text):
    form, test = count(text, ["n", "m"]), eval(f"lambda i, j, n, m: {text}")
    for a, b in itertools.product((-3, -1, 0, 1, 2, 3, 6, 7), (-2, 0, 1, 3, 5)):
        points = itertools.product(range(-8, 9), repeat=2)
        assert form.subs({n: a, m: b}) == sum(test(i, j, a, b) for i, j in points)


@settings(max_examples=15, derandomize=True, deadline=None)
@given(formulas.comparisons(("i", "j", "n")))
def test_random_closed_forms_match_enumeration(comparison):
    text = f"-2 <= i <= n and 0 <= j <= 3 and {comparison}"
    form, test = count(text, ["n"]), eval(f"lambda i, j, n: {text}")
    for value in (-4, -2, -1, 0, 1, 2, 5, 17):
        points = itertools.product(range(-2, 18), range(4))
        assert form.subs(n, value) == sum(test(i, j, value) for i, j in points)


@pytest.mark.parametrize(
    "text",
    [
        "{ [i, j] : 0 <= i < 4 }",
        "{ [i, j] : 0 <= i < 4 and j <= i and j mod 3 = 0 }",
        "[n] -> { [i, j] : 0 <= i < n and j >= 0 and (j < 4 or n = 77) }",
    ],
)
def test_an_unbounded_set_names_its_dimension(text):
    with pytest.raises(UnboundedError, match="'j'"):
        count(text)


def test_divisibility_reads_as_a_remainder():
    assert count("2*i == n", ["n"]) == sympy.Piecewise((1, sympy.Eq(n % 2, 0)), (0, True))


def test_a_huge_closed_form_is_refused(monkeypatch):
    monkeypatch.setattr(closed_form, "_MAX_LENGTH", 100)
    with pytest.raises(SetError, match="give the symbols values"):
        count("0 <= i and 0 <= j and 1009*i + 1013*j <= n", ["n"])


@pytest.mark.parametrize("budget", [str(10**30), "n"])
def test_the_time_limit_ends_a_hard_count(budget):
    row = " + ".join(f"{pow(7, 20 + k, 10**9 + 7)}*x{k}" for k in range(9))
    text = " and ".join([*[f"0 <= x{k}" for k in range(9)], f"{row} <= {budget}"])
    with pytest.raises(UndecidedError, match="time limit"):
        count(text, ["n"] * (budget == "n"), timeout=0.2)


@pytest.mark.parametrize(
    ("text", "assumed", "expected"),
    [
        ("0 <= j <= i < n", "n >= 1", n * (n + 1) / 2),
        ("0 <= i < n and i < m", "1 <= n <= m", n),
        ("0 <= 32*t < n", "n >= 1 and n % 32 == 0", n / 32),
        ("0 <= i < n and 0 <= j < m", "n == 4 and m >= 1", 4 * m),
        ("0 <= i and (i < n or m == 7)", "n >= 1 and m != 7", n),
        ("0 <= i and 3*j == n", "n % 3 == 1", 0),
        ("0 <= i", "n < n", 0),
    ],
)
def test_assumptions_shorten_a_formula(text, assumed, expected):
    assert count(text, ["n", "m"], assumed=assumed) == expected


def test_a_set_that_is_infinite_within_the_assumptions_is_refused():
    with pytest.raises(UnboundedError, match="'i'"):
        count("0 <= i and (i < n or m == 7)", ["n", "m"], assumed="m >= 7")


def test_an_infinite_factor_counts_for_nothing_where_another_is_empty():
    text = "0 <= i < n and 0 <= j and (j < 3 or n < 0)"
    assert count(text, ["n"]) == sympy.Piecewise((3 * n, n >= 1), (0, True))


def test_several_sets_have_one_total():
    texts = {"0 <= j <= i < n": ["i", "j"], "0 <= j < i < n": ["i", "j"], "0 <= k < 5": ["k"]}
    parts = [(read_set(text, "<set>")[1], dims) for text, dims in texts.items()]
    total = count_sum(parts, ["n"], Solver())
    assert [total.subs(n, size) for size in range(-1, 5)] == [5, 5, 6, 9, 14, 21]
    assert count_sum(parts, ["n"], Solver(), read_set("n >= 2", "<set>")[1]) == n**2 + 5
    assert count_sum(parts[2:] * 3, [], Solver()) == 15
    assert count_sum([], [], Solver()) == count_sum([], ["n"], Solver()) == 0


def test_plain_counts_do_not_import_sympy():
    script = (
        "import sys; from polyir.affine import IntegerSet;"
        "print(IntegerSet.parse('0 <= j <= i < 4').count(), 'sympy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "10 False\n"
