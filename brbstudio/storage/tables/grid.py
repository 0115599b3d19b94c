"""Cells as they stand in a file, before anything is known of headers."""

from __future__ import annotations

from dataclasses import dataclass

import polars as pl


@dataclass(frozen=True)
class ReadOptions:
    """Whatever is None is detected."""

    sheet: str | None = None
    header_row: int | None = None
    """The line with the column names, from 1. With 0 there is none, and the columns are numbered."""
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None


@dataclass(frozen=True, eq=False)
class Grid:
    """One sheet, or the whole of a text file. Empty rows are kept."""

    name: str
    """The name of the sheet. It is empty for text."""
    cells: pl.DataFrame
    """Text without its outer spaces. An empty cell is null."""
    lines: pl.Series
    """Where each row starts in the file, from 1."""
    options: ReadOptions = ReadOptions()
    """The sheet, or the encoding and separator, that gave it."""

    def rows(self, most: int | None = None) -> list[list[str]]:
        """The cells as lists of one length, with "" for an empty cell."""
        return [list(row) for row in self.cells.slice(0, most).fill_null("").iter_rows()]

    def head(self, count: int) -> Grid:
        return Grid(self.name, self.cells.head(count), self.lines.head(count), self.options)


def tidy(cells: pl.DataFrame) -> pl.DataFrame:
    return cells.select(pl.all().str.strip_chars().replace("", None))


def frame_of(rows: list[list[str]]) -> pl.DataFrame:
    width = max(map(len, rows), default=0)
    padded = [row + [""] * (width - len(row)) for row in rows]
    return tidy(pl.DataFrame(padded, schema={str(index): pl.String for index in range(width)}, orient="row"))
