"""Tables out, in forms that Excel opens rightly."""

from __future__ import annotations

import codecs
from pathlib import Path
from typing import BinaryIO

import polars as pl
import polars.selectors as cs

from brbstudio.core.progress import Progress
from brbstudio.storage.atomic import replacing


def write_table(frame: pl.DataFrame, path: Path, progress: Progress | None = None) -> None:
    with replacing(path) as stream:
        if path.suffix.lower() == ".xlsx":
            import xlsxwriter

            with xlsxwriter.Workbook(stream, {"strings_to_formulas": False, "strings_to_urls": False}) as book:
                sheet = book.add_worksheet()
                for index, row in enumerate([frame.columns, *frame.with_columns(cs.float().fill_nan(None)).rows()]):
                    sheet.write_row(index, 0, row)
        else:
            stream.write(codecs.BOM_UTF8)
            write_csv(frame, stream)


def write_csv(frame: pl.DataFrame, stream: BinaryIO) -> None:
    stream.write(frame.with_columns(cs.float().fill_nan(None)).write_csv().encode())
