"""What calamine does not tell about an ods sheet: how far it reaches, and its percent and merged cells."""

from __future__ import annotations

from html import unescape
from zipfile import ZipFile

import polars as pl

from brbstudio.storage.tables.grid import Merged, refuse_far_cell

_TAG = r"<table:(?:table|table-row|table-cell|covered-table-cell)(?:\s[^<>]*)?/?>"
_MOST_REPEATS = 2**24


class OdsPackage:
    """Made before calamine opens the file, because that loads every sheet."""

    def __init__(self, archive: ZipFile) -> None:
        content = archive.read("content.xml")
        cells = _filled_cells(pl.Series("tag", [content.decode(errors="replace")]).str.extract_all(_TAG).item())
        self._sheets = {unescape(name or ""): part for (name,), part in cells.group_by("sheet", maintain_order=True)}
        for part in self._sheets.values():
            refuse_far_cell(part["end_row"] - 1, part["end_column"] - 1, len(content), len(self._sheets))

    def percent_cells(self, sheet: str) -> dict[int, list[int]]:
        by_column: dict[int, list[int]] = {}
        for cell in self._where(sheet, pl.col("percent")):
            for column in range(cell["column"], cell["end_column"]):
                by_column.setdefault(column, []).extend(range(cell["row"], cell["end_row"]))
        return by_column

    def merged_cells(self, sheet: str) -> list[Merged]:
        cells = self._where(sheet, pl.col("spanned") > 1)
        return [((each["row"], each["column"]), (each["row"] + each["spanned"] - 1, each["column"])) for each in cells]

    def _where(self, sheet: str, condition: pl.Expr) -> list[dict[str, int]]:
        return self._sheets[sheet].filter(condition).drop("sheet").to_dicts() if sheet in self._sheets else []


def _filled_cells(tags: pl.Series) -> pl.DataFrame:
    """Where each cell with a value starts and ends. Equal rows, and equal cells in a row, stand only once."""
    tag = pl.col("tag")

    def count(name: str) -> pl.Expr:
        digits = tag.str.extract(rf"""number-{name}=["'](\d+)""")
        return digits.cast(pl.Float64).fill_null(1).clip(1, _MOST_REPEATS).cast(pl.Int64)

    is_sheet, is_row = tag.str.contains(r"^<table:table[\s>]"), tag.str.starts_with("<table:table-row")
    counted = tags.to_frame("tag").with_columns(
        sheet=pl.when(is_sheet).then(tag.str.extract(r'table:name="([^"]*)"')).forward_fill(),
        height=pl.when(is_row).then(count("rows-repeated")),
        width=pl.when(is_sheet | is_row).then(0).otherwise(count("columns-repeated")),
        run=is_row.cum_sum(),
    )
    placed = counted.with_columns(
        pl.col("height").forward_fill(),
        end_row=pl.col("height").fill_null(0).cum_sum().over("sheet"),
        end_column=pl.col("width").cum_sum().over("run"),
    )
    return placed.filter(tag.str.contains("office:[a-z-]*value|table:formula") & (pl.col("end_row") > 0)).select(
        "sheet",
        "end_row",
        "end_column",
        row=pl.col("end_row") - pl.col("height"),
        column=pl.col("end_column") - pl.col("width"),
        spanned=count("rows-spanned"),
        percent=tag.str.contains("office:value-type=.percentage"),
    )
