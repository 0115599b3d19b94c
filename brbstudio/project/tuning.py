"""How a project is trained and tested."""

from dataclasses import dataclass, field
from typing import Literal

from brbstudio.project.table import Table
from brbstudio.training.settings import Settings

SplitKind = Literal["holdout", "kfold", "grouped", "time"]


@dataclass(frozen=True)
class Seen:
    """The samples on which accepted runs were trained, so that no later score calls them unseen."""

    data: str
    """The data's id."""
    samples: Table
    """Their `id`."""


@dataclass(frozen=True)
class Tuning:
    settings: Settings = field(default_factory=Settings)
    split: SplitKind = "holdout"
    test_share: float = 0.25
    """For a hold-out or time-ordered split."""
    folds: int = 5
    group_column: str | None = None
    """For a grouped split, if it is not the data's equipment column."""
    seen: Seen | None = None
