"""Thresholds that start where trees split, end as round numbers, and get plain names."""

import math
from dataclasses import replace
from itertools import count, pairwise

import numpy as np

from brbstudio.core.language import tr
from brbstudio.rules.parts import INFINITE, Attribute, Grade, Threshold, new_id

MOST_GRADES = 5
OFFERS = 16
"""How many places for a threshold each attribute offers the search."""
_PRECISION = 1e-4
_INNER_SLACK, _OUTER_SLACK = 0.06, 0.2
_SLACK_IN_TRANSITION, _SLACK_IN_GAP, _SLACK_IN_SIZE, _SLACK_IN_SPREAD = 0.08, 0.15, 0.02, 0.05
_SLACK_IN_ROWS, _MOST_SLACK = 0.002, 0.15


def grade_names(grades: int) -> list[str]:
    lowest, low, medium, high, highest = tr("very low"), tr("low"), tr("medium"), tr("high"), tr("very high")
    return {
        2: [low, high],
        3: [low, medium, high],
        4: [lowest, low, high, highest],
        5: [lowest, low, medium, high, highest],
    }[grades]


def roundest(low: float, high: float) -> float:
    """The number with the fewest digits from `low` to `high`."""
    if low <= 0 <= high or low == high:
        return min(max(0.0, low), high)
    for power in count(math.floor(math.log10(max(abs(low), abs(high)))) + 1, -1):
        for digit in (5, 1):
            found = float(f"{round((low + high) / 2 / (digit * 10.0**power)) * digit}e{power}")
            if low <= found <= high or 10.0**power < (high - low) / 100:
                return min(max(found, low), high)
    raise AssertionError


def levels(low: float, high: float) -> list[float]:
    """Three to five evenly spaced round numbers that span a range."""
    powers = count(math.floor(math.log10((high - low) / MOST_GRADES)))
    for digits, power in ((digits, power - 1) for power in powers for digits in (10, 15, 20, 25, 30, 40, 50, 60, 80)):
        step = digits * 10.0**power
        if (last := math.ceil(high / step - 1e-9)) - (first := math.floor(low / step + 1e-9)) < MOST_GRADES:
            return [float(f"{each * digits}e{power}") for each in range(first, last + 1)]
    raise AssertionError


def is_continuous(column: np.ndarray) -> bool:
    """A column with only a few different readings has them as its referential values."""
    return len(np.unique(column[~np.isnan(column)])) > MOST_GRADES


def offered_ramps(
    column: np.ndarray, weights: np.ndarray, splits: np.ndarray, gains: np.ndarray, reach: float
) -> tuple[np.ndarray, np.ndarray]:
    """Thresholds at quantiles of the readings mixed with the trees' splits, and each with a transition to try.

    `reach` is the share of the quantiles that a transition covers on either side.
    """
    known = ~np.isnan(column)
    column, weights = column[known], weights[known]
    low, high = column.min(), column.max()
    inside = (low < splits) & (splits < high)
    splits, gains, between = splits[inside], np.sqrt(gains[inside]), (low < column) & (column < high)
    shares = np.r_[gains / (gains.sum() or 1), 0.5 * weights[between] / (weights[between].sum() or 1)]
    if not shares.any():
        return np.full(OFFERS, (low + high) / 2), np.full(OFFERS, high - low or 1)
    steps = (np.arange(OFFERS) + 0.5) / OFFERS
    around = np.clip(steps + reach * np.array([[-1], [0], [1]]), 0.01, 0.99)
    below, thresholds, above = np.quantile(
        np.r_[splits, column[between]], around, weights=shares, method="inverted_cdf"
    )
    return thresholds, np.maximum(2 * np.minimum(above - thresholds, thresholds - below), 0.1)


