"""Calls every compiled loop as the real work does, so that numba compiles it for the right types and caches it."""

from dataclasses import replace
from datetime import datetime

import numpy as np
import polars as pl

from brbstudio.core.progress import Progress
from brbstudio.monitor import clustering
from brbstudio.project.dataset import Dataset
from brbstudio.project.servicing import LogEntry
from brbstudio.rules import diagnosis
from brbstudio.rules.formulas import evaluate
from brbstudio.rules.timeline import Timeline
from brbstudio.service.constraints import Constraints
from brbstudio.service.curves import FEW_ROWS
from brbstudio.service.model import Part, Weibull
from brbstudio.service.priors import estimate_priors
from brbstudio.storage.models import read_model
from brbstudio.training.learning import learner
from brbstudio.workflows.diagnosis.diagnose import analyse
from brbstudio.workflows.service.ages import read_ages
from brbstudio.workflows.training.evaluate import read_examples
from brbstudio.workflows.training.train import train


def warm_up_all() -> None:
    """What most users need first comes first."""
    diagnosis.warm_up()
    _diagnose_history()
    learner.warm_up(Progress())
    _train()
    clustering.warm_up()
    _order_inspections()


def _diagnose_history() -> None:
    project = read_model("sample:transformer").project
    assert project.history
    analyse(project.base, project.history)
    evaluate("rate(x)", {"x": np.zeros(2)}, Timeline.of(np.arange(2.0)))


def _train() -> None:
    project = read_model("sample:gyro").project
    tuning = replace(project.tuning, settings=replace(project.tuning.settings, iterations=1))
    train(read_examples(replace(project, tuning=tuning)), Progress())


def _order_inspections() -> None:
    base, rows = read_model("sample:pcvd").project.base, FEW_ROWS + 1
    first, second, *_ = (outcome.id for outcome in base.outcomes if outcome.role == "fault")
    parts = [Part("a", "a", first, ((0.0, 0.5), (1.0, 1.0))), Part("b", "b", second, weibull=Weibull(1.0, 2.0))]
    data = Dataset.of("", pl.DataFrame({"time": ["2020-01-02"] * rows}), time="time")
    ages = read_ages(parts, [LogEntry("", "a", "a", datetime(2020, 1, 1))], data)
    result = base.diagnose(np.zeros((rows, len(base.attributes))))
    Constraints.of(base, parts, ()).priorities(result.beliefs, result.leading_index, result.reasons, ages.values)
    estimate_priors(base, np.zeros((1, len(base.attributes))), np.zeros(1, dtype=int))
