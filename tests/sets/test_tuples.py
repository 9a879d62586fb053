"""Tuple names, nesting and arrows mean what they mean to isl."""

import pickle

import islpy
import pytest

from polyir import ParseError, affine
from polyir.affine import IntegerSet, Relation, SetError, SpaceWarning, UnionRelation, UnionSet
from polyir.affine.conditions import TRUE
from polyir.affine.expr import constant
from polyir.affine.notation.isl_reader import answer_reader
from polyir.affine.points import wrap
from polyir.support.errors import ArgumentTypeError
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
        ("S[i]", "[i]"),
        ("S[i]", "S[i, j]"),
    ],
)
@pytest.mark.filterwarnings("ignore::polyir.affine.SpaceWarning")
def test_different_spaces_are_disjoint(first, second):
    one, other = (affine.parse(f"{{ {each} }}") for each in (first, second))
    assert not one.is_equal(other)
    assert (one & other).is_empty()
    assert (one - other).is_equal(one)
    assert (one | other).members == (one, other)
    assert (one | other).is_equal(f"{{ {second}; {first} }}")
    with pytest.raises(ParseError, match="this is a Union"):
        parse(f"{{ {first}; {second} }}")


def test_sets_and_relations_do_not_mix():
    points, pairs = parse("{ S[i, j] }"), Relation.parse("{ S[i] -> [j] }")
    for mixed in (lambda: points | pairs, lambda: pairs & points, lambda: UnionSet(points) - pairs):
        with pytest.raises(SetError, match="one is a set and the other a relation"):
            mixed()
    with pytest.raises(TypeError, match="expected a set, not the relation"):
        pairs.image(pairs)
    with pytest.raises(ParseError, match="both sets and relations"):
        affine.parse("{ S[i]; S[i] -> A[i] }")


@pytest.mark.filterwarnings("error")
def test_a_flat_tuple_is_a_space_if_it_was_typed_as_one():
    named = parse("{ S[i] : 0 <= i < 4 }")
    with pytest.warns(SpaceWarning, match="no point in common with the tuple S") as caught:
        assert (named & "{ [i] : i > 1 }").is_empty()
    assert caught[0].filename == __file__
    for flat in ("i > 1", IntegerSet("i", "i > 1"), "affine_set<(d0) : (d0 - 2 >= 0)>"):
        assert (named & flat).is_equal("{ S[2:3] }")
    assert (Relation("i", "j", "j > i") & "{ S[0] -> A[j] }").is_equal("{ S[0] -> A[1:] }")


@pytest.mark.parametrize(
    ("other", "reading"),
    [("[j, i] : i < j", "by position"), ("[i] : 1 = 1", "as different spaces")],
)
def test_flat_sets_go_by_name_with_a_warning(other, reading):
    with pytest.warns(SpaceWarning, match=reading):
        assert parse("{ [i, j] : i < j }").implies(f"{{ {other} }}")
    done = cli("implies", "{ [i, j] : i < j }", f"{{ {other} }}")
    assert (done.stdout, done.stderr[:24]) == ("yes\n", "polyir: warning: [i, j] ")


def test_a_condition_without_a_tuple_applies_in_every_space():
    union = UnionSet.parse("[n] -> { S[i] : 0 <= i < n; T[i, j] : 0 <= i, j < n }")
    assert (union & "n = 2").fix(n=2).count() == (union & "[n] -> { : n = 2 }").count().subs("n", 2)
    assert (union & "i > 0").fix(n=2).count() == 3
    assert union.implies("n > 0")
    assert (parse("[n] -> { : n < 1 }") & union).is_empty()
    assert (parse("n < 1") & union.identity()).is_empty()
    assert union.identity().restrict("i = 0").fix(n=2).count() == 3
    with pytest.raises(SetError, match="'j' is a dimension in some spaces"):
        union & "j > 0"


