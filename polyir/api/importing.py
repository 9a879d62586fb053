"""Turns C into affine MLIR: the front end lowers it simply, and the passes then raise it."""

from __future__ import annotations

from collections.abc import Sequence

from polyir.dialects.reading import verify_in_memory
from polyir.frontend.c.building.pruning import tidy
from polyir.frontend.c.importing import import_file
from polyir.ir.core import Op
from polyir.ir.source import Source
from polyir.ir.symbols import defined_functions
from polyir.simplify.options import Options
from polyir.simplify.pipeline import run_passes
from polyir.support.errors import InternalError, ParseError
from polyir.support.runtime import bulk_work


def affine_root(
    source: Source, top: str | None, include: Sequence[str], define: Sequence[str]
) -> Op:
    """Return the root of the module for a file of C or C++."""
    root, has_divisions = import_file(source, top, include, define)
    with bulk_work():
        run_passes(root, ["raise-affine"], Options())
        if has_divisions:
            run_passes(root, ["simplify-affine"], Options())
        for function in defined_functions(root):
            tidy(function)
        try:
            verify_in_memory(root)
        except ParseError as error:
            raise InternalError(
                f"polyir made invalid MLIR of this, by its own fault: {error}"
            ) from None
    return root
