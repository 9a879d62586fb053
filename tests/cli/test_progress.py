"""Progress on a terminal. A command is held up by a named pipe, until the test has seen enough."""

import os
import re
import select
import subprocess
from contextlib import contextmanager, suppress

import pytest

from polyir.cli.progress import status_text
from polyir.support.progress import counting, tracked, watching
from support.running import POLYIR, ROOT, cli

BLUR = ROOT / "examples" / "blur.mlir"


class Terminal:
    def __init__(self, descriptor):
        self.descriptor, self.received = descriptor, ""

    def read_until(self, pattern=None):
        """Read until the pattern has come, or else until every writer has gone."""
        with suppress(OSError):
            while not (pattern and re.search(pattern, self.received)):
                assert select.select([self.descriptor], [], [], 100)[0], self.received
                if not (data := os.read(self.descriptor, 1 << 16)):
                    break
                self.received += data.decode()
        assert not pattern or re.search(pattern, self.received), self.received

    def screen(self):
        """Return the text that stays, once returns and erasures have had their effect."""
        lines = []
        for row in self.received.split("\n"):
            line, column = "", 0
            for piece in re.split(r"(\r|\x1b\[K)", row):
                if piece == "\r":
                    column = 0
                elif piece == "\x1b[K":
                    line = line[:column]
                else:
                    line = line[:column] + piece + line[column + len(piece) :]
                    column += len(piece)
            lines.append(line)
        return "\n".join(lines)


@contextmanager
def on_terminal(*arguments, term="xterm", **streams):
    ours, theirs = os.openpty()
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs} | streams
    command, environment = [*POLYIR, *map(str, arguments)], os.environ | {"TERM": term}
    with subprocess.Popen(command, env=environment, **streams) as process:
        os.close(theirs)
        try:
            yield Terminal(ours), process
        finally:
            process.kill()
            os.close(ours)


@pytest.fixture
def slow(tmp_path):
    os.mkfifo(tmp_path / "slow.mlir")
    return tmp_path / "slow.mlir"


def test_progress_comes_after_a_second_and_leaves_only_the_output(slow):
    with on_terminal("opt", BLUR, slow, "--explain") as (terminal, process):
        terminal.read_until(r"polyir opt: \d+ s \[#{10} {10}\] 1/2 files")
        slow.write_text(BLUR.read_text())
        terminal.read_until()
        assert process.wait() == 0
    plain = cli("opt", BLUR, "--explain")
    second = plain.stderr.replace(str(BLUR), str(slow)) + "// -----\n" + plain.stdout
    assert terminal.screen() == plain.stderr + plain.stdout + second
    assert "opt: 0 s" not in terminal.received


@pytest.mark.parametrize(
    ("arguments", "text", "status", "shown"),
    [
        (["opt", "-o", "/dev/stdout"], "// nothing\n", 0, r"// nothing\n"),
        (["analyze"], "func.func", 2, r"\S+slow.mlir:1:10: error: .*\n.*\n.*\^\n"),
        (["empty", "--solver", "isl", "--file"], "2*i == 1\n", 0, r"empty\n"),
        (["prove", BLUR], BLUR.read_text(), 0, r"proved\n1 function proved equal\n"),
    ],
    ids=["device", "error", "isl", "proof"],
)
def test_whatever_comes_next_erases_it(slow, arguments, text, status, shown):
    with on_terminal(*arguments, slow) as (terminal, process):
        terminal.read_until(rf"polyir {arguments[0]}: \d+ s")
        slow.write_text(text)
        terminal.read_until()
        assert process.wait() == status
    assert re.fullmatch(shown, terminal.screen())


def test_workers_draw_nothing_and_a_pipe_gets_only_the_output(tmp_path):
    tool = f"sh -c 'until test -e {tmp_path}/go; do sleep 0.1; done; cat'"
    arguments = "fuzz", "--programs", 2, "--jobs", 2, "--command", tool, "--timeout", 100
    with on_terminal(*arguments, stdout=subprocess.PIPE) as (terminal, process):
        terminal.read_until(r"polyir fuzz: \d+ s \[ {20}\] 0/2 programs")
        (tmp_path / "go").touch()
        terminal.read_until()
        assert process.stdout.read().startswith(b"passed: 2 programs of seed 0, 0 changed")
    assert terminal.screen() == ""


@pytest.mark.parametrize("is_typed", [False, True])
def test_a_dumb_terminal_and_typed_input_get_none(slow, is_typed):
    source, term = ("-", "xterm") if is_typed else (slow, "dumb")
    with on_terminal("empty", "--file", source, term=term) as (terminal, _):
        with on_terminal("opt", slow) as (witness, _):
            witness.read_until(r"polyir opt: ([2-9]|\d\d+) s")
        assert select.select([terminal.descriptor], [], [], 0)[0] == []


def test_the_line_names_each_level_that_has_several_parts():
    with watching() as tallies:
        assert status_text("polyir opt", tallies, 1.2) == "polyir opt: 1 s"
        lines = [
            status_text("x", tallies, 2)
            for _ in tracked(["only"], "files")
            for _ in tracked("ab", "functions")
        ]
        with counting("programs", None) as advance:
            advance(1200)
            lines.append(status_text("x", tallies, 2))
        assert tallies == []
    assert lines == [
        f"x: 2 s [{' ' * 20}] 0/2 functions",
        f"x: 2 s [{'#' * 10}{' ' * 10}] 1/2 functions",
        "x: 2 s 1,200 programs",
    ]


def test_an_unwatched_loop_goes_over_the_items_themselves():
    items = [1, 2]
    assert tracked(items, "things") is items
