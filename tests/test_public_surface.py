"""Pins what users may rely on: names, signatures, flags and JSON keys.

After adding to it on purpose, run this file as a script. A line may be added, or gain an optional
argument; none may go.
"""

import inspect
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))

from support.running import ROOT
from support.surface import public_objects, surface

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


if __name__ == "__main__":
    PINNED.write_text("\n".join(surface()) + "\n")
