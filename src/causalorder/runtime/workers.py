"""Running fits in turn or in worker processes. Each has one thread, so no digit depends on the number of workers."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import lru_cache
from typing import Any


def each[Result](
    function: Callable[..., Result], jobs: Sequence[tuple[Any, ...]], n_jobs: int | None
) -> Iterator[Result]:
    """Call `function` with each job's arguments, and give the results in order. None leaves the workers to joblib."""
    if n_jobs == 1 or len(jobs) == 1:
        return (_on_one_thread(function, job) for job in jobs)
    from joblib import Parallel, delayed

    return Parallel(n_jobs, return_as="generator")(delayed(_on_one_thread)(function, job) for job in jobs)


def in_threads[Result](function: Callable[[Any], Result], items: Sequence[Any]) -> list[Result]:
    """`function` of each item, side by side on this machine's cores. It must spend its time outside Python."""
    with ThreadPoolExecutor(max(min(len(items), os.cpu_count() or 1), 1)) as pool:
        return list(pool.map(function, items))


def one_thread() -> AbstractContextManager[Any]:
    """Within the block, the numerical libraries that are loaded by now use one thread."""
    return _thread_pools(len(sys.modules)).limit(limits=1)


def _on_one_thread[Result](function: Callable[..., Result], job: tuple[Any, ...]) -> Result:
    with one_thread():
        return function(*job)


@lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> Any:
    """Finding the libraries takes longer than a small fit, so that is done again only after an import."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
