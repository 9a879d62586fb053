"""The analysis, held to the interpreter's trace of accesses."""

from collections import Counter, defaultdict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import polyir
from polyir.analysis.loops import dependences, pairs
from polyir.analysis.memory import reach
from polyir.testing.oracles.analysis import try_analysis
from polyir.testing.oracles.traces import TracedRuns

SIZE = 96
some = settings(max_examples=settings().max_examples // 2)
factors = st.sampled_from((0, 0, 1, 1, -1, 2))
sums = st.builds("%i * {} + %j * {} + {}".format, factors, factors, st.integers(-2, 2))
indices = sums | st.builds(
    "({}) {} {}".format, sums, st.sampled_from(("mod", "floordiv")), st.integers(2, 3)
)
guards = st.sampled_from(("0 == 0", "0 == 0", "i - j >= 0", "(i + j) mod 2 == 0", "i - 3 >= 0"))
accesses = st.lists(st.tuples(st.booleans(), indices, guards), min_size=1, max_size=3)
outer_loops = st.sampled_from(("0 to 6", "1 to 9 step 2", "2 to 3", "0 to 8 step 3"))
inner_loops = st.sampled_from(("0 to 5", "0 to 7 step 2", "affine_map<(i) -> (i)>(%i) to 6"))


@st.composite
def nests(draw, size=SIZE, offset=40):
    lines = [f"func.func @f(%a: memref<{size}xi32>, %v: i32) {{"]
    lines += [f"affine.for %i = {draw(outer_loops)} {{", f"affine.for %j = {draw(inner_loops)} {{"]
    for writes, index, guard in draw(accesses):
        access = f"affine.{'store %v,' if writes else 'load'} %a[{index} + {offset}]"
        lines.append(
            f"affine.if affine_set<(i, j) : ({guard})>(%i, %j) {{ {access} : memref<{size}xi32> }}"
        )
    return "\n".join([*lines, "}", "}", "return", "}"])


def trace(text):
    """Each access as (line, writes, element, (i, j))."""
    return [(t.line, t.writes, t.address, t.iteration) for t in TracedRuns(text).at(1).touches()]


@some
@given(nests())
def test_dependences_distances_and_counts(text):
    (function,), events = polyir.analyze(text), trace(text)
    runs, expected = TracedRuns(text), defaultdict(list)
    for each in runs.at(1).meetings():
        expected[each.source.line, each.sink.line, each.carrier].append(each.distance)
    found = {(d.source_line, d.sink_line, d.carrier): d for d in function.dependences}
    assert (found.keys(), function.doubts) == (expected.keys(), [])
    for key, each in found.items():
        assert each.distance == tuple((min(d), max(d)) for d in zip(*expected[key], strict=True))
        assert runs.refutation(each) is None
    for depth, loop in enumerate(function.loops):
        carried = [d[depth] for key, gaps in expected.items() if key[2] == loop.line for d in gaps]
        assert (loop.parallel, loop.min_distance) == (not carried, min(carried, default=None))
    for access in function.accesses:
        own = [(*event[3], event[2]) for event in events if event[0] == access.line]
        assert (list(access.relation.to_set()), access.execution_count) == (own, len(own))


@some
@given(nests())
def test_legality(text):
    (function,), meetings = polyir.analyze(text), TracedRuns(text).at(1).meetings()
    outer = function.loops[0]._loop
    backwards = [(a.iteration, b.iteration) for a, b in meetings if b.iteration[1] < a.iteration[1]]
    assert (
        function.can_interchange("i", "j").legal
        == function.can_tile("i", "j").legal
        == (not backwards)
    )
    start, span = outer.lower[0].constant, 2 * outer.step
    jammed = [1 for a, b in backwards if (a[0] - start) // span == (b[0] - start) // span]
    assert function.can_unroll_and_jam("i", 2).legal == (not jammed)


@some
@given(nests(), st.integers(4, 14))
def test_bounds(text, size):
    small = text.replace(f"<{SIZE}x", f"<{size}x").replace("+ 40]", "+ 2]")
    (function,), events = polyir.analyze(small), trace(text)
    for access in function.accesses:
        outside = [e[3] for e in events if e[0] == access.line and not 0 <= e[2] - 38 < size]
        assert access.in_bounds == (not outside)
        assert access.in_bounds or (access.witness["i"], access.witness["j"]) in outside


@some
@given(
    nests(),
    st.integers(1, 3),
    st.integers(1, 2),
    st.sampled_from(("cyclic", "block")),
    st.integers(1, 4),
)
def test_banks(text, unroll, ports, kind, factor):
    (function,), events = polyir.analyze(text), trace(text)
    inner = function.loops[1]._loop
    runs = defaultdict(set)
    for _, writes, element, (i, j) in events:
        start = i if inner.lower[0].atoms else 0
        runs[i, (j - start) // (unroll * inner.step)].add((writes, element))

    def clashes(kind, factor):
        bank = (lambda e: e % factor) if kind == "cyclic" else (lambda e: e // -(-SIZE // factor))
        return any(max(Counter(bank(e) for _, e in run).values()) > ports for run in runs.values())

    (report,) = function.banks(unroll=unroll, ports=ports, partition=f"{kind}:{factor}")
    assert report.conflict == clashes(kind, factor)
    free = (n for n in range(1, SIZE) if not clashes("cyclic", n) or not clashes("block", n))
    assert {"none": "1", "complete": "96"}.get(
        report.smallest, report.smallest.rpartition(":")[2]
    ) == str(next(free, SIZE))


@pytest.mark.parametrize("seed", range(10, 30))
def test_the_fuzzer_finds_no_false_claim(seed):
    assert try_analysis(seed) is None


@pytest.mark.long
@pytest.mark.parametrize(
    ("owner", "name", "fault", "finding"),
    [
        (reach, "view_of", lambda memref: None, "is called in bounds"),
        (dependences, "carried_arguments", lambda loop: [], "another result backwards"),
        (pairs, "is_private", lambda *_: True, "depends on line"),
    ],
)
def test_the_fuzzer_finds_planted_faults(monkeypatch, owner, name, fault, finding):
    monkeypatch.setattr(owner, name, fault)
    assert any(finding in wrong for wrong in filter(None, map(try_analysis, range(60))))
