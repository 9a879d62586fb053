"""The examples in the docstrings of the installed package, be it compiled or not."""

import doctest
import importlib
import pkgutil

import pytest

import polyir


def find_doctests():
    """Return the docstrings that have examples. Each may take `import polyir` for granted."""
    walked = [module.name for module in pkgutil.walk_packages(polyir.__path__, "polyir.")]
    # Importing __main__ would run the command; mypyc's shared library is no Python module.
    names = [name for name in walked if not name.endswith((".__main__", "__mypyc"))]
    modules = [polyir, *map(importlib.import_module, names)]
    finder, imported = doctest.DocTestFinder(), {"polyir": polyir}
    found = [test for module in modules for test in finder.find(module, extraglobs=imported)]
    return [test for test in found if test.examples]


DOCTESTS = find_doctests()


def test_the_package_and_its_subpackages_have_examples():
    assert {"polyir", "polyir.affine"} <= {test.name for test in DOCTESTS}


@pytest.mark.parametrize("test", DOCTESTS, ids=lambda test: test.name)
def test_doctest(test):
    report = []
    results = doctest.DocTestRunner(verbose=False).run(test, out=report.append)
    assert not results.failed, "".join(report)