def test_a_symbol_may_have_the_name_of_another_operands_dimension():
    first, second = Relation.parse("{ S[n] -> A[n] }"), Relation.parse("[n] -> { S[i] -> A[n] }")
    for both in (first & second, second & first, UnionRelation(first) & second):
        assert both.is_equal("[n] -> { S[n] -> A[n] }")
    assert first.image("[n] -> { S[n + 1] }").is_equal("[n] -> { A[n + 1] }")
    assert UnionRelation(first, second).is_equal("[n] -> { S[i] -> A[j] : j = i or j = n }")


def test_names_follow_the_operations():
    write, read = Relation.parse("{ S[i] -> A[i] }"), Relation.parse("{ T[i] -> B[i] }")
    assert read.inverse().compose(write).is_empty()
    assert write.image("{ T[i] }").is_empty()
    assert write.preimage("{ S[i] }").is_empty()
    assert (write.range() & read.range()).is_empty()
    assert not write.to_set().is_equal(read.to_set())
    flow = Relation.parse("{ T[i] -> A[i - 1] }").inverse().compose(write)
    assert flow.to_islpy().is_equal(islpy.Map("{ S[i] -> T[i + 1] }"))
    assert flow.to_set().is_equal("{ [i, j] : j = i + 1 }")
    assert list(flow.image("{ S[3] }")) == list(flow.image("i = 3")) == [(4,)]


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


def test_a_strided_optimum_that_isl_gets_only_at_a_second_try():
    points = parse(
        "{ [j, a, b, 2, c] : 3b = j + 1 and 3c = j - 2 and j < 3a <= j + 2 and 0 < j <= 10 }"
    )
    assert list(points.lexmax()) == [max(points)]


def test_lexmin_is_for_each_input():
    pairs = parse("[n] -> { [i] -> [j] : 0 <= i < j < n }")
    assert pairs.lexmin().is_equal("[n] -> { [i] -> [i + 1] : 0 <= i < n - 1 }")
    assert pairs.lexmax().is_equal("[n] -> { [i] -> [n - 1] : 0 <= i < n - 1 }")


@pytest.mark.parametrize(
    "text",
    [
        "{ [NaN] }",
        "{ [i] -> [nan] }",
        "[n] -> { A[*, 0:n] -> B[*] }",
        "[n] -> { : n > 3 }",
        "[n] -> { [[(n + 1) mod 3] -> B[]] }",
        "{ [a, b] -> [c, d] : a, b << c, d <<= 3, 4 }",
        "{ [a, b] -> [c, d] : a, 2b >>= c // 2, d and not (a, b >> d, c) }",
        "{ [a] -> [a > 0 and a < 5 ? 1 : a < -3 ? a : 3, a % 2 = 0 ? a / 2 : a] }",
        "{ [a] -> [b] : exists (e = a > 0 ? 1 : 2 : b = e) }",
        "{ [a] -> [a : a > 0; 2a : a < 5] }",
        "{ [a] -> [(a : a > 0; 0 : a < -3) + 1] }",
        "{ [a, b] -> T[a : a > b, 0] }",
        "{ [a] -> [(2a : a >= 0); 1 : a < 3] }",
        "[n'] -> { [i] : i < n' }",
        "[n] -> { [(n : n > 0; 0 : n <= 0):10] }",
    ],
)
def test_the_notation_is_read_as_isl_reads_it(text):
    ours = affine.parse(text)
    isls = (islpy.Map if isinstance(ours, Relation) else islpy.Set)(text)
    for copy in (ours, affine.parse(str(ours)), type(ours).from_islpy(isls)):
        assert copy.to_islpy().get_space().is_equal(isls.get_space())
        assert copy.to_islpy().is_equal(isls)


