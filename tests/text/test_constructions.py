"""Each construction, with the rules that a reader takes from it. All sentences were written for these tests."""

import pytest

from brbstudio import RuleBase, Thesaurus, propose_rules

ATTRIBUTES = """油温,流量,电压,压力,噪声,轴承温度,电流,振动,绝缘电阻,转速,\
oil temperature,pressure,vibration,flow,bearing temperature,current"""
FAULTS = """冷却器堵塞,滤网堵塞,缺油,松动,油脂过多,油脂过少,轴承磨损,齿轮磨损,烧坏电表,过载,短路,泄漏,风扇故障,\
blocked cooler,bearing wear,overload,clogged filter,leak,short circuit"""
THESAURUS = Thesaurus.from_dict({"attributes": ATTRIBUTES.split(","), "faults": FAULTS.split(",")})
CURVES = RuleBase.from_dict(
    {
        "attributes": [
            {"name": "油温", "grades": ["L", "N", "H"], "values": [30, 55, 95], "exponents": [1, 3], "unit": "℃"},
            {"name": "压力", "grades": ["L", "N", "H"], "values": [0.1, 0.4, 0.8], "unit": "MPa"},
            {"name": "oil temperature", "grades": ["normal", "warm", "hot"], "values": [55, 70, 90]},
        ],
        "outcomes": [{"name": "any"}],
        "rules": [{"if": {}, "then": {}}],
    }
)
# Rules are separated by ";", conditions and causes by ",".
CASES = {
    "巡检发现油温偏高。停机后查明原因是冷却器堵塞。": "油温=H > 冷却器堵塞",
    "因滤网堵塞，导致流量明显下降": "流量=L > 滤网堵塞",
    "噪声大。原因：1)缺油 2)松动": "噪声=H > 缺油,松动",
    "故障现象：噪声大\n故障原因：\n1. 缺油\n2. 松动，使振动加剧\n处理方法：防止过载": "噪声=H > 缺油,松动",
    "轴承过热，原因是油脂过多或过少。": "轴承温度=H > 油脂过多,油脂过少",
    "振动大，拆开发现轴承、齿轮磨损。": "振动=H > 轴承磨损,齿轮磨损",
    "油 温 过 高，原因是冷 却器\n堵塞。": "油温=H > 冷却器堵塞",
    "軸承過熱，原因是軸承嚴重磨損。": "轴承温度=H > 轴承磨损",
    "电机震动，是松动引起的。": "振动=H > 松动",
    "电压只有２Ｖ，发现短路。": "电压=L > 短路",
    "电压为180V，正常值为220V，原因是短路。": "电压=L > 短路",
    "流量比平时小，是滤网堵塞。": "流量=L > 滤网堵塞",
    "测量绝缘电阻。通电后，电阻迅速下降，说明有短路。": "绝缘电阻=L > 短路",
    "端子上没有电压，查出短路。": "电压=L > 短路",
    "油温从52℃变为90℃，原因是冷却器堵塞。": "油温=H > 冷却器堵塞",
    "噪声大，实测电压24V，说明供电正常。最后发现松动。": "噪声=H,电压=N > 松动",
    "振动大，停机后，故障现象不明显。拆开发现松动。": "振动=H > 松动",
    "压力不高，原因是泄漏。": "压力=L > 泄漏",
    "出现过电流，原因是短路。": "电流=H > 短路",
    "电流大，可排除过载，原因是短路。": "电流=H > 短路",
    "电流大，怀疑过载，减载后故障依旧。最后发现短路。": "电流=H > 短路",
    "油温高，与缺油无关，系过载所致。": "油温=H > 过载",
    "油温高。可能的原因有：1)风扇故障；2)过载。检查风扇正常。": "油温=H > 过载",
    "油温高。原因：1)缺油；2)过载。检查发现冷却器堵塞。": "油温=H > 冷却器堵塞",
    "油温高或噪声大，原因是缺油。": "油温=H > 缺油; 噪声=H > 缺油",
    "油温和压力都偏高，流量正常，原因是滤网堵塞。": "油温=H,压力=H,流量=N > 滤网堵塞",
    "有噪声，随转速升高而加重，原因是轴承磨损。": "噪声=H > 轴承磨损",
    "短路使电流增大，甚至烧坏电表。": "电流=H > 短路",
    "油温高，原因是冷却器堵塞；电压低，原因是短路。": "油温=H > 冷却器堵塞; 电压=L > 短路",
    "滤网堵塞导致流量下降，冷却器堵塞导致油温升高。": "流量=L > 滤网堵塞; 油温=H > 冷却器堵塞",
    "故障原因：滤网堵塞\n故障现象：流量低": "流量=L > 滤网堵塞",
    "油温高。\n\n原因是滤网堵塞。": "油温=H > 滤网堵塞",
    "油温85℃，压力为100kPa，原因是冷却器堵塞。": "油温=H,压力=L > 冷却器堵塞",
    # 68 is nearer to N, but the curve gives N only (27 / 40)³ = 0.31.
    "油温68℃，原因是冷却器堵塞。": "油温=H > 冷却器堵塞",
    "油温56℃，噪声大，原因是缺油。": "油温=N,噪声=H > 缺油",
    "油温85V，原因是冷却器堵塞。": "",
    "电压升高，烧坏电表。": "",
    "油温过高会造成轴承磨损。": "",
    "油温高，检查冷却器是否堵塞，有无泄漏。": "",
    "检查压力是否降低，滤网堵塞时应清洗。": "",
    "油温高时，检查冷却器堵塞情况。": "",
    "油温高，清除冷却器堵塞。": "",
    "油温正常，压力正常，发现一处松动。": "",
    "油温高，未发现冷却器堵塞、缺油。": "",
    "压力没有升高，但有泄漏。": "",
    "不能起动的原因有：①电压太低；②短路；③松动。": "",
    "电压高低压侧均有松动。": "",
    "油温传感器电阻大，原因是松动。": "",
    "油温高。\n\n滤网堵塞。": "",
    "案例1：油温高。案例2：发现滤网堵塞。": "",
    "1号泵油温高。\n2号泵滤网堵塞。": "",
    "故障现象：油温高。故障现象：异味。故障原因：短路。": "",
    "The oil temperature was high. The cause was a blocked cooler.": "oil temperature=H > blocked cooler",
    "A clogged filter caused low flow.": "flow=L > clogged filter",
    "Vibration or high current is due to bearing wear.": "vibration=H > bearing wear; current=H > bearing wear",
    "The current rose. Overload was ruled out. We found a short circuit.": "current=H > short circuit",
    "Oil temperature reached 88 °C because the cooler was blocked.": "oil temperature=hot > blocked cooler",
    "The bearing overheated due to overload.": "bearing temperature=H > overload",
    "Symptoms: low pressure\nCauses:\n1. Leak\n2. Overload\nAction: bearing wear": "pressure=L > leak,overload",
    "Check whether the pressure is low and replace the clogged filter.": "",
    "Pressure dropped, but there was no leak.": "",
    "The current increased, causing a short circuit.": "",
}


def parse(rules):
    parts = (rule.split(" > ") for rule in rules.split("; ") if rule)
    return {frozenset(tuple(each.split("=")) for each in when.split(",")): set(then.split(",")) for when, then in parts}


@pytest.mark.parametrize("text", CASES)
def test_construction(text):
    assert {each.key: set(each.beliefs) for each in propose_rules(text, THESAURUS, CURVES)} == parse(CASES[text])


def test_a_rule_never_joins_two_documents():
    assert propose_rules(["油温高。", "原因是冷却器堵塞。"], THESAURUS) == []
