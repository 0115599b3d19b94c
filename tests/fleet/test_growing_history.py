from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import brbstudio
from brbstudio.project.dataset import Dataset
from brbstudio.rules import patterns, readings
from brbstudio.storage import archived_tables
from brbstudio.workflows.diagnosis.briefing import Subject
from brbstudio.workflows.diagnosis.diagnose import analyse
from brbstudio.workflows.fleet import blocks
from brbstudio.workflows.fleet.appending import plan_append, with_appended
from brbstudio.workflows.fleet.course import latest_subject, samples_of
from brbstudio.workflows.fleet.overview import survey_fleet
from tests.cli.test_process import run
from tools.sample_transformer import fleet


def sheet(frame):
    return Dataset.of("sheet", frame, time="取样日期", equipment="设备编号")


def listed(project, data):
    """With every number as it was computed."""
    return [
        (unit.name, unit.time, unit.status, unit.leading, unit.concern, unit.since, unit.course, unit.outline.tolist())
        for unit in survey_fleet(project, data).units
    ]


@pytest.fixture
def cut_small(monkeypatch):
    def cut(cells):
        monkeypatch.setattr(blocks, "_BLOCK_CELLS", cells)
        monkeypatch.setattr(readings, "BLOCK", 50)
        monkeypatch.setattr(patterns, "_LEAST_ROWS", 0)
        monkeypatch.setattr(archived_tables, "_PART_CELLS", 200)
        monkeypatch.setattr(archived_tables, "_LEAST_PART_ROWS", 1)

    return cut


@pytest.mark.parametrize("seed", range(3))
def test_shuffled_sheets_and_late_corrections_give_the_list_of_the_whole_table(seed, cut_small, tmp_path):
    project, rows = brbstudio.load("sample:transformer"), fleet(12, 24, seed=seed)
    expected, steps = listed(project, sheet(rows)), []
    cut_small(1000 * seed + 1)
    rows = rows.sample(fraction=1, shuffle=True, seed=seed)
    wrong = pl.Series(np.random.default_rng(seed).random(len(rows)) < 0.1)
    mistyped = rows.with_columns(H2=pl.when(wrong).then(700).otherwise("H2"))
    for part in (*mistyped.iter_slices(100), rows.filter(wrong)):
        project = with_appended(project, plan_append(project, sheet(part)), "replace")
        steps.append((project, listed(project, project.history)))
    assert steps[-1][1] == expected
    for project, found in [*steps, *steps[::-1]]:  # Saved after each sheet, and after each undo.
        brbstudio.save(project, tmp_path / "plant.brb")
        assert listed(project, brbstudio.load(tmp_path / "plant.brb").history) == found


@pytest.mark.parametrize("seed", range(3))
def test_blocks_of_units_give_the_bits_of_the_whole_diagnosis(seed, cut_small):
    project, random = brbstudio.load("sample:transformer"), np.random.default_rng(seed)
    rows = fleet(9, 12, seed=seed).sample(300, with_replacement=True, seed=seed)  # So that many share a time.
    hydrogen = pl.Series(random.lognormal(4, 1, 300)).cast(pl.String)
    data = sheet(rows.with_columns(H2=hydrogen.scatter(range(0, 40, 10), ["<5", None, "-9999", "broken"])))
    whole = analyse(project.base, data)
    cut_small(1000)
    found = survey_fleet(project, data)
    for unit in found.units:
        own = samples_of(found, unit)
        assert own.readings.tobytes() == whole.samples.readings[own.rows].tobytes()
        for name in ("beliefs", "unassigned", "reasons", "flags"):
            assert getattr(own.diagnosis, name).tobytes() == getattr(whole.diagnosis, name)[own.rows].tobytes()
        assert unit.diagnoses.tolist() == whole.diagnosis.diagnosis_index[own.rows].tolist()
        subjects = latest_subject(project, found, unit), Subject.of_row(replace(project, data=data), unit.row)
        assert len({each.scenario.sample.tobytes() for each in subjects}) == 1


def test_a_slow_rise_shows_in_hourly_samples():
    random, hours = np.random.default_rng(0), np.arange(24 * 300)
    start = np.datetime64("2025-01-01", "ms")
    frames = [
        pl.DataFrame({"取样日期": start + hours.astype("timedelta64[h]")}).with_columns(
            pl.Series("H2", (40 + rise * hours / 24) * random.lognormal(0, 0.08, len(hours))),
            *(pl.lit(value).alias(gas) for gas, value in {"CH4": 12, "C2H6": 8, "C2H4": 6, "C2H2": 0}.items()),
            设备编号=pl.lit(name),
        )
        for name, rise in (("steady", 0), ("creeping", 0.25))
    ]
    creeping, steady = survey_fleet(brbstudio.load("sample:transformer"), sheet(pl.concat(frames))).units
    assert (creeping.name, creeping.course.trend, steady.course.trend) == ("creeping", "worsening", "steady")
    ahead = creeping.course.next_crossing.forecast
    assert ahead.earliest < creeping.time + 140 < ahead.latest


def test_appending_loads_no_kernel(tmp_path):
    brbstudio.save(brbstudio.load("sample:transformer"), tmp_path / "plant.brb")
    fleet().write_csv(tmp_path / "sheet.csv")
    report = "import atexit; atexit.register(lambda: print('numba' in sys.modules))"
    assert run("append", tmp_path / "plant.brb", tmp_path / "sheet.csv", prelude=report).stdout == "False\n"


def test_a_unit_that_is_sampled_every_ten_minutes_shows_its_rise():
    days = np.arange(0, 60, 1 / 144)
    hydrogen = 20 + 50 * days / 30 + np.random.default_rng(0).normal(0, 1.5, len(days))
    times = pl.Series(np.datetime64("2026-01-01", "ms") + (days * 1440).round().astype("timedelta64[m]"))
    steady = dict.fromkeys(["CH4", "C2H6", "C2H4", "C2H2"], 0.5)
    frame = pl.DataFrame({"设备编号": "A", "取样日期": times, "H2": hydrogen} | steady)
    (unit,) = survey_fleet(brbstudio.load("sample:transformer"), sheet(frame.cast(pl.String))).units
    assert (unit.leading.name, unit.course.trend) == ("需要注意", "worsening")
    assert np.corrcoef(unit.outline, range(len(unit.outline)))[0, 1] > 0.95
