"""What each release offered still works. The files beside this one never change."""

import ast
import pickle
from pathlib import Path

import pytest

import polyir
from support.surface import surface

HERE = Path(__file__).parent
RELEASES = ["adab055"]


def parameters(line):
    """Return a signature's positional names, keyword names, defaults and variadic parameters."""
    found = ast.parse(f"def f{line[line.index('(') :]}: pass").body[0].args
    positional = [each.arg for each in found.posonlyargs + found.args]
    keywords = {each.arg for each in found.args + found.kwonlyargs}
    pairs = [
        *zip(reversed(positional), reversed(found.defaults), strict=False),
        *zip([each.arg for each in found.kwonlyargs], found.kw_defaults, strict=True),
    ]
    defaults = {name: ast.unparse(value) for name, value in pairs if value is not None}
    variadic = {kind for kind in ("vararg", "kwarg") if getattr(found, kind)}
    return positional, keywords, defaults, variadic


def still_holds(old, new):
    """Return whether every call that fits the line `old` means the same under `new`."""
    if "(" not in old or "(" not in new:
        return "(" not in old
    positional, keywords, defaults, variadic = parameters(old)
    new_positional, new_keywords, new_defaults, new_variadic = parameters(new)
    added = {*new_positional, *new_keywords} - {*positional, *keywords}
    kept = new_positional if "vararg" in variadic else new_positional[: len(positional)]
    return (
        kept == positional
        and keywords <= new_keywords
        and defaults.items() <= new_defaults.items()
        and variadic <= new_variadic
        and added <= new_defaults.keys()
    )


@pytest.mark.parametrize(
    ("new", "holds"),
    [
        ("f(a, b=1, *, c=2)", True),
        ("f(a, b=1, d=0, *, e=0, c=2)", True),
        ("f(a, d=0, b=1, *, c=2)", False),
        ("f(a, b=1, *, c=2, d)", False),
        ("f(a, /, b=1, *, c=2)", False),
        ("f(a, b=3, *, c=2)", False),
        ("f(a, b=1)", False),
        ("f", False),
    ],
)
def test_a_signature_may_only_gain_optional_arguments(new, holds):
    assert still_holds("f(a, b=1, *, c=2)", new) == holds


@pytest.mark.parametrize("release", RELEASES)
def test_the_surface_still_holds(release):
    today = {line.partition("(")[0]: line for line in surface()}
    broken = []
    for line in (HERE / f"{release}.surface.txt").read_text().splitlines():
        name = line.partition("(")[0]
        if name not in today or not still_holds(line, today[name]):
            broken.append(line)
    assert broken == []


@pytest.mark.parametrize("release", RELEASES)
def test_the_pickle_still_loads(release):
    pairs = pickle.loads((HERE / f"{release}.pickle").read_bytes())
    assert [str(value) for _, value in pairs] == [text for text, _ in pairs]
    (module,) = [value for _, value in pairs if isinstance(value, polyir.Module)]
    copy = module.clone()
    polyir.optimize(copy, "all")
    assert str(copy) == str(module)
    assert polyir.run(module, "f", 7) == polyir.run(copy, "f", 7) == 7
