from dataclasses import replace
from datetime import datetime

import numpy as np
import polars as pl
import pytest

from brbstudio.gui.live.units import UnitState
from brbstudio.project.project import Project
from brbstudio.rules.base import RuleBase
from brbstudio.rules.formulas import evaluate
from brbstudio.rules.timeline import Timeline
from brbstudio.sources.records import Record, RecordBatch
from brbstudio.storage.journal import Journal
from brbstudio.storage.models import read_model
from brbstudio.storage.tables import read_table
from brbstudio.workflows.live.results import alarm_evidence
from tests.live.plant import START, Plant

DAY = 86_400
RULES = {
    "attributes": [
        {"name": "growth", "formula": "rate(gas)", "grades": ["steady", "rising"], "thresholds": [0.5]},
        {"name": "level", "formula": "mean(gas, 4)", "grades": ["low", "high"], "thresholds": [500]},
    ],
    "outcomes": [{"name": "normal"}, {"name": "inspect"}],
    "rules": [
        {"if": {"growth": "steady"}, "then": {"normal": 1}},
        {"if": {"growth": "rising"}, "then": {"inspect": 1}},
    ],
}


@pytest.mark.parametrize("restart_every", [100, 7, 1])
def test_time_attributes_are_the_same_live_and_after_restarts(tmp_path, restart_every):
    chance = np.random.default_rng(restart_every)
    gas, days = chance.uniform(10, 99, (30, 2)), chance.integers(1, 9, 30).cumsum()
    found = []
    for first in range(0, 30, restart_every):
        with Plant(tmp_path / "journal", RULES) as plant:
            for (one, two), day in zip(gas[first:][:restart_every].tolist(), days[first:].tolist(), strict=False):
                step = plant.step({"A": {"gas": one}, "B": {"gas": two}}, at=START + day * DAY)
                found.append([each.evidence.readings for each in step.batch.results])
                plant.wait(1, "lost")
    found = np.array(found)
    assert np.isnan(found[0, :, 0]).all()
    assert found[1:, :, 0] == pytest.approx(np.diff(gas, axis=0) / np.diff(days)[:, None])
    assert found[:, :, 1] == pytest.approx(np.array([gas[max(at - 3, 0) : at + 1].mean(axis=0) for at in range(30)]))


def test_growth_spans_its_period_in_bounded_memory_over_restarts(tmp_path):
    rules = RULES | {"attributes": [RULES["attributes"][0] | {"formula": "growth(gas, 30)"}]}
    seconds = START + np.arange(0, 60 * DAY, 600)
    gas = 50 * (seconds - START) / (30 * DAY) + np.random.default_rng(0).normal(size=len(seconds))
    found = []
    for part in np.array_split(np.arange(len(gas)), 3):
        with Plant(tmp_path / "journal", rules) as plant:
            for rows in np.array_split(part, 20):
                records = [Record("A", seconds[row], {"gas": gas[row]}, {}, plant.now, "A") for row in rows.tolist()]
                step = plant.engine.take(RecordBatch("live", "", records), (plant.now, plant.now))
                found += [each.evidence.readings[0] for each in step.batch.results]
            plant.wait(1, "lost")
    whole = evaluate("growth(gas, 30)", {"gas": gas}, Timeline.of(seconds * 1e6, dated=True))
    np.testing.assert_allclose(found, whole, atol=1e-8)
    assert found[-1] == pytest.approx(50, abs=1)
    with Journal(tmp_path / "journal") as journal:
        assert len(journal.tails()) < 1100


def test_growth_outlives_a_clock_that_stops_in_the_past(tmp_path):
    rules = RULES | {"attributes": [RULES["attributes"][0] | {"formula": "growth(gas, 30)"}]}
    with Plant(tmp_path / "journal", rules) as plant:
        for day in range(70):
            plant.one({"gas": 2.0 * day}, at=START + day * DAY)
        for count in range(400):
            plant.one({"gas": float(count)}, at=START - 900 * DAY)
        assert plant.one({"gas": 140.0}, at=START + 70 * DAY).evidence.readings[0] == pytest.approx(60)
    with Journal(tmp_path / "journal") as journal:
        assert len(journal.tails()) < 210


@pytest.mark.parametrize("table", ["data", "history"])
def test_the_projects_history_comes_first(tmp_path, table):
    times = [f"{datetime.fromtimestamp(START - days * DAY)}" for days in (20, 10, 5)]
    pl.DataFrame({"time": times, "equipment": ["T1", "T1", "T2"], "gas": [1, 10, 90]}).write_csv(tmp_path / "old.csv")
    project = replace(Project(base=RuleBase.from_dict(RULES)), **{table: read_table(tmp_path / "old.csv").data})
    with Plant(rules=project) as plant:
        results = plant.step({name: {"gas": 40.0} for name in ("t1", "T2", "T3")}, at=START).batch.results
    assert [each.evidence.readings for each in results[:2]] == [[3, 17], [-10, 65]]
    assert results[2].status == "undecided"


def test_a_clock_that_was_set_back_costs_one_sample():
    with Plant(rules=RULES) as plant:
        for day in range(20):
            plant.one({"gas": 50.0}, at=START + day * DAY)
        rates = [plant.one({"gas": 2.0 * d}, at=START - (900 - d) * DAY).evidence.readings[0] for d in range(20)]
    assert np.isnan(rates[0]) and rates[1:] == [2] * 19


def test_an_alarm_keeps_its_rate(tmp_path):
    with Plant(tmp_path / "journal", RULES) as plant:
        for day in range(4):
            plant.one({"gas": 3.0 * day}, at=START + day * DAY)
    with Journal(tmp_path / "journal") as journal:
        evidence = alarm_evidence(journal, journal.alarm(1))
    assert evidence.trace().leading.name == "inspect" and evidence.scenario().sample.tolist() == [3, 4.5]


def test_a_tile_blames_no_sensor_for_a_short_history():
    gases = {"H2": 900.0, "CH4": 200.0, "C2H6": 30.0, "C2H4": 300.0, "C2H2": 280.0}
    with Plant(rules=read_model("sample:transformer").project) as plant:
        first = plant.one(gases)
    assert first.diagnosis and not first.complete and "missing" not in UnitState(first, "", 0).detail
    with Plant() as plant:
        assert "missing" in UnitState(plant.one({"flow": 5.0})._replace(diagnosis="blocked"), "", 0).detail