def test_a_conditional_value_may_stand_in_any_comparison():
    assert list(parse("-3 < i < 3 and (i > 0 ? i : -i) != 1 and (1 <= (i < 0 ? 1 : i))")) == [
        (-2,),
        (2,),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{ rat: [i] : 0 < i < 1 }", "rational"),
        ("{ [a, b] : a, b << 3 }", "lists of one length"),
        ("{ [a, b] : a, b << a/2, 3 }", "needs integers"),
        ("{ [a] : a <> 3 }", "expected a name"),
        ("a >> 1 == 3", "expected a name"),
        ("{ [a] -> [a > 0 ? 1] }", "expected ':'"),
    ],
)
def test_what_has_no_such_meaning_is_refused(text, cause):
    with pytest.raises(ParseError, match=cause):
        affine.parse(text)


def test_values_are_printed_in_the_tuples():
    accesses = UnionRelation.parse(
        "[n] -> { S[i] -> A[i + 1]; S[i] -> A[0] : i < n; T[i] -> B[i] }"
    )
    assert str(accesses) == "[n] -> { S[i] -> A[i + 1]; S[i] -> A[0] : i < n; T[i] -> B[i] }"
    assert str(accesses.members[1].inverse()) == "[n] -> { B[i] -> T[i] }"


ACCESSES = "[n] -> { S[i] -> A[i] : 0 <= i < n; S[i] -> B[j] : 0 <= j <= i < n }"


@pytest.mark.parametrize(
    ("arguments", "answer"),
    [
        (("empty", "{ A[i] : 2i = 1; B[3] }"), "nonempty d0=3 in B[d0]"),
        (("empty", "{ }"), "empty"),
        (("tautology", "{ }"), "no"),
        (("equal", "{ }", "i = 1"), "no i=1"),
        (("implies", "i = 1", "{ }"), "no i=1"),
        (
            ("count", "{ A[i, j] : 0 <= j < i; B[i, j] : 0 <= j < i }", "--symbols=i", "--at=i=3"),
            "6",
        ),
        (("equal", "{ S[i] -> A[i] }", "{ S[i] -> B[i] }"), "no i=0 d1=0 in S[i] -> A[d1]"),
        (("equal", "{ A[0]; B[1] }", "{ B[i] : i = 1; A[0] }"), "yes"),
        (("implies", "{ A[0] }", "{ A[i]; B[i] }"), "yes"),
        (("tautology", "{ A[i]; B[i] : i != 4 }"), "no i=4 in B[i]"),
        (("tautology", "{ A[i]; B[i] }", "--given", "{ A[0]; C[] }"), "no in C[]"),
        (("tautology", ACCESSES, "--given", "[n] -> { S[0] -> A[0] : n > 0 }"), "yes"),
        (("simplify", "{ A[i] : 1 < i < 2; B[i] : i > 0 and i > 1 }"), "{ B[i] : i >= 2 }"),
        (("simplify", "[n] -> { A[] : n > 0; B[] }", "--given", "n > 5"), "[n] -> { A[]; B[] }"),
        (("count", ACCESSES, "--at", "n=4"), "14"),
        (("count", ACCESSES, "--per-input", "--at", "n=4,i=3"), "S[i] -> 5"),
        (("count", "[n] -> { [i] : 0 <= i < n }", "--given", "n >= 0"), "n"),
        (("count", "0 <= i < n", "--at", "n=7", "--given", "n >= 0"), "7"),
    ],
)
def test_the_commands_take_maps_and_unions(arguments, answer):
    assert cli(*arguments).stdout == answer + "\n"


def test_a_union_is_plotted(tmp_path):
    done = cli("plot", ACCESSES, "--at", "n=4", "-o", tmp_path / "a.svg")
    assert done.stdout == "14\n"
    assert 'id="points1"' in (tmp_path / "a.svg").read_text()


def test_the_command_tells_a_set_from_a_relation():
    done = cli("equal", "{ [i] -> [j] }", "{ [i, j] }")
    assert (done.returncode, done.stdout) == (2, "")


