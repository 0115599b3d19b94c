import warnings
from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_breast_cancer, make_classification

from brbstudio import BRBClassifier, RuleBase
from brbstudio.core.errors import InputError
from brbstudio.rules.codes import Flag
from brbstudio.rules.formulas import evaluate, named_in
from brbstudio.rules.wording import rule_sentence
from brbstudio.training.learning import derived, grades
from brbstudio.training.learning.examples import LearningSamples, labels_as_outcomes
from brbstudio.training.learning.learner import learn_rule_base
from tests.training.learning.tables import few_blends, hits, pumps  # noqa: F401


def learned(frame, target="fault", numeric=False, **limits):
    return learn_rule_base(frame.drop(target), frame[target], numeric=numeric, random_state=0, **limits)


def test_it_finds_short_rules_that_hold_on_new_samples():
    table, unseen = pumps(500), pumps(2000, seed=1)
    base = learned(table, max_rules=8, max_conditions=2)
    assert len(base.rules) <= 8
    assert max(len(rule.conditions) for rule in base.rules) <= 2
    assert hits(base, unseen) > 0.96
    assert np.mean(base.diagnose(unseen).status == "ok") > 0.98
    assert base.diagnose(table).flags.max() < Flag.IMPLAUSIBLE
    assert RuleBase.from_dict(base.to_dict()).diagnose(unseen).beliefs == pytest.approx(base.diagnose(unseen).beliefs)
    for attribute in base.attributes:
        assert {grade.name for grade in attribute.grades} <= {"very low", "low", "medium", "high", "very high"}
        assert all(value == float(f"{value:.3g}") for value in attribute.marks)
    assert all(belief == round(belief, 2) for rule in base.rules for belief in rule.beliefs.values())


@pytest.mark.parametrize(("limits", "most"), [({}, 12), ({"max_attributes": 4}, 4), ({"max_attributes": 1}, 1)])
def test_the_rules_are_few_enough_to_sign(limits, most):
    X, y = make_classification(600, 30, n_informative=16, n_classes=4, random_state=0)
    base = learn_rule_base(X, y, numeric=False, random_state=0, **limits)
    assert len(base.rules) <= 20
    assert max(len(rule.conditions) for rule in base.rules) <= 3
    assert most - 1 <= len(base.attributes) <= most
    assert base.errors == []


@pytest.mark.parametrize("seed", range(3))
def test_thresholds_stay_apart_where_the_classes_would_draw_them_together(seed):
    level = np.random.default_rng(seed).uniform(0, 60, 1500)
    base = learn_rule_base(level[:, None], np.digitize(level, [16.4, 18, 40]), numeric=False, random_state=seed)
    marks = base.attributes[0].marks
    assert list(base.diagnose(np.array([[39.0], [41.0]])).leading) == ["2", "3"]
    assert min(abs(each - 40) for each in marks) <= 1
    assert all(high - low > 0.15 * high for low, high in pairwise(marks))


@pytest.mark.parametrize("seed", range(4))
def test_conditions_on_skewed_amounts_can_be_signed(seed):
    random = np.random.default_rng(seed)
    gases = random.lognormal(2, 2, (400, 5)) * (random.random((400, 5)) > 0.2)
    faults = (np.log1p(gases[:, :4]) + random.normal(0, 1, (400, 4))).argmax(axis=1)
    for attribute in learn_rule_base(gases, faults, numeric=False, random_state=seed).attributes:
        amounts = evaluate(attribute.formula or attribute.name, {f"x{at}": x for at, x in enumerate(gases.T)})
        for each in attribute.thresholds:
            half = each.transition / 2
            assert np.nanmin(amounts) < each.value < np.nanmax(amounts)
            assert each.value - half >= 0 or np.nanmin(amounts) < 0
            assert f"{half:.3e}".replace(".", "")[:4].rstrip("0") in {"", *"123456789", "15", "25"}


@pytest.mark.parametrize(("rows", "wrong_labels"), [(600, 0), (1500, 0), (1500, 0.05)])
def test_hard_limits_come_back_as_one_threshold_each(rows, wrong_labels):
    random = np.random.default_rng(rows)
    X = random.uniform(0, 100, (rows, 5))
    y = np.select([X[:, 0] > 73, (X[:, 1] > 40) & (X[:, 2] < 55)], [1, 2])
    y = np.where(random.random(rows) < wrong_labels, random.integers(3, size=rows), y)
    base = learn_rule_base(X, y, numeric=False, random_state=0)
    marks = {each.name: each.marks for each in base.attributes}
    for name, limit in ("x0", 73), ("x1", 40), ("x2", 55):
        assert [each for each in marks[name] if abs(each - limit) < 15] == pytest.approx([limit], abs=1)
    assert len(base.rules) <= 7


