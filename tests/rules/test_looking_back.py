import statistics
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

import brbstudio
from brbstudio import InputError, RuleBase
from brbstudio.project.dataset import Dataset
from brbstudio.project.project import Project
from brbstudio.rules.codes import Flag, Reason
from brbstudio.rules.formulas import evaluate, look_back_of
from brbstudio.rules.input_columns import InputColumns, sample_at
from brbstudio.rules.readings import derive, derive_after, encode
from brbstudio.rules.timeline import Timeline, is_too_short
from brbstudio.rules.whatif import Scenario, explain
from brbstudio.workflows.data.samples import latest_samples, read_samples
from brbstudio.workflows.diagnosis.diagnose import analyse, results_table
from brbstudio.workflows.service import cases


def graded(name, formula=None, threshold=1):
    more = {"formula": formula} if formula else {}
    return {"name": name, "grades": ["low", "high"], "thresholds": [threshold], **more}


def base_of(*attributes, rules=None):
    rules = rules or [{"if": {attributes[-1]["name"]: "high"}, "then": {"inspect": 1}}]
    outcomes = [{"name": "normal"}, {"name": "inspect"}]
    return RuleBase.from_dict({"attributes": list(attributes), "outcomes": outcomes, "rules": rules})


GAS = base_of(
    graded("gas", threshold=150),
    graded("growth", "rate(gas)"),
    rules=[
        {"if": {"gas": "high"}, "then": {"inspect": 1}},
        {"if": {"gas": "low"}, "then": {"normal": 1}},
        {"if": {"growth": "high"}, "then": {"inspect": 1}},
        {"if": {"growth": "low"}, "then": {"normal": 0.5}},
    ],
)
NESTED = base_of(graded("total", "a + b"), graded("smooth", "mean(rate(total), 3) + spread(a, 4) - slope(b, 2)"))


def table(**columns):
    roles = {role: role for role in ("time", "equipment") if role in columns}
    return Dataset.of("fleet.csv", pl.DataFrame(columns), **roles)


def by_hand(function, x, times, machines, window):
    for row, value in enumerate(x):
        own = (machines == machines[row]) & (machines > 0)
        earlier = sorted(set(times[own & (times < times[row])]))[1 - window :]
        steps = [(time, x[own & (times == time) & ~np.isnan(x)]) for time in earlier]
        points = [(time, values.mean()) for time, values in steps if len(values)] + [(times[row], value)]
        t, y = np.array(points).T
        if np.isnan(value) or (len(y) == 1 and function != "mean"):
            yield np.nan
        elif function in ("change", "rate"):
            yield (y[1] - y[0]) / (t[1] - t[0] if function == "rate" else 1)
        elif function == "slope":
            yield statistics.linear_regression(t, y).slope
        else:
            yield statistics.fmean(y) if function == "mean" else statistics.stdev(y)


@pytest.mark.parametrize("function", ["change", "rate", "mean", "spread", "slope"])
@pytest.mark.parametrize("seed", range(4))
def test_the_functions_match_a_plain_calculation(function, seed):
    random = np.random.default_rng(seed)
    x, times = 1e6 + random.normal(size=200), random.integers(80, size=200) + 0.0
    x[random.random(200) < 0.15], times[:5], machines = np.nan, np.nan, random.integers(4, size=200)
    window = 2 if function in ("change", "rate") else [2, 3, 7, 100][seed]
    formula = f"{function}(x)" if function in ("change", "rate") else f"{function}(x, {window})"
    values = evaluate(formula, {"x": x}, Timeline.of(times, machines))
    np.testing.assert_allclose(values, list(by_hand(function, x, times, machines, window)), rtol=0, atol=1e-7)
    assert (is_too_short(values) == (np.isnan(values) & ~np.isnan(x))).all()


def test_a_wild_reading_leaves_no_trace_behind_its_window():
    x = np.array([1e30, *[0.1] * 9])
    timeline = Timeline.of(np.arange(10.0))
    assert evaluate("spread(x, 3)", {"x": x}, timeline)[3:].tolist() == [0] * 7
    assert evaluate("mean(x, 3)", {"x": x}, timeline)[3:].tolist() == [0.1] * 7


def test_rates_are_per_day_and_per_machine_in_tables_and_frames():
    columns = {
        "equipment": ["B", "A", "a ", "B"],
        "time": ["2024年1月21日", "2024-01-11", "2024-01-01", "2024/1/1"],
        "gas": [50.0, 40, 10, 40],
    }
    expected = [0.5, 3, np.nan, np.nan]
    np.testing.assert_array_equal(read_samples(GAS, table(**columns)).readings[:, 1], expected)
    np.testing.assert_array_equal(encode(GAS, pl.DataFrame(columns))[:, 1], expected)
    odd = dict(zip(("who", "when", "gas"), columns.values(), strict=True))
    np.testing.assert_array_equal(encode(GAS, odd, time="when", equipment="who")[:, 1], expected)


