"""Keeps Matplotlib's figures on show when a cell asks for a backend that shows none here, such as Agg."""

import functools
import importlib.abc
import importlib.machinery
import sys
from collections.abc import Sequence
from types import ModuleType
from typing import Any

INLINE = "module://matplotlib_inline.backend_inline"
# A backend of the cell's own stays, and so do those that change what `savefig` writes.
_KEPT = ("module://", "pgf", "cairo")


class _Finder(importlib.abc.MetaPathFinder):
    """Waits for pyplot, which takes too long to import in a kernel that may never draw with it."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        if name != "matplotlib.pyplot":
            return None
        spec = importlib.machinery.PathFinder.find_spec(name, path)
        if spec and spec.origin:
            spec.loader = _Loader(name, spec.origin)
        return spec


class _Loader(importlib.machinery.SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        pyplot: Any = module
        switch = pyplot.switch_backend

        @functools.wraps(switch)
        def switch_backend(newbackend: Any) -> None:
            if isinstance(newbackend, str) and not newbackend.lower().startswith(_KEPT):
                # The inline backend joins IPython only if it finds itself chosen while it is imported.
                newbackend = pyplot.rcParams["backend"] = INLINE
            switch(newbackend)

        pyplot.switch_backend = switch_backend


def install() -> None:
    sys.meta_path.insert(0, _Finder())
