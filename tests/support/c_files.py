"""Imports C from text, and runs it."""

import numpy as np
import pytest

import polyir
from polyir.frontend.c.reading.clang import find_clang
from support.outside import need


def saved(folder, text, name="k.c"):
    if find_clang() is None:
        need("clang")
    (folder / name).write_text(text)
    return folder / name


def imported(folder, text, name="k.c", **options):
    return polyir.load(saved(folder, text, name), **options)


def refusal(folder, text, name="k.c", **options):
    """The line and the message of the error that a file gets."""
    with pytest.raises(polyir.ParseError) as caught:
        imported(folder, text, name, **options)
    assert caught.value.filename.endswith(name)
    return caught.value.line, caught.value.message


def outputs(module, count, *inputs, dtype=np.int64):
    """What `f(inputs..., out)` leaves in its last array."""
    out = np.zeros(count, dtype)
    polyir.run(module, "f", *inputs, out, engine="interpreter")
    return out.tolist()
