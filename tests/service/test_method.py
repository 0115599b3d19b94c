import itertools
import math
from dataclasses import replace

import numpy as np
import pytest

from brbstudio import RuleBase
from brbstudio.core.errors import InputError
from brbstudio.rules.codes import Reason
from brbstudio.service import dempster, shaping
from brbstudio.service.constraints import Constraints
from brbstudio.service.curves import mean_risk, risk_at
from brbstudio.service.model import Link, Part, Weibull
from brbstudio.service.priors import estimate_priors

BATHTUB = Part("w", "waveguide", "f", ((0, 1), (3, 0.5), (30, 0.5), (60, 1)))
WORN = Part("m", "magnetron", "g", weibull=Weibull(5000, 12))


def test_curves_pass_through_their_points_and_stay_level_beyond():
    assert [risk_at(BATHTUB, age) for age in (0, 1.5, 15, 45, 60, 1e9)] == [1, 0.75, 0.5, 0.75, 1, 1]
    assert [risk_at(WORN, age) for age in (0, 5000, 1e300)] == pytest.approx([0.05, 0.525, 1])


def test_an_unknown_age_takes_the_mean_over_the_life():
    assert risk_at(BATHTUB, None) == pytest.approx((3 * 0.75 + 27 * 0.5 + 30 * 0.75) / 60)
    failed = sum((-1) ** (n + 1) * math.log(2) ** n / math.factorial(n) / (12 * n + 1) for n in range(1, 20))
    assert mean_risk(WORN) == pytest.approx(0.05 + 0.95 * failed, abs=1e-7)
    assert mean_risk(replace(BATHTUB, points=((10, 0.2), (20, 1)))) == pytest.approx(0.4)


@pytest.mark.parametrize(
    "make",
    [
        lambda: replace(BATHTUB, points=((-1, 0.5),)),
        lambda: replace(BATHTUB, points=((0, 0.0),)),
        lambda: replace(BATHTUB, points=((0, math.nan),)),
        lambda: replace(BATHTUB, points=((5, 0.5), (5, 1))),
        lambda: replace(BATHTUB, per_day=0),
        lambda: Weibull(0),
        lambda: Link("a", "a", 0.4),
        lambda: Link("a", "b", -0.1),
    ],
)
def test_senseless_values_are_refused(make):
    with pytest.raises(InputError):
        make()


def test_no_drag_makes_a_curve_invalid():
    random = np.random.default_rng(0)
    for part in (BATHTUB, WORN):
        for _ in range(300):
            place = round(max(random.uniform(-0.2, 1.5), 0) * part.life), random.uniform(-1, 2)
            part = shaping.with_handle(part, random.integers(len(shaping.handles(part))), *place)
            assert all(0.0099 < risk <= 1 for _, risk in shaping.handles(part))


def test_points_follow_the_weibull_curve_that_they_came_from():
    points = shaping.as_points(WORN)
    assert max(abs(risk_at(points, age) - risk_at(WORN, age)) for age in range(0, 8000, 50)) < 0.04


def test_priorities_are_the_matrix_product_over_faults_only():
    roles = ["fault", "normal", "fault", "severity", "fault"]
    outcomes = [{"name": f"o{index}", "role": role} for index, role in enumerate(roles)]
    attribute = {"name": "x", "grades": ["a", "b"], "values": [0, 1]}
    base = RuleBase.from_dict({"attributes": [attribute], "outcomes": outcomes, "rules": [{"if": {}, "then": {}}]})
    a, normal, b, _, c = (outcome.id for outcome in base.outcomes)
    parts = [replace(BATHTUB, fault=a), replace(WORN, fault=c), Part("n", "n", normal), Part("x", "x", "gone")]
    links = [Link(a, b, 0.3), Link(c, b, 0.9), Link(b, a, 0.1), Link(normal, a, 1), Link("gone", c, 1)]
    random, rows = np.random.default_rng(1), 50_000
    beliefs = random.dirichlet(np.ones(6), rows)[:, :5]
    beliefs[7, [0, 2, 4]] = 0
    leading, reasons = random.integers(-1, 5, rows), random.choice([Reason.DECIDED, Reason.TIE], rows)
    diagnosed = np.where(reasons == Reason.DECIDED, leading, -1)
    ages = {"w": random.uniform(0, 80, rows), "m": random.uniform(0, 7000, rows)}
    found = Constraints.of(base, parts, links).priorities(beliefs, leading, reasons, ages)
    assert np.array_equal(np.isnan(found).any(axis=0), (diagnosed == 1) | (np.arange(rows) == 7))
    for row in np.flatnonzero(~np.isnan(found[0]))[::200]:
        wear = 0.05 + 0.95 * (1 - 2 ** -((ages["m"][row] / 5000) ** 12))
        matrix = [[risk_at(BATHTUB, ages["w"][row]), 0.1, 0], [0.3, 0.5, 0.9], [0, 0, wear]]
        y = np.array(matrix) @ beliefs[row, [0, 2, 4]]
        assert found[:, row] == pytest.approx(y / y.sum(), abs=1e-12)


def test_dempster_on_the_worked_example():
    combined = dempster.combine(np.array([[[0.30, 0.15, 0.25, 0.30]], [[0.50, 0.35, 0.15, 0]]]))
    assert combined.conflict == pytest.approx([0.76])
    assert combined.masses[0] == pytest.approx([0.625, 0.21875, 0.15625, 0])


def test_dempster_agrees_with_intersecting_every_choice():
    evidence = np.random.default_rng(2).dirichlet(np.ones(3), (4, 1))
    masses = np.zeros(4)
    for choice in itertools.product(range(3), repeat=4):
        masses[choice[0] if len(set(choice)) == 1 else 3] += math.prod(evidence[s, 0, f] for s, f in enumerate(choice))
    combined = dempster.combine(evidence)
    assert combined.conflict[0] == pytest.approx(masses[3])
    assert combined.masses[0] == pytest.approx(masses[:3] / (1 - masses[3]))


def test_total_conflict_and_silence_are_results():
    silent = [np.nan, np.nan]
    combined = dempster.combine(np.array([[[1, 0], silent, silent], [[0, 1], [0.2, 0.8], silent]]))
    np.testing.assert_equal(combined.conflict, [1, 0, np.nan])
    assert combined.leading.tolist() == [-1, 1, -1]


def test_priors_are_recovered_from_history_drawn_from_them(pcvd):
    random = np.random.default_rng(3)
    readings = random.uniform([3, 50], [17, 350], (15_000, 2))
    chances = pcvd.base.diagnose(readings).beliefs
    classes = (chances.cumsum(axis=1) < random.random((len(readings), 1))).sum(axis=1)
    blank = replace(pcvd.base, rules=tuple(replace(rule, beliefs={}) for rule in pcvd.base.rules))
    priors = estimate_priors(blank, readings, classes)
    assert np.abs(priors.beliefs - pcvd.base.program.conclusions.beliefs).max() < 0.03
    assert priors.support.sum() == pytest.approx(len(readings))


def test_locked_and_unfired_rules_keep_their_priors(pcvd):
    rules = list(pcvd.base.rules)
    rules[1] = replace(rules[1], locks=("beliefs",))
    base = replace(pcvd.base, rules=tuple(rules))
    priors = estimate_priors(base, np.array([[20.0, 0]] * 9 + [[20, 400]] * 9), np.zeros(18, dtype=int))
    assert priors.estimated.tolist() == [False, False, False, True]
    assert np.array_equal(priors.beliefs[:3], base.program.conclusions.beliefs[:3])
    assert priors.beliefs[3] == pytest.approx([0.94, 0.02, 0.02, 0.02, 0])
