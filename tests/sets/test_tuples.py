"""Tuple names, nesting and arrows mean what they mean to isl, or are refused."""

import pickle

import islpy
import pytest

from polyir import ParseError
from polyir.affine import IntegerSet, Relation, SetError
from support.running import cli

parse = IntegerSet.parse


@pytest.mark.parametrize(
    "text",
    [
        "{ S[i] -> A[i + 1] }",
        "[n] -> { [i] -> A[n] }",
        "{ S[] -> [] }",
        "[m, n] -> { T[S[i] -> [[j] -> B[]]] -> [A[i, m] -> [n]] : i < j }",
        "{ [S[i] -> A[j]] : i < j }",
        "{ W[[i] -> [j]] : i < j }",
    ],
)
def test_tuples_survive_every_round_trip(text):
    is_map = parse(text)._space.inputs >= 0
    theirs, kind = (islpy.Map(text), Relation) if is_map else (islpy.Set(text), IntegerSet)
    for ours in (kind.parse(text), kind.from_islpy(theirs)):
        for copy in (ours, kind.parse(str(ours)), pickle.loads(pickle.dumps(ours))):
            assert copy.to_islpy().get_space().is_equal(theirs.get_space())
            assert copy.to_islpy().is_equal(theirs)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("S[i] -> A[i]", "S[i] -> B[i]"),
        ("S[i] -> A[i]", "S[i] -> [i]"),
        ("[i] -> [j, k]", "[i, j] -> [k]"),
        ("[S[i] -> A[j]]", "[S[i] -> B[j]]"),
        ("[[i] -> [j, k]]", "[[i, j] -> [k]]"),
        ("S[i, j]", "S[i] -> [j]"),
        ("S[i]", "S[i, j]"),
    ],
)
def test_different_spaces_are_refused(first, second):
    with pytest.raises(SetError, match="one set is in the space"):
        parse(f"{{ {first} }}").is_equal(f"{{ {second} }}")
    with pytest.raises(ParseError, match="pieces of a union"):
        parse(f"{{ {first}; {second} }}")


def test_names_follow_the_operations():
    write, read = Relation.parse("{ S[i] -> A[i] }"), Relation.parse("{ T[i] -> B[i] }")
    for mismatch in (
        lambda: read.inverse().compose(write),
        lambda: write.image("{ T[i] }"),
        lambda: write.preimage("{ S[i] }"),
        lambda: write.range() & read.range(),
        lambda: write.to_set().is_equal(read.to_set()),
        lambda: parse("{ [i] }") | "{ S[i] }" | "{ T[i] }",
    ):
        with pytest.raises(SetError, match="one set is in the space"):
            mismatch()
    flow = Relation.parse("{ T[i] -> A[i - 1] }").inverse().compose(write)
    assert flow.to_islpy().is_equal(islpy.Map("{ S[i] -> T[i + 1] }"))
    assert flow.to_set().is_equal("{ [i, j] : j = i + 1 }")
    assert list(flow.image("{ S[3] }")) == list(flow.image("{ [3] }")) == [(4,)]


@pytest.mark.parametrize("header", ["[{}] -> [{}]", "S[{}, {}]", "[[{}] -> [{}]]"])
def test_positions_decide(header):
    one, other = header.format("i", "j"), header.format("j", "i")
    assert not parse(f"{{ {one} : i < j }}").is_equal(f"{{ {other} : i < j }}")
    assert parse(f"{{ {one} : i < j }}").is_equal(f"{{ {other} : j < i }}")


def test_a_relation_is_not_its_inverse():
    successor = Relation.parse("{ [i] -> [i + 1] }")
    assert not successor.to_set().is_equal(successor.inverse().to_set())


def test_a_relation_takes_a_set_by_position():
    same = Relation.parse("{ [i, j] -> [i, j] }")
    assert list(same.image("{ [j, i] : j = 1 and i = 7 }")) == [(1, 7)]
    assert list(same.preimage("{ [j, k] : j = 1 and k = 7 }")) == [(1, 7)]
    assert list(same.image("j = 1 and i = 7")) == [(7, 1)]


def test_lexmin_is_for_each_input():
    pairs = parse("[n] -> { [i] -> [j] : 0 <= i < j < n }")
    assert pairs.lexmin().is_equal("[n] -> { [i] -> [i + 1] : 0 <= i < n - 1 }")
    assert pairs.lexmax().is_equal("[n] -> { [i] -> [n - 1] : 0 <= i < n - 1 }")


@pytest.mark.parametrize("text", ["{ [NaN] }", "{ [i] -> [nan] }", "{ [NaN] : NaN > 0 }"])
def test_nan_is_refused(text):
    with pytest.raises(ParseError, match="no integer"):
        parse(text)


def test_the_command_tells_a_set_from_a_relation():
    done = cli("equal", "{ [i] -> [j] }", "{ [i, j] }")
    assert (done.returncode, done.stdout) == (2, "")
