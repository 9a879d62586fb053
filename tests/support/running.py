"""Running polyir, through its API and as a command."""

import subprocess
import sys
from functools import partial
from pathlib import Path
from textwrap import dedent

import polyir
from polyir.ir.verify import verify_tree

ROOT = Path(__file__).parents[2]
CASES = ROOT / "tests" / "cases"
# With -P the installed package runs, even from inside the checkout.
POLYIR = [sys.executable, "-P", "-m", "polyir"]
# Proofs share analyses with the passes, so only running is an independent judge of a rewrite.
check_by_running = partial(polyir.check, prove=False)


def cli(*arguments, stdin="", **options):
    command = [*POLYIR, *map(str, arguments)]
    text = isinstance(stdin, str)
    return subprocess.run(command, input=stdin, capture_output=True, text=text, **options)


def optimized(text, passes=None, **options):
    """The text after the passes, verified in memory and by reading it back."""
    module = polyir.parse(text)
    polyir.optimize(module, passes, **options)
    verify_tree(module._root)
    output = str(module)
    polyir.parse(output)
    return output


def remarks(text, passes=None, **options):
    report = polyir.optimize(polyir.parse(text), passes, explain=True, **options)
    return [remark.message for remark in report.remarks]


def mlir(text):
    """An indented triple-quoted string as a file."""
    return dedent(text).lstrip("\n")


def source_files(pattern="*.py"):
    """Each once: `polyir/affine` and `polyir/simplify` are links to the folders at the top."""
    tops = [ROOT / name for name in ("affine", "simplify", "polyir")]
    return sorted({path.resolve() for top in tops for path in top.rglob(pattern)})
