"""Sends jobs on whole modules to isl's worker, which reads each text only once."""

from __future__ import annotations

import hashlib
from functools import lru_cache
from typing import Any, Final

from polyir.dialects.reading import read_source
from polyir.ir.core import Op
from polyir.ir.source import Source
from polyir.ir.symbols import top_level_ops
from polyir.text.citations import CitedText, cite

_KEPT: Final = 4
_modules: dict[str, Op] = {}


class SentModules:
    """The texts of some modules. A job takes their digests, each with its text or None."""

    def __init__(self, texts: list[CitedText]) -> None:
        self._texts = [tuple(each) for each in texts]
        self._digests = [hashlib.sha256(ascii(each).encode()).hexdigest() for each in self._texts]

    def whole(self) -> list[tuple[str, Any]]:
        """Return the arguments of `module_in_worker` for each module."""
        return list(zip(self._digests, self._texts, strict=True))

    def run(self, job: str, arguments: tuple[Any, ...], deadline: float) -> Any:
        """Return the answer of a job, which is None if it lacks a text. Raises UndecidedError."""
        from polyir.affine.isl.gateway import call_isl

        known = [(digest, None) for digest in self._digests]
        answer = call_isl("job", (job, known, *arguments), deadline)
        if answer is None:
            answer = call_isl("job", (job, self.whole(), *arguments), deadline)
        return answer


@lru_cache(_KEPT)
def members_of(root: Op) -> dict[str, Op]:
    """Return the `top_level_ops` of a module that was sent, of which each job needs one."""
    return top_level_ops(root)


def module_in_worker(digest: str, text: Any) -> Op | None:
    """Return the root of a module that was sent, now or lately."""
    root = _modules.pop(digest, None)
    if root is None and text is not None:
        root = read_source(Source(text[0], "<text>"))[0]
        cite(root, text[1])
    if root is not None:
        _modules[digest] = root
    if len(_modules) > _KEPT:
        del _modules[next(iter(_modules))]
    return root
