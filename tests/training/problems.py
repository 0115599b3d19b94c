"""Small simulated problems whose truth is known."""

import itertools

import numpy as np

from brbstudio import RuleBase

OUTCOMES = ["normal", "wear", "leak"]


def grid_base(then=None, utilities=False, names=OUTCOMES, **more):
    """Two attributes from 0 to 2, and nine rules with the same conclusion."""
    then = dict.fromkeys(names, 1 / len(names)) if then is None else then
    return RuleBase.from_dict(
        {
            "attributes": [{"name": name, "grades": list("LMH"), "values": [0, 1, 2]} for name in "xy"],
            "outcomes": [
                {"name": name} | ({"utility": index} if utilities else {}) for index, name in enumerate(names)
            ],
            "rules": [{"if": {"x": x, "y": y}, "then": then} for x, y in itertools.product("LMH", repeat=2)],
            **more,
        }
    )


def samples(count=240, seed=0, top=2.0):
    """Readings, their classes and a number."""
    X = np.random.default_rng(seed).uniform(0, top, (count, 2))
    classes = np.where(X[:, 0] > 0.65 * top, 2, X[:, 1] > 0.5 * top)
    return X, classes, X[:, 0] ** 2 / 4 + X[:, 1] / 2
