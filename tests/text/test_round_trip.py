"""Untouched text comes back byte for byte, and text printed anew means the same."""

import re
import subprocess
from pathlib import Path

import pytest

import polyir
from support.outside import corpus, corpus_text, mlir_opt, need, shared

EVERY_OP = Path(__file__).with_name("every_op.mlir").read_text()
STYLES = {
    "custom": [],
    "generic": ["--mlir-print-op-generic"],
    "located": ["--mlir-print-debuginfo"],
}


def assert_returns_unchanged(text):
    """Also when the printer must piece the text together, op by op. Gives the module."""
    module = polyir.parse(text)
    assert str(module) == text
    for op in module._root.walk():
        op.mark_changed()
    assert str(module) == text
    return module


def printed_anew(module):
    for op in module._root.walk():
        if op.definition.print is not None:
            op.rewritten = True
            op.mark_changed()
    return str(module)


def outline(text):
    """All that the reader found out."""
    return [
        (
            (
                op.name,
                op.definition,
                op.generic,
                op.properties,
                repr(op.attributes).replace(" //", ""),
            ),
            op.source.place(op.start),
            [(value.name, value.type.key, value.use_count) for value in op.operands + op.results],
        )
        for op in polyir.parse(text)._root.walk()
    ]


def words_by_line(text):
    """The terms of a subscript's sum may be printed in another order."""
    return [sorted(re.findall(r"[%\w.]+|\S", line)) for line in text.splitlines()]


def readable_corpus():
    """As one file, so that mlir-opt starts once."""
    return "\n// -----\n".join(corpus_text(name) for name in corpus(mlir_opt_reads="yes"))


def test_the_corpus_returns_unchanged_with_few_warnings():
    warned = [name for name in corpus() if assert_returns_unchanged(corpus_text(name)).warnings]
    assert len(warned) <= 3


@pytest.mark.parametrize("folder", ["cudaq", "equivalence", "slp"])
def test_other_projects_files_return_unchanged(folder):
    paths = sorted(shared(folder).iterdir())
    assert paths
    for path in paths:
        assert not assert_returns_unchanged(path.read_text()).warnings, path


def test_flang_output_returns_unchanged(tmp_path):
    need("flang-22")
    paths = sorted(shared("fortran").glob("*.f90"))
    assert paths
    for path in paths:
        command = ["flang-22", "-fc1", "-emit-hlfir", path.resolve(), "-o", "-"]
        text = subprocess.check_output(command, cwd=tmp_path, text=True)
        assert not assert_returns_unchanged(text).warnings, path


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("source", [lambda: EVERY_OP, readable_corpus], ids=["ours", "corpus"])
def test_mlir_opt_output_is_read_and_printed_anew(source, style):
    text = mlir_opt(source(), *STYLES[style])
    module = polyir.parse(text)
    assert not module.warnings
    assert str(module) == text
    assert words_by_line(mlir_opt(printed_anew(module))) == words_by_line(mlir_opt(text))


def test_every_syntax_is_known_and_printed_anew():
    module = assert_returns_unchanged(EVERY_OP)
    carried = {op.name for op in module._root.walk() if op.definition.name == "unknown"}
    assert carried == {"my.op", "my.end"}
    assert mlir_opt(printed_anew(module)) == mlir_opt(EVERY_OP)


def test_old_and_foreign_files_printed_anew_keep_their_ops():
    for name in corpus(mlir_opt_reads="no"):
        module = polyir.parse(corpus_text(name))
        again = polyir.parse(printed_anew(module))
        assert [op.name for op in again._root.walk()] == [op.name for op in module._root.walk()]


@pytest.mark.parametrize("source", [lambda: EVERY_OP, readable_corpus], ids=["ours", "corpus"])
def test_templates_agree_with_the_general_reader(source):
    text = source()
    # A comment at its end keeps a line from becoming a template.
    commented = text.replace("\n", " //\n")
    assert outline(text) == outline(commented)


def test_a_repeated_access_is_checked_against_its_own_array():
    def loading(*types):
        function = "func.func @f{0}(%a: {1}) {{\n%x = affine.load %a[1, 2] : {2}\nreturn\n}}\n"
        return "".join(function.format(k, *pair) for k, pair in enumerate(types))

    first, larger, integers = "memref<4x4xf32>", "memref<8x?xf32>", "memref<4x4xi8>"
    module = polyir.parse(loading((first, first), (larger, larger), (integers, integers)))
    assert [str(op.results[0].type) for op in module.walk("affine.load")] == ["f32", "f32", "i8"]
    with pytest.raises(polyir.ParseError, match="has rank 1"):
        polyir.parse(loading((first, first), ("memref<4xf32>", "memref<4xf32>")))
    with pytest.raises(polyir.ParseError, match="is used as"):
        polyir.parse(loading((first, first), (larger, "memref<9x9xf32>")))
