"""What calamine does not tell about an xls sheet: its percent cells."""

import io

import xlrd

from brbstudio.storage.tables.grid import shows_percent


class XlsPackage:
    def __init__(self, data: bytes) -> None:
        self._data = data

    def percent_cells(self, sheet: str) -> dict[int, list[int]]:
        try:
            return self._percent_cells(sheet)
        except Exception as error:  # xlrd meets damage with whatever error comes first.
            raise ValueError(str(error)) from error

    def _percent_cells(self, sheet: str) -> dict[int, list[int]]:
        book = xlrd.open_workbook(
            file_contents=self._data,
            formatting_info=True,
            on_demand=True,
            logfile=io.StringIO(),
            ignore_workbook_corruption=True,  # Many exporters write such files, and Excel opens them.
        )
        formats = {key for key, each in book.format_map.items() if shows_percent(each.format_str or "")}
        styles = {index for index, style in enumerate(book.xf_list) if style.format_key in formats}
        if not styles:
            return {}
        cells = book.sheet_by_name(sheet)
        return {
            column: [row for row in range(cells.nrows) if cells.cell_xf_index(row, column) in styles]
            for column in range(cells.ncols)
        }
