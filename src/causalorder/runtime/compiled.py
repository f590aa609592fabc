"""The one way that kernels are compiled: cached on disk, free of the GIL, and announced the first time."""

import inspect
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

from numba import njit
from numba.core import event
from numba.extending import is_jitted

from causalorder.runtime import progress


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` with numba.

    numba's cache notices a change only in the function's own file. So a kernel in a file that imports kernels is cached
    under a name that holds a digest of their files.
    """
    kernels = [value.py_func for value in function.__globals__.values() if is_jitted(value)]
    if others := sorted({inspect.getfile(other) for other in kernels} - {inspect.getfile(function)}):
        digest = zlib.crc32(b"".join(Path(file).read_bytes() for file in others))
        function.__qualname__ += f"_{digest:08x}"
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
