"""Timing in fresh processes, so that peak memory is the job's own and a slow peer can be cut off. Linux only."""

import multiprocessing
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

PUBLIC_DATA = Path(os.environ.get("CAUSALORDER_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))

_LAUNCHER = """import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print("@", time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""
"""A process inherits its parent's peak memory, so commands are started by one that is small."""

Job = Callable[..., Callable[[], Any]]
"""A module-level function that does the untimed set-up and returns the call to time."""


@dataclass(frozen=True)
class Timing:
    """Wall time, peak resident memory, and what the timed call returned."""

    seconds: float
    peak_mb: float = 0.0
    value: Any = None
    cut_off: bool = False


@dataclass(frozen=True)
class Row:
    """One line of the results. `growth` is the time at ten times the size, over this row's time."""

    feature: str
    size: str
    ours: Timing
    peer_name: str = ""
    peer: Timing | None = None
    growth: float | None = None
    note: str = ""


def timed(job: Job, *arguments: Any, repeats: int = 1, cutoff: float = 300.0) -> Timing:
    """The median time of `repeats` calls of ``job(*arguments)()``. A job warms its own caches during set-up."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_measure, args=(theirs, job, arguments, repeats))
    process.start()
    theirs.close()
    ours.recv()
    timing = ours.recv() if ours.poll(cutoff * repeats) else Timing(cutoff, cut_off=True)
    process.kill()
    process.join()
    return timing


def _measure(pipe: Connection, job: Job, arguments: Sequence[Any], repeats: int) -> None:
    call = job(*arguments)
    pipe.send("ready")
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        value = call()
        seconds.append(time.perf_counter() - start)
    # getrusage would give the peak of the process that started this one, if that were higher.
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    pipe.send(Timing(statistics.median(seconds), int(peak[1]) / 1024, value))


def python(*arguments: object, repeats: int = 1) -> Timing:
    """Time a whole Python process, start-up included. The value is its stdout."""
    seconds = []
    for _ in range(repeats):
        launched = [sys.executable, "-S", "-c", _LAUNCHER, sys.executable, *map(str, arguments)]
        output, _, figures = subprocess.run(launched, stdout=subprocess.PIPE, text=True, check=True).stdout.rpartition(
            "@"
        )
        elapsed, peak = map(float, figures.split())
        seconds.append(elapsed)
    return Timing(statistics.median(seconds), peak / 1024, output)


def command(*arguments: object, repeats: int = 1) -> Timing:
    """Time ``causalorder ARGUMENTS`` as a user runs it."""
    return python("-m", "causalorder", *arguments, repeats=repeats)


def total(timings: Sequence[Timing]) -> Timing:
    """Several inputs as one figure. One that was cut off counts at its cut-off."""
    return Timing(
        sum(timing.seconds for timing in timings),
        max(timing.peak_mb for timing in timings),
        [timing.value for timing in timings],
        any(timing.cut_off for timing in timings),
    )