def test_a_counter_serves_as_the_time():
    data = table(equipment=[1, 1, 1], cycle=[5, 1, 3], gas=[9, 1, 2])
    np.testing.assert_array_equal(read_samples(GAS, data).readings[:, 1], [3.5, np.nan, 0.5])


def test_a_first_sample_raises_a_fault_and_is_never_called_healthy():
    analysis = analyse(GAS, table(equipment=["A", "B", "C"], time=["2024-01-01"] * 3, gas=[10, 200, None]))
    results = results_table(analysis)
    assert results["diagnosis"].to_list() == [None, "inspect", None]
    assert results["flags"][:2].to_list() == ["short_history:growth;short_history", "short_history:growth"]
    assert analysis.diagnosis.flags[2].tolist() == [Flag.MISSING, Flag.MISSING]
    first = explain(Scenario(GAS, analysis.samples.inputs_at(0)))
    assert first.trace.reason == Reason.SHORT_HISTORY and not first.advice
    assert "history is too short for growth" in first.trace.sentence and "sensor" not in first.trace.sentence


def test_an_error_code_enters_no_window():
    base = base_of(graded("level", "mean(gas, 3)"))
    result = analyse(base, table(time=[1, 2, 3], gas=[10, -9999, 20]))
    np.testing.assert_array_equal(result.samples.readings[:, 0], [10, np.nan, 15])
    assert result.diagnosis.flags[:, 0].tolist() == [0, Flag.ERROR_CODE, 0]


def test_without_a_time_no_row_looks_at_another():
    samples = read_samples(GAS, table(gas=[1, 100]))
    assert is_too_short(samples.readings[:, 1]).all() and "--time" in samples.notices()[0]
    with pytest.warns(UserWarning, match="time="):
        assert GAS.diagnose([[1.0], [100.0]]).status.tolist() == ["undecided"] * 2


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"time": [1, 1, 2, 2], "site": list("abab")}, "several machines"),
        ({"time": [1, 2, 3, 4], "machine": list("abab"), "asset": list("cdcd")}, "could name the equipment"),
        ({"time": ["01/02/2024", "02/02/2024", "03/02/2024", "04/02/2024"]}, "day/month"),
    ],
)
def test_a_doubtful_order_is_refused(columns, cause):
    with pytest.raises(InputError, match=cause):
        read_samples(GAS, table(gas=[1, 2, 3, 4], **columns))


@pytest.mark.parametrize(
    "formula", ["mean(x)", "mean(x, 1)", "slope(x, y)", "spread(x, 2.5)", "rate(x, 2)", "x + rate(1)"]
)
def test_wrong_arguments_are_explained(formula):
    with pytest.raises(InputError, match="Write"):
        base_of(graded("a", formula))


def test_a_bounded_tail_gives_the_values_of_the_whole_table():
    random = np.random.default_rng(0)
    times = [datetime(2024, 1, 1) + timedelta(hours=int(hour)) for hour in np.sort(random.integers(90, size=60))]
    a, b = random.normal(size=(2, 60))
    a[::7] = np.nan
    samples = read_samples(NESTED, table(equipment=["A"] * 60, time=times, a=a, b=b))
    assert look_back_of(NESTED.attributes).count == 3
    for row, time in enumerate(times):
        so_far = samples.data.without_samples(np.arange(row, 60))
        past = latest_samples(NESTED, so_far)("a").at(time)
        live = derive_after(NESTED, past, {"a": a[[row]], "b": b[[row]]})[0]
        np.testing.assert_allclose(live, samples.readings[row])
        np.testing.assert_allclose(Scenario(NESTED, samples.inputs_at(row)).sample, samples.readings[row])
        assert len(set(past.times)) <= 4


def test_what_if_moves_the_rate_with_the_reading():
    samples = read_samples(GAS, table(time=["2024-01-01", "2024-01-11"], gas=[10, 12]))
    assert Scenario(GAS, samples.inputs_at(1)).with_reading(0, 60).sample.tolist() == [60, 5]


def test_it_is_format_2_and_no_c_file(tmp_path):
    base = RuleBase.from_dict(
        {
            "attributes": [{"name": "g", "formula": "rate(x)", "grades": ["low", "high"], "values": [0, 1]}],
            "outcomes": [{"name": "normal"}, {"name": "inspect"}],
            "rules": [{"if": {"g": "high"}, "then": {"inspect": 1}}],
        }
    )
    assert base.to_dict()["format"] == 2
    with pytest.raises(InputError, match=r"rate\(x\).*earlier samples"):
        brbstudio.save(base, tmp_path / "rules.c")


