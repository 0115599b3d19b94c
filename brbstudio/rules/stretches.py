"""The stretch of history behind each value of a trace that looks back."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np

from brbstudio.rules.formulas import building_blocks, look_backs, period_of, variables
from brbstudio.rules.input_columns import InputColumns
from brbstudio.rules.parts import INFINITE
from brbstudio.rules.readings import derive
from brbstudio.rules.timeline import DAY
from brbstudio.rules.trace import Reading
from brbstudio.rules.whatif import Explanation


@dataclass(frozen=True, eq=False)
class HistoryStretch:
    reading: Reading
    """The value that looks back."""
    name: str
    """Of a column or attribute that its formula reads."""
    times: np.ndarray
    """The oldest first, and last that of the present sample."""
    values: np.ndarray
    """NaN where there was none."""
    ends: tuple[datetime | float, datetime | float]
    """The first and the last time, to be shown."""


def stretches_of(explanation: Explanation) -> list[HistoryStretch]:
    """Those that the fired rules lean on most come first. A value that was set by hand has none."""
    scenario, trace = explanation.scenario, explanation.trace
    base, past = scenario.base, scenario.past
    earlier = np.array([] if past.now is None else [row for row, time in enumerate(past.times) if time < past.now], int)
    if not len(earlier) or not (reaches := look_backs(base.attributes)):
        return []
    columns, timeline = past.joined({name: np.array([scenario.inputs.get(name, np.nan)]) for name in base.inputs})
    readings, blocks = derive(base, InputColumns(columns, {}, timeline)), building_blocks(base.attributes)
    readings[-1] = trace.sample
    columns |= {each.name: x for each, x in zip(base.attributes, readings.T, strict=True) if each.name in blocks}
    times, found = timeline.times[timeline.steps], []
    for index, reading in enumerate(trace.readings):
        if reading.used and (reach := reaches.get(reading.attribute.name)) and index not in dict(scenario.overrides):
            names = variables(reading.attribute.formula)
            rows = np.append(reach.before(timeline, columns, len(past.times)), len(past.times))
            if (period := period_of(reading.attribute.formula)) and reaches.keys().isdisjoint(names):
                # From the last sample that is older than the period and half the stretch that `growth` averages.
                start = times[-1] - 1.1 * period * (DAY if past.dated else 1)
                rows = rows[max(np.searchsorted(times[rows], start, "right") - 1, 0) :]
            ends = past.moment(float(times[rows[0]])), past.moment(float(times[rows[-1]]))
            for name in names:
                values = np.where(np.abs(columns[name][rows]) < INFINITE, columns[name][rows], np.nan)
                found.append(HistoryStretch(reading, name, times[rows], values, ends))

    def weight(stretch: HistoryStretch) -> float:
        return sum(each.activation for each in trace.fired if stretch.reading.attribute.id in each.rule.conditions)

    return sorted(found, key=weight, reverse=True)
