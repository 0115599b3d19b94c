"""Each construction, with the rules that a reader takes from it. All sentences were written for these tests.

A line of sentences_*.txt is `text | conditions > causes; conditions > causes`. A cause may have its belief after a
colon, and ¶ is a line break.
"""

from pathlib import Path

import pytest

from brbstudio import RuleBase, Thesaurus, propose_rules

ATTRIBUTES = """油温,流量,电压,压力,噪声,轴承温度,电流,振动,绝缘电阻,转速,油位,oil temperature,pressure,vibration,flow,\
bearing temperature,current,voltage,noise,speed,oil level,insulation resistance"""
FAULTS = """冷却器堵塞,滤网堵塞,缺油,松动,油脂过多,油脂过少,轴承磨损,齿轮磨损,烧坏电表,过载,短路,泄漏,风扇故障,\
轴承损坏,blocked cooler,bearing wear,overload,clogged filter,leak,short circuit,misalignment,loose bolt,\
fan failure,pump failure"""
THESAURUS = Thesaurus.from_dict({"attributes": ATTRIBUTES.split(","), "faults": FAULTS.split(",")})
SCALES = {
    "压力": ([0.1, 0.4, 0.8], "MPa"),
    "电压": ([180, 220, 260], "V"),
    "电流": ([2, 10, 20], "A"),
    "振动": ([0, 2, 8], "mm/s"),
    "转速": ([1000, 1450, 1900], "r/min"),
    "pressure": ([1, 4, 8], "bar"),
    "voltage": ([180, 220, 260], "V"),
    "vibration": ([0, 2, 8], "mm/s"),
}
CURVES = RuleBase.from_dict(
    {
        "attributes": [
            # 68 is nearer to N, but this curve gives N only (27 / 40)³ = 0.31.
            {"name": "油温", "grades": ["L", "N", "H"], "values": [30, 55, 95], "exponents": [1, 3], "unit": "℃"},
            {"name": "oil temperature", "grades": ["normal", "warm", "hot"], "values": [55, 70, 90], "unit": "°C"},
            *({"name": name, "grades": list("LNH"), "values": at, "unit": unit} for name, (at, unit) in SCALES.items()),
        ],
        "outcomes": [{"name": "any"}],
        "rules": [{"if": {}, "then": {}}],
    }
)
LINES = [
    line
    for path in sorted(Path(__file__).parent.glob("sentences_*.txt"))
    for line in path.read_text("utf-8").splitlines()
]


def parse(rules):
    parts = (rule.split(" > ") for rule in rules.strip().split("; ") if rule)
    return {
        frozenset(tuple(each.split("=")) for each in when.split(",")): dict(
            each.partition(":")[::2] for each in then.split(",")
        )
        for when, then in parts
    }


@pytest.mark.parametrize("line", LINES)
def test_construction(line):
    text, _, rules = line.partition(" |")
    expected = parse(rules)
    found = {each.key: each.beliefs for each in propose_rules(text.replace("¶", "\n"), THESAURUS, CURVES)}
    assert {key: set(beliefs) for key, beliefs in found.items()} == {key: set(then) for key, then in expected.items()}
    for key, then in expected.items():
        stated = {fault: float(belief) for fault, belief in then.items() if belief}
        assert {fault: found[key][fault] for fault in stated} == pytest.approx(stated, abs=0.001)


@pytest.mark.parametrize(
    ("text", "state"),
    [
        ("电压只有2V，原因是短路。", "L"),
        ("电压为180V，正常值为220V，原因是短路。", "L"),
        ("额定电压为24V，实测电压为30V，原因是短路。", "H"),
        ("电压从24V变为12V，原因是短路。", "L"),
        ("电压为0V，原因是短路。", "L"),
    ],
)
def test_without_curves_the_text_itself_grades_a_number(text, state):
    assert [each.conditions for each in propose_rules(text, THESAURUS)] == [{"电压": state}]


def test_a_rule_never_joins_two_documents():
    assert propose_rules(["油温高。", "原因是冷却器堵塞。"], THESAURUS) == []
