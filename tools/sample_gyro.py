"""The gyro sample: the paper's 27 expert rules, and readings that this script simulates."""

import itertools

import numpy as np
import polars as pl

from brbstudio import RuleBase
from brbstudio.project.dataset import Dataset
from brbstudio.project.project import Project
from tools.sample_folder import write_sample

ATTRIBUTES = [
    {"name": "D0", "values": [-0.000832, -0.000801, -0.000769], "exponents": [0.5, 0.7], "weight": 1},
    {"name": "D1", "values": [0.068, 0.071, 0.075], "exponents": [2, 1.5], "weight": 0.7},
    {"name": "D2", "values": [0.0236, 0.024, 0.0243], "exponents": [1, 2], "weight": 0.5},
]
OUTCOMES = {"B": "严重故障 / big fault", "M": "中等故障 / medium fault", "S": "轻微故障 / small fault"}
# Tenths of belief in B and M for LLL, LLM … HHH. The rest goes to S.
TENTHS = [
    *[(0, 0), (0, 1), (1, 1), (1, 2), (1, 3), (0, 4), (1, 4), (2, 2), (2, 3)],
    *[(0, 5), (1, 6), (2, 5), (2, 6), (3, 6), (4, 5), (4, 6), (5, 3), (5, 4)],
    *[(4, 3), (5, 3), (6, 2), (6, 3), (6, 2), (7, 2), (8, 2), (9, 1), (10, 0)],
]


def rule_base() -> RuleBase:
    rules = [
        {
            "if": dict(zip(["D0", "D1", "D2"], grades, strict=True)),
            "then": {name: part / 10 for name, part in zip("BMS", (b, m, 10 - b - m), strict=True) if part},
        }
        for grades, (b, m) in zip(itertools.product("LMH", repeat=3), TENTHS, strict=True)
    ]
    return RuleBase.from_dict(
        {
            "attributes": [
                each | {"grades": list("LMH"), "description": "漂移系数 / drift coefficient"} for each in ATTRIBUTES
            ],
            "outcomes": [{"name": name, "role": "severity", "description": text} for name, text in OUTCOMES.items()],
            "rules": rules,
        }
    )


def readings(count: int = 600) -> pl.DataFrame:
    """Three gyros wear at an even rate. Each drift coefficient follows the wear, with noise."""
    random = np.random.default_rng(2)
    day = np.arange(count) // 3
    wear = np.clip(day / day.max() + random.normal(0, 0.04, count), 0, 1)
    columns = {
        "time": (np.datetime64("2025-03-01") + day).astype(str).tolist(),
        "gyro": [f"G{row % 3 + 1}" for row in range(count)],
    }
    for attribute, places in zip(ATTRIBUTES, (7, 5, 6), strict=True):
        low, _, high = attribute["values"]
        values = low + (high - low) * (0.1 + 0.8 * wear + random.normal(0, 0.08, count))
        columns[attribute["name"]] = [f"{value:.{places}f}" for value in values]
    for row in random.choice(count, 9, replace=False):
        columns[f"D{row % 3}"][row] = None
    columns["fault"] = np.array(["S", "M", "B"])[np.digitize(wear, [1 / 3, 2 / 3])].tolist()
    return pl.DataFrame(columns)


if __name__ == "__main__":
    data = Dataset.of("gyro (simulated)", readings(), target="fault", time="time", equipment="gyro", simulated=True)
    write_sample("gyro", Project(rule_base(), data))
