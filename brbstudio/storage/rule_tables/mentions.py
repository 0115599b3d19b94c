"""The grades of an attribute that has no table of them, from how the rules mention them."""

from __future__ import annotations

import re

from brbstudio.core import limits
from brbstudio.core.errors import InputError
from brbstudio.core.language import tr
from brbstudio.rules import fields
from brbstudio.rules.columns import name_key
from brbstudio.storage.rule_tables.blocks import is_number, named_value
from brbstudio.storage.rule_tables.definitions import Form

_LEVELS = (
    "ll vl verylow 很低 极低 很小",
    "l low small 低 偏低 过低 小 偏小 过小",
    "n m normal medium middle 正常 中 中等",
    "h high large 高 偏高 过高 大 偏大 过大",
    "hh vh veryhigh 很高 极高 很大",
)
_RANKS = {name: rank for rank, names in enumerate(_LEVELS) for name in names.split()}


def grades_in_title(title: str) -> tuple[str, list[Form]]:
    """`angle (L=247, H=285)` gives `angle` and its grades."""
    if match := re.fullmatch(r"(.+?)\s*[(（\n]([^()（）]*[=＝:：][^()（）]*)[)）]?", title):
        pairs = [named_value(item) for item in fields.alternatives(match[2])]
        if len(pairs) > 1 and all(pairs):
            return match[1], [{"grade": pair[0], "value": pair[1]} for pair in pairs if pair]
    return title, []


def mentioned_grades(cells: list[str]) -> tuple[list[Form], str]:
    """The grades, and why they cannot be used if so. A number, or `H (285)`, gives the referential value too.

    Words such as low and high are put in their order, and any others stay in that of their first mention.
    """
    found: dict[str | float, Form] = {}
    for cell in cells:
        for item in [cell] if is_number(cell) else fields.alternatives(cell):
            name, value = named_value(item) or (item, fields.number_or_none(item))
            key = fields.grade_key(name)
            if value is not None and found.get(key, {}).get("value", value) != value:
                key = item  # One name with two values is listed twice, which is an error.
            found.setdefault(key, {"grade": name}).update({} if value is None else {"value": value})
    names = [grade["grade"] for grade in found.values()]
    ranges = [each["grade"] for each in found.values() if "value" not in each and _is_range(each["grade"], names)]
    grades = [grade for grade in found.values() if grade["grade"] not in ranges]
    ranks = {_RANKS.get(name_key(grade["grade"])) for grade in grades}
    if None not in ranks and len(ranks) == len(grades):
        return sorted(grades, key=lambda grade: _RANKS[name_key(grade["grade"])]), ""
    if ranges and not all("value" in grade for grade in grades):
        return grades, tr(
            "The range “{text}” needs the order of the grades. Add their referential values.", text=ranges[0]
        )
    return grades, ""


def _is_range(text: str, names: list[str]) -> bool:
    try:
        return len(names) <= limits.MAX_GRADES and bool(fields.read_condition([n for n in names if n != text], text))
    except InputError:
        return False
