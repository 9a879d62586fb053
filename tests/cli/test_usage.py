"""The overview, each command's help, and mistakes in a command line."""

import shlex
import subprocess
import sys

import pytest

from polyir.cli.main import main
from polyir.cli.usage import COMMANDS, command_parser, parse_arguments


def ending(capsys, *arguments):
    with pytest.raises(SystemExit) as exit_:
        parse_arguments(list(arguments))
    return exit_.value.code, *capsys.readouterr()


def test_the_overview_has_every_command_under_a_heading(capsys):
    status, text, _ = ending(capsys, "--help")
    groups = [part.splitlines() for part in text.split("\n\n") if part.splitlines()[0][-1] == ":"]
    assert (status, len(groups)) == (0, 4)
    assert [line.split()[0] for group in groups for line in group[1:]] == list(COMMANDS)
    assert max(map(len, text.splitlines())) < 80
    assert ending(capsys, "help") == (0, text, "")
    assert ending(capsys) == (2, "", text)


@pytest.mark.parametrize("name", COMMANDS)
def test_the_help_explains_every_argument_and_its_example_is_valid(
    name, capsys, monkeypatch, tmp_path
):
    status, text, _ = ending(capsys, name, "--help")
    assert status == 0
    assert ending(capsys, "help", name)[1] == text
    assert all(action.help for action in command_parser(name)._actions)
    program, *example = shlex.split(text.splitlines()[-1])
    assert (program, example[0]) == ("polyir", name)
    if hasattr(parse_arguments(example), "solver"):  # Questions about sets need no file.
        monkeypatch.chdir(tmp_path)
        assert main(example) == (1 if name == "empty" else 0)


def test_a_flag_takes_the_same_kind_of_value_in_every_command():
    forms = {}
    for name in COMMANDS:
        for action in command_parser(name)._actions:
            for flag in action.option_strings:
                forms.setdefault(flag, set()).add((action.nargs, action.type, action.dest))
    assert [flag for flag, found in forms.items() if len(found) > 1] == []


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("analyse a.mlir", "there is no command analyse; did you mean analyze?"),
        ("optimize a.mlir", "there is no command optimize; did you mean opt?"),
        ("xyzzy", "there is no command xyzzy\n"),
        ("--json empty i>0", "a command, such as opt, must come before --json"),
        ("opt a.mlir --no-alias", "there is no option --no-alias; did you mean --noalias?"),
        ("opt a.mlir --pass=all", "there is no option --pass; did you mean --passes?"),
        ("opt a.mlir -x", "unrecognized arguments: -x"),
        ("equal a b c", "unrecognized arguments: c"),
        ("check a.mlir", "the following arguments are required: B"),
    ],
)
def test_a_mistake_is_named_in_three_lines(capsys, line, message):
    status, output, error = ending(capsys, *line.split())
    assert (status, output, error.count("\n")) == (2, "", 3)
    assert f"\npolyir: error: {message}" in error


def test_flags_may_stand_among_files_and_arguments():
    assert parse_arguments(["opt", "a", "--noalias", "b"]).files == ["a", "b"]
    options = parse_arguments(["run", "a", "f", "--engine", "native", "1", "--json", "-2"])
    assert (options.arguments, options.engine, options.json) == (["1", "-2"], "native", True)


@pytest.mark.parametrize(
    ("arguments", "commands"), [(["--version"], []), (["empty", "i > 0"], ["empty"])]
)
def test_a_start_imports_only_what_it_needs(arguments, commands):
    script = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))\n"
    script += f"from polyir.cli.main import main; main({arguments})"
    done = subprocess.run([sys.executable, "-P", "-c", script], capture_output=True, text=True)
    modules = done.stderr.split()
    assert "polyir.cli.main" in modules
    assert [m.rpartition(".")[2] for m in modules if ".commands." in m] == commands
    assert not {"polyir.cli.progress", "rich", "numpy", "sympy", "shutil"} & set(modules)


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("opt k.py", 2, "k.py:1:1: error: this is Python, not MLIR"),
        ("estimate k.py", 2, "print a kernel's `.module`"),
        ("opt k.mlir --top g", 0, "warning: the top is ignored: no function with a body is called"),
        ("emit k.mlir -o k.c", 0, "warning: k.c gets C++; --target c writes C"),
        ("empty k.mlir", 2, "k.mlir is a file, not a set; to read it, write - < k.mlir"),
        ("scan 0<=i<n", 2, "if a name is a size, list it in --symbols"),
        ("fuzz --target emit", 2, "needs a C++ compiler"),
        ("fuzz --target engines", 2, "there is no C compiler on PATH"),
        ("fuzz --target c", 2, "there is no C compiler on PATH"),
    ],
)
def test_a_new_user_is_told_the_way(line, status, message, capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    for variable in ("CC", "CXX"):
        monkeypatch.delenv(variable, raising=False)
    (tmp_path / "k.py").write_text("import polyir\n")
    (tmp_path / "k.mlir").write_text("func.func @f() { return }\n")
    assert main(line.split()) == status
    assert message in capsys.readouterr().err
