"""The functions of a formula that look back, compiled. The time per row does not grow with the window."""

import numpy as np

from brbstudio.core.compiled import compiled, compiled_loop, frozen
from brbstudio.rules.growth import grow
from brbstudio.rules.reach import slots_of
from brbstudio.rules.timeline import DAY, TOO_SHORT, Timeline

_CHANGE, _RATE, _MEAN, _SPREAD, _SLOPE = range(5)
_CODES = {"change": _CHANGE, "rate": _RATE, "mean": _MEAN, "spread": _SPREAD, "slope": _SLOPE}

Moments = tuple[float, float, float, float, float, float, float]
"""Of some readings x at times t: their count, Σx, the means of x and t, and the centred sums xx, tt and xt."""
_NOTHING = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)


def look_back(function: str, values: np.ndarray, window: int, timeline: Timeline, period: float = 0.0) -> np.ndarray:
    """One result per row. A NaN among `values` stays as it is in its own row, and is passed over by later ones."""
    result, per = np.empty(len(values)), DAY if timeline.dated else 1.0
    ordered, starts, times, firsts = frozen(values[timeline.order]), timeline.starts, timeline.times, timeline.firsts
    if period:
        slots = slots_of(times, period * per)
        result[timeline.order] = grow(ordered, period * per, starts, times, slots, firsts, TOO_SHORT)
    else:
        result[timeline.order] = _slide(_CODES[function], ordered, window, starts, times, firsts, per, TOO_SHORT)
    return result


@compiled_loop
def _one(x: float, t: float) -> Moments:
    return _NOTHING if np.isnan(x) else (1.0, x, x, t, 0.0, 0.0, 0.0)


@compiled_loop
def _merged(a: Moments, b: Moments) -> Moments:
    """Chan's update. Nothing is ever subtracted, so a wild reading leaves no trace once it is out of the window."""
    if a[0] == 0.0:
        return b
    if b[0] == 0.0:
        return a
    share = b[0] / (a[0] + b[0])
    dx, dt, weight = b[2] - a[2], b[3] - a[3], a[0] * share
    xx, tt, xt = a[4] + b[4] + dx * dx * weight, a[5] + b[5] + dt * dt * weight, a[6] + b[6] + dx * dt * weight
    return a[0] + b[0], a[1] + b[1], a[2] + dx * share, a[3] + dt * share, xx, tt, xt


@compiled_loop
def _value(code: int, past: Moments, x: float, t: float, per: float, too_short: float) -> float:
    if np.isnan(x):
        return x
    if past[0] == 0.0:
        return x if code == _MEAN else too_short
    if code == _CHANGE:
        return x - past[2]
    if code == _RATE:
        return (x - past[2]) / ((t - past[3]) / per)
    count, total, _, _, xx, tt, xt = _merged(past, _one(x, t))
    if code == _MEAN:
        return x if xx == 0.0 else total / count
    return np.sqrt(xx / (count - 1)) if code == _SPREAD else xt / tt * per


@compiled
def _slide(
    code: int,
    values: np.ndarray,
    window: int,
    starts: np.ndarray,
    times: np.ndarray,
    firsts: np.ndarray,
    per: float,
    too_short: float,
) -> np.ndarray:
    """The earlier steps are a queue of two parts: `older` holds each tail of those before `split`, `newer` the rest."""
    result, means = np.empty(len(values)), np.empty(len(times))
    older, newer, split = [_NOTHING] * window, _NOTHING, 0
    for step in range(len(times)):
        origin, oldest = times[firsts[step]], max(firsts[step], step - window + 1)
        if oldest >= split:
            tail, newer, split = _NOTHING, _NOTHING, step
            for each in range(step - 1, oldest - 1, -1):
                tail = _merged(_one(means[each], times[each] - origin), tail)
                older[split - 1 - each] = tail
        past = _merged(older[split - 1 - oldest], newer) if oldest < split else newer
        total = count = 0.0
        for row in range(starts[step], starts[step + 1]):
            result[row] = _value(code, past, values[row], times[step] - origin, per, too_short)
            if not np.isnan(values[row]):
                total, count = total + values[row], count + 1
        means[step] = total / count
        newer = _merged(newer, _one(means[step], times[step] - origin))
    return result
