"""From a part's age to its risk, which is its entry on the diagonal of the constraint matrix."""

from functools import lru_cache
from itertools import pairwise

import numpy as np

from brbstudio.service.model import Part

_MEAN_STEPS, _MOST_RAMPS = 4096, 10


def risks(part: Part, ages: np.ndarray) -> np.ndarray:
    """An unknown age is NaN, and takes the curve's mean."""
    result = _on_curve(part, ages)
    np.copyto(result, mean_risk(part), where=np.isnan(ages))
    return result


def risk_at(part: Part, age: float | None) -> float:
    return float(risks(part, np.array([age], dtype=float))[0])


@lru_cache(maxsize=1024)
def mean_risk(part: Part) -> float:
    """Over the part's life. The risk at mid-life would not do: there a bathtub curve is at its lowest."""
    if not part.wears:
        return part.points[0][1]
    ages = np.linspace(0, part.life, _MEAN_STEPS + 1) if part.weibull else np.array([0, *dict(part.points)])
    heights = _on_curve(part, ages)
    return float(np.diff(ages) @ (heights[1:] + heights[:-1]) / 2 / part.life)


def _on_curve(part: Part, ages: np.ndarray) -> np.ndarray:
    if curve := part.weibull:
        with np.errstate(over="ignore", under="ignore"):
            return 1 - (1 - curve.floor) * np.exp2(-((ages / curve.life) ** curve.shape))
    if len(part.points) > _MOST_RAMPS:
        return np.interp(ages, *np.transpose(part.points))
    # A sum of ramps has no branch to mispredict, which makes it five times as fast as a search.
    result = np.full(len(ages), float(part.points[0][1]))
    for (start, low), (end, high) in pairwise(part.points):
        if low != high:
            result += (ages.clip(start, end) - start) * ((high - low) / (end - start))
    return result
