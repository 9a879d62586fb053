"""The registry of every known op."""

from __future__ import annotations

from collections.abc import Iterator
from importlib import import_module
from typing import Final

from polyir.ir.core import OpDefinition
from polyir.ir.registry import Registry

# For each prefix of an op's name, these modules hold the records. Each is imported when a file
# first uses its prefix, which keeps the start of a command short.
DIALECTS: Final = {
    "affine": "affine.ops",
    "allo": "hcl.ops hcl.handles streams.allo",
    "arith": "arith.ops",
    "builtin": "builtin func.ops",
    "cc": "cc.ops",
    "cf": "cf",
    "complex": "complex",
    "dataflow": "streams.stream_hls",
    "fir": "fir",
    "flow": "flow",
    "func": "func.ops",
    "hcl": "hcl.ops hcl.handles streams.allo",
    "hlfir": "hlfir",
    "hls": "hls.ops hls.primitives",
    "index": "index",
    "linalg": "linalg",
    "llvm": "llvm.numbers llvm.strings",
    "loop": "scf.ops",
    "math": "math",
    "memref": "memref.ops",
    "scf": "scf.ops",
    "std": "builtin func.ops arith.ops memref.ops cf math tensor",
    "tensor": "tensor",
    "ub": "ub",
    "vector": "memref.ops vector.ops",
}


def _records(prefix: str) -> Iterator[list[OpDefinition]]:
    for module in DIALECTS.get(prefix, "").split():
        yield import_module(f"polyir.dialects.{module}").DEFINITIONS


def all_definitions() -> list[OpDefinition]:
    """Return the record of every known op."""
    return list({each: None for prefix in DIALECTS for group in _records(prefix) for each in group})


REGISTRY: Final = Registry(_records)
