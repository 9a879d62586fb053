"""The arguments of a schedule step: how they are checked, and how they are shown."""

from __future__ import annotations

import json
from collections.abc import Sequence
from numbers import Integral

from polyir.hls.errors import ScheduleError
from polyir.support.limits import MAX_I32


def call_text(name: str, *arguments: object, **options: object) -> str:
    """Return a step as Python, without the arguments that have their default."""
    shown = [_literal(each) for each in arguments if each is not None]
    shown += [
        f"{key}={_literal(each)}" for key, each in options.items() if each not in (None, False)
    ]
    return f"{name}({', '.join(shown)})"


def _literal(value: object) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_literal, value))}]"
    if isinstance(value, Integral) and not isinstance(value, bool):
        return str(int(value))
    return json.dumps(value) if isinstance(value, str) else repr(value)


def listed(names: Sequence[str] | str) -> list[object]:
    """Return one name, or several, as a list."""
    return list(names) if isinstance(names, list | tuple) else [names]


def joined(names: list[object]) -> str:
    """Return names as a message lists them."""
    return ", ".join(map(str, names))


def positive(what: str, number: object) -> int:
    """Return a factor, a size or a count. Raises ScheduleError unless it can be one."""
    if (
        isinstance(number, bool)
        or not isinstance(number, Integral)
        or not 0 < int(number) <= MAX_I32
    ):
        raise ScheduleError(f"the {what} must be a positive 32-bit integer, not {number!r}")
    return int(number)