def test_bounds_that_isl_prints_as_one_long_chain_keep_their_meaning():
    points = "{ [a, b, c, d] : b < -a and -2 <= c <= a and d >= 0 }"
    given = "{ [a, b, c, d] : c = b - 1 and -1 <= d <= 3 }"
    assert (parse(points).simplify(given) & given).is_equal(parse(points) & given)
    theirs = islpy.Set(points).detect_equalities().gist(islpy.Set(given))
    assert IntegerSet.from_islpy(theirs).to_islpy().is_equal(theirs)
    text = "{ [a, b] : (a > 0 <= 9 >= 2b <= (a) mod 7 and a < 20) or 3 <= a <= 4 }"
    meant = "{ [a, b] : (a > 2b and 0 <= 2b <= 9, a mod 7 and a < 20) or 3 <= a <= 4 }"
    assert wrap(answer_reader(text).read()[1][0]).is_equal(meant)


def test_square_brackets_without_an_arrow_round_down():
    assert list(parse("[n] -> { [[(n + 1)/2], [n/3]] }").fix(n=7)) == [(4, 2)]


@pytest.mark.parametrize("text", ["i > 0", "[n] -> { : n > 0 }", "{ [i] }", "{ A[i] -> B[j] }"])
def test_only_what_is_empty_equals_an_empty_union(text):
    points = affine.parse(text)
    for nothing in ("{ }", UnionSet(), UnionRelation()):
        assert not points.implies(nothing)
        assert not points.is_equal(nothing)
        assert (points & nothing).is_empty()
        for same in (points | nothing, points - nothing):
            assert not same.is_empty()
            assert type(same).parse(str(same)).is_equal(same)
    assert not UnionSet().is_equal(points)
    assert type(points | "{ }") is type(points - "[m] -> { }") is type(points)


def test_the_image_of_nothing_is_a_set():
    assert list(Relation.parse("{ [i] -> [j] }").image("{ }")) == []


def test_a_dimension_that_becomes_a_symbol_stays_in_a_tuple_that_is_not_flat():
    found = affine.parse("{ A[i] -> B[j] : j < i; A[i] -> C[i] }", symbols="i")
    assert found.is_equal("[i] -> { A[i] -> B[j] : j < i; A[i] -> C[i] }")
    assert affine.parse("{ [i, j] : j < i }", symbols="i").dims == ("j",)


def test_a_condition_on_symbols_captures_no_dimension():
    positive = affine.parse("[n] -> { : n > 0 }")
    for tuples in ("A[n]", "A[n] -> B[j]"):
        points = affine.parse(f"{{ {tuples} : n < 0 }}")
        for both in (points & positive, positive & points):
            assert both.is_equal(f"[n] -> {{ {tuples.replace('n', 'i')} : i < 0 < n }}")
    pairs = Relation.parse("{ S[i] -> A[j] : 0 <= j < i }")
    with pytest.raises(SetError, match="'i' is an input of the relation"):
        pairs.count_outputs("[i] -> { S[a] : a < i }")
    with pytest.raises(SetError, match="cannot use the output 'j'"):
        pairs.restrict("j < 5")


def test_a_set_with_an_arrow_is_an_operand_of_relations():
    pairs = parse("{ [i] -> [i + 1] }")
    assert pairs.product(pairs).is_equal("{ [[i] -> [k]] -> [[i + 1] -> [k + 1]] }")
    for operation in (pairs.product, pairs.lex_lt):
        with pytest.raises(ArgumentTypeError, match="expected a relation"):
            operation("{ [i] }")
    with pytest.raises(SetError, match="one is a set and the other a relation"):
        pairs | UnionSet("{ A[0]; B[] }")
    with pytest.raises(ArgumentTypeError, match="values by name"):
        pairs.fix(3)


def test_a_piece_of_isls_function_may_have_an_empty_condition():
    ((where, (value,)),) = answer_reader("[n] -> { [((1 + 2n) mod 3)] :  }").read_function()[1]
    assert (where, value.substitute({"n": constant(2)})) == (TRUE, constant(2))