def test_a_gradual_border_stays_soft():
    random = np.random.default_rng(0)
    level = random.uniform(0, 100, 2000)
    base = learn_rule_base(level[:, None], level + random.normal(0, 10, 2000) > 50, numeric=False, random_state=0)
    beliefs = base.diagnose(np.array([[20.0], [45.0], [55.0], [80.0]])).beliefs[:, 1]
    assert beliefs == pytest.approx([0, 0.31, 0.69, 1], abs=0.2)  # the normal distribution's


def as_printed(base):
    """With every threshold sharp, as somebody reads them who has only the sheet."""
    sharp = (tuple(replace(cut, transition=0) for cut in each.thresholds) for each in base.attributes)
    return replace(
        base, attributes=tuple(replace(a, thresholds=t) for a, t in zip(base.attributes, sharp, strict=True))
    )


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(("rows", "border", "blur"), [(2000, 50, 10), (400, 70, 5), (1500, 88, 4)])
def test_the_verdict_changes_at_a_printed_number(rows, border, blur, seed):
    random = np.random.default_rng(seed)
    level = random.uniform(0, 100, rows)
    base = learn_rule_base(level[:, None], level + random.normal(0, blur, rows) > border, numeric=False, random_state=0)
    grid = np.linspace(0, 100, 1001)
    leading = base.diagnose(grid[:, None]).leading
    (change,) = grid[1:][leading[1:] != leading[:-1]]
    assert min(abs(each.value - change) for each in base.attributes[0].thresholds) <= 2.5
    assert np.mean(as_printed(base).diagnose(grid[:, None]).leading != leading) <= 0.025


def test_the_printed_numbers_alone_give_nearly_the_same_verdicts():
    X, y = load_breast_cancer(return_X_y=True)
    bases = [learn_rule_base(X[::2], y[::2], numeric=False, random_state=seed) for seed in range(3)]
    unseen = {f"x{index}": column for index, column in enumerate(X[1::2].T)}
    assert (
        np.mean([as_printed(each).diagnose(unseen).leading != each.diagnose(unseen).leading for each in bases]) < 0.025
    )


@pytest.mark.parametrize(("noise", "slope"), [(0.5, 0), (2, 0), (1, 0.1)])
def test_a_step_in_a_number_is_one_sharp_threshold_and_a_slope_is_none(noise, slope):
    random = np.random.default_rng(2)
    X = random.uniform(0, 100, (1000, 3))
    base = learn_rule_base(
        X, 10 * (X[:, 0] > 40) + slope * X[:, 1] + random.normal(0, noise, 1000), numeric=True, random_state=0
    )
    cuts = {each.name: each.thresholds for each in base.attributes}
    assert [(each.value, each.transition) for each in cuts["x0"] if 30 < each.value < 50] == [(40, 0)]
    assert not slope or max(each.transition for each in cuts["x1"]) > 25


def cylinders(names, rows, seed):
    """One bank of three runs a little hotter than the other, under a load that moves all six far more."""
    random = np.random.default_rng(seed)
    fault = random.random(rows) < 0.4
    readings = random.normal(400, 10, (rows, 1)) + random.normal(0, 3, (rows, 6))
    readings[:, :3] += 7 * fault[:, None]
    return pl.DataFrame(readings, names).with_columns(fault=np.where(fault, "leak", "normal"))


@pytest.mark.parametrize("name", ["t{}", "exhaust temperature of cylinder {}"])
def test_a_fault_that_shows_a_little_in_many_like_columns_gets_their_sum(name):
    names = [name.format(each) for each in range(6)]
    base = learned(cylinders(names, 500, 0), max_rules=4)
    (total,) = (each for each in base.attributes if len(named_in(each.formula)) > 2)
    signs = evaluate(total.formula, dict(zip(names, np.eye(6), strict=True)))
    assert (signs * signs[0]).tolist() == [1, 1, 1, -1, -1, -1]
    assert len(total.name) <= 60
    assert hits(base, cylinders(names, 2000, 1)) > 0.9  # The best possible is 0.92, and one difference gives 0.80.


