import random
from dataclasses import replace

import pytest
from xlsxwriter import Workbook

from brbstudio import RuleBase
from brbstudio.core.errors import InputError
from brbstudio.core.language import using_language
from brbstudio.project.project import Project
from brbstudio.storage.models import holds_model, read_model, sample_names, write_model
from tests.examples import DATA, random_document, reference_base

AWKWARD = [
    *(
        "any",
        "N/A",
        "-",
        "*",
        "a or b",
        "1.0",
        "1",
        "01",
        "=1+1",
        "'=x",
        " padded ",
        "two\nlines",
        "cr\r\n",
        "a,b",
        "a;b",
    ),
    *(
        '"quoted"',
        '["x"]',
        "<r>x</r>",
        "_x000D_",
        "Weight",
        "Attribute",
        "[Rules]",
        "If: x",
        "温度(℃)",
        "温度",
        "低~高",
    ),
    *("80%", "Note", "A", "a", "\t.", "+", "@me", '" x"', "H=3", "1,200"),
]


def saved_and_read(base, path):
    write_model(Project(base), path)
    assert holds_model(path)
    model = read_model(path)
    assert model.problems == []
    return model.project.base


def awkward_document(seed):
    pick = random.Random(seed)

    def text():
        return pick.choice(["", *AWKWARD])

    attributes = [
        {"name": name, "grades": pick.sample(AWKWARD, 4), "unit": text(), "description": text(), "id": f"a{name}"}
        | {
            "aliases": pick.sample(AWKWARD, pick.randrange(3)),
            "locks": pick.sample(["weight", "values"], pick.randrange(3)),
        }
        for name in pick.sample(AWKWARD, 3)
    ]
    attributes[0] |= {
        "values": [-8e-4, 0.1 + 0.2, 1 / 3, 1e22],
        "limits": [-1, 1e23],
        "formula": "x / y",
        "log_axis": True,
    }
    attributes[1] |= {
        "values": [0, 1, 2, 3],
        "widths": [None, 0.5, None, 1],
        "normal_grade": attributes[1]["grades"][2],
    }
    outcomes = [
        {"name": name, "role": pick.choice(["normal", "fault", "severity"]), "advice": text(), "colour": place or None}
        for place, name in enumerate(pick.sample(AWKWARD, 3))
    ]
    rules = [
        {
            "if": {
                each["name"]: pick.sample(each["grades"], pick.randint(1, 4))
                for each in attributes[pick.randrange(4) :]
            },
            "then": {each["name"]: pick.choice([0, pick.random() / 3]) for each in outcomes[pick.randrange(4) :]},
            "note": text(),
            "origin": pick.choice(["expert", "report", "data"]),
            "locks": ["beliefs"] * pick.randrange(2),
            "sources": [{"report": text(), "start": 0, "end": 5, "text": text()}] * pick.randrange(3),
        }
        for _ in range(pick.choice([0, 1, 12]))
    ]
    return {"name": text(), "description": text(), "attributes": attributes, "outcomes": outcomes, "rules": rules}


@pytest.mark.parametrize("ending", ["xlsx", "csv"])
@pytest.mark.parametrize("make", [random_document, awkward_document])
def test_nothing_is_lost(tmp_path, ending, make):
    for seed in range(40):
        base = RuleBase.from_dict(make(seed))
        with using_language(["en", "zh"][seed % 2]):
            assert saved_and_read(base, tmp_path / f"rules.{ending}") == base, seed


@pytest.mark.parametrize("name", sample_names())
def test_samples_survive_and_read_in_the_other_language(tmp_path, name):
    base = read_model(f"sample:{name}").project.base
    if not base.errors:
        with using_language("zh"):
            write_model(Project(base), tmp_path / "rules.xlsx")
        assert read_model(tmp_path / "rules.xlsx").project.base == base


def read_text(tmp_path, text, known=None, encoding="utf-8"):
    (path := tmp_path / "rules.csv").write_text(text, encoding)
    return read_model(path, known)


