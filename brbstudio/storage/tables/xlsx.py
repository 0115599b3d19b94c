"""What calamine does not tell about an xlsx sheet: how far it reaches before it is loaded, and its percent cells."""

from __future__ import annotations

import io
import re
from functools import cached_property
from xml.etree import ElementTree
from zipfile import ZipFile

import polars as pl
from xlsxwriter.utility import xl_cell_to_rowcol

from brbstudio.storage.tables.grid import is_mostly_void, refuse_far_cell, shows_percent

_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="\w+:([A-Z]{1,3}\d{1,7})"')
_FILLED_CELL = r"<(?:\w+:)?c [^<>]*[^/<>]>\s*<(?:\w+:)?(?:v|f|is)\b"
_WHOLE_ROWS = re.compile(rb"\A(.*</(\w+:|)row>).*", re.DOTALL)
_FIRST_BYTES = 512 * 1024
_BUILT_IN_PERCENT = {"9", "10"}


class XlsxPackage:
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
        refuse_far_cell(*self._places(self._filled_cells(part)), size)

    def shortened(self) -> bytes:
        """The same workbook with only the first rows of each sheet."""
        with ZipFile(copy := io.BytesIO(), "w") as archive:
            for name in dict.fromkeys(self._archive.namelist()):
                with self._archive.open(name) as stream:
                    data = stream.read(_FIRST_BYTES if name in self._parts.values() else -1)
                if name in self._parts.values() and len(data) == _FIRST_BYTES:
                    data = _WHOLE_ROWS.sub(rb"\1</\2sheetData></\2worksheet>", data, count=1)
                archive.writestr(name, data)
        return copy.getvalue()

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
    def _places(cells: pl.Series) -> tuple[pl.Series, pl.Series]:
        places = cells.str.extract_groups(r'\sr="([A-Z]{1,3})([1-9][0-9]{0,8})"').struct.unnest().drop_nulls()
        numbers = {letters: xl_cell_to_rowcol(f"{letters}1")[1] for letters in places["1"].unique()}
        return places["2"].cast(pl.Int64) - 1, places["1"].replace_strict(numbers, return_dtype=pl.Int64)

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
            if shows_percent(each.get("formatCode", ""))
        }
        styles = self._elements("xl/styles.xml", "{*}cellXfs/*")
        return [str(index) for index, style in enumerate(styles) if style.get("numFmtId") in formats]
