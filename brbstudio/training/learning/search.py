"""Finds rules one at a time, revises them against one another, and moves their numbers down the gradient."""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from brbstudio.training.learning import borders, kernel, sharpening
from brbstudio.training.learning.kernel import REAL
from brbstudio.training.learning.ramps import Ramps

LEAST_WEIGHT = 1e-3
_LEAST_SHARE = 0.006
"""Of the greatest weight. A lighter rule would count only where no other matches at all."""
_NEGLIGIBLE = 4
_TRIES = 6
_ROWS_PER_TRY = 1500
_SHARPENED_ROWS, _BORDER_ROWS = 5000, 20_000
_BORDER_ROUNDS = 3
_BATCH = 1024
_RATE = 0.07
_BELIEF_RATE = 0.3
_FORBIDDEN = 1e9
_CRISP_WEIGHT, _NARROWED = 0.25, 0.25
"""The last descents also fit the rules as printed. A threshold needs a slope to move, so it keeps a narrow one."""


class SearchRows(NamedTuple):
    """Rows run along the last axis. The given rules are those that the search may not change."""

    readings: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    given_mass: np.ndarray  # Σ θ α β
    given_total: np.ndarray  # Σ θ α


class CandidateRule(NamedTuple):
    conditions: np.ndarray
    weight: float
    belief: np.ndarray


