from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

import brbstudio
from benchmarks.transformer import GASES, verdicts
from brbstudio.core.language import using_language

pytestmark = pytest.mark.filterwarnings("ignore:No column is known to hold the time")


@pytest.fixture(scope="module")
def base():
    return brbstudio.load("sample:transformer").base


def table(*rows, names=GASES):
    return pl.DataFrame(list(rows), schema=dict.fromkeys(names, pl.Float64), orient="row")


def test_it_agrees_with_a_plain_coding_on_and_between_the_thresholds(base):
    amounts = [0, 0, 0.1, 0.3, 0.9, 1, 3, 5, 10, 15, 20, 50, 60, 149, 150, 200, 1500]
    ours, plain = verdicts(base, table(*np.random.default_rng(0).choice(amounts, (5000, 5)).tolist()))
    assert ours == plain
    assert len(set(plain)) == 10


def test_a_code_that_the_table_lacks_is_undecided(base):
    assert base.diagnose(table((900, 20, 10, 20, 0), (200, 50, 30, 10, 0))).status.tolist() == ["undecided"] * 2


@pytest.mark.parametrize("gas", range(5))
@pytest.mark.parametrize("reading", [None, -9999])
def test_a_missing_gas_is_neither_normal_nor_a_fault(base, gas, reading):
    row = [10, 20, 4, 8, 0]
    assert base.diagnose(table(row)).diagnosis.tolist() == ["正常"]
    row[gas] = reading
    assert base.diagnose(table(row)).status.tolist() == ["undecided"]


def test_fast_growth_needs_attention_and_a_first_sample_gets_the_plain_verdict(base):
    steady, grown, hot = (10, 20, 4, 8, 0), (10, 30, 6, 20, 0), (130, 320, 90, 560, 4)
    readings = table(steady, grown, grown, grown, hot)
    assert base.diagnose(readings).diagnosis.tolist() == ["正常"] * 4 + ["高温过热"]
    days = [date(2026, month, 15) for month in (1, 2, 3, 4, 5)]
    history = readings.with_columns(设备编号=pl.Series(list("AAABB")), 取样日期=pl.Series(days))
    assert base.diagnose(history).diagnosis.tolist() == ["正常", "需要注意", "正常", "正常", "高温过热"]


@pytest.mark.parametrize(("step", "first"), [(1, 24), (7, 3), (30, 1)])
def test_growth_shows_however_often_the_oil_is_sampled(base, step, first):
    def verdicts(per_day):
        days = np.arange(0, 61, step)
        dates = pl.Series([date(2026, 1, 1) + timedelta(int(day)) for day in days])
        readings = table(*((10 + per_day * day, 20, 4, 8, 0) for day in days))
        return base.diagnose(readings.with_columns(设备编号=pl.lit("A"), 取样日期=dates)).diagnosis.tolist()

    assert set(verdicts(0.9)) == {"正常"}
    assert set(verdicts(1.55)[:first]) == {"正常"}
    assert set(verdicts(1.55)[first:]) == {"需要注意"}


@pytest.mark.parametrize("minutes", [60, 30, 10, 1])
@pytest.mark.parametrize("analysed_every", [1, 100])
@pytest.mark.parametrize(("per_month", "verdict"), [(50, "需要注意"), (25, "正常")])
def test_an_online_monitor_sees_the_whole_month(base, minutes, analysed_every, per_month, verdict):
    steps = np.arange(0, 45 * 1440, minutes)
    hydrogen = np.where(np.arange(len(steps)) % analysed_every == 0, 20 + per_month * steps / 1440 / 30, np.nan)
    times = pl.Series(np.datetime64("2025-01-01", "ms") + steps.astype("timedelta64[m]"))
    frame = pl.DataFrame(
        {"取样日期": times, "H2": hydrogen, "CH4": 5, "C2H6": 5, "C2H4": 5, "C2H2": 0.1, "设备编号": "A"}
    )
    assert set(base.diagnose(frame).diagnosis[(steps > 35 * 1440) & ~np.isnan(hydrogen)]) == {verdict}


