"""Writing files so that a failure or an interrupt leaves none of them half written."""

from __future__ import annotations

import errno
import os
import signal
import stat

from polyir.support.errors import WriteError


def replace_files(contents: dict[str, bytes]) -> None:
    """Write all the files beside their paths, and only then move them into place.

    A WriteError has the path that could not be written as its `filename`.
    """
    staged: dict[str, str] = {}
    path = ""
    blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM])
    try:
        for path, data in contents.items():
            if os.path.isdir(path):
                raise WriteError(errno.EISDIR, os.strerror(errno.EISDIR))
            folder = os.path.dirname(os.path.realpath(path))
            staged[path] = os.path.join(folder, f".polyir-{os.urandom(6).hex()}")
            with open(staged[path], "xb") as file:
                file.write(data)
            if os.path.exists(path):
                os.chmod(staged[path], stat.S_IMODE(os.stat(path).st_mode))
        for path, temporary in staged.items():
            os.replace(temporary, os.path.realpath(path))
    except OSError as error:
        raise WriteError(error.errno, error.strerror, path) from None
    finally:
        for temporary in filter(os.path.exists, staged.values()):
            os.unlink(temporary)
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
