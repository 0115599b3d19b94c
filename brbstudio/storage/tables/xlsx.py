"""What calamine does not tell about an xlsx sheet: how far it reaches before it is loaded, and its percent cells."""

from __future__ import annotations

import re
from functools import cached_property
from xml.etree import ElementTree
from zipfile import ZipFile

import polars as pl
from xlsxwriter.utility import xl_cell_to_rowcol, xl_col_to_name

from brbstudio.core.errors import InputError
from brbstudio.core.language import tr
from brbstudio.storage.tables.grid import is_mostly_void, refuse_oversize

_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="\w+:([A-Z]{1,3}\d{1,7})"')
_FILLED_CELL = r"<(?:\w+:)?c [^<>]*[^/<>]>\s*<(?:\w+:)?(?:v|f|is)\b"
_BUILT_IN_PERCENT = {"9", "10"}


class Package:
    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive

    def refuse_far_cells(self, sheet: str) -> None:
        """calamine would set memory aside for the whole rectangle."""
        if (part := self._parts.get(sheet)) is None:
            return
        size = self._archive.getinfo(part).file_size
        with self._archive.open(part) as stream:
            stated = _DIMENSION.search(stream.read(4096))
        if stated:
            last_row, last_column = xl_cell_to_rowcol(stated[1].decode())
            if not is_mostly_void(last_row + 1, last_column + 1, size):
                return
        # The stated size also counts cells that are only coloured.
        rows, columns = self._places(self._filled_cells(part))
        height, width = max(rows, default=-1) + 1, max(columns, default=-1) + 1
        if is_mostly_void(height, width, size):
            far = {rows.index(height - 1), columns.index(width - 1)}
            cell = max(far, key=lambda index: (rows[index] + 1) * (columns[index] + 1))
            place = f"{xl_col_to_name(columns[cell])}{rows[cell] + 1}"
            raise InputError(tr("The cell {cell} lies far from the rest of the table. Delete it in Excel.", cell=place))
        refuse_oversize(height, width)

    def percent_cells(self, sheet: str) -> dict[int, list[int]]:
        """By column, the rows in which Excel shows 0.05 as 5%."""
        by_column: dict[int, list[int]] = {}
        if self._percent_styles and sheet in self._parts:
            cells = self._filled_cells(self._parts[sheet])
            shown = cells.filter(cells.str.extract(r'\ss="(\d+)"').is_in(self._percent_styles))
            for row, column in zip(*self._places(shown), strict=True):
                by_column.setdefault(column, []).append(row)
        return by_column

    def _filled_cells(self, part: str) -> pl.Series:
        return pl.Series([self._archive.read(part).decode(errors="replace")]).str.extract_all(_FILLED_CELL).item()

    @staticmethod
    def _places(cells: pl.Series) -> tuple[list[int], list[int]]:
        places = cells.str.extract_groups(r'\sr="([A-Z]{1,3})([1-9][0-9]{0,8})"').struct.unnest().drop_nulls()
        numbers = {letters: xl_cell_to_rowcol(f"{letters}1")[1] for letters in places["1"].unique()}
        return (places["2"].cast(pl.Int64) - 1).to_list(), [numbers[letters] for letters in places["1"].to_list()]

    def _elements(self, part: str, path: str) -> list[ElementTree.Element]:
        if part not in self._archive.namelist():
            return []
        return ElementTree.fromstring(self._archive.read(part)).findall(path)

    @cached_property
    def _parts(self) -> dict[str, str]:
        """The file inside the package, by the name of its sheet."""
        targets = {
            link.get("Id"): "xl/" + link.get("Target", "").lstrip("/").removeprefix("xl/")
            for link in self._elements("xl/_rels/workbook.xml.rels", "*")
        }
        present = set(self._archive.namelist())
        return {
            sheet.get("name", ""): targets[link]
            for sheet in self._elements("xl/workbook.xml", "{*}sheets/*")
            for key, link in sheet.items()
            if key.endswith("}id") and targets.get(link) in present
        }

    @cached_property
    def _percent_styles(self) -> list[str]:
        formats = _BUILT_IN_PERCENT | {
            each.get("numFmtId", "")
            for each in self._elements("xl/styles.xml", "{*}numFmts/*")
            if "%" in re.sub(r'"[^"]*"|[\\_*].', "", each.get("formatCode", ""))
        }
        styles = self._elements("xl/styles.xml", "{*}cellXfs/*")
        return [str(index) for index, style in enumerate(styles) if style.get("numFmtId") in formats]
