"""The one way that kernels are compiled: cached on disk, free of the GIL, and announced the first time."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event

from causalorder import progress

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile `function` with numba. Keep kernels that call each other in one file: the cache is per file."""
    return cast(Function, njit(cache=True, nogil=True, error_model="numpy")(function))


class _Announcer(event.Listener):
    """numba raises this event only when its cache misses."""

    announced = False

    def on_start(self, compilation: event.Event) -> None:
        if not self.announced and compilation.data["dispatcher"].py_func.__module__.startswith("causalorder"):
            self.announced = True
            progress.notice("Compiling for this machine. This takes some seconds, on first use only.")

    def on_end(self, compilation: event.Event) -> None:
        """Nothing to add."""


event.register("numba:compile", _Announcer())
