"""Stopping in good order on Ctrl-C or SIGTERM."""

import contextlib
import signal
from collections.abc import Callable, Iterator


class Interrupted(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        super().__init__(signal.Signals(number).name)
        self.status = 128 + number


@contextlib.contextmanager
def interruptible() -> Iterator[Callable[[], None]]:
    """Turn the signals into `Interrupted`, in the main thread.

    Compiled code and imports can swallow an exception or turn it into another, so the function
    that is yielded raises it again, and so does the end of the block.
    """
    received: list[int] = []

    def check() -> None:
        if received:
            raise Interrupted(received[0])

    def handle(number: int, _: object) -> None:
        received.append(number)
        check()

    # A shell starts background jobs with Ctrl-C ignored, and means it.
    numbers = [n for n in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(n) != signal.SIG_IGN]
    before = {number: signal.signal(number, handle) for number in numbers}
    try:
        yield check
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
        check()
