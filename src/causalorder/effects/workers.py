"""Running fits in turn or in worker processes. Each has one thread, so no digit depends on the number of workers."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from importlib import import_module
from typing import Any, TypeVar

from causalorder.effects.method import Method

Result = TypeVar("Result")


def each(function: Callable[..., Result], jobs: Sequence[tuple[Any, ...]], method: Method) -> Iterator[Result]:
    """Call `function` with each job's arguments, and give the results in order."""
    if method.n_jobs == 1 or len(jobs) == 1:
        return (_on_one_thread(function, job, method.uses_learners) for job in jobs)
    from joblib import Parallel, delayed

    calls = (delayed(_on_one_thread)(function, job, method.uses_learners) for job in jobs)
    return Parallel(method.n_jobs, return_as="generator")(calls)


def _on_one_thread(function: Callable[..., Result], job: tuple[Any, ...], with_learners: bool) -> Result:
    with _thread_pools(with_learners).limit(limits=1):
        return function(*job)


@cache
def _thread_pools(with_learners: bool) -> Any:
    from threadpoolctl import ThreadpoolController

    if with_learners:
        import_module("causalorder.effects.learners")  # only a library that is loaded can be limited
    return ThreadpoolController()
