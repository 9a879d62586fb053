"""The loops of `scan`, run as Python and as C, visit the points in the schedule's order."""

import random
import subprocess

import pytest
from hypothesis import settings

from polyir.affine import IntegerSet, Relation, SetError, UnboundedError, parse
from support.outside import need
from support.running import cli
from support.unions import N, random_union

SPACES = [[("A", 1)], [("B", 2)], [("C", 0)], [("D", 3)]]
SIZES = dict(space[0] for space in SPACES)


def scheduled(seed):
    """Returns a union, a schedule or None, and the calls that are expected."""
    rng = random.Random(seed)
    texts, points = zip(*[random_union(rng, 1, [space]) for space in SPACES], strict=True)
    union, times = parse(texts[0]) | texts[1] | texts[2] | texts[3], {}
    for name, size in SIZES.items():
        terms = [*"ijk"[:size], "1", "n", "0"]
        forms = ("{} + {}", "{} - 2*{}", "({} - {}) // 2", "({} + {}) % 3", "-{} - {}")
        times[name] = [
            rng.choice(forms).format(*rng.sample(terms, 2)) for _ in range(rng.randint(1, 2))
        ]
    if seed % 3 == 0:
        return union, None, sorted(set().union(*points))

    def order(point):
        values = dict(zip("ijk", point[1], strict=False), n=N)
        return [*[eval(time, values) for time in times[point[0]]], 0][:2], point

    pieces = [f"{s}[{', '.join('ijk'[: SIZES[s]])}] -> [{', '.join(times[s])}]" for s in SIZES]
    return union, f"[n] -> {{ {'; '.join(pieces)} }}", sorted(set().union(*points), key=order)


def visited(code, **symbols):
    calls = []
    statements = {s: lambda *at, s=s: calls.append((s, at)) for s in [*SIZES, "S", "S_1", "if_1"]}
    exec(code, {**statements, **symbols})
    return calls


@pytest.mark.parametrize("seed", range(settings().max_examples // 16))
def test_python_loops(seed):
    union, schedule, expected = scheduled(seed)
    assert visited(union.scan(schedule, language="python"), n=N) == expected


def test_c_loops(tmp_path):
    need("gcc")
    source, expected = ["#include <stdio.h>"], []
    for name, size in SIZES.items():
        arguments = ", ".join("ijk"[:size])
        values = "".join(f", (long)({each})" for each in "ijk"[:size])
        source.append(f'#define {name}({arguments}) printf("{name}{" %ld" * size}\\n"{values})')
    source.append(f"int main(void) {{ long n = {N};")
    for seed in range(100, 100 + settings().max_examples // 25):
        union, schedule, calls = scheduled(seed)
        source.append(union.scan(schedule))
        expected += [" ".join([name, *map(str, at)]) for name, at in calls]
    (tmp_path / "a.c").write_text("\n".join([*source, "return 0; }"]))
    subprocess.run(["gcc", "-std=c99", "-Wall", "-Werror", "a.c"], cwd=tmp_path, check=True)
    done = subprocess.run(["./a.out"], cwd=tmp_path, check=True, capture_output=True, text=True)
    assert done.stdout.splitlines() == expected


def test_loops_have_the_names_of_the_dimensions():
    done = cli(
        "scan", "[n] -> { S[i, j] : 0 <= j <= i < n }", "--schedule", "{ S[i, j] -> [j, i] }"
    )
    assert done.stdout == (
        "for (long j = 0; j < n; j++) {\n  for (long i = j; i < n; i++) {\n    S(i, j);\n  }\n}\n"
    )


def test_names_that_the_language_cannot_spell_are_explained():
    code = parse("[n', range] -> { if[for] : n' <= for < range; S[0]; S[1, 2] }").scan(
        language="python"
    )
    assert "# n_ is n'.\n# range_1 is range.\n# if_1 is if[for].\n# S_1 is S[" in code
    expected = [("if_1", (3,)), ("S", (0,)), ("S_1", (1, 2))]
    assert visited(code, n_=3, range_1=4) == expected


def test_any_set_can_be_scanned():
    for points, schedule, expected in (
        ("0 <= i < 2", "{ [i] -> [-i] }", [(1,), (0,)]),
        (IntegerSet("i", "0 <= i < 2"), "{ T[i] -> [-i] }", [(1,), (0,)]),
        ("0 <= j < 2 and i = 7", "{ [i, j] -> [-j] }", [(7, 1), (7, 0)]),
        ("0 <= i < n", "{ [i] -> [-i] }", [(1,), (0,)]),
        ("(d0)[s0] : (d0 >= 0, s0 - d0 >= 1)", "[n] -> { [i] -> [n - i] }", [(1,), (0,)]),
        (Relation("i", "j", "0 <= i < j = 2"), "{ [[i] -> [j]] -> [-i] }", [(1, 2), (0, 2)]),
        ("{ S[0:1] }", Relation("i", "t", "t = -i"), [(1,), (0,)]),
        ("{ A[i] -> B[i + 5] : 0 <= i < 2 }", None, [(0, 5), (1, 6)]),
        ("{ [i] : false }", None, []),
        ("{ }", None, []),
        ("{ : }", None, [()]),
    ):
        found = parse(points) if isinstance(points, str) else points
        code = found.scan(schedule, language="python")
        assert [at for _, at in visited(code, n=2)] == expected


@pytest.mark.parametrize(
    ("schedule", "cause"),
    [
        ("{ A[i] -> [i] }", r"gives B\[\] no time"),
        ("{ A[i] -> [i] : i < 3; B[] -> [0] }", r"gives A\[3\] no time"),
        ("{ A[i] -> [i]; B[] -> [0:1] }", r"gives B\[\] more than one time"),
        ("{ A[i] -> [i]; B[] -> [0]; B[] -> [0, 0] }", r"gives B\[\] more than one time"),
        ("{ A[i] -> T[i]; B[] -> U[0] }", "have no order"),
    ],
)
def test_a_schedule_must_give_each_point_one_time(schedule, cause):
    with pytest.raises(SetError, match=cause):
        parse("{ A[0:3]; B[] }").scan(schedule)


def test_what_no_loop_can_visit_is_refused():
    with pytest.raises(UnboundedError):
        parse("[n] -> { [i] : i >= n }").scan()
    with pytest.raises(SetError, match="64 bits"):
        parse("{ [0:2^70] }").scan()
