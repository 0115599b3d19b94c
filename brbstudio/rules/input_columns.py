"""The columns that were read for a rule base, which remember their cells in laboratory notation."""

from collections.abc import Mapping
from typing import Self

import numpy as np

from brbstudio.rules.base import RuleBase
from brbstudio.rules.codes import Flag
from brbstudio.rules.formulas import building_blocks, columns_behind
from brbstudio.rules.past import Past
from brbstudio.rules.reach import Reach
from brbstudio.rules.timeline import Timeline
from brbstudio.tabular.notation import Censored


class InputColumns(dict[str, np.ndarray]):
    """Readings by input name. `censored` holds, likewise, the rows with a cell such as `<0.5`.

    If the rules look back, `timeline` orders the rows, and `look_back` says which earlier samples they need.
    """

    def __init__(
        self,
        columns: Mapping[str, np.ndarray],
        censored: Mapping[str, np.ndarray],
        timeline: Timeline | None = None,
        look_back: Reach | None = None,
    ) -> None:
        super().__init__(columns)
        self.timeline, self.look_back = timeline, look_back or Reach()
        self.censored = {name: rows for name, rows in censored.items() if len(rows)}

    @classmethod
    def of_sample(cls, sample: Mapping[str, float]) -> Self:
        censored = {name: np.zeros(1, int) for name, value in sample.items() if isinstance(value, Censored)}
        return cls({name: np.array([value]) for name, value in sample.items()}, censored)

    def part(self, rows: np.ndarray, timeline: Timeline | None, look_back: Reach) -> Self:
        """These rows alone, with their own timeline."""
        censored = {name: np.flatnonzero(np.isin(rows, own)) for name, own in self.censored.items()}
        return type(self)({name: values[rows] for name, values in self.items()}, censored, timeline, look_back)

    def flag(self, base: RuleBase, flags: np.ndarray) -> None:
        """Flags those readings and what is derived from them, unless they have a graver flag."""
        blocks = building_blocks(base.attributes) if self.censored else {}
        for place, each in enumerate(base.attributes if self.censored else ()):
            for name in self.censored.keys() & (columns_behind(each.formula, blocks) if each.formula else [each.name]):
                rows = self.censored[name]
                flags[rows[flags[rows, place] < Flag.IMPLAUSIBLE], place] = Flag.CENSORED


class InputSample(dict[str, float]):
    """One row of `InputColumns`, with the earlier samples that the rules look back at."""

    past = Past()


def sample_at(columns: Mapping[str, np.ndarray], row: int) -> InputSample:
    sample = InputSample({name: float(values[row]) for name, values in columns.items()})
    if isinstance(columns, InputColumns):
        sample.update({name: Censored(sample[name]) for name, rows in columns.censored.items() if row in rows})
        if columns.timeline:
            sample.past = Past.of_row(columns.timeline, columns, row, columns.look_back)
    return sample
