"""The public functions and classes that `import polyir` offers."""

from polyir.api.module import Module

__all__ = ["Module"]  # Pickles from the first release name it here.
