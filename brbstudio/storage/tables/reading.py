"""From a file or pasted text to a data set."""

from __future__ import annotations

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from brbstudio.core.errors import InputError, naming
from brbstudio.core.language import tr
from brbstudio.core.progress import Progress
from brbstudio.project.dataset import Dataset
from brbstudio.rules.columns import Input
from brbstudio.storage.decoding import decode
from brbstudio.storage.tables.grid import Grid, ReadOptions, frame_of

DETECT = ReadOptions()


@dataclass(frozen=True)
class ReadTable:
    data: Dataset
    notices: tuple[str, ...]
    options: ReadOptions
    """What was really used."""
    sheets: tuple[str, ...]
    preview: Grid
    """The first rows as they stand in the file."""


def read_grids(path: Path, options: ReadOptions = DETECT, progress: Progress | None = None) -> list[Grid]:
    """Every sheet of a file (or `options.sheet` alone), raw. A text file has one."""
    with naming(path):
        data = path.read_bytes()
        if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            from python_calamine import CalamineWorkbook

            book = CalamineWorkbook.from_filelike(io.BytesIO(data))
            grids = []
            for name in book.sheet_names:
                rows = book.get_sheet_by_name(name).to_python(skip_empty_area=False)
                cells = frame_of([[str(cell).removesuffix(".0") for cell in row] for row in rows])
                grids.append(Grid(name, cells, pl.int_range(1, len(rows) + 1, eager=True), ReadOptions(sheet=name)))
            return grids
        return [read_pasted_grid(decode(data)[0], options)]


def read_pasted_grid(text: str, options: ReadOptions = DETECT) -> Grid:
    separator = options.separator or next((each for each in "\t;" if each in text[:2000]), ",")
    rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=separator))
    return Grid("", frame_of(rows), pl.int_range(1, len(rows) + 1, eager=True), replace(options, separator=separator))


def table_from_grid(grid: Grid, name: str, options: ReadOptions = DETECT, wanted: Sequence[Input] = ()) -> ReadTable:
    """Find the header of a raw grid, and take the samples under it."""
    counts = [sum(map(bool, row)) for row in grid.rows(30)]
    if not any(counts):
        raise InputError(tr("The table is empty."))
    top = options.header_row - 1 if options.header_row else counts.index(max(counts))
    body = grid.cells.slice(top + 1)
    body.columns = [cell or f"#{index + 1}" for index, cell in enumerate(grid.cells.row(top))]
    filled = body.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    if grid.options.separator == ";":
        body = body.select(pl.all().str.replace(r"^(-?\d+),(\d+)$", "${1}.${2}"))
    data = Dataset.of(name, body.filter(filled), grid.lines.slice(top + 1).filter(filled))
    return ReadTable(data, (), replace(grid.options, header_row=top + 1), (), grid.head(200))


def read_table(
    path: Path, options: ReadOptions = DETECT, wanted: Sequence[Input] = (), progress: Progress | None = None
) -> ReadTable:
    return table_from_grid(read_grids(path, options, progress)[0], path.name, options, wanted)


def read_pasted(
    text: str, options: ReadOptions = DETECT, wanted: Sequence[Input] = (), progress: Progress | None = None
) -> ReadTable:
    return table_from_grid(read_pasted_grid(text, options), tr("Clipboard"), options, wanted)