def hydrocarbon_verdicts(base, hours, ethylene, noise):
    """For 40 units, with 100 μL/L of other hydrocarbons. One row for each, which is true where it needs attention."""
    random, shape = np.random.default_rng(0), (40, len(hours))
    readings = {gas: np.full(shape, level) for gas, level in zip(GASES, (40.0, 60.0, 40.0, 0.0, 0.3), strict=True)}
    readings["C2H4"] += ethylene
    frame = pl.DataFrame({gas: (x * random.lognormal(0, noise, shape)).ravel() for gas, x in readings.items()})
    times = np.datetime64("2025-01-01", "ms") + np.tile(hours, 40).astype("timedelta64[h]")
    frame = frame.with_columns(设备编号=pl.Series(np.arange(40).repeat(len(hours))), 取样日期=pl.Series(times))
    return base.diagnose(frame).diagnosis.reshape(shape) == "需要注意"


@pytest.mark.parametrize(("step", "noise"), [(1, 0.08), (4, 0.08), (24, 0.05)])
def test_noise_is_no_growth_and_hides_none(base, step, noise):
    hours = np.arange(0, 24 * 90, step)
    days = hours / 24
    assert hydrocarbon_verdicts(base, hours, 5, noise)[:, days > 5].mean() < 0.001
    rising = hydrocarbon_verdicts(base, hours[days < 72], (days[days < 72] - 40).clip(0) * 1.0, 0.03)
    assert rising[:, days[days < 72] > 67].all()


@pytest.mark.parametrize("step", [1, 24, 7 * 24])
def test_a_jump_shows_at_once_and_for_the_rest_of_the_month(base, step):
    hours = np.arange(0, 24 * 100, step)
    days = hours / 24
    found = hydrocarbon_verdicts(base, hours, 30 * (days >= 42), 0.01)
    assert found[:, (days >= 42) & (days < 70)].all()
    assert not found[:, (days < 42) | (days > 80)].any()


def test_a_sample_that_confirms_growth_the_next_day_is_not_normal(base):
    assert hydrocarbon_verdicts(base, 24 * np.array([0, 31, 32]), np.array([0, 25, 25]), 0)[:, 1:].all()


def test_chinese_headers_need_no_option(base):
    readings = table((130, 320, 90, 560, 4), names=["氢气", "甲烷(μL/L)", "乙烷", "乙烯 (ppm)", "乙炔"])
    assert base.diagnose(readings).diagnosis.tolist() == ["高温过热"]


@pytest.mark.parametrize("normal_is_alarm", [False, True])
def test_a_formula_casts_doubt_unless_the_rules_for_normal_watch_its_columns(normal_is_alarm):
    def status(watched):
        two = {"grades": ["low", "high"], "thresholds": [1]}
        base = brbstudio.RuleBase.from_dict(
            {
                "attributes": [{"name": "a", **two}, {"name": "b", **two}, {"name": "r", "formula": "a / b", **two}],
                "outcomes": [{"name": "normal"}, {"name": "leak"}],
                "rules": [
                    {"if": dict.fromkeys(watched, "low"), "then": {"normal": 1}, "alarm": normal_is_alarm},
                    {"if": {"r": "high"}, "then": {"leak": 1}, "alarm": not normal_is_alarm},
                ],
            }
        )
        return base.diagnose(table((0, 0), (0, None), names="ab")).status.tolist()

    assert status("ab") == ["ok", "undecided"]
    assert status("a") == ["undecided", "undecided"]


def test_in_chinese_the_advice_has_no_english_half(base):
    with using_language("zh"):
        chinese = brbstudio.load("sample:transformer").base
    assert base.outcomes[0].advice == "按原周期取样。 / Keep sampling at the usual interval."
    assert [each.advice for each in chinese.outcomes] == [each.advice.split(" / ")[0] for each in base.outcomes]
