"""Turns soft labels into the search's arrays, and what the search found into ordinary attributes and rules."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from brbstudio.rules.base import RuleBase
from brbstudio.rules.diagnosis import diagnose, memberships
from brbstudio.rules.parts import Attribute, Outcome, Rule, new_id
from brbstudio.training.learning import centring, grades
from brbstudio.training.learning.distillation import SoftLabels, tree_splits
from brbstudio.training.learning.kernel import ABSENT
from brbstudio.training.learning.ramps import Ramps
from brbstudio.training.learning.scale import ColumnScale
from brbstudio.training.learning.search import LEAST_WEIGHT, RuleSearch, SearchRows

_LEAST_BELIEF = 0.02
_FEW_ROWS = 0.03
_SLIGHT = 0.08
"""A transition under this share of its threshold, as in 500±15."""
_SLACK, _NUMERIC_SLACK = 0.2, 0.07
"""In rounding a transition. The first always leaves one digit, or 15 or 25. For a number, a transition is a slope."""
_REACH, _NUMERIC_REACH = 0.25, 0.5
_OVERRULING = 4
"""A new rule may weigh this many times as much as a given one, or it could never correct it."""


class RuleDraft:
    """Rules to be added to `given`, whose attributes come first in the soft labels. Existing grades are kept."""

    def __init__(
        self,
        given: RuleBase,
        attributes: Sequence[Attribute],
        soft_labels: SoftLabels,
        real_rows: int,
        slots: int,
        penalty: float,
        random: np.random.Generator,
        prices: np.ndarray | None = None,
    ) -> None:
        self._given, self._attributes = given, attributes
        self._numeric = soft_labels.targets.shape[1] == 1
        self._real, self._scale = soft_labels.readings[:real_rows], ColumnScale.of(soft_labels.readings[:real_rows])
        readings, starts = self._scale(soft_labels.readings).T, []
        pairs = zip(attributes, self._real.T, strict=True)
        movable = np.array([not each.grades and grades.is_continuous(column) for each, column in pairs])
        reach = _NUMERIC_REACH if self._numeric else _REACH
        where, splits, gains = tree_splits(soft_labels, self._scale, random)
        for index, attribute in enumerate(attributes):
            if movable[index]:
                own, real = where == index, readings[index, :real_rows].astype(float)
                scaled = self._scale(splits[own], index)
                starts.append(grades.offered_ramps(real, soft_labels.weights[:real_rows], scaled, gains[own], reach))
                continue
            attribute = attribute if attribute.grades else grades.with_values(attribute, self._real[:, index])
            places = np.arange(len(attribute.grades), dtype=float)
            readings[index] = memberships(attribute, soft_labels.readings[:, index]) @ places
            starts.append((places[1:] - 0.5, np.ones(len(places) - 1)))
        ramps = Ramps.of(starts, movable, -self._scale.centre / self._scale.unit, readings[:, :real_rows])
        targets = soft_labels.targets
        mass, total = given_sums(given, soft_labels.readings[:, : len(given.attributes)])
        if self._numeric:
            low, high = self._utility_range
            targets = (targets - low) / (high - low)
            mass = mass @ np.r_[(self._utilities - low) / (high - low), 0.5][:, None]
        rows = SearchRows(np.where(np.isnan(readings), ABSENT, readings), targets.T, soft_labels.weights, mass.T, total)
        most_weight = max([1.0, *(_OVERRULING * each.weight for each in given.rules)])
        prices = np.ones(len(attributes)) if prices is None else prices
        self.search = RuleSearch(rows, real_rows, ramps, prices, slots, penalty, most_weight, random)

    @property
    def _utilities(self) -> np.ndarray:
        return np.array(self._given.utilities, dtype=float)

    @property
    def _utility_range(self) -> tuple[float, float]:
        return float(self._utilities.min()), float(self._utilities.max())

    def with_round_thresholds(self, search: RuleSearch) -> RuleSearch:
        def roundest(at: int, low: float, high: float) -> float:
            index = search.columns[at]
            found = grades.roundest(*self._scale.restored(np.array([low, high]), index).tolist())
            return float((found - self._scale.centre[index]) / self._scale.unit[index])

        search.place_borders(roundest)
        if not self._numeric:
            search = centring.centred(search)
        self._round(search, transitions=False)
        return search

    def round_transitions(self, search: RuleSearch) -> None:
        """A transition that has widened may allow a rounder threshold, too."""
        self._round(search, transitions=True)

    def _round(self, search: RuleSearch, transitions: bool) -> None:
        ramps = search.ramps
        thresholds, widths, sharp = ramps.thresholds.copy(), ramps.widths.copy(), ramps.sharp
        for at in np.flatnonzero(ramps.movable & (ramps.counts > 1)).tolist():
            index, own = search.columns[at], (at, slice(ramps.counts[at] - 1))
            centre, unit, column = self._scale.centre[index], self._scale.unit[index], self._real[:, index]
            (values, spans), readings = self._ramps(search, at), np.sort(column[~np.isnan(column)])
            values = np.where(sharp[own], values, grades.rounded_thresholds(values, spans, readings, unit))
            thresholds[own] = (values - centre) / unit
            if transitions:
                # A transition that hardly holds a reading would only lengthen the sentence.
                held = np.mean(np.abs(column[:, None] - values) < spans / 2, axis=0)
                sharp[own] |= (ramps.narrow[own] | (spans < _SLIGHT * np.abs(values))) & (held < _FEW_ROWS)
                floor, slack = 0 if readings[0] >= 0 else -np.inf, _NUMERIC_SLACK if self._numeric else _SLACK
                widths[own] = grades.rounded_transitions(values, spans, floor, slack) / unit
        ramps = replace(ramps, thresholds=thresholds, widths=widths)
        search.ramps = replace(ramps, widths=np.maximum(widths * ~sharp, ramps.narrowed(0).widths))

    def rule_base(self, search: RuleSearch, ignorance: bool = False) -> RuleBase:
        """The given rules and the found ones. Attributes and grades that no rule needs are left out."""
        given = self._given
        found = sorted(search.rules, key=lambda rule: (self._rank(rule.belief), -search.influence(rule)))
        asked = np.array([each for rule in found for each in rule.conditions if each[0] >= 0]).reshape(-1, 3)
        used = sorted({*range(len(given.attributes)), *asked[:, 0].tolist()}) or [0]
        parts = {index: self._attribute(search, index) for index in used}
        rules = []
        for rule in found:
            conditions, weights = {}, set()
            for index, first, last in sorted(rule.conditions[rule.conditions[:, 0] >= 0].tolist()):
                attribute = parts[index]
                conditions[attribute.id] = tuple(grade.id for grade in attribute.grades[first : last + 1])
                weights.add(attribute.weight)
            # The search gives a rule's conditions equal weight, whatever an expert gave their attributes.
            overrides = dict.fromkeys(conditions, 1.0) if len(weights) > 1 or 0 in weights else {}
            beliefs = round_beliefs(given.outcomes, self._beliefs(rule.belief, ignorance))
            rules.append(Rule(new_id(), conditions, beliefs, round_weight(rule.weight), overrides, origin="data"))
        rules = [*given.rules, *rules] if given.attributes else [*rules, *given.rules]
        return replace(given, attributes=tuple(parts.values()), rules=tuple(rules))

    def _rank(self, belief: np.ndarray) -> float:
        return float(belief[0] if self._numeric else belief.argmax())

    def _ramps(self, search: RuleSearch, at: int) -> tuple[np.ndarray, np.ndarray]:
        """The thresholds and transitions of a searched attribute, in its own unit."""
        ramps, index = search.ramps, search.columns[at]
        own = at, slice(ramps.counts[at] - 1)
        return self._scale.restored(ramps.thresholds[own], index), ramps.widths[own] * self._scale.unit[index]

    def _attribute(self, search: RuleSearch, at: int) -> Attribute:
        index = search.columns[at]
        if (attribute := self._attributes[index]).grades:
            return attribute
        if not search.ramps.movable[at]:
            return grades.with_values(attribute, self._real[:, index])
        thresholds, transitions = self._ramps(search, at)
        # Scaling there and back leaves a trace of noise on the round numbers.
        noise = 1e-6 * transitions
        exact, halves = (
            [grades.roundest(*pair) for pair in zip(numbers - noise, numbers + noise, strict=True)]
            for numbers in (thresholds, transitions / 2)
        )
        widths = np.where(search.ramps.sharp[at, : len(exact)], 0, 2 * np.array(halves))
        return grades.with_thresholds(attribute, exact, widths.tolist(), self._real[:, index])

    def _beliefs(self, belief: np.ndarray, ignorance: bool) -> np.ndarray:
        if self._numeric:
            low, high = self._utility_range
            return spread_over(self._utilities, low + (high - low) * float(belief[0]))
        return belief[:-1] if ignorance else belief[:-1] / (belief[:-1].sum() or 1)


def spread_over(utilities: np.ndarray, value: float) -> np.ndarray:
    """Beliefs in the two levels around a value, whose mean utility is that value."""
    distinct, first = np.unique(utilities, return_index=True)
    beliefs = np.zeros(len(utilities))
    beliefs[first] = [np.interp(value, distinct, level) for level in np.eye(len(distinct))]
    return beliefs


def round_weight(weight: float) -> float:
    return float(f"{weight:.2g}")


def round_beliefs(outcomes: Sequence[Outcome], beliefs: np.ndarray) -> dict[str, float]:
    """Whole percentages with the same sum. Very small beliefs go to the other outcomes."""
    kept = np.where(beliefs >= min(_LEAST_BELIEF, beliefs.max()), beliefs, 0).astype(float)
    shares = kept * round(100 * float(beliefs.sum())) / (kept.sum() or 1)
    percents = np.floor(shares + 1e-9)
    percents[np.argsort(percents - shares, kind="stable")[: round(shares.sum() - percents.sum())]] += 1
    return {outcome.id: percent / 100 for outcome, percent in zip(outcomes, percents.tolist(), strict=True) if percent}


def given_sums(given: RuleBase, readings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`Σ θ α β`, with the unassigned part last, and `Σ θ α`. Where no rule applies, there is a little ignorance."""
    if not given.attributes:
        (default,) = given.rules
        beliefs = [default.beliefs.get(outcome.id, 0.0) for outcome in given.outcomes]
        total = np.full(len(readings), default.weight)
        return np.outer(total, [*beliefs, 1 - sum(beliefs)]), total
    # A probe of known weight that always applies shows the total by the share that it gets.
    probe = Outcome(new_id(), new_id())
    rules = (*given.rules, Rule(new_id(), beliefs={probe.id: 1.0}, weight=LEAST_WEIGHT))
    result = diagnose(RuleBase(given.attributes, (*given.outcomes, probe), rules, "weighted_sum"), readings)
    shares = result.beliefs[:, -1]
    total = LEAST_WEIGHT / np.where(shares > 0, shares, 1)
    return np.column_stack([result.beliefs[:, :-1], result.unassigned + shares]) * total[:, None], total