def rounded_values(values: np.ndarray) -> list[float]:
    """Each moves by a small share of the gaps beside it, and the ends only outwards."""
    gaps = np.diff(values).tolist()
    slacks = [_INNER_SLACK * min(pair) for pair in pairwise(gaps)]
    first, *inner, last = values.tolist()
    # Noise in the last digits must not push an end past a round reading, such as 0.
    first, last = first + _PRECISION * gaps[0], last - _PRECISION * gaps[-1]
    return [
        roundest(first - _OUTER_SLACK * gaps[0], first),
        *(roundest(value - slack, value + slack) for value, slack in zip(inner, slacks, strict=True)),
        roundest(last, last + _OUTER_SLACK * gaps[-1]),
    ]


def rounded_thresholds(
    thresholds: np.ndarray, transitions: np.ndarray, readings: np.ndarray, spread: float
) -> np.ndarray:
    """Each moves by a small share of its transition or of the `spread`, or past very few of the sorted `readings`.

    It stays far from its neighbours, and from the ends of the readings, where it would tell nothing apart.
    """
    sizes, gaps = np.abs(thresholds), np.r_[np.inf, np.diff(thresholds), np.inf]
    slacks = np.clip(_SLACK_IN_SIZE * sizes, _SLACK_IN_TRANSITION * transitions, 0.45 * transitions)
    slacks = np.maximum(slacks, np.minimum(2 * _SLACK_IN_SIZE * sizes, _SLACK_IN_SPREAD * spread))
    places, few = np.searchsorted(readings, thresholds), int(_SLACK_IN_ROWS * len(readings))
    bounds = []
    for side, place, end in ((-1, places - few - 1, readings[0]), (1, places + few, readings[-1])):
        empty = np.minimum(0.9 * np.abs(readings.take(place, mode="clip") - thresholds), _MOST_SLACK * sizes)
        room = np.minimum(_SLACK_IN_GAP * np.minimum(gaps[1:], gaps[:-1]), (side * (end - thresholds)).clip(0) / 2)
        bounds.append((thresholds + side * np.minimum(np.maximum(slacks, empty), room)).tolist())
    return np.array([roundest(*pair) for pair in zip(*bounds, strict=True)])


def rounded_transitions(thresholds: np.ndarray, transitions: np.ndarray, floor: float, slack: float) -> np.ndarray:
    """None overlaps another, or starts below the `floor`. The half width is the round number, as in "5±1".

    `slack` is the share by which each may change to that end.
    """
    room = np.r_[np.inf, 2 * np.diff(thresholds) / (transitions[1:] + transitions[:-1]), np.inf]
    halves = transitions / 2 * np.minimum(np.minimum(room[1:], room[:-1]) * (1 - 1e-6), 1 + slack)
    halves = np.minimum(halves, thresholds - floor).clip(0)
    return np.array([2 * roundest(half * (1 - slack) / (1 + slack), half) for half in halves.tolist()])


def with_values(attribute: Attribute, readings: np.ndarray) -> Attribute:
    """For a column with only a few different readings."""
    values = np.unique(readings[~np.isnan(readings)]).tolist()
    grades = tuple(Grade(new_id(), *each) for each in zip(grade_names(len(values)), values, strict=True))
    return replace(attribute, grades=grades, exponents=(1.0,) * (len(grades) - 1))


def with_thresholds(
    attribute: Attribute, thresholds: list[float], transitions: list[float], readings: np.ndarray
) -> Attribute:
    """Its limits lie about one span beyond the readings, so that a broken sensor is not taken for a fault."""
    low, high = min(float(np.nanmin(readings)), thresholds[0]), max(float(np.nanmax(readings)), thresholds[-1])
    span = high - low
    limits = roundest(low - 1.5 * span, low - span), roundest(high + span, high + 1.5 * span)
    return replace(
        attribute,
        grades=tuple(Grade(new_id(), name) for name in grade_names(len(thresholds) + 1)),
        exponents=(1.0,) * len(thresholds),
        thresholds=tuple(map(Threshold, thresholds, transitions)),
        limits=limits if 0 < span < INFINITE / 2 else None,
    )
