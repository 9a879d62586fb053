"""Holds the source to the rules of docs/architecture.md that no linter knows."""

import ast
import re
from collections import Counter

import pytest

from polyir.dialects.registry import DIALECTS, _records, all_definitions
from polyir.ir.registry import Registry
from support.running import ROOT, source_files

TREES = {path.relative_to(ROOT).as_posix(): ast.parse(path.read_text()) for path in source_files()}
GENERIC = (
    "simplify/",
    "polyir/analysis/",
    "polyir/transform/",
    "polyir/compare/",
    "polyir/hls/schedules",
    "polyir/hls/steps/",
)
OP_NAME = re.compile(rf"(?:{'|'.join(DIALECTS)})\.[\w.]*")
CORE_RECORDS = {"UNKNOWN_OP", "ALIAS", "METADATA", "FILE"}


def is_name_of_op(node):
    """`op.definition.name`, or the `name` of something that is called an op."""
    if not (isinstance(node, ast.Attribute) and node.attr == "name"):
        return False
    owner = ast.unparse(node.value).rpartition(".")[2]
    return owner in ("definition", "op", "user", "owner", "guard", "call", "store", "load")


def is_record(node):
    name = ast.unparse(node).rpartition(".")[2]
    return name.isupper() and name not in CORE_RECORDS


def compares_name_or_record(node):
    sides = [node.left, *node.comparators]
    parts = [part for side in sides for part in getattr(side, "elts", [side])]
    if any(map(is_name_of_op, sides)):
        return any(isinstance(part, ast.Constant) or is_record(part) for part in parts)
    has_definition = any(ast.unparse(side).endswith("definition") for side in sides)
    return has_definition and any(map(is_record, parts))


def name_tests(tree):
    """Yield each place that spells an op's name, takes one apart, or compares with a record."""
    for node in ast.walk(tree):
        spells = isinstance(node, ast.Constant) and OP_NAME.fullmatch(str(node.value))
        dissects = isinstance(node, ast.Attribute) and is_name_of_op(node.value)
        if spells or dissects or (isinstance(node, ast.Compare) and compares_name_or_record(node)):
            yield node


def test_only_dialect_adapters_test_the_names_of_ops():
    generic = [path for path in TREES if path.startswith(GENERIC)]
    assert len(generic) > 50
    found = [
        f"{path}:{node.lineno}: {ast.unparse(node)}"
        for path in generic
        if not path.endswith("adapter.py")
        for node in name_tests(TREES[path])
    ]
    assert found == []


@pytest.mark.parametrize(
    ("code", "is_flagged"),
    [
        ('op.name == "affine.for"', True),
        ('LOADS = ("memref.load",)', True),
        ('op.name == "return"', True),
        ("op.definition.name in LOADS", True),
        ('user.name.endswith(".load")', True),
        ("op.definition is AFFINE_FOR", True),
        ("op.definition in (fir.FIR_STORE, other)", True),
        ("op.has(LOAD)", False),
        ("op.definition is UNKNOWN_OP", False),
        ("first.definition is second.definition", False),
        ('f"the {op.name} stays"', False),
    ],
)
def test_the_search_for_name_tests_finds_them(code, is_flagged):
    assert any(name_tests(ast.parse(code))) == is_flagged


def test_no_folder_has_over_twenty_source_files():
    sizes = Counter(path.parent for path in [*source_files(), *source_files("*.h")])
    assert {folder: size for folder, size in sizes.items() if size > 20} == {}


def test_no_class_name_has_two_meanings():
    classes = [n for tree in TREES.values() for n in ast.walk(tree) if isinstance(n, ast.ClassDef)]
    names = Counter(node.name.lstrip("_") for node in classes)
    assert [name for name, count in names.items() if count > 1] == []


def test_modules_and_their_public_names_have_docstrings():
    missing = [
        f"{path}: {getattr(node, 'name', '')}"
        for path, tree in TREES.items()
        for node in [tree, *tree.body]
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef)
        if not getattr(node, "name", "").startswith("_") and not ast.get_docstring(node)
    ]
    assert missing == []


def test_only_the_rewriter_changes_ops_that_stand_in_a_module():
    """Analyses, rewrites and passes never assign to the parts of an op."""
    parts = {"operands", "attributes", "results", "regions", "successors", "erased", "changed"}
    found = [
        f"{path}:{node.lineno}"
        for path in TREES
        if path.startswith(GENERIC)
        for node in ast.walk(TREES[path])
        if isinstance(node, ast.Attribute)
        and isinstance(node.ctx, ast.Store)
        and node.attr in parts
        if ast.unparse(node.value) not in ("self", "roles", "bundle")
    ]
    assert found == []


def test_each_name_of_an_op_leads_to_the_module_that_has_its_record():
    for record in all_definitions():
        for name in (record.name, *record.old_names):
            assert Registry(_records).find(name) is record, name
