"""The samples of a project, kept as the text of their cells so that nothing the user wrote is lost."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from brbstudio.project.table import Table
from brbstudio.rules.parts import new_id

if TYPE_CHECKING:
    import numpy as np
    import polars as pl

    from brbstudio.rules.columns import Input


@dataclass(frozen=True)
class Dataset:
    id: str
    name: str
    """The file that it came from, for messages."""
    cells: Table
    """Text columns with distinct names. An empty cell is null."""
    rows: Table
    """Per sample: its stable `id`, and its `line` in the file (null if it was added later)."""
    mapping: dict[str, str] = field(default_factory=dict)
    """Input name to column, where the user chose it. Other inputs match by name or alias."""
    target: str | None = None
    """The column with the true outcome, or the true number."""
    time: str | None = None
    equipment: str | None = None
    simulated: bool = False

    @classmethod
    def of(cls, name: str, frame: pl.DataFrame, lines: Sequence[int] | pl.Series | None = None, **more: Any) -> Dataset:
        import polars as pl

        ids = pl.int_range(1, frame.height + 1, eager=True)
        rows = pl.DataFrame({"id": ids, "line": ids + 1 if lines is None else pl.Series(lines, dtype=pl.Int64)})
        return cls(new_id(), name, Table(frame.cast(pl.String)), Table(rows), **more)

    def __len__(self) -> int:
        return self.cells.frame.height

    @property
    def columns(self) -> list[str]:
        return self.cells.frame.columns

    def text(self, column: str) -> pl.Series:
        return self.cells.frame.get_column(column)

    def read(self, column: str, wanted: Input | None = None) -> np.ndarray:
        """A column as numbers, or as grade positions if `wanted` is categorical. See `rules.cells`."""
        from brbstudio.rules.columns import Input
        from brbstudio.rules.readings import read_input

        wanted = wanted or Input(column)
        if (key := (column, wanted.grades)) not in self.cells.derived:
            self.cells.derived[key] = values = read_input(wanted, self.text(column))
            values.setflags(write=False)
        return self.cells.derived[key]

    def with_cell(self, row: int, column: str, text: str) -> Dataset:
        changed = self.text(column).clone().scatter(row, text or None)
        cells = Table(self.cells.frame.with_columns(changed))
        cells.derived = {key: values for key, values in list(self.cells.derived.items()) if key[0] != column}
        return replace(self, cells=cells)

    def with_sample(self, cells: Mapping[str, str | None]) -> Dataset:
        """One more sample at the end, with a new id. A column that is new is empty for the others."""
        import polars as pl

        sample = pl.DataFrame([dict(cells)], schema=dict.fromkeys(cells, pl.String))
        row = self.rows.frame.select(id=pl.col("id").max().fill_null(0) + 1)
        return replace(
            self,
            cells=Table(pl.concat([self.cells.frame, sample], how="diagonal")),
            rows=Table(pl.concat([self.rows.frame, row], how="diagonal")),
        )
