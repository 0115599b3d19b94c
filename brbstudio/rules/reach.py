"""Which of a machine's earlier samples its formulas need. They are few, however often it is sampled."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from brbstudio.rules.timeline import DAY, Timeline

_SLOTS = 720
"""`growth` remembers one sample in each of so many parts of its period. For 30 days, that is one an hour."""
_REMEMBERED = 1000
"""It reads at most 8/6 of a period's slots: the period, and the stretch that it averages at either end."""


def slots_of(times: np.ndarray, period: float) -> np.ndarray:
    """Counted from a fixed time, so that a part of a series has the slots of the whole."""
    return np.floor(times * (_SLOTS / period) + 1e-6)  # Samples on the hour must not fall on a border.


class Growth(NamedTuple):
    period: float
    columns: tuple[str, ...]
    """Those behind its argument."""
    argument: Reach


@dataclass(frozen=True)
class Reach:
    count: int = 0
    """The last so many samples are needed. It is at least 1 if anything looks back."""
    growths: frozenset[Growth] = frozenset()

    def __bool__(self) -> bool:
        return self.count > 0

    def __or__(self, other: Reach) -> Reach:
        return Reach(max(self.count, other.count), self.growths | other.growths)

    def before(self, timeline: Timeline, columns: Mapping[str, np.ndarray], row: int) -> np.ndarray:
        """The earlier rows that this one needs, the oldest first."""
        return self.ending_at(timeline, columns, timeline.steps[row] - 1, timeline.firsts[timeline.steps[row]])

    def ending_at(self, timeline: Timeline, columns: Mapping[str, np.ndarray], last: int, first: int) -> np.ndarray:
        """Among these steps of one machine, the rows that a later sample needs."""
        first = first if self.growths else max(first, last + 1 - self.count)
        starts = timeline.starts[first : last + 2]
        rows = timeline.order[starts[0] : starts[-1]]
        if not self.growths or not len(rows):
            return rows
        times = timeline.times[first : last + 1].repeat(np.diff(starts))
        own = {name: values[rows] for name, values in columns.items()}
        return rows[self.needed(times, own, timeline.dated, times == times[-1])]

    def needed(
        self, times: np.ndarray, columns: Mapping[str, np.ndarray], dated: bool, wanted: np.ndarray
    ) -> np.ndarray:
        """Marks the `wanted` ones among a machine's rows, and those that they need. `times` must be in order."""
        steps = np.cumsum(np.diff(times, prepend=times[0]) != 0)
        ahead = np.append(steps[wanted], steps[-1] + self.count + 1)
        found = wanted = ahead[np.searchsorted(ahead, steps)] - steps <= self.count
        for period, names, argument in self.growths:
            known = np.flatnonzero(np.logical_and.reduce([np.isfinite(columns[name]) for name in names]))
            slots = slots_of(times[known], period * (DAY if dated else 1))
            remembered = known[np.diff(slots, prepend=np.nan) != 0]
            start = max(np.searchsorted(remembered, wanted.argmax()) - _REMEMBERED, 0)
            own = wanted.copy()
            own[remembered[start:]] = True
            found = found | argument.needed(times, columns, dated, own)
        return found
