import numpy as np
import polars as pl
import pytest

from brbstudio import BRBClassifier
from brbstudio.core.progress import Progress
from brbstudio.project.dataset import Dataset
from brbstudio.rules.formulas import evaluate, look_back_of
from brbstudio.rules.timeline import is_too_short
from brbstudio.training.learning.temporal import with_proposals
from brbstudio.workflows.training.learn_survey import survey

MACHINES, LENGTH = 24, 50
MACHINE, CYCLE = np.divmod(np.arange(MACHINES * LENGTH), LENGTH)


def runs(label, seed=0, **columns):
    """In shuffled rows."""
    noise = np.random.default_rng(seed).normal(size=len(CYCLE))
    frame = pl.DataFrame({"engine": [f"E{each}" for each in MACHINE], "cycle": CYCLE, "noise": noise, **columns})
    return frame.with_columns(fault=pl.Series(np.where(label, "worn", "normal"))).sample(
        fraction=1, shuffle=True, seed=seed
    )


def shaking(seed):
    worn = MACHINE % 2 == 1
    return runs(worn, seed, flow=np.random.default_rng(seed + 9).normal(size=len(CYCLE)) * (1 + worn))


def surveyed(frame, **more):
    return survey(Dataset.of("runs.csv", frame, equipment="engine"), "fault", **more)


def proposed(frame):
    examples = (found := surveyed(frame)).without(found.left_out)
    return [each.formula for each in with_proposals(examples, 0, Progress()).attributes if each.formula]


def test_a_fault_that_only_shakes_is_learned_from_its_spread():
    train, test = shaking(0), shaking(1)
    model = BRBClassifier(max_rules=4).fit(train.drop("fault"), train["fault"])
    assert any(each.formula.startswith("spread(flow") for each in model.rule_base_.attributes)
    assert not {"cycle", "engine"} & {*model.rule_base_.inputs}
    assert np.mean(model.predict(test.drop("fault")) == test["fault"].to_numpy()) > 0.85


@pytest.mark.parametrize("early", [1, 8, 30])
def test_the_clock_is_not_learned(early):
    assert "cycle" in surveyed(frame := runs(early <= CYCLE)).left_out
    assert proposed(frame) == []


def test_a_machines_own_level_is_not_learned():
    random = np.random.default_rng(0)
    level = random.normal(size=MACHINES)[MACHINE] + random.normal(size=len(CYCLE))
    assert proposed(runs(MACHINE % 2 == 1, level=level)) == []


def test_nothing_looks_back_where_the_present_reading_tells():
    flow = np.random.default_rng(3).normal(size=len(CYCLE))
    assert proposed(runs(flow > 0, flow=flow)) == []


def test_values_are_computed_before_rows_are_dropped_or_split():
    frame = runs(MACHINE % 2 == 1, wear=CYCLE**2 * 1.0)
    frame = frame.with_columns(fault=pl.when(pl.col("cycle") % 5 == 4).then("fault"))
    examples = surveyed(frame, derived={"growth": "change(wear)"}).examples[np.arange(0, 200, 7)]
    assert look_back_of(examples.attributes).count == 1
    expected = 2 * examples.provenance.times - 1
    np.testing.assert_array_equal(examples.readings[:, -1], expected)
    shorter = examples.history.within(1)
    np.testing.assert_array_equal(evaluate("change(wear)", shorter.columns, shorter.timeline)[shorter.rows], expected)


def test_hours_that_do_not_tick_evenly_stay_a_reading():
    hours = np.random.default_rng(0).uniform(0, 9000, 300)
    frame = pl.DataFrame({"hours": hours, "load": hours[::-1], "fault": np.where(hours > 5000, "worn", "normal")})
    found = survey(Dataset.of("pumps.csv", frame), "fault")
    assert found.examples.history is None and not found.left_out


def test_a_lone_sample_does_not_pass_for_a_machine_that_has_not_moved():
    random, worn = np.random.default_rng(0), (MACHINE % 2 == 1) & (CYCLE >= 30)
    level = 20 * random.normal(size=MACHINES)[MACHINE] + 0.5 * random.normal(size=len(CYCLE)) + 3 * worn
    departure = next(each for each in proposed(runs(worn, level=level)) if " - mean(level" in each)
    assert is_too_short(evaluate(departure, {"level": np.array([5.0])})).all()