class RuleSearch:
    def __init__(
        self,
        rows: SearchRows,
        real_rows: int,
        ramps: Ramps,
        prices: np.ndarray,
        slots: int,
        penalty: float,
        most_weight: float,
        random: np.random.Generator,
    ) -> None:
        """The real rows come first. Each condition adds `penalty` to the loss, as a share of the targets' variance.

        `prices` scale that for each attribute, so that a cheap one is preferred.
        """
        order = random.permutation(len(rows.weights))
        self.rows = rows = SearchRows(*(np.ascontiguousarray(array[..., order], REAL) for array in rows))
        self._real = order < real_rows
        self.ramps, self._prices = ramps, prices
        self.columns = np.arange(len(prices))
        """Where each attribute that is still searched stood at the start."""
        self.rules: list[CandidateRule] = []
        self._slots, self._most_weight, self._random = slots, most_weight, random
        self._least_weight = _LEAST_SHARE * most_weight
        deviations = rows.targets - (rows.targets @ rows.weights)[:, None]
        self._penalty = max(penalty * float((deviations**2).sum(axis=0) @ rows.weights), 1e-9)
        self._cut_batches()
        self._offer_ramps()

    def fork(self, seed: int) -> RuleSearch:
        """A copy whose work leaves this search as it is."""
        other = copy(self)
        other.rules, other._random = list(self.rules), np.random.default_rng(seed)
        other._mass, other._total = self._mass.copy(), self._total.copy()
        return other

    def add(self) -> None:
        """Grow a few rules around rows with large errors, and keep the best if its gain exceeds its penalty."""
        residuals = self.rows.targets - self.estimates
        errors = ((residuals**2).sum(axis=0) * self.rows.weights).cumsum(dtype=float)
        tries = []
        for row in np.searchsorted(errors, self._random.random(_TRIES) * errors[-1]).tolist():
            belief = self.rows.targets[:, row].copy()
            if len(belief) > 1:
                belief = (np.arange(len(belief)) == residuals[:, row].argmax()).astype(REAL)
            # The weight starts low, so that a wide rule does little harm, and rises with each condition.
            weight = 0.4 * float(self._total[row]) * np.exp(0.7 * self._random.normal())
            rule, terms = CandidateRule(np.full((self._slots, 3), -1), weight, belief), self._gain_terms(belief)
            for slot in range(self._slots):
                rule = self._with_best_condition(
                    rule._replace(weight=min(weight * 1.6**slot, self._most_weight)), slot, terms, row
                )
            tries.append(self._with_best_weight(rule, terms))
        net_gain, rule = self._improved(max(tries, key=lambda each: each[0])[1])
        if net_gain > 0:
            self.rules.append(rule)
            self._accumulate(rule, 1)

    def revise(self) -> None:
        """Choose each rule's conditions again, given all the others."""
        kept = []
        for rule in [self.rules[index] for index in self._random.permutation(len(self.rules))]:
            self._accumulate(rule, -1)
            net_gain, rule = self._improved(rule)
            if net_gain > 0:
                kept.append(rule)
                self._accumulate(rule, 1)
        self.rules = kept

    def prune(self, size: int) -> None:
        while len(self.rules) > size:
            self._accumulate(self.rules.pop(int(np.argmin([self._gain(rule) for rule in self.rules]))), -1)

    def limit_attributes(self, most: int, given: int, steps: int) -> None:
        """Give up the attributes that others replace best, until `most` are left besides the first `given`."""
        while True:
            used = np.union1d(np.arange(given), self._conditions()[:, 0])
            if (excess := len(used) - given - most) <= 0:
                break
            self._search_only(used)
            worth, replaced = np.zeros(len(used)), {}
            for at, rule in enumerate(self.rules):
                self._accumulate(rule, -1)
                terms = self._gain_terms(rule.belief)
                gain = self._with_best_weight(rule, terms)[0]
                for slot in np.flatnonzero(rule.conditions[:, 0] >= given).tolist():
                    attribute = rule.conditions[slot, 0]
                    replaced[at, slot] = other = self._with_best_condition(rule, slot, terms, barred=attribute)
                    worth[attribute] += gain - max(self._with_best_weight(other, terms)[0], 0)
                self._accumulate(rule, 1)
            dropped = given + np.argsort((worth / self._prices)[given:], kind="stable")[: 1 + excess // 3]
            for (at, slot), other in replaced.items():
                conditions, new = self.rules[at].conditions.copy(), other.conditions[slot]
                if conditions[slot, 0] in dropped and new[0] not in conditions[:, 0]:
                    conditions[slot] = new
                    self.rules[at] = self.rules[at]._replace(conditions=conditions)
            self._search_only(np.setdiff1d(np.arange(len(used)), dropped))
            self.revise()
            self.descend(steps)
        # The unused attributes that fit within the limit stay on offer.
        if len(self.columns) - given > most:
            spare = np.setdiff1d(np.arange(len(self.columns)), used)
            self._search_only(np.union1d(used, spare[np.argsort(self._prices[spare], kind="stable")][:-excess]))

    def _drop_unused_ramps(self) -> None:
        """Grades that no rule tells apart become one, which gives the other ramps room."""
        if not len(self._conditions()):
            return
        attribute, first, last = self._conditions().T
        used = np.zeros((len(self.columns), self.ramps.widths.shape[1] + 2), bool)
        used[attribute, first] = used[attribute, last + 1] = True
        kept = self.ramps.present & (used[:, 1:-1] | ~self.ramps.movable[:, None])
        grades = np.pad(kept.cumsum(axis=1), ((0, 0), (1, 0)))
        self._renumber(grades, grades)
        self.ramps = self.ramps.keeping(kept)

    def _offer_ramps(self) -> None:
        """New thresholds for the rules to try. They split grades, and a rule then names all the parts."""
        old, (self.ramps, places) = self.ramps, self.ramps.refilled(self._random)
        lasts = np.column_stack([places, self.ramps.counts])
        lasts[np.arange(len(lasts)), old.counts - 1] = self.ramps.counts - 1
        self._renumber(np.pad(places + 1, ((0, 0), (1, 0))), lasts)
        self._refresh()

    def _renumber(self, firsts: np.ndarray, lasts: np.ndarray) -> None:
        """Each table gives, by attribute and old grade, the new grade at that end of a condition."""
        for at, rule in enumerate(self.rules):
            attribute, first, last = rule.conditions.T
            first, last = first * (attribute >= 0), last * (attribute >= 0)
            conditions = np.column_stack([attribute, firsts[attribute, first], lasts[attribute, last]])
            self.rules[at] = rule._replace(conditions=conditions)

    def sharpen(self) -> None:
        """Narrow the transitions, and merge neighbouring thresholds, where the loss hardly rises."""

        def sharpened(attribute: int) -> np.ndarray:
            losses = self._losses_by_ramps(attribute, slice(_SHARPENED_ROWS))
            return sharpening.sharpened(self.ramps, attribute, losses, 2 * self._penalty)

        self._replace_ramps(sharpened)

    def place_borders(self, roundest: Callable[[int, float, float], float]) -> None:
        """Sharp thresholds where the real rows ask for them. `roundest` chooses an attribute's number in a range."""
        part = np.flatnonzero(self._real)[:_BORDER_ROWS]

        def placed(attribute: int) -> np.ndarray:
            real = borders.RealRows(self.rows.readings[attribute, part], self._losses_by_ramps(attribute, part))
            numeric, own = len(self.rows.targets) == 1, partial(roundest, attribute)
            return borders.with_sharp_borders(self.ramps, attribute, real, self._penalty, own, numeric)

        for _ in range(_BORDER_ROUNDS):
            before = (self.ramps.sharp & self.ramps.present).sum()
            self._replace_ramps(placed)
            if (self.ramps.sharp & self.ramps.present).sum() <= before:
                break
            # Rules and conditions that only patched a blurred border go, which may lay another border bare.
            self.revise()
            self.revise()
            self.merge_duplicates()

    def _replace_ramps(self, better: Callable[[int], np.ndarray]) -> None:
        """`better` gives an attribute's rows of (threshold, width). Equal ones become one."""
        self._drop_unused_ramps()
        self._refresh()
        for attribute in np.flatnonzero(self.ramps.movable & (self.ramps.counts > 1)).tolist():
            self.set_ramps(attribute, better(attribute))

    def set_ramps(self, attribute: int, found: np.ndarray) -> None:
        """From rows of (threshold, width). Equal ones become one."""
        if np.array_equal(found, self.ramps.of_attribute(attribute)):
            return
        thresholds, widths, kept = self.ramps.thresholds.copy(), self.ramps.widths.copy(), self.ramps.present
        thresholds[attribute, : len(found)], widths[attribute, : len(found)] = found.T
        kept[attribute, 1 : len(found)] = np.diff(found[:, 0]) != 0
        # A condition that began or ended at a merged ramp now does so at the first of them.
        passed = np.pad(kept.cumsum(axis=1), ((0, 0), (1, 0)))
        lasts = np.column_stack([passed[:, 1:] - self.ramps.present, passed[:, -1]])
        self._renumber(passed, lasts)
        self.rules = [rule for rule in self.rules if all(a < 0 or first <= last for a, first, last in rule.conditions)]
        self.ramps = replace(self.ramps, thresholds=thresholds, widths=widths).keeping(kept)
        self._refresh()

    def crisp(self) -> RuleSearch:
        """A copy that reads the rules as they are printed, without transitions."""
        other = copy(self)
        other.ramps = self.ramps.narrowed(0)
        other._refresh()
        return other

    def _losses_by_ramps(self, attribute: int, part: slice | np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """Each row's share of the loss."""
        estimates, targets = self.estimates_by_ramps(attribute, part), self.rows.targets[:, part]
        weights = self.rows.weights[part] / self.rows.weights[part].sum()
        return lambda ramps: ((estimates(ramps) - targets) ** 2).sum(axis=0) * weights

    def estimates_by_ramps(self, attribute: int, part: slice | np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """For a part of the rows, while everything but this attribute's ramps stays."""
        asking = [
            (rule, rule.conditions[:, 0] == attribute) for rule in self.rules if attribute in rule.conditions[:, 0]
        ]
        if not asking:
            return lambda _: self.estimates[:, part]
        runs, beliefs = (
            np.array([rule.conditions[own][0, 1:] for rule, own in asking]),
            np.array([rule.belief for rule, _ in asking]).T,
        )
        now = np.array([rule.weight * self._matching(rule.conditions)[part] for rule, _ in asking], REAL)
        rest = np.array([rule.weight * self._matching(rule.conditions[~own])[part] for rule, own in asking], REAL)
        mass = self._mass[:, part] - beliefs @ now
        total = np.maximum(self._total[part] - now.sum(axis=0), self.rows.given_total[part])
        readings = self.rows.readings[attribute, part]

        def estimates(ramps: np.ndarray) -> np.ndarray:
            strengths = rest * sharpening.memberships(readings, ramps, runs)
            return (mass + beliefs @ strengths) / (total + strengths.sum(axis=0))

        return estimates

    def merge_duplicates(self) -> None:
        """Rules with the same conditions become one."""
        duplicates: dict[frozenset[tuple[int, ...]], list[CandidateRule]] = {}
        for rule in self.rules:
            duplicates.setdefault(frozenset(tuple(each) for each in rule.conditions if each[0] >= 0), []).append(rule)
        self.rules = []
        for same in duplicates.values():
            weights = np.array([rule.weight for rule in same], REAL)
            belief = np.average([rule.belief for rule in same], axis=0, weights=weights)
            self.rules.append(CandidateRule(same[0].conditions, min(float(weights.sum()), self._most_weight), belief))
        self._refresh()

    def drop_unused(self) -> None:
        """Drop the rules that only synthetic rows need: in every real row another is far stronger."""
        strengths = [rule.weight * self._matching(rule.conditions)[self._real] for rule in self.rules]
        needed = np.max([self.rows.given_total[self._real], *strengths], axis=0) / _NEGLIGIBLE
        self.rules = [rule for rule, own in zip(self.rules, strengths, strict=True) if (own >= needed).any()]
        self._refresh()

    def descend(self, steps: int, last: bool = False, pinned: bool = False, frozen: bool = False) -> None:
        """Adam on batches. While thresholds are `pinned`, only their transitions change, unless `frozen` too.

        Only the ramps in use take part. New ones are offered afterwards, unless the rules are at their `last`.
        """
        if not self.rules:
            return
        self._drop_unused_ramps()
        conditions, weights, beliefs = self._arrays()
        edges = self.ramps.edges
        gradient, mean, square, step = np.zeros((4, edges.size + weights.size + beliefs.size), REAL)

        def parts(vector: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            first, second, third = np.split(vector, [edges.size, edges.size + weights.size])
            return first.reshape(edges.shape), second, third.reshape(beliefs.shape)

        gradients, (of_ramps, of_weights, of_beliefs), belief_squares = parts(gradient), parts(step), parts(square)[2]
        for done, batch in enumerate(self._random.integers(len(self._batches), size=steps)):
            model = self.ramps.edges, self.ramps.counts, conditions, weights, beliefs
            kernel.gradients(*self._batches[batch], *model, *gradients)  # type: ignore[call-arg]
            if last and beliefs.shape[1] > 1 and self.ramps.movable.any():
                soft, narrow = gradient.copy(), self.ramps.narrowed(0 if pinned else _NARROWED)
                kernel.gradients(*self._batches[batch], narrow.edges, *model[1:], *gradients)  # type: ignore[call-arg]
                gradients[0][:] *= (1 / _NARROWED, 0)
                gradient[:] = soft + _CRISP_WEIGHT * gradient
            if beliefs.shape[1] > 1:
                gradients[2][:] -= (gradients[2] * beliefs).sum(axis=1, keepdims=True)
            mean += 0.15 * (gradient - mean)
            square += max(0.02, 1 / (done + 1)) * (gradient**2 - square)
            belief_squares[:] = belief_squares.mean(axis=1, keepdims=True)
            step[:] = _RATE * min(1, 2 * (1 - done / steps)) * mean / (np.sqrt(square) + 1e-12)
            self.ramps = self.ramps if frozen else self.ramps.moved(of_ramps, pinned)
            weights = np.clip(weights * np.exp(-2 * of_weights), self._least_weight, self._most_weight)
            beliefs = _projected(beliefs - _BELIEF_RATE * of_beliefs)
        self.rules = [CandidateRule(*each) for each in zip(conditions, weights.tolist(), beliefs, strict=True)]
        if last:
            self._refresh()
        else:
            self._offer_ramps()

    @property
    def estimates(self) -> np.ndarray:
        return self._mass / self._total

    @property
    def loss(self) -> float:
        errors = ((self.rows.targets - self.estimates) ** 2).sum(axis=0) @ self.rows.weights
        return float(errors) + self._penalty * len(self._conditions())

    def influence(self, rule: CandidateRule) -> float:
        """The mean of its activation weight."""
        return float(rule.weight * (self._matching(rule.conditions) / self._total) @ self.rows.weights)

    def _conditions(self) -> np.ndarray:
        """Of all rules, without the empty slots."""
        return np.array([each for rule in self.rules for each in rule.conditions if each[0] >= 0], int).reshape(-1, 3)

    def _search_only(self, attributes: np.ndarray) -> None:
        """A condition on any other attribute is emptied."""
        places = np.full(len(self.columns) + 1, -1)
        places[attributes] = range(len(attributes))
        self.rules = [
            rule._replace(conditions=np.column_stack([places[rule.conditions[:, 0]], rule.conditions[:, 1:]]))
            for rule in self.rules
        ]
        self.columns, self._prices = self.columns[attributes], self._prices[attributes]
        self.ramps, self.rows = self.ramps.only(attributes), self.rows._replace(readings=self.rows.readings[attributes])
        self._cut_batches()
        self._refresh()

    def _cut_batches(self) -> None:
        self._batches = [
            SearchRows(*(np.ascontiguousarray(array[..., start : start + _BATCH]) for array in self.rows))
            for start in range(0, max(len(self._real) - _BATCH // 2, 1), _BATCH)
        ]

    def _arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        conditions, weights, beliefs = zip(*self.rules, strict=True)
        return np.array(conditions), np.array(weights, REAL), np.array(beliefs, REAL)

    def _refresh(self) -> None:
        self._places = np.empty_like(self.rows.readings)
        kernel.locate(self.rows.readings, self.ramps.edges, self.ramps.counts, self._places)
        self._by_row = np.ascontiguousarray(self._places.T)
        self._mass, self._total = self.rows.given_mass.copy(), self.rows.given_total.copy()
        for rule in self.rules:
            self._accumulate(rule, 1)

    def _matching(self, conditions: np.ndarray) -> np.ndarray:
        matching = np.empty_like(self._total)
        kernel.match(self._places, conditions, matching)
        return matching

    def _accumulate(self, rule: CandidateRule, sign: int) -> None:
        """Put a rule into the running sums, or take it out."""
        strength = self._matching(rule.conditions) * REAL(sign * rule.weight)
        np.maximum(self._total + strength, self.rows.given_total, out=self._total)
        for outcome in np.flatnonzero(rule.belief):
            self._mass[outcome] += rule.belief[outcome] * strength

    def _gain_terms(self, belief: np.ndarray) -> np.ndarray:
        terms = np.empty((2, len(self._total)), REAL)
        kernel.gain_terms(self._mass, self._total, self.rows.targets, self.rows.weights, belief, terms)
        return terms

    def _gain(self, rule: CandidateRule) -> float:
        self._accumulate(rule, -1)
        gain = kernel.gain(self._matching(rule.conditions), rule.weight, self._total, self._gain_terms(rule.belief))
        self._accumulate(rule, 1)
        return gain

    def _with_best_condition(
        self, rule: CandidateRule, slot: int, terms: np.ndarray, anchor: int = -1, barred: int = -1
    ) -> CandidateRule:
        conditions = rule.conditions.copy()
        conditions[slot, 0] = -1
        used, matching = conditions[conditions[:, 0] >= 0, 0], self._matching(conditions)
        # The first condition gets a bonus, because a rule without any would also fire for unfamiliar samples.
        penalties = (self._penalty * self._prices - (0 if len(used) else 1)).astype(REAL)
        penalties[used] = _FORBIDDEN
        if barred >= 0:
            penalties[barred] = _FORBIDDEN
        stride = 1 + int(np.count_nonzero(matching > 0)) // _ROWS_PER_TRY if anchor >= 0 else 1
        conditions[slot] = kernel.best_condition(
            self._by_row, self.ramps.counts, penalties, matching, float(rule.weight), self._total, terms, anchor, stride
        )
        return rule._replace(conditions=conditions)

    def _with_best_weight(self, rule: CandidateRule, terms: np.ndarray) -> tuple[float, CandidateRule]:
        """The rule at its best weight, and its gain there less the penalty for its conditions."""
        matching, used = self._matching(rule.conditions), int((rule.conditions[:, 0] >= 0).sum())
        weights = np.clip(rule.weight * np.array([0.25, 0.5, 1, 2, 4]), self._least_weight, self._most_weight).tolist()
        gain, weight = max((kernel.gain(matching, each, self._total, terms), each) for each in weights)
        return gain - self._penalty * used, rule._replace(weight=weight)

    def _improved(self, rule: CandidateRule) -> tuple[float, CandidateRule]:
        terms = self._gain_terms(rule.belief)
        for slot in self._random.permutation(self._slots):
            rule = self._with_best_condition(rule, slot, terms)
        return self._with_best_weight(rule, terms)


def _projected(beliefs: np.ndarray) -> np.ndarray:
    """The nearest distributions. A single column is a place on the utility scale, from 0 to 1."""
    if beliefs.shape[1] == 1:
        return np.clip(beliefs, 0, 1)
    descending = -np.sort(-beliefs, axis=1)
    cuts = (descending.cumsum(axis=1) - 1) / np.arange(1, beliefs.shape[1] + 1, dtype=REAL)
    return np.maximum(beliefs - cuts.max(axis=1, keepdims=True), 0)
