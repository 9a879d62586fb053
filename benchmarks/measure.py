"""Timing whole processes, each beside its peer in the same run."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

POLYIR = [str(Path(sys.executable).with_name("polyir"))]


class Cost(NamedTuple):
    seconds: float  # of CPU, children included
    megabytes: float


class Row(NamedTuple):
    what: str
    ours: float
    peer: str
    theirs: float
    unit: str = "s"


class UnavailableError(Exception):
    """A benchmark lacks a peer or its input."""


def need(*commands):
    for command in commands:
        if shutil.which(command) is None:
            raise UnavailableError(f"{command} is not installed")


def shared(path):
    if not os.environ.get("POLYIR_SHARED"):
        raise UnavailableError("POLYIR_SHARED does not name the folder of third-party files")
    return Path(os.environ["POLYIR_SHARED"], path)


def ended(command, is_quiet=False, **options):
    """The cost of a command and its exit status. The options are those of `Popen`."""
    errors = subprocess.DEVNULL if is_quiet else None
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors, **options)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Cost(usage.ru_utime + usage.ru_stime, peak), process.returncode


def cost(command, statuses=(0,)):
    spent, status = ended(command)
    if status not in statuses:
        raise subprocess.CalledProcessError(status, command)
    return spent


def race(*commands, rounds=5, statuses=(0,)):
    """The median cost of each command. They take turns, so that noise hits all alike."""
    runs = [[cost(command, statuses) for command in commands] for _ in range(rounds)]
    return [sorted(column)[rounds // 2] for column in zip(*runs, strict=True)]
