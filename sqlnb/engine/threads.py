"""Work on other threads. An executor would refuse it in a program whose main thread has ended."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from threading import Thread
from typing import Any, TypeVar

T = TypeVar("T")
MOST_THREADS = min(os.cpu_count() or 1, 4)


def started(work: Callable[..., T], *arguments: Any) -> Future[T]:
    future: Future[T] = Future()
    Thread(target=_settle, args=(future, work, *arguments)).start()
    return future


def map_in_threads(work: Callable[[Any], T], items: Sequence[Any]) -> Iterator[T]:
    futures: deque[Future[T]] = deque(Future() for _ in items)
    waiting = deque(zip(futures, items))

    def take_turns() -> None:
        with suppress(IndexError):  # until none is waiting
            while True:
                future, item = waiting.popleft()
                _settle(future, work, item)

    for _ in range(MOST_THREADS):
        started(take_turns)
    try:
        while futures:
            yield futures.popleft().result()
    finally:
        waiting.clear()


def _settle(future: Future[T], work: Callable[..., T], *arguments: Any) -> None:
    try:
        future.set_result(work(*arguments))
    except BaseException as error:
        future.set_exception(error)
