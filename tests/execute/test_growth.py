"""The work of each command grows in step with its input. Calls are counted, and never seconds."""

import cProfile
import json
import math
import pstats
import random
import struct
import tracemalloc

import numpy as np
import pytest
import slow_shapes

import polyir
from polyir.affine.solve import presolver
from polyir.codegen.numbers import DOUBLE, SINGLE, Number, literal, literal_codes
from polyir.ir.attributes import Attribute
from polyir.ir.literals import bits_of_all, from_bits, spelled_numbers, to_bits
from polyir.support.errors import LimitError, UndecidedError
from support.running import cli, optimized

only_interpreted = pytest.mark.skipif(
    not presolver.__file__.endswith(".py"), reason="the calls of compiled code cannot be counted"
)
COMMANDS = {
    "check": polyir.check,
    "check by running": lambda first, second: polyir.check(first, second, prove=False, trials=2),
    "prove": polyir.prove,
    "equiv": lambda first, _: polyir.equivalent(first, first.clone()),
    "dedup": lambda first, _: polyir.optimize(first, "dedup-functions"),
    "emit": lambda first, _: polyir.hls.emit(first),
    "estimate": lambda first, _: polyir.estimate(first),
    "run": lambda first, _: polyir.run(first, "f", np.ones(8, np.float32), 1.0),
}


def text_of(shape, size):
    return slow_shapes.SHAPES[shape][0](size)


def calls_of(command, shape, size):
    text = text_of(shape, size)
    modules = polyir.parse(text), polyir.parse(optimized(text))
    with cProfile.Profile() as profile:
        COMMANDS[command](*modules)
    return pstats.Stats(profile).total_calls


@only_interpreted
@pytest.mark.parametrize(
    ("command", "shape", "size"),
    [
        ("check", "chunks", 20),
        ("check", "calls", 30),
        ("check by running", "chunks", 20),
        ("check by running", "calls", 30),
        ("prove", "chunks", 20),
        ("equiv", "nestedmod", 5),
        ("dedup", "nestedmod", 5),
        ("run", "nestedmod", 25),
        ("emit", "arrays", 30),
        ("emit", "calls", 100),
        ("emit", "elseif", 40),
        ("estimate", "shuffle", 12),
    ],
)
def test_four_times_the_input_takes_about_four_times_the_calls(command, shape, size):
    calls_of(command, shape, 2)  # This does the imports.
    assert calls_of(command, shape, 4 * size) < 5 * calls_of(command, shape, size)


@only_interpreted
def test_the_cases_of_nested_tiles_do_not_multiply_in_an_estimate():
    calls_of("estimate", "tiledmin", 1)
    assert calls_of("estimate", "tiledmin", 8) < 4 * calls_of("estimate", "tiledmin", 4)


@only_interpreted
@pytest.mark.parametrize("shape", ["hexw", "decw"])
@pytest.mark.parametrize(("command", "most"), [("emit", 20), ("equiv", 10), ("check", 5)])
def test_a_weight_takes_few_calls(command, most, shape):
    calls_of(command, shape, 2000)
    assert calls_of(command, shape, 4000) - calls_of(command, shape, 2000) < most * 2000


def test_the_key_of_a_long_string_takes_little_memory():
    attribute = Attribute(f'dense<"0x{"AB" * 100_000}">')
    tracemalloc.start()
    try:
        attribute.key()
        assert tracemalloc.get_traced_memory()[1] < 5 * len(attribute.text)
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("shape", ["elseif", "hexw", "nestedmod", "shuffle", "calls"])
def test_what_the_default_passes_do_is_proved_without_isl(shape, monkeypatch):
    monkeypatch.delattr("polyir.polyhedral.modules.SentModules.run")
    text = text_of(shape, 30)
    assert polyir.prove(text, optimized(text, timeout=0.2)).verdict == "proved"


def drawn_bits(width, count):
    rng = random.Random(width)
    edges = [(e << width - 12) + step for e in range(0, 4096, 8) for step in (-1, 0, 1)]
    return [bits % (1 << width) for bits in edges] + [rng.getrandbits(width) for _ in range(count)]


@pytest.mark.parametrize(
    "number", [SINGLE, DOUBLE, Number(16, is_float=True), Number(16), Number(32, True), Number(24)]
)
def test_tables_are_read_and_written_as_their_numbers_are_alone(number):
    type_, bits = number.ir_type(), drawn_bits(number.width, 2000)
    data = b"".join([each.to_bytes(number.width // 8, "little") for each in bits])
    values = spelled_numbers(Attribute(f'dense<"0x{data.hex()}">'), type_, len(bits))
    assert [to_bits(each, type_) for each in values] == bits == bits_of_all(values, type_)
    plain = [each for each in values if each == each]
    assert bits_of_all(plain, type_) == [to_bits(each, type_) for each in plain]
    if number.is_float:
        short = [from_bits(to_bits(k / 64, type_), type_) for k in range(-300, 300)]
        # The shortest digits of this one lie right beside a tie.
        tied = struct.unpack("f", struct.pack("f", 7.038531e-26)) if number == SINGLE else ()
        values += [*short, *tied]
        finite = [each for each in values if math.isfinite(each)]
        listed = Attribute(f"dense<[{', '.join([f'{each:.17e}' for each in finite])}]>")
        assert bits_of_all(spelled_numbers(listed, type_, len(finite)), type_) == [
            to_bits(each, type_) for each in finite
        ]
    assert literal_codes(values, number) == [literal(each, number).code for each in values]


def test_a_long_chain_of_calls_runs_and_has_an_estimate():
    module, array = polyir.parse(text_of("calls", 400)), np.zeros(8, np.float32)
    polyir.run(module, "f", array, 2.0, engine="interpreter")
    assert array.tolist() == [2] * 8
    assert polyir.estimate(module).cycles > 0


def test_a_chain_of_calls_beyond_the_stack_is_refused():
    with pytest.raises(LimitError, match="nest too deeply"):
        polyir.estimate(text_of("calls", 3000))


def test_an_estimate_ends_at_its_timeout():
    text = text_of("tiledmin", 3)
    with pytest.raises(UndecidedError):
        polyir.estimate(text, timeout=1e-9)
    done = cli("estimate", "-", "--timeout", "1e-9", stdin=text)
    assert (done.returncode, done.stdout.split()[0]) == (3, "unknown")
    done = cli("estimate", "-", "--timeout", "1e-9", "--json", stdin=text)
    assert (done.returncode, json.loads(done.stdout)["verdict"]) == (3, "unknown")


def test_deep_sets_that_are_spelled_otherwise_go_to_the_solver_until_its_timeout(tmp_path):
    text = text_of("nestedmod", 5)
    texts = text, text.replace(" - 5 >= 0", " - 5 >= 0, d0 mod 2 >= 0")
    modules = [polyir.parse(each) for each in texts]
    assert polyir.equivalent(*modules).verdict == "equivalent"
    paths = [tmp_path / "a.mlir", tmp_path / "b.mlir"]
    paths[0].write_text(text_of("nestedmod", 12))
    paths[1].write_text(text_of("nestedmod", 13))
    done = cli("equiv", *paths, "--timeout", "0.001")
    assert (done.returncode, done.stdout.split()[0]) == (3, "unknown")
