"""Which rows of a table are the earlier samples of which: one machine's, in order of time."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from brbstudio.core.errors import InputError
from brbstudio.core.language import listed, tr

if TYPE_CHECKING:  # Checking a rule base must not load polars.
    from brbstudio.tabular.times import Times

DAY = 86_400e6
"""In microseconds."""
_SHORT_BITS = np.uint64(0x7FFA << 48)
TOO_SHORT = float(_SHORT_BITS.view(np.float64))
"""The NaN of a value that needs more earlier samples. Like an error code, it is missing to all who do not ask."""


def is_too_short(values: np.ndarray | float) -> np.ndarray:
    return np.asarray(values, dtype=float).view(np.uint64) == _SHORT_BITS


def by_machine_and_time(machines: np.ndarray, times: np.ndarray) -> np.ndarray:
    """The order of the rows. Those that are equal in both keep theirs. A small type of `machines` sorts faster."""
    order = np.argsort(machines, kind="stable")
    if (times[1:] >= times[:-1]).all() or _rising(machines[order], times[order], np.greater_equal):
        return order
    for kind in ("quicksort", "stable"):  # The second takes several times as long, and only matters for ties.
        order = np.argsort(times, kind=kind)
        order = order[np.argsort(machines[order], kind="stable")]
        if _rising(machines[order], times[order], np.not_equal):
            break
    return order


def _rising(machines: np.ndarray, times: np.ndarray, later: np.ufunc) -> bool:
    return bool((later(times[1:], times[:-1]) | (machines[1:] != machines[:-1])).all())


@dataclass(frozen=True, eq=False)
class Timeline:
    """A machine's rows at one time form a step. They do not see one another, and later rows see their mean."""

    order: np.ndarray
    """The rows, by machine and then by time."""
    starts: np.ndarray
    """Where each step starts in `order`, and then its length."""
    times: np.ndarray
    """Per step."""
    firsts: np.ndarray
    """Per step, the first step of its machine."""
    dated: bool
    """Whether `times` are microseconds since 1970, and rates are per day."""
    notices: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, times: np.ndarray, machines: np.ndarray | None = None, dated: bool = False, notices: Sequence[str] = ()
    ) -> Self:
        """`machines` counts from 1. A row whose machine is 0, or whose time is NaN, stands alone."""
        machines = np.where(np.isnan(times), 0, 1 if machines is None else machines)
        machines = machines.astype(np.min_scalar_type(machines.max(initial=0)))
        order = by_machine_and_time(machines, times)
        times, machines = times[order], machines[order]
        fresh = np.ones(len(order), dtype=bool)
        fresh[1:] = (machines[1:] != machines[:-1]) | (machines[1:] == 0)
        begins = np.append(fresh, True)
        begins[1:-1] |= times[1:] != times[:-1]
        heads, times = np.flatnonzero(fresh[begins[:-1]]), times[begins[:-1]].astype(float, copy=False)
        firsts = np.repeat(heads, np.diff(heads, append=len(times)))
        return cls(order, np.flatnonzero(begins), times, firsts, dated, tuple(notices))

    @classmethod
    def without_time(cls, rows: int, notices: Sequence[str] = ()) -> Self:
        each = np.arange(rows + 1)
        return cls(each[:-1], each, np.full(rows, np.nan), each[:-1], False, tuple(notices))

    @cached_property
    def steps(self) -> np.ndarray:
        """Per row."""
        steps = np.empty(len(self.order), dtype=np.int64)
        steps[self.order] = np.repeat(np.arange(len(self.times)), np.diff(self.starts))
        return steps

    def blocks(self, size: int) -> list[slice]:
        """The steps of whole machines, about `size` at a time."""
        return [slice(*ends) for ends in pairwise([*np.unique(self.firsts[::size]).tolist(), len(self.times)])]

    def part(self, steps: slice) -> tuple[np.ndarray, Timeline]:
        """The rows of one of the `blocks`, and a timeline of those rows alone."""
        starts, firsts = self.starts[steps.start : steps.stop + 1], self.firsts[steps] - steps.start
        rows = self.order[starts[0] : starts[-1]]
        return rows, Timeline(np.arange(len(rows)), starts - starts[0], self.times[steps], firsts, self.dated)


def read_timeline(rows: int, times: Times | None, machines: np.ndarray | None, headers: Sequence[str] = ()) -> Timeline:
    """Raises `InputError` where the order is in doubt, or several machines would be taken for one."""
    from brbstudio.tabular.dates import ambiguous_date  # Here, so that checking a rule base does not load polars.
    from brbstudio.tabular.roles import is_equipment

    if times is None:
        notice = tr("No column is known to hold the time, so no sample has earlier ones to look back at.")
        return Timeline.without_time(rows, [f"{notice} {_how_to_name('time')}"] * (rows > 1))
    if times.ambiguous:
        raise InputError(ambiguous_date(times.ambiguous))
    named = machines if machines is not None and machines.any() else None
    notices = []
    if alone := int((np.isnan(times.values) | (False if named is None else named == 0)).sum()):
        notices.append(tr("Rows without a time or an equipment name have no history: {count:,}.", count=alone))
    if machines is None and rows > 1:
        notices.append(tr("No column is known to name the equipment, so all rows count as one machine's."))
    timeline = Timeline.of(times.values, named, times.dated, notices)
    if machines is None:
        if len(candidates := [name for name in headers if is_equipment(name)]) > 1:
            doubt = tr("Any of {columns} could name the equipment.", columns=listed(candidates))
            raise InputError(f"{doubt} {_how_to_name('equipment')}")
        if rows - len(timeline.times) >= max(2, rows / 4):
            doubt = tr("Many rows share their time, so they seem to come from several machines.")
            raise InputError(f"{doubt} {_how_to_name('equipment')}")
    return timeline


def frame_timeline(X: Any, rows: int, time: Any = None, equipment: Any = None) -> Timeline:
    """Of a data frame, a mapping or an array. `time` and `equipment` are a column's name, its values, or None."""
    from brbstudio.tabular.roles import frame_columns, frame_roles  # Here, as above.
    from brbstudio.tabular.times import read_machines, read_times

    columns = frame_columns(X)
    guessed = frame_roles(columns) if time is None or equipment is None else {}

    def values(given: Any, role: str) -> Any:
        if isinstance(given := guessed.get(role) if given is None else given, str):
            if given not in columns:
                message = tr(
                    "There is no column for “{name}”. The columns are {headers}.",
                    name=given,
                    headers=listed(columns, 12),
                )
                raise InputError(message)
            given = columns[given]
        if given is not None and np.shape(given) != (rows,):
            raise InputError(tr("Each column needs a list of readings, and all lists the same length."))
        return given

    times, names = values(time, "time"), values(equipment, "equipment")
    return read_timeline(
        rows, None if times is None else read_times(times), None if names is None else read_machines(names), [*columns]
    )


def _how_to_name(role: str) -> str:
    return tr("Choose the column on the Data page, with --{role}, or in Python with {role}=.", role=role)
