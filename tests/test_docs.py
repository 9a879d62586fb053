"""The manual: its examples do what they show, and its links and flags exist.

A `python` block holds its own assertions. A `console` block has commands after `$`, and what they
print, where `...` is any text. A `diff` block starts with a comment that is its command. The
commands in an `sh` block need files that only a reader has, so they are only parsed.
"""

import doctest
import os
import re
import shlex
import subprocess

import pytest

from polyir.cli.main import main
from polyir.cli.usage import COMMANDS, command_parser, parse_arguments
from polyir.frontend.c.reading.clang import find_clang
from polyir.simplify.pipeline import PASSES
from support.outside import need
from support.running import POLYIR, ROOT, check_by_running

PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text()
    for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
}
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
READS_C = re.compile(r"polyir\b.*\.(c|cpp)\b")


def blocks(kind):
    return [code for text in PAGES.values() for each, code in BLOCK.findall(text) if each == kind]


def run_python(code, names, folder):
    """A kernel reads its own source, so each block gets a file."""
    if READS_C.search(code) and find_clang() is None:
        need("clang")
    script = folder / f"block_{len(list(folder.glob('block_*')))}.py"
    script.write_text(code)
    exec(compile(code, str(script), "exec"), names)


def run_console(code):
    session = re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", code, re.MULTILINE)
    assert session
    if READS_C.search(code) and find_clang() is None:
        need("clang")
    need(*{line.split()[0] for line, _ in session} - {"polyir"})
    for line, shown in session:
        command = f'polyir() {{ {shlex.join(POLYIR)} "$@"; }}; {{ {line}\n}} 2>&1'
        printed = subprocess.run(command, shell=True, stdout=subprocess.PIPE, text=True).stdout
        wanted = shown.rstrip().replace("\n...", "...")  # It may stand for no line at all.
        is_shown = doctest.OutputChecker().check_output(wanted, printed.rstrip(), doctest.ELLIPSIS)
        assert is_shown, f"$ {line}\n{printed}"


def is_slow(kind, code):
    return kind == "console" and bool(READS_C.search(code) or "mlir-opt" in code)


def page_runs():
    for page, text in PAGES.items():
        found = [each for each in BLOCK.findall(text) if each[0] in ("python", "console")]
        if quick := [each for each in found if not is_slow(*each)]:
            yield pytest.param(quick, id=page)
        if quick != found:
            yield pytest.param(found, id=f"{page}-whole", marks=pytest.mark.long)


@pytest.mark.parametrize("found", list(page_runs()))
def test_the_examples_run(found, tmp_path, monkeypatch):
    """The blocks of a page run in order. One that lacks a tool does not keep the rest from it."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    names, skipped = {"__name__": "page"}, []
    python = [code for kind, code in found if kind == "python"]
    assert not python or "assert" in "".join(python)
    for kind, code in found:
        try:
            if kind == "python":
                run_python(code, names, tmp_path)
            else:
                run_console(code)
        except pytest.skip.Exception as reason:
            skipped.append(reason)
    if skipped:
        raise skipped[0]


def command_of(diff):
    return shlex.split(diff.splitlines()[0].removeprefix(" // polyir "))


@pytest.mark.parametrize("diff", blocks("diff"), ids=lambda diff: " ".join(command_of(diff)[1:]))
def test_a_diff_is_what_its_command_does(diff, tmp_path):
    lines = diff.splitlines(keepends=True)
    before, after = ["".join([each[1:] for each in lines if each[0] != sign]) for sign in "+-"]
    (path := tmp_path / "example.mlir").write_text(before)
    assert main([*command_of(diff), str(path), "-o", str(path)]) == 0
    assert path.read_text() == after != before
    assert check_by_running(before, after, trials=20).verdict == "same"


def test_each_pass_has_a_section_that_starts_with_an_example():
    pattern = r"^## `([\w-]+)`\n\n(?:.+\n)*\n?```diff\n // polyir opt --passes \1\b"
    assert sorted(re.findall(pattern, PAGES["docs/passes.md"], re.MULTILINE)) == sorted(PASSES)


def test_the_commands_that_are_not_run_are_valid():
    commands = [
        shlex.split(command, comments=True)
        for code in blocks("sh")
        for command in re.split(r"\n| \| | && ", code)
        if command.startswith("polyir ")
    ]
    assert len(commands) > 8
    assert all(parse_arguments(words[1:]).run for words in commands)


def test_the_manual_has_each_flag_and_no_other():
    flags = {flag for name in COMMANDS for flag in command_parser(name)._option_string_actions}
    # The page on performance also has the flags of other tools.
    prose = "".join([BLOCK.sub("", text) for page, text in PAGES.items() if "perform" not in page])
    spans = [
        span
        for span in re.findall(r"`([^`]+)`", prose)
        if span.split()[0] in ("polyir", *COMMANDS) or span.startswith("--")
    ]
    named = set(re.findall(r"(?<![\w-])--[a-z][\w-]*", " ".join(spans)))
    assert named - flags == {"--version"}
    assert {flag for flag in flags if flag.startswith("--")} - named == set()


def anchors(text):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", text), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_each_link_leads_somewhere_and_the_readme_to_each_page():
    broken, from_readme = [], {"README.md"}
    for page, text in PAGES.items():
        for path, anchor in re.findall(
            r"\]\((?!https:)([\w./-]*)#?([\w-]*)\)", BLOCK.sub("", text)
        ):
            target = os.path.normpath(os.path.join(os.path.dirname(page), path)) if path else page
            if not (ROOT / target).exists() or (anchor and anchor not in anchors(PAGES[target])):
                broken.append(f"{page}: {path}#{anchor}")
            if page == "README.md":
                from_readme.add(target)
    assert broken == []
    assert set(PAGES) - from_readme == set()
