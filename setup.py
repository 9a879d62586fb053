"""Finds the packages, and compiles the hot modules with mypyc. pyproject.toml has the rest."""

import os
import shlex
import subprocess
import sys
import sysconfig
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from setuptools import find_packages, setup
from setuptools.command.build_ext import build_ext

# Only what a profile shows to be hot: each module adds to the time that an install takes.
# Errors and public classes are never compiled.
COMPILED = [
    "affine/algebra/coalescing.py",
    "affine/algebra/conjunctions.py",
    "affine/algebra/matching.py",
    "affine/algebra/members.py",
    "affine/algebra/optima.py",
    "affine/algebra/questions.py",
    "affine/algebra/relations.py",
    "affine/conditions.py",
    "affine/count/barvinok.py",
    "affine/count/chambers.py",
    "affine/count/cones.py",
    "affine/count/effort.py",
    "affine/count/factoring.py",
    "affine/count/inequalities.py",
    "affine/count/lattices.py",
    "affine/count/polynomial.py",
    "affine/count/regions.py",
    "affine/count/remainders.py",
    "affine/count/summation.py",
    "affine/count/terms.py",
    "affine/expr.py",
    "affine/intervals.py",
    "affine/isl/algebra.py",
    "affine/isl/text.py",
    "affine/matrices.py",
    "affine/notation/arithmetic_reader.py",
    "affine/notation/extrema.py",
    "affine/notation/formula_reader.py",
    "affine/notation/isl_reader.py",
    "affine/notation/lexer.py",
    "affine/notation/mlir.py",
    "affine/notation/reading.py",
    "affine/quantifiers.py",
    "affine/simplification.py",
    "affine/solve/box.py",
    "affine/solve/elimination.py",
    "affine/solve/extent.py",
    "affine/solve/presolver.py",
    "affine/solve/rows.py",
    "affine/solve/solver.py",
    "affine/solve/trail.py",
    "affine/spaces.py",
    "analysis/callers.py",
    "analysis/loops/idle.py",
    "analysis/loops/nest.py",
    "analysis/loops/pairs.py",
    "analysis/loops/plain_bounds.py",
    "analysis/loops/poison.py",
    "analysis/loops/ranges.py",
    "analysis/loops/sieve.py",
    "analysis/memory/accesses.py",
    "analysis/memory/aliasing.py",
    "analysis/memory/conflicts.py",
    "analysis/memory/footprints.py",
    "analysis/memory/sizes.py",
    "analysis/values/affine_rules.py",
    "analysis/values/arith_adapter.py",
    "analysis/values/control_flow.py",
    "analysis/values/corners.py",
    "analysis/values/division_adapter.py",
    "analysis/values/facts.py",
    "analysis/values/integer_model.py",
    "analysis/values/loop_view.py",
    "analysis/values/to_affine_map.py",
    "analysis/values/variables.py",
    "compare/structure/adapter.py",
    "compare/structure/classes.py",
    "compare/structure/outline_text.py",
    "compare/structure/outlines.py",
    "dialects/affine/build.py",
    "dialects/affine/loops.py",
    "dialects/affine/ops.py",
    "dialects/arith/ops.py",
    "dialects/effects.py",
    "dialects/func/ops.py",
    "dialects/hcl/marks.py",
    "dialects/memref/ops.py",
    "dialects/syntax/clauses.py",
    "dialects/syntax/forms.py",
    "dialects/syntax/structured.py",
    "dialects/syntax/subscripts.py",
    "ir/attributes.py",
    "ir/core.py",
    "ir/dominance.py",
    "ir/editing/applications.py",
    "ir/editing/builder.py",
    "ir/editing/cloning.py",
    "ir/editing/comments.py",
    "ir/editing/rewriter.py",
    "ir/nesting.py",
    "ir/registry.py",
    "ir/resources.py",
    "ir/source.py",
    "ir/symbols.py",
    "ir/syntax.py",
    "ir/traits.py",
    "ir/types.py",
    "ir/verify.py",
    "ir/version.py",
    "simplify/context.py",
    "simplify/dedup_functions.py",
    "simplify/fold/cells.py",
    "simplify/fold/dead_stores.py",
    "simplify/fold/forwarding.py",
    "simplify/fold/regions.py",
    "simplify/fold/rewrite.py",
    "simplify/fold/single_trips.py",
    "simplify/fold/values.py",
    "simplify/merge_if/guard_classes.py",
    "simplify/merge_if/reordering.py",
    "simplify/merge_if/rewrite.py",
    "simplify/pipeline.py",
    "simplify/simplify_affine/linear.py",
    "simplify/simplify_affine/maps.py",
    "simplify/simplify_affine/rewrite.py",
    "simplify/simplify_affine/terms.py",
    "simplify/simplify_if/respelling.py",
    "simplify/simplify_if/rewrite.py",
    "simplify/slp/block.py",
    "simplify/slp/rewrite.py",
    "simplify/split_loops/plans.py",
    "simplify/split_loops/proposals.py",
    "simplify/split_loops/rewrite.py",
    "support/limits.py",
    "support/names.py",
    "support/scanner.py",
    "text/aliases.py",
    "text/attribute_reader.py",
    "text/collisions.py",
    "text/layouts.py",
    "text/lexical.py",
    "text/line_templates.py",
    "text/opaque_ops.py",
    "text/printer.py",
    "text/reader.py",
    "text/scope.py",
    "transform/dissolving.py",
    "transform/editor.py",
    "transform/signs.py",
    "transform/splitting.py",
    "transform/symbol_roles.py",
    "transform/validity.py",
]

