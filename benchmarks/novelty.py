"""How often a fault that learning never saw is called normal, and how often a new healthy sample is.

python -m benchmarks.novelty SHARED_FOLDER [--splits N]
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import polars as pl

import brbstudio

HEALTHY = {
    "flowmeter_c.csv": "Healthy",
    "hydraulic_pump.csv": "no leakage",
    "transformer_gas.xlsx": "正常",
    "cwru_bearing.csv": "Normal_1",
    "ai4i_synthetic.csv": "No failure",
}


def shares_called_normal(table: pl.DataFrame, healthy: str, splits: int) -> np.ndarray:
    """Of the unseen healthy rows and of the left-out fault's rows, as means over the faults and the splits."""
    X, y, shares = table[:, :-1], table[:, -1].to_numpy(), []
    for seed in range(splits):
        learned = np.random.default_rng(seed).random(len(y)) < 0.7
        for fault in sorted(set(y) - {healthy}):
            rows = learned & (y != fault)
            model = brbstudio.BRBClassifier(normal=healthy).fit(X.filter(rows), y[rows])
            normal = model.diagnose(X).diagnosis == healthy
            shares.append((normal[~learned & (y == healthy)].mean(), normal[y == fault].mean()))
    return np.mean(shares, axis=0)


def simulated_pumps(rows: int = 1200, machines: int = 12) -> pl.DataFrame:
    """Each fault shifts one reading, but mostly no further than the load or the weather does."""
    random = np.random.default_rng(0)
    own = random.normal(size=(machines, 3))[random.integers(machines, size=rows)].T
    fault = random.choice(["normal", "friction", "cooler", "impeller", "bearing"], rows, p=[0.6, 0.1, 0.1, 0.1, 0.1])
    load, air, noise = random.uniform(30, 100, rows), random.normal(20, 7, rows), random.normal(size=(3, rows))
    return pl.DataFrame(
        {
            "load": load,
            "air": air,
            "current": 0.4 * load * (1 + 0.02 * own[0] + 0.25 * (fault == "friction")) + 0.6 * noise[0],
            "oil": air + 25 + 0.05 * load + own[1] + 0.8 * noise[1] + 12 * (fault == "cooler"),
            "head": 3000 / load * (1 + 0.02 * own[2] + 0.02 * noise[2] - 0.25 * (fault == "impeller")),
            "vibration": random.gamma(4, 0.5, rows) + 8 * (fault == "bearing"),
            "fault": fault,
        }
    )


def simulated_stations(rows: int = 1200, seed: int = 7) -> pl.DataFrame:
    """Three of the faults show only in three readings together."""
    random = np.random.default_rng(seed)
    fault = random.choice(["normal", "wear", "fouling", "blocked", "bearing"], rows, p=[0.6, 0.1, 0.1, 0.1, 0.1])
    flow, head, inlet = random.uniform([60, 30, 1], [140, 60, 4], (rows, 3)).T
    air, noise = random.normal(20, 7, rows), random.normal(size=(3, rows))
    power = flow * head / 270 * (1 + 0.02 * noise[0] + 0.15 * (fault == "wear"))
    return pl.DataFrame(
        {
            "flow": flow,
            "head": head,
            "power": power,
            "air": air,
            "winding": air + 1.5 * power + noise[1] + 8 * (fault == "fouling"),
            "inlet": inlet,
            "outlet": inlet + head / 10.2 + 0.05 * noise[2] - 0.4 * (fault == "blocked"),
            "vibration": random.gamma(4, 0.5, rows) + 8 * (fault == "bearing"),
            "fault": fault,
        }
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--splits", type=int, default=10)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    print(f"{'Called normal':24}{'healthy':>9}{'unseen fault':>14}")
    tables = {name: brbstudio.read_table(arguments.folder / "data" / name) for name in HEALTHY}
    tables |= {"simulated pumps": simulated_pumps(), "simulated stations": simulated_stations()}
    for name, read in tables.items():
        table, label = read.unique(maintain_order=True), HEALTHY.get(name, "normal")
        healthy, faulty = shares_called_normal(table, label, arguments.splits)
        print(f"{name:24}{healthy:9.1%}{faulty:14.1%}", flush=True)
