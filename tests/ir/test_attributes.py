"""Attributes, types and symbols compare by value."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from polyir.ir.attributes import quoted, unquoted
from polyir.text.attribute_reader import AttributeReader


def read(text):
    return AttributeReader(text, "<test>").attribute()


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("@g", r'@"\67"'),
        ('"a\\n"', r'"a\0A"'),
        ("16", "0x10 : i64"),
        ("1.0 : f32", "1.000000e+00 : f32"),
        ("{a = 1, b}", "{b, a = 1}"),
        ("[1,[2]]", "[ 1, [ 2 ] ]"),
        ("memref<4 x f32>", "memref<4xf32, affine_map<(i) -> (i)>>"),
        ("affine_map<(i) -> (1 + i)>", "affine_map<(d0) -> (d0 + 1)>"),
        ("#hls.loop<a = 1, b = 2>", "#hls.loop<a=1,b=2>"),
    ],
)
def test_spellings_of_one_attribute_are_equal(first, second):
    assert read(first) == read(second)
    assert hash(read(first)) == hash(read(second))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("@g", '"g"'),
        ('{"a = unit, b"}', "{a, b}"),
        ("1 : i32", "1 : i64"),
        ("0.0 : f32", "-0.0 : f32"),
        ("1.0 : f32", "1.0 : f64"),
        ("[1]", "array<i64: 1>"),
        ("array<i32: 1>", "array<i64: 1>"),
        ("affine_map<(i) -> (i)>", "affine_map<()[i] -> (i)>"),
        ('#a.b<"x y">', '#a.b<"xy">'),
        ('#a.b<"x, y">', '#a.b<"x,y">'),
        ("#a.b<x y>", "#a.b<xy>"),
    ],
)
def test_different_attributes_are_unequal(first, second):
    assert read(first) != read(second)


@given(st.text())
def test_quoting_keeps_any_text(text):
    assert unquoted(quoted(text)) == read(quoted(text)).value == text
