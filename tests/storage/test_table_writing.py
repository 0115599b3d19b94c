import csv
import io
from datetime import datetime

import numpy as np
import openpyxl
import polars as pl
import pytest

from brbstudio.core.errors import InputError
from brbstudio.core.progress import Cancelled, Progress
from brbstudio.storage.tables import read_table, write_csv, write_table, writing

TEXTS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "{=A1}", "<r><t>x</t></r>", "http://example.com", "-5", '轴承, "磨损"\n二']
NUMBERS = [0.1 + 0.2, 1 / 3, np.nan, 1e-300, None, 123456789.12345679, 0.0, -1.0, 2.0]
FRAME = pl.DataFrame({"=name": TEXTS, "belief:正常": NUMBERS, "row": range(1, 10)})
WRITTEN = [None if number != number else number for number in NUMBERS]


def test_csv_for_excel(tmp_path):
    write_table(FRAME, tmp_path / "a.csv")
    stream = io.BytesIO()
    write_csv(FRAME, stream)
    assert (tmp_path / "a.csv").read_bytes() == b"\xef\xbb\xbf" + stream.getvalue()
    names, numbers, _ = zip(*csv.reader(io.StringIO(stream.getvalue().decode())), strict=True)
    assert names == ("'=name", *(f"'{text}" for text in TEXTS[:4]), *TEXTS[4:])
    assert [float(cell) if cell else None for cell in numbers[1:]] == WRITTEN


def test_xlsx_holds_text_and_exact_numbers(tmp_path):
    write_table(FRAME.with_columns(time=datetime(2024, 3, 1, 8)), tmp_path / "a.XLSX")
    names, numbers, _, times = openpyxl.load_workbook(tmp_path / "a.XLSX").active.columns
    assert [(cell.value, cell.data_type) for cell in names] == [(text, "s") for text in ["=name", *TEXTS]]
    assert [cell.value for cell in numbers[1:]] == WRITTEN
    assert times[1].value == datetime(2024, 3, 1, 8)


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.xlsx"])
def test_what_is_written_reads_back(tmp_path, name):
    write_table(FRAME, tmp_path / name)
    data = read_table(tmp_path / name).data
    assert data.text("=name").to_list() == TEXTS
    np.testing.assert_array_equal(data.read("belief:正常"), np.array(NUMBERS, dtype=float))


def test_rows_beyond_a_sheet_go_on_in_the_next(tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "EXCEL_ROWS", 5)
    write_table(FRAME.select("row"), tmp_path / "a.xlsx")
    sheets = [[cell.value for cell in sheet["A"]] for sheet in openpyxl.load_workbook(tmp_path / "a.xlsx")]
    assert sheets == [["row", 1, 2, 3, 4], ["row", 5, 6, 7, 8], ["row", 9]]


def test_a_failure_leaves_the_old_file(tmp_path):
    path = tmp_path / "a.xlsx"
    path.write_bytes(b"old")
    progress = Progress(lambda step: step.fraction and progress.cancel())
    with pytest.raises(Cancelled):
        write_table(pl.DataFrame({"x": range(6000)}), path, progress)
    with pytest.raises(InputError, match="characters in one Excel cell"):
        write_table(pl.DataFrame({"x": ["a" * 40_000]}), path)
    with pytest.raises(InputError, match=r"cannot be written as \.xls"):
        write_table(FRAME, tmp_path / "b.xls")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"]
