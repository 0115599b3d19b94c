"""The earlier samples of one machine, as far back as a rule base looks."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:  # A case holds a `Past`, and the first window loads cases without numpy.
    import numpy as np

    from brbstudio.rules.reach import Reach
    from brbstudio.rules.timeline import Timeline

_EPOCH, _MICROSECOND = datetime(1970, 1, 1), timedelta(microseconds=1)


@dataclass(frozen=True)
class Past:
    now: float | None = None
    """The time of the present sample. Without one, it has no history."""
    times: tuple[float, ...] = ()
    """Of the earlier samples, the oldest first."""
    readings: dict[str, tuple[float | None, ...]] = field(default_factory=dict)
    """Encoded, by input name, one for each of `times`. None where there was no reading."""
    dated: bool = False
    """Whether the times are microseconds since 1970, or plain numbers."""

    @classmethod
    def of_row(cls, timeline: Timeline, columns: Mapping[str, np.ndarray], row: int, reach: Reach) -> Self:
        past = cls.of_rows(timeline, columns, reach.before(timeline, columns, row))
        return replace(past, now=_kept(timeline.times[timeline.steps[row]]))

    @classmethod
    def of_rows(cls, timeline: Timeline, columns: Mapping[str, np.ndarray], rows: np.ndarray) -> Self:
        """These rows as the earlier samples, without a present one."""
        readings = {name: tuple(map(_kept, values[rows].tolist())) for name, values in columns.items()}
        return cls(None, tuple(timeline.times[timeline.steps[rows]].tolist()), readings, timeline.dated)

    @property
    def samples(self) -> list[dict[str, float]]:
        """The earlier readings, sample by sample. A missing one is left out."""
        return [
            {name: value for name, values in self.readings.items() if (value := values[row]) is not None}
            for row in range(len(self.times))
        ]

    def at(self, time: datetime | float) -> Self:
        """For a present sample at this time. One that comes late sees only the samples before it."""
        if isinstance(time, datetime):
            return replace(self, now=(time.replace(tzinfo=None) - _EPOCH) / _MICROSECOND, dated=True)
        return replace(self, now=float(time), dated=False)

    def table(self, names: Iterable[str]) -> np.ndarray:
        """A row for each earlier sample: its time, and then these readings."""
        import numpy as np

        blank = (None,) * len(self.times)
        return np.array([self.times, *(self.readings.get(name, blank) for name in names)], dtype=float).T

    def joined(self, present: Mapping[str, np.ndarray]) -> tuple[dict[str, np.ndarray], Timeline]:
        """The earlier rows and then those of `present`, each of which is one version of the present sample."""
        import numpy as np

        rows = len(next(iter(present.values()), ()))
        versions = np.column_stack([np.full(rows, self.now, dtype=float), *present.values()])
        return join_pasts([*present], [self.table(present)], versions, [1] * rows, self.dated)

    def moment(self, time: float) -> datetime | float:
        return _EPOCH + time * _MICROSECOND if self.dated else time


def join_pasts(
    names: Sequence[str], earlier: Sequence[np.ndarray], present: np.ndarray, machines: Sequence[int], dated: bool
) -> tuple[dict[str, np.ndarray], Timeline]:
    """The columns of each machine's `earlier` rows and then of the `present` ones, all as of `Past.table(names)`.

    `machines` says which each present row follows, from 1, or 0 for none.
    """
    import numpy as np

    from brbstudio.rules.timeline import Timeline

    times, *columns = np.concatenate([*earlier, present]).T.copy()
    owners = np.append(np.arange(1, len(earlier) + 1).repeat([*map(len, earlier)]), machines).astype(int)
    return dict(zip(names, columns, strict=True)), Timeline.of(times, owners, dated)


def _kept(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
