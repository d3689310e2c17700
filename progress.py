"""Progress, cancel and the log, for code that knows nothing of QGIS."""

from __future__ import annotations

from .errors import Cancelled, Message


class Listener:
    """The other end of a run. This one only keeps the warnings, which reports repeat."""

    def __init__(self) -> None:
        self.warnings: list[Message] = []

    def cancelled(self) -> bool:
        return False

    def advance(self, share: float) -> None:
        """Hear that this share of the whole run is done."""

    def note(self, message: Message) -> None:
        """Hear a line for the log."""

    def compiling(self) -> None:
        """Hear that a kernel is being compiled."""

    def warn(self, message: Message) -> None:
        self.warnings.append(message)


class Progress:
    """One stretch of a run's progress bar. Call it with the share done; it raises Cancelled on cancel."""

    def __init__(self, listener: Listener | None = None, start: float = 0.0, stop: float = 1.0) -> None:
        self.listener = listener or Listener()
        self._start = start
        self._length = stop - start

    def __call__(self, share: float) -> None:
        self.check()
        self.listener.advance(self._start + share * self._length)

    def check(self) -> None:
        if self.listener.cancelled():
            raise Cancelled

    def part(self, start: float, stop: float) -> Progress:
        return Progress(self.listener, self._start + start * self._length, self._start + stop * self._length)

    def note(self, message: Message) -> None:
        self.listener.note(message)

    def warn(self, message: Message) -> None:
        self.listener.warn(message)


# Kernels are shared by every run in the process, so each running one hears that it has to wait.
running: set[Listener] = set()


def compiling() -> None:
    for listener in list(running):
        listener.compiling()
