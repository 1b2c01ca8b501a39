"""Measuring time and memory."""

import multiprocessing
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from statistics import median
from typing import Any, TypeVar

import psutil

Result = TypeVar("Result")

MIB = 2**20


def timed(call: Callable[[], object]) -> float:
    """Return the seconds that one call takes."""
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def median_times(
    calls: Mapping[str, Callable[[], object]], repeats: int
) -> dict[str, float]:
    """Warm each call up, then time them in turns, so that drift hits all alike."""
    for call in calls.values():
        call()
    rounds = [[timed(call) for call in calls.values()] for _ in range(repeats)]
    return dict(zip(calls, map(median, zip(*rounds, strict=True)), strict=True))


def private_memory() -> int:
    """Return this process's resident bytes, less the pages of mapped files."""
    info = psutil.Process().memory_info()
    return info.rss - getattr(info, "shared", 0)


def time_and_memory(call: Callable[[], object]) -> tuple[float, float]:
    """Return a call's seconds, and the most MiB that it added, sampled each 2 ms.

    Memory that was freed earlier would be reused unseen, so use a fresh process.
    """
    samples, done = [private_memory()], threading.Event()

    def watch() -> None:
        while not done.wait(0.002):
            samples.append(private_memory())

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        seconds = timed(call)
    finally:
        done.set()
        watcher.join()
    return seconds, (max(*samples, private_memory()) - samples[0]) / MIB


def in_fresh_process(task: Callable[..., Result], *arguments: Any) -> Result:
    """Run a module-level function in a new interpreter."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(task, *arguments).result()
