"""Each unit's latest state, the most urgent first."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from itertools import chain, pairwise

import numpy as np
import polars as pl

from brbstudio.core.compiled import across_cores
from brbstudio.core.progress import Progress
from brbstudio.core.quantiles import known_median
from brbstudio.project.dataset import Dataset
from brbstudio.project.project import Project, import_choices
from brbstudio.rules.base import RuleBase
from brbstudio.rules.codes import Reason
from brbstudio.rules.formulas import look_back_of
from brbstudio.rules.parts import INFINITE, Outcome
from brbstudio.service.model import Part
from brbstudio.tabular.equipment import equipment_key, natural_key
from brbstudio.workflows.diagnosis.briefing import Tone
from brbstudio.workflows.diagnosis.limits import normal_grades
from brbstudio.workflows.fleet.blocks import FleetSamples, UnitBlock
from brbstudio.workflows.fleet.directions import concern, more_is_better
from brbstudio.workflows.fleet.trends import Forecast, TrendFinder, UnitTrend
from brbstudio.workflows.fleet.units import UnitRows, days_of
from brbstudio.workflows.service import ages as service_ages

_OUTLINE = 24
_MISSED = 2.5
"""A unit is silent after so many of its usual intervals: two samples have then been missed."""


@dataclass(frozen=True, eq=False)
class Unit:
    """Its times are counted as in `UnitRows`."""

    name: str
    index: int
    """Its place in `UnitRows.names`."""
    row: int
    """Its latest sample."""
    time: float
    reason: Reason
    leading: Outcome | None
    concern: float
    since: float
    """The first of the unbroken run of samples with the present diagnosis."""
    course: UnitTrend
    silent: bool
    """Whether it has stopped reporting."""
    due: tuple[Part, ...]
    outline: np.ndarray
    """Its last samples, from 0 to 1: the reading that drifts most, or else how far it is from healthy."""
    diagnoses: np.ndarray
    """For each of its samples, the position of the diagnosis or -1."""
    reasons: np.ndarray
    """For each of its samples."""

    @property
    def diagnosis(self) -> Outcome | None:
        """A silent unit is not known to be normal."""
        decided = self.leading if self.reason == Reason.DECIDED else None
        return None if decided and decided.role == "normal" and self.silent else decided

    @property
    def status(self) -> str:
        return "stale" if self.silent else self.reason.status

    @property
    def troubled(self) -> bool:
        """A level of a base that only has levels is trouble in the worse half of its scale."""
        found = self.diagnosis
        return bool(found and found.role != "normal" and (found.role == "fault" or self.concern >= 0.5))

    @property
    def tone(self) -> Tone:
        """Good only where nothing needs doing."""
        if self.troubled:
            return "error"
        if self.diagnosis is None or self.silent or self.due or self.course.trend == "worsening":
            return "warning"
        return "good" if self.diagnosis.role == "normal" else "info"

    @property
    def needs_attention(self) -> bool:
        return self.tone in ("error", "warning")


@dataclass(frozen=True, eq=False)
class Fleet:
    history: FleetSamples
    units: list[Unit]
    """The most urgent first."""
    newest: float
    """The time of the newest sample."""
    falling: bool = False
    """Whether the number that the rules estimate is worse when it is lower."""
    normal: dict[str, range | None] = field(default_factory=dict)
    """As of `normal_grades`."""
    outdated: bool = False
    """Whether every unit would count as silent by the real clock."""

    @property
    def base(self) -> RuleBase:
        return self.history.base

    @property
    def data(self) -> Dataset:
        return self.history.data

    @property
    def rows(self) -> UnitRows:
        return self.history.line

    def forecast_times(self, ahead: Forecast) -> list[str]:
        """The expected, the earliest and the latest, no more exact than the range warrants."""
        step = 10.0 ** np.floor(np.log10(max(ahead.latest - ahead.earliest, 1e-9))) / 10
        if self.rows.dated:
            step = 1 if ahead.latest - ahead.earliest > 2 else 1 / 1440
        steps = np.round(ahead.time / step), np.floor(ahead.earliest / step), np.ceil(ahead.latest / step)
        return [self.rows.text(round(each * step, 9)) for each in steps]

    @cached_property
    def _by_key(self) -> dict[str, Unit]:
        return {equipment_key(unit.name): unit for unit in self.units}

    def unit(self, name: str) -> Unit | None:
        return self._by_key.get(equipment_key(name))


def survey_fleet(project: Project, data: Dataset, progress: Progress | None = None) -> Fleet:
    """The project gives the rules, the parts and their log. Raises `InputError` as `FleetSamples.of` does."""
    history, progress = FleetSamples.of(project.base, data), progress or Progress()
    if not (line := history.line).names:
        return Fleet(history, [], np.nan)
    last, now = line.times[line.latest], days_of(datetime.now())
    # A date that lies ahead is a slip, and must not make all other units look silent.
    past = last[last <= now + 1] if line.dated else last
    newest, patience = float((past if len(past) else last).max()), _patience(line)
    silent, due, falling = (newest - last > patience).tolist(), _due(project, data, line), _falls(project, history)
    finder, outcomes = TrendFinder(history, falling), project.base.outcomes

    def survey(places: range) -> list[Unit]:
        progress.report(places.start / len(last))
        block = history.block(places)
        own, result, recent = block.line, block.diagnosis, block.line.last_rows(_OUTLINE)
        diagnoses, trends = result.diagnosis_index.astype(np.int16), finder.trends(block)
        concerns, since = concern(result, falling, recent), _since(diagnoses, own).tolist()
        return [
            Unit(
                name=line.names[index],
                index=index,
                row=int(block.rows[end - 1]),
                time=float(last[index]),
                reason=Reason(result.reasons[end - 1]),
                leading=outcomes[leading] if (leading := result.leading_index[end - 1]) >= 0 else None,
                concern=float(concerns[at, -1]),
                since=since[at],
                course=trends[at],
                silent=silent[index],
                due=due[index],
                outline=_outline(block, at, trends[at], concerns[at, start - end :]),
                diagnoses=diagnoses[start:end],
                reasons=result.reasons[start:end],
            )
            for at, (index, (start, end)) in enumerate(zip(places, pairwise(own.starts.tolist()), strict=True))
        ]

    units = sorted(chain.from_iterable(across_cores(survey, history.blocks())), key=_urgency)
    return Fleet(history, units, newest, falling, normal_grades(project.base), bool((now - last > patience).all()))


def _outline(block: UnitBlock, at: int, course: UnitTrend, concerns: np.ndarray) -> np.ndarray:
    if course.drifts:
        # The one that shows longest: a growth rate that stays high is only noise, while its reading climbs.
        drift = max((each for each in course.drifts if each.worse == course.drifts[0].worse), key=lambda x: x.span)
        rows = block.line.rows(at)
        times = block.line.times[rows]
        count = max(int(np.count_nonzero(times >= times[-1] - drift.span)), _OUTLINE)
        values = block.readings[rows[-count:], drift.attribute]
        values = values[np.abs(values) < INFINITE]
        if size := len(values) // _OUTLINE:
            values = known_median(values[-size * _OUTLINE :].reshape(_OUTLINE, size))
        if len(values) and np.ptp(values):
            return (values - values.min()) / np.ptp(values)
    return concerns


def _falls(project: Project, history: FleetSamples) -> bool:
    """Whether the estimated number falls with wear: by its name, or because it fell in nearly all units that moved."""
    base, line = history.base, history.line
    if base.has_normal or not base.utilities:
        return False
    targets = (each.target for each in import_choices(project))
    if more_is_better(base.name, history.data.target, *targets, *(each.name for each in base.outcomes)):
        return True
    reach, sizes = look_back_of(base.attributes), np.diff(line.starts)
    counts = sizes if reach.growths else np.minimum(sizes, reach.count + 1)
    rows = line.order[np.arange(len(line.order)) >= (line.starts[1:] - counts).repeat(sizes)]
    last = concern(history.diagnose(rows), rows=counts.cumsum() - 1)
    first = concern(history.diagnose(line.order[line.starts[:-1]]))
    moved = np.abs(last - first) > 0.15
    return bool(moved.sum() >= 5 and (last < first)[moved].mean() >= 0.8)


def _urgency(unit: Unit) -> tuple[object, ...]:
    worsening, levels = unit.course.trend == "worsening", bool(unit.leading and unit.leading.role == "severity")
    undecided = unit.reason != Reason.DECIDED
    speed = unit.course.drifts[0].speed if worsening and not levels else 0
    concern = unit.concern if levels else round(unit.concern, 1)
    flags = worsening, unit.troubled, undecided, unit.silent, bool(unit.due)
    return *(not flag for flag in flags), -speed, unit.course.trend == "improving", -concern, natural_key(unit.name)


def _since(states: np.ndarray, line: UnitRows) -> np.ndarray:
    changes = np.concatenate([[0], np.flatnonzero(states[1:] != states[:-1]) + 1])
    last_change = changes[np.searchsorted(changes, line.starts[1:] - 1, side="right") - 1]
    return line.times[np.maximum(last_change, line.starts[:-1])]


def _patience(line: UnitRows) -> np.ndarray:
    """How long each unit may go without a sample. With a plain time, such as cycles, the units share no clock."""
    if not line.dated:
        return np.full(len(line.names), np.inf)
    rows = line.last_rows(int(np.clip(np.diff(line.starts).max(), 4, 400)))
    gaps = np.diff(np.where(rows < 0, np.nan, line.times[rows]), axis=1)
    gaps[gaps <= 0] = np.nan
    usual = known_median(gaps[:, -12:])
    usual = np.where(np.isnan(usual), known_median(usual), usual)
    # A pause that keeps coming back, such as the night or the weekend, belongs to the rhythm.
    pause = np.sort(np.nan_to_num(gaps), axis=1)[:, -2]
    pause = np.where(pause <= 4, pause, 0)
    # Where no unit has a rhythm yet, only a year counts as long.
    return np.maximum(np.nan_to_num(_MISSED * usual, nan=366), 1.25 * pause)


def _due(project: Project, data: Dataset, line: UnitRows) -> list[tuple[Part, ...]]:
    """By the log as it stands now or, where that is silent, by the last age that the unit's samples state."""
    parts = [part for part in project.servicing.parts if part.wears]
    columns, clocks = service_ages.age_columns(parts, data).found, service_ages.clocks_of(project.servicing.log)
    due: list[tuple[Part, ...]] = [() for _ in line.names]
    now = datetime.now()
    for part in parts:
        stated = np.full(len(line.names), np.nan)
        if column := columns.get(part.column):
            ages = data.read(column, service_ages.age_input(part))[line.order]
            at = np.maximum.accumulate(np.where(np.isfinite(ages), np.arange(len(ages)), -1))[line.starts[1:] - 1]
            stated = np.where(at >= line.starts[:-1], ages[at], np.nan)
        for index, name in enumerate(line.names):
            logged = service_ages.logged_age(clocks, part, name, now)
            if (stated[index] if logged is None else logged) >= part.due_at:
                due[index] += (part,)
    return due


def fleet_table(fleet: Fleet) -> pl.DataFrame:
    """The column names and words are the same in every language."""
    line, attributes = fleet.rows, fleet.base.attributes

    rows = []
    for unit in fleet.units:
        course, crossing = unit.course, unit.course.next_crossing
        ahead = crossing and crossing.forecast
        rows.append(
            (
                unit.name or None,
                line.text(unit.time),
                unit.status,
                unit.diagnosis and unit.diagnosis.name,
                unit.leading and unit.leading.name,
                line.text(unit.since),
                course.trend,
                attributes[course.drifts[0].attribute].name if course.drifts else None,
                ";".join(part.name for part in unit.due) or None,
                crossing and attributes[crossing.attribute].name,
                ahead and ahead.threshold,
                *(fleet.forecast_times(ahead) if ahead else [None] * 3),
            )
        )
    names = "equipment time status diagnosis leading since trend trend_of due forecast_of threshold"
    schema = dict.fromkeys([*names.split(), "expected", "earliest", "latest"], pl.String) | {"threshold": pl.Float64}
    return pl.DataFrame(rows, schema=schema, orient="row")
