"""The formula function `growth`: the rise over a period, however often and however noisily a reading is sampled."""

import numpy as np

from brbstudio.core.compiled import compiled, compiled_loop

_STRETCHES = 6
"""`growth` averages over a sixth of its period."""
_JUMP = 4
"""In mean differences between successive samples, which makes 4.5 standard deviations of white noise."""
_ROUNDING = 1e-12
"""Of the level. Two means of a steady reading differ by less, which is no growth."""
_LEVEL, _MOMENT, _ROUGHNESS, _PAIRS, _BEGIN, _TIME = 5, 6, 7, 8, 9, 10
"""Noted after a sample's five `Sums`: its stretch's mean, mean time, last two sums and first sample, and its time."""
Sums = tuple[float, float, float, float, float]
"""Of some readings: their count, Σx, Σt, and the sum and count of the absolute differences from the step before."""
_NO_SUMS = (0.0, 0.0, 0.0, 0.0, 0.0)


@compiled_loop
def _added(a: Sums, b: Sums) -> Sums:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3], a[4] + b[4]


@compiled_loop
def _noted(notes: np.ndarray, step: int) -> Sums:
    return notes[step, 0], notes[step, 1], notes[step, 2], notes[step, 3], notes[step, 4]


@compiled_loop
def _note(notes: np.ndarray, step: int, sums: Sums) -> None:
    notes[step, 0], notes[step, 1], notes[step, 2], notes[step, 3], notes[step, 4] = sums


@compiled_loop
def _noise(notes: np.ndarray, begin: int, own: Sums) -> float:
    """From the stretches before `begin`, so that a fresh jump is not taken for noise. Failing those, from its `own`."""
    total, pairs, step = 0.0, 0.0, begin - 1
    for _ in range(_STRETCHES - 1):
        if step >= 0:
            total, pairs = total + notes[step, _ROUGHNESS], pairs + notes[step, _PAIRS]
            step = int(notes[step, _BEGIN]) - 1
    if pairs < _JUMP:
        total, pairs = total + own[3], pairs + own[4]
    return total / max(pairs, 1.0)


@compiled_loop
def _level_at(time: float, notes: np.ndarray, then: int, step: int, level: float, now: float) -> float:
    """On the line from the stretch of `then` to the next, which may be the present one. Never before the former."""
    old, early = notes[then, _LEVEL], notes[then, _MOMENT]
    if early >= time:
        return float(old)
    if then + 1 < step:
        level, now = notes[then + 1, _LEVEL], notes[then + 1, _MOMENT]
    return float(old + (level - old) * (time - early) / (now - early))


@compiled
def grow(
    values: np.ndarray,
    period: float,
    starts: np.ndarray,
    times: np.ndarray,
    slots: np.ndarray,
    firsts: np.ndarray,
    too_short: float,
) -> np.ndarray:
    """Holds the mean of the latest stretch against that of a `period` before.

    Of the steps that share one of the `slots`, only the first with a reading is noted for later ones.
    The stretch is a queue of two parts, as in `windows._slide`, so that nothing is ever subtracted from a sum.
    """
    result, notes = np.empty(len(values)), np.empty((len(times), _TIME + 1))
    noted, begin, split, then, newer, slot, previous = 0, 0, 0, 0, _NO_SUMS, np.nan, np.nan
    for step in range(len(times)):
        if step == firsts[step]:
            noted, begin, split, then, slot = 0, 0, 0, 0, np.nan
        t = times[step] - times[firsts[step]]
        while begin < noted and t - notes[begin, _TIME] >= period / _STRETCHES:
            begin += 1
        if begin >= split:
            for each in range(noted - 2, begin - 1, -1):
                _note(notes, each, _added(_noted(notes, each), _noted(notes, each + 1)))
            newer, split = _NO_SUMS, noted
        past = _added(_noted(notes, begin), newer) if begin < split else newer
        now = (past[2] + t) / (past[0] + 1)
        # The machine's first stretch counts only whole, because its first sample alone would be too noisy.
        while then + 1 < noted and (notes[then + 1, _MOMENT] <= now - period or notes[then + 1, _BEGIN] == 0):
            then += 1
        total = count = 0.0
        for row in range(starts[step], starts[step + 1]):
            x = values[row]
            if np.isnan(x):
                result[row] = x
                continue
            total, count, result[row] = total + x, count + 1, too_short
            if noted:
                level = (past[1] + x) / (past[0] + 1)
                old = _level_at(now - period, notes, then, noted, level, now)
                result[row] = level - old
                if t - notes[noted - 1, _TIME] <= period:  # A rise from a low in between, as after degassing.
                    old = min(old, notes[noted - 1, _LEVEL])
                least = max(result[row], 0.0)
                if x - old > least:
                    jump = x - old - _JUMP * _noise(notes, begin, past)
                    if jump > least:
                        result[row] = jump
                if abs(result[row]) < _ROUNDING * abs(level):
                    result[row] = 0.0
        if count and slots[step] != slot:
            mean = total / count
            own = (1.0, mean, t, abs(mean - previous), 1.0) if noted else (1.0, mean, t, 0.0, 0.0)
            _note(notes, noted, own)
            newer, past = _added(newer, own), _added(past, own)
            notes[noted, _LEVEL], notes[noted, _MOMENT] = past[1] / past[0], past[2] / past[0]
            notes[noted, _ROUGHNESS], notes[noted, _PAIRS] = past[3], past[4]
            notes[noted, _BEGIN], notes[noted, _TIME] = float(begin), t
            noted, slot, previous = noted + 1, slots[step], mean
    return result
