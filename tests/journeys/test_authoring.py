"""An engineer builds the motor paper's rule base from nothing, by clicking and typing."""

from itertools import product

import numpy as np
import pytest
from PySide6.QtTest import QTest

from brbstudio.storage.archive import load_project
from tests.examples import reference_base, reference_document

GRADES = {"low": "L", "normal": "N", "high": "H"}


def type_into_cell(studio, table, row, column, text):
    studio.click_cell(table, row, column)
    for character in text:
        QTest.keyClick(studio.window.focusWidget(), character)
    studio.press("Return")


def test_the_motor_rule_base_is_built_from_scratch(studio, answers, tmp_path):
    paper = reference_document("motor")
    studio.click("Start from scratch")
    page = studio.page
    assert "What do you measure" in studio.text() and studio.window.focusWidget() is page.attributes.entry

    # A name leads to its first value, and Enter to the next.
    for attribute in paper["attributes"]:
        studio.type(page.attributes.entry, attribute["name"])
        for value in attribute["values"]:
            studio.type(studio.window.focusWidget(), str(value))
    for outcome in paper["outcomes"]:
        studio.type(page.outcomes.entry, outcome["name"])
        studio.type(page.outcome_editor.utility, str(outcome["utility"]))
    assert studio.document.undo_stack.count() == 2 * 2 + 4 * 2

    studio.click("Next: the rules")
    answers.append("yes")
    studio.click("Generate the full grid")
    assert "3 × 3 = 9" in answers.questions[-1]
    studio.click("Attribute weights per rule")
    table = studio.page.table
    headers = [header.split("\n")[-1] for header in table.cells.headers]
    weight = next(place for place, column in enumerate(table.cells.columns) if column.kind == "weight")
    own_weights = [place for place, column in enumerate(table.cells.columns) if column.kind == "attribute_weights"]
    rules = {tuple(rule["if"].values()): rule for rule in paper["rules"]}
    for row in range(9):
        rule = rules[tuple(GRADES[table.cells.cell(row, column).text] for column in (0, 1))]
        for outcome, belief in rule["then"].items():
            type_into_cell(studio, table, row, headers.index(outcome), f"{belief:.0%}")
        type_into_cell(studio, table, row, weight, str(rule["weight"]))
        for column, value in zip(own_weights, rule.get("attribute_weights", {}).values(), strict=False):
            type_into_cell(studio, table, row, column, str(value))

    answers.append(tmp_path / "motor.brb")
    studio.press("Ctrl+S")
    readings = np.array(list(product(np.linspace(240, 290, 11), np.linspace(290, 410, 13))))
    built = load_project(tmp_path / "motor.brb").base.diagnose(readings)
    expected = reference_base("motor").diagnose(readings)
    assert built.beliefs == pytest.approx(expected.beliefs, abs=1e-10)
    assert built.utility == pytest.approx(expected.utility, abs=1e-10)
