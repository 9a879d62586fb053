"""Malformed text gets an error with a place and a cause, and never anything worse."""

import random
import re
from pathlib import Path

import pytest

import polyir
from polyir.support.errors import ParseError
from support.running import optimized

EVERY_OP = Path(__file__).with_name("every_op.mlir").read_text()
GUARD = "affine.if affine_set<(d0) : (d0 >= 0)>(%n) {\n"


def function(body):
    return f"func.func @f(%m: memref<8xf32>, %x: f32, %n: index) {{\n{body}\nreturn\n}}\n"


def error_of(text):
    with pytest.raises(ParseError) as caught:
        polyir.parse(text, filename="in.mlir")
    return caught.value


@pytest.mark.parametrize(
    ("marked", "cause"),
    [
        ("%0 = arith.addf %x, «%y : f32", "'%y' is not defined"),
        ("my.use «%y", "'%y' is not defined"),
        ("%0 = arith.addf %x «: f32", "expected ','"),
        ("%0 = arith.addf %x, «%n : f32", "used as f32, but it is index"),
        ('«%0 = "arith.addf"(%x) : (f32) -> f32', "takes 2 operands, but has 1"),
        ("«%0, %1 = arith.negf %x : f32", "has 1 result, but 2 named"),
        ("«%x = arith.negf %x : f32", "defined twice"),
        ("«%0 = arith.negf %0 : f32", "not yet, or no longer, defined"),
        ("«%0 = affine.load %m[%n, %n] : memref<8xf32>", "has 2 subscripts"),
        ("«%0 = arith.constant 256 : i8", "does not fit"),
        ("%0 = arith.negf %x : «float", "expected a type"),
        ("%0 = arith.negf %x : f32 «oops", "expected an op"),
        ("«hello world", "expected an op"),
        ("affine.if «#set(%n) {}", "the alias '#set' is not defined"),
        ("affine.if affine_set<(d0) : (d0 >= 0)>«(%n, %n) {}", "wrong number of operands"),
        ("affine.if affine_set<(d0) : («d1 >= 0)>(%n) {}", "not a declared dimension"),
        ("affine.if affine_set<(d0) : (d0 «> 0)>(%n) {}", "compare with"),
        ("«affine.for %i = 0 to 8 step 0 {}", "positive step"),
        ("affine.for %i«#1 = 0 to 8 {}", "expected '='"),
        ("«func.call @f() : () -> ()", "but needs (memref<8xf32>, f32, index)"),
        ("cf.br «^gone\n^next:", "'^gone' is not defined"),
        ('my.op «"open', "never closed"),
        ("my.op (%x«]", "expected ')'"),
        ("// note«\rmy.op", "lone carriage return"),
    ],
)
def test_an_error_has_its_place_and_cause(marked, cause):
    error = error_of(function(marked.replace("«", "")))
    assert cause in error.message
    assert (error.line, error.column) == (2, marked.index("«") + 1)


def test_a_repeated_line_is_still_checked():
    error = error_of(function("%0 = arith.negf %x : f32\n%1 = arith.negf %n : f32"))
    assert (error.line, error.message) == (3, "'%n' is used as f32, but it is index")


def alias_chain(first, step, length):
    return first + "".join(step.format(new=n + 1, old=n) for n in range(length))


BEYOND_LIMITS = {
    "regions": (function(GUARD * 201 + "}" * 201), "200 levels"),
    "unknown regions": (function("my.op {\n" * 201 + "}" * 201), "200 levels"),
    "unknown brackets": (function("my.op " + "(" * 5000), "200 levels"),
    "expression": ("#a = affine_map<(d0) -> " + "(" * 5000, "200 levels"),
    "divisions": ("#a = affine_map<(d0) -> (d0" + " mod 7 floordiv 2 * 5" * 999, "200 levels"),
    "array": ("#a = " + "[" * 5000, "200 levels"),
    "type": ("!t = " + "memref<" * 5000, "200 levels"),
    "type aliases": (alias_chain("!t0 = i1\n", "!t{new} = memref<!t{old}>\n", 300), "200 levels"),
    "doubling": (alias_chain("#a0 = 1\n", "#a{new} = [#a{old}, #a{old}]\n", 60), "16 MB"),
    "constant": ("#a = " + "9" * 4001, "4,000 digits"),
    "coefficient": ("#a = affine_map<(d0) -> (d0 * " + "9" * 4001, "4,000 digits"),
    "size": ("!t = memref<" + "9" * 4001 + "xf32>", "4,000 digits"),
}


@pytest.mark.parametrize("case", BEYOND_LIMITS)
def test_a_limit_is_named(case):
    text, limit = BEYOND_LIMITS[case]
    assert f"limit of {limit}" in error_of(text).message


def test_nesting_within_the_limit_is_optimised():
    assert optimized(function(GUARD * 195 + "my.op\n" + "}\n" * 195)).count("affine.if") == 1


def test_a_flat_sum_of_10000_terms_is_fine():
    guard = GUARD.replace("d0 >=", " + ".join(["d0"] * 10_000) + " >=")
    assert optimized(function(f"{GUARD}{guard}my.op\n}}\n}}")).count("affine.if") == 1


@pytest.mark.parametrize("text", ["", "\n", "\ufeff", "// only this", "// -----\n// -----\n"])
def test_files_without_ops_come_back(text):
    assert optimized(text) == text


def mutated(tokens, generator):
    place, other = generator.randrange(len(tokens)), generator.choice([*tokens, "²", "\0"])
    head, tail = "".join(tokens[:place]), "".join(tokens[place + 1 :])
    return generator.choice([head, head + tail, head + other + tail])


def test_damaged_text_gives_a_result_or_a_placed_error():
    tokens = re.findall(r"[%#^@!]?[\w.]+\s*|\S\s*", EVERY_OP)
    generator, overshoots = random.Random(0), []
    for _ in range(300):
        text = mutated(tokens, generator)
        try:
            module = polyir.parse(text)
        except ParseError as error:
            overshoots.append(error.line > text.count("\n") + 1)
        else:
            assert str(module) == text
            optimized(text)
    assert 150 < len(overshoots) < 300
    assert not any(overshoots)
