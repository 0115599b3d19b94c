"""A project that was saved in format 1 always opens. Never write this file again: add one for each new format."""

import csv
import io
import json
import zipfile
from dataclasses import MISSING, fields, is_dataclass
from typing import get_args, get_type_hints

import pytest

from brbstudio.project.project import Project
from brbstudio.storage.archive import entries, load_project
from tests import oracle
from tests.examples import DATA

FILE = DATA / "format-1.brb"
LATER_FIELDS = set()
"""Such as `Rule.note`: fields that were added after the file was saved, and so hold their default in it."""


def saved_classes(hint):
    if is_dataclass(hint):
        yield hint
    for inner in get_type_hints(hint).values() if is_dataclass(hint) else get_args(hint):
        yield from saved_classes(inner)


def fields_in_use(value):
    if is_dataclass(value):
        for field in fields(value):
            default = field.default if field.default_factory is MISSING else field.default_factory()
            if (held := getattr(value, field.name)) != default:
                yield f"{type(value).__name__}.{field.name}"
                yield from fields_in_use(held)
    elif isinstance(value, tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from fields_in_use(item)


def test_it_has_every_field_away_from_its_default():
    every = {f"{each.__name__}.{field.name}" for each in saved_classes(Project) for field in fields(each)}
    assert every - set(fields_in_use(load_project(FILE))) == LATER_FIELDS


def assert_kept(old, new):
    if isinstance(old, dict):
        for key, value in old.items():
            assert_kept(value, new[key])
    elif isinstance(old, list):
        for pair in zip(old, new, strict=True):
            assert_kept(*pair)
    else:
        assert old == new


def test_it_opens_whole():
    with zipfile.ZipFile(FILE) as archive:
        old = {name: archive.read(name) for name in archive.namelist()}
    new = entries(load_project(FILE))
    assert_kept(json.loads(old.pop("project.json")), json.loads(new.pop("project.json")))
    assert old == new


def test_it_diagnoses_to_known_values(cli):
    rows = list(csv.DictReader(io.StringIO(cli("diagnose", FILE)[1])))
    assert [(row["status"], row["diagnosis"]) for row in rows] == [
        ("ok", "正常"),
        ("ok", "冷却器堵塞"),
        ("ok", "泄漏"),
        ("undecided", ""),
        ("no_data", ""),
    ]
    known = {"belief:冷却器堵塞": 0.7129991173, "utility": 1.3183578364, "priority:冷却器堵塞": 0.7240871170}
    assert {name: float(rows[1][name]) for name in known} == pytest.approx(known, abs=1e-9)
    expected = oracle.infer(load_project(FILE).base.to_dict(), {"油温": 50, "压差": 2, "工况": "满载"})[0]
    assert [float(cell) for name, cell in rows[2].items() if name.startswith("belief:")] == pytest.approx(expected)
