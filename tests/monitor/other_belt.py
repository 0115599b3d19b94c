"""A second belt simulator, which shares no code and few choices with the product's: filters in time, not waves."""

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter

FAULTS = ["sensor wear", "stuck frame", "loose frame", "poor connection", "stuck idler", "loose sensor"]


def other_belt(random, flow, faults, rows, smoothing=3.0, rest=10, friction=0.015, no_signal=0.0, rough=False):
    """Rows × 8 of net load. `smoothing` is in metres, `rest` in rows and `no_signal` is a gross reading."""
    seconds = np.arange(rows) / 10
    grid = np.arange(-30, 2.21 * seconds[-1] + 30, 0.05)
    white = random.normal(size=len(grid))
    if rough:  # exponential correlation, averaged over the length of a unit
        keep = np.exp(-0.05 / 3)
        profile = np.convolve(lfilter([np.sqrt(1 - keep**2)], [1, -keep], white), np.ones(24) / 24, "same")
    else:
        profile = gaussian_filter1d(white, smoothing / 0.05)
        profile /= profile.std()
    readings = np.empty((rows, 8))
    for unit in range(8):
        place = 2.21 * seconds - 1.2 * unit
        net = flow * 1.2 / (3.6 * 2.21) * (1 + 0.15 * np.interp(place, grid, profile))
        gross = (net + 30 + 0.4 * np.sin(2 * np.pi * place / 92.8)) * (1 + random.normal(0, 0.003))
        ripple = 0.004 * np.sin(2 * np.pi * 2.21 / 1.2 * seconds + random.uniform(0, 7))
        fault = faults.get(unit)
        gross *= 1 + (
            random.uniform(0.04, 0.1) + random.normal(0, friction, rows) if fault == "stuck idler" else ripple
        )
        if fault == "sensor wear":
            gross *= 1 - random.uniform(0.04, 0.1)
        if fault == "stuck frame":
            gross = (gross[0] + lfilter([0.1], [1, -0.9], gross - gross[0])) * (1 - random.uniform(0.2, 0.5))
        if fault == "loose frame":
            gross *= 1 + random.uniform(0.04, 0.09) * np.sin(2 * np.pi * random.uniform(1.2, 2.2) * seconds)
        if fault == "loose sensor":
            gross *= 1 + random.uniform(0.04, 0.09) * np.repeat(random.choice([-1, 1], rows), rest)[:rows]
        gross += random.normal(0, 0.08 + 0.005 * np.abs(net))
        if fault == "poor connection":
            gross[random.random(rows) < random.uniform(0.08, 0.3)] = no_signal
        readings[:, unit] = gross - 30
    return readings


def other_runs(count, rows, seed, flows=(0, 200, 500, 800), **manner):
    random = np.random.default_rng(seed)
    for number in range(count):
        flow = flows[number % len(flows)]
        faults = {int(unit): FAULTS[random.integers(6)] for unit in random.permutation(8)[: random.integers(4)]}
        yield flow, faults, other_belt(random, flow, faults, rows, **manner)
