"""mypyc's class decorator, without the import of its package where the code runs interpreted."""

from __future__ import annotations

TYPE_CHECKING = False  # Importing typing would slow every start.
if TYPE_CHECKING:
    from mypy_extensions import mypyc_attr as mypyc_attr
else:

    def mypyc_attr(**_options):
        """Leave a class as it is. Compiled, `acyclic` objects do without the cycle collector."""
        return lambda cls: cls
