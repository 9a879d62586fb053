"""Runs clang on a file: first its preprocessor, and then its parser on what that wrote."""

from __future__ import annotations

import json
import os
import re
import subprocess
import tempfile
import threading
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

from polyir.codegen.source_file import parts_of
from polyir.frontend.c.reading.preprocessed import Preprocessed, source_at
from polyir.ir.source import Source
from polyir.support.children import child_process
from polyir.support.compilers import find_compiler
from polyir.support.errors import ArgumentValueError, PolyirError
from polyir.support.limits import MAX_TEXT_SIZE, TOO_LARGE

Node = dict[str, Any]  # This is a node of clang's syntax tree.

_OLDEST, _NEWEST = 14, 40
_SECONDS = 120
_STOPPED = f"it crashed, or took over {_SECONDS} s"
_MAX_TREE_BYTES = 1 << 30
_HOW_TO_INSTALL = (
    f"reading C and C++ needs clang {_OLDEST} or later on PATH, or named by POLYIR_CLANG; install"
    " it with 'apt install clang', 'conda install -c conda-forge clang' or 'xcode-select --install'"
)
# Vitis synthesises for 64-bit Linux, whatever the machine that reads the file.
_FLAGS = ("--target=x86_64-linux-gnu", "-w", "-fno-caret-diagnostics", "-fno-color-diagnostics")
_LANGUAGES = {
    True: ("c", "cpp-output", "-std=gnu17"),
    False: ("c++", "c++-cpp-output", "-std=gnu++17", "-Wno-register", "-Wno-c++11-narrowing"),
}
_DIAGNOSTIC = re.compile(r"^(.*?):(\d+):(\d+): (?:fatal )?(error|note): (.*)", re.MULTILINE)


class Complaint(NamedTuple):
    """An error of clang's, at an offset in the preprocessed text."""

    offset: int
    message: str


class ClangTree(NamedTuple):
    """A file's preprocessed text, its syntax tree, and the errors that clang found in it."""

    text: Preprocessed
    root: Node
    complaints: list[Complaint]


def find_clang() -> list[str] | None:
    """Return the command that runs clang, if there is one."""
    names = ("clang", *[f"clang-{version}" for version in range(_NEWEST, _OLDEST - 1, -1)])
    return find_compiler("POLYIR_CLANG", names)


def require_clang() -> list[str]:
    """Return what `find_clang` does, or raise PolyirError, which says how to install it."""
    clang = find_clang()
    if clang is None:
        raise PolyirError(_HOW_TO_INSTALL)
    return clang


def parse_file(source: Source, include: Sequence[str], define: Sequence[str]) -> ClangTree:
    """Preprocess and parse a file, with polyir's own headers in the place of the system's."""
    clang = require_clang()
    for macro in define:
        if not re.fullmatch(r"[A-Za-z_]\w*(\([\w, ]*\))?(=.*)?", macro):
            raise ArgumentValueError(f"'{macro}' defines no macro; write NAME or NAME=VALUE")
    for folder in [each for each in include if not os.path.isdir(each)]:
        raise ArgumentValueError(f"cannot include from {folder}: there is no such folder")
    language, preprocessed, *standard = _LANGUAGES[source.filename.endswith(".c")]
    with tempfile.TemporaryDirectory(prefix="polyir-") as scratch:
        # The file is copied, as it may have been a pipe. Its neighbours are still found.
        library, copy = Path(scratch, "library"), Path(scratch, "main", "design")
        _write_library(library)
        copy.parent.mkdir()
        copy.write_bytes(source.text.encode(errors="surrogateescape"))
        command = [*clang, *_FLAGS, *standard]
        options = ["-E", "-dD", "-nostdinc", "-D__SYNTHESIS__", f"-I{library}"]
        # A project may keep a copy of Xilinx's headers beside its files. Ours stand for those too.
        options += ["-iquote", str(library / "quoted")]
        options += ["-iquote", os.path.dirname(source.filename) or "."]
        options += [word for each in include for word in ("-I", each)]
        options += ["-D" + each for each in define]
        output, said = _run([*command, *options, "-x", language, str(copy)], scratch, MAX_TEXT_SIZE)
        _refuse_errors(said, {str(copy): source})
        text = Preprocessed(output.decode("latin-1"), {str(copy): source}, str(library))
        if int(text.macros.get("__clang_major__", "0")) < _OLDEST:
            raise PolyirError(_HOW_TO_INSTALL)
        copy.write_bytes(text.text.encode("latin-1"))
        options = ["-fsyntax-only", "-ferror-limit=0", "-fno-spell-checking"]
        options += ["-Xclang", "-ast-dump=json", "-x", preprocessed, str(copy)]
        output, said = _run([*command, *options], scratch, _MAX_TREE_BYTES)
    complaints = _complaints(said, text)
    try:
        return ClangTree(text, json.loads(output.decode(errors="replace")), complaints)
    except ValueError:
        for offset, message in complaints:
            raise text.locate(offset).error(message) from None
        raise PolyirError(f"clang failed on {source.filename}: {said[:200]}") from None


def _write_library(folder: Path) -> None:
    (folder / "sys").mkdir(parents=True)
    (folder / "quoted").mkdir()
    for header in ("standard.h", "vitis.h"):
        for names, text in parts_of(files("polyir.frontend.c.reading") / header).items():
            first, *others = names.split()
            (folder / first).write_text("#pragma once\n" + text)
            for name in others:
                (folder / name).write_text(f"#include <{first}>\n")
            for name in names.split() if header == "vitis.h" else ():
                (folder / "quoted" / name).write_text(f"#include <{first}>\n")


def _run(command: list[str], scratch: str, most_bytes: int) -> tuple[bytes, str]:
    """Return what clang wrote, and what it said. It is stopped if it writes or takes too much."""
    with open(os.path.join(scratch, "said"), "w+b") as said:
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": said}
        try:
            with child_process(tuple(command), **streams) as process:
                assert process.stdout is not None
                alarm = threading.Timer(_SECONDS, process.kill)
                alarm.daemon = True
                alarm.start()
                output = process.stdout.read(most_bytes)
                alarm.cancel()
                if len(output) == most_bytes:
                    raise PolyirError(f"after preprocessing and parsing, the {TOO_LARGE}")
                status = process.wait()
        except OSError as error:
            raise PolyirError(f"cannot run {command[0]}: {error.strerror}") from None
        said.seek(0)
        message = os.fsdecode(said.read())
    if status and not _DIAGNOSTIC.search(message):
        raise PolyirError(f"{command[0]} failed: {message.strip()[:200] or _STOPPED}")
    return output, message


def _refuse_errors(said: str, sources: dict[str, Source]) -> None:
    """Raise the preprocessor's first error."""
    for path, line, column, kind, message in _DIAGNOSTIC.findall(said):
        if kind == "error":
            if message.endswith("file not found"):
                message += "; polyir has no such header of its own, so name its folder with -I"
            raise source_at(sources, path, int(line), int(column) - 1).error(message)


def _complaints(said: str, text: Preprocessed) -> list[Complaint]:
    """An error in a template of the library is placed where the user's code asks for it."""
    found: list[Complaint] = []
    for _, line, column, kind, message in _DIAGNOSTIC.findall(said):
        offset = text.offset_of(int(line), int(column))
        if kind == "error":
            found.append(Complaint(offset, message))
        elif found and text.is_library(found[-1].offset):
            found[-1] = found[-1]._replace(offset=offset)
    return found