def test_a_row_copied_in_excel_is_a_new_rule(tmp_path):
    write_model(Project(base := reference_base("motor")), path := tmp_path / "rules.csv")
    text = path.read_text("utf-8-sig")
    model = read_text(tmp_path, text + text.splitlines()[-1])
    assert model.problems == []
    assert replace(model.project.base.rules[-1], id="r9") == base.rules[-1] != model.project.base.rules[-1]


RULES = "No.,temp,flow,normal,bearing,Weight\n1,hot,N/A,,90%,0.8\n2,Cool,high,1,N/A,\n3,warm or hot,low,0.2,0.7,1\n"
EXPECTED = {
    "attributes": [
        {"name": "temp", "grades": ["cool", "warm", "hot"], "values": [50, 70, 90]},
        {"name": "flow", "grades": ["low", "high"], "values": [20, 40]},
    ],
    "outcomes": [{"name": "normal"}, {"name": "bearing"}],
    "rules": [
        {"if": {"temp": "hot"}, "then": {"bearing": 0.9}, "weight": 0.8},
        {"if": {"temp": "cool", "flow": "high"}, "then": {"normal": 1}},
        {"if": {"temp": ["warm", "hot"], "flow": "low"}, "then": {"normal": 0.2, "bearing": 0.7}},
    ],
}
VALUES = [
    "Attribute,Grade,Value\ntemp,hot,90\n,cool,50\n,warm,70\nflow,high,40\nflow,low,20\n",
    "属性,hot,cool,warm,high,low\ntemp,90,50,70,,\nflow,N/A,,,40,20\n",
    "Referential values\n,temp,flow\nhot,90,\ncool,50,\nwarm,70,\nlow,,20\nhigh,,40\n",
    "参考值\ntemp,hot=90,cool=50,warm=70\nflow,low (20),high (40)\n",
    'Attribute,Grades,Referential values\ntemp,"hot, cool, warm","90, 50, 70"\nflow,low; high,20; 40\n',
]


@pytest.mark.parametrize("values", VALUES)
@pytest.mark.parametrize("layout", ["Pump rules\n\n{rules}\n{values}", "{values}\n{rules}\nNote: a draft\n"])
def test_plain_sheets(tmp_path, values, layout):
    model = read_text(tmp_path, layout.format(rules=RULES, values=values), encoding="gbk")
    assert model.problems == []
    assert model.project.base == RuleBase.from_dict(EXPECTED)
    assert holds_model(tmp_path / "rules.csv")


def test_a_workbook_with_merged_cells_and_values_beside_the_rules(tmp_path):
    with Workbook(path := tmp_path / "rules.xlsx") as book:
        sheet, share = book.add_worksheet("电机"), book.add_format({"num_format": "0%"})
        for cells, text in {
            "A1:F1": "电机规则",
            "A2:A3": "序号",
            "B2:C2": "前提条件",
            "D2:E2": "结论",
            "F2:F3": "规则权重",
        }.items():
            sheet.merge_range(cells, text)
        sheet.write_row("B3", ["转角(°)", "电压", "正常", "卡死"])
        sheet.merge_range("B4:B5", "高")
        for line, cells in enumerate([["高", 0, 0.8, 0.5], ["低", 0.1, 0.9, 1], ["任意", 1, None, 1]], 4):
            sheet.write(f"A{line}", line - 3)
            sheet.write_row(f"C{line}", cells, share)
        sheet.write("B6", "低")
        for line, cells in enumerate([["属性", "高", "低"], ["转角", 285, 247], ["电压", 400, 300]], 2):
            sheet.write_row(f"H{line}", cells)
    model = read_model(path)
    assert model.problems == []
    assert holds_model(path)
    assert [each.values for each in model.project.base.attributes] == [(247, 285), (300, 400)]
    assert model.project.base.to_dict()["rules"] == [
        {"if": {"转角": "高", "电压": "高"}, "then": {"正常": 0, "卡死": 0.8}, "weight": 0.5},
        {"if": {"转角": "高", "电压": "低"}, "then": {"正常": 0.1, "卡死": 0.9}, "weight": 1},
        {"if": {"转角": "低"}, "then": {"正常": 1}, "weight": 1},
    ]


