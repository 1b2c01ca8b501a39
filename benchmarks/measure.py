"""Measuring time and memory."""

import math
import multiprocessing
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from statistics import median
from typing import Any, NamedTuple, TypeVar

import psutil

Result = TypeVar("Result")

MIB = 2**20


class Elapsed(NamedTuple):
    """The seconds of a call. One that runs in another process returns its own."""

    wall: float
    cpu: float


def timed(call: Callable[[], object], cpu: bool = False) -> float:
    """Return the seconds that one call takes, on the wall clock or of CPU time."""
    start = Elapsed(time.perf_counter(), time.process_time())
    if not isinstance(took := call(), Elapsed):
        took = Elapsed(
            time.perf_counter() - start.wall, time.process_time() - start.cpu
        )
    return took.cpu if cpu else took.wall


def median_times(
    calls: Mapping[str, Callable[[], object]],
    repeats: int,
    cpu: bool = False,
    enough: float = math.inf,
) -> dict[str, float]:
    """Warm each call up, then time them in turns, so that drift hits all alike.

    A call is not repeated once its timings add up to ``enough`` seconds.
    """
    for call in calls.values():
        call()
    times: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(repeats):
        for name, call in calls.items():
            if sum(times[name]) < enough:
                times[name].append(timed(call, cpu))
    return {name: median(seconds) for name, seconds in times.items()}


def private_memory(pid: int | None = None) -> int:
    """Return a process's resident bytes, less the pages of mapped files."""
    info = psutil.Process(pid).memory_info()
    return info.rss - getattr(info, "shared", 0)


def time_and_memory(
    call: Callable[[], object], pid: int | None = None, cpu: bool = False
) -> tuple[float, float]:
    """Return a call's seconds, and the most MiB that it added, sampled each 2 ms.

    Memory that was freed earlier would be reused unseen, so use a fresh process.
    """
    samples, done = [private_memory(pid)], threading.Event()

    def watch() -> None:
        while not done.wait(0.002):
            samples.append(private_memory(pid))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        seconds = timed(call, cpu)
    finally:
        done.set()
        watcher.join()
    return seconds, (max(*samples, private_memory(pid)) - samples[0]) / MIB


def in_fresh_process(task: Callable[..., Result], *arguments: Any) -> Result:
    """Run a module-level function in a new interpreter."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        future = pool.submit(task, *arguments)
        pool.submit(_stop_workers)
        return future.result()


def _stop_workers() -> None:
    """Stop joblib's idle workers, or the process waits five minutes for them."""
    for child in multiprocessing.active_children():
        child.terminate()
