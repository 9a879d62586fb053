"""Finds the user's C or C++ compiler."""

from __future__ import annotations

import os
import shlex
import shutil


def find_compiler(variable: str, names: tuple[str, ...]) -> list[str] | None:
    """Return the command in an environment variable such as CC, or else the first name on PATH."""
    try:
        given = shlex.split(os.environ.get(variable, ""))
    except ValueError:  # It has a lone quote, which may be a part of a path.
        given = [os.environ[variable]]
    for name, *options in [given] if given else [[name] for name in names]:
        if path := shutil.which(name):
            return [path, *options]
    return None
