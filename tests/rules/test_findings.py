import random
from itertools import product

import pytest

from brbstudio import RuleBase
from brbstudio.rules.coverage import find_gaps
from brbstudio.rules.findings import find_warnings
from tests.examples import reference_base


def holds(box, cell):
    return all(mask >> cell[place] & 1 for place, mask in box.items())


@pytest.mark.parametrize("seed", range(60))
def test_gaps_agree_with_listing_the_grid(seed):
    pick = random.Random(seed)
    sizes = [pick.randint(2, 4) for _ in range(pick.randint(1, 5))]
    boxes = [
        {place: pick.randrange(1, 2**size - 1) for place, size in enumerate(sizes) if pick.random() < 0.85}
        for _ in range(pick.choice([1, 4, 12, 40]))
    ]
    cells = list(product(*map(range, sizes)))
    uncovered = {cell for cell in cells if not any(holds(box, cell) for box in boxes)}
    gaps = find_gaps(boxes, sizes)
    named = {cell for cell in cells if any(holds(region, cell) for region in gaps.regions)}
    assert gaps.combinations == len(uncovered)
    assert named < uncovered if gaps.more else named == uncovered


def test_a_gap_is_found_among_3_to_the_200_combinations():
    boxes = [{place: 0b101} for place in range(200)]
    assert find_gaps(boxes, [3] * 200) == ([dict.fromkeys(range(200), 0b010)], False, 1)


def kinds(*rules):
    attributes = [{"name": name, "grades": ["L", "N", "H"], "values": [0, 1, 2]} for name in "xy"]
    document = {"attributes": attributes, "outcomes": [{"name": "a"}, {"name": "b"}], "rules": list(rules)}
    return [(each.kind, each.rules) for each in find_warnings(RuleBase.from_dict(document)) if each.kind != "gap"]


def rule(outcome, **conditions):
    return {"if": conditions, "then": {outcome: 0.9} if outcome else {}}


def test_duplicates_conflicts_and_unfilled_rules():
    both = ("r1", "r2")
    assert kinds(rule("a", x=["L", "N"]), rule("a", x=["N", "L"])) == [("duplicate", both)]
    assert kinds(rule("a", x="H", y="L"), rule("b", y="L", x="H")) == [("conflict", both)]
    assert kinds(rule("a", x=["L", "N"]), rule("b", x=["N", "H"])) == [("conflict", both)]
    assert kinds(rule("a", x="H"), rule("b", x="H", y="L")) == [("conflict", both)]
    assert kinds(rule("", x="H"), rule("", x="L")) == [("unfilled", both)]


def test_separate_evidence_and_a_default_rule_are_no_conflict():
    assert kinds(rule("a", x="H"), rule("b", y="L"), rule("b", x="L"), rule("b")) == []


def test_a_full_grid_has_no_warnings():
    assert find_warnings(reference_base("motor")) == []
