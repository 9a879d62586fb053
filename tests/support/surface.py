"""The public surface as lines of text: names, signatures, flags and JSON keys."""

import importlib
import inspect
import json
from functools import cache, cached_property

from polyir.cli.usage import COMMANDS, command_parser
from support.running import ROOT, cli

PACKAGES = ("polyir", "polyir.affine", "polyir.hls", "polyir.testing")
BLUR = ROOT / "examples" / "blur.mlir"
REPORTS = (
    ("opt", BLUR, "--explain", "--check"),
    (
        "analyze",
        ROOT / "tests/cases/simplify-if/if_triangular_tautology.mlir",
        "--details",
        "--unroll",
        4,
    ),
    ("analyze", ROOT / "tests/cases/dedup-functions/equiv_commuted_in_region.mlir", "--details"),
    ("check", BLUR, BLUR),
    ("equiv", BLUR, ROOT / "tests/cases/merge-if/if_merge_else.mlir"),
    ("empty", "i > 0"),
    ("count", "i > 0"),
    ("fuzz", "--programs", 2),
)
_NAMED_BY_THE_USER = (
    "witness",
    "witnesses",
    "source",
    "sink",
    "unroll",
    "iteration",
    "rewrites",
    "changed_by",
)


def public_objects():
    for package in PACKAGES:
        module = importlib.import_module(package)
        yield from ((f"{package}.{name}", getattr(module, name)) for name in module.__all__)


def parameters(function):
    signature = inspect.signature(function)
    bare = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    return signature.replace(parameters=bare, return_annotation=signature.empty)


def _is_ours(class_):
    return class_.__module__.startswith("polyir")


def python_lines():
    for name, value in public_objects():
        yield f"{name}{parameters(value)}" if inspect.isfunction(value) else name
        if inspect.isclass(value):
            yield from (f"{name}.{field}" for field in getattr(value, "_fields", ()))
            for member in {name for base in value.__mro__ if _is_ours(base) for name in vars(base)}:
                found = getattr(value, member)
                if not member.startswith("_") and inspect.isfunction(found):
                    yield f"{name}.{member}{parameters(found)}"
                elif not member.startswith("_") and isinstance(found, property | cached_property):
                    yield f"{name}.{member}"


def flag_lines():
    for name in COMMANDS:
        parser = command_parser(name)
        yield from (
            f"{name} {flag}" for action in parser._actions[1:] for flag in action.option_strings
        )


def keys(value, path):
    if isinstance(value, list):
        yield from (key for item in value for key in keys(item, path))
    elif isinstance(value, dict) and not path.endswith(_NAMED_BY_THE_USER):
        for key, item in value.items():
            yield f"{path} {key}"
            yield from keys(item, f"{path} {key}")


def json_lines():
    for command, *arguments in REPORTS:
        done = cli(command, *arguments, "--json")
        yield from keys(
            json.loads(done.stderr if command == "opt" else done.stdout), f"{command} --json:"
        )


@cache
def surface():
    return sorted({*python_lines(), *flag_lines(), *json_lines()})
