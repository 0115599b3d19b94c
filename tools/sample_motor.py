"""The motor sample: the paper's incomplete rule base, a report that we wrote, and simulated readings."""

import numpy as np
import polars as pl

from brbstudio import RuleBase, Thesaurus
from brbstudio.project.dataset import Dataset
from brbstudio.project.project import Project
from brbstudio.project.reports import Report, Reports
from tools.sample_folder import write_sample

ANGLE, VOLTAGE = "电机转角", "电源电压"
SHORT, STUCK, OPEN, NORMAL = "电源短路", "电机卡死", "电源断路", "正常"
OUTCOMES = [
    (
        SHORT,
        "short circuit",
        "断开电源，测量绕组和电缆的绝缘。 / Switch off, and test the insulation of windings and cable.",
    ),
    (
        STUCK,
        "motor stuck",
        "停机，用手盘车，检查轴承和负载。 / Stop, turn the shaft by hand, and inspect bearings and load.",
    ),
    (OPEN, "open circuit", "检查熔断器、接触器和接线端子。 / Inspect the fuses, the contactor and the terminals."),
    (NORMAL, "normal", ""),
]
# Grades of angle and voltage, in the paper's order. Its experts left four rules empty.
EXPERT_RULES = {
    "HH": {},
    "HL": {SHORT: 0.1, STUCK: 0.5, OPEN: 0.4},
    "HN": {},
    "NH": {SHORT: 0.8, STUCK: 0.1, OPEN: 0.1},
    "NL": {SHORT: 0.3, STUCK: 0.1, OPEN: 0.6},
    "NN": {NORMAL: 1.0},
    "LH": {},
    "LL": {SHORT: 0.1, OPEN: 0.9},
    "LN": {},
}
REPORT = """\
异步电机故障分析报告（示例，内容为虚构）

案例1：输送线
夜班巡检时电机转角过大，同时电源电压偏高。电机卡死的可能性较大，也可能是电源短路。

案例2：搅拌机
故障现象：起动后转角明显增大，未发现电源断路。
原因分析：轴承内有异物，极可能是电机卡死。
处理措施：清理异物，复查电源电压是否正常。

案例3：冷却泵
电机转角正常，实测电源电压只有305V。可以排除电机卡死，很可能是电源断路。

案例4：排风机
端子松脱造成电源断路，导致转角偏小、电源电压下降。

案例5：提升机
转角正常，供电电压升高。经检查，可能是电机卡死。

日常点检
检查电机转角是否过大，有无电源短路。应定期紧固端子，防止电源断路。
"""
# The mean and spread of angle and voltage under each outcome.
SIGNATURES = {
    NORMAL: ((270, 3), (379, 5)),
    SHORT: ((270, 5), (396, 5)),
    STUCK: ((282, 3.5), (384, 9)),
    OPEN: ((259, 7), (318, 16)),
}


def rule_base() -> RuleBase:
    attributes = [
        {"name": ANGLE, "aliases": ["angle"], "unit": "°", "values": [247, 270, 285]},
        {"name": VOLTAGE, "aliases": ["voltage"], "unit": "V", "values": [300, 380, 400]},
    ]
    return RuleBase.from_dict(
        {
            "attributes": [each | {"grades": list("LNH")} for each in attributes],
            "outcomes": [{"name": name, "aliases": [alias], "advice": advice} for name, alias, advice in OUTCOMES],
            "rules": [
                {"if": {ANGLE: angle, VOLTAGE: voltage}, "then": beliefs, "weight": 0.8 if beliefs else 1}
                for (angle, voltage), beliefs in EXPERT_RULES.items()
            ],
        }
    )


def readings(count: int = 400) -> pl.DataFrame:
    random = np.random.default_rng(3)
    faults = random.choice(list(SIGNATURES), count, p=[0.4, 0.2, 0.2, 0.2])
    means, spreads = np.array([SIGNATURES[fault] for fault in faults]).transpose(2, 0, 1)
    angles, voltages = random.normal(means, spreads).T
    return pl.DataFrame({ANGLE: angles.round(1), VOLTAGE: voltages.round(1), "故障": faults.tolist()})


if __name__ == "__main__":
    data = Dataset.of("motor (simulated)", readings(), target="故障", simulated=True)
    thesaurus = Thesaurus.from_dict({"attributes": {ANGLE: ["转角"], VOLTAGE: ["供电电压"]}})
    write_sample("motor", Project(rule_base(), data, reports=Reports((Report.of("电机故障报告", REPORT),), thesaurus)))
