"""Pins what users may rely on: names, signatures, flags and JSON keys.

After adding to it on purpose, run this file as a script. A line may be added, or gain an optional
argument; none may go.
"""

import ast
import importlib
import inspect
import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parent))

from support.running import ROOT
from support.surface import PACKAGES, public_objects, surface

PINNED = ROOT / "tests" / "public_surface.txt"


def test_the_surface_is_the_pinned_one():
    assert surface() == PINNED.read_text().splitlines()


def test_everything_public_has_a_docstring():
    documented = [
        value
        for _, value in public_objects()
        if inspect.isfunction(value) or inspect.isclass(value)
    ]
    assert [value for value in documented if not value.__doc__] == []


@pytest.mark.parametrize("package", PACKAGES)
def test_type_checkers_see_the_names_that_are_imported_lazily(package):
    module = importlib.import_module(package)
    (branch,) = [n for n in ast.parse(inspect.getsource(module)).body if isinstance(n, ast.If)]
    homes = {alias.asname: line.module for line in branch.body for alias in line.names}
    assert sorted(homes) == dir(module)
    for name, home in homes.items():
        assert getattr(module, name) is getattr(importlib.import_module(home), name)


if __name__ == "__main__":
    PINNED.write_text("\n".join(surface()) + "\n")