@pytest.mark.parametrize("values", [(90, 50), (0.002, 0.001), (-7e-4, -8e-4), (1, 0)])
@pytest.mark.parametrize("whole", [1, 100])
def test_conditions_that_are_the_referential_values(tmp_path, values, whole):
    rows = [
        f"{x},{y},{whole * k / 4},{whole * (4 - k) / 4}"
        for k, (x, y) in enumerate((x, y) for x in values for y in values)
    ]
    base = read_text(tmp_path, "\n".join(["x,y,good,bad", *rows])).project.base
    assert [each.values for each in base.attributes] == [values[::-1]] * 2
    assert base.diagnose([[values[0], values[1]]]).beliefs[0] == pytest.approx([0.25, 0.75])


def test_absent_values_are_said_and_never_invented(tmp_path):
    model = read_text(tmp_path, RULES)
    assert all(each.categorical for each in model.project.base.attributes)
    assert ["no referential values" in str(problem) for problem in model.problems] == [True, True]
    known = RuleBase.from_dict(EXPECTED)
    model = read_text(tmp_path, RULES, known)
    assert model.project.base == known
    assert "the project's own" in str(model.problems[0])


def test_every_error_is_named_with_its_cell(tmp_path):
    rules = RULES.replace("90%", "lots").replace("Cool", "tepid").replace("0.2,0.7,1", "0.6,0.7,-1")
    model = read_text(tmp_path, f"{rules}\n{VALUES[0]}")
    messages = "\n".join(map(str, model.problems))
    assert all(each in messages for each in ("E2", "lots", "B3", "tepid", "F4", "-1", "Rule 3", "1.3"))
    assert not model.is_whole


def test_readings_are_not_rules(tmp_path):
    assert not any(holds_model(path) for path in (DATA / "files").iterdir() if path.suffix != ".json")
    pick = random.Random(0)
    rows = [f"{pick.choice('AB')},{pick.choice('XY')},{pick.random() / 2},{pick.random() / 2}" for _ in range(9000)]
    for encoding in ("utf-8", "utf-16"):
        (path := tmp_path / "readings.csv").write_text("\n".join(["line,shift,wear,slip", *rows]), encoding)
        assert not holds_model(path)
    with pytest.raises(InputError, match=r"readings|not a rule table"):
        read_model(DATA / "files" / "zh-clean.csv")


def test_a_failed_export_keeps_the_old_file(tmp_path):
    base = reference_base("motor")
    (path := tmp_path / "rules.xlsx").write_bytes(b"old")
    with pytest.raises(InputError, match="characters"):
        write_model(Project(replace(base, description="x" * 40_000)), path)
    assert path.read_bytes() == b"old"


def test_values_in_the_titles(tmp_path):
    rules = RULES.replace("temp,flow", "temp (hot=90; cool=50; warm=70),flow（high=40，low=20）")
    assert read_text(tmp_path, rules).project.base == RuleBase.from_dict(EXPECTED)


def test_a_range_needs_a_known_order(tmp_path):
    text = "x,a,b\nH,1,0\nL,0,1\nN,1,0\nL~N,0,1\n"
    assert read_text(tmp_path, text).project.base.to_dict()["rules"][3]["if"] == {"x": ["L", "N"]}
    assert not read_text(tmp_path, text.replace("H", "odd")).is_whole


def test_outcomes_before_attributes_a_row_of_dashes_and_a_total(tmp_path):
    model = read_text(tmp_path, "No.,a,b,x\n-,-,-,-\n1,0.2,0.8,H\n2,1,0,L\nTotal,1.2,0.8,\n")
    assert [(rule["if"], rule["then"]) for rule in model.project.base.to_dict()["rules"]] == [
        ({"x": "H"}, {"a": 0.2, "b": 0.8}),
        ({"x": "L"}, {"a": 1, "b": 0}),
    ]
