"""Work on other threads. An executor would refuse it in a program whose main thread has ended."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from threading import Thread
from typing import Any, TypeVar

T = TypeVar("T")
MOST_AT_ONCE = min(os.cpu_count() or 1, 4) + 1  # one more, so that a slow item idles no core


def started(work: Callable[..., T], *arguments: Any) -> Future[T]:
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work(*arguments))
        except BaseException as error:
            future.set_exception(error)

    Thread(target=run).start()
    return future


def map_in_threads(work: Callable[[Any], T], items: Iterable[Any]) -> Iterator[T]:
    """`map`, where each item is started as soon as it comes and there is room."""
    running: deque[Future[T]] = deque()
    for item in items:
        running.append(started(work, item))
        if len(running) == MOST_AT_ONCE:
            yield running.popleft().result()
    yield from (future.result() for future in running)
