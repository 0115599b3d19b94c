import polars as pl
import pytest

from brbstudio.core.errors import InputError
from brbstudio.project.dataset import Dataset


@pytest.fixture
def data():
    return Dataset.of("a.csv", pl.DataFrame({"x": [1, 2, 3], "y": [4, 5, 6]}), target="y", mapping={"angle": "x"})


def test_an_edit_leaves_the_snapshot_and_the_other_columns(data):
    x, y = data.read("x"), data.read("y")
    edited = data.with_cells([2, 0], {"x": [" 9 ", ""]})
    assert edited.text("x").to_list() == [None, "2", "9"]
    assert edited.read("x")[2] == 9
    assert edited.read("y") is y
    assert x.tolist() == [1, 2, 3] == data.text("x").cast(int).to_list()
    assert data.with_cells([0, 1], {"y": [None]}).text("y").to_list() == [None, None, "6"]


def test_the_id_of_a_removed_sample_is_not_given_again(data):
    changed = data.without_samples([0, 2]).with_sample({"x": "7"})
    assert changed.rows.frame.rows() == [(2, 3), (4, None)]
    assert changed.cells.frame.rows() == [("2", "5"), ("7", None)]


def test_roles_follow_a_renamed_column(data):
    renamed = data.with_column_renamed("x", "a").with_column_renamed("y", "b")
    assert (renamed.columns, renamed.mapping, renamed.target) == (["a", "b"], {"angle": "a"}, "b")
    with pytest.raises(InputError, match="no other column"):
        data.with_column_renamed("x", "y")


def test_a_column_has_one_role(data):
    changed = data.with_role("equipment", "y").with_input("angle", None)
    assert (changed.target, changed.equipment, changed.mapping) == (None, "y", {})
