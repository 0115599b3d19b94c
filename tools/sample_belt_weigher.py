"""The belt-weigher sample: a simulated recording, a network trained on other simulated runs, and rules on features."""

import numpy as np
import polars as pl

from brbstudio import RuleBase
from brbstudio.monitor.comparison import examples_of, run_length
from brbstudio.monitor.network import train_network
from brbstudio.monitor.settings import FAULTS, FEATURES, NORMAL
from brbstudio.monitor.simulator import BELT, Belt, simulated_runs
from brbstudio.project.dataset import Dataset
from brbstudio.project.monitoring import Monitoring, Recording, Stretch
from brbstudio.project.project import Project
from brbstudio.project.table import Table
from tools.sample_folder import write_sample

OUTCOMES = {
    "normal": ("正常", ""),
    "sensor wear": ("传感器磨损", "重新标定，必要时更换传感器。 / Recalibrate the load cell, or replace it."),
    "stuck frame": ("秤架卡滞", "清除卡在秤架中的物料。 / Clear whatever is wedged in the frame."),
    "loose frame": ("秤架松动", "紧固秤架螺栓。 / Tighten the bolts of the frame."),
    "poor connection": ("接触不良", "检查电缆和接线盒。 / Check the cable and the junction box."),
    "stuck idler": ("托辊卡死", "清理或更换托辊。 / Free the idler, or replace it."),
    "loose sensor": ("传感器松动", "紧固传感器底座。 / Tighten the mounting of the load cell."),
}
GRADES = {"LLL": "极低", "LL": "很低", "L": "低", "N": "正常", "H": "高", "HH": "很高", "HHH": "极高"}
ATTRIBUTES = {
    "offset": (
        "偏差",
        "%",
        {"LLL": -55, "LL": -22, "L": -6, "N": 0, "H": 6, "HH": 15},
        "比同组高多少 / mean departure",
    ),
    "spread": ("波动", "%", {"L": 0, "N": 0.8, "H": 3, "HH": 18, "HHH": 55}, "偏差的标准差 / its standard deviation"),
    "persistence": ("延续性", "", {"L": -1, "N": 0.45, "H": 0.75, "HH": 1}, "相邻读数的相关 / lag-1 correlation"),
    "swing": ("摆动", "", {"L": 0, "N": 0.65, "H": 0.9, "HH": 1}, "1–2.4 Hz 功率占比 / share of power at 1–2.4 Hz"),
}
# In the order of ATTRIBUTES: a grade, or a range of grades whose ends may be open. Two dots alone are "any".
RULES = [
    ("N ..N .. ..", {"normal": 1}),
    ("L ..N .. ..", {"sensor wear": 1}),
    ("..LL ..H .. ..", {"stuck frame": 1}),
    ("..LL HH.. H.. ..", {"poor connection": 0.5, "stuck frame": 0.4}),
    (".. HH.. ..N ..", {"poor connection": 1}),
    ("L H ..N ..N", {"poor connection": 0.5, "loose sensor": 0.2}),
    ("L.. H.. .. H..", {"loose frame": 1}),
    ("H.. ..N .. ..", {"stuck idler": 0.9, "loose sensor": 0.1}),
    ("H.. H ..N ..N", {"stuck idler": 1}),
    ("L.. H.. H.. ..N", {"loose sensor": 1}),
    ("N H ..N ..N", {"loose sensor": 0.4, "loose frame": 0.3}),
]
# Each scene lasts 25 s: its flow, and the faults by unit from 0.
SCENES = [
    (500, {}),
    (500, {2: "loose frame"}),
    (800, {5: "sensor wear"}),
    (800, {}),
    (200, {1: "poor connection", 6: "stuck idler"}),
    (0, {3: "loose sensor"}),
    (0, {}),
    (500, {4: "stuck frame"}),
    (500, {0: "sensor wear", 7: "loose frame"}),
    (800, {2: "stuck idler", 5: "loose sensor"}),
    (200, {3: "poor connection", 6: "stuck frame"}),
    (200, {}),
]
SCENE_ROWS = 250


def bilingual(name: str) -> str:
    return f"{(OUTCOMES | ATTRIBUTES)[name][0]} {name}"


def within(letters: str, grades: list[str]) -> list[str]:
    order, ends = list(GRADES), letters.split("..")
    wanted = order[order.index(ends[0] or "LLL") : order.index(ends[-1] or "HHH") + 1]
    return [grade for grade in grades if grade.split()[1] in wanted]


def rule_base() -> RuleBase:
    attributes = [
        {"name": bilingual(name), "aliases": [name], "unit": unit, "description": about}
        | {
            "grades": [f"{GRADES[grade]} {grade}" for grade in grades],
            "values": list(grades.values()),
            "normal_grade": "正常 N",
        }
        for name, (_, unit, grades, about) in ATTRIBUTES.items()
    ]
    outcomes = [
        {"name": bilingual(name), "aliases": [name], "role": "normal" if name == NORMAL else "fault", "advice": advice}
        for name, (_, advice) in OUTCOMES.items()
    ]
    rules = [
        {
            "if": {
                attribute["name"]: within(letters, attribute["grades"])
                for attribute, letters in zip(attributes, conditions.split(), strict=True)
                if letters != ".."
            },
            "then": {bilingual(name): belief for name, belief in beliefs.items()},
        }
        for conditions, beliefs in RULES
    ]
    return RuleBase.from_dict({"attributes": attributes, "outcomes": outcomes, "rules": rules})


def recording() -> Recording:
    belt, parts, stretches = Belt(seed=1), [], []
    for number, (flow, faults) in enumerate(SCENES):
        belt.set_flow(flow)
        for unit in range(len(BELT.channels)):
            belt.set_fault(unit, faults.get(unit, NORMAL))
        parts.append(belt.read(SCENE_ROWS))
        for unit, fault in (faults or {number % 8: NORMAL}).items():
            stretches.append(Stretch(BELT.channels[unit], number * SCENE_ROWS, (number + 1) * SCENE_ROWS, fault))
    readings = Table(pl.DataFrame(np.concatenate(parts).round(2), schema=list(BELT.channels), orient="row"))
    return Recording("belt", "belt (simulated)", readings, BELT.channels, stretches=tuple(stretches))


def windows() -> Dataset:
    """What the rule base reads: the features of single windows from yet other runs."""
    examples = examples_of(simulated_runs(160, run_length(1), seed=3))
    columns = {name: [f"{value:.3f}" for value in examples.features[:, at]] for at, name in enumerate(FEATURES)}
    frame = pl.DataFrame(columns | {"fault": [bilingual(name) for name in examples.faults]})
    return Dataset.of("belt windows (simulated)", frame, target="fault", simulated=True)


if __name__ == "__main__":
    assert tuple(OUTCOMES) == FAULTS
    # On belts of many kinds, so that the network does not learn the habits of one simulator.
    runs = simulated_runs(2400, run_length(1), seed=1, least_faulty=2, varied=True)
    monitoring = Monitoring(BELT, train_network(examples_of(runs)).network, (recording(),))
    write_sample("belt-weigher", Project(rule_base(), windows(), monitoring=monitoring))
