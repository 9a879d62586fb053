"""The command as a process: its streams, its memory and its children."""

import bz2
import gzip
import lzma
import os
import select
import shlex
import signal
import subprocess
import tracemalloc

import pytest

from polyir.support.files import read_text
from support.running import POLYIR, cli

IDENTITY = "func.func @f(%x: f32) -> f32 {\n  return %x : f32\n}\n"


def shell(folder, line):
    (folder / "f.mlir").write_text(IDENTITY)
    line = line.replace("polyir", shlex.join(POLYIR))
    return subprocess.run(line, shell=True, cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize(
    "target", ["/dev/stdout >>", "/dev/stderr 2>>", "/dev/fd/5 5>>", "link >>"]
)
def test_output_to_an_open_file_keeps_what_it_holds(tmp_path, target):
    (tmp_path / "link").symlink_to("/dev/stdout")
    (tmp_path / "log").write_text("first\n")
    assert shell(tmp_path, f"polyir opt f.mlir -o {target} log").returncode == 0
    assert (tmp_path / "log").read_text() == "first\n" + IDENTITY


def test_reading_reserves_little_memory(tmp_path):
    (tmp_path / "f.mlir").write_text(IDENTITY)
    tracemalloc.start()
    try:
        assert read_text(str(tmp_path / "f.mlir")) == IDENTITY
        assert tracemalloc.get_traced_memory()[1] < 4 << 20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("polyir empty 'i > 0' >&-", 2, "cannot write the output"),
        ("polyir opt f.mlir >&-", 2, "cannot write the output"),
        ("polyir opt f.mlir -o g.mlir >&- 2>&- <&-", 0, ""),
        ("polyir opt - <&-", 2, "cannot read <stdin>"),
        ("polyir empty --file - <&-", 2, "cannot read <stdin>"),
        ("polyir empty 'i >' 2>&-", 2, ""),
    ],
)
def test_closed_streams(tmp_path, line, status, message):
    done = shell(tmp_path, line)
    assert (done.returncode, done.stdout) == (status, "")
    assert message in done.stderr


@pytest.mark.parametrize("command", [["opt"], ["empty", "--file"]])
@pytest.mark.parametrize("codec", [gzip, bz2, lzma])
def test_a_compressed_file_is_called_so(command, codec):
    done = cli(*command, "-", stdin=codec.compress(IDENTITY.encode()))
    assert done.returncode == 2
    assert b"<stdin> is compressed with" in done.stderr


@pytest.mark.parametrize(("text", "value"), [("-5e-1", -0.5), ("-inf", "-inf"), ("-0x10", -16.0)])
def test_a_negative_number_is_no_flag(text, value):
    assert cli("run", "-", "f", text, stdin=IDENTITY).stdout == f"result0 = {value}\n"


@pytest.mark.parametrize("jobs", ["1", "2"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_the_fuzzed_tool_and_its_children_end_with_fuzz(tmp_path, number, jobs):
    # They hold a pipe open, so it closes when the last of them ends.
    os.mkfifo(tmp_path / "pipe")
    tool = "sh -c 'exec 3>pipe; sleep 60 & printf x >&3; wait'"
    command = [*POLYIR, "fuzz", "--command", tool, "--timeout", "100", "--jobs", jobs]
    heed = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    with (
        open(reader, "rb", buffering=0) as pipe,
        subprocess.Popen(command, cwd=tmp_path, preexec_fn=heed) as fuzz,
    ):
        started = select.select([pipe], [], [], 30)[0]
        fuzz.send_signal(number)
        assert started
        while select.select([pipe], [], [], 30)[0]:
            if not pipe.read(1):
                return
    pytest.fail("the tool is still running")
