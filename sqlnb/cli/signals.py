"""Ending promptly, and leaving nothing behind, on Ctrl-C or when asked to terminate."""

import os
import signal
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from sqlnb.engine.workspace import remove_all

GRACE = 0.7  # seconds in which a command may unwind by itself
STOPS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]


@contextmanager
def stopping_promptly() -> Iterator[None]:
    """End the process soon after a signal, even while DuckDB plans a query or waits for a thread.

    Whatever is half done by then is in a transaction or a temporary file, so nothing is lost.
    """
    receiver, sender = socket.socketpair()
    sender.setblocking(False)
    received: list[int] = []

    def interrupt(number: int, frame: object) -> NoReturn:
        received.append(number)
        raise KeyboardInterrupt

    def watch() -> None:
        with receiver:
            while numbers := receiver.recv(1):
                if numbers[0] in STOPS:
                    time.sleep(GRACE)
                    remove_all()
                    os._exit(128 + numbers[0])

    heeded = [number for number in STOPS if signal.getsignal(number) != signal.SIG_IGN]  # nohup
    handlers = {number: signal.signal(number, interrupt) for number in heeded}
    wakeup = signal.set_wakeup_fd(sender.fileno())
    threading.Thread(target=watch, daemon=True).start()
    with sender:
        try:
            yield
        finally:
            signal.set_wakeup_fd(wakeup)
            for number, handler in handlers.items():
                signal.signal(number, handler)
            if received:
                raise SystemExit(128 + received[0])
