"""Sets, maps and unions as other projects' authors typed them, held to islpy."""

import csv
import itertools

import islpy
import pytest
from set_operations import ISL_CLASSES, OPERATIONS, cases, typed_texts

from polyir import ParseError
from polyir.affine import (
    IntegerSet,
    Relation,
    SetError,
    UnboundedError,
    UnionRelation,
    UnionSet,
    parse,
)
from support.outside import shared

OUR_CLASSES = dict(zip(ISL_CLASSES, (IntegerSet, Relation, UnionSet, UnionRelation), strict=True))


def as_union(value):
    if isinstance(value, islpy.Set):
        return islpy.UnionSet.from_set(value)
    return islpy.UnionMap.from_map(value) if isinstance(value, islpy.Map) else value


@pytest.mark.parametrize("step", [10, pytest.param(1, marks=pytest.mark.long)])
def test_each_is_read_as_isl_reads_it(step):
    with open(shared("sets/as_typed.tsv")) as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))[::step]
    refused = []
    for row in rows:
        read = OUR_CLASSES[row["kind"]].parse
        try:
            ours = read(row["text"])
        except ParseError as error:
            refused.append(error.message)
            continue
        isls = ISL_CLASSES[row["kind"]](row["text"])
        assert ours.is_empty() == (row["empty_by_isl"] == "empty"), row["text"]
        for copy in (ours, read(str(ours)), type(ours).from_islpy(isls)):
            assert copy.to_islpy().get_space().is_equal(isls.get_space()), row["text"]
            assert copy.to_islpy().is_equal(isls), row["text"]
    assert len(refused) <= 0.03 * len(rows)
    assert sum("rational" not in message for message in refused) <= 1


@pytest.fixture(scope="module")
def groups():
    return typed_texts(shared("sets/as_typed.tsv"))


@pytest.mark.long
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", [each for each in OPERATIONS if each != "a sample"])
def test_each_operation_gives_isls_result(groups, name):
    operation, compared = OPERATIONS[name], 0
    for read, texts in itertools.islice(cases(groups, operation), 0, None, 3):
        try:
            isls = operation.isls(*map(read, texts))
        except islpy.Error:
            if name in ("lexmin", "lexmax"):
                with pytest.raises(UnboundedError):
                    operation.ours(*map(parse, texts))
            continue
        try:
            ours = operation.ours(*map(parse, texts))
        except (SetError, UserWarning):  # Flat sets go by their names.
            assert read is islpy.Set, texts
            continue
        compared += 1
        if name == "transitive closure":
            assert ours[1] == isls[1] or ours[1], texts
            if not isls[1]:
                continue
            ours, isls = ours[0], isls[0]
        if isinstance(isls, bool):
            assert ours == isls, texts
        elif name == "gist":
            context = read(texts[1])
            assert ours.to_islpy().intersect(context).is_equal(isls.intersect(context)), texts
        else:
            assert as_union(ours.to_islpy()).is_equal(as_union(isls)), texts
    assert compared > 10
