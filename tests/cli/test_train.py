"""`brbstudio train` and `evaluate`."""

import csv
import io
import json

import numpy as np
import pytest

from brbstudio.storage.models import read_model
from tests.training.problems import OUTCOMES, grid_base, samples

X, CLASSES, NUMBERS = samples(120)
NAMES = np.array(OUTCOMES)[CLASSES].tolist()


@pytest.fixture
def files(tmp_path):
    def write(labels=NAMES, utilities=True):
        model, data = tmp_path / "model.json", tmp_path / "data.csv"
        model.write_text(json.dumps(grid_base(utilities=utilities).to_dict()))
        lines = [
            f"{x},{y},{label},{size},M{row % 4},2025/1/{28 - row // 5}"
            for row, ((x, y), label, size) in enumerate(zip(X, labels, NUMBERS, strict=False))
        ]
        data.write_text("\n".join(["x,y,Found,size,rig,day", *lines]))
        return model, data

    return write


def table(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.mark.parametrize("ending", ["json", "brb"])
def test_train_then_evaluate(cli, files, tmp_path, ending):
    model, data = files([name.upper() for name in NAMES])
    output = tmp_path / f"tuned.{ending}"
    status, _, said = cli("train", model, data, "--target", "found", "-o", output)
    assert status == 0
    assert "seen in training" in said
    status, printed, _ = cli("evaluate", output, *([data, "--target", "found"] if ending == "json" else []))
    overall, *outcomes = table(printed)
    tuned = read_model(output).project
    assert float(overall["accuracy"]) == np.mean(tuned.base.diagnose(X).leading == np.array(NAMES)) > 0.9
    assert overall["tested_on"] == ("unknown" if ending == "json" else "seen")
    assert [int(each["rows"]) for each in outcomes] == np.bincount(CLASSES).tolist()
    assert len(tuned.versions) == (2 if ending == "brb" else 0)


@pytest.mark.parametrize(
    ("options", "rows"),
    [
        (["--test-share", "0.5"], None),
        (["--split", "kfold"], range(1, 121)),
        (["--group", "rig"], range(1, 121)),
        (["--time", "day"], range(1, 31)),
        (["--split", "time"], range(91, 121)),
    ],
)
def test_splits_score_unseen_rows(cli, files, tmp_path, options, rows):
    predictions = tmp_path / "predictions.csv"
    _, printed, said = cli("evaluate", *files(), "--target", "size", "--predictions", predictions, *options)
    untuned, tuned = table(printed)
    assert tuned["tested_on"] == "unseen"
    assert "unseen samples" in said
    assert float(tuned["mse"]) < float(untuned["mse"]) / 20
    scored = [int(each["row"]) for each in table(predictions.read_text("utf-8-sig"))]
    assert scored == list(rows) if rows else len(scored) == 60


@pytest.mark.parametrize(("target", "methods"), [("found", 19), ("size", 18)])
def test_comparisons(cli, files, target, methods):
    status, printed, _ = cli("evaluate", *files(), "--target", target, "--compare", "--repeats", 1, "--iterations", 8)
    results = {each["method"]: each for each in table(printed)}
    assert (status, len(results)) == (0, methods)
    gain = {name: float(each.get("accuracy") or -float(each["mse"])) for name, each in results.items()}
    assert all(gain[name] > gain["untuned"] for name in gain if name != "untuned")
    assert float(results["cmaes"]["drift"]) > 0
    assert results["random_forest"]["drift"] == ""


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ([*NAMES[:9], "rust"], ["--target", "found"], "row 10 (line 11 of the file): the label “rust”"),
        (["wear"] * 30, ["--target", "found"], "only one class, “wear”"),
        (OUTCOMES, ["--target", "found"], "Too few rows to train on: 3"),
        (NAMES, ["--target", "result"], "no column for “result”"),
        (NAMES, [], "no target column is chosen"),
        ([""] * 30, ["--target", "found"], "“Found” is empty"),
        (NAMES, ["--target", "size"], "give every outcome a utility"),
        (NAMES, ["--target", "found", "--split", "grouped"], "needs a column"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(cli, files, tmp_path, labels, options, message):
    status, printed, said = cli("train", *files(labels, utilities=False), *options, "-o", tmp_path / "out.json")
    assert (status, printed) == (1, "")
    assert message in said
    assert not (tmp_path / "out.json").exists()


def test_wrong_calls_and_overwriting(cli, files):
    model, data = files()
    assert cli("train", model, data, "--target", "found", "-o", model)[0] == 1
    assert cli("evaluate", model, data, "--target", "found", "--test-share", 25)[0] == 2