def test_a_difference_names_its_unit_once():
    one, other = np.random.default_rng(0).uniform(2, 8, (2, 600))
    examples = LearningSamples.of({"out (°C)": one + 1, "in (°C)": other}, *labels_as_outcomes(one - other > 2))
    assert ("out - in", "°C") in [(each.name, each.unit) for each in derived.propose(examples, np.ones(600))]


def test_unlike_quantities_are_never_summed():
    table = cylinders(["a (bar)", "b (°C)", "c (V)", "d (A)", "e (mm/s)", "f (Hz)"], 500, 0)
    assert not any(" - " in each.formula or " + " in each.formula for each in learned(table, max_rules=4).attributes)


def test_learning_leaves_the_warning_filters_alone():
    learned(pumps(60), max_rules=2)  # Imports may add filters.
    before = list(warnings.filters)
    learned(pumps(60), max_rules=2)
    assert warnings.filters == before


@pytest.mark.parametrize(
    ("first", "second", "alike"),
    [
        ("pressure", "vibration", False),
        ("pump pressure", "pump vibration", False),
        ("a (bar)", "b (mm/s)", False),
        ("油压", "电压", False),
        ("a (bar)", "b (bar)", True),
        ("oil_temp", "water_temp", True),
        ("temp_in", "temp_out", True),
        ("油温", "进口温度", True),
    ],
)
def test_only_like_quantities_are_subtracted(first, second, alike):
    one, other = np.random.default_rng(0).uniform(2, 8, (2, 600))
    examples = LearningSamples.of({first: one, second: other}, *labels_as_outcomes(one - other > 2))
    formulas = " ".join(each.formula for each in derived.propose(examples, np.ones(600)))
    assert (" - " in formulas) == alike
    assert alike or (" / " in formulas and " + " not in formulas)


def test_the_default_rule_alone_decides_nothing():
    base = learned(pumps(200), max_rules=4)
    assert all(rule.conditions for rule in base.rules[:-1])
    assert RuleBase(base.attributes, base.outcomes, base.rules[-1:]).diagnose(pumps(1)).status[0] == "undecided"


def test_a_seed_repeats_the_rules():
    first, second = (learned(pumps(100), max_rules=6) for _ in range(2))
    assert [rule_sentence(first, rule) for rule in first.rules] == [
        rule_sentence(second, rule) for rule in second.rules
    ]


def test_categories_gaps_and_useless_columns():
    def table(seed):
        random = np.random.default_rng(seed)
        oil, load = random.choice(list("ABCDEF"), 600), random.lognormal(sigma=3, size=600)
        fault = np.where(np.isin(oil, ["A", "D", "F"]) & (load > 1), "wear", "normal")
        gappy = np.where(random.random(600) < 0.1, np.nan, load)
        notes = [f"note {row}" for row in range(600)]
        return pl.DataFrame({"oil": oil, "load": gappy, "same": 1.0, "empty": np.nan, "note": notes, "fault": fault})

    base = learned(table(0), max_rules=6)
    assert sorted(base.inputs) == ["load", "oil"]
    assert hits(base, table(1).filter(pl.col("load").is_not_nan())) > 0.97


def test_a_rare_fault_is_found():
    X = np.random.default_rng(0).normal(size=(6000, 5))
    y = (X[:, 2] > 2.4).astype(int)
    predicted = BRBClassifier(max_rules=6, random_state=0).fit(X[:2000], y[:2000]).predict(X[2000:])
    assert predicted[y[2000:] == 1].mean() > 0.8
    assert predicted[y[2000:] == 0].mean() < 0.005


def test_a_difference_is_proposed_where_it_is_the_cause():
    random = np.random.default_rng(0)
    inlet = random.uniform(20, 80, 1200)
    outlet = inlet + random.uniform(0, 6, 1200)
    table = pl.DataFrame(
        {"in / C": inlet, "out (C)": outlet, "fault": np.where(outlet - inlet > 4, "fouled", "normal")}
    )
    base = learned(table[:300], max_rules=3)
    assert '"out (C)" - "in / C"' in [attribute.formula for attribute in base.attributes]
    assert hits(base, table[300:]) > 0.97


