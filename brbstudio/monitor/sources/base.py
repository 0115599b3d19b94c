from __future__ import annotations

import threading
import time
from abc import ABC, abstractmethod

import numpy as np

TIMEOUT = 2.0
"""Seconds that a device or broker may take to answer."""
LARGEST_READING = 1e30


class Lost(Exception):
    """The connection is gone, or never came about. Trying again may help, as it will not with an `InputError`."""


class Source(ABC):
    """All methods are called from one thread."""

    name: str
    """For the user. It never holds a password."""
    channels: tuple[str, ...] = ()
    """Empty until a source that finds them in its messages has done so."""
    rate: float | None = None
    """Rows a second, if the source sets the pace."""
    malformed = 0

    @abstractmethod
    def connect(self) -> None: ...

    @abstractmethod
    def read(self, stop: threading.Event) -> np.ndarray:
        """The rows that have come since the last call, which may be none. It waits a little for them."""

    @abstractmethod
    def close(self) -> None: ...


class Pace:
    """Ticks at a steady rate, however long the work between two ticks takes."""

    def __init__(self, rate: float) -> None:
        self._period = 1 / rate
        self._next = time.monotonic()

    def wait(self, stop: threading.Event, ticks: int = 1) -> None:
        # After a long stall, start afresh and do not race to catch up.
        self._next = max(self._next, time.monotonic() - 1)
        stop.wait(self._next - time.monotonic())
        self._next += ticks * self._period


def usable(values: np.ndarray) -> np.ndarray:
    """What is infinite, or too large to be summed, is no reading."""
    return np.where(np.abs(values) < LARGEST_READING, values, np.nan)
