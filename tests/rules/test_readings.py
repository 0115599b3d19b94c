"""Every way of handing readings to the Python API."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from brbstudio import InputError, RuleBase
from tests.examples import reference_base, reference_document

MOTOR = reference_base("motor")
PLAIN = np.array([[280, 392], [1, np.nan]])
MASK = [[False, False], [False, True]]


@pytest.mark.parametrize(
    "X",
    [
        [[280, "392"], [True, None]],
        np.array([[280, 392], [1, pd.NA]], dtype=object),
        np.ma.array([[280.0, 392], [1, 380]], mask=MASK),
        np.ma.array([[280, 392], [1, 380]], mask=MASK),
        {"voltage": np.ma.array([392, 380], mask=MASK[1]), "angle": (280, 1)},
        pd.DataFrame({"voltage": pd.array([392, None], dtype="Int64"), "angle": pd.Categorical([280, 1])}),
        pl.DataFrame({"voltage": pl.Series(["392", None], dtype=pl.Categorical), "angle": [280, 1]}),
    ],
)
def test_the_same_readings_give_the_same_result(X):
    found, expected = MOTOR.diagnose(X), MOTOR.diagnose(PLAIN)
    np.testing.assert_array_equal(found.beliefs, expected.beliefs)
    np.testing.assert_array_equal(found.flags, expected.flags)


@pytest.mark.parametrize("X", [[], np.empty((0, 2)), pd.DataFrame(columns=MOTOR.inputs), {"angle": [], "voltage": []}])
def test_no_rows(X):
    assert MOTOR.diagnose(X).beliefs.shape == (0, 4)


@pytest.mark.parametrize(
    "X", [{"angle": "280", "voltage": "392"}, {"angle": 280, "voltage": 392}, {"angle": [1, 2], "voltage": [3]}, None]
)
def test_what_is_no_table_is_refused(X):
    with pytest.raises(InputError):
        MOTOR.diagnose(X)


@pytest.mark.parametrize("sample", [[1, None], PLAIN[1:], pd.Series(PLAIN[1]), np.ma.array([1, 380], mask=MASK[1])])
def test_one_sample(sample):
    assert [reading.flag for reading in MOTOR.trace(sample).readings] == list(MOTOR.diagnose(PLAIN).flags[1])


def test_numbers_that_would_overflow_the_kernel_are_errors():
    document = reference_document("motor")
    document["rules"][0]["weight"] = 1e308
    document["attributes"][0]["widths"] = [1e-200] * 3
    with pytest.raises(InputError, match=r"(?s)too small.*at most"):
        RuleBase.from_dict(document)
