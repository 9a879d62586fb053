"""Picks the command, and turns errors into messages and exit statuses."""

from __future__ import annotations

import errno
import os
import re
import signal
import sys
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, NoReturn

from polyir.cli.common import BAD_INPUT, FAILED, failure_message, fill_closed_streams
from polyir.cli.usage import parse_arguments
from polyir.support.errors import DirectiveWarning, InternalError, PolyirError, SpaceWarning

_OUTPUT_ERRORS = (errno.EPIPE, errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EBADF, errno.EIO)
_STANDARD_INPUT = r"(^|=)(-|/dev/stdin|/dev/tty|/dev/fd/0)(:@|$)"


@contextmanager
def _warnings_printed() -> Iterator[None]:
    """Print each warning of polyir's once, as a compiler would. Python shows any other."""
    printed, show_other = set[str](), warnings.showwarning

    def show(message: Any, category: type[Warning], filename: str, line: int, *rest: Any) -> None:
        text = (
            f"{'polyir' if category is SpaceWarning else f'{filename}:{line}'}: warning: {message}"
        )
        if category not in (DirectiveWarning, SpaceWarning):
            show_other(message, category, filename, line, *rest)
        elif text not in printed:
            printed.add(text)
            print(text, file=sys.stderr)

    with warnings.catch_warnings(action="always", category=DirectiveWarning):
        warnings.simplefilter("always", SpaceWarning)
        warnings.showwarning = show  # type: ignore[assignment]
        yield


def _progress(arguments: list[str]) -> AbstractContextManager[None]:
    """Progress is for a terminal that can erase a line, and at which nobody types the input."""
    if not sys.stderr.isatty() or os.environ.get("TERM", "dumb") == "dumb":
        return nullcontext()
    if sys.stdin.isatty() and any(re.search(_STANDARD_INPUT, each) for each in arguments):
        return nullcontext()
    from polyir.cli.progress import showing_progress

    return showing_progress(f"polyir {arguments[0]}")


def main(arguments: list[str]) -> int:
    """Run the command that `arguments` name, and return its exit status."""
    options = parse_arguments(arguments)
    try:
        with _progress(arguments), _warnings_printed():
            status: int = options.run(options)
    except InternalError as error:
        print(failure_message(error), file=sys.stderr)
        return FAILED
    except PolyirError as error:
        print(error if getattr(error, "line", 0) else f"polyir: error: {error}", file=sys.stderr)
        return BAD_INPUT
    except MemoryError:
        os.write(2, b"polyir: error: out of memory\n")  # Printing would need more of it.
        return FAILED
    except Exception as error:
        if isinstance(error, OSError) and error.errno in _OUTPUT_ERRORS:
            raise
        print(failure_message(error), file=sys.stderr)
        return FAILED
    return status


def run() -> NoReturn:
    """Run `main` as the console script, and end the process with its status."""
    # Compiled loops never look for Ctrl-C, so let it end the process.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    fill_closed_streams()
    sys.set_int_max_str_digits(0)  # The readers have a limit of their own.
    try:
        status = main(sys.argv[1:])
        sys.stdout.flush()
        sys.stderr.flush()
    except BrokenPipeError:
        os._exit(128 + signal.SIGPIPE)
    except OSError as error:
        os.write(2, f"polyir: error: cannot write the output: {error.strerror}\n".encode())
        os._exit(BAD_INPUT)
    gateway = sys.modules.get("polyir.affine.isl.gateway")
    if gateway is not None:
        gateway.kill_workers()
    os._exit(status)  # Freeing a large module, object by object, takes a while.
