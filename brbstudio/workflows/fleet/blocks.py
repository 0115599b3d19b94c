"""Diagnoses a history a few whole units at a time, so that the results of all its samples are never in memory."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from brbstudio.project.dataset import Dataset
from brbstudio.rules.base import RuleBase
from brbstudio.rules.checks import raise_errors
from brbstudio.rules.diagnosis import Diagnosis, diagnose
from brbstudio.rules.formulas import look_back_of
from brbstudio.rules.input_columns import InputColumns
from brbstudio.rules.readings import derive
from brbstudio.rules.timeline import Timeline
from brbstudio.workflows.data.samples import Samples, underived
from brbstudio.workflows.fleet.directions import is_normal
from brbstudio.workflows.fleet.units import UnitRows, placed_rows, refuse_hidden_faults

_BLOCK_CELLS = 5_000_000


@dataclass(frozen=True, eq=False)
class UnitBlock:
    """Some units' samples, by unit and then by time."""

    rows: np.ndarray
    """Those of the history that they come from."""
    line: UnitRows
    """Of these samples alone."""
    inputs: InputColumns
    readings: np.ndarray
    diagnosis: Diagnosis


@dataclass(frozen=True, eq=False)
class FleetSamples:
    """A table as a rule base reads it, before any formula is computed."""

    base: RuleBase
    samples: Samples
    line: UnitRows

    @classmethod
    def of(cls, base: RuleBase, data: Dataset) -> Self:
        """Raises `InputError` for faulty rules, a lacking column, or as `refuse_hidden_faults` does."""
        raise_errors(base.errors)
        line = placed_rows(data)
        # Where no column names the equipment, the timeline tells whether the samples can be one machine's.
        history = cls(base, underived(base, data, timed=not data.equipment), line)
        if len(line.left_out):
            refuse_hidden_faults(data, is_normal(history.diagnose(line.left_out)))
        return history

    @property
    def data(self) -> Dataset:
        return self.samples.data

    def blocks(self) -> list[range]:
        """All units, in groups of about equally many samples."""
        size = max(_BLOCK_CELLS // (len(self.base.attributes) + len(self.base.outcomes)), 1)
        firsts = np.unique(np.searchsorted(self.line.starts, np.arange(0, len(self.line.order), size), "right") - 1)
        return [range(*ends) for ends in pairwise([*firsts.tolist(), len(self.line.names)])]

    def block(self, units: range) -> UnitBlock:
        rows, line = self.line.part(units)
        readings = derive(self.base, inputs := self._inputs(rows, line.exact_times, line.units))
        return UnitBlock(rows, line, inputs, readings, diagnose(self.base, readings, None, inputs))

    def inputs(self, rows: np.ndarray) -> InputColumns:
        """Of these rows, which look back only at one another."""
        return self._inputs(rows, self.line.exact_times[rows], self.line.units[rows])

    def _inputs(self, rows: np.ndarray, times: np.ndarray, units: np.ndarray) -> InputColumns:
        reach = look_back_of(self.base.attributes)
        timeline = Timeline.of(times, units + 1, self.line.dated) if reach else None
        assert isinstance(self.samples.inputs, InputColumns)
        return self.samples.inputs.part(rows, timeline, reach)

    def diagnose(self, rows: np.ndarray) -> Diagnosis:
        inputs = self.inputs(rows)
        return diagnose(self.base, derive(self.base, inputs), None, inputs)