def test_a_case_keeps_its_earlier_samples(tmp_path):
    history = table(equipment=["A", "B", "A"], time=["2024-01-01", "2024-01-05", "2024-01-11"], gas=[10, 99, 60])
    scenario = Scenario(GAS, read_samples(GAS, history).inputs_at(2))
    brbstudio.save(cases.with_new_case(Project(GAS), scenario, row=2, table=history), tmp_path / "p.brb")
    project = brbstudio.load(tmp_path / "p.brb")
    assert cases.scenario_of(project, project.cases[0]).sample.tolist() == [60, 5]
    project = cases.with_confirmation(project, project.cases[0], project.base.outcomes[1])
    assert project.data.text(project.data.target).to_list() == [None, "inspect"]
    assert read_samples(GAS, project.data).readings[-1].tolist() == [60, 5]
    assert cases.similar_cases(project, explain(scenario).trace)[0].similarity == pytest.approx(1)


def plain_growth(times, values, period):
    """The definition in docs/inference.md, for one machine without gaps and with at most one sample in a slot."""
    stretches = [np.flatnonzero((times > t - period / 6) & (times <= t)) for t in times]
    levels, moments = (np.array([each[own].mean() for own in stretches]) for each in (values, times))
    steps, found = np.abs(np.diff(values, prepend=np.nan)), []
    for now in range(1, len(times)):
        whole = max(row for row in range(now) if stretches[row][0] == 0)
        old = np.interp(moments[now] - period, moments[whole : now + 1], levels[whole : now + 1])
        low = min(old, levels[now - 1]) if times[now] - times[now - 1] <= period else old
        begin = end = stretches[now][0]
        for _ in range(5):
            begin = stretches[begin - 1][0] if begin else 0
        calm = steps[max(begin, 1) : end if end - max(begin, 1) >= 4 else now]
        jump = values[now] - low - 4 * (calm.mean() if len(calm) else 0)
        found.append(max(levels[now] - old, jump) if jump > 0 else levels[now] - old)
    return found


@pytest.mark.parametrize("gap", [0.02, 0.3, 2, 10, 50])
def test_growth_agrees_with_its_definition(gap):
    random = np.random.default_rng(0)
    times = random.exponential(gap, (3, 2500 if gap < 0.1 else 300)).cumsum(axis=1)
    values = (random.normal(size=times.shape) + 30 * (random.random(times.shape) < 0.02)).cumsum(axis=1)
    timeline = Timeline.of(times.ravel(), np.arange(1, 4).repeat(times.shape[1]))
    found = evaluate("growth(x, 30)", {"x": values.ravel()}, timeline).reshape(times.shape)
    assert is_too_short(found[:, 0]).all()
    for own, days, readings in zip(found, times, values, strict=True):
        hourly = np.unique(np.floor(24 * days), return_index=True)[1]
        np.testing.assert_allclose(own[hourly[1:]], plain_growth(days[hourly], readings[hourly], 30), atol=1e-8)
        for row in np.setdiff1d(np.arange(len(days)), hourly)[-2:]:
            seen = np.append(hourly[hourly < row], row)
            assert own[row] == pytest.approx(plain_growth(days[seen], readings[seen], 30)[-1])


@pytest.mark.parametrize("gap", [0.005, 0.04, 40])
@pytest.mark.parametrize(
    ("formula", "most"),
    [
        ("growth(x, 30)", 1010),
        ("growth(x + y, 30) - growth(y, 3)", 2020),
        ("mean(growth(x, 30), 5)", 1020),
        ("growth(mean(x, 3), 30)", 3030),
        ("growth(growth(y, 20), 30)", 3900),
    ],
)
def test_a_sample_keeps_a_short_past_that_gives_its_growth(gap, formula, most):
    random, base = np.random.default_rng(1), base_of(graded("g", formula))
    times, (x, y) = random.exponential(gap, 20_000).cumsum(), random.normal(size=(2, 20_000)).cumsum(axis=1)
    x[random.random(20_000) < 0.2] = np.nan
    x[[0, 1, 100]] = np.nan, np.nan, 1e30
    columns = InputColumns({"x": x, "y": y}, {}, Timeline.of(times), look_back_of(base.attributes))
    whole = derive(base, columns)
    # An inner growth has no value at the first sample, so there the table and a past remember different ones.
    for row in random.integers(10_000 if "growth(growth" in formula else 0, 20_000, size=25):
        scenario = Scenario(base, sample_at(columns, row))
        np.testing.assert_allclose(scenario.sample, whole[row], atol=1e-8)
        assert len(scenario.past.times) <= most


def test_a_steady_reading_grows_by_exactly_nothing():
    found = evaluate("growth(x, 30)", {"x": np.full(5000, 15.7)}, Timeline.of(np.arange(5000) / 100))
    assert set(found[1:]) == {0}
