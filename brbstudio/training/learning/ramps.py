"""The borders between grades while the search moves them. Each is a ramp: a threshold with a linear transition."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from brbstudio.training.learning.grades import MOST_GRADES, OFFERS
from brbstudio.training.learning.kernel import REAL

_APART_BY_SIZE, _APART_BY_SPAN, _APART_AT_LEAST = 0.25, 0.15, 0.005
"""Neighbouring thresholds differ by a share of the larger one or, if that is less, of the readings' span."""
_LEAST_WIDTH = 1e-4
_NARROWEST = 0.03
_SHARP = 0.02
"""Of the least width. So narrow a ramp stands for a sharp threshold."""
_MOST_STEP = 0.3
_PUSH = 0.5
"""Of an overlap between two transitions, this share moves their thresholds apart. The rest narrows them."""
_LEAST_FIT = 0.25
"""A ramp on offer is taken where this share of its width fits."""


@dataclass(frozen=True, eq=False)
class Ramps:
    """Attributes run along the first axis, in scaled units. An attribute has one ramp fewer than it has grades."""

    thresholds: np.ndarray
    widths: np.ndarray
    counts: np.ndarray
    """Of grades."""
    movable: np.ndarray
    zero: np.ndarray
    """Where a reading of 0 lies."""
    span: np.ndarray
    """Of the middle 90% of the readings, but at most five median deviations."""
    ends: np.ndarray
    """The least and the greatest reading."""
    offers: np.ndarray
    """Attributes × offers × (threshold, width): where a new ramp may start."""

    @classmethod
    def of(
        cls, ramps: Sequence[tuple[np.ndarray, np.ndarray]], movable: np.ndarray, zero: np.ndarray, readings: np.ndarray
    ) -> Self:
        """From each attribute's thresholds and widths, and its real readings. A movable one's are only on offer."""
        counts = np.where(movable, 1, [len(thresholds) + 1 for thresholds, _ in ramps])
        thresholds, widths = np.ones((2, len(ramps), max(counts.max(), MOST_GRADES) - 1))
        offers = np.ones((len(ramps), OFFERS, 2))
        for index, (own, own_widths) in enumerate(ramps):
            if movable[index]:
                offers[index] = np.column_stack([own, own_widths])
            else:
                thresholds[index, : len(own)], widths[index, : len(own)] = own, own_widths
        known = [row[~np.isnan(row)] for row in readings]
        spread = np.array([np.quantile(row if len(row) else [0], [0, 0.05, 0.95, 1]) for row in known])
        return cls(
            thresholds,
            widths,
            counts,
            movable,
            zero,
            np.minimum(spread[:, 2] - spread[:, 1], 5),
            spread[:, [0, 3]],
            offers,
        )

    @property
    def edges(self) -> np.ndarray:
        """Attributes × ramps × (start, width), for the kernel."""
        return np.stack([self.thresholds - self.widths / 2, self.widths], axis=2).astype(REAL)

    def only(self, attributes: np.ndarray) -> Self:
        return type(self)(*(getattr(self, each.name)[attributes] for each in fields(self)))

    def of_attribute(self, attribute: int) -> np.ndarray:
        """Rows of (threshold, width)."""
        return np.column_stack([self.thresholds[attribute], self.widths[attribute]])[: self.counts[attribute] - 1]

    def step_width(self, threshold: float) -> float:
        """The width that makes a ramp of the only attribute `sharp`."""
        return _SHARP * self._least_widths(np.array([[threshold]])).item()

    @property
    def sharp(self) -> np.ndarray:
        return self.widths < 2 * _SHARP * self._least_widths(self.thresholds)

    @property
    def floor(self) -> np.ndarray:
        """No ramp may start below it: 0, unless an attribute has negative readings."""
        return np.where(self.ends[:, 0] >= self.zero - _resolution(self.zero), self.zero, -np.inf)

    def narrowed(self, share: float) -> Self:
        """The movable ramps keep this share of their width. With 0 they are `sharp`."""
        widths = np.maximum(share * self.widths, _SHARP * self._least_widths(self.thresholds))
        return replace(self, widths=np.where(self.movable[:, None], widths, self.widths))

    @property
    def narrow(self) -> np.ndarray:
        return self.widths < 2 * self._least_widths(self.thresholds)

    def keeping(self, kept: np.ndarray) -> Self:
        """`kept` marks ramps. The grades on both sides of any other become one."""
        order = np.argsort(~kept, axis=1, kind="stable")
        thresholds, widths = (np.take_along_axis(each, order, axis=1) for each in (self.thresholds, self.widths))
        return replace(self, thresholds=thresholds, widths=widths, counts=kept.sum(axis=1) + 1)

    def refilled(self, random: np.random.Generator) -> tuple[Self, np.ndarray]:
        """With new ramps wherever there is room, and the place to which each old ramp has moved."""
        thresholds, widths, counts = self.thresholds.copy(), self.widths.copy(), self.counts.copy()
        slots = np.arange(widths.shape[1])
        for offer in random.permutation(OFFERS):
            new, width = np.hsplit(self.offers[:, offer], 2)
            distances = np.where(slots < counts[:, None] - 1, np.abs(thresholds - new), np.inf)
            fitted = np.minimum(2 * (distances - widths / 2).min(axis=1), width[:, 0])
            fits = (fitted > _LEAST_FIT * width[:, 0]) & (distances >= self._least_gaps(thresholds, new)).all(axis=1)
            rows = np.flatnonzero(fits & self.movable & (counts < MOST_GRADES))
            thresholds[rows, counts[rows] - 1], widths[rows, counts[rows] - 1] = new[rows, 0], fitted[rows]
            counts[rows] += 1
        order = np.argsort(np.where(slots < counts[:, None] - 1, thresholds, np.inf), axis=1, kind="stable")
        thresholds, widths = (np.take_along_axis(each, order, axis=1) for each in (thresholds, widths))
        return replace(self, thresholds=thresholds, widths=widths, counts=counts), np.argsort(order, axis=1)

    @property
    def present(self) -> np.ndarray:
        return np.arange(self.widths.shape[1]) < self.counts[:, None] - 1

    def moved(self, steps: np.ndarray, pinned: bool) -> Self:
        """Steps are shares of a ramp's width. Thresholds stay well apart, and transitions do not overlap."""
        free = self.present & self.movable[:, None]
        steps, pairs = np.clip(steps, -_MOST_STEP, _MOST_STEP) * free[..., None], free[:, 1:]
        thresholds, widths = self.thresholds, self.widths * np.exp(-steps[..., 1])
        if pinned:
            widths = np.minimum(widths, 2 * (thresholds - self.floor[:, None]))
        else:
            # A ramp stays among the readings, or a rule might ask for a gas below 0.
            thresholds, low, high = thresholds - steps[..., 0] * self.widths / 2, self.ends[:, :1], self.ends[:, 1:]
            start, end = (np.clip(thresholds + side * widths / 2, low, high) for side in (-1, 1))
            widths = np.maximum(end - start, self._least_widths(thresholds))
            thresholds = np.clip((start + end) / 2, low + widths / 2, high - widths / 2)
            thresholds = self._apart(np.where(free, thresholds, self.thresholds), widths, pairs)
        widths = np.clip(widths, self._least_widths(thresholds), 2 * np.diff(self.ends) + _LEAST_WIDTH)
        room = np.where(pairs, np.minimum(2 * np.diff(thresholds) / (widths[:, 1:] + widths[:, :-1]), 1), 1)
        ones = np.ones((len(room), 1))
        widths *= np.minimum(np.hstack([room, ones]), np.hstack([ones, room]))
        free &= ~self.sharp if pinned else True
        return replace(self, thresholds=thresholds, widths=np.where(free, widths, self.widths))

    def allows(self, ramps: np.ndarray) -> bool:
        """Whether the only attribute may have these rows of (threshold, width). Equal ones count as one."""
        thresholds, widths = ramps[np.r_[True, np.diff(ramps[:, 0]) != 0]].T[:, None]
        apart = np.diff(thresholds) >= 0.999 * self._least_gaps(thresholds[:, 1:], thresholds[:, :-1])
        shares = widths / self._least_widths(thresholds)
        return bool(apart.all() and ((shares >= 0.5) | np.isclose(shares, _SHARP)).all())

    def _least_widths(self, thresholds: np.ndarray) -> np.ndarray:
        """A narrower ramp holds too few rows to be moved by them."""
        sizes = np.minimum(self.span[:, None], np.abs(thresholds - self.zero[:, None]))
        return np.maximum(_resolution(thresholds), _NARROWEST * sizes)

    def _least_gaps(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        zero, span = self.zero[:, None], self.span[:, None]
        least = _APART_BY_SIZE * np.maximum(np.abs(one - zero), np.abs(other - zero))
        return np.maximum(np.clip(least, _APART_AT_LEAST * span, _APART_BY_SPAN * span), _resolution(one))

    def _apart(self, thresholds: np.ndarray, widths: np.ndarray, pairs: np.ndarray) -> np.ndarray:
        least = self._least_gaps(thresholds[:, 1:], thresholds[:, :-1])
        gaps = np.diff(thresholds)
        least = np.maximum(least, gaps + _PUSH * ((widths[:, 1:] + widths[:, :-1]) / 2 - gaps))
        lacking = np.maximum(least - np.diff(thresholds), 0) * pairs
        if not lacking.any():
            return thresholds
        thresholds[:, :-1] -= lacking / 2
        for at in range(pairs.shape[1]):
            lowest = np.where(pairs[:, at], thresholds[:, at] + least[:, at], -np.inf)
            thresholds[:, at + 1] = np.maximum(thresholds[:, at + 1], lowest)
        return thresholds


def _resolution(thresholds: np.ndarray) -> np.ndarray:
    """What single precision can still tell apart."""
    return _LEAST_WIDTH * np.maximum(np.abs(thresholds), 0.1)
