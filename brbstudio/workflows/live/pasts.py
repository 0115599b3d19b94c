"""Each unit's earlier samples, for the attributes that look back. They come from the journal and the project."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

import numpy as np

from brbstudio.core.errors import InputError
from brbstudio.core.language import tr
from brbstudio.project.project import Project, on_history
from brbstudio.rules.formulas import look_back_of
from brbstudio.rules.input_columns import InputColumns
from brbstudio.rules.past import Past, join_pasts
from brbstudio.rules.readings import derive, inputs_of
from brbstudio.sources.samples import Sample
from brbstudio.storage.journal import TailRow
from brbstudio.workflows.data.samples import latest_samples

_SLACK = 64
"""With `growth`, a unit's needless rows are looked for once in about so many samples."""


@dataclass(slots=True)
class _Tail:
    rows: np.ndarray
    """As of `Past.table`, in Unix microseconds and in no order."""
    slots: list[int]
    """Of each row in the journal."""
    history: np.ndarray | None
    """The unit's last rows in the project, until live ones have taken their place."""
    needless: list[int] = field(default_factory=list)
    """With `growth`, the places of rows that may be overwritten."""
    room: int = 0
    """With `growth`, how many rows it may hold before those are looked for again."""

    def earlier(self) -> np.ndarray:
        if self.history is None:
            return self.rows
        return np.concatenate([self.history[~np.isin(self.history[:, 0], self.rows[:, 0])], self.rows])


class Pasts:
    def __init__(self, project: Project, delayed: bool) -> None:
        """`delayed` is that of the source."""
        self._base, self._delayed = project.base, delayed
        self._reach = look_back_of(project.base.attributes)
        self._capacity = 2 * self._reach.count + 2  # Room for samples that come late, or share a time.
        inputs = inputs_of(project.base)
        self._names = [each.name for each in inputs]
        # With its unit, so that saved readings are not used after that has changed.
        self._keys = [f"{each.name} [{each.unit}]" for each in inputs]
        self._tails: dict[str, _Tail] = {}
        self._latest: Callable[[str], Past] = lambda _: Past()
        self.notice = ""
        self.unsaved: list[TailRow] = []
        """For the caller to save and clear."""
        try:
            if self._reach and (data := on_history(project).data) is not None and data.time:
                self._latest = latest_samples(self._base, data, self._capacity)
        except InputError as error:
            self.notice = tr("The project's data cannot serve as the units' history. {cause}", cause=error)

    def restore(self, saved: Sequence[TailRow]) -> None:
        """`saved` is in order of time."""
        by_unit = defaultdict(list)
        for row in saved if self._reach else ():
            by_unit[row.equipment].append(row)
        for name, rows in by_unit.items():
            if not (tail := self._tail(name)).slots:
                kept = rows if self._reach.growths else rows[-self._capacity :]
                readings = [[row.readings.get(key, np.nan) for key in self._keys] for row in kept]
                tail.rows = np.column_stack([[_microseconds(row.time) for row in kept], readings])
                tail.slots = [row.slot for row in kept]

    def derive(self, samples: Sequence[Sample], columns: InputColumns) -> np.ndarray:
        """The encoded readings of these samples. The measured ones join their units' past."""
        if not self._reach:
            return derive(self._base, columns)
        times = [_microseconds(each.time) for each in samples]
        present = np.column_stack([times, *(columns[name] for name in self._names)])
        units = dict.fromkeys(each.equipment for each in samples if each.measured)
        numbers = {name: number for number, name in enumerate(units, 1)}
        earlier = [self._tail(name).earlier() for name in units]
        own = [numbers[each.equipment] if each.measured else 0 for each in samples]
        joined, timeline = join_pasts(self._names, earlier, present, own, dated=True)
        readings = derive(self._base, InputColumns(joined, {}, timeline))
        for sample, row in zip(samples, np.where(np.isfinite(present), present, np.nan), strict=True):
            if sample.measured:
                self._add(sample.equipment, row)
        return readings[-len(samples) :].copy()

    def _tail(self, name: str) -> _Tail:
        if name not in self._tails:
            past, history = self._latest(name), None
            if past.dated:
                history = past.table(self._names)
                history[:, 0] = [_unix_time(past, time) for time in past.times]
            self._tails[name] = _Tail(np.empty((0, 1 + len(self._names))), [], history)
        return self._tails[name]

    def _add(self, name: str, row: np.ndarray) -> None:
        tail = self._tails[name]
        times, (moment, *values) = tail.rows[:, 0], row.tolist()
        if any(np.array_equal(each, row, equal_nan=True) for each in tail.rows[times == moment]):
            return
        if self._reach.growths and len(times) >= max(tail.room, _SLACK) and not tail.needless:
            tail.needless = self._needless(tail.rows, moment)
            tail.room = len(times) - len(tail.needless) + _SLACK
        if tail.needless:
            place = tail.needless.pop()
            tail.rows[place], slot = row, tail.slots[place]
        elif self._reach.growths or len(times) < self._capacity:
            tail.rows = np.vstack([tail.rows, row])
            tail.slots.append(slot := max(tail.slots, default=-1) + 1)
        elif self._delayed and moment < times.min():
            return
        else:
            # A device's clock may be set back. The rows from before that are then the farthest, and go first.
            place = int(times.argmin() if self._delayed else np.abs(times - moment).argmax())
            tail.rows[place], slot = row, tail.slots[place]
            if tail.history is not None and tail.history[-1, 0] < times.min():
                tail.history = None
        known = {key: value for key, value in zip(self._keys, values, strict=True) if value == value}
        self.unsaved.append(TailRow(slot, name, moment / 1e6, known))

    def _needless(self, rows: np.ndarray, moment: float) -> list[int]:
        """The places of the rows that serve neither a sample at this moment nor one after the latest."""
        order = rows[:, 0].argsort(kind="stable")
        times, *columns = rows[order].T
        wanted = np.isin(times, times[[np.abs(times - moment).argmin(), -1]])
        reach = replace(self._reach, count=self._capacity)
        needed = reach.needed(times, dict(zip(self._names, columns, strict=True)), True, wanted)
        needed[_SLACK:] &= times[_SLACK:] != times[:-_SLACK]  # A stopped clock must not fill the memory.
        return order[~needed].tolist()


def _microseconds(seconds: float) -> float:
    return float(round(seconds * 1e6))


def _unix_time(past: Past, time: float) -> float:
    """A table's times are local. Windows knows no zone for those before 1970."""
    moment = past.moment(time)
    return _microseconds(moment.timestamp()) if isinstance(moment, datetime) and 1970 < moment.year < 3000 else time
