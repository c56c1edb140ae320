"""Work on a thread of its own, for queries that are too small for DuckDB to share out."""

from collections.abc import Callable
from concurrent.futures import Future
from threading import Thread
from typing import Any, TypeVar

T = TypeVar("T")


def started(work: Callable[..., T], *arguments: Any) -> Future[T]:
    """An executor would refuse new work in a program whose main thread has ended."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work(*arguments))
        except BaseException as error:
            future.set_exception(error)

    Thread(target=run).start()
    return future