def test_a_numeric_target():
    table = pumps(1500).drop("fault").with_columns(wear=pl.col("temperature") * 2 + (pl.col("flow") - 25).abs() * 3)
    base = learned(table[:500], "wear", numeric=True, max_rules=15)
    assert np.ptp(np.diff(base.utilities)) == 0
    assert np.std(base.diagnose(table[500:]).utility - table["wear"][500:].to_numpy()) < 0.2 * table["wear"].std()


@pytest.mark.parametrize("shuffled", [False, True])
def test_a_row_number_is_left_out(shuffled):
    table = pumps(300).sort("fault").with_row_index("number").sample(fraction=0.5, shuffle=shuffled, seed=0)
    with pytest.warns(UserWarning, match="“number”.*row number"):
        assert "number" not in learned(table, max_rules=5).inputs


def test_wear_that_starts_again_is_no_row_number():
    with warnings.catch_warnings(action="error"):
        learned(pumps(600).with_columns(wear=pl.int_range(600) % 200), max_rules=2)


@pytest.mark.parametrize("scale", [1e-12, 1e15])
def test_the_unit_does_not_matter(scale):
    table = pumps(1300).with_columns(pl.exclude("fault") * scale)
    assert hits(learned(table[:300], max_rules=6), table[300:]) > 0.93


@pytest.mark.parametrize("seed", range(8))
def test_odd_little_tables_give_a_valid_rule_base(seed):
    random = np.random.default_rng(seed)
    rows = int(random.integers(5, 40))
    columns = [
        random.integers(2, size=rows),
        1.7e9 + random.random(rows) * 1e-3,
        np.where(random.random(rows) < 0.7, np.nan, random.normal(size=rows)),
        np.exp(random.normal(size=rows) * 40),
        np.r_[np.zeros(rows - 1), np.inf if seed % 2 else 1],
        np.r_[1, np.zeros(rows - 1)],
    ]
    X, y = np.column_stack(columns)[:, seed % 5 :], np.r_[0, 1, random.integers(4, size=rows - 2)]
    with warnings.catch_warnings(action="error", category=RuntimeWarning):
        base = learn_rule_base(X, y, numeric=seed % 3 == 0, max_rules=5, random_state=seed)
    assert base.errors == []
    assert 1 <= len(base.rules) <= 5


@pytest.mark.parametrize(
    ("X", "y", "limits", "message"),
    [
        (np.ones((9, 2)), np.arange(9) % 2, {}, "nothing to learn"),
        (np.eye(9), np.ones(9), {}, "only one class"),
        (np.eye(3), np.arange(3), {}, "Too few rows"),
        (np.eye(9), np.arange(8), {}, "9 rows of readings, but 8"),
        (np.eye(200), np.arange(200), {}, "200 different values"),
        (np.eye(9), np.arange(9) % 2, {"max_rules": 0}, "max_rules"),
    ],
)
def test_what_cannot_be_learned_is_refused(X, y, limits, message):
    with pytest.raises(InputError, match=message):
        learn_rule_base(X, y, numeric=False, **limits)


@given(st.floats(-1e9, 1e9), st.floats(1e-3, 1e6))
def test_round_numbers_stay_in_their_range(low, span):
    assert low <= grades.roundest(low, low + span) <= low + span
    levels = grades.levels(low, low + span)
    assert 2 <= len(levels) <= 5
    assert levels[0] <= low + span * 1e-3
    assert levels[-1] >= low + span * (1 - 1e-3)


def test_the_roundest_number():
    assert [grades.roundest(*each) for each in [(47, 63), (0.0123, 0.0131), (-3, 8), (-128, -117)]] == [
        50,
        0.013,
        0,
        -120,
    ]


def test_a_sentence_tells_where_its_rule_begins_and_ceases_to_act():
    oil = {"name": "oil", "unit": "°C", "grades": ["a", "b", "c"], "thresholds": [50, 80], "transitions": [5, 0]}
    rules = [{"if": {"oil": "b"}, "then": {"wear": 1}}]
    base = RuleBase.from_dict({"attributes": [oil], "outcomes": [{"name": "wear"}], "rules": rules})
    assert rule_sentence(base, base.rules[0]) == "If 50±2.5 ≤ oil < 80 °C, then wear 100%."
    fired = base.diagnose(np.array([[47.5], [47.6], [79.9], [80]])).status != "no_rule"
    assert fired.tolist() == [False, True, True, False]