# These stand at the top of the repository, and install as parts of polyir.
LINKED = ("affine", "simplify")

# mypyc checks the types of all that it follows, and compiled code calls nothing in these.
MYPY_CONFIG = """
[mypy]
follow_imports = silent
[mypy-polyir.api.*,polyir.hls.*,polyir.testing.*,polyir.estimation.*,polyir.execute.*]
follow_imports = skip
[mypy-polyir.compare.check.*,polyir.compare.proof.*,polyir.frontend.*]
follow_imports = skip
[mypy-distributed.*,islpy.*,matplotlib.*,numpy.*,rich.*,sympy.*]
follow_imports = skip
ignore_missing_imports = true
"""
# These take most of the time of `polyir opt`. Optimising the rest so hard would double an install.
HOTTEST = (
    "affine/conditions", "affine/expr", "analysis/values/corners", "analysis/values/facts",
    "analysis/values/integer_model", "ir/core", "ir/editing/cloning", "ir/editing/rewriter",
    "ir/nesting", "ir/verify", "support/scanner", "text/collisions", "text/lexical",
    "text/line_templates", "text/printer", "text/reader", "text/scope",
)  # fmt: skip
# Each unit of C pays for the headers once, and the compiler slows down on much larger ones.
UNIT_BYTES = 1_500_000


def packages() -> list[str]:
    """Find every package, whether or not the links exist: an sdist holds none."""
    found = find_packages(include=["polyir*", *[f"{name}*" for name in LINKED]])
    return sorted({name if name.startswith("polyir") else f"polyir.{name}" for name in found})


def can_compile() -> bool:
    compiler = os.environ.get("CC") or sysconfig.get_config_var("CC") or "cc"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "probe.c").write_text("#include <Python.h>\n")
        command = [*shlex.split(compiler), "-I", sysconfig.get_path("include"), "-c", "probe.c"]
        try:
            return subprocess.run(command, cwd=folder, capture_output=True).returncode == 0
        except OSError:
            return False


def extensions() -> list:
    builds_binaries = {"bdist_wheel", "build", "build_ext", "install"} & set(sys.argv)
    if not builds_binaries or os.environ.get("POLYIR_PURE", "0") not in ("", "0"):
        return []
    if sys.implementation.name != "cpython" or not can_compile():
        print("polyir: no working C compiler, so the package will run interpreted")
        return []
    from mypyc.build import mypycify

    for package in LINKED:  # an sdist holds no links, and mypyc needs them
        if not Path("polyir", package).exists():
            Path("polyir", package).symlink_to(Path("..", package))
    for stale in Path().glob("build/lib*/polyir/**/*.so"):  # it would hide a module's source
        stale.unlink()
    sources = [f"polyir/{path}" for path in COMPILED]
    Path("build").mkdir(exist_ok=True)
    Path("build/mypy.ini").write_text(MYPY_CONFIG)
    library, *shims = mypycify(
        [*sources, "--config-file=build/mypy.ini"],
        opt_level="1",
        debug_level="0",
        multi_file=True,
        group_name="polyir._compiled",
    )
    library.sources = gathered(library.sources)
    library.include_dirs.append("build/polyir")  # The modules share headers that are written here.
    library.extra_compile_args += ["-fno-plt"] if sys.platform == "linux" else []
    # Without this, Ctrl-C during a product of big integers aborts the process.
    library.sources.append("polyir/support/multiply.c")
    library.define_macros.append(("PyNumber_Multiply", "polyir_multiply"))
    return [library, *shims]


def gathered(sources: list[str]) -> list[str]:
    """Return fewer and larger files of C, which include mypyc's file for each module."""
    modules = [Path(path) for path in sources if Path(path).name.startswith("__native_polyir")]
    endings = tuple(f"___{name.replace('/', '___')}.c" for name in HOTTEST)
    hottest = [module for module in modules if module.name.endswith(endings)]
    others = [module for module in modules if module not in hottest]
    runtime = [path for path in sources if Path(path) not in modules]
    return [*units_of(hottest, "hot"), *units_of(others, "unit"), *runtime]


def units_of(modules: list[Path], stem: str) -> list[str]:
    units, size = [""], 0
    for module in modules:
        if size > UNIT_BYTES:
            units, size = [*units, ""], 0
        units[-1] += f'#include "{module.name}"\n'
        size += module.stat().st_size
    paths = [modules[0].with_name(f"{stem}{number}.c") for number in range(len(units))]
    for path, text in zip(paths, units, strict=True):
        path.write_text(text)
    return [str(path) for path in paths]


class ParallelBuild(build_ext):
    """Compiles on every core. Alone, setuptools would give all files of one library to one."""

    def build_extensions(self) -> None:
        compile_in_turn, self.parallel = self.compiler.compile, os.cpu_count() or 1
        with ThreadPoolExecutor(self.parallel) as pool:

            def compile_one(path: str, extra_postargs: list[str], **options: object) -> str:
                harder = ["-O2"] if Path(path).name.startswith("hot") else []
                return compile_in_turn([path], extra_postargs=extra_postargs + harder, **options)[0]

            def compile_at_once(sources: list[str], **options: object) -> list[str]:
                jobs = [pool.submit(compile_one, path, **options) for path in sources]
                return [job.result() for job in jobs]

            self.compiler.compile = compile_at_once
            super().build_extensions()


setup(packages=packages(), ext_modules=extensions(), cmdclass={"build_ext": ParallelBuild})
