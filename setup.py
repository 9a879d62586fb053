"""Finds the packages, and compiles the hot modules with mypyc. pyproject.toml has the rest."""

import gc
import os
import re
import shlex
import subprocess
import sys
import sysconfig
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from setuptools import find_packages, setup
from setuptools.command.build_ext import build_ext

# The compiled modules, by folder, under the level at which their C is optimised. O2 takes nearly
# twice as long as O1, and both add to an install, so a profile must justify each entry.
# Errors and public classes are never compiled.
COMPILED = {
    "O2": """
        affine: conditions expr intervals quantifiers simplification spaces
        affine/algebra: coalescing conjunctions matching members optima questions relations
        affine/isl: text
        affine/notation: arithmetic_reader formula_reader isl_reader lexer mlir reading
        affine/solve: box elimination presolver rows solver trail
        analysis/loops: idle
        analysis/memory: accesses aliasing conflicts footprints
        analysis/values: affine_rules control_flow corners facts integer_model loop_view
          to_affine_map variables
        dialects/affine: build loops ops
        dialects/hcl: marks
        dialects/memref: ops
        dialects/syntax: forms structured subscripts
        ir: attributes core dominance nesting registry source symbols syntax traits types verify
        ir/editing: applications builder cloning rewriter
        simplify: context
        simplify/fold: cells forwarding regions rewrite single_trips values
        simplify/merge_if: guard_classes reordering rewrite
        simplify/simplify_affine: linear rewrite
        simplify/simplify_if: respelling rewrite
        simplify/slp: block rewrite
        support: limits names scanner
        text: aliases attribute_reader collisions lexical line_templates printer reader scope
        transform: signs symbol_roles validity
    """,
    "O1": """
        affine/count: inequalities polynomial
        affine/isl: algebra
        affine: matrices
        affine/notation: extrema
        affine/solve: extent
        analysis: callers
        analysis/loops: nest pairs plain_bounds poison ranges sieve
        analysis/memory: sizes
        analysis/values: arith_adapter division_adapter
        compare/structure: adapter classes outline_text outlines
        dialects/arith: ops
        dialects: effects
        dialects/func: ops
        dialects/syntax: clauses
        ir/editing: comments
        ir: resources version
        simplify: dedup_functions pipeline
        simplify/simplify_affine: maps terms
        simplify/split_loops: plans proposals rewrite
        text: layouts opaque_ops
        transform: dissolving editor splitting
    """,
}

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
# Each unit of C pays for the headers once, and the compiler slows down on much larger ones.
UNIT_BYTES = 1_500_000
# A module's top level is a sixth of its C, and runs once.
TOP_LEVEL = re.compile(r"^(?=char CPyDef_\w+___top_level__\(void\) \{)", re.MULTILINE)
UNOPTIMISED = '#ifndef __clang__\n__attribute__((optimize("O0")))\n#endif\n'


def modules_at(level: str) -> list[str]:
    """Return the paths of the modules at one level, without their ending."""
    found, folder = [], ""
    for word in COMPILED[level].split():
        if word.endswith(":"):
            folder = word[:-1]
        else:
            found.append(f"polyir/{folder}/{word}")
    return found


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
    sources = [f"{module}.py" for level in COMPILED for module in modules_at(level)]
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
    gc.freeze()  # Otherwise, collecting what mypyc leaves takes seconds.
    return [library, *shims]


def gathered(sources: list[str]) -> list[str]:
    """Return fewer and larger files of C in place of mypyc's. Their names start with a level."""
    units: list[tuple[str, str]] = []
    for level in COMPILED:
        for module in modules_at(level):
            if not units or units[-1][0] != level or len(units[-1][1]) > UNIT_BYTES:
                units.append((level, ""))
            text = Path(f"build/__native_{module.replace('/', '___')}.c").read_text("utf-8")
            units[-1] = (level, units[-1][1] + TOP_LEVEL.sub(lambda _: UNOPTIMISED, text))
    tables = [path for path in sources if Path(path).name.startswith("__native__")]
    runtime = [path for path in sources if not Path(path).name.startswith("__native_")]
    units.insert(0, ("O2", "".join(f'#include "{Path(path).name}"\n' for path in runtime)))
    units.append(("O1", "".join(f'#include "{Path(path).name}"\n' for path in tables)))
    paths = [f"build/{level}_{number}.c" for number, (level, _) in enumerate(units)]
    for path, (_, text) in zip(paths, units, strict=True):
        Path(path).write_text(text, "utf-8")
    return paths


class ParallelBuild(build_ext):
    """Compiles on every core. Alone, setuptools would give all files of one library to one."""

    def build_extensions(self) -> None:
        compile_in_turn, self.parallel = self.compiler.compile, os.cpu_count() or 1
        self.precompile_header()

        def compile_one(path: str, extra_postargs: list[str], **options: object) -> str:
            level = Path(path).name.partition("_")[0]
            flags = (
                [*extra_postargs, f"-{level}", "-w", "-pipe"]
                if level in COMPILED
                else extra_postargs
            )
            return compile_in_turn([path], extra_postargs=flags, **options)[0]

        with ThreadPoolExecutor(self.parallel) as pool:

            def compile_at_once(sources: list[str], **options: object) -> list[str]:
                jobs = [pool.submit(compile_one, path, **options) for path in sources]
                return [job.result() for job in jobs]

            self.compiler.compile = compile_at_once
            super().build_extensions()

    def precompile_header(self) -> None:
        """Each module has a shim of a few lines, most of whose cost is to read Python.h.

        gcc takes this file in its place. Any other compiler, or a failure here, goes without.
        """
        shims, folder = self.extensions[1:], Path(self.build_temp, "headers")
        folder.mkdir(parents=True, exist_ok=True)
        header = Path(sysconfig.get_path("include"), "Python.h")
        flags = [*self.compiler.compiler_so, *shims[0].extra_compile_args, "-x", "c-header"]
        subprocess.run([*flags, header, "-o", folder / "Python.h.gch"], capture_output=True)
        for shim in shims:
            shim.include_dirs = [str(folder), *shim.include_dirs]


setup(packages=packages(), ext_modules=extensions(), cmdclass={"build_ext": ParallelBuild})
