"""Completes generated code into a file, with the includes and the helpers that it needs."""

from __future__ import annotations

import re
from importlib.resources import files
from importlib.resources.abc import Traversable

BANNER = "// Written by polyir.\n"
_INCLUDES = {"cassert": r"\bassert\(", "cmath": r"std::(?!p[ru])|INFINITY", "cstdio": r"std::puts"}
_INCLUDES["stdio.h"] = r"(?<!:)\bprintf\("


def source_file(code: str, target_header: Traversable) -> str:
    """Return a file that compiles by itself. `target_header` defines the target's own types."""
    helpers = helpers_for(code)
    if helpers:
        code = "\n".join(["namespace polyir {", *helpers, "}  // namespace polyir\n", code])
    headers = [name for name, pattern in _INCLUDES.items() if re.search(pattern, code)]
    includes = "".join([f"#include <{name}>\n" for name in (*headers, "stdint.h")])
    return "\n".join([BANNER + includes, *needed_parts(target_header, code), code])


def helpers_for(code: str) -> list[str]:
    """Return the helpers that `code` calls."""
    return needed_parts(files("polyir.codegen") / "helpers.h", code)


def needed_parts(header: Traversable, code: str) -> list[str]:
    """Return the parts of a header whose pattern occurs in `code`."""
    return [text for pattern, text in parts_of(header).items() if re.search(pattern, code)]


def parts_of(header: Traversable) -> dict[str, str]:
    """Return the parts of a header, each by what follows its `// part:`."""
    pieces = re.split(r"\n// part: (.*)\n", header.read_text())
    return dict(zip(pieces[1::2], pieces[2::2], strict=True))
