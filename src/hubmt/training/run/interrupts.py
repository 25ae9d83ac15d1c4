"""Turn Ctrl-C and SIGTERM into a request that the loop answers between two steps."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType


@contextmanager
def deferred_interrupts() -> Iterator[threading.Event]:
    """An event that is set by the first signal. A second Ctrl-C acts at once, as it usually does."""
    received = threading.Event()
    on_main_thread = threading.current_thread() is threading.main_thread()  # Only it may handle signals.
    usual = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM) if on_main_thread}

    def defer(number: int, _: FrameType | None) -> None:
        received.set()
        if number == signal.SIGINT:  # A launcher may pass a scheduler's SIGTERM on a second time.
            signal.signal(number, usual[signal.SIGINT])

    for number in usual:
        signal.signal(number, defer)
    try:
        yield received
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
