"""From a part's age to its risk, which is its entry on the diagonal of the constraint matrix."""

from functools import lru_cache
from itertools import pairwise

import numpy as np

from brbstudio.service.model import Part

_MEAN_STEPS, _MOST_RAMPS = 4096, 10


def risks(part: Part, ages: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """An unknown age is NaN, and takes the curve's mean."""
    result = _on_curve(part, ages, np.empty(len(ages)) if out is None else out)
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
    heights = _on_curve(part, ages, np.empty(len(ages)))
    return float(np.diff(ages) @ (heights[1:] + heights[:-1]) / 2 / part.life)


def _on_curve(part: Part, ages: np.ndarray, out: np.ndarray) -> np.ndarray:
    """In place and in numpy, whose powers are vectorised where a compiled loop's are not."""
    if curve := part.weibull:
        with np.errstate(over="ignore", under="ignore"):
            np.power(np.divide(ages, curve.life, out=out), curve.shape, out=out)
            np.exp2(np.negative(out, out=out), out=out)
        out *= curve.floor - 1
        out += 1
    elif len(part.points) > _MOST_RAMPS:
        out[:] = np.interp(ages, *np.transpose(part.points))
    else:
        # A sum of ramps has no branch to mispredict, which makes it five times as fast as a search.
        out[:], ramp = part.points[0][1], np.empty(len(ages))
        for (start, low), (end, high) in pairwise(part.points):
            if low != high:
                ages.clip(start, end, out=ramp)
                ramp -= start
                ramp *= (high - low) / (end - start)
                out += ramp
    return out
